"""Folders as public data sets lay them out. The library, the command line and the explorer agree.

In each, bag k is ill if k is odd, and a test bag from k = 8. An image's width tells its k, and so
does a document's first sentence.
"""

import io
import json
import re
import unicodedata
from contextlib import redirect_stdout

import pandas as pd
import pytest

import milviz
from milviz import InputError
from milviz.cli import main
from milviz.encoders.sources import READERS, kind_of
from tests.encoders.raw import noise, saved, written
from tests.explorer import labelled, settle
from tests.io.files import zipped
from tests.ui.panels import open_panel

KS = range(12)
LABEL = ["well", "ill"] * 6
SIDE = ["train"] * 8 + ["test"] * 4
PHOTO = [saved(noise(k, 28 + k, 28)) for k in KS]
SENTENCES = [[f"This is report {k} of the ward.", f"It was seen on day {k + 20}."] for k in KS]
TEXT = [" ".join(each) for each in SENTENCES]
PAPERWORK = {
    "README.txt": b"This set was made for a test. Please cite us when you use it.",
    "LICENSE": b"Anyone may use these files as they like. There is no warranty at all.",
    "load.py": b"print(1)",
}


def table(ks=KS, header=True, **columns):
    """A column is a list with a cell for each k, or a template."""
    cells = {
        n: [c.format(k) if isinstance(c, str) else c[k] for k in ks] for n, c in columns.items()
    }
    return pd.DataFrame(cells).to_csv(index=False, header=header).encode()


def lines(ks=KS, **columns):
    return "\n".join(json.dumps({n: cells[k] for n, cells in columns.items()}) for k in ks).encode()


def each(template, contents=PHOTO):
    """``n`` counts from 0 on each side, and ``m`` in each of its classes."""
    names = (template.format(k=k, n=k % 8, m=k % 8 // 2, side=SIDE[k], label=LABEL[k]) for k in KS)
    return {
        n: c if isinstance(c, bytes) else c.encode() for n, c in zip(names, contents, strict=True)
    }


def sides(template, write, **columns):
    return {
        template.format(s): write([k for k in KS if SIDE[k] == s], **columns) for s in set(SIDE)
    }


DECIMALS = {"age": [40.5 + k for k in KS], "weight": [91.25 - k * k / 7 for k in KS]}
NUMBER = [k % 8 for k in KS]
IMAGES = {
    "classes": each("{label}/{k}.png") | {"overview.png": PHOTO[0]},
    "sides and classes": each("{side}/{label}/{m}.png"),
    "sides in longer names": each("seg_{side}/seg_{side}/{label}/{m}.png"),
    "decimals in the labels": each("images/p{k}.png")
    | {"labels.csv": table(image="p{}.png", label=LABEL, **DECIMALS)},
    "patients and decimals": each("p{k}.png")
    | {"meta.csv": table(name="p{}", patient=[k % 6 for k in KS], target=LABEL, **DECIMALS)},
    "no endings, no header": each("p{k}") | {"labels.csv": table(header=False, a="p{}", b=LABEL)},
    "a table for each side": each("{side}_images/{n}.png")
    | sides("{}.csv", table, id=NUMBER, label=LABEL)
    | {"sample_submission.csv": table(range(4), id=NUMBER, label=["well"] * 4)},
    "JSON Lines in each side": each("{side}/{n}.png")
    | sides("{}/metadata.jsonl", lines, file_name=[f"{n}.png" for n in NUMBER], label=LABEL),
    "lists of each side": each("images/{label}/p{k}.png")
    | sides("meta/{}.txt", table, header=False, path=[f"{LABEL[k]}/p{k}" for k in KS]),
    "labels by patient": each("p{k}.png")
    | {
        "images.csv": table(image="p{}.png", patient=[f"P{k % 6}" for k in KS]),
        "patients.csv": table(range(6), patient="P{}", diagnosis=LABEL),
    },
    "lines of a name and a label for each side": each("p{k}.png")
    | sides("{}.txt", table, header=False, line=[f"p{k}.png {LABEL[k]}" for k in KS]),
    "the label first, no header": each("p{k}.png")
    | {"list.csv": table(header=False, a=LABEL, b="p{}.png")},
    "samples and decimals": each("p{k}.png")
    | {"t.csv": table(image="p{}", sample_id=[k % 6 for k in KS], label=LABEL, **DECIMALS)},
    "boxes": each("{label}/p{k}.png")
    | {"boxes.csv": table([*KS, *KS], image="p{}", xmin=DECIMALS["age"], w="{}")},
    "accents from macOS": each(unicodedata.normalize("NFD", "lésion {k}.png"))
    | {"labels.csv": table(file="lésion {}.png", label=LABEL)},
}
DATES = [f"{k + 10}.03.2024" for k in KS]
DOCUMENTS = {
    "classes without endings": each("{label}/5{k}", TEXT),
    "sides, classes and side files": each("{side}/{label}/{m}_7.txt", TEXT)
    | {"train/urls_ill.txt": b"http://a.example/1\n", "words.vocab": b"ward\nday\n"}
    | {"train/unsup/0_0.txt": TEXT[0].upper().encode()},
    "named like paperwork": each("{label}/license_{k}.txt", TEXT),
    "a table for each class": {f"{LABEL[k]}.csv": table(KS[k::2], text=TEXT) for k in (0, 1)},
    "Markdown": each("{label}/{k}.md", TEXT),
    "files beside labels": each("texts/d{k}.txt", TEXT)
    | each("texts/d{k}.ann", ["T1 Ward 5 9"] * 12)
    | {"labels.csv": table(doc="d{}", label=LABEL, **DECIMALS)},
    "JSON Lines": {"all.jsonl": lines(text=TEXT, label=LABEL, tags=[["a", "b"][:k] for k in KS])},
    "lists of sentences for each side": sides("{}.jsonl", lines, sentences=SENTENCES, label=LABEL),
    "a table for each side": sides("{}.csv", table, id=NUMBER, review=TEXT, sentiment=LABEL),
    "no header on either side": sides("{}.csv", table, header=False, a=LABEL, b=TEXT),
    "texts and labels apart": {
        "texts.csv": table(date=DATES, text=TEXT, id="d{}"),
        "labels.csv": table(KS[::-1], id="d{}", label=LABEL),
    },
}
LAYOUTS = [("images", name) for name in IMAGES] + [("documents", name) for name in DOCUMENTS]


def truth_in(bags):
    """k → its label and side, as they were read."""
    found = {}
    for i, name in enumerate(bags.ids):
        own = bags.originals[name]
        k = int(re.search(r"\d+", own.text)[0]) if hasattr(own, "text") else own.size[0] - 28
        found[k] = bags.labels[i], bags.is_test is not None and bags.is_test[i]
    assert len(found) == len(bags)
    return found


def in_the_explorer(files):
    app = open_panel("upload_panel")
    uploads = [(f"set/{name}", data, "application/octet-stream") for name, data in files.items()]
    labelled(app.file_uploader, "Or a folder").set_value(uploads).run()
    next(button for button in app.button if button.label.startswith("Encode with t")).click()
    return settle(app).session_state["workspace"].dataset.bags


@pytest.mark.parametrize(("kind", "layout"), LAYOUTS)
def test_all_three_read_a_folder_alike(kind, layout, tmp_path, monkeypatch):
    files = PAPERWORK | (IMAGES if kind == "images" else DOCUMENTS)[layout]
    expected = {k: (LABEL[k], "side" in layout.replace("beside", "") and k >= 8) for k in KS}
    bags = READERS[kind](written(tmp_path / "set", files))
    assert truth_in(bags) == expected
    assert not {"age", "weight"} & {*bags.feature_names}

    packed = {f"set/{name}": data for name, data in files.items()}
    packed |= {f"__MACOSX/set/._{name}": b"\0\5\x16\7" for name in files}
    (tmp_path / "set.zip").write_bytes(zipped(packed))
    with redirect_stdout(io.StringIO()) as printed:
        assert main(["inspect", str(tmp_path / "set.zip"), "--json"]) == 0
    said = json.loads(printed.getvalue())
    assert (said["instances"], said["features"]) == bags.instances.shape
    assert (said["labels"], said["layout"]) == ({"ill": 6, "well": 6}, bags.origin.layout)

    monkeypatch.setattr("milviz.ui.running.start", lambda: None)
    shown = in_the_explorer(dict(reversed(files.items())))
    assert truth_in(shown) == expected and sorted(shown.ids) == sorted(bags.ids)


@pytest.mark.parametrize(
    "files", [IMAGES["decimals in the labels"], DOCUMENTS["files beside labels"]]
)
def test_read_bags_never_drops_the_files_for_their_table(files):
    with pytest.raises(InputError, match=f"read_{kind_of(files)}"):
        milviz.read_bags(files)


def test_features_stay_features_beside_pictures_and_prose():
    bag = [f"b{k // 3}" for k in KS]
    label = [k // 3 % 2 for k in KS]
    for others, columns in (
        (each("p{k}.png"), {"slide": bag, "tile": "p{}.png"}),
        ({f"figure {k}.png": PHOTO[k] for k in range(3)}, {"mouse": bag}),
        ({f"docs/{name}.txt": TEXT[0].encode() for name in "abc"}, {"bag": bag}),
    ):
        assert kind_of(others | {"t.csv": table(**columns, label=label, **DECIMALS)}) == "features"
    files = each("p{k}.png") | {"t.csv": table(mouse=bag, image="p{}.png", label=label, **DECIMALS)}
    assert (kind_of(files), kind_of(files, {"bag": "mouse"})) == ("images", "features")


def test_dates_are_not_the_ids_of_documents():
    frame = pd.DataFrame({"date": DATES, "label": LABEL, "text": TEXT, "id": [k + 50 for k in KS]})
    assert milviz.read_documents(frame).ids[:2].tolist() == ["50", "51"]
    assert milviz.read_documents(frame.drop(columns="id")).ids[:2].tolist() == ["1", "2"]


def test_ids_sentences_and_a_lone_column_stay_as_they_are_given():
    ids = [str(10**18 + k) for k in KS]
    train = milviz.read_documents({"t.csv": table(id=ids, text=TEXT, label=LABEL)})
    assert train.ids.tolist() == ids
    new = milviz.read_documents({"new.csv": table(text=TEXT)}, like=train)
    assert new.texts.tolist() == train.texts.tolist()
    given = [[text, "No more."] for text in TEXT]
    assert {*milviz.read_documents({"t.jsonl": lines(sentences=given)}).sizes} == {2}


def test_the_explorer_finds_documents_once_their_encoding_is_known():
    texts = [f"Это отчёт номер {k} из нашей палаты. Его видели вчера вечером." for k in KS]
    app = open_panel("upload_panel")
    data = table(text=texts, label=LABEL).decode().encode("cp1251")
    labelled(app.file_uploader, "Your bags").set_value([("t.csv", data, "text/csv")]).run()
    labelled(app.button, "Use **cp1251** as the encoding").click().run()
    assert not labelled(app.button, "Encode with tfidf").disabled and not app.warning


def test_a_column_of_a_few_classes_is_the_label_whatever_its_name():
    moods = ["glad", "calm", "cross"] * 4
    assert milviz.read_documents({"t.csv": table(text=TEXT, mood=moods)}).labels.tolist() == moods


def test_numbered_folders_beside_a_table_are_not_assumed_to_be_classes():
    with pytest.raises(InputError, match="'dx', 'folder'"):
        milviz.read_images(each("part_{m}/p{k}.png") | {"t.csv": table(image="p{}", dx=LABEL)})


def test_an_empty_table_is_named():
    assert "'t.csv'" in " ".join(milviz.read_images(IMAGES["classes"] | {"t.csv": b""}).notes)


def test_a_class_may_be_called_like_a_side():
    for names in (["train", "bus"], ["valid", "invalid"]):
        bags = milviz.read_images({f"{names[k % 2]}/{k}.png": PHOTO[k] for k in KS})
        assert bags.is_test is None and bags.labels.tolist() == names * 6


def test_new_files_are_labelled_only_by_folders_of_known_classes():
    train = milviz.read_images(IMAGES["decimals in the labels"])
    assert milviz.read_images(each("{label}/{k}.png"), like=train).labels.tolist() == LABEL
    train = milviz.read_images(IMAGES["classes"])
    assert milviz.read_images(each("batch {m}/{k}.png"), like=train).labels is None
    listed = each("batch {m}/{k}.png") | {"labels.csv": table(file="{}.png", label=LABEL)}
    assert milviz.read_images(listed, like=train).labels.tolist() == LABEL
