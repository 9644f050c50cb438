"""Many runs of one data set: in parallel, and resumable from a CSV file that gains a row a run."""

import csv
import hashlib
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from joblib import delayed

import milviz
from milviz._utils.cluster import for_each_result
from milviz._utils.errors import InputError, check_choice
from milviz._utils.progress import Progress, silent
from milviz._utils.words import counted
from milviz.analysis.baselines import BASELINES
from milviz.data.features import SCALINGS
from milviz.experiment.controls import FORM_COLUMN
from milviz.experiment.design import Dataset, Setup, form_of
from milviz.io.spreadsheet import safe_csv, unescape
from milviz.models.miki import MIKI
from milviz.models.miki.checks import check_settings

Cell: TypeAlias = tuple[str, int]  # a value as text, and a seed
Figures: TypeAlias = dict[str, float]  # by column; one that could not be measured is NaN
Results: TypeAlias = dict[Cell, Figures]


@dataclass(frozen=True, eq=False)
class Batch(ABC):
    """A subclass says what is ``varied``, which cells there are, and how one is measured."""

    dataset: Dataset
    setup: Setup
    varied: str
    baselines: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        for name in self.baselines:
            check_choice("A baseline", name, BASELINES)

    @property
    @abstractmethod
    def cells(self) -> list[Cell]: ...

    @property
    @abstractmethod
    def columns(self) -> list[str]: ...

    @property
    @abstractmethod
    def common_setup(self) -> Setup:
        """The same for any two batches whose cells mean the same."""

    def prepare(self) -> None:  # noqa: B027
        """Work that all cells share, done before they are sent to other processes."""

    @abstractmethod
    def setup_of(self, cell: Cell) -> Setup: ...

    @abstractmethod
    def measure(self, cell: Cell) -> Figures: ...

    @staticmethod
    def check(setup: Setup) -> None:
        model = MIKI(**setup.settings)
        check_settings(model)
        check_choice("scaling", model.scaling, SCALINGS)

    @property
    def baseline_titles(self) -> list[str]:
        return [baseline.title for key, baseline in BASELINES.items() if key in self.baselines]

    @cached_property
    def fingerprint(self) -> str:
        """All that a cell's figures depend on, besides its own value and seed."""
        setup, data = self.common_setup, self.dataset.fingerprint
        given = MIKI(**setup.settings).get_params()
        settings = sorted((name, str(value).removesuffix(".0")) for name, value in given.items())
        content = (data, replace(setup, settings={}), settings, self.varied, self.columns)
        return hashlib.sha256(f"{milviz.__version__}{content}".encode()).hexdigest()[:16]

    def run(
        self,
        done: Results,
        *,
        record: Callable[[Cell, Figures], None] | None = None,
        progress: Progress = silent,
    ) -> Results:
        """Add the missing cells to ``done`` as they end, so that a stop loses none of them.

        The fits run on the active joblib backend.
        """
        cells = self.cells

        def report() -> None:
            n_done = sum(cell in done for cell in cells)
            progress(n_done / len(cells), f"{n_done:,} of {counted(len(cells), 'run')} done")

        def take(result: tuple[Cell, Figures]) -> None:
            if record:
                record(*result)
            done[result[0]] = result[1]
            report()

        report()
        if missing := [cell for cell in cells if cell not in done]:
            self.prepare()
            for_each_result(map(delayed(self._task), missing), take, ordered=False)
        return done

    def table(self, done: Results) -> pd.DataFrame:
        """A row for each of this batch's cells that is done, in their order."""
        forms = {cell: form_of(self.setup_of(cell)) for cell in self.cells if cell in done}
        rows = [
            (self.varied, *cell, *map(done[cell].get, self.columns), self.fingerprint, form)
            for cell, form in forms.items()
        ]
        names = ["varied", "value", "seed", *self.columns, "fingerprint", FORM_COLUMN]
        return pd.DataFrame(rows, columns=names)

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
                done[unescape(value), int(seed)] = dict(zip(self.columns, numbers, strict=True))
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

    def _task(self, cell: Cell) -> tuple[Cell, Figures]:
        try:
            return cell, dict.fromkeys(self.columns, np.nan) | self.measure(cell)
        except InputError as error:
            raise InputError(f"At {self.varied} {cell[0]}: {error}") from None
