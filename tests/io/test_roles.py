"""Roles: guessed, corrected, followed by a test file; and the traps that are said aloud."""

import argparse
import io
import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from milviz import InputError, read_bags
from milviz.cli.reading import add_reading_arguments, describe, describe_text, read_from_arguments
from tests.io.files import CSV, FRAME, assert_known, lines, png, read, said, zipped

BAG = np.repeat(np.arange(10), 3)
RNG = np.random.default_rng(1)
STUDY = pd.DataFrame(
    {
        "slide": [f"s{i}" for i in BAG],
        "patient": [f"p{i // 2}" for i in BAG],
        "set": np.where(BAG < 6, "Train", "Test"),
        "diagnosis": np.where(BAG % 2, "tumour", "normal"),
        "tile_id": np.tile([1, 2, 3], 10),
        "x": RNG.normal(size=30),
        "y": RNG.normal(size=30),
        "stain": RNG.choice(["red", "blue"], 30),
        "finding": [f"cells of kind {i} are seen here" for i in range(30)],
        "Sub-concept": "none",
    }
)


def roles(bags):
    return describe(bags)["roles"]


def test_roles_are_guessed():
    bags = read(STUDY.to_csv(index=False))
    assert roles(bags) == {
        "slide": "bag",
        "patient": "group",
        "set": "split",
        "diagnosis": "label",
        "tile_id": "instance",
        "stain": "categorical",
        "finding": "text",
        "Sub-concept": "display",
    }
    assert bags.schema.names == ("x", "y", "stain") and bags.coordinates is None
    assert bags.is_test.tolist() == [False] * 6 + [True] * 4
    assert np.array(bags.schema.categories[2])[bags.instances[:, 2].astype(int)].tolist() == list(
        STUDY.stain
    )
    np.testing.assert_allclose(bags.instances[:, 3:], bags.schema.text_model.transform(bags.texts))


def test_arguments_and_flags_overrule_the_guess(tmp_path):
    STUDY.to_csv(tmp_path / "study.csv", index=False)
    parser = argparse.ArgumentParser()
    add_reading_arguments(parser)
    flags = "--position X,y --categorical 5 --display finding --ignore set"
    by_flags = read_from_arguments(tmp_path / "study.csv", parser.parse_args(flags.split()))
    bags = read_bags(STUDY, position=["x", "y"], categorical=4, display="finding", ignore="set")
    assert by_flags.fingerprint == bags.fingerprint
    assert bags.feature_names == ("tile_id", "stain") and bags.is_test is None
    np.testing.assert_array_equal(bags.coordinates, STUDY[["x", "y"]])
    facts = json.loads(json.dumps(describe(bags)))
    assert [facts[key] for key in ("bags", "instances", "features")] == [10, 30, 2]
    assert facts["labels"] == {"normal": 5, "tumour": 5}
    assert "tumour: 5 bags" in describe_text(bags)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bag": "nowhere"}, "no column 'nowhere'"),
        ({"bag": "slide", "label": "slide"}, "given as bag and label"),
        ({"position": "x"}, "two columns"),
        ({"group": "stain"}, "Groups differ within bag"),
        ({"split": "patient"}, "should say 'train' or 'test'"),
        ({"instance_label": "tile_id"}, "one of two values"),
        ({"bag": "stain", "label": "Sub-concept"}, "both training and test"),
    ],
)
def test_choices_that_cannot_hold(options, message):
    with pytest.raises(InputError, match=message):
        read_bags(STUDY, **options)


PLAIN = pd.DataFrame({"bag": BAG, "label": BAG % 2, "a": RNG.normal(size=30)})


@pytest.mark.parametrize(
    ("name", "values", "words"),
    [
        ("b", BAG % 2, "copy of the bag's label"),
        ("b", BAG % 2 * 7.5 - 1, "copy of the bag's label"),
        ("b", np.where(BAG % 2, "ill", "well"), "copy of the bag's label"),
        ("b", np.arange(30) + 100, "counts the rows"),
        ("b", BAG, "copy of the bag's id"),
        ("b", [f"k{i * 7}" for i in range(30)], "another value in most rows"),
        ("scanner_id", RNG.integers(3, size=30), "named like an id"),
    ],
)
def test_traps_are_left_out_and_said(name, values, words):
    bags = read_bags(PLAIN.assign(**{name: values}))
    assert bags.feature_names == ("a",) and said(bags, words)


def test_a_copy_can_be_asked_for():
    kept = read_bags(PLAIN.assign(b=PLAIN.label), numeric="b")
    assert kept.n_features == 2 and said(kept, "copy of the bag's label")


def test_a_constant_column_stays_and_is_said():
    bags = read_bags(PLAIN.assign(b=3))
    assert bags.n_features == 2 and said(bags, "1 column is constant and can tell nothing: 'b'")


def test_labels_that_differ_can_be_read_as_the_instances():
    text = "bag,label,a\np,no,1\np,yes,2\nq,no,3\nq,no,4\n"
    with pytest.raises(InputError, match=r"within bag p.*instance_label="):
        read(text)
    bags = read(text, instance_label="label")
    assert bags.labels.tolist() == ["yes", "no"]
    assert bags.instance_labels.tolist() == [False, True, False, False]


def test_a_bag_on_both_sides_is_found_by_its_content():
    again = FRAME.iloc[[4, 3, 2]].assign(bag="new", split="test")
    bags = read_bags(pd.concat([FRAME.assign(split="train"), again]))
    assert said(bags, "1 training bag with the same instances as a test bag, such as 'NA'")
    other = again.assign(size=again["size"] + 1)
    assert not said(read_bags(pd.concat([FRAME.assign(split="train"), other])), "same instances")
    assert said(read_bags(STUDY.assign(patient="p")), "with the same group as a test bag")


@pytest.mark.parametrize("train", [CSV, lines("{label},{bag},{x}")], ids=["header", "none"])
@pytest.mark.parametrize("labels", ["given", "blank", "absent"])
@pytest.mark.parametrize("has_header", [True, False])
def test_a_test_file_follows_the_training_file(train, labels, has_header):
    frame = FRAME.assign(bag=FRAME.bag.factorize()[0])
    frame = frame if train == CSV else frame[["label", "bag", "size", "mass", "heat"]]
    frame = {"given": frame, "blank": frame.assign(label=""), "absent": frame.drop(columns="label")}
    text = frame[labels].to_csv(index=False, header=has_header)
    for like in (read(train), None):
        assert_known(read(text, like=like), [1, 0, 1, 0, 0] if labels == "given" else None)


def test_test_columns_and_categories_are_matched_by_name():
    train = read_bags(STUDY, categorical="tile_id")
    other = STUDY[::-1][STUDY.columns[::-1]].rename(columns=str.upper).assign(extra=1.5)
    test = read_bags(other.assign(STAIN=other.STAIN.str.upper()), like=train)
    assert test.schema is train.schema
    np.testing.assert_allclose(test.instances, train.instances[::-1])
    unseen = read_bags(STUDY.assign(stain="green"), like=train)
    assert unseen.schema.categories[3] == ("blue", "red", "green")
    with pytest.raises(InputError, match="lack the training columns 'x'"):
        read_bags(STUDY.drop(columns="x"), like=train)


def test_a_lost_feature_is_not_mistaken_for_a_lost_label():
    short = "".join(line.rpartition(",")[0] + "\n" for line in lines("{label},{bag},{x}").split())
    with pytest.raises(InputError, match="2 features, but the training bags have 3"):
        read(short, like=read(lines("{label},{bag},{x}")))


def test_sparse_test_files_take_the_training_width():
    train = read("a,p,1,1:1,5:2\nb,q,0,2:1\n")
    assert read("a,p,1,2:3\n", like=train).instances.toarray().tolist() == [[0, 3, 0, 0, 0]]
    assert said(read("a,p,1,2:3,9:1\n", like=train), "beyond the training bags' columns")


def test_pictures_come_only_from_their_own_folder_or_zip(tmp_path):
    folder = tmp_path / "set"
    (folder / "tiles").mkdir(parents=True)
    secret = tmp_path / "secret.png"
    secret.write_bytes(png("blue"))
    (folder / "link.png").symlink_to(secret)
    (folder / "tiles/a.png").write_bytes(png("red", 500))
    names = ["tiles/a.png", "../secret.png", str(secret), "link.png"]
    table = "bag,label,a,file\n" + "".join(f"p,1,{i}.5,{name}\n" for i, name in enumerate(names))
    (folder / "table.csv").write_text(table)
    (tmp_path / "set.zip").write_bytes(zipped({"t.csv": table, "tiles/a.png": png("red", 500)}))
    for source in (folder, folder / "table.csv", tmp_path / "set.zip"):
        bags = read_bags(source)
        assert bags.pictures[1:].tolist() == [None] * 3 and said(bags, "lacks 3 pictures")
        picture = Image.open(io.BytesIO(bags.pictures[0]))
        assert picture.size == (128, 128) and picture.getpixel((0, 0)) == (255, 0, 0)


def test_the_specimen_is_the_bag_and_its_patient_the_group():
    frame = STUDY[["slide", "patient", "diagnosis", "x"]].rename(columns={"slide": "specimen"})
    assert roles(read_bags(frame)) == {"specimen": "bag", "patient": "group", "diagnosis": "label"}
    with pytest.raises(InputError, match=r"'tube', 'patient' \(bag="):
        read_bags(frame.rename(columns={"specimen": "tube"}))
    with pytest.raises(InputError, match=r"'specimen', 'patient' \(bag="):
        read_bags(frame.assign(specimen=BAG % 2))  # counted afresh for each patient


@pytest.mark.parametrize(
    ("name", "dates"),
    [
        ("when", [f"{day + 1:02}.03.2024" for day in BAG]),
        ("when", [f"{day + 1} Mar 24" for day in range(30)]),
        ("when", 45_356 + 3 * BAG),
        ("when", 20_240_301 + BAG),
        ("Scan date", 45_356 + RNG.random(30) * 99),
    ],
)
def test_a_date_is_neither_a_feature_nor_the_bag(name, dates):
    frame = PLAIN.rename(columns={"bag": "tube"})
    frame.insert(0, name, dates)
    bags = read(frame.to_csv(index=False))
    assert roles(bags) == {name: "display", "tube": "bag", "label": "label"}


@pytest.mark.parametrize("classes", [("None", "Severe"), ("-", "+"), ("missing", "present")])
@pytest.mark.parametrize("name", ["diagnosis", "finding"])
def test_a_class_may_be_spelt_like_a_missing_number(name, classes):
    frame = PLAIN.drop(columns="label").assign(**{name: np.array(classes)[BAG % 2]})
    assert read(frame.to_csv(index=False)).labels.tolist() == [*classes] * 5


@pytest.mark.parametrize("name", ["key", "in_lesion"])
def test_a_column_that_marks_the_keys_is_the_instance_label(name):
    is_key = (BAG % 2 == 1) & (np.arange(30) % 3 == 0)
    bags = read_bags(PLAIN.assign(**{name: is_key * 1}))
    assert bags.instance_labels.tolist() == is_key.tolist() and bags.feature_names == ("a",)
    assert read_bags(PLAIN.assign(**{name: ~is_key * 2 + BAG % 3})).instance_labels is None


def test_two_columns_of_numbers_that_part_the_rows_alike_are_asked_about():
    frame = PLAIN.rename(columns={"bag": "Probe"})
    frame.insert(0, "Alter", 30 + 3 * BAG)
    with pytest.raises(InputError, match=r"'Alter', 'Probe' \(bag="):
        read_bags(frame)
