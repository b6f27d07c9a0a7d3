"""A text's words, and which of them are ordinary ones."""

import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import regex

from span_ner.processing.word_edges import UNSPACED

# A run of letters or of digits; a symbol; or one character of a script that has no spaces.
WORD = regex.compile(
    rf"[\p{{L}}--[{UNSPACED}]][[\p{{L}}\p{{M}}\u00ad\u200c\u200d]--[{UNSPACED}]]*+"
    rf"|\p{{N}}++|[{UNSPACED}\p{{S}}]\p{{M}}*+",
    regex.VERSION1,
)
TITLES = frozenset(
    {
        *("mr", "mrs", "ms", "miss", "mx", "dr", "prof", "sir", "doctor", "nurse", "dear"),
        *("sr", "sra", "srta", "dra", "dna", "mme", "mlle", "herr", "frau", "dhr", "dott", "jr"),
    }
)
_UNSEEN = regex.compile("[\u0300-\u036f\u00ad\u200c\u200d]")


@dataclass(frozen=True)
class Language:
    """Its words are folded. The `ordinary` ones include the `function` words."""

    code: str
    function: frozenset[str]
    ordinary: frozenset[str]


@lru_cache(maxsize=1 << 16)
def folded(word: str) -> str:
    """Without its case and its accents."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKD", word).casefold())


def folded_words(text: str) -> list[str]:
    return list(map(folded, WORD.findall(text)))


def language_of(words: Iterable[str]) -> Language:
    """The one that has most of these folded words as function words, or else English."""
    counts = Counter(words)
    return max(_languages(), key=lambda each: sum(map(counts.get, each.function & counts.keys())))  # type: ignore[arg-type]


def recased(text: str) -> str | None:
    """A text that has no capitals, with one for each word that is not ordinary English.

    Models lean on capitals to find names. None if nothing would change. Offsets stay the same.
    """
    if not text.replace("I", "i").islower():
        return None

    def capitalised(word: "regex.Match[str]") -> str:
        is_ending = text[word.start() - 1 : word.start()] in ("'", "’") and len(word[0]) <= 2
        first = word[0][0].upper()
        return (
            word[0] if is_ending or is_ordinary(word[0]) or len(first) > 1 else first + word[0][1:]
        )

    result = WORD.sub(capitalised, text)
    return None if result == text else result


def is_ordinary(word: str) -> bool:
    """In English."""
    return folded(word) in _languages()[0].ordinary


@cache
def _languages() -> list[Language]:
    here = Path(__file__).parent
    lines = (here / "english_words.txt").read_text("utf-8").splitlines()
    english = {word for line in lines if not line.startswith("#") for word in line.split()}
    languages = []
    for code, lists in tomllib.loads((here / "languages.toml").read_text("utf-8")).items():
        function = frozenset(folded_words(lists["function"]))
        ordinary = function.union(folded_words(lists["ordinary"]), english if code == "en" else ())
        languages.append(Language(code, function, ordinary))
    return languages
