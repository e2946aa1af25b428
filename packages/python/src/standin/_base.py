"""What the two clients have in common."""

import contextlib
import threading
import weakref
from collections.abc import Iterator
from typing import Any, Unpack

from . import _requests as requests
from ._connection import Connection
from ._errors import StandinError
from ._mocks import Mock
from ._models import Model, TextModel
from ._options import Options, RunOptions
from ._requests import Request
from ._results import Answer, Fields, Script, Words, plain
from ._setup import Setup
from ._values import encode


class Client:
    def __init__(
        self,
        api: object = None,
        *,
        model: str | Model | TextModel | None = None,
        mock: Mock | None = None,
        **options: Unpack[Options],
    ) -> None:
        """`api` is a list of marked functions, or an object or a module that has some."""
        self._setup = Setup(api, model, mock, options)
        self._connection: Connection | None = None
        self._is_closed = False
        self._starting = threading.Lock()
        self._start()

    def _start(self) -> None:
        self._connect()

    def _connect(self) -> Connection:
        """After a crash or a fork it starts another engine. No request is ever sent twice."""
        with self._starting:
            if self._is_closed:
                raise StandinError("the client is closed; make another")
            if self._connection is None or not self._connection.is_usable:
                if self._connection:
                    self._stop.detach()
                self._connection = Connection(self._setup)
                self._stop: weakref.finalize[[], Client] = weakref.finalize(
                    self, self._connection.close
                )
            return self._connection

    def cancel(self) -> None:
        """Cancels every request that is under way. Any thread may call it."""
        if self._connection:
            self._connection.cancel_all()

    def _close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._stop()

    @property
    def pid(self) -> int | None:
        """The id of the engine's process, while there is one."""
        connection = self._connection
        return connection.process.pid if connection and connection.is_usable else None


class ConversationBase:
    def __init__(self, history: Fields | None) -> None:
        self.history = history
        """The requests and scripts so far, as JSON. `conversation(history)` goes on from it."""
        self._speaking = threading.Lock()

    @contextlib.contextmanager
    def _turn(self, request: str, options: RunOptions) -> Iterator[Request[Answer | Words]]:
        def read(result: Fields) -> Answer | Words:
            if "script" in result:
                return Answer(requests.with_doubts(result))
            return Words(result["words"], result["warnings"])

        def keep(history: Fields) -> None:
            self.history = history

        if not self._speaking.acquire(blocking=False):
            raise StandinError("a conversation takes one turn at a time; wait for the last one")
        try:
            params = {"request": request, "history": self.history}
            yield Request("say", params, read, requests.known(options, RunOptions), keep)
        finally:
            self._speaking.release()


class ToolsBase:
    def __init__(self, given: Fields) -> None:
        self.instructions: str = given["instructions"]
        """The system prompt: the API's types, and the rules."""
        self.definitions: list[dict[str, Any]] = given["tools"]
        """Each tool's `name`, `description` and `parameters`."""
        self.script: Script | None = None
        """What the model has committed. Nothing has run it."""
        self._brief: Fields = given["brief"]
        self._reported: list[str] = []

    def for_openai(self) -> list[Any]:
        """The definitions as the Responses API takes them."""
        return [{"type": "function", **it, "strict": False} for it in self.definitions]

    def for_openai_chat(self) -> list[Any]:
        """The definitions as Chat Completions takes them."""
        return [{"type": "function", "function": it} for it in self.definitions]

    def for_anthropic(self) -> list[Any]:
        """The definitions as the Messages API takes them."""
        return [
            {"name": it["name"], "description": it["description"], "input_schema": it["parameters"]}
            for it in self.definitions
        ]

    def _call(self, name: str, arguments: object) -> Request[str]:
        def read(result: Fields) -> str:
            self._reported = result["reported"]
            if result["script"]:
                self.script = plain(Script, result["script"])
            return str(result["text"])

        call = {"tool": name, "arguments": encode(arguments), "reported": self._reported}
        return Request("tool", {**self._brief, **call}, read)
