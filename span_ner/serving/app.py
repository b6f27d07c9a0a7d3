"""The routes."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Annotated, Any, Literal

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse

from span_ner.common.distribution import installed_version
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.redacting import split_names
from span_ner.formats.standard.record import to_record
from span_ner.processing.thresholds import check_threshold
from span_ner.redaction.redactor import Redactor
from span_ner.report import draw_entities, label_hues
from span_ner.serving import label_studio, schemas
from span_ner.serving.bodies import parse_body, parse_json, read_body
from span_ner.serving.limits import MAX_BODY_BYTES, MAX_REQUESTS, WAITING_BODIES
from span_ner.serving.page import make_page
from span_ner.serving.scheduler import SMALL_BYTES, Options, Scheduler
from span_ner.tagger import Tagger

logger = logging.getLogger(__name__)

Threshold = Annotated[
    float | str | None,
    Query(
        description="The least score that an entity needs, for all labels or for each.",
        examples=["0.5", "PER=0.3,ORG=0.7,0.5"],
    ),
]
Flat = Annotated[bool | None, Query(description="Give no overlapping entities.")]
LineBreaks = Annotated[
    Literal["auto", "always", "never"] | None,
    Query(description="Which line breaks end a sentence. `auto` tells them from wrapped lines."),
]
Names = list[str] | None  # repeated, or with commas between them
Present = Callable[[list[Document], bool], Any]  # tagged documents, whether a list -> the answer


class Capacity:
    """Counts the requests in progress, and refuses one too many."""

    def __init__(self, max_requests: int, max_bytes: int) -> None:
        self.max_requests, self.max_bytes = max_requests, max_bytes
        self.requests = self.bytes = 0

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        if self.requests >= self.max_requests or self.bytes + size > self.max_bytes:
            detail = f"Overloaded: {self.requests} requests are in progress. Try again shortly."
            raise HTTPException(503, detail, {"Retry-After": "1"})
        self.requests, self.bytes = self.requests + 1, self.bytes + size
        try:
            yield
        finally:
            self.requests, self.bytes = self.requests - 1, self.bytes - size


def create_app(
    tagger: Tagger,
    max_body_bytes: int = MAX_BODY_BYTES,
    max_requests: int = MAX_REQUESTS,
    model_version: str = "span_ner",
) -> FastAPI:
    """Make the ASGI application that serves a tagger.

    Label Studio asks again for a task's prediction only when `model_version` has changed.
    """
    scheduler = Scheduler(tagger)
    # Counted apart, so that large requests cannot use up the places of small ones.
    small = Capacity(max_requests, max_requests * SMALL_BYTES)
    large = Capacity(max_requests, WAITING_BODIES * max_body_bytes)
    hues = label_hues(tagger.labels)
    page, page_headers = make_page(hues)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        scheduler.close()

    app = FastAPI(
        title="span_ner",
        summary="Flat and nested named entity recognition.",
        version=installed_version(),
        lifespan=lifespan,
        docs_url=None,  # these two pages fetch their scripts from the internet
        redoc_url=None,
        exception_handlers={RequestValidationError: _bad_parameter, 500: _failure},
    )

    async def read_options(
        threshold: Threshold = None, flat: Flat = None, line_breaks: LineBreaks = None
    ) -> Options:
        try:
            return Options(check_threshold(threshold, tagger.labels), flat, line_breaks)
        except UserError as error:
            raise HTTPException(422, str(error)) from None

    async def read_redaction(
        threshold: Threshold = None,
        line_breaks: LineBreaks = None,
        labels: Annotated[Names, Query(description="The labels to hide. By default, all.")] = None,
        placeholders: Literal["label", "numbered"] = "label",
        text_fields: Annotated[Names, Query(description="Other fields to redact.")] = None,
        keep_fields: Annotated[Names, Query(description="Fields to pass on unchanged.")] = None,
    ) -> Options:
        try:
            redactor = Redactor(
                split_names(labels),
                placeholders=placeholders,
                text_fields=split_names(text_fields) or (),
                keep_fields=split_names(keep_fields) or (),
            )
            redactor.check_labels(tagger.labels)
            return Options(check_threshold(threshold, tagger.labels), None, line_breaks, redactor)
        except UserError as error:
            raise HTTPException(422, str(error)) from None

    async def answer(request: Request, options: Options, present: Present) -> Response:
        body = await read_body(request, max_body_bytes)
        if len(body) <= SMALL_BYTES:
            with small.hold(len(body)):
                documents, is_list = parse_body(body, options.redactor is not None)
                tagged = await scheduler.tag_small(documents, options, len(body))
                return _json_response(present(tagged, is_list))

        def work(sharing: Tagger) -> Response:
            documents, is_list = parse_body(body, options.redactor is not None)
            return _json_response(present(list(options.run(sharing, documents)), is_list))

        with large.hold(len(body)):
            return await _while_connected(request, scheduler.run_large(work))

    def as_records(documents: list[Document], is_list: bool) -> Any:
        return list(map(to_record, documents)) if is_list else to_record(documents[0])

    def as_drawing(documents: list[Document], _: bool) -> Any:
        html = "".join(draw_entities(each.text, each.entities, hues) for each in documents)
        return {"html": html, "records": as_records(documents, True)}

    @app.post("/predict", responses=schemas.PREDICT_RESPONSES, openapi_extra=schemas.RECORDS_BODY)
    async def predict(
        request: Request, options: Annotated[Options, Depends(read_options)]
    ) -> Response:
        """Find the entities of a record, or of each record in a list."""
        return await answer(request, options, as_records)

    @app.post("/redact", responses=schemas.REDACT_RESPONSES, openapi_extra=schemas.RECORDS_BODY)
    async def redact(
        request: Request, options: Annotated[Options, Depends(read_redaction)]
    ) -> Response:
        """Hide the entities and the patterns of each record. Other keys are left out."""
        return await answer(request, options, as_records)

    @app.post("/draw", responses=schemas.DRAW_RESPONSES, openapi_extra=schemas.RECORDS_BODY)
    async def draw(
        request: Request, options: Annotated[Options, Depends(read_options)]
    ) -> Response:
        """As `/predict`, with the entities drawn in HTML. The page at `/` uses it."""
        return await answer(request, options, as_drawing)

    @app.get("/health", responses=schemas.HEALTH_RESPONSES)
    async def health() -> Response:
        """Report the labels and the load, without waiting for the model."""
        requests = small.requests + large.requests
        state = {"status": "ok", "labels": tagger.labels, "requests": requests}
        return _json_response(state | {"max_body_bytes": max_body_bytes})

    @app.get("/label-studio/health", include_in_schema=False)
    async def label_studio_health() -> Response:
        return _json_response({"status": "UP"})

    @app.get("/label-studio/versions", include_in_schema=False)
    async def label_studio_versions() -> Response:
        return _json_response({"versions": [model_version]})

    @app.post("/label-studio/webhook", include_in_schema=False)
    async def label_studio_webhook() -> Response:
        """Label Studio tells every backend of each annotation. This one does not train."""
        return _json_response({})

    @app.post("/label-studio/setup", include_in_schema=False)
    async def label_studio_setup(request: Request) -> Response:
        body = await read_body(request, max_body_bytes)
        with large.hold(len(body)):  # but not in the model's queue: Label Studio waits 3 seconds
            arguments = label_studio.set_up, body, tagger.labels, model_version
            return await asyncio.to_thread(_for_label_studio, *arguments)

    @app.post("/label-studio/predict", include_in_schema=False)
    async def label_studio_predict(request: Request) -> Response:
        body = await read_body(request, max_body_bytes)

        def work(sharing: Tagger) -> Response:
            return _for_label_studio(label_studio.predict, body, sharing, model_version)

        with large.hold(len(body)):
            return await _while_connected(request, scheduler.run_large(work))

    @app.get("/", include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(page, headers=page_headers)

    return app


def _for_label_studio(answer: Callable[..., Any], body: bytes, *arguments: Any) -> Response:
    """Label Studio shows only the status of a refusal, so its cause is logged too."""
    try:
        return _json_response(answer(parse_json(body, "Label Studio sends JSON."), *arguments))
    except UserError as error:
        logger.warning(f"Refused Label Studio's request: {error}")
        raise HTTPException(422, str(error)) from None


async def _while_connected(request: Request, work: Coroutine[Any, Any, Response]) -> Response:
    """Give up the work if the client leaves. After the body, that is all there is to receive."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(400, "The connection closed before the answer was ready.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    causes = (f"{problem['loc'][-1]}: {problem['msg']}." for problem in error.errors())
    return _json_response({"detail": " ".join(causes)}, 422)


async def _failure(_: Request, error: Exception) -> Response:
    """Answer for an error that was not foreseen. Starlette then logs it."""
    return _json_response({"detail": "Tagging failed. The server's log has the cause."}, 500)


def _json_response(value: Any, status: int = 200) -> Response:
    # A lone surrogate goes back as the escape that it came in.
    body = json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")
    return Response(body, status, media_type="application/json")
