"""The Python script that reproduces a run."""

from typing import Any

from milviz.experiment import design
from milviz.experiment.run import Run

DATA_FILES = ("bags.npz", "test.npz")  # where no file of the user's gives the bags
_FORMAT = ("header", "decimal", "encoding")


def script_for(run: Run) -> str:
    """It uses public names only. Users' text enters through `repr` alone, so it stays text."""
    dataset, setup = run.dataset, run.setup
    lines = ['"""Reproduces a milviz result."""', "", "import milviz", ""]
    arguments = [repr(dataset.sample)] if dataset.sample else ["bags"]
    if not dataset.sample:
        names, reading = (dataset.files, dataset.reading) if dataset.files else (DATA_FILES, {})
        options = _keywords(reading)
        lines.append(f"bags = milviz.read_bags({', '.join([repr(names[0]), *options])})")
        if dataset.test is not None and setup.own_split:
            shared = _keywords({k: v for k, v in reading.items() if k in _FORMAT})
            lines.append(
                f"test = milviz.read_bags({', '.join([repr(names[1]), 'like=bags', *shared])})"
            )
            arguments.append("test")
    positive = [str(label) for label in design.positive_classes(dataset, setup)]
    choices: dict[str, Any] = {"positive": positive}
    if not (setup.own_split and dataset.has_own_split):
        choices["shift"] = {"strength": setup.shift.strength} | setup.shift.changes()
    choices |= {"random_state": run.model.random_state} | setup.settings
    lines += ["run = milviz.fit_run(", *(f"    {a}," for a in arguments + _keywords(choices)), ")"]
    lines += ["print(run.predict().to_string(index=False))", ""]
    return "\n".join(lines)


def _keywords(options: dict[str, Any]) -> list[str]:
    """Names come from a saved run too, so only identifiers pass."""
    return [f"{name}={value!r}" for name, value in options.items() if name.isidentifier()]
