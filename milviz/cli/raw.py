"""The command line's side of documents, images and slides: their flags, and its pictures."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz.cli.output import status_line
from milviz.cli.ownership import Written, check_folder
from milviz.cli.results import Draft
from milviz.io.results import PICTURE_KINDS

if TYPE_CHECKING:
    from milviz.data.bags import Bags
    from milviz.experiment.run import Run

_FLAGS: dict[str, tuple[str, Any, str]] = {
    "encoder": (
        "NAME",
        str,
        "tfidf, minilm or multilingual for documents, texture or dinov2 for images and slides. "
        "Naming minilm or dinov2 downloads it once (about 85 MB), as does naming multilingual "
        "(458 MB)",
    ),
    "model_folder": ("DIR", str, "a copy of the pretrained model, or for slides any other model"),
    "patch_size": (
        "PIXELS",
        int,
        "a patch's side (default: 224 for slides, and 28 or more for images)",
    ),
    "overlap": ("SHARE", float, "of a patch's side, from 0 to 0.9 (default 0)"),
    "masks": ("DIR", str, "masks named after their images, if they lie elsewhere or are not found"),
    "slide_mpp": ("MICRONS", float, "what a pixel spans in the slides that do not state it"),
    "annotations": ("DIR", str, "QuPath's GeoJSON for each slide, if it lies elsewhere"),
    "key_classes": ("NAMES", str, "the classes of annotations that mark keys, separated by commas"),
    "feature_folder": ("DIR", str, "where each slide's features go (default: milviz's cache)"),
}


def add_raw_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading documents, images and slides")
    for name, (metavar, kind, meaning) in _FLAGS.items():
        flag = "--" + name.replace("_", "-")
        group.add_argument(flag, dest=f"read_{name}", metavar=metavar, type=kind, help=meaning)
    off: dict[str, Any] = {"action": "store_false", "default": None}
    group.add_argument("--no-masks", dest="read_masks", help="take no image for a mask", **off)
    group.add_argument("--no-annotations", dest="read_annotations", help="use none", **off)
    about = "encode slides, and run batches of fits, on this Dask cluster"
    parser.add_argument("--scheduler", metavar="ADDRESS", help=about)


def raw_options(args: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(args, f"read_{name}", None) for name in _FLAGS}
    return {name: value for name, value in given.items() if value is not None}


def add_picture_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a file for each bag that is predicted")
    group.add_argument(
        "--overlays", metavar="DIR", help="PNGs of positiveness on the image or text"
    )
    colours, about = ("green", "pink", "blue", "orange"), "default: green on images, pink on text"
    group.add_argument("--colours", choices=colours, help=f"of the overlays ({about})")
    group.add_argument("--geojson", metavar="DIR", help="the patches as GeoJSON, for QuPath")


def check_pictures(bags: "Bags", args: argparse.Namespace) -> None:
    """Before the long work."""
    from milviz.data.places import check_in_pixels, shown_as
    from milviz.export.geojson import file_stems

    if args.geojson and shown_as(bags) != "image":
        raise InputError("--geojson needs images, or features with coordinates.")
    if args.overlays and shown_as(bags) is None:
        raise InputError("--overlays needs images, text, or features with coordinates.")
    if args.geojson:
        check_in_pixels(bags, range(len(bags)))
    for folder, kind in zip((args.overlays, args.geojson), PICTURE_KINDS, strict=True):
        if folder:
            check_folder(Path(folder), {stem + kind: kind for stem in file_stems(bags)})


def add_pictures(
    files: Draft, run: "Run", args: argparse.Namespace, applied: "Run | None" = None
) -> None:
    """Of the test bags: those that the run was ``applied`` to, or else its own."""
    if not (args.overlays or args.geojson):
        return
    from milviz.export.geojson import file_stems, geojson_of
    from milviz.figures.canvas import overlay_png
    from milviz.figures.overlays import overlay_of
    from milviz.figures.theme import sign

    made_by = f"{'Data:' if applied is None else 'Scored by the run on'} {run.caption}"
    shown = applied or run
    bags = shown.test
    stems = file_stems(bags)
    files.remove(outdated_pictures(run, args.overlays, args.geojson))
    with status_line("Writing a file for each bag") as progress:
        for i, stem in enumerate(stems):
            progress(i / len(bags), stem)
            if args.overlays:  # a name of its own, in case this is the folder of the images
                figure = overlay_of(shown, "test", i, colours=args.colours)
                picture = overlay_png(sign(figure, made_by))
                files.add(Path(args.overlays, f"{stem}.overlay.png"), picture)
            if args.geojson:
                files.add(Path(args.geojson, f"{stem}.geojson"), geojson_of(shown, "test", i))


def outdated_pictures(run: "Run", *folders: str | Path | None) -> list[Path]:
    """Those that milviz wrote there for another run, and nobody has changed."""
    lists = (Written(Path(folder)) for folder in folders if folder)
    return [path for each in lists for path in each.of_other_runs(run.fingerprint, PICTURE_KINDS)]
