"""Python's values as JSON. Whatever JSON would change is refused."""

import dataclasses
import datetime
import enum
import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import PurePath
from typing import Any
from uuid import UUID

from ._private import Private

MAX_DEPTH = 100


class Unsendable(Exception):
    """A value that JSON cannot hold."""

    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why
        self.path = ""

    def __str__(self) -> str:
        return f"has {self.why}" + (f" at {self.path[:200]}" if self.path else "")


def encode(value: object, depth: int = 0) -> Any:
    kind = type(value)
    if value is None or kind is str or kind is bool:
        return value
    if isinstance(value, enum.Enum):
        return encode(value.value, depth)
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise Unsendable("a whole number that is too large to stay exact")
        return int(value)
    if isinstance(value, float | Decimal):
        if not (value.is_finite() if isinstance(value, Decimal) else math.isfinite(value)):
            raise Unsendable("a number that is NaN or infinite")
        return format(value, "f") if isinstance(value, Decimal) else float(value)
    if depth > MAX_DEPTH:
        raise Unsendable(f"a circle, or more than {MAX_DEPTH} levels")
    if isinstance(value, dict | Mapping):
        return _object(value.items(), depth)
    if isinstance(value, datetime.date | datetime.time):
        # pandas' NaT is a datetime that is not equal to itself.
        return value.isoformat() if value == value else None
    if isinstance(value, str | UUID | PurePath):
        return str(value)
    if hasattr(kind, "__pydantic_serializer__"):
        return encode(dumped(kind.__pydantic_serializer__, value), depth + 1)
    if dataclasses.is_dataclass(value):
        names = [it.name for it in dataclasses.fields(value)]
        return _object(((name, getattr(value, name)) for name in names), depth)
    return _other(value, depth)


def dumped(serializer: Any, value: object) -> Any:
    """Pydantic's JSON of a value. Its warnings would print real data, and it may hide a NaN."""
    _expect_finite(serializer.to_python(value, warnings=False))
    return serializer.to_python(value, mode="json", by_alias=True, warnings=False)


def _expect_finite(value: object) -> None:
    if isinstance(value, float):
        encode(value)
    elif isinstance(value, dict | list | tuple | set | frozenset):
        for part in value.values() if isinstance(value, dict) else value:
            _expect_finite(part)


def _other(value: Any, depth: int) -> Any:
    name = type(value).__name__
    if isinstance(value, Private):
        raise Unsendable("a Private (call .expose() on it)")
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return _object(zip(value._fields, value, strict=True), depth)
    if hasattr(value, "columns"):
        raise Unsendable(f"a {name} (give its rows as a list, or the frame as `data`)")
    if hasattr(value, "keys"):
        # A row of sqlite3, which would otherwise lose its names.
        return _object(((key, value[key]) for key in value.keys()), depth)  # noqa: SIM118
    if type(value).__module__ == "numpy":
        is_time = value.dtype.kind == "M"
        return encode((value.astype("M8[us]") if is_time else value).tolist(), depth + 1)
    if isinstance(value, bytes | bytearray | memoryview) or not isinstance(value, Iterable):
        raise Unsendable(f"a value of type {name}, which JSON cannot hold")
    items: list[Any] = []
    try:
        for item in value:
            items.append(encode(item, depth + 1))
    except Unsendable as problem:
        problem.path = f"[{len(items)}]{problem.path}"
        raise
    return items


def _object(fields: Iterable[tuple[Any, Any]], depth: int) -> dict[str, Any]:
    encoded: dict[str, Any] = {}
    for key, value in fields:
        name = key if type(key) is str else _key(key)
        if name in encoded:
            raise Unsendable("two keys that are the same as text")
        try:
            encoded[name] = encode(value, depth + 1)
        except Unsendable as problem:
            problem.path = f".{name}{problem.path}"
            raise
    return encoded


def _key(key: object) -> str:
    name = encode(key)
    if isinstance(name, bool) or not isinstance(name, str | int):
        raise Unsendable(f"a key of type {type(key).__name__}")
    return str(name)
