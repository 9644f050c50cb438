"""`--paper`: a command's tables, figures and methods, ready for print."""

import argparse
import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from milviz._utils.errors import InputError
from milviz.cli.output import say, status_line
from milviz.cli.ownership import Written, check_folder
from milviz.cli.results import draft
from milviz.io.results import KINDS

if TYPE_CHECKING:
    import pandas as pd
    import plotly.graph_objects as go

FOLDER = "paper"


def add_paper_arguments(parser: argparse.ArgumentParser, *, by_default: bool = False) -> None:
    """Drawing takes seconds for each figure, so a command that has many waits to be asked."""
    about = (
        "write every figure as SVG, PNG and PDF (with Chrome or Chromium), every table as CSV, "
        "Markdown and LaTeX, and a paragraph of methods"
    )
    about += f" (default: a folder {FOLDER!r} in --out)" * by_default
    flag = parser.add_mutually_exclusive_group().add_argument
    flag("--paper", type=Path, metavar="DIR", help=about)
    if by_default:
        flag("--no-paper", dest="paper_by_default", action="store_false", help="write none of them")


def check_paper(args: argparse.Namespace) -> None:
    """Settles ``args.paper``, before the long work."""
    if getattr(args, "paper_by_default", False) and args.out and not args.paper:
        args.paper = args.out / FOLDER
    if args.paper:
        check_folder(args.paper, [])


def write_paper(
    folder: Path,
    command: str,
    tables: Mapping[str, "pd.DataFrame"],
    figures: Iterable["go.Figure"],
    made_by: str,
    methods: str,
) -> None:
    """Names begin with ``command``, so commands share a folder and each replaces only its own."""
    from milviz.export.report import page_html
    from milviz.figures.files import image_files
    from milviz.io.printed import FORMATS

    contents = {"methods.txt": f"Methods, by milviz\n\n{methods}\n".encode()}
    for name, table in tables.items():
        contents |= {name + suffix: write(table) for suffix, write in FORMATS.values()}
    named = {_stem(number, figure): figure for number, figure in enumerate(figures, 1)}
    try:
        with status_line("Drawing the figures") as progress:
            contents |= image_files(named, made_by, progress)
    except InputError as error:
        contents["figures.html"] = page_html(made_by, named.values()).encode()
        page = folder / f"{command}-figures.html"
        say(f"{error} Meanwhile {page} has every figure, with a button that saves it as SVG.")
    written = Written(folder)
    earlier = [name for name in written.entries if name.startswith(f"{command}-")]
    with draft() as files:
        for name, content in contents.items():
            files.add(folder / f"{command}-{name}", content)
        files.remove(folder / name for name in earlier if _is_outdated(written, name))
    say(f"Figures, tables and a paragraph of methods for print are in {folder}.")


def _is_outdated(written: Written, name: str) -> bool:
    return not written.objection(name, KINDS)


def _stem(number: int, figure: Any) -> str:
    words = re.findall(r"[a-z0-9]+", html.unescape(figure.layout.title.text).lower())
    return f"{number:02}-{'-'.join(words)[:50].rstrip('-')}"
