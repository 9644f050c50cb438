"""Folders as the field's tools write them: every bag gets its own label, side and group."""

import json
import struct
import unicodedata
import zlib
from zipfile import ZipInfo

import numpy as np
import pandas as pd
import pytest

from milviz import InputError, read_bags
from milviz.io.join import owners_of
from milviz.io.questions import Question
from tests.io.files import hdf5, npy, npz, said, saved, zipped
from tests.io.study import Study


def test_ids_name_the_files_and_a_row_index_does_not(seed):
    s = Study(seed)
    s.ids = [str(k) for k in s.rng.permutation(s.n) + seed % 2]
    key = s.pick("biopsy_id", "sample", "slide")
    table = s.table(index=True, **{key: s.ids}, label=s.labels, age=s.rng.integers(9, 80, s.n))
    s.check(read_bags(s.files() | {"labels.csv": table}))


def test_two_columns_that_could_name_the_files_are_asked_about():
    s = Study(0, ids=str)
    files = s.files() | {"t.csv": s.table(one=s.ids[::-1], two=s.ids, label=s.labels)}
    with pytest.raises(Question, match="bag=") as asked:
        read_bags(files)
    assert set(asked.value.candidates) == {"one", "two"}
    s.check(read_bags(files, bag="two"))


def test_the_label_among_clinical_columns_is_named_or_asked_for(seed):
    s = Study(seed)
    others = {"sex": s.rng.choice(["F", "M"], s.n), "age": s.rng.integers(30, 90, s.n)}
    s.check(read_bags(s.files() | {"c.csv": s.table(slide=s.ids, ground_truth=s.labels, **others)}))
    files = s.files() | {"c.csv": s.table(slide=s.ids, subtype=s.labels, **others)}
    with pytest.raises(Question, match="label=, --label") as asked:
        read_bags(files)
    assert set(asked.value.candidates) == {"sex", "subtype"}
    assert set(s.check(read_bags(files, label="subtype")).columns) == {"sex", "age"}


def sides_side_by_side(s, with_labels):
    sides = np.where(s.is_test, "test", np.where(np.arange(s.n) % 5, "train", "val"))
    columns = {}
    for side in ("train", "val", "test"):
        columns[side] = pd.Series(np.array(s.ids)[sides == side])
        if with_labels:
            columns[f"{side}_label"] = pd.Series(np.array(s.labels)[sides == side])
    return s.csv(pd.DataFrame(columns), index=True)


def test_names_and_labels_side_by_side(seed):
    s = Study(seed, ids=int if seed % 3 == 1 else None)
    s.check(read_bags(s.files() | {"fold0.csv": sides_side_by_side(s, True)}), s.ids, split=True)


@pytest.mark.parametrize("form", ["names", "flags", "a file a side"])
def test_clam(seed, form):
    s = Study(seed)
    flags = pd.DataFrame({"train": ~s.is_test, "val": False, "test": s.is_test}, index=s.ids)
    lists = {
        f"{side}.txt": "\n".join(flags.index[flags[side]]).encode() for side in ("train", "test")
    }
    files = s.files("h5_files/", "h5") | {
        "dataset.csv": s.table(case_id=np.arange(s.n) // 2, slide_id=s.ids, label=s.labels),
        "process_list_autogen.csv": s.table(slide_id=[f"{i}.svs" for i in s.ids], status="done"),
        **{f"patches/{i}.h5": hdf5(coords=a[:, :2]) for i, a in zip(s.ids, s.arrays, strict=True)},
    }
    splits = {"names": sides_side_by_side(s, False), "flags": s.csv(flags, index=True)}
    files |= {"splits_0.csv": splits[form]} if form in splits else lists
    bags = s.check(read_bags(files), split=True)
    assert bags.groups.tolist() == [str(i // 2) for i in range(s.n)]
    assert said(bags, "process_list_autogen.csv")


def test_several_splits_are_asked_about():
    s = Study(0)
    files = s.files() | {"labels.csv": s.table(slide=s.ids, label=s.labels)}
    files |= {
        "a.csv": s.table(slide=s.ids, split=s.sides[::-1]),
        "b.csv": s.table(slide=s.ids, split=s.sides),
    }
    with pytest.raises(Question, match="split=") as asked:
        read_bags(files)
    assert list(asked.value.candidates) == ["split", "b.csv: split"]
    s.check(read_bags(files, split="b.csv: split"), split=True)


def test_stamp_goes_from_slide_to_patient_to_label(seed):
    s = Study(seed)
    patients = [f"P{label}-{i % 5}" for i, label in enumerate(s.y)]
    clinic = dict(zip([*patients, "absent"], [*s.labels, s.labels[0]], strict=True))
    label = s.pick("label", "isMSIH")
    files = s.files(kind="h5") | {
        "clini.csv": s.table(PATIENT=list(clinic), **{label: list(clinic.values())}),
        "slide.csv": s.table(PATIENT=patients, FILENAME=[f"{i}.h5" for i in s.ids]),
    }
    bags = s.check(read_bags(files))
    assert bags.groups.tolist() == patients and said(bags, "'absent'")


def test_trident_has_logs_settings_and_a_slide_without_patches(seed):
    s = Study(seed)
    files = s.files("20x/features_uni/", "h5") | {
        "20x/features_uni/blank.h5": hdf5(features=np.empty((0, s.width)), coords=np.empty((0, 2))),
        "20x/_config_feats_uni.json": b'{"batch": 64}',
        "20x/" + s.pick("_logs_feats_uni.txt", "run.txt"): "".join(
            f"{i}.svs: done\n" for i in s.ids
        ).encode(),
        "labels.csv": s.table(slide_id=s.ids, label=s.labels),
        **{
            f"20x/patches/{i}_patches.h5": hdf5(coords=a[:, :2])
            for i, a in zip(s.ids, s.arrays, strict=True)
        },
    }
    bags = s.check(read_bags(files))
    assert said(bags, "'blank'") and said(bags, "_config_feats_uni.json")


def test_only_a_table_with_no_rows_is_passed_over_whatever_a_damaged_one_says():
    s = Study(0)
    files = s.files() | {"labels.csv": s.table(slide_id=s.ids, label=s.labels)}
    assert said(s.check(read_bags(files | {"wells.csv": b"well,count\n"})), "'wells.csv'")
    damaged = b"well,state,count\n" + b"a,full,1\n" * 9 + b"b,is empty\n"
    with pytest.raises(InputError, match=r"wells\.csv: Line 11"):
        read_bags(files | {"wells.csv": damaged})


def test_two_folders_of_features_are_not_mixed():
    s = Study(0)
    files = s.files("uni/", "npy") | s.files("conch/", "npy")
    with pytest.raises(InputError, match="Give one folder of features"):
        read_bags(files | {"labels.csv": s.table(slide=s.ids, label=s.labels)})


def test_torchmil_has_a_folder_for_each_kind_of_array(seed):
    s = Study(seed, classes=(0, 1))
    keys = [(np.arange(size) == 1) * y for size, y in zip(s.sizes, s.y, strict=True)]
    files = s.files(s.pick("features/", "features/features_UNI/"), "npy")
    folder = s.pick("inst_labels", "patch_labels")
    for name, y, own, array in zip(s.ids, s.y, keys, s.arrays, strict=True):
        files[f"labels/{name}.npy"] = npy(y if seed % 2 else [y])
        files[f"{folder}/{name}.npy"] = npy(own)
        files[f"coords/{name}.npy"] = npy(array[:, :2])
    bags = s.check(
        read_bags(files | {"splits.csv": s.table(bag_name=s.ids, split=s.sides)}), split=True
    )
    assert bags.instance_labels.tolist() == (np.concatenate(keys) == 1).tolist()
    np.testing.assert_array_equal(bags.coordinates, s.rows[:, :2])


def test_each_file_holds_its_own_label(seed):
    s = Study(seed)
    save, ending = s.pick((hdf5, "h5"), (npz, "npz"))
    own = zip(s.ids, s.arrays, s.labels, strict=True)
    s.check(read_bags({f"{i}.{ending}": save(features=a, label=y) for i, a, y in own}))


def test_instances_in_one_table_and_labels_in_another(seed):
    s = Study(seed, ids=str if seed % 2 else None)
    key = s.pick("bag_id", "molecule", "tube")
    instances = s.csv(s.frame(key, None).sort_index(key=lambda rows: -s.owner[rows], kind="stable"))
    s.check(read_bags({"a.csv": s.table(**{key: s.ids}, label=s.labels), "b.csv": instances}))


def test_a_matrix_beside_a_table_of_its_rows():
    s = Study(0)
    s.check(read_bags({"x.npy": npy(s.rows), "rows.csv": s.csv(s.frame()[["bag", "label"]])}))


@pytest.mark.parametrize("labels", ["folders", "table", "DSMIL"])
def test_a_table_for_each_bag(seed, labels):
    s = Study(seed)
    folders = [f"{label}/" * (labels != "table") for label in s.labels]
    paths = [f"set/{folder}{name}.csv" for folder, name in zip(folders, s.ids, strict=True)]
    names = None if labels == "DSMIL" else s.names
    header = labels != "table" or seed % 2 == 0
    files = {
        p: s.csv(pd.DataFrame(a, columns=names), header=header)
        for p, a in zip(paths, s.arrays, strict=True)
    }
    if labels == "table":
        files["labels.csv"] = s.table(file=[f"{i}.csv" for i in s.ids], diagnosis=s.labels)
    if labels == "DSMIL":
        listed = pd.DataFrame({"0": paths, "label": s.labels})
        files |= {
            f"set/{name}.csv": s.csv(part)
            for name, part in [("all", listed), *listed.groupby("label")]
        }
    s.check(read_bags(files))


def test_files_of_one_name_in_the_folders_of_two_classes_are_two_bags():
    s = Study(0, classes=("ill", "well"))
    paths = [f"{label}/{s.labels[:i].count(label)}" for i, label in enumerate(s.labels)]
    s.check(read_bags({f"{p}.npy": npy(a) for p, a in zip(paths, s.arrays, strict=True)}), paths)


@pytest.mark.parametrize("is_partitioned", [False, True])
def test_spark_parts_are_one_table(seed, is_partitioned):
    s = Study(seed)
    frame, files = s.frame("bag_id"), {"t/_SUCCESS": b""}
    for k, part in frame.groupby(np.arange(len(frame)) // 25):
        for label, own in part.groupby("label") if is_partitioned else [(None, part)]:
            folder = f"label={label}/" * is_partitioned
            own = own.drop(columns=["label"] * is_partitioned)
            files[f"t/{folder}part-{k:05}-c000.snappy.parquet"] = own.to_parquet(index=False)
    files["t/part-00099-c000.snappy.parquet"] = frame[:0].to_parquet(index=False)
    s.check(read_bags(files))


@pytest.mark.parametrize("form", ["decomposed", "unflagged UTF-8", "code page 437", "extra field"])
def test_names_in_a_zip_match_however_they_are_spelt(seed, form):
    s = Study(seed, ids="côlon_{}".format)
    files = s.files() | {"labels.csv": s.table(slide=s.ids, label=s.labels)}
    if form == "decomposed":
        data = zipped({unicodedata.normalize("NFD", name): files[name] for name in files})
    else:  # zipfile flags every name that is not ASCII, so the name is put in afterwards
        spelt = {"unflagged UTF-8": "côlon".encode(), "code page 437": "côlon".encode("cp437")}.get(
            form, b"c?lon"
        )
        stand_in, members = "Q" * len(spelt), {}
        for name, content in files.items():
            member = ZipInfo(name.replace("côlon", stand_in))
            if form == "extra field":
                check = zlib.crc32(name.encode().replace("côlon".encode(), spelt))
                member.extra = (
                    struct.pack("<2sHBI", b"up", 5 + len(name.encode()), 1, check) + name.encode()
                )
            members[member] = content
        data = zipped(members).replace(stand_in.encode(), spelt)
    s.check(read_bags({"set.zip": data}))


def test_what_did_not_match_is_said_for_each_side():
    s = Study(0)
    bags = read_bags(s.files() | {"t.csv": s.table(slide=["other", *s.ids[1:]], label=s.labels)})
    (note,) = [note for note in bags.notes if note.startswith("t.csv")]
    assert f"{s.n - 1} of the {s.n} bags" in note and "'other'" in note and repr(s.ids[0]) in note
    with pytest.raises(InputError, match=r"No column of t\.csv holds the names"):
        read_bags(s.files() | {"t.csv": s.table(slide=["a", "b"], label=[0, 1])})
    with pytest.raises(InputError, match="two different labels"):
        read_bags(s.files() | {"t.csv": s.table(slide=s.ids[:1] * 2, label=[0, 1])})


def test_a_test_folder_follows_the_training_folder():
    def folder(s):
        return s.files() | {"t.csv": s.table(slide=s.ids, kind=s.labels, sex=np.arange(s.n) % 2)}

    s = Study(0)
    s.check(read_bags(folder(s), like=read_bags(folder(s), label="kind")))


def numbered(seed):
    """Files and patients are both numbered from 0, so that any column of numbers matches."""
    s = Study(seed)
    s.ids = [str(k) for k in s.rng.permutation(s.n)]
    return s, [str(k) for k in s.rng.permutation(s.n)]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("PATIENT", "PATIENT"), ("patient_id", "case_id"), ("mouse", "mouse")]
)
def test_numbered_patients_are_not_taken_for_numbered_slides(seed, ours, theirs):
    s, patients = numbered(seed)
    files = s.files() | {"slides.csv": s.table(slide_id=s.ids, **{ours: patients})}
    s.check(read_bags(files | {"clini.csv": s.table(label=s.labels, **{theirs: patients})}))


def test_an_id_that_could_be_the_slides_or_the_patients_is_refused():
    s, patients = numbered(0)
    files = s.files() | {"slides.csv": s.table(slide_id=s.ids, patient=patients)}
    with pytest.raises(InputError, match="'id' could mean 'bag' or 'patient'"):
        read_bags(files | {"clini.csv": s.table(id=patients, label=s.labels)})


@pytest.mark.parametrize("other", ["id", "patient_id"])
def test_a_name_like_an_id_does_not_settle_which_column_names_the_files(other):
    s, numbers = numbered(1)
    files = s.files() | {"t.csv": s.table(tube=s.ids, label=s.labels, **{other: numbers})}
    with pytest.raises(Question, match="bag="):
        read_bags(files)
    s.check(read_bags(files, bag="tube"))


def test_names_match_after_a_spreadsheet_has_changed_them():
    s = Study(0, ids="{:04}".format)
    s.ids[:2], spelt = ["Ab", "cd"], ["aB", "CD", *(name.lstrip("0") for name in s.ids[2:])]
    s.check(read_bags(s.files() | {"t.csv": s.table(slide=spelt, label=s.labels)}))
    s.ids[:4] = ["ab", "AB", "07", "7"]  # but names that differ only so stay apart
    s.check(read_bags(s.files() | {"t.csv": s.table(slide=s.ids, label=s.labels)}))


@pytest.mark.parametrize("by", ["order", "place", "id"])
def test_a_table_with_a_row_an_instance(seed, by):
    s = Study(seed)
    place = np.concatenate([np.arange(size) for size in s.sizes])
    is_key = (place == 1) & (s.each(s.y) == 1)
    rows = {"slide": s.each(s.ids), "instance_label": is_key * 1}
    files = {"labels.csv": s.table(slide=s.ids, label=s.labels)}
    if by == "order":
        files |= s.files(kind="npy") | {
            "t.csv": s.csv(pd.DataFrame(rows).assign(x=place, y=-place))
        }
    elif by == "place":
        for name, array, size in zip(s.ids, s.arrays, s.sizes, strict=True):
            files[f"{name}.h5"] = hdf5(feats=array, coords=np.arange(size)[:, None] * [1, -1])
        files["t.csv"] = s.table(x=place, y=-place, **rows)
    else:
        files["f.csv"] = s.csv(s.frame("slide", None, tile_id=place))
        files["t.csv"] = s.table(tile_id=place, **rows)
    bags = s.check(read_bags(files))
    assert bags.instance_labels.tolist() == is_key.tolist() and said(bags, "matched to the inst")
    assert by == "id" or bags.coordinates.tolist() == np.c_[place, -place].tolist()


def test_labels_and_sides_in_json(seed):
    s = Study(seed)
    by_name = dict(zip(s.ids, s.labels, strict=True))
    labels = s.pick(by_name, [{"slide": name, "label": by_name[name]} for name in by_name])
    sides = {side: np.array(s.ids)[s.sides == side].tolist() for side in ("train", "test")}
    files = {"labels.json": json.dumps(labels).encode(), "splits.json": json.dumps(sides).encode()}
    s.check(read_bags(s.files() | files | {"settings.json": b'{"size": 256}'}), split=True)


def test_json_in_parts_and_a_json_for_each_bag():
    s = Study(0)
    parts = s.frame().groupby(np.arange(len(s.owner)) // 40)
    files = {
        f"t/part-0{k}.json": p.to_json(orient="records", lines=True).encode() for k, p in parts
    }
    s.check(read_bags(files | {"t/.part-00.json.crc": b"crc\0", "t/_SUCCESS": b""}))
    own = zip(s.ids, s.labels, s.arrays, strict=True)
    bags = [{"id": i, "label": y, "instances": a.tolist()} for i, y, a in own]
    s.check(read_bags({f"{bag['id']}.json": json.dumps(bag).encode() for bag in bags}))


def test_slideflows_parquet_of_tiles():
    s = Study(0)
    place = np.concatenate([np.arange(size) for size in s.sizes])
    tiles = {"activations": list(s.rows), "locations": list(np.c_[place, place] * 298 + 149)}
    frame = pd.DataFrame(tiles).assign(slide=s.each(s.ids), tfr_index=place)
    files = {
        "f.parquet": frame.to_parquet(),
        "annotations.csv": s.table(slide=s.ids, label=s.labels),
    }
    assert s.check(read_bags(files)).coordinates[:, 0].tolist() == (298 * place).tolist()


def test_a_wide_table_of_bags_is_not_the_instances():
    s = Study(0)
    genes = {f"gene{j}": s.rng.random(s.n) for j in range(90)}
    files = {
        "a.csv": s.table(bag=s.ids, label=s.labels, **genes),
        "b.csv": s.csv(s.frame(label=None)),
    }
    s.check(read_bags(files))


def test_labels_on_a_sheet_of_their_own():
    def save(stream):
        with pd.ExcelWriter(stream, engine="openpyxl") as book:
            labels = pd.DataFrame({"bag": s.ids, "label": s.labels, "age": 50})
            labels.to_excel(book, sheet_name="bags", index=False)
            s.frame(label=None).to_excel(book, sheet_name="cells", index=False)

    s = Study(0)
    s.check(read_bags({"book": saved(save)}))


def test_groups_of_features_and_of_labels_in_one_file():
    s = Study(0)
    features = {f"features/{name}": a for name, a in zip(s.ids, s.arrays, strict=True)}
    labels = {f"labels/{name}": y for name, y in zip(s.ids, s.labels, strict=True)}
    s.check(read_bags({"f": hdf5(**features, **labels)}))


def test_tables_of_bags_may_head_their_columns_in_another_case():
    s = Study(0)
    frames = [pd.DataFrame(array, columns=s.names) for array in s.arrays]
    frames[3] = frames[3].rename(columns=str.upper)
    paths = [f"{label}/{name}.csv" for label, name in zip(s.labels, s.ids, strict=True)]
    s.check(read_bags(dict(zip(paths, map(s.csv, frames), strict=True))))


def test_two_whole_sets_are_not_two_bags():
    s = Study(0)
    data = npz(X=s.rows, ids=s.owner, y=s.y)
    with pytest.raises(InputError, match="holds several bags"):
        read_bags({"train.npz": data, "test.npz": data})


def test_a_covariate_is_not_taken_for_the_label_unasked():
    s = Study(0)
    sex, status = s.rng.choice(["F", "M"], s.n), s.rng.choice(["alive", "dead"], s.n)
    with pytest.raises(Question, match="only 'sex' could be it"):
        read_bags(s.files() | {"t.csv": s.table(slide=s.ids, sex=sex, months=s.rng.random(s.n))})
    with pytest.raises(Question, match="'status', 'subtype'"):
        read_bags(s.files() | {"t.csv": s.table(slide=s.ids, subtype=s.labels, status=status)})


@pytest.mark.parametrize(
    ("names", "labels"), [("{}", "{} Label"), ("{}_slide_path", "{}_label"), ("id{}", "label{}")]
)
def test_the_sides_may_head_their_columns_in_any_words(names, labels):
    s, columns = Study(0), {}
    for side, own in (("Training", ~s.is_test), ("Test", s.is_test)):
        columns[names.format(side)] = pd.Series([f"/data/{i}.h5" for i in np.array(s.ids)[own]])
        columns[labels.format(side)] = pd.Series(np.array(s.labels)[own])
    s.check(read_bags(s.files() | {"t.csv": s.csv(pd.DataFrame(columns))}), split=True)


@pytest.mark.parametrize("key", ["patient", "submitter"])
def test_a_slides_name_may_begin_with_its_patients(key):
    s = Study(0)
    patients = [f"P{y}-{10 ** (i % 3)}" for i, y in enumerate(s.y)]  # P0-1 does not begin P0-10
    s.ids = [f"{patient}-{i}.DX" for i, patient in enumerate(patients)]
    clinic = dict(zip(patients, s.labels, strict=True))
    table = s.table(**{key: list(clinic)}, label=list(clinic.values()))
    assert s.check(read_bags(s.files() | {"t.csv": table})).groups.tolist() == patients


def test_the_column_that_names_the_bags_beats_one_that_covers_more():
    s, numbers = numbered(0)
    names = [name if i < 8 else f"lost {i}" for i, name in enumerate(s.ids)]
    bags = read_bags(s.files() | {"t.csv": s.table(slide=names, rank=numbers, label=s.labels)})
    found = {name: y for name, y in zip(bags.ids, bags.labels, strict=True) if y is not None}
    assert found == dict(zip(s.ids[:8], s.labels, strict=False))
    table = s.table(tube=["lost", *s.ids[1:]], rank=numbers, label=s.labels)
    with pytest.raises(Question, match="'tube'"):
        read_bags(s.files() | {"t.csv": table})


def test_names_match_in_either_unicode_form():
    names = np.array([unicodedata.normalize("NFD", name) for name in ("é", "É")], dtype=object)
    assert owners_of(np.array(["É.jpg", "é", "e"], dtype=object), names).tolist() == [1, 0, -1]
