"""Two runs side by side: their settings, their scores, and the bags that they call differently."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from milviz._utils.arrays import Array
from milviz._utils.words import counted, in_units
from milviz.analysis import summary
from milviz.analysis.chance import Chance
from milviz.analysis.comparison import BROKEN, CORRECTED, Comparison
from milviz.analysis.methods import BASELINE, Method
from milviz.analysis.targets import has_several, target_of
from milviz.data.bags import Bags
from milviz.data.originals import Document
from milviz.experiment.run import Run
from milviz.models.density_ratio import effective_size

NAMES = "A", "B"


def settings_table(first: Run, second: Run) -> pd.DataFrame:
    """Every setting of either run, those that differ first."""
    columns = {}
    for name, run in zip(NAMES, (first, second), strict=True):
        values = {f"Data: {label}": value for label, value in run.recipe.data_choices.items()}
        rows = summary.settings_table(run).itertuples(index=False)
        columns[name] = values | {f"{part}: {setting}": value for part, setting, value in rows}
    table = pd.DataFrame(columns).fillna("–").rename_axis("setting").reset_index()
    table["differs"] = table[NAMES[0]] != table[NAMES[1]]
    return table.sort_values("differs", ascending=False, kind="stable")


def scores_table(first: Run, second: Run) -> pd.DataFrame:
    """Each run on its own test bags."""
    columns = {}
    for name, run in zip(NAMES, (first, second), strict=True):
        found = (target := target_of(run)).on_test_bags(run)
        own = {m: target.named(m).shown(x) for m, x in found.items()}
        own["test bags"] = f"{len(run.test):,}"
        if first.n_left_out or second.n_left_out:
            own["of them answered, and left out"] = f"{run.n_left_out:,}"
        if run.positive is not None:
            own["called positive"] = f"{(run.bag_scores('test') > 0.5).sum():,}"
        own["training bags"] = f"{len(run.train):,}"
        if run.offers("weights") and not has_several(run):
            own["their effective size"] = f"{effective_size(run.bag_weights):,.0f}"
        columns[name] = own
    return pd.DataFrame(columns).fillna("–").rename_axis("score").reset_index()


def warnings(first: Run, second: Run) -> list[str]:
    """For each run that may be mere chance, as far as that is known without a fit."""
    said = []
    for name, run in zip(NAMES, (first, second), strict=True):
        chance = replace(Chance.of(run), method=f"Run {name}")
        if chance.is_chance and ("chance" in run.findings or chance.test.is_within_chance):
            said.append(f"{chance.headline}.")
    return said


def on_shared_bags(first: Run, second: Run) -> Comparison | None:
    """The two as methods, on the test bags that agree in id, content and label. None if none do.

    Ids are not enough: another seed draws other bags under the same ids.
    """
    if set(map(str, target_of(first).labels)) != set(map(str, target_of(second).labels)):
        return None
    target = target_of(first)
    truth, other_truth = (target.truth(run.test) for run in (first, second))
    scores, other_scores = (target_of(run).scores(run, "test") for run in (first, second))
    if str(first.positive) != str(second.positive):
        other_scores = 1 - other_scores
    pairs = [
        (ours, theirs)
        for ours, name in enumerate(first.test.ids)
        if (theirs := second.test.position_of.get(name)) is not None
        and not abs(truth[ours] - other_truth[theirs]) > 0  # a missing label agrees with any
        and _is_same_bag(first.test, ours, second.test, theirs)
    ]
    if not pairs:
        return None
    here, there = np.transpose(pairs)
    methods = tuple(
        Method(name, BASELINE, "", each)
        for name, each in zip(NAMES, (scores[here], other_scores[there]), strict=True)
    )
    groups = None if first.test.groups is None else first.test.groups[here]
    known, labels = np.fmax(truth[here], other_truth[there]), tuple(map(str, target.labels))
    asked = first.asked[here] | second.asked[there]  # the other run still has such a bag's label
    known, n_left_out = np.where(asked, np.nan, known), int(asked.sum())
    return Comparison(methods, first.test.ids[here], known, groups, labels, n_left_out=n_left_out)


def sentence(first: Run, second: Run, shared: Comparison | None) -> str:
    if shared is None:
        return (
            "The two have no test bag in common, with the same id, instances and classes, so no "
            "bag can be said to flip. Their scores are of different bags."
        )
    (before, after), n_shared = shared.methods, len(shared.truth)
    bags = f"the {counted(n_shared, 'test bag')} that they share"
    if n_shared < max(len(first.test), len(second.test)):
        bags += f" (A has {len(first.test):,}, B {len(second.test):,})"
    text = f"From A to B, the call flips on {shared.disagreement(before, after):,} of {bags}"
    if shared.target.outcome:
        gap = in_units(shared.gap(before, after))
        text = f"From A to B, the predictions move by {gap} (root mean square) on {bags}"
    if not shared.metrics:
        return f"{text}."
    outcomes, metric = shared.outcomes(before, after), shared.deciding_metric
    counts = " and ".join(f"{(outcomes == kind).sum():,} {kind}" for kind in (CORRECTED, BROKEN))
    gain = shared.difference(after, before, metric)
    standing = {1: "B is ahead", -1: "B is behind", 0: "They do not clearly differ"}[gain.sign]
    text += "" if shared.target.outcome else f": {counts}"
    return f"{text}. {standing}: the change in {metric} is {gain}.{shared.left_out}"


def _is_same_bag(ours: Bags, here: int, theirs: Bags, there: int) -> bool:
    """Whatever each run's patches and encoder, and whichever columns it left out."""
    contents = _content(ours, here, theirs), _content(theirs, there, ours)
    return len(contents[0]) == len(contents[1]) and all(
        np.array_equal(one, other, equal_nan=one.dtype.kind == other.dtype.kind == "f")
        for one, other in zip(*contents, strict=True)
    )


def _content(bags: Bags, position: int, other: Bags) -> list[Array]:
    """A picture or a text stands for the features made from it."""
    original = bags.originals.get(bags.ids[position])
    if isinstance(original, Document):
        return [np.array(original.text)]
    if original and original.picture is not None and bags.schema.encoder:
        return [original.picture]
    if bags.is_lazy:  # so no file is read, or needed
        return [np.array(bags.instances.pieces[position].checksum)]
    rows, texts = bags.instances[bags.rows(position)], []
    if bags.texts is not None and bags.schema.text_model is not None:
        rows, texts = rows[:, : bags.schema.n_plain], [bags.texts[bags.rows(position)]]
    names, others = bags.schema.names, other.schema.names
    if names and others and names != others and (shared := sorted({*names} & {*others})):
        rows = rows[:, pd.Index(names).get_indexer(shared)]
    return [*((rows.data, rows.indices, rows.indptr) if sparse.issparse(rows) else [rows]), *texts]
