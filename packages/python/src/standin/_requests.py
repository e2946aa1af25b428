"""Each request that a client can make, apart from how it waits for the response."""

import functools
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ._errors import StandinError, warn
from ._hints import Shape, shape_of
from ._options import AskOptions, Brief, File, RunOptions, WriteOptions
from ._private import Private
from ._results import Answer, Diagnostic, Fields, Rehearsal, Run, Script, calls, plain
from ._values import Unsendable, encode

T = TypeVar("T")


@dataclass(frozen=True)
class Request(Generic[T]):
    method: str
    params: dict[str, Any]
    read: Callable[[Any], T]
    options: Mapping[str, Any] | None = None
    """None if the client's `RunOptions` do not apply to it."""
    on_history: Callable[[Fields], None] = field(default=lambda _: None)


def known(options: Mapping[str, Any], kind: Any) -> Mapping[str, Any]:
    """A misspelt `dry_run` must not be ignored."""
    for name in options:
        if name not in kind.__optional_keys__:
            names = ", ".join(sorted(kind.__optional_keys__))
            raise TypeError(f"there is no option {name!r} here; there are {names}")
    return options


def _json(value: object, name: str) -> Any:
    try:
        return encode(value)
    except Unsendable as problem:
        details = {"kind": "value", "details": f"{name} {problem}"}
        raise StandinError(f"{name} has {problem.why}", details) from None


def _text(script: Script | str) -> str:
    if not isinstance(script, Script | str):
        raise TypeError("give a Script or its code; to read a file, use load() first")
    return script if isinstance(script, str) else script.text


def brief(request: str, options: Mapping[str, Any]) -> dict[str, Any]:
    params: dict[str, Any] = {"request": request, "input": _json(options.get("input"), "the input")}
    for side in ("input", "output"):
        if f"{side}_type" in options:
            # This program gives the input, and takes the output.
            shape = shape_of(options[f"{side}_type"], is_input=side == "output")
            params[f"{side}_schema"] = shape.schema
    examples = [
        {"input": input, "output": output, "held_out": kind == "held_out"}
        for kind in ("examples", "held_out")
        for input, output in options.get(kind, ())
    ]
    params["examples"] = _json(examples, "an example")
    if "revise" in options:
        params["revise"] = _text(options["revise"])
    return params


def with_doubts(result: Fields, way: str = "its .warnings.expose()") -> Fields:
    """A program that reads only the value would never learn that it may be wrong."""
    if count := len(result["warnings"]):
        warn(f"the run has {count} warning(s), so its value may be wrong; read {way}")
    return result


def _run(result: Fields) -> Run:
    return Run(with_doubts(result))


def ask(request: str, options: AskOptions) -> Request[Answer]:
    params = brief(request, known(options, AskOptions))
    return Request("ask", params, lambda it: Answer(with_doubts(it)), options)


def write(request: str, options: WriteOptions) -> Request[Script]:
    params = brief(request, known(options, WriteOptions))
    return Request("write", params, lambda it: plain(Script, it), options)


def tools(request: str, options: Brief) -> Request[Fields]:
    params = brief(request, known(options, Brief))
    return Request("tools", params, lambda it: {**it, "brief": params})


def load(path: File) -> Request[Script]:
    return Request("load", {"file": os.path.abspath(path)}, lambda it: plain(Script, it))


def types() -> Request[str]:
    return Request("types", {}, str)


def _script(script: Script | str, input: object) -> dict[str, Any]:
    return {"script": _text(script), "input": _json(input, "the input")}


def check(script: Script | str, input: object) -> Request[list[Diagnostic]]:
    return Request(
        "check", _script(script, input), lambda all: [plain(Diagnostic, it) for it in all]
    )


def test(script: Script | str, input: object, seed: int) -> Request[Rehearsal]:
    def read(it: Fields) -> Rehearsal:
        return Rehearsal(it["value"], it["logs"], it["warnings"], calls(it["calls"]))

    return Request("test", _script(script, input) | {"seed": seed}, read)


def run(script: Script | str, input: object, options: RunOptions) -> Request[Run]:
    return Request("run", _script(script, input), _run, known(options, RunOptions))


@functools.lru_cache(maxsize=256)
def _result_shape(hint: Any) -> Shape:
    return shape_of(hint, is_input=True)


def call(
    script: Script | str, input: object, returns: Any, options: RunOptions
) -> Request[Private[Any]]:
    decode = _result_shape(returns).decode

    def read(result: Fields) -> Private[Any]:
        with_doubts(result, "them with run() in place of call()")
        try:
            return Private(decode(result["value"]))
        except ValueError as error:
            details = f"the value does not fit `returns`: {error}"
        # Out here, the error that quotes the value is not its context.
        given = {**result, "kind": "value", "details": details}
        raise StandinError("the value does not fit `returns`", given)

    return Request("call", _script(script, input), read, known(options, RunOptions))


def carry_on(method: str, params: dict[str, Any], options: RunOptions) -> Request[Run]:
    """A client whose runs are dry can still approve their plans."""
    usual = {} if method == "undo" else {"dry_run": False}
    return Request(method, params, _run, {**usual, **known(options, RunOptions)})


def journal(method: str, **params: object) -> Request[Private[Any]]:
    return Request(method, _json(params, "the result"), Private)
