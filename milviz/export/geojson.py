"""A bag's patches as GeoJSON that QuPath imports: tiles in pixels from the top left corner."""

import io
import json
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.targets import has_several
from milviz.data.bags import Bags
from milviz.data.places import check_in_pixels, photograph_of
from milviz.experiment.run import Run

# QuPath's own names for two classes, which it colours itself.
_POSITIVE, _NEGATIVE = "Positive", "Negative"


def geojson_of(run: Run, side: str, position: int) -> bytes:
    rows = run.split.rows_of(side, position)
    classes = run.speaks_for[rows] if has_several(run) else None
    return geojson(run.split.sides[side], position, run.positiveness[rows], run.form, classes)


def geojson(
    bags: Bags, position: int, positiveness: Array, form: str = "MIKI", classes: Array | None = None
) -> bytes:
    """Both arrays are of that bag's instances. One with no coordinates is left out.

    A key is named by the one of several ``classes`` that it speaks for.
    """
    keys = [_POSITIVE] * len(positiveness) if classes is None else list(map(str, classes))
    check_in_pixels(bags, [position])
    photograph, boxes = photograph_of(bags, position)
    if photograph.slide:  # QuPath counts from the corner of what was scanned
        boxes = boxes - np.tile(photograph.slide.bounds[:2], 2)
    names = bags.instance_names[bags.rows(position)]
    tiles = [
        {
            "type": "Feature",
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]],
            },
            "properties": {
                "objectType": "tile",
                "classification": {"name": key if score > 0 else _NEGATIVE},
                "measurements": {"positiveness": score},
                "metadata": {"bag": bags.ids[position], "instance": name, "method": form},
            },
        }
        for (x0, y0, x1, y1), name, score, key in zip(
            boxes.tolist(), names, positiveness.tolist(), keys, strict=True
        )
        if np.isfinite(x0 + y0)
    ]
    return json.dumps({"type": "FeatureCollection", "features": tiles}).encode()


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    with ZipFile(stream := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files:
            archive.writestr(name, content)
    return stream.getvalue()


def file_stems(bags: Bags) -> list[str]:
    """A name for each bag's file: distinct in any letter case, and never a path."""
    stems: dict[str, str] = {}
    for name in bags.ids:
        if re.fullmatch(r"\.[A-Za-z]{3,4}", suffix := PurePosixPath(name).suffix):
            name = name.removesuffix(suffix)
        stem = base = re.sub(r"[^\w\-. ]", "_", name)[-60:].strip(". ") or "bag"
        copy = 1
        while stem.casefold() in stems:
            stem = f"{base} ({(copy := copy + 1)})"
        stems[stem.casefold()] = stem
    return list(stems.values())
