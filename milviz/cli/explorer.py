"""`milviz [FILE [TEST_FILE]]`: open the explorer, from any directory."""

import argparse
import json
import os
from pathlib import Path
from typing import Any

from milviz._utils.errors import InputError
from milviz.cli.reading import add_reading_arguments, reading_options
from milviz.ui import FILES_VARIABLE, SLIDES_VARIABLE


def add_command(commands: Any) -> None:
    parser = commands.add_parser("open", help="open the explorer (the default)")
    parser.add_argument("file", nargs="?", metavar="FILE", help="bags, or a saved run")
    parser.add_argument("test", nargs="?", metavar="TEST_FILE")
    parser.add_argument("--port", type=int, help="by default the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    add_reading_arguments(parser)
    parser.set_defaults(handler=_open)


def app_script() -> Path:
    """The checkout's app.py comes first, since an editable install holds a frozen copy."""
    package = Path(__file__).parents[1]
    is_checkout = (package.parent / "pages" / "miki.py").exists()
    return (package.parent if is_checkout else package / "_explorer") / "app.py"


def _open(args: argparse.Namespace) -> None:
    for name in filter(None, (args.file, args.test)):
        if not Path(name).exists():
            raise InputError(f"There is no file, folder or command {name!r}.")
    if args.slides:
        if not Path(args.slides).is_dir():
            raise InputError(f"There is no folder of slides {args.slides!r}.")
        os.environ[SLIDES_VARIABLE] = str(Path(args.slides).resolve())
    if args.file:
        file, test = (name and str(Path(name).resolve()) for name in (args.file, args.test))
        opening = {"file": file, "test": test, "options": reading_options(args)}
        os.environ[FILES_VARIABLE] = json.dumps(opening)
    if args.scheduler:
        os.environ["DASK_SCHEDULER_ADDRESS"] = args.scheduler
    flags = ["--server.headless=true"] * args.no_browser
    flags += [] if args.port is None else [f"--server.port={args.port}"]

    from streamlit.web.cli import main as streamlit

    streamlit(["run", str(app_script()), *flags], prog_name="milviz", standalone_mode=False)
