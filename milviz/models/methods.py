"""The methods that a run may be of. A key is a flag's value, and is kept in saved runs."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from milviz.models.base import BagEstimator


@dataclass(frozen=True)
class Listed:
    place: str  # module:class, imported on first use

    @property
    def estimator(self) -> type["BagEstimator"]:
        return resolve_name(self.place)

    @property
    def title(self) -> str:
        return self.estimator.TITLE

    @property
    def description(self) -> str:
        return self.estimator.DESCRIPTION


class _Regressor(Listed):
    """The same method, in the words that hold for an outcome."""

    @property
    def title(self) -> str:
        return super().title.replace("logistic", "ridge")

    @property
    def description(self) -> str:
        return super().description.replace("An SVM", "Kernel ridge").replace("Logistic", "Ridge")


# These look at no instance.
BLIND = {
    "size": Listed("milviz.models.baselines.blind:Size"),
    "covariates": Listed("milviz.models.baselines.blind:Covariates"),
}
# These learn from the training bags alone.
BASELINES = {
    "mean-logistic": Listed("milviz.models.baselines.linear:MeanLogistic"),
    "max-logistic": Listed("milviz.models.baselines.linear:MaxLogistic"),
    "softmax": Listed("milviz.models.baselines.linear:SoftmaxPooling"),
    "attention": Listed("milviz.models.baselines.attention:GatedAttention"),
    "pooling": Listed("milviz.models.baselines.pooling:Pooling"),
    "MILES": Listed("milviz.models.baselines.miles:MILES"),
    "mi-SVM": Listed("milviz.models.baselines.mi_svm:MiSVM"),
    "no-graph": Listed("milviz.models.graphs:NoGraph"),
    "MIGraph": Listed("milviz.models.graphs:MIGraph"),
    "miGraph": Listed("milviz.models.graphs:miGraph"),
    **BLIND,
}
METHODS = {"MIKI": Listed("milviz.models.miki:MIKI"), **BASELINES}
AUTO = "auto"  # it chooses one of them
FITTED = METHODS | {AUTO: Listed("milviz.models.auto:Auto")}
GIVEN = "own"  # it fits nothing, and needs a table of scores
OF_RUNS = FITTED | {GIVEN: Listed("milviz.models.given:GivenScores")}
REGRESSORS: dict[str, Listed] = {AUTO: Listed("milviz.models.auto:AutoRegressor")} | {
    key: _Regressor(listed.place)
    for key, listed in BASELINES.items()
    if key not in ("MILES", "mi-SVM")
}
SHARED_SETTINGS = ("scaling", "fill_missing", "categorical", "random_state")  # all methods take


def listed_as(key: str, outcome: str | None) -> Listed:
    """One of `OF_RUNS`, as it is for classes, or for an outcome."""
    return REGRESSORS[key] if outcome and key in REGRESSORS else OF_RUNS[key]
