"""The workspace's folder: whole files, one bound, and nothing of anyone else's touched."""

import os
from dataclasses import replace

import numpy as np
import pytest

import milviz
from milviz import Bags
from milviz._utils import places
from milviz._utils.errors import InputError
from milviz.experiment.design import Setup
from milviz.export import store as stores
from milviz.export.store import Store, run_key
from tests.toys import easy_bags


@pytest.fixture(scope="module")
def run():
    return milviz.fit_run(Bags.from_arrays(*easy_bags(n_bags=30)), n_rounds=1)


def on_disk(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def put(store, tab, **parts):
    named = {name.replace("_", "-"): part for name, part in parts.items()}
    return store.put_tab(f"tab-{tab}", {}, named)


def test_the_folder_is_the_users_own_unless_named_and_does_not_tell_the_secret(
    monkeypatch, tmp_path
):
    monkeypatch.delenv("MILVIZ_WORKSPACE")
    monkeypatch.setattr(places, "user_data_path", lambda name, appauthor: tmp_path / name)
    ours, theirs = Store.of("a" * 32), Store.of("b" * 32)
    assert ours.folder.parent == theirs.folder.parent == tmp_path / "milviz"
    assert ours.folder != theirs.folder and "aaaaaa" not in ours.folder.name
    monkeypatch.setenv("MILVIZ_WORKSPACE_MB", "lots")
    with pytest.raises(InputError, match="MILVIZ_WORKSPACE_MB must be a whole number"):
        Store.of("a" * 32)
    monkeypatch.setenv("MILVIZ_WORKSPACE", "off")
    assert Store.of("a" * 32) is None


def test_a_state_and_its_run_come_back_and_later_findings_join_it(tmp_path, run):
    store, state = Store(tmp_path / "browser-a", 10**8), {"setup": Setup(), ("a", 1): [None, 0.5]}
    key, run = run_key(run), replace(run, findings={})
    store.put_tab("tab-1", state, {key: run})
    store.rename(key, " mine ")
    run.held_out_scores()
    store.put_tab("tab-1", state, {key: run})
    assert store.get("tab-1") == state | {"parts": [key]}
    assert store.get(key).predict().equals(run.predict())
    assert list(store.get(key).findings) == ["held_out_scores"]
    assert [entry.name for entry in store.entries()] == ["mine"]


def test_the_bound_holds_and_spares_named_runs_other_visitors_and_other_files(tmp_path, run):
    store, other = (Store(tmp_path / f"browser-{name}", 10**6) for name in "ab")
    put(other, 0, run_old=run, data_old=np.ones(10_000))
    untouched = {path: path.read_bytes() for path in other.folder.iterdir()}
    put(store, 0, run_named=run)
    store.rename("run-named", "keep")
    (theirs := tmp_path / "run-of-mine.csv").write_text("1")
    rng = np.random.default_rng(0)
    for step in range(40):
        data = rng.random(rng.integers(30_000))
        assert put(store, step % 5, **{f"data_{step}": data, f"run_{step}": run}) == ""
        assert on_disk(tmp_path) <= 10**6 and np.array_equal(store.get(f"data-{step}"), data)
    assert store.entry("run-named").name == "keep" and theirs.exists()
    assert {path: path.read_bytes() for path in other.folder.iterdir()} == untouched


def test_what_is_too_large_is_left_out_with_the_reason_and_costs_nothing_else(tmp_path, run):
    store = Store(tmp_path / "browser-a", 4 * 10**6)
    put(store, 1, run_1=run)
    why = put(store, 1, data_big=np.broadcast_to(0.0, 10**9))
    assert why == "The data takes 8,000 MB, and the workspace keeps no file above 1.0 MB."
    assert store.has("tab-1") and store.has("run-1") and not store.has("data-big")


def test_a_workspace_full_of_named_runs_says_so(tmp_path, run):
    store = Store(tmp_path / "browser-a", 10**6)
    for step in range(100):
        if why := put(store, 1, **{f"run_{step}": run}):
            break
        store.rename(f"run-{step}", "keep")
    assert "full" in why and len(store.entries()) == step and on_disk(tmp_path) <= 10**6


def test_old_runs_drafts_and_data_that_no_tab_needs_go(tmp_path, run, monkeypatch):
    monkeypatch.setattr(stores, "MAX_UNNAMED_RUNS", 3)
    store = Store(tmp_path / "browser-a", 10**8)
    put(store, "other", run_0=run, data_kept=np.ones(3))
    for step in range(1, 5):
        put(store, 1, **{f"run_{step}": run, f"data_{step}": np.ones(3)})
    for step in (5, 6):
        store.put_tab("tab-1", {}, {f"run-{step}": run}, is_draft=True)
    assert [entry.key for entry in store.entries()] == ["run-6", "run-4", "run-0"]
    assert [path.stem for path in store.folder.glob("data-*")] == ["data-kept"]


def test_a_failed_write_leaves_the_last_state_and_a_pickle_is_never_loaded(tmp_path, monkeypatch):
    store = Store(tmp_path / "browser-a", 10**6)
    store.put_tab("tab-1", {"page": "miki"}, {})

    def full(descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", full)
        store.put_tab("tab-1", {"page": "bags"}, {})
    assert store.get("tab-1")["page"] == "miki" and len(list(store.folder.iterdir())) == 1
    np.savez(store.folder / "tab-2.npz", manifest=np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle"):
        store.get("tab-2")
