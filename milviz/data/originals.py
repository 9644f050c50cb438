"""What a bag was made from, and how: enough to show a result on it, and to encode more."""

from dataclasses import dataclass, field

from milviz._utils.arrays import Array
from milviz.data.pieces import Location


@dataclass(frozen=True)
class Encoder:
    """How raw files became features. Bags are comparable only if their encoders are equal.

    Attributes
    ----------
    weights : the SHA-256 of a pretrained model's weights; empty for the other encoders.
    patch_size, overlap : for images, a patch's side in pixels and the share of it that overlaps.
    levels : black and white of the images that have more than 8 bits, if there are any.
    is_rounded : those are rounded to 8 bits, as they were for runs that were saved earlier.
    model_folder : where the user keeps the model, if it was not downloaded.
    mpp : for slides, the microns that a pixel of a patch spans.
    """

    name: str
    weights: str = ""
    patch_size: int | None = None
    overlap: float = 0.0
    levels: tuple[float, float] | None = field(default=None, compare=False)
    model_folder: str | None = field(default=None, compare=False)
    is_rounded: bool = field(default=False, compare=False)
    mpp: float | None = None

    def __str__(self) -> str:
        said = self.name + (f" (weights {self.weights[:8]})" if self.weights else "")
        if self.patch_size is None:
            return said
        overlap = f" that overlap by {self.overlap:.0%}" if self.overlap else ""
        scale = f" at {self.mpp:g} µm a pixel" if self.mpp else ""
        return f"{said} on patches of {self.patch_size} pixels{scale}{overlap}"


@dataclass(frozen=True)
class Tiling:
    """What files of features say of their slide, for the slide itself to complete or contradict.

    Attributes
    ----------
    size, mpp : its width and height, and the microns that one of its pixels spans.
    came_in_microns : the coordinates did, and were divided by ``mpp`` if that is known.
    level, level_side : the patches' level and their side there, if its reduction is not stated.
    centred_microns : the side of patches that were placed by their centres.
    """

    size: tuple[float, float] | None = None
    mpp: float | None = None
    came_in_microns: bool = False
    level: int = 0
    level_side: float | None = None
    centred_microns: float | None = None
    has_unknown_units: bool = False


@dataclass(frozen=True)
class OnSlide:
    """A bag's slide. In its pixels, a patch's corner is at ``coordinates * scale + shift``.

    ``size``, ``bounds`` and ``mpp`` are those of `io.slide.Slide`.
    """

    location: Location
    size: tuple[int, int]
    bounds: tuple[int, int, int, int]
    mpp: float | None
    patch: tuple[float, float]
    scale: float = 1.0
    shift: float = 0.0


@dataclass(frozen=True, eq=False)
class Photograph:
    """The image that a bag's coordinates refer to. They are its patches' top left corners.

    Attributes
    ----------
    size, patch : (width, height) of the whole image and of one patch, in the coordinates' units.
    picture, mask : the bytes of a JPEG and of a PNG, reduced to a bounded size; or None.
    in_microns : the units are microns, since the size of the slide's pixels is unknown.
    """

    size: tuple[float, float]
    patch: tuple[float, float]
    picture: Array | None = None
    mask: Array | None = None
    in_microns: bool = False
    tiling: Tiling = Tiling()
    slide: OnSlide | None = None


@dataclass(frozen=True, eq=False)
class Document:
    """A bag's whole text. Sentence i is ``text[spans[i][0]:spans[i][1]]``."""

    text: str
    spans: list[list[int]]
