"""What a word's neighbours say about whether it is used as a name."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container
from operator import itemgetter

from span_ner.redaction.lexicon import TITLES, WORD, folded, is_ordinary


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_DETERMINERS = _set("a an the my your his her its our their this these those some any no very so")
# After a name that opens a sentence, none of these comes next: "Hope you are well".
_NEVER_AFTER_NAME = _DETERMINERS - {"so"} | _set("i you we they he she it me us him them that all")
# These may, as may whatever ends like a verb or an adverb: "Young said", "Young and I".
_AFTER_NAME = _set(
    """
    about after again against alone already also and at before being both but by even ever for from
    here herself himself however in instead into just later meanwhile neither never nor not now of
    often on once or over please rather since sometimes soon still then there therefore though to
    today tomorrow tonight too under until via when where while who whom whose with without
    yesterday yet last next first almost perhaps maybe somehow twice hereby either are were be been
    have had do did can cannot could will won would shall should may might must didn doesn isn wasn
    hasn hadn couldn wouldn shouldn ate awoke beat became began bent bet bid bit blew bore bought
    broke brought built burnt came cast caught chose clung cost crept cut dealt drank drew drove dug
    fell felt flew forbade forgave forgot fought found froze gave got grew heard held hid hit hung
    hurt kept knelt knew laid lay leant leapt learnt left lent let lit lost made meant met overcame
    oversaw overtook paid put quit ran rang read rode rose said sang sank sat saw sent set shook
    shone shot shut slept slid sold sought spent spoke split spread stole stood struck stuck swam
    swept swore swung taught thought threw told took tore understood undertook underwent went wept
    withdrew woke wore wrote
    """
)
_VERB_OR_ADVERB = re.compile(r"(?:[^s]s|ed|ly|ing)$")
_SENTENCE_END = re.compile(r"[.!?…\n\r•]")
_POSSESSIVE = re.compile(r"['’]s\b")
_IN_HANDLE = re.compile(r"[@_\d]")
_BETWEEN_NAMES = re.compile(r"\.?[ \u00a0]{1,2}|[._-]")


class Words:
    """A text's words, by their index."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._spans = [match.span() for match in WORD.finditer(text)]
        self.folded = [folded(text[start:end]) for start, end in self._spans]

    def start(self, index: int) -> int:
        return self._spans[index][0]

    def end(self, index: int) -> int:
        return self._spans[index][1]

    def written(self, index: int) -> str:
        return self.text[self.start(index) : self.end(index)]

    def around(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last word that these characters touch."""
        first = bisect_right(self._spans, start, key=itemgetter(1))
        return first, bisect_left(self._spans, end, key=itemgetter(0)) - 1

    def opens_sentence(self, index: int) -> bool:
        return index == 0 or _SENTENCE_END.search(self.gap_before(index)) is not None

    def follows_determiner(self, index: int) -> bool:
        return index > 0 and self.folded[index - 1] in _DETERMINERS

    def is_marked_as_name(self, index: int) -> bool:
        """By a title, a possessive, or being part of an address or a file's name."""
        start, end = self._spans[index]
        if index and self.folded[index - 1] in TITLES and len(self.gap_before(index)) <= 2:
            return True
        if _POSSESSIVE.match(self.text, end) and not self.follows_determiner(index):
            return True
        return bool(_IN_HANDLE.search(self.text[max(start - 1, 0) : end + 1]))

    def reads_on_as_ordinary(self, index: int) -> bool:
        """For English: whether the next word could not follow a name that opens a sentence."""
        if index + 1 == len(self.folded) or self.gap_before(index + 1) != " ":
            return False
        word = self.folded[index + 1]
        if word != "i" and not self.written(index + 1).islower():
            return False
        if word in _NEVER_AFTER_NAME:
            return True
        return is_ordinary(word) and word not in _AFTER_NAME and not _VERB_OR_ADVERB.search(word)

    def are_one_name(self, first: int, ordinary: Container[str]) -> bool:
        """Whether a word and the next are written as one name: A. Lee, ann lee or mark.low."""
        gap, one, other = self.gap_before(first + 1), self.written(first), self.written(first + 1)
        if not _BETWEEN_NAMES.fullmatch(gap) or (len(gap) > 1 and gap[0] == "." and len(one) > 1):
            return False
        if gap in (".", "_") or not (one.islower() or other.islower()):
            return True
        return one.islower() and other.islower() and self.folded[first + 1] not in ordinary

    def gap_before(self, index: int) -> str:
        return self.text[self.end(index - 1) : self.start(index)]
