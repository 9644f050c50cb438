"""The public figures, for a notebook."""

import inspect
import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import InputError, figures
from milviz.analysis import comparison, findings
from milviz.experiment.dataset import Dataset
from milviz.ui.state import Selection
from tests.explorer import charts, go_to, open_page, settle
from tests.toys import HOSTILE, easy_bags, hostile_csv

QUICK = {"n_rounds": 1, "n_concepts": 2, "start": "all"}
NEED_IMAGES = {"overlay_png", "prototype_gallery"}  # see test_overlays.py
OF_OUTCOMES = {"bag_parts", "outcome_histogram", "predicted_against_true", "residuals_by"}
KIND = f"{HOSTILE[1]} kind"


@pytest.fixture(scope="module")
def run():
    table = pd.read_csv(io.BytesIO(hostile_csv())).drop(columns="sentence")
    table[KIND] = np.resize(HOSTILE, len(table))
    bags = milviz.read_bags(table, categorical=[KIND])
    bags = replace(bags, coordinates=np.arange(2.0 * bags.n_instances).reshape(-1, 2))
    return milviz.fit_run(bags, positive=HOSTILE[1], **QUICK)


@pytest.fixture(scope="module")
def outcome_run(run):
    bags = run.dataset.bags
    bags = replace(bags, labels=np.linspace(0, 1, len(bags)), outcome=HOSTILE[1])
    return milviz.fit_run(bags, method="mean-logistic")


@pytest.mark.parametrize("name", sorted(set(figures.__all__) - NEED_IMAGES))
def test_every_figure_has_a_title_and_keeps_text_as_text(run, outcome_run, name):
    run = outcome_run if name in OF_OUTCOMES else run
    draw = getattr(figures, name)
    given = {"bag": run.test.ids[1], "other": run.test.ids[2], "attribute": KIND, "n_seeds": 1}
    figure = draw(
        run, **{k: v for k, v in given.items() if k in inspect.signature(draw).parameters}
    )
    assert figure.data and figure.layout.title.text and figure.layout.title.subtitle.text
    assert "<img" not in str(json.loads(figure.to_json()))


def test_a_notebook_draws_what_the_pages_draw():
    arrays, y = easy_bags(n_bags=40)
    bags = milviz.Bags.from_arrays(arrays, y)
    run = milviz.fit_run(bags)
    app = open_page("bags", Dataset("one", bags), run.setup)

    def assert_same(key, figure):
        assert charts(app)[key]["data"] == json.loads(figure.to_json())["data"], key

    assert_same("bags-map", figures.instance_map(run))
    assert_same("class-balance", figures.class_balance(run))
    app.session_state["workspace"].selection = Selection("test", run.test.ids[3])
    go_to(app, "graphs")
    assert_same("affinity-matrix", figures.bag_affinity(run, run.test.ids[3]))
    assert_same("bag-distances", figures.bag_distances(run, run.test.ids[3]))
    app.session_state["graphs-tab"] = "All bags"
    settle(app)
    assert_same("kernel-matrix", figures.kernel_matrix(run))


def test_baselines_are_saved_with_the_run_and_drawn_with_no_refit(run, tmp_path, monkeypatch):
    expected = figures.baseline_scores(run).to_json()
    assert "MILES" in expected
    run.save(tmp_path / "run.milviz")
    monkeypatch.setattr(comparison, "fit_baseline", None)
    again = milviz.load_run(tmp_path / "run.milviz")
    assert figures.baseline_scores(again).to_json() == expected
    pd.testing.assert_frame_equal(
        *(findings.finding(r, "baselines").scores_table() for r in (run, again))
    )


@pytest.mark.parametrize(
    ("draw", "cause"),
    [
        (lambda run: figures.bag_positions(run, "0"), "no coordinates"),
        (lambda run: figures.vdm_distances(run, "x"), "no categorical"),
        (lambda run: figures.bag_gallery(run, page=9), "pages 1 to 1"),
        (lambda run: figures.kernel_map(run, method="MIKI"), "method"),
        (lambda run: figures.instance_map(run, by="concept"), "bag label"),
        (figures.roc_curves, "labelled test bags"),
        (figures.concept_mix, "own sides"),
    ],
)
def test_a_figure_that_the_run_cannot_give_says_why(draw, cause):
    arrays, y = easy_bags()
    test = milviz.Bags.from_arrays(easy_bags(1)[0], ids=[str(i) for i in range(30)])
    with pytest.raises(InputError, match=cause):
        draw(milviz.fit_run(milviz.Bags.from_arrays(arrays, y), test, **QUICK))
