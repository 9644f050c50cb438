"""Where two readings are plausible the reader asks, and what it guesses it says."""

import pickle

import numpy as np
import pandas as pd
import pytest

from milviz import Bags, InputError, read_bags, write_bags
from milviz.data.labels import positive_class
from milviz.data.text_model import TextModel
from milviz.io.questions import Question
from milviz.io.reading import interpret, parse
from milviz.io.roles import Format
from tests.io.files import mat, read, said
from tests.io.study import Study


def test_several_labels_are_asked_about_with_a_preview(seed):
    s = Study(seed, classes=(0, 1))
    parsed = parse(
        {"t": s.csv(s.frame(label="oak", pine=s.each(s.rng.permutation(s.y))))}, Format()
    )
    reading = interpret(parsed, {})
    assert reading.error.option == "label" and "'pine'" in str(reading.error)
    assert {k: sorted(v) for k, v in reading.error.candidates.items()} == {
        "oak": ["0", "1"],
        "pine": ["0", "1"],
    }
    assert reading.roles[0] == "bag" and reading.head([0], 1) == [s.ids[:1]]
    assert str(pickle.loads(pickle.dumps(reading.error))) == str(reading.error)
    s.check(interpret(parsed, {"label": "oak"}).bags)


def test_a_table_without_bags_is_asked_about(seed):
    s = Study(seed)
    frame = s.frame(None, s.pick("class", "label"), age=s.rng.integers(20, 60, len(s.owner)))
    key = s.pick("ID", "sample_id", "patient", "name")
    frame.insert(0, key, [f"{s.ids[0]}{i}" if seed % 2 else i + 1 for i in range(len(frame))])
    with pytest.raises(Question, match=r"which bag.*bag=, --bag"):
        read(s.csv(frame))
    assert len(read(s.csv(frame), bag=key)) == len(frame)


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("cancer_tissue", "normal_tissue"),
        ("Has Tumour", "No Tumour"),
        ("defective", "good"),
        ("diseased leaf", "healthy leaf"),
        ("musk", "non-musk"),
        ("edible", "inedible"),
        ("unhealthy", "healthy"),
        ("HER2+", "HER2-"),
        ("да", "нет"),
        (1, -1),
    ],
)
def test_the_positive_class_is_stated(positive, negative):
    bags = read_bags(Study(0, classes=(negative, positive)).frame())
    assert positive_class(bags, bags.labels) == positive
    assert said(bags, f"The positive class is '{positive}', going by its name")


def test_a_positive_class_that_names_do_not_tell_is_called_a_guess():
    bags = read_bags(Study(0, classes=("squamous", "adeno")).frame())
    assert said(bags, "'squamous', only because it sorts last") and said(bags, "positive=")


@pytest.mark.parametrize(
    ("encoding", "classes"),
    [
        ("cp1251", ("нет", "да")),
        ("cp1251", ("норма", "рак")),
        ("gbk", ("阴性", "阳性")),
        ("cp1253", ("όχι", "ναι")),
    ],
)
def test_other_scripts_are_asked_about_with_a_sample(seed, encoding, classes):
    s = Study(seed, classes)
    data = s.csv(s.frame()).decode().encode(encoding)
    with pytest.raises(Question, match="encoding=") as asked:
        read(data)
    assert asked.value.candidates[encoding] == s.labels[:1]
    s.check(read(data, encoding=encoding))


def test_a_note_does_not_outlive_its_guess(tmp_path):
    s = Study(0, classes=(0, 1))
    data = mat(X=s.rows, bags=s.owner, kind=s.y, age=s.rng.permutation(s.n) + 0.5)
    assert said(read(data), "'kind' was taken")
    assert not said(read(data, label="kind"), "was taken")
    assert not said(read(data, display="kind"), "was taken")
    write_bags(read(data), tmp_path / "t.npz")
    assert not said(read_bags(tmp_path / "t.npz"), "was taken")


def test_test_labels_are_refused_only_where_training_has_none_of_them():
    s = Study(0)
    frame = s.frame().assign(label=np.array(["a", "b", "c"])[s.owner % 3])
    train = read_bags(frame)
    assert len(read_bags(frame.replace({"label": {"c": ""}}), like=train)) == s.n
    assert "d" in read_bags(frame.replace({"label": {"c": "d"}}), like=train).labels
    with pytest.raises(InputError, match="test labels 'd' are not among the training labels"):
        read_bags(frame.assign(label="d"), like=train)


@pytest.mark.parametrize("name", ["site", "Hospital", "centre_id", "speaker"])
def test_a_site_is_no_feature_and_stays_with_its_bag(name, tmp_path):
    s = Study(0)
    sites = [str(i % 3) for i in range(s.n)]
    bags = s.check(read(s.csv(s.frame(**{name: s.each(sites)}))))
    assert bags.sites.tolist() == sites and bags[[4, 2]].sites.tolist() == ["1", "2"]
    assert read_bags(s.frame(ward=s.each(sites)), site="ward").sites.tolist() == sites
    for ending in ("csv", "npz"):
        write_bags(bags, tmp_path / f"t.{ending}")
        assert read_bags(tmp_path / f"t.{ending}").sites.tolist() == sites
    assert said(read_bags(s.frame(**{name: np.arange(len(s.owner)) % 2})), repr(name))


def test_the_text_model_sees_the_training_side_only():
    s = Study(0)
    texts = np.array([f"word{i % 7} and {side}only" for i, side in enumerate(s.each(s.sides))])
    model = read_bags(s.frame(split=s.each(s.sides), text=texts)).schema.text_model
    assert "trainonly" in model.words and "testonly" not in model.words
    np.testing.assert_array_equal(
        model.components, TextModel.fit(texts[~s.each(s.is_test)]).components
    )


def test_frames_as_bags_keep_their_names():
    one = pd.DataFrame({"a": [1.0], "b": [2.0]})
    bags = Bags.from_arrays([one, one[["b", "a"]]])
    assert bags.feature_names == ("a", "b") and bags.instances.tolist() == [[1, 2], [1, 2]]
    with pytest.raises(InputError, match="Bag 1 has the columns 'a', 'c'"):
        Bags.from_arrays([one, one.rename(columns={"b": "c"})])


def test_a_doubtful_decimal_mark_is_asked_about_with_both_readings():
    with pytest.raises(Question, match="decimal=, --decimal") as asked:
        read("bag;label;a\np;1;1,234\nq;0;5,678\n")
    assert asked.value.candidates == {".": ["1234"], ",": ["1.234"]}


def test_a_header_may_start_with_a_percent_sign():
    assert read("% change,bag,label\n0.5,p,1\n1.5,q,0\n").feature_names == ("% change",)
