"""What encoding some slides would take: their tissue, their patches, and the time."""

import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import delayed
from PIL.PngImagePlugin import PngInfo

from milviz._utils.arrays import Array
from milviz._utils.cluster import for_each_result
from milviz._utils.errors import InputError, listing
from milviz._utils.places import writing_to
from milviz._utils.progress import Progress
from milviz._utils.words import counted
from milviz.data.bags import Bags
from milviz.encoders.folders import rows_of_files
from milviz.encoders.rows import Rows
from milviz.encoders.slide_patches import seconds_a_patch
from milviz.encoders.slide_store import Scan, Store, corners_in
from milviz.encoders.tissue import Tissue
from milviz.io import photographs
from milviz.io.contents import contents_of
from milviz.io.files import File, gather
from milviz.io.numbers import is_missing
from milviz.io.questions import Question
from milviz.io.results import result_kind
from milviz.io.roles import name_key
from milviz.io.scans import path_of
from milviz.io.slide import HOW_TO_INSTALL, MPP_RANGE, Slide, SlideError, is_installed
from milviz.io.writing import replacing

PATCH_SIZE, MPP = 224, 0.5
MAX_PATCH_SIZE = 2048
MAX_GRID = 4_000_000  # squares on one slide, with tissue or without
_USUAL: dict[Any, list[str]] = {10 / power: [f"Scanned at {power}×"] for power in (40, 20, 10)}


def slide_rows(source: Any, options: Mapping[str, Any], like: Bags | None) -> Rows:
    """A row for each slide."""
    contents = contents_of(source, options, "slides")
    if not contents.items:
        names = listing(file.name for file in gather(source))
        raise InputError(f"There is no slide that OpenSlide reads among {names}.")
    if not is_installed():
        raise InputError(HOW_TO_INSTALL)
    rows = rows_of_files(contents, options, like)
    if rows.bags is not None and len(rows.bags) < len(rows.files):
        twice = rows.bags.ids[rows.bags.sizes > 1][0]
        raise InputError(
            f"A bag is one slide, but bag {twice} has several. A patient's slides stay together "
            "as a group (group=, --group)."
        )
    return rows


def checked_mpp(name: str, value: Any) -> float:
    if isinstance(value, int | float | np.number) and MPP_RANGE[0] <= value <= MPP_RANGE[1]:
        return float(value)
    low, high = MPP_RANGE
    raise InputError(
        f"{name} is the microns that a pixel spans, from {low:g} to {high:g}, not {value!r}."
    )


@dataclass(frozen=True, eq=False)
class Cut:
    """One slide's patches. ``size``, ``side`` and ``corners`` are in its pixels at full size.

    Attributes
    ----------
    picture, outline : as `kept_picture` gives them: the slide, and the same with its tissue.
    stored : its file of features, if there is one already.
    """

    scan: Scan
    size: tuple[int, int]
    bounds: tuple[int, int, int, int]
    side: int
    corners: Array
    picture: Array
    outline: Array
    stored: Path | None


@dataclass(frozen=True, eq=False)
class SlidePlan:
    """``cuts`` and ``left_out``, which says why, have each slide by its bag's id."""

    store: Store
    cuts: dict[str, Cut]
    left_out: dict[str, str]

    @classmethod
    def of(
        cls, rows: Rows, store: Store, slide_mpp: float | None, progress: Progress
    ) -> "SlidePlan":
        plan = cls(store, {}, {})
        scans = _scans(rows, slide_mpp, plan.left_out)
        names = iter(scans)

        def take(cut: Cut | str) -> None:
            name = next(names)
            if isinstance(cut, str):
                plan.left_out[name] = cut
            else:
                plan.cuts[name] = cut
            progress((len(plan.cuts) + len(plan.left_out)) / len(rows.files), "Finding the tissue")

        progress(0, "Finding the tissue")
        for_each_result((delayed(_cut)(scan, store) for scan in scans.values()), take, ordered=True)
        plan.check_some_are_left()
        return plan

    def check_some_are_left(self) -> None:
        if self.cuts.keys() <= self.left_out.keys():
            raise InputError(" ".join(["No slide can be used.", *[*self.left_out.values()][:3]]))

    @property
    def waiting(self) -> dict[str, Cut]:
        return {name: cut for name, cut in self.cuts.items() if cut.stored is None}

    @property
    def n_waiting(self) -> int:
        return sum(len(cut.corners) for cut in self.waiting.values())

    @property
    def found(self) -> str:
        n_patches = sum(len(cut.corners) for cut in self.cuts.values())
        patches = f"{self.store.encoder.patch_size} pixels at {self.store.encoder.mpp:g} µm a pixel"
        slides, made = counted(len(self.cuts), "slide"), counted(n_patches, "patch", "patches")
        return f"The tissue of {slides} makes {made} of {patches}."

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{why} {repr(name) if '/' in name else 'It'} is left out."
            for name, why in self.left_out.items()
        ]
        wanted = self.store.encoder.mpp or MPP
        if coarse := [name for name, cut in self.cuts.items() if cut.scan.mpp > 1.2 * wanted]:
            notes.append(
                f"These slides have less detail than {wanted:g} µm a pixel, so their patches are "
                f"enlarged: {listing(coarse, 4)}."
            )
        return notes + self.store.notes

    def by(self, store: Store) -> "SlidePlan":
        """The same patches, for another encoder."""
        cuts = {name: replace(cut, stored=store.found(cut.scan)) for name, cut in self.cuts.items()}
        return replace(self, store=store, cuts=cuts)

    def expected_time(self) -> str:
        """As a sentence, from a trial on a few patches."""
        n_done = len(self.cuts) - len(self.waiting)
        done = f"Encoded already: {counted(n_done, 'slide')}." * bool(n_done)
        for cut in self.waiting.values():
            with suppress(SlideError):  # the encoding itself will name it
                each = seconds_a_patch(cut.scan.path, cut.corners, cut.side, self.store)
                what = f"{done} The rest" if n_done else "It"
                return f"{what} will take {duration(each * self.n_waiting)} on this computer."
        return done

    def announcement(self) -> str:
        """What is to come, for those who have no page. It writes the pictures that it names."""
        outlines = f"Pictures of the tissue's outline are in {self._write_outlines()}"
        time = f"Encoding with {self.store.encoder.name}. {self.expected_time()}"
        return "\n".join([*self.notes, self.found, outlines, time])

    def _write_outlines(self) -> Path:
        """They are signed as results, so that no reader takes them for data."""
        folder, signature = self.store.folder / "outlines", PngInfo()
        signature.add_text("Software", "milviz")
        with writing_to(folder):
            folder.mkdir(exist_ok=True)
            for name, cut in self.waiting.items():
                path = folder / f"{'_'.join(Path(name).parts)}.png"
                if not path.exists() or result_kind(io.BytesIO(path.read_bytes())):
                    with replacing(path) as stream:
                        photographs.restored(cut.outline).save(stream, "PNG", pnginfo=signature)
        return folder


def duration(seconds: float) -> str:
    if seconds < 60:
        return "under a minute"
    count, unit = (seconds / 60, "minute") if seconds < 7200 else (seconds / 3600, "hour")
    return f"about {counted(round(count), unit)}"


def _scans(rows: Rows, slide_mpp: float | None, left_out: dict[str, str]) -> dict[str, Scan]:
    """A pixel's size is that of a column ``mpp``, else the file's, else ``slide_mpp``."""
    bags, scans, unknown = rows.described(), {}, []
    listed = next((v for k, v in bags.columns.items() if name_key(k) == "mpp"), [""] * len(bags))
    for name, file, cell in zip(bags.ids, rows.files, listed, strict=True):
        try:
            with Slide(path := path_of(file)) as slide:
                mpp = _listed_mpp(cell, file) or slide.mpp or slide_mpp
        except SlideError as error:
            left_out[name] = str(error)
            continue
        if mpp is None:
            unknown.append(file.name)
        else:
            scans[name] = Scan(path, mpp)
    if unknown:
        raise Question(
            f"How many microns does a pixel span in {listing(unknown, 3)}? No size is stated "
            "there. Give any number, or one for each slide in a column 'mpp' of the labels.",
            "slide_mpp",
            _USUAL,
        )
    return scans


def _listed_mpp(cell: Any, file: File) -> float | None:
    if is_missing(str(cell)):
        return None
    with suppress(ValueError):
        cell = float(str(cell).replace(",", "."))
    return checked_mpp(f"The mpp of {file.name}", cell)


def _cut(scan: Scan, store: Store) -> Cut | str:
    """Or why the slide is left out."""
    name, encoder = scan.path.name, store.encoder
    side = max(1, round((encoder.patch_size or 0) * (encoder.mpp or 0) / scan.mpp))
    try:
        _ = scan.state  # taken before any pixel is read, so that a later change shows
        with Slide(scan.path) as slide:
            if (n_squares := np.prod(np.floor_divide(slide.extent, side))) > MAX_GRID:
                raise InputError(
                    f"{name} has room for {n_squares:,} patches; the limit is {MAX_GRID:,}. Choose "
                    "larger patches, or more microns a pixel (patch_size=, --patch-size)."
                )
            stored = store.found(scan)
            tissue = Tissue.under(corners_in(stored), side) if stored else Tissue.of(slide)
            thumbnail = slide.thumbnail(photographs.MAX_KEPT_SIDE)
        if not len(corners := tissue.corners(side)):
            return f"{name} has no tissue that would make a patch."
        pictures = thumbnail, tissue.outlined(thumbnail, slide.size)
        picture, outline = map(photographs.kept_picture, pictures)
        return Cut(scan, slide.size, slide.bounds, side, corners, picture, outline, stored)
    except SlideError as error:
        return str(error)
    except OSError as error:
        return f"{name} cannot be read: {error.strerror}."
