"""ACE 2004 and 2005: text in NAME.sgm, and mentions in NAME.apf.xml.

Offsets count the characters outside the SGML tags, and the end is inclusive.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from xml.etree.ElementTree import Element

from span_ner.document import Document, Entity, Offsets
from span_ner.errors import UserError
from span_ner.formats.detection.sample import Sample
from span_ner.formats.files.json_files import LINKS
from span_ner.formats.files.text import read_text, sibling
from span_ner.formats.files.xml_files import ESCAPES, LINE, read_elements
from span_ner.formats.format import Format, Rank, register_format
from span_ner.formats.research.ace_release import SUFFIX, claim_files
from span_ner.formats.shared.notes import Notes, quote
from span_ner.formats.shared.options import ReadOptions

_TAG = re.compile(r"<(/?)([A-Za-z_]*)[^<>]*>")
_HEADERS = re.compile(r"DOCID|DOCNO|DOCTYPE|DATE|DATE_?TIME|END_?TIME|HEADER|TRAILER")
_ESCAPE = re.compile(r"&(a\s?m\s?p|l\s?t|g\s?t)\s?;", re.IGNORECASE)  # a line may wrap in one
_NOT_ENTITIES = ("value", "timex2", "relation", "event")
_MAX_SHIFT = 8  # how far a mention may be from its offsets, besides what escapes explain

Mention = tuple[int, int, str]


def read(path: Path, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Read the pair of files of which `path` is either."""
    is_apf = path.name.lower().removesuffix(".gz").endswith(SUFFIX)
    apf = path if is_apf else sibling(path, SUFFIX)
    sgm = sibling(path, ".sgm", SUFFIX) if is_apf else path
    if apf is None or sgm is None:
        missing = SUFFIX if apf is None else ".sgm"
        raise UserError(f"{path} has no {missing} file of the same name beside it. ACE needs both.")
    markup = read_text(sgm, options.encoding)
    source, pieces = _without_tags(markup.replace("\r\n", "\n"))
    slack = _MAX_SHIFT + 4 * len(_ESCAPE.findall(source)) + markup.count("\r\n")
    part = "head" if options.mentions == "heads" else "extent"
    found = False
    for root in read_elements(apf, "document", options.encoding):
        mentions = []
        for entity in root.iter("entity"):
            for mention in entity.iter("entity_mention"):
                with notes.checking(place := f"{apf}, line {mention.get(LINE)}", "entity"):
                    label, charseq = entity.get("TYPE"), mention.find(f"{part}/charseq")
                    if charseq is None or not label:
                        raise UserError(f"the mention has no {part} or no TYPE. Add it.")
                    mentions.append((*_offsets(charseq, source, slack, notes, place), label))
        notes.ignore(LINKS, str(apf), sum(child.tag in _NOT_ENTITIES for child in root))
        notes.ignore("repeats of an entity", str(apf), len(mentions) - len(set(mentions)))
        yield _document(source, pieces, mentions, root.get("DOCID") or sgm.stem)
        found = True
    if not found:
        raise UserError(f"{apf} has no <document>, so it is not an ACE annotation file.")


def _without_tags(markup: str) -> tuple[str, list[tuple[int, int, bool]]]:
    """The text that offsets count, and its pieces between tags: start, end, whether in the body.

    The body is <TEXT>. The headline, the date and the like are outside it.
    """
    tags = list(_TAG.finditer(markup))
    has_body = any(tag[2].upper() == "TEXT" for tag in tags)
    texts, pieces, length, in_body = [], [], 0, not has_body
    for tag, following in pairwise([None, *tags, None]):
        texts.append(markup[tag.end() if tag else 0 : following.start() if following else None])
        if tag and tag[2].upper() == "TEXT":
            in_body = not tag[1]
        is_header = bool(tag and not tag[1] and _HEADERS.fullmatch(tag[2].upper()))
        pieces.append((length, length + len(texts[-1]), in_body and not is_header))
        length += len(texts[-1])
    return "".join(texts), pieces


def _offsets(charseq: Element, source: str, slack: int, notes: Notes, place: str) -> Offsets:
    """Where the mention's text is: at its offsets, or else nearest to them.

    Some offsets count `&amp;` as five characters and some as one.
    """
    try:
        start, end = int(charseq.attrib["START"]), int(charseq.attrib["END"]) + 1
    except (KeyError, ValueError):
        raise UserError("<charseq> needs whole numbers as START and END.") from None
    quoted, found = _unescaped(charseq.text or ""), source[max(start, 0) : max(end, 0)]
    agrees = not quoted.strip() or quoted.split() == _unescaped(found).split()
    if 0 <= start < end <= len(source) and found.strip() and agrees:
        return end - len(found.lstrip()), start + len(found.rstrip())
    pattern = r"\s+".join(map(re.escape, quoted.split()))
    for name, character in ESCAPES.items():
        escape = r"\s?".join(f"{name};")
        pattern = pattern.replace(re.escape(character), f"(?:(?i:\\x26{escape})|{character})")
    window = (min(max(edge, 0), len(source)) for edge in (start - slack, end + slack))
    matches = re.compile(pattern).finditer(source, *window) if pattern else ()
    nearest = min(matches, key=lambda match: abs(match.start() - start), default=None)
    if nearest is None:
        raise UserError(
            f"the mention says {quote(quoted)}, but the .sgm has {quote(found)} at "
            f"{start}-{end - 1}. Use the two files as they were distributed."
        )
    notes.change("mentions moved to where their text is", f"{quote(quoted)} in {place}")
    return nearest.span()


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: ESCAPES["".join(match[1].lower().split())], text)


def _document(
    source: str, pieces: list[tuple[int, int, bool]], mentions: list[Mention], id: str
) -> Document:
    """Decode escapes, drop what is outside the body and not annotated, and mark the turns.

    A tag, as of a turn, a speaker or a post, becomes an empty line unless a mention spans it.
    Other line breaks only wrap the text.
    """
    written = list(source)  # what stands for each character of the source
    for match in _ESCAPE.finditer(source):
        written[match.start() : match.end()] = [_unescaped(match[0])] + [""] * (len(match[0]) - 1)
    starts, ends = (Counter(mention[side] for mention in mentions) for side in (0, 1))
    depth = list(accumulate(starts[index] - ends[index] for index in range(len(source))))
    filled = []  # each piece that stays, without the white space at its edges
    for start, end, in_body in pieces:
        piece = source[start:end]
        if not in_body and not any(depth[start:end]):
            written[start:end] = [""] * (end - start)
        elif piece.strip():
            filled.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    added: Counter[int] = Counter()  # characters put before one of the source
    for (_, end), (start, _) in pairwise(filled):
        if depth[start] == starts[start] and "".join(written[end:start]).count("\n") < 2:
            written[end:start] = [""] * (start - end)
            written[start], added[start] = "\n\n" + written[start], 2
    text = "".join(written)
    position = list(accumulate(map(len, written), initial=len(text.lstrip()) - len(text)))
    entities = [
        Entity(min(position[start] + added[start], position[end] - 1), position[end], label)
        for start, end, label in mentions
    ]
    return Document(text.strip(), entities, id=id, line_breaks="never")


def _recognise(sample: Sample) -> bool:
    return sample.name.endswith((SUFFIX, ".sgm"))


register_format(
    Format(
        "ace",
        read,
        recognise=_recognise,
        rank=Rank.CERTAIN,
        is_corpus=True,
        claim_files=claim_files,
    )
)
