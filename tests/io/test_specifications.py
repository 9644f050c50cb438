"""Each format as its own specification, and the tools that write it, have it."""

import json
import lzma

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from openpyxl import Workbook
from pyarrow import parquet
from sklearn.datasets import dump_svmlight_file

from milviz import InputError, read_bags
from milviz.io.questions import Question
from tests.io.files import cells, mat, mat73, npz, read, said, saved
from tests.io.study import Study


def relational(s, before, after):
    def declared(columns):
        return "".join(
            f"@attribute {k} {{{','.join(map(str, set(v)))}}}\n" for k, v in columns.items()
        )

    inner = "".join(f"@attribute '{name}' numeric\n" for name in s.names)
    text = f"@relation r\n@attribute id string\n{declared(before)}@attribute b relational\n"
    text += f"{inner}@end b\n{declared(after)}@data\n"
    for i, array in enumerate(s.arrays):
        bag = "\\n".join(",".join(map(str, row)) for row in array)
        row = [
            repr(s.ids[i]),
            *(v[i] for v in before.values()),
            f'"{bag}"',
            *(v[i] for v in after.values()),
        ]
        text += ",".join(map(str, row)) + "\n"
    return text


def test_arff_with_its_class_before_the_bag(seed):
    s = Study(seed)
    s.check(read(relational(s, {"toxicity": s.labels}, {})))


def test_arff_with_several_labels(seed):
    s = Study(seed, classes=(0, 1))
    labels = {"river": s.rng.permutation(s.y), "meadow": s.y, "barn": s.rng.permutation(s.y)}
    text = relational(s, *s.pick(({}, labels), (labels, {})))
    with pytest.raises(Question, match="'river', 'meadow', 'barn'"):
        read(text)
    s.check(read(text, like=s.check(read(text, label="meadow"))))


def test_arff_follows_weka_on_whitespace_and_comments():
    bags = read(
        "% about\n@relation r % why\n"
        "@attribute\tid\t{a b 'c%'} % the {bags}\n@attribute v numeric%x\n"
        "@attribute w REAL\n@attribute class { no , yes }\n@data% rows\n"
        "a 1 2 yes\n  a , 3\t4,yes % it's a row\nb,,5 , 6 no {2} % a weight\n"
        "{0 'c%', 2\t8, 3 yes} % sparse\n"
    )
    assert bags.instances.tolist() == [[1, 2], [3, 4], [5, 6], [0, 8]]
    assert bags.ids.tolist() == ["a", "b", "c%"] and bags.labels.tolist() == ["yes", "no", "yes"]


def test_keel_features_are_its_inputs(seed):
    s = Study(seed, ids="B{}".format)
    frame = s.frame("Bag-ID", "Kind", weight=s.rng.random(len(s.owner))).rename(
        columns=lambda c: c.replace(" ", "")
    )
    kinds = {"Bag-ID": "{" + ", ".join(s.ids) + "}", "Kind": "{{{}, {}}}".format(*s.classes)}
    text = "@relation r\n" + "".join(
        f"@attribute {c} {kinds.get(c, 'real [0, 9]')}\n" for c in frame
    )
    text += f"@inputs {', '.join(frame.columns.drop(['weight', 'Kind']))}\n@outputs Kind\n@data\n"
    assert said(s.check(read(text + frame.to_csv(header=False, index=False))), "'weight'")


@pytest.mark.parametrize(
    "spell", [lambda row: str(row.tolist()), lambda row: np.array2string(row, max_line_width=25)]
)
def test_vectors_in_cells(seed, spell):
    s = Study(seed)
    s.check(read(s.csv(s.frame()[["bag", "label"]].assign(embedding=list(map(spell, s.rows))))))


@pytest.mark.parametrize("form", ["list", "lines", "wrapped", "by name", "instances", "Parquet"])
def test_json_and_nested_lists(seed, form):
    s = Study(seed)
    key, inner = s.pick("id", "bag_id", "name", "slide"), s.pick("instances", "features")
    listed = [
        {key: i, "label": y, inner: a.tolist()}
        for i, y, a in zip(s.ids, s.labels, s.arrays, strict=True)
    ]
    content = {
        "list": json.dumps(listed, indent=s.pick(None, 1)),
        "lines": "\n".join(map(json.dumps, listed)),
        "wrapped": json.dumps({"version": 1, "bags": listed}),
        "by name": json.dumps({b[key]: {"label": b["label"], inner: b[inner]} for b in listed}),
        "instances": s.frame().to_json(orient="records", lines=True),
        "Parquet": pd.DataFrame(listed).to_parquet(),
    }[form]
    s.check(read(content))


def test_a_numbered_header_is_no_instance(seed):
    s = Study(seed, classes=(0, 1), ids=int)
    s.rows = s.rows[:, : 1 + seed % 3]
    frame = pd.DataFrame(s.rows, columns=range(2, 2 + s.rows.shape[1]))
    frame = pd.concat([pd.DataFrame({0: s.each(s.y), 1: s.each(s.ids)}), frame], axis=1)
    s.check(read(s.csv(frame)), s.ids)


@pytest.mark.parametrize("sign", ["mask", "inverted mask", "lengths", "none"])
def test_padding_is_not_instances(seed, sign):
    s = Study(seed, classes=(0, 1))
    mask = np.arange(s.sizes.max() + seed % 2) < s.sizes[:, None]
    cube = np.full(
        (*mask.shape, s.width),
        s.pick(0, np.nan) if sign == "none" else s.pick(0, np.nan, -1),
        float,
    )
    cube[mask] = s.rows
    signs = {
        "mask": {"mask": mask * 1},
        "inverted mask": {"padding_mask": ~mask},
        "lengths": {s.pick("lengths", "n_instances", "bag_sizes"): s.sizes},
    }
    bags = read(npz(X=cube, y=s.y, **signs.get(sign, {})))
    assert said(s.check(bags, range(1, s.n + 1)), "padding")


def test_groups_in_an_npz(seed):
    s = Study(seed)
    groups = [f"p{i // 2}" for i in range(s.n)]
    name = s.pick("group", "groups", "patient", "patient_ids")
    bags = read(npz(features=s.rows, bag_ids=s.owner, labels=s.labels, **{name: groups}))
    assert s.check(bags, range(s.n)).groups.tolist() == groups


def test_a_matrix_of_labels(seed):
    s = Study(seed)
    classes, codes = ["dune", "lake", "town"], s.rng.permutation(np.arange(s.n) % 3)
    s.labels, marks = (
        [classes[code] for code in codes],
        np.where(np.eye(3)[codes], 1, s.pick(-1, 0)),
    )
    bags = {"bags": cells(s.arrays), "class_name": cells(classes)}
    s.check(read(mat(**bags, targets=s.pick(marks, marks.T))), range(1, s.n + 1))
    marks[0], s.labels = 1, [1, *(codes[1:] == 1) * 1]
    with pytest.raises(Question, match="'dune', 'lake', 'town'"):
        read(mat(**bags, targets=marks.T))
    s.check(read(mat(**bags, targets=marks.T), label="lake"), range(1, s.n + 1))


def test_whole_numbers_before_the_bag_and_its_label(seed):
    s = Study(seed, classes=(0, 1))
    s.rows = (s.rows * s.pick(2, 40, 1000)).round()
    ends = s.pick([s.owner + 1, s.each(s.y)], [s.each(s.y), s.owner + 1])
    s.check(read(mat(data=np.column_stack([s.rows, *ends]))), range(1, s.n + 1))


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_matlab_strings_categoricals_and_tables(version, tmp_path):
    from matio import save_to_mat

    s = Study(0, classes=("benign", "malignant"))
    ids = s.each(s.ids).astype(np.dtypes.StringDType())[:, None]
    labels = pd.Categorical(s.each(s.labels))
    save_to_mat(
        str(tmp_path / "a.mat"), {"X": s.rows, "bag": ids, "label": labels}, version=version
    )
    s.check(read_bags(tmp_path / "a.mat"))
    save_to_mat(str(tmp_path / "b.mat"), {"T": s.frame()}, version=version)
    s.check(read_bags(tmp_path / "b.mat"))


def test_a_matlab_object_that_cannot_be_opened_is_named():
    s = Study(0)

    def fill(file):
        file.update({"X": s.rows.T, "bag": [s.owner], "kind": np.zeros((1, 6), "u4")})
        file["kind"].attrs.update({"MATLAB_object_decode": 3, "MATLAB_class": b"categorical"})

    assert said(read(mat73(fill)), "Only MATLAB can open 'kind'")


def test_an_empty_matlab_struct_is_passed_over():
    s = Study(0, classes=(0, 1))
    s.check(read(mat(X=s.rows, bags=s.owner, y=s.y, options={}, more={"a": {}})), range(s.n))


@pytest.mark.parametrize("form", ["frame", "list", "xz"])
def test_r_data(form, tmp_path):
    import rdata

    s = Study(0, classes=(0, 1))
    content = {"bags": s.arrays, "y": s.y} if form == "list" else {"study": s.frame()}
    if form != "list":
        content["study"]["bag"] = pd.Categorical(s.each(s.ids), pd.Index(s.ids, dtype=object))
    rdata.write_rda(tmp_path / "set", content, compression="xz" if form == "xz" else "gzip")
    s.check(read_bags(tmp_path / "set"), range(1, s.n + 1) if form == "list" else None)


def test_hdf5_after_a_user_block(seed):
    s = Study(seed, classes=(0, 1))

    def save(stream):
        with h5py.File(stream, "w", userblock_size=s.pick(512, 1024, 2**16, 2**21)) as file:
            file.update({"features": s.rows, "bag_ids": s.owner, "labels": s.each(s.y)})

    s.check(read(b"made by a script\n" + saved(save)[17:]), range(s.n))


@pytest.mark.parametrize("label", ["attribute", "array", "of the matrix"])
def test_hdf5_with_a_group_for_each_bag(seed, label):
    s = Study(seed)

    def save(stream):
        with h5py.File(stream, "w") as file:
            for name, array, y, side in zip(s.ids, s.arrays, s.labels, s.sides, strict=True):
                path = f"{side}/{name}" if seed % 2 else name
                file[path if label == "of the matrix" else f"{path}/features"] = array
                (file[path] if label == "array" else file[path].attrs)["label"] = y

    s.check(read(saved(save)), split=seed % 2)


def test_mi_svm_text(seed):
    s = Study(seed, classes=(-1, 1), ids=str)
    s.rows[s.rng.random(s.rows.shape) < 0.3] = 0
    pairs = [" ".join(f"{j + 1}:{x}" for j, x in enumerate(row) if x) for row in s.rows]
    lines = [f"{i}:{s.ids[b]}:{s.labels[b]:+} {pairs[i]}\n" for i, b in enumerate(s.owner)]
    s.check(read(s.pick("", "#otters\n") + "".join(lines)))


@pytest.mark.parametrize("from_zero", [False, True])
def test_svmlight_queries_are_bags(seed, from_zero):
    s = Study(seed, classes=(0, 1), ids=int)

    def dumped():
        options = {"query_id": s.each(s.ids), "zero_based": from_zero, "comment": "a set"}
        return saved(lambda stream: dump_svmlight_file(s.rows, s.each(s.y), stream, **options))

    train = s.check(read(dumped()), s.ids)
    s.rows[:, [0, -1]] = 0  # so that the test file shows neither where it starts nor its width
    s.check(read(dumped(), like=train), s.ids)


def test_merged_cells_hold_for_all_their_rows(seed):
    s = Study(seed)
    book = Workbook()
    book.active.append(["A study"])
    book.active.merge_cells("A1:D1")
    frame = s.frame()
    for row in [list(frame), *frame.to_numpy().tolist()]:
        book.active.append(row)
    for end, size in zip(np.cumsum(s.sizes) + 2, s.sizes, strict=True):
        for letter in "AB":
            book.active.merge_cells(f"{letter}{end - size + 1}:{letter}{end}")
    s.check(read(saved(book.save)))


def test_a_workbook_escapes_its_line_ends():
    frame = pd.DataFrame({"bag": ["p_x000D_", "p"], "text": ["one_x000D_\ntwo", "three"]})
    bags = read(saved(lambda stream: frame.to_excel(stream, index=False)))
    assert bags.ids.tolist() == ["p"] and bags.texts.tolist() == ["one\ntwo", "three"]


def test_parquet_structs_and_a_first_value_of_null():
    s = Study(0)
    about = [{"bag": s.ids[b], "label": s.labels[b]} for b in s.owner]
    sizes = [None, *({"size": x} for x in s.rows[1:, 0])]
    table = pa.table({"about": about, "shape": sizes, "vector": [None, *s.rows[1:, 1:].tolist()]})
    s.rows[0] = np.nan
    s.check(read(saved(lambda stream: parquet.write_table(table, stream))))


def test_sparks_vectors():
    s = Study(0)

    def written(kind):
        vectors = [{"type": kind, "size": 9, "indices": [0], "values": list(row)} for row in s.rows]
        return s.frame()[["bag", "label"]].assign(features=vectors).to_parquet()

    s.check(read(written(1)))
    with pytest.raises(InputError, match="vector_to_array"):
        read(written(0))


def test_a_packed_table_with_a_cell_of_any_length():
    text = "word " * 40_000
    bags = read(lzma.compress(f'bag,label,text\np,1,"{text}end"\nq,0,short one\n'.encode()))
    assert bags.texts[0] == f"{text}end"


@pytest.mark.parametrize("form", ["in front", "of -1", "in each file"])
def test_other_padding(form):
    s = Study(1, classes=(0, 1))
    mask = (np.arange(7) < s.sizes[:, None])[:, :: -1 if form == "in front" else 1]
    cube = np.full((*mask.shape, s.width), -1.0 if form == "of -1" else 0.0)
    cube[mask] = s.rows
    files = {f"{i + 1}.npz": npz(X=cube[i], valid=mask[i], label=s.y[i]) for i in range(s.n)}
    bags = read_bags(files) if form == "in each file" else read(npz(X=cube, y=s.y))
    assert said(s.check(bags, range(1, s.n + 1)), "padding")


def test_a_tumours_size_and_mask_are_no_padding():
    rng = np.random.default_rng(0)
    cube, signs = rng.normal(size=(10, 4, 3)), {"tumour_size": rng.integers(1, 5, 10)}
    signs["tumour_mask"] = np.eye(4)[rng.integers(4, size=10)]
    bags = read(npz(X=cube, labels=np.arange(10) % 2, **signs))
    assert bags.instances.tolist() == cube.reshape(40, 3).tolist()


def test_labels_follow_a_vector_of_the_bags_names():
    s = Study(0)
    s.ids, order = sorted(s.ids), s.rng.permutation(s.n)
    of_bags = {"bag_names": np.array(s.ids)[order], "y": np.array(s.labels)[order]}
    s.check(read(npz(X=s.rows, bag=s.each(s.ids), **of_bags)))


def test_a_struct_of_settings_is_no_bag():
    s = Study(0, classes=(0, 1))
    data = mat(data={"X": s.rows, "bag": s.owner, "y": s.y}, info={"covariance": np.eye(3)})
    s.check(read(data), range(s.n))


def test_json_by_column():
    s = Study(0)
    s.check(read(s.frame().to_json()))
    lists = {"id": s.ids, "label": s.labels, "instances": [a.tolist() for a in s.arrays]}
    s.check(read(json.dumps(lists)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"HDF5-based Julia Data Format, version 0.1.1\0", "CSV.write"),
        ("1 1:2 3:4\n0 1:3 2:5\n1 1:2 3:1\n", "qid:"),
        ('// bags\n[{"id": 1, "instances": [[1, 2], [3, 4]]}]', "JSON.*line 1"),
    ],
)
def test_what_is_not_read_gets_advice(content, message):
    with pytest.raises(InputError, match=message):
        read(content)
