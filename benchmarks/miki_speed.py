"""uLSIF's and MIKI's time and memory, as ratios from one run."""

import contextlib
import io
import subprocess
import sys
import timeit

import numpy as np
import psutil
from sklearn.svm import SVC

from benchmarks.speed_data import gaussian_split
from milviz.models.density_ratio import RIDGES, ULSIF, WIDTHS
from milviz.models.miki import MIKI


def main() -> None:
    print("| Work | Measured against | Ratio |\n|---|---|---:|")
    ratio = _ulsif_speedup()
    print(f"| PyPI's `densratio`, 1,000 + 1,000 rows | `ULSIF` | {ratio:.1f} |")
    small, _, small_accuracy = _in_own_process(12_000)
    train, _ = gaussian_split(12_000)
    labels = np.asarray(train.labels)[train.bag_of_instance]
    svc = timeit.timeit(lambda: SVC().fit(train.instances, labels), number=1)
    print(
        f"| MIKI on 12,000 × 100 a side (accuracy {small_accuracy:.2f}) | one RBF `SVC` on the "
        f"training side | {small / svc:.2f} |"
    )
    large, peak, accuracy = _in_own_process(120_000)
    print(
        f"| MIKI on 120,000 × 100 a side (accuracy {accuracy:.2f}, peak {peak:.2f} GB) | itself on "
        f"12,000 | {large / small:.1f} |"
    )


def _ulsif_speedup() -> float:
    from densratio import densratio

    rng = np.random.default_rng(0)
    train, test = rng.normal(0, 1, (1000, 10)), rng.normal(0.3, 0.8, (1000, 10))
    sigmas = [width * np.sqrt(2 * np.vstack([train, test]).var(axis=0).sum()) for width in WIDTHS]

    def theirs() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            densratio(test, train, sigma_range=sigmas, lambda_range=list(RIDGES), verbose=False)

    def ours() -> None:
        ULSIF(standardize=False, random_state=0).fit(train, test)

    return min(timeit.repeat(theirs, number=1, repeat=3)) / min(
        timeit.repeat(ours, number=1, repeat=3)
    )


def _in_own_process(n_instances: int) -> list[float]:
    """Seconds, the whole process's peak memory in GB, and accuracy."""
    command = [sys.executable, "-m", "benchmarks.miki_speed", str(n_instances)]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def _fit(n_instances: int) -> None:
    train, test = gaussian_split(n_instances)
    miki = MIKI()
    seconds = min(timeit.repeat(lambda: miki.fit(train, test_bags=test), number=1, repeat=2))
    print(seconds, _peak_bytes() / 1e9, miki.score(test, test.labels))


def _peak_bytes() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


if __name__ == "__main__":
    _fit(int(sys.argv[1])) if sys.argv[1:] else main()
