"""The steps of the walk-through. Formulas follow the settings that the models were fitted with."""

from collections.abc import Callable
from dataclasses import dataclass

import plotly.graph_objects as go

from milviz import figures
from milviz._utils.words import counted
from milviz.ui import filtering
from milviz.ui.graphs.scene import Scene
from milviz.ui.graphs.two_bags import named_pair

_GAUSSIAN = r"k(a, b) = e^{-\gamma \lVert a - b \rVert^2}"


@dataclass(frozen=True)
class Step:
    """``idea`` is Markdown, ``formulas`` LaTeX, and ``here`` plain text on the current data."""

    title: str
    idea: str
    formulas: list[str]
    here: str
    figure: go.Figure


def _distances(scene: Scene, method: str) -> Step:
    view = scene.view
    return Step(
        "measure the bag",
        "MIGraph treats a bag's instances as related. It first measures the distance between "
        "every two of them, on scaled features, and takes the mean as its threshold ε.",
        [r"\varepsilon = \operatorname*{mean}_{u < v}\ \lVert x_u - x_v \rVert"],
        f"{counted(int(view.histogram[0].sum()), 'pair')} of instances; ε = {view.epsilon:.3g}.",
        figures.bag_distances(scene, **scene.bag),
    )


def _edges(scene: Scene, method: str) -> Step:
    drawing = scene.view.graph()
    return Step(
        "join near instances",
        "Each instance is a node. Two that are closer than ε get an edge, and the closer they "
        "are, the more it weighs. Identical instances are not joined.",
        [
            r"u \sim v \iff 0 < \lVert x_u - x_v \rVert < \varepsilon",
            r"w_{uv} \propto 1 \,/\, \lVert x_u - x_v \rVert",
        ],
        f"{counted(drawing.n_edges, 'edge')} among {counted(len(drawing.names), 'instance')}.",
        figures.bag_epsilon_graph(scene, **scene.bag),
    )


def _edge_features(scene: Scene, method: str) -> Step:
    drawing, edge = scene.view.graph(), None
    here = "This bag has no edges, so only its nodes count. Choose a larger bag to see one."
    if drawing.n_edges and drawing.features is not None:
        edge = int(drawing.weights.argmax())
        u, v = (drawing.names[end] for end in drawing.edges[edge])
        features = ", ".join(f"{value:.2g}" for value in drawing.features[edge])
        here = f"The marked edge, from instance {u} to {v}, is [{features}]."
    return Step(
        "describe each edge",
        "An edge is described by its two ends: how well connected each is, and how much of its "
        "weight this edge carries. These four numbers say nothing of where the instances lie.",
        [
            r"e_{uv} = [\,d_u,\ p_u,\ d_v,\ p_v\,]",
            r"d_u = \frac{\text{edges at } u}{\text{all edges}} \qquad "
            r"p_u = \frac{w_{uv}}{\sum_t w_{ut}}",
        ],
        here,
        figures.bag_epsilon_graph(scene, marked_edge=edge, **scene.bag),
    )


def _graph_pair(scene: Scene, method: str) -> Step:
    pair, named = named_pair(scene, method)
    share = scene.study.models[method].setting_.edge_share
    idea = "Every node of one bag meets every node of the other, and every edge every edge. "
    if share is None:
        idea += "The two sums are added, then normalised."
        mix = r"K_{ij} = \frac{N_{ij} + E_{ij}}{\sqrt{(N_{ii} + E_{ii})(N_{jj} + E_{jj})}}"
    else:
        idea += "The paper adds the two sums; milviz normalises each, and tunes the edges' share."
        mix = rf"K_{{ij}} = {1 - share:g}\,\hat N_{{ij}} + {share:g}\,\hat E_{{ij}}"
    return Step(
        "compare two graphs",
        idea,
        [_GAUSSIAN, r"N_{ij} = \sum_{a, b} k(a, b) \qquad E_{ij} = \sum_{e, f} k(e, f)", mix],
        f"K = {pair.value:.3g}, of which {pair.terms[1]:.3g} comes from the edges.",
        figures.bag_pair(scene, **named),
    )


def _closeness(scene: Scene, method: str) -> Step:
    view = scene.view
    affinity = view.affinity()
    idea = "miGraph looks for cliques: groups of instances that say much the same. "
    if view.is_gaussian:
        idea += "It takes their Gaussian distances, and the bag's mean as its threshold δ."
        formulas = [
            rf"D_{{ab}} = 1 - k(a, b) \qquad {_GAUSSIAN}",
            r"\delta = \operatorname*{mean}_{a < b}\ D_{ab}",
        ]
    else:
        idea += "It takes their squared distances, and one threshold δ for all bags."
        formulas = [
            r"D_{ab} = \lVert a - b \rVert^2",
            r"\delta = \operatorname*{mean}_{\text{bags}}\ \operatorname*{mean}_{a < b}\ D_{ab}",
        ]
    here = f"γ = {view.gamma:.3g} and δ = {affinity.delta:.3g}."
    figure = figures.bag_affinity(scene, show="compared", **scene.bag)
    return Step("measure the bag", idea, formulas, here, figure)


def _affinity(scene: Scene, method: str) -> Step:
    view = scene.view
    return Step(
        "find the cliques",
        "The affinity matrix has a 1 for every pair closer than δ, and on its diagonal. With near "
        "instances in adjacent rows, a clique shows as a block.",
        [
            r"A_{ab} = \begin{cases} 1 & D_{ab} < \delta \text{ or } a = b \\ "
            r"0 & \text{otherwise} \end{cases}"
        ],
        f"{counted(view.cliques().n_edges, 'pair')} joined, of {int(view.histogram[0].sum()):,}.",
        figures.bag_affinity(scene, **scene.bag),
    )


def _weights(scene: Scene, method: str) -> Step:
    view = scene.view
    weights, held = view.affinity().weights, "sample" if view.sample_note else "bag"
    return Step(
        "count each clique once",
        "An instance weighs 1 over its row's sum. The members of a clique then share one vote, "
        "and a loner keeps a whole one, so that many copies cannot drown a rare instance.",
        [r"W_a = 1 \Big/ \sum_b A_{ab}"],
        f"The {held} has {counted(len(weights), 'instance')} and weighs {weights.sum():.3g}, from "
        f"{weights.min():.2g} to {weights.max():.2g} each.",
        figures.bag_epsilon_graph(scene, cliques=True, **scene.bag),
    )


def _clique_pair(scene: Scene, method: str) -> Step:
    pair, named = named_pair(scene, method)
    by_weights = scene.study.models[method].normalisation_ == "weights"
    below = r"\sum_a W_a \sum_b W_b" if by_weights else r"\sqrt{S_{ii}\,S_{jj}}"
    return Step(
        "compare two bags",
        "Every instance of one bag meets every instance of the other, and each meeting counts by "
        "both weights. Normalising keeps large bags from seeming more alike.",
        [r"S_{ij} = \sum_{a, b} W_a W_b\, k(a, b)", rf"K_{{ij}} = \frac{{S_{{ij}}}}{{{below}}}"],
        f"K = {pair.value:.3g}, of which the dotted pairs add {pair.contributions.sum():.3g}.",
        figures.bag_pair(scene, **named),
    )


def _classifier(scene: Scene, method: str) -> Step:
    model = scene.study.models[method]
    return Step(
        "classify",
        "The kernel places every bag in one space, and an SVM draws the boundary there. A new bag "
        "is scored by its kernel value with each support bag.",
        [r"f(\text{bag}) = \sum_i \alpha_i\, y_i\, K(\text{bag}_i, \text{bag}) + b"],
        f"{len(model.support_):,} of {len(scene.split.train):,} training bags support it, "
        f"with γ = {model.gamma_:.3g} and C = {model.C_:.3g} tuned on the training bags.",
        filtering.draw(figures.kernel_map, scene, method=method, by_score=True),
    )


STEPS: dict[str, tuple[Callable[[Scene, str], Step], ...]] = {
    "MIGraph": (_distances, _edges, _edge_features, _graph_pair, _classifier),
    "miGraph": (_closeness, _affinity, _weights, _clique_pair, _classifier),
}
