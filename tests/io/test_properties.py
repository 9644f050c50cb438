"""Seeded properties of the parsers: right on any good file, and only `InputError` on a bad one."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from milviz import InputError, read_bags
from milviz.io.numbers import parse_number
from tests.io import files
from tests.io.files import read
from tests.io.study import Study
from tests.io.test_layouts import ONE_FILE, SEVERAL_FILES

SEEDED = settings(max_examples=40, deadline=None, derandomize=True, database=None)
VALUES = st.integers(-(10**7), 10**7).map(lambda n: n / 100 + 0.001)
BAGS = st.lists(
    st.lists(st.lists(VALUES, min_size=3, max_size=3), min_size=1, max_size=4),
    min_size=2,
    max_size=5,
)


def check(bags, expected):
    assert [bag.tolist() for bag in bags] == expected
    assert bags.labels.tolist() == [i % 2 for i in range(len(expected))]


@SEEDED
@given(VALUES, st.sampled_from(["", ",", " ", "\u202f", "'"]), st.booleans())
def test_numbers_in_any_style(value, thousands, has_comma):
    text = f"{value:,.3f}".replace(",", thousands)
    text = text.translate(str.maketrans(".,", ",.")) if has_comma else text
    assert parse_number(text, "," if has_comma else ".") == float(f"{value:.3f}")


@SEEDED
@given(BAGS, st.sampled_from(",;\t| "), st.sampled_from(["\n", "\r\n", "\r"]), st.booleans())
def test_tables(bags, separator, ending, has_header):
    rows = [["bag", "label", "a", "b", "c"]] * has_header
    rows += [[f"b{i}", i % 2, *row] for i, bag in enumerate(bags) for row in bag]
    check(read(ending.join(separator.join(map(str, row)) for row in rows)), bags)


@SEEDED
@given(BAGS, st.sampled_from("'\""), st.sampled_from([",", ", "]), st.sampled_from(["", ",{2}"]))
def test_relational_arff(bags, quote, comma, weight):
    text = files.ARFF[: files.ARFF.index("@data")] + "@data\n"
    for i, bag in enumerate(bags):
        inside = "\\n".join(comma.join(map(str, row)) for row in bag)
        text += f"{i}{comma}{quote}{inside}{quote}{comma}{i % 2}{weight}\n"
    check(read(text), bags)


@SEEDED
@given(BAGS, st.sampled_from(["", "."]))
def test_c45(bags, stop):
    rows = [[f"m{i}", *row, f"{i % 2}{stop}"] for i, bag in enumerate(bags) for row in bag]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    check(read_bags({"a": files.NAMES.encode(), "b": text.encode()}), bags)


@SEEDED
@given(st.lists(st.dictionaries(st.integers(1, 50), VALUES, min_size=1), min_size=1, max_size=6))
def test_sparse_mill(rows):
    expected = np.zeros((len(rows), max(map(max, rows))))
    text = ""
    for i, row in enumerate(rows):
        expected[i, np.array(list(row)) - 1] = list(row.values())
        text += f"i{i},b,1," + ",".join(f"{j}:{x:.17e}" for j, x in row.items()) + "\n"
    np.testing.assert_array_equal(read(text).instances.toarray(), expected)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(len(data) + 1)
        odd = [bytes([rng.randrange(256)]), bytes([rng.choice(b",;\n\r\"'{}@%:?-.\t 019\0\xff")])]
        other = rng.randrange(len(data) + 1)
        new = rng.choice([*odd, *odd, b"", data[other : other + 9], b"9" * 12])
        data[at : at + rng.choice([len(new), len(new), 0, 1, 9, 10**6])] = new
    return bytes(data)


SEEDS = {
    name: {"file": content.encode() if isinstance(content, str) else content}
    for name, content in ({"CSV": files.CSV} | ONE_FILE).items()
} | SEVERAL_FILES


STUDY = Study(0)
SEEDS["JSON"] = {"file": files.FRAME.to_json(orient="records").encode()}
SEEDS["Parquet"] = {"file": files.FRAME.to_parquet()}
SEEDS["join"] = {
    "a.csv": STUDY.csv(STUDY.frame(label=None)),
    "b.csv": STUDY.table(bag=STUDY.ids, label=STUDY.labels),
}


@pytest.mark.parametrize("layout", SEEDS)
def test_damaged_files_raise_only_input_errors(layout):
    rng = random.Random(0)
    refused = 0
    for _ in range(30):
        parts = dict(SEEDS[layout])
        name = rng.choice(list(parts))
        parts[name] = mutated(parts[name], rng)
        try:
            bags = read_bags(parts)
        except InputError:
            refused += 1
        else:
            assert bags.sizes.min() > 0 and bags.sizes.sum() == bags.n_instances
    assert refused > 0


@pytest.mark.parametrize(
    ("layout", "function"),
    [
        ("CSV", "delimited._text_columns"),
        ("MATLAB cells", "matlab._simple"),
        ("HDF5", "hdf5._attributes"),
        ("Parquet", "frames.check_shape"),
    ],
)
def test_a_bug_is_not_blamed_on_the_file(layout, function, monkeypatch):
    monkeypatch.setattr(f"milviz.io.layouts.{function}", None)
    with pytest.raises(TypeError, match="not callable"):
        read_bags(SEEDS[layout])


@pytest.mark.parametrize("order", ["lbx", "blx", "bxl", "xbl", "xlb", "iblx", "ilbx"])
@pytest.mark.parametrize("most", [2, 5, 200])
def test_whole_number_features_are_not_taken_for_the_bag_or_its_label(seed, order, most):
    s = Study(seed, classes=(0, 1), ids=int)
    s.rows = s.rng.integers(most, size=s.rows.shape)
    parts = {"l": s.each(s.y), "b": s.each(s.ids), "x": s.rows, "i": np.arange(len(s.rows))}
    rows = np.column_stack([parts[part] for part in order]).tolist()
    s.check(read("\n".join(",".join(map(str, row)) for row in rows)), s.ids)
