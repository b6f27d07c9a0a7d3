"""What every system's process shares. Standard library only, as a peer may lack span_ner."""

import os
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

Span = tuple[int, int, str]  # start, end, label
MAX_ENTITY_WORDS = 5  # the widest span that a peer scores; nearly all of CoNLL-2003's entities fit


class System:
    """A loaded model. Only `tag` is timed."""

    def ready(self, texts: list[str]) -> Any:
        return texts

    def tag(self, ready: Any) -> list[list[Span]] | None:
        """Each text's entities, in characters. None from a system that finds no entities."""
        raise NotImplementedError


class Line(NamedTuple):
    document: int
    start: int
    text: str


class LineSystem(System):
    """A peer that is given the corpus's own sentences, one a line."""

    def ready(self, texts: list[str]) -> tuple[int, list[Line]]:
        return len(texts), list(lines_of(texts))

    def tag(self, ready: tuple[int, list[Line]]) -> list[list[Span]]:
        count, lines = ready
        lengths = self.lengths([line.text for line in lines])
        lines = [lines[index] for index in sorted(range(len(lines)), key=lengths.__getitem__)]
        found: list[list[Span]] = [[] for _ in range(count)]
        for line, spans in zip(lines, self.tag_lines([line.text for line in lines]), strict=True):
            found[line.document] += [(line.start + i, line.start + j, name) for i, j, name in spans]
        return found

    def lengths(self, lines: list[str]) -> list[int]:
        """What the lines are sorted by, so that batches hold little padding."""
        return [line.count(" ") for line in lines]

    def tag_lines(self, lines: list[str]) -> list[list[Span]]:
        raise NotImplementedError


def lines_of(texts: list[str]) -> Iterator[Line]:
    for document, text in enumerate(texts):
        start = 0
        for line in text.split("\n"):
            if line.strip():
                yield Line(document, start, line)
            start += len(line) + 1


def annotated_lines(texts: list[str], entities: list[list[Span]]) -> list[tuple[str, list[Span]]]:
    """Each line with its entities, in characters of the line."""
    return [
        (text, [(i - at, j - at, name) for i, j, name in entities[n] if at <= i < at + len(text)])
        for n, at, text in lines_of(texts)
    ]


def now(clock: str) -> float:
    """Seconds on the `wall` clock, or the `cpu` time of this process and its ended children."""
    if clock == "wall":
        return time.perf_counter()
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


class Budget:
    """Training time, counted from the first step. The learning rate follows the clock."""

    WARM_UP = 0.06

    def __init__(self, minutes: float, clock: str) -> None:
        self.minutes, self.clock = minutes, clock
        self.started = now(clock)
        self.steps = 0
        self._losses: list[float] = []
        self._tenths = 0

    @property
    def used(self) -> float:
        return (now(self.clock) - self.started) / (60 * self.minutes)

    def rate_factor(self) -> float:
        return max(0.0, min(self.used / self.WARM_UP, (1 - self.used) / (1 - self.WARM_UP)))

    def step(self, loss: float) -> None:
        self.steps += 1
        self._losses.append(loss)
        if (tenths := int(10 * self.used)) > self._tenths:
            mean = sum(self._losses) / len(self._losses)
            print(f"  {tenths}0% used, {self.steps} steps, loss {mean:.4f}", file=sys.stderr)
            self._losses, self._tenths = [], tenths
