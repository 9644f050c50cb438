"""What the methods do with large bags, against what they would do with all instances."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz import MIKI, Bags
from milviz.analysis.graphs.study import graph_methods, study_graphs
from milviz.analysis.projection import project
from milviz.analysis.weights import bag_weights_under
from milviz.data.large import shortlist_rows
from milviz.data.lazy_rows import LazyRows
from milviz.data.pieces import Piece
from milviz.data.shortlist import shortlisted_places
from milviz.figures import bag_affinity, bag_epsilon_graph
from milviz.figures.sources import Unfitted
from milviz.models.baselines.linear import SoftmaxPooling
from milviz.models.graphs.sampling import sampled
from milviz.models.miki import large_bags
from milviz.models.miki.large_bags import learnt_size
from milviz.models.miki.marking import marked
from tests import slides


@pytest.fixture(scope="module", autouse=True)
def low_limit():
    with pytest.MonkeyPatch.context() as patch:
        slides.lower_the_limit(patch)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return slides.write(tmp_path_factory.mktemp("slides"))


@pytest.fixture(scope="module")
def run(folder):
    return milviz.fit_run(*slides.read(folder))


def test_the_shortlist_is_as_good_as_all_instances_and_is_stated(run, folder):
    exact, keys = (
        milviz.fit_run(run.train, run.test, max_bag_size=600),
        np.load(folder / "keys.npy"),
    )
    found = [
        (r.model.score(r.test), roc_auc_score(keys, r.on_side("test", r.positiveness)))
        for r in (run, exact)
    ]
    assert min(found[0]) > 0.8 and (np.subtract(*found) > -0.01).all(), found
    assert "shortlist of 128" in " ".join(run.notes) and "shortlist" not in " ".join(exact.notes)


@pytest.mark.parametrize(
    ("n_slides", "width", "size"),
    [(80, 1024, 128), (80, 2560, 128), (200, 1024, 64), (800, 1024, 32), (800, 50, 128)],
)
def test_many_wide_slides_get_shorter_lists_unless_a_length_is_given(n_slides, width, size):
    bags = Bags.from_arrays([np.zeros((300, width), np.float32)])
    piece = Piece.of(bags[0])
    sizes = {"offsets": 300 * np.arange(n_slides + 1), "ids": np.arange(n_slides)}
    bags = replace(bags, instances=LazyRows((piece,) * n_slides, width), **sizes)
    assert (learnt_size([bags], 128), learnt_size([bags], 100)) == (size, 100)


def test_bags_are_judged_by_whole_shortlists_though_the_fit_cut_them(run, folder, monkeypatch):
    monkeypatch.setattr(large_bags, "_LISTED_ROWS", 1)
    monkeypatch.setattr(large_bags, "_LISTED_CELLS", 1)
    cut = milviz.fit_run(run.train, run.test)
    assert "shortlist of 32" in " ".join(cut.notes) and cut.miki.max_bag_size_ == 128
    assert cut.model.score(run.test) >= run.model.score(run.test) - 1 / len(run.test)
    assert np.median(cut.test_distances) == pytest.approx(np.median(run.test_distances), abs=0.15)
    monkeypatch.setattr(large_bags, "_ROWS_AT_ONCE", 3 * 128)
    np.testing.assert_allclose(cut.scores_of(run.test), cut.bag_scores("test"), atol=1e-4)


def test_a_shorter_list_from_a_file_is_that_of_its_array(folder):
    bags, arrays = slides.read(folder)[0], slides.arrays(folder / "train")
    for size in (32, 128, 64, 32):
        wanted = [rows[shortlisted_places(rows, size)] for rows in arrays]
        np.testing.assert_array_equal(bags.instances[shortlist_rows(bags, size)], np.vstack(wanted))


def test_results_are_of_the_rows_of_the_whole_bags(run, folder, monkeypatch):
    arrays = slides.arrays(folder / "train") + slides.arrays(folder / "test")
    whole, origins = np.vstack(arrays), run.prototypes
    np.testing.assert_array_equal(whole[origins.rows], run.model.prototypes_)
    np.testing.assert_array_equal(
        origins.rows, 600 * (origins.bags + 16 * origins.is_test) + origins.places
    )
    plain = run.model.instance_model_.scores(run.space.transform_rows(whole))
    bags, is_called = Bags.from_arrays(arrays), run.contributions.sum(axis=1) > 0
    expected = marked(bags, plain.positiveness, run.model.key_cut_, is_called)
    np.testing.assert_allclose(run.positiveness, expected, atol=1e-3)
    assert (run.rounds[-1].concepts == plain.concepts).mean() > 0.999
    for state in run.rounds:
        assert (
            np.flatnonzero(state.instance_weights).tolist()
            == shortlist_rows(run.train, 128).tolist()
        )
        assert not state.labels.reshape(16, 600)[::2].any()
    monkeypatch.setattr(run.model, "relative", 0.5)  # so that the weights are estimated again
    np.testing.assert_allclose(bag_weights_under(run, 0, None), run.bag_weights, rtol=1e-6)


def test_a_bag_scores_alike_from_its_file_alone_and_shuffled(run, folder):
    arrays = slides.arrays(folder / "test")
    alone = [run.scores_of([rows[::-1].astype(float)])[0] for rows in arrays[:4]]
    np.testing.assert_allclose(alone, run.bag_scores("test")[:4], atol=1e-3)
    np.testing.assert_allclose(run.predict(arrays).score, run.bag_scores("test"), atol=1e-3)


def test_a_key_outside_the_shortlist_still_counts(run, folder, monkeypatch):
    keys = np.load(folder / "keys.npy").reshape(16, 600)
    negative, positive = slides.arrays(folder / "test")[:2]
    monkeypatch.setattr("milviz.data.large.shortlisted_places", lambda bag, size: np.arange(size))
    without, within = run.scores_of([negative, np.vstack([negative, positive[keys[1]]])])
    assert without < 0.5 < within


def test_the_published_algorithm_runs_and_noise_finds_nothing(tmp_path):
    train, test = slides.read(slides.write(tmp_path, key_step=0))
    published = MIKI(published=True, max_bag_size=16).fit(train[:6], test_bags=test[:2])
    assert len(published.rounds_[0].scores) == 8 * 600
    assert abs(milviz.fit_run(train, test).bag_scores("test") - 0.5).mean() < 0.2


def test_a_baseline_scores_every_instance_and_states_its_shortlist(run, folder):
    model = SoftmaxPooling().fit(run.train)
    scores = np.concatenate(model.instance_scores(run.test))
    assert roc_auc_score(np.load(folder / "keys.npy"), scores) > 0.8
    assert "shortlist" in model.notes_[0]


def test_the_shift_test_names_rows_of_the_whole_bags(run, folder):
    found = milviz.shift_test(run.train, None, run.test)
    assert np.load(folder / "keys.npy")[found.test_keys.rows].mean() > 0.6
    np.testing.assert_array_equal(found.test_keys.rows // 600, found.test_keys.bags)
    assert "shortlist" in " ".join(found.notes)


def test_the_streamed_map_is_the_exact_one(run, folder):
    whole = np.vstack(slides.arrays(folder / "train") + slides.arrays(folder / "test"))
    centred = whole - whole.mean(axis=0)
    exact = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
    assert abs(np.corrcoef(exact, project(run.split, scaling="none").points[:, 0])[0, 1]) > 0.99


@pytest.mark.parametrize("size, error", [(128, 0.1), (250, 0.06)])
def test_the_kernel_of_samples_is_near_that_of_the_whole_bags(folder, size, error):
    arrays = [rows.astype(float) for rows in slides.arrays(folder / "train")[:4]]
    exact = milviz.clique_kernel(arrays, gamma=0.01)
    samples = list(sampled(Bags.from_arrays(arrays), size))
    estimate = milviz.clique_kernel(samples, gamma=0.01)
    assert 0 < abs(estimate / exact - 1).max() < error


def test_a_bag_too_large_for_a_graph_is_drawn_as_a_marked_sample(monkeypatch):
    monkeypatch.setattr("milviz.models.graphs.distances.LARGEST_GRAPH", 30)
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=(size, 2)) for size in (9, 9, 9, 9, 9, 100)]
    split = milviz.data.split.Split(*[Bags.from_arrays(arrays, [0, 1] * 3)] * 2)
    study = study_graphs(graph_methods(split.train, gamma=1, C=1, scaling="none"), split.sides)
    assert "MIGraph" in study.models and "random sample" in study.notes[0]
    view, scene = study.bag_view("training", 5), Unfitted(split, [1], {"graphs": study})
    shown = arrays[5][view.places]
    np.testing.assert_allclose(view.distances, np.linalg.norm(shown[:, None] - shown, axis=2))
    assert view.names == [str(place + 1) for place in view.places]
    for selected in (view.places[-1], np.setdiff1d(range(100), view.places)[-1]):
        for draw in (bag_epsilon_graph, bag_affinity):
            assert "30 of 100" in draw(scene, "5", side="training", selected=selected).to_json()
    assert "sample" not in bag_epsilon_graph(scene, "4", side="training").to_json()
