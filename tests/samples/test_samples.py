import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import milviz
from milviz.samples import categorical, structure


@pytest.mark.parametrize("sample", [categorical, structure])
def test_samples_are_seeded_balanced_and_say_they_are_generated(sample):
    bags = sample.make_bags(30, seed=3)
    assert bags.fingerprint == sample.make_bags(30, seed=3).fingerprint
    assert bags.fingerprint != sample.make_bags(30, seed=4).fingerprint
    assert (bags.labels == "positive").sum() == (bags.labels == "negative").sum() == 15
    assert sample.DESCRIPTION.startswith("Generated")


def test_a_single_instance_of_the_structure_sample_says_nothing_of_its_class():
    bags = structure.make_bags(3_000)
    one_each, is_positive = bags.instances[bags.offsets[:-1]], bags.labels == "positive"
    for values in (*one_each.T, bags.sizes):
        assert ks_2samp(values[is_positive], values[~is_positive]).pvalue > 0.01


def test_miki_finds_the_keys_of_the_categorical_sample():
    train, test = categorical.make_bags(seed=0), categorical.make_bags(seed=1)
    assert np.array_equal(test.bag_max(test.instance_labels), test.labels == "positive")
    miki = milviz.MIKI(random_state=0).fit(train, train.labels, test_bags=test.without_labels())
    assert np.mean(miki.predict(test) == test.labels) >= 0.9
    assert roc_auc_score(test.instance_labels, np.concatenate(miki.positiveness(test))) >= 0.95
