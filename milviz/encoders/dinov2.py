"""Patches as the mean of the DINOv2 tokens that they cover.

The image goes through the model whole, so that each token sees its surroundings, and overlap
costs nothing. It is scaled so that a patch is two tokens wide.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz.encoders.patches import Grid, coverage
from milviz.encoders.vision import VisionModel

MAX_TOKENS = 64  # along a side, at once: attention grows with the square of their number


class DINOv2:
    """It follows the folder's configuration: the tokens' size, registers, and colour scaling."""

    def __init__(self, folder: Path) -> None:
        self.vision = VisionModel(folder, "dinov2")
        self.token = self.vision.model.config.patch_size

    def __call__(self, image: Image.Image, grid: Grid, patch_size: int) -> Array:
        across, down = (max(1, round(2 * n / patch_size)) for n in image.size)
        pixels = np.asarray(image.resize((across * self.token, down * self.token)))
        columns, rows = _spans(across, self.token), _spans(down, self.token)
        tokens = np.block([[self._tokens(pixels[ys, xs]) for xs in columns] for ys in rows])
        in_x = coverage(grid.xs, grid.patch[0], np.linspace(0, image.width, across + 1))
        in_y = coverage(grid.ys, grid.patch[1], np.linspace(0, image.height, down + 1))
        return (in_y @ tokens @ in_x.T).reshape(len(tokens), -1).T

    def _tokens(self, pixels: Array) -> Array:
        """(features, down, across), without the class token and the registers that come first."""
        down, across = (n // self.token for n in pixels.shape[:2])
        states = self.vision.output(pixels[None]).last_hidden_state
        return states[0, -down * across :].cpu().numpy().T.reshape(-1, down, across)


def _spans(n_tokens: int, token: int) -> list[slice]:
    parts = np.array_split(np.arange(n_tokens), -(-n_tokens // MAX_TOKENS))
    return [slice(part[0] * token, (part[-1] + 1) * token) for part in parts]
