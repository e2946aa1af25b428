"""Ask a language model about data that it never sees."""

from ._async_client import AsyncConversation, AsyncStandin, AsyncTools
from ._client import Conversation, Standin, Tools
from ._errors import ApiError, ErrorKind, StandinError, StandinWarning
from ._functions import idempotency_key, read, user, write
from ._models import Model, from_anthropic, from_openai
from ._options import Decision, Options, RunOptions
from ._private import Private
from ._results import (
    Answer,
    Approval,
    Call,
    Diagnostic,
    Event,
    Rehearsal,
    Run,
    Script,
    Unmatched,
    Words,
)

__all__ = [
    "Answer",
    "ApiError",
    "Approval",
    "AsyncConversation",
    "AsyncStandin",
    "AsyncTools",
    "Call",
    "Conversation",
    "Decision",
    "Diagnostic",
    "ErrorKind",
    "Event",
    "Model",
    "Options",
    "Private",
    "Rehearsal",
    "Run",
    "RunOptions",
    "Script",
    "Standin",
    "StandinError",
    "StandinWarning",
    "Tools",
    "Unmatched",
    "Words",
    "from_anthropic",
    "from_openai",
    "idempotency_key",
    "read",
    "user",
    "write",
]
