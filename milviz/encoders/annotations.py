"""QuPath's annotations as the truth about a slide's patches."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.data.bags import text_array
from milviz.io.files import File, unpacked
from milviz.io.finding import SEVERAL, owners_of
from milviz.io.questions import Question
from milviz.io.scans import is_annotation
from milviz.io.slide import HOW_TO_INSTALL

UNCLASSIFIED = "Unclassified"
_ADDED = re.compile(r"(?i)([-_. ]+(annotations?|annos?|rois?|qupath)| - .*)$")
# QuPath ends the classes that it ignores in a star.
_HARMLESS = re.compile(r"(?i).*\*|negative|normal|benign|background|exclu\w+|non[-_ ]?tumou?r")
_AROUND = re.compile(r"(?i)tissue|stroma|other|region|roi")
_LESION = re.compile(r"(?i)(tumou?r|cancer|carcinoma|metastas[ie]s|lesion|positive)(:.*)?")

Shapes = list[tuple[str, Any]]  # each one's class, and its geometry in QuPath's pixels


def annotations_of(slides: Sequence[File], source: Any, notes: list[str]) -> dict[File, Shapes]:
    """From the files in ``source`` that are named after a slide."""
    files = [file for file in unpacked(source) if is_annotation(file)]
    names = text_array(file.bare_path for file in slides)
    owners = np.full(len(files), -1)
    for spelt in (str, lambda name: _ADDED.sub("", name)):
        cells = text_array(spelt(file.bare_path.name) for file in files)
        found = owners_of(cells, names, lambda row: files[row].bare_path.parts[:-1])
        owners = np.where(owners == -1, found, owners)
    shapes: dict[File, Shapes] = defaultdict(list)
    used: dict[tuple[int, str], File] = {}
    for file, owner in zip(files, owners, strict=True):
        if owner == SEVERAL:
            raise InputError(f"{file.name} fits several slides. Put it beside its own.")
        if owner >= 0 and (own := _shapes(file)) is not None:
            if (rival := used.setdefault((owner, file.bare_path.name), file)) is not file:
                raise InputError(
                    f"Both {rival.name} and {file.name} are named after {slides[owner].name}. "
                    "Keep each slide's annotations beside it."
                )
            shapes[slides[owner]] += own
        elif owner >= 0:
            notes.append(f"Passed over, as a program's results and no annotations: {file.name!r}.")
    if strays := [file.name for file, owner in zip(files, owners, strict=True) if owner < 0]:
        notes.append(f"These annotations are named after no slide: {listing(strays, 4)}.")
    return dict(shapes)


def _shapes(file: File) -> Shapes | None:
    """None if it holds only what a program found, such as milviz's own tiles, or cells."""
    try:
        import shapely
    except ImportError:
        raise InputError(HOW_TO_INSTALL) from None
    data = file.read()
    try:
        objects = list(_objects(json.loads(data)))
        shapes = [
            (_class_of(about), shapely.make_valid(shapely.geometry.shape(geometry)))
            for geometry, about in objects
            if geometry and _is_drawn(about)
        ]
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(
            f"{file.name} cannot be read as GeoJSON ({str(error)[:80]}). Export it again from "
            "QuPath, or move it away."
        ) from None
    return shapes if shapes or not objects else None


def _objects(value: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    """QuPath writes a collection, a list or one feature."""
    if isinstance(value, list) or "features" in value:
        for each in value if isinstance(value, list) else value["features"]:
            yield from _objects(each)
    elif "geometry" in value:
        yield value["geometry"], {"id": value.get("id")} | (value.get("properties") or {})
    else:
        yield value, {}


def _is_drawn(about: dict[str, Any]) -> bool:
    """``tissue_id`` marks TRIDENT's outlines of tissue. QuPath 0.2 had the kind in the id."""
    kind = about.get("objectType") or about.get("object_type") or "annotation"
    is_found = re.fullmatch("Path(Detection|Cell|Tile)Object", str(about["id"] if about else ""))
    is_scored = "positiveness" in str(about.get("measurements"))
    return kind == "annotation" and not (is_found or is_scored or "tissue_id" in about)


def _class_of(about: dict[str, Any]) -> str:
    stated = about.get("classification") or {}
    if isinstance(stated, dict):
        stated = stated.get("name") or ": ".join(stated.get("names", ()))
    return str(stated or UNCLASSIFIED)


def key_classes_among(
    shapes: dict[File, Shapes], chosen: str | Sequence[str] | None, labels: Array | None
) -> list[str]:
    """Those chosen; or the only one that is not harmless, those of bags, or that of tumour."""
    names = sorted({name for own in shapes.values() for name, _ in own})
    if chosen is not None:
        parts = chosen.split(",") if isinstance(chosen, str) else chosen
        wanted = {str(part).strip().casefold() for part in parts}
        return [name for name in names if name.casefold() in wanted]
    marks = [name for name in names if not (_HARMLESS.fullmatch(name) or _AROUND.fullmatch(name))]
    if len(marks) < 2:
        return marks
    of_bags = {str(label).casefold() for label in (() if labels is None else labels)}
    if named := [n for n in marks if n.casefold() in of_bags or _LESION.fullmatch(n)]:
        return named
    candidates = dict.fromkeys([",".join(marks), *marks], ())
    raise Question("Which class of annotations marks the key patches?", "key_classes", candidates)


@dataclass(frozen=True, eq=False)
class Marked:
    """What a slide's annotations mark as key, in the slide's own pixels."""

    area: Any

    @classmethod
    def of(cls, shapes: Shapes, keys: Sequence[str], corner: Sequence[int]) -> "Marked":
        """A harmless shape within a larger mark is cut out. QuPath counts from ``corner``."""
        import shapely

        area = shapely.union_all([shape for name, shape in shapes if name in keys])
        for name, shape in shapes:
            if name not in keys and _HARMLESS.fullmatch(name):
                cut = (p - shape if p.area > shape.area else p for p in shapely.get_parts(area))
                area = shapely.union_all(list(cut))
        area = shapely.transform(area, lambda points: points + corner)
        shapely.prepare(area)
        return cls(area)

    def touches(self, corners: Array, side: float) -> Array:
        """For each square, whether a mark reaches into it. A shared edge is not enough."""
        import shapely

        return shapely.intersects(
            self.area, shapely.box(*(corners + 0.01).T, *(corners + side - 0.01).T)
        )

    def mask(self, size: tuple[int, int], pixels: tuple[int, int]) -> Array:
        """On a picture of the whole slide."""
        import shapely

        xs, ys = ((np.arange(n) + 0.5) * full / n for full, n in zip(size, pixels, strict=True))
        return shapely.intersects_xy(self.area, xs[None], ys[:, None])
