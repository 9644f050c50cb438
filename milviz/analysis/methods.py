"""One method's answers on the test bags."""

from dataclasses import dataclass

import numpy as np

from milviz._utils.arrays import Array

STAGE, VARIANT, BASELINE, OWN = "ablation", "variant", "baseline", "your model"
ALL_PARTS = "MIKI, every part on"


@dataclass(frozen=True, eq=False)
class Method:
    """A bag is called positive when its score is above ``threshold``.

    Attributes
    ----------
    kind : `STAGE`, `VARIANT` (another form of MIKI), `BASELINE` or `OWN`.
    scores : (test bags,)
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

    @property
    def seeds(self) -> Array:
        """(seeds, test bags), of which the first row is ``scores``."""
        return np.vstack([self.scores, *([] if self.other_seeds is None else self.other_seeds)])

    @property
    def calls(self) -> Array:
        return self.scores > self.threshold
