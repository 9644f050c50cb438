"""Small raw files, made in memory."""

import io

import numpy as np
import tifffile
from PIL import Image


def saved(pixels, form="PNG", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(stream := io.BytesIO(), form, **options)
    return stream.getvalue()


def tiff(values, **options):
    tifffile.imwrite(stream := io.BytesIO(), values, **options)
    return stream.getvalue()


def noise(seed, width=56, height=28):
    return np.random.default_rng(seed).integers(0, 256, (height, width), dtype=np.uint8)


def images(*names):
    return {name: saved(noise(i)) for i, name in enumerate(names)}


def written(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder
