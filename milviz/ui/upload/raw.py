"""The user's images, slides or documents: what waits in the boxes, and its encoding."""

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from milviz._utils.errors import InputError
from milviz._utils.progress import Progress, part_of
from milviz.encoders.choosing import ENCODERS
from milviz.encoders.sources import READERS, outline
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.ui import jobs, running, state
from milviz.ui.upload import files
from milviz.ui.upload.files import Attempt, Files, Source

JOB = "encoding"


@dataclass(frozen=True)
class Refusal:
    box: str
    error: InputError


def kind() -> str | None:
    """``"images"``, ``"slides"`` or ``"documents"``, while the training box holds them."""
    return state.held(files.RAW).get("kind")


def source_in(box: str) -> Source | None:
    return state.held(files.RAW).get(box)


def encoded() -> dict[str, Any]:
    """What the boxes held when they last gave the data. Files that wait or fail leave it alone."""
    return state.held(files.RAW).get("encoded", {})


def begin(source: Source, its_kind: str) -> None:
    """Test files that came first, or went with files of the same kind, stay."""
    now = files.opened().files
    test = source_in("test") if kind() == its_kind else None
    if now.test and not now.training:
        test = now.test[0]
        files.use(Files())
    _drop_job()
    state.held(files.RAW).update(kind=its_kind, training=source, test=test)


def put(box: str, source: Source | None) -> None:
    """A change to bags that are in use applies at once, since their features are cached."""
    was_in_use = is_in_use()
    revise(box, source)
    if was_in_use and checked().error is None:
        start(_training().options["encoder"])


def revise(box: str, source: Source | None) -> None:
    """A change that waits for a click."""
    _drop_job()
    state.held(files.RAW)[box] = source


def remove(box: str) -> None:
    """Without the training files that wait, the boxes go back to those that were encoded."""
    if box == "test":
        put(box, None)
        return
    _drop_job()
    held, earlier = state.held(files.RAW), encoded() if is_waiting() else {}
    is_alike, removed, test = earlier.get("kind") == kind(), _training(), source_in("test")
    held.clear()
    held.update(earlier, encoded=earlier)
    if is_alike and removed.digest != _training().digest and test != source_in("test"):
        put("test", test)  # as for tables, test files outlive a refused training file


def is_waiting() -> bool:
    """Whether the boxes hold files, or a change, that have not been encoded."""
    return kind() is not None and _boxes() != encoded()


def is_loaded() -> bool:
    """Whether the current data is what was encoded last."""
    return bool(encoded()) and state.workspace().source == encoded()["training"].digest


def is_in_use() -> bool:
    return is_loaded() and not is_waiting()


def checked() -> Attempt:
    """The training files' columns and labels, and any question, before anything is encoded."""
    source, its_kind = _training(), str(kind())
    options, masks = source.table_options, source.options.get("masks")
    key = "outline", its_kind, source.digest, repr((options, masks))
    found = state.cached(key, lambda: outline(source.content, its_kind, options, masks))
    refusal = found.error if found.bags is None else files.refusal_of(found.bags)
    return Attempt(source, dict(source.options), found, found, refusal)


def start(encoder: str) -> None:
    """Naming a pretrained encoder consents to its download."""
    revise("training", _training().with_option("encoder", encoder))
    jobs.start(JOB, None, partial(_encoded, str(kind()), _training(), source_in("test")))


def collect() -> None:
    """Make finished bags the current data, and fit. A change to the boxes drops the job."""
    job = state.workspace().jobs.get(JOB)
    if job and not job.is_cancelled and isinstance(job.result, Dataset):
        del state.workspace().jobs[JOB]
        _load(job.result)
        running.start()


def encode_now(progress: Progress) -> None:
    """As `start`, where there is no page to wait on. May raise `InputError`."""
    source, its_kind = _training(), str(kind())
    encoder = source.options.get("encoder", ENCODERS[its_kind][0])
    revise("training", source.with_option("encoder", encoder))
    found = _encoded(its_kind, _training(), source_in("test"), progress)
    if isinstance(found, Refusal):
        raise found.error
    _load(found)


def _load(dataset: Dataset) -> None:
    files.use(Files())
    state.load(dataset, source=_training().digest)
    if dataset.test is not None:
        state.choose(own_split=True, test_site=None)
    state.held(files.RAW)["encoded"] = _boxes()


def _training() -> Source:
    return state.held(files.RAW)["training"]


def _boxes() -> dict[str, Any]:
    return {"kind": kind(), "training": source_in("training"), "test": source_in("test")}


def _drop_job() -> None:
    if job := state.workspace().jobs.pop(JOB, None):
        job.cancel()


def _encoded(
    its_kind: str, training: Source, test: Source | None, progress: Progress
) -> Dataset | Refusal:
    read, box, options = READERS[its_kind], "training", dict(training.options)
    if its_kind == "slides":  # whoever starts the server names the cluster
        read = partial(read, scheduler=os.environ.get("DASK_SCHEDULER_ADDRESS"))
    try:
        step = part_of(progress, 0, 0.6 if test else 1)
        bags = read(training.content, progress=step, **options)
        dataset = Dataset(training.name, bags, reading=options)
        design.classes_of(dataset)
        if test:
            folders = {k: v for k, v in options.items() if k in ("annotations", "feature_folder")}
            box, options = "test", folders | design.test_options(options, test.options)
            step = part_of(progress, 0.6, 1, "Test bags: ")
            test_bags = read(test.content, like=bags, progress=step, **options)
            if error := files.refusal_of(bags, test_bags):
                return Refusal(box, error)
            dataset = files.with_test_bags(dataset, test, test_bags)
    except InputError as error:
        return Refusal(box, error)
    return replace(dataset, files=files.names_of([training, test] if test else [training]))
