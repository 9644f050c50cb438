"""A run as one HTML file that needs no network."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from milviz import figures
from milviz.analysis import findings, summary
from milviz.experiment.run import Run
from milviz.figures.of_run.answers import answer_with_figure
from milviz.figures.theme import lift_title

_MOST_BAGS = 500
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #23272f; max-width: 56rem; margin: 2rem auto;
       padding: 0 1rem; }
h2 { margin: 2.5rem 0 0.3rem; } h3 { margin: 1.2rem 0 0; font-size: 1rem; }
.answer { font-size: 1.1rem; font-weight: 600; } .how { margin: 0; color: #5b6270; }
table { border-collapse: collapse; } th { text-align: left; }
td, th { padding: 0.15rem 1.2rem 0.15rem 0; border-bottom: 1px solid #e3e6ea; }
"""


def report_html(run: Run) -> str:
    """This computes any finding that the run lacks."""
    absent = findings.complete(run)
    parts = [
        f"<h1>{escape(run.dataset.name)}</h1>",
        _paragraph(run.dataset.description),
        _paragraph(
            f"{len(run.train):,} training bags and {len(run.test):,} test bags. The positive class "
            f"is “{run.positive}”. {summary.predictions_sentence(run)}"
        ),
    ]
    for name, question in findings.QUESTIONS.items():
        parts.append(f"<h2>{question}</h2>")
        if name in absent:
            parts.append(_paragraph(absent[name]))
            continue
        sentence, figure = answer_with_figure(run, name)
        parts += [_paragraph(sentence, "answer"), _figure(figure)]
        if name == "keys":
            parts.append(_figure(figures.positiveness_map(run)))
    predictions = run.predict()
    cut = f"The first {_MOST_BAGS} of {len(predictions):,} bags." * (len(predictions) > _MOST_BAGS)
    notes = (*run.dataset.all_notes, *run.split.notes, *run.notes)
    parts += [
        "<h2>Weights</h2>",
        _paragraph(summary.weights_sentence(run), "answer"),
        *map(_paragraph, summary.weight_warnings(run)),
        _figure(figures.weight_histogram(run)),
        "<h2>Settings</h2>",
        *map(_paragraph, notes),
        _table(summary.settings_table(run)),
        "<h2>Predictions</h2>",
        _figure(figures.bag_scores(run)),
        f"<details><summary>Every test bag</summary>{_paragraph(cut)}",
        f"{_table(predictions.head(_MOST_BAGS))}</details>",
    ]
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>milviz: {escape(run.dataset.name)}</title><style>{_STYLE}</style>"
        f"<script>{get_plotlyjs()}</script></head><body>{''.join(parts)}</body></html>"
    )


def _paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(text)}</p>' if text else ""


def _figure(figure: go.Figure) -> str:
    title, how_to_read = lift_title(figure)
    spec = figure.update_layout(template="plotly_white").to_plotly_json()
    for trace in spec["data"]:
        if trace["type"] == "scattergl":  # a report must print, and open where WebGL does not
            trace["type"] = "scatter"
    chart = to_html(
        spec, {"displaylogo": False}, include_plotlyjs=False, full_html=False, validate=False
    )
    return f'<h3>{title}</h3><p class="how">{how_to_read}</p>{chart}'


def _table(frame: pd.DataFrame) -> str:
    return frame.to_html(index=False, border=0, escape=True, float_format="{:.3f}".format)
