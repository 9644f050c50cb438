"""TIFFs of more than 8 bits, whose values Pillow would cut or refuse."""

import io
from dataclasses import dataclass

import numpy as np
from tifffile import EXTRASAMPLE, TiffFile, TiffPageSeries

from milviz._utils.arrays import Array

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True)
class Tiff:
    """A file's first picture, with only its header decoded. Channels may be pages, as in ImageJ."""

    file: TiffFile

    @classmethod
    def of(cls, data: bytes) -> "Tiff":
        return cls(TiffFile(io.BytesIO(data)))

    @property
    def series(self) -> TiffPageSeries:
        return self.file.series[0]

    @property
    def is_deep(self) -> bool:
        return self.series.dtype.itemsize > 1

    @property
    def size(self) -> tuple[int, int]:
        return self.series.keyframe.imagewidth, self.series.keyframe.imagelength

    @property
    def orientation(self) -> int:
        return int(self.series.keyframe.tags.valueof("Orientation", 1))

    @property
    def n_channels(self) -> int:
        """Without an alpha."""
        page = self.series.keyframe
        alphas = sum(extra != EXTRASAMPLE.UNSPECIFIED for extra in page.extrasamples)
        return self.series.sizes.get("channel", page.samplesperpixel - alphas)

    @property
    def has_more_pages(self) -> bool:
        return any(axis not in "CSYX" for axis in self.series.get_axes(squeeze=True))

    @property
    def n_bytes(self) -> int:
        return self.series.keyframe.nbytes * len(self._pages)

    @property
    def _pages(self) -> range:
        axes, page = self.series.axes, self.series.keyframe
        if "C" not in axes or page.samplesperpixel > 1:
            return range(1)
        step = int(np.prod(self.series.shape[axes.index("C") + 1 :])) // page.size
        return range(0, step * self.n_channels, step)

    def planes(self) -> Array:
        """(channels, height, width) as they are stored, and NaN where a map has no data."""
        page = self.series.keyframe
        values = self.file.asarray(key=self._pages, series=0)
        planes = np.moveaxis(values.reshape(-1, *page.shaped[2:]), -1, 1)
        planes = planes.reshape(-1, *self.size[::-1])[: self.n_channels]
        return np.where(planes == page.nodata, np.nan, planes) if page.nodata else planes
