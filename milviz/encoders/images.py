"""`read_images`: a bag is an image, and an instance a patch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.memory import require_memory
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags, text_array
from milviz.data.originals import Encoder, Photograph
from milviz.encoders import texture
from milviz.encoders.cache import feature_cache
from milviz.encoders.choosing import choose
from milviz.encoders.dinov2 import DINOv2
from milviz.encoders.folders import rows_of_files
from milviz.encoders.marks import are_on_black, read_masks
from milviz.encoders.masks import split_off_masks
from milviz.encoders.patches import (
    MAX_PATCHES,
    Grid,
    check_patching,
    default_patch_size,
    instance_labels,
)
from milviz.encoders.pretrained import MODELS
from milviz.encoders.rows import Rows, checked_options
from milviz.io import photographs
from milviz.io.contents import contents_of
from milviz.io.files import File, gather
from milviz.io.finding import owners_of


def read_images(
    source: Any,
    encoder: str | None = None,
    *,
    like: Bags | None = None,
    patch_size: int | None = None,
    overlap: float | None = None,
    masks: Any = None,
    model_folder: str | Path | None = None,
    progress: Progress = silent,
    **roles: Any,
) -> Bags:
    """Cut images into patches and encode them. What was guessed is in ``notes``.

    Parameters
    ----------
    source : images in a folder for each class, or beside a table of labels. A folder, a zip, or
        a dict of file name → bytes.
    encoder : ``"texture"``, the default, or ``"dinov2"``, which is downloaded when first named.
    like : training bags, whose encoder, patches and roles are used.
    patch_size : a patch's side in pixels. By default 28, or a multiple of it for large images.
    overlap : the share of its side that a patch has in common with the next, from 0 to 0.9.
    masks : a folder of masks named after their images; False for none. By default they are
        found by their names and their pixels. A patch that touches a mask's mark is a key.
    model_folder : a copy of the pretrained model, in place of the download.
    progress : called with the share done and the step. It cancels by raising.
    roles : as in `read_bags`. ``picture`` names each image's file, and ``instance_label`` its
        mask's. A column with no role is kept for display.
    """
    options = checked_options(roles, "images")
    check_patching(patch_size, overlap)
    chosen = choose("images", encoder, model_folder, like)
    rows, mask_of = image_rows(source, masks, options, like)
    described, files = rows.described(), rows.files
    if len(described) < len(files):
        twice = described.ids[described.sizes > 1][0]
        raise InputError(f"A bag is one image, but bag {twice} has several.")
    sizes, deep = _headers(files, rows.notes, part_of(progress, 0, 0.02))
    chosen = _with_patches(chosen, sizes, patch_size, overlap)
    if deep and like is None:  # new images never set the scale, or one would sway another's score
        chosen = replace(chosen, levels=photographs.levels_of(deep))
    if deep:
        rows.notes.append(_note_on_depth(len(deep), chosen.levels))
    grids = [_grid(file, size, chosen) for file, size in zip(files, sizes, strict=True)]
    said = f"Encoding {counted(len(files), 'image')}"
    width = 384 if chosen.name in MODELS else len(texture.FEATURE_NAMES)
    require_memory(sum(map(len, grids)) * width * 20, said, "Choose larger patches.")

    load = cache(lambda: _loaded(chosen, encoder is not None, progress))  # only if one is new
    is_on_black = are_on_black(mask for each in mask_of.values() for mask in each)
    features, keys, originals = [], [], {}
    with feature_cache(chosen) as known:
        for done, (name, file, grid) in enumerate(zip(described.ids, files, grids, strict=True)):
            progress(0.02 + 0.98 * done / len(files), said)
            mask = read_masks(mask_of[file], file, is_on_black) if file in mask_of else None
            pixels = photographs.read_pixels(file, chosen.levels)
            image = photographs.as_image(pixels)
            if chosen.is_rounded or chosen.levels is None:  # as the training images were
                pixels = np.asarray(image)
            key = known.key(repr(image.size).encode() + pixels.tobytes())
            if (values := known.get(key)) is None:
                values = load()(pixels, grid, chosen.patch_size).astype(np.float32)
                known.put({key: values})
            features.append(values.reshape(len(grid), -1))
            keys.append(None if mask is None else _touching(mask, grid))
            kept = None if mask is None or not mask.any() else photographs.kept_mask(mask)
            picture = photographs.kept_picture(image)
            originals[name] = Photograph(grid.size, grid.patch, picture, kept)

    names = [f"{chosen.name} {j + 1}" for j in range(features[0].shape[1])]
    counts = [len(grid) for grid in grids]
    return rows.encoded(
        counts,
        np.vstack(features),
        (chosen, names if chosen.name in MODELS else texture.FEATURE_NAMES),
        like,
        coordinates=np.vstack([grid.corners for grid in grids]),
        instance_labels=instance_labels(keys, counts, described, rows.notes, "mask", "image"),
        originals=originals,
    )


@dataclass(frozen=True, eq=False)
class Preview:
    """One image with its patches drawn, and what the same patches make of all the images."""

    name: str
    picture: Image.Image
    patch_size: int
    patches_here: int
    n_images: int
    n_masks: int
    n_patches: int


def preview_patches(
    source: Any,
    patch_size: int | None = None,
    overlap: float | None = None,
    *,
    which: int = 0,
    masks: Any = None,
    **options: Any,
) -> Preview:
    """Decodes only image number ``which``, and encodes none."""
    check_patching(patch_size, overlap)
    rows, mask_of = image_rows(source, masks, options, None)
    files = rows.files
    sizes, _ = _headers(files, [], silent)
    encoder = _with_patches(Encoder(""), sizes, patch_size, overlap)
    grids = [_grid(file, size, encoder) for file, size in zip(files, sizes, strict=True)]
    file, grid = files[which % len(files)], grids[which % len(files)]
    scale = photographs.MAX_KEPT_SIDE / max(grid.size)
    picture = photographs.read_image(file).resize([max(1, round(n * scale)) for n in grid.size])
    pen = ImageDraw.Draw(picture, "RGBA")
    boxes = (np.hstack([grid.corners, grid.corners + grid.patch]) * scale).tolist()
    for box in boxes:
        pen.rectangle(box, outline=(255, 255, 255, 150))
    pen.rectangle(boxes[len(grid.ys) // 2 * len(grid.xs) + len(grid.xs) // 2], None, "cyan", 3)
    counts = len(grid), len(files), sum(map(len, mask_of.values())), sum(map(len, grids))
    return Preview(file.name, picture, encoder.patch_size or 0, *counts)


def image_rows(
    source: Any, masks: Any, options: Mapping[str, Any], like: Bags | None
) -> tuple[Rows, dict[File, list[File]]]:
    """A row for each image, and the masks."""
    contents = contents_of(source, options, "images")
    if not (pictures := contents.items):
        names = listing(file.name for file in gather(source))
        raise InputError(f"There is no PNG, JPEG, TIFF, BMP, GIF or WebP image among {names}.")
    needs_classes = not contents.tables and like is None
    images, mask_of = split_off_masks(pictures, masks, contents.notes, needs_classes=needs_classes)
    if (column := options.get("instance_label")) is not None:  # it names each image's mask
        others = {role: options[role] for role in options if role != "instance_label"}
        options = others | {"ignore": [*np.atleast_1d(options.get("ignore", [])).tolist(), column]}
    rows = rows_of_files(replace(contents, items=images), options, like)
    if column is not None and rows.table:
        spare = list({*pictures} - {*rows.files})
        cells = rows.table.column(rows.table.position(column)).texts
        owners = owners_of(cells, text_array(file.bare_path for file in spare))
        for image, name, owner in zip(rows.files, cells, owners, strict=True):
            if name and owner < 0:
                raise InputError(f"Column {column!r} names the mask {name!r}, which is not there.")
            mask_of |= {image: [spare[owner]]} if name else {}
    return rows, mask_of


def _headers(
    files: list[File], notes: list[str], progress: Progress
) -> tuple[list[tuple[int, int]], list[File]]:
    """Each image's upright size, and the images of more than 8 bits."""
    headers = {}
    for done, file in enumerate(files):
        progress(done / len(files), "Checking the images")
        headers[file] = photographs.header(file)
    if stacks := [file.name for file in files if headers[file].has_more_pages]:
        notes.append(f"Only the first page was read of {listing(stacks)}.")
    if many := [file.name for file in files if headers[file].n_channels > 3]:
        notes.append(f"Only the first three channels were read of {listing(many)}.")
    return [headers[file].size for file in files], [f for f in files if headers[f].is_deep]


def _note_on_depth(count: int, levels: tuple[float, float] | None) -> str:
    said = f"More than 8 bits are stored in {counted(count, 'image')}"
    if levels is None:
        return f"{said}, unlike the training images. Each was scaled by the bits that it fills."
    return f"{said}. In them, {levels[0]:g} was taken as black and {levels[1]:g} as white."


def _with_patches(
    encoder: Encoder, sizes: list[tuple[int, int]], patch_size: int | None, overlap: float | None
) -> Encoder:
    if encoder.patch_size is None:
        side = int(patch_size or default_patch_size(sizes))
        return replace(encoder, patch_size=side, overlap=float(overlap or 0))
    if patch_size not in (None, encoder.patch_size) or overlap not in (None, encoder.overlap):
        raise InputError(f"The training bags were encoded by {encoder}, so these must be too.")
    return encoder


def _grid(file: File, size: tuple[int, int], encoder: Encoder) -> Grid:
    grid = Grid.of(size, encoder.patch_size or 0, encoder.overlap)
    if len(grid) > MAX_PATCHES:
        raise InputError(
            f"{file.name} would make {len(grid):,} patches; the limit is {MAX_PATCHES:,} for one "
            "image. Choose larger patches, or less overlap (patch_size=, --patch-size)."
        )
    return grid


def _loaded(encoder: Encoder, may_download: bool, progress: Progress) -> Callable[..., Array]:
    if encoder.name not in MODELS:
        return texture.texture
    folder = MODELS[encoder.name].folder(encoder, may_download, progress)
    model = DINOv2(folder)
    return lambda pixels, *patches: model(photographs.as_image(pixels), *patches)


def _touching(mask: Array, grid: Grid) -> Array:
    return np.concatenate([row.any(axis=(1, 2)) for row in grid.rows(mask)])
