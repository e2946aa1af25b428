"""The user's code that one request runs, and what becomes of its exceptions."""

import functools
import inspect
import logging
from typing import Generic, TypeVar, cast

from ._connection import Exchange, Message
from ._errors import StandinError, warn
from ._jobs import Job, call_with, then
from ._models import Model
from ._private import Private
from ._requests import Request
from ._results import Approval, Event, Unmatched, calls, plain
from ._setup import Setup

T = TypeVar("T")


class _WrongAnswer(TypeError):
    pass


def _decision(given: object) -> str:
    """Only a plain yes approves. A text such as "no" is true in Python."""
    if isinstance(given, bool):
        return "approve" if given else "deny"
    if given in ("all", "later"):
        return str(given)
    raise _WrongAnswer('it must return True, False, "all" or "later"')


def _meaning(given: object) -> list[str] | None:
    values = [given] if isinstance(given, str) else given
    if values is None:
        return None
    if isinstance(values, list | tuple | set) and all(isinstance(it, str) for it in values):
        return list(values)
    raise _WrongAnswer("it must return a text, a list of texts, or None")


class Callbacks(Generic[T]):
    def __init__(self, setup: Setup, request: Request[T]) -> None:
        self._setup = setup
        self._request = request
        self._options = {} if request.options is None else {**setup.defaults, **request.options}
        if request.options and request.options.get("on_approval"):
            # Whoever gives one request an approver means it to be asked.
            self._options["allow_writes"] = request.options.get("allow_writes", False)
        self._errors: dict[str, BaseException] = {}
        """The last exception of each kind of job."""
        if inspect.iscoroutinefunction(self._options.get("on_event")):
            raise TypeError("on_event must be a plain function; it can start a task")

    def params(self) -> Message:
        given = self._options
        flags = {it: given[it] for it in ("allow_writes", "dry_run", "user", "by") if it in given}
        names = ("on_approval", "on_unmatched", "on_event")
        return self._request.params | flags | {it: True for it in names if given.get(it)}

    def prepare(self, job: Job) -> None:
        params = job.params
        job.on_error = functools.partial(self._errors.__setitem__, job.method)
        if job.method == "function":
            function = self._setup.functions[params["name"]]
            target = function.real
            job.encode = function.result.encode
            job.is_write = function.mark.effect != "read"
            job.work = lambda: call_with(function, target, params["arguments"])
        elif job.method == "model":
            target = cast(Model, self._setup.model).send
            job.work = lambda: target(params["body"])
        elif job.method == "approval":
            target = self._options["on_approval"]
            approval = Approval(calls(params["calls"]), params["warnings"], params["text"])
            job.work = lambda: then(target(approval), _decision)
        else:
            target = self._options["on_unmatched"]
            job.work = lambda: then(target(Unmatched._of(params["term"])), _meaning)
        job.is_async = inspect.iscoroutinefunction(target)

    def tell(self, message: Message) -> None:
        try:
            if listener := self._options.get("on_event"):
                listener(plain(Event, message["event"]))
        except Exception:
            # It must not stop a run between two writes.
            logging.getLogger("standin").exception("on_event has failed")

    def _keep_history(self, response: Message) -> None:
        fields = response["error"]["data"] if "error" in response else response["result"]
        if isinstance(fields, dict) and fields.get("history"):
            self._request.on_history(fields["history"])

    def outcome(self, response: Message) -> T:
        self._keep_history(response)
        failed = next((it for it in ("approval", "unmatched") if it in self._errors), None)
        if "error" in response:
            message, fields = response["error"]["message"], response["error"]["data"]
        elif failed and not response["result"]["made"]:
            message, fields = "", {**response["result"], "kind": "config"}
        else:
            return self._request.read(response["result"])
        cause = self._errors.get(failed or "function")
        if failed and (not message or fields["kind"] == "paused"):
            why = (
                cause
                if isinstance(cause, _WrongAnswer)
                else f"see `cause`, a {type(cause).__name__}"
            )
            waits = f", so run {fields['run']} waits" if message else ""
            message = f"on_{failed} has failed{waits}: {why}"
        error = StandinError(message, fields)
        error.cause = Private(cause)
        raise error from self._errors.get("model")

    def interrupted(self, response: Message | None, exchange: Exchange) -> None:
        """For Ctrl-C or a cancelled task, whose own exception says nothing of the run."""
        if response:
            self._keep_history(response)
        if exchange.run:
            warn(
                "a run was stopped after it had begun to write; "
                f"record({exchange.run!r}) shows how far it got"
            )
