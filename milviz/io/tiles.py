"""Each tool's way of placing tiles, as top left corners in the slide's pixels at full size."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.data.bags import Bags
from milviz.data.originals import Photograph, Tiling
from milviz.data.places import spacing
from milviz.io.files import File, blamed_on
from milviz.io.roles import name_key
from milviz.io.table import Table

Stated = dict[str, Any]  # by `name_key`: positive numbers, pairs of them, and texts

_PART = re.compile(r"[._](index|patches|coords|features|feats)$")
_MICRONS = ("um", "μm", "micron", "microns")
_SIZES = (("level0width", "level0height"), ("slidewidth", "slideheight"), ("width", "height"))


def with_tiles_placed(bags: Bags, table: Table) -> Bags:
    if bags.coordinates is None or bags.pictures is not None:
        return bags
    own = defaultdict(list)
    for file in dict.fromkeys(table.files):
        for stem in {file.bare_path.name, _PART.sub("", file.bare_path.name)}:
            own[stem].append(file)
    corners = bags.coordinates.astype(float)
    originals: dict[str, Any] = {}
    shared = _bag_settings(table.files) | _stated({"mpp": table.mpp})
    for position, name in enumerate(bags.ids):
        files, places = (
            own.get(name) or own.get(name.rpartition(".")[0], []),
            corners[bags.rows(position)],
        )
        stated = shared.copy()
        for file in (file for file in files if file.kind == "hdf5"):
            stated |= _attributes(file)
        stated |= _stated({k: cells[bags.offsets[position]] for k, cells in bags.columns.items()})
        known = places[np.isfinite(places).all(axis=1)]
        side, mpp = _side(stated), stated.get("mpp")
        in_microns = stated.get("unit", "um" * ("tilesizeum" in stated)) in _MICRONS
        tiling = Tiling(_size(stated), mpp, in_microns, has_unknown_units="earlystamp" in stated)
        if in_microns:  # STAMP
            places /= mpp or 1
            side = (stated.get("tilesizeum") or stated.get("tilesize") or spacing(known)) / (
                mpp or 1
            )
        elif table.has_centres or any(file.stem.endswith(".index") for file in files):  # Slideflow
            side = stated["tileum"] / mpp if mpp and "tileum" in stated else _grid_step(known)
            places -= side / 2
            tiling = replace(tiling, centred_microns=stated.get("tileum"))
        elif not side and {"patchsize", "patchlevel"} <= {*stated}:  # CLAM
            level, level_side = int(stated["patchlevel"]), stated["patchsize"]
            tiling = replace(tiling, level=level, level_side=level_side)
        if side or tiling != Tiling():
            side = side or spacing(known)
            width, height = (np.fmax.reduce(places, initial=0) + side).tolist()
            originals[name] = Photograph(
                (width, height), (side, side), in_microns=in_microns and not mpp, tiling=tiling
            )
    return replace(bags, coordinates=corners, originals=originals)


def _downsample(stated: Stated) -> float | None:
    """Of the level that the patches were cut from. CLAM's coordinates are at level 0 regardless."""
    if {"level0magnification", "targetmagnification"} <= {*stated}:
        return stated["level0magnification"] / stated["targetmagnification"]
    if "downsample" in stated:
        return stated["downsample"]
    return None if "patchlevel" in stated else 1.0


def _side(stated: Stated) -> float | None:
    if "patchsizelevel0" in stated:
        return stated["patchsizelevel0"]
    if "patchsize" in stated and (factor := _downsample(stated)):
        return float(round(stated["patchsize"] * factor))
    return None


def _size(stated: Stated) -> tuple[float, float] | None:
    for width, height in (names for names in _SIZES if {*names} <= {*stated}):
        return stated[width], stated[height]
    level: Any = stated.get("downsampledleveldim", stated.get("leveldim"))
    if np.shape(level) == (2,) and (factor := _downsample(stated)):
        return float(level[0] * factor), float(level[1] * factor)
    return None


def _grid_step(places: Array) -> float:
    """Tiles may have been dropped from the grid, so the least step is taken, not the usual one."""
    steps = np.concatenate([np.diff(np.unique(axis)) for axis in places.T])
    return float(steps[steps > 1].min(initial=spacing(places)))


def _attributes(file: File) -> Stated:
    """Of an HDF5 file, and of the coordinates in it."""
    import h5py

    with blamed_on(file.name), file.open() as stream, h5py.File(stream) as content:
        is_own = isinstance(content.get("coords", getlink=True), h5py.HardLink)
        stated = _stated({**content.attrs, **(content["coords"].attrs if is_own else {})})
        # Before version 2, STAMP counted in the pixels of a resized slide, and named no unit.
        is_early = {"feats", "augmented"} <= {*content} and "unit" not in stated
        return stated | ({"earlystamp": True} if is_early else {})


def is_bag_settings(file: File) -> bool:
    """Slideflow notes the tiles' size beside its bags."""
    return file.name.endswith("bags_config.json")


def _bag_settings(files: list[File]) -> Stated:
    for file in filter(is_bag_settings, files):
        with suppress(ValueError, AttributeError):
            return _stated({"tile_um": json.loads(file.read()).get("tile_um")})
    return {}


def _stated(values: dict[str, Any]) -> Stated:
    stated: Stated = {}
    for key, value in ((name_key(str(name)), value) for name, value in values.items()):
        if key == "unit":
            stated[key] = name_key(
                value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            )
            continue
        with suppress(ValueError, TypeError):
            numbers = np.array(value.replace(",", ".") if isinstance(value, str) else value, float)
            if numbers.size in (1, 2) and ((numbers > 0) & (numbers < np.inf)).all():
                is_pair = numbers.size == 2 and key.endswith("leveldim")
                stated[key] = numbers.ravel() if is_pair else float(numbers.mean())
    return stated
