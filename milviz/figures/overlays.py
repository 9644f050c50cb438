"""Positiveness on the image or in the document that a bag was made from."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.words import counted, two_places
from milviz.analysis.inspection import Inspection
from milviz.analysis.targets import has_several
from milviz.data.bags import Bags
from milviz.data.places import document_of, shown_as
from milviz.data.split import Split
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.figures import points, theme
from milviz.figures.canvas import LINE, WIDTH, Canvas, scale_named, tints
from milviz.figures.heat import OPACITY, THRESHOLD, Scene, check_look, draw_outlines, is_coloured
from milviz.figures.marks import Mark
from milviz.figures.speakers import NO_CLASS, Speakers

MAX_SENTENCES = 60  # in a figure; `document_html` has them all
MAX_EDGES = 200
_EDGE = "#9BE7FF"
_MAX_LINES = 8  # of one sentence
_LETTER = 7.6  # pixels


def bag_overlay(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    colours: str | None = None,
    outline: bool = True,
    selected: int | None = None,
    height: int = 440,
) -> go.Figure:
    """Its image with positiveness laid over it, or its document with the sentences highlighted.

    Instances up to ``threshold`` stay clear. ``outline`` marks the mask, or the true key
    sentences. ``colours`` is "green", "pink", "blue" or "orange". ``selected``
    is a place in the bag. With several classes, each instance has the colour of the class that it
    speaks for, and ``run.in_view(name)`` shows one class's positiveness.
    """
    shown = Inspection.of(run, bag, side)
    look: Any = {"opacity": opacity, "threshold": threshold, "outline": outline, "height": height}
    look |= {"colours": colours}
    return overlay_of(run, side, shown.position, (run.split, shown.rows, selected), **look)


def overlay_of(run: Run, side: str, position: int, *clicks: Any, **look: Any) -> go.Figure:
    rows, said = run.split.rows_of(side, position), caption(run, side, position)
    look["speakers"] = Speakers.of(run, rows)
    return overlay(run.split.sides[side], position, run.positiveness[rows], said, *clicks, **look)


def overlay(
    bags: Bags,
    position: int,
    positiveness: Array,
    said: str,
    clicks: tuple[Split, Array, int | None] | None = None,
    *,
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    colours: str | None = None,
    outline: bool = True,
    height: int = 440,
    speakers: Speakers | None = None,
) -> go.Figure:
    """For any bags, in a run or not. ``clicks`` is the split, the bag's rows and the selection."""
    check_look(opacity, threshold)
    is_text = kind_shown(bags) == "document"
    canvas = Canvas(scale_named(colours, is_text))
    places = np.arange(len(positiveness))
    if is_text:
        places = most_positive(positiveness, MAX_SENTENCES)
        rows = bags.offsets[position] + places
        drawn = opacity, threshold, (0, 0), WIDTH, speakers and speakers[places]
        boxes = write_sentences(canvas, bags, rows, positiveness[places], *drawn)
        bounds = np.array([0, 0, WIDTH, boxes[-1, 3]])
        how = how_to_read(bags, threshold, positiveness, bool(speakers))
        if outline and bags.instance_labels is not None and bags.instance_labels[rows].any():
            for _, top, _, bottom in boxes[bags.instance_labels[rows]]:
                canvas.box((0, top, 4, bottom), f"{theme.POSITIVE}ff")
            how += " A bar marks a true key."
        if len(places) < len(positiveness):
            how += f" The top {len(places)} of {len(positiveness):,}, in their order."
    else:
        scene = Scene.of(bags, position)
        boxes, bounds = scene.boxes, scene.bounds
        scene.fill(canvas, positiveness, opacity, threshold, speakers)
        draw_outlines(canvas, paths := scene.outlines() if outline else [])
        how = how_to_read(bags, threshold, positiveness, bool(speakers))
        how += " Yellow is the mask." * bool(paths)
    if clicks is not None:
        split, own_rows, selected = clicks
        make_clickable(canvas, split, own_rows[places], boxes, positiveness[places])
        if speakers:
            names = theme.plain_list(speakers[places].spoken_for)
            canvas.traces[-1]["hovertext"] += [f"<br>Speaks for {name}" for name in names]
        canvas.shapes += [theme.frame(*box[[0, 2, 1, 3]]) for box in boxes[places == selected]]
    title = f"{theme.cut(bags.ids[position], 40)}: {said}"
    return canvas.figure(bounds, title, how, height=None if is_text else height, is_text=is_text)


def bag_graph_overlay(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    epsilon: float | None = None,
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    colours: str | None = None,
    outline: bool = False,
    selected: int | None = None,
    height: int = 440,
) -> go.Figure:
    """Its ε-graph on its image, in MIKI's scaling. ``selected`` shows one patch's edges alone."""
    check_look(opacity, threshold)
    shown = Inspection.of(run, bag, side)
    scene, view = Scene.of(shown.bags, shown.position), shown.graph_view
    drawing = view.graph(epsilon)
    edges = drawing.edges[np.argsort(-drawing.weights, kind="stable")]
    how, n_edges = "An edge joins two patches that look alike, wherever they lie.", drawing.n_edges
    how += view.sample_note
    if (node := view.node_of(selected)) is not None:
        n_edges, apart = drawing.degrees[node], view.distances[node]
        nearest = np.argsort(apart, kind="stable")[np.sum(apart == 0) :][:n_edges]
        edges = np.column_stack([np.full(n_edges, node), nearest])
        how += " Only the selected patch's are drawn."
    if len(edges := edges[: min(MAX_EDGES, 2 * len(scene.boxes))]) < n_edges:
        how += f" These are {len(edges):,} of the strongest."
    canvas = Canvas(scale_named(colours, is_text=False))
    scene.fill(canvas, shown.positiveness, opacity, threshold, Speakers.of(run, shown.rows))
    for part, width in zip(np.array_split(view.places[edges], 3)[::-1], (0.6, 1, 1.6), strict=True):
        canvas.lines(scene.centres[part], "#000000", width + 1, 0.25)
        canvas.lines(scene.centres[part], _EDGE, width, 0.8)
    draw_outlines(canvas, scene.outlines() if outline else [])
    make_clickable(canvas, run.split, shown.rows, scene.boxes, shown.positiveness)
    if selected is not None:
        canvas.shapes.append(theme.frame(*scene.boxes[selected, [0, 2, 1, 3]]))
    title = f"ε-graph on {theme.cut(shown.name, 40)}: {counted(drawing.n_edges, 'edge')}"
    return canvas.figure(scene.bounds, title, how, height=height)


def document_html(
    run: Run,
    bag: Any,
    *,
    side: str = "test",
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    colours: str | None = None,
    outline: bool = True,
    selected: int | None = None,
    positiveness: Array | None = None,
    marks: Mapping[int, Mark] | None = None,
) -> str:
    """The whole document as running text, escaped. True keys are underlined.

    ``positiveness`` is shown in place of the run's. ``marks`` are the user's, by row.
    """
    check_look(opacity, threshold)
    shown = Inspection.of(run, bag, side)
    document, keys = document_of(shown.bags, shown.position), shown.bags.instance_labels
    values, rows = shown.positiveness if positiveness is None else positiveness, shown.rows
    speakers, parts, done = Speakers.of(run, rows), [], 0
    is_marked = is_coloured(values, threshold)
    fills = tints(values, opacity * is_marked, speakers or scale_named(colours, is_text=True))
    tags = _tags(speakers, is_marked)
    for place, (start, end) in enumerate(document.spans):
        value, style = values[place], f"background:{fills[place]};border-radius:3px"
        if outline and keys is not None and keys[shown.bags.offsets[shown.position] + place]:
            style += f";text-decoration:underline 2px {theme.POSITIVE};text-underline-offset:4px"
        style += f";outline:2px solid {theme.SELECTED}" * (place == selected)
        about = f'data-place="{place}" title="Positiveness {two_places(value)}"'
        opening = f'<span {about} style="{style}">'
        if marks and (mark := marks.get(rows[place])):
            opening += mark.html
        between, sentence = map(html.escape, (document.text[done:start], document.text[start:end]))
        parts += [between, opening, html.escape(tags[place]), sentence, "</span>"]
        done = end
    text = "".join([*parts, html.escape(document.text[done:])]).strip().replace("\n", "<br>")
    return f'<div dir="auto" style="line-height:1.7;overflow-wrap:anywhere">{text}</div>'


def kind_shown(bags: Bags) -> str:
    if (kind := shown_as(bags)) is None:
        raise InputError("These bags have no image, coordinates or text to show a result on.")
    return kind


def how_to_read(bags: Bags, threshold: float, positiveness: Array, by_class: bool) -> str:
    if not positiveness.any():
        return "This result scores whole bags, and marks no instance."
    if not is_coloured(highest := positiveness.max(), threshold):
        return f"None is coloured: the highest positiveness is {two_places(highest)}."
    which = f" with a positiveness above {threshold:g}" * (threshold > -1)
    instances = "Sentences" if shown_as(bags) == "document" else "Patches"
    if by_class:
        return f"{instances}{which} have the colour of the class that they speak for."
    more = f"more it raises {bags.outcome}" if bags.outcome else "likelier a key"
    return f"{instances}{which} are coloured; the stronger the colour, the {more}."


def caption(run: Run, side: str, position: int) -> str:
    """A bag's score and label. In one class's view they are still those of the whole run."""
    whole, labels = run.whole, run.whole.split.sides[side].labels
    label = None if labels is None else labels[position]
    if has_several(whole):
        scores = whole.class_scores(side)[position]
        call = theme.cut(str(whole.classes[scores.argmax()]), 14)
        said = f"called {call} ({two_places(scores.max())})"
    elif isinstance(whole, OutcomeRun):
        said = f"predicted {whole.worded(whole.bag_scores(side)[position])}"
        label = label if label is None else whole.worded(label)
    else:
        said = f"score {two_places(whole.bag_scores(side)[position])}"
    return said if label is None else f"{said}, label {theme.cut(str(label), 14)}"


def _tags(speakers: Speakers | None, is_marked: Array) -> list[str]:
    """What goes before each sentence: the class that it speaks for, if any."""
    names = speakers.spoken_for if speakers else [NO_CLASS] * len(is_marked)
    return [
        f"[{n}] " * bool(is_on and n != NO_CLASS) for n, is_on in zip(names, is_marked, strict=True)
    ]


def most_positive(positiveness: Array, count: int) -> Array:
    """Places, in their own order."""
    return np.sort(np.argsort(-positiveness, kind="stable")[:count])


def write_sentences(
    canvas: Canvas,
    bags: Bags,
    rows: Sequence[int] | Array,
    positiveness: Array,
    opacity: float = OPACITY,
    threshold: float = THRESHOLD,
    corner: tuple[float, float] = (0, 0),
    width: float = WIDTH,
    speakers: Speakers | None = None,
) -> Array:
    """One below the other, each on its colour. Gives their boxes."""
    assert bags.texts is not None
    (left, top), boxes = corner, []
    is_marked = is_coloured(positiveness, threshold)
    fills, tags = tints(positiveness, opacity, speakers or canvas.scale), _tags(speakers, is_marked)
    if speakers:
        canvas.tag(speakers[is_marked])
    for place, text in enumerate(map(str.__add__, tags, bags.texts[rows])):
        letter = _LETTER * (2 if max(text, default="") > "\u2e80" else 1)  # Chinese and its like
        lines = textwrap.wrap(
            text, int((width - 16) / letter), max_lines=_MAX_LINES, placeholder=" …"
        )
        boxes.append((left, top, left + width, top + (LINE - 2) * max(1, len(lines)) + 8))
        if is_marked[place]:
            canvas.box(boxes[-1], fills[place])
        canvas.text(left + 9, top + 4, lines)
        top = boxes[-1][3] + 3
    return np.array(boxes).reshape(-1, 4)


def make_clickable(canvas: Canvas, split: Split, rows: Array, boxes: Array, values: Array) -> None:
    """An unseen point in each box, which names its instance."""
    marker = points.positiveness_colours(values) | {"opacity": 0, "size": 18, "symbol": "square"}
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    reach = np.nanmin(boxes[:, 2:] - centres, axis=0, initial=np.inf) if len(boxes) else np.zeros(2)
    to_corner = {"meta": ((reach - 0.5 * reach.min()) * [1, -1]).tolist()}  # for the user's marks
    canvas.traces.append(points.scatter(split, rows, centres, "", **marker) | to_corner)
