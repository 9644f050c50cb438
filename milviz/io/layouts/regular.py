"""The quick way through a large text table in which every line is one row of clean cells."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.io.layouts.table_head import SPACES, Head

LARGE = 2**22  # bytes, from which Arrow's parser repays loading it
PIECE = 2**20  # bytes; each piece reuses the memory of the last, and fresh memory is slow

Piece = tuple[Array, slice]  # the bytes of some whole lines, and which lines those are


def pieces_of(data: bytes, start: int) -> list[Piece]:
    pieces, line = [], 0
    while start < len(data):
        end = data.find(b"\n", start + PIECE) + 1 or len(data)
        raw = np.frombuffer(data, np.uint8, end - start, start)
        count = 1 + int(np.count_nonzero(raw[:-1] == ord("\n")))  # far quicker than `bytes.count`
        pieces.append((raw, slice(line, line + count)))
        start, line = end, line + count
    return pieces


def parse_regular(
    data: bytes, pieces: list[Piece], head: Head, as_text: list[int], decimal: str
) -> tuple[dict[int, Any], Array] | None:
    """The text columns by position, and the others as one matrix; None if anything is irregular."""
    has_quotes = b'"' in data
    if len(data) < LARGE or head.separator == SPACES or (has_quotes and b' "' in data):
        return None
    import pyarrow as pa
    from pyarrow import csv

    names, texts = [str(j) for j in range(head.width)], [str(j) for j in as_text]
    kinds = dict.fromkeys(names, pa.float64()) | dict.fromkeys(texts, pa.large_string())
    options = (
        csv.ReadOptions(column_names=names, use_threads=False, block_size=16 * PIECE),
        csv.ParseOptions(delimiter=head.separator),
        csv.ConvertOptions(
            column_types=kinds, null_values=[""], strings_can_be_null=True, decimal_point=decimal
        ),
    )
    matrix = np.empty((pieces[-1][1].stop, head.width - len(texts)))

    def parse(piece: Piece) -> Any:
        raw, rows = piece
        if has_quotes and np.count_nonzero(raw == ord('"')) % 2:
            raise pa.ArrowInvalid("a quoted cell runs over the end of a line")
        # Arrow's reading thread can outlive a failed parse, so it must hold no memory of Python's.
        buffer = pa.allocate_buffer(len(raw))
        np.frombuffer(buffer, np.uint8)[:] = raw
        table = csv.read_csv(pa.BufferReader(buffer), *options)
        if table.num_rows != rows.stop - rows.start:
            raise pa.ArrowInvalid("a line is not one row")
        if matrix.size:
            (numbers,) = table.drop_columns(texts).combine_chunks().to_batches()
            matrix[rows] = numbers.to_tensor(null_to_nan=True, row_major=False).to_numpy()
        return table.select(texts)

    try:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            table = pa.concat_tables(pool.map(parse, pieces))
    except pa.ArrowException:
        return None
    return {j: table[str(j)].to_pandas().array for j in as_text}, matrix
