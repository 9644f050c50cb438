"""The commands on a file whose label is a measurement."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from milviz import write_bags
from milviz.cli import main
from milviz.samples.outcome import make_bags


def milviz(words):
    return main(words.split())


@pytest.fixture(autouse=True)
def vines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("milviz.models.auto.REGRESSING", ("mean-logistic", "size"))
    write_bags(make_bags(50), "v.csv")


def test_a_saved_run_predicts_and_reports_the_outcome(capsys, monkeypatch):
    monkeypatch.setattr("milviz.analysis.findings.is_slow", lambda run, name: name == "baselines")
    assert milviz("run v.csv --out o") == 0
    assert "Mean-pooled ridge predicts sugar for 20 test bags, with R²" in capsys.readouterr().out
    assert milviz("predict o/run.milviz v.csv --out p.csv") == 0
    fitted, again = pd.read_csv("o/predictions.csv"), pd.read_csv("p.csv")
    np.testing.assert_allclose(again["prediction"][30:], fitted["prediction"])
    assert "How close are the predictions?" in Path("o/report.html").read_text("utf-8")


def test_a_cut_run_takes_no_value_for_an_unknown_class(capsys):
    assert milviz("run v.csv --positive >=17 --method size --no-report --out o") == 0
    capsys.readouterr()
    assert milviz("predict o/run.milviz v.csv --out p.csv") == 0
    assert "Training has no" not in capsys.readouterr().err
    assert set(pd.read_csv("p.csv")["label"]) == {"sugar ≥ 17", "sugar < 17"}


@pytest.mark.parametrize("words", ["sweep", "run --method MIKI", "cv --methods MIKI"])
def test_a_command_of_miki_says_to_cut_the_outcome(words, capsys):
    assert milviz(f"{words} v.csv --out o") == 1
    assert "Cut it in two" in capsys.readouterr().err
