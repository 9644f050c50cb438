"""Scripts and links give the run that they came from."""

from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from milviz import Bags, read_bags, read_images, write_bags
from milviz.data.bags import text_array
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.recipe import Recipe
from milviz.experiment.run import Run
from milviz.export.links import from_query, query_for
from milviz.export.script import DATA_FILES, script_for
from tests.encoders.raw import images, written
from tests.toys import easy_bags

QUICK = {"n_rounds": 1, "start": "all"}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def assert_reproduced(run):
    exec(script_for(run), names := {})
    pd.testing.assert_frame_equal(names["run"].predict(), run.predict())


def linked(sample, setup):
    recipe = Recipe.of(Dataset.from_sample(sample), setup)
    return from_query(dict(parse_qsl(query_for(recipe))))[1]


def test_two_files_of_one_name():
    train, test = (Bags.from_arrays(*easy_bags(seed)) for seed in (0, 1))
    dataset = Dataset("data.csv", train, test, files=("data.csv", "Data.csv"))
    for bags, name in zip((train, test), DATA_FILES, strict=True):
        write_bags(bags, name)
    assert_reproduced(Run.fit(dataset, Setup(settings=QUICK)))


def test_images_are_read_as_images(tmp_path):
    names = [f"{label}/{label}{i}.png" for label in ("good", "defect") for i in range(8)]
    written(tmp_path / "tiles", images(*names))
    reading = {"encoder": "texture", "patch_size": 14}
    dataset = Dataset("tiles", read_images("tiles", **reading), files=("tiles",), reading=reading)
    assert_reproduced(Run.fit(dataset, Setup(settings=QUICK)))


def test_a_site_as_the_test_side():
    sites = text_array(np.resize(["north", "south", "it's"], 30))
    write_bags(replace(Bags.from_arrays(*easy_bags()), sites=sites), "all.csv")
    dataset = Dataset("all.csv", read_bags("all.csv"), files=("all.csv",))
    run = Run.fit(dataset, Setup(settings=QUICK, test_site="it's"))
    assert (set(run.train.sites), len(run.test)) == ({"north", "south"}, 10)
    assert_reproduced(run)


def test_a_site_is_tested_on_every_labelled_bag_of_the_others_whatever_the_files_split():
    bags = Bags.from_arrays(*easy_bags())
    labels = np.array([*bags.labels[:-2].tolist(), None, None])
    sites = text_array(np.resize(["north", "south", "east"], 30))
    write_bags(replace(bags, labels=labels, sites=sites, is_test=np.arange(30) >= 21), "all.csv")
    dataset = Dataset("all.csv", read_bags("all.csv"), files=("all.csv",))
    run = Run.fit(dataset, Setup(settings=QUICK, test_site="east"))
    assert (len(run.train), len(run.test)) == (19, 10)
    assert_reproduced(run)


@pytest.mark.parametrize(("in_shift", "settings"), [(3, {}), (2, {"n_concepts": 4})])
def test_a_link_keeps_the_shifts_sub_concepts_apart_from_mikis(in_shift, settings):
    setup = Setup(Shift(n_concepts=in_shift), settings=settings)
    restored = linked("structure", setup)
    assert (restored.shift, restored.settings) == (setup.shift, settings)


@pytest.mark.parametrize("own_split", [True, False])
def test_a_link_says_whether_a_sample_keeps_its_own_split(own_split):
    assert linked("documents", Setup(own_split=own_split)).own_split == own_split
