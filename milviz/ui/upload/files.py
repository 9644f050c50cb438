"""The user's files and corrections as one value, and the bags that follow from it."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from milviz._utils.errors import InputError
from milviz.data.bags import Bags
from milviz.data.labels import truth_of
from milviz.encoders.sources import RAW_OPTIONS
from milviz.experiment import design
from milviz.experiment.dataset import Dataset
from milviz.io.files import unpacked
from milviz.io.questions import Question
from milviz.io.reading import Reading, interpret, parse
from milviz.io.roles import LABEL_ROLES, ROLES, SINGLE_ROLES, Format
from milviz.io.scans import is_scan
from milviz.ui import state

RAW = "images or documents"  # what `raw` holds in the workspace


@dataclass(frozen=True)
class Source:
    """An upload or a path, with the options of `read_bags` that the user gave it."""

    name: str
    digest: str
    content: Any = field(compare=False)
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_uploads(cls, uploads: list[Any]) -> "Source":
        """The files of an uploaded folder are named from within it, as under its path."""
        top, slash, _ = uploads[0].name.partition("/")
        folder = (top + slash) * all(upload.name.startswith(f"{top}/") for upload in uploads)
        content = {upload.name.removeprefix(folder): upload.getvalue() for upload in uploads}
        if len(content) < len(uploads):
            raise InputError(
                "Two of these files have the same name. Rename one, or choose their folder. "
                "Training and test bags each have a box of their own."
            )
        digests = sorted((name, hashlib.sha256(data).digest()) for name, data in content.items())
        more = f" and {len(uploads) - 1:,} more" if len(uploads) > 1 else ""
        digest = hashlib.sha256(repr(digests).encode()).hexdigest()
        return cls(folder or uploads[0].name + more, digest, content)

    @classmethod
    def of_path(cls, path: str, options: Mapping[str, Any]) -> "Source":
        return cls(Path(path).name, path, path, options)

    @property
    def is_one_file(self) -> bool:
        """Or one folder."""
        return not isinstance(self.content, dict) or len(self.content) == 1 or self.name[-1] == "/"

    @cached_property
    def has_uploaded_slides(self) -> bool:
        with suppress(InputError):  # the page says why it cannot be unpacked
            return isinstance(self.content, dict) and any(map(is_scan, unpacked(self.content)))
        return False

    @property
    def table_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name not in RAW_OPTIONS}

    def with_option(self, option: str, value: Any) -> "Source":
        """None takes an option back. For a role, ``value`` is a column, and leaves its old role."""
        options = dict(self.options)
        if option in ROLES:
            options = _among(options, lambda column: column != value)
            if option in LABEL_ROLES:
                options = {k: v for k, v in options.items() if k not in LABEL_ROLES}
            value = value if option in SINGLE_ROLES else [*options.get(option, []), value]
        options[option] = value
        return replace(self, options={k: v for k, v in options.items() if v is not None})


@dataclass(frozen=True)
class Files:
    """Each box lists its newest file first. The first that gives bags is the one in use, so a
    broken file, or a correction that fails, takes nothing away."""

    training: tuple[Source, ...] = ()
    test: tuple[Source, ...] = ()


@dataclass(frozen=True, eq=False)
class Attempt:
    """What one source gave. ``guess`` is its reading with no role given."""

    source: Source
    options: dict[str, Any]
    guess: Reading | None
    reading: Reading | None
    error: InputError | None

    @property
    def bags(self) -> Bags | None:
        return None if self.error or self.reading is None else self.reading.bags


@dataclass(frozen=True, eq=False)
class Opened:
    """`Files`, read. Each list of attempts ends at the first success."""

    files: Files = field(default_factory=Files)
    training: tuple[Attempt, ...] = ()
    test: tuple[Attempt, ...] = ()
    dataset: Dataset | None = None

    @property
    def is_in_use(self) -> bool:
        return self.dataset is not None and state.workspace().dataset is self.dataset

    @property
    def errors(self) -> list[InputError]:
        return [attempt.error for attempt in (*self.training, *self.test) if attempt.error]


def opened() -> Opened:
    return state.held("files").setdefault("opened", Opened())


def put(box: str, source: Source) -> None:
    """Set a new or corrected file in a box, ahead of the one in use there."""
    in_use = [each.source for each in getattr(opened(), box) if each.bags is not None]
    use(replace(opened().files, **{box: (source, *(s for s in in_use if s != source))}))


def remove(box: str, source: Source) -> None:
    sources = tuple(each for each in getattr(opened().files, box) if each != source)
    use(replace(opened().files, **{box: sources}), switch=opened().is_in_use)


def use(files: Files, *, switch: bool = True) -> None:
    """Read the files, and make any bags that they give the current data."""
    state.held("files")["opened"] = now = read(files)
    if now.dataset is not None and switch:
        state.load(now.dataset, source=now.training[-1].source.digest)
        state.held(RAW).clear()


def read(files: Files) -> Opened:
    training = _attempts(files.training)
    if not training or (bags := training[-1].bags) is None:
        return Opened(files, training)
    first, test = training[-1], _attempts(files.test, training[-1])
    dataset = Dataset(first.source.name, bags, reading=first.options)
    used = [first.source]
    if test and (test_bags := test[-1].bags) is not None:
        used.append(second := test[-1].source)
        dataset = with_test_bags(dataset, second, test_bags)
    tried = (tuple(attempt.source for attempt in attempts) for attempts in (training, test))
    return Opened(Files(*tried), training, test, replace(dataset, files=names_of(used)))


def with_test_bags(dataset: Dataset, source: Source, bags: Bags) -> Dataset:
    return replace(dataset, test=bags, test_name=source.name, test_reading=dict(source.options))


def names_of(used: list[Source]) -> tuple[str, ...]:
    """For a script to read them by."""
    return tuple(source.name for source in used) * all(source.is_one_file for source in used)


def refusal_of(training: Bags, test: Bags | None = None) -> InputError | None:
    """Why these bags cannot be trained on, or the test bags scored, if they cannot."""
    try:
        classes = design.classes_of(Dataset("", training))
        if test is not None and len(classes):
            truth_of(test, classes, classes[0])
    except InputError as error:
        return error
    return None


def _attempts(sources: tuple[Source, ...], training: Attempt | None = None) -> tuple[Attempt, ...]:
    attempts: list[Attempt] = []
    for source in sources:
        attempts.append(_attempt(source, training))
        if attempts[-1].error is None:
            break
    return tuple(attempts)


def _attempt(source: Source, training: Attempt | None) -> Attempt:
    like, options = None, dict(source.options)
    if training:
        like, options = training.bags, design.test_options(training.options, options)
    key = source.digest, Format.of(options, like)
    try:
        parsed = state.cached(("parsed", key), lambda: parse(source.content, key[1]))
    except InputError as error:
        return Attempt(source, options, None, None, error)

    def reading_with(roles: dict[str, Any]) -> Reading:
        about = key, repr(roles), training and (training.source.digest, repr(training.options))
        return state.cached(("reading", about), lambda: interpret(parsed, roles, like))

    guess = reading_with({})
    # A role waits while another header hides its column. So does a question, which it may answer.
    if isinstance(source.content, dict) and not isinstance(guess.error, Question):
        options = _among(options, guess.names.__contains__)
    reading = reading_with({role: options[role] for role in ROLES if role in options})
    refusal = reading.error
    if reading.bags is not None:
        refusal = refusal_of(reading.bags) if like is None else refusal_of(like, reading.bags)
    return Attempt(source, options, guess, reading, refusal)


def _among(options: Mapping[str, Any], stays: Callable[[Any], bool]) -> dict[str, Any]:
    """The options, without the roles of columns that do not stay."""
    kept = {}
    for option, value in options.items():
        if option in ROLES and option not in SINGLE_ROLES:
            if columns := list(filter(stays, value)):
                kept[option] = columns
        elif option not in ROLES or stays(value):
            kept[option] = value
    return kept
