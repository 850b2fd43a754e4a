"""The `mini-agent` command: one question, or a chat."""

import argparse
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from .agent import BUILT_INS, MiniAgent, Model, OpenAILLM, Tool, printable
from .extras import has_content, run_command

LOCAL_TOKENS, HOSTED_TOKENS = 6_000, 100_000


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "mini-agent",
        description="Ask an agent a question, or chat with it. It can do sums, read files in this "
        "folder and search the web. With no API key set, it runs on a local model.",
    )
    add = parser.add_argument
    add("question", nargs="*", help="leave it out to chat")
    add("--model", help="gpt-6-luna, gemini, ollama:qwen3:4b, local, local:FILE.gguf, ...")
    add("--quiet", action="store_true", help="do not show the trace")
    add("--react", action="store_true", help="use tools through JSON, for a model without tools")
    add("--context", type=int, metavar="TOKENS", help="trim each request to this size")
    add("--approve", action="store_true", help="ask before each tool call")
    add("--conversation", metavar="FILE", help="resume from FILE, and save after each turn")
    add("--memory", metavar="FILE", help="keep long-term notes in FILE")
    add("--mcp", action="append", default=[], metavar="COMMAND", help="add an MCP server's tools")
    add("--trace", metavar="FILE", help="write the conversation to FILE as an HTML page")
    args = parser.parse_args(argv)
    files = [Path(name).resolve() for name in (args.conversation, args.memory, args.trace) if name]
    if len(set(files)) < len(files):
        parser.error("--conversation, --memory and --trace each need a file of their own")
    return args


def main(argv: list[str] | None = None) -> int:
    args = parse_arguments(argv)
    with ExitStack() as servers:
        return run_command(lambda: converse(args, MiniAgent(tools=build_tools(args, servers))))


# Each extra is imported where its flag is used, so that the command starts quickly.


def build_tools(args: argparse.Namespace, servers: ExitStack) -> list[Tool]:
    tools = [Tool.of(func) for func in BUILT_INS]
    if args.memory:
        from .extras.memory import Memory

        tools += Memory(args.memory).tools
    for command in args.mcp:
        from .extras.mcp import mcp_tools

        tools += servers.enter_context(mcp_tools(command))
    if args.approve:
        from .extras.approval import approve

        tools = [approve(tool) for tool in tools]
    return tools


def build_model(args: argparse.Namespace) -> Model:
    from .extras.context import trim
    from .extras.local import default_model
    from .extras.react import react

    llm = default_model(args.model)
    if not isinstance(llm, OpenAILLM):  # The local model, which always works through JSON.
        return trim(llm, args.context or LOCAL_TOKENS)
    return trim(react(llm) if args.react else llm, args.context or HOSTED_TOKENS)


def converse(args: argparse.Namespace, agent: MiniAgent) -> None:
    from .chat import chat
    from .extras.conversation import load, save
    from .extras.tracing import save_page

    def keep() -> None:
        if args.conversation:
            save(agent, args.conversation)
        if args.trace:
            save_page(agent, args.trace)

    if args.conversation and has_content(args.conversation):
        load(agent, args.conversation)
    keep()  # Find out now, not after the first answer, if a file can't be written.
    agent.llm, agent.verbose = build_model(args), agent.verbose and not args.quiet
    if not args.question:
        return chat(agent, after_turn=keep)
    try:
        with redirect_stdout(sys.stderr):  # Only the answer goes to stdout.
            answer = agent.run(" ".join(args.question), reset=False)
        print(printable(answer))
    finally:
        keep()
