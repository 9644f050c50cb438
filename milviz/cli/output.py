"""What the commands say on standard error: notes and progress."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from milviz._utils.progress import Progress

_BAR = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
_LINE = "[{elapsed}] {percentage:3.0f}% {desc}"
_REDRAW, _LOG_NEWS, _LOG_ANYWAY = 0.2, 10.0, 60.0  # seconds
_BEGUN = time.monotonic()


def announce(text: str) -> None:
    tqdm.write(text, file=sys.stderr)


def say(*notes: str) -> None:
    for note in dict.fromkeys(notes):
        announce(f"Note: {note}")


@contextmanager
def status_line(stage: str = "") -> Iterator[Progress]:
    """A bar on a terminal, wiped at the end, and plain lines in a log.

    A log gets a line when a named stage first reports, and more while any stage lasts.
    """
    status, is_over = _Status(stage), threading.Event()

    def tick() -> None:  # so the clock goes on through a step that reports nothing
        while not is_over.wait(_REDRAW):
            status.show()

    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield status.report
    finally:
        is_over.set()
        ticker.join()
        status.bar.close()


class _Status:
    def __init__(self, stage: str) -> None:
        self.stage, self.now = stage, (0.0, stage or "Reading")
        self.logged: tuple[float, str] | None = None
        self.logged_at = time.monotonic()
        self.bar = tqdm(
            desc=self.now[1],
            total=1,
            bar_format=_BAR,
            leave=False,
            dynamic_ncols=True,
            disable=None,  # unless standard error is a terminal
        )

    def report(self, share: float, step: str) -> None:
        text = ": ".join(dict.fromkeys(filter(None, (self.stage, step))))
        self.now = min(max(share, 0.0), 1.0), "".join(filter(str.isprintable, text))
        if self.stage and self.bar.disable and self.logged is None:
            self._log()

    def show(self) -> None:
        patience = _LOG_ANYWAY if self.now == self.logged else _LOG_NEWS
        if not self.bar.disable:
            self.bar.n = self.now[0]
            self.bar.set_description_str(self.now[1])
        elif time.monotonic() - self.logged_at > patience:
            self._log()

    def _log(self) -> None:
        self.logged, self.logged_at = self.now, time.monotonic()
        share, text = self.now
        line = tqdm.format_meter(share, 1, self.logged_at - _BEGUN, prefix=text, bar_format=_LINE)
        print(line, file=sys.stderr, flush=True)
