"""Patches as the mean of the DINOv2 tokens that they cover.

The image goes through the model whole, so that each token sees its surroundings, and overlap
costs nothing. It is scaled so that a patch is two tokens wide.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz.encoders.patches import BASE_PATCH, Grid

TOKEN = 14  # pixels
MAX_TOKENS = 64  # along a side, at once: attention grows with the square of their number
_MEAN, _SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], dtype=np.float32)


class DINOv2:
    def __init__(self, folder: Path) -> None:
        from transformers import Dinov2Model
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        self.model = Dinov2Model.from_pretrained(folder, use_safetensors=True).eval()

    def __call__(self, image: Image.Image, grid: Grid, patch_size: int) -> Array:
        across, down = (max(1, round(n * BASE_PATCH / patch_size / TOKEN)) for n in image.size)
        pixels = np.asarray(image.resize((across * TOKEN, down * TOKEN)), dtype=np.float32)
        pixels = ((pixels / 255 - _MEAN) / _SPREAD).transpose(2, 0, 1)
        tokens = np.block(
            [[self._tokens(pixels[:, ys, xs]) for xs in _spans(across)] for ys in _spans(down)]
        )
        in_x = _coverage(grid.xs, grid.patch[0], np.linspace(0, image.width, across + 1))
        in_y = _coverage(grid.ys, grid.patch[1], np.linspace(0, image.height, down + 1))
        return (in_y @ tokens @ in_x.T).reshape(len(tokens), -1).T

    def _tokens(self, pixels: Array) -> Array:
        """(features, down, across)"""
        import torch

        with torch.inference_mode():
            states = self.model(torch.from_numpy(pixels[None].copy())).last_hidden_state
        return states[0, 1:].numpy().T.reshape(-1, *(n // TOKEN for n in pixels.shape[1:]))


def _spans(n_tokens: int) -> list[slice]:
    parts = np.array_split(np.arange(n_tokens), -(-n_tokens // MAX_TOKENS))
    return [slice(part[0] * TOKEN, (part[-1] + 1) * TOKEN) for part in parts]


def _coverage(starts: Array, side: int, edges: Array) -> Array:
    """(patches, tokens) along one axis: the share of each patch that each token covers."""
    return np.diff(np.clip(edges, starts[:, None], starts[:, None] + side), axis=1) / side
