"""What OpenAPI says of each route. Bodies are checked by the code that checks files, not by these schemas."""

from typing import Any

from fstslu.lattice.words import MAX_CHARACTERS
from fstslu.server import MAX_BATCH, MAX_READINGS

Schema = dict[str, Any]


def _object(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _array(items: Schema, **more: Any) -> Schema:
    return {"type": "array", "items": items, **more}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


_STRING, _NUMBER, _INTEGER = ({"type": kind} for kind in ("string", "number", "integer"))
_NAME, _ID = {"type": ["string", "null"]}, {"type": ["string", "integer"]}
_TEXT = {**_STRING, "maxLength": MAX_CHARACTERS, "examples": ["a room for two"]}
_SPAN: Schema = {"start": _INTEGER, "end": _INTEGER, "value": {}}
_RASA_INTENT = _object("name", "confidence", name=_NAME, confidence=_NUMBER)
_ENTRY = {"anyOf": [_STRING, _object("text", text=_STRING, value={}, context=_object())]}

COMPONENTS: Schema = {
    "Input": _object(
        text=_TEXT,
        nbest=_array(_object("text", text=_TEXT, score=_NUMBER), description="Scores are natural logs."),
        sausage=_array(
            _array({"type": "array", "prefixItems": [_STRING, _NUMBER], "minItems": 2, "maxItems": 2}),
            description='For each position, [word, probability] pairs. "" is no word.',
        ),
        id=_ID,
        now={**_STRING, "examples": ["2027-01-02T09:00"]},
        context=_object(),
        lists={"type": "object", "additionalProperties": _array(_ENTRY)},
    )
    | {"anyOf": [{"required": [key]} for key in ("text", "nbest", "sausage")]},
    "Concept": _object(
        "name", "text", "start", "end", name=_STRING, text=_STRING, confidence=_NUMBER, **_SPAN
    ),
    "Parse": _object(
        "text",
        "concepts",
        id=_ID,
        text=_STRING,
        intent=_NAME,
        confidence=_NUMBER,
        concepts=_array(_named("Concept")),
        alternatives=_array(_named("Parse")),
    ),
    "RasaParse": _object(
        text=_STRING,
        intent=_RASA_INTENT,
        intent_ranking=_array(_RASA_INTENT),
        text_tokens=_array(_array(_INTEGER)),
        entities=_array(
            _object(
                entity=_STRING,
                role=_STRING,
                group=_STRING,
                extractor=_STRING,
                confidence_entity=_NUMBER,
                **_SPAN,
            )
        ),
    ),
    "Error": _object("error", error=_STRING),
}
SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "query": {"type": "apiKey", "in": "query", "name": "token"},
}


def _operation(given: Schema, returned: Schema, *parameters: Schema) -> Schema:
    return {
        "parameters": list(parameters),
        "requestBody": {"required": True, **_json(given)},
        "responses": {"200": _json(returned), "4XX": {"description": "Refused", **_json(_named("Error"))}},
    }


_READINGS = {
    "name": "nbest",
    "in": "query",
    "description": "Give up to this many readings.",
    "schema": {**_INTEGER, "minimum": 1, "maximum": MAX_READINGS},
}
PARSE = _operation(
    {"oneOf": [_named("Input"), _array(_named("Input"), maxItems=MAX_BATCH)]},
    {"oneOf": [_named("Parse"), _array(_named("Parse"))]},
    _READINGS,
)
INSPECT = _operation(_named("Input"), _object(), _READINGS)
RASA_PARSE = _operation(_object("text", text=_TEXT), _named("RasaParse"))
