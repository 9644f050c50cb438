"""The user's columns, from the file to a reloaded run, and the filter on them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import milviz
from milviz.analysis.columns import MISSING, column, column_names
from milviz.analysis.filters import Shown
from milviz.data.split import Split
from tests.toys import HOSTILE

QUICK = {"n_rounds": 1, "n_concepts": 2, "start": "all"}


@pytest.fixture(scope="module")
def table():
    rng, bag = np.random.default_rng(0), np.repeat(range(40), 3)
    return pd.DataFrame(
        {
            "bag": [f"b{i}" for i in bag],
            "instance": [f"i{i}" for i in range(120)],
            "label": bag % 2,
            "x1": rng.normal(size=120) + 5 * (bag % 2),
            "clinic": [f"clinic {i % 11}" for i in bag],
            "scanner": rng.choice(["old", "new"], 120),
            "note": rng.choice([*HOSTILE, "", "Straße (a.*)"], 120),
            "price": rng.choice([*(f"{i / 2:.2f}" for i in range(30)), "", "NA"], 120),
            "side": rng.choice(["left", "right"], 120),
        }
    )


@pytest.fixture(scope="module")
def split(table, tmp_path_factory):
    """Shuffled in the file, split under a shift, saved and loaded."""
    folder = tmp_path_factory.mktemp("columns")
    table.sample(frac=1, random_state=0).to_csv(folder / "bags.csv", index=False)
    roles = {"site": "clinic", "categorical": ["scanner"], "display": ["note", "price", "side"]}
    bags = milviz.read_bags(folder / "bags.csv", **roles)
    milviz.fit_run(bags, shift={"strength": 0.5}, **QUICK).save(folder / "run.milviz")
    return milviz.load_run(folder / "run.milviz").split


@pytest.mark.parametrize(
    ("conditions", "passes"),
    [
        ({"clinic": ["clinic 1", "clinic 4"]}, lambda r: r.clinic in ("clinic 1", "clinic 4")),
        ({"note": [HOSTILE[3], MISSING]}, lambda r: r.note in (HOSTILE[3], "")),
        ({"note": "STRASSE (A.*"}, lambda r: r.note.startswith("Stra")),
        ({"price": (2, 7.5)}, lambda r: r.price not in ("", "NA") and 2 <= float(r.price) <= 7.5),
        ({"price": (None, 0)}, lambda r: r.price == "0.00"),
        (
            {"scanner": ["old"], "side (yours)": ["left"], "bag label": ["1"]},
            lambda r: (r.scanner, r.side, r.label) == ("old", "left", 1),
        ),
    ],
)
def test_a_filter_keeps_the_rows_of_the_file_that_meet_it(table, split, conditions, passes):
    shown = Shown.of(split, conditions, partial(column, split))
    names = np.append(split.train.instance_ids, split.test.instance_ids)
    rows = [row for row in table.itertuples() if row.instance in names and passes(row)]
    assert rows and set(names[shown.rows]) == {row.instance for row in rows}
    assert set(np.append(split.train.ids, split.test.ids)[shown.bags]) == {r.bag for r in rows}


def test_columns_keep_the_users_names_and_a_natural_order(split):
    assert column_names(split)[:5] == ["clinic", "note", "price", "side (yours)", "scanner"]
    assert column(split, "clinic").values.tolist() == [f"clinic {i}" for i in range(11)]


def test_numbered_sites_are_names_and_not_a_measurement(table):
    bags = milviz.read_bags(table.assign(clinic=table.index // 6), site="clinic")
    assert column(Split(bags, bags), "clinic").values.tolist() == list(map(str, range(20)))


def test_a_column_of_one_side_is_missing_on_the_other(table):
    train = milviz.read_bags(table[["bag", "label", "x1", "note"]])
    test = milviz.read_bags(table[["bag", "label", "x1"]], like=train)
    split = Split(train, test)
    assert Shown.of(split, {"note": [MISSING]}, partial(column, split)).rows_on("test").all()


def test_documents_keep_their_columns_and_their_text_is_searched():
    texts = [f"The {word} broke. We sent it back on day {i}." for i, word in enumerate("abab")]
    frame = pd.DataFrame({"label": [0, 1, 1, 0], "shop": list("xxyy"), "text": texts})
    bags = milviz.read_documents(frame)
    split = Split(bags[:2], bags[2:])
    shown = Shown.of(split, {"text": "A BROKE", "shop": ["y"]}, partial(column, split))
    assert np.flatnonzero(shown.rows).tolist() == [4]
    assert shown.count("test") == "1 of 2 test bags, 1 of 4 instances"
