"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from milviz import InputError, read_bags
from milviz.io import read_table
from milviz.io.layouts.cells import separator_of
from tests.io.files import CSV, FRAME, ROWS, assert_known, lines, read, said, saved

HEADER, BODY = CSV.split("\n", 1)
SAVED_AS = {
    "semicolons and decimal commas": FRAME.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "thousands": FRAME.to_csv(index=False, float_format="{:,.3f}".format),
    "tabs": FRAME.to_csv(index=False, sep="\t"),
    "bars": FRAME.to_csv(index=False, sep="|"),
    "aligned": FRAME.to_string(index=False),
    "spaces after commas": CSV.replace(",", ", "),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "BOM": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16 without a mark": CSV.encode("utf-16-be"),
    "Windows": CSV.replace("heat", "°C").replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CSV.replace("\n", "\r"),
    "title": "Study 12,,,,\nExported,2024-01-05\n\n" + CSV,
    "comments": "# made by a script\n% on Monday\n" + CSV,
    "header in a comment": "# " + CSV,
    "separator line": "sep=;\n" + CSV.replace(",", ";"),
    "units": f"{HEADER}\n,,mm,kg,K\n{BODY}",
    "blank rows": CSV.replace("\n", "\n\n,,,,\n  \n"),
    "closing separators": CSV.replace("\n", ",\n"),
    "closing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "totals": CSV + "Total,,1,2,3\n",
    "capitals": CSV.replace("bag,label", "Bag ID,CLASS"),
    "pandas index": FRAME.to_csv(),
    "pandas index, twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "R row names": FRAME.to_csv(sep=" ", index_label=False),
    "numbered features": FRAME.set_axis(["bag", "label", 0, 1, 2], axis=1).to_csv(index=False),
    "label last": FRAME[["size", "mass", "heat", "bag", "label"]].to_csv(index=False),
    "scattered": FRAME.iloc[[0, 2, 5, 6, 8, 1, 3, 7, 9, 4, 10, 11]].to_csv(index=False),
    "gzip": gzip.compress(CSV.encode()),
    "Excel": saved(lambda stream: FRAME.to_excel(stream, index=False, startrow=2, startcol=1)),
    "Parquet": FRAME.to_parquet(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_read_alike(form):
    bags = read(SAVED_AS[form])
    assert_known(bags)
    assert bags.ids.tolist() == ["007", "NA", "7", "1.10", "1.1"]


@pytest.mark.parametrize(
    "template",
    [
        "{label},{bag},{x}",
        "{bag},{label},{x}",
        "{bag},{x},{label}.",
        "m{bag},c{i},{x},{label}.",
        "c{i},m{bag},{label},{x}",
        "{i},{label},{bag},{x}",
        "{x},{bag},{label}",
        ",{label},{bag},{x}",
        "{label}.000e+00,{bag}.000e+00,{x}",
    ],
)
def test_orders_without_a_header(template):
    bags = read(lines(template))
    assert_known(bags)
    assert [name.lstrip("m") for name in bags.ids] == list("12345")
    assert said(bags, "going by its values")


def test_a_header_in_other_words():
    bags = read("Probe,Befund,a,b,c\n" + lines("p{bag},{label},{x}"))
    assert_known(bags)
    assert bags.feature_names == ("a", "b", "c")


def test_a_code_fence_in_a_file_on_disk(tmp_path):
    (tmp_path / "pasted").write_text("```csv\n" + lines("{label},{bag},{x}") + "```\n")
    assert_known(read_bags(tmp_path / "pasted"))


def test_frames():
    assert_known(read_bags(FRAME))
    assert_known(read_bags(FRAME.set_index(["bag", "label"])))
    assert_known(read_bags(FRAME[["bag", "label"]].assign(embedding=list(ROWS))))
    thin = read_bags(FRAME.astype({"size": pd.SparseDtype(float, 0)}))
    assert_known(thin)
    assert thin.instances.format == "csr"
    long_ids = read_bags(pd.DataFrame({"bag": [2**60, 2**60 + 1], "a": [0.5, 1.5]}))
    assert long_ids.ids.tolist() == [str(2**60), str(2**60 + 1)]


def test_a_workbook_is_read_from_the_sheet_with_bags():
    def save(stream):
        with pd.ExcelWriter(stream, engine="openpyxl") as book:
            pd.DataFrame({"about": ["a study"] * 99}).to_excel(book, sheet_name="cover")
            FRAME.to_excel(book, sheet_name="all", index=False)
            FRAME[:2].to_excel(book, sheet_name="few", index=False)

    assert_known(read(saved(save)))
    assert len(read(saved(save), sheet="few")) == 1


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1.", "1.0", "0"], [1, 0]),
        (["+1", "1", "-1"], [1, -1]),
        (["TRUE", "true", "False"], [True, False]),
        (["Tumour", "tumour", "none"], ["tumour", "none"]),
        (["yes", "", "?"], ["yes", None]),
    ],
)
def test_labels_keep_their_kind(cells, labels):
    bags = read("bag,label,a\np,{},0.5\np,{},1.5\nq,{},2.5\n".format(*cells))
    assert repr(bags.labels.tolist()) == repr(labels)


MANY = "bag,label,a,b\n" + "".join(f"b{i // 4},{i // 4 % 2},{i}.5,0.{i}\n" for i in range(400))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of data"),
        (MANY + "b9,1,2.5", "Line 402, .* has 3 columns, but the header has 4"),
        (MANY + "b9\n", "Line 402, .* has 1 column, but"),
        (MANY + "\nb9,1,2,5,7\n", "Line 403, .* has 5 columns"),
        (MANY + "b9,1,oops,7\n", "Column 'a' has 'oops' on line 402"),
        (MANY + "b9,1,1_000,7\n", "'1_000' on line 402"),
        (MANY + 'b9,1,2,"7\nb9,1,2,3\n', "Line 402 opens a quote"),
        (MANY + ",1,2,3\n", "no bag on line 402"),
        (MANY + "b9,0,2,3\n", "Labels differ within bag b9: .* line 402"),
        (MANY + "b9,1,inf,3\n", "infinite value in bag b9, column 'a'"),
        (MANY + "new,1,,\n", "Bag new is empty"),
        (MANY + "B9,1,2,3\n", "'b9', 'B9' differ only in spelling"),
        (MANY + "\0" * 50, "Line 402 holds zero bytes"),
        ("1,1,0.5\n" + lines("{label},{bag},{x}"), "Line 1, .* has 3 columns"),
        (lines("{label},{bag},{x}") + "0,1,1,2,3\n", "Labels differ within bag 1"),
        ('bag,label,text\na,1,"He said\na,1,so "it is\nb,0,no\n', "Line 2 opens a quote"),
        ("bag;label;a\np;1;1,234\nq;0;5,678\n", "'1,234' on line 2.*decimal mark"),
        ("bag,label,a\np,1,12%\nq,0,15%\n", "'12%' on line 2, which is not a number"),
        ("a,b,c\n0.5,0.1,0.2\n0.6,0.3,0.4\n", "No column says which bag"),
        ("bag,label\np,1\nq,0\n", "No column is left as a feature"),
        ("bag,label,a\nопухоль,1,2\n".encode("cp1251"), "Line 2 is not UTF-8.*encoding"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_options_settle_what_is_ambiguous():
    text = "bag;label;a\np;1;1,234\nq;0;5,678\n"
    assert read(text, decimal=",").instances.ravel().tolist() == [1.234, 5.678]
    assert read(text, decimal=".").instances.ravel().tolist() == [1234, 5678]
    assert read("bag,a\nопухоль,2\n".encode("cp1251"), encoding="cp1251").ids[0] == "опухоль"
    assert read("7,8,400\n1,1,0.5\n0,2,1.5\n", header=True).feature_names == ("400",)


def test_a_point_is_a_thousands_mark_where_commas_are_decimal():
    bags = read("bag;label;a;b\np;1;0,5;1.200\nq;0;1.234,5;30\n")
    assert bags.instances.tolist() == [[0.5, 1200], [1234.5, 30]]


def test_missing_values_are_kept_and_counted():
    bags = read(MANY + "b9,1,NA,3\nb9,1,?,3\nb9,1,#DIV/0!,3\nb9,1,4,\n")
    assert np.isnan(bags.instances).sum(axis=0).tolist() == [3, 1]
    assert said(bags, "4 values are missing, in 'a', 'b'")


def test_any_table_reads_as_texts():
    frame = read_table("scores", "Scores\nbag;score\n007;0,5\n'=x;1\n".encode("utf-16"))
    assert frame.to_dict("list") == {"bag": ["007", "=x"], "score": ["0.5", "1.0"]}


def test_a_file_large_enough_to_be_parsed_in_pieces(tmp_path):
    values = np.random.default_rng(2).normal(size=(3000, 100))
    frame = pd.DataFrame(values).add_prefix("f").assign(bag=[f"{i // 9:04}" for i in range(3000)])
    text = frame.to_csv(index=False)
    (tmp_path / "large.csv").write_text(text)
    bags = read_bags(tmp_path / "large.csv")
    np.testing.assert_array_equal(bags.instances, values)
    assert bags.ids[:2].tolist() == ["0000", "0001"]
    rows = text.split("\n")
    rows[1500] += ",1"
    rows[2000] = rows[2000].partition(",")[2]
    (tmp_path / "large.csv").write_text("\n".join(rows))
    with pytest.raises(InputError, match="Line 1,501, "):
        read_bags(tmp_path / "large.csv")


def test_texts_and_gaps_that_first_show_far_down_a_large_file():
    rows = [f"b{i // 50},{i // 50 % 2},,{i}.5" + ",0.25" * 300 for i in range(5000)]
    rows[-1] = rows[-1].replace(",,4999.5", ",NA,NA")
    header = "bag,label,comment,a," + ",".join(f"f{j}" for j in range(300))
    bags = read("\n".join([header, *rows]))
    assert bags.columns["comment"][-2:].tolist() == ["", "NA"]
    np.testing.assert_array_equal(bags.instances[-2:, 0], [4998.5, np.nan])


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    "comment", ["2024-01-05 10:30:00", "chr1:7:A:T", "C:\\my data\\a b.svs", "It's so, so; good"]
)
def test_signs_within_cells_are_not_the_separator(separator, decimal, comment):
    frame = FRAME.assign(bag="case " + FRAME.bag, comment=comment)
    assert_known(read("Study 12\n" + frame.to_csv(index=False, sep=separator, decimal=decimal)))


@pytest.mark.parametrize("title", ["", "Messung, Mai 2020\n"])
@pytest.mark.parametrize("unit", ["", ",mm"])
@pytest.mark.parametrize("width", [1, 2, 6])
def test_spaces_and_decimal_commas_under_a_title_or_header_with_commas(
    tmp_path, title, unit, width
):
    values = np.random.default_rng(0).normal(size=(24, width)).round(3)
    lines = [" ".join(["bag label", *(f"f{j}{unit}" for j in range(width))])]
    for i, row in enumerate(values):
        lines.append(" ".join(map(str, [i // 3, i // 3 % 2, *row])).replace(".", ","))
    (tmp_path / "bags.txt").write_text(title + "\n".join(lines))
    np.testing.assert_allclose(read_bags(tmp_path / "bags.txt").instances, values)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("slide,tumour", "left lung {},1"),
        ("slide file name,tumour", "left lung {},1"),
        ("slide file name,label", "left lung {},1"),
        ("bag,counts,label", "{},4 0 7,1"),
    ],
)
def test_numbers_on_both_sides_of_a_separating_comma_make_no_decimal_comma(header, row):
    rows = [row.format(i) + "\n" for i in range(20)]
    assert separator_of([header + "\n", *rows]) == ","
