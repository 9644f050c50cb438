"""What gives the answer away is no feature, or is named; and noise raises no alarm."""

import numpy as np
import pandas as pd
import pytest

from milviz import Bags, InputError, read_bags, write_bags
from milviz.io.leaks import find_leaks
from milviz.io.reading import interpret, parse
from milviz.io.roles import Format
from tests.io.files import cells, mat, npz, read, said
from tests.io.study import Study


def first_in_positive_bags(s):
    return (np.diff(s.owner, prepend=-1) > 0) * s.each(s.y)


def flipped(values, count):
    return np.where(np.arange(len(values)) < count, 1 - values, values)


LEAKS = {
    "copy": lambda s: s.each(s.y) * 7.5 - 1,
    "wrong in one bag": lambda s: s.each(flipped(s.y, 1)),
    "wrong in one bag, in words": lambda s: s.each(np.array(["low", "high"])[flipped(s.y, 1)]),
    "wrong in some rows": lambda s: s.each(s.y) ^ (np.arange(len(s.owner)) % 25 == 0),
    "marks the keys": first_in_positive_bags,
    "marks all but the keys": lambda s: 1 - first_in_positive_bags(s),
    "a grade": lambda s: s.each(2 * s.y + s.rng.integers(1, 3, s.n)),
    "a grade in words": lambda s: s.each(
        np.array(list("abcd"))[2 * s.y + s.rng.integers(2, size=s.n)]
    ),
    "missing in one class": lambda s: s.each(np.where(s.y, s.rng.integers(1, 3, s.n), np.nan)),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_set_aside_and_can_be_put_back(seed, kind):
    s = Study(seed)
    parsed = parse({"t": s.csv(s.frame(second=LEAKS[kind](s)))}, Format())
    reading = interpret(parsed, {})
    assert said(s.check(reading.bags), "'second'") and list(reading.set_aside) == ["second"]
    back = interpret(parsed, {reading.set_aside["second"].option: ["second"]})
    assert "second" in back.bags.feature_names and not back.set_aside
    (note,) = [note for note in back.bags.notes if "second" in note and "missing" not in note]
    assert "yet it is a feature" in note


@pytest.mark.parametrize("layout", ["npz", "cells", "a file a bag", "no header"])
def test_the_screen_is_the_same_for_every_format(layout):
    s = Study(0, classes=(0, 1))
    rows = np.insert(s.rows, 1, s.each(flipped(s.y, 1)), axis=1)
    arrays, ids = np.split(rows, np.cumsum(s.sizes)[:-1]), range(1, s.n + 1)
    files = {
        "npz": {"f": npz(X=rows, bags=s.owner + 1, y=s.y)},
        "cells": {"f": mat(d=cells(arrays, s.y))},
        "a file a bag": {
            f"{i}.npz": npz(X=a, y=y) for i, a, y in zip(ids, arrays, s.y, strict=True)
        },
        "no header": {
            "f": s.csv(pd.DataFrame(np.c_[s.each(s.y), s.owner + 1, rows]), header=False)
        },
    }[layout]
    bags = s.check(read_bags(files), ids)
    s.check(read_bags(files, like=bags), ids)


DOUBTFUL = {
    "the label with noise": lambda s: s.each(s.y) + s.rng.normal(0, 0.1, len(s.owner)),
    "a share of tumour": lambda s: first_in_positive_bags(s) * s.rng.random(len(s.owner)),
    "a category of the keys": lambda s: np.where(
        first_in_positive_bags(s), "t", s.rng.choice(["a", "b"], len(s.owner))
    ),
    "a size that decides": lambda s: s.each(np.exp(s.y * 4 + s.rng.random(s.n) * 4).round(2)),
    "another mark of a bag": lambda s: s.each(np.arange(s.n) < s.n / 2) * 1,
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_what_may_be_a_real_feature_stays_and_is_named(seed, kind):
    s = Study(seed)
    bags = read(s.csv(s.frame(second=DOUBTFUL[kind](s))))
    assert "second" in bags.feature_names and said(bags, "'second'")


def test_a_decisive_bit_of_a_fingerprint_stays_and_is_named():
    s = Study(0)
    bits = {f"bit{j}": s.rng.integers(2, size=len(s.owner)) for j in range(30)}
    bags = read_bags(s.frame(**bits | {"bit7": first_in_positive_bags(s)}))
    assert bags.n_features == s.width + 30 and said(bags, "'bit7'")


@pytest.mark.parametrize("name", ["site", "batch"])
def test_a_copy_of_the_split_is_no_feature(seed, name):
    s = Study(seed)
    copy = np.array(s.pick(["north", "south"], [2019, 2024]))[s.each(s.is_test) * 1]
    bags = read(s.csv(s.frame(split=s.each(s.sides), **{name: copy})))
    assert said(s.check(bags, split=True), repr(name))


def test_the_screen_does_not_look_at_test_labels():
    s = Study(0)
    frame = s.frame(split=s.each(s.sides), second=s.each(np.where(s.is_test, 1 - s.y, s.y)))
    assert said(s.check(read_bags(frame), split=True), "'second' is a copy")


def test_other_labels_are_no_features(seed):
    s = Study(seed, classes=(0, 1))
    others = {name: s.each(s.rng.permutation(s.y)) for name in ("has_birch", "has_pine")}
    assert said(s.check(read(s.csv(s.frame(label="oak", **others)), label="oak")), "'has_pine'")
    others = {name: s.each(s.rng.permutation(s.y)) for name in ("diagnosis", "second_label")}
    assert said(s.check(read(s.csv(s.frame(**others)))), "'second_label'")
    frame = s.frame(label="relapse", diagnosis=s.each(np.arange(s.n) % 3))
    assert said(s.check(read_bags(frame, label="relapse")), "'diagnosis'")


def test_coordinates_and_a_stored_index_are_no_features(seed):
    s = Study(seed)
    names = s.pick(("x", "y"), ("coord_x", "coord_y"), ("X_pos", "Y_pos"), ("tile_x", "tile_y"))
    places = 256 * s.rng.integers(20, size=(len(s.owner), 2))
    frame = s.frame("slide_id", **dict(zip(names, places.T, strict=True)))
    frame.index = pd.Index(3 * s.rng.permutation(len(frame)), name=s.pick("source_row", None))
    np.testing.assert_array_equal(s.check(read(frame.to_parquet())).coordinates, places)


@pytest.mark.parametrize("ending", ["csv", "npz"])
def test_a_leak_that_was_put_back_is_written_and_named_again(ending, tmp_path):
    s = Study(0)
    bags = read_bags(
        s.frame(second=s.each(s.y), x=s.owner % 3, y=s.owner % 5), numeric=["second", "x", "y"]
    )
    write_bags(bags, tmp_path / f"t.{ending}")
    again = read_bags(tmp_path / f"t.{ending}")
    assert again.feature_names == bags.feature_names and said(again, "'second' is a copy")


def test_a_constant_column_raises_no_alarm():
    s = Study(0)
    constants = {f"c{j}": s.rng.normal() for j in range(200)}
    assert find_leaks(read_bags(s.frame(**constants))) == {}


def test_noise_raises_few_alarms():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        n = rng.integers(12, 60)
        arrays = [
            np.c_[
                rng.normal(size=(size, 20)),
                rng.random((size, 8)) < 0.2,
                np.tile(rng.integers(3, size=4), (size, 1)),
            ]
            for size in rng.integers(1, 8, n)
        ]
        alarms += bool(find_leaks(Bags.from_arrays(arrays, np.arange(n) % 2)))
    assert alarms <= 3


def test_counters_folds_and_grid_places_are_no_features(seed, tmp_path):
    s = Study(seed)
    place = np.concatenate([np.arange(size) for size in s.sizes])
    grid = {"row": s.rng.integers(9, size=len(place)), "col": s.rng.integers(9, size=len(place))}
    frame = s.frame(k=place + seed % 2, fold=s.each(np.arange(s.n) % 5), **grid)
    bags = s.check(read(s.csv(frame)))
    assert bags.coordinates.tolist() == frame[["col", "row"]].to_numpy().tolist()
    places = read_bags(frame, like=bags), read_bags(frame, position=["col", "row"])
    assert all((other.coordinates == bags.coordinates).all() for other in places)
    assert all(said(bags, repr(name)) for name in ("k", "fold", "row", "col"))
    write_bags(kept := read_bags(frame, numeric=["k", "fold", "row", "col"]), tmp_path / "t.csv")
    assert read_bags(tmp_path / "t.csv").feature_names == kept.feature_names


def test_a_leak_is_still_shown_and_sparse_test_bags_lose_it_too():
    s = Study(0, classes=(0, 1))
    assert read_bags(s.frame(second=s.each(s.y))).columns["second"].tolist() == list(s.each(s.y))
    rows = np.insert(s.rows, 1, s.each(s.y), axis=1)
    pairs = [" ".join(f"{j + 1}:{x}" for j, x in enumerate(row) if x) for row in rows]
    text = "".join(f"{s.y[b]} qid:{b} {row}\n" for b, row in zip(s.owner, pairs, strict=True))
    s.check(read(text, like=s.check(read(text), range(s.n))), range(s.n))


def test_an_odd_word_in_the_split_does_not_make_a_feature_of_it():
    s = Study(0)
    sides = s.each(s.sides).astype(object)
    sides[0] = f"{sides[0].upper()}."
    s.check(read_bags(s.frame(split=sides)), split=True)
    with pytest.raises(InputError, match=r"'split' should say 'train' or 'test'.*'holdout'"):
        read_bags(s.frame(split=s.each(np.where(s.is_test, "holdout", "train"))))
