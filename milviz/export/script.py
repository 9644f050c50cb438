"""The Python script that reproduces a run."""

from typing import Any

from milviz.encoders.choosing import kind_made_by
from milviz.experiment import answer_table
from milviz.experiment.recipe import Input, Recipe
from milviz.experiment.run import Run

DATA_FILES = ("bags.npz", "test.npz")  # where no file of the user's gives the bags


def reads_users_files(recipe: Recipe) -> bool:
    """Two files of one name cannot lie in one folder."""
    files = [each.file.casefold() for each in (recipe.data, recipe.test) if each]
    return all(files) and len(set(files)) == len(files)


def script_for(run: Run) -> str:
    """It uses public names only. Users' text enters through `repr` alone, so it stays text."""
    recipe = run.recipe
    lines = ['"""Reproduces a milviz result."""', "", "import milviz", ""]
    arguments = [repr(recipe.sample)] if recipe.sample else ["bags"]
    if not recipe.sample:
        lines.append(f"bags = {_reading(recipe, recipe.data, DATA_FILES[0])}")
        if recipe.test_site is not None:
            lines.append(f"is_there = bags.sites == {recipe.test_site!r}")
            lines.append("has_label = [label is not None for label in bags.labels]")
            arguments = ["bags[~is_there & has_label]", "bags[is_there]"]
        elif recipe.test is not None:
            lines.append(f"test = {_reading(recipe, recipe.test, DATA_FILES[1], 'like=bags')}")
            arguments.append("test")
    choices: dict[str, Any] = {"positive": recipe.positive}
    if recipe.shift is not None:
        choices["shift"] = {"strength": recipe.shift.strength} | recipe.shift.changes()
    choices |= {"method": recipe.method, "random_state": run.settings["random_state"]}
    choices |= dict(recipe.settings) | ({"scores": recipe.scores.name} if recipe.scores else {})
    choices |= {"use_instance_labels": True} if recipe.uses_instance_labels else {}
    arguments += _keywords(choices)
    if answers := _answers(run):
        lines += ["answers = [", *(f"    {row!r}," for row in answers), "]"]
        arguments.append("answers=answers")
    lines += ["run = milviz.fit_run(", *(f"    {a}," for a in arguments), ")"]
    lines += ["print(run.predict().to_string(index=False))", ""]
    return "\n".join(lines)


def _answers(run: Run) -> list[dict[str, str]]:
    """Those that are in use, without their empty cells."""
    lesson = run.whole.lesson
    used = tuple({answer: None for answer, *_ in lesson.placed if not answer.is_skip})
    rows = answer_table.table(lesson.with_answers(used)).drop(columns="bag_was").to_dict("records")
    return [{str(name): cell for name, cell in row.items() if cell} for row in rows]


def _reading(recipe: Recipe, bags: Input, stand_in: str, *more: str) -> str:
    if not reads_users_files(recipe):
        return f"milviz.read_bags({', '.join([repr(stand_in), *more])})"
    kind = kind_made_by(recipe.encoder) if recipe.encoder else "bags"
    arguments = [repr(bags.file), *more, *_keywords(dict(bags.reading))]
    return f"milviz.read_{kind}({', '.join(arguments)})"


def _keywords(options: dict[str, Any]) -> list[str]:
    """Names come from a saved run too, so only identifiers pass."""
    return [
        f"{name}={list(value) if isinstance(value, tuple) else value!r}"
        for name, value in options.items()
        if name.isidentifier()
    ]
