"""A copy of an AnnData file, with a run's scores as columns of obs."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.places import writing_to
from milviz.data.bags import Bags
from milviz.experiment.run import Run
from milviz.io.files import File, gather
from milviz.io.reading import interpret, parse
from milviz.io.roles import Format, origin_of
from milviz.io.single_cell.reading import cell_files
from milviz.io.table import Table
from milviz.io.writing import replacing

COLUMNS = ("milviz_positiveness", "milviz_bag_score")
_ROW = "milviz: row of obs"


def is_from_anndata(bags: Bags) -> bool:
    reading = origin_of(bags).cell_reading
    return reading is not None and bool(reading.layer)


def checked_original(source: Any, path: Path) -> File:
    """The one AnnData file in ``source``, if its copy can go to ``path``."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and a copy with scores replaces no file. Name another.")
    files = [file for file in cell_files(gather(source)) if file.kind == "hdf5"]
    if len(files) != 1:
        raise InputError(f"Scores go into a copy of one .h5ad file, and there are {len(files):,}.")
    return files[0]


def write_scored_copy(run: Run, source: Any, path: Path, options: Mapping[str, Any]) -> None:
    """The cells are read and scored anew, so no score can go to a namesake in another file."""
    from milviz.io.single_cell.h5ad import add_to_obs

    original = checked_original(source, path)
    table = parse(source, Format.of(options, run.train))
    assert isinstance(table, Table)
    table = table.with_columns({_ROW: np.arange(table.n_rows)})
    reading = interpret(table, {"bag": options.get("bag"), "display": _ROW}, run.train)
    if (bags := reading.bags) is None:
        raise reading.error  # type: ignore[misc]
    order = np.argsort(bags.columns[_ROW])
    columns = {name: values[order] for name, values in _columns(run.whole, bags).items()}
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as copy, original.open() as stream:
            shutil.copyfileobj(stream, copy)
            copy.flush()
            add_to_obs(Path(copy.name), columns)


def _columns(run: Run, bags: Bags) -> dict[str, Array]:
    """With several classes, there is each one's positiveness, and each one's bag score."""
    if len(run.classes) < 3:
        positiveness, parts = run.judged(bags)
        scores = parts[:, 0] if run.train.outcome else expit(parts.sum(axis=1))
        values = positiveness, scores[bags.bag_of_instance]
        return dict(zip(COLUMNS, values, strict=True))
    run = run.applied_to(bags)
    scores = run.class_scores("test")[bags.bag_of_instance]
    found = {COLUMNS[0]: run.on_side("test", run.positiveness), COLUMNS[1]: scores.max(axis=1)}
    for name, own in zip(run.classes, scores.T, strict=True):
        ending = str(name).replace("/", "_")  # HDF5 would make a folder of it
        found[f"{COLUMNS[1]}_{ending}"] = own
        if name != run.background:
            found[f"{COLUMNS[0]}_{ending}"] = run.on_side("test", run.in_view(name).positiveness)
    return found
