"""A recipe names all that makes a result, and nothing else."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import Bags, figures
from milviz.analysis import two_runs
from milviz.data.split import Shift
from milviz.experiment.controls import CONTROLS
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from tests.encoders.raw import images, noise, saved
from tests.toys import easy_bags

BAGS = Bags.from_arrays(*easy_bags(n_bags=60))
PAIR = Dataset("a.csv", BAGS, Bags.from_arrays(*easy_bags(1)), test_name="b.csv")
FILES = images(*(f"{kind}/{i}.png" for kind in ("good", "defective") for i in range(8)))
QUICK = {"n_rounds": 1, "start": "all"}


def plates(files=FILES, **reading):
    bags = milviz.read_images(files, **reading)
    return Dataset("plates", replace(bags, is_test=np.arange(16) % 4 == 0), reading=reading)


def said_by(figure):
    return html.unescape(figure.layout.title.subtitle.text).replace("<br>", " ")


@pytest.mark.parametrize(
    ("dataset", "setup", "change"),
    [
        (PAIR, Setup(Shift(seed=3), positive=("1",)), None),
        (PAIR, Setup(settings={name: each.default for name, each in CONTROLS.items()}), None),
        (replace(PAIR, reading={"bag": "bag"}), Setup(), None),
        (PAIR, Setup(positive=("0",)), "“Positive class” went from 1 to 0"),
        (PAIR, Setup(settings={"weigh_bags": False}), "“Bag weights” went from on to off"),
        (PAIR, Setup(settings={"gamma": 3.0000001}), "a setting changed slightly"),
        (PAIR, Setup(method="miGraph"), "“Method” went from milviz's MIKI to miGraph"),
        (PAIR, Setup(own_split=False), "the data became a.csv, split by a shift"),
        (replace(PAIR, test=BAGS), Setup(), "b.csv has other content"),
        (
            replace(PAIR, bags=BAGS[:50], reading={"ignore": ["x", "y"]}),
            Setup(),
            "“Reading” went from as guessed to ignore = x/y",
        ),
    ],
)
def test_a_result_is_stale_exactly_when_a_change_can_be_named(dataset, setup, change):
    then, now = Recipe.of(PAIR, Setup()), Recipe.of(dataset, setup)
    assert then.changes_to(now) == ([change] if change else [])
    assert len({then, now}) == (2 if change else 1)


def test_a_caption_names_the_files_the_method_and_what_is_not_default():
    sides = "a.csv (training) and b.csv (test) · Positive class: 1"
    recipe = Recipe.of(PAIR, Setup(settings={"gamma": 0.015}))
    assert recipe.caption == f"{sides} · Embedding γ: 0.015 · milviz's MIKI"
    # MIKI's default is not miGraph's.
    recipe = Recipe.of(PAIR, Setup(settings={"gamma": 3.0, "scaling": "none"}, method="miGraph"))
    assert set(recipe.caption.removeprefix(sides).split(" · ")[1:]) == {
        "gamma: 3",
        "Scaling: none",
        "miGraph",
    }


def test_runs_on_other_patches_say_so_and_share_their_bags():
    setup = Setup(settings=QUICK)
    coarse, fine = Run.fit(plates(), setup), Run.fit(plates(patch_size=14, overlap=0.5), setup)
    assert "texture on patches of 28 pixels ·" in coarse.recipe.caption
    assert "texture on patches of 14 pixels that overlap by 50%" in fine.recipe.caption
    assert coarse.recipe.changes_to(fine.recipe) == [
        "“Patch size” went from 28 to 14",
        "“Overlap” went from 0% to 50%",
    ]
    table = two_runs.settings_table(coarse, fine).set_index("setting")
    assert table.loc["Data: Patch size"].tolist() == ["28", "14", True]
    assert len(two_runs.on_shared_bags(coarse, fine).truth) == 4
    others = {name: saved(noise(99 + i)) for i, name in enumerate(FILES)}
    assert two_runs.on_shared_bags(coarse, Run.fit(plates(others), setup)) is None


def test_runs_on_other_columns_share_their_bags():
    arrays, labels = easy_bags(n_bags=40)
    table = pd.DataFrame(np.vstack(arrays), columns=["a", "b", "c"]).assign(
        bag=np.arange(40).repeat(5),
        label=labels.repeat(5),
        split=np.resize(["train", "test"], 40).repeat(5),
    )
    whole, fewer = (
        milviz.fit_run(milviz.read_bags(table, ignore=left_out), **QUICK)
        for left_out in ([], ["b"])
    )
    assert len(two_runs.on_shared_bags(whole, fewer).truth) == 20


def test_a_figure_from_python_names_its_recipe_and_what_is_switched_off():
    run = Run.fit(PAIR, Setup(settings=QUICK | {"published": True}))
    for draw in (figures.bag_ranking, figures.bag_evidence, figures.bag_evidence):
        said = said_by(draw(run, run.test.ids[0], switched_off=frozenset({2})))
        assert "1 instance switched off: '3'" in said
        assert "Data: a.csv (training) and b.csv (test)" in said
        assert "Rounds: 1" in said and said.endswith("MIKI as published")
        assert "switched off" not in said_by(draw(run, run.test.ids[0]))
