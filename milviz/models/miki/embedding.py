"""Step C: each bag as its similarity to every prototype."""

from collections.abc import Callable

import numpy as np

from milviz._utils.arrays import Array, Matrix, squared_distances
from milviz._utils.threads import in_blocks
from milviz.data.bags import Bags


def embed(bags: Bags, prototypes: Matrix, gamma: float) -> Array:
    """v_ij = max over bag i's instances x of exp(−γ‖x − Dⱼ‖²), shape (bags, prototypes)."""
    nearest = np.full((len(bags), prototypes.shape[0]), np.inf)
    rows = bags.instances
    pool_by_bag(bags, lambda block: squared_distances(rows[block], prototypes), np.minimum, nearest)
    return np.exp(-gamma * nearest)


def pool_by_bag(bags: Bags, values: Callable[[slice], Array], pool: np.ufunc, into: Array) -> None:
    """Pool each bag's rows of ``values`` into its row of ``into``. A bag may span blocks."""

    def pooled(block: slice) -> tuple[Array, Array]:
        owners, starts = np.unique(bags.bag_of_instance[block], return_index=True)
        parts = np.split(values(block), starts[1:])
        return owners, np.array([pool.reduce(part) for part in parts])

    for _, (owners, parts) in in_blocks(pooled, bags.n_instances, into.shape[1]):
        into[owners] = pool(into[owners], parts)
