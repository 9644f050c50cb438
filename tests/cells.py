"""Generated files of single cells. The FCS files are written by hand, from the standard."""

import anndata
import numpy as np
import pandas as pd


def study(seed=0, n_samples=12, n_cells=20, width=6):
    """obs and X, with the samples' cells mixed. A few cells of each ill sample stand out."""
    rng = np.random.default_rng(seed)
    sample = rng.permutation(np.arange(n_samples).repeat(n_cells))
    is_key = (sample % 2 == 1) & (rng.random(len(sample)) < 0.3)
    obs = {
        "sample": [f"S{k}" for k in sample],
        "condition": np.where(sample % 2, "disease", "control"),
        "cell_type": np.where(is_key, "blast", rng.choice(["B", "T"], len(sample))),
    }
    values = rng.gamma(2, size=(len(sample), width)) + 6 * is_key[:, None]
    return pd.DataFrame(obs, [f"c{k}" for k in range(len(sample))]), values.astype(np.float32)


def h5ad(path, obs, values, genes=None, var=None, **parts):
    def plain(frame):  # anndata 0.12 cannot write pandas' own texts
        frame = frame.set_axis(pd.Index(frame.index, dtype=object))
        for name in frame.select_dtypes(exclude=["number", "bool", "boolean"]):
            kinds = pd.Index(sorted(frame[name].dropna().unique()), dtype=object)
            frame[name] = pd.Categorical(frame[name], kinds)
        return frame

    genes = genes or [f"G{j}" for j in range(0 if values is None else values.shape[1])]
    data = anndata.AnnData(values, plain(obs), plain(pd.DataFrame(var, genes)), **parts)
    data.write_h5ad(path, convert_strings_to_categoricals=False)
    return path


def fcs(path, values, channels, top=262144, **keywords):
    """A channel is its name, or its name and its marker."""
    events = np.asarray(values, ">f4").tobytes()
    text = {"$BYTEORD": "4,3,2,1", "$DATATYPE": "F", "$MODE": "L", "$NEXTDATA": 0}
    text |= {"$PAR": len(channels), "$TOT": len(values), **keywords}
    for n, channel in enumerate(channels, 1):
        name, *marker = [channel] if isinstance(channel, str) else channel
        text |= {f"$P{n}N": name, f"$P{n}B": 32, f"$P{n}E": "0,0", f"$P{n}R": top}
        text |= {f"$P{n}S": each for each in marker}
    start, end = 4096, 4096 + len(events) - 1
    text |= {"$BEGINDATA": start, "$ENDDATA": end}
    body = "|" + "".join(f"{key}|{value}|" for key, value in text.items())
    offsets = "".join(f"{at:8}" for at in (58, 57 + len(body), start, end, 0, 0))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"FCS3.1    {offsets}{body}".ljust(start).encode() + events)
    return path
