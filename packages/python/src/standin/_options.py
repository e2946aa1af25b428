"""The options of a client and of a request. The engine checks their values."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._results import Approval, Event, Script, Unmatched

File = str | os.PathLike[str]
Files = File | Sequence[File]
Texts = str | Sequence[str]
Decision = bool | Literal["all", "later"]
Meaning = Texts | None


class Listening(TypedDict, total=False):
    on_event: Callable[[Event], object] | None


class RunOptions(Listening, total=False):
    """Give them to the client for all its requests, or to one request."""

    allow_writes: bool
    dry_run: bool
    on_approval: Callable[[Approval], Decision | Awaitable[Decision]] | None
    """True makes the calls, "all" their methods' later calls too, False ends the run, and
    "later" pauses it."""
    on_unmatched: Callable[[Unmatched], Meaning | Awaitable[Meaning]] | None
    """Gives the stored values that a term stands for, [] if there are none, or None if unsure."""
    user: str
    """Whose run it is. Only a request for the same user can approve, resume or undo it."""
    by: str
    """Who the audit trail names as the approver."""


class Signature(TypedDict, total=False):
    """The types of a script's `input` and of its value, as hints."""

    input_type: Any
    output_type: Any


class AskOptions(RunOptions, Signature, total=False):
    input: object
    """The script gets it as `input`. The model sees only its type."""


class Brief(Signature, total=False):
    examples: Sequence[tuple[object, object]]
    """Made-up inputs, each with the value that it must give. The model sees them."""
    held_out: Sequence[tuple[object, object]]
    """The same, but the model is told only that one fails."""
    revise: Script | str


class WriteOptions(Brief, Listening, total=False):
    pass


class Options(RunOptions, total=False):
    """All but the last three are the command's flags, which `standin ask --help` describes."""

    data: Any
    """A path, a dict from a table's name to a path or a pandas or Polars frame, or a list."""
    reveal: Texts
    openapi: File
    base_url: str
    mcp: Texts
    mcp_env: Texts | Mapping[str, str]
    header: Mapping[str, str]
    include: Texts
    exclude: Texts
    read_only: bool
    reads: Texts
    shapes: File
    spec: Files
    guide: Files
    skills: Files
    functions: Files
    context: Files
    helpers: Files
    api_name: str
    config: File
    encoding: str | Mapping[str, str]
    delimiter: str | Mapping[str, str]
    decimal: str | Mapping[str, str]
    dates: str | Mapping[str, str]
    header_row: int | Mapping[str, int]

    max_turns: int
    agreement: int
    model_options: Mapping[str, object]
    model_header: Mapping[str, str]
    model_api: Literal["chat", "responses"]
    model_timeout: float
    model_retries: int
    no_tools: bool
    context_budget: int
    types_budget: int
    prices: str
    hide: Texts
    send_identifiers: bool
    hide_mock_output: bool
    prompts: File
    show_prompts: File
    share_results: bool
    in_words: bool
    repair: int

    timeout: float
    memory: int
    max_calls: int
    concurrency: int
    max_in_flight: int
    stack: int
    max_script: int
    max_depth: int
    max_logs: int
    max_result: int
    timezone: str
    isolation: Literal["thread", "process"]
    worker: str
    worker_env: Texts
    strict: bool
    checker: Literal["builtin", "tsc"]
    cache_reads: bool
    means: Mapping[str, Texts]
    glossary: File

    journal: File
    identity: str
    allow_repeats: bool
