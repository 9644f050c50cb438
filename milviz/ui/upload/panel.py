"""The upload boxes, and what became of the files dropped in them."""

from functools import partial

import streamlit as st

from milviz._utils.errors import InputError
from milviz._utils.words import counted
from milviz.experiment import design
from milviz.ui import state, widgets
from milviz.ui.text import literal
from milviz.ui.upload import boxes, files, paths, raw
from milviz.ui.upload.encoding import encoding_panel
from milviz.ui.upload.files import Attempt, Opened, Source
from milviz.ui.upload.preview import columns_editor, refusal

_ABOUT_FILES = (
    "A table with one instance a row, a column for its bag and one for the bag's label: CSV, "
    "Excel or Parquet. Also ARFF, KEEL, C4.5, MILL, MATLAB, NumPy and HDF5; single cells as "
    "AnnData or FCS; a table with a document in each row; and images. For several files that "
    "belong together, such as features and a table of labels, drop them all at once or as a zip."
)
_ABOUT_FOLDER = (
    "Images, slides or text files, in a folder for each class or beside a table of labels; masks "
    "and QuPath's annotations are named after them. Or a file of features for each slide. Give "
    "large slides by their path."
)
_ABOUT_TEST = (
    "Bags from another time or place, of the same kind. They need no labels. Without them, the "
    "Shift page splits your bags."
)


def upload_panel() -> None:
    now, (own, folder, test) = files.opened(), st.columns(3)
    for column, name, label, about in (
        (own, "training", "Your bags", _ABOUT_FILES),
        (folder, "folder", "Or a folder", _ABOUT_FOLDER),
        (test, "test", "Test bags (optional)", _ABOUT_TEST),
    ):
        with column:
            receive = partial(_dropped, "test" if name == "test" else "training")
            many = "directory" if name == "folder" else True
            widgets.uploader(label, name, receive, help=about, accept_multiple_files=many)
    for column, box in zip(st.columns([2, 1]), ("training", "test"), strict=True):
        with column, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if paths.are_open():
                _path_box(box)
            if raw.kind():
                _raw_status(box)
            for place, source in enumerate(getattr(now.files, box)):
                _status(now, box, place, source)
    if not (now.files.training or raw.kind()):
        st.caption(
            "Images, slides, documents or features: a table with one instance a row, MATLAB, ARFF, "
            "NumPy, HDF5, AnnData or FCS. Files stay on the computer that runs the explorer."
        )
    for box in ("training", "test"):
        for attempt in getattr(now, box):
            if attempt.error:
                put = files.put if attempt.reading else boxes.answer
                refusal(box, attempt.source, attempt.error, put)
                columns_editor(box, attempt, put)
    if raw.kind():
        encoding_panel()
    elif now.is_in_use:
        for box, attempts in (("training", now.training), ("test", now.test)):
            # A correction that failed is mended in its own editor, above.
            is_failed = len({each.source.digest for each in attempts}) < len(attempts)
            if attempts and not (is_failed or attempts[-1].error):
                columns_editor(box, attempts[-1], files.put)
    if not raw.kind() and now.training and _may_be_documents(now.training[0]):
        st.button(
            "Each row is a whole document: cut it into sentences",
            on_click=boxes.read_as,
            args=("documents", now.training[0].source),
            type="tertiary",
        )


def _may_be_documents(attempt: Attempt) -> bool:
    has_text = attempt.reading is not None and "text" in attempt.reading.roles
    return has_text and (attempt.bags is None or attempt.bags.n_instances == len(attempt.bags))


def _dropped(box: str, uploads: list) -> None:
    boxes.receive(box, Source.of_uploads(uploads))


def _path_box(box: str) -> None:
    """It empties once its path is read. A refused path stays, to be corrected."""
    key, refusals = f"path-{box}", st.session_state.setdefault("path-refusals", {})

    def typed() -> None:
        try:
            if text := st.session_state[key].strip():
                boxes.receive(box, paths.source_at(text))
            st.session_state[key] = ""
        except InputError as error:
            refusals[box] = str(error)

    within = "".join(f" in {folder}" for folder in paths.folders()[:1])
    text = st.text_input(
        f"Path of the {box} files",
        key=key,
        on_change=typed,
        placeholder=f"Or type a path{within}: no upload",
        label_visibility="collapsed",
        icon=":material/folder_open:",
        width=310,
    )
    if text and box in refusals:
        st.markdown(f":red[:material/error: {literal(refusals[box])}]")


def _raw_status(box: str) -> None:
    """The files in use, and any others that wait to take their place."""
    dataset, source = state.workspace().dataset, raw.source_in(box)
    bags = dataset.bags if box == "training" else dataset.test
    in_use = raw.encoded()[box] if raw.is_loaded() else None
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
        if in_use and bags is not None:
            name = literal(in_use.name)
            st.markdown(f":material/check_circle: {name}, {counted(len(bags), 'bag')}")
        is_changed = bool(source and in_use and source != in_use and source.digest == in_use.digest)
        if source and source != in_use:
            waits = "Your change" if is_changed else literal(source.name)
            st.caption(f"{waits} is not in use until it is encoded.", width="content")
        if source and (source != in_use or box == "test"):
            label = "Undo it" if is_changed and box == "training" else "Remove"
            st.button(label, f"remove-raw-{box}", on_click=raw.remove, args=(box,), type="tertiary")


def _status(now: Opened, box: str, place: int, source: Source) -> None:
    attempts, name, workspace = getattr(now, box), literal(source.name), state.workspace()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", width="content"):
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
            st.button("Use it", on_click=boxes.use_test_bags, type="tertiary")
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
