"""Generated files in the layouts of public data sets and tools read to their known truth."""

import json
from collections import Counter

import numpy as np
import pytest

import milviz
from milviz._utils.arrays import to_dense
from tests.conftest import SHARED_DATA


def cases(name):
    listed = SHARED_DATA.with_name(name) / "expected.json"
    if not listed.exists():
        reason = f"the generated files are not in ../shared/{name}"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=reason))]
    entries = json.loads(listed.read_text(encoding="utf-8")).items()
    return [pytest.param(listed.parent / truth["path"], truth, id=kind) for kind, truth in entries]


def read(path, truth):
    return getattr(milviz, truth.get("reader", "read_bags"))(path, **truth.get("options", {}))


def check(bags, truth):
    rows, labels = to_dense(bags.instances), np.array([str(label) for label in bags.labels])
    ids, is_test = bags.ids.tolist(), [False] * len(bags) if bags.is_test is None else bags.is_test
    found = {
        "bags": len(bags),
        "instances": bags.n_instances,
        "features": bags.n_features,
        "labels": dict(Counter(labels.tolist())),
        "sum": pytest.approx(rows.sum(), abs=0.01),
        "label_sums": pytest.approx(
            {y: rows[labels[bags.bag_of_instance] == y].sum() for y in set(labels.tolist())},
            abs=0.01,
        ),
        "keys": None if bags.instance_labels is None else bags.instance_labels.sum(),
    }
    for name in found.keys() & truth.keys():
        assert truth[name] == found[name], name
    assert truth.get("label_of", {}).items() <= set(zip(ids, labels.tolist(), strict=True))
    if "test_bags" in truth:  # their ids, or how many
        tested = sorted(bags.ids[is_test].tolist())
        wanted = truth["test_bags"]
        assert len(tested) == wanted if isinstance(wanted, int) else tested == sorted(wanted)
    if "groups" in truth:
        together = (sorted(bags.ids[bags.groups == group].tolist()) for group in set(bags.groups))
        assert sorted(together) == sorted(map(sorted, truth["groups"]))
    if "distinct" in truth:
        counts = np.unique(rows, axis=0, return_counts=True)[1]
        assert (counts == 1).sum() >= truth["distinct"] * len(rows)
    if "note" in truth:
        assert any(truth["note"] in note for note in bags.notes)
    if "positive" in truth:
        assert any(truth["positive"] in note and "positive" in note for note in bags.notes)


@pytest.mark.parametrize(("path", "truth"), cases("cases"))
def test_tables_and_arrays(path, truth):
    try:
        bags = read(path, truth)
    except milviz.InputError as error:
        assert truth.get("refuse") or truth.get("or_refuse"), error
        assert any(word in str(error) for word in truth["cause"])
    else:
        doubtful = np.atleast_1d(truth.get("or_note", [])).tolist()
        if truth.get("refuse") or set(doubtful) & set(bags.feature_names):
            assert doubtful and all(any(n in note for note in bags.notes) for n in doubtful)
        else:
            check(bags, truth)


@pytest.mark.parametrize(("path", "truth"), cases("cases-2"))
def test_cells_documents_images_and_their_labels(path, truth):
    check(read(path, truth), truth)
