"""What the commands write: files, notes and progress."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from milviz._utils.progress import Progress


def write_csv(path: Path, table: Any) -> None:
    from milviz.io import safe_csv

    write(path, safe_csv(table))


def write(path: Path, content: bytes) -> None:
    from milviz.io.writing import replacing

    with replacing(path) as stream:
        stream.write(content)


def say(*notes: str) -> None:
    for note in dict.fromkeys(notes):
        print(f"Note: {note}", file=sys.stderr)


@contextmanager
def status_line() -> Iterator[Progress]:
    """Progress on one line of a terminal, wiped at the end. A log file gets none."""

    def show(text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r{text[:78]:<78}\r", end="", file=sys.stderr, flush=True)

    try:
        yield lambda share, step: show(f"{share:4.0%} {step}")
    finally:
        show("")
