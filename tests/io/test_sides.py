"""Tables for each side, and names that the sides or classes share."""

import numpy as np
import pandas as pd
import pytest

from milviz import read_bags
from milviz.io.finding import SEVERAL, owners_of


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


def test_a_cell_names_the_path_that_it_ends_in_or_that_ends_in_it():
    names = np.array(["train/ill/1", "train/well/1", "test/ill/007", "2020/15"], dtype=object)
    expected = {"D:\\set\\train\\ill\\1.png": 0, "Well/1": 1, "7": 2, "1": SEVERAL, "2021/15": -1}
    cells = np.array(list(expected), dtype=object)
    assert owners_of(cells, names).tolist() == list(expected.values())
    assert owners_of(cells, names, lambda row: ["train.csv", "well"])[3] == 1
