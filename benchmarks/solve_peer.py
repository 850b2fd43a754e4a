"""The same tasks and tools in another framework. solve.py runs this in that one's environment.

A peer's whole run stands in for one model call, so that `evaluate` scores it like any other.
"""

import os
import signal
import sys

from tasks import MAX_STEPS, score

URL, KEY = os.environ["URL"], os.environ["KEY"]

SECONDS, READING_SECONDS = 60, 90  # For a prompt; and once more, to read the peer's own preamble.
allowances = iter([SECONDS + READING_SECONDS])


def in_time(run):
    """Fail a prompt that takes too long. The peer sees Ctrl-C, as it would retry an error."""

    def limited(messages, **options):
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.alarm(next(allowances, SECONDS))
        try:
            return run(messages, **options)
        except KeyboardInterrupt:
            raise TimeoutError("out of time") from None
        finally:
            signal.alarm(0)

    return limited


def openai_agents(ours):
    import agents
    import openai

    def as_tool(tool):
        async def invoke(context, arguments):
            result = {}
            ours._run_call({"function": {"name": tool.name, "arguments": arguments}}, result)
            return result["content"]

        about = tool.name, tool.description, tool.parameters
        return agents.FunctionTool(*about, invoke, strict_json_schema=False)

    model = agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI(base_url=URL, api_key=KEY))
    settings = agents.ModelSettings(temperature=0, max_tokens=256)
    history = []

    def run(messages, **options):
        tools = [as_tool(tool) for tool in ours.tools.values()]
        agent = agents.Agent(
            "a",
            instructions=messages[0]["content"],
            model=model,
            model_settings=settings,
            tools=tools,
        )
        result = agents.Runner.run_sync(agent, [*history, messages[-1]], max_turns=MAX_STEPS)
        history[:] = result.to_input_list()
        return {"content": result.final_output}

    return run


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

    model = OpenAIServerModel("m", api_base=URL, api_key=KEY, temperature=0, max_tokens=256)
    made = []

    def run(messages, **options):
        if not made:
            tools = [as_tool(tool) for tool in ours.tools.values()]
            options = {"instructions": messages[0]["content"], "verbosity_level": -1}
            made.append(ToolCallingAgent(tools, model, max_steps=MAX_STEPS, **options))
        return {"content": str(made[0].run(messages[-1]["content"], reset=False))}

    return run


name, part = sys.argv[1:]
print(score(name, part, lambda ours: in_time(globals()[name](ours))))
