"""A generated slide with a blue mark at a known place, and features as each tool places them."""

import shutil

import h5py
import numpy as np

from milviz.io.pyramid import write_pyramid

SIZE, MPP, SIDE = (4200, 2100), 0.25, 256
MARK = (2816, 1280, 3072, 1536)  # exactly one patch
CORNERS = np.mgrid[0:4096:SIDE, 512:2048:SIDE].reshape(2, -1).T
KEY = CORNERS.tolist().index(list(MARK[:2]))
PINK, BLUE = (240, 200, 220), (0, 0, 200)
_TRIDENT = {"patch_size_level0": SIDE, "level0_width": SIZE[0], "level0_height": SIZE[1]}
# The coordinates, their attributes, and those of the file.
TOOLS = {
    "CLAM": (CORNERS, {}, {}),
    "CLAM at level 1": (CORNERS, {"patch_size": SIDE // 4, "patch_level": 1}, {}),
    "TRIDENT": (CORNERS, _TRIDENT, {}),
    "STAMP": (CORNERS * MPP, {}, {"unit": "um", "tile_size_um": SIDE * MPP}),
}


def marked(xs, ys):
    inside = (xs >= MARK[0]) & (xs < MARK[2]) & (ys >= MARK[1]) & (ys < MARK[3])
    return np.where(inside[..., None], BLUE, PINK)


def write_slides(folder, names, size=SIZE, mpp=MPP):
    folder.mkdir(parents=True, exist_ok=True)
    write_pyramid(first := folder / f"{names[0]}.tiff", size, marked, mpp, "zlib")
    for name in names[1:]:
        shutil.copy(first, folder / f"{name}.tiff")
    return folder


def write_features(folder, names, tool="TRIDENT"):
    """Every second bag is positive, with the mark as its one key."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, (coords, of_coords, of_file) = np.random.default_rng(0), TOOLS.get(tool, (0, 0, 0))
    for i, name in enumerate(names):
        rows = rng.normal(size=(len(CORNERS), 4))
        rows[KEY] += 12 * (i % 2)
        if tool == "Slideflow":
            np.save(folder / f"{name}.npy", rows)
            np.savez(folder / f"{name}.index.npz", CORNERS + SIDE // 2)
            (folder / "bags_config.json").write_text(f'{{"tile_um": {SIDE * MPP}}}')
            continue
        with h5py.File(folder / f"{name}.h5", "w") as file:
            file.update({"features": rows, "coords": coords})
            file.attrs.update(of_file)
            file["coords"].attrs.update(of_coords)
    labels = "".join(f"{name},{i % 2}\n" for i, name in enumerate(names))
    (folder / "labels.csv").write_text(f"slide,label\n{labels}")
    return folder
