"""A tab's workspace as plain values that the store can write, and back."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup
from milviz.export.store import Store, digest, run_key
from milviz.models.methods import OF_RUNS
from milviz.samples import SAMPLES
from milviz.samples.classic import CLASSICS
from milviz.ui import access, running, state
from milviz.ui.cache import new_cache
from milviz.ui.state import Choices, Selection, Workspace
from milviz.ui.upload import files, paths
from milviz.ui.upload.files import Files, Opened, Source

_AS_THEY_ARE = ("source", "epoch", "page", "request")
_SOURCE, _FILES = "a source of milviz", "files of milviz"  # mark what stands for those objects


def take(workspace: Workspace) -> tuple[dict[str, Any], dict[str, Any]]:
    """The state, which is small, and by key the uploads, data and run that it refers to."""
    parts: dict[str, Any] = {}
    run, dataset, origin = running.latest(workspace), workspace.dataset, ""

    def plain(value: Any) -> Any:
        nonlocal origin
        if isinstance(value, Opened):
            origin = "files" if value.dataset is dataset else origin
            return {_FILES: _mapped((value.files.training, value.files.test), plain)}
        if not isinstance(value, Source):
            return value
        content = value.content
        if isinstance(content, dict):
            uploads = {name: np.frombuffer(data, np.uint8) for name, data in content.items()}
            parts[content := f"data-{value.digest}"] = uploads
        return {_SOURCE: (value.name, value.digest, content, dict(value.options))}

    # A slide's file holds a picture of its label. The bags that came with it are kept instead.
    kept = {name: own for name, own in workspace.held.copy().items() if not _has_slides(own)}
    held = _mapped(kept, plain)
    if dataset.sample or (run and run.dataset is dataset and not origin):
        origin = "sample" if dataset.sample else "run"
    elif not origin:
        parts[origin := f"data-{digest(dataset.name, dataset.fingerprint)}"] = dataset
    if run:
        parts[run_key(run)] = run
    snapshot = {name: getattr(workspace, name) for name in _AS_THEY_ARE} | {
        "held": held,
        "shelf": _plain_shelf(workspace),
        "dataset": (origin, dataset.sample, dataset.name),
        "selection": workspace.selection and astuple(workspace.selection),
        "run": run and run_key(run),
        "is_fitting": running.is_fitting(workspace),
    }
    return snapshot, parts


def _has_slides(held: Any) -> bool:
    """Whether any upload within it does."""
    if isinstance(held, Opened):
        held = held.files.training, held.files.test
    parts = list(held.values()) if isinstance(held, dict) else held
    if isinstance(parts, list | tuple):
        return any(map(_has_slides, parts))
    return isinstance(held, Source) and held.has_uploaded_slides


def restore(snapshot: dict[str, Any], store: Store) -> list[str]:
    """Fill the session's new workspace. Gives what was lost; a damaged snapshot may raise."""
    workspace, lost = state.workspace(), []
    snapshot = _with_choices_by_data_set(snapshot) if "choices" in snapshot else snapshot

    def part(key: str, what: str) -> Any:
        try:
            return store.get(key)
        except Exception:  # a damaged file can fail in any way
            lost.append(what)
            store.distrust(key)
            return None

    def source(name: str, its_digest: str, content: str, options: dict) -> Source | None:
        if content != f"data-{its_digest}":
            # A typed path must still be allowed. One from the command line is its own digest.
            if (content == its_digest and access.is_owner()) or paths.allowed(content):
                return Source(name, its_digest, content, options)
            lost.append(name)
            return None
        uploads = part(content, name)
        return uploads and Source(
            name, its_digest, {file: data.tobytes() for file, data in uploads.items()}, options
        )

    def revived(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        if _SOURCE in value:
            return source(*value[_SOURCE])
        if _FILES in value:
            boxes = (tuple(filter(None, map(revived, box))) for box in value[_FILES])
            return files.read(Files(*boxes))
        # Choices about an upload go with it.
        found = {key: revived(item) for key, item in value.items()}
        gone = [key for key, item in found.items() if item is None and value[key] is not None]
        if any(_SOURCE in value[key] for key in gone):
            return None
        return {key: item for key, item in found.items() if key not in gone}

    workspace.held = revived(snapshot["held"])
    workspace.run = run = snapshot["run"] and part(snapshot["run"], "the result")
    origin, sample, name = snapshot["dataset"]
    dataset: Dataset | None
    if origin == "sample":
        dataset = Dataset.from_sample(sample)
    elif origin in ("files", "run"):
        dataset = files.opened().dataset if origin == "files" else run and run.dataset
    else:
        dataset = part(origin, name)
    for field in _AS_THEY_ARE:
        setattr(workspace, field, snapshot[field])
    workspace.shelf = {source: Choices(*saved) for source, saved in snapshot["shelf"].items()}
    asked = workspace.choices.asked
    OF_RUNS[asked.method].estimator(**asked.settings)  # refuses a setting that it no longer has
    if dataset is None:
        lost.append(name)
        dataset = run.dataset if run else workspace.dataset
        if dataset.name != name:  # the choices wait on the shelf for their data
            workspace.source = state.source_of(dataset)
            workspace.choices.asked = run.setup if run else state.OPENING_SETUP
    workspace.dataset, workspace.setup = dataset, workspace.choices.asked.applied_to(dataset)
    workspace.selection = snapshot["selection"] and Selection(*snapshot["selection"])
    return list(dict.fromkeys(lost))


def has_paths(value: Any) -> bool:
    """Whether a snapshot reads any file by its path."""
    if isinstance(value, dict) and _SOURCE in value:
        return value[_SOURCE][2] != f"data-{value[_SOURCE][1]}"
    parts = value.values() if isinstance(value, dict) else value
    return isinstance(value, dict | list | tuple) and any(map(has_paths, parts))


def copy(workspace: Workspace) -> Workspace:
    """For a second tab. The two share the data and the result, and no choice or job."""
    held, run = _mapped(workspace.held, lambda value: value), running.latest(workspace)
    shelf = {source: Choices(*saved) for source, saved in _plain_shelf(workspace).items()}
    return replace(workspace, run=run, held=held, shelf=shelf, cache=new_cache(), jobs={})


def _plain_shelf(workspace: Workspace) -> dict[str, tuple[Setup, dict[str, Any]]]:
    shelf = workspace.shelf | {workspace.source: workspace.choices}
    return {
        source: (choices.asked, _mapped(choices.panels, lambda value: value))
        for source, choices in shelf.items()
    }


def _with_choices_by_data_set(old: dict[str, Any]) -> dict[str, Any]:
    """Format 2 had one set of choices for each kind of upload, and panels' choices for all data."""
    held = deepcopy(old["held"])
    raw, tables = held.get(files.RAW, {}), held.get("files", {}).get("opened", {_FILES: [()]})
    known = {key: (key, each.title) for key, each in (SAMPLES | CLASSICS).items()}
    for source in tables[_FILES][0][-1:]:
        known["your files"] = source[_SOURCE][1], source[_SOURCE][0]
    if boxes := [raw[box][_SOURCE] for box in ("training", "test") if raw.get(box)]:
        loaded = raw.pop("loaded", "")
        if loaded:
            known[f"your {raw['kind']}"] = boxes[0][1], boxes[0][0]
        if loaded == repr([(box[1], sorted(box[3].items())) for box in boxes]):
            raw["encoded"] = dict(raw)
    current = known.get(old["source"], (old["source"],))[0]
    known[old["source"]] = current, old["dataset"][2]
    filters, shelf = held.pop("filter", {}), {}
    for was, setup in (old["shelf"] | {old["source"]: old["choices"]}).items():
        if was in known:
            source, name = known[was]
            shelf[source] = setup, {"filter": filters.get(name, {})}
    numbers, ending = held.pop("numbers", {}), f"-{old['epoch']}"
    shelf[current][1].update(
        {name: held.pop(name, {}) for name in ("overlay", "graph on the image", "bags-map")},
        numbers={key.removesuffix(ending): n for key, n in numbers.items() if key.endswith(ending)},
    )
    return old | {"source": current, "shelf": shelf, "held": held}


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(item, change) for key, item in value.copy().items()}
    if type(value) in (list, tuple):
        return type(value)(_mapped(item, change) for item in value)
    return change(value)
