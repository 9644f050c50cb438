"""Files of single cells as one table, whose columns then get their roles as any table's do."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from milviz._utils.arrays import Array, Matrix, stack_rows
from milviz._utils.errors import InputError, listing
from milviz._utils.words import counted
from milviz.data.lazy_rows import bag_after_bag
from milviz.io.cell_reading import CellReading
from milviz.io.files import File
from milviz.io.layouts.bag_records import folders_of
from milviz.io.layouts.one_file import naming
from milviz.io.roles import NAMES, Format, name_key
from milviz.io.single_cell.cells import Cells
from milviz.io.single_cell.genes import MOST_GENES, dense_if_quicker, variable_genes
from milviz.io.single_cell.transforms import checked_transform, in_words, transformed
from milviz.io.table import Beside, Table, distinct_names


def is_fcs(file: File) -> bool:
    """By its name too, so that a broken file does not drop out of a study unseen."""
    return file.kind == "fcs" or file.name.lower().endswith(".fcs")


def cell_files(files: list[File]) -> list[File]:
    """Those that are FCS, or else AnnData."""
    if fcs := list(filter(is_fcs, files)):
        return fcs
    if not (hdf5 := [file for file in files if file.kind == "hdf5"]):
        return []
    from milviz.io.single_cell.h5ad import is_anndata  # h5py is slow to load

    return list(filter(is_anndata, hdf5)) if is_anndata(hdf5[0]) else []


def read_cells(files: list[File], form: Format) -> Table:
    given = None if form.transform is None else checked_transform(form.transform)
    found = {file: _read(file, form, len(files) == 1) for file in files}
    notes = list(dict.fromkeys(note for cells in found.values() for note in cells.notes))
    if empty := [file.name for file, cells in found.items() if not cells.values.shape[0]]:
        notes.append(f"Left out, since they hold no cells: {listing(empty, 4)}.")
    found = {file: cells for file, cells in found.items() if cells.values.shape[0]}
    if not found:
        raise InputError(f"There are no cells in {listing(empty, 4)}.")
    first = next(iter(found.values()))
    reading = _agreed(found, form.trained, given)
    names = _shared_names(found, form.trained_features, notes)
    notes.append(_transform_note(reading, [name for name in names if name in first.linear]))

    matrices = [_features(file, cells, reading.transform, names) for file, cells in found.items()]
    beside = _beside(found)
    is_bag_by_bag = beside[0][1] == "bag"
    stack = bag_after_bag if is_bag_by_bag and len(names) <= MOST_GENES else stack_rows
    matrix = matrices[0] if len(found) == 1 else stack(matrices)
    if len(names) > MOST_GENES and not form.trained:
        columns, said = variable_genes(matrix, np.array([n in first.variable for n in names]))
        matrix, names = matrix[:, columns], [names[j] for j in columns]
        notes.append(said)
    matrix = dense_if_quicker(matrix, len(first.names))
    table = Table.of_matrix("AnnData" if reading.layer else "FCS", matrix, beside)
    return replace(
        table,
        # The features come first here, so that they keep their names.
        names=distinct_names(names + table.names[: len(beside)])[len(names) :] + names,
        has_header=True,
        is_bag_by_bag=is_bag_by_bag,
        notes=notes,
        cell_reading=reading,
    )


def _read(file: File, form: Format, is_alone: bool) -> Cells:
    trained = form.trained
    with naming(file, []):
        if is_fcs(file):
            from milviz.io.single_cell.fcs import read_fcs

            usual = trained is None or trained.compensate
            return read_fcs(file, usual if form.compensate is None else form.compensate)
        from milviz.io.single_cell.h5ad import read_h5ad

        return read_h5ad(file, form.layer or (trained and trained.layer) or None, is_alone=is_alone)


def _agreed(
    found: dict[File, Cells], trained: CellReading | None, given: str | None
) -> CellReading:
    """One reading for all files. Values on another scale or other axes would pass for a shift."""
    first = next((file for file in found if found[file].usual.scale), next(iter(found)))
    model, whose = (trained, "the training data") if trained else (found[first].usual, first.name)
    for file, cells in found.items():
        own = cells.usual
        if given is None and own.scale and model.scale not in ("", own.scale):
            raise InputError(
                f"{file.name} holds {own.scale}, but {whose} held {model.scale}. Choose a layer or "
                "a transform that makes them alike (layer=, transform=; --layer, --transform)."
            )
        if own.axes and model.axes not in ("", own.axes):
            raise InputError(
                f"{file.name} has other principal components than {whose}. Compute them for all "
                "cells together, or use the genes in both (layer='X', --layer X)."
            )
    return replace(found[first].usual, transform=given or model.transform)


def _features(file: File, cells: Cells, transform: str, names: list[str]) -> Matrix:
    """Transformed first, since a cell's total is over all its genes."""
    with naming(file, []):
        is_linear = np.array([name in cells.linear for name in cells.names])
        values = transformed(cells.values, transform, is_linear)
    places = _places(cells.names)
    return values if names == cells.names else values[:, [places[_key(n, places)] for n in names]]


def _places(names: list[str]) -> dict[str, int]:
    """By the exact name, and by its `name_key`: one panel's ``HLA-DR`` is another's ``HLA_DR``."""
    return {name_key(name): j for j, name in enumerate(names)} | {n: j for j, n in enumerate(names)}


def _key(name: str, places: dict[str, int]) -> str:
    return name if name in places else name_key(name)


def _shared_names(found: dict[File, Cells], wanted: tuple[str, ...], notes: list[str]) -> list[str]:
    """The features that every file has. Of new files, only those that training had."""
    widest = max(found, key=lambda file: len(found[file].names))
    names = list(wanted or found[widest].names)
    markers, lacking = set(names) - found[widest].linear, dict[str, str]()
    for file, cells in found.items():
        places = _places(cells.names)
        absent = [name for name in names if _key(name, places) not in places]
        if wanted and absent:
            raise InputError(f"{file.name} lacks the training features {listing(absent)}.")
        if 2 * len(markers.intersection(absent)) > len(markers):
            raise InputError(
                f"{file.name} has another panel than {widest.name}: it lacks {listing(absent)}. "
                "Open the files of one panel, without controls."
            )
        lacking = dict.fromkeys(absent, file.name) | lacking
    if lacking:
        notes.append(
            f"Left out {counted(len(lacking), 'feature')} that not every file has: "
            f"{listing(lacking)}. See {listing(dict.fromkeys(lacking.values()), 3)}."
        )
    return [name for name in names if name not in lacking]


def _transform_note(reading: CellReading, linear: list[str]) -> str:
    said = f"The {reading.scale or 'values'} {in_words(reading.transform)}"
    if linear and reading.transform != "none":
        said += f", except the scatter in {listing(linear)}"
    return f"{said} (transform=, --transform)."


def _beside(found: dict[File, Cells]) -> Beside:
    """The file, which is the bag unless obs has several in it; the cell's name; and obs."""
    obs = pd.concat([cells.described for cells in found.values()])
    paths = [file.bare_path for file in found]
    beside: Beside = [(str(name), None, _cells(values)) for name, values in obs.items()]
    if len(obs):
        beside.append((str(obs.index.name or "cell"), "instance", obs.index.array))
    if len(obs) and len(found) == 1:
        return beside
    has_several = _hold_several_samples(found)
    is_unique = len({path.name for path in paths}) == len(paths)
    stems = np.array([path.name if is_unique else str(path) for path in paths], dtype=object)
    sizes = [cells.values.shape[0] for cells in found.values()]
    folders: Beside = [(k, None, np.repeat(v, sizes)) for k, v in folders_of(paths).items()]
    return [("file", None if has_several else "bag", np.repeat(stems, sizes)), *folders, *beside]


def _hold_several_samples(found: dict[File, Cells]) -> bool:
    """Namesakes in two such files, as in a file and its copy, must not become one bag."""
    obs = {file.name: cells.described for file, cells in found.items()}
    for name in (*NAMES["bag"], *NAMES["bag-like"]):
        ids = {f: set(obs[f][c]) for f in obs for c in obs[f] if name_key(str(c)) == name}
        if any(len(own) > 1 for own in ids.values()):
            for one, other in combinations(ids, 2):
                if both := ids[one] & ids[other]:
                    said = f"{one} and {other} both hold {listing(sorted(map(str, both)), 3)}"
                    raise InputError(f"{said}. Open one at a time, or join them by anndata.concat.")
            return True
        if len(ids) == len(obs):
            break
    return False


def _cells(values: pd.Series) -> Array:
    return values.to_numpy() if values.dtype.kind in "iuf" else values.to_numpy(object)
