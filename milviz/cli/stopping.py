"""Ctrl-C and `kill` end a command in one line, whatever it is doing."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

_SIGNALS = signal.SIGINT, signal.SIGTERM
_GRACE = 5.0  # seconds to tidy up in
_received: list[int] = []
_postponing = threading.Event()


def quietly(command: Callable[[], int], *, takes_signals: bool) -> int:
    """The command's exit status, or 128 plus the number of the signal that ended it."""
    taken = [s for s in _SIGNALS if takes_signals and signal.getsignal(s) != signal.SIG_IGN]
    try:
        try:
            for number in taken:
                signal.signal(number, _receive)
            status = command()
        finally:
            for number in taken:  # Python would answer with a traceback while it shuts down
                signal.signal(number, signal.SIG_DFL)
    except BaseException:  # an import may turn the interruption into any error
        if not _received:
            raise
    return 128 + _received[0] if _received else status


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A signal takes effect after this block."""
    _postponing.set()
    try:
        yield
    finally:
        _postponing.clear()
        if _received:
            _stop()


@contextmanager
def silent_children() -> Iterator[None]:
    """Processes started here get no standard error: each would answer Ctrl-C with a traceback."""
    own: TextIO = sys.stderr
    if sys.stderr is not sys.__stderr__:
        yield
        return
    with os.fdopen(os.dup(2), "w", 1, own.encoding, own.errors) as sys.stderr:
        _silence(2)
        try:
            yield
        finally:
            os.dup2(sys.stderr.fileno(), 2)
            sys.stderr = own


def _receive(number: int, _: object) -> None:
    _received.append(number)
    if len(_received) == 1 and not _postponing.is_set():
        _stop()


def _stop() -> None:
    """Say so, and nothing after. The timer is for a library that swallows the interruption."""
    stream = sys.stderr.fileno()
    os.write(stream, b"\n" * os.isatty(stream) + b"milviz: Interrupted.\n")
    _silence(stream)
    timer = threading.Timer(_GRACE, os._exit, [128 + _received[0]])
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt


def _silence(descriptor: int) -> None:
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), descriptor)
    os.close(nowhere)
