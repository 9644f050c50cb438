"""A file of features for each slide, as CLAM and TRIDENT lay them out."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError
from milviz._utils.places import cause_of, writing_to
from milviz.data.originals import Encoder
from milviz.encoders.cache import MAX_CACHE_BYTES, cache_folder
from milviz.io.limits import megabytes
from milviz.io.scans import parts_of, passing_folder
from milviz.io.writing import replacing

_RECIPE = 1  # raise it when the same slide and settings come to give other features
_STAMP = "milviz_stamp"


def own_folder() -> Path:
    """In the cache, or where that cannot be written, in a folder that passes."""
    with suppress(OSError):
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        (folder := cache_folder() / "slides").mkdir(exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder.resolve()
    return passing_folder()


def is_own(path: str | Path) -> bool:
    """Whether milviz itself put a slide there: an upload's copy, or one of the sample."""
    folders = passing_folder(), cache_folder().resolve() / "slides" / "sample"
    return any(map(Path(path).resolve().is_relative_to, folders))


@dataclass(frozen=True, eq=False)
class Scan:
    """One slide's files, and the microns that its pixel spans."""

    path: Path
    mpp: float

    @property
    def place(self) -> str:
        """The same by whichever link or spelling it is reached."""
        return str(self.path.resolve())

    @cached_property
    def state(self) -> list[list[int]]:
        """It differs after any write, and also after a mere copy."""
        found = map(os.stat, parts_of(self.path))
        return [[each.st_size, each.st_mtime_ns, each.st_ctime_ns] for each in found]

    @cached_property
    def checksum(self) -> str:
        digest: Any = xxh3_128()
        for part in parts_of(self.path):
            with part.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
        return digest.hexdigest()


@dataclass(frozen=True)
class Store:
    """A folder for one encoder and its settings. Each file is stamped with what it was made of."""

    folder: Path
    encoder: Encoder
    settings: str

    @classmethod
    def of(cls, top: str | Path | None, encoder: Encoder) -> "Store":
        """A model's folder also says how it scales colours, which its weights do not tell."""
        model = encoder.model_folder
        files = sorted(Path(model).glob("*config.json")) if model else []
        made_by = _RECIPE, encoder.name, encoder.weights, encoder.patch_size, encoder.mpp
        spelt = repr((made_by, *map(Path.read_bytes, files)))
        settings = hashlib.sha256(spelt.encode()).hexdigest()
        name = f"{encoder.name}_{encoder.patch_size}px_{encoder.mpp:g}mpp_{settings[:6]}"
        top = own_folder() if top is None else Path(top).expanduser().absolute()
        return cls(top / name, encoder, settings)

    @property
    def notes(self) -> list[str]:
        """Unlike the rest of the cache, these files stay, since saved runs refer to them."""
        size, top = 0, cache_folder().resolve() / "slides"
        for path in top.glob("*/h5_files/*.h5") if self.folder.parent == top else ():
            with suppress(OSError):
                size += path.stat().st_size
        said = f"Features of slides take {megabytes(size)} in {top}, and milviz never removes them."
        return [f"{said} Delete those that no saved run needs."] * (size > MAX_CACHE_BYTES)

    def check_writable(self) -> None:
        """Before the long work."""
        try:
            (folder := self.folder / "h5_files").mkdir(parents=True, exist_ok=True)
            cause = "" if os.access(folder, os.W_OK) else "you have no permission"
        except OSError as error:
            cause = cause_of(error)
        if cause:
            raise InputError(
                f"{self.folder} cannot be written: {cause}. Choose another folder for the "
                "features (feature_folder=, --feature-folder)."
            )

    def found(self, scan: Scan) -> Path | None:
        """The file that was made of this very slide, with these settings."""
        for path, stamp in self._named_after(scan):
            if stamp.get("settings") == [self.settings, scan.mpp] and _is_of(scan, stamp):
                return path
        return None

    def write(
        self, scan: Scan, size: tuple[int, int], side: int, corners: Array, features: Array
    ) -> Path:
        """Whole or not at all. It replaces only an earlier file of milviz's for the same slide."""
        import h5py

        stamp = {
            "slide": scan.place,
            "state": scan.state,
            "checksum": scan.checksum,
            "settings": [self.settings, scan.mpp],
            "content": _digest(corners, features),
        }
        earlier = (path for path, its in self._named_after(scan) if its.get("slide") == scan.place)
        free = (path for path in self._names(scan) if not os.path.lexists(path))
        path = next(itertools.chain(earlier, free))
        with writing_to(path), replacing(path) as stream, h5py.File(stream, "w") as file:
            file.create_dataset("features", data=features)
            file["features"].attrs.update(encoder=self.encoder.name, name=scan.path.stem)
            file.create_dataset("coords", data=corners).attrs.update(
                name=scan.path.stem,
                patch_size=self.encoder.patch_size,
                patch_size_level0=side,
                level0_magnification=10 / scan.mpp,
                target_magnification=10 / (self.encoder.mpp or 1),
                level0_width=size[0],
                level0_height=size[1],
                overlap=0,
                mpp=scan.mpp,
            )
            file.attrs[_STAMP] = json.dumps(stamp)
        return path

    def _names(self, scan: Scan) -> Iterator[Path]:
        for copy in itertools.count(1):
            yield self.folder / "h5_files" / f"{scan.path.stem}{f' ({copy})' * (copy > 1)}.h5"

    def _named_after(self, scan: Scan) -> Iterator[tuple[Path, dict[str, Any]]]:
        for path in itertools.takewhile(os.path.lexists, self._names(scan)):
            yield path, _stamp(path)


def _is_of(scan: Scan, stamp: dict[str, Any]) -> bool:
    """A slide that was touched, or has moved, is known by its content."""
    if stamp["slide"] != scan.place and os.path.lexists(stamp["slide"]):
        return False
    is_untouched = (stamp["slide"], stamp["state"]) == (scan.place, scan.state)
    return is_untouched or stamp["checksum"] == scan.checksum


def corners_in(path: Path) -> Array:
    with _opened(path) as file:
        return file["coords"][...]


def _stamp(path: Path) -> dict[str, Any]:
    """Empty for a file that is not milviz's, or was damaged or changed since."""
    with suppress(OSError, KeyError, ValueError), _opened(path) as file:
        stamp = json.loads(file.attrs[_STAMP])
        is_whole = stamp["content"] == _digest(file["coords"][...], file["features"][...])
        return stamp if is_whole else {}
    return {}


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    with path.open("rb") as stream, h5py.File(stream) as file:  # so that HDF5 takes no lock
        yield file


def _digest(corners: Array, features: Array) -> str:
    return xxh3_128(corners.tobytes() + features.tobytes()).hexdigest()
