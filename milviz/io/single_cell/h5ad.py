"""An AnnData file, through anndata. Of its matrices, only the one in use is read."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse
from xxhash import xxh3_64_hexdigest

from milviz._utils.arrays import Array, Matrix
from milviz._utils.errors import InputError, listing
from milviz.io.cell_reading import CellReading
from milviz.io.files import File, blamed_on
from milviz.io.questions import Question
from milviz.io.single_cell.cells import Cells
from milviz.io.table import distinct_names

_WIDEST_PANEL = 100  # features; a wider matrix is taken to hold genes
_MAP = re.compile(r"(?i).*(umap|sne|draw_graph|diffmap|phate|mde|spatial).*")  # made to be seen


def is_anndata(file: File) -> bool:
    with _opened(file) as root:
        return "obs" in root and "var" in root and "mod" not in root


def read_h5ad(file: File, layer: str | None, *, is_alone: bool) -> Cells:
    """Files that are not ``is_alone`` each have embeddings of their own, which do not compare."""
    with _opened(file) as root:
        _check_contents(root)
        matrices = _matrices(root)
        shapes = {name: _shape(node) for name, node in matrices.items()}
        chosen = _chosen(layer, root, shapes, is_alone)
        node, is_embedding = matrices[chosen], matrices[chosen].parent.name == "/obsm"
        values, described = _read(node, file), _read(root["obs"], file)
        if is_embedding:
            stem = chosen.removeprefix("X_")
            var = pd.DataFrame(index=[f"{stem} {j + 1}" for j in range(values.shape[1])])
        else:
            var = _read(root["raw/var" if chosen == "raw" else "var"], file)
        has_axes = chosen == "X_pca" and "varm/PCs" in root
        axes = xxh3_64_hexdigest(_read(root["varm/PCs"], file).tobytes()) if has_axes else ""
    # CELLxGENE indexes genes by their Ensembl ids, and has their symbols in a column.
    names = distinct_names([str(name) for name in var.get("feature_name", var.index)])
    marks = zip(names, var.get("highly_variable", ()), strict=False)
    variable = frozenset(name for name, mark in marks if mark is True)
    if values.shape != (len(described), len(names)) or values.dtype.kind not in "biuf":
        raise InputError(f"{chosen!r} is not a matrix of numbers that fits obs and var.")
    values, is_wide = _as_floats(values), len(names) > _WIDEST_PANEL
    scale = "" if is_embedding or not is_wide else _scale(values)
    transform = "lognorm" if scale == "raw counts" else "none"
    said = f"The features are {chosen!r}"
    if others := [name for name in matrices if name != chosen]:
        said += f", and not {listing(others)} (layer=, --layer)"
    usual = CellReading(chosen, tuple(matrices), transform, False, scale, axes)
    return Cells(values, names, usual, [f"{said}."], _without_twins(described), variable)


def add_to_obs(path: Path, columns: Mapping[str, Array]) -> None:
    """In place, and with all else in the file as it was."""
    with h5py.File(path, "r+") as root:
        obs = root["obs"]
        for name, values in columns.items():
            _anndata().write_elem(obs, name, values)
        obs.attrs["column-order"] = list(dict.fromkeys([*obs.attrs["column-order"], *columns]))


def _anndata() -> Any:
    try:
        import anndata.io
    except ImportError:
        raise InputError(
            "AnnData files need the extra 'cells'. In the folder of milviz, with its environment "
            'active, run: pip install ".[cells]"'
        ) from None
    return anndata.io


@contextmanager
def _opened(file: File) -> Iterator[h5py.File]:
    stream = file.open() if file.is_plain else io.BytesIO(file.read())
    with stream, blamed_on(file.name), h5py.File(stream, "r") as root:
        yield root


def _check_contents(root: h5py.File) -> None:
    def is_elsewhere(name: str, link: Any) -> str | None:
        node = root[name] if isinstance(link, h5py.HardLink) else None
        is_own = node is not None and not (
            getattr(node, "is_virtual", 0) or getattr(node, "external", 0)
        )
        return None if is_own else name

    if name := root.visititems_links(is_elsewhere):
        raise InputError(f"{name!r} is a link, which is not followed.")
    if not isinstance(root["obs"], h5py.Group):
        raise InputError(
            "It is in the format of anndata 0.6. Save it anew: "
            "anndata.read_h5ad(old).write_h5ad(new)."
        )


def _shape(node: Any) -> tuple[int, ...]:
    return tuple(getattr(node, "shape", None) or node.attrs.get("shape", ()))


def _matrices(root: h5py.File) -> dict[str, Any]:
    found = {"X": root.get("X"), "raw": root.get("raw/X")}
    for group in ("layers", "obsm"):
        found |= {f"{group}/{k}" if k in found else k: v for k, v in root.get(group, {}).items()}
    found = {name: node for name, node in found.items() if node is not None}
    return {name: node for name, node in found.items() if len(s := _shape(node)) == 2 and s[1]}


def _chosen(layer: str | None, root: h5py.File, shapes: dict[str, tuple], is_alone: bool) -> str:
    """A small X as it is. Of genes, their principal components or another embedding."""
    if layer is None:
        usable = [k for k in root.get("obsm", ()) if k in shapes and shapes[k][1] > 3]
        usable = [k for k in usable if not _MAP.fullmatch(k)]
        usable = [k for k in usable if re.search(r"(?i)^x_|pca|scvi|harmony|latent|emb", k)]
        usable.sort(key=lambda k: (k != "X_pca", "pca" not in k.lower()))
        if "X" in shapes and (shapes["X"][1] <= _WIDEST_PANEL or not (usable and is_alone)):
            return "X"
        if usable and is_alone:
            return usable[0]
    elif found := [k for k in (layer, f"X_{layer}", str(layer).upper()) if k in shapes]:
        return found[0]
    if not shapes:
        raise InputError("It has no matrix of features: X, layers and obsm are all empty.")
    widths = {name: [f"{shape[1]:,} features"] for name, shape in shapes.items()}
    raise Question(f"It has no layer or embedding {layer or 'X'!r}.", "layer", widths)


def _read(node: Any, file: File) -> Any:
    arrays = [node]
    if isinstance(node, h5py.Group):
        node.visititems(lambda _, part: arrays.append(part))
    size = sum(a.nbytes + math.prod(a.chunks or ()) for a in arrays if isinstance(a, h5py.Dataset))
    file.allowance.check(size, repr(node.name))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of elements that an earlier anndata wrote
        found = _anndata().read_elem(node)
    if sparse.issparse(found):
        found.check_format()
    return found


def _as_floats(values: Matrix) -> Matrix:
    values = values.astype(np.result_type(values.dtype, np.float32), copy=False)
    return sparse.csr_array(values) if sparse.issparse(values) else values


def _scale(values: Matrix) -> str:
    some = values.data[:1_000_000] if sparse.issparse(values) else values[:1000]
    is_counts = (some >= 0).all() and (some == np.round(some)).all() and some.max(initial=0) > 1
    return "raw counts" if is_counts else "normalised values"


def _without_twins(obs: pd.DataFrame) -> pd.DataFrame:
    """CELLxGENE gives ``disease`` again as ``disease_ontology_term_id``, and so on."""
    return obs.drop(columns=[f"{name}_ontology_term_id" for name in obs], errors="ignore")
