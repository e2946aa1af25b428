"""The user's own stand-ins for their functions. The model sees what these give."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ._functions import Function

Mock = Callable[[], object] | Mapping[str, object]


def _innermost(function: Any) -> Any:
    """What decorators and partials stand around. A bound method stays bound."""
    while not inspect.ismethod(function):
        inner = function.func if isinstance(function, partial) else None
        inner = inner or getattr(function, "__wrapped__", None)
        if inner is None:
            break
        function = inner
    return function


class Mocks:
    def __init__(self, mock: Mock | None, functions: Mapping[str, Function]) -> None:
        if not isinstance(mock, Mapping | None) and not callable(mock):
            raise TypeError("give `mock` as a class, so that each test has its own, or as a dict")
        self._mock = mock
        self._functions = functions
        self._real = [_innermost(it.real) for it in functions.values()]
        if _innermost(mock) in self._real:
            raise TypeError("`mock` is a real function; give a class or a dict of stand-ins")
        self.names = set(self.make()) if mock is not None else set()

    def make(self) -> dict[str, Callable[..., Any]]:
        """The stand-ins for one test."""
        made = self._mock() if callable(self._mock) else self._mock
        if isinstance(made, Mapping):
            return {name: self._given(name, it) for name, it in made.items()}
        # An inherited method could be the real one, and so could any of a real object's class.
        owners = [getattr(it, "__self__", None) for it in self._real]
        is_real = any(it is type(made) or isinstance(it, type(made)) for it in owners)
        defined = {} if is_real else {**vars(type(made)), **getattr(made, "__dict__", {})}
        names = [it for it in self._functions if it in defined and callable(getattr(made, it))]
        own = {name: self._given(name, getattr(made, name)) for name in names}
        if not own:
            raise TypeError(
                f"the mock, a {type(made).__name__}, has no method of its own for any function. "
                "To run the real code on made-up data, give a dict from each name to its method"
            )
        return own

    def _given(self, name: str, stand_in: object) -> Callable[..., Any]:
        if name not in self._functions:
            raise TypeError(f"the mock has {name!r}, which is none of the API's functions")
        if not callable(stand_in):
            return lambda *_, **__: stand_in
        if _innermost(stand_in) in self._real:
            raise TypeError(
                f"the mock's {name} is a real function, whose results the model would see; "
                "leave it out, and it gets a generated mock"
            )
        return stand_in
