"""Where a run of several classes is wrong. A bag is called by its highest score."""

import numpy as np
import plotly.graph_objects as go

from milviz.analysis.class_errors import ClassErrors
from milviz.figures import theme

_MOST_LEVEL = 5  # names that fit side by side


def confusion_matrix(errors: ClassErrors, height: int) -> go.Figure:
    """A cell's customdata is its place, row after row."""
    counts, n_calls = errors.matrix, errors.n_learnt
    names, hidden = _row_names(errors), theme.plain_list(errors.names)
    cells = theme.confusion_cells(counts) | {
        "text": [[f"{n:,}" if n else "" for n in row] for row in counts],
        "texttemplate": "%{text}",
        "hovertext": [
            [
                f"Labelled {label}, called {call}: {n:,}"
                for call, n in zip(hidden, row, strict=False)
            ]
            for label, row in zip(hidden, counts, strict=True)
        ],
        "hoverinfo": "text",
        "textfont": {"size": 15 if n_calls <= 10 else 11},
    }
    across = theme.ticks(range(n_calls), theme.plain_list(names[:n_calls]))
    across |= {
        "side": "top",
        "fixedrange": True,
        "tickangle": -40 * (n_calls > _MOST_LEVEL) or None,
    }
    figure = go.Figure([cells], {"xaxis": across, "yaxis": theme.rows(names), "showlegend": False})
    how = "Orange cells are mistakes; the stronger, the larger their share of the row."
    height = max(height, 120 + 26 * len(names))
    return theme.finish(figure, "Confusion matrix", how, x="Called", y="Label", height=height)


def precision_recall(errors: ClassErrors, height: int) -> go.Figure:
    places, traces = np.arange(len(errors.names)), []
    for i, (name, figure_of) in enumerate(
        {"precision": errors.precision, "recall": errors.recall}.items()
    ):
        value, low, high = np.array([figure_of(place) for place in places.tolist()]).T
        colour, symbol = theme.category_style(i)
        traces.append(
            {
                "x": value,
                "y": places + 0.3 * (i - 0.5),
                "error_x": theme.whiskers(value, low, high),
                "name": name,
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 9},
                "hovertemplate": f"{name} %{{x:.2f}}<extra></extra>",
            }
        )
    figure = go.Figure(traces, {"xaxis": theme.UNIT_AXIS, "yaxis": theme.rows(_row_names(errors))})
    how = "The share of a class's calls that are right, and of its bags found, with 95% intervals."
    height = max(height, 90 + 28 * len(places))
    return theme.finish(figure, "Each class's precision and recall", how, x="Share", height=height)


def _row_names(errors: ClassErrors) -> list[str]:
    return [
        theme.class_caption(name) + " (not in training)" * (place >= errors.n_learnt)
        for place, name in enumerate(errors.names)
    ]
