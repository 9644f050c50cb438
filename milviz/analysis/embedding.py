"""MIKI's embedding of a run's bags."""

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.memory import require_memory
from milviz.experiment.run import Run
from milviz.models.miki.embedding import embed


def embedding_of(run: Run) -> Array:
    """(training bags + test bags, prototypes). A saved run leaves a large one to be made again."""
    miki = run.miki
    if miki.embedding_ is not None:
        return miki.embedding_
    if "embedding" not in run.findings:
        prototypes = miki.space_.transform_rows(miki.prototypes_)
        size = 8 * len(run.contributions) * prototypes.shape[0]
        require_memory(2 * size, "The embedding of these bags", "Open it on a larger machine.")
        sides = map(miki.space_.transform, run.split.sides.values())
        run.findings["embedding"] = np.vstack([embed(b, prototypes, miki.gamma_) for b in sides])
    return run.findings["embedding"]
