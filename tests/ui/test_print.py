"""What the explorer gives for a paper."""

from dataclasses import replace

import numpy as np

from milviz.analysis.instance_scores import INSIDE
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from tests.analysis.cases import easy_bags
from tests.explorer import charts, go_to, open_page, said, settle


def test_any_method_has_its_keys_described_and_measured_and_its_methods_written():
    train, test = easy_bags(0), easy_bags(1, prefix="t")
    is_key = np.isin(np.arange(test.n_instances), test.offsets[1:-1:2])
    dataset = Dataset("two", train, replace(test, instance_labels=is_key))
    app = open_page("overview", dataset, Setup(method="softmax"))
    assert "that Softmax pooling marks as keys" in said(app) and "key-features" in charts(app)
    assert [button.label for button in app.get("download_button")] == ["CSV", "Markdown", "LaTeX"]
    assert "Ilse, Tomczak and Welling, 2018" in go_to(app, "compare").code[0].value
    app.session_state["compare-tab"] = "Instance scores"
    table = settle(app).dataframe[0].value.set_index("method")
    assert table[INSIDE]["Softmax pooling"] > 0.9 and table["F1"]["MIKI"] > 0.8
