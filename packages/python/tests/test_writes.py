import asyncio
import contextvars
import gc
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import standin
from conftest import commits, eventually, is_running
from standin import AsyncStandin, Call, Standin, StandinError, StandinWarning

PAY_THREE = 'for (const to of ["a", "b", "c"]) await api.pay(to); return "done";'


class Bank:
    def __init__(self, during=lambda to: None):
        self.paid = []
        self.keys = []
        self.during = during

    @standin.write(undo="api.claw_back(args[0])")
    def pay(self, to: str) -> None:
        self.paid.append(to)
        self.keys.append(standin.idempotency_key())
        self.during(to)

    @standin.write(approval=True)
    def claw_back(self, to: str) -> None:
        self.paid.remove(to)


def error_of(request, *arguments, **options):
    with pytest.raises(StandinError) as failed:
        request(*arguments, **options)
    return failed.value


def test_a_write_is_made_once_it_is_approved():
    bank = Bank()
    seen = []

    def approve(approval):
        seen.append((approval.calls, approval.text, list(bank.paid)))
        return True

    client = Standin(bank, model=commits('await api.pay("a"); return "done";'))
    answer = client.ask("Pay a", on_approval=approve, by="Ada")
    assert seen == [([Call("pay", ["a"])], 'api.pay("a")', [])]
    assert bank.paid == ["a"] and answer.made.expose() == [Call("pay", ["a"])] and bank.keys[0]
    assert client.record(answer.id).expose()["calls"][0]["approved"][0] == "Ada"


@pytest.mark.parametrize(
    ("answer", "kind"), [(False, "denied"), ("later", "paused"), ("no", "paused"), (1, "paused")]
)
def test_only_a_plain_yes_approves(answer, kind):
    bank = Bank()
    assert error_of(Standin(bank).run, PAY_THREE, on_approval=lambda _: answer).kind == kind
    assert bank.paid == []


def test_a_paused_run_is_approved_by_a_later_client_and_undone():
    bank = Bank()
    paused = error_of(Standin(bank).run, PAY_THREE)
    assert paused.kind == "paused" and paused.waiting.expose() == [Call("pay", ["a"])]
    assert error_of(Standin(bank, identity="staging").approve, paused.run, paused.revision)
    later = Standin(bank, allow_writes=True)
    assert error_of(later.approve, paused.run, paused.revision + 1).reason == "conflict"
    assert later.approve(paused.run, paused.revision).value.expose() == "done"
    assert bank.paid == ["a", "b", "c"]
    assert error_of(later.run, 'await api.claw_back("a");').kind == "paused"
    later.undo(paused.run, on_approval=lambda _: "all")
    assert bank.paid == []


def test_a_write_that_raises_has_an_unknown_outcome_that_no_script_can_retry():
    bank = Bank(during=lambda to: 1 / 0)
    code = 'for (let n = 0; n < 3; n++) try { await api.pay("a"); } catch {}'
    assert error_of(Standin(bank).run, code, allow_writes=True).kind == "unknown_outcome"
    assert bank.paid == ["a"]


def test_a_remote_function_waits_once_other_data_was_read():
    @standin.read
    def salary() -> int:
        return 5

    @standin.read(remote=True)
    def search(words: str) -> int:
        return 1

    client = Standin([salary, search])
    assert client.run('return await api.search("x");').value.expose() == 1
    assert error_of(client.run, "await api.search(String(await api.salary()));").kind == "paused"


def test_a_killed_engine_is_a_clear_error_and_repeats_no_write():
    def kill(to):
        if to == "b":
            pid = client.pid
            os.kill(pid, signal.SIGKILL)
            eventually(lambda: not is_running(pid))

    bank = Bank(during=kill)
    client = Standin(bank, allow_writes=True)
    crash = error_of(client.run, PAY_THREE)
    assert crash.kind == "crashed" and "signal 9" in str(crash) and crash.run in str(crash)
    again = error_of(client.run, PAY_THREE)
    assert again.kind == "denied" and f'resolve("{crash.run}"' in str(again)
    client.resolve(crash.run, applied=True)
    assert client.resume(crash.run).value.expose() == "done"
    assert bank.paid == ["a", "b", "c"]


PROGRAM = """
import os, signal, standin
@standin.write
def pay(to: str) -> None:
    print(to, flush=True)
    if to == "b":
        os.kill(os.getpid(), signal.SIGKILL)
client = standin.Standin(pay, allow_writes=True)
print(client.pid, flush=True)
client.run(%r)
"""


def test_a_killed_program_leaves_no_process_and_repeats_no_write():
    done = subprocess.run([sys.executable, "-c", PROGRAM % PAY_THREE], stdout=subprocess.PIPE)
    pid, *paid = done.stdout.decode().split()
    assert paid == ["a", "b"]
    eventually(lambda: not is_running(pid))
    bank = Bank()
    client = Standin(bank, allow_writes=True)
    assert [it["status"] for it in client.runs().expose()] == ["unknown_outcome"]
    assert error_of(client.run, 'await api.pay("b");').kind == "denied"
    client.run('await api.pay("z");')
    Standin(bank, allow_writes=True, allow_repeats=True).run('await api.pay("a");')
    assert bank.paid == ["z", "a"]


def test_a_cancelled_run_keeps_its_write_under_way_and_is_resumed():
    bank = Bank(during=lambda to: to == "a" and client.cancel())
    client = Standin(bank, allow_writes=True)
    cancelled = error_of(client.run, PAY_THREE)
    assert cancelled.kind == "cancelled" and cancelled.made.expose() == [Call("pay", ["a"])]
    assert bank.paid == ["a"]
    client.resume(cancelled.run)
    assert bank.paid == ["a", "b", "c"]


def test_ctrl_c_cancels_the_request_and_the_client_goes_on():
    # A shell's background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    bank = Bank(during=lambda to: signal.raise_signal(signal.SIGINT))
    client = Standin(bank, allow_writes=True)
    with pytest.warns(StandinWarning, match="record"), pytest.raises(KeyboardInterrupt):
        client.run(PAY_THREE)
    assert bank.paid == ["a"] and client.run("return 1;").value.expose() == 1


def test_a_cancelled_task_cancels_its_read():
    async def main():
        began, ended = asyncio.Event(), asyncio.Event()

        @standin.read
        async def slow() -> int:
            began.set()
            try:
                return await asyncio.Future()
            finally:
                ended.set()

        async with AsyncStandin(slow) as client, asyncio.timeout(20):
            task = asyncio.create_task(client.run("return await api.slow();"))
            await began.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await ended.wait()
            assert (await client.run("return 1;")).value.expose() == 1

    asyncio.run(main())


tenant = contextvars.ContextVar("tenant")


@standin.read
def plain_tenant() -> int:
    return tenant.get()


@standin.read
async def async_tenant() -> int:
    return tenant.get()


def test_requests_at_once_each_keep_their_own_context():
    api = [plain_tenant, async_tenant]
    code = "return await Promise.all([api.plain_tenant(), api.async_tenant()]);"
    expected = [[it, it] for it in range(20)]

    async def ask(client, number):
        tenant.set(number)
        return (await client.run(code)).value.expose()

    async def main():
        async with AsyncStandin(api) as client:
            return await asyncio.gather(*(ask(client, it) for it in range(20)))

    assert asyncio.run(main()) == expected
    client = Standin(api)
    values = []

    def in_thread(number):
        tenant.set(number)
        values.append(client.run(code).value.expose())

    threads = [threading.Thread(target=in_thread, args=[it]) for it in range(20)]
    [it.start() for it in threads]
    [it.join() for it in threads]
    assert sorted(values) == expected


def test_events_come_in_order_and_hold_no_values():
    events = []
    client = Standin(Bank(), model=commits('await api.pay("zq"); return "done";'))
    client.ask("Pay", allow_writes=True, on_event=events.append)
    assert [it.type for it in events] == [
        "asking", "replied", "examined", "written",
        "started", "recorded", "calling", "called", "finished",
    ]  # fmt: skip
    assert "zq" not in str(events)


def test_a_client_that_is_closed_or_dropped_leaves_no_process():
    closed, dropped = Standin(), Standin()
    pids = closed.pid, dropped.pid
    closed.close()
    del dropped
    gc.collect()
    assert not any(is_running(it) for it in pids)
    assert "closed" in str(error_of(closed.run, "return 1;"))


def test_a_forked_program_gets_an_engine_of_its_own():
    program = """
import os, standin
client = standin.Standin()
first = client.pid
if os.fork() == 0:
    print(client.run("return 1;").value.expose(), client.pid != first)
else:
    os.wait()
    print(client.run("return 2;").value.expose(), client.pid == first)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"1 True\n2 True\n", b"")


def test_a_binary_that_is_no_engine_is_a_clear_error(monkeypatch):
    monkeypatch.setenv("STANDIN_BINARY", str(Path("missing").absolute()))
    assert "cannot start" in str(error_of(Standin))
    monkeypatch.setenv("STANDIN_BINARY", "echo")
    assert error_of(Standin).kind == "crashed"


def test_a_users_run_goes_on_only_as_that_user():
    users = []
    client = Standin(Bank(during=lambda to: users.append(standin.user())))
    paused = error_of(client.run, 'await api.pay("a");', user="ada")
    assert error_of(client.approve, paused.run, paused.revision, user="boss").kind == "config"
    assert error_of(client.approve, paused.run, paused.revision).kind == "config"
    client.approve(paused.run, paused.revision, user="ada", by="boss")
    assert users == ["ada"]


def test_a_requests_own_approver_is_asked_and_its_failure_is_named():
    bank = Bank()
    client = Standin(bank, allow_writes=True)
    assert error_of(client.run, PAY_THREE, on_approval=lambda _: False).kind == "denied"
    failed = error_of(client.run, PAY_THREE, on_approval=lambda _: 1 / 0)
    assert f"on_approval has failed, so run {failed.run} waits" in str(failed)
    assert isinstance(failed.cause.expose(), ZeroDivisionError) and bank.paid == []


def test_a_run_that_is_cut_off_while_its_approver_thinks_is_not_repeated():
    bank = Bank()
    Path("monday.csv").write_text("n\n1\n")
    code = 'await api.pay("a"); await api.claw_back("a");'
    client = Standin(bank, data="monday.csv")
    error_of(client.run, code, allow_writes=True, on_approval=lambda _: client.cancel() or "later")
    assert error_of(Standin(bank).run, code, allow_writes=True).kind == "denied"
    assert bank.paid == ["a"]


def test_closing_waits_for_a_write_that_is_under_way():
    def close(to):
        closer.start()
        eventually(lambda: client.pid is None)

    bank = Bank(during=close)
    client = Standin(bank, allow_writes=True)
    closer = threading.Thread(target=client.close)
    cancelled = error_of(client.run, PAY_THREE)
    closer.join()
    assert cancelled.kind == "cancelled" and cancelled.made.expose() == [Call("pay", ["a"])]


def test_an_async_function_that_exits_does_not_stop_the_others():
    @standin.read
    async def maybe(exits: bool) -> int:
        return sys.exit() if exits else 1

    client = Standin(maybe)
    assert error_of(client.run, "await api.maybe(true);").kind == "api"
    assert client.run("return await api.maybe(false);").value.expose() == 1


def test_the_async_client_asks_for_approval_and_lets_a_cancelled_write_end():
    async def main():
        loop = asyncio.get_running_loop()

        async def approve(approval):
            return "all"

        def cancel(to):
            loop.call_soon_threadsafe(task.cancel)
            eventually(lambda: client._connection._exchanges[2].is_stopping)

        bank = Bank(during=cancel)
        async with AsyncStandin(bank) as client:
            task = asyncio.create_task(client.run(PAY_THREE, on_approval=approve))
            with pytest.warns(StandinWarning, match="record"):
                await asyncio.wait([task])
            [run] = (await client.runs()).expose()
            assert task.cancelled() and bank.paid == ["a"]
            assert (run["status"], run["writes_made"]) == ("interrupted", 1)

    asyncio.run(main())
