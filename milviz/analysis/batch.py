"""Many runs of one data set: in parallel, and resumable from a CSV file that gains a row a run."""

import csv
import hashlib
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from joblib import delayed

from milviz._utils.cluster import for_each_result
from milviz._utils.edition import EDITION
from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.analysis.baselines import BASELINES, fit_baseline
from milviz.analysis.comparison import Comparison
from milviz.analysis.targets import Target, planned_target, target_among
from milviz.data.features import SCALINGS
from milviz.data.split import Split
from milviz.experiment import design
from milviz.experiment.controls import FORM_COLUMN, changed
from milviz.experiment.dataset import Dataset
from milviz.experiment.design import Setup, form_of, two_classes
from milviz.io.spreadsheet import safe_csv, unescape
from milviz.models.methods import AUTO, REGRESSORS
from milviz.models.miki import MIKI
from milviz.models.miki.checks import check_settings

Cell: TypeAlias = tuple[str, int]  # a value as text, and a seed
Figures: TypeAlias = dict[str, dict[str, float]]  # by a method's key, then by measure
Results: TypeAlias = dict[Cell, Figures]

ADAPTED, UNADAPTED, GAIN = "MIKI", "unadapted", "gain"
GAIN_TITLE = "gain from adaptation"
WITHOUT_ANSWERS = "No method gets your answers here, so no bag is left out of the figures."


@dataclass(frozen=True, eq=False)
class Batch(ABC):
    """A subclass says what is ``varied``, which cells there are, and how one is measured.

    It is about MIKI and the baselines, whichever method the setup names. None gets an answer.
    In a cell, MIKI's forms are measured together and each baseline alone, so that a baseline can
    be added later. A figure that could not be measured is NaN. A batch of another ``edition``
    than this code's only shows results.
    """

    FORMS: ClassVar[dict[str, str]]  # of MIKI: key → title
    CHOICES: ClassVar[Collection[str]] = BASELINES

    dataset: Dataset
    setup: Setup
    varied: str
    baselines: tuple[str, ...] = field(default=(), kw_only=True)
    edition: str = field(default=EDITION, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "setup", self.setup.with_method("MIKI").untaught())
        for name in self.baselines:
            check_choice("A baseline" if self.FORMS else "A method", name, self.CHOICES)
        if self.FORMS and design.predicted_outcome(self.dataset, self.setup):
            able = tuple(key for key in self.baselines if key in REGRESSORS)
            object.__setattr__(self, "baselines", able)

    @property
    @abstractmethod
    def cells(self) -> list[Cell]: ...

    @property
    @abstractmethod
    def columns(self) -> dict[str, tuple[str, str]]:
        """A heading of the table → the keys of its figure."""

    @property
    @abstractmethod
    def common_setup(self) -> Setup:
        """The same for any two batches whose cells mean the same."""

    def prepare(self) -> None:  # noqa: B027
        """Work that all cells share, done before they are sent to other processes."""

    @abstractmethod
    def setup_of(self, cell: Cell) -> Setup: ...

    @abstractmethod
    def measure(self, cell: Cell, keys: Collection[str]) -> Figures:
        """The baselines among ``keys``, and all of MIKI's forms if `ADAPTED` is."""

    def compared(self, split: Split, setup: Setup, keys: Collection[str]) -> Comparison:
        """The baselines among ``keys`` that can run on these bags, with no fit of MIKI."""
        target = self.target
        if not target.outcome:
            split, positive = two_classes(split, self.dataset, setup)
            target = target_among(np.unique(np.asarray(split.train.labels)).tolist(), positive)
        test = split.test
        settings, methods = MIKI(**setup.settings).get_params(), []
        for key in filter(BASELINES.__contains__, keys):
            with suppress(InputError, MemoryError):
                methods.append(fit_baseline(key, split, target, settings)[0])
        labels = tuple(map(str, target.labels))
        return Comparison(tuple(methods), test.ids, target.truth(test), test.groups, labels)

    @cached_property
    def target(self) -> Target:
        return planned_target(self.dataset, self.setup)

    @staticmethod
    def check(setup: Setup) -> None:
        model = MIKI(**setup.settings)
        check_settings(model)
        check_choice("scaling", model.scaling, SCALINGS)

    @property
    def titles(self) -> dict[str, str]:
        """Of each method, by its key."""
        titles = {key: each.title for key, each in self.target.METHODS.items()}
        forms = self.FORMS if "MIKI" in titles else {ADAPTED: titles[AUTO]}
        return forms | {key: titles[key] for key in BASELINES if key in self.baselines}

    @property
    def is_earlier(self) -> bool:
        return self.edition != EDITION

    def marked(self, title: str) -> str:
        return f"{title} (an earlier version of milviz)" if self.is_earlier else title

    @cached_property
    def subject(self) -> str:
        """All that a figure depends on, besides its cell, its method and the edition."""
        setup = self.common_setup
        given = changed(setup.settings).items()
        settings = sorted((name, str(value).removesuffix(".0")) for name, value in given)
        return _digest(self.dataset.fingerprint, replace(setup, settings={}), settings, self.varied)

    @property
    def fingerprint(self) -> str:
        return _digest(self.subject, self.edition)

    @property
    def wanted(self) -> tuple[str, ...]:
        """The keys to measure in every cell."""
        return tuple(dict.fromkeys((ADAPTED, *self.baselines)))

    def missing(self, done: Results) -> dict[Cell, list[str]]:
        """The cells that lack something, and the keys to measure there."""
        wanted = self.wanted
        lacking = {cell: [k for k in wanted if k not in done.get(cell, ())] for cell in self.cells}
        return {cell: keys for cell, keys in lacking.items() if keys}

    def as_far_as(self, done: Results) -> Self:
        """Without the baselines that some begun cell lacks, so that all means are of like cells."""
        lacking = {key for cell, keys in self.missing(done).items() if cell in done for key in keys}
        kept = tuple(key for key in self.baselines if key not in lacking)
        return replace(self, baselines=kept) if lacking else self

    def run(
        self,
        done: Results,
        *,
        record: Callable[[Cell, Figures], None] | None = None,
        progress: Progress = silent,
    ) -> Results:
        """Add what is `missing` to ``done`` as each cell ends, so that a stop loses none.

        The fits run on the active joblib backend.
        """
        assert not self.is_earlier, "results of two editions must not mix"
        cells = self.cells

        def report() -> None:
            n_done = len(cells) - len(self.missing(done))
            progress(n_done / len(cells), f"{n_done:,} of {counted(len(cells), 'run')} done")

        def take(result: tuple[Cell, Figures]) -> None:
            cell, figures = result[0], result[1] | done.get(result[0], {})
            if record:
                record(cell, figures)
            done[cell] = figures
            report()

        report()
        if missing := self.missing(done):
            self.prepare()
            for_each_result(
                map(delayed(self._task), missing, missing.values()), take, ordered=False
            )
        return done

    def table(self, done: Results) -> pd.DataFrame:
        """A row for each of this batch's cells that is done, in their order."""
        rows, columns = [], self.columns.values()
        for cell in filter(done.__contains__, self.cells):
            figures = (done[cell][key][measure] for key, measure in columns)
            form = self.marked(form_of(self.setup_of(cell)))
            rows.append((self.varied, *cell, *figures, self.fingerprint, form))
        names = ["varied", "value", "seed", *self.columns, "fingerprint", FORM_COLUMN]
        return pd.DataFrame(rows, columns=names)

    def figures_of(self, row: dict[str, float]) -> Figures:
        """From a row of the `table`, by heading."""
        figures: Figures = {}
        for heading, (key, measure) in self.columns.items():
            figures.setdefault(key, {})[measure] = row[heading]
        return figures

    def resume(self, path: Path) -> Results:
        """The results that the file holds, which is made if it is new. Any other is left alone."""
        header = safe_csv(self.table({}))
        content = path.read_bytes() if path.exists() else b""
        if header.startswith(content):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(header)
            return {}
        if not content.startswith(b"varied,value,seed,"):
            raise InputError(f"{path} exists and is not a sweep's file. Choose another name.")
        foreign = InputError(
            f"{path} holds runs of other data or settings, or from another version of milviz. "
            "Choose another name, or delete it."
        )
        if content.splitlines()[0] != header.strip():
            raise foreign
        whole = content[: content.rfind(b"\n") + 1]  # an interruption can cut the last row
        rows, done = csv.reader(io.StringIO(whole.decode(errors="replace"), newline="")), {}
        next(rows)
        for row in filter(None, rows):
            try:
                _, value, seed, *figures, fingerprint, _ = row
                numbers = [float(figure or "nan") for figure in figures]
                by_heading = dict(zip(self.columns, numbers, strict=True))
                done[unescape(value), int(seed)] = self.figures_of(by_heading)
            except ValueError:
                damage = f"Line {rows.line_num} of {path} is damaged. Delete it to go on."
                raise InputError(damage) from None
            if fingerprint != self.fingerprint:
                raise foreign
        os.truncate(path, len(whole))
        return done

    def append(self, path: Path, cell: Cell, figures: Figures) -> None:
        with path.open("ab") as file:
            file.write(safe_csv(self.table({cell: figures}), header=False))
            file.flush()
            os.fsync(file.fileno())

    def _task(self, cell: Cell, keys: list[str]) -> tuple[Cell, Figures]:
        blank = self.figures_of(dict.fromkeys(self.columns, np.nan))
        try:
            found = self.measure(cell, keys)
        except InputError as error:
            raise InputError(f"At {self.varied} {cell[0]}: {error}") from None
        return cell, {key: blank[key] | found.get(key, {}) for key in (*keys, *found)}


def _digest(*content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]
