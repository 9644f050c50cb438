"""Ids that start afresh at each site, and a title that holds another separator."""

import numpy as np
import pandas as pd
import pytest

import milviz

BAG = np.repeat(np.arange(24), 5)


def plates(well):
    values = np.random.default_rng(0).normal(size=len(BAG)).round(3)
    return pd.DataFrame({"plate": BAG // 12, "well": well, "label": BAG % 2, "area": values})


def test_wells_that_recur_on_another_plate_get_a_question():
    with pytest.raises(milviz.InputError, match=r"'well' recur .* 'plate'"):
        milviz.read_bags(plates([f"A{k % 12}" for k in BAG]))
    assert len(milviz.read_bags(plates([f"A{k % 12}" for k in BAG]), bag="well")) == 12
    bags = milviz.read_bags(plates([f"A{k}" for k in BAG]))
    assert (len(bags), bags.feature_names, len(set(bags.sites))) == (24, ("area",), 2)


def test_a_comma_in_the_title_is_no_sign_that_decimal_commas_part_the_columns(tmp_path):
    table = plates([f"A{k}" for k in BAG])
    text = table.to_csv(index=False, sep=" ", decimal=",")
    (tmp_path / "wells.txt").write_text(f"Study 12, exported 2024-01-05\n\n{text}")
    bags = milviz.read_bags(tmp_path / "wells.txt")
    assert len(bags) == 24 and bags.instances[:, 0].tolist() == table["area"].tolist()
