"""Each site as the test side in turn."""

import numpy as np
import plotly.graph_objects as go

from milviz._utils.words import counted
from milviz.analysis.batch import ADAPTED, UNADAPTED
from milviz.analysis.methods import BASELINE
from milviz.analysis.site_findings import SiteResults
from milviz.figures import theme
from milviz.figures.comparing import KIND_STYLES, MIKI_STYLE, UNADAPTED_STYLE, in_rows


def site_scores(found: SiteResults, opened: str | None = None) -> go.Figure:
    """A point's ``customdata`` starts with its site's position among those that are done."""
    sites, best, figure = list(found.sites), found.best_baseline, go.Figure()
    titles = found.plan.titles

    def add(name: str, methods: list[str], style: tuple[str, str], offset: float) -> None:
        points = [(row, method) for row in range(len(sites)) for method in methods]
        intervals = [found.interval(sites[row], method) for row, method in points]
        (values, lows, highs), (colour, symbol) = np.transpose(intervals), style
        is_main = not symbol.endswith("open")
        figure.add_scatter(
            x=values,
            y=[row + offset for row, _ in points],
            mode="markers",
            name=name,
            marker={
                "color": colour,
                "symbol": symbol,
                "size": 11 + 3 * (symbol == "star") if is_main else 7,
            },
            error_x={
                "visible": is_main,
                "array": highs - values,
                "arrayminus": values - lows,
                "width": 0,
                "color": colour,
            },
            customdata=[
                [row, f"{titles[method]}: {interval}"]
                for (row, method), interval in zip(points, intervals, strict=True)
            ],
            hovertemplate="%{customdata[1]}<extra></extra>",
        )

    add(titles[ADAPTED], [ADAPTED], MIKI_STYLE, -0.28)
    if adapts := UNADAPTED in titles:
        add(titles[UNADAPTED], [UNADAPTED], UNADAPTED_STYLE, -0.02)
    if best:
        add(f"Best baseline: {titles[best]}", [best], KIND_STYLES[BASELINE], 0.24)
    if others := [key for key in found.plan.baselines if key != best]:
        name = titles[others[0]] if len(others) == 1 else "Other baselines"
        add(name, others, (KIND_STYLES[BASELINE][0], "square-open"), 0.24)
    for row in range(1, len(sites), 2):
        figure.add_hrect(row - 0.5, row + 0.5, fillcolor=theme.GUIDE, opacity=0.1, line_width=0)
    figure.update_yaxes(showgrid=False)
    names = [
        f"{'open now: ' if site.name == opened else ''}<b>{theme.plain(site.name)}</b>"
        f"{' (fails)' if site.fails else ''}, {counted(site.n_bags, 'bag')}"
        + f"<br>keys: {site.keys}"
        * adapts
        for site in found.findings
    ]
    seeds = " and MIKI's seeds" * adapts
    in_rows(
        figure,
        names,
        found.plan.marked("Each site as the test side, after training on the others"),
        f"Bars are 95% intervals over the site's bags{seeds}. The best baseline has the highest "
        "mean.",
        f"{found.plan.target.heading(found.metric)} at that site",
    )
    figure.layout.height += 18 * len(sites)
    return figure
