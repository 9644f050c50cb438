from dataclasses import replace

import pytest

from milviz.data.bags import text_array
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.samples.generator import generate
from milviz.samples.plane import Plane
from milviz.ui.text import literal
from tests.explorer import charts, open_page, settle

NEW_KEY = Shift(train_mix=(50, 50, 0, 0), test_mix=(50, 0, 0, 50))


def open_tab(page, tab, dataset, setup=None):
    app = open_page(page, dataset, setup)
    app.session_state[f"{page}-tab"] = tab
    return settle(app)


def says(app, words):
    return any(literal(words) in block.value for block in app.markdown)


@pytest.fixture(scope="module")
def own():
    """A user's files: ids that look like Markdown, and no label on the test side."""
    split = generate(Plane(), NEW_KEY, 60)
    ids = text_array(f"*{name}*" for name in split.test.ids)
    return Dataset("own", split.train, replace(split.test.without_labels(), ids=ids))


def test_the_shift_panel_answers_and_lists_unlike_keys_by_their_ids(own):
    app = open_tab("shift", "Did the key instances shift?", own)
    assert says(app, "The key instances shifted")
    assert len(charts(app)) == 3
    table = app.dataframe[0].value
    assert set(table["bag"]) <= set(own.test.ids) and (table["distance"] > 1).all()


def test_the_shift_panel_says_when_it_cannot_tell(own):
    app = open_tab("shift", "Did the key instances shift?", replace(own, test=own.test[:2]))
    assert says(app, "Cannot tell") and not charts(app)


def test_a_remedy_is_applied_and_run():
    app = open_tab("miki", "Trust", Dataset.from_sample("plane"), Setup(settings={"n_rounds": 1}))
    workspace = app.session_state["workspace"]
    assert says(app, "Weighting closes") and workspace.run.model.bag_weights_.max() > 2
    app.selectbox("weight-remedy").select("Clip at 2")
    app.button("apply-remedy").click()
    settle(app)
    assert workspace.run.model.bag_weights_.max() == pytest.approx(2)
    assert workspace.setup.settings["n_rounds"] == 1
    assert "Clip at 2" not in app.selectbox("weight-remedy").options


@pytest.mark.slow
def test_the_key_panel_tries_other_seeds_only_when_asked(own):
    app = open_tab("miki", "Trust", own, Setup(settings={"n_rounds": 1}))
    app.session_state["trust-subject"] = "The keys"
    settle(app)
    assert says(app, "Without its key") and says(app, "true training keys")
    assert "chosen (of 10)" not in app.dataframe[0].value
    app.button("start-key stability").click()
    settle(app)
    assert says(app, "other seeds.")
    assert app.dataframe[0].value["chosen (of 10)"].between(0, 10).all()
