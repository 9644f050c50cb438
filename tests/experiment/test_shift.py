from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from milviz import Bags, InputError, read_bags
from milviz.data.bags import text_array
from milviz.data.split import Shift
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.io import bags_to_csv
from milviz.samples import SAMPLES

WORLDS = [key for key, sample in SAMPLES.items() if sample.world]


def sample_split(key, **shift):
    return design.make_split(Dataset.from_sample(key), Setup(Shift(**shift)))


def two_kinds(seed=0, n_bags=120):
    """Positive bags of two kinds, 36 and 24, and a column that says which."""
    rng = np.random.default_rng(seed)
    kinds = rng.permutation(np.repeat([-1, 0, 1], [n_bags - 60, 36, 24]))
    arrays = [rng.normal(size=(3, 2)) for _ in kinds]
    for bag, kind in zip(arrays, kinds, strict=True):
        bag[0] += [(12, 0), (0, 12), (0, 0)][kind]
    bags = Bags.from_arrays(arrays, (kinds >= 0).astype(int))
    return replace(bags, columns={"site": text_array(kinds.repeat(3))}), kinds


def split_of(bags, **shift):
    return design.make_split(Dataset("x", bags), Setup(Shift(**shift)))


@pytest.mark.parametrize("key", WORLDS)
def test_samples_obey_the_assumption_and_their_seed(key):
    split = sample_split(key)
    for bags in split.sides.values():
        is_positive = bags.labels == SAMPLES[key].world.labels()[1]
        assert (bags.bag_max(bags.instance_labels) == is_positive).all()
        assert is_positive.mean() == 0.5
    assert (
        split.fingerprint == sample_split(key).fingerprint != sample_split(key, seed=1).fingerprint
    )


@pytest.mark.parametrize("key", SAMPLES)
def test_a_template_reads_back_as_the_sample(key, tmp_path):
    bags = sample_split(key).train if key in WORLDS else Dataset.from_sample(key).bags
    (tmp_path / "t.csv").write_bytes(bags_to_csv(bags))
    read = read_bags(tmp_path / "t.csv")
    np.testing.assert_allclose(read.conformed_to(bags.schema).instances, bags.instances)
    assert (read.ids.tolist(), read.labels.tolist()) == (bags.ids.tolist(), bags.labels.tolist())


def test_strength_moves_the_test_mix_and_the_true_weights_follow():
    for strength, expected in ((0, [80, 15, 5, 0]), (0.4, [50, 15, 35, 0]), (1, [5, 15, 80, 0])):
        split = sample_split("digits", strength=strength)
        counts = split.concept_counts()
        assert (counts["training"].tolist(), counts["test"].tolist()) == ([80, 15, 5, 0], expected)
        assert split.true_weights[split.train_concepts == 2][0] == pytest.approx(expected[2] / 5)


def test_no_digit_image_is_on_both_sides_and_an_unseen_key_is_not_background():
    split = sample_split("digits", test_mix=(0, 0, 50, 50))
    train, test = ({row.tobytes() for row in bags.instances} for bags in split.sides.values())
    assert not train & test
    assert "digit 2" in split.test.columns["concept"]
    assert "digit 2" not in split.train.columns["concept"]


def test_drift_keys_and_background_act_on_the_test_side_and_not_at_strength_0():
    knobs = {"drift": 1, "background": 1, "test_keys": 4, "test_positive_share": 0.25}
    assert (
        sample_split("plane", strength=0, **knobs).fingerprint
        == sample_split("plane", strength=0).fingerprint
    )
    test = sample_split("plane", **knobs).test
    east = test.instances[test.columns["concept"] == "east"].mean(axis=0)
    assert np.degrees(np.arctan2(east[1], east[0])) == pytest.approx(25, abs=4)
    assert test.instances[~test.instance_labels, 0].mean() > 0.7
    assert max(map(sum, test.per_bag(test.instance_labels))) == 4
    assert (test.labels == "positive").mean() == 0.25


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize("strength", [0, 0.5, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_users_bags_are_split_with_balance_kept_and_none_on_both_sides(by, strength, seed):
    bags, kinds = two_kinds(seed)
    split = split_of(bags, by=by, strength=strength, seed=seed)
    assert sorted([*split.train.ids, *split.test.ids]) == sorted(bags.ids)
    assert (len(split.test), split.test.labels.mean(), split.train.labels.mean()) == (48, 0.5, 0.5)
    second = Counter(kinds[split.test.ids.astype(int)])[1]
    assert second == pytest.approx(9.6 + strength * (18.6 - 9.6), abs=0.6)


def test_a_sub_concept_can_be_kept_out_of_training_and_left_out_bags_are_counted():
    bags, kinds = two_kinds()
    split = split_of(bags, train_mix=(1, 0), test_mix=(1, 1), strength=0.8)
    assert 1 not in kinds[split.train.ids.astype(int)] and 1 in kinds[split.test.ids.astype(int)]
    assert f"{120 - len(split.train) - len(split.test)} of 120 bags" in split.notes[0]
    assert split_of(bags, test_positive_share=0.25).test.labels.mean() == pytest.approx(
        0.25, abs=0.03
    )


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_on_one_side(seed):
    bags, _ = two_kinds(seed)
    split = split_of(replace(bags, groups=text_array(np.arange(120) // 4)), seed=seed)
    assert not set(split.train.groups) & set(split.test.groups)
    assert len(split.train) + len(split.test) >= 100


def test_a_numeric_column_is_cut_at_its_median():
    bags, _ = two_kinds()
    years = 1900 + np.arange(120)
    split = split_of(replace(bags, columns={"year": years.repeat(3)}), by="year")
    train, test = (years[side.ids.astype(int)][side.labels == 1] for side in split.sides.values())
    assert test.mean() > train.mean() + 15 and split.concepts[0].startswith("year ≤")


def test_more_classes_are_merged_as_the_user_picks():
    bags, kinds = two_kinds()
    dataset = Dataset("x", replace(bags, labels=np.array(["a", "b", "c"])[kinds]))
    setup = Setup(positive=("a", "b"))
    split, positive = design.two_classes(design.make_split(dataset, setup), dataset, setup)
    assert ((split.test.labels == positive) == (kinds[split.test.ids.astype(int)] >= 0)).all()


@pytest.mark.parametrize(
    ("shift", "message"),
    [
        ({"train_mix": (0, 0)}, "training mix"),
        ({"by": "x"}, "named 'x'"),
        ({"strength": 2}, "0 and 1"),
    ],
)
def test_an_impossible_shift_is_named(shift, message):
    with pytest.raises(InputError, match=message):
        split_of(two_kinds()[0], **shift)
