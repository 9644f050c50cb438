"""The user's own model, as a table of bag scores or instance scores."""

import re

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.analysis.methods import OWN, Method
from milviz.data.bags import Bags
from milviz.io import read_table

NAME = "Your model"
_HEADERS = {
    "bag": ("bag", "bagid", "bagname", "id"),
    "score": ("score", "probability", "prob", "proba", "positiveness", "logit", "margin"),
    "instance": ("instance", "instanceid"),
    "side": ("side",),
}


def own_model(name: str, data: bytes, test: Bags) -> Method:
    """Match a file's rows to the test bags by id. Rows of other bags are passed over.

    With a row for each instance, a bag takes its top score. Scores that all lie in [0, 1] are
    probabilities, positive above 0.5; others are margins, positive above 0.
    """
    table = read_table(name, data)
    try:
        rows = _test_rows(_named_columns(table), test)
        bag_of_row = rows["bag"].map(test.position_of).to_numpy(int)
        values = _numbers(rows)
        is_per_instance = len(rows) > len(test) or "instance" in rows
        if is_per_instance:
            _check_instances(rows, bag_of_row, test)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    scores = np.full(len(test), -np.inf)
    np.maximum.at(scores, bag_of_row, values)
    threshold = 0.5 if values.min() >= 0 and values.max() <= 1 else 0.0
    source = "Each bag's top instance score" if is_per_instance else "Bag scores"
    description = f"{source} from {name}; positive above {threshold:g}."
    return Method(NAME, OWN, description, scores, threshold)


def _named_columns(table: pd.DataFrame) -> pd.DataFrame:
    plain = {re.sub(r"[\s_.-]", "", header.lower()): header for header in table.columns}
    found = {
        role: plain[spelt[0]]
        for role, spellings in _HEADERS.items()
        if (spelt := [spelling for spelling in spellings if spelling in plain])
    }
    lacking = [role for role in ("bag", "score") if role not in found]
    others = [header for header in table.columns if header not in found.values()]
    if lacking and len(others) != len(lacking):
        raise InputError(
            f"The columns are {listing(table.columns)}. Name the one with the bags' ids 'bag', "
            "and the one with your model's scores 'score'."
        )
    found |= dict(zip(lacking, others, strict=False))
    return pd.DataFrame({role: table[header] for role, header in found.items()})


def _test_rows(table: pd.DataFrame, test: Bags) -> pd.DataFrame:
    if "side" in table and (table["side"] == "test").any():
        table = table[table["side"] == "test"]  # two files may use the same ids
    listed = set(table["bag"])
    if absent := [bag for bag in test.ids if bag not in listed]:
        raise InputError(
            f"There is no score for {len(absent):,} of the {len(test):,} test bags: "
            f"{listing(absent, 3)}. The file's ids are {listing(table['bag'].unique(), 3)}."
        )
    return table[table["bag"].isin(test.ids)]


def _numbers(rows: pd.DataFrame) -> Array:
    values = pd.to_numeric(rows["score"], errors="coerce").to_numpy(float)
    if not np.isfinite(values).all():
        first = rows.iloc[int(np.isfinite(values).argmin())]
        raise InputError(
            f"The score of bag {first['bag']} is {first['score']!r}, which is not a finite number."
        )
    return values


def _check_instances(rows: pd.DataFrame, bag_of_row: Array, test: Bags) -> None:
    counts = np.bincount(bag_of_row, minlength=len(test))
    if (counts != test.sizes).any():
        bag = int((counts != test.sizes).argmax())
        raise InputError(
            f"The rows of bag {test.ids[bag]} ({counts[bag]:,}) do not match its instances "
            f"({test.sizes[bag]:,}). Give one row for each bag, or one for each instance."
        )
    if "instance" in rows and test.instance_ids is not None:
        listed = set(zip(bag_of_row, rows["instance"], strict=True))
        for bag, instance in zip(test.bag_of_instance, test.instance_ids, strict=True):
            if (bag, instance) not in listed:
                raise InputError(
                    f"There is no score for instance {instance} of bag {test.ids[bag]}."
                )
