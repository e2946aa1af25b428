"""Runs each test's stand-ins on a thread of its own, so that one that hangs stops no other."""

import asyncio
import contextlib
import functools
import queue
import threading
from typing import Any

from ._jobs import Job, call_with
from ._setup import Setup


class MockTests:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._queues: dict[int, queue.SimpleQueue[Job | None]] = {}

    def take(self, job: Job) -> None:
        instance = job.params["instance"]
        if instance not in self._queues:
            jobs = self._queues[instance] = queue.SimpleQueue()
            threading.Thread(target=self._serve, args=[jobs], daemon=True).start()
        self._queues[instance].put(job)

    def end(self, instance: int) -> None:
        if instance in self._queues:
            self._queues.pop(instance).put(None)

    def end_all(self) -> None:
        for instance in list(self._queues):
            self.end(instance)

    def _serve(self, jobs: "queue.SimpleQueue[Job | None]") -> None:
        stand_ins = functools.cache(self._setup.mocks.make)

        def call(name: str, arguments: dict[str, Any]) -> Any:
            return call_with(self._setup.functions[name], stand_ins()[name], arguments)

        with contextlib.closing(asyncio.Runner()) as runner:
            while job := jobs.get():
                name = job.params["name"]
                job.work = functools.partial(call, name, job.params["arguments"])
                job.encode = self._setup.functions[name].result.encode
                # The job has been answered, and this thread has nobody else to tell.
                with contextlib.suppress(BaseException):
                    if rest := job.start():
                        runner.run(rest)
