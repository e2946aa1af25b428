"""Hints that Pydantic reads. This is imported only when one is met."""

import json
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema

from ._hints import Schema, Shape, enum_doc, with_default
from ._values import Unsendable, dumped, encode

_DECIMAL_RULES = {
    "gt": "above {}",
    "ge": "at least {}",
    "lt": "below {}",
    "le": "at most {}",
    "multiple_of": "a multiple of {}",
    "decimal_places": "at most {} decimal places",
}


class _Generator(GenerateJsonSchema):
    """Says of each type what `_hints` says of it."""

    def default_schema(self, schema: Any) -> Schema:
        inner = self.generate_inner(schema["schema"])
        return with_default(inner, schema.get("default")) if self.mode == "validation" else inner

    def field_is_required(self, field: Any, total: bool) -> bool:
        may_be_left_out = field["type"] == "typed-dict-field" or "serialization_exclude_if" in field
        is_always_given = self.mode == "serialization" and not may_be_left_out
        # A union cannot be told apart without it, whatever its default.
        is_tag = len(field["schema"].get("schema", {}).get("expected", [])) == 1
        return is_always_given or is_tag or super().field_is_required(field, total)

    def datetime_schema(self, schema: Any) -> Schema:
        zone = schema.get("tz_constraint")
        form = "date-time" if zone == "aware" else "partial-date-time"
        doc = {"aware": "With a time zone.", "naive": "With no time zone and no Z."}.get(zone)
        return {"type": "string", "format": form, "description": doc}

    def time_schema(self, schema: Any) -> Schema:
        return {"type": "string", "format": "partial-time"}

    def decimal_schema(self, schema: Any) -> Schema:
        rules = [words.format(schema[it]) for it, words in _DECIMAL_RULES.items() if it in schema]
        return {"type": "string", "format": "decimal", "description": ", ".join(rules)}

    def enum_schema(self, schema: Any) -> Schema:
        return {**super().enum_schema(schema), "description": enum_doc(schema["cls"])}


def pydantic_shape(hint: Any, is_input: bool) -> Shape:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(hint)
        schema = adapter.json_schema(
            mode="validation" if is_input else "serialization", schema_generator=_Generator
        )
    except PydanticUserError as error:
        raise TypeError(error.message) from None

    def decode(value: Any) -> Any:
        return adapter.validate_json(json.dumps(value), by_alias=True)

    def encode_result(value: Any) -> Any:
        """As FastAPI does it: an ORM's object or a dict will do, and only declared fields cross."""
        try:
            parsed = adapter.validate_python(
                value, from_attributes=True, by_alias=True, by_name=True
            )
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(str(it) for it in first["loc"])
            raise Unsendable(f"a part that breaks its hint ({place}: {first['msg']})") from None
        return encode(dumped(adapter.serializer, parsed))

    return Shape(schema, decode, encode_result)
