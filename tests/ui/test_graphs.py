import json
from dataclasses import replace

import numpy as np
import pytest

from milviz import Bags
from milviz.data.bags import text_array
from milviz.experiment.dataset import Dataset
from milviz.models.graphs import base, estimators
from milviz.samples import categorical, structure
from milviz.ui.state import Selection
from tests.explorer import charts, labelled, open_page, settle
from tests.toys import easy_bags

TABS = ["One bag", "Gallery", "Two bags", "All bags", "Categories", "Walk-through"]


@pytest.fixture(autouse=True)
def small_grid(monkeypatch):
    monkeypatch.setattr(base, "GAMMA_FACTORS", (8,))
    monkeypatch.setattr("milviz.models.tuning.N_FOLDS", 2)
    monkeypatch.setattr(estimators, "EDGE_SHARES", (0.5,))


def graphs_page(train, test):
    return open_page("graphs", Dataset("bags", train, test))


def on_tab(app, name):
    """AppTest forgets the open tab after each run, so every run names it."""
    app.session_state["graphs-tab"] = name
    app.run()
    assert not app.exception
    assert not app.error
    return app


def title(app, name):
    return charts(app)[name]["layout"]["meta"]["title"]


def nodes(app):
    (trace,) = (trace for trace in charts(app)["epsilon-graph"]["data"] if "customdata" in trace)
    return trace["x"], trace["y"]


def button(app, label):
    return next(found for found in app.button if found.label == label)


def test_dragging_epsilon_adds_edges_moves_no_node_and_refits_nothing(monkeypatch):
    app = graphs_page(structure.make_bags(20), structure.make_bags(6, seed=1))
    monkeypatch.setattr(base.BagKernelClassifier, "fit", None)
    before = nodes(app), title(app, "epsilon-graph"), title(app, "affinity-matrix")
    size = len(charts(app)["affinity-matrix"]["layout"]["yaxis"]["tickvals"])
    settle(app.slider[0].set_value(app.slider[0].max).run())
    assert title(app, "epsilon-graph").endswith(f" {size * (size - 1) // 2} edges")
    assert nodes(app) == before[0]
    assert title(app, "affinity-matrix") != before[2]
    assert any("what-if" in caption.value for caption in app.caption)
    settle(button(app, "Go back to those").click().run())
    assert (nodes(app), title(app, "epsilon-graph"), title(app, "affinity-matrix")) == before


def test_the_page_follows_and_sets_the_shared_selection():
    test = structure.make_bags(6, seed=1)
    app = graphs_page(structure.make_bags(20), replace(test, ids=text_array("abcdef")))
    workspace = app.session_state["workspace"]
    workspace.selection = Selection("test", "c", 4)
    figures = charts(settle(app))
    assert app.selectbox[0].value == ("test", 2)
    assert figures["epsilon-graph"]["data"][-1]["meta"] == "selection"
    layout = figures["affinity-matrix"]["layout"]
    assert layout["yaxis"]["ticktext"][round(layout["shapes"][0]["y0"] + 0.5)] == "5"
    app.selectbox[0].set_value(("training", 3)).run()
    assert workspace.selection == Selection("training", "field-004")


def test_degenerate_bags_three_classes_and_markup_draw_on_every_tab():
    rng = np.random.default_rng(0)
    arrays = [np.ones((1, 3)), np.ones((4, 3)), np.eye(3), *rng.normal(size=(9, 4, 3))]
    ids = [f"<b>{i}</b> *x*" for i in range(12)]
    train = Bags.from_arrays(arrays, ["<i>a</i>", "b", "c"] * 4, ids)
    app = graphs_page(train, Bags.from_arrays(arrays[:2]))
    for bag in range(3):
        app.session_state["workspace"].selection = Selection("training", ids[bag], 0)
        assert title(on_tab(app, "One bag"), "epsilon-graph").count("edge") == 1
        assert "bag-pair" in charts(on_tab(app, "Two bags"))
    app.session_state["workspace"].selection = Selection("test", "0")
    for name in TABS:
        drawn = json.dumps(charts(on_tab(app, name)))
        assert "<b>" not in drawn
        assert "<i>" not in drawn
    assert "no categorical" in on_tab(app, "Categories").info[0].value


def test_the_walk_through_has_a_formula_and_a_picture_at_every_step():
    app = graphs_page(categorical.make_bags(16), categorical.make_bags(4, seed=1))
    assert "green" in on_tab(app, "Categories").dataframe[0].value["Value"].tolist()
    for method in ("MIGraph", "miGraph"):
        app.session_state["graphs-step"], pictures = 0, set()
        for step in range(1, 6):
            app.session_state["graphs-method"] = method
            on_tab(app, "Walk-through")
            assert app.subheader[0].value.startswith(f"Step {step} of 5")
            assert app.latex
            pictures.add(json.dumps(charts(app)["graph-step"]))
            if step < 5:
                button(app, "Next step").click()
        assert len(pictures) == 5
        assert button(app, "Next step").disabled


def test_the_page_says_that_structure_helps_where_it_does():
    app = graphs_page(structure.make_bags(50), structure.make_bags(4, seed=1))
    on_tab(app, "Does structure help?")
    for job in list(app.session_state["workspace"].jobs.values()):
        job.wait()
    on_tab(app, "Does structure help?")
    assert app.markdown[0].value.startswith("**Structure helps here")
    assert app.dataframe[0].value["Method"].tolist() == ["MIGraph", "miGraph", "No graph"]


def test_a_setting_refits_and_the_pictures_follow():
    app = graphs_page(structure.make_bags(20), structure.make_bags(6, seed=1))
    before = title(app, "affinity-matrix")
    settle(app.radio[0].set_value("shared").run())
    assert title(app, "affinity-matrix") != before
    assert app.radio[0].value == "shared"


def test_a_saved_figure_names_the_kernels_settings():
    app = graphs_page(*(Bags.from_arrays(*easy_bags(seed, n_bags=8)) for seed in (0, 1)))
    labelled(app.radio, "Normalisation").set_value("cosine")
    lines = charts(settle(app))["affinity-matrix"]["layout"]["meta"]["lines"]
    assert "Normalisation: By self-similarity" in " ".join(lines)
