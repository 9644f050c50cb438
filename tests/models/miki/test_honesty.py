"""On noise, MIKI's measures of trust must find nothing."""

from dataclasses import replace

import numpy as np
import pytest

import milviz
from benchmarks.miki_honesty import noise_bags, on_noise
from milviz import MIKI, Bags
from tests.toys import easy_bags

QUICK = {"n_rounds": 2, "max_landmarks": 60, "weigh_instances": False, "weigh_bags": False}


@pytest.mark.parametrize("grouped", [False, True])
def test_on_noise_the_held_out_auc_is_chance_and_probabilities_stay_near_a_half(grouped):
    """Wider bounds than the benchmark's, for four seeds."""
    auc, brier, _ = np.mean([on_noise(seed, grouped, **QUICK) for seed in range(4)], axis=0)
    assert abs(auc - 0.5) < 0.13
    assert brier <= 0.275


def test_the_held_out_auc_refits_once_on_folds_that_keep_groups_together(monkeypatch):
    bags = replace(
        Bags.from_arrays(*easy_bags(0, n_bags=40)), groups=noise_bags(0, True).groups[:40]
    )
    run, fit, sides = milviz.fit_run(bags, bags[:6], **QUICK), MIKI.fit, []

    def watched(model, train, *, test_bags, **more):
        sides.append((set(train.groups), set(test_bags.groups)))
        return fit(model, train, test_bags=test_bags, **more)

    monkeypatch.setattr(MIKI, "fit", watched)
    assert run.held_out_auc == run.held_out_auc > 0.95
    assert len(sides) == 5 and not any(ours & theirs for ours, theirs in sides)


def test_one_group_of_a_class_is_noted_and_has_no_held_out_auc():
    bags = Bags.from_arrays(*easy_bags(0))
    bags = replace(bags, groups=np.array(["one"] * 30, dtype=object))
    run = milviz.fit_run(bags, Bags.from_arrays(*easy_bags(1)), **QUICK)
    assert "in one group" in " ".join(run.notes) and np.isnan(run.held_out_auc)
    assert run.model.score(run.test) == 1


def test_test_bags_outside_the_training_bags_are_noted():
    (train, y), (test, _) = easy_bags(0, n_bags=60), easy_bags(1, n_bags=40)
    for offset, is_outside in ((0, False), (-5, True)):
        miki = MIKI(**QUICK).fit(train, y, test_bags=[bag + offset for bag in test])
        assert ("Outside the training bags" in " ".join(miki.notes_)) == is_outside
