"""Every table of a run that is exported, by the name of its file."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from milviz.analysis import key_features, summary
from milviz.analysis.class_errors import ClassErrors
from milviz.analysis.findings import finding
from milviz.analysis.instance_scores import InstanceScores
from milviz.analysis.targets import has_several, key_views
from milviz.data.labels import labels_of
from milviz.experiment.run import Run
from milviz.experiment.tables import tables_of

FOUND = ("keys", "instance_metrics")


def found_tables(run: Run) -> dict[str, Callable[[], pd.DataFrame]]:
    """Those of `FOUND` that it has. They go by the verdict on chance, and any baselines so far."""
    tables: dict[str, Callable[[], pd.DataFrame]] = {}
    if not (run.absent_features or run.train.outcome):
        tables["keys"] = partial(_keys, run)
    if (instances := InstanceScores.of(run, run.findings.get("baselines"))).is_measurable:
        tables["instance_metrics"] = instances.metrics_table
    return tables


def _keys(run: Run) -> pd.DataFrame:
    tables = [key_features.table(view, finding(view, "key features")) for view in key_views(run)]
    if not has_several(run):
        return tables[0]
    return pd.concat(tables, keys=run.key_classes, names=["class"]).reset_index("class")


def all_tables(run: Run) -> dict[str, Callable[[], pd.DataFrame]]:
    tables: dict[str, Callable[[], pd.DataFrame]] = {
        name: partial(table, run) for name, table in tables_of(run).items()
    }
    if comparison := run.findings.get("baselines"):
        tables["results"] = comparison.summary_table
    if has_several(run) and pd.notna(labels_of(run.test)).any():
        tables["classes"] = ClassErrors.of(run).table
    return tables | found_tables(run) | {"settings": partial(summary.settings_table, run)}
