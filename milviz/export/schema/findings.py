"""The results of analyses that are kept with a run. The others are computed again."""

from milviz.analysis.chance import Chance
from milviz.analysis.comparison import Comparison
from milviz.analysis.contrast import Contrast
from milviz.analysis.methods import STAGE, Method
from milviz.analysis.shift.detection import Keys, ShiftTest
from milviz.analysis.shift.key_groups import ConceptShares
from milviz.analysis.structure import StructureComparison
from milviz.export.schema.parts import Record, Saved

SAVED_FINDINGS = ("held_out_scores", "chance", "shift", "ablation", "baselines", "structure")

TYPES = {
    "Chance": Saved(Chance, "sentence is_chance auc"),
    "ShiftTest": Saved(
        ShiftTest,
        "sentence p_value background_p_value size background_size train_keys test_keys concepts "
        "differences notes",
    ),
    "Keys": Saved(Keys, "rows bags scores concepts novelty n_compared"),
    "ConceptShares": Saved(ConceptShares, "names train_shares test_shares"),
    "Contrast": Saved(Contrast, "names effects means_a means_b is_share n_a n_b by_words"),
    "Comparison": Saved(Comparison, "methods bag_ids truth groups labels skipped notes"),
    "Method": Saved(
        Method,
        "name kind description scores threshold part",
        added={"other_seeds": None, "instance_scores": None},
    ),
    "StructureComparison": Saved(
        StructureComparison, "correct fold_accuracies majority notes", added={"units": None}
    ),
}


def from_format_1(record: Record) -> None:
    match record:
        case Record("Run", {"findings": {"ladder": _} as findings}):
            findings["ablation"] = findings.pop("ladder")
        case Record("Method", {"kind": "ladder", "name": name}):
            record.fields |= {"kind": STAGE, "name": name.replace("+ ", "Plus ")}
