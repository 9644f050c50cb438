"""A run, and its fitted MIKI."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from milviz.data.features import FeatureSpace, ValueShares
from milviz.data.order import arranged
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.export.schema.parts import Record, Saved
from milviz.models.balance import Balance
from milviz.models.contrast import KeyDirections
from milviz.models.extent import Extent, OtherUnits
from milviz.models.miki.classifier import BagClassifier, View
from milviz.models.miki.estimator import MIKI
from milviz.models.miki.instance_model import InstanceModel, SingleInstance
from milviz.models.miki.kernel_machine import KernelSum
from milviz.models.miki.negative_distance import NegativeDistance
from milviz.models.miki.prototypes import PrototypeOrigins
from milviz.models.miki.rounds import Round

_SETTINGS = (
    "n_concepts n_rounds start n_train_prototypes n_test_prototypes use_test_prototypes "
    "weigh_instances weigh_bags self_training use_whole_bag relative max_weight gamma C "
    "max_landmarks published positive_label scaling categorical fill_missing random_state"
)
_FITTED = (
    "start_ start_scores_ rounds_ instance_model_ prototypes_ prototype_origins_ gamma_ embedding_ "
    "density_ratios_ instance_factors_ bag_weights_ classifier_ space_ n_features_in_ notes_ "
    "classes_ positive_label_"
)
_ADDED = (
    "expected_positive_share max_bag_size max_bag_size_ extent_ test_distances_ balance_ key_cut_"
)

TYPES = {
    "Run": Saved(Run, "dataset setup split model contributions versions findings"),
    "MIKI": Saved(
        MIKI,
        f"{_SETTINGS} {_FITTED}",
        added=dict.fromkeys(_ADDED.split()),
    ),
    "Extent": Saved(
        Extent, "space size reference reach spread magnitudes bag_bar column_bars is_signed"
    ),
    "FeatureSpace": Saved(
        FeatureSpace,
        "schema scaling numeric centre factor vdm fill is_sparse",
        added={"limit": None},
    ),
    "ValueShares": Saved(ValueShares, "column values shares"),
    "Round": Saved(Round, "labels scores concepts candidates instance_weights"),
    "PrototypeOrigins": Saved(PrototypeOrigins, "rows is_test bags places concepts scores"),
    "InstanceModel": Saved(
        InstanceModel,
        "kernel_part negative_distance slope intercept",
        added={"linear_part": None, "single": None},
    ),
    "SingleInstance": Saved(SingleInstance, "threshold spread typical share"),
    "NegativeDistance": Saved(NegativeDistance, "reference owners mean spread"),
    "KeyDirections": Saved(KeyDirections, "centre directions"),
    "Balance": Saved(Balance, "share low high can_tell"),
    "KernelSum": Saved(KernelSum, "landmarks gamma coef"),
    "BagClassifier": Saved(BagClassifier, "ceilings views offset"),
    "View": Saved(View, "name machine threshold weight"),
}


def completed(run: Run) -> Run:
    """With what a file of an earlier release lacks, as far as the run itself tells it."""
    model = run.model
    usual = " + ".join(map(str, design.positive_classes(run.dataset, run.setup)))
    if not run.setup.positive and usual != str(run.positive):
        run = replace(run, setup=replace(run.setup, positive=(str(run.positive),)))
    if model.extent_ is None and not (run.train.is_lazy or run.test.is_lazy):
        size = model.max_bag_size_
        model.extent_ = Extent.fit(arranged(run.train, None, size).bags, model.space_, size)
        with suppress(OtherUnits):
            model.test_distances_ = model.extent_.distances(run.test)
    if model.test_distances_ is None:
        model.test_distances_ = np.full(len(run.test), np.nan)
    return run


def from_format_1(record: Record) -> None:
    match record.type:
        case "Remoteness":
            record.type = "NegativeDistance"
        case "InstanceModel":
            record.rename(remoteness="negative_distance")
        case "BagClassifier":
            old = record.fields
            record.fields = {"ceilings": old["ceilings"], "views": _views(old), "offset": 0.0}


def _views(old: dict[str, Any]) -> tuple[Record, ...]:
    """Format 1 had exactly three views, with their weights in three factors."""
    first, last = old["on_embedding"].fields, old["on_directions"].fields
    columns = {
        "name": ("prototypes", "top instance", "whole bag"),
        "machine": (first["kernel_part"], None, last["kernel_part"]),
        "threshold": (-first["intercept"], old["top_threshold"], -last["intercept"]),
        "weight": (old["slope"] * old["shares"] / old["spreads"]).tolist(),
    }
    return tuple(Record("View", {key: row[i] for key, row in columns.items()}) for i in range(3))
