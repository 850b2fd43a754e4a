"""Ask an agent a question, or chat with it. It can do sums, read files in this folder and search
the web. With no API key set, it runs on a local model.
"""

import argparse
from contextlib import ExitStack
from pathlib import Path

from . import __version__
from .agent import AgentError, MiniAgent, Model, Tool, estimate, read_local_file, read_settings
from .chat import chat, respond
from .extras import approval, context, conversation, local, react, tracing
from .extras.command import run_command
from .extras.files import has_content
from .extras.lock import only_writer
from .extras.workspace import Workspace
from .terminal import piped_text
from .tool_file import tools_in

CONTEXT_TOKENS, HOSTED_TOKENS = {"local": 6_000, "ollama": 3_500}, 100_000  # By the model's prefix.


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("mini-agent", description=__doc__)
    add = parser.add_argument
    add("question", nargs="*", help="leave it out to chat; piped text goes with it")
    add("--model", help="gpt-6-luna, gemini, ollama:qwen3:4b, responses:NAME, local, ...")
    add("--tools", metavar="FILE.py", help="use the public functions in this file as the tools")
    add("--quiet", action="store_true", help="do not show the trace")
    add("--code", action="store_true", help="be a coding agent in this folder; it asks first")
    add("--react", action="store_true", help="use tools through JSON, for a model without tools")
    add("--context", type=int, metavar="TOKENS", help="keep each request within this size")
    add("--approve", action="store_true", help="ask before each tool call")
    add("--conversation", metavar="FILE", help="resume from FILE, and save after each turn")
    add("--memory", metavar="FILE", help="keep long-term notes in FILE")
    add("--mcp", action="append", default=[], metavar="COMMAND", help="add an MCP server's tools")
    add("--mcp-token", metavar="VARIABLE", help="the setting that holds the token for an --mcp URL")
    add("--trace", metavar="FILE", help="write the conversation to FILE as an HTML page")
    add("--version", action="version", version=f"mini-agent {__version__}")
    args = parser.parse_args(argv)
    if args.mcp_token and sum(server.startswith("http") for server in args.mcp) != 1:
        parser.error("--mcp-token needs exactly one --mcp URL, so that no other server gets it")
    files = [Path(name).resolve() for name in (args.conversation, args.memory, args.trace) if name]
    if len(set(files)) < len(files):
        parser.error("--conversation, --memory and --trace each need a file of their own")
    return args


def main(argv: list[str] | None = None) -> int:
    args = parse_arguments(argv)
    with ExitStack() as resources:
        return run_command(lambda: converse(args, resources))


# An extra that needs another package is imported only where its flag is used.


def gather_tools(args: argparse.Namespace, resources: ExitStack) -> list[Tool]:
    tools = tools_in(args.tools) if args.tools else []
    if args.memory:
        from .extras.memory import Memory

        tools += Memory(args.memory).tools
    for command in args.mcp:
        from .extras.mcp import mcp_tools

        token = read_settings().get(args.mcp_token)
        if args.mcp_token and not token:
            raise AgentError("The --mcp-token setting is not in the environment or .env.")
        tools += resources.enter_context(mcp_tools(command, token=token))
    return tools


def build_agent(args: argparse.Namespace, tools: list[Tool]) -> tuple[MiniAgent, Workspace | None]:
    agent = MiniAgent(tools=[] if args.tools else None)
    if project := Workspace(".", ask=True) if args.code else None:
        from .extras.coding import coding_agent

        agent = coding_agent(project)
        tools = [tool for tool in tools if tool.function is not read_local_file]  # It has its own.
    agent.verbose = agent.verbose and not args.quiet
    for tool in [*agent.tools.values(), *tools]:
        agent.add_tool(approval.approve(tool) if args.approve else tool)
    return agent, project


def build_model(args: argparse.Namespace, agent: MiniAgent) -> Model:
    name = local.default_name(args.model)
    prefix = name.removeprefix("responses:").partition(":")[0]
    limit = args.context or CONTEXT_TOKENS.get(prefix, HOSTED_TOKENS)
    if args.code and (tokens := estimate(agent.system_prompt)) > max(limit // 2, 1000):
        cause = f"AGENTS.md makes the system prompt about {tokens:,} tokens, of {limit:,} in all."
        raise AgentError(f"{cause} Shorten it, or raise --context.")
    llm = local.default_model(name)
    if args.react and not local.is_local(name):  # That has whatever help it needs already.
        llm = react.react(llm)
    return context.compact(llm, limit)


def converse(args: argparse.Namespace, resources: ExitStack) -> int:
    def keep() -> None:
        if args.conversation:
            conversation.save(agent, args.conversation)
        has_replies = any(message["role"] == "assistant" for message in agent.messages)
        if args.trace and (has_replies or not has_content(args.trace)):
            tracing.save_page(agent, args.trace)

    question = "\n\n".join([" ".join(args.question), piped_text()]).strip() if args.question else ""
    agent, project = build_agent(args, gather_tools(args, resources))
    if args.conversation:
        resources.enter_context(only_writer(args.conversation))
        if has_content(args.conversation):
            conversation.load(agent, args.conversation)
        if project:  # The folder and its AGENTS.md may have changed since.
            talk = [message for message in agent.messages if message["role"] != "system"]
            agent.messages = [{"role": "system", "content": agent.system_prompt}, *talk]
    if args.trace:
        tracing.page.check_page(args.trace)
    agent.llm = build_model(args, agent)
    keep()  # Find out now, not after the first answer, if a file can't be written.
    if not question:
        return chat(agent, project, keep, asks=args.approve or args.code)
    try:
        respond(question, agent, project)
    finally:
        keep()
    return 0
