"""A complete AI agent, in one file.

A language model only turns a list of messages into one more message. It cannot do a sum
reliably, open a file or remember its last reply. An agent is the loop that makes up for that:

    1. Send the model the conversation so far, and a description of each tool. Append its reply.
    2. If the reply is plain text, that is the answer. Stop.
    3. Otherwise it has asked for tools. Run them, and append each result to the conversation.
    4. Go back to 1.

After `MiniAgent().run("What is 17 * 23?")`, the conversation is this list:

    {"role": "system", "content": "You are a helpful assistant. ..."}
    {"role": "user", "content": "What is 17 * 23?"}
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c1", "type": "function",
        "function": {"name": "calculator", "arguments": '{"expression": "17 * 23"}'}}]}
    {"role": "tool", "tool_call_id": "c1", "content": "391"}
    {"role": "assistant", "content": "17 * 23 is 391."}

The "role" says who speaks: "system" is the programmer's standing instructions, "user" is the
person, "assistant" is the model, and "tool" is what one of your functions returned.

Look at the third message. The model did not run anything: it only wrote down which function it
would like run, and with which arguments. Our code ran it, and told the model in the fourth. All
that any agent does, from this sum to mending a program, is more rounds of those two messages.

The agent comes first, in four parts: the loop, tools, the model, and three ready-made tools. You
may stop at the Appendix. It holds the helpers that those parts call, which are there because real
servers differ, models make mistakes and people press Ctrl-C. They teach nothing new about agents.

Left out, and found in extras/: a local model, ReAct, streaming, fallback, trimming, saving,
long-term memory, approval, evaluation, tracing and MCP. None of them changes the loop.
"""

# Skip the imports: nearly all of them serve the Appendix.
from __future__ import annotations

import ast
import asyncio
import copy
import difflib
import hashlib
import html
import inspect
import json
import math
import operator
import os
import re
import sys
import threading
import time
import weakref
from collections import ChainMap
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from datetime import date
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import chain, count, dropwhile, islice, takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, Union, get_type_hints

import dotenv
import pydantic.fields
import pydantic.json_schema
import pydantic_core
from typing_extensions import TypedDict

Json = dict[str, Any]  # A dict that can be written as JSON.
Message = dict[str, Any]  # One of the dicts above.
Model = Callable[..., Message]  # Any function llm(messages, **options) that returns the next one.
Function = Callable[..., Any]

SYSTEM_PROMPT = "You are a helpful assistant. Use a tool when it helps, and answer briefly."
GO_ON = "Call run() to go on, or raise max_tool_iters."


class AgentError(RuntimeError):
    """The run cannot go on. The message says what happened and what to do next."""


class BadReply(AgentError):
    """The model was reached, but its reply is empty, cut off or a refusal."""


# ---- 1. The loop ---------------------------------------------------------------------------------


class MiniAgent:
    """A message list, a tool registry and a while-loop.

        agent = MiniAgent(model="local", tools=[calculator])
        agent.run("What is 17 * 23?")              # "17 * 23 is 391."
        agent.run("And twice that?", reset=False)  # The list goes on, so "that" means something.

    `system_prompt` becomes the first message. It is where you say who the agent is to be.
    `model` is a name such as "gemini" or "local", or a function that acts as a model.
    `temperature` is how much chance goes into a reply: at 0, the model takes the likeliest word.
    `max_tool_iters` is the most model calls in one run, since a model can go round in circles.
    `verbose` prints the trace: a line for each thing that happens.
    `base_dir` and `ask_before_search` guard two of the ready-made tools. See part 4.
    `ask_person` is the function that asks you for a yes or a no, if not in the terminal.
    """

    def __init__(
        self,
        system_prompt: str | None = SYSTEM_PROMPT,
        model: str | Model | None = None,
        temperature: float | None = None,
        max_tool_iters: int = 10,
        verbose: bool | None = None,
        *,
        tools: Iterable[Tool | Function] | None = None,
        base_dir: str | Path = ".",
        ask_before_search: bool = True,
        ask_person: Callable[[str, Json, str], bool | str] | None = None,
    ) -> None:
        self.system_prompt = system_prompt
        self.llm: Model = model if callable(model) else OpenAILLM(model)
        self.temperature = temperature
        self.max_tool_iters = max_tool_iters
        self.verbose = read_settings().get("AGENT_VERBOSE") != "0" if verbose is None else verbose
        self.base_dir = Path(base_dir).resolve()
        self.ask_before_search = ask_before_search
        self.ask_person = ask_person
        self.threads: dict[object, int] = {}  # Those in a run, so that a second can be refused.
        self.messages = self._new_conversation()
        self.tools: dict[str, Tool] = {}  # The registry: each tool, under its name.
        for tool in BUILT_INS if tools is None else tools:
            self.add_tool(tool)

    def run(self, user_prompt: str | None = None, reset: bool = True) -> str:
        """Run the loop to its end, and return the answer.

        A prompt starts a new conversation, or with `reset=False` continues this one. With no
        prompt, a run that was stopped goes on from where it was.
        """
        with one_thread_at_a_time(self):
            for _message in self.steps(user_prompt, reset):
                pass  # The loop advances only while somebody asks it for the next message.
            return str(self.messages[-1]["content"])

    # `steps` is a generator. Its `yield` is a `return` that can carry on afterwards, so the caller
    # sees each message as it comes. `yield from f()` runs f, and passes on whatever f yields.

    def steps(self, user_prompt: str | None = None, reset: bool = True) -> Iterator[Message]:
        """Run the loop, yielding each reply and each tool result."""
        with one_thread_at_a_time(self):
            self._add_prompt(user_prompt, reset)
            yield from self._run_tools()  # Only if an earlier run stopped with calls waiting.
            model_calls = 0
            while not is_answer(self.messages[-1]):  # Plain text is the answer.
                if model_calls >= self.max_tool_iters:
                    raise AgentError(f"No answer after {model_calls} model calls. {GO_ON}")
                reply = self._ask_model()
                self.messages.append(reply)
                yield reply
                yield from self._run_tools()  # Whichever the reply asks for.
                model_calls += 1

    # That is the whole idea. The model decides what happens next; the loop only carries messages.
    # Each message is appended before it is yielded, and `messages` alone says what is left to do.
    # That is why you can stop at any yield, edit the list or save it, and carry on.

    def _ask_model(self) -> Message:
        """Get the next message. The model remembers nothing, so it is sent all of them every time.

        The tools are described afresh in every request, so you can add or remove one at any time.
        """
        options: Json = {}
        if self.tools:
            options["tools"] = [tool.to_openai_schema() for tool in self.tools.values()]
        if self.temperature is not None:
            options["temperature"] = self.temperature
        # This is the one place where a model is called. The stopwatch prints the "loop" line.
        reply = with_stopwatch(self, lambda: self.llm(self.messages, **options))
        reply = usable_reply(reply, self.messages, self.tools)  # Raises if it is empty.
        trace("thought", thought_of(reply), self)
        if is_answer(reply):  # A model can say "Done" and have called nothing, so say what ran.
            trace("answer", tools_used(current_turn(self.messages)), self)
        return reply

    def _run_tools(self) -> Iterator[Message]:
        """Run the calls in the model's latest reply, and append a result for each.

        For each call, this comes down to `messages.append(tool_message(call, what_it_returned))`.

        One reply can hold several calls, such as the weather in Oslo and in Lima. Each needs its
        result before the model is asked again, or the provider refuses the request. `next_batch`
        gives the calls one at a time, except that those to tools marked `parallel` come together,
        to be run at the same time.
        """
        while calls := next_batch(self):
            # Each result takes its place first, saying "interrupted", and is filled in later. So
            # results keep their order, and after Ctrl-C a call that has started never runs again.
            results = [tool_message(call, INTERRUPTED) for call in calls]
            self.messages.extend(results)
            run_together(self, self._run_call, calls, results)  # _run_call(call, result) for each.
            yield from results

    def _run_call(self, call: Json, result: Message) -> None:
        """Run one call, and put what the model will read into `result`.

        A failure does not end the run. The model reads the error, and can often put it right:

            call    read_local_file {"filepath": "note.txt"}
            result  Error: 'note.txt' is not a file. Files you can read include: notes.txt
            call    read_local_file {"filepath": "notes.txt"}

        Nobody programmed that second try. It is what going round the loop buys.
        """
        name = call["function"]["name"]  # "calculator"
        arguments = call["function"]["arguments"]  # '{"expression": "17 * 23"}', which is text.
        trace("call", f"{name} {arguments}")
        values = json_object(arguments)  # {"expression": "17 * 23"}, or None if it is broken.
        try:
            if name not in self.tools:
                output = failure(f"unknown tool {name!r}. The tools are: {', '.join(self.tools)}.")
            elif values is None:
                output = failure(f"the arguments must be one valid JSON object, not: {arguments}")
            else:
                tool = self.tools[name]
                output = tool.invoke(tool.check(values))  # Here, at last, your function runs.
            # A model reads only text, so a number, a list or a dict goes back as JSON.
            result["content"] = as_text(output)
        except (Exception, SystemExit) as error:  # SystemExit is a tool that calls sys.exit().
            result["content"] = as_text(failure(f"{type(error).__name__}: {explain(error)}"))
        trace("result", f"{name} -> {result['content']}")

    def _add_prompt(self, user_prompt: str | None, reset: bool) -> None:
        """Append what the person said: to a new conversation, or to the one so far.

        This is all that memory is. To start a new list is to forget, and to keep it is to remember.
        """
        if user_prompt is not None:
            if reset or not self.messages:
                self.messages = self._new_conversation()
            loose_ends = close_turn(self.messages)  # Empty, unless the last turn was interrupted.
            # Both go in at once, so that Ctrl-C cannot come between them.
            self.messages.extend([*loose_ends, {"role": "user", "content": user_prompt}])
        if not self.messages or self.messages[-1]["role"] == "system":
            raise AgentError("There is no conversation to go on from. Give run() a prompt.")

    def _new_conversation(self) -> list[Message]:
        """Start a list. The system prompt has no special power: it is only the first message."""
        return [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []

    def add_tool(self, func: Any, **details: Any) -> Any:
        """Register a function or a Tool, replacing any of that name.

        It returns `func`, so you can also write `@agent.add_tool` above a `def`.
        `details` (name, description, parameters, parallel) override what the function says.
        """
        tool = copy.copy(Tool.of(func, **details))  # A copy, as two agents may share the original.
        if self.tools.get(tool.name, tool).source != tool.source:
            # A server's tool must not quietly take the place of yours, nor yours of a server's.
            raise AgentError(f"Two sources have a tool named {tool.name!r}. Rename one.")
        tool.base_dir = self.base_dir
        self.tools[tool.name] = tool
        return func

    @property
    def usage(self) -> dict[str, int]:
        """The tokens that this conversation has used. Providers charge by them.

        A token is a piece of a word. "prompt_tokens" were read, and "completion_tokens" written.
        Every step reads the whole list again, so the first number grows much the faster.
        """
        return total_usage(self.messages)

    def _repr_html_(self) -> str:
        """Draw the conversation. Jupyter calls this when an agent ends a cell."""
        tokens = "{prompt_tokens:,} in, {completion_tokens:,} out".format(**self.usage)
        return html_rows([*transcript(self.messages), ("tokens", tokens)])


def is_answer(message: Message) -> bool:
    """Tell whether the model has finished. It has no word for "done": it just asks for no tool."""
    return message["role"] == "assistant" and not message.get("tool_calls")


def tool_message(call: Json, content: str) -> Message:
    """Make a result. The id is all that ties it to the call it answers."""
    return {"role": "tool", "tool_call_id": call["id"], "content": content}


class Failure(str):
    """Text, marked so that our code can tell that a tool failed. To the model it is only text.

    We do not go by the words, because a log file that was read well can start with "Error:" too.
    """


def failure(reason: str) -> Failure:
    """Make a failed result. A good reason tells the model what to try instead."""
    return Failure(f"Error: {reason}")


INTERRUPTED = failure("interrupted. The call may or may not have taken effect.")


# ---- 2. Tools ------------------------------------------------------------------------------------


class Tool:
    """A Python function, plus the three things that a model is told about it.

    The model never sees your code and never runs it. It reads the name, the description and the
    parameters, and writes a request. So the description is a prompt: write it for the model.

    The parameters go out as a JSON Schema, the usual way to describe the shape of some JSON.
    You can write that dict yourself, or give a class made with the pydantic library.
    `parallel=True` says that the function is safe to run at the same time as other calls.

    When an agent picks the wrong tool or guesses an argument, look here first. A few tools with
    plain names do better than many alike, and one that changes something by id needs a partner
    that lists the ids.
    """

    def __init__(
        self, name: str, description: str, parameters: Any, func: Function, parallel: bool = False
    ) -> None:
        if not TOOL_NAME.fullmatch(name):
            raise ValueError(f"A tool's name is 1 to 64 letters, digits, _ or -: {name!r}")
        self.name = name
        self.description = description
        self.func = func
        self.parallel = parallel
        self.function, self.fixed = unwrap(func)  # Your own `def`, and what `partial` has fixed.
        self.parameters, self.validate = schema_and_validator(parameters, self.name)
        # The rest is for the agent's own use. The model is told none of it.
        self.base_dir: Path | None = None  # The one folder that read_local_file may read for it.
        self.source = "your code"  # Or a server that supplies tools. See extras/mcp.py.
        self.always_asks = False  # True if it asks you by itself, so nothing else needs to.

    @classmethod
    def of(cls, func: Tool | Function, **details: Any) -> Tool:
        """Make a tool from a function's own name, docstring and type hints.

        An argument that the model must not see or choose, such as a password, can be fixed first:
        `Tool.of(functools.partial(query, password=...))`. Default values are never sent either.
        """
        if isinstance(func, Tool) and not details:
            return func
        return cls(func=func, **describe_function(func, details))

    def to_openai_schema(self) -> Json:
        """Return what goes to the model. For `def add(a: int, b: int)`, it is in essence:

        {"type": "function", "function": {"name": "add", "description": "Add two numbers.",
            "parameters": {"type": "object", "required": ["a", "b"],
                           "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}}}
        """
        about = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": about}

    def __call__(self, /, **arguments: Any) -> Any:
        """Use the tool yourself, just as the loop would: `tool(a="5", b=3)`."""
        in_folder = scoped(base_dir=self.base_dir or in_scope("base_dir"))
        return in_folder.run(self.invoke, self.check(arguments))

    def check(self, arguments: Json) -> Json:
        """Return the arguments as the function wants them.

        Models make slips. One with a clear meaning is mended, so "5" becomes 5 for an int. Any
        other raises an error that names the argument, and the function does not run.
        """
        if hidden := self.fixed & arguments.keys() - self.parameters.get("properties", {}).keys():
            raise TypeError(f"{min(hidden)}: Extra inputs are not permitted")
        return dict(self.validate(as_intended(arguments, self.parameters)))

    def invoke(self, arguments: Json) -> Any:
        """Run the function on arguments that have been checked.

        It runs with your permissions, like any other code of yours. A tool is the only way for a
        model to touch the world, so the tools that you give it are the limit of what it can do.

        To add a rule, put a function in front of this one. That is how extras/approval.py gets to
        ask you first: it makes a tool that looks the same to the model, and calls this on a yes.
        """
        return run_to_the_end(self.func(**arguments))  # Even if it is async, or a generator.

    @property
    def output_schema(self) -> Json:
        """The JSON Schema of what the function returns. The model is not sent this."""
        returns = getattr(self.function, "__annotations__", {}).get("return", Any)
        return pydantic.TypeAdapter(resolve_hint(returns, self.function)).json_schema()


# ---- 3. The model --------------------------------------------------------------------------------

# A provider is a service that runs models. These all copy one web API, OpenAI's Chat Completions,
# so each is just an address and a default model. The key for "groq" is read from GROQ_API_KEY.
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "gpt-6-luna"),
    "gemini": ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini-3.8-flash"),
    "anthropic": ("https://api.anthropic.com/v1/", "claude-haiku-4-5"),
    "groq": ("https://api.groq.com/openai/v1", "openai/gpt-oss-120b"),
    "deepseek": ("https://api.deepseek.com", "deepseek-flash"),
    "mistral": ("https://api.mistral.ai/v1", "mistral-small-latest"),
    "openrouter": ("https://openrouter.ai/api/v1", "openrouter/auto"),
    "ollama": ("http://localhost:11434/v1", "qwen3:4b"),
}


class OpenAILLM:
    """An LLM (large language model) behind a Chat Completions server. A call is one web request:

        POST /chat/completions  {"model": "gpt-6-luna", "messages": [...], "tools": [...]}
        200 OK                  {"choices": [{"message": {...}, "finish_reason": "stop"}]}

    The server keeps no conversation for us. A model seems to remember only because each request
    repeats all that went before, which is also why a long conversation costs more at each step.

    Inside the server it is all text. The messages and the tools are laid out as one long document,
    and the model continues it, a token at a time. It was trained to write a call in a fixed form,

        <tool_call>{"name": "calculator", "arguments": {"expression": "17 * 23"}}</tool_call>

    which the server spots and hands to us as "tool_calls". extras/react/ does the same by hand.

    The loop asks little of a model: take messages, return a message. So any function will do,

        def parrot(messages, **options):
            return {"role": "assistant", "content": messages[-1]["content"]}

    and a function that calls another model is a model too. Most of extras/ is such wrappers.
    """

    def __init__(
        self,
        model: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        **request_options: Any,
    ) -> None:
        # `request_options`, such as max_tokens=500, go into every request.
        self.connection = Connection(model, base_url, api_key, request_options)

    def __call__(self, messages: list[Message], **options: Any) -> Message:
        if self.connection.extra:  # The names "local" and "responses:..." are served by extras/.
            return self.connection.extra(messages, **options)
        server = self.connection.open()  # Finds the address and the key, the first time.
        # `outgoing` copies the messages without our own notes, such as the tokens that each used.
        request = {"model": server.model, "messages": outgoing(messages, server), **options}
        response = server.post(request)
        # In essence this is response["choices"][0]["message"]. But a model that runs out of room
        # stops in mid-sentence, and only "finish_reason" tells. Then `incoming` raises BadReply.
        return incoming(response, server)


# ---- 4. Three tools ------------------------------------------------------------------------------

# These are ordinary functions, and their docstrings are what the model reads.
#
# A model writes their arguments, and any web page or file that it has read can steer the model:
# it cannot tell your instructions from instructions planted in a text. So treat each argument as
# if a stranger had typed it. The calculator allows only arithmetic, the reader stays in one
# folder, and search may ask you first.


def calculator(expression: str) -> str:
    """Work out an arithmetic expression, such as (2 + 3) * sqrt(16)."""
    # A model guesses likely text, and a wrong product looks as likely as the right one.
    #
    # Never eval() what a model wrote: it could be `__import__("os").remove(...)`. Python's parser
    # only turns the text into a tree, "2 + 3" into BinOp(Constant(2), Add(), Constant(3)).
    try:
        text = as_python(expression)  # "15% of 2^3" becomes "15 / 100 * 2**3".
        tree = ast.parse(text, mode="eval").body
        return format_number(work_out(tree, text))
    except (SyntaxError, RecursionError, MemoryError):  # The last two mean "nested too deeply".
        return failure("not an expression. Use only numbers and operators, as in (2 + 3) * 0.15.")
    except (ValueError, TypeError, ArithmeticError) as error:
        return failure(f"{IN_WORDS.get(type(error), error)}.")  # "division by zero"


def work_out(node: ast.expr, text: str) -> Any:
    """Return the value of one branch of the tree. These five kinds are all that is allowed.

    `case ast.BinOp(left, op, right)` means: if the node is a BinOp, give its parts these names.
    For "2 + 3", `left` is the branch for 2, `op` is Add() and `right` is the branch for 3.
    OPERATORS and FUNCTIONS hold the Python functions to use. `apply` calls one of them, unless
    the result would be absurdly large.
    """
    match node:
        case ast.Constant(value) if type(value) in (int, float):  # 19.99
            return exact_number(node, text)  # A fraction. A float holds only nearly 19.99.
        case ast.Name("pi" | "e" | "tau" as name):  # pi
            return getattr(math, name)
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:  # -2
            return apply(OPERATORS[type(op)], work_out(operand, text))
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:  # 2 + 3
            return apply(OPERATORS[type(op)], work_out(left, text), work_out(right, text))
        case ast.Call(ast.Name(name), arguments, keywords=[]) if name in FUNCTIONS:  # sqrt(16)
            numbers = [work_out(argument, text) for argument in arguments]
            return apply(FUNCTIONS[name], *numbers)
    allowed = f"numbers (without commas), + - * / // % **, pi, e, {', '.join(FUNCTIONS)}"
    raise ValueError(f"{ast.unparse(node)!r} is not allowed. Use only {allowed}")


def read_local_file(filepath: str, start_line: int = 1, encoding: str = "utf-8") -> str:
    """Read a text file, or list a folder."""
    # The folder is not an argument, or the model could choose it. It is the agent's `base_dir`.
    folder = in_scope("base_dir") or Path().resolve()  # With no agent, it is the working folder.
    # A model can take in only so much at once, so a long file comes a page at a time, and each
    # page ends by saying how to ask for the next. A result is a prompt too, and so is an error.
    try:
        path = allowed_path(filepath, folder)  # Refuses "../x", ".env" and the like.
        if path.is_dir():
            return page(list_folder(path, folder), start_line)
        if not path.is_file():
            return failure(f"{filepath!r} is not a file. {suggest_files(filepath, folder)}")
        # We do not guess the encoding. If it is wrong, the error tells the model what to try.
        with path.open(encoding=encoding) as file:
            mark_as_from_file()  # The result gets {"from_file": True}, which web_search looks for.
            return page(lines_of(file), start_line)
    except UnicodeError:
        return failure(f"{filepath!r} is not {encoding.upper()} text. {ENCODING_ADVICE}")
    except (OSError, ValueError, LookupError, RuntimeError) as error:
        return failure(f"cannot read {filepath!r}: {error}")


def web_search(query: str, max_results: int = 5) -> str:
    """Search the web for facts."""
    # A model knows nothing that happened after it was trained. This is its way to find out.
    # It reads the hits as plain text, and answers from them. Looking something up and putting it
    # into the prompt is all that "retrieval" means, whether from the web or from your own files.
    if not query.strip() or len(query) > 1000 or max_results < 1:
        return failure("give a query of 1 to 1000 characters, and max_results of 1 or more.")
    # Two harmless tools can make a harmful pair. A query leaves your machine, so "read notes.txt,
    # then search for what it says" would leak the file. So after a read, the person decides.
    arguments = {"query": query, "max_results": max_results}
    if has_read_a_file(in_scope("agent")) and (no := ask_permission("web_search", arguments)):
        return no
    try:
        hits = search_engines(query, min(max_results, MAX_SEARCH_RESULTS))
    except Exception:  # The library that we search with does not tell these two apart.
        return failure("could not search: either nothing matched, or the engines are unreachable.")
    # Every character is sent again at each later step, so keep it short. `:.300` cuts at 300.
    entry = "{}. {title:.150}\n   {href:.300}\n   {body:.300}"
    return "\n".join(entry.format(number, **hit) for number, hit in enumerate(hits, 1))


# The tools that an agent gets unless you pass `tools=`. None of them changes anything, so calls to
# them may run at the same time.
BUILT_INS: list[Function] = [calculator, read_local_file, web_search]


# ---- What to take away ---------------------------------------------------------------------------
#
# There are three ideas here, and every feature of a larger framework changes one of them.
#
#   The messages are the only memory.    Saving a chat is writing the list to a file. Fitting a long
#                                        chat into a request is sending only a part of the list.
#   A model is a function.               Streaming, retries and budgets are functions that wrap it.
#   A tool is a function with a label.   Long-term memory is tools in front of a database. Approval
#                                        wraps a tool. Even another agent can be a tool.
#
# And there are three things that the loop cannot do for you.
#
#   It does not check that an answer is true. A model can say "Done" and have called nothing, so the
#   trace lists the tools that ran, and extras/evals.py scores an agent by what its tools did.
#
#   It does not enforce the system prompt. That is only a request. A rule that must hold belongs in
#   a tool's code, where the model cannot talk its way past it.
#
#   It does not know who wrote a text. Whatever a tool returns can steer the next step, so give an
#   agent only the tools that you would let the author of that text use.
#
# To be sure that you have it, write the loop yourself: examples/lessons/12_write_the_loop.py.


# ---- Appendix ----------------------------------------------------------------------
#
# You have now read a whole agent, and may stop. What follows is for looking things up:
#   A. Running things safely     C. Where servers differ     E. Settings and keys
#   B. Arguments and results     D. The tools' guards        F. Display

# ---- A. Running things safely

MAX_THREADS, ASYNC_THREAD = 32, "async tools"

# A tool is handed only the model's arguments, and a model only JSON. What else the code
# inside a call may need travels in a ContextVar: a global that is private to one chain
# of calls. None of it outlasts the call. Whatever must last is a field of a message.
#
#   agent         whose trace to print, and whose person to ask
#   ask_person    how the chat asks, for any agent with no way of its own
#   base_dir      the folder that read_local_file keeps to
#   results       the tool messages being filled in: two, if an agent is another's tool
#   approved      the (name, arguments) that the person has just said yes to
#   at_the_end    cancels the async tools that still run, as after Ctrl-C
#   stop_ticking  takes "waiting 3 s" off the screen
#   watchers      functions that see each request, from extras/spy.py and tracing/
#   read_stream   reads a reply in pieces, from extras/streaming/
SCOPE: ContextVar[Json] = ContextVar("scope")


def in_scope(name: str, default: Any = None) -> Any:
    return SCOPE.get({}).get(name) or default


def scoped(**changes: Any) -> Any:
    """`scoped(agent=a).run(f, x)` calls f(x) with that change to the scope.

    It changes a copy, so there is nothing to put back, and nothing for Ctrl-C to spoil.
    """
    context = copy_context()
    context.run(SCOPE.set, SCOPE.get({}) | changes)
    return context


@contextmanager
def one_thread_at_a_time(agent: MiniAgent) -> Iterator[None]:
    """Refuse a second thread, which would mix two people's messages."""
    # The entry is tied to the life of `ticket`, so it goes even if Ctrl-C skips `finally`.
    ticket, thread = threading.Event(), threading.get_ident()
    agent.threads[weakref.ref(ticket, agent.threads.pop)] = thread
    try:
        if [*agent.threads.values()][0] != thread:
            raise AgentError("This agent is in a run. Make one for each conversation.")
        yield
    finally:
        del ticket


IN_TAGS = r"\s*<think>(.*?)(?:</think>|\Z)"  # "<think>Hmm.</think>Yes."
UNOPENED = r"(?!\s*\{)((?:(?!<think>).)*?)(?<=[\n.!?])</think>"  # "Hmm.</think>Yes."


def split_thinking(text: str) -> tuple[str, str]:
    """Return the thinking that a model's text starts with, if any, and the rest."""
    if not ("think>" in text and (found := re.match(f"(?s){IN_TAGS}|{UNOPENED}", text))):
        return "", text
    return (found[1] or found[2] or "").strip(), text[found.end() :].strip()


def usable_reply(reply: Message, history: list[Message], tools: Iterable[str]) -> Message:
    """Put a reply in the usual shape. Raise if it is neither an answer nor a call."""
    reply = usual_shape(reply, history)
    if is_answer(reply) and not (reply.get("content") or "").strip():
        raise BadReply("The model's reply was empty. Ask again, or try another model.")
    if is_answer(reply) and is_call_as_text(reply["content"], tools):
        raise BadReply(f"The model wrote a call as text; {USE_REACT}.")
    return reply


def usual_shape(reply: Message, history: Iterable[Message] = ()) -> Message:
    """Move thinking out of the text, and give each call all its parts and its own id."""
    reply = {"role": "assistant", **reply}
    thinking, rest = split_thinking(text := reply.get("content") or "")
    if rest != text:
        reply |= {"reasoning": thinking, "content": rest or None}
    used = {message.get("tool_call_id") for message in history} | {None, ""}
    for call in reply.pop("tool_calls", None) or []:
        call_id = call.get("id")
        while call_id in used:
            call_id = portable_id(f"{call_id} {len(used)}")
        used.add(call_id)
        given = call.get("function") or {}
        arguments = given.get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": given.get("name") or "unnamed", "arguments": text}
        whole = {"id": call_id, "type": "function", "function": function}
        reply.setdefault("tool_calls", []).append(whole | pick(call, *PRIVATE))
    return reply


CALL_WRAPPING = re.compile(r"```\w*|</?tool_call>|<\|\w+\|>|\[TOOL_CALLS\]")
CALL_NAME = re.compile(r'"name":\s*"([\w-]+)"')  # "name": "calculator"


def is_call_as_text(text: str, tools: Iterable[str]) -> bool:
    """Spot a reply that starts or ends with {"name": "our tool", "arguments": ...}."""
    bare = CALL_WRAPPING.sub("", text).strip(" \r\n[]")
    is_json = bare.startswith("{") or bare.endswith("}")
    has_arguments = '"arguments":' in bare or '"parameters":' in bare
    return is_json and has_arguments and bool({*CALL_NAME.findall(bare)} & {*tools})


def is_prompt(message: Message) -> bool:
    """Tell whether the person said this. What a wrapper says is marked as an aside."""
    return message["role"] == "user" and not message.get("aside")


def current_turn(messages: list[Message]) -> list[Message]:
    """Return the latest prompt, and all that has followed it."""
    starts = (at for at in reversed(range(len(messages))) if is_prompt(messages[at]))
    return messages[next(starts, 0) :]


def waiting_calls(messages: list[Message]) -> list[Json]:
    """Return the calls in the model's latest reply that have no result yet."""
    results = takewhile(lambda message: message["role"] == "tool", reversed(messages))
    done = [result["tool_call_id"] for result in results]
    calls = messages[-1 - len(done)].get("tool_calls") or []
    return [call for call in calls if call["id"] not in done]


def close_turn(messages: list[Message]) -> list[Message]:
    """Return what an interrupted turn lacks. Providers refuse a prompt in mid-turn."""
    if not messages or messages[-1]["role"] == "system" or is_answer(messages[-1]):
        return []
    ends = [tool_message(call, failure("not run.")) for call in waiting_calls(messages)]
    return [*ends, {"role": "assistant", "content": "(Stopped before answering.)"}]


def next_batch(agent: MiniAgent) -> list[Json]:
    """Return the next waiting call, or several if they may run at the same time."""
    calls = waiting_calls(agent.messages)[:MAX_THREADS]
    if len(calls) < 2 or threading.current_thread().name == ASYNC_THREAD:
        return calls[:1]
    safe = {name for name, tool in agent.tools.items() if tool.parallel}
    # A search may have to ask the person, which only the main thread can.
    safe -= {"web_search"} if has_read_a_file(agent) else set()
    together = takewhile(lambda call: call["function"]["name"] in safe, calls)
    return list(together) or calls[:1]


def run_together(agent: MiniAgent, run: Function, *columns: list[Json]) -> None:
    """Do `run(call, result)` for each pair, all at once. The first stays in this thread."""

    def run_one(call: Json, result: Message) -> None:
        before, results = stray_reads, (*in_scope("results", ()), result)
        scoped(**shared, results=results, approved=None).run(run, call, result)
        if stray_reads != before:
            result["from_file"] = True

    first, *others = zip(*columns, strict=True)
    with ExitStack() as at_the_end:
        shared = {"agent": agent, "base_dir": agent.base_dir, "at_the_end": at_the_end}
        futures = [in_thread(run_one, *pair) for pair in others]
        run_one(*first)
        wait(futures)


def in_thread(func: Function, *args: Any) -> Future[Any]:
    """Start `func(*args)` in the background. `.result()` waits for what it returns."""
    return ThreadPoolExecutor(1).submit(copy_context().run, func, *args)


STARTING_LOOP = threading.Lock()


@cache
def event_loop() -> asyncio.AbstractEventLoop:
    """All async tools run on this one lasting loop, so that they can share a client."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name=ASYNC_THREAD, daemon=True).start()
    return loop


def wait_for(coroutine: Any) -> Any:
    """Run a coroutine to its end. Ctrl-C cancels it."""

    async def without_exit() -> Any:
        try:
            return await coroutine
        except (SystemExit, KeyboardInterrupt) as error:  # Either would end the loop.
            raise RuntimeError(repr(error)) from None

    if threading.current_thread().name == ASYNC_THREAD:  # It would wait for itself.
        coroutine.close()
        raise AgentError("In an async tool, await the other, or use asyncio.to_thread.")
    with STARTING_LOOP:
        task = asyncio.run_coroutine_threadsafe(without_exit(), event_loop())
    with ExitStack() as at_the_end:
        in_scope("at_the_end", at_the_end).callback(task.cancel)
        return task.result()


# ---- B. Arguments and results

MAX_RESULT_CHARS, MAX_ITEMS, MAX_REFERENCES, MAX_DEPTH = 20_000, 1_000_000, 10_000, 32
TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")  # get_price: what every provider allows.


def unwrap(func: Any) -> tuple[Any, set[str]]:
    """Return the function behind any wrappers, and the names that `partial` fixed."""
    fixed: set[str] = set()
    while isinstance(func, partial) or hasattr(func, "__wrapped__"):
        fixed |= set(func.keywords if isinstance(func, partial) else ())
        func = getattr(func, "__wrapped__", None) or func.func
    return func.function if isinstance(func, Tool) else func, fixed


def describe_function(func: Any, details: Json) -> Json:
    """Fill in those of a Tool's arguments that `details` does not give."""
    if isinstance(func, Tool):
        return pick(vars(func), "name", "description", "parameters", "parallel") | details
    named = func if hasattr(func, "__name__") else unwrap(func)[0]
    found = {"name": getattr(named, "__name__", ""), "description": inspect.getdoc(named) or ""}
    found |= {} if "parameters" in details else {"parameters": signature_type(func)}
    return found | {"parallel": func in BUILT_INS} | details


def resolve_hint(hint: Any, func: Any) -> Any:
    """Look up a type hint that is written as text, as under `from __future__`."""
    function = unwrap(func)[0]
    names = getattr(function, "__globals__", vars(inspect.getmodule(function) or sys))
    holder = type("Holder", (), {"__annotations__": {"hint": hint}})
    try:
        return get_type_hints(holder, names, include_extras=True)["hint"]
    except NameError as error:
        raise ValueError(f"Define types at the top of its module: {error}.") from None


def signature_type(func: Function) -> Any:
    """Turn `def add(a: int, b: int = 1)` into the type of a dict with those keys."""
    fields, closed, fixed = {}, True, unwrap(func)[1]
    for name, parameter in inspect.signature(func).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            closed = False
        elif parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise ValueError(f"A model passes arguments by name, but {name!r} has none.")
        elif name not in fixed:
            fields[name] = parameter_type(parameter, func)
    return dict_type(fields, closed)


def parameter_type(parameter: inspect.Parameter, func: Function) -> Any:
    default, hint = parameter.default, parameter.annotation
    hint = Any if hint is parameter.empty else resolve_hint(hint, func)
    for note in getattr(hint, "__metadata__", ()):
        if isinstance(note, str):  # Annotated[int, "in minutes"]
            hint = Annotated[hint, pydantic.Field(description=note)]
    if default is parameter.empty or isinstance(default, pydantic.fields.FieldInfo):
        return hint if default is parameter.empty else Annotated[hint, default]
    # A factory gives the default itself, where pydantic would make a copy.
    return Annotated[hint, pydantic.Field(default_factory=lambda: default)]


class PublicSchema(pydantic.json_schema.GenerateJsonSchema):
    """Leaves out defaults, which can be secrets, and titles, which repeat the names."""

    def default_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_and_validator(parameters: Any, name: str) -> tuple[Json, Function]:
    """The model needs a JSON Schema, and pydantic a type. Make either from the other."""
    try:
        if isinstance(parameters, dict):
            schema = {"type": "object", "properties": {}, **inline(parameters)}
            return schema, pydantic.TypeAdapter(schema_type(schema)).validate_python
        adapter = pydantic.TypeAdapter(parameters)
        return inline(adapter.json_schema(schema_generator=PublicSchema)), adapter.validate_python
    except (pydantic.PydanticUserError, pydantic_core.SchemaError) as error:
        cause = str(error).partition("\n")[0].partition(" Set `")[0]
        advice = "Use types that JSON can hold, and fix others with functools.partial."
        raise ValueError(f"A model cannot call {name}. {advice} {cause}") from None


def inline(root: Json) -> Any:
    """Put each definition where its "$ref" is. Some servers silently drop a "$ref"."""
    references = count()

    def expand(part: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [expand(item, inside) for item in part]
        if not isinstance(part, dict):
            return part
        if not isinstance(reference := part.get("$ref"), str):
            return {key: expand(part[key], inside) for key in part if key != "$defs"}
        if next(references) > MAX_REFERENCES:
            raise ValueError(f"The schema has more than {MAX_REFERENCES:,} references.")
        if reference in inside or len(inside) > MAX_DEPTH:  # A tree never ends.
            return {"description": f"Another {reference.rpartition('/')[2]}, as above."}
        target: Any = root
        for key in reference.split("/")[1:]:  # "#/$defs/Address"
            if isinstance(target, list):
                target = {str(at): item for at, item in enumerate(target)}
            target = target[key] if isinstance(target.get(key), dict | list) else {}
        beside = {key: value for key, value in part.items() if key != "$ref"}
        return expand(target | beside, (*inside, reference))

    return expand(root, ())


def alternatives(schema: Any) -> list[Json]:
    """List the forms that a value may take. {} is any form at all."""
    match schema:
        case {"anyOf": options} | {"oneOf": options} if "properties" not in schema:
            return [form for option in options for form in alternatives(option)]
        case {"type": [*kinds]}:
            return [{**schema, "type": kind} for kind in kinds]
    return [schema if isinstance(schema, dict) else {}]


def allows_null(schema: Any) -> bool:
    """Tell whether a schema names null. Anywhere else, a null means "use the default"."""
    forms = alternatives(schema)
    return any(f.get("type") == "null" or None in f.get("enum", []) for f in forms)


BARE_NUMBER = re.compile(r"[-+]?[\d.]+")  # As a date, pydantic reads it as seconds.


def as_intended(value: Any, schema: Any) -> Any:
    """Mend the slips that pydantic would refuse, or misread, anywhere in `value`."""
    forms = [form for form in alternatives(schema) if form.get("type") != "null"]
    kinds = {str(form.get("format") or form.get("type")) for form in forms}
    if isinstance(value, str) and kinds <= {"array", "object"}:
        with suppress(ValueError):  # "[1, 2]" is a list that was sent as text.
            value = pydantic_core.from_json(value)
    if isinstance(value, list):
        items = {"anyOf": [form.get("items") for form in forms]}
        return [as_intended(item, items) for item in value]
    if isinstance(value, dict):
        mended, others = {}, [form.get("additionalProperties") for form in forms]
        required = [name for form in forms for name in form.get("required", [])]
        for name, item in value.items():
            named = [f["properties"][name] for f in forms if name in f.get("properties", {})]
            field = {"anyOf": named or list(filter(None, others)) or [{}]}
            if item is not None or allows_null(field) or name in required or not named:
                mended[name] = as_intended(item, field)
        return mended
    if kinds and kinds <= {"date", "date-time"} and BARE_NUMBER.fullmatch(str(value)):
        if len(str(value)) != len("20240102"):
            raise ValueError(f"{value} is not a date. Write it like 2024-01-02 or 2024-01-02T15:30")
        return date.fromisoformat(str(value)).isoformat()
    return value


JSON_TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool}
BOUNDS = {"minimum": "ge", "exclusiveMinimum": "gt", "maximum": "le", "exclusiveMaximum": "lt"}
JSON_LIMITS = {"integer": BOUNDS, "number": BOUNDS}  # Each type's, in pydantic's words.
JSON_LIMITS["string"] = {"minLength": "min_length", "maxLength": "max_length"}
JSON_LIMITS["array"] = {"minItems": "min_length", "maxItems": "max_length"}


def schema_type(schema: Any) -> Any:
    """Turn a JSON Schema into a type. A rule that we cannot check is left out."""
    match schema:
        case {"enum": [_, *_]} | {"const": _}:
            values = schema.get("enum") or [schema["const"]]
            spelled = {str(value): value for value in values}  # So "2" can mean 2.
            respell = pydantic.BeforeValidator(lambda got: spelled.get(str(got), got))
            return Annotated[Literal[tuple(values)], respell]
        case {"properties": properties} if schema.get("type", "object") == "object":
            fields: Json = dict.fromkeys(schema.get("required", []), Any)
            for name, field in properties.items():
                kind = schema_type(field)
                fields[name] = kind if name in fields else NotRequired[kind]
            return dict_type(fields, schema.get("additionalProperties") is False)
        case {"anyOf": [_, *_]} | {"oneOf": [_, *_]} | {"type": [_, *_]}:
            return Union[tuple(map(schema_type, alternatives(schema)))]  # noqa: UP007
        case {"type": str(kind)}:
            item: Any = schema_type(schema.get("items"))
            plain = {**JSON_TYPES, "object": dict, "array": list[item], "null": None}.get(kind, Any)
            words = JSON_LIMITS.get(kind, {})
            given = [key for key in words if type(schema.get(key)) in (int, float)]
            limits = {words[key]: schema[key] for key in given}
            with suppress(KeyError, re.error):  # JavaScript's \p{L} does not compile.
                limits |= {"pattern": re.compile(schema["pattern"])} if plain is str else {}
            return Annotated[plain, pydantic.Field(**limits)] if plain else None
    return Any


def dict_type(fields: Json, closed: bool) -> Any:
    config: Any = {"extra": "forbid" if closed else "allow", "regex_engine": "python-re"}
    config |= {"coerce_numbers_to_str": True, "allow_inf_nan": False}
    return pydantic.with_config(config)(TypedDict("Arguments", fields))  # type: ignore


def run_to_the_end(result: Any) -> Any:
    """Do the work that calling an async function or a generator has only promised."""
    if inspect.iscoroutine(result):
        result = wait_for(result)
    if isinstance(result, AsyncIterator):
        result = iter(wait_for(collect(result)))
    if isinstance(result, Iterator):
        result = list(islice(result, MAX_ITEMS + 1))
        if len(result) > MAX_ITEMS:
            raise ValueError(f"the tool yields more than {MAX_ITEMS:,} items")
    return result


async def collect(items: AsyncIterator[Any]) -> list[Any]:
    """Do `list(islice(...))` for async. `anext` gives `...` when none is left."""
    found: list[Any] = []
    while len(found) <= MAX_ITEMS and (item := await anext(items, ...)) is not ...:
        found.append(item)
    return found


def as_text(result: Any) -> str:
    """Turn a result into what the model reads: text, without keys, and not too long."""
    text = result.to_csv() if hasattr(result, "to_csv") else result  # A pandas table.
    if not isinstance(text, str):
        text = pydantic_core.to_json(text, fallback=as_data).decode()
    text = shorten(hide_keys(text), MAX_RESULT_CHARS)
    return Failure(text) if isinstance(result, Failure) else text or "(no output)"


def as_data(value: Any) -> Any:
    """Return all the data of an object that JSON has no form for."""
    for method in ("to_csv", "tolist"):  # A table, or an array.
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "keys"):  # A database row.
        return dict(value)
    if any(sign in str(value) for sign in (" at 0x", "...", "…")):  # Only a part shows.
        raise TypeError(f"the tool ran, but must return text, a list or a dict, not {type(value)}")
    return str(value)


def explain(error: BaseException) -> str:
    """Say what went wrong. Each bad argument gets a phrase: "b: Field required"."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())


# ---- C. Where servers differ

# Servers refuse parts of a request that we can do without. Here is each such part, with
# the words that a refusal of it holds. `Connection.mended` says what is sent instead.
FORMAT_FIELD = r"(response|text).format"  # The second is the Responses API's name for it.
REFUSABLE = {"json_schema": FORMAT_FIELD, "json_object": FORMAT_FIELD}
REFUSABLE |= {n: n for n in ("temperature", "stream_options", "grammar", "reasoning_effort")}
# "temperature must be at most 2" is the user's slip, and not a field that is refused.
OUT_OF_RANGE = re.compile(r"range|between|m(ax|in)imum|at (most|least)|(less|greater) than")
USE_REACT = "wrap it in extras.react.react (--react)"
ADVICE = {  # What to do about any other failure, by what it says. The first match counts.
    r"HTTP 40[13]|api.key": "check the API key, and set it where you set any base URL",
    r"context(?! deadline)|too (large|long)": "send less, or use extras.context.trim",
    r"tools.*reasoning_effort|v1/responses|'none'": 'use "responses:NAME", or --react',
    r"support.*\btool|\btool.*support": USE_REACT,
    r"HTTP 404|model.*not": "check the model's name and the base URL",
    r"HTTP 4(02|29)|rate_limit": "check your quota, or try again later",
    r"timed out": "if it is only slow, use OpenAILLM(timeout=SECONDS)",
    r"connection": "check that the server is running at that address",
    r"HTTP 4(00|22)": "check the options that you gave",
}
# The reasons for a cut reply are an open set, so we list those for a whole one.
WHOLE = "stop tool_calls tool_use function_call end_turn stop_sequence eos eos_token completed"
# A model's reasoning state. Its own server wants it back; any other may refuse it.
PRIVATE = ("extra_content", "reasoning_content", "reasoning_details")
# Gemini wants that state even on another model's calls, and takes this in its place.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
FOR_CLIENT = ("timeout", "max_retries", "http_client", "default_headers", "default_query")
SECRET_HEADER = re.compile("auth|key|token|secret", re.IGNORECASE)  # "api-key"
# This machine: http://localhost:8080/v1, or http://127.0.0.1/v1
LOOPBACK = re.compile(r"(?i)\w+://([^/]*@)?(localhost|127[.\d]+|0(\.0){3}|\[::1\])([:/]|$)")
URL = re.compile(r"https?://([^/]*@)?([^/:]+|\[.+\])(:\d+)?(/\S*)?")  # http://me@host:80/v1
CHAT, OLLAMA_TOKENS = "chat/completions", 4096


class Connection:
    """The way to one server. It opens at the first request, and needs no key till then."""

    def __init__(self, model: Any, url: Any, key: Any, options: Json, api: str = CHAT):
        self.given, self.options, self.api = (model, url, key), options, api
        self.is_open = False

    @cached_property
    def extra(self) -> Model | None:
        """The model from extras/ that the name stands for, if it is one of those."""
        model, url, key = self.given
        kind, _, name = (model or read_settings().get("OPENAI_MODEL", "")).partition(":")
        if kind != "responses" and (kind != "local" or url):
            return None
        if not __package__:
            raise AgentError(f"{kind!r} needs the whole mini_agent package.")
        from .extras import local, responses

        if kind == "local":
            return partial(local.local_model(name), **self.options)
        return responses.responses(*self.given, **self.options)

    def open(self) -> Connection:
        if not self.is_open:
            self.provider, self.model, self.url, key = find_provider(*self.given)
            self.name = server_name(self.model, self.url)
            path, mark, query = self.url.partition("?")  # The SDK is slow to join these itself.
            self.address = f"{path.rstrip('/')}/{self.api}{mark}{query}"
            self.refused = ["reasoning_effort"] * self.model.startswith(("gpt-5.6", "gpt-6"))
            self.client = new_client(self.url, key, pick(self.options, *FOR_CLIENT))
            self.is_open = True
        return self

    def post(self, request: Json, respell: Function = dict) -> Any:
        """Send a request, and mend it if the server says how. Return the response.

        It is always in Chat Completions' words. `respell` puts it into another API's.
        """
        import openai

        request = {k: v for k, v in self.options.items() if k not in FOR_CLIENT} | request
        request |= request.pop("extra_body", None) or {}
        if in_scope("read_stream"):
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        for _attempt in range(len(REFUSABLE)):
            try:
                return self.send(respell(self.mended(request)), request)
            except (openai.OpenAIError, CancelledError, json.JSONDecodeError) as error:
                why = describe(error)
            if "tool_use_failed" in why or "json_validate_failed" in why:
                trace("retry", why)  # Groq reports the model's own bad reply this way.
                complaint = {"role": "user", "content": f"Error: {why}"}
                request["messages"] = [*request["messages"], complaint]
            elif not self.learn(why, request):
                break
        self.is_open = False  # The next call reads the settings, so a corrected key works.
        advice = next((ADVICE[sign] for sign in ADVICE if re.search(sign, why, re.I)), "try again")
        raise AgentError(f"{self.name} failed ({why:.600}); {advice}.")

    def mended(self, request: Json, *also_refused: str) -> Json:
        """Return the request without the parts that this server refuses."""
        body = dict(request)
        for part in (*self.refused, *also_refused):
            if part == "reasoning_effort":  # Some take tools only if they do not reason.
                if body.get("tools") and self.api == CHAT:
                    body.setdefault(part, "none")
            elif part == (body.get("response_format") or {}).get("type"):
                body["response_format"] = {"type": "json_object"} if part == "json_schema" else None
            else:
                body[part] = None
        return {name: body[name] for name in body if body[name] not in (None, [])}

    def learn(self, why: str, request: Json) -> bool:
        """Give up the part that a refusal points to, if there is one, and say so."""
        users_slip = "temperature" in why and OUT_OF_RANGE.search(why)
        mendable = why.startswith(("HTTP 400", "HTTP 422")) and not users_slip
        for part, words in REFUSABLE.items() if mendable else ():
            if re.search(words, why) and self.mended(request, part) != self.mended(request):
                notice(f"{self.name} refused a request ({why:.200}), so {part} is off now.")
                self.refused.append(part)
                return True
        return False

    def send(self, body: Json, request: Json) -> Any:
        import openai

        headers, query = body.pop("extra_headers", {}), body.pop("extra_query", {})
        for name, value in (self.options.get("default_headers", {}) | headers).items():
            if SECRET_HEADER.search(name):
                learn_key(str(value).removeprefix("Bearer "))
        unwanted = {f"X-Stainless-{n}": openai.omit for n in ("Retry-Count", "Read-Timeout")}
        for watch in in_scope("watchers", ()):
            watch(body, self)
        try:
            data = pydantic_core.to_json(body)  # Three times as fast as json.dumps.
        except ValueError:  # Half an emoji in one message would fail every request.
            data = json.dumps(body, ensure_ascii=False).encode(errors="replace")
        # client.chat.completions.create() calls this too, but here all is plain JSON.
        how = {"headers": unwanted | headers, "params": query}
        post = partial(self.client.post, self.address, content=data, cast_to=str, options=how)
        if read_stream := in_scope("read_stream"):
            chunks = post(stream=True, stream_cls=openai.Stream[object])
            response = read_stream(chunks, request, self.api)
        else:
            response = json.loads(post())
        fields = response if isinstance(response, dict) else {}
        if not fields.get("choices") and fields.get("status") in (None, "failed"):
            raise openai.OpenAIError(f"no reply in the response: {cause_of(response)}")
        if self.provider == "ollama":
            self.refuse_if_ollama_cut(request)
        return response

    def refuse_if_ollama_cut(self, request: Json) -> None:
        """Ollama drops what does not fit, even the question, and answers regardless."""
        needed, room = estimate(pick(request, "messages", "tools")), OLLAMA_TOKENS
        with suppress(Exception):  # It lists the models that it is running.
            address = self.url.rstrip("/").removesuffix("/v1") + "/api/ps"
            running = self.client.get(address, cast_to=object)["models"]
            sizes = {each["name"]: each["context_length"] for each in running}
            room = sizes.get(self.model) or sizes.get(f"{self.model}:latest") or room
        if needed > room and not self.model.endswith("cloud"):
            loss = f"Ollama has a context of {room:,} tokens, and drops the rest of {needed:,}."
            raise AgentError(f"{loss} Set OLLAMA_CONTEXT_LENGTH, or use extras.context.trim.")


def new_client(url: str, key: str, options: Json) -> Any:
    """Return an `openai` client that tells this server only what it should know."""
    import openai  # Here, not at the top, because it takes half a second.

    usual: Json = {"timeout": 120, "on_retry": stop_on_timeout}
    if LOOPBACK.match(url):  # A proxy would look for the model on its own machine.
        usual["http_client"] = openai.DefaultHttpxClient(trust_env=False)
    client = openai.OpenAI(base_url=url, api_key=key or "none", **usual | options)
    # The SDK describes your machine, and sends your OpenAI headers to any server at all.
    at_openai = url.rstrip("/") == PROVIDERS["openai"][0]
    added = client.default_headers.keys() - {"Accept", "Content-Type", "User-Agent"}
    headers = {name: openai.omit for name in added if "Stainless" in name or not at_openai}
    given = ({} if at_openai else client.auth_headers) | options.get("default_headers", {})
    return client.copy(default_headers=headers | given)


def server_name(model: str, url: str) -> str:
    """Name a model and its address, without any password or query in the URL."""
    return model + URL.sub(r" at \2\3\4", url).partition("?")[0]


def outgoing(messages: list[Message], server: Connection) -> list[Message]:
    """Copy the messages without our own notes, or what this server would refuse."""
    sent, ours = [], False  # `ours`: this server wrote the latest assistant message.
    for message in messages:
        role, content = message["role"], message.get("content")
        out = {"role": role} if content is None else {"role": role, "content": content}
        if role == "tool":
            call_id = message["tool_call_id"]
            out["tool_call_id"] = call_id if ours else portable_id(call_id)
        elif role == "assistant":
            ours = message.get("server") == server.name
            if calls := message.get("tool_calls"):
                out["tool_calls"] = [outgoing_call(call, ours, server) for call in calls]
            if server.provider == "deepseek":  # It wants this on any model's replies.
                out["reasoning_content"] = ""
            if ours and not message.keys().isdisjoint(PRIVATE):
                out |= pick(message, *PRIVATE)
        sent.append(out)
    return sent


def outgoing_call(call: Json, ours: bool, server: Connection) -> Json:
    if json_object(call["function"]["arguments"]) is None:  # Some servers fail on that.
        call = {**call, "function": {**call["function"], "arguments": "{}"}}
    if ours:
        return call
    call = {"id": portable_id(call["id"]), "type": "function", **pick(call, "function")}
    return {**call, "extra_content": UNSIGNED} if server.provider == "gemini" else call


def incoming(response: Json, server: Connection) -> Message:
    """Turn a response into a message. Only a whole reply gets through."""
    choice = (response.get("choices") or [{}])[0] or {}
    message = choice.get("message") or {}
    if refusal := message.get("refusal"):
        raise BadReply(hide_keys(f"{server.name} refused: {refusal}"))
    for reason in (choice.get("finish_reason"), choice.get("native_finish_reason")):
        if reason and str(reason).lower() not in WHOLE.split():
            why = f"{reason} {cause_of(choice.get('error'))}".strip()
            raise BadReply(hide_keys(f"{server.name} was cut off ({why}); ask for less."))
    reply: Message = {"content": text_of(message.get("content")) or None}
    reply |= pick(message, "tool_calls", "reasoning", *PRIVATE) | pick(choice, "logprobs")
    reply |= pick(response, "model", "usage")
    return usual_shape(reply | {"provider": server.provider, "server": server.name})


def describe(error: Exception) -> str:
    """Put a failed request in one line: "HTTP 401: Incorrect API key"."""
    body = getattr(error, "body", None) or getattr(error, "doc", None)  # Doc: not JSON.
    status = f"HTTP {error.status_code}: " if hasattr(error, "status_code") else ""
    return " ".join(hide_keys(status + (cause_of(body) or str(error))).split()).rstrip(".")


def cause_of(body: Any) -> str:
    """Collect the explanation from an error body. Each provider nests it its own way."""
    if isinstance(body, dict):
        keys = ("error", "message", "param", "detail", "metadata", "raw", "loc", "msg")
        body = list(pick(body, *keys, "code").values())
    if isinstance(body, list):
        return " ".join(filter(None, map(cause_of, body)))
    return str(body or "")


def stop_on_timeout(retry: Any) -> None:
    """Let the SDK retry a passing fault, but not triple the wait for a silent server."""
    if retry.reason == "timeout":
        raise CancelledError("Request timed out.")  # It would swallow an ordinary error.
    trace("retry", f"the request failed ({retry.reason}), so it is sent again")


def portable_id(call_id: str) -> str:
    """Respell an id as nine letters and digits, the one form that all providers take."""
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def text_of(content: Any) -> str:
    """Return a reply's text, which can come as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def estimate(value: Any) -> int:
    """Guess a token count, on the high side: three bytes a token, or one digit."""
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    others = len(data.translate(None, b"0123456789"))
    return math.ceil(others / 3) + len(data) - others


# ---- D. The tools' guards

MAX_EXPRESSION_CHARS, MAX_DIGITS = 1000, 1000
SYMBOLS = {"^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi", "$": "", "#": "?"}
BARE_ROOT = re.compile(r"√ ?([\d.]+)")  # √16
PERCENT_OF = re.compile(r"(^|\(|[\d)] ?[-+] ?)([\d.]+) ?% ?(\*(?!\*)|of)")  # 15% of 80
PLAIN_NUMBER = re.compile(r"[\d_.]+([eE][-+]?\d{1,3})?")  # 19.99 or 1e6, but not 0x1F
# Python would give each of the next three a value, and it might not be the one meant.
THOUSANDS = r"\d,\d{3}\b"  # max(1,500)
LOOSE_PERCENT = r"\d%(?!\d)|% ?[-+] "  # 50% - 10
# 2024-10-15, or 15/10/24
DATE = r"(?<![\d.])((19|20)\d\d([-/])\d\d?\3\d\d?|\d\d?([-/])\d\d?\4(19|20)?\d\d)\b(?!\.)"
AMBIGUOUS = {
    THOUSANDS: "ambiguous comma; write 1500 for one number, or 1, 500 for two",
    LOOSE_PERCENT: "% means remainder; write 15% as 0.15",
    DATE: "that looks like a date, and I do none; in a sum, put spaces around each sign",
}


def as_python(expression: str) -> str:
    """Respell arithmetic as people write it, and refuse what could mean two things."""
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ValueError(f"the expression is longer than {MAX_EXPRESSION_CHARS} characters")
    text = " ".join(expression.translate(str.maketrans(SYMBOLS)).split())
    text = BARE_ROOT.sub(r"√(\1)", text).replace("√", "sqrt")
    text = PERCENT_OF.sub(r"\1\2 / 100 *", text)
    for pattern, advice in AMBIGUOUS.items():
        if re.search(pattern, text):
            raise ValueError(advice)
    return text


def exact_number(node: ast.expr, text: str) -> Any:
    written = str(ast.get_source_segment(text, node))
    if not PLAIN_NUMBER.fullmatch(written):
        raise ValueError(f"{written} is too large, too small or not a decimal number")
    return apply(Fraction, Decimal(written))


def round_half_up(number: Any, digits: int = 0) -> Any:
    """Round as at school. Python's own round(2.5) is 2."""
    scale, sign = Fraction(10) ** digits, -1 if number < 0 else 1
    return sign * math.floor(abs(number) * scale + Fraction(1, 2)) / scale


def power(base: Any, exponent: Any) -> Any:
    """Be exact, except for a root or for as many digits as 1.0001 ** 36500 has."""
    digits = abs(exponent) * math.log10(max(map(abs, base.as_integer_ratio())))
    if not base or (exponent % 1 == 0 and digits <= MAX_DIGITS):
        return (Fraction(1) * base) ** exponent
    wide = Context(prec=50, traps=[])  # In floats, 1000 ** (1/3) is 9.999999999999998.
    pair = [wide.divide(*number.as_integer_ratio()) for number in (base, exponent)]
    if not (value := float(wide.power(*pair))):
        raise ValueError("the result is too small")
    return value


OPERATORS: dict[type, Function] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: power,
    ast.Div: lambda a, b: Fraction(1) * a / b, ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod, ast.UAdd: operator.pos, ast.USub: operator.neg,
}  # fmt: skip
MATH = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh "
MATH += "degrees radians hypot floor ceil gcd factorial"
FUNCTIONS: dict[str, Function] = {name: getattr(math, name) for name in MATH.split()}
FUNCTIONS |= {"abs": abs, "round": round_half_up, "min": min, "max": max, "pow": power}
IN_WORDS: Any = {ZeroDivisionError: "division by zero", OverflowError: "it is too large"}
# These jump, so a float's last digit could cost a whole 1. They get it as it is shown.
JUMPS = (math.floor, math.ceil, round_half_up, operator.floordiv, operator.mod)


def apply(function: Function, *numbers: Any) -> Any:
    """Do one operation. Two could run for hours, so their size is judged beforehand."""
    numbers = tuple(map(as_shown, numbers)) if function in JUMPS else numbers
    sizes = {math.factorial: numbers[:1], round_half_up: numbers[1:]}.get(function, ())
    value = math.inf if any(abs(n) > MAX_DIGITS for n in sizes) else function(*numbers)
    if not abs(value) < 10**MAX_DIGITS:
        raise ValueError(f"the result is {'not a real number' if value != value else 'too large'}")
    return int(value) if isinstance(value, Fraction) and value % 1 == 0 else value


def as_shown(number: Any) -> Any:
    """A float's 16th digit is noise: log(1000, 10) is 2.9999999999999996, and means 3."""
    return apply(Fraction, f"{number:.15g}") if isinstance(number, float) else number


def format_number(value: Any) -> str:
    """Write a number in full if it ends within 50 digits, else to 15 digits."""
    if isinstance(value, Fraction):
        exact = (context := Context(prec=50)).divide(*value.as_integer_ratio())
        if not context.flags[Inexact]:
            return f"{exact:f}"
        return f"{float(value) if 1e-300 < abs(value) < 1e300 else exact:.15g}"
    return str(value) if isinstance(value, int) else f"{value + 0:.15g}"


PAGE_CHARS = 16_000
# .git, prod.env, server.pem, id_rsa
OFF_LIMITS = re.compile(r"(?i)\..*|.*\.(env|pem|key|p12|pfx|ppk)|id_(rsa|dsa|ecdsa|ed25519)")
NETWORK_PATH = re.compile(r"[\\/]([\\/]|\?\?)")  # \\host\share: Windows logs in to look.
ENCODING_ADVICE = 'If it is text, try encoding="cp1252" (Excel) or "utf-16" (PowerShell).'


def allowed_path(filepath: str, folder: Path) -> Path:
    """Follow links and "..", so that we judge the real target. Return it, or raise."""
    if not NETWORK_PATH.match(filepath) and may_read(folder / filepath, folder):
        return (folder / filepath).resolve()
    raise PermissionError("it is hidden, a key file, or outside the allowed folder.")


def may_read(path: Path, folder: Path) -> bool:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(folder) or (path != real and OFF_LIMITS.fullmatch(path.name)):
        return False
    return not any(map(OFF_LIMITS.fullmatch, real.relative_to(folder).parts))


def list_folder(path: Path, folder: Path) -> Iterator[str]:
    for entry in sorted(path.iterdir()):
        if may_read(entry, folder) and (entry.is_file() or entry.is_dir()):
            yield entry.relative_to(folder).as_posix() + "/" * entry.is_dir() + "\n"


def lines_of(file: Any) -> Iterator[str]:
    """Yield a file's lines. One that is longer than a page counts as several."""
    rest = file.readline(2 * PAGE_CHARS).removeprefix("\ufeff")  # Windows puts that first.
    while rest:
        if "\0" in rest:  # Valid UTF-8, but what binary files and UTF-16 are full of.
            raise UnicodeError
        rest = hide_keys(rest) if len(rest) > PAGE_CHARS else rest  # Never cut a key in two.
        yield rest[:PAGE_CHARS]
        rest = rest[PAGE_CHARS:]
        rest += "" if rest.endswith("\n") else file.readline(2 * PAGE_CHARS - len(rest))


def page(lines: Iterator[str], start_line: int) -> str:
    """Return as many whole lines as fit a page, and say how to get the next."""
    text, first = "", max(start_line, 1)
    for number, line in enumerate(islice(lines, first - 1, None), first):
        if text and len(text) + len(line) > PAGE_CHARS:
            return f"{text}\n[There is more. Call again with start_line={number}.]"
        text += line
    if not text and first > 1:
        raise ValueError(f"it has fewer than {first} lines.")
    return text


def suggest_files(wanted: str, folder: Path) -> str:
    """Name the files most like the one asked for, so that the next try can work."""
    depths = ("[!.]*", "[!.]*/*", "[!.]*/[!.]*/*")  # Not into .git, which is full of files.
    paths = filter(os.path.isfile, islice(chain(*map(folder.glob, depths)), 2000))
    readable = [p.relative_to(folder).as_posix() for p in paths if may_read(p, folder)]
    closest = difflib.get_close_matches(wanted[:200], readable, n=8, cutoff=0)
    return f"Files you can read include: {', '.join(closest) or '(none)'}"


# A thread that a tool starts has no Scope, so we cannot tell whose call it reads for.
# To be safe, `run_together` marks every call during which this count has moved.
stray_reads = 0


def mark_as_from_file() -> None:
    global stray_reads
    stray_reads += not in_scope("results")
    for result in in_scope("results", ()):
        result["from_file"] = True


def has_read_a_file(agent: MiniAgent | None) -> bool:
    """Tell whether a guarded model had seen a file when it wrote its latest reply."""
    messages = agent.messages if agent and agent.ask_before_search else []
    # Going backwards, skip the results of that reply: the model has not seen them yet.
    seen = list(dropwhile(lambda message: message["role"] != "assistant", reversed(messages)))
    # A stored conversation may lack the field, so the reader's name counts as well.
    calls = [call for message in seen for call in message.get("tool_calls") or []]
    reads = {call["id"] for call in calls if call["function"]["name"] == "read_local_file"}
    by_name = any(each.get("tool_call_id") in reads and not has_failed(each) for each in seen)
    return by_name or any("from_file" in message for message in seen)


def ask_permission(name: str, arguments: Json, preview: str = "") -> Failure | None:
    """Ask the person, in their agent's way. For a no, return what the model is told."""
    ask = getattr(in_scope("agent"), "ask_person", None) or in_scope("ask_person", ask_in_terminal)
    verdict = in_scope("approved") == (name, arguments) or ask(name, arguments, preview)
    return None if verdict is True else denial(verdict)


def ask_in_terminal(name: str, arguments: Json, preview: str) -> bool | str:
    """Return True, or False, or the reason for a no. It works in a notebook too."""
    shown = pydantic_core.to_json(arguments, fallback=str).decode()
    print(printable(f"{preview}The agent wants to run {name} {shown}"), flush=True)
    try:
        answer = input("Allow it? [y]es, [n]o, or type why not: ").strip()
    except (EOFError, OSError, RuntimeError, ValueError):  # No terminal, for one.
        print()
        return "nobody was there to approve it."
    plain = {"y": True, "yes": True, "n": False, "no": False, "": False}
    return plain.get(answer.lower(), answer)


def denial(verdict: bool | str) -> Failure:
    reason = f" The reason: {verdict}" if verdict and isinstance(verdict, str) else ""
    return Failure(f"Denied: the user did not allow this call, so it did not run.{reason}")


SEARCH_SECONDS, MAX_SEARCH_RESULTS = 15, 10


def search_engines(query: str, most: int) -> list[Json]:
    """Return at least one hit, or raise."""
    import ddgs  # Slow to import, and most runs never search.

    search = in_thread(lambda: ddgs.DDGS().text(query, max_results=most))
    return list(search.result(SEARCH_SECONDS))  # Its own limit is for each request.


# ---- E. Settings and keys

KNOWN_KEYS: set[str] = set()
# Stand-ins such as "anything" or "not-needed". To hide those would change ordinary text.
PLACEHOLDER = r".{,7}|(?!sk-)[A-Z]?[a-z]{1,12}([- ][a-z]{1,12})?|[A-Z]{,12}|\d{,12}"
# Libraries read these from the environment themselves. None says where a key goes.
EXPORTED = r"HF_(HOME|TOKEN|HUB_OFFLINE)|OPENAI_(LOG|ORG_ID|PROJECT_ID|CUSTOM_HEADERS)"


def read_settings() -> ChainMap[str, str]:
    """Read the environment, and the nearest .env, afresh each time.

    A ChainMap looks a name up in each of its `.maps` in turn, so the environment wins.
    In a file that names a server, ${NAME} stays as it is, or it could copy out a key.
    """
    path = dotenv.find_dotenv(usecwd=True)
    try:
        values = dotenv.dotenv_values(path, interpolate=False)
        values = values if values.get("OPENAI_BASE_URL") else dotenv.dotenv_values(path)
    except UnicodeError:
        raise AgentError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    shell = {name: text.strip() for name, text in os.environ.items() if text.strip()}
    file = {name: text.strip() for name, text in values.items() if text and text.strip()}
    os.environ.update(pick(file, *(n for n in file.keys() - shell if re.fullmatch(EXPORTED, n))))
    for name, value in [*shell.items(), *file.items()]:
        if name.endswith(("_API_KEY", "HF_TOKEN")):
            learn_key(value)
    return ChainMap(shell, file)


def find_provider(model: Any, base_url: Any = None, api_key: Any = None) -> tuple[str, ...]:
    """Return (provider, model, URL, key). Any of the arguments can be None."""
    found = read_settings()
    named, model = model or base_url, model or found.get("OPENAI_MODEL", "")
    model = "" if model == "responses" else model.removeprefix("responses:")
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS:
        # A bare name is OpenAI's. If nothing was chosen, the first key that is set decides.
        keyed = [each for each in PROVIDERS if f"{each.upper()}_API_KEY" in found]
        chosen = model or base_url or api_key or "OPENAI_BASE_URL" in found
        provider, name = keyed[0] if keyed and not chosen else "openai", model
    if api_key and not named and provider != "openai":
        raise AgentError(f"Whose is this api_key? Name the model: the setting is {model!r}.")
    home, default_name = PROVIDERS[provider]
    url = base_url or (provider == "openai" and found.get("OPENAI_BASE_URL")) or home
    if not URL.fullmatch(url):
        raise AgentError("The base URL must look like http://localhost:8080/v1.")
    key = api_key or key_for(provider, url, found)
    if not key and url == home and provider != "ollama":
        how = f"set {provider.upper()}_API_KEY in the environment or in .env"
        raise AgentError(f'No API key: {how}, name another provider, or use model="local".')
    if not (key.isascii() and key.isprintable()):
        raise AgentError("The API key has a character that no key has. Copy it again.")
    learn_key(key)
    return provider, name or default_name, url, key


def key_for(provider: str, url: str, settings: ChainMap[str, str]) -> str:
    """A key goes to its provider's own address, or to one set in the same place as it.

    Otherwise a .env in a downloaded folder could send your shell's key to its server.
    """
    home = PROVIDERS[provider][0]
    for source in settings.maps:
        beside = source.get("OPENAI_BASE_URL", "") if provider == "openai" else ""
        allowed = url.rstrip("/") in (home.rstrip("/"), beside.rstrip("/"))
        if allowed and (key := source.get(f"{provider.upper()}_API_KEY")):
            return key
    return ""


def learn_key(key: str) -> None:
    if not re.fullmatch(PLACEHOLDER, key):
        KNOWN_KEYS.add(key)


def hide_keys(text: str) -> str:
    for key in sorted(KNOWN_KEYS, key=len, reverse=True):
        text = text.replace(key, "[key hidden]")
    return text


# ---- F. Display, and small helpers

# Control codes, which a terminal would obey, and marks that reverse the text.
UNSAFE = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def pick(source: Json, *keys: str) -> Json:
    """Copy those of `keys` that have a value."""
    return {key: source[key] for key in keys if source.get(key) is not None}


def json_object(text: str) -> Json | None:
    """Return the dict that `text` spells, or None if it is anything else."""
    with suppress(ValueError, TypeError):
        if isinstance(value := pydantic_core.from_json(text, allow_inf_nan=False), dict):
            return value
    return None


def shorten(text: str, limit: int) -> str:
    note = f"[Cut: only the first {limit:,} of {len(text):,} characters are shown.]"
    return text if len(text) <= limit else f"{text[:limit]}\n{note}"


def total_usage(messages: Iterable[Message]) -> dict[str, int]:
    usages = [message.get("usage") or {} for message in messages]
    kinds = ("prompt_tokens", "completion_tokens", "total_tokens")
    return {kind: sum(usage.get(kind) or 0 for usage in usages) for kind in kinds}


def has_failed(result: Message) -> bool:
    return isinstance(result.get("content"), Failure)


def thought_of(reply: Message) -> str:
    """Return what the model said on the way to a call or an answer."""
    remark = reply.get("content") if reply.get("tool_calls") else None
    parts = [reply.get("reasoning") or reply.get("reasoning_content"), remark]
    return "\n".join(part.strip() for part in parts if part and part.strip())


def tools_used(turn: list[Message]) -> str:
    """Say what really ran on the way to an answer. A model may claim more than it did."""
    failed = {each["tool_call_id"]: " (failed)" for each in turn if has_failed(each)}
    calls = [call for message in turn for call in message.get("tool_calls") or []]
    names = [call["function"]["name"] + failed.get(call["id"], "") for call in calls]
    return f"tools run in this turn: {', '.join(names) or 'none'}"


def printable(text: str) -> str:
    """Make text safe to show: no keys, and no control codes."""
    return UNSAFE.sub(lambda found: ascii(found[0])[1:-1], hide_keys(text))


def notice(text: str) -> None:
    """Tell the person something that the answer would hide, even with the trace off."""
    in_scope("stop_ticking", bool)()
    print(printable(text), file=sys.stderr, flush=True)


def trace(label: str, text: str, agent: MiniAgent | None = None) -> bool:
    """Print one event if the agent at work is verbose, and return whether it did."""
    if not (text and (agent := agent or in_scope("agent")) and agent.verbose):
        return False
    line = labelled(label, text) + "\n"
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        colour = {"thought": 35, "call": 33, "result": 32}.get(label, 36)
        line = f"\033[{colour}m" + line.replace("|", "|\033[0m", 1)
    encoding = sys.stdout.encoding or "utf-8"  # A Windows pipe lacks some characters.
    print(line.encode(encoding, "replace").decode(encoding), end="", flush=True)
    return True


def labelled(label: str, text: str) -> str:
    text = printable(text).strip()
    text = text if len(text) <= 500 else f"{text[:500]} ..."
    return f"{label:>7} | {text}".replace("\n", "\n        | ")


def in_notebook() -> bool:
    return type(sys.stdout).__module__.startswith("ipykernel")


def with_stopwatch(agent: MiniAgent, ask: Function) -> Any:
    """Call the model. Count the seconds on screen, so that slow can be told from hung."""

    def tick() -> None:  # "\r" goes back to the start of the line, to write over it.
        while not done.wait(1):
            print(f"   loop | waiting {time.monotonic() - start:.0f} s", end="\r", flush=True)

    done, start = threading.Event(), time.monotonic()
    try:
        if agent.verbose and (sys.stdout.isatty() or in_notebook()):
            threading.Thread(target=tick, daemon=True).start()
        reply = scoped(agent=agent, stop_ticking=done.set).run(ask)
    finally:
        done.set()
    sent, seconds = len(agent.messages), time.monotonic() - start
    trace("loop", f"sent {sent} messages, and got a reply in {seconds:.1f} s", agent)
    return reply


def transcript(messages: list[Message]) -> Iterator[tuple[str, str]]:
    """Yield a conversation as (label, text), with each result under its call."""
    results = {message.get("tool_call_id"): message for message in messages}
    for at, message in enumerate(messages):
        yield from message.get("notes", [])
        yield "thought", thought_of(message)
        for call in message.get("tool_calls") or []:
            result = results.get(call["id"], {"content": "(not run yet)"})
            yield "call", "{name} {arguments}".format(**call["function"])
            yield "error" if has_failed(result) else "result", text_of(result["content"])
        if message["role"] != "tool" and not message.get("tool_calls"):
            yield message["role"], text_of(message.get("content"))
        if is_answer(message):
            yield "", tools_used(current_turn(messages[: at + 1]))


def html_rows(rows: Iterable[tuple[str, str]]) -> str:
    """Draw (label, text) pairs. Their colours suit a light page and a dark one."""
    colours = {"user": "#38f", "call": "#d90", "result": "#2a6", "error": "#e44"}
    drawn = ""
    for label, text in ((label, printable(text)) for label, text in rows if text):
        body = html.escape(text)
        if len(text) > 400 or text.count("\n") > 8:
            summary = html.escape(" ".join(text[:80].split()))
            body = f"<details><summary>{summary} ...</summary>{body}</details>"
        edge = f"border-left:4px solid {colours.get(label, '#888')}"
        drawn += f'<div style="display:flex;margin:3px 0;{edge}">'
        drawn += f'<b style="flex:0 0 6em;padding-left:.6em">{html.escape(label)}</b>'
        drawn += f'<div style="white-space:pre-wrap;overflow-wrap:anywhere">{body}</div></div>'
    # These classes stop Jupyter from typesetting "$60 and $40" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{drawn}</div>'
