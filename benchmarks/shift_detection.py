"""How often `shift_test` raises an alarm at the 5% level on digit bags, with and without a shift.

python -m benchmarks.shift_detection [--seeds 100] [--first 0]
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from milviz._utils.arrays import Array
from milviz.analysis.shift.detection import shift_test
from milviz.analysis.shift.verdict import LEVEL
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


def split_at_random(seed: int) -> tuple[Bags, Bags]:
    bags = generate(Digits(), Shift(strength=0, seed=seed), 2 * N_BAGS).train
    order = np.random.default_rng([seed, 1]).permutation(len(bags))
    return bags[order[:N_BAGS]], bags[order[N_BAGS:]]


def drawn(world: World, seed: int, **shift: Any) -> tuple[Bags, Bags]:
    split = generate(world, Shift(seed=seed, **shift), N_BAGS)
    return split.train, split.test


_same_keys = partial(drawn, OnePool(), test_mix=TRAIN_MIX)
CASES: dict[str, Callable[[int], tuple[Bags, Bags]]] = {
    "No shift: one draw of bags, split at random": split_at_random,
    "Keys reversed, 80/15/5 to 5/15/80": partial(drawn, OnePool()),
    "Background only": partial(_same_keys, background=1.0),
    "Class balance only, 50% positive to 30%": partial(_same_keys, test_positive_share=0.3),
    "Class balance only, 50% positive to 15%": partial(_same_keys, test_positive_share=0.15),
    "Class balance only, 50% positive to 85%": partial(_same_keys, test_positive_share=0.85),
    "Separate images a side: keys reversed": partial(drawn, Digits()),
    "Separate images a side: nothing else": partial(drawn, Digits(), strength=0),
}


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    options = parser.parse_args(arguments)
    print(
        f"| Alarms in {options.seeds} seeds | Keys | of which not called slight | Background "
        "| Cannot tell | CPU seconds a test |"
    )
    print("|---|" + "---:|" * 5)
    for name, draw in CASES.items():
        counts, seconds = np.zeros(4, dtype=int), 0.0
        for seed in range(options.first, options.first + options.seeds):
            train, test = draw(seed)
            started = time.process_time()
            result = shift_test(train, None, test, random_state=seed)
            seconds += time.process_time() - started
            counts += [
                result.p_value <= LEVEL,
                result.sentence.startswith("The key instances shifted ("),
                result.background_p_value <= LEVEL,
                np.isnan(result.p_value),
            ]
        cells = [name, *map(str, counts), f"{seconds / options.seeds:.2f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
