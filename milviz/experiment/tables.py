"""The tables of a run that are exported."""

from collections.abc import Callable

import pandas as pd

from milviz.experiment.frames import labels_of
from milviz.experiment.run import Run


def prototypes(run: Run) -> pd.DataFrame:
    """A row for each prototype, in the order of ``prototypes_``; the index is its row."""
    return run.instances.iloc[run.prototypes.rows].drop(columns="prototype").assign(method=run.form)


def bag_weights(run: Run) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "bag": run.train.ids,
            "label": labels_of(run.train),
            "weight": run.bag_weights,
            "density ratio W0": run.density_ratios,
            "largest instance weight": run.instance_factors,
            "method": run.form,
        }
    )


TABLES: dict[str, Callable[[Run], pd.DataFrame]] = {
    "predictions": lambda run: run.predict(),
    "scores": lambda run: run.instances.assign(method=run.form),
    "prototypes": prototypes,
    "weights": bag_weights,
}
