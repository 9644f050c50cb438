"""Large bags stay where they are, and read as the arrays that they stand for."""

import gzip
import os
import shutil
import tracemalloc

import h5py
import numpy as np
import pytest

import milviz
from milviz import MIKI, Bags
from milviz._utils.errors import InputError
from milviz.data.overlap import kept_apart
from milviz.data.shortlist import shortlisted_places
from tests import slides


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    slides.lower_the_limit(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    return slides.write(tmp_path, n_slides=8) / "train"


def test_every_way_of_indexing_agrees_with_the_stacked_array(folder):
    bags, whole = milviz.read_bags(folder), np.vstack(slides.arrays(folder))
    assert bags.is_lazy and all(piece.values is None for piece in bags.instances.pieces)
    rng = np.random.default_rng(0)
    rows = [7, -1, slice(600, 1200), slice(590, 1900, 7), slice(0), slice(None, None, -1), []]
    rows += [rng.integers(-4800, 4800, 90), rng.random(4800) < 0.3]
    for key in [*rows, *((own, c) for own in rows[:6] for c in (3, slice(2, 5), [5, 1]))]:
        np.testing.assert_array_equal(bags.instances[key], whole[key], strict=True)
    np.testing.assert_array_equal(bags[[5, 2]][1], whole[1200:1800])
    with pytest.raises(IndexError):
        bags.instances[[4800]]


@pytest.mark.parametrize("kind", ["npy", "npz", "chunked", "half", "leading axis", "gzip", "zip"])
def test_other_files_give_the_same_bags(folder, tmp_path, kind):
    wanted = [rows.astype(np.float16) for rows in slides.arrays(folder)]
    for path, rows in zip(sorted(folder.glob("*.h5")), wanted, strict=True):
        path.unlink()
        if kind == "npy":
            np.save(path.with_suffix(".npy"), np.asfortranarray(rows, ">f4"))
        elif kind == "npz":
            np.savez_compressed(path.with_suffix(".npz"), features=rows)
        else:
            with h5py.File(path, "w") as file:
                options = {"chunks": (1, 24), "compression": "lzf"} if kind == "chunked" else {}
                data = rows[None] if kind == "leading axis" else rows
                file.create_dataset("features", data=data, **options)
        if kind == "gzip":
            path.write_bytes(gzip.compress(path.read_bytes()))
    source = shutil.make_archive(tmp_path / "all", "zip", folder) if kind == "zip" else folder
    bags = milviz.read_bags(source)
    assert {piece.location is None for piece in bags.instances.pieces} == {"zip" in kind}
    np.testing.assert_array_equal(bags.instances[::50], np.vstack(wanted)[::50])
    np.testing.assert_array_equal(bags[3], wanted[3].astype(np.float32), strict=True)


@pytest.mark.parametrize("kind", ["big-endian", "user block", "unusual floats"])
def test_an_hdf5_array_is_mapped_only_as_hdf5_reads_it(folder, kind):
    path, rows = folder / "train_0002.h5", slides.arrays(folder)[2]
    with h5py.File(path, "w", userblock_size=512 * (kind == "user block")) as file:
        stored = h5py.h5t.py_create(np.dtype(">f4" if kind == "big-endian" else "<f4")).copy()
        if kind == "unusual floats":
            stored.set_ebias(120)
        file.create_dataset("features", data=rows, dtype=h5py.Datatype(stored))
        file["coords"] = np.zeros((len(rows), 2))
    np.testing.assert_array_equal(milviz.read_bags(folder).instances[1200:1210], rows[:10])


def test_arrays_are_neither_copied_nor_widened(folder):
    arrays = slides.arrays(folder)
    assert np.shares_memory(Bags.from_arrays(arrays)[::-1][0], arrays[-1])
    assert Bags.from_arrays(arrays[:1]).instances.dtype == np.float64  # small data, as ever


@pytest.mark.parametrize("fate", ["changed", "changed, with its old date", "cut", "deleted"])
def test_a_file_that_is_not_the_original_is_never_read(folder, fate):
    bags, path = milviz.read_bags(folder), folder / "train_0002.h5"
    before = path.stat()
    if fate == "deleted":
        path.unlink()
    elif fate == "cut":
        os.truncate(path, 3000)
    else:
        with h5py.File(path, "r+") as file:
            file["features"][599, 0] += 1
        if "date" in fate:
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    for key in (1200, slice(1200, 1800)):
        with pytest.raises(InputError, match=r"train_0002\.h5.*missing, changed"):
            bags.instances[key]
    assert bags[1].shape == (600, 24)


def test_a_file_that_was_only_touched_or_opened_is_still_the_original(folder):
    bags = milviz.read_bags(folder)
    (folder / "train_0002.h5").touch()
    with h5py.File(folder / "train_0002.h5") as file:
        np.testing.assert_array_equal(bags[2], file["features"])


def test_bad_values_and_leaks_are_found_as_in_small_data(folder):
    for number, path in enumerate(sorted(folder.glob("*.h5"))):
        with h5py.File(path, "r+") as file:
            file["features"][:, 4], file["features"][:, 9] = number % 2, 3
            file["features"][77, 0] = np.nan if number == 5 else 0
    bags = milviz.read_bags(folder)
    said = " ".join(bags.notes)
    assert "1 value is missing, in 'feature 1'" in said and "constant" in said and "copy" in said
    np.testing.assert_array_equal(bags[5], np.delete(slides.arrays(folder)[5], 4, axis=1))
    with pytest.raises(InputError, match=r"missing.*bag train_0005"):
        MIKI().fit(bags)
    assert np.isfinite(MIKI(fill_missing=True).fit(bags).decision_function(bags)).all()
    with h5py.File(path, "r+") as file:
        file["features"][3, 2] = np.inf
    with pytest.raises(InputError, match="infinite value in bag train_0007"):
        milviz.read_bags(folder)


def test_a_slide_on_both_sides_is_noticed_in_any_order_and_precision(folder):
    twin = Bags.from_arrays([slides.arrays(folder)[3][::-1]])
    assert "train_0003" in kept_apart(milviz.read_bags(folder), twin, by_group=False).notes[0]


def test_large_bags_are_written_whole(folder, tmp_path):
    bags = milviz.read_bags(folder)[:2]
    for name in ("bags.npz", "bags.csv"):
        milviz.write_bags(bags, tmp_path / name)
        back = milviz.read_bags(tmp_path / name).instances
        assert back.dtype == np.float64
        np.testing.assert_array_equal(back, np.vstack(slides.arrays(folder)[:2]))


def test_reading_holds_a_few_slides_at_a_time(tmp_path):
    folder = slides.write(tmp_path, n_slides=20, shape=(3000, 128)) / "train"
    tracemalloc.start()
    bags = milviz.read_bags(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.75 * bags.instances.nbytes


@pytest.mark.parametrize("seed", range(3))
def test_a_shortlist_has_every_rare_kind_whatever_the_order_and_the_units(seed):
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(np.repeat([0, 1, 2, 3], [2900, 90, 8, 2]))
    bag = rng.normal(size=(3000, 64)) + (rng.normal(size=(4, 64)) * [[0], [3], [2], [2]])[kinds]
    bag[:, 0] = 1e6 * rng.normal(size=3000)
    places, order = shortlisted_places(bag, 128), rng.permutation(3000)
    assert len(set(places)) == 128 and set(kinds[places]) == {0, 1, 2, 3}
    assert sorted(order[shortlisted_places(bag[order], 128)]) == places.tolist()


def test_copies_of_one_instance_take_one_place():
    bag = np.vstack([np.zeros((500, 3)), np.eye(3)])
    assert shortlisted_places(bag, 16).tolist() == [0, 500, 501, 502]
