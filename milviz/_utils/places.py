"""Where milviz keeps files of its own, and what to say when one cannot be written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from milviz._utils.errors import InputError

WORKSPACE_VARIABLE = "MILVIZ_WORKSPACE"
_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "your quota on the disk is full",
    errno.EFBIG: "the disk is full, or allows no file this large",
}


def workspace_root() -> Path | None:
    """None where the explorer was started without a workspace."""
    named = os.environ.get(WORKSPACE_VARIABLE, "")
    if named.lower() == "off":
        return None
    return Path(named or user_data_path("milviz", appauthor=False)).expanduser().absolute()


@contextmanager
def writing_to(path: str | os.PathLike[str]) -> Iterator[None]:
    """A failure to write becomes an error that names the path and the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {cause_of(error)}.") from None


def cause_of(error: OSError) -> str:
    return _CAUSES.get(error.errno or 0, error.strerror or str(error))
