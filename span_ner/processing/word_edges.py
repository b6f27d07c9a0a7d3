"""Whether an offset falls between words, in scripts with and without spaces."""

import regex

# These put no space after a name, so a word may end after any of their characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER}){_LETTER}", regex.VERSION1)
TOKEN = regex.compile(rf"{_LETTER}+|\S\p{{M}}*", regex.VERSION1)  # what `cuts_word` never cuts


def cuts_word(text: str, offset: int) -> bool:
    return _INSIDE_WORD.match(text, offset) is not None


def is_on_words(text: str, start: int, end: int) -> bool:
    return not cuts_word(text, start) and not cuts_word(text, end)
