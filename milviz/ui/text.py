"""Users' text in Streamlit, which renders Markdown in nearly every label and message."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_WORD_JOINER = "\u2060"


def literal(text: Any) -> str:
    """Text that Markdown shows as it is: no emphasis, link, image, emoji, colour or formula."""
    escaped = _PUNCTUATION.sub(r"\\\1", " ".join(str(text).split()))
    # Addresses, :codes: and arrows are found after escapes are undone, so break them unseen.
    return re.sub(r"(\\[:@<>-]|www)(?=\S)", rf"\1{_WORD_JOINER}", escaped)


def answer(sentence: str) -> None:
    """A finding in one sentence, to stand above its evidence."""
    st.markdown(f"**{literal(sentence)}**")


def show_error(error: Exception | str) -> None:
    st.error(literal(error), icon=":material/error:")


def show_warning(sentence: str) -> None:
    st.warning(literal(sentence), icon=":material/warning:")


def show_note(sentence: str) -> None:
    st.info(literal(sentence), icon=":material/info:")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show bad input as a message, and carry on after the block."""
    try:
        yield
    except InputError as error:
        show_error(error)
