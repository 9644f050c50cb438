"""A run as one file: a zip of ``run.json`` and NumPy arrays, with no pickle."""

import io
import json
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz._utils.memory import require_memory
from milviz._utils.places import writing_to
from milviz.experiment.outcome_run import OutcomeRun
from milviz.experiment.run import Run
from milviz.experiment.several import SeveralClassRun
from milviz.export.derived import with_derived, without_derived
from milviz.export.encoding import Encoder, NewerFile, build, read_records
from milviz.export.references import Finder, Unread, finder, restorer, rewriter, sets_of
from milviz.export.schema import VERSION
from milviz.export.schema.earlier import completed
from milviz.export.schema.findings import SAVED_FINDINGS
from milviz.export.scored_cells import write_scored_copy
from milviz.io.slide_links import link_folder
from milviz.io.writing import check_replaceable, replacing

FORMAT, SUFFIX = "milviz run", ".milviz"
_MANIFEST = "run.json"
_LARGEST_COMPRESSED = 2**24  # bytes; larger arrays are mostly measurements, slow to squeeze


class SavableRun(Run):
    """What `milviz.fit_run` and `milviz.load_run` give. A `Run` itself knows nothing of files."""

    @classmethod
    def of(cls, run: Run) -> "SavableRun":
        kinds = {SeveralClassRun: _SavableClasses, OutcomeRun: _SavableOutcome, Run: SavableRun}
        kind = next(kinds[base] for base in kinds if isinstance(run, base))
        return kind(**{part.name: getattr(run, part.name) for part in fields(run)})

    def save(self, path: str | Path, *, features: str = "auto") -> None:
        """Write one file that `milviz.load_run` opens. It replaces only another saved run.

        ``features`` go "inside" it, or stay in each bag's own file with a "reference" to it. By
        default only those of large data, such as whole slides, stay where they are.
        """
        check_replaceable(
            Path(path), lambda p: zipfile.is_zipfile(p) and is_saved_run(p), "a saved run"
        )
        save_run(self, path, features)

    def write_h5ad(self, source: str | Path, path: str | Path) -> None:
        """Copy an AnnData file to ``path``, which must be new, with its cells' scores in obs."""
        write_scored_copy(self, source, Path(path), {})


class _SavableClasses(SavableRun, SeveralClassRun):
    pass


class _SavableOutcome(SavableRun, OutcomeRun):
    pass


def save_run(run: Run, path: str | Path, features: str = "auto") -> None:
    with writing_to(path), replacing(Path(path)) as stream:
        write_run(run, stream, features)


def run_bytes(run: Run, features: str = "auto") -> bytes:
    if features == "inside":
        size = sum(bags.instances.nbytes for bags in run.split.sides.values() if bags.is_lazy)
        require_memory(3 * size, "A download with the features", "Save them by reference.")
    stream = io.BytesIO()
    write_run(run, stream, features)
    return stream.getvalue()


def load_run(
    source: str | Path | IO[bytes],
    *,
    may_read: Callable[[Path], bool] | None = None,
    slides: str | Path | None = None,
) -> SavableRun:
    """Open a saved run, with no refit.

    The features and slides that it refers to are read when needed, if ``may_read`` allows it: by
    default all of them for a run given by its path, and none for an open file, as an upload is.
    ``slides`` is a folder to find its slides in. A warning names any that cannot be used.
    """
    find = finder(Path(source) if isinstance(source, str | Path) else None, may_read)
    name = repr(Path(getattr(source, "name", "") or "the file").name)
    if isinstance(source, str | Path):
        name = repr(str(source))
        if not Path(source).is_file():
            raise InputError(f"There is no file {name}.")
    try:
        with zipfile.ZipFile(source) as archive:
            run = SavableRun.of(_read(archive, name, find))
    except NewerFile as unknown:
        raise InputError(
            f"{name} was saved by a newer milviz: it has {unknown}, which this one does not know. "
            "Upgrade milviz to open it."
        ) from None
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail in any way
        cause = "it is cut short, or not a saved run" if "not a zip" in str(error) else error
        raise InputError(f"{name} is damaged and cannot be opened as a run: {cause}.") from None
    for note in () if slides is None else link_folder(sets_of(run), slides, may_read):
        warnings.warn(note, stacklevel=2)
    return run


def is_saved_run(path: str | Path) -> bool:
    """By its structure; by its name only where it is too damaged to have one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return Path(path).suffix == SUFFIX


def write_run(run: Run, stream: IO[bytes], features: str = "auto") -> None:
    write_parts(*parts_of(run, features), stream)


def parts_of(run: Run, features: str = "auto") -> tuple[bytes, list[Any]]:
    """What its file holds: the manifest, and the arrays. Of a view, the whole run is saved."""
    run = run.whole
    rewrite, sets = rewriter(run, features), (run.dataset.bags, *run.split.sides.values())
    if features != "reference" and not any(bags and bags.is_lazy for bags in sets):
        rewrite = partial(without_derived, run)
    encoder = Encoder(rewrite)
    root = encoder.encode(run.with_findings(lambda name: name in SAVED_FINDINGS))
    manifest = {"format": FORMAT, "version": VERSION, "run": root, "objects": encoder.objects}
    return json.dumps(manifest, allow_nan=False).encode(), encoder.arrays


def write_parts(manifest: bytes, arrays: list[Any], stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, manifest)
        for index, array in enumerate(arrays):
            name = f"arrays/{index}.npy"
            entry = name if _is_worth_squeezing(array) else zipfile.ZipInfo(name)  # not compressed
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def _is_worth_squeezing(array: Any) -> bool:
    """Measurements in single precision take long, and hardly shrink."""
    if isinstance(array, Unread) or array.dtype == np.float32:
        return False
    is_positions = array.shape[1:] == (2,)
    return array.nbytes <= _LARGEST_COMPRESSED or array.dtype.kind != "f" or is_positions


def _read(archive: zipfile.ZipFile, name: str, find: Finder) -> Run:
    if _MANIFEST not in archive.namelist():
        raise InputError(f"{name} is not a saved run: it has no {_MANIFEST}.")
    unpacked = sum(entry.file_size for entry in archive.infolist())
    unpacked += 8 * archive.getinfo(_MANIFEST).file_size  # text grows as it is parsed
    require_memory(unpacked, f"Opening {name}", "Open it on a larger machine.")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != FORMAT:
        raise InputError(f"{name} is not a saved run.")
    if manifest["version"] > VERSION:
        raise NewerFile(f"format {manifest['version']}")

    def array(index: int) -> Array:
        with archive.open(f"arrays/{index}.npy") as member:
            values = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # the checksum is tested at the end
            return values

    restored = restorer(find)
    run = build(read_records(manifest, array), {}, lambda value: restored(with_derived(value)))
    if unknown := run.setup.settings.keys() - run.settings:
        raise NewerFile(f"the setting {listing(sorted(unknown))}")
    _check_whole(run)
    return completed(run)


def _check_whole(run: Any) -> None:
    """The parts must describe the same bags, and the model must still work."""
    n_bags = len(run.train) + len(run.test)
    n_rows = run.split.n_rows
    if (len(run.contributions), len(run.positiveness)) != (n_bags, n_rows):
        raise ValueError("its results do not match its bags")
    if run.offers("new bags") and not run.test.is_lazy:  # files of features may be absent
        run.scores_of(run.test[:1])
