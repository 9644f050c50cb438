"""An id that a few bags each share groups them, whatever it is called."""

import numpy as np
import pandas as pd
import pytest

import milviz
from tests.encoders.raw import images
from tests.io.files import npy, said

PATIENT = np.repeat(np.arange(24), 4)


def study(seed=0, **columns):
    """Noise: each patient has one label and a mean of their own. Columns are for each bag."""
    rng = np.random.default_rng(seed)
    owner = np.repeat(np.arange(96), 3)
    rows = rng.normal(size=(24, 4))[PATIENT[owner]] * 2 + rng.normal(size=(288, 4))
    per_bag = {"bag": [f"b{i}" for i in range(96)], "label": rng.permutation(24)[PATIENT] % 2}
    frame = pd.DataFrame(per_bag | columns).iloc[owner].reset_index(drop=True)
    return frame.join(pd.DataFrame(rows, columns=list("uvwz")))


def same_partition(found, expected):
    return found is not None and (pd.factorize(found)[0] == pd.factorize(expected)[0]).all()


IDS = {
    "MRN": np.random.default_rng(0).integers(10**6, 10**7, 24)[PATIENT],
    "animal": PATIENT + 1,
    "pid": PATIENT,
    "patient_code": [f"P-{k}" for k in PATIENT],
    "患者": [f"{chr(0x4E00 + k)}氏" for k in PATIENT],
    "Tier": [chr(97 + k) * 4 for k in PATIENT],
}


@pytest.mark.parametrize("name", IDS)
def test_an_id_is_a_group_and_no_feature(name):
    frame = study(**{name: IDS[name]})
    table = frame.drop_duplicates("bag")[["bag", "label", name]].to_csv(index=False).encode()
    files = {f"{bag}.npy": npy(rows[list("uvwz")].to_numpy()) for bag, rows in frame.groupby("bag")}
    for source in (frame, frame.sample(frac=1, random_state=0), files | {"labels.csv": table}):
        bags = milviz.read_bags(source)
        assert same_partition(bags.groups, PATIENT[[int(name[1:]) for name in bags.ids]])
        assert bags.n_features == 4 and said(bags, name)


@pytest.mark.parametrize("seed", range(8))
def test_sites_stages_ages_and_dates_are_no_groups(seed):
    rng = np.random.default_rng(seed)
    frame = study(
        seed,
        ward=rng.choice(["north", "south", "east"], 96),
        stage=rng.integers(1, 5, 96),
        age=rng.integers(30, 85, 96),
        weight=rng.normal(70, 10, 96).round(),
        taken=[f"2024-03-{day:02}" for day in rng.integers(1, 29, 96)],
        hospital=[f"H{k}" for k in rng.integers(14, size=96)],
    )
    assert milviz.read_bags(frame).groups is None


@pytest.mark.parametrize("role", ["display", "ignore", "categorical", "site"])
def test_the_user_may_say_otherwise(role):
    assert milviz.read_bags(study(pid=PATIENT), **{role: "pid"}).groups is None


def test_of_nested_ids_the_outer_one_groups():
    blocks = [f"K{i // 2}" for i in range(96)]
    assert same_partition(milviz.read_bags(study(block=blocks, MRN=IDS["MRN"])).groups, PATIENT)


def test_photographs_and_documents_are_grouped_too():
    table = study(Tier=IDS["patient_code"]).drop_duplicates("bag")[["bag", "label", "Tier"]]
    files = images(*(table.bag + ".png")) | {"labels.csv": table.to_csv(index=False).encode()}
    texts = table.assign(text=[f"This is the text with number {i}." for i in range(96)])
    for bags in (milviz.read_images(files), milviz.read_documents(texts)):
        numbers = [int(name[1:].removesuffix(".png")) for name in bags.ids]
        assert same_partition(bags.groups, PATIENT[numbers])


def test_patients_of_noise_find_nothing():
    runs = (
        milviz.fit_run(milviz.read_bags(study(seed, MRN=IDS["MRN"])), n_rounds=1)
        for seed in range(6)
    )
    assert np.mean([np.mean(run.predict().prediction == run.test.labels) for run in runs]) < 0.65
