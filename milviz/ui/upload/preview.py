"""The columns of an upload, a few at a time, each with a role that the user can correct; and the
questions that the reader asks about them."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.words import clipped
from milviz.io.questions import Question
from milviz.io.reading import Reading
from milviz.io.roles import FEATURE_ROLES, LABEL_ROLES
from milviz.ui import state, widgets
from milviz.ui.text import literal, show_error, show_warning
from milviz.ui.upload import raw
from milviz.ui.upload.cell_options import cell_options, unread_cell_options
from milviz.ui.upload.files import Attempt, Source

ROLE_TITLES = {
    "bag": "Bag",
    "label": "Bag label",
    "classes": "Label: classes",
    "outcome": "Label: a number",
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
    "The bag label is read as classes or as a number by its values, unless you say which. "
    "Numeric, categorical and text columns are what the methods learn from. Bags of one group, "
    "such as a patient, stay on one side of every split. A site is where a bag comes from, such "
    "as its hospital. A picture column names image files that came with the table. A position is "
    "two columns that place an instance in its bag."
)
_USES = {
    "numeric": "as a feature",
    "display": "for display only",
    "classes": "as classes",
    "outcome": "as a number to predict",
    "slide_mpp": "µm a pixel",
    "key_classes": "for keys",
}
_ACROSS, _DOWN = 5, 4
_MAX_CANDIDATES = 8

Put: TypeAlias = Callable[[str, Source], None]  # sets a corrected source in a box
Correct: TypeAlias = Callable[[str, Any], None]  # sets one option of a source


def columns_editor(box: str, attempt: Attempt, put: Put) -> None:
    correct = partial(_correct, put, box, attempt.source)
    reading, key = attempt.reading, f"{box}-{attempt.source.digest}"
    if reading is None or not reading.names:  # milviz's own .npz holds its roles
        if attempt.error:
            with st.expander("File options", key=f"options-{key}"):
                _format_options(box, attempt.source, correct, key)
                unread_cell_options(attempt.source.options, correct, key)
        return
    cell_reading = reading.table and reading.table.cell_reading
    if cell_reading and box == "training":
        cell_options(cell_reading, correct, key)
    # A new summary makes a new expander, which must be told that it is open.
    is_open = st.session_state.setdefault(f"columns-{key}", attempt.error is not None)
    with st.expander(_summary(attempt, reading), is_open, key=f"columns-{key}", on_change="rerun"):
        st.caption("Change any role that was guessed wrong. It applies at once.", help=_ROLES_HELP)
        with st.container(horizontal=True, vertical_alignment="center"):
            shown = _page_of_columns(attempt.guess or reading, key)
            with st.popover("File options", type="tertiary", key=f"popover-{key}"):
                if cell_reading and box == "test":
                    cell_options(cell_reading, correct, key)
                _format_options(box, attempt.source, correct, key)
        cells = reading.head(shown, _DOWN)
        kinds = [role for role in LABEL_ROLES if role in attempt.options]
        roles = [kinds[0] if role == "label" and kinds else role for role in reading.roles]
        for slot, j, head in zip(st.columns(_ACROSS), shown, cells, strict=False):
            with slot:
                _column(correct, reading.names[j], roles[j], head, f"role-{key}-{j}")
    for name, aside in list(reading.set_aside.items())[: _ACROSS if box == "training" else 0]:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(f"Column “{literal(name)}” is set aside.", width="content")
            st.button(
                "Put it back",
                key=f"back-{key}-{name}",
                on_click=correct,
                args=(aside.option, name),
                type="tertiary",
                help=f"{literal(aside.why)} Learn from it after all.",
            )


def refusal(box: str, source: Source, error: InputError, put: Put) -> None:
    """Why a file gave no bags: a question to answer in place, or an error."""
    if isinstance(error, Question) and error.candidates:
        show_warning(f"{source.name}: {error.text}")
        _ask(box, source, error, put)
    elif box == "test":
        show_error(f"The test bags of {source.name} were not loaded. {error}", here="Bags")
    else:
        show_error(f"{error} Still in use: {state.workspace().dataset.name}.", here="Bags")


def _ask(box: str, source: Source, question: Question, put: Put) -> None:
    """Each candidate is a button above a few of its values."""
    options = filter(None, (question.option, question.otherwise))
    answers = [(option, answer) for option in options for answer in question.candidates]
    with st.container(horizontal=True):
        for option, answer in answers[:_MAX_CANDIDATES]:
            use = _USES.get(option) or f"as the {ROLE_TITLES.get(option, option).lower()}"
            with st.container(border=True, gap="xxsmall", width="content"):
                st.button(
                    f"Use **{literal(str(answer)[:40])}** {use}",
                    key=f"answer-{box}-{source.digest}-{option}-{answer}",
                    on_click=put,
                    args=(box, source.with_option(option, answer)),
                )
                st.text("\n".join(str(value)[:40] for value in question.candidates[answer][:4]))
    if question.option == "slide_mpp":
        correct = partial(_correct, put, box, source)
        _mpp_field(source, "slide_mpp", correct, f"asked-{box}", "Or another number")


def _correct(put: Put, box: str, source: Source, option: str, value: Any) -> None:
    put(box, source.with_option(option, value))


def _summary(attempt: Attempt, reading: Reading) -> str:
    counts = Counter(reading.roles)
    parts = [
        f"{ROLE_TITLES[role].lower()} is “{reading.names[reading.roles.index(role)][:24]}”"
        for role in ("bag", "label")
        if counts[role]
    ]
    if attempt.error is None:  # or else the reader stopped before it had given every role
        parts += [f"{counts[role]:,} {role}" for role in (*FEATURE_ROLES, "text") if counts[role]]
    found = f": {', '.join(parts)}" * bool(parts)
    return f"**Check the columns** of {literal(attempt.source.name + found)}"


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


def _column(correct: Correct, name: str, role: str, cells: list[str], key: str) -> None:
    widgets.kept(
        st.selectbox,
        f"**{literal(name[:40])}**",
        key,
        role,
        lambda new: correct(new, name),
        options=list(ROLE_TITLES),
        format_func=ROLE_TITLES.__getitem__,
    )
    short = (" ".join(cell.split()) or "(blank)" for cell in cells)
    st.text("\n".join(clipped(cell, 20) for cell in short))


def _format_options(box: str, source: Source, correct: Correct, key: str) -> None:
    def choice(widget: Any, label: str, option: str, **options: Any) -> None:
        def store(new: Any) -> None:
            correct(option, None if new == "" else new)

        value = source.options.get(option, "")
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
    if raw.kind() != "slides":
        _mpp_field(source, "mpp", correct, key, "Microns a pixel")
        return
    _mpp_field(source, "slide_mpp", correct, key, "Microns a pixel, in the slides")
    about = "The classes of QuPath's annotations that mark keys, separated by commas."
    choice(st.text_input, "Key classes", "key_classes", placeholder="Guess", help=about, width=260)


def _mpp_field(source: Source, option: str, correct: Correct, key: str, label: str) -> None:
    widgets.number(
        label,
        f"format-{key}-{option}",
        source.options.get(option),
        partial(correct, option),
        bounds=(0.001, 1000.0),
        step=0.05,
        optional="Such as 0.25",
        width=260,
        help="Of slides at full size, where the files do not state it.",
    )
