"""A model of images, from a folder in Hugging Face's layout, on a GPU if there is one."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from milviz._utils.arrays import Array
from milviz._utils.errors import InputError, listing
from milviz.io.files import blamed_on

DINOV2 = ("dinov2", "dinov2_with_registers")
_WITH_CLASS_TOKEN = (*DINOV2, "vit", "deit", "dinov3_vit")
_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_UNUSED = ("mask_token", "position_ids")
_SIDE = 224


class VisionModel:
    """It reads safetensors alone, and runs no code from the folder."""

    def __init__(self, folder: Path, name: str) -> None:
        import torch
        from transformers import AutoModel
        from transformers.utils import logging

        config = _settings(folder / "config.json")
        self.kind = config.get("model_type")
        is_square = isinstance(config.get("patch_size", 14), int)
        if name == "dinov2" and not (self.kind in DINOV2 and is_square):
            raise InputError(
                f"The model in {folder} is a {self.kind!r}, and not a DINOv2 with square tokens. "
                "For slides, any other model has the encoder 'model' (encoder=, --encoder)."
            )
        logging.disable_progress_bar()
        try:
            model, loading = AutoModel.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, trust_remote_code=False
            )
        except Exception as error:  # each of its libraries has errors of its own
            said = " ".join(str(error).split())[:200]
            raise InputError(f"The model in {folder} cannot be read: {said}") from error
        # The library would fill what is missing with random numbers, and pass over the rest.
        unused = (*_UNUSED, "pooler") if self.kind in _WITH_CLASS_TOKEN else _UNUSED
        body = tuple(f"{part}." for part, _ in model.named_children())
        spare = (
            key.removeprefix(f"{model.base_model_prefix}.") for key in loading["unexpected_keys"]
        )
        odd = sorted({*loading["missing_keys"], *(key for key in spare if key.startswith(body))})
        if odd := [key for key in odd if not any(word in key for word in unused)]:
            raise InputError(
                f"The weights in {folder} do not fit its config.json: {listing(odd, 3)}."
            )
        self.model = getattr(model, "vision_model", model)  # the half of a CLIP that sees
        if self.model.main_input_name != "pixel_values":
            raise InputError(f"The model in {folder} is a {self.kind!r}, which takes no images.")
        self.device = (
            torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        )
        self.model.float().eval().to(self.device)
        timm = config.get("pretrained_cfg", {})
        colours = {f"image_{key}": timm[key] for key in ("mean", "std") if key in timm}
        self.stated = _IMAGENET | colours | {"size": timm.get("input_size")}
        self.stated |= _settings(folder / "preprocessor_config.json")

    def output(self, pixels: Array) -> Any:
        """Of (images, height, width, 3) bytes."""
        import torch

        mean, spread = (torch.tensor(self.stated[name], device=self.device) for name in _IMAGENET)
        with torch.inference_mode():
            scaled = (torch.tensor(pixels, device=self.device) / 255 - mean) / spread
            return self.model(pixel_values=scaled.permute(0, 3, 1, 2).contiguous())

    def of_patches(self, patches: list[Image.Image]) -> Array:
        """Each is scaled to the size that the model expects, and gives its summary of the image."""
        size = self.stated.get("crop_size") or self.stated["size"] or _SIDE
        side = int(np.max([*filter(None, size.values())] if isinstance(size, dict) else size))
        output = self.output(np.array([patch.resize((side, side)) for patch in patches]))
        summary = None if self.kind in _WITH_CLASS_TOKEN else output.get("pooler_output")
        summary = output.last_hidden_state[:, 0] if summary is None else summary
        return summary.flatten(1).cpu().numpy()


def _settings(path: Path) -> dict[str, Any]:
    with blamed_on(str(path)):
        return json.loads(path.read_bytes()) if path.exists() else {}
