"""Helpers that serve the explorer on loopback and drive it in Chromium."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
CHROMIUM = os.environ.get("MILVIZ_CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
PATIENCE = 120_000  # milliseconds
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_FLAGS += ["--no-first-run", "--disable-quic", "--enable-unsafe-swiftshader"]
_PIXELS = """([key, points]) => {
    const chart = document.querySelector(`.st-key-${key} .js-plotly-plot`);
    const box = chart.getBoundingClientRect(), {xaxis, yaxis} = chart._fullLayout;
    return points.map(([x, y]) => [
        box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)]);
}"""
_TRACES = """key => document.querySelector(`.st-key-${key} .js-plotly-plot`)._fullData.map(t => ({
    name: t.name, type: t.type, mode: t.mode, x: Array.from(t.x ?? []), y: Array.from(t.y ?? []),
    z: t.type === "heatmap" ? t.z.map(row => Array.from(row)) : null,
    size: t.marker?.size, data: Array.from(t.customdata ?? []), text: t.hovertext}))"""


class Server:
    def __init__(self, port, pid, log):
        self.port = port
        self.url, self.pid, self._log = f"http://localhost:{port}", pid, log

    def output(self):
        return self._log.read_text()

    def with_token(self, path):
        """The address that the terminal shows, for that page."""
        while not (shown := re.search(r"(http\S+)/(\?token=\w+)\n", self.output())):
            assert psutil.pid_exists(self.pid), self.output()
            time.sleep(0.05)
        return shown[1] + path + shown[2]


@contextmanager
def serving(command=None, cwd=ROOT, env=None, port=None):
    """``command(port)`` gives the words that start a server; by default `streamlit run app.py`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    words = streamlit_run("app.py", port) if command is None else command(port)
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as out:
        own = {"MILVIZ_WORKSPACE": str(Path(folder) / "workspace")}  # never the user's
        env = os.environ | own if env is None else own | env
        process = subprocess.Popen(words, cwd=cwd, env=env, stdout=out, stderr=subprocess.STDOUT)
        try:
            _await_port(port, process, log)
            yield Server(port, process.pid, log)
        finally:
            process.kill()
            process.wait()


def streamlit_run(script, port):
    flags = [f"--server.port={port}", "--server.headless=true"]
    return [sys.executable, "-m", "streamlit", "run", str(script), *flags]


def _await_port(port, process, log):
    for _ in range(2400):
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError(log.read_text())


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


class Tab:
    """One browser tab, the size of a projector."""

    def __init__(self, browser, url, scheme="light", height=720):
        size = {"width": 1280, "height": height}
        look = {"viewport": size, "color_scheme": scheme, "reduced_motion": "reduce"}
        self.page = browser.new_context(**look).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.requests = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.goto(url)

    def settle(self, patience=PATIENCE):
        """Wait until no script runs, no progress bar shows, and every chart is drawn."""
        idle = """() => document.querySelector('[data-test-script-state="notRunning"] h1')
            && !document.querySelector('[data-testid=stProgress], [data-testid=stSkeleton]')
            && ![...document.querySelectorAll('.milviz-plot:empty')].some(e => e.offsetWidth)"""
        for _ in range(2):
            self.page.wait_for_timeout(400)
            self.page.wait_for_function(idle, timeout=patience, polling=100)
        errors = self.page.get_by_test_id("stException")
        assert errors.count() == 0, errors.first.inner_text()
        return self

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        self.page.get_by_role("heading", name=title, exact=True).first.wait_for()
        return self.settle()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()
        return self.settle()

    def press(self, text):
        self.page.get_by_text(text, exact=True).locator("visible=true").first.click()
        return self.settle()

    def slide(self, label, key, times=1):
        slider = self.page.get_by_role("slider", name=label).first
        for _ in range(times):
            slider.press(key)
        return self.settle()

    def upload(self, label, path):
        box = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        n_files, sent = sum(each.is_file() for each in Path(path).rglob("*")) or 1, count(1)
        with self.page.expect_response(
            lambda r: r.request.method == "PUT" and next(sent) == n_files
        ):
            box.locator("input[type=file]").set_input_files(path)
        return self.settle()

    def download(self, locator, folder):
        with self.page.expect_download() as event:
            locator.click()
        event.value.save_as(path := Path(folder) / event.value.suggested_filename)
        return path

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    def chart(self, key):
        chart = self.page.locator(f".st-key-{key} .js-plotly-plot .main-svg").first
        chart.wait_for()
        return chart

    def traces(self, key):
        self.chart(key)
        return self.page.evaluate(_TRACES, key)

    def pixels(self, key, points):
        self.chart(key).scroll_into_view_if_needed()
        return self.page.evaluate(_PIXELS, [key, points])

    def click_point(self, key, x, y):
        ((left, top),) = self.pixels(key, [[x, y]])
        self.page.mouse.move(left + 1, top)
        self.page.wait_for_timeout(200)
        self.page.mouse.move(left, top)
        self.page.wait_for_timeout(200)
        self.page.mouse.click(left, top, delay=50)
        return self.settle()

    def lasso(self, key, corners, is_closed=True):
        first, *rest = self.pixels(key, corners)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for corner in [*rest, first] if is_closed else rest:
            self.page.mouse.move(*corner, steps=5)
            self.page.wait_for_timeout(120)
        self.page.mouse.up()
        return self.settle()
