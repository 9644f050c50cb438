import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from milviz.io.printed import MOST_COLUMNS, MOST_ROWS, latex, markdown
from tests.toys import HOSTILE

TEXTS = [*HOSTILE, r"a|b\|c & 5% #1 x_y^z ~`q` &amp;", r"[1] \input{x} \\", "*a --b ≤ −1"]
FRAME = pd.DataFrame(dict.fromkeys(TEXTS, TEXTS))


def shown(content):
    """The cells as a Markdown reader renders them."""
    page = MarkdownIt().enable(["table", "strikethrough"]).render(content.decode())
    rows = re.findall(r"<tr>(.*?)</tr>", page, re.DOTALL)
    return [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in rows]


def test_markdown_shows_users_text_as_it_is():
    header, *rows = shown(markdown(FRAME))
    assert not any("<" in cell for cell in header)
    assert list(map(unescape, header)) == TEXTS == [unescape(row[0]) for row in rows]


def test_numbers_are_rounded_but_small_ones_are_not_lost():
    frame = pd.DataFrame({"x": [0.896, -0.25, 0.00042, np.nan], "y": ["a\nb", None, 3, True]})
    expected = [["0.90", "a b"], ["−0.25", "–"], ["4.2e−04", "3"], ["–", "True"]]
    assert shown(markdown(frame))[1:] == expected
    assert rb"$-$0.25 & " in latex(frame) and rb"\begin{tabular}{rl}" in latex(frame)


@pytest.mark.parametrize("write", [markdown, latex])
def test_a_long_table_says_that_it_is_cut(write):
    text = write(pd.DataFrame({"n": range(MOST_ROWS + 1)})).decode()
    assert f"the first {MOST_ROWS} of {MOST_ROWS + 1} rows" in text and str(MOST_ROWS - 1) in text
    wide = write(pd.DataFrame([["kept"] * MOST_COLUMNS + ["cut"]])).decode()
    assert f"the first {MOST_COLUMNS} of {MOST_COLUMNS + 1} columns" in wide and "cut" not in wide


def test_a_latex_table_that_outgrows_a_page_can_break():
    assert rb"\begin{longtable}" in latex(pd.DataFrame({"n": range(60)}))


def test_latex_leaves_no_sign_of_users_active():
    rows = [line for line in latex(FRAME).decode().splitlines() if line.endswith(r" \\")]
    assert [len(row.split(" & ")) for row in rows] == [len(TEXTS)] * (len(TEXTS) + 1)
    escapes = r"\\[&%$#_{}]|\\text\w+\{\}|\$([<>|-]|\\le)\$|\{[][*-]\}"
    for row in rows:
        assert not re.search(
            r"[][\\&%$#_{}~^<>|*]", re.sub(escapes, "", row[:-3].replace(" & ", ""))
        )


def test_latex_compiles(tmp_path):
    if not shutil.which("pdflatex") or subprocess.call(["kpsewhich", "booktabs.sty"]):
        pytest.skip("needs pdflatex and booktabs")
    tables = latex(FRAME) + latex(pd.concat([FRAME] * 9))
    start = rb"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "a.tex").write_bytes(b"\n".join([start, tables, rb"\end{document}"]))
    done = subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-600:]
