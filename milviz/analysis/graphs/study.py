"""Both graph methods fitted on training bags, and every bag as they measure it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from cachetools import LRUCache, cachedmethod
from cachetools.keys import methodkey
from sklearn.base import clone

from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, part_of, silent
from milviz.analysis.graphs.bag import BagView
from milviz.analysis.graphs.gallery import Thumbnail, gallery_pages, thumbnails
from milviz.analysis.graphs.kernel import KernelView, kernel_view
from milviz.analysis.graphs.pair import PairParts, pair_parts
from milviz.analysis.structure import BASELINE
from milviz.data.bags import Bags
from milviz.models.graphs.base import BagKernelClassifier
from milviz.models.graphs.edge_term import check_graphs_fit
from milviz.models.graphs.estimators import MIGraph, NoGraph, miGraph
from milviz.models.graphs.sampling import (
    sample_size,
    sampled,
    sampled_places,
    sampled_sizes,
    sampling_note,
)

Place = tuple[str, int]  # a side, and a bag's position on it


def _remembered(name: str) -> Any:
    return cachedmethod(lambda study: study.recent, partial(methodkey, view=name))


@dataclass(eq=False)
class GraphStudy:
    """``sides`` holds the scaled bags, and ``models`` the fitted methods by name.

    Large bags are samples of ``sample_size``; ``whole`` has them as they were given.
    """

    sides: dict[str, Bags]
    models: dict[str, BagKernelClassifier]
    notes: tuple[str, ...]
    whole: dict[str, Bags]
    sample_size: int | None
    recent: LRUCache = field(default_factory=lambda: LRUCache(5))  # a large bag's view is heavy

    @_remembered("bag")
    def bag_view(self, side: str, bag: int) -> BagView:
        bags, model = self.sides[side], self.models["miGraph"]
        names = bags.instance_names[bags.rows(bag)].tolist()
        whole = self.whole[side][bag]
        return BagView(
            bags[bag],
            names,
            model.gamma_,
            model.kernel_.structure,
            places=sampled_places(whole, self.sample_size),
            n_instances=whole.shape[0],
        )

    @_remembered("pair")
    def pair(self, method: str, first: Place, second: Place) -> PairParts:
        check_choice("method", method, self.models)
        both = (self.sides[side][bag] for side, bag in (first, second))
        return pair_parts(self.models[method], *both)

    @_remembered("kernel")
    def kernel(self, method: str, kept: int | None = None) -> KernelView:
        """A sample of many training bags keeps the one at position ``kept``."""
        check_choice("method", method, self.models)
        return kernel_view(self.models[method], [] if kept is None else [kept])

    @_remembered("gallery")
    def gallery(
        self, side: str, page: int, among: tuple[int, ...] | None = None
    ) -> list[Thumbnail]:
        """``page`` counts from 1. ``among`` keeps to the bags at those positions."""
        check_choice("side", side, self.sides)
        pages = gallery_pages(self.sides[side], among)
        page = page if among is None else min(page, len(pages))
        if page > len(pages):
            raise InputError(f"The gallery has pages 1 to {len(pages)}, not {page}.")
        return thumbnails(self.sides[side], pages[page - 1])


def graph_methods(
    bags: Bags, *, threshold: str = "per_bag", edge_share: float | str = "auto", **shared: Any
) -> dict[str, BagKernelClassifier]:
    """The methods that can run on these bags and their baseline, unfitted, with like settings."""
    methods: dict[str, BagKernelClassifier] = {}
    if _why_no_graphs(bags) is None:
        own = shared | {"normalisation": "cosine"} if edge_share == "published" else shared
        methods["MIGraph"] = MIGraph(edge_share=edge_share, **own)
    return methods | {
        "miGraph": miGraph(threshold=threshold, **shared),
        BASELINE: NoGraph(**shared),
    }


def _why_no_graphs(bags: Bags) -> str | None:
    try:
        check_graphs_fit(sampled_sizes(bags))
    except InputError as error:
        return str(error)
    return None


def study_graphs(
    methods: Mapping[str, BagKernelClassifier],
    sides: Mapping[str, Bags],
    progress: Progress = silent,
) -> GraphStudy:
    """Fit on ``sides["training"]``. The baseline has no graph to show and is left out."""
    names = [name for name in methods if name != BASELINE]
    size, whole = sample_size(*sides.values()), dict(sides)
    notes, models = list(sampling_note(size, *sides.values())), {}
    sides = {side: sampled(bags, size) for side, bags in sides.items()}
    for i, name in enumerate(names):
        step = part_of(progress, i / len(names), (i + 1) / len(names), f"{name}: ")
        models[name] = clone(methods[name]).fit(sides["training"], progress=step)
    notes += dict.fromkeys(note for model in models.values() for note in model.notes_)
    if "MIGraph" not in models:
        notes.append(f"MIGraph is left out. {_why_no_graphs(sides['training']) or ''}")
    # The methods learn the same scaling, so the bags are scaled once.
    scaled = {side: models["miGraph"].space_.transform(bags) for side, bags in sides.items()}
    return GraphStudy(scaled, models, tuple(notes), whole, size)
