"""standin's tools in your own loop over OpenAI's SDK: python openai_loop.py MODEL"""

import sys
from typing import Any

from openai import OpenAI
from shop import orders
from standin import Standin

request = "Who spent most in 2025?"
openai = OpenAI()
shop = Standin([orders])
tools = shop.tools(request)
items: list[Any] = [{"role": "user", "content": request}]

for _ in range(10):
    response = openai.responses.create(
        model=sys.argv[1], instructions=tools.instructions, tools=tools.for_openai(), input=items
    )
    items += response.output
    calls = [item for item in response.output if item.type == "function_call"]
    for call in calls:
        output = tools.call(call.name, call.arguments)
        items.append({"type": "function_call_output", "call_id": call.call_id, "output": output})
    if tools.script or not calls:
        break

if not tools.script:
    sys.exit(f"The model committed no script. {response.output_text}")
print(shop.run(tools.script).value.expose())
