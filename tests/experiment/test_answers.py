import io
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import milviz
from milviz._utils.errors import InputError
from milviz.cli import main
from milviz.data.bags import Bags
from milviz.data.split import Shift
from milviz.experiment import answer_table, fitting, teaching
from milviz.experiment.answers import undone
from milviz.experiment.run import Run
from milviz.export.saving import run_bytes
from milviz.export.script import script_for
from tests.toys import easy_bags, hostile_csv


def toy(seed, n_bags=24, size=4):
    """Both sides count their ids from 0. The first instance of a positive bag is its key."""
    arrays, labels = easy_bags(seed, n_bags, size)
    keys = np.outer(labels, np.arange(size) == 0).ravel() > 0
    return replace(Bags.from_arrays(arrays, labels), instance_labels=keys)


@pytest.fixture(scope="module")
def run():
    return milviz.fit_run(toy(0), toy(1))


def rows(*answers):
    return pd.DataFrame(answers, columns=["side", "bag", "instance", "is_key"])


def positiveness(run, frame):
    return frame.astype({"bag": str, "instance": str}).merge(run.instances).positiveness.to_numpy()


# Each speaks against the data: bag 0 is positive with its key first, and bag 20 is negative.
PERVERSE = rows(
    ("training", 0, 1, False),
    ("training", 20, 2, True),
    ("test", 0, 1, False),
    ("test", 20, 2, True),
)


@pytest.fixture(scope="module")
def taught(run):
    return run.taught(PERVERSE)


@pytest.mark.parametrize("settings", [{}, {"published": True}, {"max_bag_size": 2}])
def test_an_answered_instance_ends_on_its_side_of_zero(settings):
    taught = milviz.fit_run(toy(0), toy(1), **settings).taught(PERVERSE)
    assert ((positiveness(taught, PERVERSE) > 0) == PERVERSE.is_key).all()


def test_questions_are_never_repeated_and_never_read_a_test_label(run):
    blind = milviz.fit_run(toy(0), toy(1).without_labels())
    asked = run.questions(10)
    assert list(asked.columns) == ["side", "bag", "instance"]
    assert asked.equals(blind.questions(10)) and asked.bag.nunique() == 10
    skipped = run.taught(asked.assign(is_key=None))
    assert skipped.model is run.model and skipped.recipe == run.recipe and not skipped.asked.any()
    rest = skipped.questions(1000)
    assert not set(rest.index) & set(asked.index) and rest.index.is_unique


def test_asked_test_bags_have_no_label_to_be_measured_by(run, taught):
    assert taught.test.ids[np.isnan(taught.truth(taught.test))].tolist() == ["0", "20"]
    assert (run.n_left_out, taught.n_left_out) == (0, 2)
    renamed = replace(toy(1), ids=toy(1).ids + " again")
    assert np.flatnonzero(taught.applied_to(renamed).asked).tolist() == [0, 20]
    assert not taught.applied_to(toy(2)).asked.any()


def test_contradictions_are_pointed_out(run, taught):
    assert [note for note in taught.notes if "contradict" in note] == [
        f"{side} bag '20' is labelled '0', but your answers contradict that: you call instance "
        "'2' a key of '1'."
        for side in ("Training", "Test")
    ]
    denied = rows(*(("training", 3, place, "no") for place in (1, 2, 3, 4)))
    lesson = run.lesson.with_answers(answer_table.added(run.lesson, denied)[0])
    assert "none of its instances" in lesson.contradictions()[0]


def test_unknown_names_are_refused_and_the_rest_kept(run):
    frame = rows(
        ("test", "x7", 1, 1), ("test", 1, 9, 1), ("test", 2, 1, "maybe"), ("test", 3, 1, 1)
    )
    with pytest.warns(UserWarning, match="refused"):
        taught = run.taught(frame)
    for name, note in zip(("bag 'x7'", "instance '9'", "'maybe'"), taught.notes, strict=False):
        assert name in note
    assert taught.answers[["bag", "is_key"]].to_numpy().tolist() == [["3", "yes"]]


def test_answers_are_read_as_people_type_them(run):
    typed = [" Yes", "y", "TRUE", 1.0, np.True_, "no.", "N", 0, False, "", np.nan, pd.NA, "skip"]
    frame = rows(*(("Test", float(bag), 1.0, word) for bag, word in enumerate(typed)))
    answers, refused = answer_table.added(run.lesson, frame)
    assert [each.is_key for each in answers] == [True] * 5 + [False] * 4 + [None] * 4
    assert not refused
    later = rows(("test", 0, 1, "no"), ("test", 1, 1, None))
    answers, _ = answer_table.added(run.lesson.with_answers(answers), later)
    assert {each.bag: each.is_key for each in answers if each.bag in "01"} == {
        "0": False,
        "1": True,
    }
    assert "both sides" in answer_table.added(run.lesson, frame.drop(columns="side"))[1][0]


def test_a_label_beside_an_instance_is_not_taken_for_a_skip(run):
    with pytest.raises(InputError, match="need the columns"):
        run.taught(PERVERSE.rename(columns={"is_key": "label"}))


def test_answers_follow_their_bags_to_another_split():
    run = milviz.fit_run(toy(0, 40))
    asked = run.questions(8).assign(is_key=[True, False] * 4)
    setup = replace(run.taught(asked).setup, shift=Shift(strength=0, seed=5))
    moved = Run.fit(run.dataset, setup)
    assert set(moved.answers.side) == {"training", "test"}
    assert ((positiveness(moved, asked.drop(columns="side")) > 0) == asked.is_key).all()


def test_answers_do_not_pass_to_other_bags_that_a_sample_draws(plane_run):
    answers, _ = answer_table.added(plane_run.lesson, plane_run.questions(3).assign(is_key=True))
    other = Run.fit(
        plane_run.dataset, replace(plane_run.setup, shift=Shift(seed=1), answers=answers)
    )
    assert not other.lesson.told and "not used: 3 answers" in other.notes[0]


def test_a_rejected_sub_concept_stays_rejected_and_is_undone_as_one(run):
    name = run.instances["sub-concept name"].iloc[run.prototype_rows[0]]
    members = run.instances["sub-concept name"] == name
    taught = run.taught(teaching.rejection(run, name))
    assert "1 rejected sub-concept" in taught.recipe.caption
    again = Run.fit(taught.dataset, replace(taught.setup, settings={"n_concepts": 2}))
    assert members.sum() > 1 and (again.positiveness[members] < 0).all()
    assert undone(taught.setup.answers, taught.setup.answers[-1]) == ()


def test_answers_are_saved_with_the_run(taught):
    opened = milviz.load_run(io.BytesIO(run_bytes(taught)))
    assert opened.recipe == taught.recipe and "4 answers" in opened.recipe.caption
    assert opened.predict().equals(taught.predict())


def test_a_method_that_cannot_use_answers_says_so(taught):
    other = Run.fit(taught.dataset, taught.setup.with_method("mean-logistic"))
    assert "cannot use answers" in other.notes[0] and other.asked.sum() == 2
    with pytest.raises(InputError, match="cannot use answers"):
        other.taught(PERVERSE)


def test_answers_teach_a_kind_of_key_that_training_lacks():
    """The new keys lie among the negatives' outliers, so that nothing else can find them."""

    def side(seed, key):
        rng, labels = np.random.default_rng(seed), np.arange(60) % 2
        arrays = rng.normal(size=(60, 4, 4))
        arrays[:, 0] += np.outer(labels, key)
        arrays[:, 1] += np.outer(1 - labels, [0, 0, -6, 0]) * (key[0] < 6)
        keys = np.outer(labels, np.arange(4) == 0).ravel() > 0
        return replace(Bags.from_arrays(list(arrays), labels), instance_labels=keys)

    before = milviz.fit_run(side(0, [6, 0, 0, 0]), side(1, [0, 5, 0, 0]))
    after = before.taught(teaching.simulated(before, before.questions(10)))
    truth = before.truth(before.test)[~after.asked]
    old, new = (roc_auc_score(truth, r.bag_scores("test")[~after.asked]) for r in (before, after))
    assert old < 0.7 and new > 0.85 and "10 simulated answers" in after.recipe.caption


def test_labelled_bags_are_called_so_and_count_in_the_share(run):
    labels = pd.DataFrame({"side": "test", "bag": range(12, 22), "label": 1})
    taught = run.taught(labels)
    assert (taught.predict().prediction[12:22] == 1).all() and taught.asked.sum() == 10
    assert taught.miki.positive_share_ > run.miki.positive_share_ + 0.3
    assert len(taught.views) == taught.contributions.shape[1]
    assert "you call it '1'" in taught.notes[0]


def test_held_out_scores_know_nothing_of_the_bags_that_they_score(run, monkeypatch):
    taught, seen = run.taught(rows(*(("training", i, 1, i < 12) for i in range(24)))), []

    def spy(model, train, test, told, progress):
        (told,) = told
        seen.append(told.keys[train.n_instances :].any())
        assert (told.keys[train.offsets[:-1]] == 2 * train.labels - 1).all()
        return np.zeros(len(test))

    monkeypatch.setattr(fitting, "miki_probabilities", spy)
    taught.held_out_scores()
    assert seen == [False] * 5


def test_of_several_classes_an_answer_is_about_the_keys_of_one():
    def side(seed):
        rng, codes = np.random.default_rng(seed), np.arange(30) % 3
        arrays = rng.normal(size=(30, 3, 3))
        arrays[:, 0] += 6 * np.eye(3)[codes] * (codes > 0)[:, None]
        bags = Bags.from_arrays(list(arrays), np.array(["normal", "a", "b"])[codes])
        return replace(bags, instance_labels=np.outer(codes > 0, [1, 0, 0]).ravel() > 0)

    run = milviz.fit_run(side(0), side(1))
    asked = run.questions(5)
    assert asked.keys_of.tolist() == ["a"] * 3 + ["b"] * 2 and asked.index.is_unique
    assert not run.lesson.with_answers(
        answer_table.added(run.lesson, teaching.simulated(run, asked))[0]
    ).contradictions()
    assert "keys_of" in answer_table.added(run.lesson, PERVERSE)[1][0]
    key_of_a = rows(("test", 1, 1, "yes"))
    taught = run.in_view("b").taught(key_of_a).whole
    assert taught.speaks_for[run.n_train_rows + 3] == "b" and taught.predict().prediction[1] == "b"
    assert taught.asked.sum() == 1 and "a key of 'b'" in taught.notes[0]


def test_answers_go_out_and_in_as_a_table_whose_text_stays_text(tmp_path, capsys):
    data, typed, out = (tmp_path / name for name in ("bags.csv", "typed.csv", "out"))
    data.write_bytes(hostile_csv())
    run = milviz.fit_run(milviz.read_bags(data), n_rounds=1)
    asked = run.questions(6).assign(is_key=["yes", "no", ""] * 2)
    stray = pd.DataFrame([{"bag": "nobody", "instance": "1", "is_key": "no"}])
    pd.concat([asked, stray]).to_csv(typed, sep=";", index=False)
    command = ["run", data, "--n-rounds", 1, "--answers", typed, "--out", out, "--no-report"]
    assert main(list(map(str, command))) == 0
    said = capsys.readouterr()
    assert "no bag 'nobody'" in said.err and "Answers: 4 answers" in said.out
    written = pd.read_csv(out / "answers.csv", dtype=str).fillna("")
    assert len(written) == 6 and not written.stack().str.startswith("=").any()
    taught = milviz.load_run(out / "run.milviz")
    assert answer_table.added(run.lesson, out / "answers.csv") == (taught.setup.answers, [])
    namespace = {}
    with chdir(tmp_path):
        exec(script_for(taught), namespace)
    assert namespace["run"].recipe.answers == taught.recipe.answers
    assert namespace["run"].predict().equals(taught.predict())


def test_instance_labels_teach_only_on_request_and_only_those_of_training(run):
    assert not run.lesson.told
    taught = milviz.fit_run(toy(0), toy(1), use_instance_labels=True)
    assert ((taught.on_side("training", taught.positiveness) > 0) == toy(0).instance_labels).all()
    assert not taught.on_side("test", taught.lesson.told.keys).any() and not taught.asked.any()
    with pytest.raises(InputError, match="no instance labels"):
        milviz.fit_run(replace(toy(0), instance_labels=None), use_instance_labels=True)


def test_an_outcome_needs_a_cut_to_be_taught():
    arrays, labels = easy_bags(n_bags=40)
    bags = Bags.from_arrays(arrays, 3 * labels + np.linspace(0, 1, 40))
    with pytest.raises(InputError, match="Cut it in two"):
        milviz.fit_run(bags, method="mean-logistic").questions(3)
    run = milviz.fit_run(bags, positive=">= 2")
    label = [{"bag": run.test.ids[-1], "label": run.positive}]
    assert run.taught(label).predict().prediction.iloc[-1] == run.positive
