"""Splits documents into train, dev and test, so that nothing held out was ever trained on.

Each document draws a number from 0 to 1 by a hash, and the number alone gives its split: the
lowest go to test, the next to dev. So a document stays where it is as the corpus grows, and the
shares are met on average. What belongs together takes the highest draw among it, so a new text
that joins two groups moves one towards train, and never away.
"""

import hashlib
import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from span_ner.corpora.near_copies import have_near_copies, join, near_copies, plain_words
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.shared.options import SPLITS

DOCUMENT_KEYS = ("doc_id", "docid", "doc_key", "document_id")
_MIN_RUN, _RUN_ODDS = 6, 5  # past 6 sentences, 1 in 5 starts a new run: 10 on average


class _Place(NamedTuple):
    """Sorts from test to train."""

    rank: int  # of the split, among those with a share
    is_kept: bool  # from an earlier split
    draw: float


def split_documents(
    documents: Sequence[Document],
    shares: dict[str, float],
    seed: int = 0,
    earlier: Mapping[str, Sequence[str]] | None = None,
) -> dict[str, list[Document]]:
    """Near copies, records with one `doc_id`, and runs of lone sentences stay together.

    earlier: the texts of each split so far. They keep their split, unless joined to trained ones.
    No split is empty.
    """
    order = [split for split in reversed(SPLITS) if split in shares]
    bounds = list(accumulate(shares[split] for split in order))[:-1]
    units = _units(documents)
    kept = _earlier_ranks(documents, units, [(earlier or {}).get(split, ()) for split in order])
    texts = ["\n".join(documents[index].text for index in unit) for unit in units]
    for with_runs in (True, False):  # a few sentences are too few to be dealt in runs
        draws = list(_draws(documents, seed, with_runs))
        own = [draws[unit[0]] for unit in units]
        places = _group_places(
            texts,
            [
                _Place(kept.get(number, bisect(bounds, draw)), number in kept, draw)
                for number, draw in enumerate(own)
            ],
        )
        if len(set(places)) >= len(order):
            break
    ranks = _with_none_empty(sorted(set(places)), len(order))
    split_of = {i: order[ranks[p]] for unit, p in zip(units, places, strict=True) for i in unit}
    splits: dict[str, list[Document]] = {split: [] for split in shares}
    for index, document in enumerate(documents):
        splits[split_of[index]].append(document)
    return splits


def document_key(document: Document) -> str | None:
    """Names the document that a record says it is a part of."""
    inner = map(document.extra.get, ("meta", "metadata", "data"))
    for fields in (document.extra, *(each for each in inner if isinstance(each, dict))):
        for value in map(fields.get, DOCUMENT_KEYS):
            if value not in (None, "") and not (isinstance(value, float) and math.isnan(value)):
                return str(value)
    return None


def _units(documents: Sequence[Document]) -> list[list[int]]:
    """The records of each document. Those of two are no copies for sharing a sentence."""
    units: dict[str | int, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        units[document_key(document) or index].append(index)
    return list(units.values())


def _draws(documents: Sequence[Document], seed: int, with_runs: bool) -> Iterator[float]:
    """Lone sentences are likely cut from articles, so a run of them shares its first one's draw."""
    draw, run = 0.0, 0
    for document in documents:
        key = document_key(document)
        name = f"{seed} #{key}" if key else " ".join([str(seed), *plain_words(document.text)])
        digest = hashlib.sha256(name.encode("utf-8", "surrogatepass")).digest()
        is_lone = with_runs and not key and len(document.sentences or ()) == 1
        if not is_lone or not run or (run >= _MIN_RUN and digest[-1] % _RUN_ODDS == 0):
            draw, run = int.from_bytes(digest[:6]) / 2**48, 0
        run += is_lone
        yield draw


def _earlier_ranks(
    documents: Sequence[Document], units: list[list[int]], earlier: list[Sequence[str]]
) -> dict[int, int]:
    """For each unit that was split before, the rank of the highest split that had some of it."""
    if not any(earlier):
        return {}
    texts = [document.text for document in documents]
    found = list(zip(*(have_near_copies(texts, split) for split in earlier), strict=True))
    ranks = {}
    for number, unit in enumerate(units):
        held = [[rank for rank, has in enumerate(found[index]) if has] for index in unit]
        choose = max if len(unit) == 1 else min  # a sentence may be in several documents
        if any(held):
            ranks[number] = max(choose(own) for own in held if own)
    return ranks


def _group_places(texts: list[str], places: list[_Place]) -> list[_Place]:
    """Near copies go to the highest place among them, and an earlier place outranks a new draw.

    A copy that only adds to another, as a forward does, follows it. If it had a draw of its own,
    dev and test would get far less than their shares of a corpus of such copies.
    """
    links = list(near_copies(texts))
    followers = {link.longer for link in links if link.only_adds}
    followers |= {link.longer for link in links if link.shorter in followers}
    groups = join(len(texts), links)
    members: dict[int, list[tuple[bool, bool, _Place]]] = defaultdict(list)
    for number, place in enumerate(places):
        leads = place.is_kept or number not in followers
        members[groups[number]].append((place.is_kept, leads, place))
    best = {group: max(own)[-1] for group, own in members.items()}
    return [best[group] for group in groups]


def _with_none_empty(places: list[_Place], count: int) -> dict[_Place, int]:
    """The rank of each of the sorted places. An empty split takes the nearest from a neighbour."""
    if len(places) < count:
        raise UserError(
            f"There are only {len(places)} different documents, too few for {count} splits; near "
            "copies, and records with one doc_id, count as one. Annotate more; a column file can "
            "be split by sentence with --documents sentence."
        )
    ends = [0]
    for rank in range(count - 1):
        end = sum(place.rank <= rank for place in places)
        ends.append(min(max(end, ends[-1] + 1), len(places) - (count - 1 - rank)))
    ranks = {place: bisect(ends, position) - 1 for position, place in enumerate(places)}
    if any(p.is_kept and ranks[p] < p.rank == count - 1 for p in places):
        raise UserError(
            "Too little is left to hold out: the rest was in the earlier split's training data. "
            "Annotate more, or split into a new folder."
        )
    return ranks
