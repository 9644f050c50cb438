"""What a figure is drawn from: a run or, on a page that needs no fit, what stands in for one."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from milviz.analysis.instance_map import InstanceMap
from milviz.data.labels import class_names
from milviz.data.split import Split
from milviz.experiment.run import Run
from milviz.experiment.several import ClassView
from milviz.figures import theme


@dataclass(frozen=True, eq=False)
class Unfitted:
    """Two sides, their positive classes, and findings under the names that a run gives them."""

    split: Split
    positive: list[Any]
    findings: dict[str, Any] = field(default_factory=dict)


Source = Run | Unfitted


def positive_classes(source: Source) -> list[Any]:
    return [source.positive] if isinstance(source, Run) else source.positive


def class_styles(source: Source) -> dict[str, theme.Style]:
    """Each class's colour and symbol, by its label as text."""
    classes = np.unique(class_names(source.split.train)).tolist()
    if len(classes) > 2:
        return {name: theme.class_style(i) for i, name in enumerate(classes)}
    positive = list(map(str, positive_classes(source)))
    return {name: theme.CLASS_STYLES[name in positive] for name in classes}


def view_note(run: Run) -> str:
    """Empty unless the run is one class's view of several."""
    return class_note(run.name, run.whole.background) if isinstance(run, ClassView) else ""


def class_note(name: Any, background: Any) -> str:
    if name == background:
        return f"Class in view: “{name}”, the background, so the keys are any other class's."
    return f"Class in view: “{name}”, against the rest."


def default_map(source: Source) -> InstanceMap:
    always = source.prototype_rows if isinstance(source, Run) else ()
    return InstanceMap.of(source.split, source.findings["projection"], always=always)
