"""How often milviz finds something where the labels say nothing.

python -m benchmarks.false_findings [--seeds 20]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace

import numpy as np

import milviz
from milviz.analysis import verdict
from milviz.analysis.ablation import with_and_without_test_bags
from milviz.analysis.comparison import Comparison
from milviz.analysis.findings import finding
from milviz.analysis.metrics import LEVEL
from milviz.data.bags import Bags, text_array
from milviz.data.split import Shift
from milviz.samples.generator import generate
from milviz.samples.plane import Plane


def noise(seed: int, n_bags: int, group_size: int = 1) -> tuple[Bags, Bags]:
    """A group has one label and its own mean. A positive bag's first instance is called its key."""
    rng, owners = np.random.default_rng(seed), np.arange(n_bags) // group_size

    def side(name: str) -> Bags:
        means = 2 * (group_size > 1) * rng.normal(size=(n_bags, 1, 5))[owners]
        labels = (rng.permutation(owners[-1] + 1) % 2)[owners]
        bags = Bags.from_arrays(list(means + rng.normal(size=(n_bags, 4, 5))), labels)
        groups = text_array(f"{name} {owner}" for owner in owners) if group_size > 1 else None
        is_key = np.outer(labels, np.arange(4) == 0).ravel() == 1
        return replace(bags, groups=groups, instance_labels=is_key)

    return side("training"), side("test")


def shuffled(seed: int, n_bags: int) -> tuple[Bags, Bags]:
    """The plane sample, whose keys do shift, with each side's labels dealt out at random."""
    rng, split = np.random.default_rng(seed), generate(Plane(), Shift(seed=seed), n_bags)
    train, test = (
        replace(bags, labels=rng.permutation(np.asarray(bags.labels)))
        for bags in split.sides.values()
    )
    return train, test


KINDS: dict[str, Callable[[int, int], tuple[Bags, Bags]]] = {
    "noise": noise,
    "grouped noise": lambda seed, n_bags: noise(seed, n_bags, group_size=5),
    "shuffled labels": shuffled,
}


def false_findings(train: Bags, test: Bags) -> dict[str, bool]:
    run = milviz.fit_run(train, test)
    shift, pair = finding(run, "shift"), with_and_without_test_bags(run, n_seeds=1)
    said = verdict.verdict(Comparison.of(run, pair))
    return {
        "Better than chance": not finding(run, "chance").is_chance,
        "Helps or hurts": said in (verdict.HELPS, verdict.HURTS),
        "Keys shifted": shift.can_tell and shift.p_value <= LEVEL,
        "A kernel beats chance": not finding(run, "structure").sentence.startswith("No kernel"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    seeds = range(parser.parse_args().seeds)
    for row, (name, make) in enumerate(KINDS.items()):
        found = [false_findings(*make(seed, 100)) for seed in seeds]
        if not row:
            print(f"| Findings in {len(seeds)} seeds |", " | ".join(found[0]), "|")
            print("|---|" + "---:|" * len(found[0]))
        counts = (str(sum(each[claim] for each in found)) for claim in found[0])
        print(f"| {name.capitalize()} |", " | ".join(counts), "|", flush=True)


if __name__ == "__main__":
    main()
