import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import milviz
from milviz.analysis.contrast import word_contrast
from milviz.data.text_model import TextModel
from milviz.data.tokens import words
from milviz.encoders.sentences import sentence_spans
from milviz.encoders.sources import read_source
from milviz.experiment.concept_words import names_by_words


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们喜欢这个房间。iPhone１２也好", "我们 喜欢 这个 房间 iphone12 也好"),
        ("ｶﾞｲﾄﾞは東京の大学です", "ガイド は 東京 の 大学 です"),
        ("อาหารอร่อยมาก ทำงาน\u200bดี", "อาหาร อร่อย มาก ทำงาน ดี"),
        ("मिल, मील और मेला।", "मिल मील और मेला"),
        ("كَتَبَ الـــولد، ﻻ", "كتب الولد لا"),
        ("학교에서 친구를 만났다", "학교 에서 친구 를 만났다"),
        ("Café à İzmir: ﬁn, Tiếng Vi\u00adệt ❤️", "café à izmir fin tiếng việt"),
        ("Don't x_1 3.5", "don t x_1 3 5"),
    ],
)
def test_words(text, expected, form):
    assert words(unicodedata.normalize(form, text)) == expected.split()


@pytest.mark.parametrize(
    "sentences",
    [
        ["今天很好。", "我们去公园！", "好吗？"],
        ["これはペンです。", "本当？"],
        ["डॉ. शर्मा आए। ", "वह अच्छा है | ", "ठीक॥"],
        ["قال د. أحمد شيئا. ", "هل أنت بخير؟ ", "نعم۔"],
        ["좋아요. ", "감사합니다!"],
        ["ดร.สมชาย มาถึงในปี พ.ศ. 2560 วันนี้อากาศดีมาก ", "เราไปสวนสาธารณะกัน"],
        ["សួស្តី។ ", "បាទ។"],
        ["В г. Москве жил А. С. Пушкин. ", "Да."],
        ["Τι κάνεις; ", "Καλά."],
        ["Il est alle\u0301. ", "E\u0301ric est là; moi aussi."],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[a:b] for a, b in sentence_spans(text)] == [each.strip() for each in sentences]


@pytest.mark.parametrize(
    "text", ["วันนี้อากาศดีมาก เราไปสวนสาธารณะกัน", "یہ کمرہ بہت اچھا ہے۔ کھانا بھی اچھا تھا۔"]
)
def test_a_table_of_short_texts_is_known_as_documents(text):
    table = "review,label\n" + "".join(f"{text} {row},{row % 2}\n" for row in range(12))
    assert read_source({"a.csv": table.encode()}, {}).sizes.min() >= 2


@pytest.mark.parametrize(
    ("gap", "topic", "others"),
    [
        ("", "早餐", "房间 位置 服务 价格 交通 环境"),
        ("", "อาหาร", "โรงแรม บริการ ราคา สะอาด สถานี พนักงาน"),
        (" ", "मेला", "माला मिला मैला मूली माली मालू"),
    ],
)
def test_features_names_and_contrasts_all_find_the_word(gap, topic, others):
    rng = np.random.default_rng(0)
    drawn = [list(rng.choice(others.split(), 4)) for _ in range(200)]
    texts = np.array([gap.join(each + [topic] * (i < 50)) for i, each in enumerate(drawn)])
    assert set(TextModel.fit(texts).words) == {topic, *others.split()}
    assert names_by_words(texts, np.arange(50), np.full(50, "1"))["1"].split(", ")[0] == topic
    assert word_contrast(texts[:50], texts[50:]).names[0] == topic


def test_an_earlier_run_keeps_the_names_that_its_renamings_refer_to():
    texts = np.array(["早餐很好，是的"] * 3 + ["房间很差"] * 5)
    assert names_by_words(texts, np.arange(3), np.full(3, "1"), False) == {"1": "早餐很好"}


def test_an_earlier_model_cuts_new_text_as_it_did(tmp_path):
    run = milviz.load_run(Path(__file__).parents[1] / "saved" / "format-2-documents.milviz")
    model = run.train.schema.text_model
    word = next(word for word in model.words if word.isalpha())
    texts = [f"{word}很好 {word}\u0301 {model.words[-1]}។ {word}"]
    earlier = TfidfVectorizer(token_pattern=r"(?u)\b\w+\b", vocabulary=model.words).fit(texts)
    earlier.idf_ = model.idf
    expected = earlier.transform(texts) @ model.components.T
    run.save(tmp_path / "again.milviz")
    for like in (run.train, milviz.load_run(tmp_path / "again.milviz").train):
        new = milviz.read_documents({"a.txt": texts[0].encode()}, like=like)
        np.testing.assert_allclose(new.instances, expected / np.linalg.norm(expected), atol=1e-6)


@pytest.mark.parametrize("knows_scripts", [True, False])
def test_an_npz_keeps_how_its_words_were_cut(knows_scripts, tmp_path):
    bags = milviz.read_documents(pd.DataFrame({"text": ["房间很好。", "早餐很差。"]}))
    model = replace(bags.schema.text_model, knows_scripts=knows_scripts)
    milviz.write_bags(
        replace(bags, schema=replace(bags.schema, text_model=model)), tmp_path / "a.npz"
    )
    assert milviz.read_bags(tmp_path / "a.npz").schema.text_model.knows_scripts is knows_scripts
