"""A saved run leaves out what the rest of it gives again, and opens whole all the same."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import milviz
from milviz import Bags, figures
from milviz.analysis import findings
from milviz.analysis.embedding import embedding_of
from milviz.export import derived
from milviz.export.saving import run_bytes
from milviz.export.store import Store, run_key
from tests.toys import easy_bags


def reopened(run):
    return milviz.load_run(io.BytesIO(run_bytes(run)))


def stored_shapes(run):
    with zipfile.ZipFile(io.BytesIO(run_bytes(run))) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return [np.load(archive.open(name)).shape for name in names]


@pytest.fixture
def any_embedding_is_large(monkeypatch):
    monkeypatch.setattr(derived, "LARGEST_EMBEDDING", 0)


@pytest.fixture(scope="module", params=[np.asarray, sparse.csr_array])
def run(request):
    arrays, labels = easy_bags(n_bags=40)
    bags = Bags.from_arrays(list(map(request.param, arrays)), labels)
    texts = np.array([f"sentence {i}." for i in range(bags.n_instances)], dtype=object)
    return milviz.fit_run(replace(bags, texts=texts), n_rounds=1)


def test_the_sides_of_one_data_set_are_stored_once(run):
    with zipfile.ZipFile(io.BytesIO(run_bytes(run))) as archive:
        assert archive.read("run.json").count(b"sentence 7.") == 1
    assert run.test.instances.shape not in stored_shapes(run)
    assert reopened(run).split.fingerprint == run.split.fingerprint


def test_other_bags_under_the_same_ids_are_stored_as_they_are(run):
    applied = run.applied_to(replace(run.test, instances=run.test.instances * 1.01))
    assert reopened(applied).test.fingerprint == applied.test.fingerprint


def test_a_large_embedding_is_made_again_when_it_is_needed(run, any_embedding_is_large):
    opened = reopened(reopened(run))
    assert run.miki.embedding_.shape not in stored_shapes(run)
    assert opened.predict(run.test).equals(run.predict(run.test))
    np.testing.assert_allclose(embedding_of(opened), run.miki.embedding_, atol=1e-12)
    ours, theirs = (findings.finding(each, "weight check") for each in (opened, run))
    assert ours.sentence == theirs.sentence
    np.testing.assert_allclose(*(figures.embedding_heatmap(r).data[0].z for r in (opened, run)))


def test_the_embedding_of_shortlists_is_kept(any_embedding_is_large):
    run = milviz.fit_run(Bags.from_arrays(*easy_bags(n_bags=30)), n_rounds=1, max_bag_size=3)
    np.testing.assert_array_equal(embedding_of(reopened(run)), run.miki.embedding_)


def test_the_workspace_counts_only_what_it_writes(run, tmp_path, any_embedding_is_large):
    run = reopened(run)
    run.miki.embedding_ = np.zeros((1000, 1000))
    store = Store(tmp_path / "browser-a", limit=4_000_000)
    assert store.put_tab("tab-a", {}, {run_key(run): run}) == ""
    assert store.get(run_key(run)).fingerprint == run.fingerprint
