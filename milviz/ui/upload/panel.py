"""The upload boxes, and what became of the files dropped in them."""

from dataclasses import replace

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.experiment import design
from milviz.io.questions import Question
from milviz.ui import state, widgets
from milviz.ui.text import literal, show_error, show_warning
from milviz.ui.upload import files
from milviz.ui.upload.files import Attempt, Opened, Source
from milviz.ui.upload.preview import ROLE_TITLES, columns_editor

_BOXES = {
    "training": (
        "Your bags",
        "A table with one instance a row, a column for its bag and one for the bag's label: CSV, "
        "Excel or Parquet. Also ARFF, KEEL, C4.5, MILL, MATLAB, NumPy and HDF5. For several files "
        "that belong together, such as features and a table of labels, drop them all at once or "
        "as a zip.",
    ),
    "test": (
        "Test bags (optional)",
        "Bags from another time or place, with the same columns. They need no labels. Without "
        "them, the Shift page splits your bags.",
    ),
}
_MAX_CANDIDATES = 8


def upload_panel() -> None:
    now = files.opened()
    for column, (box, (label, about)) in zip(st.columns(2), _BOXES.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            widgets.uploader(
                label,
                box,
                lambda uploads, box=box: _receive(box, uploads),  # type: ignore[misc]
                help=about,
                accept_multiple_files=True,
            )
            for place, source in enumerate(getattr(now.files, box)):
                _status(now, box, place, source)
    if not now.files.training:
        st.caption(
            "One instance a row, with columns for its bag, the bag's label and its features; or a "
            "MATLAB, ARFF, NumPy or HDF5 file. Files stay on this computer."
        )
    for box in _BOXES:
        for attempt in getattr(now, box):
            if attempt.error:
                _refusal(box, attempt, attempt.error)
                columns_editor(box, attempt)
    # A correction that failed is mended in its own editor, above.
    if now.is_in_use and len({each.source.digest for each in now.training}) == len(now.training):
        columns_editor("training", now.training[-1])


def _receive(box: str, uploads: list) -> None:
    source = Source.of_uploads(uploads)
    for earlier in getattr(files.opened().files, box)[:1]:
        if earlier.name == source.name:  # the same file, saved again
            source = replace(source, options=earlier.options)
    files.put(box, source)
    if box == "test" and (now := files.opened()).is_in_use and now.test[0].error is None:
        _use_test_bags()


def _use_test_bags() -> None:
    state.choose(own_split=True, test_site=None)


def _status(now: Opened, box: str, place: int, source: Source) -> None:
    attempts, name, workspace = getattr(now, box), literal(source.name), state.workspace()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if not attempts:
            st.caption(f"{name} waits for your training bags.")
        elif (bags := attempts[place].bags) is None:
            is_correction = any(each.source.digest == source.digest for each in attempts[1:])
            as_corrected = " with this change" * (is_correction and place == 0)
            st.markdown(f":red[:material/error:] {name} is not read{as_corrected}")
        elif not now.is_in_use:
            st.caption(f"{name} is not in use.")
            if box == "training":
                st.button("Use it again", on_click=files.use, args=(now.files,), type="tertiary")
        elif box == "test" and not design.keeps_own_split(workspace.dataset, workspace.setup):
            st.caption(f"{name} is not in use: the Shift page splits your bags.")
            st.button("Use it", on_click=_use_test_bags, type="tertiary")
        else:
            st.markdown(f":material/check_circle: {name}, {counted(len(bags), 'bag')}")
        if box == "test" or attempts[place].error:
            st.button(
                "Remove",
                key=f"remove-{box}-{place}",
                on_click=files.remove,
                args=(box, source),
                type="tertiary",
            )


def _refusal(box: str, attempt: Attempt, error: InputError) -> None:
    name, in_use = attempt.source.name, f"Still in use: {state.workspace().dataset.name}."
    if isinstance(error, Question) and error.candidates:
        show_warning(f"{name}: {error.text}")
        _ask(box, attempt.source, error)
    elif box == "test":
        show_error(f"The test bags of {name} were not loaded. {error}", here="Bags")
    else:
        show_error(f"{error} {in_use}", here="Bags")


def _ask(box: str, source: Source, question: Question) -> None:
    """Each candidate is a button above a few of its values."""
    role = ROLE_TITLES.get(question.option, question.option).lower()
    with st.container(horizontal=True):
        for answer, values in list(question.candidates.items())[:_MAX_CANDIDATES]:
            with st.container(border=True, gap="xxsmall", width="content"):
                st.button(
                    f"Use **{literal(str(answer)[:40])}** as the {role}",
                    key=f"answer-{box}-{answer}",
                    on_click=files.put,
                    args=(box, source.with_option(question.option, answer)),
                )
                st.text("\n".join(str(value)[:40] for value in values[:4]))
