"""From the end of a drag to the playground's new pictures in Chromium, against one fit.

python -m benchmarks.playground_speed [SAMPLE ...]
"""

import sys
import time
from statistics import median
from typing import Any

import psutil

from milviz.data.split import Shift
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.samples import SAMPLES
from tests.browser import Tab, chromium, serving

STRENGTHS = (0.9, 0.3, 0.7, 0.2, 0.6, 0.4, 0.8, 0.5)  # the first only warms up
_WATCH = """strength => { window.took = new Promise(done => addEventListener("pointerup", () => {
    const start = performance.now();
    const look = () => document.querySelector(".milviz-fitting")
        || !document.querySelector(".st-key-playground-notes")?.textContent
            .replaceAll("\\u2060", "").includes(`Shift strength: ${strength} `)
        || document.querySelectorAll(".milviz-plot .cartesianlayer .subplot").length < 3
        ? setTimeout(look, 15) : requestAnimationFrame(() => done(performance.now() - start));
    look();
}, {once: true, capture: true})); }"""


def drag(page: Any, strength: float) -> float:
    track = page.get_by_role("group", name="Shift strength").locator("> div").first.bounding_box()
    now, y = float(page.get_by_role("slider").first.input_value()), track["y"] + track["height"] / 2
    page.evaluate(_WATCH, strength)
    page.mouse.move(track["x"] + now * track["width"], y)
    page.mouse.down()
    page.mouse.move(track["x"] + strength * track["width"], y, steps=2)
    page.mouse.up()
    return page.evaluate("window.took") / 1000


def one_fit(dataset: Dataset, strength: float) -> tuple[float, float]:
    """By the clock, and in processor time."""
    setup = Setup(Shift(strength=strength))
    split, start, used = design.make_split(dataset, setup), time.perf_counter(), time.process_time()
    Run.fit(dataset, setup, split)
    return time.perf_counter() - start, time.process_time() - used


def busy(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def main(samples: list[str]) -> None:
    print("| Sample | One fit | Drag to pictures | Ratio | Ratio of the server's processor time |")
    print("|---|---|---|---|---|")
    with chromium() as browser, serving() as server:
        for sample in samples:
            tab = Tab(browser, f"{server.url}/playground?sample={sample}").settle()
            tab.chart("playground-curve")
            dataset, times = Dataset.from_sample(sample), []
            for strength in STRENGTHS:
                before, dragged = busy(server.pid), drag(tab.page, strength)
                used = busy(server.pid) - before
                tab.settle()
                times.append((*one_fit(dataset, strength), dragged, used))
            fit, fit_used, dragged, used = map(median, zip(*times[1:], strict=True))
            ratios = f"{dragged / fit:.1f} | {used / fit_used:.1f}"
            print(f"| {sample} | {fit:.2f} s | {dragged:.2f} s | {ratios} |", flush=True)
            tab.page.context.close()


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name, sample in SAMPLES.items() if sample.world])
