"""Generated Gaussian bags for the speed benchmarks."""

import numpy as np

from milviz.data.bags import Bags


def gaussian_split(
    n_instances: int, *, n_features: int = 100, bag_size: int = 50, seed: int = 0
) -> tuple[Bags, Bags]:
    """``n_instances`` on each side. A positive bag has two keys, of one of two sub-concepts.

    The sub-concepts are mixed 80/20 in training and 20/80 in test.
    """
    rng = np.random.default_rng(seed)
    n_bags, tenth = n_instances // bag_size, max(1, n_features // 10)
    sides = []
    for share_of_second in (0.2, 0.8):
        rows = rng.normal(size=(n_bags, bag_size, n_features))
        labels = np.arange(n_bags) % 2
        for bag in np.flatnonzero(labels):
            first = tenth * (rng.random() < share_of_second)
            rows[bag, :2, first : first + tenth] += 2.5
        sides.append(Bags.from_arrays(list(rows), labels))
    return sides[0], sides[1]
