"""The words of a text, in any script. Whatever counts words takes them from here."""

import unicodedata

import regex
from icu4py.breakers import WordBreaker

_WORD = regex.compile(r"\w+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_SHAPES = regex.compile(r"[\ufb00-\uffef]+")  # ligatures, joined Arabic, full and half widths
# What a writer may leave out: soft hyphens and joiners, the vowel points of Arabic and Hebrew, and
# the dot that lowering İ leaves. The space of no width stays, since it parts words.
_OPTIONAL = regex.compile(
    r"(?V1)[\p{Default_Ignorable_Code_Point}--\u200b]|[\u0640\u064b-\u0652\u0670]"
    r"|[\p{Hebrew}&&\p{Mn}]|(?<=i)\u0307"
)
# Korean writes a particle or an ending onto its word, which would make many words of one.
_KOREAN_ENDING = regex.compile(
    r"(?<=\p{Hangul}{2})"
    r"(에서는?|으로|에게|부터|까지|[입합됩습]니다|했습니다|[이어아]요|[하되][는고지면]|[은는이가을를의에로와과도])\b"
)


def words(text: str) -> list[str]:
    """In lower case, and the same for composed and decomposed accents.

    Scripts with no spaces are cut by ICU's dictionaries.
    """
    text = text.lower()
    if text.isascii():
        return _WORD.findall(text)
    text = _SHAPES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    text = unicodedata.normalize("NFC", _OPTIONAL.sub("", text))
    runs = _WORD.findall(_KOREAN_ENDING.sub(r" \1", text))
    return [
        word for run in runs for word in (WordBreaker(run, "") if _UNSPACED.search(run) else [run])
    ]
