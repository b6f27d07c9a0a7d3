"""What the name of a key or a column suggests. Names only break ties: the values decide."""

import re
from functools import lru_cache

UNNAMED = 99


class Role:
    """Patterns for the names of one thing, the surest first."""

    def __init__(self, *patterns: str) -> None:
        self._patterns = [re.compile(rf"\b(?:{pattern})\b") for pattern in patterns]
        self.rank = lru_cache(maxsize=4096)(self._rank)

    def __contains__(self, key: str) -> bool:
        return self.rank(key) < UNNAMED

    def _rank(self, key: str) -> int:
        name = plain(key)
        return next((n for n, each in enumerate(self._patterns) if each.search(name)), UNNAMED)


def plain(key: str) -> str:
    """A key as words in lower case: "startOffset" and "start_offset" are "start offset"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", key))).lower()


TEXT = Role(
    "^text$",
    "(text|sentence|content|body|document|context|passage|utterance|message|tweet)$",
    "(tokens?|words?|sentences|sents?|orth|form|input|abstract|paragraph|doc|raw|query)$",
)
ENTITIES = Role(
    "^entities$",
    "^(named |gold )?(entit(y|ies)|ents|ner|spans?|mentions?|annotations?)$",
    "entit(y|ies)|ents|ners?|spans?|mentions?|annotations?",
)
# These may hold a text's class or keywords too, so only offsets make them entities.
MARKUP = Role("labels?|tags?|slots?|annots?|results?|pred\\w*|output")
LABEL = Role(
    "^(entity |ent |ner |span )?labels?( name)?$",
    "^(entity |ent |ner |span |mention )?types?( name)?$",
    "^(entity |ner )?(tags?|category|class|group|kind)( name)?$",
    "(labels?|types?|tags?|category|class|slot)( name| id)?$",
    "^(entity|ner|key)$",
)
QUOTED = Role("^(entity |mention |span )?(text|mention|surface|surface form|string|phrase)$")
START = Role("starts?|begins?|beg|from|first|onset|startoffset|startpos", "offset|position|pos")
END = Role("ends?|stop|to|last|finish|endoffset|endpos")
LENGTH = Role("len|length|size")
ID = Role("^id$", "^(doc|document|text|sentence|sent|example) (id|key)$", "id|ids|uuid|guid")
SENTENCE_INDEX = Role("^(sent|sentence)( id| idx| index| num| no)?$")
SCORE = Role("score|confidence|probability|prob")
VERDICT = Role("^((review|annotation|span|entity) )?(status|verdict|decision|answer)$|^review$")
ACCEPTED = Role("^(is )?(entity|valid|correct|accept(ed)?|approved|keep)$")
REJECTED = Role("^(is )?(deleted|reject(ed)?|removed|discarded)$")
REVIEWED = Role("^(is )?(reviewed|verified)$")
PREDICTED = Role("preds?|predict(ed|ions?)?")
ANNOTATOR = Role("^(annotator|user|worker|coder|rater)( id| name)?$")
LINKS = Role("relations?|rels?|events?|clusters?|coref|coreferences?|triples?|spo|arguments?")
SEGMENTS = Role("(tokens?|words?|sentences?|sents|paragraphs?|passages?|sections?|chunks?)$")
TAGS = Role("ner|entity|entities|ne|bio|iob|iob2", "tags?|labels?|slots?|annotations?")
OTHER_TAGS = Role("pos|upos|xpos|chunks?|dep")
