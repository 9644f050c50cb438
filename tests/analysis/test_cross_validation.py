import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import milviz
from benchmarks.fold_intervals import coverage
from milviz import MIKI, InputError
from milviz.analysis.cross_validation import CrossValidation
from milviz.analysis.fold_statistics import corrected_interval
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.toys import clinic


def plan_of(table, methods=("size",), **counts):
    return CrossValidation(
        Dataset("t", milviz.read_bags(table)), Setup(), baselines=methods, **counts
    )


def numbers(table):
    return table["bag"].str[1:].astype(int)


def test_each_folds_figures_are_scikit_learns_of_its_bags_scores():
    table = clinic(0, 45, size=2, age=8)
    plan = plan_of(table, ("size", "covariates"), n_folds=3, n_repeats=2)
    scores = plan.by_bag(plan.run({}))
    found = milviz.cross_validate(plan.bags, methods=["size", "covariates"], folds=3, repeats=2)
    assert len(found) == 12 and (scores.groupby(["method", "bag"]).size() == 2).all()
    assert scores.groupby("bag")["fold"].nunique().max() == 2  # the repeats differ
    for row in found.itertuples():
        own = scores.query(
            f"method == '{row.method}' & repeat == {row.repeat} & fold == '{row.fold}'"
        )
        y, p = own["label"], own["score"]
        assert row.bags == len(own) == 15 and y.sum() in (7, 8)
        assert row[5:] == pytest.approx(
            [
                metrics.accuracy_score(y, p > 0.5),
                metrics.balanced_accuracy_score(y, p > 0.5),
                metrics.roc_auc_score(y, p),
                metrics.average_precision_score(y, p),
                metrics.brier_score_loss(y, p),
            ]
        )


def test_miki_sees_each_held_out_fold_without_labels(monkeypatch):
    seen, fit = [], MIKI.fit

    def spy(self, bags, *, test_bags, told, progress):
        assert told is None
        seen.append(({*bags.ids}, {*test_bags.ids}, test_bags.labels, self.n_rounds))
        return fit(self, bags, test_bags=test_bags)

    monkeypatch.setattr(MIKI, "fit", spy)
    bags = milviz.read_bags(clinic(0, 24, key=6))
    found = milviz.cross_validate(bags, folds=2, n_rounds=1).groupby("method")["auc"].mean()
    assert found["MIKI"] > 0.9 > 0.75 > found["size"] and len(seen) == 2
    for train, test, labels, n_rounds in seen:
        assert train == {*bags.ids} - test and labels is None and n_rounds == 1


def test_a_held_out_label_changes_no_score_of_its_fold():
    table = clinic(0, 30, key=2).assign(fold=lambda t: numbers(t) % 3)
    flipped = table.assign(label=np.where(table["fold"] == 0, 1 - table["label"], table["label"]))
    plans = [plan_of(each, ("mean-logistic", "miGraph", "covariates")) for each in (table, flipped)]
    one, other = (plan.measure(plan.cells[0], plan.wanted) for plan in plans)
    assert one == other


def test_groups_and_copies_stay_whole_in_any_order_of_the_file():
    table = clinic(0, 40).assign(patient=lambda t: "g" + (numbers(t) // 4).astype(str))
    table = pd.concat([table, table.query("bag == 'p0'").assign(bag="twin", patient="other")])
    plans = [plan_of(each, n_repeats=3) for each in (table, table[::-1])]
    one, other = (p.by_bag(p.run({})).set_index(["repeat", "bag"]).sort_index() for p in plans)
    pd.testing.assert_frame_equal(one, other)
    group_of = table.groupby("bag")["patient"].first().replace("other", "g0")
    scores = one.reset_index().assign(group=lambda t: t["bag"].map(group_of))
    assert scores.groupby(["repeat", "group"])["fold"].nunique().max() == 1


def test_a_files_own_folds_are_used():
    table = clinic(0, 30).assign(fold=lambda t: numbers(t) % 3)
    plan = plan_of(table)
    scores = plan.by_bag(plan.run({}))
    assert (scores["fold"].astype(int) == numbers(scores) % 3).all() and len(scores) == 30
    with pytest.warns(UserWarning, match="the file's own 3 folds"):
        assert milviz.cross_validate(plan.bags, "size", folds=10)["fold"].tolist() == [0, 1, 2]
    marks = {f"fold{k}": np.where(table["fold"] == k, "test", "train") for k in range(3)}
    marked = CrossValidation(
        Dataset("t", milviz.read_bags(table.drop(columns="fold").assign(**marks))),
        Setup(),
        baselines=("size",),
    )
    assert marked.by_bag(marked.run({}))[["bag", "score"]].equals(scores[["bag", "score"]])


def test_own_folds_that_part_a_group_do_not_learn_from_it():
    table = clinic(0, 30).assign(fold=lambda t: numbers(t) % 3)
    plan = plan_of(table.assign(patient="g" + (numbers(table) // 2).astype(str)))
    for fit, held in plan.folds.repeats[0].values():
        assert len(fit) == 10 and not {*plan.bags.groups[fit]} & {*plan.bags.groups[held]}
    assert "part groups" in plan.notes[0]


def test_several_classes_are_two_and_bags_without_a_label_are_left_out():
    table = clinic(0, 40).assign(split=lambda t: np.where(numbers(t) < 36, "train", "test"))
    table["label"] = (numbers(table) % 3).map(dict(enumerate("abc"))).where(numbers(table) < 38)
    table = table[(table["label"] != "b") | (table.groupby("bag").cumcount() == 0)]
    found = milviz.cross_validate(milviz.read_bags(table), ["size"], positive="b")
    assert found["bags"].sum() == 38 and (found["average_precision"] == 1).all()


@pytest.mark.parametrize(
    ("n_bags", "group", "options", "said"),
    [
        (14, 1, {"folds": 10}, "10 folds need 10 bags of each class.*has 7. Use 7 folds.*add 3"),
        (40, 10, {}, "5 folds need 5 groups of each class.*has 4. Use 4 folds"),
        (3, 1, {}, "fewest that would do are 2 bags of each class"),
        (14, 1, {"folds": 1}, "folds must be a whole number of at least 2"),
        (14, 1, {"repeats": 0}, "repeats must be"),
        (14, 1, {"methods": ["SVM"]}, "must be one of 'MIKI'"),
        (14, 1, {"methods": []}, "at least one method"),
        (14, 1, {"methods": ["covariates"]}, "no other columns"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_remedy(n_bags, group, options, said):
    table = clinic(0, n_bags)[["bag", "label", "x0", "x1"]]
    if group > 1:
        table["patient"] = "g" + (numbers(table) // group).astype(str)
    with pytest.raises(InputError, match=said):
        milviz.cross_validate(milviz.read_bags(table), **options)


def test_the_interval_is_nadeau_and_bengios_and_never_a_point():
    gaps = np.array([0.1, 0.3, -0.1, 0.2, 0.0])
    reach = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 20 / 80) * 0.025)
    assert corrected_interval(gaps, 0.2, 100) == pytest.approx((0.1, 0.1 - reach, 0.1 + reach))
    assert corrected_interval(np.ones(5), 0.2, 30).low == pytest.approx(0.9, abs=0.001)


def test_intervals_cover_where_plain_ones_do_not():
    corrected, plain = coverage(40, 0.0, n_folds=5, n_repeats=4, n_trials=150)
    assert corrected.min() >= 0.93 and plain.max() < 0.8


def test_the_verdict_finds_a_true_lead_and_nothing_on_noise():
    def verdict(table):
        plan = plan_of(table, ("size", "covariates"))
        return plan.results(plan.run({}))

    said = verdict(clinic(0, 120, age=30)).sentence
    assert "Other columns alone has the highest AUC" in said and "Clearly behind it: Bag" in said
    plan = plan_of(clinic(0, size=6))
    begun = plan.results({plan.cells[0]: plan.measure(plan.cells[0], plan.wanted)})
    assert "first 1 of 5 folds" in begun.sentence and "verdict waits" in begun.sentence
    found = [verdict(clinic(seed)) for seed in range(12)]
    assert not any(each.beats_chance and each.clearly_behind for each in found)
    assert sum("no method is clearly better than chance" in each.sentence for each in found) >= 11


def test_one_odd_bag_stops_no_fold_of_the_other_columns():
    table = clinic(0, 24, days=400)
    is_odd = table["bag"] == "p3"
    lone_site = table.drop(columns=["age", "date"]).assign(hospital=np.where(is_odd, "a", "b"))
    folds = milviz.cross_validate(milviz.read_bags(lone_site), ["covariates"])
    assert folds["brier"].tolist() == pytest.approx([0.25] * 5, abs=0.02)
    table.loc[is_odd.idxmax(), "age"] = 1  # without this bag, age has one value in each
    assert milviz.cross_validate(milviz.read_bags(table), ["covariates"])["auc"].min() > 0.9
