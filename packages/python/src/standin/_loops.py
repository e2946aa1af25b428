"""The event loops and threads that the user's functions run on."""

import asyncio
import contextlib
import contextvars
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ._jobs import Job

_tasks: set[asyncio.Task[None]] = set()
"""A loop holds a task only weakly, and a write may outlast its request."""

# By process, since a fork keeps no thread.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_pools: dict[int, ThreadPoolExecutor] = {}


def from_any_thread(loop: asyncio.AbstractEventLoop, *call: Any) -> None:
    # A loop that has closed has nobody left who waits.
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(*call)


def start(job: Job, loop: asyncio.AbstractEventLoop, context: contextvars.Context) -> None:
    """The connection's thread calls it, since each further hand-over costs a call dearly."""

    def on_the_loop() -> None:
        if rest := job.start():
            finish(job, rest)

    def on_a_thread() -> None:
        if rest := job.start():
            from_any_thread(loop, finish, job, rest)

    try:
        if job.is_async:
            loop.call_soon_threadsafe(on_the_loop, context=context)
        else:
            _threads().submit(context.run, on_a_thread)
    except RuntimeError:
        # The loop has closed, or the program is ending.
        job.refuse()


def finish(job: Job, rest: Coroutine[Any, Any, None]) -> None:
    """On the running loop. A read is cancelled once nobody waits for it, and a write never is."""
    task = asyncio.create_task(rest)
    _tasks.add(task)
    task.add_done_callback(_forget)
    if not job.is_write:
        job.on_abandon = lambda: from_any_thread(task.get_loop(), task.cancel)
        if job.is_abandoned:
            job.on_abandon()


def _forget(task: asyncio.Task[None]) -> None:
    _tasks.discard(task)
    # Otherwise asyncio would log it, and it may quote real data.
    if not task.cancelled():
        task.exception()


def background_loop() -> asyncio.AbstractEventLoop:
    """All async functions share one, as the connection pools that they use need."""
    if os.getpid() not in _loops:
        made = asyncio.new_event_loop()
        if _loops.setdefault(os.getpid(), made) is made:
            threading.Thread(target=_keep_running, args=[made], name="standin", daemon=True).start()
    return _loops[os.getpid()]


def _keep_running(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # One function's `sys.exit()` is its own failure, and must not stop the others.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()


def _threads() -> ThreadPoolExecutor:
    """A loop's own pool has few threads, which the program may have filled."""
    pool = _pools.get(os.getpid())
    return pool or _pools.setdefault(os.getpid(), ThreadPoolExecutor(32, "standin"))
