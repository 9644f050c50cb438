"""Where an image's patches lie, and which of them are known to be keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, check_count, listing
from milviz._utils.words import counted
from milviz.data.bags import Bags

BASE_PATCH = 28  # pixels; two by two of DINOv2's tokens
MIN_PATCH = 8
MAX_OVERLAP = 0.9
MAX_PATCHES = 10_000  # in one image
_USUAL_PATCHES = 400


def check_patching(patch_size: int | None, overlap: float | None) -> None:
    if patch_size is not None:
        check_count("patch_size", patch_size, least=MIN_PATCH)
    if overlap is not None and not (isinstance(overlap, Real) and 0 <= overlap <= MAX_OVERLAP):
        raise InputError(
            f"overlap is a share of the patch's side, from 0 to {MAX_OVERLAP}, not {overlap!r}."
        )


def default_patch_size(sizes: list[tuple[int, int]]) -> int:
    """A multiple of 28 that gives the median image at most about 400 patches."""
    areas = np.prod(sizes, axis=1)
    least = max(np.median(areas) / _USUAL_PATCHES, 2 * areas.max() / MAX_PATCHES)
    return BASE_PATCH * int(np.ceil(np.sqrt(least) / BASE_PATCH))


@dataclass(frozen=True, eq=False)
class Grid:
    """Patches row after row. Sizes are (width, height); ``xs`` and ``ys`` are left and top edges.

    The last row and column lie flush with the image's edge, so that no pixel is left out.
    """

    size: tuple[int, int]
    patch: tuple[int, int]
    xs: Array
    ys: Array

    @classmethod
    def of(cls, size: tuple[int, int], patch_size: int, overlap: float) -> "Grid":
        step = max(1, round(patch_size * (1 - overlap)))
        patch = min(patch_size, size[0]), min(patch_size, size[1])
        xs, ys = (np.append(np.arange(0, room, step), room) for room in np.subtract(size, patch))
        return cls(size, patch, xs, ys)

    def __len__(self) -> int:
        return len(self.xs) * len(self.ys)

    @property
    def corners(self) -> Array:
        """(patches, 2) x and y."""
        return np.stack(np.meshgrid(self.xs, self.ys), axis=-1).reshape(-1, 2).astype(float)

    def rows(self, pixels: Array) -> Iterator[Array]:
        """Cut (..., height, width), at any scale, into (..., columns, height, width) a row."""
        scale = np.divide(pixels.shape[:-3:-1], self.size)
        width, height = np.maximum(1, np.floor(scale * self.patch + 1e-9)).astype(int)
        windows = np.lib.stride_tricks.sliding_window_view(pixels, (height, width), axis=(-2, -1))
        xs, ys = (self.xs * scale[0]).astype(int), (self.ys * scale[1]).astype(int)
        return (windows[..., y, :, :, :][..., xs, :, :] for y in ys)


def coverage(starts: Array, side: int, edges: Array) -> Array:
    """(patches, cells) along one axis: the share of each patch that each cell covers."""
    return np.diff(np.clip(edges, starts[:, None], starts[:, None] + side), axis=1) / side


def instance_labels(
    keys: list[Array | None],
    counts: Sequence[int],
    bags: Bags,
    notes: list[str],
    mark: str,
    bag: str,
) -> Array | None:
    """A bag with no marks has no key, if no bag of its class has one. The words are for notes."""
    has_marks = np.array([each is not None for each in keys])
    if not has_marks.any():
        return None
    labels = np.full(len(bags), None) if bags.labels is None else bags.labels
    marked = {label for label, k in zip(labels, keys, strict=True) if k is not None and k.any()}
    if unknown := [i for i in np.flatnonzero(~has_marks) if labels[i] in marked | {None}]:
        notes.append(
            f"There is no {mark} for {counted(len(unknown), bag)} that may need one, so the "
            f"patches have no labels: {listing(bags.ids[unknown], 4)}."
        )
        return None
    notes.append(
        f"Found {mark}s for {counted(has_marks.sum(), bag)}. A patch that touches a mark is a key."
    )
    return np.concatenate(
        [np.zeros(n, bool) if k is None else k for k, n in zip(keys, counts, strict=True)]
    )
