import csv
import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import milviz
from milviz import MIKI, Bags, InputError
from milviz.analysis import findings, summary
from milviz.analysis.inspection import Inspection
from milviz.data.split import Shift
from milviz.experiment import tables
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.experiment.recipe import Recipe
from milviz.export import saving
from milviz.export.links import from_query, query_for
from milviz.export.report import report_html
from milviz.export.script import script_for
from milviz.io import safe_csv
from tests.toys import HOSTILE, easy_bags, hostile_csv


@pytest.fixture(scope="module")
def hostile_run():
    bags = milviz.read_bags(io.BytesIO(hostile_csv()))
    dataset = Dataset(HOSTILE[1], bags, files=("it's.csv",))
    run = saving.SavableRun.fit(dataset, Setup(positive=(HOSTILE[1],)))
    assert findings.complete(run) == {}
    return run


def assert_same(ours, theirs):
    assert type(ours) is type(theirs) or isinstance(ours, np.generic)
    if is_dataclass(ours) or isinstance(ours, MIKI):
        for name in [f.name for f in fields(ours)] if is_dataclass(ours) else vars(ours):
            assert_same(getattr(ours, name), getattr(theirs, name))
    elif isinstance(ours, dict):
        assert_same(list(ours.items()), list(theirs.items()))
    elif isinstance(ours, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif sparse.issparse(ours):
        assert (ours != theirs).nnz == 0
    else:
        np.testing.assert_array_equal(ours, theirs)


def test_a_run_reopens_whole_with_no_refit(hostile_run, tmp_path, monkeypatch):
    arrays, y = easy_bags()
    sparse_run = milviz.fit_run(Bags.from_arrays([sparse.csr_array(a) for a in arrays], y == 1))
    runs = [hostile_run, sparse_run, milviz.fit_run("categorical", published=True)]
    monkeypatch.setattr(MIKI, "fit", None)
    for run in runs:
        run.save(tmp_path / "run.milviz")
        loaded = milviz.load_run(tmp_path / "run.milviz")
        assert_same(run, loaded)
        pd.testing.assert_frame_equal(loaded.predict(run.test), run.predict())


def rewritten(content, name, change):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(stream, "w") as new:
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return stream


def test_newer_foreign_and_pickled_files_are_refused(hostile_run):
    content, pickled = saving.run_bytes(hostile_run), io.BytesIO()
    np.save(pickled, np.array([{}], dtype=object))
    for name, change, message in (
        ("run.json", lambda text: json.dumps(json.loads(text) | {"version": 99}), "newer milviz"),
        ("run.json", lambda text: text.replace(b'"text_model"', b'"args"'), "not know"),
        ("run.json", lambda text: text.replace(b'or": "MIKI"', b'or": "os:system"'), "not know"),
        ("arrays/0.npy", lambda _: pickled.getvalue(), "damaged"),
    ):
        with pytest.raises(InputError, match=message):
            milviz.load_run(rewritten(content, name, change))


def test_a_damaged_file_is_refused_or_unharmed(hostile_run):
    content, rng = saving.run_bytes(hostile_run), np.random.default_rng(0)
    refused = 0
    for position in rng.integers(0, len(content), 25):
        with pytest.raises(InputError, match="cut short"):
            milviz.load_run(io.BytesIO(content[:position]))
        flipped = content[:position] + bytes([content[position] ^ 0x55]) + content[position + 1 :]
        try:
            assert_same(hostile_run, milviz.load_run(io.BytesIO(flipped)))
        except InputError:
            refused += 1
    assert refused >= 15


def test_a_failed_save_leaves_the_older_file(hostile_run, tmp_path):
    path = tmp_path / "run.milviz"
    path.write_bytes(b"older")
    with pytest.raises(InputError):
        replace(hostile_run, findings={"shift": object()}).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"older"]


def test_a_bag_has_one_score(hostile_run):
    run = hostile_run
    column = list(run.model.classes_).index(run.positive)
    scores = run.model.predict_proba(run.test)[:, column]
    for others in (
        run.predict()["score"],
        run.findings["ablation"].main.scores,
        [Inspection(run, "test", bag).score for bag in range(len(run.test))],
    ):
        np.testing.assert_allclose(others, scores, atol=1e-12)


def test_users_text_stays_text_in_tables_and_the_report(hostile_run):
    for table in tables.TABLES.values():
        cells = [
            c for row in csv.reader(io.StringIO(safe_csv(table(hostile_run)).decode())) for c in row
        ]
        assert any(cell.startswith("'=1+1") for cell in cells)
        assert not any(cell.startswith("=") for cell in cells)
    report = report_html(hostile_run)
    assert "<img src=x" not in report and "&lt;img src=x" in report


def test_negative_numbers_as_labels_stay_numbers_in_a_csv():
    arrays, y = easy_bags()
    run = milviz.fit_run(Bags.from_arrays(arrays, 2 * y - 1))
    table = pd.read_csv(io.BytesIO(safe_csv(run.predict())))
    assert set(table["prediction"]) == set(table["label"]) == {-1, 1}


def test_the_script_reproduces_the_result(hostile_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("it's.csv").write_bytes(hostile_csv())
    sample = milviz.fit_run("plane", shift={"strength": 0.6, "test_mix": [0, 1, 1, 2]}, C=2.0)
    for run in (hostile_run, sample):
        exec(script_for(run), names := {})
        pd.testing.assert_frame_equal(names["run"].predict(), run.predict())


def test_a_link_restores_the_settings_and_refuses_nonsense():
    setup = Setup(Shift(strength=0.4, test_mix=(1, 2, 3, 4)), True, ("other",), {"start": "all"})
    dataset, restored = from_query(
        dict(parse_qsl(query_for(Recipe.of(Dataset.from_sample("sports"), setup))))
    )
    assert (dataset.sample, restored) == ("sports", setup)
    for query in ({"sample": "x"}, {"n_rounds": "1e9"}, {"strength": "[]x"}, {"test_mix": "3"}):
        with pytest.raises(InputError):
            from_query({"sample": "plane"} | query)


def test_the_inspector_matches_plain_computation(plane_run):
    run = plane_run
    bag = Inspection(run, "test", int(run.bag_scores("test").argmax()))
    keys = frozenset(np.flatnonzero(run.test.per_bag(run.test.instance_labels)[bag.position]))
    rest = np.delete(run.test[bag.position], list(keys), axis=0)
    assert bag.ranking[0] in keys
    assert bag.score_without(keys) == pytest.approx(run.model.predict_proba([rest])[0, 1])
    assert bag.score_without(keys) < 0.5 < bag.score
    bags = [*run.train, *run.test]
    tops = [rows[s.argmax()] for rows, s in zip(bags, run.model.positiveness(bags), strict=True)]
    tops = run.space.transform_rows(np.array(tops))
    distances = sorted(np.linalg.norm(top - tops[len(run.train) + bag.position]) for top in tops)
    np.testing.assert_allclose(bag.nearest_bags(4)["distance"], distances[1:5], atol=1e-6)
    assert set(bag.nearest_bags(6)["label"]) == {run.positive}


def test_a_few_heavy_bags_bring_a_warning():
    arrays, y = easy_bags()
    run = milviz.fit_run(Bags.from_arrays(arrays, y), Bags.from_arrays(arrays))
    assert summary.weight_warnings(run) == []
    assert "accuracy is unknown" in summary.predictions_sentence(run)
    run.model.bag_weights_ = np.r_[30, np.ones(29)]
    assert "class “1” lies on 1 of its 15 bags" in summary.weight_warnings(run)[0]


def test_test_labels_that_training_lacks_are_refused():
    arrays, y = easy_bags()
    with pytest.raises(InputError, match="'-1' are not among the training labels"):
        milviz.fit_run(Bags.from_arrays(arrays, y), Bags.from_arrays(arrays, 2 * y - 1))
