import threading
from dataclasses import replace

import pytest

from milviz.analysis import sweep, verdict
from milviz.analysis.baselines import BASELINES
from milviz.analysis.curves import FLATTERY
from milviz.experiment.controls import EXPECTED_SHARE
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.ui import charts as ui_charts
from milviz.ui.text import literal
from tests.analysis.cases import QUICK, hard_comparison, hard_run, three_sites
from tests.explorer import charts, labelled, open_page, settle

N_THAT_RUN = len(BASELINES) - 1  # these bags have no other columns


def opened(dataset=None):
    return open_page("compare", dataset or hard_run().dataset, Setup(settings=QUICK))


def on_tab(app, tab):
    app.session_state["compare-tab"] = tab
    return settle(app)


def text_of(app):
    kinds = (app.markdown, app.info, app.warning, app.error, app.caption)
    return "\n".join(element.value for kind in kinds for element in kind)


def traces(app):
    return next(iter(charts(app).values()))["data"]


def test_every_tab_answers_above_its_figure():
    app, comparison = opened(), hard_comparison()
    assert literal(verdict.ablation_sentence(comparison)) in text_of(app)
    assert len(traces(app)) == 7 + 1  # and the other seeds
    on_tab(app, "Flipped bags")
    assert [box.value for box in app.main.selectbox] == [m.name for m in comparison.usual_pair]
    on_tab(app, "Baselines and your model")
    assert "the best baseline" in text_of(app)
    assert len(traces(app)) == 1 + N_THAT_RUN + 1
    scores = on_tab(app, "Instance scores").dataframe[0].value
    assert {"MIKI's positiveness", "Gated attention", "mi-SVM"} < set(scores)
    assert "instances-side-by-side" in charts(app)
    on_tab(app, "ROC curves")
    assert len(traces(app)) == 3
    on_tab(app, "Flipped bags").selectbox[0].select("MILES")
    on_tab(app, "Flipped bags")
    flipped = comparison.flips_table(comparison.method("MILES"), comparison.main)
    assert list(app.dataframe[0].value["bag"]) == list(flipped["bag"])


def test_a_run_of_another_method_has_the_tabs_on_methods_under_its_own_name():
    app = open_page("compare", hard_run().dataset, Setup(method="miGraph"))
    assert "Did MIKI help?" not in {tab.label for tab in app.tabs}
    rows = charts(app)["baselines"]["layout"]["yaxis"]["ticktext"]
    assert rows[:2] == ["<b>miGraph</b>", "MIKI"] and len(rows) == 1 + N_THAT_RUN
    assert "the best other method" in text_of(app)
    scores = on_tab(app, "Instance scores").dataframe[0].value
    assert {"miGraph's positiveness", "MIKI"} < set(scores) and "miGraph" not in scores
    assert traces(on_tab(app, "ROC curves"))[0]["name"].startswith("miGraph, AUC")
    assert [box.value for box in on_tab(app, "Flipped bags").main.selectbox] == ["MIKI", "miGraph"]


def test_own_scores_join_the_comparison_or_say_what_is_wrong():
    app, tab = opened(), "Baselines and your model"
    on_tab(app, tab).file_uploader[0].set_value(("**a**.csv", b"bag,score\nx,1\n", "text/csv"))
    assert literal("**a**.csv: There is no score for 24") in on_tab(app, tab).error[0].value
    rows = "".join(f"t{i},{i % 2}\n" for i in range(24))
    app.file_uploader[0].set_value(("b.csv", f"bag,score\n{rows}".encode(), "text/csv"))
    assert literal("against 1.00") in text_of(on_tab(app, tab))
    assert "Your model, AUC 1.00" in [trace["name"] for trace in traces(on_tab(app, "ROC curves"))]
    assert labelled(on_tab(app, tab).selectbox, "Column of bag ids").value == "bag"
    app.file_uploader[0].set_value(("c.csv", b"bag,score\nx,1\n", "text/csv"))
    said = text_of(on_tab(app, tab))
    assert "There is no score" in said and "Still in use" in said
    assert literal("against 1.00") in said


def test_without_test_labels():
    dataset = hard_run().dataset
    app = opened(replace(dataset, test=dataset.test.without_labels()))
    assert "cannot tell whether MIKI helps" in text_of(app)
    assert {trace["type"] for trace in traces(app)} == {"bar"}
    for tab, words in {
        "Flipped bags": "flips",
        "Baselines and your model": "cannot tell which is better",
        "ROC curves": "need labelled test bags",
        "When does it help?": "needs test labels",
    }.items():
        assert words in text_of(on_tab(app, tab))
        assert "test result" not in text_of(app)


def test_a_site_is_left_out_and_opened_as_the_test_side(monkeypatch):
    app = on_tab(opened(Dataset("three", three_sites())), "Sites")
    app.multiselect[0].set_value([])
    on_tab(app, "Sites").button(key="start-sites").click()
    table = on_tab(app, "Sites").dataframe[0].value
    assert list(table["site"]) == ["=east", "north", "west"]
    assert table["keys"][2].startswith("shifted (p = ")
    clicks, show = [[2]], ui_charts.show

    def click_once(figure, key, on_click=None, **more):
        show(figure, key, on_click=on_click, **more)
        if clicks:
            on_click(clicks.pop())

    monkeypatch.setattr(ui_charts, "show", click_once)
    run = on_tab(on_tab(app, "Sites"), "Sites").session_state["workspace"].run
    assert (set(run.test.sites), len(run.train)) == ({"west"}, 80)
    assert table["MIKI"][2].startswith(f"{run.model.score(run.test):.2f} (")


def test_the_overview_asks_for_the_share_and_leads_to_its_sweep():
    app = open_page("overview", hard_run().dataset, Setup(settings=QUICK))
    labelled(app.number_input, EXPECTED_SHARE.label).set_value(0.1)
    settle(app).button(key="run-share").click()
    assert settle(app).session_state["workspace"].run.model.expected_positive_share == 0.1
    labelled(app.button, "What if that share is wrong?").click()
    assert labelled(app.run().selectbox, "Vary").value == sweep.SHARE


@pytest.fixture
def gate(monkeypatch):
    """Lets a sweep finish one run, and holds the next until the gate opens."""
    is_held, is_open, calls, measure = threading.Event(), threading.Event(), [], sweep.Sweep.measure

    def held(*arguments):
        calls.append(arguments[1])
        if len(calls) == 2:
            is_held.set()
            is_open.wait(60)
        return measure(*arguments)

    monkeypatch.setattr(sweep.Sweep, "measure", held)
    return is_held, is_open, calls


def test_a_sweep_stops_keeps_its_runs_and_goes_on(gate):
    (is_held, is_open, calls), tab = gate, "When does it help?"
    app = on_tab(opened(), tab)
    app.selectbox[0].select("n_concepts")
    on_tab(app, tab).text_input[0].set_value("1, none")
    assert "must be a whole number" in text_of(on_tab(app, tab))
    app.number_input[0].set_value(101)
    assert "101 is refused" in text_of(on_tab(app, tab))
    app.text_input[0].set_value("1, 2")
    app.number_input[0].set_value(2)
    on_tab(app, tab).button(key="start-sweep").click()
    app.session_state["compare-tab"] = tab
    app.run()
    assert is_held.wait(60)
    app.button(key="stop-sweep").click()
    assert on_tab(app, tab).button(key="start-sweep").label == "Run the other 3"
    is_open.set()
    app.session_state["workspace"].jobs["sweep"].wait()
    on_tab(app, tab).button(key="start-sweep").click()
    assert list(on_tab(app, tab).dataframe[0].value["seeds"]) == [2, 2]
    assert len(calls) == len(set(calls)) == 4
    assert literal(FLATTERY) in text_of(app)
