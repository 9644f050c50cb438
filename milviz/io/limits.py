"""How much milviz reads. Every size is checked before the memory for it is asked for."""

from dataclasses import dataclass

from milviz._utils.errors import InputError

MAX_FILE_BYTES = 4 * 2**30
MAX_UNPACKED_BYTES = 8 * 2**30
MAX_FILES = 200_000
MAX_INSTANCES = 20_000_000
MAX_COLUMNS = 200_000
MAX_SPARSE_COLUMNS = 2_000_000
# Real data packs to a few times smaller; a file built to exhaust memory, to a thousand times.
MAX_GROWTH = 200
ALWAYS_ALLOWED_BYTES = 256 * 2**20


def megabytes(size: float) -> str:
    return f"{size / 2**20:,.0f} MB" if size >= 2**20 else f"{size:,.0f} bytes"


def check_shape(rows: int, columns: int, *, is_sparse: bool = False) -> None:
    if rows > MAX_INSTANCES:
        raise InputError(f"There are {rows:,} instances; the limit is {MAX_INSTANCES:,}.")
    most = MAX_SPARSE_COLUMNS if is_sparse else MAX_COLUMNS
    if columns > most:
        raise InputError(f"There are {columns:,} columns; the limit is {most:,}.")


@dataclass(frozen=True)
class Allowance:
    """The memory that a source of ``stored`` bytes may unpack to."""

    stored: int

    def check(self, size: int, what: str) -> None:
        most = min(MAX_UNPACKED_BYTES, max(ALWAYS_ALLOWED_BYTES, MAX_GROWTH * self.stored))
        if size > most:
            advice = " If it is real data, save it uncompressed or as a sparse matrix."
            raise InputError(
                f"{what} would unpack to more than {megabytes(most)}, the limit for a file "
                f"of {megabytes(self.stored)}.{advice if most < MAX_UNPACKED_BYTES else ''}"
            )
