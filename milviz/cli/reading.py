"""The command line's side of reading: the flags for roles, and what `milviz inspect` prints."""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from milviz._utils.errors import listing
from milviz._utils.words import counted
from milviz.cli.output import announce, status_line
from milviz.cli.raw import add_raw_arguments, raw_options
from milviz.data.bags import Bags
from milviz.io.roles import FORMAT_OPTIONS, ROLES, SINGLE_ROLES, origin_of
from milviz.io.single_cell.transforms import TRANSFORMS


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading a table",
        "Roles are guessed unless given. COLUMN is a name, or a number from 1; "
        "COLUMNS are separated by commas.",
    )
    for role, meaning in ROLES.items():
        flag = "--" + role.replace("_", "-")
        if role in SINGLE_ROLES:
            group.add_argument(flag, dest=f"read_{role}", metavar="COLUMN", help=meaning)
        else:
            group.add_argument(
                flag,
                dest=f"read_{role}",
                metavar="COLUMNS",
                help=meaning,
                action="extend",
                type=lambda names: names.split(","),
            )
    group.add_argument(
        "--header",
        dest="read_header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns",
    )
    for name, metavar, meaning in (
        ("decimal", "MARK", "the decimal mark: . or ,"),
        ("encoding", "NAME", "the text encoding, such as cp1251"),
        ("sheet", "NAME", "the sheet of an Excel workbook"),
    ):
        group.add_argument(f"--{name}", dest=f"read_{name}", metavar=metavar, help=meaning)
    meaning = "microns a pixel: for slides, of the patches to cut (default: 0.5); for files of "
    meaning += "features, of their slides, where the files and tables do not say"
    group.add_argument("--mpp", dest="read_mpp", metavar="MICRONS", type=float, help=meaning)
    meaning = "the slides that the features are of, unless they lie beside them"
    group.add_argument("--slides", metavar="DIR", help=meaning)
    group = parser.add_argument_group("reading single cells, from AnnData or FCS")
    meaning = "X, raw, a layer, or an embedding such as X_pca"
    group.add_argument("--layer", dest="read_layer", metavar="NAME", help=meaning)
    group.add_argument("--transform", dest="read_transform", metavar="NAME", help=TRANSFORMS)
    group.add_argument(
        "--compensate",
        dest="read_compensate",
        action=argparse.BooleanOptionalAction,
        help="undo the spillover that FCS files state (default: yes)",
    )
    add_raw_arguments(parser)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as arguments of `read_bags`."""
    options = {name: getattr(args, f"read_{name}", None) for name in (*ROLES, *FORMAT_OPTIONS)}
    return {name: value for name, value in options.items() if value is not None} | raw_options(args)


def read_from_arguments(
    path: str | Path, args: argparse.Namespace, like: Bags | None = None
) -> Bags:
    """Read a file with the flags given. With ``like``, it is a test file."""
    from milviz.encoders.sources import read_source

    with status_line() as progress:
        for_slides: dict[str, Any] = {"scheduler": args.scheduler, "announce": announce}
        return read_source(path, reading_options(args), like, progress=progress, **for_slides)


def on_slides(args: argparse.Namespace, *sets: Bags) -> list[Bags]:
    """Linked to the slides that the flag gives, if it is given."""
    from milviz.io.slide_links import with_folder

    return with_folder(sets, args.slides) if args.slides else list(sets)


def describe(bags: Bags) -> dict[str, Any]:
    """The facts about some bags, ready for JSON."""
    is_sparse = sparse.issparse(bags.instances)
    labels = [] if bags.labels is None else bags.labels.tolist()
    counts = Counter(label for label in labels if label is not None)
    ends = [min(counts, default=None), max(counts, default=None)]
    origin = origin_of(bags)
    return {
        "bags": len(bags),
        "instances": bags.n_instances,
        "features": bags.n_features,
        "labels": {} if bags.outcome else {str(label): counts[label] for label in sorted(counts)},
        "outcome": bags.outcome and {"name": bags.outcome, "least": ends[0], "greatest": ends[1]},
        "positive": _positive(bags),
        "unlabelled": len(bags) - counts.total(),
        "bag_sizes": {
            "smallest": int(bags.sizes.min()),
            "median": float(np.median(bags.sizes)),
            "largest": int(bags.sizes.max()),
        },
        "sparse": is_sparse,
        "missing": bags.n_missing,
        "key_instances": None if bags.instance_labels is None else int(bags.instance_labels.sum()),
        "test_bags": None if bags.is_test is None else int(bags.is_test.sum()),
        "groups": None if bags.groups is None else len(set(bags.groups)),
        "sites": None if bags.sites is None else len(set(bags.sites)),
        "layout": origin.layout,
        "roles": {name: role for _, name, role in origin.roles},  # every other column is numeric
        "notes": list(bags.notes),
    }


def _positive(bags: Bags) -> list[str]:
    """The classes that a run would take as positive, unless told otherwise."""
    from milviz.data.labels import training_labels, usual_positive

    labels = training_labels(bags)
    is_known = np.array([label is not None for label in labels])
    if bags.outcome or len(set(labels[is_known])) < 2:
        return []
    return list(map(str, usual_positive(bags[is_known], np.array(labels[is_known].tolist()))))


def describe_text(bags: Bags) -> str:
    facts = describe(bags)
    sizes = facts["bag_sizes"]
    classes = [f"{label}: {counted(count, 'bag')}" for label, count in facts["labels"].items()]
    if facts["outcome"] and bags.labels is not None:
        classes = ["{name}, a number from {least:g} to {greatest:g}".format(**facts["outcome"])]
    rows = {
        "Layout": facts["layout"],
        "Bags": f"{len(bags):,}",
        "Instances": f"{bags.n_instances:,} ({sizes['smallest']:,} to {sizes['largest']:,} a bag)",
        "Features": f"{bags.n_features:,}" + (" (sparse)" if facts["sparse"] else ""),
        "Labels": "; ".join(classes) or "none",
        "Positive class": " + ".join(facts["positive"]),
        "Key instances": facts["key_instances"],
        "Test bags": facts["test_bags"],
        "Groups": facts["groups"],
        "Sites": facts["sites"],
    }
    lines = [f"{name:<14} {value}" for name, value in rows.items() if value not in (None, "")]
    if facts["roles"]:
        lines += ["", "Columns that are not numeric features:"]
    for role in ROLES:
        if names := [name for name, given in facts["roles"].items() if given == role]:
            lines.append(f"  {role.replace('_', ' '):<15} {listing(names)}")
    if bags.notes:
        lines += ["", "Notes:", *(f"  - {note}" for note in bags.notes)]
    return "\n".join(lines)
