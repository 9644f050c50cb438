"""Where a new file goes: features are read at once, images and documents wait for an encoder."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from milviz._utils.errors import InputError
from milviz.encoders.sources import kind_of
from milviz.ui import state
from milviz.ui.text import literal
from milviz.ui.upload import files, raw
from milviz.ui.upload.files import Files, Source


def receive(box: str, source: Source) -> None:
    for earlier in (*getattr(files.opened().files, box)[:1], raw.source_in(box)):
        if earlier and earlier.name == source.name:  # the same file, saved again
            source = replace(source, options=earlier.options)
    if box == "training":
        read_as(_kind(source), source)
    elif raw.kind():
        raw.put(box, source)
    else:
        files.put(box, source)
        if (now := files.opened()).is_in_use and now.test[0].error is None:
            use_test_bags()


def answer(box: str, source: Source) -> None:
    """Training files that can now be parsed, as in the right encoding, may not be features."""
    if box == "training" and (kind := _kind(source)) != "features":
        files.remove(box, files.opened().files.training[0])
        raw.begin(source, kind)
    else:
        files.put(box, source)


def read_as(kind: str, source: Source) -> None:
    if kind == "features":
        files.put("training", replace(source, options=source.table_options))
    else:
        raw.begin(source, kind)


def use_test_bags() -> None:
    state.choose(own_split=True, test_site=None)


def open_now(training: Source, test: Source | None) -> list[InputError]:
    """Files from the command line, read and encoded before the first page. Gives what failed."""
    if (kind := _kind(training)) == "features":
        files.use(Files((training,), (test,) if test else ()))
        return files.opened().errors
    raw.begin(training, kind)
    raw.revise("test", test)
    if kind == "slides":  # they may take hours, so the Bags page first says what is to come
        return []
    bar = st.empty()

    def progress(share: float, step: str) -> None:
        bar.progress(share, literal(step))

    try:
        raw.encode_now(progress)
    except InputError as error:
        return [error]
    finally:
        bar.empty()
    return []


def _kind(source: Source) -> str:
    with suppress(InputError):  # the reader says what is wrong
        return kind_of(source.content, source.options)
    return "features"
