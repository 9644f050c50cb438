import runpy
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import milviz
from milviz._utils.errors import InputError
from milviz.analysis.curves import GAIN, Curves
from milviz.analysis.sweep import SHARE, USUAL_VALUES, Sweep, parse_values, values_text
from milviz.data.split import Shift
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.figures.sweeps import sweep_curves
from milviz.models.baselines.linear import MaxLogistic
from milviz.models.miki import MIKI
from tests.analysis.cases import QUICK, easy_bags, two_files

ONE_FILE = Dataset("one", easy_bags(0, 40, distance=3))
SWEEP = Sweep(ONE_FILE, Setup(settings=QUICK), "strength", (0, 1), 2)


def row(*figures):
    return SWEEP.figures_of(dict(zip(SWEEP.columns, np.resize(figures, 9), strict=True)))


@pytest.mark.parametrize(
    ("varied", "shift", "settings"), [("strength", {"strength": 0.5}, {}), ("C", {}, {"C": 0.5})]
)
def test_a_cell_is_the_run_with_that_value_and_seed(varied, shift, settings):
    sweep = replace(SWEEP, varied=varied, values=(0.5,))
    done = sweep.run({("0.5", 0): row(7)})
    assert done["0.5", 0] == row(7)
    setup = Setup(Shift(seed=1, **shift), settings=QUICK | settings | {"random_state": 1})
    run = Run.fit(ONE_FILE, setup)
    train, test = run.split.train, run.split.test
    models = [
        run.model,
        MIKI(**setup.settings, weigh_bags=False, weigh_instances=False).fit(train, test_bags=test),
        MIKI(**setup.settings).fit(train),
    ]
    for model, key in zip(models, sweep.titles, strict=True):
        accuracy, auc = (done["0.5", 1][key][metric] for metric in ("accuracy", "AUC"))
        assert accuracy == pytest.approx(model.score(test, test.labels))
        assert auc == pytest.approx(roc_auc_score(test.labels, model.decision_function(test)))


def test_a_wrong_share_moves_the_calls_and_that_shows_without_labels():
    train, test = easy_bags(0, distance=3), easy_bags(1, prefix="t", distance=3).without_labels()
    plan = Sweep(Dataset("two", train, test), Setup(settings=QUICK), SHARE, (0.1, 0.9), 1)
    curves = Curves(plan, plan.run({}), *plan.usable_metrics)
    models = (MIKI(expected_positive_share=share, **QUICK) for share in plan.values)
    few, many = (np.mean(m.fit(train, test_bags=test).predict(test) == "yes") for m in models)
    assert [point.value for point in curves.lines["MIKI"]] == [few, many] and few < many
    assert f"between {few:.2f} (expecting 0.1) and {many:.2f} (expecting 0.9)" in curves.sentence


def test_stopping_keeps_what_is_done():
    def stop_halfway(share, step):
        if share >= 0.5:
            raise KeyboardInterrupt

    done = {}
    with pytest.raises(KeyboardInterrupt):
        SWEEP.run(done, progress=stop_halfway)
    assert list(done) == [("0", 0), ("1", 0)]


def test_a_baseline_added_later_is_all_that_is_fitted_and_gives_the_same_table(monkeypatch):
    wider = replace(SWEEP, n_repeats=1, baselines=("mean-logistic", "max-logistic"))
    at_once, done = wider.run({}), replace(wider, baselines=("max-logistic",)).run({})
    assert wider.as_far_as(done).baselines == ("max-logistic",)
    for finished in (MIKI, MaxLogistic):
        monkeypatch.setattr(finished, "fit", None)
    assert wider.table(wider.run(done)).equals(wider.table(at_once))


def test_the_edition_follows_the_code_of_the_methods(tmp_path):
    def edition():
        return runpy.run_path(str(copy / "_utils" / "edition.py"))["EDITION"]

    copy = shutil.copytree(Path(milviz.__file__).parent, tmp_path / "milviz")
    assert edition() == SWEEP.edition
    with (copy / "models" / "miki" / "estimator.py").open("a") as file:
        file.write("MIKI.C = 5")
    assert edition() != SWEEP.edition


def test_every_setting_can_be_varied():
    about_the_data = {"positive_label", "categorical", "fill_missing", "random_state"}
    assert set(USUAL_VALUES) == {"strength", *MIKI().get_params()} - about_the_data
    for varied, values in USUAL_VALUES.items():
        assert parse_values(values_text(values)) == values
        assert len(replace(SWEEP, varied=varied, values=values).cells) == 2 * len(values)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"values": (2,)}, "between 0 and 1"),
        ({"values": ("strong",)}, "must be a number"),
        ({"values": ()}, "at least one value"),
        ({"varied": "n_rounds", "values": (1, 0)}, "n_rounds must be"),
        ({"varied": "colour"}, "not 'colour'"),
        ({"n_repeats": 0}, "number of seeds"),
        ({"dataset": two_files()}, "own training and test sides"),
    ],
)
def test_bad_plans_are_refused_before_any_fit(changes, cause):
    with pytest.raises(InputError, match=cause):
        replace(SWEEP, **changes)


def test_a_sweep_needs_test_labels():
    dataset = replace(two_files(), test=easy_bags(1).without_labels())
    with pytest.raises(InputError, match="need labels"):
        Sweep(dataset, Setup(), "C", (1,), 1).run({})


def test_curves_are_means_with_t_intervals_and_a_paired_gain():
    usual, gains = np.array([0.5, 0.7, 0.6]), {"1": [0.1, 0.11, 0.12], "0": [0.1, -0.1, 0]}
    done = {
        (value, seed): row(
            *[x for mean in (usual[seed] + gain[seed], 0.5, usual[seed]) for x in (mean, mean, 1)]
        )
        for value, gain in gains.items()
        for seed in range(3)
    }
    curves = Curves(replace(SWEEP, values=(1, 0.5, 0), n_repeats=3), done, "accuracy")
    assert list(curves.runs) == ["0", "1"]
    gain = curves.lines[GAIN][1]
    expected = stats.ttest_1samp(gains["1"], 0).confidence_interval()
    assert (gain.low, gain.high) == pytest.approx(tuple(expected))
    assert "helps at 1; it makes no clear difference at 0" in curves.sentence
    figure = sweep_curves(curves)
    assert sum(trace.fill == "toself" for trace in figure.data) == 3
    assert figure.data[-1].y == pytest.approx((0.6, 0.71))


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "new" / "sweep.csv"
    assert SWEEP.resume(path) == {}
    for cell in SWEEP.cells[:2]:
        SWEEP.append(path, cell, row(1 / 3, np.nan, 1))
    return path


def test_a_file_resumes_with_more_values_and_without_its_cut_row(saved):
    saved.write_bytes(saved.read_bytes()[:-9])
    longer = replace(SWEEP, values=(0.0, 0.5), n_repeats=9)
    done = longer.resume(saved)
    np.testing.assert_equal(done, {("0", 0): row(1 / 3, np.nan, 1)})
    longer.append(saved, ("0.5", 0), row(1))
    assert list(longer.resume(saved)) == [("0", 0), ("0.5", 0)]


@pytest.mark.parametrize(
    "changes",
    [
        {"dataset": Dataset("one", easy_bags(1, 40, distance=3))},
        {"setup": Setup(settings=QUICK | {"C": 9})},
        {"setup": Setup(Shift(test_share=0.3), settings=QUICK)},
        {"setup": Setup(positive=("no",), settings=QUICK)},
        {"baselines": ("pooling",)},
        {"edition": "other code"},
        {"varied": "relative", "values": (0,)},
    ],
)
def test_a_file_refuses_another_sweep(saved, changes):
    before = saved.read_bytes()
    with pytest.raises(InputError, match="other data or settings"):
        replace(SWEEP, **changes).resume(saved)
    assert saved.read_bytes() == before


def test_each_row_names_the_form_of_miki_that_it_ran():
    sweep = replace(SWEEP, varied="published", values=(False, True), n_repeats=1)
    table = sweep.table(dict.fromkeys(sweep.cells, row(1)))
    assert list(table["form of MIKI"]) == ["milviz's MIKI", "MIKI as published"]


def test_a_file_of_an_earlier_miki_is_not_continued(saved):
    lines = saved.read_text().splitlines()
    saved.write_text("".join(line.rpartition(",")[0] + "\n" for line in lines))
    with pytest.raises(InputError, match="another version of milviz"):
        SWEEP.resume(saved)


@pytest.mark.parametrize(("keeps_rows", "cause"), [(False, "not a sweep's"), (True, "Line 4")])
def test_other_content_is_left_alone(saved, keeps_rows, cause):
    content = saved.read_bytes() * keeps_rows + b"my,notes\n"
    saved.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        SWEEP.resume(saved)
    assert saved.read_bytes() == content
