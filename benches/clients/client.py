"""Prints the seconds of a warm run and of one call, for each Python client, as JSON."""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Awaitable, Callable

import standin

ONE_CALL, MANY_CALLS, CALLS = sys.argv[1], sys.argv[2], int(sys.argv[3])


@standin.read
def double(n: int) -> int:
    return n * 2


@standin.read
async def awaited(n: int) -> int:
    return n * 2


async def median(run: Callable[[str], Awaitable[standin.Run]], code: str) -> float:
    times: list[float] = []
    while len(times) < 5 or sum(times) < 2:
        start = time.perf_counter()
        await run(code)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


async def main() -> None:
    api = [double, awaited]
    plain = standin.Standin(api)

    async def run_plainly(code: str) -> standin.Run:
        return plain.run(code)

    clients: dict[str, Callable[[str], Awaitable[standin.Run]]] = {
        "Standin": run_plainly,
        "AsyncStandin": standin.AsyncStandin(api).run,
    }
    figures = {}
    for client, run in clients.items():
        for kind, name in ("a plain", "double"), ("an async", "awaited"):
            one, many = (it.replace("double", name) for it in (ONE_CALL, MANY_CALLS))
            each = [await median(run, many) / CALLS, await median(run, one)]
            figures[f"Python, `{client}`, {kind} function"] = each
    print(json.dumps(figures))


asyncio.run(main())
