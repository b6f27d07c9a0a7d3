"""Only reviewed annotation is gold.

A reader leaves out what its file marks as rejected. It marks what nobody reviewed with the
reason, in `Document.unreviewed`, and `reviewed` decides what becomes of that.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeVar

from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.shared.notes import Notes
from span_ner.formats.shared.options import ReadOptions

GOLD = "gold"  # as the option `unreviewed`
AS_GOLD = "--unreviewed gold (in training, --set read_options.unreviewed=gold)"

NO_ANNOTATION = "texts with no annotation"
NO_ENTITIES = "records with no key for their entities"
REJECTED = "rejected spans"

_SPOOL_BYTES = 1 << 22

_Item = TypeVar("_Item")


def reviewed(
    items: Iterable[_Item],
    placed: Callable[[_Item], tuple[str, Document]],
    options: ReadOptions,
    notes: Notes,
) -> Iterator[_Item]:
    """The items with reviewed documents. `placed` gives an item's place and its document.

    Where nothing is annotated at all, the items are mere texts, and pass with their marks.
    """
    has_gold = False
    with SpooledTemporaryFile(_SPOOL_BYTES) as waiting:  # what comes before the first gold
        for item in items:
            place, document = placed(item)
            if document.unreviewed and options.unreviewed == GOLD:
                notes.change(f"{document.unreviewed}, taken as gold", place)
                document.unreviewed = None
            if not document.unreviewed:
                if not has_gold:
                    for earlier, text in map(placed, _load(waiting)):
                        leave_out(str(text.unreviewed), earlier, notes)
                has_gold = True
                yield item
            elif has_gold:
                leave_out(document.unreviewed, place, notes)
            else:
                pickle.dump(item, waiting)
        if not has_gold:
            for place, document in map(placed, _load(waiting)):
                if document.entities:
                    raise nothing_reviewed(place, str(document.unreviewed))
            yield from _load(waiting)


def gold_only(documents: Iterable[Document], place: object) -> Iterator[Document]:
    """Refuse mere texts, which training and scoring would take to have no entities."""
    for document in documents:
        if document.unreviewed:
            raise UserError(
                f"{place} holds no entity, only {document.unreviewed}. To tag text, use allennlp "
                f"predict. If the texts are known to have no entities, say so with {AS_GOLD}."
            )
        yield document


def leave_out(reason: str, place: str, notes: Notes, count: int = 1) -> None:
    notes.skip(f"{reason} (--unreviewed gold keeps them)", place, count)


def nothing_reviewed(place: object, reason: str) -> UserError:
    return UserError(
        f"{place}: nothing here was reviewed; there are only {reason}. Finish them in the tool "
        f"and export again, or take them as they are with {AS_GOLD}."
    )


def _load(file: IO[bytes]) -> Iterator[Any]:
    size = file.seek(0, 2)
    file.seek(0)
    while file.tell() < size:
        yield pickle.load(file)
