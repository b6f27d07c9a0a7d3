"""Shares one model among requests.

Small requests that wait at the same time are tagged together. A large one has a thread of its own,
and gives way after each of the model's batches, so that it cannot starve the small ones.
"""

import asyncio
import copy
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar, cast

from span_ner.document import Document
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage
from span_ner.processing.thresholds import Threshold
from span_ner.redaction.redactor import Redactor
from span_ner.tagger import Backend, Tagger

SMALL_BYTES = 32_000  # a request up to this size is small
BATCH_BYTES = 128_000  # of the small requests that are tagged together
LARGE_THREADS = 4

Result = TypeVar("Result")


class Options(NamedTuple):
    """A request's arguments for `Tagger.pipe`. None leaves one to the server."""

    threshold: Threshold
    flat: bool | None
    line_breaks: str | None
    redactor: Redactor | None = None  # with one, the documents are redacted

    def run(self, tagger: Tagger, documents: list[Document]) -> Iterator[Document]:
        if self.redactor:
            return tagger.pipe_redacted(documents, self.redactor, self.threshold, self.line_breaks)
        return tagger.pipe(documents, self.threshold, self.flat, self.line_breaks)


class Abandoned(Exception):
    """Nobody is waiting for the answer any more."""


class Turns:
    """A lock that is given in order of asking. A plain one may go straight back to its holder."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._issued = self._serving = 0

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._changed:
            ticket, self._issued = self._issued, self._issued + 1
            self._changed.wait_for(lambda: self._serving == ticket)
        try:
            yield
        finally:
            with self._changed:
                self._serving += 1
                self._changed.notify_all()


class _SharedBackend:
    """A backend that waits its turn for each batch."""

    def __init__(self, backend: Backend, turns: Turns, abandoned: threading.Event) -> None:
        self._backend, self._turns, self._abandoned = backend, turns, abandoned

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        with self._turns.take():
            if self._abandoned.is_set():
                raise Abandoned
            return self._backend.score(passages, threshold)


@dataclass
class _Waiting:
    documents: list[Document]
    options: Options
    size: int
    answer: "asyncio.Future[list[Document]]"


class Scheduler:
    """Gives requests their turns at the model. Its methods are called from one event loop."""

    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._model_turns = Turns()
        # Large requests queue here first, so that together they take every other turn at most.
        self._large_turns = Turns()
        self._small_tagger = self._sharing([self._model_turns], threading.Event())
        self._small_thread = ThreadPoolExecutor(1, "small")
        self._large_threads = ThreadPoolExecutor(LARGE_THREADS, "large")
        self._waiting: deque[_Waiting] = deque()
        self._batching: asyncio.Task[None] | None = None

    async def tag_small(
        self, documents: list[Document], options: Options, size: int
    ) -> list[Document]:
        """Tag documents in the next batch, which is whatever arrives while this one runs."""
        request = _Waiting(documents, options, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if self._batching is None or self._batching.done():
            self._batching = asyncio.create_task(self._run_batches())
        return await request.answer

    async def run_large(self, work: Callable[[Tagger], Result]) -> Result:
        """Call `work` in a thread. If this is cancelled, its tagger stops at the next batch."""
        abandoned = threading.Event()
        tagger = self._sharing([self._model_turns, self._large_turns], abandoned)
        try:
            return await asyncio.wrap_future(self._large_threads.submit(work, tagger))
        finally:
            abandoned.set()

    def close(self) -> None:
        for threads in (self._small_thread, self._large_threads):
            threads.shutdown(wait=False, cancel_futures=True)

    def _sharing(self, queues: list[Turns], abandoned: threading.Event) -> Tagger:
        """A tagger that takes a turn in each queue, the last first."""
        tagger = copy.copy(self._tagger)
        for turns in queues:
            tagger.backend = cast(Backend, _SharedBackend(tagger.backend, turns, abandoned))
        return tagger

    async def _run_batches(self) -> None:
        while self._waiting:
            batch = self._next_batch()
            results = await asyncio.wrap_future(self._small_thread.submit(self._tag, batch))
            for request, result in zip(batch, results, strict=True):
                if request.answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    request.answer.set_exception(result)
                else:
                    request.answer.set_result(result)
            await asyncio.sleep(0)  # the answers go out before the model takes the processor

    def _next_batch(self) -> list[_Waiting]:
        """The oldest request, and those after it that have its options."""
        batch = [self._waiting.popleft()]
        size, others = batch[0].size, []
        while self._waiting and size < BATCH_BYTES:
            request = self._waiting.popleft()
            if request.options == batch[0].options:
                batch.append(request)
                size += request.size
            else:
                others.append(request)
        self._waiting.extendleft(reversed(others))
        return batch

    def _tag(self, batch: list[_Waiting]) -> list[list[Document] | Exception]:
        documents = [document for request in batch for document in request.documents]
        try:
            tagged = batch[0].options.run(self._small_tagger, documents)
            return [[next(tagged) for _ in request.documents] for request in batch]
        except Exception as error:
            if len(batch) == 1:
                return [error]
            return [self._tag([request])[0] for request in batch]  # only the one at fault fails
