"""What is written reads back unchanged, and is safe in a spreadsheet."""

import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from milviz import Bags, InputError, read_bags, write_bags
from milviz.data.bags import text_array
from milviz.data.schema import Schema
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.io import bags_to_csv, npz_format, safe_csv
from milviz.io.column import clean_text
from milviz.samples import SAMPLES
from milviz.samples.generator import generate
from tests.io.files import ARRAYS, BAG_OF_ROW, LABELS, ROWS, assert_same, npz, png, read

PLAIN = Bags.from_arrays(ARRAYS, LABELS)
AWKWARD = replace(
    PLAIN,
    instances=np.column_stack([ROWS / 3, [0, 1, np.nan] * 4, BAG_OF_ROW]),
    ids=text_array(["007", "NA", "=1+1", 'a,"b"\nc', "na"]),
    labels=np.array(["@yes", "NA", None, "1", "NA"], dtype=object),
    schema=Schema(5, ("label", "+x", "tile_id", "grade", "bag"), {3: ("-1", "NA")}),
    groups=text_array("ppqqr"),
    is_test=np.array([False, False, True, True, True]),
    instance_ids=text_array(f"{i}.10" for i in range(12)),
    instance_labels=ROWS[:, 0] > 0,
    pictures=np.array([png("red"), None] * 6, dtype=object),
    coordinates=ROWS[:, :2],
    columns={"age": np.arange(12), "code": text_array(["01", "'=x", ""] * 4), "w": ROWS[:, 0]},
)
CASES = {
    "plain": PLAIN,
    "no labels": PLAIN.without_labels(),
    "booleans": replace(PLAIN, labels=np.array(LABELS, dtype=bool)),
    "awkward": AWKWARD,
    "sparse": Bags.from_arrays([sparse.eye_array(3, 100_000, k=k) / 3 for k in (0, 9)], [1, -1]),
    "sparse, full rows": Bags.from_arrays(list(map(sparse.csr_array, ARRAYS)), LABELS),
    "text": read("bag,label,a,text\np,1,2,-5 is cold\np,1,3,été comes\nq,0,1,it is cold\n"),
    "picture": replace(
        PLAIN, schema=Schema(3, ("pixel 1,1", "pixel 1,2", "pixel 1,3"), image_shape=(1, 3))
    ),
}


@pytest.mark.parametrize("ending", ["csv", "npz"])
@pytest.mark.parametrize("case", CASES)
def test_bags_read_back_unchanged(case, ending, tmp_path):
    write_bags(CASES[case], tmp_path / f"bags.{ending}")
    assert_same(read_bags(tmp_path / f"bags.{ending}"), CASES[case])
    assert (tmp_path / f"bags.{ending}").stat().st_size < 20_000


WORDS = st.text("aA01.,;\t\n \"'=-+@#%é?", min_size=1, max_size=5).map(clean_text).filter(bool)
WORDS = WORDS.filter(lambda word: clean_text(word) == word)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(WORDS, min_size=5, max_size=5, unique=True), st.data())
def test_any_texts_and_floats_survive_csv(words, data):
    numbers = st.floats(allow_nan=False, allow_infinity=False).map(lambda x: x + 0.0)
    values = data.draw(st.lists(numbers, min_size=12, max_size=12))
    bags = replace(
        PLAIN,
        instances=np.column_stack([values, np.arange(12) % 5]),
        ids=text_array(words),
        labels=np.array(words)[LABELS],
        schema=Schema(2, tuple(words[:2]), {1: tuple(sorted(words))}),
    )
    assert_same(read(bags_to_csv(bags)), bags)


def test_no_text_cell_is_a_formula():
    frame = pd.DataFrame({"=a": ["=1", " @x", "-2 up", "fine"], "b": [-1.5, 2, 3, 4]})
    assert list(csv.reader(io.StringIO(safe_csv(frame).decode()))) == [
        ["'=a", "b"],
        ["'=1", "-1.5"],
        ["' @x", "2.0"],
        ["'-2 up", "3.0"],
        ["fine", "4.0"],
    ]
    for row in csv.reader(io.StringIO(bags_to_csv(AWKWARD).decode())):
        assert all(cell[:1] not in tuple("=+@") for cell in row)


def test_a_text_is_written_without_its_features():
    assert bags_to_csv(CASES["text"]).splitlines()[0] == b"bag,label,text,a"


def test_a_newer_format_is_refused():
    arrays = npz_format.to_arrays(PLAIN) | {npz_format.VERSION_KEY: 2}
    with pytest.raises(InputError, match="newer milviz"):
        read(npz(**arrays))


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(stream, **arrays):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    write_bags(PLAIN, tmp_path / "bags.npz")
    old = (tmp_path / "bags.npz").read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(InputError, match=r"bags\.npz cannot be written: the disk is full"):
        write_bags(PLAIN, tmp_path / "bags.npz")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


@pytest.mark.parametrize("key", SAMPLES)
def test_the_samples_templates_read_back(key):
    dataset = Dataset.from_sample(key)
    bags = generate(dataset.world, Shift(), 12).train if dataset.world else dataset.bags
    found = read(bags_to_csv(bags))
    if bags.texts is not None:  # the features are made afresh from these texts alone
        found = found.conformed_to(bags.schema)
    for j, names in bags.schema.categories.items():  # a CSV does not hold their order
        assert sorted(names) == list(found.schema.categories[j])
    assert_same(found.conformed_to(bags.schema), bags)
    assert found.schema.image_shape == bags.schema.image_shape
