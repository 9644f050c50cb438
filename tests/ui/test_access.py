"""Only a browser that has had the token gets the owner's files. All servers stay on loopback."""

import json
import os
import re
import shlex
import signal
import sys
from urllib.parse import urlsplit

import psutil
import pytest

import milviz
from milviz.export.store import digest
from milviz.ui import FILES_VARIABLE
from tests.browser import ROOT, Tab, serving, streamlit_run
from tests.toys import easy_bags


@pytest.fixture
def mine(tmp_path):
    milviz.write_bags(milviz.Bags.from_arrays(*easy_bags()), path := tmp_path / "mine.csv")
    return path


def sidebar(tab):
    return tab.settle().page.get_by_test_id("stSidebar").inner_text().replace("\u2060", "")


def has_path_box(tab):
    return tab.page.get_by_label("Path of the training files", exact=True).count() > 0


def cookies(tab):
    return {cookie["name"]: cookie for cookie in tab.page.context.cookies()}


def test_the_token_leads_to_the_files_and_the_bare_address_to_samples(browser, mine, tmp_path):
    def command(port):
        return [sys.executable, "-m", "milviz", mine, "--no-browser", f"--port={port}"]

    environment = os.environ | {"MILVIZ_WORKSPACE": str(tmp_path / "workspace")}
    with serving(command, env=environment) as server:
        other = Tab(browser, f"{server.url}/bags?token={'0' * 48}")
        assert "Points in a plane" in sidebar(other) and "address with a token" in sidebar(other)
        assert "Your bags" in other.tab("Your files").text() and not has_path_box(other)
        assert "mine.csv" not in other.page.content()
        owner = Tab(browser, address := server.with_token("/bags"))
        assert "mine.csv" in sidebar(owner) and "token" not in sidebar(owner) + owner.page.url
        assert has_path_box(owner.tab("Your files"))
        assert not re.search("milviz", owner.page.evaluate("document.cookie"))
        assert cookies(owner)["milviz"]["httpOnly"]
        psutil.Process(server.pid).send_signal(signal.SIGTERM)
        psutil.Process(server.pid).wait(30)
        assert not re.search("warning|traceback|error", server.output(), re.I), server.output()
    with serving(command, env=environment) as again:
        assert again.with_token("")[-48:] != address[-48:]
        for tab in (owner, other):
            tab.page.goto(f"{again.url}/bags")
            assert ("mine.csv" in sidebar(tab)) == (tab is owner)
            tab.page.context.close()


def test_a_cookie_of_the_last_release_leads_to_its_workspace(browser, tmp_path):
    secret = "5" * 32
    with serving(env=os.environ | {"MILVIZ_WORKSPACE": str(tmp_path)}) as server:
        tab = Tab(browser, f"{server.url}/_stcore/health")
        tab.page.evaluate(f"document.cookie = 'milviz={secret}; Path=/; SameSite=Strict'")
        tab.page.goto(f"{server.url}/runs")
        assert f"browser-{digest(secret)}" in tab.settle().text()
        assert (cookies(tab)["milviz"]["value"], cookies(tab)["milviz"]["httpOnly"]) == (secret, 1)
        tab.page.context.close()


def test_serving_a_lab_works_as_written(browser, mine):
    """With a name that Chromium resolves to loopback, and without listening beyond it."""
    manual = (ROOT / "docs" / "workspace.md").read_text("utf-8")
    written = re.search(r"streamlit run app\.py (.*?)\n```", manual, re.DOTALL)[1]
    written = written.replace("lab.example.org", "lab.localhost").replace("0.0.0.0", "127.0.0.1")
    flags = shlex.split(written.replace("\\\n", ""))
    with serving(lambda port: [*streamlit_run("app.py", port), *flags]) as server:
        address = server.with_token("/bags")
        assert urlsplit(address).hostname == "lab.localhost"
        tab = Tab(browser, address).settle().tab("Your files").upload("Your bags", mine)
        assert "mine.csv" in sidebar(tab) and not has_path_box(tab)
        tab.page.context.close()


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for a browser is a shell script")
def test_the_address_that_is_opened_works_once(browser, mine, tmp_path):
    (opener := tmp_path / "opener").write_text(f'#!/bin/sh\necho "$1" >> {tmp_path / "opened"}\n')
    opener.chmod(0o700)
    request = json.dumps({"file": str(mine), "test": None, "options": {}})
    environment = os.environ | {"BROWSER": str(opener), FILES_VARIABLE: request}

    def command(port):
        return [*streamlit_run("app.py", port), "--server.headless=false"]

    with serving(command, env=environment) as server:
        Tab(browser, f"{server.url}/_stcore/health").page.context.close()
        (address,) = (tmp_path / "opened").read_text().split()
        for is_first in (True, False):
            tab = Tab(browser, address.replace("/?", "/bags?"))
            assert ("mine.csv" in sidebar(tab)) == is_first
            tab.page.context.close()
