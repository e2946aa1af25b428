"""The user's functions: marking them, finding them, and declaring them to the engine."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, cast, overload

from ._hints import Shape, hints_of, shape_of, with_default

F = TypeVar("F", bound=Callable[..., Any])

current_call: ContextVar[Mapping[str, Any]] = ContextVar("standin_call")


def idempotency_key() -> str | None:
    """Inside a write: a key that is this write's alone, and is the same if it is sent again."""
    return current_call.get({}).get("idempotency_key")


def user() -> str | None:
    """Inside a function: the `user` whose run it is."""
    return current_call.get({}).get("user")


@dataclass(frozen=True)
class _Mark:
    effect: Literal["read", "write", "write_with_approval"]
    remote: bool
    undo: str | None = None

    def put_on(self, function: F) -> F:
        if inspect.ismethod(function) or not hasattr(function, "__dict__"):
            # A bound method takes no attributes.
            function = cast(F, functools.update_wrapper(functools.partial(function), function))
        vars(getattr(function, "__func__", function))["_standin"] = self
        return function


@overload
def read(function: F, /) -> F: ...
@overload
def read(*, remote: bool = False) -> Callable[[F], F]: ...
def read(function: F | None = None, /, *, remote: bool = False) -> F | Callable[[F], F]:
    """Marks a function that changes nothing.

    `remote` says that it sends its arguments to another party, such as a search engine.
    """
    mark = _Mark("read", remote)
    return mark.put_on(function) if function else mark.put_on


@overload
def write(function: F, /) -> F: ...
@overload
def write(
    *, approval: bool = False, undo: str | None = None, remote: bool = False
) -> Callable[[F], F]: ...
def write(
    function: F | None = None,
    /,
    *,
    approval: bool = False,
    undo: str | None = None,
    remote: bool = False,
) -> F | Callable[[F], F]:
    """Marks a function that changes something.

    With `approval`, it waits even under `allow_writes`. `undo` is TypeScript that reverses a call,
    over `api`, the call's `args` and its `result`.
    """
    mark = _Mark("write_with_approval" if approval else "write", remote, undo)
    return mark.put_on(function) if function else mark.put_on


def _mark_of(thing: object) -> _Mark | None:
    mark = inspect.getattr_static(getattr(thing, "__func__", thing), "_standin", None)
    return mark if isinstance(mark, _Mark) else None


class Function:
    """`declared` has the mark and the hints, and `real` is called. They differ in a subclass."""

    def __init__(self, name: str, declared: Callable[..., Any], real: Callable[..., Any]) -> None:
        self.name = name
        self.real = real
        self.mark = cast(_Mark, _mark_of(declared))
        # What a partial has bound, such as a tenant, is not for a script to give.
        bound = declared if isinstance(declared, functools.partial) else functools.partial(declared)
        declared = bound.func
        self._doc = inspect.getdoc(declared)
        signature = inspect.signature(functools.partial(declared, *bound.args, **bound.keywords))
        self._parameters = [
            it for it in signature.parameters.values() if it.name not in bound.keywords
        ]
        self._shapes: dict[str, Shape] = {}
        part = "its type hints"
        try:
            hints = hints_of(inspect.unwrap(declared))
            for parameter in self._parameters:
                part = f"the parameter {parameter.name}"
                if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                    raise TypeError("it takes any number of arguments; name each")
                if type(parameter.default).__module__.startswith(("pydantic.fields", "fastapi.")):
                    raise TypeError(
                        "its default is no value; write Annotated[int, Field(le=9)] = 1"
                    )
                self._shapes[parameter.name] = _shape(hints, parameter.name)
            part = "its result"
            self.result = _shape(hints, "return")
        except TypeError as error:
            raise TypeError(f"in {name}(), {part}: {error}") from None

    def declaration(self, has_mock: bool) -> dict[str, Any]:
        parameters = [
            {
                "name": it.name,
                "schema": with_default(self._shapes[it.name].schema, it.default),
                "optional": it.default is not it.empty,
            }
            for it in self._parameters
        ]
        return {
            "name": self.name,
            "doc": self._doc,
            "effect": self.mark.effect,
            "params": parameters,
            "result": self.result.schema,
            "undo": self.mark.undo,
            "remote": self.mark.remote,
            "has_mock": has_mock,
        }

    def arguments(self, given: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        """Raises ValueError for what only Python can refuse, as a Pydantic validator does."""
        by_place = []
        by_name = {}
        for parameter in self._parameters:
            name = parameter.name
            try:
                is_given = name in given or parameter.default is parameter.empty
                value = (
                    self._shapes[name].decode(given.get(name)) if is_given else parameter.default
                )
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
            if parameter.kind is parameter.POSITIONAL_ONLY:
                by_place.append(value)
            elif is_given:
                by_name[name] = value
        return by_place, by_name


def _shape(hints: dict[str, Any], name: str) -> Shape:
    if name not in hints:
        raise TypeError("it has no type hint, and hints are all that the model sees; add one")
    return shape_of(hints[name], is_input=name != "return")


def functions_of(api: object) -> list[Function]:
    """`api` is a marked function, an object or a module that has some, or a list of those."""
    if api is None:
        return []
    if isinstance(api, list | tuple):
        return [function for part in api for function in functions_of(part)]
    if callable(api) and _mark_of(api):
        name = getattr(api, "__name__", None) or getattr(getattr(api, "func", None), "__name__", "")
        return [Function(name, api, api)]
    if isinstance(api, type):
        raise TypeError(f"give an instance of {api.__name__} as the API, and not the class")
    found = list(_members(api))
    if not found:
        name = getattr(api, "__name__", f"this {type(api).__name__}")
        raise TypeError(
            f"{name} is no API; mark each function with @standin.read or @standin.write, "
            "and give files and frames as data=…"
        )
    return found


def _members(owner: object) -> Iterator[Function]:
    """No property is read. A method that overrides a marked one keeps its mark."""
    marked = {}
    for kind in reversed(type(owner).__mro__):
        for name, member in vars(kind).items():
            if _mark_of(member):
                marked[name] = member.__get__(owner, type(owner))
    for name, member in getattr(owner, "__dict__", {}).items():
        if _mark_of(member):
            marked[name] = member
    for name, declared in marked.items():
        yield Function(name, declared, getattr(owner, name))
