"""A table for each side is one data set with its own split."""

import pandas as pd
import pytest

from milviz import read_bags


def side(*bags):
    rows = [(bag, i % 2, 0.5 + k + i) for i, bag in enumerate(bags) for k in range(2)]
    return pd.DataFrame(rows, columns=["bag", "label", "size"])


def as_csv(frame):
    return frame.to_csv(index=False).encode()


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "valid.csv", "test.csv"),
        ("set/muskTrain.csv", "set/muskDev.csv", "set/muskTest.csv"),
        ("training/data.csv", "val/data.csv", "testing/data.csv"),
        ("train-00000-of-00002.csv", "train-00001-of-00002.csv", "test-00000-of-00001.csv"),
    ],
)
def test_the_names_of_the_tables_give_the_split(names):
    tables = side("a", "b"), side("c", "d"), side("e", "f").drop(columns="label")
    bags = read_bags(dict(sorted(zip(names, map(as_csv, tables), strict=True))))
    assert sorted(bags.ids[bags.is_test]) == ["e", "f"] and bags.feature_names == ("size",)
    assert [bags.labels[bags.position_of[name]] for name in "abcdef"] == [0, 1, 0, 1, None, None]


def test_sides_that_each_number_their_bags_share_none():
    bags = read_bags({"train.csv": as_csv(side(1, 2, 3)), "test.csv": as_csv(side(1, 2))})
    assert bags.ids.tolist() == ["train/1", "train/2", "train/3", "test/1", "test/2"]
