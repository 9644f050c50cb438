"""A comparison's findings, in words."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from milviz.analysis.methods import BASELINE, Method
from milviz.analysis.metrics import LEAST_UNITS, Interval

if TYPE_CHECKING:
    from milviz.analysis.comparison import Comparison

HELPS, HURTS, UNCLEAR, CANNOT_TELL = "helps", "hurts", "no clear difference", "cannot tell"


def verdict(comparison: "Comparison") -> str:
    if not comparison.metrics or np.isnan((gain := _gain(comparison)).low):
        return CANNOT_TELL
    return {1: HELPS, -1: HURTS, 0: UNCLEAR}[gain.sign]


def ablation_sentence(comparison: "Comparison") -> str:
    first, miki, metric = comparison.stages[0], comparison.miki, comparison.deciding_metric
    if comparison.verdict == CANNOT_TELL:
        return _without_evidence(comparison)
    gain = _gain(comparison)
    opening = {1: "MIKI helps", -1: "MIKI hurts", 0: "MIKI makes no clear difference"}[gain.sign]
    before, after = (comparison.estimate(method, metric).value for method in (first, miki))
    n_known, n_bags = int(comparison.is_labelled.sum()), len(comparison.truth)
    scope = f" on the {n_known:,} of {n_bags:,} test bags with labels" if n_known < n_bags else ""
    return (
        f"{opening}{scope}: {metric} is {after:.2f} with adaptation and {before:.2f} without "
        f"({_change(gain)}); {_which_part(comparison, gain.sign)}."
    )


def baseline_sentence(comparison: "Comparison") -> str:
    """MIKI against the best baseline, or without labels against the least like it."""
    baselines, metric = comparison.of_kind(BASELINE), comparison.deciding_metric
    if not baselines:
        return "No baseline was fitted."
    if not comparison.metrics:
        farthest = max(baselines, key=lambda b: sum(comparison.disagreement(b, comparison.miki)))
        return opponent_sentence(
            comparison, farthest, f"the baseline least like it, {farthest.name}"
        )
    best = max(baselines, key=lambda baseline: comparison.estimate(baseline, metric).value)
    return opponent_sentence(comparison, best, f"the best baseline, {best.name}")


def opponent_sentence(comparison: "Comparison", opponent: Method, called: str) -> str:
    miki, metric = comparison.miki, comparison.deciding_metric
    if comparison.verdict == CANNOT_TELL:
        return (
            f"{_reason(comparison)} milviz cannot tell which is better: MIKI differs on "
            f"{_flipped(comparison, miki, opponent)} from {called}."
        )
    lead = comparison.difference(miki, opponent, metric)
    standing = {1: "is ahead of", -1: "is behind", 0: "does not clearly differ from"}[lead.sign]
    ours, theirs = (comparison.estimate(method, metric).value for method in (miki, opponent))
    return f"MIKI {standing} {called}: {metric} {ours:.2f} against {theirs:.2f} ({_change(lead)})."


def ranking_sentence(comparison: "Comparison") -> str:
    first, miki = comparison.stages[0], comparison.miki
    before, after = (comparison.estimate(method, "AUC").value for method in (first, miki))
    figures = f"AUC is {after:.2f} with adaptation and {before:.2f} without"
    if comparison.verdict == CANNOT_TELL:
        return f"{_reason(comparison)} this may be chance: {figures}."
    gain = comparison.difference(miki, first, "AUC")
    effect = {1: "improves", -1: "worsens", 0: "does not clearly change"}[gain.sign]
    return f"Adaptation {effect} the ranking of bags: {figures} ({_change(gain)})."


def flips_sentence(comparison: "Comparison", before: Method, after: Method) -> str:
    change = f"From “{before.name}” to “{after.name}”"
    if (before, after) == comparison.weights_pair and after.part.endswith("weights"):
        change = "From MIKI without its weights to MIKI with them"
    outcomes = comparison.outcomes(before, after)
    if (outcomes == "unchanged").all():
        return f"{change}, no bag flips."
    words = {"mended": "mended", "broken": "broken", "flipped": "with no label to judge by"}
    counts = [f"{n:,} {word}" for key, word in words.items() if (n := (outcomes == key).sum())]
    flipped = _flipped(comparison, before, after)
    return f"{change}, the call flips on {flipped}: {in_words(counts)}."


def with_interval(interval: Interval, sign: str = "") -> str:
    value, low, high = (_number(x, sign) for x in vars(interval).values())
    return value if np.isnan(interval.low) else f"{value} ({low} to {high})"


def in_words(items: list[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def _gain(comparison: "Comparison") -> Interval:
    return comparison.difference(comparison.miki, comparison.stages[0], comparison.deciding_metric)


def _which_part(comparison: "Comparison", direction: int) -> str:
    steps = {
        upper.part: comparison.difference(upper, lower, comparison.deciding_metric)
        for lower, upper in pairwise(comparison.stages)
    }
    clear = sorted((p for p in steps if steps[p].sign), key=lambda p: -abs(steps[p].value))
    if clear:
        named = in_words([f"{part} ({_number(steps[part].value, '+')})" for part in clear])
        return f"what matters is {named}"
    if not direction:
        return "no single part matters clearly"
    largest = max(steps, key=lambda part: direction * steps[part].value)
    step = _number(steps[largest].value, "+")
    return f"the largest step is {largest} ({step}), though none is clear alone"


def _without_evidence(comparison: "Comparison") -> str:
    stages = comparison.stages
    opening = f"{_reason(comparison)} milviz cannot tell whether MIKI helps: adaptation changes"
    if not sum(comparison.disagreement(stages[0], stages[-1])):
        return f"{opening} the call on no test bag."
    _, busiest = max(pairwise(stages), key=lambda pair: sum(comparison.disagreement(*pair)))
    flipped = _flipped(comparison, stages[0], stages[-1])
    return f"{opening} the call on {flipped}, and the part that flips most is {busiest.part}."


def _reason(comparison: "Comparison") -> str:
    if not comparison.metrics:
        return "Without test labels"
    return f"With fewer than {LEAST_UNITS} labelled test {comparison.unit}"


def _flipped(comparison: "Comparison", first: Method, second: Method) -> str:
    return f"{sum(comparison.disagreement(first, second)):,} of {len(comparison.truth):,} test bags"


def _change(gap: Interval) -> str:
    value, low, high = (_number(x, "+") for x in vars(gap).values())
    return f"{value}, 95% interval {low} to {high}"


def _number(value: float, sign: str) -> str:
    # A bound just beside 0 decides a verdict, so it must not be shown as 0.
    value = round(value, 9) + 0.0
    digits = 3 if 0 < abs(value) < 0.005 else 2
    return f"{value:{sign if value else ''}.{digits}f}".replace("-", "−")
