"""A run, and its fitted MIKI."""

from typing import Any

from milviz.data.features import FeatureSpace, ValueShares
from milviz.experiment.run import Run
from milviz.export.schema.parts import Record, Saved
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

TYPES = {
    "Run": Saved(Run, "dataset setup split model contributions versions findings"),
    "MIKI": Saved(
        MIKI,
        f"{_SETTINGS} {_FITTED}",
        added=dict.fromkeys(("expected_positive_share", "max_bag_size", "max_bag_size_")),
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
    "KernelSum": Saved(KernelSum, "landmarks gamma coef"),
    "BagClassifier": Saved(BagClassifier, "ceilings views offset"),
    "View": Saved(View, "name machine threshold weight"),
}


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
