"""No command replaces a file that milviz did not write, or reads a result as data."""

import shutil

import pandas as pd
import pytest

import milviz
from milviz.cli import main
from milviz.io.results import result_kind
from tests.encoders.raw import noise, saved, written
from tests.toys import easy_bags

QUICK = "--n-rounds 1 --max-landmarks 40"


def milviz_does(line):
    return main(line.split()) == 0


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Photographs, features with a label table that is called scores.csv, and a run of each."""
    folder, files = tmp_path_factory.mktemp("project"), {}
    for i in range(24):
        pixels = noise(i, 84, 56)
        pixels[:28, :28] //= 1 + 7 * (i % 2)
        files[f"photos/{('good', 'bad')[i % 2]}/p{i}.png"] = saved(pixels)
    written(folder, files | {f"new/n{i}.png": saved(noise(99 + i, 84, 56)) for i in range(2)})
    (folder / "d").mkdir()
    arrays, labels = easy_bags()
    for i, array in enumerate(arrays):
        pd.DataFrame(array, columns=list("uvw")).to_csv(folder / f"d/s{i}.csv", index=False)
    table = pd.DataFrame({"slide": [f"s{i}" for i in range(30)], "label": labels})
    table.to_csv(folder / "d" / "scores.csv", index=False)
    for data, out in (("photos", "of-photos"), ("d", "of-d")):
        assert milviz_does(f"run {folder / data} --out {folder / out} {QUICK} --no-report")
    return folder


@pytest.fixture(autouse=True)
def here(project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "here"))
    return tmp_path / "here"


@pytest.mark.parametrize(
    ("mine", "line"),
    [
        ("new/n0.geojson", "predict of-photos/run.milviz new --geojson new"),
        ("x/n1.overlay.png", "predict of-photos/run.milviz new --overlays x"),
        ("d/scores.csv", "run d --out d"),
        ("d/scores.csv", "predict of-d/run.milviz d --out d/scores.csv"),
        ("d/s3.csv", "predict of-d/run.milviz d --out d/s3.csv"),
        ("x/report.html", "run d --out x"),
        ("x/run.milviz", "run d --out x"),
        ("x/metrics.csv", "compare d --out x"),
        ("x/sites.csv", "sites d --out x"),
    ],
)
def test_a_file_of_the_users_stays_and_is_named_before_the_fit(
    here, mine, line, capsys, monkeypatch
):
    if not (here / mine).exists():
        written(here, {mine: b'{"type": "FeatureCollection", "features": [{"id": "mine"}]}'})
    if line.startswith("sites"):
        table = pd.read_csv("d/scores.csv")
        table.assign(site=table.index % 3).to_csv("d/scores.csv", index=False)
    before = contents(here)
    monkeypatch.setattr(milviz.MIKI, "fit", None)
    assert not milviz_does(line) and contents(here) == before
    assert f"{mine} is not replaced: milviz did not write it" in capsys.readouterr().err


def test_a_result_that_the_user_has_worked_on_stays(here, capsys):
    table = pd.read_csv("of-d/predictions.csv")
    table.assign(remark="checked").to_csv("of-d/predictions.csv", index=False)
    before = contents(here)
    assert not milviz_does("run d --out of-d") and contents(here) == before
    assert "predictions.csv is not replaced: it has changed since" in capsys.readouterr().err
    assert not milviz_does("predict of-d/run.milviz d --out of-d/weights.csv")
    assert "another kind of result" in capsys.readouterr().err


def test_a_file_that_comes_during_the_fit_stays(here, monkeypatch):
    def fit(*given, fit=milviz.MIKI.fit, **named):
        written(here, {"x/weights.csv": b"mine"})
        return fit(*given, **named)

    monkeypatch.setattr(milviz.MIKI, "fit", fit)
    assert not milviz_does(f"run d --out x {QUICK}")
    assert list(contents(here / "x").values()) == [b"mine"]


def test_run_and_compare_share_a_folder_and_every_result_is_known_as_one(here):
    before = contents(here / "of-d")
    assert milviz_does("compare of-d/run.milviz --baselines mean-logistic --out of-d")
    assert all(path.read_bytes() == data for path, data in before.items() if path.name[0] != ".")
    assert milviz_does(f"sweep d {QUICK} --values 0 --repeats 1 --jobs 1 --out of-d/runs.csv")
    results = list((here / "of-d").glob("[!.]*.*"))
    assert len(results) == 10
    for path in results:
        with path.open("rb") as stream:
            assert result_kind(stream) == path.name


def test_results_among_the_data_change_nothing(here):
    first = milviz.read_images("photos")
    flags = "--out photos/predictions.csv --overlays photos/good --geojson photos"
    for _ in range(2):
        assert milviz_does(f"predict of-photos/run.milviz photos {flags}")
        assert milviz_does(f"run d --out d/results {QUICK} --no-report --paper d/paper")
    assert milviz.read_images("photos").fingerprint == first.fingerprint
    assert milviz_does(f"run photos --out again {QUICK} --no-report")
    for now, then in (("again", "of-photos"), ("d/results", "of-d")):
        assert pd.read_csv(f"{now}/scores.csv").equals(pd.read_csv(f"{then}/scores.csv"))
    with pytest.raises(milviz.InputError, match="only results that milviz wrote"):
        milviz.read_bags("of-d/scores.csv")


@pytest.mark.parametrize("name", ["bags.csv", "bags.npz", "saved.milviz"])
def test_the_library_replaces_only_its_own_files(here, name):
    run = milviz.load_run("of-d/run.milviz")
    write = run.save if "milviz" in name else lambda path: milviz.write_bags(run.test, path)
    write(name)
    write(name)
    shutil.copy("d/scores.csv", name)
    with pytest.raises(milviz.InputError, match=f"{name} is not replaced"):
        write(name)
    assert (here / name).read_bytes() == (here / "d/scores.csv").read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        f"run d --out x {QUICK} --no-report",
        "compare of-d/run.milviz --baselines none",
        f"sweep d {QUICK} --values 0 --repeats 1 --jobs 1 --out x.csv",
        "predict of-d/run.milviz d --out x.csv",
        "inspect d",
    ],
)
def test_every_command_names_the_positive_class(line, capsys):
    assert milviz_does(line)
    printed = " ".join(capsys.readouterr().out.split())
    assert "Positive class: 1" in printed or "Positive class 1" in printed
    assert ("at random, with no shift" in printed) == line.startswith(("run", "compare"))
