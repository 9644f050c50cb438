"""One small set of bags, known by heart, and ways to put it in files."""

import io
import zipfile

import numpy as np
import pandas as pd
import scipy.io
from PIL import Image

from milviz import read_bags
from milviz._utils.arrays import to_dense
from milviz.data.bags import PER_BAG, PER_INSTANCE

SIZES = [2, 3, 1, 2, 4]
LABELS = [1, 0, 1, 0, 0]
BAG_OF_ROW = np.repeat(np.arange(5), SIZES)
ROWS = np.random.default_rng(0).normal(size=(12, 3)).round(3) * [1, 10, 2000]
ROWS = ROWS.round(3)
ARRAYS = np.split(ROWS, np.cumsum(SIZES)[:-1])
FRAME = pd.DataFrame(
    {
        "bag": np.array(["007", "NA", "7", "1.10", "1.1"])[BAG_OF_ROW],
        "label": np.array(LABELS)[BAG_OF_ROW],
        **dict(zip(["size", "mass", "heat"], ROWS.T, strict=True)),
    }
)
CSV = FRAME.to_csv(index=False, lineterminator="\n")


def read(content, **options):
    """Read one file under a name that gives its layout away to no one."""
    return read_bags({"file": content.encode() if isinstance(content, str) else content}, **options)


def assert_known(bags, labels=LABELS):
    assert bags.sizes.tolist() == SIZES
    assert (bags.labels is None) if labels is None else (bags.labels.tolist() == labels)
    np.testing.assert_array_equal(to_dense(bags.instances), ROWS)


def assert_same(found, expected):
    np.testing.assert_array_equal(to_dense(found.instances), to_dense(expected.instances))
    assert type(found.instances) is type(expected.instances)
    assert found.sizes.tolist() == expected.sizes.tolist()
    for name in PER_BAG + PER_INSTANCE:
        ours, theirs = getattr(found, name), getattr(expected, name)
        assert repr(ours if ours is None else ours.tolist()) == repr(
            theirs if theirs is None else theirs.tolist()
        ), name
    assert found.schema.names == expected.schema.names
    assert found.schema.categories == expected.schema.categories
    assert found.schema.image_shape == expected.schema.image_shape
    assert list(found.columns) == list(expected.columns)
    for name, values in expected.columns.items():
        assert repr(found.columns[name].tolist()) == repr(values.tolist()), name


def said(bags, words):
    return any(words in note for note in bags.notes)


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def mat(**variables):
    return saved(lambda stream: scipy.io.savemat(stream, variables))


def npz(**arrays):
    return saved(lambda stream: np.savez(stream, **arrays))


def npy(array):
    return saved(lambda stream: np.save(stream, array))


def hdf5(**arrays):
    import h5py

    def save(stream):
        with h5py.File(stream, "w") as file:
            file.update(arrays)

    return saved(save)


def mat73(fill):
    """A MATLAB 7.3 file is HDF5 after a header of 512 bytes."""
    import h5py

    def save(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            fill(file)

    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + saved(save)[128:]


def zipped(files):
    def save(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)

    return saved(save)


def cells(*columns):
    grid = np.empty((len(columns[0]), len(columns)), dtype=object)
    for j, column in enumerate(columns):
        for i, cell in enumerate(column):
            grid[i, j] = cell
    return grid


def png(colour, size=4):
    return saved(lambda stream: Image.new("RGB", (size, size), colour).save(stream, "PNG"))


def lines(template, separator=","):
    """A line for each row, from a template of i, bag, label and features."""
    return "".join(
        template.format(i=i, bag=bag + 1, label=LABELS[bag], x=separator.join(map(str, row))) + "\n"
        for i, (bag, row) in enumerate(zip(BAG_OF_ROW, ROWS, strict=True))
    )


NAMES = "0,1.\nmolecule: m1,m2,m3,m4,m5.\na: continuous.\nb: continuous.\nc: continuous.\n"
_ATTRIBUTES = "".join(f"@attribute {name} real\n" for name in "abc")
KEEL = (
    f"@relation r\n@attribute id {{1, 2, 3, 4, 5}}\n{_ATTRIBUTES}@attribute Class {{0, 1}}\n"
    f"@inputs id, a, b, c\n@outputs Class\n@data\n{lines('{bag}, {x}, {label}', ', ')}"
)
ARFF = (
    f"% toy\n@RELATION r\n@attribute id {{0,1,2,3,4}}\n@attribute bag relational\n{_ATTRIBUTES}"
    "@end bag\n@attribute class {0,1}\n@data\n"
) + "".join(
    "{},'{}',{}\n".format(i, "\\n".join(",".join(map(str, row)) for row in rows), LABELS[i])
    for i, rows in enumerate(ARRAYS)
)
SPARSE_MILL = "".join(
    f"i{i},b{bag},{LABELS[bag]}," + ",".join(f"{j + 1}:{x}" for j, x in enumerate(row)) + "\n"
    for i, (bag, row) in enumerate(zip(BAG_OF_ROW, ROWS, strict=True))
)
