"""Where a text's sentences lie, in any script."""

from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

# Scripts whose abbreviations or stops sentencex knows only under a language's name.
_LANGUAGES = {
    language: regex.compile(rf"\p{{{script}}}")
    for language, script in {"ru": "Cyrillic", "el": "Greek", "hi": "Devanagari"}.items()
}
_ABBREVIATING_DOT = regex.compile(r"(?<=\p{Thai}|\b\p{Arabic}|डॉ)\.")
# Stops that sentencex lacks: those of Khmer and Tibetan, a bar typed for Hindi's, and the space of
# Thai and Lao. That also stands around names and numbers, so it counts only between long phrases.
_OTHER_STOP = regex.compile(
    r"[។៕།༎]+|(?<=\p{Devanagari} ?)\|+|(?<=[\p{Thai}\p{Lao}]{12}\.?)\s+(?=[\p{Thai}\p{Lao}]{8})"
)


def sentence_spans(text: str, knows_scripts: bool = True) -> list[list[int]]:
    """Where each sentence starts and ends, without the space around it. Each has a word.

    ``knows_scripts`` is as in `TextModel`.
    """
    language, plain, cuts = "en", text, {0, len(text)}
    if knows_scripts and not text.isascii():
        language, plain = _language(text), _ABBREVIATING_DOT.sub("_", text)
        cuts |= {stop.end() for stop in _OTHER_STOP.finditer(text)}
    cuts |= {found["end_index"] for found in get_sentence_boundaries(language, plain)}
    return [
        [end - len(part.lstrip()), start + len(part.rstrip())]
        for start, end in pairwise(sorted(cuts))
        if any(map(str.isalnum, part := text[start:end]))
    ]


def _language(text: str) -> str:
    half = sum(map(str.isalpha, text)) / 2
    return next((name for name, of in _LANGUAGES.items() if len(of.findall(text)) > half), "en")
