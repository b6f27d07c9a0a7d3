"""The OpenAPI description of the bodies. `span_ner.formats.standard.record` is what checks them."""

from typing import Any

Schema = dict[str, Any]


def _list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _json(schema: Schema, description: str) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_STRING: Schema = {"type": "string"}
_WORDS = _list_of(_STRING)
_INPUT = {
    "title": "InputRecord",
    "description": "A text, or its words. `id` and any other keys come back as they are.",
    "anyOf": [
        _object(text=_STRING),
        _object(sentence=_STRING),
        _object(tokens=_WORDS),
        _object(sentences=_list_of(_WORDS)),
    ],
    "examples": [{"id": "d1", "text": "The Bank of China opened."}],
}
_ENTITY = _object(
    start={"type": "integer", "minimum": 0, "description": "In code points of `text`."},
    end={"type": "integer", "minimum": 1, "description": "Exclusive."},
    label=_STRING,
    text=_STRING,
    score={"type": "number", "minimum": 0, "maximum": 1},
) | {"title": "Entity"}
_OUTPUT = _object(text=_STRING, entities=_list_of(_ENTITY)) | {"title": "Record"}
_REFUSALS = {
    400: "The body is not JSON.",
    408: "The body came too slowly.",
    413: "The body is over the limit that `/health` states.",
    415: "The body is compressed.",
    422: "A record or a parameter is wrong.",
    500: "Tagging failed. The server's log has the cause.",
    503: "The server is overloaded. Try again after `Retry-After` seconds.",
}


def _responses(schema: Schema, description: str) -> dict[int | str, Schema]:
    responses: dict[int | str, Schema] = {200: _json(schema, description)}
    for status, meaning in _REFUSALS.items():
        responses[status] = _json(_object(detail=_STRING), meaning)
    return responses


RECORDS_BODY = {
    "requestBody": _json({"anyOf": [_INPUT, _list_of(_INPUT)]}, "A record, or a list of them.")
    | {"required": True}
}
PREDICT_RESPONSES = _responses(
    {"anyOf": [_OUTPUT, _list_of(_OUTPUT)]}, "A record for a record, and a list for a list."
)
_PLACEHOLDER = _ENTITY | {"title": "Placeholder", "required": ["start", "end", "label", "text"]}
_REDACTED = _object(text=_STRING, entities=_list_of(_PLACEHOLDER)) | {"title": "RedactedRecord"}
REDACT_RESPONSES = _responses(
    {"anyOf": [_REDACTED, _list_of(_REDACTED)]}, "A record for a record, and a list for a list."
)
DRAW_RESPONSES = _responses(
    _object(html=_STRING, records=_list_of(_OUTPUT)), "The records, and a fragment that shows them."
)
HEALTH_RESPONSES: dict[int | str, Schema] = {
    200: _json(
        _object(
            status=_STRING,
            labels=_WORDS,
            requests={"type": "integer", "description": "Waiting or being tagged."},
            max_body_bytes={"type": "integer"},
        ),
        "The model is loaded.",
    )
}
