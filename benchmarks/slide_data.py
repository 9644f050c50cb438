"""Generated slides: an .h5 file of patches for each, and a table of their labels."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from milviz._utils.arrays import Array


@dataclass(frozen=True)
class Tissue:
    """Lengths are for each feature, in units of the noise of a patch.

    A patch is its kind's centre, its slide's offset and noise. A key also moves by ``key_step``.
    """

    n_kinds: int = 6
    spread: float = 1.0  # of the kinds' centres
    offset: float = 0.3
    key_step: float = 0.45
    key_share: float = 0.02  # of a positive slide
    n_key_kinds: int = 1  # with more, the mix of the training side is reversed in test
    n_artefacts: int = 0  # rare and far kinds, each on 1% of every other slide
    variation: float = 0.0  # within a kind, along 16 directions
    unevenness: float = 0.0  # the standard deviation of the logarithm of a patch's noise


TISSUES = {
    "plain": Tissue(),
    "faint": Tissue(key_step=0.3),
    "rare": Tissue(key_step=0.6, key_share=0.002),
    "cluttered": Tissue(
        n_kinds=20, key_step=0.7, n_key_kinds=3, n_artefacts=6, variation=0.7, unevenness=0.05
    ),
    "no keys": Tissue(key_step=0.0),
}


def write_slides(
    folder: Path, n_slides: int, shape: tuple[int, int], tissue: Tissue, seed: int
) -> None:
    """``n_slides`` in each of ``train`` and ``test``. ``keys.npy`` marks the test side's keys."""
    rng, width = np.random.default_rng(seed), shape[1]
    kinds, steps, artefacts, directions = (
        (length * rng.standard_normal((count, width))).astype(np.float32)
        for count, length in (
            (tissue.n_kinds, tissue.spread),
            (tissue.n_key_kinds, tissue.key_step),
            (tissue.n_artefacts, 1.5 * tissue.spread),
            (16, tissue.variation / 4),
        )
    )

    def slide(is_positive: bool, key_mix: Array) -> tuple[Array, Array]:
        rows = rng.standard_normal(shape, np.float32)
        rows *= np.exp(tissue.unevenness * rng.standard_normal((len(rows), 1), np.float32))
        rows += rng.standard_normal((len(rows), 16), np.float32) @ directions
        rows += tissue.offset * rng.standard_normal(width, np.float32)
        kind = rng.choice(len(kinds), len(rows), p=rng.dirichlet(np.full(len(kinds), 2.0)))
        is_key = rng.permutation(len(rows)) < is_positive * round(tissue.key_share * len(rows))
        key_kind = rng.choice(len(steps), p=key_mix / key_mix.sum())
        rows += kinds[np.where(is_key, key_kind, kind)]
        rows[is_key] += steps[key_kind]
        for artefact in artefacts[rng.random(len(artefacts)) < 0.5]:
            rows[(rng.random(len(rows)) < 0.01) & ~is_key] += artefact
        return rows, is_key

    mix = 0.4 ** np.arange(len(steps))
    places = 256 * np.column_stack(np.divmod(np.arange(shape[0]), int(shape[0] ** 0.5)))
    for side, key_mix in (("train", mix), ("test", mix[::-1])):
        (folder / side).mkdir(parents=True)
        lines, keys = ["slide_id,label"], []
        for number in range(n_slides):
            rows, is_key = slide(bool(number % 2), key_mix)
            with h5py.File(folder / side / f"{side}_{number:04}.h5", "w") as file:
                file["features"], file["coords"] = rows, places
            lines.append(f"{side}_{number:04},{'tumour' if number % 2 else 'normal'}")
            keys.append(is_key)
        (folder / side / "labels.csv").write_text("\n".join(lines) + "\n")
    np.save(folder / "keys.npy", np.concatenate(keys))
