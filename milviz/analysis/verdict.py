"""A comparison's findings, in words."""

from itertools import pairwise

import numpy as np

from milviz._utils.words import counted, two_places
from milviz.analysis.bootstrap import LEAST_UNITS
from milviz.analysis.comparison import BROKEN, CORRECTED, FLIPPED, Comparison
from milviz.analysis.methods import BASELINE, WEIGHT_PARTS, Method
from milviz.analysis.metrics import Interval, Skill, calls_of, change, change_with_interval

HELPS, HURTS, UNCLEAR, CANNOT_TELL = "helps", "hurts", "no clear difference", "cannot tell"
CHANCE = "no better than chance"


def verdict(comparison: Comparison) -> str:
    """MIKI against itself without the test bags."""
    if not comparison.metrics or np.isnan((gain := _gain(comparison)).low):
        return CANNOT_TELL
    if comparison.are_at_chance(*comparison.ends):
        return CHANCE if comparison.is_blind else CANNOT_TELL
    return {1: HELPS, -1: HURTS, 0: UNCLEAR}[gain.sign]


def ablation_sentence(comparison: Comparison) -> str:
    if (found := verdict(comparison)) == CANNOT_TELL:
        return _without_evidence(comparison)
    if found == CHANCE:
        return _at_chance(comparison)
    gain, metric = _gain(comparison), comparison.deciding_metric
    n_known, n_bags = int(comparison.is_labelled.sum()), len(comparison.truth)
    scope = f" on the {n_known:,} of {n_bags:,} test bags with labels"
    scope *= n_known + comparison.n_left_out < n_bags
    return (
        f"MIKI {'makes ' * (found == UNCLEAR)}{found}{scope}: {_both(comparison, metric)} "
        f"({change_with_interval(gain)}); {_which_part(comparison, gain.sign)}."
        f"{_over_seeds(comparison)}{comparison.left_out}"
    )


def baseline_sentence(comparison: Comparison, metric: str | None = None) -> str:
    """The run against the best baseline by ``metric``, or without labels the least like it."""
    baselines, metric = comparison.of_kind(BASELINE), metric or comparison.deciding_metric
    noun = "baseline" if comparison.stages else "other method"
    if not baselines:
        return f"No {noun} was fitted."
    if not comparison.metrics and comparison.target.outcome:
        return "Without test labels milviz cannot tell which is better. Cross-validation can."
    if not comparison.metrics:
        other = max(baselines, key=lambda b: comparison.disagreement(b, comparison.main))
        return _against(comparison, other, f"the {noun} least like it, {other.name}", metric)
    best = comparison.best_baseline(metric)
    return _against(comparison, best, f"the best {noun}, {best.name}", metric)


def on_baselines(comparison: Comparison) -> str:
    said = (
        "Every baseline is tuned by cross-validation on the training bags, with this run's scaling."
    )
    if any(method.key == "MIKI" for method in comparison.of_kind(BASELINE)):
        said += " MIKI has its default settings, and alone adapts to the test bags."
    else:
        said += " None of them adapts to the test bags."
    if comparison.metrics:
        said += " The best one is picked by its test result, which favours it a little."
    return said


def own_sentence(comparison: Comparison, own: Method, metric: str | None = None) -> str:
    """The run must not win because the user's scores are those of the other class."""
    said = _against(comparison, own, "your model", metric or comparison.deciding_metric)
    backwards = comparison.target.ranking(comparison.truth, -own.scores, comparison.groups)
    if backwards.skill is Skill.BETTER and len(comparison.labels) == 2:
        positive = comparison.labels[1]
        said += f" But your scores rank the bags backwards: a higher one must mean “{positive}”."
    return said


def ranking_sentence(comparison: Comparison) -> str:
    if not comparison.stages:
        if comparison.of_kind(BASELINE):
            return baseline_sentence(comparison, "AUC")
        auc = comparison.estimate(comparison.main, "AUC")
        return f"{comparison.title} ranks the test bags with an AUC of {auc}."
    if (found := verdict(comparison)) == CANNOT_TELL:
        return f"{_reason(comparison)} this may be chance: {_both(comparison, 'AUC')}."
    if found == CHANCE:
        return _at_chance(comparison)
    gain = comparison.difference(comparison.main, comparison.stages[0], "AUC")
    effect = {1: "improves", -1: "worsens", 0: "does not clearly change"}[gain.sign]
    gap = change_with_interval(gain)
    cause = comparison.adaptation.capitalize()
    return f"{cause} {effect} the ranking of bags: {_both(comparison, 'AUC')} ({gap})."


def flips_sentence(comparison: Comparison, before: Method, after: Method) -> str:
    change = f"From “{before.name}” to “{after.name}”"
    if (before, after) == comparison.usual_pair and after.key in WEIGHT_PARTS:
        change = "From MIKI without its weights to MIKI with them"
    outcomes = comparison.outcomes(before, after)
    words = {CORRECTED: CORRECTED, BROKEN: BROKEN, FLIPPED: "with no label to judge by"}
    counts = [f"{n:,} {word}" for key, word in words.items() if (n := (outcomes == key).sum())]
    if not counts:
        return f"{change}, no bag flips."
    return f"{change}, the call flips on {_flipped(comparison, before, after)}: {in_words(counts)}."


def in_words(items: list[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def _against(comparison: Comparison, opponent: Method, called: str, metric: str) -> str:
    said = _standing(comparison, opponent, called, metric) + comparison.left_out
    if comparison.is_taught and comparison.metrics:
        untaught = comparison.estimate(comparison.stages[-2], metric).shown
        return f"{said} Only MIKI had your answers, and without them it gets {untaught}."
    return said + " Only MIKI had your answers." * comparison.is_taught


def _standing(comparison: Comparison, opponent: Method, called: str, metric: str) -> str:
    main, title = comparison.main, comparison.title
    untold = "milviz cannot tell which is better"
    if not comparison.metrics:
        flipped = _flipped(comparison, main, opponent)
        return f"{_reason(comparison)} {untold}: {title} differs on {flipped} from {called}."
    ours, theirs = (comparison.estimate(m, metric).shown for m in (main, opponent))
    both, lead = f"{metric} {ours} against {theirs}", comparison.difference(main, opponent, metric)
    are_at_chance = comparison.are_at_chance(main, opponent)
    if np.isnan(lead.low) or (are_at_chance and not comparison.is_blind):
        return f"{_reason(comparison, opponent)} {untold}, {title} or {called}: {both}."
    if comparison.is_blind:
        title += f" is {CHANCE}, and"
    if are_at_chance:
        return f"{title} guessing could also match {called}: {both}."
    sign = -lead.sign if comparison.target.named(metric).is_loss else lead.sign
    standing = {1: "is ahead of", -1: "is behind", 0: "does not clearly differ from"}[sign]
    return f"{title} {standing} {called}: {both} ({change_with_interval(lead)})."


def _gain(comparison: Comparison) -> Interval:
    return comparison.difference(comparison.main, comparison.stages[0], comparison.deciding_metric)


def _both(comparison: Comparison, metric: str) -> str:
    after, before = (
        two_places(comparison.estimate(method, metric).value) for method in comparison.ends
    )
    return f"{metric} is {after} with {comparison.adaptation} and {before} without"


def _at_chance(comparison: Comparison) -> str:
    return (
        f"MIKI is {CHANCE} on the test bags, so none of its parts can be said to help: "
        f"{_both(comparison, 'AUC')}."
    )


def _over_seeds(comparison: Comparison) -> str:
    after, before = (
        comparison.by_seed(method, comparison.deciding_metric) for method in comparison.ends
    )
    if len(after) == 1:
        return ""
    spans = [dict.fromkeys(two_places(end(each)) for end in (min, max)) for each in (after, before)]
    ours, theirs = (" to ".join(span) for span in spans)
    return (
        f" The interval takes in {len(after)} seeds, which give {ours} with and {theirs} without."
    )


def _which_part(comparison: Comparison, direction: int) -> str:
    steps = {
        upper.part: comparison.difference(upper, lower, comparison.deciding_metric)
        for lower, upper in pairwise(comparison.stages)
    }
    if clear := sorted((p for p in steps if steps[p].sign), key=lambda p: -abs(steps[p].value)):
        named = in_words([f"{part} ({change(steps[part].value)})" for part in clear])
        seed = "under this seed, " * (comparison.main.other_seeds is not None and not direction)
        return f"{seed}what matters is {named}"
    if not direction:
        return "no single part matters clearly"
    largest = max(steps, key=lambda part: direction * steps[part].value)
    step = change(steps[largest].value)
    return f"the largest step is {largest} ({step}), though none is clear alone"


def _without_evidence(comparison: Comparison) -> str:
    stages = comparison.stages
    opening = f"{_reason(comparison)} milviz cannot tell whether MIKI helps: "
    opening += f"{comparison.adaptation} changes"
    changed = "the call on no test bag"
    if comparison.disagreement(stages[0], stages[-1]):
        _, busiest = max(pairwise(stages), key=lambda pair: comparison.disagreement(*pair))
        flipped = _flipped(comparison, stages[0], stages[-1])
        changed = f"the call on {flipped}, and the part that flips most is {busiest.part}"
    miki = comparison.main
    by_seed = np.array([(calls_of(s, miki.threshold) != miki.calls).sum() for s in miki.seeds])
    seeds = f" Another seed alone changes up to {counted(by_seed.max(), 'call')}."
    return f"{opening} {changed}.{seeds * bool(by_seed.any())}"


def _reason(comparison: Comparison, opponent: Method | None = None) -> str:
    """Why the test bags settle nothing."""
    if not comparison.metrics:
        return "Without test labels" + " beyond the bags answered" * bool(comparison.n_left_out)
    main = comparison.main
    if np.isnan(comparison.estimate(main, comparison.metrics[0]).low):
        return f"With fewer than {LEAST_UNITS} labelled test {comparison.unit}"
    bags = counted(comparison.is_labelled.sum(), "labelled test bag")
    reach = comparison.ranking(opponent or main).reach
    if opponent and (n_tried := len(comparison.of_kind(opponent.kind))) > 1:
        reach += f" in {n_tried} tries"
    return f"With {bags}, on which {reach},"


def _flipped(comparison: Comparison, first: Method, second: Method) -> str:
    n_flipped = comparison.disagreement(first, second)
    return f"{n_flipped:,} of {counted(len(comparison.truth), 'test bag')}"
