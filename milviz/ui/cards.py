"""An instance as its picture, its sentence, or else its most telling features."""

import html

import numpy as np
import streamlit as st
from PIL.Image import Image

from milviz._utils.arrays import Matrix, to_dense
from milviz._utils.words import clipped
from milviz.data.bags import Bags
from milviz.data.pieces import AbsentFeatures
from milviz.figures.heat import Scene

_PICTURE_SIZE = 72
_MOST_FEATURES = 3
_LONGEST_TEXT = 220


def instance_face(bags: Bags, row: int, reference: Bags) -> None:
    """``reference`` sets what counts as an unusual value."""
    picture = _patch(bags, row) if bags.pictures is None else bags.pictures[row]
    if picture is not None:
        st.image(picture, width=_PICTURE_SIZE + 24)
    elif bags.schema.image_shape:
        st.image(grey_picture(bags, row), width=_PICTURE_SIZE, output_format="PNG")
    elif bags.texts is not None:
        _lines([clipped(bags.texts[row], _LONGEST_TEXT)])
    else:
        try:
            telling = telling_features(bags, row, usual_rows(reference), _MOST_FEATURES)
            _lines([f"{bags.feature_names[column]}: {said}" for column, _, said in telling])
        except AbsentFeatures:
            _lines(["Its features are not at hand."])


def _patch(bags: Bags, row: int) -> Image | None:
    bag = int(bags.bag_of_instance[row])
    if bags.coordinates is None or bags.ids[bag] not in bags.originals:
        return None
    return Scene.of(bags, bag).patch(row - bags.offsets[bag])


def _lines(lines: list[str]) -> None:
    st.html(f'<div class="milviz-face">{"<br>".join(map(html.escape, lines))}</div>')


def grey_picture(bags: Bags, row: int) -> np.ndarray:
    pixels = bags.instances[row].reshape(bags.schema.image_shape)
    shades = np.uint8(255 - 255 * pixels / (pixels.max() or 1))
    return np.kron(shades, np.ones((12, 12), dtype=np.uint8))


def usual_rows(reference: Bags) -> Matrix:
    return reference.instances[:: max(1, reference.n_instances // 300)]


def telling_features(
    bags: Bags, row: int, usual: Matrix, most: int
) -> list[tuple[int, float, str]]:
    """The largest values of a sparse row; those farthest from the usual of a dense one.

    Each is its column, its value, and that value as text.
    """
    values = to_dense(bags.instances[[row]])[0]
    columns = np.arange(len(values))
    if len(values) > most:
        oddness = np.abs(values)
        if not bags.is_sparse:
            usual = np.nan_to_num(to_dense(usual))
            oddness = np.abs(values - usual.mean(axis=0)) / (np.ptp(usual, axis=0) + 1e-9)
        columns = np.argsort(-np.nan_to_num(oddness), kind="stable")[:most]
    categories = bags.schema.categories

    def worded(column: int) -> str:
        if np.isnan(values[column]):
            return "missing"
        if column in categories:
            return categories[column][int(values[column])]
        return f"{values[column]:.4g}"

    return [(column, values[column], worded(column)) for column in columns.tolist()]
