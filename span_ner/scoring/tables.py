"""Scores as tables for the terminal."""

from span_ner.common.tables import plain_table
from span_ner.scoring.counts import Counts
from span_ner.scoring.error_classes import ERROR_CLASSES, NO_ENTITY
from span_ner.scoring.scores import Scores

_COLUMNS = ["precision", "recall", "F1", "gold", "predicted", "correct"]
_WIDEST_GRID = 120
_LISTED_CONFUSIONS = 15


def format_scores(scores: Scores) -> str:
    rows = [
        ["overall", *_COLUMNS],
        _row("exact, micro", scores.micro),
        ["exact, macro", *map(percent, scores.macro.values()), "", "", ""],
        _row("overlapping, micro", scores.overlapping),
    ]
    tables = {"label": scores.labels, "length in words": scores.lengths}
    if len(scores.depths) > 1:
        tables |= {"nesting": scores.nesting, "depth": scores.depths}
    for heading, groups in tables.items():
        if groups:
            rows += [[], [heading, *_COLUMNS], *(_row(*group) for group in groups.items())]
    parts = [plain_table(rows), _format_errors(scores.errors)]
    if scores.confusion:
        parts.append(_format_confusion(scores))
    return "\n\n".join(parts)


def format_side_by_side(first: Scores, other: Scores) -> str:
    """The headline scores and the errors of two systems, and the first's less the other's."""
    rows = [["", "predicted", "against", "difference"]]
    for name in ("precision", "recall", "F1"):
        mine, theirs = (getattr(scores.micro, name.lower()) for scores in (first, other))
        rows.append([name, percent(mine), percent(theirs), f"{100 * (mine - theirs):+.2f}"])
    for name, count in first.errors.items():
        rows.append([name, str(count), str(other.errors[name]), f"{count - other.errors[name]:+}"])
    return plain_table(rows)


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def _row(name: str, counts: Counts) -> list[str]:
    shares = map(percent, (counts.precision, counts.recall, counts.f1))
    return [name, *shares, *map(str, (counts.gold, counts.predicted, counts.correct))]


def _format_errors(errors: dict[str, int]) -> str:
    total = max(1, sum(errors.values()))
    rows = [[name, str(count), f"{count / total:.1%}"] for name, count in errors.items()]
    heading, *lines = plain_table([["error", "count", "share"], *rows]).split("\n")
    notes = (ERROR_CLASSES[name] for name in errors)
    return "\n".join([heading, *map("  ".join, zip(lines, notes, strict=True))])


def _format_confusion(scores: Scores) -> str:
    labels = [*scores.labels, NO_ENTITY]
    if sum(len(label) + 2 for label in labels) <= _WIDEST_GRID:
        rows = [[gold, *(str(scores.confusion[gold, p] or ".") for p in labels)] for gold in labels]
        return plain_table([["gold \\ predicted", *labels], *rows])
    pairs = [[f"{g} -> {p}", str(n)] for (g, p), n in scores.confusion.most_common() if g != p]
    table = plain_table([["gold -> predicted", "count"], *pairs[:_LISTED_CONFUSIONS]])
    hidden = len(pairs) - _LISTED_CONFUSIONS
    return table + (f"\n{hidden} rarer pairs are in the JSON output." if hidden > 0 else "")
