"""How requests and functions fail."""

import inspect
import os
import warnings
from typing import Literal

from ._private import Private
from ._results import Call, Diagnostic, Fields, Unmatched, calls, plain

ErrorKind = Literal[
    "syntax", "type", "exception", "argument", "api", "value", "limit", "drift", "denied",
    "paused", "unknown_outcome", "model", "source", "config", "cancelled", "crashed",
]  # fmt: skip


class StandinError(Exception):
    """A request has failed. What it prints holds no real data, and `details` has the rest."""

    def __init__(self, message: str, given: Fields | None = None) -> None:
        super().__init__(message)
        given = given or {}
        self.kind: ErrorKind = given.get("kind", "config")
        self.details: Private[str] = Private(given.get("details", message))
        """The whole message."""
        self.cause: Private[BaseException | None] = Private(None)
        """The last exception that one of your functions raised in this request."""
        self.code: str | None = given.get("code")
        """That of the `ApiError` which the script did not catch."""
        self.reason: str | None = given.get("reason")
        self.line: int | None = given.get("line")
        self.diagnostics = [plain(Diagnostic, it) for it in given.get("diagnostics", [])]
        self.run: str | None = given.get("run")
        """The run's id, if it is in the journal."""
        self.revision: int | None = given.get("revision")
        self.waiting: Private[list[Call]] = Private(calls(given.get("waiting")))
        """The calls that a paused run waits with."""
        self.made: Private[list[Call]] = Private(calls(given.get("made")))
        """The writes that the run had made."""
        self.logs: Private[list[str]] = Private(given.get("logs", []))
        self.warnings: Private[list[str]] = Private(given.get("warnings", []))
        self.unmatched = Private([Unmatched._of(it) for it in given.get("unmatched", [])])
        self.words: Private[str | None] = Private(given.get("words"))
        """What the model said in place of a script, which may be a question."""
        self.draft: Private[str | None] = Private(given.get("draft"))
        """The last script of a model that committed none."""


class ApiError(Exception):
    """Raise it in a function to refuse a call. The script sees the code and the message.

    From a write, it says that nothing has changed.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class StandinWarning(UserWarning):
    """There is a reason to doubt a value. It never quotes real data."""


def warn(message: str) -> None:
    """Warns at the user's own line."""
    package = os.path.dirname(__file__)
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_back and os.path.dirname(frame.f_code.co_filename) == package:
        frame = frame.f_back
        level += 1
    warnings.warn(message, StandinWarning, stacklevel=level)
