"""Methods that do not adapt, each tuned on the training bags alone."""

from dataclasses import dataclass
from typing import Any

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.threads import own_threads
from milviz.analysis.methods import BASELINE, Method
from milviz.experiment.run import Run
from milviz.models.baselines.mi_svm import MiSVM
from milviz.models.baselines.miles import MILES
from milviz.models.baselines.pooling import Pooling
from milviz.models.graphs import MIGraph, NoGraph, miGraph

MOST_GRAPH_PAIRS = 100_000_000  # of instances within bags; each may be an edge of MIGraph's


@dataclass(frozen=True)
class Baseline:
    title: str
    description: str
    estimator: Any


# The keys are the names that the command line takes.
BASELINES = {
    "pooling": Baseline("Mean-and-max pooling", "An SVM on each feature's mean and max.", Pooling),
    "MILES": Baseline("MILES", "A sparse SVM on similarity to every training instance.", MILES),
    "mi-SVM": Baseline("mi-SVM", "An instance SVM that relabels positive bags.", MiSVM),
    "no-graph": Baseline("Kernel with no graph", "An SVM on all pairs of instances.", NoGraph),
    "MIGraph": Baseline("MIGraph", "An SVM on the nodes and edges of ε-graphs.", MIGraph),
    "miGraph": Baseline("miGraph", "An SVM in which a clique counts once.", miGraph),
}
_SHARED_SETTINGS = ("scaling", "categorical", "fill_missing", "random_state")


@own_threads()
def fit_baseline(key: str, run: Run, progress: Progress = silent) -> tuple[Method, tuple[str, ...]]:
    """A baseline's scores and notes on the run's split. `InputError` says why it cannot run."""
    baseline, train = BASELINES[key], run.split.train
    pairs = int(train.sizes @ train.sizes)
    if baseline.estimator is MIGraph and pairs > MOST_GRAPH_PAIRS:
        raise InputError(
            f"The training bags hold {pairs:,} pairs of instances, and it would take too long on "
            f"more than {MOST_GRAPH_PAIRS:,}."
        )
    progress(0, "Starting")
    model = baseline.estimator(**{name: getattr(run.model, name) for name in _SHARED_SETTINGS})
    model.fit(train, run.truth(train) == 1, progress=part_of(progress, 0, 0.9))
    progress(0.9, "Scoring the test bags")
    scores = model.decision_function(run.split.test.without_labels())
    return Method(baseline.title, BASELINE, baseline.description, scores, 0.0), model.notes_
