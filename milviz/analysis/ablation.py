"""MIKI built up one adaptive part at a time, and its other forms."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.base import clone

from milviz._utils.arrays import Array
from milviz._utils.progress import Progress, silent
from milviz.analysis.methods import STAGE, VARIANT, Method
from milviz.analysis.verdict import in_words
from milviz.data.split import Split
from milviz.models.miki import MIKI

# In the ablation's order. The weights come last, so that one stage is MIKI without them.
PARTS = {
    "use_test_prototypes": "test prototypes",
    "self_training": "self-training",
    "weigh_instances": "instance weights",
    "weigh_bags": "bag weights",
}
WEIGHTS = ("weigh_instances", "weigh_bags")
UNADAPTED = "Training prototypes only"
ALL_PARTS = "MIKI, every part on"
TRUE_WEIGHTS = "MIKI, true bag weights"
PUBLISHED = "MIKI as published"


@dataclass(frozen=True)
class Recipe:
    """How one row differs from the run's own model."""

    name: str
    kind: str
    description: str
    changes: dict[str, Any] = field(default_factory=dict)
    part: str = ""
    sees_test: bool = True
    has_true_weights: bool = False

    @property
    def is_the_run(self) -> bool:
        return self.sees_test and not self.changes and not self.has_true_weights

    def method(self, scores: Array) -> Method:
        return Method(self.name, self.kind, self.description, scores, part=self.part)


def recipes(model: MIKI, split: Split) -> list[Recipe]:
    """The stages, of which the last is the model itself, then the variants."""
    offered = [part for part in PARTS if not (model.published and part == "self_training")]
    on = [part for part in offered if getattr(model, part)]
    rows = [Recipe(UNADAPTED, STAGE, "Fitted without the test bags.", sees_test=False)]
    for i, part in enumerate(on):
        later = on[i + 1 :]
        is_unweighted = part not in WEIGHTS and set(later) <= set(WEIGHTS)
        mark = " (MIKI)" if not later else " (weights off)" if is_unweighted else ""
        used = f"Sees the test bags, and uses {_names(on[: i + 1])}."
        changes = dict.fromkeys(later, False)
        rows.append(Recipe(f"+ {PARTS[part]}{mark}", STAGE, used, changes, PARTS[part]))
    if not on:
        used = "Sees the test bags, but only to build its kernel: every part is off."
        rows.append(Recipe("MIKI, every part off", STAGE, used, part="seeing the test bags"))
    if off := [part for part in offered if part not in on]:
        used = f"Also uses {_names(off)}, which this run has switched off."
        rows.append(Recipe(ALL_PARTS, VARIANT, used, dict.fromkeys(off, True)))
    if split.true_weights is not None:
        used = "The sample's own p_test / p_train stands in for the estimated bag weights."
        rows.append(Recipe(TRUE_WEIGHTS, VARIANT, used, has_true_weights=True))
    if not model.published:
        used = "The published algorithm with all its parts, and this run's other settings."
        changes = dict.fromkeys((*PARTS, "published"), True)
        rows.append(Recipe(PUBLISHED, VARIANT, used, changes))
    return rows


def refit(model: MIKI, split: Split, recipe: Recipe, progress: Progress = silent) -> Array:
    """Each test bag's probability of being positive, from a changed copy of the model."""
    test = split.test.without_labels()
    copy = clone(model).set_params(**recipe.changes)
    copy.fit(
        split.train,
        test_bags=test if recipe.sees_test else None,
        sample_weight=split.true_weights if recipe.has_true_weights else None,
        progress=progress,
    )
    return copy.predict_proba(test)[:, copy.classes_.tolist().index(copy.positive_label_)]


def _names(parts: list[str]) -> str:
    return in_words([PARTS[part] for part in parts])
