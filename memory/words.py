"""Text as the index sees it. Entries and queries go through the same function.

SQLite's tokenizers take a Chinese sentence for one word, or cannot find words of under three
characters. So words are cut here, and in scripts without spaces each character is one.
"""

import re
import unicodedata
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Korean has spaces, but attaches particles to its words.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
# The signs that end `C++` and `F#` count as a word of their own.
_SIGNS = r"(?<=[a-z])(?:\+\+|#(?![a-z0-9]))"
_ASCII_WORD = rf"[a-z0-9]+|{_SIGNS}"
# Accents, and the optional vowel points of Hebrew and Arabic. Other scripts' marks are letters.
_ACCENTS = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u0655\ufe00-\ufe0f]"
# Letters with a stroke, and ligatures: Unicode does not take these apart.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("ıłøđðħŧ", "iloddht", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

_ENDINGS = ("", "s", "e", "es", "ed", "ing")
_Y_ENDINGS = ("y", "ies", "ied", "ying")

FILLER = frozenset(
    re.findall(
        r"\w+",
        "a about an and any are as at be been but by can could did do does for from had has have "
        "how i if in is it its me my no not of on or our s should so t that the their there these "
        "they this to us was we were what when where which who why will with would you your "
        "al como con cual cuando de del donde el en es esta este hay la las lo los o para por que "
        "quien se su un una y",
    )
)


def fold(text: str) -> str:
    """Without case, accents and differences of width."""
    if text.isascii():
        return text.lower()
    bare = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare.translate(_PLAIN_LETTERS))


def split(text: str) -> list[str]:
    folded = fold(text)
    return re.findall(_ASCII_WORD, folded) if folded.isascii() else _word().findall(folded)


def split_humps(text: str) -> list[str]:
    """As `split`, with `refreshAccessToken` as three words."""
    return split(_HUMP.sub(" ", text))


def inner_words(text: str) -> list[str]:
    """The words within each camel-case name of `text`."""
    names = dict.fromkeys(name for name in re.findall(r"\w+", text) if _HUMP.search(name))
    return [word for name in names for word in split_humps(name)]


def is_unspaced(word: str) -> bool:
    """Whether this word from `split` is one character of a script without spaces."""
    return not word.isascii() and len(_word().findall(word * 2)) == 2


def inflections(word: str) -> tuple[str, ...]:
    """`word` and its likely plurals and tenses. A form that does not exist matches nothing."""
    if not (word.isascii() and word.isalpha() and len(word) > 2):
        return (word,)
    match = re.fullmatch(r"(.+[^aeiou])(?:y|ies|ied|ying)", word)
    if match:
        return tuple(match[1] + ending for ending in _Y_ENDINGS)
    stem = re.sub(r"(?<=...)(?:ing|ed|es|e|(?<!s)s)$", "", word)
    return tuple(stem + ending for ending in _ENDINGS)


@cache
def _word() -> "regex.Pattern[str]":
    import regex

    letter = r"\p{L}\p{N}\p{M}"
    return regex.compile(rf"(?V1)[[{letter}]--[{_UNSPACED}]]+|[{letter}]|{_SIGNS}")
