"""Runs and workspaces of formats 1 to 4."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from milviz.analysis.chance import Chance
from milviz.data.order import arranged
from milviz.data.originals import Tiling
from milviz.experiment import design
from milviz.experiment.run import Run
from milviz.export.schema.record import Record
from milviz.models.extent import Extent, OtherUnits

_OF_MIKI = "expected_positive_share max_bag_size max_bag_size_ extent_ balance_ key_cut_"
_SPARSE_LAYOUTS = ("SVMlight text", "MI-SVM text", "sparse MILL text")
# Fields that a file of format 2 may lack, and what stands for them.
_LACKED: dict[str, dict[str, Any]] = {
    "Bags": {"sites": None, "originals": {}},
    "FileBags": {"sites": None, "originals": {}},
    "SmallRows": {"were_in_memory": True},
    "Schema": {"encoder": None},
    "Photograph": {"in_microns": False},
    "Dataset": {"test_name": "", "test_reading": {}},
    "Setup": {"test_site": None, "method": "MIKI", "scores": None},
    "Split": {"renames": {}},
    "MIKI": dict.fromkeys([*_OF_MIKI.split(), "test_distances_"]) | {"estimator": "MIKI"},
    "FeatureSpace": {"limit": None},
    "InstanceModel": {"linear_part": None, "single": None},
}
# From format 3 on no class is named, so each is known by a field that it alone has.
_ADDED_IN_5: dict[str, dict[str, Any]] = {
    "model_folder": {"mpp": None},
    "in_microns": {"tiling": Tiling(), "slide": None},
    "own_split": {"answers": (), "uses_instance_labels": False},
    "test_positive_share": {"test_class_mix": None},
    "instance_labels": {"outcome": None},
    "n_features_in_": {"units_": None},
    "bar": {"name": "AUC"},
    "bag_ids": {"n_left_out": 0},
    "reference_": {"trend_": None},
}
_ADDED_IN_4: dict[str, dict[str, Any]] = {
    "n_columns": {"cell_reading": None},
    "idf": {"knows_scripts": False},
    "model_folder": {"is_rounded": True},
}


def from_format_4(record: Record) -> None:
    _add(record, _ADDED_IN_5)


def from_format_3(record: Record) -> None:
    _add(record, _ADDED_IN_4)


def _add(record: Record, added: dict[str, dict[str, Any]]) -> None:
    for own in added.keys() & record.fields:
        record.fields |= deepcopy(added[own])


def from_format_2(record: Record) -> None:
    record.fields = deepcopy(_LACKED.get(record.type, {})) | record.fields
    if record.type == "Origin":  # it had these only in its layout's words
        layout, from_zero, _ = record.fields["layout"].partition(", indices from 0")
        record.fields |= {
            "first_index": int(not from_zero) if layout in _SPARSE_LAYOUTS else None,
            "is_bag_by_bag": layout.endswith("for each bag"),
        }
    if record.type == "Run":
        model = record.fields["model"].fields
        record.fields |= {
            "positive": model["positive_label_"],
            "calibration": None,
            "positiveness": model["rounds_"][-1].fields["scores"],
            "test_distances": model["test_distances_"],
        }


def completed(run: Run) -> Run:
    """With what an earlier file lacks, as far as the run itself tells it."""
    if "chance" in run.findings and run.findings["chance"] is None:
        run.findings["chance"] = Chance.of(run)
    usual = " + ".join(map(str, design.positive_classes(run.dataset, run.setup)))
    if not run.setup.positive and run.positive is not None and usual != str(run.positive):
        # It was guessed otherwise, or merged from several classes that are now all predicted.
        name, classes = str(run.positive), list(map(str, design.classes_of(run.dataset)))
        merged = (
            [name] if name in classes else [c for c in classes if f" + {c} + " in f" + {name} + "]
        )
        run = replace(run, setup=replace(run.setup, positive=tuple(merged)))
    if run.test_distances is not None:
        return run
    model, distances = run.miki, np.full(len(run.test), np.nan)
    if not (run.train.is_lazy or run.test.is_lazy):
        size = model.max_bag_size_
        model.extent_ = Extent.fit(arranged(run.train, None, size).bags, model.space_, size)
        with suppress(OtherUnits):
            distances = model.extent_.distances(run.test)
    model.test_distances_ = distances
    return replace(run, test_distances=distances)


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
