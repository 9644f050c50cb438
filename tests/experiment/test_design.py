from dataclasses import replace

import numpy as np

import milviz
from milviz import Bags
from milviz.data.bags import text_array
from milviz.data.split import Shift
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.toys import easy_bags

BAGS = Bags.from_arrays(*easy_bags(n_bags=60))
PAIR = Dataset("a.csv", BAGS, Bags.from_arrays(*easy_bags(1)), test_name="b.csv")


def test_a_mix_that_whole_groups_cannot_make_is_reported_as_made():
    patients = replace(BAGS, groups=text_array(np.arange(60) % 6))
    kinds = np.repeat(np.where(np.arange(60) % 4 < 2, "x", "y"), 5)
    setup = Setup(Shift(by="kind", train_mix=(90, 10), test_mix=(10, 90)))
    split = design.make_split(Dataset("a", replace(patients, columns={"kind": kinds})), setup)
    made = split.concept_counts()["test"]
    assert f"{made[0] / made.sum():.0%} (not 10%) of the positive test bags are x" in split.notes[0]
    free = design.make_split(Dataset("a", replace(BAGS, columns={"kind": kinds})), setup)
    assert "asked for" not in " ".join(free.notes)


def test_a_test_label_that_three_classes_lack_is_not_taken_for_negative():
    train, test = (replace(BAGS, labels=np.resize(list(names), 60)) for names in ("abc", "abd"))
    run = milviz.fit_run(train, test, method="size", positive="a")
    assert np.isnan(run.truth(run.test)).tolist() == (test.labels == "d").tolist()
    assert "no bag of 'd', the label of 20 test bags" in run.split.notes[-1]


def test_a_choice_that_the_data_lacks_is_not_applied():
    setup = Setup(Shift(by="kind", train_mix=(1, 2), seed=4), positive=("x",), test_site="y")
    assert setup.applied_to(PAIR) == Setup(Shift(seed=4))
