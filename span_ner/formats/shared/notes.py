"""A count of what was left out or changed, so that nothing is dropped in silence."""

import copy
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from span_ner.common.escaping import printable
from span_ner.errors import UserError
from span_ner.redaction.lexicon import is_ordinary

__all__ = ["BadInput", "Notes", "places_only", "printable", "quote", "quote_keys"]

logger = logging.getLogger(__name__)

NOT_SHOWN = "(not shown)"
_places_only = ContextVar("places_only", default=False)
_KEY = re.compile(r"[a-z][a-z_]{0,30}\d?")
_WORD_OF_KEY = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\s_-]")


class BadInput(UserError):
    """A fault that costs only `what`: an "entity", a "record", a "sentence", a "file", ...."""

    def __init__(self, message: str, what: str = "record") -> None:
        super().__init__(message)
        self.what = what


class Notes:
    """Counts by reason, and in `examples` the first case of each.

    `skipped` is what the data loses, such as an entity or a task. `changed` is kept in another
    form. `ignored` was never an entity or a text: a relation, a repeat, a picture in the folder.

    on_bad: takes each piece of bad input, after which reading goes on. Without it, that is raised.
    quiet: for a second look at data. Nothing is logged unless `log` is called.
    """

    def __init__(
        self, on_bad: Callable[[BadInput], None] | None = None, quiet: bool = False
    ) -> None:
        self.on_bad, self.quiet = on_bad, quiet
        self.skipped: Counter[str] = Counter()
        self.changed: Counter[str] = Counter()
        self.ignored: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self.for_redaction = False  # see `ReadOptions`
        self.record: str | None = None  # the place of the record that is being read
        self._originals: list[tuple[Path, Path]] = []  # each copy that is being read, and of what

    def skip(self, reason: str, example: str, count: int = 1) -> None:
        self._add(self.skipped, reason, example, count)

    def change(self, reason: str, example: str, count: int = 1) -> None:
        self._add(self.changed, reason, example, count)

    def ignore(self, reason: str, example: str, count: int = 1) -> None:
        self._add(self.ignored, reason, example, count)

    def warn(self, message: str) -> None:
        """Say at once what should not wait for the counts."""
        if not self.quiet:
            logger.warning("%s", printable(self.named(message)))

    def reject(self, place: object, cause: object, what: str = "record") -> None:
        """Report bad input. If this returns, the reader leaves that `what` out and goes on."""
        self.report(
            BadInput(f"{place}: {cause}{'' if str(cause).endswith(('.', '?')) else '.'}", what)
        )

    def report(self, error: BadInput) -> None:
        """As `reject`, for an error that names its place."""
        error.args = (self.named(str(error)),)
        if self.for_redaction and error.what == "entity":  # it would stay in the clear
            error.what = "record"
            raise error from None
        if self.on_bad is None:
            raise error from None
        self.on_bad(error)

    @contextmanager
    def checking(self, place: object, what: str = "record") -> Iterator[None]:
        """Reject `what` if the block raises a ValueError, as a UserError is. Blocks may nest."""
        outer = self.record
        self.record = outer or (str(place) if what == "record" else None)
        try:
            yield
        except BadInput as error:
            if self.for_redaction and what == "entity":
                raise
            self.report(error)
        except ValueError as error:
            self.reject(place, error, what)
        finally:
            self.record = outer

    @contextmanager
    def about_copy(self, path: Path, original: Path) -> Iterator["Notes"]:
        """Notes that add to these, and call a temporary copy by the name that the user knows."""
        inner = copy.copy(self)
        inner._originals = [(path, original), *self._originals]  # an archive may come from a pipe
        try:
            yield inner
        except UserError as error:
            error.args = (inner.named(str(error)),)
            raise

    def named(self, place: str) -> str:
        """A place or a message, with the original's name for a copy's."""
        for path, original in self._originals:
            place = place.replace(str(path), str(original))
        return place

    def _add(self, counter: Counter[str], reason: str, example: str, count: int) -> None:
        if count:
            counter[reason] += count
            if reason not in self.examples:
                self.examples[reason] = self.named(example)

    def lines(self) -> list[str]:
        kinds = {"Skipped": self.skipped, "Changed": self.changed, "Ignored": self.ignored}
        return [
            f"{verb} {reason}: {count:,} (first: {printable(self.examples[reason])})"
            for verb, counter in kinds.items()
            for reason, count in counter.items()
        ]

    def log(self) -> None:
        for line in self.lines():
            logger.warning("%s", line)


@contextmanager
def places_only(is_on: bool = True) -> Iterator[None]:
    """Within the block, messages give places and quote nothing, as redaction needs."""
    token = _places_only.set(is_on or _places_only.get())
    try:
        yield
    finally:
        _places_only.reset(token)


def quote(value: object, limit: int = 60) -> str:
    """A user's value, short and safe to show in a message."""
    return NOT_SHOWN if _places_only.get() else _shortened(repr(value), limit)


def quote_keys(keys: str | list[str], limit: int = 60) -> str:
    """As `quote`, for keys and headings. With `places_only`, those that may be data are not shown.

    A table with no header has its first row for headings.
    """

    def shown(key: str) -> str:
        words = _WORD_OF_KEY.findall(key := str(key))
        is_heading = _KEY.fullmatch(key) or (
            len(words) <= 3 and all(len(word) <= 2 or is_ordinary(word) for word in words)
        )
        return repr(key) if is_heading or not _places_only.get() else NOT_SHOWN

    listed = shown(keys) if isinstance(keys, str) else f"[{', '.join(map(shown, keys))}]"
    return _shortened(listed, limit)


def _shortened(shown: str, limit: int) -> str:
    return shown if len(shown) <= limit else shown[: limit - 3] + "..."
