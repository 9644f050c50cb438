"""A copy of the package gets the example of docs/architecture.md, and no other change."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from milviz import Bags, write_bags
from tests.toys import easy_bags

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "architecture.md").read_text("utf-8")
THE_FILE, THE_LINE = re.findall(r"```py\n(.*?)```", MANUAL, re.DOTALL)
USE = """
import milviz
from milviz.cli import main
from milviz.experiment.dataset import Dataset
from tests.explorer import charts, open_page, settle

data = ["train.csv", "test.csv", "--n-rounds", "1"]
assert main(["compare", *data, "--baselines", "centroids", "--out", "compared"]) == 0
sweep = ["--vary", "C", "--values", "1,9", "--repeats", "1", "--jobs", "1", "--out", "sweep.csv"]
assert main(["sweep", *data, *sweep, "--baselines", "centroids"]) == 0
assert main(["run", *data, "--out", "run"]) == 0
assert main(["run", *data[:2], "--method", "centroids", "--no-report", "--out", "own"]) == 0
assert main(["predict", "own/run.milviz", "test.csv", "--out", "again.csv"]) == 0
page = open_page("compare", Dataset("bags", *map(milviz.read_bags, data[:2])))
page.session_state["compare-tab"] = "Baselines and your model"
assert "Nearest centroid" in str(charts(settle(page)))
"""


def test_one_file_and_one_line_reach_compare_sweeps_the_report_and_the_command_line(tmp_path):
    package = shutil.copytree(ROOT / "milviz", tmp_path / "milviz")
    (package / "models" / "baselines" / "centroids.py").write_text(THE_FILE)
    registry = package / "models" / "methods.py"
    text = registry.read_text("utf-8").replace("BASELINES = {\n", "BASELINES = {\n" + THE_LINE)
    registry.write_text(text, "utf-8")
    for seed, side in enumerate(("train", "test")):
        write_bags(Bags.from_arrays(*easy_bags(seed, n_bags=20, size=3)), tmp_path / f"{side}.csv")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, env=environment, check=True)

    metrics = pd.read_csv(tmp_path / "compared" / "metrics.csv").set_index(["method", "metric"])
    assert metrics["value"]["Nearest centroid", "accuracy"] >= 0.9
    for written in ("sweep.csv", "run/report.html", "own/scores.csv", "again.csv"):
        assert "Nearest centroid" in (tmp_path / written).read_text("utf-8")
