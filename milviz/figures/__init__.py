"""A run in, a Plotly figure out. The names listed here are public."""

from typing import Any

import lazy_loader

_as_written, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "bags": ["instance_map", "class_balance", "bag_sizes", "concept_mix", "key_map"],
        "shift": ["shift_shares", "shift_map", "shift_features"],
        "positiveness": [
            "positiveness_map",
            "positiveness_distribution",
            "label_map",
            "prototype_map",
            "prototype_counts",
        ],
        "classifier": ["embedding_heatmap", "weight_histogram"],
        "errors": [
            "bag_scores",
            "confusion_matrix",
            "precision_recall",
            "calibration_curve",
            "errors_by",
        ],
        "outcomes": ["outcome_histogram", "predicted_against_true", "residuals_by", "bag_parts"],
        "trust": [
            "weight_balance",
            "weight_support",
            "weight_remedies",
            "key_falls",
            "key_stability",
        ],
        "inspector": ["bag_ranking", "bag_evidence", "bag_positions"],
        "graphs": ["bag_epsilon_graph", "bag_pair", "bag_gallery"],
        "distances": ["bag_affinity", "bag_distances", "vdm_distances"],
        "kernels": ["kernel_matrix", "kernel_map", "pair_terms", "structure_accuracy"],
        "overlays": ["bag_overlay", "bag_graph_overlay"],
        "galleries": ["overlay_gallery", "prototype_gallery"],
        "canvas": ["overlay_png"],
        "on_demand": [
            "miki_ladder",
            "baseline_scores",
            "roc_curves",
            "flipped_bags",
            "sweep_curves",
        ],
    },
)


def __getattr__(name: str) -> Any:
    draw = _as_written(name)
    if name != "overlay_png":
        from milviz.figures.on_demand import public

        globals()[name] = draw = public(draw)  # in place of the one that the loader has put there
    return draw
