"""The explorer in Chromium, against an empty Streamlit page, as ratios from one run."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.speed_data import gaussian_split
from milviz import write_bags
from tests.browser import Tab, chromium, serving, streamlit_run

Change = Callable[[int], None]  # makes the nth change of a view
EMPTY = "benchmarks/empty_page.py"
CHANGES = ("ε", "bag, in Graphs", "bag, in the Inspector", "round", "colour")
# From the last key or click until every chart shows other data, the script has ended, and the
# browser has painted.
_WATCH = """keys => {
    const chart = key => document.querySelector(`.st-key-${key} .js-plotly-plot`);
    const look = key => JSON.stringify([chart(key).data, chart(key).layout.shapes]);
    const before = keys.map(key => ({key, data: chart(key).data, look: look(key)}));
    const isNew = old => chart(old.key)?._fullData && chart(old.key).data !== old.data;
    let start;
    for (const kind of ["keydown", "click"])
        document.addEventListener(kind, () => { start = performance.now(); }, true);
    window.redrawn = new Promise((done, fail) => {
        setTimeout(() => fail(`${keys} did not change`), 60000);
        const finish = () => {
            const milliseconds = performance.now() - start;
            if (before.every(old => look(old.key) !== old.look)) done(milliseconds);
            else setTimeout(poll, 10);
        };
        const poll = () => {
            const isIdle = document.querySelector('[data-test-script-state="notRunning"]');
            if (start && isIdle && before.every(isNew))
                requestAnimationFrame(() => setTimeout(finish));
            else setTimeout(poll, 10);
        };
        poll();
    });
}"""
_BAG_CHARTS = ["epsilon-graph", "affinity-matrix", "bag-distances"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=10, help="of each change of a view")
    parser.add_argument("--starts", type=int, default=3, help="of each server")
    parser.add_argument("--cases", type=int, default=4, help="data sets, from the smallest")
    options = parser.parse_args()
    with chromium() as browser, TemporaryDirectory() as folder:
        scripts = [("app.py", EMPTY)] * options.starts
        starts = [[_start(browser, script) for script in pair] for pair in scripts]
        ratio = median(ours for ours, _ in starts) / median(empty for _, empty in starts)
        print(f"Start to first figure: {ratio:.1f} times the empty page's start.\n")
        print(f"| A change of | {' | '.join(CHANGES)} |\n|---|{'---:|' * len(CHANGES)}")
        with serving(lambda port: streamlit_run(EMPTY, port)) as bare:
            empty = Tab(browser, bare.url).settle()
            for name, words, path in islice(_cases(Path(folder)), options.cases):
                with serving(partial(_milviz, words)) as server:
                    tab = Tab(browser, server.url + path).settle()
                    ratios = (_ratio(tab, empty, options.repeats, *c) for c in _view_changes(tab))
                    print(f"| {name} | {' | '.join(f'{ratio:.1f}' for ratio in ratios)} |")
                    tab.page.context.close()


def _cases(folder: Path) -> Iterator[tuple[str, list[str], str]]:
    """A name, the files to open, and the page's address."""
    yield "The plane sample, 1,569 instances", [], "/"
    yield "The digits sample, 3,862 instances", [], "/?sample=digits"
    for size, n_bags in ((50, 1000), (1044, 20)):
        files = [str(folder / f"{side}-{size}.npz") for side in ("training", "test")]
        sides = gaussian_split(size * n_bags, n_features=20, bag_size=size)
        for bags, file in zip(sides, files, strict=True):
            write_bags(bags, file)
        yield f"{2 * n_bags:,} Gaussian bags of {size:,}", files, "/"


def _milviz(files: list[str], port: int) -> list[str]:
    return [sys.executable, "-m", "milviz", "open", *files, "--no-browser", f"--port={port}"]


def _view_changes(tab: Tab) -> Iterator[tuple[str, list[str], Change]]:
    """Goes to the view of each of `CHANGES`, and gives its kind of widget, charts and change."""
    tab.go("Graphs")
    yield "slider", _BAG_CHARTS, _slide(tab, "ε, for MIGraph", "End", "Home")
    yield "list", _BAG_CHARTS, _pick(tab, "Bag")
    tab.go("Inspector")
    yield "list", ["ranking", "evidence"], _pick(tab, "Bag")
    tab.go("MIKI").tab("Rounds")
    yield "slider", ["round-labels"], _slide(tab, "Round", "ArrowRight", "ArrowLeft")
    tab.go("Bags")
    yield "list", ["bags-map"], _pick(tab, "Colour")


def _ratio(
    tab: Tab, empty: Tab, repeats: int, widget: str, keys: list[str], change: Change
) -> float:
    yardstick = {
        "slider": _slide(empty, "Slider", "ArrowRight", "ArrowLeft"),
        "list": _pick(empty, "List"),
    }[widget]
    # In turns, since the machine's speed drifts.
    pairs = [
        (_redraw(tab, keys, change, n), _redraw(empty, ["chart"], yardstick, n))
        for n in range(repeats)
    ]
    return median(ours for ours, _ in pairs) / median(bare for _, bare in pairs)


def _start(browser: Any, script: str) -> float:
    began = time.perf_counter()
    with serving(lambda port: streamlit_run(script, port)) as server:
        tab = Tab(browser, server.url)
        tab.chart("chart" if script == EMPTY else "overview-map")
        seconds = time.perf_counter() - began
        tab.page.context.close()
    return seconds


def _redraw(tab: Tab, keys: list[str], change: Change, turn: int) -> float:
    for key in keys:
        tab.chart(key)
    tab.page.evaluate(_WATCH, keys)
    change(turn)
    milliseconds = tab.page.evaluate("window.redrawn")
    tab.page.wait_for_timeout(400)
    return float(milliseconds)


def _slide(tab: Tab, label: str, *keys: str) -> Change:
    return lambda turn: tab.page.get_by_role("slider", name=label).first.press(keys[turn % 2])


def _pick(tab: Tab, label: str) -> Change:
    """Each time an option that has not been shown, as long as there is one."""
    seen: set[str] = set()

    def change(turn: int) -> None:
        tab.page.get_by_role("combobox", name=label).first.click()
        seen.add(tab.page.get_by_role("option", selected=True).inner_text())
        others = tab.page.get_by_role("option", selected=False)
        is_seen = [text in seen for text in others.all_inner_texts()]
        others.nth(is_seen.index(min(is_seen))).click()

    return change


if __name__ == "__main__":
    main()
