"""From a folder of slides to bags."""

import json
import os
import shutil
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import tifffile

import milviz
from milviz import InputError, read_slides
from milviz.cli import main
from milviz.data import lazy_rows
from milviz.encoders import slide_plan, slide_store, slides
from milviz.encoders.sources import kind_of
from milviz.experiment import design
from milviz.export.geojson import geojson, zipped
from milviz.export.script import script_for
from milviz.io.pyramid import write_pyramid
from milviz.io.questions import Question
from milviz.io.slide import Slide
from tests.encoders.raw import saved
from tests.encoders.scans import (
    CORNERS,
    LESION,
    SIZE,
    annotate,
    painted,
    ring,
    shape,
    write_slide,
    write_study,
)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MILVIZ_FEATURE_CACHE", str(tmp_path / ".cache"))


@pytest.fixture
def encoded(monkeypatch):
    """The names of the slides that are encoded."""
    names, encode = [], slides.encoded_patches
    spy = lambda path, *rest: names.append(path.name) or encode(path, *rest)  # noqa: E731
    monkeypatch.setattr(slides, "encoded_patches", spy)
    return names


def read(source, **options):
    return read_slides(source, **{"patch_size": 128} | options)


def keys_of(bags, position=0):
    rows = bags.rows(position)
    return bags.coordinates[rows][bags.instance_labels[rows]].tolist()


def said(bags, words):
    return any(words in note for note in bags.notes)


def test_each_patch_has_the_features_of_the_pixels_at_its_place(tmp_path):
    bags = read(write_study(tmp_path, 1))
    assert (bags.ids.tolist(), bags.labels.tolist()) == (
        ["n0.tiff", "t0.tiff"],
        ["normal", "tumor"],
    )
    assert bags.coordinates.tolist() == CORNERS * 2
    pixels = tifffile.imread(tmp_path / "tumor/t0.tiff")
    patches = {
        f"{i}.png": saved(pixels[y : y + 128, x : x + 128]) for i, (x, y) in enumerate(CORNERS)
    }
    np.testing.assert_allclose(bags[1], milviz.read_images(patches, patch_size=128).instances)


def test_patches_span_the_stated_microns_whatever_the_scanner(tmp_path):
    for name, mpp in (("fine", 0.25), ("plain", 0.5), ("listed", 0.5), ("silent", None)):
        write_slide(tmp_path / f"{name}.tiff", mpp=mpp)
    with pytest.raises(Question, match=r"microns.*'silent\.tiff'.*--slide-mpp"):
        read(tmp_path)
    (tmp_path / "labels.csv").write_text(
        "slide;label;MPP\nfine;a;\nplain;b;\nlisted;a;1,0\nsilent;b;\n"
    )
    bags = read(tmp_path, slide_mpp=0.25)
    sides = {name: each.patch[0] for name, each in bags.originals.items()}
    assert sides == {"fine": 256, "plain": 128, "listed": 64, "silent": 256}
    assert bags.sizes.tolist() == [2, 8, 32, 2] and said(bags, "enlarged: 'listed'")


def test_damaged_and_blank_slides_are_named_and_the_rest_go_on(tmp_path):
    write_study(tmp_path, 1)
    (tmp_path / "normal/cut.svs").write_bytes(b"II*\0 no more")
    write_pyramid(tmp_path / "normal/blank.tiff", SIZE, painted())
    with tifffile.TiffFile(path := write_slide(tmp_path / "normal/late.tiff")) as tiff:
        tile = tiff.pages[0].dataoffsets[6]  # of the tissue, and at full size only
    with path.open("r+b") as stream:
        stream.seek(tile)
        stream.write(bytes(50))
    bags = read(tmp_path)
    assert bags.labels.tolist() == ["normal", "tumor"] and bags.coordinates.tolist() == CORNERS * 2
    for words in ("cut.svs cannot be read", "late.tiff cannot be read", "blank.tiff has no tissue"):
        assert said(bags, words)
    with pytest.raises(InputError, match=r"No slide can be used.*late\.tiff"):
        read(path)


def test_a_stopped_job_resumes_and_nothing_stale_is_reused(tmp_path, encoded):
    folder = write_study(tmp_path / "slides", 1)

    def stop(share, step):
        if len(encoded) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read(folder, progress=stop)
    assert [path.name for path in tmp_path.glob(".cache/slides/*/h5_files/*")] == ["n0.h5"]
    encoded.clear()
    first = read(folder)
    moved = shutil.move(folder, tmp_path / "moved")
    assert read(moved).fingerprint == first.fingerprint and encoded == ["t0.tiff"]

    path = write_slide(moved / "a.tiff", compression=None)
    before, found = read(path), path.stat()
    write_slide(path, True, compression=None)
    os.utime(path, ns=(found.st_atime_ns, found.st_mtime_ns))
    assert path.stat().st_size == found.st_size
    assert not np.allclose(before[0], read(path)[0])
    assert read(path, mpp=1, patch_size=64).sizes.tolist() == [8]
    assert encoded == ["t0.tiff", *["a.tiff"] * 3]


def test_the_files_have_the_fields_layout_and_replace_nobody_elses(tmp_path):
    folder, out = tmp_path / "slides", tmp_path / "out"
    write_slide(folder / "x/a.tiff"), write_slide(folder / "y/a.tiff", True)
    listed = sorted(folder.rglob("*"))
    bags = read(folder, feature_folder=out)
    assert sorted(folder.rglob("*")) == listed and not np.allclose(bags[0], bags[1])
    (path,) = out.glob("*/h5_files/a.h5")
    with h5py.File(path) as file:
        assert file["coords"][:].tolist() == CORNERS and np.allclose(file["features"], bags[0])
        wanted = {"patch_size": 128, "patch_size_level0": 128, "level0_magnification": 20}
        assert wanted.items() <= dict(file["coords"].attrs).items()
    again = milviz.read_bags(out)
    assert again.coordinates.tolist() == CORNERS * 2 and again.originals["a"].patch == (128, 128)
    with h5py.File(path, "r+") as file:
        file["features"][0] = 0
    for mine in (path.read_bytes(), b"mine"):
        path.write_bytes(mine)
        assert read(folder, feature_folder=out).fingerprint == bags.fingerprint
        assert path.read_bytes() == mine
    with pytest.raises(InputError, match=r"cannot be written.*--feature-folder"):
        read(folder, feature_folder=path)


def test_a_large_cache_is_named_and_left_as_it_is(tmp_path, monkeypatch):
    folder = write_study(tmp_path / "slides", 1)
    assert not said(read(folder), "never removes")
    size = sum(path.stat().st_size for path in tmp_path.glob(".cache/slides/*/h5_files/*"))
    monkeypatch.setattr(slide_store, "MAX_CACHE_BYTES", size)
    assert said(read(folder, patch_size=256), "never removes")
    assert not said(read(folder, feature_folder=tmp_path / "mine"), "never removes")
    assert len(list(tmp_path.glob(".cache/slides/*/h5_files/*"))) == 4


def test_large_features_stay_in_their_files(tmp_path, monkeypatch):
    small = read(write_study(tmp_path))
    monkeypatch.setattr(lazy_rows, "MANY_INSTANCES", 10)
    monkeypatch.setattr(lazy_rows, "LARGE_BAG", 4)
    large = read(tmp_path)
    assert large.is_lazy and np.array_equal(large.instances[:], small.instances)


def test_an_upload_gives_the_same_bags(tmp_path):
    folder = write_study(tmp_path / "slides", 1)
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*")}
    files["normal/other.vms"] = b"[Virtual Microscope Specimen]\nImageFile=other.jpg\n"
    bags = read({"slides.zip": zipped(files.items())})
    assert bags.fingerprint == read(folder).fingerprint and said(bags, "by its folder's path")


def test_what_a_folder_with_slides_is_taken_for(tmp_path):
    write_study(tmp_path, 1)
    write_slide(tmp_path / "tumor/t0_mask.tif")
    (tmp_path / "tumor/t0.png").write_bytes(saved(np.zeros((9, 9), np.uint8)))
    assert kind_of(tmp_path) == kind_of(tmp_path, {"encoder": "dinov2"}) == "slides"
    assert kind_of(tmp_path, {"overlap": 0}) == "images" and len(read(tmp_path)) == 2
    with pytest.raises(InputError, match="read_slides"):
        milviz.read_bags(tmp_path)
    np.save(tmp_path / "n0.npy", np.ones((3, 9)))
    assert kind_of(tmp_path) == "features"
    assert kind_of(tmp_path, {"feature_folder": tmp_path}) == "slides"
    mirax = {
        "a.mrxs": b"\xff\xd8\xff\0",
        "a/Slidedat.ini": b"[A]",
        "a/Data0000.dat": b"\xff\xd8\xff",
    }
    assert [file.name for file in slide_plan.slide_rows(mirax, {}, None).files] == ["a.mrxs"]


def test_without_the_extra_the_message_says_how_to_install_it(tmp_path, monkeypatch, capsys):
    write_study(tmp_path, 1)
    monkeypatch.setitem(sys.modules, "openslide", None)
    assert main(["inspect", str(tmp_path)]) == 1
    assert 'pip install ".[slides]"' in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mpp": 0}, "microns"),
        ({"slide_mpp": "fine"}, "microns"),
        ({"patch_size": 10**6}, "at most"),
        ({"patch_size": 8, "mpp": 0.02, "slide_mpp": 20}, "limit"),
        ({"encoder": "tfidf"}, "encoder must be"),
        ({"key_classes": "Tumor"}, "No annotation"),
    ],
)
def test_odd_settings_are_refused(tmp_path, options, message, monkeypatch):
    monkeypatch.setattr(slide_plan, "MAX_GRID", 10_000)
    with pytest.raises(InputError, match=message):
        read(write_slide(tmp_path / "a.tiff"), **options)


WHOLE, FIRST, LAST = ring(256, 256, 768, 512), ring(260, 260, 300, 300), ring(700, 400, 760, 500)
ANNOTATIONS = {
    "an edge in common": ([shape([ring(*LESION)])], [2]),
    "a hole": ([shape([ring(200, 200, 800, 600), ring(384, 256, 640, 384)])], [0, 3, 4, 5, 6, 7]),
    "two pieces": ([shape([[FIRST], [LAST]], kind="MultiPolygon")], [0, 7]),
    "a point": ([shape([400, 400], kind="Point")], [5]),
    "no class": ([shape([FIRST], None)], [0]),
    "a crossed outline": ([shape([[[260, 260], [300, 300], [300, 260], [260, 300]]])], [0]),
    "other classes": ([shape([WHOLE], "Stroma"), shape([LAST], "Necrosis"), shape([FIRST])], [0]),
    "normal within": ([shape([WHOLE]), shape([ring(256, 256, 768, 384)], "Normal")], [4, 5, 6, 7]),
    "normal around": ([shape([WHOLE], "Normal"), shape([LAST])], [7]),
    "cells": ([shape([FIRST], objectType="detection"), shape([LAST])], [7]),
}


@pytest.mark.parametrize("case", ANNOTATIONS)
def test_annotations_mark_the_patches_that_they_reach(tmp_path, case):
    shapes, keys = ANNOTATIONS[case]
    write_study(tmp_path, 1)
    annotate(tmp_path / "outlines/t0.tiff.geojson", *shapes)
    bags = read(tmp_path)
    assert keys_of(bags, 1) == [CORNERS[i] for i in keys] and keys_of(bags, 0) == []


def test_annotations_count_from_the_corner_of_what_was_scanned(tmp_path, monkeypatch):
    stated, bounds = Slide._stated, {"x": 128, "y": 256, "width": 512, "height": 256}
    monkeypatch.setattr(
        Slide, "_stated", lambda self, name: bounds.get(name[7:]) or stated(self, name)
    )
    write_slide(tmp_path / "a.tiff")
    annotate(tmp_path / "a.geojson", shape([ring(384, 0, 512, 128)]))
    bags = read(tmp_path)
    assert bags.coordinates.tolist() == [corner for corner in CORNERS if corner[0] < 640]
    assert keys_of(bags) == [[512, 256]]


def test_doubtful_annotations_are_no_truth(tmp_path):
    bags, path = read(write_slide(tmp_path / "a.tiff")), tmp_path / "a.geojson"
    path.write_bytes(exported := geojson(bags, 0, np.ones(8)))
    assert read(tmp_path).instance_labels is None
    tiles = json.loads(exported)["features"]  # as QuPath would save them, made into annotations
    path.write_text(json.dumps(tiles, indent=2).replace('"tile"', '"annotation"'))
    assert read(tmp_path).instance_labels is None
    annotate(path, shape([FIRST], "Grade 3"), shape([LAST], "Grade 4"))
    with pytest.raises(Question, match=r"Grade 3.*--key-classes"):
        read(tmp_path)
    assert keys_of(read(tmp_path, key_classes="grade 4")) == [CORNERS[7]]
    assert read(tmp_path, annotations=False).instance_labels is None
    annotate(path, shape([ring(5000, 5000, 6000, 6000)]))
    with pytest.raises(InputError, match="lie outside"):
        read(tmp_path)
    annotate(tmp_path / "other/a.geojson", shape([FIRST]))
    with pytest.raises(InputError, match="Both"):
        read(tmp_path)
    path.write_text('{"features": [')
    with pytest.raises(InputError, match=r"a\.geojson cannot be read"):
        read(tmp_path)


def test_the_commands_say_what_is_to_come_and_score_new_slides(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path / "slides", 4)
    shutil.copytree("slides/tumor", "new")
    assert (
        main(
            [
                "run",
                "slides",
                "--patch-size",
                "128",
                "--feature-folder",
                "f",
                "--out",
                "r",
                "--no-report",
            ]
        )
        == 0
    )
    told = capsys.readouterr().err
    assert "8 slides makes 64 patches" in told and "will take under a minute" in told
    assert len(list(tmp_path.glob("f/*/outlines/*.png"))) == 8
    assert main(["predict", "r/run.milviz", "new", "--out", "new.csv"]) == 0
    scores, new = (
        pd.read_csv("r/predictions.csv", index_col="bag"),
        pd.read_csv("new.csv", index_col="bag"),
    )
    both = new.index.intersection(scores.index)
    assert len(both) and new.score[both].tolist() == pytest.approx(scores.score[both].tolist())
    assert main(["predict", "r/run.milviz", "new", "--mpp", "0.25"]) == 1
    assert "--slide-mpp" in capsys.readouterr().err
    run = milviz.load_run("r/run.milviz")
    exec(script_for(run), names := {})
    assert names["bags"].fingerprint == run.dataset.bags.fingerprint
    with pytest.raises(InputError, match="not made from images"):
        milviz.read_images("new", like=run.train)


def test_a_run_passes_none_of_its_folders_on_to_new_slides():
    reading = {"feature_folder": "/a", "annotations": "/b", "slide_mpp": 1, "key_classes": "x"}
    assert design.test_options(reading, {}) == {"key_classes": "x"}


def test_a_cluster_gives_the_local_features(tmp_path):
    distributed = pytest.importorskip("distributed")
    folder = write_study(tmp_path / "slides", 1)
    where = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **where) as local:
        there = read(folder, scheduler=local.scheduler_address, feature_folder=tmp_path / "f")
        assert local.scheduler.n_tasks == 4  # each slide's tissue, and its features
    assert there.fingerprint == read(folder).fingerprint
