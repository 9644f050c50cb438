"""The peak memory of `milviz run` on a generated atlas: a million cells in 200 samples.

python -m benchmarks.million_cells [FLAG ...]   # flags go to `milviz run`
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

N_CELLS, N_SAMPLES, WIDTH, N_TYPES = 1_000_000, 200, 50, 12


def write_atlas(path: Path) -> None:
    """The samples' cells are mixed. In an ill sample, 2% of them are of a type of their own."""
    import anndata

    pd.set_option("future.infer_string", False)  # anndata 0.12 cannot write pandas' own texts
    rng = np.random.default_rng(0)
    sample, kind = rng.integers(N_SAMPLES, size=N_CELLS), rng.integers(1, N_TYPES, size=N_CELLS)
    kind[(sample % 2 == 1) & (rng.random(N_CELLS) < 0.02)] = 0
    components = rng.standard_normal((N_CELLS, WIDTH), np.float32)
    components += rng.standard_normal((N_TYPES, WIDTH), np.float32)[kind]

    def named(word: str, codes: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, [f"{word} {k}" for k in range(codes.max() + 1)])

    obs = {
        "sample": named("sample", sample),
        "disease": pd.Categorical.from_codes(sample % 2, ["normal", "COVID-19"]),
        "batch": named("batch", sample // 50),
        "sex": pd.Categorical.from_codes(sample // 2 % 2, ["female", "male"]),
        "tissue": named("tissue", sample % 3),
        "cell_type": named("type", kind),
        "leiden": named("cluster", rng.integers(30, size=N_CELLS)),
        "n_genes": rng.integers(200, 5000, size=N_CELLS),
        "pct_counts_mt": rng.random(N_CELLS, np.float32),
    }
    barcodes = [f"AAACCTGAG{k:07}-1" for k in range(N_CELLS)]
    embeddings = {"X_pca": components, "X_umap": components[:, :2].copy()}
    anndata.AnnData(obs=pd.DataFrame(obs, barcodes), obsm=embeddings).write_h5ad(path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        atlas = Path(name, "atlas.h5ad")
        # In a process of its own, since a child's peak starts at its parent's.
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_atlas, [atlas])
        command = ["run", str(atlas), "--out", str(Path(name, "results")), *sys.argv[1:]]
        process = subprocess.Popen([sys.executable, "-m", "milviz", *command])
        _, status, used = os.wait4(process.pid, 0)
    print(f"Peak memory: {used.ru_maxrss * 1024 / 1e9:.2f} GB")
    print(f"Processor time: {used.ru_utime + used.ru_stime:.0f} s")
    sys.exit(os.waitstatus_to_exitcode(status))
