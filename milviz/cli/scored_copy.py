"""`--h5ad`: a copy of an AnnData file, with each cell's scores."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from milviz.cli.output import say
from milviz.cli.ownership import check_folder
from milviz.cli.reading import reading_options

if TYPE_CHECKING:
    from milviz.experiment.run import Run


def add_copy_argument(parser: argparse.ArgumentParser, original: str) -> None:
    about = f"write a copy of the AnnData file {original} with the scores in obs"
    parser.add_argument("--h5ad", type=Path, metavar="COPY", help=about)


def check_copy(source: str | None, args: argparse.Namespace) -> None:
    from milviz.export.scored_cells import checked_original

    if args.h5ad:
        check_folder(args.h5ad.parent, [])
        checked_original(source, args.h5ad)


def write_copy(run: "Run", source: str, args: argparse.Namespace) -> None:
    from milviz.export.scored_cells import write_scored_copy

    if args.h5ad:
        write_scored_copy(run, source, args.h5ad, reading_options(args))
        say(f"The copy with each cell's scores is {args.h5ad}.")
