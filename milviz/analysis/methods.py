"""One method's answers on the test bags."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.metrics import calls_of

STAGE, VARIANT, BASELINE, OWN, RUN = "ablation", "variant", "baseline", "your model", "run"
# Keys of MIKI's forms. A stage's key is otherwise the setting that it switches on.
ANSWERS = "answers"
ALL_PARTS, WEIGHT_PARTS = "all_parts", ("weigh_instances", "weigh_bags")


@dataclass(frozen=True, eq=False)
class Method:
    """A bag is called positive when its score is above ``threshold``.

    Attributes
    ----------
    name, key : what it is shown as, and what code knows it by.
    kind : `STAGE` or `VARIANT` of MIKI, any other `RUN`, its opponent (`BASELINE`), or `OWN`.
    scores : (test bags,), or with several classes (test bags, classes), where the highest wins.
    part : for a stage, what it adds to the stage before.
    other_seeds : (seeds, test bags) the scores of the same method under further seeds.
    instance_scores : (test instances,) where the method scores instances; higher is more positive.
    """

    name: str
    kind: str
    description: str
    scores: Array
    threshold: float = 0.5
    part: str = ""
    other_seeds: Array | None = None
    instance_scores: Array | None = None
    key: str = ""

    @property
    def seeds(self) -> Array:
        """The scores under each seed, of which the first are ``scores``."""
        return np.stack([self.scores, *([] if self.other_seeds is None else self.other_seeds)])

    @property
    def calls(self) -> Array:
        return calls_of(self.scores, self.threshold)


@dataclass(frozen=True)
class Skipped:
    """A method that could not run."""

    name: str
    reason: str

    @property
    def sentence(self) -> str:
        return f"{self.name} was skipped. {self.reason}"
