"""The installed package, the sample files and the manual."""

import os
import re
import subprocess
import sys

import psutil
import pytest

import milviz
from milviz import figures
from sample_data import make
from tests.browser import ROOT, Tab, serving

DOCS = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_library_loads_no_plotting_no_umap_and_no_encoder():
    heavy = {"streamlit", "plotly", "umap", "onnxruntime", "torch"}
    code = f"import sys; from milviz import *; print({heavy} & {{*sys.modules}})"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_opens_the_explorer(source, browser, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, ROOT], check=True)
        package = str(next(tmp_path.glob("*.whl")))
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *offline, "--target", site, package], check=True)
    (tmp_path / "mine.csv").write_bytes((ROOT / "sample_data" / "plane_training.csv").read_bytes())
    environment = os.environ | {"PYTHONPATH": str(site)}
    ask = [sys.executable, "-c", "from milviz.cli.explorer import *; print(app_script())"]
    assert str(site) in subprocess.check_output(ask, cwd=tmp_path, env=environment, text=True)

    def command(port):
        return [
            sys.executable,
            site / "bin" / "milviz",
            "mine.csv",
            "--no-browser",
            f"--port={port}",
        ]

    with serving(command, tmp_path, environment) as server:
        tab = Tab(browser, server.with_token("/miki")).settle()
        tab.chart("positiveness-map")
        assert "mine.csv" in tab.page.get_by_test_id("stSidebar").inner_text().replace("\u2060", "")
        sockets = psutil.Process(server.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        tab.page.context.close()


def test_the_sample_files_are_what_their_script_makes():
    for name, content in make.contents().items():
        assert (ROOT / "sample_data" / name).read_bytes().splitlines() == content.splitlines()


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    names = [*milviz.__all__, *figures.__all__, *milviz.MIKI().get_params()]
    assert [name for name in names if f"`{name}" not in reference] == []


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_the_manuals_links_and_examples_work(page, tmp_path, monkeypatch):
    from milviz.cli import main

    text = page.read_text("utf-8")
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    names = {}
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^milviz (\w+ .*sample_data.*)", code, re.MULTILINE):
            assert main(line.split()) == 0, line
