"""The files in tests/saved were written by earlier releases. Never regenerate them."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz import MIKI, InputError
from milviz.analysis import findings
from milviz.analysis.ablation import PARTS
from milviz.export import saving
from milviz.export.report import report_html
from milviz.export.schema import VERSION, kinds, saved_fields
from milviz.models.methods import BASELINES

SAVED = Path(__file__).parents[1] / "saved"
EXPECTED = json.loads((SAVED / "format-1-expected.json").read_text())
EXPECTED_2 = json.loads((SAVED / "format-2-expected.json").read_text())
EXPECTED_LATER = {
    f"format-{version}-{kind}": expected
    for version in (3, 4)
    for kind, expected in json.loads(
        (SAVED / f"format-{version}-expected.json").read_text()
    ).items()
}


@pytest.fixture
def no_refit(monkeypatch):
    monkeypatch.setattr(MIKI, "fit", None)


def test_no_two_kinds_of_record_have_the_same_fields():
    assert len({frozenset(saved_fields(kind)) for kind in kinds()}) == len(kinds()) > 30


def test_miki_declares_all_that_it_learns(plane_run):
    assert set(saved_fields(MIKI)) == set(vars(plane_run.model))


def test_format_1_opens_with_its_findings(no_refit):
    run, expected = milviz.load_run(SAVED / "format-1.milviz"), pd.read_csv(SAVED / "format-1.csv")
    for table in (run.predict(), run.predict(run.test)):
        np.testing.assert_allclose(table["score"], expected["score"], atol=1e-6)
        assert table["prediction"].tolist() == expected["prediction"].tolist()
    assert set(run.findings) == {"shift", "ablation", "structure"}


def test_format_1_makes_a_report():
    report = report_html(milviz.load_run(SAVED / "format-1-baselines.milviz"))
    assert all(question in report for question in findings.QUESTIONS.values())


@pytest.mark.parametrize("kind", EXPECTED)
def test_every_kind_of_format_1_predicts_as_it_did_also_when_saved_again(kind, no_refit):
    opened, expected = milviz.load_run(SAVED / f"format-1-{kind}.milviz"), EXPECTED[kind]
    for run in (opened, milviz.load_run(io.BytesIO(saving.run_bytes(opened)))):
        for table in (run.predict(), run.predict(run.test)):
            np.testing.assert_allclose(table["score"], expected["score"], atol=1e-6)
            assert table["prediction"].tolist() == expected["prediction"]
        scores = np.concatenate(run.model.positiveness(run.test[:3]))
        np.testing.assert_allclose(scores, expected["positiveness"], atol=1e-6)


def test_format_1_keeps_every_finding(no_refit):
    found, expected = (
        milviz.load_run(SAVED / "format-1-baselines.milviz").findings,
        EXPECTED["baselines"],
    )
    assert found["shift"].p_value == expected["p_value"]
    assert len(found["ablation"].stages) == expected["stages"]
    assert [[m.name, round(m.scores.sum(), 6)] for m in found["baselines"].methods] == [
        [name.replace("+ ", "Plus "), total] for name, total in expected["methods"]
    ]
    assert found["ablation"].method("Plus test prototypes") is found["ablation"].stages[1]
    assert {k: v.mean() for k, v in found["structure"].correct.items()} == expected["structure"]


@pytest.mark.parametrize("kind", EXPECTED_2)
def test_every_kind_of_format_2_opens_whole(kind, no_refit):
    run, expected = milviz.load_run(SAVED / f"format-2-{kind}.milviz"), EXPECTED_2[kind]
    np.testing.assert_allclose(run.predict()["score"], expected["score"], atol=1e-6)
    assert run.instances["positiveness"].sum() == pytest.approx(expected["positiveness"], abs=1e-3)
    numbered = [f"{name} ({n})" for name in expected["concepts"] for n in range(2, 7)]
    assert [name for name in run.concept_names if name not in numbered] == expected["concepts"]
    assert bool(run.absent_features) == (kind == "slides")
    assert ({"shift", "baselines", "structure"} <= set(run.findings)) == (kind == "findings")
    if kind != "slides":
        np.testing.assert_allclose(run.predict(run.test)["score"], expected["score"], atol=1e-6)


@pytest.mark.parametrize("name", ["format-1-baselines", "format-2-findings"])
def test_methods_of_earlier_formats_get_their_keys(name):
    found = milviz.load_run(SAVED / f"{name}.milviz").findings["baselines"]
    assert [stage.key for stage in found.stages] == ["unadapted", *PARTS]
    assert all(BASELINES[m.key].title == m.name for m in found.of_kind("baseline"))
    assert found.usual_pair[0].name == "Plus self-training (weights off)"


def test_format_2_keeps_its_verdict_on_chance(no_refit):
    said = "MIKI is better than chance: its AUC on held-out training bags is 1.00."
    opened = milviz.load_run(SAVED / "format-2-findings.milviz")
    for run in (opened, milviz.load_run(io.BytesIO(saving.run_bytes(opened)))):
        assert run.findings["chance"].sentence == said


UNTOLD = "Cannot tell whether the key instances shifted:"
BACKGROUND = "no shift was found in the background (p = 0.834)."


@pytest.mark.parametrize(
    ("p", "sentence"),
    [
        (
            np.nan,
            "half of the training bags teach a scorer, and that half needs 2 bags of each class.",
        ),
        (
            np.nan,
            "each side needs 4 independent bags or groups to compare, but half of training has "
            "1,200 and test has 3.",
        ),
        (
            np.nan,
            "each side needs 4 independent key candidates, and they come from 1 held-out training "
            "bag and 10 test bags.",
        ),
        (
            0.5,
            "the scorer finds keys no better than chance (held-out AUC 0.52). What it picks does "
            f"not clearly differ between the sides (p = 0.500); {BACKGROUND}",
        ),
        (
            0.01,
            "The key instances shifted slightly, or test just has fewer positive bags "
            f"(p = 0.010); {BACKGROUND}",
        ),
    ],
)
def test_a_shift_test_of_format_2_says_what_it_said(p, sentence):
    can_tell = sentence.startswith("The key")
    sentence = sentence if can_tell else f"{UNTOLD} {sentence}"
    saved = {"sentence": sentence, "p_value": {"float": repr(p)}, "size": 0.1}
    content = (SAVED / "format-2-findings.milviz").read_bytes()
    found = milviz.load_run(edited(content, "background_size", lambda old: old.update(saved)))
    shift = found.findings["shift"]
    assert (shift.sentence.replace("test's own ", ""), shift.can_tell) == (sentence, can_tell)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("SVMlight text", (1, False)),
        ("MI-SVM text, indices from 0", (0, False)),
        ("a table for each bag", (None, True)),
    ],
)
def test_format_2_keeps_how_its_files_were_laid_out(layout, expected):
    content = (SAVED / "format-2-slides.milviz").read_bytes()
    run = milviz.load_run(edited(content, "layout", lambda old: old.update(layout=layout)))
    origin = run.dataset.bags.origin
    assert (origin.first_index, origin.is_bag_by_bag) == expected


@pytest.mark.parametrize("name", EXPECTED_LATER)
def test_every_kind_of_formats_3_and_4_opens_whole(name, no_refit):
    run, expected = milviz.load_run(SAVED / f"{name}.milviz"), EXPECTED_LATER[name]
    assert list(run.findings) == expected["findings"]
    for table in (run.predict(), run.predict(run.test if run.offers("new bags") else None)):
        for column in ("score", "its positiveness"):
            np.testing.assert_allclose(table[column], expected[column], atol=1e-6)


def test_documents_of_format_3_go_on_being_cut_as_they_were():
    schema = milviz.load_run(SAVED / "format-3-documents.milviz").train.schema
    assert not schema.text_model.knows_scripts and schema.encoder.is_rounded


def edited(content, field, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        manifest = json.loads(old.read("run.json"))
        change(next(o["fields"] for o in manifest["objects"] if field in o.get("fields", ())))
        for entry in old.namelist():
            new.writestr(entry, json.dumps(manifest) if entry == "run.json" else old.read(entry))
    return stream


@pytest.mark.parametrize("version", [1, VERSION])
def test_a_later_setting_is_newer_and_a_lost_field_is_damage(version):
    content = (SAVED / "format-1-sparse.milviz").read_bytes()
    if version == VERSION:
        content = saving.run_bytes(milviz.load_run(io.BytesIO(content)))
    for field, change, message in (
        ("rounds_", lambda saved: saved.update(patience=3), "newer milviz.*'patience'"),
        ("drift", lambda saved: saved.update(tilt=0.5), "newer milviz.*'tilt'"),
        (
            "own_split",
            lambda saved: saved["settings"]["dict"].append(["patience", 3]),
            "newer milviz",
        ),
        ("drift", lambda saved: saved.pop("seed"), "damaged.*lacks 'seed'"),
    ):
        with pytest.raises(InputError, match=message):
            milviz.load_run(edited(content, field, change))


def test_a_file_names_no_class(plane_run):
    with zipfile.ZipFile(io.BytesIO(saving.run_bytes(plane_run))) as archive:
        objects = json.loads(archive.read("run.json"))["objects"]
    assert {each.get("type") for each in objects} <= {None, "array", "items", "csr"}
