"""A generated study with names, orders and sizes drawn from a seed, and its right reading."""

import numpy as np
import pandas as pd

from milviz._utils.arrays import to_dense
from tests.io.files import hdf5, npy, npz


class Study:
    def __init__(self, seed, classes=None, ids=None):
        self.rng = rng = np.random.default_rng(seed)
        self.n = n = int(rng.integers(20, 31))
        numbers = rng.permutation(90)[:n] + 10
        form = self.pick("s{}", "Slide_{:03}", "TCGA-{}-01Z.DX1", "case {}")
        self.ids = [ids(k) if ids else form.format(k) for k in numbers]
        self.y = rng.permutation(np.arange(n) % 2)
        self.classes = classes or self.pick((0, 1), ("benign", "malignant"), ("lusc", "luad"))
        self.labels = [self.classes[y] for y in self.y]
        self.sizes = rng.integers(2, 7, n)
        self.width = int(rng.integers(3, 9))
        self.arrays = [rng.normal(2, 1, (size, self.width)).round(3) for size in self.sizes]
        self.rows = np.vstack(self.arrays)
        self.owner = np.repeat(np.arange(n), self.sizes)
        self.is_test = rng.permutation(np.arange(n) % 4 == 0)
        self.sides = np.where(self.is_test, "test", "train")
        self.names = [self.pick("f", "feat_", "m ") + str(j) for j in range(self.width)]

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def each(self, values):
        """One value for each bag, as one for each row."""
        return np.asarray(values)[self.owner]

    def frame(self, bag="bag", label="label", **more):
        """An instance a row. The further columns come before the features, or after them."""
        leading = {bag: self.each(self.ids), label: self.each(self.labels)}
        leading.pop(None, None)
        features = dict(zip(self.names, self.rows.T, strict=True))
        return pd.DataFrame(leading | self.pick(more | features, features | more))

    def csv(self, frame, **options):
        ending, separator = self.pick("\n", "\r\n"), self.pick(",", ",", ";", "\t")
        return frame.to_csv(
            **{"index": False, "lineterminator": ending, "sep": separator} | options
        ).encode()

    def table(self, index=False, **columns):
        """A table with its rows and columns in any order."""
        frame = pd.DataFrame(columns).sample(frac=1, random_state=self.rng)
        return self.csv(
            frame[self.rng.permutation(list(columns))].reset_index(drop=True), index=index
        )

    def files(self, folder="features/", kind=None):
        kind = kind or self.pick("npy", "h5", "npz")
        save = {
            "npy": npy,
            "h5": lambda a: hdf5(feats=a, coords=a[:, :2]),
            "npz": lambda a: npz(arr_0=a),
        }
        return {
            f"{folder}{i}.{kind}": save[kind](a) for i, a in zip(self.ids, self.arrays, strict=True)
        }

    def check(self, bags, ids=None, split=False):
        """Each bag has its own instances, label and side."""
        ids = self.ids if ids is None else [str(name) for name in ids]
        assert sorted(bags.ids) == sorted(ids)
        order = [bags.position_of[name] for name in ids]
        np.testing.assert_array_equal(to_dense(bags.take(order).instances), self.rows)
        assert bags.sizes[order].tolist() == self.sizes.tolist()
        assert list(map(str, bags.labels[order])) == list(map(str, self.labels))
        assert (bags.is_test[order] == self.is_test).all() if split else bags.is_test is None
        return bags.take(order)
