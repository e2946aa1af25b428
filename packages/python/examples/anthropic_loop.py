"""standin's tools in your own loop over Anthropic's SDK: python anthropic_loop.py MODEL"""

import sys
from typing import Any

from anthropic import Anthropic
from shop import orders
from standin import Standin

request = "Who spent most in 2025?"
anthropic = Anthropic()
shop = Standin([orders])
tools = shop.tools(request)
messages: list[Any] = [{"role": "user", "content": request}]

for _ in range(10):
    reply = anthropic.messages.create(
        model=sys.argv[1],
        max_tokens=8000,
        system=tools.instructions,
        tools=tools.for_anthropic(),
        messages=messages,
    )
    results = [
        {"type": "tool_result", "tool_use_id": it.id, "content": tools.call(it.name, it.input)}
        for it in reply.content
        if it.type == "tool_use"
    ]
    if tools.script or not results:
        break
    messages.append({"role": "assistant", "content": reply.content})
    messages.append({"role": "user", "content": results})

if not tools.script:
    sys.exit("The model committed no script.")
print(shop.run(tools.script).value.expose())
