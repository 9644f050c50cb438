"""The published formulas as plain loops, sharing no code with the product."""

from itertools import combinations
from math import dist, exp, sqrt

import numpy as np


def random_bags(seed, n_bags=6, sizes=(1, 9), n_features=3):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(rng.integers(*sizes), n_features)) for _ in range(n_bags)]


def k(a, b, gamma):
    return exp(-gamma * dist(a, b) ** 2)


def mean_over_pairs(bag, measure):
    values = [measure(a, b) for a, b in combinations(bag, 2)]
    return sum(values) / len(values) if values else 0


def directed_edges(bag, epsilon=None):
    epsilon = epsilon or mean_over_pairs(bag, dist)
    weight = {
        (u, v): 1 / dist(a, b)
        for u, a in enumerate(bag)
        for v, b in enumerate(bag)
        if 0 < dist(a, b) < epsilon
    }
    at = [[w for (start, _), w in weight.items() if start == u] for u in range(len(bag))]
    n_edges = len(weight) / 2
    return [
        (len(at[u]) / n_edges, w / sum(at[u]), len(at[v]) / n_edges, w / sum(at[v]))
        for (u, v), w in weight.items()
    ]


def node_term(bags, gamma):
    return np.array([[sum(k(a, b, gamma) for a in x for b in y) for y in bags] for x in bags])


def edge_term(bags, edge_gamma, epsilon=None):
    return node_term([directed_edges(bag, epsilon) for bag in bags], edge_gamma) / 4


def cosine(gram):
    size = range(len(gram))
    return np.array([[gram[i][j] / sqrt(gram[i][i] * gram[j][j]) for j in size] for i in size])


def graph_kernel(bags, gamma, edge_gamma, epsilon=None):
    return cosine(node_term(bags, gamma) + edge_term(bags, edge_gamma, epsilon))


def clique_weights(bag, gamma, threshold="per_bag", delta=None):
    def distance(a, b):
        return 1 - k(a, b, gamma) if threshold == "per_bag" else dist(a, b) ** 2

    delta = delta or mean_over_pairs(bag, distance)
    return [
        1 / sum(u == v or distance(a, b) < delta for v, b in enumerate(bag))
        for u, a in enumerate(bag)
    ]


def clique_kernel(bags, gamma, threshold="per_bag", delta=None):
    weighted = [
        list(zip(bag, clique_weights(bag, gamma, threshold, delta), strict=True)) for bag in bags
    ]
    return np.array(
        [
            [
                sum(wa * wb * k(a, b, gamma) for a, wa in x for b, wb in y)
                / (sum(w for _, w in x) * sum(w for _, w in y))
                for y in weighted
            ]
            for x in weighted
        ]
    )
