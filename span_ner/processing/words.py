"""The rules that cut a line into words. A model keeps the version that it was trained with."""

from functools import cache

import regex

from span_ner.errors import UserError

NEWEST_WORD_RULES = 3

# In a word that is hyphenated across lines: the hyphen, the break, and the next line's margin.
WORD_BREAK = regex.compile(r"([-\u2010\u00ad])[^\S\n\r]*+[\n\r\v\x85\u2028][\s>]*+")

# Most words are these, under every version of the rules. Trying them first only saves time.
PLAIN_WORD = r"[A-Z]?[a-z]++(?=,?\s)"

_BY_CHARACTER = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
# These keep their full stop, as in the usual corpora. A change here needs a new version.
_ABBREVIATIONS = (
    "MR|MRS|DR|"
    "Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|Hon|St|Mt|Ft|Gen|Col|Maj|Capt|Lt|Sgt|Adm|Gov|Sen|Rep|Jr|Sr|Sra|"
    "Inc|Corp|Co|Ltd|Bros|Dept|Ave|Blvd|Jan|Feb|Aug|Sept|Oct|Nov|Dec|Fig|Figs|Eq|Vol|Nr|vs|cf|bzw"
)
_GLUED = r"[\p{Lu}\p{Ll}]++(?=\d)|\d++(?:[.,:]\d++)*+(?=[\p{Lu}\p{Ll}])|\p{Ll}{3,}+(?=\p{Lu}\p{Ll})"
_IN_URL = r'[[!-~]--[<>"]]'
_AFTER_URL = r"[,;|)\]]\p{L}"  # from version 3, a word that follows with no space is its own
_ELIDED = "l|qu|jusqu|lorsqu|puisqu|un|all|dall|dell|nell|sull|quest|quell"


@cache
def word_pattern(version: int, split_hyphens: bool) -> "regex.Pattern[str]":
    """Each match is a word."""
    if version not in _RULES:
        raise UserError(
            f"word_rules is {version!r}, and this span_ner has 1 to {NEWEST_WORD_RULES}. "
            "If a newer span_ner trained the model, upgrade."
        )
    letter, rules = _RULES[version]("&" if split_hyphens else r"&\-\u2010\u2011")
    in_url = _IN_URL if version < 3 else f"(?:(?!{_AFTER_URL}){_IN_URL})"
    return regex.compile(
        rf"""(?=\S)(?:
          {PLAIN_WORD}
        | [{_BY_CHARACTER}]\p{{M}}*
        | https?://{in_url}*[A-Za-z0-9/]
        | (?:[\p{{Lu}}\p{{Ll}}]\.){{2,6}}(?!{letter})       # U.S.  e.g.
        | (?:{_ABBREVIATIONS})\.(?!{letter})
        | {rules}
        | \.{{2,}} | -{{2,}}
        | \p{{RI}}{{1,2}}\p{{M}}*                           # a flag: \X counts all those before it
        | (?![\s\p{{Cc}}\p{{Cf}}])\X                        # punctuation, or one whole emoji
        )""",
        regex.VERBOSE | regex.VERSION1,
    )


def _run(letter: str) -> str:
    """Marks, soft hyphens and joiners stay inside the word that they follow."""
    return rf"{letter}[{letter}\p{{M}}\u00ad\u200c\u200d]*+"


def _version_1(joiners: str) -> tuple[str, str]:
    letter = rf"[[\p{{L}}\p{{N}}_]--[{_BY_CHARACTER}]]"
    run, possessive = _run(letter), rf"['’][sS](?!{letter})"
    rules = rf"""
          (?<={letter}|\.){possessive}
        | (?:[dlL]|qu)['’](?=\p{{L}}{{2}})                  # l'Europe
        | {run}(?:(?:[{joiners}]|(?!{possessive})['’]|(?<=\d)[.,:](?=\d)){run})*+
    """
    return letter, rules


def _version_2(joiners: str) -> tuple[str, str]:
    """Also splits off clitics, elided articles, underscores and footnote digits.

    Where hyphens are split, so is what is glued: "18years", "T1N0", "examPatients".
    """
    letter = rf"[[\p{{L}}\p{{Nd}}\p{{Nl}}]--[{_BY_CHARACTER}]]"
    run, english = _run(letter), rf"['’](?i:s|m|d|re|ve|ll)(?!{letter})"
    glued = "" if "-" in joiners else rf"| {_GLUED}"
    clitic = rf"{english}|(?<=\p{{L}}{{2}})['’](?!t\b)\p{{Ll}}++(?!{letter})"  # Ankara'da
    rules = rf"""
          (?=['’])(?:(?<={letter}|\.)(?:{clitic})|(?<=\s){english}(?!['’]))
        | (?=\p{{L}}{{1,6}}+['’])(?:(?i:{_ELIDED})|[cdjmnst]|[CDJMNST](?=.\p{{Ll}}))
          (?!{english})['’](?=\p{{L}})                      # l'Europe, dell'Italia; not D'Amato
        {glued}
        | \p{{Lu}}\$                                        # C$
        | \p{{Lu}}\p{{Ll}}{{3,}}+(?=\d\d?(?!{letter}))      # Brazil2
        | {run}(?:(?:[{joiners}]|(?!{clitic})['’]|(?<=\d)[.,:](?=\d)){run})*+
        | _++
    """
    return letter, rules


_RULES = {1: _version_1, 2: _version_2, 3: _version_2}
