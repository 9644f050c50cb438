"""One method's answers on the test bags."""

from dataclasses import dataclass

from milviz._utils.arrays import Array

STAGE, VARIANT, BASELINE, OWN = "ladder", "variant", "baseline", "your model"


@dataclass(frozen=True, eq=False)
class Method:
    """A bag is called positive when its score is above ``threshold``.

    Attributes
    ----------
    kind : `STAGE`, `VARIANT` (another form of MIKI), `BASELINE` or `OWN`.
    scores : (test bags,)
    part : for a stage, what it adds to the stage before.
    """

    name: str
    kind: str
    description: str
    scores: Array
    threshold: float = 0.5
    part: str = ""

    @property
    def calls(self) -> Array:
        return self.scores > self.threshold
