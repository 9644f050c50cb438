"""Patches as the mean of the DINOv2 tokens that they cover.

The image goes through the model whole, so that each token sees its surroundings, and overlap
costs nothing. It is scaled so that a patch is two tokens wide.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.encoders.patches import Grid

MAX_TOKENS = 64  # along a side, at once: attention grows with the square of their number
_KINDS = ("dinov2", "dinov2_with_registers")
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


class DINOv2:
    """It follows the folder's configuration: the tokens' size, registers, and colour scaling."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel
        from transformers.utils.logging import disable_progress_bar

        config = _settings(folder / "config.json")
        if config.get("model_type") not in _KINDS or not isinstance(
            config.get("patch_size", 14), int
        ):
            raise InputError(
                f"The model in {folder} is a {config.get('model_type')!r}, and not a DINOv2 with "
                "square tokens."
            )
        disable_progress_bar()
        model, loading = AutoModel.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, trust_remote_code=False
        )
        # The library would fill what is missing with random numbers, and pass over registers.
        odd = [
            *loading["missing_keys"],
            *(k for k in loading["unexpected_keys"] if "register" in k),
        ]
        if odd := [key for key in odd if "mask_token" not in key]:
            raise InputError(
                f"The weights in {folder} do not fit its config.json: {listing(odd, 3)}."
            )
        self.model, self.token = model.float().eval(), model.config.patch_size
        self.n_leading = 1 + getattr(model.config, "num_register_tokens", 0) * (
            config["model_type"] != "dinov2"
        )
        colours = _IMAGENET | _settings(folder / "preprocessor_config.json")
        self.mean, self.spread = (np.array(colours[name], np.float32) for name in _IMAGENET)

    def __call__(self, image: Image.Image, grid: Grid, patch_size: int) -> Array:
        across, down = (max(1, round(2 * n / patch_size)) for n in image.size)
        pixels: Array = np.asarray(
            image.resize((across * self.token, down * self.token)), np.float32
        )
        pixels = ((pixels / 255 - self.mean) / self.spread).transpose(2, 0, 1)
        columns, rows = _spans(across, self.token), _spans(down, self.token)
        tokens = np.block([[self._tokens(pixels[:, ys, xs]) for xs in columns] for ys in rows])
        in_x = _coverage(grid.xs, grid.patch[0], np.linspace(0, image.width, across + 1))
        in_y = _coverage(grid.ys, grid.patch[1], np.linspace(0, image.height, down + 1))
        return (in_y @ tokens @ in_x.T).reshape(len(tokens), -1).T

    def _tokens(self, pixels: Array) -> Array:
        """(features, down, across)"""
        import torch

        with torch.inference_mode():
            states = self.model(torch.from_numpy(pixels[None].copy())).last_hidden_state
        return (
            states[0, self.n_leading :]
            .numpy()
            .T.reshape(-1, *(n // self.token for n in pixels.shape[1:]))
        )


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _spans(n_tokens: int, token: int) -> list[slice]:
    parts = np.array_split(np.arange(n_tokens), -(-n_tokens // MAX_TOKENS))
    return [slice(part[0] * token, (part[-1] + 1) * token) for part in parts]


def _coverage(starts: Array, side: int, edges: Array) -> Array:
    """(patches, tokens) along one axis: the share of each patch that each token covers."""
    return np.diff(np.clip(edges, starts[:, None], starts[:, None] + side), axis=1) / side
