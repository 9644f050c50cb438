import io

import numpy as np
import pandas as pd
import pytest

from milviz import InputError, read_documents
from milviz.encoders.sentences import sentence_spans
from milviz.encoders.sources import kind_of
from milviz.io.questions import Question
from tests.browser import ROOT
from tests.encoders.raw import images, written

TABLE = pd.DataFrame(
    {
        "review": ["r1", "r2", "r3", "r4"],
        "split": ["train", "train", "test", "test"],
        "label": [0, 1, 0, 1],
        "stars": [5, 1, 4, 2],
        "body": [
            "The café was nice. It cost 3.50 a cup!",
            'The screen broke on the first day.\n\nI said "never again". Sad',
            "A zebra walked by the door. We all liked it a lot.",
            "The tea was cold and very late. We left.",
        ],
    }
)


def as_excel(frame):
    frame.to_excel(stream := io.BytesIO(), index=False)
    return stream.getvalue()


@pytest.mark.parametrize(
    "source",
    [
        TABLE,
        TABLE.iloc[:, ::-1],
        {"t.csv": TABLE.to_csv(index=False).encode()},
        {"t.csv": TABLE.to_csv(index=False, sep=";").encode("cp1252")},
        {"t.txt": TABLE.to_csv(index=False, sep="\t").encode("utf-16")},
        {"t.xlsx": as_excel(TABLE)},
        {"t.parquet": TABLE.to_parquet()},
    ],
)
def test_a_table_of_documents(source):
    bags = read_documents(source)
    assert (bags.ids.tolist(), bags.labels.tolist()) == (list(TABLE.review), [0, 1, 0, 1])
    assert bags.sizes.tolist() == [2, 3, 2, 2] and bags.is_test.tolist() == [0, 0, 1, 1]
    assert bags.texts[:2].tolist() == ["The café was nice.", "It cost 3.50 a cup!"]
    assert bags.columns["stars"].tolist() == [5, 5, 1, 1, 1, 4, 4, 2, 2]
    assert bags.schema.n_plain == 0
    document = bags[1:].originals["r2"]
    assert [document.text[a:b] for a, b in document.spans] == bags.texts[2:5].tolist()
    assert isinstance(source, pd.DataFrame) or kind_of(source) == "documents"


def test_the_text_model_never_sees_the_test_text():
    bags = read_documents(TABLE)
    assert "screen" in bags.schema.text_model.words and "zebra" not in bags.schema.text_model.words
    new = read_documents(TABLE[["body"]].tail(2), like=bags)
    assert new.labels is None and np.allclose(new.instances, bags[2:].instances)
    assert np.allclose(read_documents({"x.txt": TABLE.body[3].encode()}, like=bags)[0], bags[3])


@pytest.mark.parametrize("seed", range(10))
def test_no_word_is_lost_between_sentences(seed):
    parts = ["Dr.", "no", "Yes", "😀", "你好。", "...", "!", "\n\n", "\r\n", "(a. b)", '"Go."', "é"]
    text = " ".join(np.random.default_rng(seed).choice(parts, 60))
    found = "".join(text[a:b] for a, b in sentence_spans(text))
    assert list(filter(str.isalnum, found)) == list(filter(str.isalnum, text))


def test_folders_of_text_files(tmp_path):
    files = {
        f"{row.split}/{'pos' if row.label else 'neg'}/{row.review}.txt": row.body.encode(
            "utf-8-sig"
        )
        for row in TABLE.itertuples()
    }
    folder = written(tmp_path, files | {"README.md": b"About.", "train/neg/blank.txt": b""})
    bags = read_documents(folder)
    assert kind_of(folder) == "documents" and "'blank.txt'" in bags.notes[0]
    assert bags.ids.tolist() == ["r3.txt", "r4.txt", "r1.txt", "r2.txt"]
    assert bags.labels.tolist() == ["neg", "pos"] * 2 and bags.is_test.tolist() == [1, 1, 0, 0]
    assert bags.texts[4] == "The café was nice."
    table = {"labels.csv": b"file,label\nr2,ill\nr1,well\n"}
    assert read_documents(files | table).labels.tolist() == ["ill", "well", None, None]


def test_rows_with_one_id_are_the_passages_of_one_document():
    rows = {
        "bag": list("aba"),
        "text": ["One. Two.", "Three.", "Four."],
        "instance_label": [0, 0, 1],
    }
    bags = read_documents(pd.DataFrame(rows))
    assert bags.texts.tolist() == ["One.", "Two.", "Four.", "Three."]
    assert bags.instance_labels.tolist() == [0, 0, 1, 0] and bags.labels.tolist() == [1, 0]
    assert bags.originals["a"].text[slice(*bags.originals["a"].spans[2])] == "Four."


def test_what_is_in_doubt_is_asked():
    with pytest.raises(Question, match="documents"):
        read_documents(TABLE.assign(reply=TABLE.body))
    unnamed = TABLE.rename(columns={"label": "mood"})
    assert read_documents(unnamed).labels.tolist() == [0, 1, 0, 1]
    with pytest.raises(Question, match="label"):
        read_documents(unnamed.assign(shop=list("aabb")))
    with pytest.raises(InputError, match="no words"):
        read_documents(TABLE.assign(body="..."), text="body")
    with pytest.raises(InputError, match="No column holds text"):
        read_documents(TABLE[["label", "stars"]])


def test_files_of_features_are_not_taken_for_raw_files():
    for path in (ROOT / "sample_data").glob("*.csv"):
        assert kind_of(path) == "features", path.name
    pictures = images("1.png", "2.png", "3.png")
    assert kind_of(pictures | {"t.csv": b"image,label\n1,a\n2,b\n3,a\n"}) == "images"
    table = b"bag,label,size,picture\na,1,3,1.png\na,1,4,2.png\nb,0,5,3.png\n"
    assert kind_of(pictures | {"t.csv": table}) == "features"
