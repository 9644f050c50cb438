"""Features find their slides by name, and never one that is in doubt."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import openslide
import pytest
from tifffile import TiffFile, TiffWriter

from milviz import InputError, read_bags
from milviz.data.places import photograph_of, slide_of
from milviz.export.geojson import geojson
from milviz.figures.heat import Scene
from milviz.io.slide import Slide, SlideError
from milviz.io.slide_links import link_folder
from milviz.io.slide_parts import leads_outside
from tests.io.files import png, said
from tests.marked_slides import BLUE, CORNERS, KEY, MARK, PINK, TOOLS, write_features, write_slides


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    return write_slides(tmp_path_factory.mktemp("slides"), "ab")


def linked(bags):
    return [name for i, name in enumerate(bags.ids) if slide_of(bags, i)]


def key_in_qupath(bags):
    tile = json.loads(geojson(bags, 0, np.zeros(len(CORNERS))))["features"][KEY]
    ring = np.array(tile["geometry"]["coordinates"][0])
    return *ring.min(axis=0), *ring.max(axis=0)


@pytest.mark.parametrize("is_beside", [True, False])
@pytest.mark.parametrize("tool", [*TOOLS, "Slideflow"])
def test_each_tools_patch_is_cut_from_its_place(tool, is_beside, slides, tmp_path):
    bare = read_bags(write_features(tmp_path, "ab", tool))
    if is_beside:
        shutil.copytree(slides, tmp_path / "wsi")
    bags = read_bags(tmp_path, slides=None if is_beside else slides)
    patch = np.asarray(Scene.of(bags, 0).patch(KEY, side=512, margin=0.5))[..., :3]
    expected = np.full((512, 512, 3), PINK)
    expected[128:384, 128:384] = BLUE
    assert np.array_equal(patch, expected) and key_in_qupath(bags) == pytest.approx(MARK)
    assert bags.fingerprint == bare.fingerprint
    assert set(bags.notes) <= set(bare.notes) and not said(bags, "microns")


def test_the_slide_tells_the_size_of_patches_that_overlap(slides, tmp_path):
    write_features(tmp_path / "clam", "ab", "CLAM at level 1")
    with h5py.File(tmp_path / "clam" / "a.h5", "a") as file:
        file["coords"].attrs["patch_size"] = 128
    (write_features(tmp_path / "flow", "ab", "Slideflow") / "bags_config.json").write_text(
        '{"tile_um": 128}'
    )
    for tool, growth in (("clam", [0, 0, 256, 256]), ("flow", [-128, -128, 128, 128])):
        bags = read_bags(tmp_path / tool, slides=slides)
        assert photograph_of(bags, 0)[1][KEY] == pytest.approx(np.add(MARK, growth))
        assert "bags_config" not in " ".join(bags.notes)


def test_qupath_counts_from_the_corner_of_what_was_scanned(slides, tmp_path):
    bags = read_bags(write_features(tmp_path, "ab"), slides=slides)
    cropped = replace(slide_of(bags, 0), bounds=(100, 500, 4200, 2100))
    bags.originals["a"] = replace(bags.originals["a"], slide=cropped)
    assert key_in_qupath(bags) == tuple(np.subtract(MARK, [100, 500] * 2))


def test_names_match_in_any_case_and_a_single_file_finds_its_neighbour(slides, tmp_path):
    train = read_bags(write_features(tmp_path, ["TCGA-1.ab12", "b", "c"]))
    shutil.copy(slides / "a.tiff", tmp_path / "tcga-1.AB12.ome.TIF")
    (tmp_path / "b.svs").symlink_to(slides / "b.tiff")
    write_slides(tmp_path / "masks", "bc")
    assert link_folder([train], tmp_path) == ["No slide has the name of 'c'."]
    bags = read_bags(tmp_path)
    assert linked(bags) == ["TCGA-1.ab12", "b"] and said(bags, "No slide has the name of 'c'")
    assert linked(read_bags(tmp_path / "TCGA-1.ab12.h5", like=train)) == ["TCGA-1.ab12"]
    assert linked(read_bags(tmp_path / "b.h5", like=train)) == []  # a link that was not given


@pytest.mark.parametrize(
    ("tool", "fault", "named"),
    [
        ("TRIDENT", {"size": (4400, 2100)}, "a.tiff has 4,400 × 2,100 pixels, but its features"),
        ("CLAM", {"size": (2100, 1050)}, "its patches reach to 4,096 × 2,048"),
        ("STAMP", {"mpp": None}, "a.tiff does not state the size of its pixels"),
        ("STAMP", {"mpp": 0.125}, "its patches reach to 8,192 × 4,096"),
        ("CLAM", {"size": (200, 200)}, "a patch has 256 × 256"),
        ("CLAM", "twice", "Several slides have the name 'a'"),
        ("CLAM", "damaged", "a.svs cannot be read"),
        ("CLAM", "early", "early STAMP"),
    ],
)
def test_a_slide_in_doubt_is_named_and_the_rest_are_shown(tool, fault, named, slides, tmp_path):
    shutil.copy(slides / "b.tiff", write_features(tmp_path, "ab", tool))
    if fault == "damaged":
        (tmp_path / "a.svs").write_bytes((slides / "a.tiff").read_bytes()[:3000])
    elif isinstance(fault, dict):
        write_slides(tmp_path, "a", **fault)
    else:
        shutil.copy(slides / "a.tiff", tmp_path)
    if fault == "twice":
        shutil.copy(slides / "a.tiff", tmp_path / "a.svs")
    for name in "a" * (fault == "early"):
        with h5py.File(tmp_path / f"{name}.h5", "a") as file:
            file.move("features", "feats")
            file["augmented"] = np.zeros(len(CORNERS), bool)
    bags = read_bags(tmp_path)
    assert linked(bags) == ["b"] and said(bags, named)


def test_two_bags_of_one_name_get_no_slide(slides, tmp_path):
    train, test = (read_bags(write_features(tmp_path / side, "ab")) for side in "xy")
    test.coordinates[0] += 8
    assert "Two different bags have the name of a.tiff" in link_folder([train, test], slides)[0]
    assert linked(train) == linked(test) == ["b"]


def test_links_of_two_names_may_lead_to_one_slide(slides, tmp_path):
    bags = read_bags(write_features(tmp_path, "ab"))
    bags.coordinates[0] += 8
    for name in "ab":
        (tmp_path / f"{name}.svs").symlink_to(slides / "a.tiff")
    assert link_folder([bags], tmp_path) == [] and linked(bags) == ["a", "b"]


def test_without_the_extra_or_the_slide_the_thumbnail_stays(slides, tmp_path, monkeypatch):
    shutil.copytree(slides, write_features(tmp_path, "ab"), dirs_exist_ok=True)
    (tmp_path / "a.png").write_bytes(png("red", 40))
    bags = read_bags(tmp_path)
    write_slides(tmp_path, "a", size=(600, 600))
    shutil.move(tmp_path / "a.png", tmp_path / "a_thumb.png")
    monkeypatch.setitem(sys.modules, "openslide", None)
    plain = read_bags(tmp_path)
    assert said(plain, ".[slides]") and linked(plain) == []
    for each in (bags, plain):
        assert Scene.of(each, 0).patch(KEY).getpixel((9, 9))[:3] == pytest.approx(
            (255, 0, 0), abs=3
        )
    assert bags.originals["b"].picture is None
    assert Scene.of(plain, 1).patch(KEY).getpixel((64, 64))[:3] == pytest.approx(BLUE, abs=3)


@pytest.mark.parametrize("has_extra", [True, False])
def test_a_label_on_the_first_page_is_not_kept(has_extra, tmp_path, monkeypatch):
    with TiffWriter(write_features(tmp_path, "ab") / "a.tif") as tiff:
        tiff.write(np.zeros((105, 210, 3), np.uint8), description="Label Image")
        tiff.write(np.zeros((2100, 4200, 3), np.uint8), tile=(256, 256), compression="zlib")
    monkeypatch.setitem(sys.modules, "openslide", openslide if has_extra else None)
    assert read_bags(tmp_path).originals["a"].picture is None


def test_a_wrong_folder_is_refused_and_an_upload_brings_its_slides(slides, tmp_path):
    write_features(tmp_path, "ab")
    for folder, cause in ((tmp_path, "holds no slide"), (tmp_path / "x", "no folder of slides")):
        with pytest.raises(InputError, match=cause):
            read_bags(tmp_path, slides=folder)
    upload = {path.name: path.read_bytes() for path in (*tmp_path.iterdir(), *slides.iterdir())}
    assert Scene.of(read_bags(upload), 0).patch(KEY).getpixel((0, 0)) == BLUE


def test_the_copy_of_an_upload_has_its_tissue_and_no_label(real_data, tmp_path):
    if not (real := real_data / "slides" / "cmu-1-small-region.svs").exists():
        pytest.skip("the real slides are not in ../shared/data")
    upload = {path.name: path.read_bytes() for path in write_features(tmp_path, "ab").iterdir()}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"features": np.eye(4), "coords": 256 * np.eye(4, 2, dtype=int)})
    upload |= {"a.h5": (tmp_path / "a.h5").read_bytes(), "a.svs": real.read_bytes()}
    copy = slide_of(read_bags(upload), 0).location.path
    with Slide(real) as theirs, Slide(copy) as ours:
        assert ours.thumbnail(300) == theirs.thumbnail(300)
    with TiffFile(real) as tiff, Path(copy).open("rb") as stream:
        for page, word in zip(tiff.pages[2:], ("label", "macro"), strict=True):
            for start, size in zip(page.dataoffsets, page.databytecounts, strict=True):
                stream.seek(start)
                assert word in page.description and not any(stream.read(size)[50:])


def test_the_parts_of_a_slide_are_no_data(tmp_path):
    (write_features(tmp_path, "ab") / "a").mkdir()
    for name in ("a.mrxs", "b.vms", "a/Index.dat", "a/Data0000.dat", "b.opt"):
        (tmp_path / name).write_bytes(b"1,2\n3,4\n")
    (tmp_path / "b.jpg").write_bytes(png("red", 40))
    bags = read_bags(tmp_path)
    assert bags.ids.tolist() == ["a", "b"] and bags.originals["b"].picture is None


@pytest.mark.parametrize("part", ["own.dat", "../../other.dat", "link.dat"])
def test_the_parts_of_a_slide_must_lie_in_its_folder(part, tmp_path):
    (folder := tmp_path.resolve() / "slides" / "a").mkdir(parents=True)
    (folder / "link.dat").symlink_to(tmp_path / "other.dat")
    (folder / "Slidedat.ini").write_text(f"[DATAFILE]\nFILE_COUNT = 1\nFILE_0 = {part}\n")
    (folder.parent / "a.mrxs").write_bytes(b"x")
    rows = "NoJpegColumns=1\nNoJpegRows=1"  # the ending need not tell the format
    (folder.parent / "b.svs").write_text(f"[Virtual Microscope Specimen]\n{rows}\nMapFile=a/{part}")
    for name, vendor in (("a.mrxs", "mirax"), ("b.svs", "hamamatsu")):
        assert openslide.OpenSlide.detect_format(folder.parent / name) == vendor
        with pytest.raises(SlideError, match="damaged" if part == "own.dat" else "outside"):
            Slide(folder.parent / name)
    assert leads_outside(folder / "x.dcm", "dicom")
    assert not leads_outside(folder.parent / "x.dcm", "dicom")
