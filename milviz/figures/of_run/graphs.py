"""The figures of the Graphs page, with its default settings."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from milviz._utils.errors import InputError, check_choice, check_count
from milviz.analysis import findings
from milviz.analysis.graphs.bag import BagView
from milviz.analysis.graphs.categories import category_view
from milviz.analysis.graphs.gallery import gallery_pages, thumbnails
from milviz.analysis.graphs.kernel import MOST_BAGS, KernelView, kernel_view
from milviz.analysis.graphs.pair import PairParts, pair_parts
from milviz.analysis.inspection import Inspection
from milviz.analysis.projection import rows_to_draw
from milviz.data.labels import class_names
from milviz.experiment.run import Run
from milviz.figures import theme
from milviz.figures.graphs import kernel_map as map_figure
from milviz.figures.graphs import kernel_matrix as matrix_figure
from milviz.figures.graphs import pair_terms as terms_figure
from milviz.figures.graphs.affinity import affinity_figure
from milviz.figures.graphs.categories import category_figure
from milviz.figures.graphs.distance_histogram import distance_histogram
from milviz.figures.graphs.gallery import gallery_figure
from milviz.figures.graphs.pair_graphs import pair_graphs
from milviz.figures.graphs.parts import NO_CLASS
from milviz.models.graphs.base import BagKernelClassifier


def bag_affinity(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """Its affinity matrix, under the γ that miGraph tunes on the training bags."""
    return affinity_figure(_view(Inspection.of(run, bag, side)).affinity())


def bag_distances(run: Run, bag: Any, *, side: str = "test") -> go.Figure:
    """The distances between its instances, and where ε and δ cut them."""
    view = _view(Inspection.of(run, bag, side))
    return distance_histogram(view.histogram, epsilon=view.epsilon, reach=view.reach)


def bag_gallery(run: Run, *, side: str = "training", page: int = 1) -> go.Figure:
    check_choice("side", side, run.split.sides)
    check_count("page", page)
    bags = findings.finding(run, "graphs").sides[side]
    if page > len(pages := gallery_pages(bags)):
        raise InputError(f"The gallery has pages 1 to {len(pages)}, not {page}.")
    return gallery_figure(thumbnails(bags[pages[page - 1]]), _styles(run))


def bag_pair(
    run: Run, bag: Any, other: Any, *, side: str = "test", method: str = "MIGraph"
) -> go.Figure:
    """Two bags of one side, and the instances that make them alike."""
    both = [Inspection.of(run, name, side) for name in (bag, other)]
    pair = _pair(both, method)
    labels = [str(class_names(each.bags)[each.position]) for each in both]
    return pair_graphs(
        [_view(each).graph() if method == "MIGraph" else _view(each).cliques() for each in both],
        [(each.name, label) for each, label in zip(both, labels, strict=True)],
        [_styles(run).get(label, NO_CLASS) for label in labels],
        pair,
    )


def pair_terms(
    run: Run, bag: Any, other: Any, *, side: str = "test", method: str = "MIGraph"
) -> go.Figure:
    """Their kernel value, taken apart."""
    both = [Inspection.of(run, name, side) for name in (bag, other)]
    return terms_figure.pair_terms(_pair(both, method))


def kernel_matrix(run: Run, *, method: str = "MIGraph") -> go.Figure:
    return matrix_figure.kernel_matrix(_kernel(run, method), _styles(run))


def kernel_map(run: Run, *, method: str = "MIGraph") -> go.Figure:
    return map_figure.kernel_map(_kernel(run, method), _styles(run))


def vdm_distances(run: Run, attribute: str) -> go.Figure:
    """The distances between the values of a categorical attribute."""
    space = run.model.space_
    learnt = {space.schema.feature_names[vdm.column]: vdm for vdm in space.vdm}
    if not learnt:
        raise InputError("These bags have no categorical attributes.")
    check_choice("attribute", attribute, learnt)
    return category_figure(category_view(space, learnt[attribute]))


def _model(run: Run, method: str) -> BagKernelClassifier:
    check_choice("method", method, models := findings.finding(run, "graphs").models)
    return models[method]


def _view(bag: Inspection) -> BagView:
    return findings.finding(bag.run, "graphs").bag_view(bag.side, bag.position)


def _pair(both: list[Inspection], method: str) -> PairParts:
    run = both[0].run
    first, second = (findings.finding(run, "graphs").sides[bag.side][bag.position] for bag in both)
    return pair_parts(_model(run, method), first, second)


def _kernel(run: Run, method: str) -> KernelView:
    positions = rows_to_draw(np.arange(len(run.train)), np.array([]), MOST_BAGS)
    return kernel_view(_model(run, method), positions)


def _styles(run: Run) -> dict[str, theme.Style]:
    return theme.class_styles(run.model.classes_.tolist(), [run.positive])
