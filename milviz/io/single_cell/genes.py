"""The genes that stand for a whole transcriptome, where a file has no embedding."""

import numpy as np
from scipy import sparse
from sklearn.utils.sparsefuncs import mean_variance_axis

from milviz._utils.arrays import Array, Matrix, to_dense
from milviz._utils.memory import require_memory
from milviz.data.lazy_rows import is_large

MOST_GENES = 2000


def variable_genes(values: Matrix, is_marked: Array) -> tuple[Array, str]:
    """Their columns, and a note. ``is_marked`` is var's ``highly_variable``. No label has a say."""
    if is_marked.any():
        columns, which = np.flatnonzero(is_marked), "var marks as highly_variable"
    else:
        spread = mean_variance_axis(values, 0)[1] if sparse.issparse(values) else values.var(axis=0)
        columns, which = np.sort(np.argsort(-spread, kind="stable")[:MOST_GENES]), "vary most"
    return columns, f"Of {values.shape[1]:,} genes, the {len(columns):,} that {which} are used."


def dense_if_quicker(values: Matrix, n_stored: int) -> Matrix:
    """Chosen genes are seldom 0, and only dense bags get shortlists."""
    n_cells, width = values.shape
    if not sparse.issparse(values) or width > 2 * MOST_GENES:
        return values
    if width == n_stored and not is_large(1, n_cells, width):
        return values
    remedy = "Compute principal components, as scanpy.pp.pca does, and save them in the file."
    require_memory(20 * n_cells * width, f"Reading {width:,} genes of {n_cells:,} cells", remedy)
    return to_dense(values)
