"""Bags in other units are refused. Under an ordinary shift they are scored, with their distance."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import MIKI, Bags, InputError
from milviz.analysis.baselines import BASELINES
from milviz.analysis.findings import finding
from milviz.data.features import FeatureSpace
from milviz.data.split import Shift
from milviz.models.extent import Extent
from milviz.samples.generator import generate
from milviz.samples.plane import Plane
from tests.browser import ROOT
from tests.toys import easy_bags


@pytest.fixture(scope="module")
def digits():
    train = milviz.read_bags(ROOT / "sample_data" / "digits_training.csv")
    test = milviz.read_bags(ROOT / "sample_data" / "digits_test.csv", like=train)
    return milviz.fit_run(train, test, n_rounds=1)


@pytest.mark.parametrize(
    ("factor", "said"), [(16, "16 times larger"), (1000, "1,000 times larger"), (1 / 16, "smaller")]
)
def test_other_units_are_refused_in_fit_and_predict(digits, factor, said, tmp_path):
    other = [bag * factor for bag in digits.test]
    digits.save(tmp_path / "run.milviz")
    for attempt in (
        lambda: MIKI().fit(digits.train, test_bags=other),
        lambda: digits.model.predict(other),
        lambda: digits.model.positiveness(other),
        lambda: digits.predict(other[:1]),
        lambda: digits.predict([*digits.test[:20], other[0]]),
        lambda: milviz.load_run(tmp_path / "run.milviz").predict(other),
    ):
        with pytest.raises(InputError, match=f"{said.split()[-1]} than in training, as in other"):
            attempt()
    with pytest.raises(InputError, match=said):
        digits.predict(other)


@pytest.mark.parametrize("name", ["mean-logistic", "miGraph"])
def test_baselines_refuse_them_too(name):
    arrays, labels = easy_bags()
    model = BASELINES[name].estimator().fit(arrays, labels)
    with pytest.raises(InputError, match="other units"):
        model.predict([bag * 1000 for bag in arrays])


def test_one_column_in_other_units_and_another_zero_are_named():
    arrays, labels = easy_bags(n_features=20)
    model = MIKI(n_rounds=1).fit(arrays, labels)
    name = Bags.from_arrays(arrays).feature_names[2]
    with pytest.raises(InputError, match=f"'{name}' are about [\\d,]+ times larger"):
        model.predict([bag * np.where(np.arange(20) == 2, 1100, 1) for bag in arrays])
    kelvin = MIKI(n_rounds=1).fit([bag + 300 for bag in arrays], labels)
    with pytest.raises(InputError, match="another zero"):
        kelvin.predict([bag + 573 for bag in arrays])


def test_an_ordinary_shift_runs_and_the_distance_grows_with_it():
    train, (arrays, _) = Bags.from_arrays(*easy_bags(n_bags=60)), easy_bags(seed=1)
    run = milviz.fit_run(train, Bags.from_arrays([bag - 4 for bag in arrays]), n_rounds=1)
    near, far, farther = (
        run.predict([bag - step for bag in arrays])["distance from training"] for step in (0, 2, 4)
    )
    assert (near <= 1).mean() > 0.9 and near.median() < 1 < far.median() < farther.median()
    assert farther.tolist() == run.predict()["distance from training"].tolist()
    assert (finding(run, "support") > 1).mean() > 0.9


def test_a_bags_row_depends_on_no_other_bag(digits):
    alone = digits.predict(digits.test[[7]]).select_dtypes("number")
    np.testing.assert_allclose(alone, digits.predict().select_dtypes("number")[7:8], atol=1e-6)


def test_a_run_of_an_earlier_release_refuses_them_too():
    run = milviz.load_run(ROOT / "tests" / "saved" / "format-1.milviz")
    with pytest.raises(InputError, match="other units"):
        run.predict([bag * 1000 for bag in run.test])
    assert np.isfinite(run.predict()["distance from training"]).all()


def test_other_speakers_still_run(real_data, monkeypatch):
    monkeypatch.setenv("MILVIZ_DATA", str(real_data))
    from benchmarks.real_tasks import spoken_split

    split = spoken_split(9, False, 0)
    assert 1 < np.median(milviz.fit_run(split.train, split.test, n_rounds=1).test_distances) < 3


def test_no_shift_of_the_plane_is_taken_for_other_units():
    for seed, (drift, background) in product(range(15), product((0, 0.5, 1), repeat=2)):
        split = generate(Plane(), Shift(drift=drift, background=background, seed=seed), 120)
        space = FeatureSpace.fit(split.train, split.train.labels == "positive")
        assert np.isfinite(Extent.fit(split.train, space, None).distances(split.test)).all()


def test_text_is_not_refused_for_the_rounding_errors_that_stand_for_its_zeros():
    train = milviz.read_documents(
        pd.DataFrame({"label": [0, 1] * 10, "text": [f"Word{i}. Fine." for i in range(20)]})
    )
    extent = Extent.fit(train, FeatureSpace.fit(train, train.labels), None)
    rounded = replace(train, instances=np.where(train.instances == 0, 1e-17, train.instances))
    np.testing.assert_allclose(extent.distances(rounded), extent.distances(train))
