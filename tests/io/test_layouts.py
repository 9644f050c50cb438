"""Every layout gives the same bags, and none is recognised by its name."""

import io
import pickle

import h5py
import numpy as np
import pytest
from scipy import sparse

from milviz import InputError, read_bags
from tests.io import files
from tests.io.files import (
    ARRAYS,
    BAG_OF_ROW,
    LABELS,
    ROWS,
    SIZES,
    assert_known,
    cells,
    hdf5,
    lines,
    mat,
    npy,
    npz,
    read,
    said,
    zipped,
)

ROW_LABELS = np.array(LABELS)[BAG_OF_ROW]
NUMBERS = BAG_OF_ROW + 1


def cells_73(file):
    references = [file.create_dataset(f"#refs#/{i}", data=a.T).ref for i, a in enumerate(ARRAYS)]
    file["B"] = np.array([references], dtype=h5py.ref_dtype)
    file["L"] = np.array([LABELS], dtype=float)


def sparse_73(file):
    matrix = sparse.csc_array(ROWS)
    group = file.create_group("F")
    group.attrs["MATLAB_sparse"] = len(ROWS)
    group.update({"data": matrix.data, "ir": matrix.indices, "jc": matrix.indptr})
    file.update({"p": [NUMBERS], "q": [ROW_LABELS]})


def structs():
    bags = np.empty(5, dtype=[("instance", object), ("label", object)])
    bags[:] = list(zip(ARRAYS, LABELS, strict=True))
    return bags


def text(values):
    return files.saved(lambda stream: np.savetxt(stream, values, delimiter="\t"))


ONE_FILE = {
    "ARFF": files.ARFF,
    "KEEL": files.KEEL,
    "sparse MILL": files.SPARSE_MILL,
    "sparse MILL, tabs and a title": "Study 12\n" + files.SPARSE_MILL.replace(",", "\t"),
    "MATLAB vectors": mat(F=ROWS, p=ROW_LABELS, q=NUMBERS),
    "MATLAB transposed": mat(F=ROWS.T, p=LABELS, q=NUMBERS),
    "MATLAB sparse": mat(F=sparse.csc_array(ROWS), p=LABELS, q=NUMBERS),
    "MATLAB cells": mat(d=cells(ARRAYS, LABELS)),
    "MATLAB cells, label first": mat(d=cells(LABELS, ARRAYS).T),
    "MATLAB cells, transposed": mat(D=cells([a.T for a in ARRAYS]), L=LABELS),
    "MATLAB struct": mat(s={"bags": cells(ARRAYS), "y": LABELS, "about": "a test"}),
    "MATLAB structs": mat(data=structs()),
    "MATLAB one matrix": mat(M=np.column_stack([ROW_LABELS, NUMBERS, ROWS])),
    "PRTools": mat(
        x={"data": ROWS, "nlab": ROW_LABELS + 1, "lablist": [0, 1], "ident": {"milbag": NUMBERS}}
    ),
    "MATLAB 7.3 cells": files.mat73(cells_73),
    "MATLAB 7.3 sparse": files.mat73(sparse_73),
    "npz": npz(X=ROWS, bag_ids=np.array(list("abcde"))[BAG_OF_ROW], y=ROW_LABELS),
    "npz with sizes": npz(X=ROWS, sizes=SIZES, y=LABELS),
    "npz, an array a bag": npz(labels=LABELS, **{f"bag{i}": a for i, a in enumerate(ARRAYS)}),
    "npy": npy(np.column_stack([ROW_LABELS, NUMBERS, ROWS])),
    "HDF5": hdf5(features=ROWS, bags=NUMBERS, labels=LABELS),
}
SLIDES = (
    b"case_id,slide_id,label\n"
    + "".join(f"p{i // 2},s{i}.svs,{label}\n" for i, label in enumerate(LABELS)).encode()
)
SEVERAL_FILES = {
    "C4.5": {"a": files.NAMES.encode(), "b": lines("m{bag},{x},{label}.").encode()},
    "text parts": {"a": text(ROW_LABELS), "b": text(ROWS.T), "c": text(NUMBERS)},
    "MATLAB parts": {"a": mat(v=LABELS), "b": mat(w=ROWS), "c": mat(u=NUMBERS)},
    "npy parts": {"a": npy(LABELS), "b": npy(ROWS), "c": npy(NUMBERS)},
    "npy a bag": {"t": SLIDES, **{f"s{i}.npy": npy(a) for i, a in enumerate(ARRAYS)}},
    "HDF5 a bag": {
        "t": SLIDES,
        **{f"s{i}.h5": hdf5(features=a, coords=a[:, :2] + 1) for i, a in enumerate(ARRAYS)},
    },
}


@pytest.mark.parametrize("layout", ONE_FILE)
def test_one_file(layout):
    bags = read(ONE_FILE[layout])
    assert_known(bags)
    assert sparse.issparse(bags.instances) == ("sparse" in layout)


@pytest.mark.parametrize("layout", SEVERAL_FILES)
def test_several_files_as_uploads_a_zip_and_a_folder(layout, tmp_path):
    parts = SEVERAL_FILES[layout] | {"README.txt": b"About: this, that\n"}
    for name, data in parts.items():
        (tmp_path / name).write_bytes(data)
    inside = {f"set/{name}": data for name, data in parts.items()} | {"__MACOSX/._a": b"\0"}
    for source in (parts, io.BytesIO(zipped(inside)), tmp_path, sorted(tmp_path.iterdir())):
        assert_known(read_bags(source))


def test_slides_get_groups_positions_and_a_word_on_what_is_absent():
    parts = SEVERAL_FILES["HDF5 a bag"]
    bags = read_bags(parts)
    assert bags.groups.tolist() == ["p0", "p0", "p1", "p1", "p2"]
    np.testing.assert_array_equal(bags.coordinates, ROWS[:, :2] + 1)
    uneven = read_bags({name.replace("s4", "s9"): data for name, data in parts.items()})
    assert uneven.labels.tolist() == [*LABELS[:4], None]
    assert said(uneven, "no file of features: 's4.svs'") and said(uneven, "no label: 's9'")


def test_labels_for_each_bag_follow_the_bag_numbers_not_the_rows():
    bags = read(mat(X=ROWS[::-1], n=NUMBERS[::-1], y=LABELS))
    assert dict(zip(bags.ids, bags.labels, strict=True)) == dict(zip("12345", LABELS, strict=True))


def test_arff_with_nominal_missing_quoted_and_sparse_values():
    bags = read(
        "@relation r\n@attribute id {a,'b c'}\n@attribute bag relational\n"
        "@attribute 'the size' numeric\n@attribute grade {1,2,'x, y'}\n@end bag\n"
        "@attribute class {no,yes}\n@data\n"
        "a,\"?,2\\n1.5,'x, y'\\n{0 4}\",yes,{3}\n% between\n'b c','2,?',?\n"
    )
    assert bags.feature_names == ("the size", "grade")
    assert bags.schema.categories == {1: ("1", "2", "x, y")}
    np.testing.assert_array_equal(bags.instances, [[np.nan, 1], [1.5, 2], [4, 0], [2, np.nan]])
    assert bags.ids.tolist() == ["a", "b c"] and bags.labels.tolist() == ["yes", None]


def test_c45_names_beside_the_data_make_a_column_categorical(tmp_path):
    (tmp_path / "set.names").write_text("yes, no. | classes\nm: a,b.\nk: 1,2.\nv: continuous.\n")
    (tmp_path / "set.data").write_text("a,1,0.5,yes.\na,2,?,yes.\nb,2,3,no.\nb,2,4,no.\n")
    bags = read_bags(tmp_path / "set.data")
    assert bags.schema.categories == {0: ("1", "2")} and bags.labels.tolist() == ["yes", "no"]


def test_newsgroup_text_has_instance_labels():
    rows = ["1 1 1 0 0.5", "1 1 2 1 0.25", "2 0 1 0 0.5", "2 0 2 0 0.75"]
    bags = read("% Column1: Bag ID\n% Column2: Bag class label\n" + "\n".join(rows))
    assert bags.instance_labels.tolist() == [False, True, False, False]
    assert bags.instances.ravel().tolist() == [0.5, 0.25, 0.5, 0.75]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (files.ARFF[:-20], "Line 15 has a quote that is not closed"),
        (files.ARFF[:150], "Line|@data"),
        (files.ARFF + "9,'',1\n", "Bag 9, on line 16, is empty"),
        (files.ARFF + "9,'1,2',1\n", "Instance 1 on line 16 has 2 values"),
        (files.ARFF + "4,'1,2,3',1\n", "Bag 4 is on line 15 and again on line 16"),
        (files.KEEL + "5, 1, 2, 3, 7\n", "'7' on line 22 is not among the values declared"),
        (files.SPARSE_MILL + "i,b,1,3:", "'3:' on line 13"),
        (files.SPARSE_MILL + "i,b,1,3:1,3:2", "twice on line 13"),
        (files.NAMES, "only declares C4.5 columns"),
        (ONE_FILE["MATLAB vectors"][:-30], "file: It is damaged or cut short"),
        (mat(x=ROWS).replace(b"\x09\0\0\0", b"\x0e\0\0\0"), "damaged"),  # SciPy would crash
        (ONE_FILE["npz"][:-30], "file cannot be read: it is damaged"),
        (ONE_FILE["HDF5"][:-30], "file cannot be read: it is damaged"),
        (mat(d=cells([ROWS, np.empty((0, 3))], [1, 0])), "Bag 2 is empty"),
        (mat(d=cells([ROWS, ROWS[:4, :2]], [1, 0])), "Bag 2 has 2 features, but bag 1 has 3"),
        (npz(X=ROWS, y=ROW_LABELS), "Nothing says which bag"),
        (npz(X=ROWS, bags=NUMBERS, labels=[1, 0, 1]), "'labels' has 3 entries"),
        (npz(X=ROWS, bags=90 - NUMBERS * 7, y=LABELS), "order .* is in doubt"),
        (npz(train=ROWS, test=ROWS, bags=NUMBERS), "Any of 'train', 'test' could be"),
        (npz(bags=np.array([Trap()])), "pickled"),
        (pickle.dumps(Trap()), "pickle"),
        (hdf5(features=h5py.ExternalLink("other.h5", "/x")), "link to another file"),
        (zipped({"a.csv": files.CSV, "b.csv": files.CSV}), "several tables: 'a.csv', 'b.csv'"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
