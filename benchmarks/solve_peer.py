"""The same tasks and tools in smolagents. solve.py runs this in an environment that has it.

A peer's whole run stands in for one model call, so that `evaluate` scores it like any other.
"""

import os
import sys

from tasks import MAX_STEPS, score

URL, KEY = os.environ["URL"], os.environ["KEY"]


def smolagents(ours):
    from smolagents import OpenAIServerModel, Tool, ToolCallingAgent

    def as_tool(tool):
        required = tool.parameters.get("required", [])
        inputs = {
            name: {"type": field.get("type", "any"), "description": name}
            | ({} if name in required else {"nullable": True})
            for name, field in tool.parameters["properties"].items()
        }
        about = {"name": tool.name, "description": tool.description, "inputs": inputs}
        about |= {"output_type": "any", "skip_forward_signature_validation": True}
        return type("Ours", (Tool,), about | {"forward": lambda _, **given: tool(**given)})()

    limits = {"temperature": 0, "max_tokens": 256, "client_kwargs": {"timeout": None}}
    # Under its default, "required", the engine will not let a call that is written as text end.
    model = OpenAIServerModel("m", api_base=URL, api_key=KEY, tool_choice="auto", **limits)
    made = []

    def run(messages, **options):
        if not made:
            tools = [as_tool(tool) for tool in ours.tools.values()]
            options = {"instructions": messages[0]["content"], "verbosity_level": -1}
            made.append(ToolCallingAgent(tools, model, max_steps=MAX_STEPS, **options))
        return {"content": str(made[0].run(messages[-1]["content"], reset=False))}

    return run


print(score("smolagents", sys.argv[1], smolagents))
