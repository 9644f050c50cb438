"""The tables of a run that are exported."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array, stack_rows, to_dense
from milviz.data.labels import labels_of
from milviz.experiment.run import OFFERS, Run
from milviz.io.writing import feature_frame


def prototypes(run: Run) -> pd.DataFrame:
    """A row for each prototype, in the order of ``prototypes_``; the index is its row."""
    return run.instances.iloc[run.prototypes.rows].drop(columns="prototype").assign(method=run.form)


def prototypes_with_features(run: Run) -> pd.DataFrame:
    """In the file's names and units. Of sparse features, only those that some prototype has."""
    table = prototypes(run)
    if run.absent_features:
        return table
    rows, train = np.sort(table.index.unique()), run.train
    is_test = rows >= train.n_instances
    parts = train.instances[rows[~is_test]], run.test.instances[rows[is_test] - train.n_instances]
    values, kept = stack_rows(parts), np.arange(train.n_features)
    if train.is_sparse:
        kept = np.union1d(values.nonzero()[1], list(train.schema.categories)).astype(int)
    categories = {int(np.searchsorted(kept, j)): own for j, own in train.schema.categories.items()}
    features = feature_frame(to_dense(values[:, kept]).astype(float), categories).set_index(rows)
    names = np.array(train.feature_names, dtype=object)[kept]
    features.columns = pd.Index([f"{name} (yours)" if name in table else name for name in names])
    return pd.concat([table, features.loc[table.index]], axis=1)


def bag_weights(run: Run) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "bag": run.train.ids,
            "label": labels_of(run.train),
            "weight": run.bag_weights,
            "density ratio W0": run.miki.density_ratios_,
            "largest instance weight": run.miki.instance_factors_,
            "method": run.form,
        }
    )


def of_each_class(table: Callable[[Run], pd.DataFrame]) -> Callable[[Run], pd.DataFrame]:
    """With several classes: the rows of each one that has keys, and a column that names it."""

    def joined(run: Run) -> pd.DataFrame:
        if len(run.classes) < 3:
            return table(run)
        parts = [table(run.in_view(c)).assign(**{"class in view": c}) for c in run.key_classes]
        return pd.concat(parts)

    return joined


def _with_asked(table: pd.DataFrame, asked: Array) -> pd.DataFrame:
    """So that whoever measures from the file can leave those rows out too."""
    return table.assign(answered=asked) if asked.any() else table


TABLES: dict[str, Callable[[Run], pd.DataFrame]] = {
    "predictions": lambda run: _with_asked(run.predict(), run.asked),
    "scores": lambda run: _with_asked(run.instances.assign(method=run.form), ~run.is_measured),
    "prototypes": of_each_class(prototypes_with_features),
    "weights": of_each_class(bag_weights),
}


def tables_of(run: Run) -> dict[str, Callable[[Run], pd.DataFrame]]:
    return {name: table for name, table in TABLES.items() if name not in OFFERS or run.offers(name)}
