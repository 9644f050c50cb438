import numpy as np
import pytest

from milviz.analysis import verdict
from milviz.analysis.methods import BASELINE, OWN, Method
from milviz.figures.comparing import miki_ladder as ablation
from tests.analysis.cases import by_hand

TRUTH = np.arange(100) % 2


def right_on(n_bags):
    return np.where(np.arange(100) < n_bags, TRUTH, 1 - TRUTH)


@pytest.mark.parametrize(
    ("n_right", "expected", "words"),
    [
        ((60, 61, 90), "helps", "0.90 with adaptation and 0.60 without (+0.30"),
        ((60, 61, 90), "helps", "what matters is part 2 (+0.29)."),
        ((90, 60, 60), "hurts", "what matters is part 1 (−0.30)."),
        ((70, 71, 72), "no clear difference", "no single part matters clearly"),
        ((70, 90, 70), "no clear difference", "part 1 (+0.20) and part 2 (−0.20)"),
        ((60, 63, 67, 70), "helps", "largest step is part 2 (+0.04), though none is clear alone"),
    ],
)
def test_verdict_and_the_part_that_matters(n_right, expected, words):
    comparison = by_hand(TRUTH, *map(right_on, n_right))
    assert verdict.verdict(comparison) == expected
    assert words in verdict.ablation_sentence(comparison)


def test_the_figure_draws_a_bar_clear_of_the_line_just_where_the_gain_is_clear():
    figure = ablation(by_hand(TRUTH, *map(right_on, (60, 62, 90))))
    assert [trace.x[0] for trace in figure.data] == pytest.approx([0.6, 0.62, 0.9])
    assert figure.layout.shapes[0].x0 == pytest.approx(0.6)
    assert [t.x[0] - t.error_x.arrayminus[0] > 0.6 for t in figure.data[1:]] == [False, True]


def test_without_labels_it_cannot_tell_and_shows_the_disagreement():
    comparison = by_hand([np.nan] * 4, [0, 0, 1, 1], [0, 0, 1, 0], [1, 1, 1, 0])
    assert verdict.verdict(comparison) == "cannot tell"
    assert "3 of 4 test bags, and the part that flips most is part 2" in verdict.ablation_sentence(
        comparison
    )
    assert [list(trace.x) for trace in ablation(comparison).data] == [[0, 0, 2], [0, 1, 1]]
    assert comparison.metrics_table().empty
    assert list(comparison.summary_table()["calls unlike MIKI's"]) == [3, 2, 0]


def test_only_labelled_bags_count():
    truth = np.where(np.arange(100) < 50, TRUTH, np.nan)
    comparison = by_hand(truth, right_on(25), right_on(50))
    assert "on the 50 of 100 test bags with labels: accuracy is 1.00" in verdict.ablation_sentence(
        comparison
    )


def test_few_groups_cannot_tell():
    comparison = by_hand(TRUTH, right_on(10), right_on(100), groups=np.arange(100) // 25)
    assert verdict.verdict(comparison) == "cannot tell"
    assert "fewer than 6 labelled test groups" in verdict.ablation_sentence(comparison)
    assert not any(trace.error_x.visible for trace in ablation(comparison).data)


def test_calling_every_bag_the_common_class_does_not_help():
    truth = np.arange(100) < 10
    comparison = by_hand(truth, np.arange(100) < 35, np.zeros(100))
    assert (comparison.deciding_metric, verdict.verdict(comparison)) == (
        "balanced accuracy",
        "hurts",
    )


def test_one_class_is_judged_by_accuracy_alone():
    comparison = by_hand(np.ones(30), np.zeros(30), np.ones(30))
    assert (comparison.metrics, verdict.verdict(comparison)) == (("accuracy",), "helps")


def test_flipped_bags():
    comparison = by_hand([1, 0, np.nan, 1], [0.2, 0.4, 0.9, 0.6], [0.7, 0.8, 0.1, 0.9])
    table = comparison.flips_table(*comparison.methods)
    assert table[["bag", "outcome", "label", "call after"]].values.tolist() == [
        ["b0", "corrected", "yes", "yes"],
        ["b1", "broken", "no", "yes"],
        ["b2", "flipped", "", "no"],
    ]
    assert "1 corrected, 1 broken and 1 with" in verdict.flips_sentence(
        comparison, *comparison.methods
    )


def test_a_loss_to_a_baseline_is_told():
    baselines = [Method(f"right on {n}", BASELINE, "", right_on(n) - 0.5, 0.0) for n in (50, 95)]
    comparison = by_hand(TRUTH, right_on(50), right_on(70)).with_methods(baselines)
    assert "MIKI is behind the best baseline, right on 95" in verdict.baseline_sentence(comparison)


def test_scores_of_the_other_class_are_pointed_out():
    comparison = by_hand(TRUTH, right_on(50), right_on(90))
    for n_right, is_backwards in ((5, True), (45, False), (95, False)):
        own = Method("Your model", OWN, "", right_on(n_right))
        sentence = verdict.own_sentence(comparison.with_methods([own]), own)
        assert ("backwards: a higher one must mean “yes”" in sentence) == is_backwards
