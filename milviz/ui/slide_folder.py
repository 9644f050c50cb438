"""The folder that holds the slides of a run, if they do not lie beside its features."""

import os
from pathlib import Path
from weakref import WeakKeyDictionary

import streamlit as st

from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.places import slide_of, slides_of
from milviz.experiment.run import Run
from milviz.export.references import sets_of
from milviz.io import slide_pictures
from milviz.io.slide_links import link_folder, link_slides
from milviz.ui import SLIDES_VARIABLE, access, state, widgets
from milviz.ui.text import literal
from milviz.ui.upload import paths

# For each run: the folder and the loading of data that it was last linked after, and the notes.
_linked: WeakKeyDictionary[Run, tuple[tuple[str, int], list[str]]] = WeakKeyDictionary()


def link() -> None:
    """Before any page draws, since a new or restored run may not know of the slides yet."""
    workspace = state.workspace()
    if (run := workspace.run) is None or not _may_have_slides(run):
        return
    if run not in _linked or _linked[run][0] != (_folder(run), workspace.epoch):
        try:
            _link(run, _folder(run))
        except InputError as error:
            _linked[run] = (_folder(run), workspace.epoch), [str(error)]


def control(bags: Bags, position: int) -> None:
    """With the reason why that bag's slide is not shown, if it is not."""
    whole = state.workspace().run
    if whole is None or not _may_have_slides(whole):
        return

    def store(typed: str) -> None:
        _link(whole, typed.strip())
        state.held("slide folders")[_key(whole)] = typed.strip()

    slide = slide_of(bags, position)
    notes = [slide_pictures.objection(slide)] if slide else []
    notes = list(filter(None, [*notes, *_linked.get(whole, ((), []))[1]]))
    if paths.are_open():
        widgets.kept(
            st.text_input,
            "Folder of slides",
            "slide-folder",
            _folder(whole),
            store,
            placeholder="Type a path only if they have moved"
            if slide
            else "Type its path, to zoom into the tissue",
            help="Each bag gets the slide of its name, such as a .svs, .ndpi, .mrxs or tiled .tif.",
            icon=":material/folder_open:",
        )
    for note in notes:
        st.caption(literal(note))


def _may_have_slides(run: Run) -> bool:
    """Photographs are their own pictures, and all visitors share the samples."""
    is_image = run.train.schema.encoder is not None and not slides_of(run.train)
    return run.train.coordinates is not None and not (is_image or run.dataset.sample)


def _key(run: Run) -> str:
    return repr(run.dataset.fingerprint)


def _folder(run: Run) -> str:
    return state.held("slide folders").get(_key(run), _from_the_command_line())


def _from_the_command_line() -> str:
    return os.environ.get(SLIDES_VARIABLE, "") if access.is_owner() else ""


def _link(run: Run, folder: str) -> None:
    now, notes = state.workspace().dataset, []
    if now.fingerprint == run.dataset.fingerprint:  # read again, perhaps with slides beside it now
        new = {*slides_of(now.bags, now.test)} - {*slides_of(*sets_of(run))}
        link_slides(sets_of(run), [Path(s.location.path) for s in new if s.location.is_open])
    if folder:
        with st.spinner("Finding the slides…"):
            if folder == _from_the_command_line():
                notes = link_folder(sets_of(run), folder)
            else:
                notes = link_folder(sets_of(run), paths.checked(folder), paths.allowed)
    _linked[run] = (folder, state.workspace().epoch), notes
