"""Every page under AppTest."""

import io
import time

import numpy as np
import pytest

import milviz
from milviz import MIKI, Bags
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.export.saving import run_bytes
from milviz.ui import state
from milviz.ui.cache import new_cache
from milviz.ui.shell import PAGES
from milviz.ui.state import Lasso
from milviz.ui.worker import Job
from tests.explorer import charts, go_to, labelled, new_app, open_page, said, settle
from tests.toys import HOSTILE, easy_bags, hostile_csv

TABS = {
    "miki": (
        "Positiveness",
        "Prototypes",
        "Weights",
        "Rounds",
        "Predictions",
        "Trust",
        "How it works",
    ),
    "inspector": ("Graph and nearest bags", "All instances"),
    "shift": ("Make a shift", "Did the key instances shift?"),
    "export": ("Save", "Reproduce", "Apply to new bags", "Open a run"),
}
WIDGETS = ("slider", "selectbox", "number_input", "toggle", "multiselect", "button_group")


def workspace(app):
    return app.session_state["workspace"]


def open_tab(app, page, name):
    app.session_state[f"{page}-tab"] = name
    return go_to(app, page)


def toy(**changes):
    return Dataset("toy", Bags.from_arrays(*easy_bags(n_bags=40)), **changes)


def unlabelled_single_test_bag():
    return toy(test=Bags.from_arrays(easy_bags(1)[0][:1]))


def hostile():
    return Dataset(HOSTILE[2], milviz.read_bags(io.BytesIO(hostile_csv())))


def three_classes_with_positions():
    from dataclasses import replace

    arrays, y = easy_bags(n_bags=36, n_features=1)
    bags = Bags.from_arrays(arrays, np.where(y, 2, np.arange(36) % 2))
    return Dataset("toy", replace(bags, coordinates=np.indices((36, 5)).reshape(2, -1).T * 1.0))


@pytest.mark.parametrize(
    "make", [unlabelled_single_test_bag, hostile, three_classes_with_positions]
)
def test_every_page_and_tab_draws_and_every_setting_has_help(make):
    app = open_page("overview", make())
    assert len(charts(app)) >= 5
    if make is not unlabelled_single_test_bag:  # every chart must also draw a lasso
        workspace = app.session_state["workspace"]
        rows = np.arange(workspace.run.split.n_rows)
        workspace.lasso = Lasso(workspace.run.split, rows[::7], rows)
    for page, title, _ in PAGES:
        for tab in TABS.get(page, [None]):
            open_tab(app, page, tab) if tab else go_to(app, page)
            assert app.title[0].value == title and not app.error, (page, tab)
            for widget in (widget for kind in WIDGETS for widget in app.get(kind)):
                assert widget.proto.help, (page, widget.proto.label)
    steps = labelled(open_tab(app, "miki", "How it works").get("button_group"), "Step").options
    for step in steps:
        app.session_state["miki-step"] = step
        assert len(charts(open_tab(app, "miki", "How it works"))) == len(app.latex) == 1


def test_the_app_opens_on_a_result_that_survives_and_goes_stale():
    app = open_page("miki")
    first = workspace(app).run
    assert first.dataset.sample == "plane" and charts(app)
    labelled(app.number_input, "Rounds").set_value(2)
    assert "Stale. Since this result, “Rounds” went from 3 to 2." in said(settle(app))
    labelled(go_to(app, "shift").slider, "Shift strength").set_value(0.4)
    settle(app)
    assert labelled(go_to(app, "miki").number_input, "Rounds").value == 2
    assert workspace(app).run is first
    labelled(app.button, "Run again").click()
    assert "Stale" not in said(settle(app))
    run = workspace(app).run
    assert (len(run.model.rounds_), run.split.concept_counts()["test"][2]) == (2, 21)


def test_the_first_screen_is_healthy_and_says_what_made_it():
    app = settle(new_app())
    assert not app.warning and not app.error and "MIKI helps" in said(app)
    assert "From Points in a plane · Positive class" in said(app)


def test_a_value_out_of_range_is_refused_where_it_is_typed():
    app = open_page("miki", toy())
    labelled(app.number_input, "Embedding γ").set_value(0.005)
    assert "0.005 is refused: give 0.01 to 100." in said(settle(app))
    assert labelled(app.number_input, "Embedding γ").value == 3 and "Stale" not in said(app)
    labelled(app.number_input, "Embedding γ").set_value(0.015)
    assert "went from 3 to 0.015" in said(settle(app)) and "refused" not in said(app)


def test_the_shifts_controls_survive_their_ends():
    app = open_page("shift", toy())
    for name in ("cluster 1", "cluster 2"):
        labelled(app.number_input, f"{name} in training").set_value(0)
        settle(app)
    assert "One share must be above 0" in said(app)
    for label in [slider.label for slider in app.slider]:
        for end in ("min", "max"):
            slider = labelled(app.slider, label)
            slider.set_value(type(slider.value)(getattr(slider, end)))
            assert labelled(settle(app).slider, label)


def test_a_cancelled_run_says_so(monkeypatch):
    app = open_page("miki", toy())

    def endless(dataset, setup, split, progress):
        while True:
            progress(0.5, "Fitting")
            time.sleep(0.01)

    monkeypatch.setattr(Run, "fit", endless)
    labelled(app.button, "Run MIKI").click().run()
    labelled(app.button, "Cancel").click()
    assert "The run was cancelled. The result below is an earlier one." in said(settle(app))


def test_own_scores_stay_with_the_bags_that_they_were_made_for():
    tab = "Baselines and your model"
    app = open_page("compare", setup=Setup(settings={"n_rounds": 1, "start": "all"}))
    scores = workspace(app).run.predict()[["bag", "score"]].assign(score=lambda f: 100 * f["score"])

    def on_seed(seed):
        labelled(go_to(app, "shift").number_input, "Seed").set_value(seed)
        labelled(go_to(settle(app), "compare").button, "Run again").click()
        return said(open_tab(settle(app), "compare", tab))

    upload = ("mine.csv", scores.to_csv(index=False).encode(), "text/csv")
    open_tab(app, "compare", tab).file_uploader[0].set_value(upload)
    assert "column 'score' of mine.csv" in said(open_tab(app, "compare", tab))
    assert labelled(app.number_input, "Positive above").value == 50
    assert "mine.csv is set aside" in on_seed(1) and "of mine.csv" not in said(app)
    assert "column 'score' of mine.csv" in on_seed(0)


def test_on_noise_every_page_of_a_result_warns_first():
    arrays, _ = easy_bags(n_bags=60)
    app = open_page("overview", Dataset("noise", Bags.from_arrays(arrays, np.resize([0, 1], 60))))
    for page in ("overview", "miki", "inspector", "compare", "export"):
        assert "no better than chance" in go_to(app, page).warning[0].value, page


def test_missing_values_are_filled_only_once_the_user_agrees():
    arrays, y = easy_bags()
    arrays[3][1, 2] = np.nan
    app = open_page("miki", Dataset("gappy", Bags.from_arrays(arrays, y)))
    assert "bag 3, column 'feature 3'" in said(app) and workspace(app).run is None
    assert "“Fill missing values”, on the Bags page" in said(app) and "--" not in said(app)
    labelled(go_to(app, "bags").toggle, "Fill missing values").set_value(True)
    labelled(go_to(settle(app), "miki").button, "Run MIKI").click()
    assert workspace(settle(app)).run.model.fill_missing


def test_the_inspector_follows_the_selection_and_a_switch_lowers_the_score():
    app = open_page("inspector", toy())
    run = workspace(app).run
    name = run.train.ids[run.train.labels == 1][2]
    workspace(app).selection = state.Selection("training", name)
    assert f"Bag {name} is labelled “1”" in said(settle(app))
    app.toggle[0].set_value(False)
    without = run.model.predict_proba([run.train[run.train.position_of[name]][1:]])[0, 1]
    assert f"instances off, it scores {without:.2f}: “0”" in said(settle(app))


def test_a_saved_run_reopens_with_no_refit_and_a_damaged_one_changes_nothing(monkeypatch):
    saved = milviz.fit_run(toy().bags, n_rounds=2, shift={"strength": 0.5})
    app = open_tab(open_page("export", toy(), Setup()), "export", "Open a run")
    monkeypatch.setattr(MIKI, "fit", None)
    before = workspace(app).run
    app.file_uploader[0].set_value(("run.milviz", run_bytes(saved)[:-99], "application/zip"))
    open_tab(app, "export", "Open a run")
    assert workspace(app).run is before and "damaged" in said(app)
    app.file_uploader[0].set_value(("run.milviz", run_bytes(saved), "application/zip"))
    open_tab(app, "export", "Open a run")
    assert workspace(app).run.fingerprint == saved.fingerprint
    assert labelled(go_to(app, "miki").number_input, "Rounds").value == 2
    assert "Stale" not in said(app)


def test_a_job_reports_and_can_be_cancelled():
    import threading

    reported, may_go_on, steps = threading.Event(), threading.Event(), []

    def work(progress):
        for step in ("first", "second"):
            progress(0.5, step)
            steps.append(step)
            reported.set()
            may_go_on.wait()
        return steps

    job = Job("key", work)
    reported.wait()
    assert (job.step, job.is_running) == ("first", True)
    job.cancel()
    may_go_on.set()
    job.wait()
    assert (steps, job.result, job.error) == (["first"], None, None)


def test_the_cache_is_bounded_in_entries_and_bytes():
    cache = new_cache(max_entries=20, max_bytes=80_000)
    for key in range(30):
        cache[key] = key
        assert cache[0] == 0
    assert len(cache) == 20 and 1 not in cache
    for key in range(30):
        cache["array", key] = {"held": [np.zeros(1000)]}
    assert len(cache) == 10
