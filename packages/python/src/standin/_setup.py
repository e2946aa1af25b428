"""All that a client is made from. An engine can be started from it at any time."""

import os
import sys
from collections.abc import Mapping
from typing import Any

from ._errors import StandinError
from ._frames import split_data
from ._functions import functions_of
from ._mocks import Mock, Mocks
from ._models import Model, TextModel, from_function
from ._options import RunOptions
from ._process import TooLarge, line_of
from ._values import Unsendable, encode

PROTOCOL = 1


class Setup:
    OPENING_ID = 0

    def __init__(
        self,
        api: object,
        model: str | Model | TextModel | None,
        mock: Mock | None,
        options: Mapping[str, Any],
    ) -> None:
        self.folder = os.getcwd()
        functions = functions_of(api)
        self.functions = {it.name: it for it in functions}
        self.mocks = Mocks(mock, self.functions)
        if not isinstance(model, str | Model | None) and not callable(model):
            raise TypeError(
                "give `model` as a name, a function, or from_openai(…) or from_anthropic(…)"
            )
        self.model = from_function(model) if callable(model) else model
        self.defaults = {it: options[it] for it in options if it in RunOptions.__optional_keys__}
        flags = {it: options[it] for it in options if it not in self.defaults}
        flags["data"], tables = split_data(flags.get("data"))
        params = {
            "protocol": PROTOCOL,
            "naming": "snake",
            "functions": [it.declaration(it.name in self.mocks.names) for it in functions],
            "tables": tables,
            "previews": "IPython" in sys.modules,
        }
        if isinstance(self.model, Model):
            params["model"] = {"name": self.model.name, "format": self.model.format}
        else:
            flags["model"] = self.model
        try:
            params["options"] = encode(flags)
            self.opening = line_of({"id": self.OPENING_ID, "method": "open", "params": params})
        except Unsendable as problem:
            raise TypeError(f"an option {problem}") from None
        except TooLarge as problem:
            message = f"the data {problem}; save the frames as Parquet files, and give their paths"
            raise StandinError(message, {"kind": "limit"}) from None
