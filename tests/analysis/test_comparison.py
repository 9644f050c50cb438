from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from milviz import Bags, fit_run
from milviz._utils.errors import InputError
from milviz.analysis import ablation, baselines
from milviz.analysis.comparison import UNTOLD_SHARE, Comparison, add_baselines
from milviz.analysis.findings import finding, with_baselines
from milviz.data.bags import text_array
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.models.baselines import mi_svm
from tests.analysis.cases import QUICK, fitted, hard_comparison, hard_run, two_files


def probabilities(run, *, sees_test=True, sample_weight=None, **changes):
    model = clone(run.model).set_params(**changes)
    test = run.split.test
    model.fit(run.split.train, test_bags=test if sees_test else None, sample_weight=sample_weight)
    return model.predict_proba(test)[:, 1]


def test_each_stage_is_the_model_it_claims_to_be():
    run, comparison = hard_run(), hard_comparison()
    unweighted = {"weigh_instances": False, "weigh_bags": False}
    expected = {
        "Training prototypes only": probabilities(run, sees_test=False),
        "Plus the threshold": probabilities(run, **dict.fromkeys(ablation.PARTS, False)),
        "Plus test prototypes": probabilities(run, self_training=False, **unweighted),
        "Plus self-training (weights off)": probabilities(run, **unweighted),
        "Plus instance weights": probabilities(run, weigh_bags=False),
        "Plus bag weights (MIKI)": run.bag_scores("test"),
        "MIKI as published": probabilities(run, published=True),
    }
    for method, (name, scores) in zip(comparison.methods, expected.items(), strict=False):
        assert method.name == name
        np.testing.assert_array_equal(method.scores, scores)
    assert [method.name for method in comparison.usual_pair] == list(expected)[3:6:2]
    assert [*comparison.skipped] == ["covariates"]  # these bags have no other columns
    assert len(comparison.methods) == 7 + len(baselines.BASELINES) - 1


@pytest.mark.parametrize(("n_keys", "settings"), [(0, {}), (1, {}), (1, {"max_bag_size": 8})])
def test_fits_that_share_their_steps_score_as_fits_of_their_own(n_keys, settings):
    """Without keys the share cannot be told, and then step A depends on the self-training."""
    rng, labels = np.random.default_rng(0), np.arange(48) % 2
    arrays = rng.normal(size=(48, 12, 3))
    arrays[labels == 1, :n_keys] += 4
    bags = Bags.from_arrays(list(arrays), labels)
    run = fit_run(bags[:32], bags[32:], **QUICK | settings)
    comparison = ablation.ablate(run)
    assert run.miki.balance_.can_tell == bool(n_keys)
    unadapted, threshold, *_, weighted, miki = comparison.stages
    for found, changes in (
        (unadapted.scores, {"sees_test": False}),
        (unadapted.other_seeds[0], {"sees_test": False, "random_state": 1}),
        (miki.other_seeds[2], {"random_state": 3}),
        (threshold.scores, dict.fromkeys(ablation.PARTS, False)),
        (weighted.scores, {"weigh_bags": False}),
    ):
        np.testing.assert_allclose(found, probabilities(run, **changes))


def test_a_sample_adds_its_true_weights():
    run = Run.fit(Dataset.from_sample("plane"), Setup(settings=QUICK))
    row = ablation.ablate(run).method(ablation.TRUE_WEIGHTS)
    np.testing.assert_allclose(row.scores, probabilities(run, sample_weight=run.split.true_weights))


def test_the_positive_class_may_sort_first():
    given = two_files()  # with the labels swapped, so that the bags with keys are called "no"
    swapped = (replace(bags, labels=bags.labels[::-1]) for bags in (given.bags, given.test))
    run = Run.fit(Dataset("two", *swapped), Setup(positive=("no",), settings=QUICK))
    comparison = with_baselines(run, ["pooling"])
    assert comparison.labels == ("yes", "no")
    for method in (comparison.stages[0], comparison.methods[-1]):
        assert comparison.estimate(method, "AUC").value > 0.8


def test_parts_that_are_off_get_no_stage():
    run = fitted(two_files(3.0), weigh_instances=False, weigh_bags=False)
    comparison = ablation.ablate(run)
    assert [stage.name for stage in comparison.stages[1:]] == [
        "Plus the threshold",
        "Plus test prototypes",
        "Plus self-training (MIKI)",
    ]
    off, on = comparison.usual_pair
    np.testing.assert_array_equal(off.scores, run.bag_scores("test"))
    np.testing.assert_allclose(on.scores, hard_run().bag_scores("test"))


def test_every_part_off_and_published():
    run = fitted(two_files(), published=True, **dict.fromkeys(ablation.PARTS, False))
    names = [method.name for method in ablation.ablate(run).methods]
    assert names == [ablation.UNADAPTED, "Plus the threshold (MIKI)", "MIKI, every part on"]


@pytest.mark.parametrize("change", ["reversed", "absent"])
def test_test_labels_reach_no_method(change):
    dataset = hard_run().dataset
    labels = dataset.test.labels[::-1] if change == "reversed" else None
    changed = finding(
        fitted(replace(dataset, test=replace(dataset.test, labels=labels))), "baselines"
    )
    assert not np.array_equal(changed.truth, hard_comparison().truth)
    for ours, theirs in zip(changed.methods, hard_comparison().methods, strict=True):
        np.testing.assert_array_equal(ours.seeds, theirs.seeds)


def test_a_method_that_is_too_large_is_skipped_with_its_reason(monkeypatch):
    start = replace(hard_comparison(), methods=tuple(hard_comparison().stages))
    monkeypatch.setattr(mi_svm, "MAX_INSTANCES", 10)
    monkeypatch.setattr(baselines, "MAX_GRAPH_PAIRS", 10)
    monkeypatch.setattr("milviz._utils.memory.free_bytes", lambda: 20_000)
    comparison = add_baselines(start, hard_run(), ["mi-SVM", "MIGraph", "MILES", "pooling"])
    assert "too long" in comparison.skipped["mi-SVM"].reason
    assert "too long" in comparison.skipped["MIGraph"].reason
    assert "memory" in comparison.skipped["MILES"].reason
    assert comparison.methods[-1].name == "Mean-and-max pooling"


def test_it_is_noted_that_only_miki_knows_the_expected_share():
    for share in (None, 0.2):
        run = fitted(two_files(), expected_positive_share=share)
        notes = add_baselines(Comparison.of(run, []), run, ["pooling"]).notes
        assert (UNTOLD_SHARE in notes) == bool(share)


def test_an_unknown_baseline_is_refused():
    with pytest.raises(InputError, match=r"'MILES'.*not 'miles'"):
        with_baselines(hard_run(), ["miles"])


def test_progress_rises_and_can_cancel():
    shares = []

    def report(share, step):
        shares.append(share)
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ablation.ablate(hard_run(), report)
    assert (np.diff(shares) > -1e-9).all()


def test_every_method_runs_on_sparse_categorical_and_grouped_bags():
    def recast(bags):
        rows = np.column_stack([bags.instances, bags.instances[:, 0] > 2])
        groups = text_array(f"{bags.ids[0]}{i // 2}" for i in range(len(bags)))
        return replace(bags.with_instances(sparse.csr_array(rows)), groups=groups)

    dataset = two_files()
    dataset = replace(dataset, bags=recast(dataset.bags), test=recast(dataset.test))
    comparison = finding(fitted(dataset, categorical=[3]), "baselines")
    assert ([*comparison.skipped], comparison.unit) == (["covariates"], "groups")
    aucs = {method.key: comparison.estimate(method, "AUC").value for method in comparison.methods}
    assert aucs.pop("size") < 0.75 < min(aucs.values())  # these bags' sizes tell nothing
