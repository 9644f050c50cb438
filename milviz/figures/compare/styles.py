"""A method keeps its colour and shape in every figure."""

from milviz.analysis.comparison import Comparison
from milviz.analysis.methods import BASELINE, OWN, STAGE, VARIANT, Method
from milviz.figures import theme

MIKI_STYLE = theme.category_colour(0), "star"
KIND_STYLES = {
    STAGE: (theme.category_colour(1), "circle"),
    VARIANT: (theme.category_colour(4), "diamond"),
    BASELINE: (theme.category_colour(2), "square"),
    OWN: (theme.category_colour(3), "cross"),
}
UNADAPTED_STYLE = theme.GUIDE, "pentagon"


def style(comparison: Comparison, method: Method) -> tuple[str, str]:
    if method is comparison.miki:
        return MIKI_STYLE
    return UNADAPTED_STYLE if method is comparison.stages[0] else KIND_STYLES[method.kind]


def row_names(comparison: Comparison, methods: list[Method]) -> list[str]:
    """Away from the ablation, its top stage is simply MIKI."""
    is_ablation = comparison.stages[0] in methods
    return [
        f"<b>{theme.plain(method.name) if is_ablation else 'MIKI'}</b>"
        if method is comparison.miki
        else theme.plain(method.name)
        for method in methods
    ]


def rows_height(n_rows: int) -> int:
    return 90 + 32 * n_rows
