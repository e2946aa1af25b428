"""The user's own stand-ins for their functions. The model sees what these give."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from ._functions import Function

Mock = Callable[[], object] | Mapping[str, object]


def _code_of(function: object) -> object:
    return inspect.unwrap(getattr(function, "__func__", function))  # type: ignore[arg-type]


class Mocks:
    def __init__(self, mock: Mock | None, functions: Mapping[str, Function]) -> None:
        if not isinstance(mock, Mapping | None) and not callable(mock):
            raise TypeError("give `mock` as a class, so that each test has its own, or as a dict")
        self._mock = mock
        self._functions = functions
        self.names = set(self.make()) if mock is not None else set()

    def make(self) -> dict[str, Callable[..., Any]]:
        """The stand-ins for one test."""
        made = self._mock() if callable(self._mock) else self._mock
        if isinstance(made, Mapping):
            return {name: self._given(name, it) for name, it in made.items()}
        found = {name: getattr(made, name, None) for name in self._functions}
        # A method that the mock inherits from the real class would reach the real data.
        own = {
            name: self._given(name, method)
            for name, method in found.items()
            if callable(method) and _code_of(method) is not _code_of(self._functions[name].real)
        }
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
        real = [inspect.unwrap(it.real) for it in self._functions.values()]
        if stand_in in real or any(it.real == stand_in for it in self._functions.values()):
            raise TypeError(
                f"the mock's {name} is a real function, whose results the model would see; "
                "leave it out, and it gets a generated mock"
            )
        return stand_in
