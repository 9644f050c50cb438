"""What the playground measures at each setting of the shift, and the settings that it offers."""

from dataclasses import replace
from typing import NamedTuple

from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted, two_places
from milviz.analysis import verdict
from milviz.analysis.ablation import UNADAPTED
from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import ANSWERS, STAGE, Method
from milviz.analysis.metrics import change_with_interval
from milviz.analysis.targets import target_of
from milviz.data.split import Shift, Split
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.models.miki import MIKI

PRESET_SAMPLE = "plane"
_EVEN = (25, 25, 25, 25)
PRESETS = {
    "MIKI wins": (
        Shift(strength=1.0, drift=1.0),
        "The test keys lie where training has few, and have moved. The test bags show MIKI where.",
    ),
    "It adds nothing": (
        Shift(strength=0.0),
        "Training and test are drawn alike, so there is nothing to adapt to.",
    ),
    "Few are positive": (
        Shift(train_mix=_EVEN, test_mix=_EVEN, test_positive_share=0.1, test_keys=4),
        "A tenth of the test bags are positive. MIKI estimates that, and does no harm.",
    ),
}
_MOST_INSTANCES, _MOST_VALUES = 10_000, 3_000_000  # that a fit follows a drag on


class Visit(NamedTuple):
    """A setting of the shift, and the test accuracy there."""

    shift: Shift
    adapted: float
    unadapted: float


def is_quick(dataset: Dataset) -> bool:
    rows = [bags.instances for bags in (dataset.bags, dataset.test) if bags is not None]
    n_instances, n_values = sum(each.shape[0] for each in rows), sum(each.size for each in rows)
    return n_instances <= _MOST_INSTANCES and n_values <= _MOST_VALUES


def fit_unadapted(
    dataset: Dataset, setup: Setup, split: Split, progress: Progress = silent
) -> MIKI:
    """It needs only the training bags, so one fit serves every shift that leaves them alone."""
    split, positive = design.two_classes(split, dataset, setup)
    return MIKI(positive_label=positive, **setup.settings).fit(split.train, progress=progress)


def compared(run: Run, unadapted: MIKI) -> Comparison:
    before = unadapted.predict_proba(run.test.without_labels())
    before = before if run.positive is None else before[:, run.classes.index(run.positive)]
    miki = Method(
        "MIKI", STAGE, "", target_of(run).scores(run, "test"), key=ANSWERS * run.is_taught
    )
    return Comparison.of(run, [Method(UNADAPTED, STAGE, "", before), miki])


def visit_of(run: Run, comparison: Comparison) -> Visit:
    before, after = (comparison.by_seed(m, "accuracy")[0] for m in comparison.methods)
    return Visit(run.setup.shift, after, before)


def sentence(comparison: Comparison, ablation: Comparison | None = None) -> str:
    """One seed gives the accuracies. Only the run's ``ablation`` gives a gain its interval."""
    (before, after), cause = comparison.methods, comparison.adaptation
    if not comparison.metrics:
        flipped = counted(comparison.disagreement(before, after), "test bag")
        unknown = "Without labels, accuracy is unknown."
        return f"{cause.capitalize()} changes the call on {flipped}. {unknown}"
    ours, theirs = (comparison.by_seed(m, "accuracy")[0] for m in (after, before))
    both = f"is {two_places(ours)} with {cause} and {two_places(theirs)} without"
    if (found := verdict.verdict(ablation or comparison)) == verdict.CHANCE:
        return f"MIKI is {found}: accuracy {both}."
    if found == verdict.CANNOT_TELL:
        return f"Too few labelled bags to tell: accuracy {both}."
    if ablation is None:
        return f"Accuracy {both}."
    metric = ablation.deciding_metric
    gain = ablation.difference(ablation.stages[-1], ablation.stages[0], metric)
    effect = f"makes {found}" if found == verdict.UNCLEAR else found
    named = "" if metric == "accuracy" else f"{metric} "
    return f"Accuracy {both}. {cause.capitalize()} {effect} ({named}{change_with_interval(gain)})."


def differ_only_in(name: str, one: Shift, other: Shift) -> bool:
    return replace(one, **{name: getattr(other, name)}) == other
