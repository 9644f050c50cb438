"""Seeded results that a change of structure must leave as they are.

A deliberate change of a method renews its pin: `python -m tests.test_pinned NAME…`.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import milviz
from milviz import figures

PINS = Path(__file__).parent / "saved" / "pins.json"
SAMPLES = Path(__file__).parents[1] / "sample_data"
FIGURES = (
    "positiveness_distribution prototype_counts embedding_heatmap bag_scores class_balance "
    "bag_sizes concept_mix shift_shares shift_features bag_ranking bag_evidence bag_affinity "
    "bag_distances pair_terms kernel_matrix positiveness_map prototype_map"
)


def sides(name):
    train = milviz.read_bags(SAMPLES / f"{name}_training.csv")
    return train, milviz.read_bags(SAMPLES / f"{name}_test.csv", like=train)


def miki(sample, **settings):
    train, test = sides(sample)
    model = milviz.MIKI(**settings).fit(train, train.labels, test_bags=test)
    return [*model.decision_function(test)[:12], *model.bag_weights_[:6]]


def unadapted(model):
    train, test = sides("plane")
    y = train.labels[:60] == train.labels[0]
    return model.fit(train[:60], y).decision_function(test[:12]).tolist()


def baseline(name):
    from milviz.analysis.baselines import BASELINES

    return unadapted(BASELINES[name].estimator())


def density_ratio():
    train, test = sides("plane")
    return milviz.ULSIF(random_state=0).fit(train.instances, test.instances).predict(train[0])


def drawn(name):
    """For each axis, the count, sum and sum of squares of the numbers in a figure's traces."""
    run = milviz.load_run(PINS.with_name("format-1.milviz"))
    n_bags = 2 if name == "pair_terms" else int(name.removeprefix("bag_") in ONE_BAG)
    figure, moments = getattr(figures, name)(run, *run.test.ids[:n_bags]), []
    for axis in "xyz":
        parts = [np.ravel(trace[axis]) for trace in figure.data if axis in trace]
        values = np.concatenate([[], *(part for part in parts if part.dtype.kind in "iuf")])
        moments += [np.isfinite(values).sum(), np.nansum(values), np.nansum(values**2)]
    return moments


ONE_BAG = ("ranking", "evidence", "affinity", "distances")
RESULTS = {
    "MIKI plane": lambda: miki("plane"),
    "MIKI digits": lambda: miki("digits"),
    "MIKI published": lambda: miki("plane", published=True),
    "ULSIF": density_ratio,
    **{
        name: lambda name=name: baseline(name)
        for name in ("pooling", "MILES", "mi-SVM", "no-graph", "MIGraph", "miGraph")
    },
    **{name: lambda name=name: drawn(name) for name in FIGURES.split()},
}


@pytest.mark.parametrize("name", RESULTS)
def test_a_seeded_result_is_as_pinned(name):
    pinned = json.loads(PINS.read_text())[name]
    np.testing.assert_allclose(RESULTS[name](), pinned, rtol=1e-3, atol=2e-3)


if __name__ == "__main__":
    pins = json.loads(PINS.read_text())
    pins |= {name: np.round(RESULTS[name](), 5).tolist() for name in sys.argv[1:] or RESULTS}
    lines = (f"{json.dumps(name)}: {json.dumps(values)}" for name, values in pins.items())
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
