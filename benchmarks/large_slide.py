"""`read_slides` on a generated slide of 50,000 × 50,000 pixels: its memory and its time.

    python -m benchmarks.large_slide FOLDER [--encoder dinov2 --mpp 4]

The slide is written to FOLDER unless it is there. The reading is a process of its own, whose
memory is its peak resident set. A larger --mpp makes fewer patches of the same slide.
"""

import argparse
import io
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image
from tifffile import TiffWriter

import milviz
from milviz.io.pyramid import TILE
from milviz.samples.slides import weaves

SIDE, MPP = 50_000, 0.5


def write_large_slide(path: Path, side: int = SIDE, radius: float = 0.38) -> None:
    """A disc of tissue with a tumour in it. Each of a few tiles is encoded once, and repeated."""
    patterns = weaves(np.random.default_rng(0))
    with TiffWriter(path, bigtiff=True) as tiff:
        for step in (1, 4, 16, 64):
            tiles = []
            for pattern in patterns:
                small = np.asarray(Image.fromarray(pattern).reduce(step))
                repeats = -(-TILE // len(small))
                tile = Image.fromarray(np.tile(small, (repeats, repeats, 1))[:TILE, :TILE])
                tile.save(stream := io.BytesIO(), "JPEG", quality=80)
                tiles.append(stream.getvalue())
            middles = (np.arange(0, side // step, TILE) + TILE / 2) * step / side
            kinds = (
                3
                if np.hypot(x - 0.6, y - 0.4) < radius / 5
                else int(np.hypot(x - 0.5, y - 0.5) < radius)
                for y, x in product(middles, middles)
            )
            tiff.write(
                (tiles[kind] for kind in kinds),
                shape=(side // step, side // step, 3),
                dtype=np.uint8,
                tile=(TILE, TILE),
                photometric="ycbcr",
                subsampling=(2, 2),
                compression="jpeg",
                subfiletype=int(step > 1),
                resolution=(1e4 / MPP / step,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )


def measured(path: Path, encoder: str, mpp: float) -> str:
    """The model's own time is that of its forward passes, on patches that are ready."""
    own = [0.0]
    if encoder == "dinov2":
        import torch
        import transformers

        forward = transformers.Dinov2Model.forward

        def timed(*arguments: object, **options: object) -> object:
            begun = time.thread_time()
            output = forward(*arguments, **options)
            own[0] += time.thread_time() - begun
            return output

        transformers.Dinov2Model.forward = timed
        torch.set_num_threads(1)
    read, begun = milviz.read_slides, time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        bags = read(path, encoder, mpp=mpp, feature_folder=folder)
    seconds, peak = time.process_time() - begun, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    ratio = f", {seconds / own[0]:.2f} times the model's own {own[0]:.0f} s" if own[0] else ""
    return (
        f"{encoder}: {bags.n_instances:,} patches in {seconds:.0f} s{ratio}; {peak / 1024:,.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoder", default="texture")
    parser.add_argument("--mpp", type=float, default=MPP)
    args = parser.parse_args()
    if not (path := args.folder / "large.tiff").exists():
        args.folder.mkdir(parents=True, exist_ok=True)
        write_large_slide(path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        print(pool.submit(measured, path, args.encoder, args.mpp).result())


if __name__ == "__main__":
    main()
