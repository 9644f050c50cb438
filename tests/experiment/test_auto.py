"""The automatic choice of a method."""

import io
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz.analysis.choice import choice_sentence
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export.saving import run_bytes
from milviz.models import auto
from milviz.models.auto import Auto, Choice
from tests.explorer import open_page, said
from tests.toys import clinic


@pytest.fixture
def quick_candidates(monkeypatch):
    monkeypatch.setattr(auto, "CANDIDATES", ("size", "covariates"))


@pytest.mark.parametrize(("effect", "best"), [({"size": 4}, "size"), ({"age": 25}, "covariates")])
def test_the_run_is_the_winners_and_says_so_also_when_it_is_opened(quick_candidates, effect, best):
    train, test = (milviz.read_bags(clinic(seed, **effect)) for seed in (0, 1))
    run, direct = (milviz.fit_run(train, test, method=key) for key in ("auto", best))
    assert np.array_equal(run.bag_scores("test"), direct.bag_scores("test"))
    assert run.form == f"{direct.form}, chosen automatically" and run.held_out_auc > 0.8
    folds = milviz.cross_validate(train, ["size", "covariates", "auto"])
    aucs = folds.groupby("method")["auc"].mean()
    words = choice_sentence(milviz.load_run(io.BytesIO(run_bytes(run))))
    assert words.startswith(f"{direct.method} was chosen, with an AUC of {aucs[best]:.2f} ")
    assert f" is {abs(aucs['size'] - aucs['covariates']):.2f}, 95%" in words.replace("+", "")
    assert aucs["auto"] == aucs[best]


def test_the_overview_says_what_won(quick_candidates, monkeypatch):
    monkeypatch.setattr("milviz.ui.jobs.finding", lambda *_, **__: None)
    dataset = Dataset("clinic", milviz.read_bags(clinic(0, size=5)))
    assert "Bag size alone was chosen" in said(open_page("overview", dataset, Setup(method="auto")))


def test_test_labels_change_neither_choice_nor_score(quick_candidates):
    train, test = (milviz.read_bags(clinic(seed, size=1, age=5)) for seed in (0, 1))
    tests = test, replace(test, labels=1 - test.labels)
    one, other = (milviz.fit_run(train, each, method="auto") for each in tests)
    assert one.predict()["score"].equals(other.predict()["score"])


def test_on_noise_the_winner_is_flattered_and_the_nested_score_is_not(monkeypatch):
    """Each candidate is a fixed random score of the bags, so that only the choice can overfit."""
    monkeypatch.setattr(auto, "CANDIDATES", tuple(map(str, range(8))))
    monkeypatch.setattr(Auto, "candidate", lambda _, key: int(key))
    monkeypatch.setattr(auto, "probabilities", lambda key, _, test: test.instances[:, key])
    monkeypatch.setattr(auto, "mean_auc", lambda y, s: np.mean(s[y][:, None] > s[~y]))
    y, flattered, nested = np.arange(40) % 2 == 0, [], []
    for seed in range(30):
        bags = milviz.Bags.from_arrays(np.random.default_rng(seed).random((40, 1, 8)), y)
        choice, scores = Auto().choose_and_check(bags, y)
        flattered.append(choice.aucs[choice.winner])
        nested.append(roc_auc_score(y, scores))
    assert np.mean(flattered) > 0.6 and abs(np.mean(nested) - 0.5) < 0.05


def test_miki_wins_a_tie_and_a_method_that_fails_is_passed_over():
    assert Choice.of({"MIKI": [0.7, 0.1], "miGraph": [0.4, 0.4]}).winner == "MIKI"
    assert Choice.of({"MIKI": [0.8, 0.8], "miGraph": [0.8, 0.81]}).winner == "miGraph"
    assert Choice.of({"MIKI": [np.nan] * 2, "miGraph": [0.5, np.nan]}).aucs == {"miGraph": 0.5}


def test_with_the_real_candidates_a_run_of_miki_has_all_its_parts():
    run = milviz.fit_run(*(milviz.read_bags(clinic(s, 8, key=8)) for s in (0, 1)), method="auto")
    assert {*run.findings["choice"].aucs} == {*auto.CANDIDATES}
    assert run.method == "MIKI" and run.offers("prototypes") and run.held_out_auc > 0.8


def test_too_few_bags_to_choose_on_get_miki():
    bags = milviz.read_bags(clinic(0, 12, key=8))
    assert "too few to choose" in choice_sentence(milviz.fit_run(bags[:3], bags[3:], method="auto"))
