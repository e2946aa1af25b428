"""The engine's process, and the lines that go to and from it."""

import contextlib
import importlib.metadata
import io
import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from ._errors import StandinError

MAX_MESSAGE = 256 << 20
PATIENCE = 7.0
"""Seconds. The engine itself waits five for a write that is under way."""

_running: "weakref.WeakSet[Process]" = weakref.WeakSet()


class TooLarge(Exception):
    pass


def binary() -> str:
    if chosen := os.environ.get("STANDIN_BINARY"):
        return chosen
    name = "standin.exe" if sys.platform == "win32" else "standin"
    # The second place is where `pip install --target` puts it.
    places = [Path(__file__).parent.parent / "bin" / name]
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        files = importlib.metadata.files("standin") or []
        places[:0] = [Path(it.locate()) for it in files if it.name == name]
    for place in places:
        if place.is_file():
            return str(place)
    raise StandinError("the standin binary is missing; install the wheel, or set STANDIN_BINARY")


def line_of(message: dict[str, Any]) -> bytes:
    line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode() + b"\n"
    if len(line) > MAX_MESSAGE:
        raise TooLarge(f"is larger than {MAX_MESSAGE >> 20} MB as JSON")
    return line


class Process:
    """It ends when its input is closed, so it cannot outlive this program."""

    def __init__(self, folder: str) -> None:
        command = binary()
        try:
            # In a group of its own, it leaves Ctrl-C to this program.
            self._child = subprocess.Popen(
                [command, "rpc"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                cwd=folder,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise StandinError(f"cannot start {command}: {error}") from None
        self._input = cast(io.FileIO, self._child.stdin)
        self._writing = threading.RLock()
        self.is_inherited = False
        _running.add(self)

    @property
    def pid(self) -> int:
        return self._child.pid

    def send(self, line: bytes) -> None:
        """If the process has gone, the reader of `messages` finds out."""
        with self._writing, contextlib.suppress(OSError, ValueError):
            rest = memoryview(line)
            try:
                while rest:
                    rest = rest[self._input.write(rest) :]
            finally:
                # Nothing could follow half a line.
                if 0 < len(rest) < len(line):
                    self._input.close()

    def messages(self) -> Iterator[dict[str, Any]]:
        with cast(io.FileIO, self._child.stdout) as output:
            parts: list[bytes] = []
            while chunk := output.read(1 << 16):
                *ends, start = chunk.split(b"\n")
                for end in ends:
                    yield json.loads(b"".join([*parts, end]))
                    parts.clear()
                parts.append(start)

    def stop(self) -> str:
        """Says how it ended."""
        with self._writing:
            self._input.close()
        try:
            code = self._child.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self._child.kill()
            code = self._child.wait()
        return f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"

    def leave_to_parent(self) -> None:
        self.is_inherited = True
        self._writing = threading.RLock()
        self._input.close()
        self._child.returncode = 0


def _after_fork() -> None:
    for process in list(_running):
        process.leave_to_parent()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)
