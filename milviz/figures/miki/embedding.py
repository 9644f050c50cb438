"""The bag-by-prototype embedding."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.arrays import Array
from milviz.analysis.projection import rows_to_draw
from milviz.experiment.run import Run
from milviz.figures import theme

_MOST_BAGS, _MOST_PROTOTYPES = 400, 250


def embedding_heatmap(run: Run, *, selected: int | None = None, height: int = 420) -> go.Figure:
    """Bags count the training bags, then the test bags.

    A heatmap cannot be clicked, so its margins hold points whose customdata is
    ``["bag", position]`` or ``["row", row]``.
    """
    origins, n_train = run.prototypes, len(run.split.train)
    embedding = run.model.embedding_
    kept = np.array([] if selected is None else [selected])
    bags = rows_to_draw(np.arange(len(embedding)), kept, _MOST_BAGS)
    columns = rows_to_draw(np.arange(embedding.shape[1]), np.array([]), _MOST_PROTOTYPES)
    is_positive = np.append(run.truth(run.split.train) == 1, run.bag_scores("test") > 0.5)
    blocks = 2 * (bags >= n_train) + ~is_positive[bags]
    best = embedding[bags].argmax(axis=1) * is_positive[bags]
    order = np.lexsort((best, blocks))
    bags, blocks = bags[order], blocks[order]

    heatmap = go.Heatmap(
        z=embedding[np.ix_(bags, columns)].astype(np.float32),
        colorscale=theme.SIMILARITY_SCALE,
        zmin=0,
        zmax=1,
        colorbar={"title": {"text": "Similarity", "side": "right"}, "thickness": 12},
        hovertemplate="Similarity %{z:.2f}<extra></extra>",
    )
    ids = np.concatenate([run.split.train.ids, run.split.test.ids])[bags]
    bag_strip = _strip(
        np.full(len(bags), -0.5 - 0.02 * len(columns)),
        np.arange(len(bags)),
        np.where(is_positive[bags], theme.POSITIVE, theme.NEGATIVE).tolist(),
        [["bag", int(bag)] for bag in bags],
        [f"Bag {name}" for name in ids],
    )
    shown = run.instances.iloc[origins.rows[columns]]
    prototype_strip = _strip(
        np.arange(len(columns)),
        np.full(len(columns), -0.5 - 0.025 * len(bags)),
        [theme.category_colour(concept - 1) for concept in origins.concepts[columns]],
        [["row", int(row)] for row in shown.index],
        ("Prototype from " + shown["side"] + " bag " + shown["bag"]).tolist(),
    )
    figure = go.Figure([heatmap, bag_strip, prototype_strip], {"showlegend": False})
    _name_blocks(figure, run, blocks)
    if selected is not None:
        figure.add_hline(int((bags == selected).argmax()), line={"color": theme.SELECTED})
    figure.update_xaxes(showticklabels=False, showgrid=False, zeroline=False)
    figure.update_xaxes(range=[-0.5 - 0.04 * len(columns), len(columns) - 0.5])
    figure.update_yaxes(range=[len(bags) - 0.5, -0.5 - 0.05 * len(bags)])
    how = "A row is a bag, bright where it holds something like that prototype. Click a margin."
    if (len(bags), len(columns)) != embedding.shape:
        how += f" A sample of {len(bags):,} bags and {len(columns):,} prototypes is drawn."
    x = "Prototypes, by sub-concept"
    return theme.finish(figure, "The embedding: bags by prototypes", how, x=x, height=height)


def _strip(x: Array, y: Array, colours: list[str], data: list, names: list[str]) -> go.Scatter:
    return go.Scatter(
        x=x,
        y=y,
        mode="markers",
        marker={"color": colours, "symbol": "square", "size": 7},
        customdata=data,
        hovertext=theme.plain_list(names),
        hoverinfo="text",
    )


def _name_blocks(figure: go.Figure, run: Run, blocks: Array) -> None:
    names = [
        f"{side}<br>{theme.plain(label)}"
        for side in ("training,", "test, called")
        for label in (run.positive, run.negative)
    ]
    present = np.unique(blocks)
    figure.update_yaxes(
        tickvals=[np.flatnonzero(blocks == block).mean() for block in present],
        ticktext=[names[block] for block in present],
        showgrid=False,
        zeroline=False,
    )
    for edge in np.flatnonzero(np.diff(blocks)):
        figure.add_hline(edge + 0.5, line={"color": "white", "width": 1})
