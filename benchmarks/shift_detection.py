"""How often `shift_test` raises an alarm at the 5% level on digit bags, with and without a shift.

python -m benchmarks.shift_detection [--seeds 100] [--first 0] [--only TEXT]
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.metrics import LEVEL
from milviz.analysis.shift.detection import shift_test
from milviz.data.bags import Bags
from milviz.data.schema import Schema
from milviz.data.split import Shift
from milviz.samples.digits import Digits
from milviz.samples.generator import TRAIN_MIX, Side, World, generate

N_BAGS = 200  # a side


class OnePool(Digits):
    """Both sides draw on the same images, so that they differ only in what was asked for."""

    def draw(
        self, kinds: list[Array], sides: list[Side], rng: np.random.Generator
    ) -> tuple[Schema, list[Array], None]:
        return super().draw(kinds, [replace(side, is_test=False) for side in sides], rng)

    def _pick(self, images: Array, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(images, count)  # independent draws, as in a user's data


def split_at_random(seed: int) -> tuple[Bags, Bags]:
    bags = generate(OnePool(), Shift(strength=0, seed=seed), 2 * N_BAGS).train
    order = np.random.default_rng([seed, 1]).permutation(len(bags))
    return bags[order[:N_BAGS]], bags[order[N_BAGS:]]


def drawn(world: World, seed: int, **shift: Any) -> tuple[Bags, Bags]:
    split = generate(world, Shift(seed=seed, **shift), N_BAGS)
    return split.train, split.test


def balance(share: float, **shift: Any) -> Callable[[int], tuple[Bags, Bags]]:
    return partial(drawn, OnePool(), test_positive_share=share, **shift)


_same_keys = partial(balance, test_mix=TRAIN_MIX)
# A title → how bags are drawn, and the share of positive test bags that the test is told.
CASES: dict[str, tuple[Callable[[int], tuple[Bags, Bags]], float | None]] = {
    "No shift: one draw of bags, split at random": (split_at_random, None),
    "Keys reversed, 80/15/5 to 5/15/80": (partial(drawn, OnePool()), None),
    "Background only": (_same_keys(0.5, background=1.0), None),
    "Class balance only, 50% positive to 15%, not told": (_same_keys(0.15), None),
    **{
        f"Class balance only, 50% positive to {share:.0%}, told": (_same_keys(share), share)
        for share in (0.1, 0.15, 0.3, 0.85)
    },
    "Keys reversed and 15% positive, not told": (balance(0.15), None),
    "Keys reversed and 15% positive, told": (balance(0.15), 0.15),
    "The digits sample, strength 1": (partial(drawn, Digits()), None),
    "The digits sample, strength 0": (partial(drawn, Digits(), strength=0), None),
}


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--only", default="", help="the cases whose title holds this text")
    options = parser.parse_args(arguments)
    print(
        f"| Alarms in {options.seeds} seeds | Keys | of which not called slight | Background "
        "| Cannot tell | CPU seconds a test |"
    )
    print("|---|" + "---:|" * 5)
    for name, (draw, share) in CASES.items():
        if options.only not in name:
            continue
        counts, seconds = np.zeros(4, dtype=int), 0.0
        for seed in range(options.first, options.first + options.seeds):
            train, test = draw(seed)
            started = time.process_time()
            result = shift_test(train, None, test, expected_positive_share=share, random_state=seed)
            seconds += time.process_time() - started
            counts += [
                result.p_value <= LEVEL,
                result.sentence.startswith("The key instances shifted ("),
                result.background_p_value <= LEVEL,
                not result.can_tell,
            ]
        cells = [name, *map(str, counts), f"{seconds / options.seeds:.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
