"""Which kind of run some data and choices give."""

from milviz._utils.progress import Progress, silent
from milviz.data.labels import labels_of
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.experiment.several import SeveralClassRun


def kind_of_run(dataset: Dataset, setup: Setup, split: Split) -> type[Run]:
    if design.predicted_outcome(dataset, setup):
        return OutcomeRun
    is_several = design.predicts_all(dataset, setup) and len(set(labels_of(split.train))) > 2
    return SeveralClassRun if is_several else Run


def fitted_run(
    dataset: Dataset, setup: Setup, split: Split | None = None, progress: Progress = silent
) -> Run:
    """``split`` saves making it again."""
    split = split or design.make_split(dataset, setup)
    return kind_of_run(dataset, setup, split).fit(dataset, setup, split, progress)
