from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz.analysis import site_words, verdict
from milviz.analysis.batch import ADAPTED, GAIN, UNADAPTED
from milviz.analysis.findings import finding
from milviz.analysis.metrics import METRICS, chance_bar
from milviz.analysis.site_findings import Cause, SiteResults, Standing
from milviz.analysis.sites import ENDS, SITE, Sites
from milviz.cli import main
from milviz.data.bags import Bags, text_array
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.run import Run
from milviz.figures.sites import site_scores
from milviz.models.baselines.linear import MeanLogistic
from tests.analysis import cases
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
    assert found.interval("west", ADAPTED) == ablation.estimate(ablation.main, "accuracy")
    assert found.interval("west", UNADAPTED) == ablation.estimate(ablation.stages[0], "accuracy")
    assert found.verdict("west") == verdict.verdict(ablation)
    assert found.sites["west"][SITE]["key shift p"] == finding(run, "shift").p_value


def test_the_site_whose_keys_moved_is_found_and_the_figure_draws_the_table():
    found = results()
    assert found.shifts["west"] == "shifted"
    rows = found.plan.by_method(found.done).query("method == 'MIKI'")
    (trace,) = (trace for trace in site_scores(found).data if trace.name == ADAPTED)
    assert list(trace.x) == list(rows["accuracy"])
    assert trace.x + trace.error_x.array == pytest.approx(list(rows["accuracy high"]))
    assert rows["accuracy high"].max() <= 1
    assert [point[0] for point in trace.customdata] == [0, 1, 2]


def by_hand(p_values, shares):
    plan = results().plan
    blank = dict.fromkeys(plan.columns, np.nan) | {"bags": 40, "outside training": 0}
    rows = [
        blank | {"key shift p": p, "positive share": s}
        for p, s in zip(p_values, shares, strict=True)
    ]
    return SiteResults(plan, dict(zip(plan.cells, map(plan.figures_of, rows), strict=True)))


def scored(*sites, n_bags=40, outside=0):
    """Sites a, b, c… whose bags score so far apart by class, and so far above the threshold."""
    rng, truth, done = np.random.default_rng(len(sites) + n_bags), np.arange(n_bags) % 2, {}
    bags = replace(three_sites(), sites=text_array(np.resize(list("abcdef"[: len(sites)]), 120)))
    plan = Sites(Dataset("made", bags), Setup())
    for cell, (apart, offset) in zip(plan.cells, sites, strict=True):
        rng = np.random.default_rng([rng.integers(1000), int(abs(apart) * 1e6)])
        found = cases.by_hand(truth, 0.5 + offset + apart * (truth - 0.5) + rng.normal(size=n_bags))
        ends = {
            metric + end: figure
            for metric in METRICS
            for end, figure in zip(ENDS, found.estimate(found.methods[0], metric), strict=True)
        }
        row = {"bags": n_bags, "positive share": 0.5, "outside training": outside}
        row["AUC within chance"] = chance_bar(truth, None)
        done[cell] = plan.figures_of(dict.fromkeys(plan.columns, np.nan) | row)
        done[cell] |= {ADAPTED: ends, UNADAPTED: ends, GAIN: dict.fromkeys(ends, 0.0)}
    return SiteResults(plan, done)


@pytest.mark.parametrize(
    ("site", "standing", "causes", "said"),
    [
        ((0, 0), Standing.CHANCE, (), "no better than chance (AUC 0."),
        ((-6, 0), Standing.CHANCE, (Cause.BACKWARDS,), "as if their labels were swapped"),
        ((6, 9), Standing.BEHIND, (Cause.THRESHOLD,), "accuracy is 0.50, against"),
    ],
)
def test_the_headline_names_the_site_that_fails_and_why(site, standing, causes, said):
    found = scored((6, 0), site, (6, 0))
    assert [each.standing for each in found.findings] == [Standing.LEVEL, standing, Standing.LEVEL]
    assert found.findings[1].causes == causes
    headline = site_words.headline(found)
    assert headline.startswith("MIKI fails at b: ") and said in headline


def test_bags_outside_the_training_bags_are_a_cause_only_where_miki_fails():
    found = scored((20, 0), (0, 0), (20, 0), outside=1)
    assert [each.causes for each in found.findings] == [(), (Cause.OUTSIDE,), ()]
    assert site_words.notes(found) == [
        "At a and c, many bags lie outside the training bags. MIKI's accuracy there is 1.00."
    ]


def test_equal_sites_seldom_fail_and_few_good_bags_are_not_called_chance():
    trials = [scored(*[(apart + i / 1e4, 0)] * 5) for apart in (2, 1.2) for i in range(20)]
    assert sum(any(site.fails for site in found.findings) for found in trials) <= 2
    worst = min(trials[0].findings, key=lambda site: site.score.value)
    assert f"is {worst.score.value:.2f} at {worst.name} to" in site_words.headline(trials[0])
    few = scored((20, 0), (20, 0), n_bags=6)
    assert {site.standing for site in few.findings} == {Standing.UNKNOWN}
    assert "chance" not in site_words.headline(few) + site_words.overview(few).to_string()


def test_a_site_whose_labels_are_swapped_is_named_from_real_fits():
    bags = three_sites()
    sites = np.where(np.arange(120) < 20, "odd", bags.sites.tolist())
    swapped = np.where(sites == "odd", np.roll(bags.labels, 1), bags.labels)
    bags = replace(bags, labels=swapped, sites=text_array(sites))
    plan = Sites(Dataset("four", bags), Setup(settings=QUICK), is_brief=True)
    headline = site_words.headline(SiteResults(plan, plan.run({})))
    assert headline.startswith("MIKI fails at odd: ") and "backwards" in headline


def test_sites_share_the_level_and_uneven_classes_change_the_metric():
    found = by_hand([0.04, np.nan, 0.01], [0.5, np.nan, 0.1])  # 0.04 > 0.05 · 2 / 3
    assert list(found.shifts.values()) == ["perhaps shifted", "cannot tell", "shifted"]
    assert "found at 1 of 3 sites, and 1 cannot tell" in site_words.summary(found)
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
    assert any("Sites share 50 groups" in note for note in site_words.notes(found))
    words = site_words.headline(found) + site_words.summary(found)
    assert "nan" not in site_words.overview(found).to_string() + words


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

    def interrupted_once(plan, cell, keys):
        calls.append(cell[0])
        if len(calls) == 2:
            raise KeyboardInterrupt
        return measure(plan, cell, keys) if len(calls) == 1 else known[cell]

    monkeypatch.setattr(Sites, "measure", interrupted_once)
    assert (main(command), main(command)) == (130, 0)
    assert calls == ["=east", "north", "north", "west"]
    assert capsys.readouterr().out.splitlines()[2].startswith(site_words.headline(results()))
    written = pd.read_csv("out/sites.csv")
    expected = results().plan.by_method(known)
    pd.testing.assert_frame_equal(written.iloc[:, 1:-1], expected.iloc[:, 1:])
    assert written["site"][0] == "'=east"
