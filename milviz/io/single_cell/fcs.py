"""An FCS file of flow or mass cytometry, through FlowIO."""

import io
import re
import warnings
from collections import Counter

import numpy as np
from flowio import FlowData

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.io.cell_reading import CellReading
from milviz.io.files import File, blamed_on
from milviz.io.roles import name_key
from milviz.io.single_cell.cells import Cells
from milviz.io.table import distinct_names

_SCATTER = re.compile(r"(?i)([a-z]?(fsc|ssc)|bsc|fs|ss|forward scatter|side scatter)(?![a-z]).*")
_METAL = re.compile(r"\(?[A-Z][a-z]?\d{2,3}\)?D[id]")  # a channel of a mass cytometer: Nd142Di
# What an instrument or a program records of an event, in the form that `name_key` gives.
_BOOKKEEPING = re.compile(
    r"(hdr|time).*|(event|cell)(length|#|n[or]|number|id|count)|center|offset|width|residual"
    r"|(sample|file)(id|num|number)|beaddist|bcseparationdist|mahalanobisdist"
)
# A mass channel with no antibody: an isotope alone, background, beads or a sample's barcode.
_NO_MARKER = re.compile(r"(\d{2,3}[a-z]{1,2})?(bckg\d*|(eq)?beads?\d*|(bc|barcode)\d*|environ)?")


def read_fcs(file: File, compensate: bool) -> Cells:
    if file.kind != "fcs":
        raise InputError("It does not begin as an FCS file does. Export or copy it again.")
    with blamed_on(file.name), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of data that is said to end a byte late, as is common
        # Only the first data set: in an LMD file, the second repeats its events.
        data = FlowData(io.BytesIO(file.read()), ignore_offset_error=True, nextdata_offset=0)
        if data.events is None:
            raise InputError("Its numbers do not have 8, 16 or 32 bits. Export it as FCS 3.1.")
        values = data.as_array()
    if len(values) != data.event_count:
        raise InputError(f"It holds {len(values):,} events, but declares {data.event_count:,}.")
    channels = [name.strip() for name in data.pnn_labels]
    markers = [name.strip() for name in data.pns_labels]
    notes = _compensate(values, channels, data.text) if compensate else []

    metals = [j for j, channel in enumerate(channels) if _METAL.fullmatch(channel)]
    empty = [j for j in metals if _NO_MARKER.fullmatch(name_key(markers[j]))]
    unused = [j for j, channel in enumerate(channels) if _BOOKKEEPING.fullmatch(name_key(channel))]
    unused += empty if empty != metals else []
    if unused:
        notes.append(
            f"Left out, since they are no markers: {listing(channels[j] for j in unused)}."
        )
    used = [j for j in range(len(channels)) if j not in unused]
    counts = Counter(markers)  # one marker may be recorded as both area and height
    names = distinct_names(
        [
            f"{markers[j]} ({channels[j]})"
            if markers[j] and counts[markers[j]] > 1
            else markers[j] or channels[j]
            for j in used
        ]
    )
    is_linear = np.array(
        [bool(_SCATTER.fullmatch(channels[j])) and "log" not in channels[j].lower() for j in used],
        dtype=bool,
    )
    values, ranges = values[:, used].astype(np.float32), np.array(data.pnr_values)[used]
    top = values[:, ~is_linear].max(initial=0)
    scale = "transformed values" if top < 20 else "raw intensities" if top > 200 else ""
    cofactor = 5 if metals else _cofactor(ranges[~is_linear], data.text.get("cyt", ""))
    transform = "none" if top < 20 else f"arcsinh {cofactor}"
    usual = CellReading("", (), transform, compensate, scale, "")
    linear = frozenset(name for name, stays in zip(names, is_linear, strict=True) if stays)
    return Cells(values, names, usual, notes, linear=linear)


def _cofactor(ranges: Array, cytometer: str) -> int:
    """The customary one, about the spread of unstained cells. Four decades of range need little."""
    if re.search(r"(?i)aurora|northern ?lights", cytometer):
        return 6000
    return 5 if ranges.max(initial=0) <= 10_000 else 150


def _compensate(values: Array, channels: list[str], text: dict[str, str]) -> list[str]:
    """Undo the spillover that the file states, in place. Gives the notes on it."""
    count, *fields = (text.get("spillover") or text.get("spill") or "").split(",")
    if not fields or count.strip() == str(len(fields)):  # MACSQuant may list only the names
        return []
    try:
        names = [name.strip() for name in fields[: int(count)]]
        spillover = np.array(fields[len(names) :], float).reshape(len(names), len(names))
        unmixing = np.linalg.inv(spillover)
    except ValueError:
        raise InputError(
            "Its spillover matrix is damaged. Read it without (compensate=False, --no-compensate)."
        ) from None
    if np.array_equal(spillover, np.eye(len(names))):
        return []
    # Programs rename the channels that they have compensated, and leave the matrix in the file.
    is_done = any(re.match(r"(?i)(fj)?comp-", channel) for channel in channels)
    place = {str(j + 1): j for j in range(len(channels))} | {c: j for j, c in enumerate(channels)}
    if is_done or not place.keys() >= set(names):
        why = "the channels are compensated already" if is_done else "it names other channels"
        return [f"The spillover matrix was not applied, since {why}."]
    columns = [place[name] for name in names]
    values[:, columns] = values[:, columns] @ unmixing
    return ["Each file's spillover matrix was applied (compensate=False, --no-compensate)."]
