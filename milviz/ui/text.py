"""Users' text in Streamlit, which renders Markdown in nearly every label and message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError
from milviz.experiment.controls import CONTROLS
from milviz.experiment.design import DATA_SETTINGS
from milviz.io.roles import FORMAT_OPTIONS

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_ARGUMENT = re.compile(r" \((\w+)=[^()]*--[\w-][^()]*\)")
_WORD_JOINER = "\u2060"
_OTHER_CONTROLS = {
    "positive": ("Bags", "“Positive class”"),
    "patch_size": ("Bags", "“Patch size”"),
    "model_folder": ("Bags", "“Model folder”"),
    "feature_folder": ("Bags", "“Feature folder”"),
    "slide_mpp": ("Bags", "under “File options”"),
    "key_classes": ("Bags", "under “File options”"),
    "encoder": ("Bags", "the Encode buttons"),
    "layer": ("Bags", "“Features”"),
    "transform": ("Bags", "“Transform”"),
    "compensate": ("Bags", "“Undo spillover”"),
    "masks": ("Bags", "a folder called masks among your files"),
    "slides": ("Inspector", "“Folder of slides”"),
    "threshold": ("Compare", "“Positive above”"),
    "folds": ("Compare", "“Folds”"),
    "scores": ("Save and export", "“Open a run”"),
    "id_column": ("Compare", "“Column of bag ids”"),
    "score_column": ("Compare", "“Column of scores”"),
}


def literal(text: Any) -> str:
    """Text that Markdown shows as it is: no emphasis, link, image, emoji, colour or formula."""
    escaped = _PUNCTUATION.sub(r"\\\1", " ".join(str(text).split()))
    # Addresses, :codes: and arrows are found after escapes are undone, so break them unseen.
    return re.sub(r"(\\[:@<>-]|www)(?=\S)", rf"\1{_WORD_JOINER}", escaped)


def answer(sentence: str) -> None:
    """A finding in one sentence, to stand above its evidence."""
    st.markdown(f"**{literal(sentence)}**")


def show_error(error: Exception | str, *, here: str = "") -> None:
    """``here`` is the page that shows it, which a pointer to a control need not name."""
    st.error(literal(for_page(error, here)), icon=":material/error:")


def show_warning(sentence: str, *, here: str = "") -> None:
    st.warning(literal(for_page(sentence, here)), icon=":material/warning:")


def show_note(sentence: str, *, here: str = "") -> None:
    st.info(literal(for_page(sentence, here)), icon=":material/info:")


def for_page(message: Exception | str, here: str = "") -> str:
    """With the control that mends it, in place of a Python argument and its flag."""

    def pointer(match: re.Match[str]) -> str:
        is_cut = match[1] == "positive" and "continuous outcome" in match.string
        page, control = ("Bags", "“Predict”") if is_cut else _control_for(match[1])
        return f" ({control})" if page == here else f" ({control}, on the {page} page)"

    return _ARGUMENT.sub(pointer, str(message))


def _control_for(argument: str) -> tuple[str, str]:
    if argument in CONTROLS:
        return "Bags" if argument in DATA_SETTINGS else "MIKI", f"“{CONTROLS[argument].label}”"
    fold = "File options" if argument in FORMAT_OPTIONS else "Check the columns"
    return _OTHER_CONTROLS.get(argument, ("Bags", f"under “{fold}”"))


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show bad input as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        show_error(error)
