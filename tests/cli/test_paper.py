"""`--paper`: tables, figures and methods for print."""

import io
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image

import milviz
from milviz.cli import main
from milviz.figures import files
from milviz.io.results import result_kind
from tests.analysis.cases import three_sites
from tests.browser import CHROMIUM
from tests.toys import HOSTILE, clinic, hostile_csv

QUICK = ["--n-rounds", "1", "--n-concepts", "2", "--start", "all"]


@pytest.fixture(autouse=True)
def hostile_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hostile.csv").write_bytes(hostile_csv())
    table = pd.read_csv("hostile.csv").drop(columns="sentence")
    table["is_key"] = (table["label"] == HOSTILE[1]) & (table["instance"] == HOSTILE[0])
    table.to_csv("hostile.csv", index=False)


def hostile(command, *more):
    data = ["hostile.csv", "--positive", HOSTILE[1], "--instance-label", "is_key"]
    return main([command, *data, "--paper", "print", *more])


def written(folder="print"):
    """Each is known as a result, so that it is never read as data and can be replaced."""
    paths = sorted(Path(folder).glob("[!.]*"))
    for path in paths:
        with path.open("rb") as stream:
            assert result_kind(stream), path
    return [path.name for path in paths]


def test_without_a_browser_nothing_is_lost_and_each_command_replaces_its_own(capsys):
    assert hostile("run", *QUICK, "--no-report", "--out", "out") == 0
    assert "need Chrome or Chromium" in capsys.readouterr().err
    assert "Zhang and Zhou, 2017" in Path("print/run-methods.txt").read_text("utf-8")
    tables = [
        "instance_metrics",
        "keys",
        "predictions",
        "prototypes",
        "scores",
        "settings",
        "weights",
    ]
    expected = [f"run-{name}.{kind}" for name in tables for kind in ("csv", "md", "tex")]
    assert written() == sorted([*expected, "run-figures.html", "run-methods.txt"])
    assert {"keys.csv", "instance_metrics.csv"} < set(written("out"))
    assert "set the marked keys apart" in Path("print/run-figures.html").read_text("utf-8")
    assert r"\<img src=x" in Path("print/run-keys.md").read_text("utf-8")
    assert "$<$img src=x" in Path("print/run-keys.tex").read_text("utf-8")

    assert hostile("compare", *QUICK, "--baselines", "pooling", "--out", "out") == 0
    assert list(pd.read_csv("out/method_instance_metrics.csv")["method"]) == [
        "MIKI",
        "Mean-and-max pooling",
    ]
    Path("print/run-weights.tex").write_text("edited by hand")
    assert hostile("run", "--method", "mean-logistic", "--no-report", "--out", "out") == 0
    left = [path.name for path in Path("print").iterdir()]
    assert "compare-results.tex" in left and "run-prototypes.md" not in left
    assert Path("print/run-weights.tex").read_text() == "edited by hand"


def test_sites_write_theirs():
    milviz.write_bags(three_sites(), "sites.npz")
    both = ["sites.npz", "--jobs", "1", "--paper", "print"]
    assert main(["sites", *both, *QUICK, "--baselines", "none"]) == 0
    assert {"sites-results.tex", "sites-figures.html"} < set(written())
    assert "Each site was the test side" in Path("print/sites-methods.txt").read_text("utf-8")


def test_a_folder_of_results_has_them_unasked_unless_they_are_declined():
    clinic(0, 20, size=4).to_csv("bags.csv", index=False)
    command = ["cv", "bags.csv", "--methods", "size", "--folds", "2", "--jobs", "1", "--out", "o"]
    assert main([*command, "--no-paper"]) == 0 and not Path("o/paper").exists()
    assert main(command) == 0
    assert {"cv-results.tex", "cv-methods.txt", "cv-figures.html"} < set(written("o/paper"))


@pytest.mark.parametrize("dropped", [[], ["label"]])
def test_predict_draws_the_new_bags_and_keeps_its_output_a_table(dropped, monkeypatch, capsys):
    milviz.fit_run(milviz.read_bags(clinic(0, 20, size=4)), method="size").save("fit.milviz")
    clinic(1, 14, size=4).drop(columns=dropped).to_csv("new.csv", index=False)
    drawn = []
    monkeypatch.setattr(files, "image_files", lambda named, *_: drawn.extend(named.values()) or {})
    assert main(["predict", "fit.milviz", "new.csv", "--paper", "print"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert printed.equals(pd.read_csv("print/predict-predictions.csv")) and len(printed) == 14
    assert len(drawn) == (1 if dropped else 4)
    scores = sorted(score for trace in drawn[0].data for score in trace.x)
    assert scores == pytest.approx(sorted(printed["score"]), abs=1e-3)
    assert "scored the 14 bags of new.csv" in Path("print/predict-methods.txt").read_text("utf-8")


@pytest.mark.skipif(CHROMIUM is None, reason="no Chromium")
def test_a_figure_comes_in_three_formats_and_users_text_stays_text(monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", CHROMIUM)
    sweep = ["--vary", "C", "--values", "1,9", "--repeats", "1", "--jobs", "1", "--out", "runs.csv"]
    assert hostile("sweep", *QUICK, *sweep) == 0
    pdf, png, svg = (Path("print", name) for name in written() if name.startswith("sweep-01"))
    assert pdf.read_bytes().startswith(b"%PDF")
    with Image.open(png) as picture:
        assert picture.width == 2700 and len(picture.getcolors(1 << 24)) > 100
    drawing = ElementTree.parse(svg).getroot()
    assert "<img src=x" in "".join(drawing.itertext())
    assert not [node for node in drawing.iter() if node.tag.endswith(("img", "script", "}a"))]
