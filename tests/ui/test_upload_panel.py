"""The upload boxes and the preview, as a user works them."""

import pytest

from tests.io.files import CSV, FRAME, assert_known
from tests.io.test_layouts import SEVERAL_FILES
from tests.ui.panels import open_panel


@pytest.fixture
def app():
    return open_panel("upload_panel")


def drop(app, box, files):
    uploads = [
        (name, data.encode() if isinstance(data, str) else data, "application/octet-stream")
        for name, data in files.items()
    ]
    app.file_uploader[box].set_value(uploads).run()
    assert not app.exception, app.exception


def dataset(app):
    return app.session_state["workspace"].dataset


def role_box(app, name):
    return next(box for box in app.selectbox if name in box.label)


def button(app, label):
    return next(button for button in app.button if button.label == label)


def test_a_file_loads_at_once_and_its_roles_can_be_corrected_after_a_change_of_page(app):
    drop(app, 0, {"study.csv": CSV})
    assert_known(dataset(app).bags)
    for away in (True, False):
        app.session_state["away"] = away
        app.run()
    assert [box.value for box in app.selectbox] == ["bag", "label", *["numeric"] * 3]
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
    assert "lack the training columns" in app.error[0].value and dataset(app) is before
    drop(app, 0, {"bad.csv": CSV + "7,1,![a](b),1,2\n"})
    assert "line 14" in app.error[0].value and "![a](b)" not in app.error[0].value
    assert dataset(app) is before


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_test_bags_come_in_either_order_and_follow_corrections(app, order):
    contents = [CSV, FRAME.drop(columns="label").to_csv()]
    for box in order:
        drop(app, box, {f"{box}.csv": contents[box]})
    assert_known(dataset(app).test, labels=None)
    assert "also among the training bags" in dataset(app).notes[0]
    role_box(app, "mass").set_value("ignore").run()
    assert dataset(app).test.feature_names == ("size", "heat")
    button(app, "Remove").click().run()
    assert dataset(app).test is None and dataset(app).notes == ()


def test_labels_that_differ_are_offered_as_instance_labels(app):
    drop(app, 0, {"a.csv": "bag,label,a\np,0,1\np,1,2\nq,0,3\nq,0,4\n"})
    assert dataset(app).sample and "within bag p" in app.error[0].value
    assert "=" not in app.error[0].value
    button(app, "Read them as instance labels").click().run()
    assert not app.error and dataset(app).bags.labels.tolist() == [1, 0]


def test_the_user_can_point_at_a_bag_that_was_not_found(app):
    drop(app, 0, {"a.csv": "a,b,label,w\n0.1,0.5,1,1.5\n0.2,0.6,1,1.5\n0.3,0.7,0,2.5\n"})
    assert "which bag" in app.error[0].value
    role_box(app, "**w").set_value("bag").run()
    assert dataset(app).bags.ids.tolist() == ["1.5", "2.5"]


def test_an_ambiguous_decimal_mark_can_be_settled(app):
    drop(app, 0, {"a.csv": "bag;label;a\np;1;1,234\nq;0;5,678\n"})
    next(radio for radio in app.radio if radio.label == "Decimal mark").set_value(",").run()
    assert dataset(app).bags.instances.ravel().tolist() == [1.234, 5.678]


def test_very_many_columns_are_searched_not_listed(app):
    drop(app, 0, {"a.data": "a,p,1,66552:1\nb,q,0,1:1\n"})
    assert len(app.selectbox) == 5
    app.text_input[0].set_value("66552").run()
    role_box(app, "66552").set_value("ignore").run()
    assert dataset(app).bags.n_features == 66_551
