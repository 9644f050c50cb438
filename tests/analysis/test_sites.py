from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz.analysis import verdict
from milviz.analysis.findings import finding
from milviz.analysis.sites import ADAPTED, GAIN, UNADAPTED, SiteResults, Sites
from milviz.cli import main
from milviz.data.bags import Bags, text_array
from milviz.experiment.design import Dataset, Setup
from milviz.experiment.run import Run
from milviz.figures.sites import site_scores
from milviz.models.baselines.linear import MeanLogistic
from tests.analysis.cases import QUICK, three_sites


@cache
def results():
    plan = Sites(
        Dataset("three", three_sites()), Setup(settings=QUICK), baselines=("max-logistic",)
    )
    return SiteResults(plan, plan.run({}))


def test_the_table_matches_a_plain_loop_over_the_sites():
    bags = replace(three_sites(), is_test=np.arange(120) % 7 == 0)  # a split that must not count
    table = milviz.leave_one_site_out(bags, baselines=["mean-logistic"], **QUICK)
    expected = []
    for site in ("=east", "north", "west"):
        train, test = bags[bags.sites != site], bags[bags.sites == site]
        arrays, unseen = list(train), list(test)
        for name, model in {
            "MIKI": milviz.MIKI(**QUICK).fit(arrays, train.labels, test_bags=unseen),
            "MIKI, without test bags": milviz.MIKI(**QUICK).fit(arrays, train.labels),
            MeanLogistic.TITLE: MeanLogistic().fit(arrays, train.labels),
        }.items():
            auc = roc_auc_score(test.labels, model.decision_function(unseen))
            expected.append((site, name, 40, np.mean(model.predict(unseen) == test.labels), auc))
    columns = ["site", "method", "bags", "accuracy", "auc"]
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, columns=columns), check_dtype=False)


def test_a_row_is_what_the_explorer_shows_with_that_site_as_the_test_side():
    found = results()
    run = Run.fit(found.plan.dataset, Setup(settings=QUICK, test_site="west"))
    ablation = finding(run, "ablation")
    assert found.interval("west", ADAPTED) == ablation.estimate(ablation.miki, "accuracy")
    assert found.interval("west", UNADAPTED) == ablation.estimate(ablation.stages[0], "accuracy")
    assert found.verdict("west") == verdict.verdict(ablation)
    assert found.sites["west"]["key shift p"] == finding(run, "shift").p_value


def test_the_site_whose_keys_moved_is_found_and_the_figure_draws_the_table():
    found = results()
    assert found.shifts["west"] == "shifted"
    rows = found.table().query("method == 'MIKI'")
    (trace,) = (trace for trace in site_scores(found).data if trace.name == ADAPTED)
    assert list(trace.x) == list(rows["accuracy"])
    assert trace.x + trace.error_x.array == pytest.approx(list(rows["accuracy high"]))
    assert rows["accuracy high"].max() <= 1
    assert [point[0] for point in trace.customdata] == [0, 1, 2]


def by_hand(p_values, shares):
    plan = results().plan
    blank = dict.fromkeys(plan.columns, np.nan) | {"bags": 40, "outside training": 0}
    figures = [
        {"key shift p": p, "positive share": s} for p, s in zip(p_values, shares, strict=True)
    ]
    return SiteResults(plan, {c: blank | f for c, f in zip(plan.cells, figures, strict=True)})


def test_sites_share_the_level_and_uneven_classes_change_the_metric():
    found = by_hand([0.04, np.nan, 0.01], [0.5, np.nan, 0.1])  # 0.04 > 0.05 · 2 / 3
    assert list(found.shifts.values()) == ["perhaps shifted", "cannot tell", "shifted"]
    assert "found at 1 of 3 sites, and 1 cannot tell" in found.sentence
    assert found.metric == "balanced accuracy"
    assert by_hand([1, 1, 1], [0.5, 0.45, 0.6]).metric == "accuracy"


def test_a_site_of_one_class_has_no_auc_and_shared_groups_are_noted():
    bags = three_sites()
    bags = bags[(bags.sites != "north") | (bags.labels == "no")]
    bags = replace(bags, groups=text_array(np.arange(len(bags)) % 50))
    plan = Sites(Dataset("three", bags), Setup(settings=QUICK), is_brief=True)
    found = SiteResults(plan, plan.run({}))
    assert found.interval("north", ADAPTED).value > 0.7
    assert np.isnan(found.interval("north", GAIN, "AUC").value)
    assert any("Sites share 50 groups" in note for note in found.notes)
    assert "nan" not in (found.overview().to_string() + found.sentence)


@pytest.mark.parametrize(
    ("bags", "options", "cause"),
    [
        (Bags.from_arrays(list(three_sites()), three_sites().labels), {}, "two sites or more"),
        (three_sites()[:40], {}, "two sites or more"),
        (three_sites(), {"colour": 1}, "not 'colour'"),
        (three_sites(), {"baselines": ["svm"]}, "not 'svm'"),
        (replace(three_sites(), sites=three_sites().labels), {}, "no two classes"),
    ],
)
def test_bad_input_names_the_cause(bags, options, cause):
    with pytest.raises(milviz.InputError, match=cause):
        milviz.leave_one_site_out(bags, **options)


def test_the_command_resumes_and_gives_the_same_figures(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    milviz.write_bags(three_sites(), "all.npz")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    command = ["sites", "all.npz", *flags, "--baselines=max-logistic", "--jobs=1", "--out=out"]
    calls, measure, known = [], Sites.measure, results().done

    def interrupted_once(plan, cell):
        calls.append(cell[0])
        if len(calls) == 2:
            raise KeyboardInterrupt
        return measure(plan, cell) if len(calls) == 1 else known[cell]

    monkeypatch.setattr(Sites, "measure", interrupted_once)
    assert (main(command), main(command)) == (130, 0)
    assert calls == ["=east", "north", "north", "west"]
    assert capsys.readouterr().out.splitlines()[2] == results().sentence
    written = pd.read_csv("out/sites.csv")
    pd.testing.assert_frame_equal(written.iloc[:, 1:-1], results().table().iloc[:, 1:])
    assert written["site"][0] == "'=east"
