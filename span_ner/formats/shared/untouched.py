"""Where a half-finished project stops. brat and doccano export a text that nobody has opened
just as one that was read and has no entities."""

from collections.abc import Sequence
from math import prod

from span_ner.errors import UserError
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.shared.review import AS_GOLD, GOLD

UNTOUCHED = "texts at the untouched end of a project"

_MIN_RUN = 3
_CHANCE = 0.01


def untouched_end(has_entities: Sequence[bool], options: ReadOptions, place: object) -> int:
    """How many of a project's last texts nobody annotated, given in the tool's order.

    The file cannot tell, so a run of empty texts that chance does not explain is an error.
    """
    total, empty = len(has_entities), has_entities.count(False)
    run = next((n for n, found in enumerate(reversed(has_entities)) if found), total)
    if options.unreviewed == GOLD:
        return 0
    if options.unreviewed or run == total:
        return run
    # If the empty texts lay anywhere, this is the chance that the last `run` are all among them.
    chance = prod((empty - n) / (total - n) for n in range(run))
    if run >= _MIN_RUN and (chance < _CHANCE or run * 2 >= total):
        raise UserError(
            f"{place}: the last {run:,} of {total:,} texts have no entity, as if nobody had "
            "reached them yet. Leave them out with --unreviewed skip. If they were read and have "
            f"none, keep them with {AS_GOLD}."
        )
    return 0
