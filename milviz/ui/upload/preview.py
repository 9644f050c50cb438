"""The columns of an upload, a few at a time, each with a role that the user can correct."""

from collections import Counter
from functools import partial
from typing import Any

import streamlit as st

from milviz.io.reading import Reading
from milviz.io.roles import FEATURE_ROLES
from milviz.ui import widgets
from milviz.ui.text import literal
from milviz.ui.upload import files
from milviz.ui.upload.files import Attempt

ROLE_TITLES = {
    "bag": "Bag",
    "label": "Bag label",
    "instance": "Instance id",
    "instance_label": "Instance label",
    "split": "Training or test",
    "group": "Group",
    "site": "Site",
    "numeric": "Numeric",
    "categorical": "Categorical",
    "text": "Text",
    "picture": "Picture",
    "position": "Position (x, y)",
    "display": "Display only",
    "ignore": "Left out",
}
_ROLES_HELP = (
    "Numeric, categorical and text columns are what the methods learn from. Bags of one group, "
    "such as a patient, stay on one side of every split. A site is where a bag comes from, such "
    "as its hospital. A picture column names image files that came with the table. A position is "
    "two columns that place an instance in its bag."
)
_ACROSS, _DOWN = 5, 4


def columns_editor(box: str, attempt: Attempt) -> None:
    reading, key = attempt.reading, f"{box}-{attempt.source.digest}"
    if reading is None or not reading.names:  # milviz's own .npz holds its roles
        if attempt.error:
            with st.expander("File options", key=f"options-{key}"):
                _format_options(box, attempt, key)
        return
    if attempt.error:
        st.session_state.setdefault(f"columns-{key}", True)
    with st.expander(_summary(attempt, reading), key=f"columns-{key}", on_change="rerun"):
        st.caption("Change any role that was guessed wrong. It applies at once.", help=_ROLES_HELP)
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = _page_of_columns(attempt.guess or reading, key)
            with st.popover("File options", type="tertiary", key=f"popover-{key}"):
                _format_options(box, attempt, key)
        cells = reading.head(shown, _DOWN)
        for slot, j, head in zip(st.columns(_ACROSS), shown, cells, strict=False):
            with slot:
                _column(box, attempt, reading.names[j], reading.roles[j], head, f"role-{key}-{j}")
    for name, aside in list(reading.set_aside.items())[:_ACROSS]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(literal(aside.why))
            st.button(
                "Put it back",
                key=f"back-{key}-{name}",
                on_click=_correct,
                args=(box, attempt, aside.option, name),
                type="tertiary",
                help="Learn from this column after all.",
            )


def _correct(box: str, attempt: Attempt, option: str, value: Any) -> None:
    files.put(box, attempt.source.with_option(option, value))


def _summary(attempt: Attempt, reading: Reading) -> str:
    counts = Counter(reading.roles)
    parts = [
        f"{ROLE_TITLES[role].lower()} is “{reading.names[reading.roles.index(role)][:24]}”"
        for role in ("bag", "label")
        if counts[role]
    ]
    parts += [f"{counts[role]:,} {role}" for role in (*FEATURE_ROLES, "text") if counts[role]]
    return f"**Check the columns** of {literal(attempt.source.name)}: {literal(', '.join(parts))}"


def _page_of_columns(guess: Reading, key: str) -> list[int]:
    """Only a few columns get widgets, in an order that a change of role does not disturb."""
    columns = sorted(range(len(guess.names)), key=lambda j: guess.roles[j] == "numeric")
    if len(columns) > _ACROSS:
        wanted = st.text_input(
            "Find a column",
            key=f"find-column-{key}",
            placeholder=f"Find among {len(columns):,} columns",
            icon=":material/search:",
            label_visibility="collapsed",
            width=260,
        ).casefold()
        columns = [j for j in columns if wanted in guess.names[j].casefold()]
    if not columns:
        st.caption("No column has that in its name.")
    n_pages = -(-len(columns) // _ACROSS)
    page = st.pagination(n_pages, key=f"column-page-{key}-{n_pages}") if n_pages > 1 else 1
    return columns[_ACROSS * (page - 1) : _ACROSS * page]


def _column(box: str, attempt: Attempt, name: str, role: str, cells: list[str], key: str) -> None:
    widgets.kept(
        st.selectbox,
        f"**{literal(name[:40])}**",
        key,
        role,
        lambda new: _correct(box, attempt, new, name),
        options=list(ROLE_TITLES),
        format_func=ROLE_TITLES.__getitem__,
    )
    short = (" ".join(cell.split()) or "(blank)" for cell in cells)
    st.text("\n".join(cell if len(cell) <= 20 else cell[:19] + "…" for cell in short))


def _format_options(box: str, attempt: Attempt, key: str) -> None:
    def choice(widget: Any, label: str, option: str, **options: Any) -> None:
        def store(new: Any) -> None:
            _correct(box, attempt, option, None if new == "" else new)

        value = attempt.source.options.get(option, "")
        widgets.kept(widget, label, f"format-{key}-{option}", value, store, **options)

    unset = "Guess" if box == "training" else "As in training"
    for option, label, about, titles in (
        ("header", "First row", "Whether it names the columns.", {True: "Names", False: "Data"}),
        ("decimal", "Decimal mark", "Settles what 1,234 means.", {".": "Point", ",": "Comma"}),
    ):
        names: dict[Any, str] = {"": unset, **titles}
        radio = partial(st.radio, options=list(names), format_func=names.__getitem__)
        choice(radio, label, option, horizontal=True, help=about)
    for option, label, about in (
        ("encoding", "Text encoding", "Such as cp1251, gbk or shift_jis. Unicode needs none."),
        ("sheet", "Excel sheet", "The name of the sheet that holds the bags."),
    ):
        choice(st.text_input, label, option, placeholder="Guess", help=about, width=260)
