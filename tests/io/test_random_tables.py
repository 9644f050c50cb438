"""A random table is read right, or gets a question whose right answer has it read right.

``python -m tests.io.test_random_tables 0 1500`` counts the outcomes over those seeds.
"""

import sys
from collections import Counter

import pandas as pd

from milviz import InputError
from milviz.io.questions import Question
from milviz.io.reading import interpret, parse
from milviz.io.roles import FEATURE_ROLES, Format
from tests.io.random_tables import random_table


def faults(reading, truth, offered):
    """What differs from the truth. A covariate that was offered as the label may be set aside."""
    bags, found = reading.bags, []
    features = {n for n, r in zip(reading.names, reading.roles, strict=True) if r in FEATURE_ROLES}
    if odd := (features ^ {*truth.features}) - (offered & {*truth.covariates}):
        found.append(f"features {sorted(odd)}")
    rows = truth.rows.iloc[pd.factorize(truth.rows.bag)[0].argsort(kind="stable")]
    if bags.bag_of_instance.tolist() != pd.factorize(rows.bag)[0].tolist():
        return [*found, "bags"]
    each = rows.drop_duplicates("bag")
    if bags.labels is None or [*map(str, bags.labels)] != each.label.tolist():
        found.append("labels")
    groups = bags.ids if bags.groups is None else bags.groups
    if (pd.factorize(groups)[0] != pd.factorize(each.get("group", each.bag))[0]).any():
        found.append("groups")
    is_test = (each.split.str.lower() == "test").tolist() if "split" in each else None
    if (None if bags.is_test is None else bags.is_test.tolist()) != is_test:
        found.append("split")
    is_key = (rows.instance_label == "1").tolist() if "instance_label" in rows else None
    if (None if bags.instance_labels is None else bags.instance_labels.tolist()) != is_key:
        found.append("keys")
    return found


def outcome(truth):
    """One of right, asked, refused and misread, and what went wrong."""
    answers, offered = {}, set()
    try:
        table = parse({"table": truth.text.encode()}, Format())
    except InputError as error:
        return "refused", str(error)
    while isinstance(error := (reading := interpret(table, answers)).error, Question):
        option, answer = error.option, truth.columns.get(error.option)
        if option == "bag" and answer not in error.candidates:
            answer = truth.columns.get("twin")
        if error.otherwise and answer not in error.candidates:  # about one column
            (answer,) = error.candidates
            option = error.otherwise if answer in truth.features else "display"
        elif option in answers or answer not in error.candidates:
            break
        answers[option] = [*answers.get(option, ()), answer]
        offered |= {*error.candidates} if option == "label" else set()
    if error:
        return "refused", str(error)
    found = faults(reading, truth, offered)
    return "misread" if found else "asked" if answers else "right", f"{found} {answers}"


def outcomes(seeds):
    truths = {seed: random_table(seed) for seed in seeds}
    return {seed: (truth.is_ordinary, *outcome(truth)) for seed, truth in truths.items()}


def test_no_table_is_misread_and_few_ordinary_ones_are_asked_about():
    found = outcomes(range(150))
    assert {seed: said for seed, said in found.items() if said[1] not in ("right", "asked")} == {}
    ordinary = Counter(kind for is_ordinary, kind, _ in found.values() if is_ordinary)
    assert ordinary["asked"] <= 0.05 * ordinary.total()


if __name__ == "__main__":
    found = outcomes(range(*map(int, sys.argv[1:])))
    for seed, (_, kind, why) in found.items():
        if kind not in ("right", "asked"):
            print(seed, kind, why)
    for (is_ordinary, kind), count in sorted(Counter(v[:2] for v in found.values()).items()):
        print("ordinary" if is_ordinary else "unusual", kind, count)
