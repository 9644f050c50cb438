"""Multi-instance learning that can be looked at: MIKI, MIGraph and miGraph."""

from milviz._utils.lazy import lazy_names

__version__ = "0.1.0"

_HOMES = {
    "Bags": "data.bags",
    "InputError": "_utils.errors",
    "read_bags": "io",
    "write_bags": "io",
    "MIKI": "models.miki",
    "ULSIF": "models.density_ratio",
    "MIGraph": "models.graphs",
    "miGraph": "models.graphs",
    "graph_kernel": "models.graphs",
    "clique_kernel": "models.graphs",
    "epsilon_graph": "models.graphs",
    "affinity_matrix": "models.graphs",
    "shift_test": "analysis.shift.detection",
    "fit_run": "experiment.run",
    "load_run": "export.saving",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "__version__"])
