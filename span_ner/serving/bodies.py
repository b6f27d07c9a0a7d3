"""A request's body -> documents, or a refusal that names the cause."""

import asyncio
import json
import math
from typing import Any

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from span_ner.document import Document
from span_ner.formats.files.json_files import TOO_DEEP
from span_ner.formats.python_inputs import as_document
from span_ner.formats.shared.notes import places_only, quote

BODY_SECONDS = 120
_EXAMPLE = 'Send a record, such as {"text": "..."}, or a list of records.'


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(
        413, f"The body is over {limit:,} bytes. Send it in parts, or raise --max-body-bytes."
    )
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and int(stated) > limit:
        raise too_large
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "The body has a Content-Encoding. Send it uncompressed.")
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"The body took over {BODY_SECONDS} seconds to arrive.") from None
    except ClientDisconnect:
        raise HTTPException(400, "The connection closed before the body ended.") from None
    return bytes(body)


def parse_json(body: bytes, advice: str) -> Any:
    if not body.strip():
        raise HTTPException(400, f"The body is empty. {advice}")
    try:
        return json.loads(body, parse_float=_finite, parse_constant=_finite)
    except UnicodeDecodeError as error:
        raise HTTPException(400, f"The body is not UTF-8, at byte {error.start}.") from None
    except RecursionError:
        raise HTTPException(422, f"In the body, {TOO_DEEP}") from None
    except ValueError as error:
        raise HTTPException(400, f"The body is not valid JSON ({error}). {advice}") from None


def parse_body(body: bytes, to_redact: bool = False) -> tuple[list[Document], bool]:
    """The documents, and whether they came as a list. Those to redact keep their entities."""
    with places_only(to_redact):
        value = parse_json(body, _EXAMPLE)
        if isinstance(value, list):
            return [_document(item, f"Item {n}", to_redact) for n, item in enumerate(value)], True
        return [_document(value, "The body", to_redact)], False


def _document(record: Any, place: str, with_entities: bool) -> Document:
    if not isinstance(record, dict):
        raise HTTPException(422, f"{place} is {quote(record)}, not a record. {_EXAMPLE}")
    try:
        return as_document(record, with_entities)
    except ValueError as error:
        raise HTTPException(422, f"{place}: {error}") from None


def _finite(text: str) -> float:
    """Other keys are sent back, and JSON cannot write NaN or infinity."""
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{quote(text)} is not a finite number")
    return number
