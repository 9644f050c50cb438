"""Error analysis against scikit-learn, SciPy and plain loops, and on noise."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn import calibration, metrics

from milviz import Bags, InputError, figures
from milviz.analysis.errors import FALSE_ALARM, MISSED, Errors, by_sentence, stands_out
from milviz.data.bags import text_array
from milviz.data.split import Split


def errors_of(truth, scores, units=None, threshold=0.5):
    places = np.arange(len(truth))
    units = places if units is None else np.asarray(units)
    return Errors(places, np.asarray(truth) == 1, np.asarray(scores), units, threshold)


def by(errors, values, size=1):
    bags = Bags.from_arrays([np.zeros((size, 1))] * len(errors.scores))
    return errors.by(Split(bags[:1], replace(bags, columns={"ward": np.asarray(values)})), "ward")


@pytest.mark.parametrize("seed", range(5))
def test_counts_and_intervals_agree_with_the_libraries(seed):
    rng = np.random.default_rng(seed)
    truth, scores = rng.integers(2, size=90), rng.random(90).round(1)  # some lie on the threshold
    errors = errors_of(truth, scores, threshold=0.3)
    calls = scores > 0.3
    matrix = metrics.confusion_matrix(truth, calls, labels=[1, 0])
    assert list(errors.counts.values()) == matrix.ravel().tolist()
    assert errors.precision.value == pytest.approx(metrics.precision_score(truth, calls))
    assert errors.recall.value == pytest.approx(metrics.recall_score(truth, calls))
    exact = stats.binomtest(matrix[0, 0], truth.sum()).proportion_ci()
    assert errors.recall[1:] == pytest.approx(tuple(exact))
    scores = rng.random(90)
    shares, means = calibration.calibration_curve(truth, scores, n_bins=6, strategy="quantile")
    bins = errors_of(truth, scores).calibration()
    np.testing.assert_allclose(bins[["score", "share"]].T, [means, shares])


def test_a_case_on_paper():
    errors = errors_of([1, 1, 1, 0, 0, 0], [0.9, 0.4, 0.1, 0.7, 0.5, 0.2])
    assert errors.worst_first(MISSED, FALSE_ALARM).tolist() == [2, 3, 1]
    assert "wrong on 3 of 6 labelled test bags: 2 missed and 1 false alarm." in errors.sentence
    assert "at a threshold of 0.3: 1 missed" in replace(errors, threshold=0.3).sentence
    assert "Precision" not in replace(errors, threshold=1).sentence  # of no calls, it has none
    assert errors_of([0, 1] * 20, [0.5] * 40).calibration()["bags"].tolist() == [40]
    assert "too high:" in errors_of([0] * 30 + [1] * 10, [0.8] * 40).calibration_sentence


def test_copies_of_a_bag_in_one_group_narrow_no_interval():
    truth, scores = [1, 1, 1, 1, 0, 0], [0.9, 0.8, 0.7, 0.1, 0.6, 0.2]
    tripled = errors_of(*(np.repeat(values, 3) for values in (truth, scores, range(6))))
    assert tripled.recall == pytest.approx(errors_of(truth, scores).recall)


def test_the_p_of_a_value_is_that_of_all_shuffles_within_each_class():
    truth, is_wrong = np.repeat([1, 0], 6), np.array([1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0, 0])
    wards = np.array(list("aaaabbaabbbb"))
    table = by(errors_of(truth, truth ^ is_wrong), wards).set_index("value")
    shuffles = [[*p, *n] for p in combinations(range(6), 3) for n in combinations(range(6, 12), 2)]
    in_a = np.array([(wards[shuffle] == "a").sum() for shuffle in shuffles])
    assert table.loc["a", "p"] == pytest.approx(2 * (in_a >= 5).mean())
    assert table.loc["a", "expected"] == pytest.approx(in_a.mean() / 6)
    assert table.loc["a", ["bags", "missed", "false alarms"]].tolist() == [6, 3, 2]


@pytest.mark.parametrize("kind", ["plain", "tells the label", "grouped"])
def test_on_noise_no_value_is_singled_out(kind):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(60):
        truth, wards = rng.integers(2, size=48), rng.integers(4, size=48)
        scores, units = 0.6 * rng.random(48), np.arange(48)  # so nearly all errors are misses
        wards = 2 * truth + wards % 2 if kind == "tells the label" else wards
        if kind == "grouped":
            truth, wards, scores, units = (np.repeat(v, 5) for v in (truth, wards, scores, units))
        alarms += stands_out(by(errors_of(truth, scores, units), wards)).any()
    assert alarms <= 3


def test_a_planted_site_is_found():
    rng = np.random.default_rng(0)
    truth, wards = rng.integers(2, size=200), np.arange(200) % 5
    is_wrong = rng.random(200) < np.where(wards == 3, 0.45, 0.1)
    table = by(errors_of(truth, truth ^ is_wrong), wards)
    assert table["value"][stands_out(table)].tolist() == ["3"]
    assert by_sentence(table, "ward").startswith("Errors gather where “ward” is “3”")


def test_a_bag_counts_under_each_value_that_it_holds_and_none_is_lost():
    table = by(errors_of([1, 1, 0], [0.1, 0.9, 0.1]), text_array(["a", "b", "b", "b", "", "b"]), 2)
    assert table[["value", "bags", "missed"]].to_numpy().tolist() == [
        ["a", 1, 1],
        ["b", 3, 1],
        ["(missing)", 1, 0],
    ]
    many = errors_of([0, 1] * 1500, [0.4] * 3000)
    names, doses = by(many, text_array(f"n{i}" for i in range(3000))), by(many, np.arange(3000))
    assert names["bags"].sum() == 3000 and names["value"].iloc[-1] == "(2,975 more)"
    assert doses["bags"].tolist() == [600] * 5 and doses["value"][1] == "600 to 1199"


def test_a_runs_errors_are_those_of_its_predictions(plane_run):
    table = plane_run.predict()
    wrong = Errors.of(plane_run).worst_first(MISSED, FALSE_ALARM)
    assert sorted(wrong) == table.index[table["label"] != table["prediction"]].tolist()
    assert "test labels" not in figures.confusion_matrix(plane_run).layout.title.subtitle.text
    moved = figures.confusion_matrix(plane_run, threshold=0.2)
    found = ((table["score"] > 0.2) & (table["label"] == plane_run.positive)).sum()
    assert moved.layout.annotations[0].text == f"<b>{found}</b><br>found"
    assert "test labels" in moved.layout.title.subtitle.text
    for trace in figures.bag_scores(plane_run).data:  # a row for each label
        labels = table["label"].to_numpy()[~trace.customdata - len(plane_run.train)]
        assert (np.round(trace.y) == (labels != plane_run.positive)).all()


def test_bags_with_no_label_are_left_out(plane_run):
    def with_labels(labels):
        test = replace(plane_run.test, labels=labels)
        return replace(plane_run, split=replace(plane_run.split, test=test))

    labels = plane_run.test.labels.astype(object)
    labels[10:] = None
    assert sum(Errors.of(with_labels(labels)).counts.values()) == 10
    with pytest.raises(InputError, match="test bags with labels"):
        figures.confusion_matrix(with_labels(None))
    with pytest.raises(InputError, match="between 0 and 1"):
        Errors.of(plane_run, 50)
