"""Hints that Pydantic reads. This is imported only when one is met."""

import json
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from ._hints import Schema, Shape, with_default


class _Generator(GenerateJsonSchema):
    """Says of each type what `_hints` says of it."""

    def default_schema(self, schema: Any) -> Schema:
        inner = self.generate_inner(schema["schema"])
        return with_default(inner, schema.get("default")) if self.mode == "validation" else inner

    def field_is_required(self, field: Any, total: bool) -> bool:
        may_be_left_out = field["type"] == "typed-dict-field" or "serialization_exclude_if" in field
        is_always_given = self.mode == "serialization" and not may_be_left_out
        return is_always_given or super().field_is_required(field, total)

    def datetime_schema(self, schema: Any) -> Schema:
        is_zoned = schema.get("tz_constraint") == "aware"
        return {"type": "string", "format": "date-time" if is_zoned else "partial-date-time"}

    def time_schema(self, schema: Any) -> Schema:
        return {"type": "string", "format": "partial-time"}

    def decimal_schema(self, schema: Any) -> Schema:
        return {"type": "string", "format": "decimal"}


def pydantic_shape(hint: Any, is_input: bool) -> Shape:
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(hint)
        schema = adapter.json_schema(
            mode="validation" if is_input else "serialization", schema_generator=_Generator
        )
    except PydanticUserError as error:
        raise TypeError(error.message) from None
    return Shape(schema, lambda value: adapter.validate_json(json.dumps(value), by_alias=True))
