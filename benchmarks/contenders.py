"""One agent with one tool in each framework. Runs in that framework's own environment.

python contenders.py NAME URL RUNS  ->  the median CPU seconds of a run, and its tool calls
"""

import statistics
import sys
import time

calls = []


def add(a: int, b: int) -> int:
    """Add two numbers.

    Args:
        a: The first.
        b: The second.
    """
    calls.append(a)
    return a + b


def mini_agent(url):
    from mini_agent import MiniAgent, OpenAILLM

    llm = OpenAILLM("m", url, "key")
    return MiniAgent(model=llm, tools=[add], max_tool_iters=9999, verbose=False).run


def smolagents(url):
    from smolagents import OpenAIServerModel, ToolCallingAgent, tool

    model = OpenAIServerModel("m", api_base=url, api_key="key")
    return ToolCallingAgent([tool(add)], model, max_steps=9999, verbosity_level=-1).run


def openai_agents(url):
    import agents
    import openai

    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("m", openai.AsyncOpenAI(base_url=url, api_key="key"))
    agent = agents.Agent("a", model=model, tools=[agents.function_tool(add)])
    return lambda prompt: agents.Runner.run_sync(agent, prompt, max_turns=9999).final_output


def pydantic_ai(url):
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(url, "key")), tools=[add])
    return lambda prompt: (
        agent.run_sync(prompt, usage_limits=UsageLimits(request_limit=None)).output
    )


def langchain(url):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="m", base_url=url, api_key="key"), [add])
    limit = {"recursion_limit": 9999}
    return lambda prompt: agent.invoke({"messages": [prompt]}, limit)["messages"][-1].content


def agno(url):
    from agno.agent import Agent
    from agno.models.openai import OpenAIChat

    agent = Agent(model=OpenAIChat("m", base_url=url, api_key="key"), tools=[add], telemetry=False)
    return lambda prompt: agent.run(prompt).content


if __name__ == "__main__":
    run, times = globals()[sys.argv[1]](sys.argv[2]), []
    for _ in range(int(sys.argv[3])):
        calls.clear()
        start = time.process_time()
        assert run("Add.") == "done"
        times.append(time.process_time() - start)
    print(statistics.median(times[1:] or times), len(calls))  # The first run warms up.
