"""Each encoder's AUC on real reviews and photographs, and its time against the bare model.

    python -m benchmarks.encoders FOLDER [--encoders minilm dinov2] [--seeds 3] [--time]

FOLDER holds reviews_documents.csv, reviews_sentences.csv and tiles/.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from sklearn.metrics import roc_auc_score

import milviz
from benchmarks.measuring import auc_inside
from milviz._utils.arrays import Array
from milviz._utils.progress import silent
from milviz.data.bags import Bags
from milviz.data.originals import Encoder
from milviz.encoders.choosing import ENCODERS
from milviz.encoders.dinov2 import DINOv2
from milviz.encoders.minilm import BATCH, MiniLM
from milviz.encoders.pretrained import MODELS

TIMED_IMAGES, TIMED_DOCUMENTS = 24, 400


def read(folder: Path, encoder: str) -> Bags:
    if encoder in ENCODERS["images"]:
        return milviz.read_images(folder / "tiles", encoder)
    bags = milviz.read_documents(folder / "reviews_documents.csv", encoder)
    return replace(bags, instance_labels=complaints(bags, folder))


def complaints(bags: Bags, folder: Path) -> Array:
    """The labelled sentences end elsewhere than ours. Ours is a key if it overlaps one."""
    labelled = dict(list(pd.read_csv(folder / "reviews_sentences.csv").groupby("bag")))
    keys = []
    for name, sentences in zip(bags.ids, bags.per_bag(np.asarray(bags.texts)), strict=True):
        theirs, ours = (
            [sum(map(str.isalnum, text)) for text in texts]
            for texts in (labelled[name].text, sentences)
        )
        assert sum(theirs) == sum(ours), name
        letters = np.repeat(labelled[name].instance_label.to_numpy(), theirs)
        keys += [part.any() for part in np.split(letters, np.cumsum(ours)[:-1])]
    return np.array(keys)


def aucs(bags: Bags, seed: int) -> tuple[float, float]:
    run = milviz.fit_run(bags, random_state=seed)
    return (
        roc_auc_score(run.truth(run.test), run.bag_scores("test")),
        auc_inside(run.test, run.on_side("test", run.positiveness)),
    )


def cpu_time(work: Callable[[], Any]) -> float:
    """With an empty cache."""
    with TemporaryDirectory() as cache:
        os.environ["MILVIZ_FEATURE_CACHE"] = cache
        start = time.process_time()
        work()
        del os.environ["MILVIZ_FEATURE_CACHE"]
        return time.process_time() - start


def timed_work(folder: Path, encoder: str) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Ours from files to bags; and loading the model and running it on inputs that are ready."""
    model = MODELS[encoder].folder(Encoder(encoder), True, silent)
    if encoder == "minilm":
        frame = pd.read_csv(folder / "reviews_documents.csv").head(TIMED_DOCUMENTS)
        texts = sorted(set(np.asarray(milviz.read_documents(frame).texts)), key=len)

        def bare_text() -> None:
            loaded = MiniLM(model)
            for start in range(0, len(texts), BATCH):
                loaded(texts[start : start + BATCH])

        return lambda: milviz.read_documents(frame, encoder), bare_text

    import torch

    paths = sorted((folder / "tiles" / "images").iterdir())[:TIMED_IMAGES]
    paths += [folder / "tiles" / "masks" / f"{path.stem}.png" for path in paths]
    files = {f"{path.parent.name}/{path.name}": path.read_bytes() for path in paths}
    sizes = [Image.open(path).size for path in paths[:TIMED_IMAGES]]
    inputs = [torch.randn(1, 3, *(14 * round(n / 14) for n in size)) for size in sizes]

    def bare_vision() -> None:
        loaded = DINOv2(model).vision.model
        with torch.inference_mode():
            for pixels in inputs:
                loaded(pixels)

    DINOv2(model)  # its imports are charged to neither
    return lambda: milviz.read_images(files, encoder), bare_vision


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--encoders", nargs="+", default=sum(ENCODERS.values(), ()))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--time", action="store_true", help="time the pretrained encoders")
    args = parser.parse_args()
    for encoder in args.encoders:
        if encoder in MODELS and not MODELS[encoder].is_installed:
            print(MODELS[encoder].how_to_install)
            continue
        if args.seeds:
            bags = read(args.folder, encoder)
            scores = np.array([aucs(bags, seed) for seed in range(args.seeds)]).T
            bag, instance = (f"{s.mean():.3f} ({s.min():.3f} to {s.max():.3f})" for s in scores)
            print(f"{encoder}: bag AUC {bag}, AUC inside positive bags {instance}", flush=True)
        if args.time and encoder in MODELS:
            ours, bare = map(cpu_time, timed_work(args.folder, encoder))
            print(f"{encoder}: {ours:.1f} s, bare {bare:.1f} s: {ours / bare:.2f}×")


if __name__ == "__main__":
    main()
