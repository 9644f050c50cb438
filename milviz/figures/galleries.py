"""Many overlays on one page, and the prototypes as their patches or sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_choice, check_count
from milviz._utils.words import counted
from milviz.analysis.filters import Shown
from milviz.analysis.inspection import position_of
from milviz.analysis.targets import has_several
from milviz.experiment.run import Run
from milviz.figures import filtered, overlays, points, theme
from milviz.figures.canvas import LINE, WIDTH, Canvas, scale_named, tints
from milviz.figures.heat import (
    OPACITY,
    THRESHOLD,
    TOP_PATCHES,
    Scene,
    check_look,
    coloured_first,
    draw_outlines,
)
from milviz.figures.positiveness import prototype_names
from milviz.figures.speakers import Speakers

_COLUMNS, _GAP = 3, 14
_CELL = (WIDTH + _GAP) / _COLUMNS - _GAP
_HALF = (WIDTH - 2 * _GAP) / 2
_TALLEST = 170
_CAPTION = 2.8 * LINE  # two lines, which keep their size where a narrow window shrinks the pictures
_CLICKABLE = 100  # patches of each image
_SENTENCES = 3  # of each document, and of each sub-concept on each side
_PATCHES, _MARGIN = 5, 0.5  # in a row; and the surroundings shown, in patch widths


@filtered.follows()
def overlay_gallery(
    run: Run,
    bags: Sequence[Any] | None = None,
    *,
    shown: Shown,
    side: str = "test",
    count: int = 9,
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    colours: str | None = None,
    outline: bool = True,
    pointed: Sequence[int] | None = None,
) -> go.Figure:
    """The overlays of some bags by their ids; by default of the ``count`` that score highest.

    With ``pointed``, those rows can be clicked, and so can each bag's most positive instances.
    """
    check_look(opacity, threshold)
    check_count("count", count)
    check_choice("side", side, run.split.sides)
    own = run.split.sides[side]
    is_text = overlays.kind_shown(own) == "document"
    canvas = Canvas(scale_named(colours, is_text))
    named = None if bags is None else [position_of(run.split, bag, side) for bag in bags]
    positions = _highest_first(run, side) if named is None else np.array(named, dtype=int)
    is_kept = shown.bags_on(side)
    positions = positions[is_kept[positions]][: count if named is None else None]
    if not len(positions):
        raise InputError("There are no bags to show.")
    top, bottom, centres, paths, has_patches = 0.0, -float(_GAP), [], [], False
    for i, position in enumerate(positions):
        left = 0 if is_text else i % _COLUMNS * (_CELL + _GAP)
        top = top if left else bottom + _GAP * (2 if i and not is_text else 1)
        in_split = run.split.rows_of(side, position)
        values, speakers = run.positiveness[in_split], Speakers.of(run, in_split)
        lines = [theme.cut(own.ids[position], 28), overlays.caption(run, side, position)]
        if is_text:
            canvas.text(left, top, [": ".join(lines)], theme.GUIDE)
            places = overlays.most_positive(values, _SENTENCES)
            rows, look = own.offsets[position] + places, (opacity, threshold, (0, top + LINE))
            boxes = overlays.write_sentences(
                canvas, own, rows, values[places], *look, WIDTH, speakers and speakers[places]
            )
            box = np.array([0, top, WIDTH, boxes[-1, 3]])
        else:
            canvas.text(left, top, lines)
            scene, corner = Scene.of(own, position), np.array([left, top + _CAPTION])
            scale = min(np.array([_CELL, _TALLEST]) / scene.size)
            box = np.concatenate([corner, corner + scale * scene.size])
            paint = speakers or canvas.scale
            canvas.picture(scene.heatmap(values, opacity, threshold, paint, int(2 * _CELL)), box)
            origin = corner - scale * scene.bounds[:2]
            is_pointed = np.isin(in_split, pointed or [])
            is_pointed[overlays.most_positive(values, _CLICKABLE)] = True
            places = np.flatnonzero(is_pointed)
            boxes = np.tile(origin, 2) + scale * scene.boxes[places]
            if speakers:
                keys = coloured_first(values, threshold)
                canvas.tag(speakers[keys], origin + scale * scene.centres[keys])
            paths += [origin + scale * path for path in scene.outlines()] if outline else []
            if scene.slide:
                box[3], has_patches = _top_patches(canvas, scene, values, (left, box[3] + 4)), True
        if pointed is not None:
            overlays.make_clickable(canvas, run.split, in_split[places], boxes, values[places])
        bottom = max(bottom, box[3])
        centres.append((box[:2] + box[2:]) / 2)
    draw_outlines(canvas, paths, width=1)
    codes, unseen = points.bag_codes(run.split, side, positions), {"size": 90, "opacity": 0}
    canvas.traces.append(points.scatter(run.split, codes, np.array(centres), "", **unseen))
    title = counted(len(positions), f"{side} bag") + ", from the highest score" * (bags is None)
    how = overlays.how_to_read(run.split.sides[side], threshold, run.positiveness, has_several(run))
    how += f" Each document's top {_SENTENCES}." * is_text + " Yellow is the mask." * bool(paths)
    how += " Under each slide are its most positive patches." * has_patches
    return canvas.figure((0, 0, WIDTH, bottom), title, how, is_text=is_text)


def _highest_first(run: Run, side: str) -> Array:
    """The bags' positions. Several classes take turns, each with the bags that it is given."""
    if not has_several(run):
        return np.argsort(-run.bag_scores(side), kind="stable")
    scores = run.class_scores(side)
    order = np.argsort(-scores.max(axis=1), kind="stable")
    turns = pd.Series(order).groupby(scores.argmax(axis=1)[order]).cumcount()
    return order[np.argsort(turns.to_numpy(), kind="stable")]


def _top_patches(canvas: Canvas, scene: Scene, values: Array, corner: tuple[float, float]) -> float:
    """In a row, since a whole slide is too small to show any cell. Gives the row's bottom."""
    (left, top), step = corner, (_CELL + 4) / TOP_PATCHES
    for i, patch in enumerate(scene.top_patches(values)):
        canvas.picture(patch, (left + i * step, top, left + (i + 1) * step - 4, top + step - 4))
    return top + step - 4


@filtered.follows()
def prototype_gallery(run: Run, *, shown: Shown) -> go.Figure:
    """Each sub-concept's most positive prototypes, training beside test."""
    is_text = overlays.kind_shown(run.train) == "document"
    origins, canvas, top = run.prototypes, Canvas(), 0.0
    own_names, is_kept = prototype_names(run), shown.rows[origins.rows]
    for concept in np.unique(origins.concepts).tolist():
        is_in = origins.concepts == concept
        canvas.box((0, top, WIDTH, top + LINE + 4), f"{theme.GUIDE}30")
        canvas.text(6, top + 3, [theme.cut(own_names[is_in][0], 80)])
        top = bottom = top + LINE + 8
        for is_test, side in enumerate(run.split.sides):
            rows, left = (
                origins.rows[is_kept & is_in & (origins.is_test == is_test)],
                is_test * (WIDTH - _HALF),
            )
            said = f"{side.capitalize()}: {counted(len(rows), 'prototype')}"
            canvas.text(left, top, [said], theme.SIDE_COLOURS[side])
            rows = rows[np.argsort(-run.positiveness[rows], kind="stable")]
            draw = _sentences if is_text else _patches
            rows, boxes = draw(canvas, run, side, rows, (left, top + LINE + 2))
            overlays.make_clickable(canvas, run.split, rows, boxes, run.positiveness[rows])
            bottom = boxes[:, 3].max(initial=max(bottom, top + LINE))
        top = bottom + _GAP
    title = f"Each sub-concept's {'sentences' if is_text else 'patches'}, training beside test"
    how = "The most positive prototypes." + " Each is framed in its surroundings." * (not is_text)
    return canvas.figure((0, 0, WIDTH, top), title, how, is_text=is_text)


def _sentences(
    canvas: Canvas, run: Run, side: str, rows: Array, corner: tuple[float, float]
) -> tuple[Array, Array]:
    texts, bags = run.instances["text"], run.split.sides[side]
    rows = texts.iloc[rows].drop_duplicates().index.to_numpy()[:_SENTENCES]
    local = [run.split.local_row(row) for row in rows]
    values = run.positiveness[rows]
    return rows, overlays.write_sentences(canvas, bags, local, values, 0.3, -1, corner, _HALF)


def _patches(
    canvas: Canvas, run: Run, side: str, rows: Array, corner: tuple[float, float]
) -> tuple[Array, Array]:
    rows, step = rows[:_PATCHES], _HALF / _PATCHES
    size = step - 4
    first = np.array([*corner, corner[0] + size, corner[1] + size])
    boxes = first + np.outer(range(len(rows)), [step, 0, step, 0])
    for row, box in zip(rows, boxes, strict=True):
        _, position, place = run.split.locate(row)
        picture = Scene.of(run.split.sides[side], position).patch(place, margin=_MARGIN)
        if picture is None:  # a slide with no thumbnail
            canvas.box(box, f"{theme.GUIDE}30")
        else:
            canvas.picture(picture, box)
        x0, y0, x1, y1 = box + size * _MARGIN / (1 + 2 * _MARGIN) * np.array([1, 1, -1, -1])
        frame = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]])
        canvas.lines([frame], tints(run.positiveness[[row]], 1)[0][:7], 1.5)
    return rows, boxes
