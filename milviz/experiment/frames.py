"""Bags and instances as rows of a table, under the user's own ids."""

from typing import Any

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.labels import labels_of
from milviz.data.split import Split
from milviz.experiment.concepts import miki_concept_names
from milviz.models.miki.rounds import Round

CONCEPT_NAME, DISTANCE = "sub-concept name", "distance from training"
IDS = ["side", "bag", "instance"]  # the columns that name an instance


def predictions(bags: Bags, calls: Array, scores: Array, positiveness: Array) -> pd.DataFrame:
    """A row for each bag. ``score`` is the probability of the positive class."""
    tops = bags.bag_argmax(positiveness)
    table = {"bag": bags.ids, "prediction": calls, "score": scores}
    if bags.labels is not None:
        table["label"] = labels_of(bags)
    table |= {"top instance": bags.instance_names[tops], "its positiveness": positiveness[tops]}
    return pd.DataFrame(table)


def miki_columns(split: Split, last: Round, prototype_rows: Array) -> dict[str, Any]:
    """What MIKI knows of each instance, beside its positiveness."""
    names = miki_concept_names(split, prototype_rows, last.concepts).astype(object)[last.concepts]
    is_key = (last.scores > 0) | np.isin(np.arange(len(names)), last.candidates)
    return {
        "sub-concept": last.concepts,
        "prototype": np.isin(np.arange(len(last.scores)), prototype_rows),
        "weight": pd.Series(last.instance_weights).replace(0, np.nan),  # off the shortlist
        CONCEPT_NAME: np.where(is_key, names, ""),
    }


def instance_table(split: Split, results: dict[str, Any] | None = None) -> pd.DataFrame:
    """Each instance's ids, then any results, then whatever the data has for display."""
    sides = split.sides
    table = pd.concat([_identities(side, bags) for side, bags in sides.items()], ignore_index=True)
    table = table.assign(**results or {})
    shown = pd.concat([_display(bags, table.columns) for bags in sides.values()], ignore_index=True)
    return table.join(shown)


def _identities(side: str, bags: Bags) -> pd.DataFrame:
    owners = bags.bag_of_instance
    return pd.DataFrame(
        {
            "side": side,
            "bag": bags.ids[owners],
            "instance": bags.instance_names,
            "bag label": labels_of(bags)[owners],
        }
    )


def _display(bags: Bags, taken: pd.Index) -> pd.DataFrame:
    ours = {"text": bags.texts, "true key": bags.instance_labels}
    if bags.coordinates is not None:
        ours |= {"x": bags.coordinates[:, 0], "y": bags.coordinates[:, 1]}
    columns = {name: values for name, values in ours.items() if values is not None}
    for name, values in bags.columns.items():
        columns[f"{name} (yours)" if name in taken or name in ours else name] = values
    return pd.DataFrame(columns, index=range(bags.n_instances))
