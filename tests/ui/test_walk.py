"""Whatever the user did before, each chart shows what a fresh draw of its figure shows."""

import os

import pytest

from tests.browser import ROOT
from tests.walk import MOST_WRONG_PIXELS, Walk

FILES = sorted((ROOT / "sample_data").glob("*_training.csv"))
SEEDS = map(int, os.environ.get("MILVIZ_SEEDS", "1 2 3").split())
slow = pytest.mark.skipif(not os.environ.get("MILVIZ_SLOW"), reason="minutes: set MILVIZ_SLOW=1")


@pytest.fixture
def new_walk(browser, server):
    yield lambda path="", **options: Walk(browser, server.url + path, **options)
    for context in browser.contexts:
        context.close()
    assert "Traceback" not in server.output(), server.output()


def test_a_short_random_walk(new_walk):
    walk = new_walk("/bags", seed=0, files=FILES)
    walk.tour(steps_a_page=2)
    assert len({page for page, _, _ in walk.tried}) >= 7 and walk.n_compared > 40


@slow
@pytest.mark.parametrize("seed", list(SEEDS))
def test_a_long_random_walk(new_walk, real_data, seed):
    real = [real_data / "csv" / name for name in ("musk1.csv", "elephant.csv")]
    walk = new_walk("/bags", seed=seed, files=[*FILES, *real, *real])
    for _ in range(3):
        walk.tour(steps_a_page=6)
    print(f"{len(walk.steps)} steps, {len(walk.tried)} controls, {walk.n_compared} pictures")


def test_no_edge_outlives_its_epsilon_and_the_comparison_would_see_one(new_walk):
    walk = new_walk("/graphs")
    for key in ("End", "Home"):
        walk.slide("ε, for MIGraph", key).check(key)
    assert ", 0 edges" in walk.text()
    walk.page.locator(".st-key-epsilon-graph .shapelayer").first.evaluate(
        """layer => layer.innerHTML = '<path d="M100,100L130,110" stroke="#AAA"/>'"""
    )
    assert walk.wrong_pixels()["epsilon-graph"] > MOST_WRONG_PIXELS


@slow
def test_the_overviews_map_is_whole_after_a_run_on_other_data(new_walk):
    walk = new_walk()
    walk.go("Bags").press("Bags of digits").press("Run MIKI").check("Run MIKI")
    assert walk.wrong_pixels()["overview-map"] == 0
