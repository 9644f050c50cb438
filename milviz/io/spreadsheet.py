"""CSV that a spreadsheet shows as it is, and never runs as a formula."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# Apostrophes already in front are matched too, so that taking one off always undoes it.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def escape(value: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet would take for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def safe_csv(frame: "pd.DataFrame", *, header: bool = True) -> bytes:
    """A table as UTF-8 CSV, without its index. Texts are escaped; numbers stay numbers."""
    import pandas as pd

    frame = frame.copy(deep=False)
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufmM" and any(
            escape(v) is not v for v in frame.iloc[:, j].unique()
        ):
            cells = [escape(cell) for cell in frame.iloc[:, j]]
            frame.isetitem(j, pd.Series(cells, index=frame.index, dtype=object))
    frame.columns = pd.Index([escape(name) for name in frame.columns], dtype=object)
    # With both characters as the line end, a cell that holds either of them is quoted.
    return frame.to_csv(index=False, header=header, lineterminator="\r\n").encode()
