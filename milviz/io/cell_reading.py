"""How single cells were read, so that new files are read the same way."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CellReading:
    """The choices that `read_bags` took, whether the user made them or not.

    Attributes
    ----------
    layer, layers : the matrix of an AnnData file that was read, and all that it has. Empty for FCS.
    scale : what the stored values were, such as "raw counts"; empty if that cannot be told.
    axes : a checksum of the loadings, if the layer is principal components and the file has them.
    """

    layer: str
    layers: tuple[str, ...]
    transform: str
    compensate: bool
    scale: str
    axes: str
