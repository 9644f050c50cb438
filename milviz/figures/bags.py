"""The data, and the shift that was made in it."""

from collections import Counter
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice
from milviz._utils.words import counted
from milviz.analysis import columns
from milviz.analysis.filters import Shown
from milviz.analysis.instance_map import InstanceMap
from milviz.data.labels import class_names
from milviz.data.split import BACKGROUND, CONCEPT, Split
from milviz.experiment.concepts import concept_order, known_concepts
from milviz.figures import bars, filtered, points, theme
from milviz.figures.colouring import column_traces
from milviz.figures.sources import Source, class_styles

_MOST_COLOURS = 20


def colourings(split: Split) -> list[str]:
    names = [columns.SIDE, columns.LABEL, *columns.column_names(split)]
    return [name for name in dict.fromkeys(names) if name not in (columns.BAG, columns.TEXT)]


@filtered.follows()
def instance_map(
    run: Source, *, shown: Shown, by: str = "side", view: InstanceMap, height: int = 400
) -> go.Figure:
    """All instances, coloured by "side", "bag label", or any of the data's own columns."""
    check_choice("by", by, colourings(run.split))
    split = run.split
    title = f"Instances, by {columns.caption(by)}"
    how = "Each point is an instance. Training and test share one projection."
    own = (columns.SIDE,) if split.train.outcome else (columns.SIDE, columns.LABEL)
    if by not in own and not (by == CONCEPT in split.train.columns):
        return points.finish_view(view, column_traces(view, by), title, how, height)
    if by == "side":
        values = np.where(view.rows < split.train.n_instances, "training", "test")
        styles = {
            side: (theme.SIDE_COLOURS[side], theme.SIDE_SYMBOLS[side]) for side in split.sides
        }
    elif by == CONCEPT and (known := known_concepts(split)) is not None:
        values, names = known[view.rows], concept_order(split)[:_MOST_COLOURS]
        styles = points.concept_styles(split, names)
    else:
        values, styles = _labels(split)[split.bag_of_row[view.rows]], class_styles(run)
    is_other = ~np.isin(values, list(styles))
    other = BACKGROUND if set(values[is_other]) == {BACKGROUND} else "other or unknown"
    traces = [points.on_map(view, view.rows[is_other], other, color=theme.FAINT)] * int(
        is_other.any()
    )
    larger = {"size": 7} if is_other.mean() > 0.5 else {}
    traces += [
        points.on_map(view, view.rows[values == name], name, color=colour, symbol=symbol, **larger)
        for name, (colour, symbol) in styles.items()
        if name in values
    ]
    return points.finish_view(view, traces, title, how, height)


@filtered.follows()
def class_balance(run: Source, *, shown: Shown, height: int = 300) -> go.Figure:
    """How many bags each class has."""
    sides = run.split.sides.items()
    counts = {s: Counter(class_names(bags)[shown.bags_on(s)].tolist()) for s, bags in sides}
    classes = sorted(set().union(*counts.values()))
    figure = bars.by_side(classes, {side: [n[c] for c in classes] for side, n in counts.items()})
    short = theme.plain_list(theme.cut(name, 12) for name in classes)
    figure.update_xaxes(theme.ticks(theme.plain_list(classes), short) if len(classes) > 2 else {})
    train, test = (n.total() for n in counts.values())
    how = f"The {counted(train + test, 'bag')} in use: {train:,} training, {test:,} test."
    return theme.finish(figure, "Bags by label", how, y="Bags", height=height)


@filtered.follows()
def bag_sizes(run: Source, *, shown: Shown, height: int = 300) -> go.Figure:
    """How many instances the bags have."""
    sides = {side: bags.sizes[shown.bags_on(side)] for side, bags in run.split.sides.items()}
    sizes = np.concatenate(list(sides.values()))
    step = int(np.ceil((np.ptp(sizes) + 1) / 20))
    edges = np.arange(sizes.min() - 0.5, sizes.max() + step, step)
    groups = [(side, its, bars.side_fill(side)) for side, its in sides.items()]
    span = f"From {sizes.min():,} to" if np.ptp(sizes) else "Every bag has"
    how = f"{span} {counted(sizes.max(), 'instance')}."
    figure = bars.histogram(groups, edges)
    return theme.finish(figure, "Bag sizes", how, x="Instances in a bag", y="Bags", height=height)


@filtered.follows()
def concept_mix(
    run: Source,
    *,
    shown: Shown,
    title: str = "The mix of sub-concepts",
    top: int = 0,
    height: int = 300,
) -> go.Figure:
    """The bags of each sub-concept, where milviz made the shift. ``top`` is the axis's least."""
    if not run.split.concepts:
        raise InputError("This run keeps the data's own sides, so it has no mix of sub-concepts.")
    split = run.split
    train = np.where(shown.bags_on("training"), np.asarray(split.train_concepts), -1)
    test = np.where(shown.bags_on("test"), np.asarray(split.test_concepts), -1)
    counts = replace(split, train_concepts=train, test_concepts=test).concept_counts()
    figure = bars.by_side(split.concepts, counts, top=top)
    how = f"Bags of {_keyed_classes(run.split)}, by sub-concept."
    return theme.finish(figure, title, how, y="Bags", height=height)


@filtered.follows()
def key_map(run: Source, *, shown: Shown, view: InstanceMap, height: int = 400) -> go.Figure:
    """The known keys on each side, or else the instances of the bags that were shifted."""
    is_key, what = keys_of(run.split)
    keys, others = view.rows[is_key[view.rows]], view.rows[~is_key[view.rows]]
    traces = [points.on_map(view, others, "others", color=theme.FAINT, size=4)]
    traces += [
        points.on_map(view, view.rows_on(side, keys), side, size=7, **points.side_marker(side))
        for side in run.split.sides
    ]
    return points.finish_view(view, traces, what, "Under a shift, the colours part.", height)


def keys_of(split: Split) -> tuple[Array, str]:
    """The rows that best show the keys before any fit, and what to call them."""
    known = [bags.instance_labels for bags in split.sides.values()]
    if all(labels is not None for labels in known):
        is_key = np.concatenate([np.asarray(labels) for labels in known])
        if split.train.outcome:
            return is_key, "Known keys"
        return is_key, f"Known keys, in {_classes_of(split, split.bag_of_row[is_key])}"
    if split.concepts:
        return _has_concept(split)[split.bag_of_row], f"Instances of {_keyed_classes(split)}"
    return np.ones(split.n_rows, dtype=bool), "All instances"


def _has_concept(split: Split) -> Array:
    return np.hstack([np.asarray(split.train_concepts), np.asarray(split.test_concepts)]) >= 0


def _keyed_classes(split: Split) -> str:
    """By name: a sample's keys stay with their class when the user makes the other positive."""
    return _classes_of(split, np.flatnonzero(_has_concept(split)))


def _classes_of(split: Split, bags: Array) -> str:
    names = np.unique(_labels(split)[bags[bags < len(split.train)]])
    if len(names) > 2:
        return f"{len(names)} classes"
    return "class " + (" or ".join(f"“{name}”" for name in names) or "unknown")


def _labels(split: Split) -> Array:
    return np.concatenate([class_names(bags) for bags in split.sides.values()])
