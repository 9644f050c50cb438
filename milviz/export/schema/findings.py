"""The results of analyses that are kept with a run. The others are computed again."""

import re
from typing import Any

import numpy as np

from milviz.analysis.chance import Chance
from milviz.analysis.comparison import Comparison
from milviz.analysis.learning import Stage
from milviz.analysis.methods import STAGE
from milviz.analysis.shift.detection import ShiftTest
from milviz.analysis.structure import StructureComparison
from milviz.export.schema.record import Record
from milviz.models.auto import Choice

SAVED_FINDINGS = (
    "held_out_scores",
    "chance",
    "shift",
    "ablation",
    "baselines",
    "structure",
    "choice",
    "earlier fits",
)
KINDS = (Choice, Chance, ShiftTest, Comparison, StructureComparison, Stage)

# Formats 1 and 2 knew methods by these words alone: a stage's part, or any other's name.
_KEYS = {
    "Training prototypes only": "unadapted",
    "the threshold": "threshold",
    "test prototypes": "use_test_prototypes",
    "self-training": "self_training",
    "instance weights": "weigh_instances",
    "bag weights": "weigh_bags",
    "MIKI, every part on": "all_parts",
    "MIKI, true bag weights": "true_weights",
    "MIKI as published": "published",
    "Mean-pooled logistic": "mean-logistic",
    "Max-pooled logistic": "max-logistic",
    "Softmax pooling": "softmax",
    "Gated attention": "attention",
    "Mean-and-max pooling": "pooling",
    "Kernel with no graph": "no-graph",
}


def from_format_1(record: Record) -> None:
    match record:
        case Record("Run", {"findings": {"ladder": _} as findings}):
            findings["ablation"] = findings.pop("ladder")
        case Record("Method", {"kind": "ladder", "name": name}):
            record.fields |= {"kind": STAGE, "name": name.replace("+ ", "Plus ")}


def from_format_2(record: Record) -> None:
    fields = record.fields
    match record.type:
        case "Run" if "chance" in fields["findings"]:
            fields["findings"]["chance"] = None  # a sentence; `completed` has the run to count on
        case "Method":
            words = fields["part"] or fields["name"]
            lacked = {"other_seeds": None, "instance_scores": None, "key": _KEYS.get(words, words)}
            record.fields = lacked | fields
        case "Comparison":
            fields["held_out"] = Record("", {"auc": np.nan, "bar": np.nan})
            fields["skipped"] = {
                _KEYS.get(name, name): Record("", {"name": name, "reason": reason})
                for name, reason in fields["skipped"].items()
            }
        case "ShiftTest":
            fields |= _said_of_shift(fields.pop("sentence"), np.isnan(fields["p_value"]))
        case "StructureComparison":
            fields.setdefault("units", None)


def _said_of_shift(sentence: str, is_short: bool) -> dict[str, Any]:
    """These formats kept some of a shift test only as its sentence."""
    shortage, auc = None, np.nan
    if is_short:
        of = "teaching bags" if "teach" in sentence else "bags"
        of = "candidates" if "candidates" in sentence else of
        counts = [int(count) for count in re.findall(r"\d+", sentence.replace(",", ""))]
        ours, theirs = (0, 0) if of == "teaching bags" else counts[-2:]
        shortage = Record("", {"of": of, "n_training": ours, "n_test": theirs})
    elif blind := re.search(r"held-out AUC (\d\.\d+)", sentence):
        auc = float(blind[1])
    scorer = Record("", {"auc": auc, "bar": auc})  # of the bar it said only that it was not passed
    return {"shortage": shortage, "scorer": scorer, "is_thin": "just has fewer" in sentence}
