"""What a tab opens: a link's sample, files from the command line, earlier work, or the default."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import streamlit as st

from milviz._utils.errors import InputError, listing
from milviz.analysis.findings import MAX_UNASKED
from milviz.experiment.run import Run
from milviz.export.links import from_query
from milviz.export.saving import is_saved_run, load_run
from milviz.export.store import Store, digest
from milviz.ui import FILES_VARIABLE, access, keeper, marks, running, snapshots, state
from milviz.ui.identity import Visit
from milviz.ui.keeper import Tab
from milviz.ui.state import Workspace
from milviz.ui.text import show_error
from milviz.ui.upload import boxes, encoding, raw
from milviz.ui.upload.files import Source


def once(visit: Visit | None, page: str) -> None:
    """An error stays on the page until other data is loaded."""
    if "opening" not in st.session_state:
        arrival = _Arrival(visit)
        with st.spinner("Opening…"):
            arrival.open()
        st.session_state["opening"] = " ".join(arrival.errors), state.workspace().epoch
        last = state.workspace().page
        if arrival.returns_to_page and page == "overview" != last:
            st.switch_page(f"pages/{last}.py")
    error, epoch = st.session_state["opening"]
    if error and epoch == state.workspace().epoch:
        show_error(f"{error} Open now: {state.workspace().dataset.name}.")


def adopt(run: Run) -> None:
    """Make a saved run the current data, settings and result, with no refit."""
    workspace = state.workspace()
    if len({(d.name, d.test_name, d.fingerprint) for d in (workspace.dataset, run.dataset)}) == 1:
        marks.change(run.setup.answers)  # so that Undo brings later ones back
        state.load(workspace.dataset, run.setup, source=workspace.source)  # its files stay in use
    else:
        state.load(run.dataset, run.setup)
    if job := workspace.jobs.pop(running.JOB, None):
        job.cancel()
    workspace.run = run


class _Arrival:
    """The first run of a session, after a reload, a restart, or in a new tab."""

    def __init__(self, visit: Visit | None) -> None:
        self.visit, self.returns_to_page = visit, False
        self.errors: list[str] = []
        self.store: Store | None = None
        self.heir_of: Tab | None = None
        self.waits_at: int | None = None
        self.request = access.is_owner() and json.loads(os.environ.get(FILES_VARIABLE, "null"))
        self.stamp = _stamp(self.request) if self.request else ""

    def open(self) -> None:
        visit, is_link = self.visit, "sample" in st.query_params
        try:
            self.store = Store.of(visit.browser) if visit else None
        except InputError as error:
            self.errors.append(f"Your work is not kept: {error}")
        if is_link or not (visit and (self._from_memory(visit) or self._from_disk(visit))):
            try:
                self._afresh(is_link)
            except InputError as error:
                self.errors.append(str(error))
            state.workspace().request = (
                self.stamp,
                "" if is_link else state.workspace().dataset.name,
            )
            if state.workspace().run is None:
                running.start()
        if visit:
            keeper.register(Tab(visit, self.store, state.workspace(), self.waits_at), self.heir_of)

    def _afresh(self, is_link: bool) -> None:
        if is_link:
            query = st.query_params.to_dict()
            st.query_params.clear()  # it would go on naming settings that the user has changed
            state.load(*from_query(query))
        elif self.request:
            path, test_path = self.request["file"], self.request["test"]
            if not is_saved_run(path):
                training = Source.of_path(path, self.request["options"])
                test = Source.of_path(test_path, {}) if test_path else None
                self.errors += map(str, boxes.open_now(training, test))
                if raw.kind() == "slides":
                    encoding.open_panel()
                    state.workspace().page, self.returns_to_page = "bags", True
                return
            adopt(load_run(path))
            if test_path:
                raise InputError(
                    "A saved run has its own test bags. Apply it to others under Save and export."
                )

    def _fits(self, request: tuple[str, str], name: str, is_own: bool) -> bool:
        """Files on the command line come first, unless this is the work that began with them."""
        return not self.stamp or (request[0] == self.stamp and (is_own or request[1] == name))

    def _from_memory(self, visit: Visit) -> bool:
        """The tab's own workspace, or a closed tab's, with its jobs; or a copy of an open tab's."""
        tabs = keeper.tabs_of(visit.browser)
        own = [tab for tab in tabs if tab.visit.tab == visit.tab]
        if not own and f"tab-{visit.tab}" in self._tabs_on_disk():
            return False
        for tab in own or tabs[:1]:
            if not self._fits(tab.workspace.request, tab.workspace.dataset.name, bool(own)):
                return False
            if own or not tab.is_open:
                st.session_state["workspace"] = tab.workspace
                self.heir_of, self.returns_to_page = tab, not own
            else:
                st.session_state["workspace"] = snapshots.copy(tab.workspace)
                _fit_if_quick(running.is_fitting(tab.workspace))
            return True
        return False

    def _from_disk(self, visit: Visit) -> bool:
        if self.store is None or not (tabs := self._tabs_on_disk()):
            return False
        is_own = (key := f"tab-{visit.tab}") in tabs
        try:
            snapshot = self.store.get(key if is_own else tabs[0])
            if not self._fits(snapshot["request"], snapshot["dataset"][2], is_own):
                return False
            lost = snapshots.restore(snapshot, self.store)
            kept = snapshot["run"]  # one that was deleted must not come back
            is_damaged = bool(kept) and self.store.has(kept) and not state.workspace().run
            _fit_if_quick(snapshot["is_fitting"] or is_damaged)
        except Exception:  # a damaged file can fail in any way
            st.session_state["workspace"] = Workspace()
            self.errors.append("Your last work cannot be read. See Recent runs for its results.")
            return False
        if snapshots.has_paths(snapshot) and not access.is_owner():
            self.waits_at = state.workspace().epoch
            self.errors.append(
                "Your last work reads files by their path. To go on with it, open "
                f"{access.WHERE_THE_TOKEN_IS}."
            )
        elif lost:
            self.errors.append(
                f"Of your last work, {listing(lost)} is damaged, gone, or was too large to keep."
            )
        self.returns_to_page = not is_own
        return True

    def _tabs_on_disk(self) -> list[str]:
        with suppress(OSError):
            return self.store.tabs() if self.store and self.store.is_on else []
        return []


def _fit_if_quick(is_wanted: bool) -> None:
    """A large fit waits for a click: it may be what ended the last explorer."""
    with suppress(InputError):  # the page says why there is no split
        if is_wanted and state.split().n_rows <= MAX_UNASKED:
            running.start()


def _stamp(request: dict[str, Any]) -> str:
    """It changes with the command line, and when a file that it names is saved again."""
    paths = [Path(name) for name in (request["file"], request["test"]) if name]
    return digest(request, [path.stat().st_mtime_ns for path in paths if path.exists()])
