from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from milviz import MIKI, fit_run
from milviz.analysis import keys
from milviz.data.bags import Bags
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run


@pytest.fixture(scope="module")
def run():
    return Run.fit(Dataset.from_sample("plane"), Setup(settings={"n_rounds": 1}))


def test_scores_without_a_key_match_scoring_each_smaller_bag(run, monkeypatch):
    monkeypatch.setattr(keys, "_ROWS_AT_ONCE", 100)
    check = keys.check_keys(run)
    assert check.keys["row"].tolist() == run.model.rounds_[-1].candidates.tolist()
    for key in check.keys[::7].itertuples():
        bag = run.split.sides[key.side][key.bag]
        expected = run.model.predict_proba([bag, np.delete(bag, key.place, axis=0)])[:, 1]
        assert [key.score, key.without_key] == pytest.approx(expected)
    test = check.keys[check.keys["side"] == "test"]
    drop, control = ((test["score"] - test[f"without_{x}"]).mean() for x in ("key", "other"))
    assert drop > 0.2 > 0.05 > abs(control)
    assert f"drops by {drop:.2f}" in check.sentence


def test_the_score_is_that_of_the_positive_class_when_it_sorts_first():
    rng, y = np.random.default_rng(0), np.array(["a", "b"] * 20)
    bags = Bags.from_arrays(
        [sparse.csr_array(rng.random((3, 2)) + np.array([[5 * (k == "a")], [0], [0]])) for k in y]
    )
    run = fit_run(Bags.from_arrays(list(bags), y), bags, positive="a")
    without_key, without_other = keys.scores_without(run, bags, np.array([0, 1]))
    assert without_key < 0.5 < without_other


def test_a_bag_of_one_instance_has_no_drop(run):
    train, test = (
        Bags.from_arrays([bag[:1] for bag in side], side.labels)
        for side in run.split.sides.values()
    )
    check = keys.check_keys(Run.fit(Dataset("single", train, test), run.setup))
    assert check.keys[["without_key", "without_other"]].isna().all(axis=None)
    assert "none can be taken away" in check.sentence


def test_stability_counts_the_choices_of_other_seeds(run):
    expected = np.zeros(len(run.positiveness))
    for seed in (1, 2):
        model = MIKI(n_rounds=1, random_state=seed).fit(run.split.train, test_bags=run.split.test)
        expected[model.rounds_[-1].candidates] += 1
    result = keys.key_stability(run, n_seeds=2)
    assert result.times.tolist() == expected.tolist()
    share = np.mean(expected[run.model.rounds_[-1].candidates] == 2)
    assert result.sentence.startswith(f"{share:.0%} of")


def test_quality_matches_counting_pairs_and_prototypes(run):
    origins = run.model.prototype_origins_
    for quality, (side, bags) in zip(
        keys.instance_quality(run), run.split.sides.items(), strict=True
    ):
        scores, is_key = run.on_side(side, run.positiveness), bags.instance_labels
        own = zip(bags.per_bag(scores), bags.per_bag(is_key), strict=True)
        inside = [np.mean(s[key, None] > s[~key]) for s, key in own if 0 < key.mean() < 1]
        assert quality.auc == pytest.approx(np.mean(inside))
        here = origins.is_test == (side == "test")
        hits = is_key[bags.offsets[origins.bags[here]] + origins.places[here]]
        assert (quality.precision, quality.n_prototypes) == (hits.mean(), len(hits))


def test_quality_needs_instance_labels_of_both_kinds(run):
    train = replace(run.split.train, instance_labels=np.zeros(run.n_train_rows, dtype=bool))
    split = replace(run.split, train=train, test=run.split.test.without_labels())
    (quality,) = keys.instance_quality(replace(run, split=split))
    assert np.isnan(quality.auc) and "nothing to rank" in keys.quality_sentence(quality)
