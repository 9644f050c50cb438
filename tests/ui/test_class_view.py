"""One control chooses the class whose keys the pages show."""

from milviz.experiment.run import Run
from milviz.ui import snapshots
from tests.analysis.cases import run_of_three
from tests.explorer import charts, go_to, labelled, open_page, said, settle


def test_the_class_in_view_holds_on_every_page_with_no_refit(monkeypatch):
    run = run_of_three()
    app = open_page("runs", run.dataset, run.setup)
    (workspace := app.session_state["workspace"]).run = run
    monkeypatch.setattr(Run, "fit", None)
    settle(labelled(go_to(app, "inspector").selectbox, "Class in view").select("b").run())
    assert "For “b” alone it scores" in said(app)
    assert ("class in view", {"name": "b"}) in (
        snapshots.take(workspace)[0]["shelf"][workspace.source][1].items()
    )
    settle(labelled(app.toggle, "Colour by class").set_value(True).run())
    assert "class that they speak for" in charts(app)["overlay"]["layout"]["meta"]["lines"][-1]
    lines = charts(go_to(app, "miki"))["positiveness-map"]["layout"]["meta"]["lines"]
    assert "Class in view: “b”" in " ".join(lines)
    assert "Training has no bag of “new”" in said(go_to(app, "errors"))
    assert len(charts(app)["confusion"]["data"][0]["text"]) == 4
    assert workspace.run is run
