"""A label that is a measurement is read as numbers in every layout, or is refused by name."""

import json

import numpy as np
import pytest

from milviz import Bags, InputError, read_bags, write_bags
from milviz.io.questions import Question
from tests.io.files import mat, npz, read, said
from tests.io.study import Study


def measured(seed):
    s = Study(seed)
    s.labels = (s.rng.normal(6, 2, s.n).round(2) + 0.001).round(3).tolist()
    return s


def arff(s):
    head = ["@relation r", "@attribute id string", "@attribute bag relational"]
    head += [f"@attribute f{j} numeric" for j in range(s.width)]
    head += ["@end bag", "@attribute potency numeric", "@data"]
    bags = ("\\n".join(",".join(map(str, row)) for row in array) for array in s.arrays)
    rows = [f"'{i}',\"{bag}\",{y}" for i, bag, y in zip(s.ids, bags, s.labels, strict=True)]
    return "\n".join(head + rows).encode()


def records(s):
    found = zip(s.ids, s.labels, s.arrays, strict=True)
    return json.dumps([{"id": i, "pKi": y, "features": a.tolist()} for i, y, a in found]).encode()


LAYOUTS = {
    "named": lambda s: {"t": s.csv(s.frame(label=s.pick("target", "label", "activity", "y")))},
    "unnamed": lambda s: {"t": s.csv(s.frame(label="pKi"))},
    "unnamed bags": lambda s: {"t": s.csv(s.frame("Probe", "target").sample(frac=1).sort_index())},
    "commas": lambda s: {"t": s.csv(s.frame(label="pKi"), sep=";", decimal=",")},
    "no header": lambda s: {"t": s.csv(s.frame(), header=False)},
    "label table": lambda s: s.files() | {"t.csv": s.table(slide=s.ids, purity=s.labels)},
    "matlab": lambda s: {"t": mat(X=s.rows, bag=s.each(s.ids), energy=s.each(s.labels))},
    "numpy": lambda s: {"t": npz(X=s.rows, bag=s.each(s.ids), y=s.each(s.labels))},
    "arff": lambda s: {"t": arff(s)},
    "json": lambda s: {"t": records(s)},
    "frame": lambda s: s.frame(label="pKi"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_measurement_is_the_outcome_and_no_feature(layout, seed):
    s = measured(seed)
    source = LAYOUTS[layout](s)
    bags = read_bags(source)
    s.check(bags)
    assert bags.outcome and said(bags, "continuous outcome")
    assert s.check(read_bags(source, like=bags)).outcome == bags.outcome


@pytest.mark.parametrize(
    ("values", "is_outcome"),
    [
        ([0, 1, 2, 3], False),
        ([6, 7, 8, 9, 10], False),
        (range(1, 16), False),
        ([0.0, 0.5], False),
        (["<30", "30-60", ">60"], False),
        (range(100, 4000, 37), True),
        ([0.5, 1, 1.5, 2], None),
        (range(40, 60), None),
        ([0] * 9 + [*range(12)], None),
    ],
)
def test_classes_are_told_from_an_outcome_or_else_asked_about(values, is_outcome, tmp_path):
    labels = np.resize(list(values), 60)
    rows = np.random.default_rng(0).normal(size=(120, 2))
    text = "bag,target,a,b\n" + "".join(
        f"b{i // 2},{labels[i // 2]},{a},{b}\n" for i, (a, b) in enumerate(rows)
    )
    if is_outcome is not None:
        assert bool(read(text).outcome) == is_outcome
        return
    with pytest.raises(Question, match=r"'target'.*outcome=, --outcome.*classes=, --classes"):
        read(text)
    both = read(text, outcome="target"), read(text, classes="target")
    assert [bags.outcome for bags in both] == ["target", None]
    assert both[0].fingerprint != both[1].fingerprint
    for k, bags in enumerate(both):
        assert bags.labels.tolist() == labels.tolist()
        assert read(text, like=bags).outcome == bags.outcome
        for path in (tmp_path / f"{k}.csv", tmp_path / f"{k}.npz"):
            write_bags(bags, path)
            back = read_bags(path)
            assert (back.outcome, back.labels.tolist()) == (bags.outcome, labels.tolist())


def test_what_may_be_the_outcome_never_silently_becomes_a_feature(seed):
    s = measured(seed)
    other = s.each(s.rng.normal(size=s.n).round(3))
    with pytest.raises(Question, match="'pKi', 'logP'"):
        read(s.csv(s.frame(label="pKi", logP=other)))
    s.check(read(s.csv(s.frame(label="pKi", logP=other)), label="pKi"))
    assert said(read(s.csv(s.frame(logP=other))), "Like an outcome, 'logP'")
    for name, values in (("age", other + 50), ("survival", s.each(s.rng.permutation(s.n) * 9))):
        frame = s.frame(label=None, **{name: values})
        with pytest.raises(Question, match=name):
            read(s.csv(frame))
        assert name in read(s.csv(frame), numeric=name).feature_names


def test_the_outcome_in_other_units_or_cut_is_set_aside(seed):
    s = measured(seed)
    y = np.array(s.labels)
    s.check(read(s.csv(s.frame(Ki=s.each(10**-y), hit=s.each(y > np.quantile(y, 0.6)) * 1))))


@pytest.mark.parametrize("name", ["label", "activity", "pKi"])
@pytest.mark.parametrize("cell", [">10", "< 4.5", "n.d.", "5.2 nM", "inf"])
def test_an_outcome_that_is_no_number_is_refused_by_name(name, cell):
    s = measured(0)
    train = read(s.csv(s.frame(label=name)))
    s.labels = [*map(str, s.labels[:3]), cell, *map(str, s.labels[4:])]
    for like in (None, train):
        with pytest.raises(InputError, match=f"'{name}' of bag {s.ids[3]} is '{cell}'"):
            read(s.csv(s.frame(label=name)), like=like)


@pytest.mark.parametrize("cell", ["", "NA", "-", "#DIV/0!"])
def test_a_missing_outcome_is_named(cell):
    s = measured(1)
    expected = [None, *s.labels[1:]]
    s.labels = [cell, *map(str, s.labels[1:])]
    bags = read(s.csv(s.frame(label="pKi")))
    assert bags.labels.tolist() == expected and said(bags, f"no label: {s.ids[0]!r}")


def test_a_thousands_mark_is_no_decimal_comma():
    s = measured(2)
    expected = [1000.0 + 37 * k for k in range(s.n)]
    s.labels = [f"{value:,.0f}" for value in expected]
    assert read(s.csv(s.frame())).labels.tolist() == expected


def test_a_test_file_follows_the_kind_of_its_training_file():
    s = measured(3)
    train = read(s.csv(s.frame(label="pKi")))
    assert read(s.csv(s.frame(label=None)), like=train).labels is None
    s.labels = [5 + y for y in s.y]
    test = read(s.csv(s.frame(label="PKI")), like=train)
    assert test.outcome == "pKi" and test.labels.tolist() == s.labels


def test_arrays_have_an_outcome_if_it_is_clear_or_named():
    s = measured(4)
    assert Bags.from_arrays(s.arrays, s.labels).outcome == "outcome"
    assert Bags.from_arrays(s.arrays, s.y * 1.0).outcome is None
    assert Bags.from_arrays(s.arrays, np.arange(s.n) % 4, outcome="dose").outcome == "dose"
