"""The client for code that is not asynchronous."""

import contextlib
import contextvars
import queue
from typing import Any, Self, TypeVar, Unpack, overload

from . import _requests as requests
from ._base import Client, ConversationBase, ToolsBase
from ._callbacks import Callbacks
from ._connection import Message
from ._jobs import Job
from ._loops import background_loop, finish, from_any_thread, start
from ._options import AskOptions, Brief, File, RunOptions, WriteOptions
from ._private import Private
from ._process import PATIENCE
from ._requests import Request
from ._results import Answer, Diagnostic, Fields, Rehearsal, Run, Script, Words

T = TypeVar("T")


def _next(inbox: "queue.SimpleQueue[Job | Message]") -> Job | Message:
    """On Windows, Ctrl-C does not end a wait that has no timeout."""
    while True:
        with contextlib.suppress(queue.Empty):
            return inbox.get(timeout=0.25)


class Standin(Client):
    """An API, with the model that writes scripts for it.

    Plain functions and callbacks run on the thread that made the request, one at a time.
    """

    def _start(self) -> None:
        try:
            self._perform(Request("ping", {}, bool))
        except BaseException:
            self._close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the engine's process, as the end of the program does too."""
        self._close()

    def _perform(self, request: Request[T]) -> T:
        callbacks = Callbacks(self._setup, request)
        inbox: queue.SimpleQueue[Job | Message] = queue.SimpleQueue()
        context = contextvars.copy_context()

        def deliver(message: Job | Message) -> None:
            if isinstance(message, Job):
                callbacks.prepare(message)
                if message.is_async:
                    return start(message, background_loop(), context.copy())
            inbox.put(message)

        connection = self._connect()
        exchange = connection.begin(request.method, callbacks.params(), deliver)

        def serve(timeout: float | None) -> Message:
            while True:
                message = _next(inbox) if timeout is None else inbox.get(timeout=timeout)
                if isinstance(message, Job):
                    if rest := message.start():
                        from_any_thread(background_loop(), finish, message, rest)
                elif "event" in message:
                    callbacks.tell(message)
                else:
                    return message

        try:
            response = serve(None)
        except BaseException:
            connection.cancel(exchange)
            last = None
            with contextlib.suppress(queue.Empty):
                last = serve(0 if request.method == "ping" else PATIENCE)
            callbacks.interrupted(last, exchange)
            raise
        return callbacks.outcome(response)

    def ask(self, request: str, **options: Unpack[AskOptions]) -> Answer:
        """Has the model write a script, and runs it on the real API."""
        return self._perform(requests.ask(request, options))

    def write(self, request: str, **options: Unpack[WriteOptions]) -> Script:
        """Has the model write a script. Nothing real is called."""
        return self._perform(requests.write(request, options))

    def load(self, path: File) -> Script:
        """Reads a script's file."""
        return self._perform(requests.load(path))

    def types(self) -> str:
        """The API's TypeScript declarations: all that the model learns of it."""
        return self._perform(requests.types())

    def check(self, script: Script | str, input: object = None) -> list[Diagnostic]:
        """Checks a script's types, and runs its examples on the mock."""
        return self._perform(requests.check(script, input))

    def test(self, script: Script | str, input: object = None, *, seed: int = 1) -> Rehearsal:
        """Runs a script on the mock."""
        return self._perform(requests.test(script, input, seed))

    def run(self, script: Script | str, input: object = None, **options: Unpack[RunOptions]) -> Run:
        """Runs a script on the real API, with no model."""
        return self._perform(requests.run(script, input, options))

    @overload
    def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: type[T],
        **options: Unpack[RunOptions],
    ) -> Private[T]: ...
    @overload
    def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: Any = ...,
        **options: Unpack[RunOptions],
    ) -> Private[Any]: ...
    def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: Any = Any,
        **options: Unpack[RunOptions],
    ) -> Private[Any]:
        """Calls a saved function, which is checked only once, and gives its value as `returns`."""
        return self._perform(requests.call(script, input, returns, options))

    def conversation(self, history: Fields | None = None) -> "Conversation":
        """Starts a conversation, or goes on with one."""
        return Conversation(self, history)

    def tools(self, request: str = "", **options: Unpack[Brief]) -> "Tools":
        """`check`, `test` and `commit`, for an agent loop of your own."""
        return Tools(self, self._perform(requests.tools(request, options)))

    def approve(self, run: str, revision: int, **options: Unpack[RunOptions]) -> Run:
        """Makes the calls that a paused or dry run waits for, if it is still at that revision."""
        params = {"run": run, "revision": revision}
        return self._perform(requests.carry_on("approve", params, options))

    def resume(self, run: str, **options: Unpack[RunOptions]) -> Run:
        """Carries on a run that was cut off. No write is made twice."""
        return self._perform(requests.carry_on("resume", {"run": run}, options))

    def undo(self, run: str, **options: Unpack[RunOptions]) -> Run:
        """Reverses a run's writes, newest first."""
        return self._perform(requests.carry_on("undo", {"run": run}, options))

    def deny(self, run: str, *, by: str | None = None) -> None:
        """Ends a run that is paused, planned or cut off."""
        self._perform(requests.journal("deny", run=run, by=by))

    def resolve(
        self, run: str, *, applied: bool, result: object = None, call: int | None = None,
        by: str | None = None,
    ) -> None:  # fmt: skip
        """Says what became of a write whose outcome is unknown."""
        fate = {"applied": applied, "result": result, "call": call}
        self._perform(requests.journal("resolve", run=run, by=by, **fate))

    def runs(self) -> Private[list[Fields]]:
        """The journal's runs, newest first."""
        return self._perform(requests.journal("runs"))

    def record(self, run: str) -> Private[Fields]:
        """All that the journal has of a run."""
        return self._perform(requests.journal("record", run=run))


class Conversation(ConversationBase):
    """The model remembers the requests and its scripts, and no results."""

    def __init__(self, client: Standin, history: Fields | None) -> None:
        super().__init__(history)
        self._client = client

    def say(self, request: str, **options: Unpack[RunOptions]) -> Answer | Words:
        """Takes one turn."""
        with self._turn(request, options) as turn:
            return self._client._perform(turn)


class Tools(ToolsBase):
    """The model's tools for one request. They reach only the mock."""

    def __init__(self, client: Standin, given: Fields) -> None:
        super().__init__(given)
        self._client = client

    def call(self, name: str, arguments: object) -> str:
        """Answers a tool call, whose arguments are a dict or JSON. Give the text to the model."""
        return self._client._perform(self._call(name, arguments))
