from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pytest
from scipy import sparse

from milviz._utils.errors import InputError
from milviz.analysis.shift import candidates, detection
from milviz.analysis.shift.candidate_projection import project_candidates
from milviz.analysis.shift.detection import shift_test
from milviz.analysis.shift.two_sample import compare, squared_mmd
from milviz.data.bags import Bags, text_array
from milviz.data.order import arranged
from milviz.data.split import CONCEPT, Shift, Split
from milviz.figures import shift_shares
from milviz.figures.sources import Unfitted
from milviz.models.support import novelty
from milviz.samples.digits import Digits
from milviz.samples.generator import TRAIN_MIX, generate
from milviz.samples.plane import Plane
from milviz.samples.sports import Sports
from tests.toys import easy_bags


def plane(n_bags=80, **shift):
    split = generate(Plane(), Shift(**shift), n_bags)
    return split.train, None, split.test


def test_the_statistic_matches_its_definition():
    points = np.random.default_rng(0).normal(size=(9, 3))
    a, b = points[:4], points[4:]
    within = sum(np.mean([x @ y for x, y in permutations(side, 2)]) for side in (a, b))
    expected = within - 2 * np.mean([x @ y for x, y in product(a, b)])
    assert squared_mmd(points, np.array([np.arange(9) < 4])) == pytest.approx([expected])


def test_the_p_value_matches_a_count_of_every_split():
    x = np.random.default_rng(3).normal(size=10) + np.repeat([0, 0.8], 5)
    kernel = np.exp(-((x[:, None] - x) ** 2) / x.var())

    def statistic(first):
        second = [i for i in range(10) if i not in first]
        within = [np.mean([kernel[p] for p in permutations(side, 2)]) for side in (first, second)]
        return sum(within) - 2 * kernel[np.ix_(first, second)].mean()

    every = np.array([statistic(first) for first in combinations(range(10), 5)])
    p_value, _ = compare(x[:, None], np.arange(10), np.arange(10) < 5, seed=0)
    assert p_value == pytest.approx(np.mean(every >= every[0] - 1e-9), abs=0.045)


def test_the_reversal_of_digits_is_found_and_described():
    split = generate(Digits(), Shift(), 200)
    results = [shift_test(split.train, None, split.test, random_state=seed) for seed in range(4)]
    assert sum("digit 9" in each.concepts.names[-1] for each in results) >= 2
    precisions = [split.test.instance_labels[each.test_keys.rows].mean() for each in results]
    assert np.mean(precisions) > 0.7
    assert split.train.instance_labels[results[0].train_keys.rows].mean() > 0.7
    result = results[0]
    assert result.p_value == 0.001
    assert result.sentence.startswith("The key instances shifted (p = 0.001)")
    concepts = result.concepts
    assert "digit 4" in concepts.names[np.argmax(concepts.train_shares)]
    assert [concepts.train_shares.sum(), concepts.test_shares.sum()] == pytest.approx([1, 1])
    for bags, keys in ((split.train, result.train_keys), (split.test, result.test_keys)):
        assert (bags.bag_of_instance[keys.rows] == keys.bags).all()
    drawn = shift_shares(Unfitted(split, ["positive"], {"shift": result})).data[1]
    assert sorted(drawn.y) == pytest.approx(sorted(concepts.test_shares))


def test_p_values_are_spread_evenly_without_a_shift():
    results = [shift_test(*plane(40, strength=0, seed=seed)) for seed in range(30)]
    for p_values in np.array([(r.p_value, r.background_p_value) for r in results]).T:
        assert (p_values <= 0.05).sum() <= 4
        assert 0.35 < p_values.mean() < 0.75


def test_a_shift_of_the_background_is_told_from_one_of_keys():
    result = shift_test(*plane(test_mix=TRAIN_MIX, background=1))
    assert result.background_p_value <= 0.01 < 0.05 < result.p_value


def test_untold_fewer_positives_are_no_shift_of_keys():
    thin = {"test_mix": TRAIN_MIX, "test_positive_share": 0.15}
    results = [shift_test(*plane(200, seed=seed, **thin)) for seed in range(10)]
    assert sum(each.p_value <= 0.05 for each in results) <= 2
    assert sum(each.sentence.startswith("The key instances shifted (") for each in results) <= 1
    assert "or test just has fewer" in detection.ShiftTest(0.01, 0.5, 0.2, 0, is_thin=True).sentence
    assert "or test" not in detection.ShiftTest(0.01, 0.5, 0.6, 0, is_thin=True).sentence


def test_told_the_share_class_balance_alone_seldom_raises_an_alarm_and_a_shift_still_does():
    def p_value(seed, **shift):
        bags = plane(100, seed=seed, test_positive_share=0.15, **shift)
        return shift_test(*bags, expected_positive_share=0.15).p_value

    assert sum(p_value(seed, test_mix=TRAIN_MIX) <= 0.05 for seed in range(10)) <= 2
    assert p_value(0) <= 0.05


def test_the_digits_sample_has_no_shift_at_strength_0():
    for seed in range(2):
        split = generate(Digits(), Shift(strength=0, seed=seed), 200)
        result = shift_test(split.train, None, split.test)
        assert min(result.p_value, result.background_p_value) > 0.05


def test_a_new_kind_of_key_is_unlike_training():
    train, _, test = plane(120, train_mix=(50, 50, 0, 0), test_mix=(50, 0, 0, 50))
    result = shift_test(train, None, test)
    kinds = test.columns[CONCEPT][result.test_keys.rows[result.unlike]]
    assert sum(kinds != "south") <= result.unlike_by_chance(train) < sum(kinds == "south") / 2
    assert (result.differences.names[0], result.differences.effects[0] < 0) == ("y", True)


def test_novelty_is_measured_against_other_bags():
    rows = np.array([[0.0], [0.1], [2], [3]])
    ours, theirs = novelty(rows, np.array([0, 0, 1, 2]), np.arange(4), np.array([[1.0], [9]]))
    assert ours == pytest.approx([1, 0.95, 0.5, 0.5])
    assert theirs == pytest.approx([0.45, 3])


def test_text_differs_by_words():
    split = generate(Sports(), Shift(), 120)
    differences = shift_test(split.train, None, split.test).differences
    assert differences.by_words
    assert differences.effects[differences.names.index("cricket")] > 0


def test_the_map_of_candidates_parts_the_sides_of_a_shift():
    split = generate(Sports(), Shift(), 120)
    result = shift_test(split.train, None, split.test)
    ours, theirs = np.split(project_candidates(result, split).points, [split.train.n_instances])
    ours, theirs = ours[result.train_keys.rows], theirs[result.test_keys.rows]
    gap = np.linalg.norm(ours.mean(axis=0) - theirs.mean(axis=0))
    assert gap > np.vstack([ours, theirs]).std(axis=0).max()


def test_a_swap_of_equally_positive_categories_is_found():
    rng, y = np.random.default_rng(0), np.arange(80) % 2

    def side(share):
        keys = np.where(y, 3 + (rng.random(80) < share), 0)
        return [np.array([[key, *rng.integers(0, 3, 3)]]).T for key in keys]

    assert shift_test(side(0.2), y, side(0.9), categorical=[0]).p_value <= 0.01


def test_copies_within_a_group_are_not_independent_evidence():
    def copied(bags, grouped):
        copies = bags[np.repeat(np.arange(len(bags)), 6)]
        apart = copies.instances + 1e-6 * np.arange(copies.n_instances)[:, None]  # no exact copies
        return replace(copies, instances=apart, groups=copies.ids if grouped else None)

    alarms = {True: 0, False: 0}
    for seed, grouped in product(range(20), alarms):
        train, _, test = plane(24, strength=0, seed=seed)
        result = shift_test(copied(train, grouped), None, copied(test, grouped))
        alarms[grouped] += result.p_value <= 0.05
    assert alarms[True] <= 2 < 8 <= alarms[False]


def test_no_group_both_teaches_and_is_compared():
    train = replace(plane()[0], groups=text_array(np.arange(80) // 5))
    taught, held = candidates.halves(train, train.labels == "positive", seed=0)
    assert sorted([*taught, *held]) == list(range(80))
    assert not set(train.groups[taught]) & set(train.groups[held])
    ordered = arranged(train, train.labels == "positive")
    held = ordered.positions[
        candidates.halves(ordered.bags, ordered.bags.labels == "positive", 0)[1]
    ]
    assert set(shift_test(train, None, plane()[2]).train_keys.bags) <= set(held)


def test_test_labels_and_the_form_of_the_bags_change_nothing():
    train, _, test = plane(strength=0.3)
    expected = shift_test(train, None, test)
    lying = replace(test, labels=test.labels[::-1], instance_labels=~test.instance_labels)
    as_sparse = [[sparse.csr_array(bag) for bag in side] for side in (train, test)]
    for result in (
        shift_test(train, None, lying),
        shift_test(list(train), train.labels == "positive", list(test)),
        shift_test(as_sparse[0], train.labels, as_sparse[1], scaling="range"),
    ):
        assert result.p_value == pytest.approx(expected.p_value, abs=0.002)
        assert result.test_keys.rows.tolist() == expected.test_keys.rows.tolist()


def test_subsamples_are_stated_and_keep_positions_true(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_TEACHING_BAGS", 30)
    monkeypatch.setattr(detection, "MAX_COMPARED_BAGS", 40)
    monkeypatch.setattr(detection, "MAX_ROWS", 100)
    train, _, test = plane(120)
    result = shift_test(train, None, test)
    assert result.test_keys.n_compared == 40 and result.p_value <= 0.01
    assert "30 training bags" in result.notes[0] and "40 bags a side" in result.notes[1]
    assert test.instance_labels[result.test_keys.rows].mean() > 0.7


@pytest.mark.parametrize(("n_train", "n_test"), [(4, 40), (40, 3), (40, 1)])
def test_too_few_bags_cannot_tell(n_train, n_test):
    result = shift_test(plane(n_train)[0], None, plane()[2][:n_test])
    assert np.isnan(result.p_value) and result.sentence.startswith("Cannot tell")
    source = Unfitted(Split(plane()[0], plane()[2]), ["positive"], {"shift": result})
    assert len(result.unlike) == 0 and shift_shares(source).layout.annotations


def test_identical_instances_show_no_shift():
    bags = [np.ones((size, 2)) for size in range(3, 23)]
    result = shift_test(bags, np.arange(20) % 2, bags)
    assert (result.p_value, result.background_p_value, len(result.unlike)) == (1, 1, 0)


def test_bags_of_one_instance_have_no_background():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    train, test = (list(rng.normal(size=(60, 1, 2)) + y[:, None, None] * at) for at in (4, 8))
    result = shift_test(train, y, test)
    assert result.p_value <= 0.01 and np.isnan(result.background_p_value)
    assert "to test the background" in result.sentence


def test_bad_input_is_named():
    train, _, test = plane()
    holed = [bag.copy() for bag in test]
    holed[7][0, 1] = np.nan
    with pytest.raises(InputError, match=r"Test bags: A value is missing .* bag 7"):
        shift_test(train, None, holed)
    assert shift_test(train, None, holed, fill_missing=True).p_value <= 0.01
    with pytest.raises(InputError, match="Test bags: These bags have 3 features"):
        shift_test(train, None, Bags.from_arrays([np.ones((2, 3))]))
    with pytest.raises(InputError, match=r"3 classes.*positive_label"):
        shift_test(train, np.arange(80) % 3, test)


def test_the_candidates_map_is_in_the_scale_of_all_training_instances():
    sides = []
    for seed in (0, 1):
        arrays, y = easy_bags(seed, n_bags=60)
        for bag in arrays[:30] if seed == 0 else []:
            bag[0, 2] = 6 + bag[0, 2] / 1e4  # so training keys hardly vary in one feature
        sides.append(Bags.from_arrays(arrays, y))
    result = shift_test(sides[0], None, sides[1], scaling="standard")
    true_keys = replace(result.train_keys, rows=sides[0].offsets[:30], bags=np.arange(30))
    result = replace(result, train_keys=true_keys)
    points = project_candidates(result, Split(*sides), "standard").points
    assert np.nanmax(np.abs(points)) < 10
