"""What requests give, and what callbacks are given."""

import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from ._private import Private

Fields = Mapping[str, Any]
Plain = TypeVar("Plain", "Script", "Call", "Diagnostic", "Event")


def plain(kind: type[Plain], given: Fields) -> Plain:
    return kind(**{it.name: given[it.name] for it in fields(kind) if it.name in given})


@dataclass(frozen=True)
class Script:
    """A script, with its request and the types that it was written for."""

    code: str
    text: str = field(repr=False)
    """The whole file, which may have text that was hidden from the model."""
    request: str | None = field(repr=False)
    hash: str = field(repr=False)
    doubts: list[str]
    """What looked wrong on the mock, and the model committed all the same."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the file that `load` and `standin run` read, whole or not at all."""
        target = Path(path).resolve()
        draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(self.text.encode())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@dataclass(frozen=True)
class Call:
    """A call of one of the API's methods."""

    method: str
    args: list[Any]


def calls(given: list[Fields] | None) -> list[Call]:
    return [plain(Call, it) for it in given or []]


@dataclass(frozen=True)
class Diagnostic:
    """Something that the checker found. An error stops the script, and a warning does not."""

    severity: Literal["error", "warning"]
    kind: str
    message: str
    line: int
    column: int


@dataclass(frozen=True)
class Unmatched:
    """A word that a script looked for, and that the data does not have."""

    term: str = field(repr=False)
    column: str | None
    values: list[str] = field(repr=False)
    """Up to 20 of the real values that it was compared with."""
    counts: list[int] = field(repr=False)
    has_more: bool

    @staticmethod
    def _of(given: Fields) -> "Unmatched":
        column = given["column"] and "{method}.{name}".format_map(given["column"])
        return Unmatched(given["term"], column, given["values"], given["counts"], given["has_more"])


@dataclass(frozen=True)
class Approval:
    """Calls that wait for a decision."""

    calls: list[Call] = field(repr=False)
    warnings: list[str] = field(repr=False)
    """Says so if a run that failed half-way has made some of them already."""
    text: str = field(repr=False)
    """Both, ready to be shown to a person."""


@dataclass(frozen=True)
class Event:
    """A step of a request. It holds no real values."""

    type: Literal[
        "asking", "replied", "examined", "written",
        "started", "recorded", "calling", "called", "finished",
    ]  # fmt: skip
    turn: int | None = None
    tool: str | None = None
    usage: Fields | None = None
    run: str | None = None
    method: str | None = None
    ok: bool | None = None
    seconds: float | None = None


@dataclass(frozen=True)
class Rehearsal:
    """A run on the mock. All of it is made up."""

    value: Any
    logs: list[str]
    warnings: list[str]
    calls: list[Call]


@dataclass(frozen=True)
class Words:
    """A turn of a conversation in which the model spoke, and nothing was run."""

    text: str
    warnings: list[str]


class Run:
    """What a script gave on the real API. In a notebook it shows as a table."""

    def __init__(self, given: Fields) -> None:
        self.value: Private[Any] = Private(given["value"])
        self.logs: Private[list[str]] = Private(given["logs"])
        self.warnings: Private[list[str]] = Private(given["warnings"])
        """Reasons to doubt the value."""
        self.id: str | None = given["run"]
        """Its id in the journal. A run that only reads has none."""
        self.revision: int | None = given["revision"]
        self.made: Private[list[Call]] = Private(calls(given["made"]))
        """The writes that it made."""
        self.planned: Private[list[Call]] = Private(calls(given["planned"]))
        """In a dry run, the writes that it would have made."""
        self.unmatched = Private([Unmatched._of(it) for it in given["unmatched"]])
        self.evidence: Private[Fields] = Private(given["evidence"])
        """The rows that were read, and how each word was matched."""
        self._html: Private[str | None] = Private(given["html"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}(value={self.value}, id={self.id!r})"

    def _repr_html_(self) -> str | None:
        return self._html.expose()


class Answer(Run):
    """A run, with the script that the model wrote for it."""

    def __init__(self, given: Fields) -> None:
        super().__init__(given)
        self.script = plain(Script, given["script"])
        self.usage: Fields = given["usage"]
        self.words: Private[str | None] = Private(given["words"])
        """With `in_words`, the value as the model has put it."""
