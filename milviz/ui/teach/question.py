"""An instance as a question: its patch or its sentence in context, or else its features.

Nothing in it tells the bag's label: no id, side, score, mask or column for display.
"""

import base64
import html
import io

import numpy as np
from PIL import Image, ImageDraw

from milviz._utils.arrays import to_dense
from milviz._utils.words import clipped
from milviz.data.bags import Bags
from milviz.data.pieces import AbsentFeatures
from milviz.data.split import Split
from milviz.figures import theme
from milviz.figures.heat import Scene
from milviz.ui import cards

_SIDE = 360  # pixels
_MARGIN = 0.75  # the surroundings shown, in patch widths
_NEIGHBOURS, _LONGEST_NEIGHBOUR = 2, 200  # sentences on each side, and letters
_FEATURES = 8
_OUTWARDS = np.array([-1, -1, 1, 1])  # for a box's left, top, right and bottom


def question_html(split: Split, row: int) -> tuple[str, str]:
    """What the instance is called, and one piece of HTML, so that it arrives with its buttons."""
    side, position, place = split.locate(row)
    noun, body = _shown(split.sides[side], position, place, split.train)
    return noun, f'<div class="milviz-question">{body}</div>'


def _shown(bags: Bags, position: int, place: int, reference: Bags) -> tuple[str, str]:
    row = int(bags.offsets[position]) + place
    if bags.coordinates is not None and (pictures := _in_image(Scene.of(bags, position), place)):
        return "the framed patch", pictures
    if bags.pictures is not None and bags.pictures[row] is not None:
        return "this picture", _img(Image.open(io.BytesIO(bags.pictures[row])), "The instance")
    if bags.schema.image_shape:
        return "this picture", _img(Image.fromarray(cards.grey_picture(bags, row)), "The instance")
    if bags.texts is not None:
        return "the marked sentence", _in_text(bags.texts[bags.rows(position)].tolist(), place)
    try:
        return "this instance", _features(bags, row, reference)
    except AbsentFeatures:
        return "this instance", "Its features are not at hand."


def _in_image(scene: Scene, place: int) -> str:
    if (near := scene.patch(place, _SIDE, _MARGIN)) is None:
        return ""
    inner = _SIDE * (0.5 + np.tile(scene.photograph.patch, 2) * _OUTWARDS / _reach(scene))
    whole = scene.heatmap(np.zeros(len(scene.boxes)), 0, 0, theme.POSITIVENESS_SCALE, _SIDE)
    outer = (scene.boxes[place] - np.tile(scene.bounds[:2], 2)) * _SIDE / scene.size.max()
    return _img(_framed(near, inner), "The patch") + _img(_framed(whole, outer), "Its whole image")


def _reach(scene: Scene) -> float:
    return 2 * max(scene.photograph.patch) * (1 + 2 * _MARGIN)


def _framed(picture: Image.Image, box: np.ndarray) -> Image.Image:
    """Light on dark, and outside the box, so that it shows on any image and hides nothing."""
    pen = ImageDraw.Draw(picture := picture.convert("RGBA"))
    for colour, out, width in (("#000000", 6, 6), ("#FFFFFF", 4, 2)):
        pen.rectangle((box + out * _OUTWARDS).tolist(), outline=colour, width=width)
    return picture


def _img(picture: Image.Image, name: str) -> str:
    picture.convert("RGBA").save(stream := io.BytesIO(), "PNG", compress_level=1)
    source = base64.b64encode(stream.getvalue()).decode()
    return f'<img alt="{name}" src="data:image/png;base64,{source}">'


def _in_text(sentences: list[str], place: int) -> str:
    start, end = max(0, place - _NEIGHBOURS), place + 1 + _NEIGHBOURS
    before, after = " ".join(sentences[start:place]), " ".join(sentences[place + 1 : end])
    before = clipped(before[::-1], _LONGEST_NEIGHBOUR)[::-1]
    parts = map(html.escape, (before, sentences[place], clipped(after, _LONGEST_NEIGHBOUR)))
    return '<p dir="auto"><span>{}</span> <mark>{}</mark> <span>{}</span></p>'.format(*parts)


def _features(bags: Bags, row: int, reference: Bags) -> str:
    """The most unusual ones, each on a scale from the lowest training instance to the highest."""
    usual, lines = cards.usual_rows(reference), []
    for column, value, worded in cards.telling_features(bags, row, usual, _FEATURES):
        others, scale = to_dense(usual[:, [column]]), ""
        if column not in bags.schema.categories and not np.isnan(value):
            share = ((others < value).mean() + (others <= value).mean()) / 2
            scale = f'<div><i style="left:{share:.0%}"></i></div>'
        name, worded = (html.escape(clipped(t, 40)) for t in (bags.feature_names[column], worded))
        lines.append(f"<tr><td>{name}</td><td><b>{worded}</b></td><td>{scale}</td></tr>")
    which = "Feature" if len(lines) == bags.n_features else "Its most unusual features"
    head = f"<tr><th>{which}</th><th>Value</th><th>Among training instances, low to high</th></tr>"
    return f"<table>{head}{''.join(lines)}</table>"
