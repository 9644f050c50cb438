"""Two runs side by side."""

from dataclasses import replace

import numpy as np

import milviz
from milviz import Bags
from milviz.analysis import two_runs


def bags(seed, n_bags=40):
    rng = np.random.default_rng(seed)
    labels, arrays = np.resize([0, 1], n_bags), rng.normal(size=(n_bags, 4, 2))
    arrays[:, 0, 0] += 2 * labels
    return Bags.from_arrays(list(arrays), labels)


def fit(test, train=0, **settings):
    return milviz.fit_run(bags(train), test, n_rounds=1, start="all", **settings)


def calls(run):
    return dict(run.predict()[["bag", "prediction"]].to_numpy())


def test_bags_are_matched_by_id_content_and_label_whatever_their_order():
    test = bags(1)
    instances, labels = test.instances.copy(), test.labels.copy()
    instances[test.rows(30)] += 1e-6
    labels[31] = 1 - labels[31]
    other = replace(test, instances=instances, labels=labels)[np.arange(39, 4, -1)]
    first, second = fit(test), fit(other, train=2)
    shared = two_runs.on_shared_bags(first, second)
    same = [name for place, name in enumerate(test.ids) if place > 4 and place not in (30, 31)]
    before, after = calls(first), calls(second)
    flipped = [name for name in same if before[name] != after[name]]
    assert shared.bag_ids.tolist() == same
    assert shared.flips_table(*shared.methods)["bag"].tolist() == flipped != []
    told = f"flips on {len(flipped)} of the 33 test bags that they share (A has 40, B 35)"
    assert told in two_runs.sentence(first, second, shared)


def test_other_bags_under_the_same_ids_are_not_matched():
    first, second = fit(bags(1)), fit(bags(2), C=1.5)
    assert two_runs.on_shared_bags(first, second) is None
    assert "no test bag in common" in two_runs.sentence(first, second, None)
    table = two_runs.settings_table(first, second)
    assert table[table["differs"]]["setting"].tolist() == ["MIKI: C"]
    right = (second.predict()["prediction"] == second.test.labels).mean()
    assert (
        two_runs.scores_table(first, second).set_index("score")["B"]["accuracy"] == f"{right:.2f}"
    )


def test_calls_are_compared_by_class_where_the_positive_one_differs_and_labels_are_absent():
    first, second = fit(bags(1).without_labels()), fit(bags(1).without_labels(), positive=0)
    shared, before, after = two_runs.on_shared_bags(first, second), calls(first), calls(second)
    n_flipped = sum(before[name] != after[name] for name in before)
    assert two_runs.sentence(first, second, shared).endswith(
        f"flips on {n_flipped} of the 40 test bags that they share."
    )
