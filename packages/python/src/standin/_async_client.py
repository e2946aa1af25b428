"""The client for asyncio."""

import asyncio
import contextlib
import contextvars
from typing import Any, Self, TypeVar, Unpack, overload

from . import _requests as requests
from ._base import Client, ConversationBase, ToolsBase
from ._callbacks import Callbacks
from ._connection import Message
from ._jobs import Job
from ._loops import from_any_thread, start
from ._options import AskOptions, Brief, File, RunOptions, WriteOptions
from ._private import Private
from ._process import PATIENCE
from ._requests import Request
from ._results import Answer, Diagnostic, Fields, Rehearsal, Run, Script, Words

T = TypeVar("T")


class AsyncStandin(Client):
    """An API, with the model that writes scripts for it.

    Async functions and callbacks run on the request's event loop, and plain ones on threads.
    Cancelling a request's task cancels the request.
    """

    async def __aenter__(self) -> Self:
        try:
            await self._perform(Request("ping", {}, bool))
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends the engine's process, as the end of the program does too."""
        await asyncio.to_thread(self._close)

    async def _perform(self, request: Request[T]) -> T:
        callbacks = Callbacks(self._setup, request)
        loop = asyncio.get_running_loop()
        context = contextvars.copy_context()
        inbox: asyncio.Queue[Message] = asyncio.Queue()

        def deliver(message: Job | Message) -> None:
            if isinstance(message, Job):
                callbacks.prepare(message)
                start(message, loop, context.copy())
            else:
                from_any_thread(loop, inbox.put_nowait, message)

        async def serve() -> Message:
            while "event" in (message := await inbox.get()):
                callbacks.tell(message)
            return message

        connection = self._connect()
        exchange = connection.begin(request.method, callbacks.params(), deliver)
        try:
            response = await serve()
        except asyncio.CancelledError:
            connection.cancel(exchange)
            last = None
            try:
                with contextlib.suppress(TimeoutError):
                    last = await asyncio.wait_for(
                        serve(), 0 if request.method == "ping" else PATIENCE
                    )
            finally:
                callbacks.interrupted(last, exchange)
            raise
        return callbacks.outcome(response)

    async def ask(self, request: str, **options: Unpack[AskOptions]) -> Answer:
        """Has the model write a script, and runs it on the real API."""
        return await self._perform(requests.ask(request, options))

    async def write(self, request: str, **options: Unpack[WriteOptions]) -> Script:
        """Has the model write a script. Nothing real is called."""
        return await self._perform(requests.write(request, options))

    async def load(self, path: File) -> Script:
        """Reads a script's file."""
        return await self._perform(requests.load(path))

    async def types(self) -> str:
        """The API's TypeScript declarations: all that the model learns of it."""
        return await self._perform(requests.types())

    async def check(self, script: Script | str, input: object = None) -> list[Diagnostic]:
        """Checks a script's types, and runs its examples on the mock."""
        return await self._perform(requests.check(script, input))

    async def test(self, script: Script | str, input: object = None, *, seed: int = 1) -> Rehearsal:
        """Runs a script on the mock."""
        return await self._perform(requests.test(script, input, seed))

    async def run(
        self, script: Script | str, input: object = None, **options: Unpack[RunOptions]
    ) -> Run:
        """Runs a script on the real API, with no model."""
        return await self._perform(requests.run(script, input, options))

    @overload
    async def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: type[T],
        **options: Unpack[RunOptions],
    ) -> Private[T]: ...
    @overload
    async def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: Any = ...,
        **options: Unpack[RunOptions],
    ) -> Private[Any]: ...
    async def call(
        self,
        script: Script | str,
        input: object,
        *,
        returns: Any = Any,
        **options: Unpack[RunOptions],
    ) -> Private[Any]:
        """Calls a saved function, which is checked only once, and gives its value as `returns`."""
        return await self._perform(requests.call(script, input, returns, options))

    def conversation(self, history: Fields | None = None) -> "AsyncConversation":
        """Starts a conversation, or goes on with one."""
        return AsyncConversation(self, history)

    async def tools(self, request: str = "", **options: Unpack[Brief]) -> "AsyncTools":
        """`check`, `test` and `commit`, for an agent loop of your own."""
        return AsyncTools(self, await self._perform(requests.tools(request, options)))

    async def approve(self, run: str, revision: int, **options: Unpack[RunOptions]) -> Run:
        """Makes the calls that a paused or dry run waits for, if it is still at that revision."""
        params = {"run": run, "revision": revision}
        return await self._perform(requests.carry_on("approve", params, options))

    async def resume(self, run: str, **options: Unpack[RunOptions]) -> Run:
        """Carries on a run that was cut off. No write is made twice."""
        return await self._perform(requests.carry_on("resume", {"run": run}, options))

    async def undo(self, run: str, **options: Unpack[RunOptions]) -> Run:
        """Reverses a run's writes, newest first."""
        return await self._perform(requests.carry_on("undo", {"run": run}, options))

    async def deny(self, run: str, *, by: str | None = None) -> None:
        """Ends a run that is paused, planned or cut off."""
        await self._perform(requests.journal("deny", run=run, by=by))

    async def resolve(
        self, run: str, *, applied: bool, result: object = None, call: int | None = None,
        by: str | None = None,
    ) -> None:  # fmt: skip
        """Says what became of a write whose outcome is unknown."""
        fate = {"applied": applied, "result": result, "call": call}
        await self._perform(requests.journal("resolve", run=run, by=by, **fate))

    async def runs(self) -> Private[list[Fields]]:
        """The journal's runs, newest first."""
        return await self._perform(requests.journal("runs"))

    async def record(self, run: str) -> Private[Fields]:
        """All that the journal has of a run."""
        return await self._perform(requests.journal("record", run=run))


class AsyncConversation(ConversationBase):
    """The model remembers the requests and its scripts, and no results."""

    def __init__(self, client: AsyncStandin, history: Fields | None) -> None:
        super().__init__(history)
        self._client = client

    async def say(self, request: str, **options: Unpack[RunOptions]) -> Answer | Words:
        """Takes one turn."""
        with self._turn(request, options) as turn:
            return await self._client._perform(turn)


class AsyncTools(ToolsBase):
    """The model's tools for one request. They reach only the mock."""

    def __init__(self, client: AsyncStandin, given: Fields) -> None:
        super().__init__(given)
        self._client = client

    async def call(self, name: str, arguments: object) -> str:
        """Answers a tool call, whose arguments are a dict or JSON. Give the text to the model."""
        return await self._client._perform(self._call(name, arguments))
