"""`read_slides`: a bag is a scanned slide, and an instance a patch of its tissue."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed

from milviz._utils.arrays import Array
from milviz._utils.cluster import for_each_result, workers
from milviz._utils.errors import InputError, listing
from milviz._utils.progress import Progress, part_of, silent
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.data.lazy_rows import bag_after_bag
from milviz.data.originals import Encoder, OnSlide, Photograph, Tiling
from milviz.data.pieces import Location
from milviz.encoders import texture
from milviz.encoders.annotations import Marked, Shapes, annotations_of, key_classes_among
from milviz.encoders.choosing import choose
from milviz.encoders.patches import check_patching, instance_labels
from milviz.encoders.pretrained import MODELS
from milviz.encoders.rows import Rows, checked_options
from milviz.encoders.slide_patches import encoded_patches
from milviz.encoders.slide_plan import (
    MAX_PATCH_SIZE,
    MPP,
    PATCH_SIZE,
    Cut,
    SlidePlan,
    checked_mpp,
    duration,
    slide_rows,
)
from milviz.encoders.slide_store import Scan, Store
from milviz.io import photographs
from milviz.io.files import File, unpacked
from milviz.io.layouts.large_files import locations_in, read_array_files
from milviz.io.limits import Allowance
from milviz.io.questions import Question
from milviz.io.slide import SlideError


def read_slides(
    source: Any,
    encoder: str | None = None,
    patch_size: int | None = None,
    mpp: float | None = None,
    *,
    like: Bags | None = None,
    slide_mpp: float | None = None,
    annotations: Any = None,
    key_classes: str | Sequence[str] | None = None,
    model_folder: str | Path | None = None,
    feature_folder: str | Path | None = None,
    scheduler: str | None = None,
    announce: Callable[[str], None] | None = None,
    progress: Progress = silent,
    **roles: Any,
) -> Bags:
    """Find the tissue, cut it into patches and encode them. What was left out is in ``notes``.

    Parameters
    ----------
    source : slides in a folder for each class, or beside a table of labels.
    encoder : ``"texture"``, the default; ``"dinov2"``, which is downloaded when first named; or
        ``"model"``, which is the one in ``model_folder``.
    patch_size, mpp : a patch's side in pixels, by default 224, and the microns that each of them
        spans, by default 0.5.
    like : training bags, whose encoder, patches and roles are used.
    slide_mpp : the microns that a pixel spans at full size, in slides that do not state it.
    annotations : a folder of QuPath's GeoJSON files, named after their slides; False for none.
        By default they are looked for among the slides. A patch that touches a mark is a key.
    key_classes : the classes of annotations that mark keys.
    model_folder : a model of images in Hugging Face's layout, with safetensors weights.
    feature_folder : where each slide's file of features goes, in place of milviz's cache. A slide
        that has its file is not encoded again.
    scheduler : the address of a Dask cluster whose workers see the slides at the same paths.
    announce : called before the long work, with the number of patches, the expected time, and
        where pictures of the tissue's outline were put. Try ``print``.
    progress : called with the share done and the step. It cancels by raising.
    roles : as in `read_bags`. A column with no role is kept for display.
    """
    options, source = checked_options(roles, "slides"), unpacked(source)
    chosen = slide_encoder(encoder, model_folder, patch_size, mpp, like)
    slide_mpp = slide_mpp if slide_mpp is None else checked_mpp("slide_mpp", slide_mpp)
    rows, store = slide_rows(source, options, like), Store.of(feature_folder, chosen)
    marks = marks_of(rows, source if annotations is None else annotations, key_classes, like)
    with workers(scheduler):
        plan = SlidePlan.of(rows, store, slide_mpp, part_of(progress, 0, 0.05))
        marked = {
            name: _placed(marks[name], cut) for name, cut in plan.cuts.items() if name in marks
        }
        if plan.waiting:
            store.check_writable()
            if chosen.name in MODELS:
                MODELS[chosen.name].folder(chosen, encoder is not None, progress)
            if announce:
                announce(plan.announcement())
            _encode(plan, part_of(progress, 0.05, 0.98), is_local=not scheduler)
    progress(0.98, "Reading the features")
    return _bags(rows, plan, marked, like)


def slide_encoder(
    name: str | None,
    folder: str | Path | None,
    patch_size: int | None,
    mpp: float | None,
    like: Bags | None,
) -> Encoder:
    check_patching(patch_size, None)
    if patch_size is not None and patch_size > MAX_PATCH_SIZE:
        raise InputError(
            f"patch_size must be at most {MAX_PATCH_SIZE:,}. For a wider view, raise mpp."
        )
    mpp = mpp if mpp is None else checked_mpp("mpp", mpp)
    encoder = choose("slides", "model" if folder and not (name or like) else name, folder, like)
    if like is None:
        return replace(encoder, patch_size=int(patch_size or PATCH_SIZE), mpp=mpp or MPP)
    if patch_size not in (None, encoder.patch_size) or mpp not in (None, encoder.mpp):
        raise InputError(
            f"The training bags were encoded by {encoder}, so these must be too. The size of the "
            "slides' own pixels is another setting (slide_mpp=, --slide-mpp)."
        )
    return encoder


def marks_of(
    rows: Rows, source: Any, key_classes: Any, like: Bags | None
) -> dict[str, tuple[Shapes, list[str]]]:
    """By bag: its annotations, and the classes among them that mark keys."""
    bags = rows.described()
    shapes = {} if source is False else annotations_of(rows.files, source, rows.notes)
    try:
        keys = key_classes_among(shapes, key_classes, (like or bags).labels)
    except Question as question:
        if like is None:
            raise
        rows.notes.append(f"The annotations were not used. {question}")
        return {}
    classes = sorted({name for own in shapes.values() for name, _ in own})
    if key_classes is not None and not keys and like is None:
        raise InputError(
            f"No annotation has the class {key_classes!r}. There are {listing(classes) or 'none'} "
            "(key_classes=, --key-classes)."
        )
    if others := [name for name in classes if name not in keys]:
        rows.notes.append(
            f"Keys are marked by {listing(keys) or 'no annotation'}, and not by {listing(others)} "
            "(key_classes=, --key-classes)."
        )
    elif keys:
        rows.notes.append(f"Keys are marked by the annotations of {listing(keys)}.")
    named = zip(bags.ids, rows.files, strict=True)
    return {name: (shapes[file], keys) for name, file in named if file in shapes and keys}


def _placed(marks: tuple[Shapes, list[str]], cut: Cut) -> Marked:
    marked = Marked.of(*marks, corner=cut.bounds[:2])
    if not (marked.area.is_empty or marked.touches(np.zeros((1, 2)), max(cut.size)).any()):
        raise InputError(
            f"The annotations of {cut.scan.path.name} lie outside it, so they are another slide's."
        )
    return marked


def _encode(plan: SlidePlan, progress: Progress, is_local: bool) -> None:
    """Each slide's file is written as soon as it is done, so that a stopped job keeps it."""
    waiting, total, done, begun = plan.waiting, plan.n_waiting, 0, time.monotonic()
    said = f"Encoding {counted(len(waiting), 'slide')}"

    def count(more: int) -> None:
        nonlocal done
        done += more
        left = duration((time.monotonic() - begun) * (total / done - 1))
        progress(done / total, f"{said}, {left} left")

    def take(result: tuple[str, Scan, Array | str]) -> None:
        name, scan, features = result
        cut = waiting[name]
        if isinstance(features, str):
            plan.left_out[name] = features
        else:
            path = plan.store.write(scan, cut.size, cut.side, cut.corners, features)
            plan.cuts[name] = replace(cut, stored=path)
        if not is_local:
            count(len(cut.corners))

    progress(0, said)
    counter = count if is_local else None
    tasks = (delayed(_features)(name, cut, plan.store, counter) for name, cut in waiting.items())
    for_each_result(tasks, take, ordered=False)
    plan.check_some_are_left()


def _features(
    name: str, cut: Cut, store: Store, count: Callable[[int], None] | None
) -> tuple[str, Scan, Array | str]:
    """The scan comes back with its checksum. A text says why there are no features."""
    scan = cut.scan
    try:
        _ = scan.checksum
        features = encoded_patches(scan.path, cut.corners, cut.side, store, count)
        if Scan(scan.path, scan.mpp).state != scan.state:
            return name, scan, f"{scan.path.name} changed while it was read."
        return name, scan, features
    except SlideError as error:
        return name, scan, str(error)
    except OSError as error:
        return name, scan, f"{scan.path.name} cannot be read: {error.strerror}."


def _bags(rows: Rows, plan: SlidePlan, marked: dict[str, Marked], like: Bags | None) -> Bags:
    cuts = {name: cut for name, cut in plan.cuts.items() if cut.stored}
    described = rows.described()[np.isin(rows.described().ids, list(cuts))]
    files = [File.of_path(cut.stored, cut.stored.name) for cut in cuts.values() if cut.stored]
    together = Allowance(sum(file.size for file in files))
    arrays = read_array_files([replace(file, allowance=together) for file in files], rows.notes)
    places, parts = locations_in(arrays), [each["features"] for each in arrays.values()]
    counts, keys, originals = [len(cut.corners) for cut in cuts.values()], [], {}
    for name, cut in cuts.items():
        marks, mask = marked.get(name), None
        keys.append(marks.touches(cut.corners, cut.side) if marks else None)
        if marks and (drawn := marks.mask(cut.size, photographs.restored(cut.picture).size)).any():
            mask = photographs.kept_mask(drawn)
        patch, where = (cut.side, cut.side), Location(str(cut.scan.path), "slide", "")
        slide = OnSlide(where, cut.size, cut.bounds, cut.scan.mpp, patch)
        originals[name] = Photograph(
            cut.size, patch, cut.picture, mask, tiling=Tiling(cut.size, cut.scan.mpp), slide=slide
        )
    locations = {name: places[id(part)] for name, part in zip(cuts, parts, strict=True)}
    encoder, features = plan.store.encoder, bag_after_bag(parts)
    names = [f"{encoder.name} {j + 1}" for j in range(features.shape[1])]
    rows.notes.extend([*plan.notes, f"Each slide's features are in {plan.store.folder}"])
    return replace(rows, bags=described).encoded(
        counts,
        features,
        (encoder, names if encoder.name in MODELS else texture.FEATURE_NAMES),
        like,
        coordinates=np.vstack([cut.corners for cut in cuts.values()]).astype(float),
        instance_labels=instance_labels(keys, counts, described, rows.notes, "annotation", "slide"),
        originals=originals,
        locations={} if described.n_features else locations,
    )
