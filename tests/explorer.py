"""Helpers that open the explorer's pages under AppTest."""

import json
from pathlib import Path

from streamlit.testing.v1 import AppTest

APP = Path(__file__).parents[1] / "app.py"


def settle(app):
    """Run the page, and again after each background job, until none is left running."""
    for _ in range(10):
        app.run()
        assert not app.exception, app.exception
        running = [job for job in app.session_state["workspace"].jobs.values() if job.is_running]
        if not running and not app.get("progress"):
            return app
        for job in running:
            job.wait()
    raise AssertionError("the page keeps starting work")


def new_app():
    return AppTest.from_file(str(APP), default_timeout=120)


def open_page(name, dataset=None, setup=None):
    """A fresh tab on a page, as `fit_run("plane")` sets it up, or with a Dataset and a Setup."""
    from milviz.experiment.design import Setup
    from milviz.ui.state import Workspace

    app = new_app()
    workspace = Workspace() if dataset is None else Workspace(dataset=dataset)
    workspace.setup = setup or Setup()
    app.session_state["workspace"] = workspace
    return go_to(app, name)


def charts(app):
    """Every figure on the page by its key, whether Streamlit draws it or it is redrawn in place."""
    specs = [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]
    sent = (component.proto.bytes for component in app.get("bidi_component"))
    specs += [json.loads(data)["figure"] for data in sent if data]
    return {spec["layout"]["meta"]["name"]: spec for spec in specs if "meta" in spec["layout"]}


def go_to(app, name):
    return settle(app.switch_page(f"pages/{name}.py"))


def labelled(elements, label):
    return next(element for element in elements if element.label == label)


def said(app):
    kinds = (app.markdown, app.caption, app.warning, app.error, app.info)
    text = " ".join(element.value for kind in kinds for element in kind)
    return text.replace("\\", "").replace("\u2060", "")
