"""How often the Errors page singles out a site, with none planted and with one."""

from dataclasses import replace

import numpy as np

from milviz import Bags
from milviz.analysis.errors import Errors, stands_out
from milviz.data.bags import text_array
from milviz.data.split import Split

N_TRIALS, N_SITES, USUAL = 1000, 5, 0.15


def singled_out(n_units: int, copies: int, planted: float, rng: np.random.Generator) -> float:
    """Site 0 errs at the ``planted`` rate. Each unit is a group of so many equal bags."""
    units = np.repeat(range(n_units), copies)
    sites, positions = units % N_SITES, np.arange(len(units))
    bags = Bags.from_arrays([np.zeros((1, 1))] * len(units))
    split = Split(bags[:1], replace(bags, sites=text_array(sites)))
    alarms = 0
    for _ in range(N_TRIALS):
        is_positive = (rng.random(n_units) < 0.5)[units]
        is_wrong = rng.random(n_units)[units] < np.where(sites == 0, planted, USUAL)
        errors = Errors(positions, is_positive, 1.0 * (is_positive ^ is_wrong), units)
        alarms += stands_out(errors.by(split, "site")).any()
    return alarms / N_TRIALS


def main() -> None:
    rng = np.random.default_rng(0)
    print("| Test bags | No site differs | One site errs at 45% |\n|---|---|---|")
    for n_units, copies in ((50, 1), (150, 1), (500, 1), (150, 3)):
        rates = (singled_out(n_units, copies, planted, rng) for planted in (USUAL, 0.45))
        name = f"{n_units * copies}" + f", in groups of {copies}" * (copies > 1)
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
