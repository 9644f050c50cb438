from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import milviz
from milviz.analysis import key_features
from milviz.analysis.findings import finding
from milviz.data.bags import Bags
from milviz.experiment.tables import TABLES
from milviz.figures.key_features import key_heatmap
from tests.analysis.cases import QUICK
from tests.toys import HOSTILE

NAMES = ["age", "weight", HOSTILE[1], "noise"]


def two_kinds(seed):
    """A key has much weight, or little of the third feature."""
    arrays = np.random.default_rng(seed).normal(size=(40, 5, 4))
    arrays[1::4, 0, 1] += 7
    arrays[3::4, 0, 2] -= 7
    return Bags.from_arrays([pd.DataFrame(a, columns=NAMES) for a in arrays], np.arange(40) % 2)


@cache
def run_of(method):
    return milviz.fit_run(
        two_kinds(0), two_kinds(1), method=method, **QUICK if method == "MIKI" else {}
    )


@pytest.mark.parametrize("method", ["MIKI", "miGraph"])
def test_the_planted_features_lead_with_their_true_means(method):
    run = run_of(method)
    groups = finding(run, "key features")
    rows = pd.DataFrame(np.vstack([run.train.instances, run.test.instances]), columns=NAMES)
    is_key = run.positiveness > 0
    table = key_features.table(run, groups).query("keys == 'all keys'").set_index("feature")
    assert table["mean in them"].to_dict() == pytest.approx(rows[is_key].mean().to_dict())
    assert table["mean in the rest"].to_dict() == pytest.approx(rows[~is_key].mean().to_dict())
    assert set(groups[0].traits.split(", ")) == {"high weight", f"low {HOSTILE[1]}"}
    assert key_features.sentence(run, groups).endswith("proves nothing.")
    figure = key_heatmap(run, groups)
    drawn = dict(zip(figure.layout.yaxis.ticktext, figure.data[0].z[:, 0], strict=True))
    assert drawn["weight"] == table["separation"]["weight"]
    assert "<img" not in "".join(drawn)


def test_each_sub_concept_has_its_own_feature_and_follows_a_renaming():
    run = run_of("MIKI")
    _, *concepts = finding(run, "key features")
    assert {group.contrast.trait(0) for group in concepts} == {"high weight", f"low {HOSTILE[1]}"}
    renamed = run.renamed({concepts[0].name: "mine"})
    assert finding(renamed, "key features")[1].name == "mine"


def test_with_no_marks_nothing_is_described():
    run = run_of("miGraph")
    run = replace(run, positiveness=-np.abs(run.positiveness), findings={})
    groups = finding(run, "key features")
    assert "marks no instance" in key_features.sentence(run, groups)
    assert key_features.table(run, groups).empty and not key_heatmap(run, groups).data


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_prototypes_come_with_their_features(form):
    run = run_of("MIKI")
    sides = {"train": run.train, "test": run.test}
    formed = {name: replace(bags, instances=form(bags.instances)) for name, bags in sides.items()}
    table = TABLES["prototypes"](replace(run, split=replace(run.split, **formed)))
    assert set(table["side"]) == {"training", "test"}
    for _, row in table.iterrows():
        bags = run.split.sides[row["side"]]
        own = bags[bags.position_of[row["bag"]]][int(row["instance"]) - 1]
        assert row[["age", "weight (yours)", *NAMES[2:]]].tolist() == own.tolist()


def test_on_random_labels_the_sentence_begins_with_the_doubt():
    sides = [replace(two_kinds(seed), labels=np.arange(40) // 20) for seed in (0, 1)]
    run = milviz.fit_run(*sides, method="miGraph")
    run = replace(run, positiveness=np.resize([1.0, -1, -1], run.split.n_rows))
    doubt = key_features.sentence(run, finding(run, "key features")).split(". ")[0]
    assert doubt.endswith("no sign that it learnt the keys")
