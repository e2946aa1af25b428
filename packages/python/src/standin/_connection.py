"""One engine, and the thread that hands each of its messages to the request that it is for."""

import contextlib
import itertools
import threading
import time
from collections.abc import Callable
from typing import Any

from ._errors import StandinError
from ._jobs import Job
from ._mock_tests import MockTests
from ._process import PATIENCE, Process, TooLarge, line_of
from ._setup import Setup

Message = dict[str, Any]


class Exchange:
    """A request that is under way. `deliver` gets its jobs and events, and at last its response."""

    def __init__(self, id: int, deliver: Callable[[Job | Message], object]) -> None:
        self.id = id
        self.deliver = deliver
        self.is_stopping = False
        """Once it is, none of the user's code is started for it."""
        self.run: str | None = None


class Connection:
    def __init__(self, setup: Setup) -> None:
        self.process = Process(setup.folder)
        self._ids = itertools.count(1)
        self._exchanges: dict[int, Exchange] = {}
        self._jobs: dict[int, Job] = {}
        self._mock_tests = MockTests(setup)
        self._lock = threading.RLock()
        self._ending: Message | None = None
        """Why no more requests are answered."""
        self._has_ended = False
        threading.Thread(target=self._read, name="standin", daemon=True).start()
        self.process.send(setup.opening)

    @property
    def is_usable(self) -> bool:
        return self._ending is None and not self.process.is_inherited

    def begin(
        self, method: str, params: Message, deliver: Callable[[Job | Message], object]
    ) -> Exchange:
        exchange = Exchange(next(self._ids), deliver)
        try:
            line = line_of({"id": exchange.id, "method": method, "params": params})
        except TooLarge as problem:
            raise StandinError(f"the request {problem}", {"kind": "limit"}) from None
        with self._lock:
            if self._has_ended:
                self._fail(exchange)
                return exchange
            self._exchanges[exchange.id] = exchange
        self.process.send(line)
        return exchange

    def cancel(self, exchange: Exchange) -> None:
        exchange.is_stopping = True
        self.process.send(line_of({"method": "$/cancelRequest", "params": {"id": exchange.id}}))

    def cancel_all(self) -> None:
        for exchange in list(self._exchanges.values()):
            self.cancel(exchange)

    def close(self) -> None:
        self._ending = self._ending or _error("cancelled", "the client was closed")
        self.cancel_all()
        # Once the input is closed, a write that is under way can no longer be answered.
        deadline = time.monotonic() + PATIENCE
        while any(it.run for it in list(self._exchanges.values())) and time.monotonic() < deadline:
            if self.process.is_inherited:
                break
            time.sleep(0.01)
        self.process.stop()

    def _read(self) -> None:
        try:
            with contextlib.suppress(OSError, ValueError):
                for message in self.process.messages():
                    self._take(message)
        finally:
            for exchange in list(self._exchanges.values()):
                exchange.is_stopping = True
            how = self.process.stop()
            with self._lock:
                self._ending = self._ending or _error("crashed", f"standin's process {how}")
                self._has_ended = True
                for exchange in self._exchanges.values():
                    self._fail(exchange)
                self._exchanges.clear()
            self._mock_tests.end_all()

    def _fail(self, exchange: Exchange) -> None:
        error = dict(self._ending or {})
        if exchange.run:
            error["message"] += (
                f". The run had begun to write, and record({exchange.run!r}) shows how far it got"
            )
            error["data"] = {**error["data"], "run": exchange.run}
        exchange.deliver({"error": error})

    def _take(self, message: Message) -> None:
        method = message.get("method")
        params = message.get("params", {})
        if method is None and message["id"] == Setup.OPENING_ID:
            self._ending = self._ending or message.get("error")
        elif method is None:
            with self._lock:
                ended = self._exchanges.pop(message["id"])
            ended.is_stopping = True
            ended.deliver(message)
        elif method == "$/cancelRequest":
            if job := self._jobs.pop(params["id"], None):
                job.is_abandoned = True
                job.on_abandon()
        elif method == "mock_ended":
            self._mock_tests.end(params["instance"])
        elif method == "mock":
            self._mock_tests.take(self._job(message))
        elif exchange := self._exchanges.get(params["request"]):
            self._hand_over(message, exchange)
        elif "id" in message:
            self._job(message).refuse()

    def _hand_over(self, message: Message, exchange: Exchange) -> None:
        if message["method"] == "event":
            exchange.run = message["params"]["event"].get("run", exchange.run)
            exchange.deliver(message["params"])
        else:
            job = self._job(message)
            job.is_wanted = lambda: not exchange.is_stopping
            exchange.deliver(job)

    def _job(self, message: Message) -> Job:
        job = self._jobs[message["id"]] = Job(self.process, message)
        job.on_end = lambda: self._jobs.pop(message["id"], None)
        return job


def _error(kind: str, message: str) -> Message:
    return {"message": message, "data": {"kind": kind}}
