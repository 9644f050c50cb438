"""Saved runs that refer to their files of features."""

import io
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest

import milviz
from milviz._utils.errors import InputError
from milviz.cli import main
from tests import slides


@pytest.fixture(params=["large", "small"])
def project(request, tmp_path, monkeypatch):
    """A folder, its run, and the arguments that save it by reference."""
    if request.param == "large":
        slides.lower_the_limit(monkeypatch)
    folder = slides.write(tmp_path / "project", n_slides=4, shape=(300, 256))
    run = milviz.fit_run(*slides.read(folder), n_rounds=1, max_landmarks=20)
    return folder, run, {} if request.param == "large" else {"features": "reference"}


def test_it_opens_whole_with_its_files_even_after_they_moved_together(project):
    folder, run, form = project
    run.save(folder / "run.milviz", **form)
    back = milviz.load_run(folder.rename(folder.with_name("moved")) / "run.milviz")
    assert back.fingerprint == run.fingerprint and not back.absent_features
    np.testing.assert_array_equal(
        back.test[3], slides.arrays(folder.with_name("moved") / "test")[3]
    )


def test_it_predicts_without_its_files_and_says_what_it_lacks(project):
    folder, run, form = project
    run.save(folder / "run.milviz", **form)
    run.save(folder / "inside.milviz", features="inside")
    wanted, first = run.predict(), run.train[0]
    sizes = [(folder / name).stat().st_size for name in ("run.milviz", "inside.milviz")]
    assert sizes[1] - sizes[0] > 0.7 * 8 * first.size * 4
    shutil.rmtree(folder / "train")
    back = milviz.load_run(folder / "run.milviz")
    assert "4 bags are not at hand" in back.notes[0]
    pd.testing.assert_frame_equal(back.predict(), wanted)
    pd.testing.assert_frame_equal(back.instances, run.instances)
    new = milviz.read_bags(folder / "test", like=back.train)
    pd.testing.assert_frame_equal(back.predict(new), wanted, atol=1e-4)
    for needs_them in (
        lambda: back.held_out_auc,
        lambda: back.save(folder / "x", features="inside"),
    ):
        with pytest.raises(InputError, match="missing, changed"):
            needs_them()
    np.testing.assert_array_equal(milviz.load_run(folder / "inside.milviz").train[0], first)


def test_a_changed_file_is_not_taken_for_the_original(project):
    folder, run, form = project
    run.save(folder / "run.milviz", **form)
    with h5py.File(folder / "test" / "test_0001.h5", "r+") as file:
        file["features"][0, 0] += 1
    back = milviz.load_run(folder / "run.milviz")
    assert "test_0001" in back.notes[0]
    with pytest.raises(InputError, match="test_0001"):
        back.test.instances[599]


def test_an_upload_opens_no_file_unless_allowed_even_when_it_is_saved_again(project):
    folder, run, form = project
    run.save(folder / "run.milviz", **form)
    data = (folder / "run.milviz").read_bytes()
    milviz.load_run(io.BytesIO(data)).save(folder / "again.milviz")
    with pytest.raises(InputError, match="not open to you"):
        milviz.load_run(folder / "again.milviz").train[0]
    allowed = milviz.load_run(io.BytesIO(data), may_read=lambda path: "train" in path.name)
    np.testing.assert_array_equal(allowed.train[0], run.train[0])
    assert "4 bags" in allowed.absent_features[0]


def test_small_data_stays_inside_unless_asked(tmp_path, plane_run, capsys):
    folder = slides.write(tmp_path, n_slides=4, shape=(20, 8))
    for form in ("auto", "reference"):
        sides = [str(folder / "train"), str(folder / "test")]
        main(["run", *sides, "--out", str(folder / form), "--no-report", "--features", form])
    shutil.rmtree(folder / "train")
    assert not milviz.load_run(folder / "auto" / "run.milviz").absent_features
    main(["predict", str(folder / "reference" / "run.milviz"), sides[1]])
    assert "test_0003," in capsys.readouterr().out
    assert milviz.load_run(folder / "reference" / "run.milviz").absent_features
    with pytest.raises(InputError, match="file of its own"):
        plane_run.save(tmp_path / "plane.milviz", features="reference")
