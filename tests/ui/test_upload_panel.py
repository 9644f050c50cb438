"""The upload boxes and the preview, as a user works them."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest

from tests.explorer import labelled, said
from tests.io.files import CSV, FRAME, assert_known
from tests.io.test_layouts import SEVERAL_FILES
from tests.toys import easy_bags
from tests.ui.panels import open_panel


@pytest.fixture
def app():
    return open_panel("upload_panel")


def drop(app, box, files):
    uploads = [
        (name, data.encode() if isinstance(data, str) else data, "application/octet-stream")
        for name, data in files.items()
    ]
    app.file_uploader[2 * box].set_value(uploads).run()
    assert not app.exception, app.exception


def dataset(app):
    return app.session_state["workspace"].dataset


def role_boxes(app):
    return [box for box in app.selectbox if box.label.startswith("**")]


def role_box(app, name):
    return next(box for box in role_boxes(app) if name in box.label)


def button(app, label):
    return next(button for button in app.button if button.label == label)


def test_a_file_loads_at_once_and_its_roles_can_be_corrected_after_a_change_of_page(app):
    drop(app, 0, {"study.csv": CSV})
    assert_known(dataset(app).bags)
    for away in (True, False):
        app.session_state["away"] = away
        app.run()
    assert [box.value for box in role_boxes(app)] == ["bag", "label", *["numeric"] * 3]
    role_box(app, "mass").set_value("display").run()
    assert dataset(app).bags.feature_names == ("size", "heat")


def test_a_set_of_several_files(app):
    drop(app, 0, SEVERAL_FILES["MATLAB parts"])
    assert_known(dataset(app).bags)


def test_a_failed_upload_leaves_the_data_and_shows_its_text_as_text(app):
    drop(app, 0, {"study.csv": CSV})
    drop(app, 1, {"test.csv": CSV})
    before = dataset(app)
    drop(app, 1, {"short.csv": FRAME.drop(columns="mass").to_csv()})
    assert "mass" in app.error[0].value and dataset(app).fingerprint == before.fingerprint
    drop(app, 0, {"bad.csv": CSV + "7,1,![a](b),1,2\n"})
    assert "line 14" in app.error[0].value and "![a](b)" not in app.error[0].value
    assert dataset(app).fingerprint == before.fingerprint


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_test_bags_come_in_either_order_and_follow_corrections(app, order):
    contents = [CSV, FRAME.drop(columns="label").to_csv()]
    for box in order:
        drop(app, box, {f"{box}.csv": contents[box]})
    assert_known(dataset(app).test, labels=None)
    assert "with the same instances as a test bag" in said(app)
    role_box(app, "mass").set_value("ignore").run()
    assert dataset(app).test.feature_names == ("size", "heat")
    button(app, "Remove").click().run()
    assert dataset(app).test is None and "same instances" not in said(app)


def test_labels_that_differ_are_offered_as_instance_labels(app):
    drop(app, 0, {"a.csv": "bag,label,a\np,0,1\np,1,2\nq,0,3\nq,0,4\n"})
    assert dataset(app).sample and "within bag p" in said(app) and "--" not in said(app)
    button(app, "Use **label** as the instance label").click().run()
    assert not app.error and dataset(app).bags.labels.tolist() == [1, 0]


def test_the_user_can_point_at_a_bag_that_was_not_found(app):
    drop(app, 0, {"a.csv": "a,b,label,w\n0.1,0.5,1,1.5\n0.2,0.6,1,1.5\n0.3,0.7,0,2.5\n"})
    assert dataset(app).sample and "bag" in said(app)
    role_box(app, "**w").set_value("bag").run()
    assert dataset(app).bags.ids.tolist() == ["1.5", "2.5"]


def test_an_ambiguous_decimal_mark_can_be_settled(app):
    drop(app, 0, {"a.csv": "bag;label;a\np;1;1,234\nq;0;5,678\n"})
    next(radio for radio in app.radio if radio.label == "Decimal mark").set_value(",").run()
    assert dataset(app).bags.instances.ravel().tolist() == [1.234, 5.678]


def test_very_many_columns_are_searched_not_listed(app):
    drop(app, 0, {"a.data": "a,p,1,66552:1\nb,q,0,1:1\n"})
    assert len(role_boxes(app)) == 5
    labelled(app.text_input, "Find a column").set_value("66552").run()
    role_box(app, "66552").set_value("ignore").run()
    assert dataset(app).bags.n_features == 66_551


def study(seed=0, classes=("benign", "tumour"), **to_csv):
    """A table with a spare column and one missing value."""
    arrays, y = easy_bags(seed, n_bags=12, size=2)
    frame = pd.DataFrame(np.vstack(arrays).round(3), columns=["a", "b", "spare"])
    frame.iloc[3, 0] = np.nan
    labels = np.where(y, classes[-1], np.resize(classes[:-1], 12))
    frame = frame.assign(
        bag=np.repeat([f"{seed}-{i}" for i in range(12)], 2), label=labels.repeat(2)
    )
    return frame.to_csv(index=False, **to_csv)


def setup(app):
    return app.session_state["workspace"].setup


STEPS = {
    "test file": lambda app: drop(app, 1, {"test.csv": study(1)}),
    "role": lambda app: role_box(app, "spare").set_value("ignore").run(),
    "choices": lambda app: (
        labelled(app.selectbox, "Positive class").set_value("benign").run(),
        labelled(app.selectbox, "Scaling").set_value("standard").run(),
        labelled(app.toggle, "Fill missing values").set_value(True).run(),
    ),
    "detour": lambda app: (
        app.session_state["workspace"].jobs.clear(),
        labelled(app.get("button_group"), "Generated samples").set_value("structure").run(),
        button(app, "Use it again").click().run(),
    ),
}


@pytest.mark.parametrize("order", list(itertools.permutations(STEPS))[::5], ids=", ".join)
def test_no_order_of_clicks_loses_a_choice(app, order, monkeypatch):
    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    drop(app, 0, {"study.csv": study()})
    for step in order:
        STEPS[step](app)
    assert dataset(app).test.feature_names == dataset(app).bags.feature_names == ("a", "b")
    button(app, "Remove").click().run()
    assert dataset(app).test is None and setup(app).positive == ("benign",)
    assert setup(app).settings == {"scaling": "standard", "fill_missing": True}
    assert "The positive class is 'benign', as you chose" in said(app)
    assert "The positive class is 'tumour'" not in said(app)


def test_the_decimal_mark_reaches_the_test_file_and_keeps_the_roles(app):
    drop(app, 0, {"a.csv": "bag;label;a;b\np;1;1,234;1\nq;0;5,678;2\n"})
    drop(app, 1, {"b.csv": "bag;label;a;b\nr;1;2,345;1\ns;0;6,789;2\n"})
    role_box(app, "**b**").set_value("ignore").run()
    for mark, unit in ((",", 1000), (".", 1), (",", 1000)):
        labelled(app.radio, "Decimal mark").set_value(mark).run()
        assert dataset(app).bags.instances.ravel().tolist() == [1234 / unit, 5678 / unit]
        assert dataset(app).test.instances.ravel().tolist() == [2345 / unit, 6789 / unit]


def test_test_labels_unknown_to_three_classes_are_refused_and_can_be_removed(app):
    drop(app, 0, {"study.csv": study(classes=("a", "b", "c"))})
    drop(app, 1, {"test.csv": study(1, classes=("ay", "bee", "see"))})
    assert dataset(app).test is None and "see" in app.error[0].value
    button(app, "Remove").click().run()
    drop(app, 0, {"other.csv": study(2, classes=("a", "b", "see"))})
    assert dataset(app).test is None and not app.error


def test_every_class_cannot_be_made_positive(app):
    drop(app, 0, {"study.csv": study(classes=("a", "b", "c"))})
    drop(app, 1, {"test.csv": study(1, classes=("a", "b", "c"))})
    app.multiselect[0].set_value(["a", "b", "c"]).run()
    assert not app.exception and "and one negative" in said(app)
    assert app.multiselect[0].value == []


def test_the_test_file_outlives_a_new_or_a_broken_training_file(app):
    drop(app, 1, {"test.csv": study(1)})
    assert "waits" in said(app) and button(app, "Remove")
    drop(app, 0, {"study.csv": study()})
    drop(app, 0, {"newer.csv": study(2)})
    assert dataset(app).files == ("newer.csv", "test.csv")
    drop(app, 0, {"broken.csv": b"\x00\x01\x02"})
    drop(app, 1, {"later.csv": study(3)})
    role_box(app, "spare").set_value("ignore").run()
    assert dataset(app).files == ("newer.csv", "later.csv") and "test.csv" not in said(app)
    assert dataset(app).test.n_features == 2


def test_two_files_of_one_name_in_one_drop_are_refused(app):
    app.file_uploader[0].set_value([("a.csv", study(i).encode(), "text/csv") for i in (0, 1)]).run()
    assert "same name" in said(app) and dataset(app).sample


def test_classes_whose_names_tell_nothing_are_asked_about(app):
    drop(app, 0, {"study.csv": study(classes=("adeno", "squamous"))})
    button(app, "**adeno** is positive").click().run()
    assert setup(app).positive == ("adeno",) and "do not tell" not in said(app)


def test_a_column_that_gives_the_label_away_can_be_put_back(app):
    frame = pd.read_csv(io.StringIO(study()))
    frame["grade"] = frame["label"].map({"benign": "low", "tumour": "high"})
    drop(app, 0, {"study.csv": frame.to_csv(index=False)})
    assert "grade" not in dataset(app).bags.feature_names
    button(app, "Put it back").click().run()
    assert "grade" in dataset(app).bags.feature_names and "grade" in said(app)


def test_an_answer_may_be_a_column_of_the_table_of_labels(app):
    files = {"labels.csv": "one,two,label\n0,2,1\n1,0,0\n2,1,0\n"}
    for number in range(3):
        np.save(stream := io.BytesIO(), np.full((2, 3), number + 0.5))
        files[f"{number}.npy"] = stream.getvalue()
    drop(app, 0, files)
    button(app, "Use **two** as the bag").click().run()
    bags = dataset(app).bags
    assert dict(zip(bags.ids, bags.labels, strict=True)) == {"0": 0, "1": 0, "2": 1}


def test_a_test_label_in_another_spelling_is_refused_at_once(app):
    drop(app, 0, {"study.csv": study()})
    drop(app, 1, {"test.csv": study(1, classes=("benign", "tumor"))})
    assert dataset(app).test is None and "'tumor'" in app.error[0].value.replace("\\", "")


def test_a_test_file_that_loaded_has_its_own_editor(app):
    drop(app, 0, {"study.csv": study()})
    drop(app, 1, {"test.csv": study(1).replace("label", "finding")})
    assert dataset(app).test.labels is None
    role_box(app, "finding").set_value("label").run()
    assert set(dataset(app).test.labels) == {"benign", "tumour"}


@pytest.mark.parametrize("answer", ["as a feature", "for display only"])
def test_numbers_that_may_be_ids_are_asked_about(app, answer):
    frame = pd.read_csv(io.StringIO(study())).assign(ref=np.repeat(np.arange(12) ** 2, 2))
    drop(app, 0, {"study.csv": frame.to_csv(index=False)})
    button(app, f"Use **ref** {answer}").click().run()
    assert ("ref" in dataset(app).bags.feature_names) == (answer == "as a feature")
