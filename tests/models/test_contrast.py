"""Keys among tissues and artefacts that lie as far out as they do."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.slide_data import TISSUES, write_slides
from tests import slides


def run_on(folder, **changes):
    write_slides(folder, 20, (1000, 300), replace(TISSUES["cluttered"], **changes), seed=0)
    return milviz.fit_run(*slides.read(folder), max_bag_size=64, max_landmarks=200)


def test_keys_among_clutter_are_found_listed_and_kept_in_a_saved_run(tmp_path):
    run, keys = run_on(tmp_path, key_step=1.0), np.load(tmp_path / "keys.npy")
    values = run.on_side("test", run.positiveness)
    assert "along directions" in " ".join(run.notes)
    assert roc_auc_score(run.truth(run.test), run.bag_scores("test")) > 0.9
    assert roc_auc_score(keys, values) > 0.95
    assert keys[run.prototypes.rows[run.prototypes.is_test] - run.n_train_rows].mean() > 0.8
    run.save(tmp_path / "run.milviz")
    again = milviz.load_run(tmp_path / "run.milviz").predict(run.test[:2])
    assert again.score.tolist() == pytest.approx(run.bag_scores("test")[:2], abs=1e-4)


def test_clutter_without_keys_gets_no_directions(tmp_path):
    assert "along directions" not in " ".join(run_on(tmp_path, key_share=0).notes)
