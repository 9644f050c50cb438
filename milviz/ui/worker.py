"""Long work on a thread of its own, so that it outlives a change of page."""

import logging
import threading
from collections.abc import Callable, Hashable
from typing import Any

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress
from milviz._utils.threads import own_threads


class Cancelled(Exception):
    """Raised in the worker, at its next report of progress."""


class Job:
    """``work`` runs outside Streamlit: it may touch neither ``st`` nor the session's state."""

    def __init__(self, key: Hashable, work: Callable[[Progress], Any]) -> None:
        self.key = key
        self.share, self.step = 0.0, "Starting"
        self.result: Any = None
        self.error: str | None = None
        self.is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self.is_cancelled

    def wait(self, seconds: float | None = None) -> None:
        self._thread.join(seconds)

    def cancel(self) -> None:
        self.is_cancelled = True

    def _report(self, share: float, step: str) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.share, self.step = min(max(share, 0.0), 1.0), step

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            with own_threads():
                self.result = work(self._report)
        except Cancelled:
            pass
        except InputError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "This needs more memory than is free. Use fewer bags or features."
        except Exception as error:
            logging.getLogger("milviz").exception("A background job failed")
            self.error = f"This failed through a fault in milviz: {error!r}. Your data is intact."
