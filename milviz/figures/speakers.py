"""Instances in the colour of the class that they speak for. A shape or a tag backs each colour."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import ImageColor

from milviz._utils.arrays import Array
from milviz.analysis.targets import has_several
from milviz.data.split import Split
from milviz.experiment.run import Run
from milviz.figures import points, theme
from milviz.figures.theme import Trace

NO_CLASS = "no class"
BESIDE = {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top"}  # a legend with room for many


@dataclass(frozen=True, eq=False)
class Speakers:
    """``places`` has each instance's class as a position in ``names``; −1 where it is no key."""

    names: tuple[str, ...]
    places: Array

    @classmethod
    def of(cls, run: Run, rows: Array) -> "Speakers | None":
        """None unless the run is of several classes."""
        if not has_several(run):
            return None
        places = pd.Index(run.classes, dtype=object).get_indexer(run.speaks_for[rows])
        return cls(tuple(map(str, run.classes)), places)

    def __getitem__(self, at: Array) -> "Speakers":
        return replace(self, places=self.places[at])

    @property
    def present(self) -> list[int]:
        return np.unique(self.places[self.places >= 0]).tolist()

    @property
    def spoken_for(self) -> list[str]:
        return [(*self.names, NO_CLASS)[place] for place in self.places]

    @property
    def rgb(self) -> Array:
        """(instances, 3)"""
        colours = [*(theme.class_style(i)[0] for i in range(len(self.names))), theme.NEGATIVE]
        return np.array(list(map(ImageColor.getrgb, colours)), np.uint8)[self.places]

    def tag(self, place: int) -> str:
        """Short enough for a patch. Letters, since a number could be taken for another's name."""
        if max(map(len, self.names)) <= 2:
            return self.names[place]
        return chr(ord("A") + place % 26) + str(place // 26 or "")

    def entry(self, place: int) -> str:
        """For a legend that explains the tags."""
        name, tag = self.names[place], self.tag(place)
        return theme.class_caption(name) if tag == name else f"{tag}: {theme.cut(name, 20)}"

    def traces(self, split: Split, rows: Array, at: Array, **marker: Any) -> list[Trace]:
        """Of these instances as points, the keys on top."""
        traces = []
        for place in np.unique(self.places).tolist():
            colour, symbol = theme.class_style(place) if place >= 0 else (theme.FAINT, "circle")
            name = theme.class_caption(self.names[place]) if place >= 0 else NO_CLASS
            own, look = self.places == place, {"color": colour, "symbol": symbol} | marker
            traces.append(points.scatter(split, rows[own], at[own], name, **look))
            traces[-1] |= {"legendgroup": str(place), "showlegend": True}
            traces[-1]["hovertext"] += f"<br>Speaks for {theme.plain(name)}"
        return traces
