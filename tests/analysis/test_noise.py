"""Where the labels say nothing, no sentence and no figure may find anything."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.false_findings import KINDS, noise
from milviz import figures
from milviz.analysis import findings, key_features, keys, site_words, summary, verdict
from milviz.analysis.chance import doubted
from milviz.analysis.curves import Curves
from milviz.analysis.instance_scores import InstanceScores
from milviz.analysis.methods import BASELINE, Method
from milviz.analysis.site_findings import SiteResults
from milviz.analysis.sites import Sites
from milviz.analysis.sweep import Sweep
from milviz.data.bags import text_array
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export.report import report_html
from milviz.figures.key_features import key_heatmap
from tests.analysis.cases import QUICK, by_hand, fitted, hard_run

CHANCE = "better than chance"
BRIEF = {"n_rounds": 1, "max_landmarks": 20, "weigh_instances": False}


@cache
def run_on(kind):
    found = fitted(Dataset(kind, *KINDS[kind](0, 60)), **BRIEF)
    found.findings["baselines"] = findings.with_baselines(found, ["max-logistic"])
    return found


@pytest.fixture(params=KINDS)
def run(request):
    return run_on(request.param)


def test_every_answer_opens_with_chance(run):
    baselines, chance = run.findings["baselines"], findings.finding(run, "chance")
    assert chance.is_chance
    for sentence in (
        chance.sentence,
        *(summary.answer(run, name) for name in (*findings.QUESTIONS, "baselines")),
        verdict.ranking_sentence(baselines),
        findings.finding(run, "key check").sentence,
        doubted(run, InstanceScores.of(run, baselines).sentence),
        key_features.sentence(run, findings.finding(run, "key features")),
    ):
        assert re.match(rf"[^.]*\b[Nn]o [^.]*{CHANCE}", sentence), sentence
    assert findings.finding(run, "shift").notes == ()


def test_figures_of_methods_claim_no_clear_difference(run):
    for figure in (
        figures.miki_ladder(run),
        figures.baseline_scores(run),
        key_heatmap(run, findings.finding(run, "key features")),
    ):
        assert f"no {CHANCE}" in figure.layout.title.subtitle.text


def test_the_report_warns_before_all_else(run):
    body = report_html(run).split("</h1>")[1]
    assert body.startswith(f'<p class="warning">MIKI is no {CHANCE}')


@pytest.mark.parametrize("kind", ["noise", "grouped noise"])
def test_between_two_draws_of_noise_nothing_shifts_and_no_key_is_found(kind):
    run = run_on(kind)
    shift = findings.finding(run, "shift")
    assert len(shift.unlike) <= shift.unlike_by_chance(run.train)
    for figure in (figures.shift_shares(run), figures.shift_features(run)):
        assert "within chance" in figure.layout.title.subtitle.text
    assert "differ little" in findings.finding(run, "weight check").sentence
    assert not any("Outside" in warning for warning in summary.weight_warnings(run))
    assert all(quality.auc < 0.63 for quality in keys.instance_quality(run))
    assert f"no {CHANCE}" in InstanceScores.of(run, run.findings["baselines"]).sentence


def test_sweeps_and_sites_of_noise_open_with_chance():
    (train, test), setup = noise(0, 60), Setup(settings=QUICK | BRIEF)
    sweep = Sweep(Dataset("noise", train, test), setup, "C", (1, 9), 1)
    sites = Sites(Dataset("noise", replace(train, sites=text_array("ab" * 30))), setup)
    assert Curves(sweep, sweep.run({}), "accuracy").sentence.startswith(f"MIKI is no {CHANCE}")
    found = SiteResults(sites, sites.run({}))
    assert all(f"at {site}: it is no {CHANCE}" in site_words.headline(found) for site in "ab")
    assert site_words.summary(found).startswith("No site can tell whether its keys shifted.")


def test_the_best_of_ten_blind_baselines_is_seldom_taken_for_a_good_one():
    rng, truth, n_found = np.random.default_rng(0), np.arange(60) % 2, 0
    for _ in range(200):
        blind = [Method(str(i), BASELINE, "", rng.random(60)) for i in range(10)]
        n_found += not by_hand(truth, truth).with_methods(blind).are_at_chance(*blind)
    assert n_found <= 6  # 1% is expected; a bar for one method alone would give 10%


def test_real_keys_raise_no_doubt():
    assert not findings.finding(hard_run(), "chance").is_chance
    assert doubted(hard_run(), "Keys.") == "Keys."
