"""What the engine asks of this program: to call a function, a mock, a model or a callback."""

import inspect
import traceback
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import ApiError
from ._functions import Function, current_call
from ._process import Process, TooLarge, line_of
from ._values import Unsendable, encode


class _WrongArgument(Exception):
    pass


def call_with(function: Function, target: Callable[..., Any], given: dict[str, Any]) -> Any:
    try:
        by_place, by_name = function.arguments(given)
    except Exception as error:
        raise _WrongArgument(str(error)) from error
    return target(*by_place, **by_name)


def then(result: Any, convert: Callable[[Any], Any]) -> Any:
    """Converts what the user's code gave, now or once it has been awaited."""

    async def later() -> Any:
        return convert(await result)

    return later() if inspect.isawaitable(result) else convert(result)


class Job:
    """One request of the engine's. It is answered once, whatever happens."""

    def __init__(self, process: Process, message: dict[str, Any]) -> None:
        self.id: int = message["id"]
        self.method: str = message["method"]
        self.params: dict[str, Any] = message["params"]
        self.work: Callable[[], Any] = lambda: None
        self.encode: Callable[[Any], Any] = encode
        self.is_async = False
        """Whether `work` is known not to block."""
        self.is_write = False
        self.is_wanted: Callable[[], bool] = lambda: True
        self.on_error: Callable[[BaseException], None] = lambda _: None
        self.on_end: Callable[[], object] = lambda: None
        self.is_abandoned = False
        self.on_abandon: Callable[[], object] = lambda: None
        self._process = process

    def start(self) -> Coroutine[Any, Any, None] | None:
        """Does the work. If that is asynchronous, it gives what must be awaited."""
        if self.is_abandoned or not self.is_wanted():
            self.refuse()
            return None
        with self._attempt():
            result = self.work()
            if inspect.isawaitable(result):
                return self._finish(result)
            self._reply({"result": self.encode(result)})
        return None

    def refuse(self) -> None:
        self._fail("not_sent", "it was not called")

    async def _finish(self, result: Awaitable[Any]) -> None:
        with self._attempt():
            self._reply({"result": self.encode(await result)})

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        token = current_call.set(self.params)
        try:
            yield
        except (Unsendable, TooLarge) as problem:
            self._fail("value", str(problem))
        except _WrongArgument as problem:
            self._fail("argument", str(problem))
        except ApiError as refusal:
            self.on_error(refusal)
            self._fail("refused", str(refusal.message), str(refusal.code))
        except BaseException as error:
            self.on_error(error)
            self._fail("failed", "".join(traceback.format_exception_only(error)).strip())
            if not isinstance(error, Exception):
                raise
        finally:
            current_call.reset(token)

    def _fail(self, kind: str, message: str, code: str | None = None) -> None:
        text = message[:100_000].encode(errors="replace").decode()
        data = {"kind": kind, "code": code}
        self._reply({"error": {"code": -32000, "message": text, "data": data}})

    def _reply(self, outcome: dict[str, Any]) -> None:
        self._process.send(line_of({"id": self.id, **outcome}))
        self.on_end()
