"""From a type hint to its JSON Schema, and to a function that makes such values from JSON."""

import collections.abc as abc
import dataclasses
import datetime
import enum
import inspect
import json
import types
import typing
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, Required, TypeVar
from uuid import UUID

from ._declared import only_declared
from ._values import Unsendable, encode

Schema = dict[str, Any]
Decoder = Callable[[Any], Any]


class Shape(NamedTuple):
    schema: Schema
    decode: Decoder
    """It raises ValueError for a value that does not fit."""
    encode: Callable[[Any], Any] = encode
    """It raises Unsendable."""


class _NeedsPydantic(Exception):
    pass


_TEXTS: dict[type, tuple[str | None, Decoder]] = {
    str: (None, str),
    Path: (None, Path),
    Decimal: ("decimal", Decimal),
    UUID: ("uuid", UUID),
    datetime.date: ("date", datetime.date.fromisoformat),
    # The hint does not say whether there is a time zone, and these formats take both.
    datetime.datetime: ("partial-date-time", datetime.datetime.fromisoformat),
    datetime.time: ("partial-time", datetime.time.fromisoformat),
}
_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Collection, abc.Iterable)
_ITERATORS = (abc.Iterator, abc.Generator)
_SETS = (set, frozenset, abc.Set, abc.MutableSet)
_MAPS = (dict, abc.Mapping, abc.MutableMapping)


def shape_of(hint: Any, *, is_input: bool) -> Shape:
    """In an input, a field that has a default may be left out. Raises TypeError."""
    reader = _Reader(is_input)
    try:
        schema, decode, _ = reader.read(hint, {})
    except _NeedsPydantic:
        from ._pydantic import pydantic_shape

        return pydantic_shape(hint, is_input)
    named = reader.definitions
    return Shape(
        {**schema, "$defs": named}, decode, lambda it: only_declared(encode(it), schema, named)
    )


def hints_of(owner: Any) -> dict[str, Any]:
    # A class that is declared in a function can still name itself.
    own = {owner.__name__: owner} if isinstance(owner, type) else None
    try:
        return typing.get_type_hints(owner, localns=own, include_extras=True)
    except NameError as error:
        raise TypeError(f"{error}; define or import it at the top of its module") from None


def with_default(schema: Schema, default: object) -> Schema:
    """The engine decides whether the model may see it."""
    if default is None or default is inspect.Parameter.empty or default is dataclasses.MISSING:
        return schema
    is_plain = isinstance(default, str | int | float | enum.Enum | list | tuple | set | frozenset)
    try:
        return {**schema, "default": encode(default) if is_plain else "?"}
    except Unsendable:
        return {**schema, "default": "?"}


def enum_doc(kind: enum.EnumType) -> str:
    """Its docstring, and the names that say what its values stand for."""
    members: list[enum.Enum] = list(kind)
    names = [f"{json.dumps(it.value)} is {it.name}" for it in members]
    say_more = any(it.name.lower() != str(it.value).lower() for it in members)
    return "\n".join(filter(None, [_own_doc(kind), ", ".join(names) if say_more else None]))


def _expecting(kinds: type | tuple[type, ...], convert: Decoder) -> Decoder:
    def decode(value: Any) -> Any:
        if not isinstance(value, kinds) or (isinstance(value, bool) and kinds is not bool):
            raise ValueError(f"a value of type {type(value).__name__} does not fit")
        try:
            return convert(value)
        except (ArithmeticError, TypeError) as error:
            raise ValueError(str(error)) from error

    return decode


def _whole(number: float) -> int:
    if number != int(number):
        raise ValueError("a whole number is needed")
    return int(number)


def _choice(members: list[Any]) -> Shape:
    values = [it.value if isinstance(it, enum.Enum) else it for it in members]
    if not all(isinstance(it, str | int | float | None) for it in values):
        raise TypeError("the values of an Enum or a Literal must be texts or numbers")
    return Shape({"enum": values}, lambda value: members[values.index(value)])


def _union(members: list[Shape]) -> Shape:
    def decode(value: Any) -> Any:
        problems = []
        for member in members:
            try:
                return member.decode(value)
            except ValueError as problem:
                problems.append(str(problem))
        raise ValueError("; ".join(problems))

    return Shape({"anyOf": [it.schema for it in members]}, decode)


def _list(item: Shape, collect: Decoder) -> Shape:
    decode = _expecting(list, lambda items: collect([item.decode(it) for it in items]))
    return Shape({"type": "array", "items": item.schema}, decode)


def _tuple(items: list[Shape]) -> Shape:
    def decode(values: list[Any]) -> tuple[Any, ...]:
        return tuple(item.decode(value) for item, value in zip(items, values, strict=True))

    size = {"minItems": len(items), "maxItems": len(items)}
    schema = {"type": "array", "prefixItems": [it.schema for it in items], "items": False, **size}
    return Shape(schema, _expecting(list, decode))


def _map(key: Shape, value: Shape) -> Shape:
    def decode_key(text: str) -> Any:
        try:
            return key.decode(text)
        except ValueError:
            return key.decode(int(text))

    def decode(fields: dict[str, Any]) -> dict[Any, Any]:
        return {decode_key(name): value.decode(it) for name, it in fields.items()}

    schema = {"type": "object", "propertyNames": key.schema, "additionalProperties": value.schema}
    if form := key.schema.get("format") or (key.schema.get("type") == "integer" and "integer"):
        schema["description"] = f"Each key is text, of the form: {form}."
    return Shape(schema, _expecting(dict, decode))


def is_dependency(thing: object) -> bool:
    return any(
        f"{it.__module__}.{it.__name__}" == "fastapi.params.Depends" for it in type(thing).__mro__
    )


def is_pydantic(thing: object) -> bool:
    modules = [it.__module__ for it in type(thing).__mro__]
    is_marker = any(it.startswith(("pydantic.", "annotated_types")) for it in modules)
    marks = ("__get_pydantic_core_schema__", "__pydantic_core_schema__")
    return is_marker or any(hasattr(thing, mark) for mark in marks)


def _own_doc(kind: type) -> str | None:
    """A dataclass with no docstring makes one up, which quotes its defaults."""
    doc = vars(kind).get("__doc__")
    return inspect.cleandoc(doc) if doc and not doc.startswith(f"{kind.__name__}(") else None


class _Reader:
    def __init__(self, is_input: bool) -> None:
        self.is_input = is_input
        self.definitions: dict[str, Schema] = {}
        self.named: dict[object, Shape] = {}

    def read(self, hint: Any, variables: dict[Any, Shape]) -> Shape:
        origin = typing.get_origin(hint) or hint
        arguments = typing.get_args(hint)

        def argument(index: int) -> Shape:
            return self.read(arguments[index] if arguments else Any, variables)

        if origin is Annotated:
            if any(is_dependency(it) for it in arguments[1:]):
                raise TypeError("a script would give it in FastAPI's place; wrap the function")
            if any(is_pydantic(it) for it in arguments[1:]):
                raise _NeedsPydantic
            inner = argument(0)
            doc = " ".join(it for it in arguments[1:] if isinstance(it, str))
            return Shape({**inner.schema, "description": doc}, inner.decode) if doc else inner
        if origin in (Required, NotRequired, typing.Final):
            return argument(0)
        if origin is Literal:
            return _choice(list(arguments))
        if origin in (typing.Union, types.UnionType):
            return _union([self.read(it, variables) for it in arguments])
        if origin is tuple and arguments and arguments[-1] is not ...:
            return _tuple([self.read(it, variables) for it in arguments])
        if origin in (*_LISTS, *_ITERATORS, *_SETS, tuple):
            return _list(argument(0), _collector(origin))
        if origin in _MAPS:
            return _map(argument(0), argument(1))
        if isinstance(hint, TypeVar):
            return variables.get(hint) or self.read(Any, {})
        if isinstance(hint, typing.NewType):
            return self.read(hint.__supertype__, variables)
        if is_pydantic(origin):
            raise _NeedsPydantic
        return _single(hint) or self.reference(
            origin, [self.read(it, variables) for it in arguments]
        )

    def reference(self, kind: Any, arguments: list[Shape]) -> Shape:
        """A type with a name, which may refer to itself."""
        key = (kind, repr([it.schema for it in arguments]))
        if key not in self.named:
            name = getattr(kind, "__name__", "Type")
            while name in self.definitions:
                name += "_"
            self.definitions[name] = {}
            self.named[key] = Shape({"$ref": f"#/$defs/{name}"}, lambda it: shape.decode(it))
            parameters = getattr(kind, "__parameters__", ())
            shape = self.definition(kind, dict(zip(parameters, arguments, strict=False)))
            self.definitions[name] = shape.schema
        return self.named[key]

    def definition(self, kind: Any, variables: dict[Any, Shape]) -> Shape:
        if type(kind).__name__ == "TypeAliasType":
            return self.read(kind.__value__, variables)
        if isinstance(kind, enum.EnumType):
            schema, decode, _ = _choice(list(kind))
            return Shape({**schema, "description": enum_doc(kind)}, decode)
        if dataclasses.is_dataclass(kind) and isinstance(kind, type):
            fields = [it for it in dataclasses.fields(kind) if it.init or not self.is_input]
            missing = dataclasses.MISSING
            defaults = {
                it.name: it.default
                for it in fields
                if it.default is not missing or it.default_factory is not missing
            }
            return self.record(kind, [it.name for it in fields], defaults, variables)
        if hasattr(kind, "_field_defaults"):
            return self.record(kind, kind._fields, kind._field_defaults, variables)
        if hasattr(kind, "__required_keys__"):
            return self.record(kind, list(hints_of(kind)), {}, variables)
        raise TypeError(
            f"{getattr(kind, '__name__', kind)} has no JSON form; "
            "use texts, numbers, dates, lists, dicts, dataclasses or Pydantic models"
        )

    def record(
        self, kind: Any, names: list[str], defaults: dict[str, Any], variables: dict[Any, Shape]
    ) -> Shape:
        hints = hints_of(kind)
        fields = {}
        for name in names:
            try:
                fields[name] = self.read(hints.get(name, Any), variables)
            except TypeError as error:
                raise TypeError(f"{kind.__name__}.{name}: {error}") from None
        defaults = defaults if self.is_input else {}
        required = [it for it in names if it not in defaults and _is_required(kind, it, hints)]
        schema: Schema = {
            "type": "object",
            "description": _own_doc(kind),
            "properties": {it: with_default(fields[it].schema, defaults.get(it)) for it in names},
            "required": required,
        }
        if self.is_input:
            schema["additionalProperties"] = False

        def decode(given: dict[str, Any]) -> Any:
            if not set(required) <= given.keys() <= fields.keys():
                raise ValueError(f"those are not the fields of {kind.__name__}")
            return kind(**{it: fields[it].decode(given[it]) for it in given})

        return Shape(schema, _expecting(dict, decode))


def _is_required(kind: Any, name: str, hints: dict[str, Any]) -> bool:
    """With `from __future__ import annotations`, a TypedDict's own list ignores these marks."""
    hint = hints.get(name)
    mark = typing.get_origin(
        typing.get_args(hint)[0] if typing.get_origin(hint) is Annotated else hint
    )
    if mark in (Required, NotRequired):
        return mark is Required
    return name not in getattr(kind, "__optional_keys__", ())


def _collector(origin: Any) -> Decoder:
    if origin in _ITERATORS:
        return iter
    if origin in (tuple, frozenset):
        return typing.cast(Decoder, origin)
    return set if origin in _SETS else list


def _single(hint: Any) -> Shape | None:
    if hint in (Any, object):
        return Shape({}, lambda value: value)
    if hint in (None, types.NoneType):
        return Shape({"type": "null"}, _expecting(types.NoneType, lambda _: None))
    if hint is bool:
        return Shape({"type": "boolean"}, _expecting(bool, bool))
    if hint is int:
        return Shape({"type": "integer"}, _expecting((int, float), _whole))
    if hint is float:
        return Shape({"type": "number"}, _expecting((int, float), float))
    if isinstance(hint, type) and hint in _TEXTS:
        form, parse = _TEXTS[hint]
        return Shape({"type": "string", "format": form}, _expecting(str, parse))
    return None
