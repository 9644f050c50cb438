"""The commands on a file whose label is a measurement."""

import numpy as np
import pandas as pd
import pytest

from milviz import write_bags
from milviz.cli import main
from milviz.samples.outcome import make_bags


@pytest.fixture(autouse=True)
def vines(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("milviz.models.auto.REGRESSING", ("mean-logistic", "size"))
    write_bags(make_bags(50), "v.csv")


def test_a_saved_run_predicts_and_reports_the_outcome(capsys, monkeypatch):
    monkeypatch.setattr("milviz.analysis.findings.is_slow", lambda run, name: name == "baselines")
    assert main("run v.csv --out o".split()) == 0
    assert "Mean-pooled ridge predicts sugar for 20 test bags, with R²" in capsys.readouterr().out
    assert main("predict o/run.milviz v.csv --out p.csv".split()) == 0
    fitted, again = pd.read_csv("o/predictions.csv"), pd.read_csv("p.csv")
    np.testing.assert_allclose(again["prediction"][30:], fitted["prediction"])
    with open("o/report.html", encoding="utf-8") as report:
        assert "How close are the predictions?" in report.read()


def test_a_cut_run_takes_no_value_for_an_unknown_class(capsys):
    assert main("run v.csv --positive >=17 --method size --no-report --out o".split()) == 0
    capsys.readouterr()
    assert main("predict o/run.milviz v.csv --out p.csv".split()) == 0
    assert "Training has no" not in capsys.readouterr().err
    assert set(pd.read_csv("p.csv")["label"]) == {"sugar ≥ 17", "sugar < 17"}


@pytest.mark.parametrize("words", ["sweep", "run --method MIKI", "cv --methods MIKI"])
def test_a_command_of_miki_says_to_cut_the_outcome(words, capsys):
    assert main(f"{words} v.csv --out o".split()) == 1
    assert "Cut it in two" in capsys.readouterr().err
