"""The user's own client of a model, as the author of scripts."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from ._jobs import then

TextModel = Callable[[list[dict[str, str]]], str | Awaitable[str]]


@dataclass(frozen=True)
class Model:
    """`send` gets the body of each request in that `format`, and gives the body of the reply."""

    name: str
    format: Literal["chat", "responses", "anthropic", "text"]
    send: Callable[[dict[str, Any]], Any]


def from_openai(
    client: Any, model: str, *, api: Literal["chat", "responses"] | None = None, **options: Any
) -> Model:
    """A model behind a client of OpenAI's SDK, sync or async. `options` go into each request.

    By default OpenAI's own host gets the Responses API, and any other gets Chat Completions.
    """
    api = api or ("responses" if client.base_url.host == "api.openai.com" else "chat")
    endpoint = client.responses if api == "responses" else client.chat.completions
    return Model(model, api, lambda body: _as_json(endpoint.create(**(body | options))))


def from_anthropic(client: Any, model: str, **options: Any) -> Model:
    """A model behind a client of Anthropic's SDK, sync or async. `options` go into each request."""
    return Model(
        model, "anthropic", lambda body: _as_json(client.messages.create(**(body | options)))
    )


def from_function(function: TextModel) -> Model:
    return Model("custom", "text", lambda body: function(body["messages"]))


def _as_json(reply: Any) -> Any:
    return then(reply, lambda it: it.to_dict(mode="json", warnings=False))
