"""A run as one HTML file that needs no network."""

from collections.abc import Callable, Iterable
from html import escape
from typing import TypeAlias

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from milviz import figures
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted, two_places
from milviz.analysis import errors, findings, key_features, summary, verdict
from milviz.analysis.chance import doubted
from milviz.analysis.choice import choice_sentence
from milviz.analysis.class_errors import ClassErrors, errors_of
from milviz.analysis.instance_scores import HOW_MEASURED, InstanceScores
from milviz.analysis.learning import left_out_sentence
from milviz.analysis.residuals import RESIDUAL, Residuals
from milviz.analysis.targets import OF_ONE_CLASS, has_several, key_views, target_of
from milviz.data.places import has_originals, shown_as
from milviz.experiment import design
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.export import write_up
from milviz.figures.files import as_vectors
from milviz.figures.instance_scores import instance_aucs
from milviz.figures.key_features import key_heatmap
from milviz.figures.sources import view_note
from milviz.figures.theme import lift_title, preface

Part: TypeAlias = str | go.Figure  # HTML, or what is drawn

_MOST_BAGS, _WORST_BAGS = 500, 6
_MOST_CLASSES_DRAWN = 6  # with more that have keys, each gets its sentences and no figure
_BASELINES = {"baselines": "How do other methods do?"}
_FIGURES = {
    "shift": "shift_shares",
    "keys": "positiveness_map",
    "ablation": "miki_ladder",
    "structure": "structure_accuracy",
    "baselines": "baseline_scores",
}
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #23272f; max-width: 56rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin: 2.5rem 0 0.3rem; } h3 { margin: 1.2rem 0 0; font-size: 1rem; }
.answer { font-size: 1.1rem; font-weight: 600; } .how { margin: 0; color: #5b6270; }
.warning { background: #fff3d1; border-left: 4px solid #e69f00; padding: 0.6rem 1rem; }
table { border-collapse: collapse; } th { text-align: left; }
td, th { padding: 0.15rem 1.2rem 0.15rem 0; border-bottom: 1px solid #e3e6ea; }
"""


def report_html(run: Run, progress: Progress = silent) -> str:
    """This computes any finding that the run lacks."""
    return page_html(run.dataset.name, _parts(run, findings.complete(run, progress)))


def report_figures(run: Run) -> list[go.Figure]:
    """Those of the report that need no further comparison."""
    names = ("chance", *findings.questions(run), *_BASELINES)
    found = {*run.findings, *key_views(run)[-1].findings.keys() & {"shift"}, "keys"}
    absent = {name: "" for name in names if name not in found}
    return [part for part in _parts(run, absent) if isinstance(part, go.Figure)]


def page_html(title: str, parts: Iterable[Part]) -> str:
    body = "".join(part if isinstance(part, str) else _figure(part) for part in parts)
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>milviz: {escape(title)}</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head><body>{body}</body></html>"
    )


def _parts(run: Run, absent: dict[str, str]) -> list[Part]:
    chance, warnings = run.findings.get("chance"), summary.weight_warnings(run)
    parts: list[Part] = [
        f"<h1>{escape(run.dataset.name)}</h1>",
        *(_paragraph(each.sentence, "warning") for each in findings.shortcuts_of(run)),
        _paragraph(
            chance.sentence if chance else absent["chance"],
            "warning" * bool(chance and chance.is_chance),
        ),
        _paragraph(run.recipe.caption, "how"),
        _paragraph(choice_sentence(run)),
        _paragraph(run.dataset.description),
        _paragraph(
            f"{counted(len(run.train), 'training bag')} and {counted(len(run.test), 'test bag')}. "
            f"{_predicted(run)} {summary.predictions_sentence(run)} "
            f"{left_out_sentence(run)} {summary.share_sentence(run)}"
        ),
        *(_paragraph(warning, "warning") for warning in warnings),
    ]
    if shown_as(run.test):
        outcome = run.train.outcome
        what = f"What raises a bag's {outcome}?" if outcome else "What makes a bag positive?"
        has_gallery = run.offers("prototypes") and has_originals(run.train)
        parts += [f"<h2>{escape(what)}</h2>", figures.overlay_gallery(run)]
        parts += (
            _by_class(run, lambda view: [figures.prototype_gallery(view)]) if has_gallery else []
        )
    if isinstance(run, OutcomeRun):
        parts += _of_outcome(run)
    for name, question in (findings.questions(run) | _BASELINES).items():
        parts.append(f"<h2>{question}</h2>")
        parts += [_paragraph(absent[name])] if name in absent else _section(run, name)
    predictions = run.predict()
    worded = run.worded if isinstance(run, OutcomeRun) else two_places
    cut = f"The first {_MOST_BAGS} of {len(predictions):,} bags." * (len(predictions) > _MOST_BAGS)
    notes = (*design.notes_on(run.dataset, run.setup), *run.split.notes, *run.notes)
    if run.offers("weights"):
        parts += ["<h2>Weights</h2>", *_by_class(run, _weights)]
    parts += [
        *_answers(run),
        "<h2>Settings</h2>",
        *(_paragraph(note) for note in notes if note not in warnings),
        _table(summary.settings_table(run)),
        "<h2>Predictions</h2>",
        *([] if run.train.outcome else [figures.bag_scores(run)]),
        f"<details><summary>Every test bag</summary>{_paragraph(cut)}",
        f"{_table(predictions.head(_MOST_BAGS), worded)}</details>",
        "<h2>Where is it wrong?</h2>",
        *_errors(run),
        "<h2>Methods, for a paper</h2>",
        *map(_paragraph, write_up.of_run(run).split("\n\n")),
    ]
    return parts


def _answers(run: Run) -> list[Part]:
    if not run.recipe.answers:
        return []
    table = run.answers.drop(columns="bag_was").sort_values("rejected", kind="stable")
    cut = f"The first {_MOST_BAGS} of {len(table):,} rows." * (len(table) > _MOST_BAGS)
    return [
        "<h2>Your answers</h2>",
        _paragraph(f"This run has {run.recipe.teaching}.", "answer"),
        f"<details><summary>Every answer</summary>{_paragraph(cut)}",
        f"{_table(table.loc[:, table.any()].head(_MOST_BAGS))}</details>",
    ]


def _of_outcome(run: OutcomeRun) -> list[Part]:
    scores = run.bag_scores("test")
    ends = dict.fromkeys(run.test.ids[[scores.argmax(), scores.argmin()]])
    return [
        "<h2>How close are the predictions?</h2>",
        figures.predicted_against_true(run),
        "<h2>What does each instance add?</h2>",
        *([] if run.absent_features else [figures.positiveness_map(run)]),
        _paragraph("The test bags with the highest and the lowest prediction:"),
        *(figures.bag_parts(run, bag) for bag in ends),
    ]


def _residuals(run: OutcomeRun) -> list[Part]:
    found, name = Residuals.of(run), errors.groupings(run.split)[0]
    worst = found.worst_first().head(_WORST_BAGS)[["bag", "prediction", "label", RESIDUAL]]
    return [
        _paragraph(found.sentence_by(found.by(name), name), "answer"),
        figures.residuals_by(run, name),
        _paragraph("The bags that are farthest off:"),
        _table(worst, run.worded),
    ]


def _predicted(run: Run) -> str:
    if run.train.outcome:
        return f"The outcome is “{run.train.outcome}”."
    if not has_several(run):
        return f"The positive class is “{run.positive}”."
    background = f" “{run.background}” is the background." * (run.background is not None)
    return f"All {len(run.classes)} classes are predicted.{background} {target_of(run).NOTE}"


def _by_class(run: Run, of_view: Callable[[Run], list[Part]]) -> list[Part]:
    """The parts of each class that has keys, under its name."""
    views, parts = key_views(run), []
    for view in views:
        own = [p for p in of_view(view) if isinstance(p, str) or len(views) <= _MOST_CLASSES_DRAWN]
        parts += [f"<h3>{escape(view_note(view))}</h3>"] * bool(own and view is not run) + own
    return parts


def _section(run: Run, name: str) -> list[Part]:
    if name not in OF_ONE_CLASS:
        return _answer(run, name)
    parts = _by_class(run, lambda view: _answer(view, name))
    if name == "keys":
        parts[:0] = [figures.positiveness_map(run)] if has_several(run) else []
        if not run.absent_features:
            parts += ["<h2>What are the keys like?</h2>", *_by_class(run, _key_features)]
        parts += _instances(run)
    elif has_several(run):
        parts.append(_paragraph("Each class is tested alone, so one of many may pass by luck."))
    return parts


def _weights(run: Run) -> list[Part]:
    return [_paragraph(summary.weights_sentence(run), "answer"), figures.weight_histogram(run)]


def _answer(run: Run, name: str) -> list[Part]:
    parts: list[Part] = [_paragraph(summary.answer(run, name), "answer")]
    if name == "keys" and run.offers("prototypes"):
        parts.append(figures.prototype_counts(run))
    parts.append(getattr(figures, _FIGURES[name])(run))
    if name in _BASELINES:
        found = run.findings[name]
        skipped = [method.sentence for method in found.skipped.values()]
        parts += map(_paragraph, [verdict.on_baselines(found), *skipped, *found.notes])
        parts.append(_table(found.summary_table()))
    return parts


def _key_features(run: Run) -> list[Part]:
    groups = findings.finding(run, "key features")
    parts: list[Part] = [_paragraph(key_features.sentence(run, groups), "answer")]
    if not groups:
        return parts
    table = key_features.table(run, groups).drop(columns="verdict")
    return [
        *parts,
        *(_paragraph(f"“{group.name}”: {group.traits}.") for group in groups[1:]),
        preface(key_heatmap(run, groups), view_note(run)),
        f"<details><summary>Their means</summary>{_table(table, '{:.3g}'.format)}</details>",
    ]


def _instances(run: Run) -> list[Part]:
    found = InstanceScores.of(run, run.findings.get("baselines"))
    if not (found.is_measurable or found.others):
        return []
    parts = ["<h2>Are they the true keys?</h2>", _paragraph(doubted(run, found.sentence), "answer")]
    if found.is_measurable:
        parts += [_table(found.metrics_table()), _paragraph(HOW_MEASURED, "how")]
    return [*parts, instance_aucs(found)] if found.aucs else parts


def _errors(run: Run) -> list[Part]:
    if np.isnan(target_of(run).truth(run.test)).all():
        return [_paragraph(left_out_sentence(run) or errors.NEEDS_LABELS)]
    if isinstance(run, OutcomeRun):
        return _residuals(run)
    found = errors_of(run)
    parts: list[Part] = [_paragraph(found.sentence, "answer"), _paragraph(left_out_sentence(run))]
    parts += [figures.confusion_matrix(run), figures.precision_recall(run)]
    if isinstance(found, ClassErrors):
        parts.append(_table(found.table()))
    parts += [_paragraph(found.calibration_sentence), figures.calibration_curve(run)]
    for name in errors.groupings(run.split)[:1]:
        parts.append(_paragraph(errors.by_sentence(found.by(run.split, name), name)))
        parts.append(figures.errors_by(run, name))
    worst = run.test.ids[found.mistakes[:_WORST_BAGS]]
    if shown_as(run.test) and len(worst):
        parts += [
            _paragraph("The worst mistakes:"),
            figures.overlay_gallery(run, worst.tolist()),
        ]
    return parts


def _paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if text else ""


def _figure(figure: go.Figure) -> str:
    title, how_to_read = lift_title(figure)
    config = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}}
    chart = to_html(
        as_vectors(figure), config, include_plotlyjs=False, full_html=False, validate=False
    )
    return f'<h3>{title}</h3><p class="how">{how_to_read}</p>{chart}'


def _table(frame: pd.DataFrame, worded: Callable[[float], str] = two_places) -> str:
    return frame.to_html(index=False, border=0, escape=True, float_format=worded, na_rep="–")
