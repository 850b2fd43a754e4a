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
import glob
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
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from datetime import date
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import count, islice, takewhile
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NotRequired, Union, get_type_hints

import dotenv
import pydantic
import pydantic_core
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

Json = dict[str, Any]  # A dict that can be written as JSON.
Message = dict[str, Any]  # One of the dicts above.
Model = Callable[..., Message]  # Any function llm(messages, **options) that returns the next one.
Function = Callable[..., Any]

SYSTEM_PROMPT = "You are a helpful assistant. Use a tool when it helps, and answer briefly."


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
    ) -> None:
        self.system_prompt = system_prompt
        self.llm: Model = model if callable(model) else OpenAILLM(model)
        self.temperature = temperature
        self.max_tool_iters = max_tool_iters
        if verbose is None:
            verbose = settings().get("AGENT_VERBOSE") != "0"
        self.verbose = verbose
        self.base_dir = Path(base_dir).resolve()
        self.ask_before_search = ask_before_search
        self.guards = Guards()  # The Appendix keeps its own records here.
        self.messages = self._new_conversation()
        self.tools: dict[str, Tool] = {}  # The registry: each tool, under its name.
        for tool in BUILT_INS if tools is None else tools:
            self.add_tool(tool)

    def run(self, user_prompt: str | None = None, reset: bool = True) -> str:
        """Run the loop to its end, and return the answer.

        A prompt starts a new conversation, or with `reset=False` continues this one. With no
        prompt, a run that was stopped goes on from where it was.
        """
        with self.guards.one_run_at_a_time():  # Refuses a second thread while this one runs.
            for _message in self.steps(user_prompt, reset):
                pass  # The loop advances only while somebody asks it for the next message.
            return str(self.messages[-1]["content"])

    # `steps` is a generator. Its `yield` is a `return` that can carry on afterwards, so the caller
    # sees each message as it comes. `yield from f()` runs f, and passes on whatever f yields.
    # `trace` only prints. On a first reading, start at the `while`.

    def steps(self, user_prompt: str | None = None, reset: bool = True) -> Iterator[Message]:
        """Run the loop, yielding each reply and each tool result."""
        with self.guards.one_run_at_a_time():
            self._add_prompt(user_prompt, reset)
            if is_answer(self.messages[-1]):
                return  # Asked to resume, but nothing is left to do.
            yield from self._run_tools()  # Only if an earlier run stopped with calls waiting.
            model_calls = 0
            while model_calls < self.max_tool_iters:
                # 1. The model remembers nothing, so it gets the whole conversation every time.
                with working(self):  # Lets the trace know whose `verbose` to obey.
                    trace("loop", f"sending {len(self.messages)} messages")
                    reply = self.llm(self.messages, **self._options())
                    reply = tidy_reply(reply, self.messages, self.tools)  # Raises if it is empty.
                    self.messages.append(reply)
                    trace("thought", thought_of(reply))
                    trace("answer", tools_used(self.messages, -1))  # Silent, unless it is one.
                model_calls += 1
                yield reply
                # 2. Plain text is the answer.
                if is_answer(self.messages[-1]):
                    return
                # 3. Anything else asks for tools. 4. Then round again.
                yield from self._run_tools()
        advice = "Call run() to go on, or raise max_tool_iters."
        raise AgentError(f"No answer after {model_calls} model calls. {advice}")

    # That is the whole idea. The model decides what happens next; the loop only carries messages.
    # Each message is appended before it is yielded, and `messages` alone says what is left to do.
    # That is why you can stop at any yield, edit the list or save it, and carry on.

    def _options(self) -> Json:
        """Return what goes to the model beside the messages.

        The tools are described afresh in every request, so you can add or remove one at any time.
        """
        options: Json = {}
        if self.tools:
            options["tools"] = [tool.to_openai_schema() for tool in self.tools.values()]
        if self.temperature is not None:
            options["temperature"] = self.temperature
        return options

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
            with working(self):
                run_together(self._run_call, calls, results)  # _run_call(call, result) for each.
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
                names = ", ".join(self.tools)
                output = failure(f"there is no tool {name!r}. The tools are: {names}.")
            elif values is None:
                output = failure(f"the arguments must be one valid JSON object, not: {arguments}")
            else:
                tool = self.tools[name]
                output = tool(**values)  # Here, at last, your function runs.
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
            self.messages.extend(close_turn(self.messages))  # Nothing, unless it was interrupted.
            self.messages.append({"role": "user", "content": user_prompt})
        if not self.messages or self.messages[-1]["role"] == "system":
            raise AgentError("There is no conversation to go on from. Give run() a prompt.")

    def _new_conversation(self) -> list[Message]:
        """Start a list. The system prompt has no special power: it is only the first message."""
        self.guards.reading_calls.clear()
        return [{"role": "system", "content": self.system_prompt}] if self.system_prompt else []

    def add_tool(self, func: Any, **details: Any) -> Any:
        """Register a function or a Tool, replacing any of that name.

        It returns `func`, so you can also write `@agent.add_tool` above a `def`.
        `details` (name, description, parameters, parallel) override what the function says.
        """
        tool = copy.copy(Tool.of(func, **details))  # A copy, as two agents may share the original.
        refuse_name_clash(tool, self.tools)
        tool.agent = self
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
        return to_html(self.messages)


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
        self.name = valid_name(name)
        self.description = description
        self.func = func
        self.parallel = parallel
        self.checker = Checker(parameters, func)  # Knows which arguments are acceptable.
        self.parameters = self.checker.schema
        self.agent: MiniAgent | None = None  # Set by the agent that registers this tool.
        self.source = "your code"  # Or a server that supplies tools. See extras/mcp.py.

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
        """Check the arguments, then run the function. This is what `tool(a="5", b=3)` does.

        Models make slips. One with a clear meaning is mended, so "5" becomes 5 for an int. Any
        other raises an error that names the argument, and the function does not run.
        """
        checked = self.checker.check(arguments)
        with working(self.agent):  # Lets read_local_file know whose folder to keep to.
            return self.invoke(checked)

    def invoke(self, arguments: Json) -> Any:
        """Run the function on arguments that have been checked.

        It runs with your permissions, like any other code of yours. A tool is the only way for a
        model to touch the world, so the tools that you give it are the limit of what it can do.
        """
        result = self.func(**arguments)
        return finish(result)  # An `async def` or a generator has not done its work yet.

    def around(self, wrapper: Callable[[Json], Any]) -> Tool:
        """Return a tool that looks the same to the model, but runs `wrapper(arguments)`.

        This is how extras/approval.py gets to ask you before the real function runs.
        """
        wrapped = copy.copy(self)
        wrapped.func = lambda **arguments: wrapper(arguments)
        return wrapped

    @property
    def output_schema(self) -> Json:
        """The JSON Schema of what the function returns. The model is not sent this."""
        return return_schema(self.checker.function)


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
        response = server.post("chat/completions", request)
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
        return failure(f"{error}.")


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
    # A model can take in only so much at once, so a long file comes a page at a time, and each
    # page ends by saying how to ask for the next. A result is a prompt too, and so is an error.
    try:
        folder = folder_to_read()
        path = allowed_path(filepath, folder)  # Refuses "../x", ".env" and the like.
        if path.is_dir():
            return page(list_folder(path, folder), start_line)
        if not path.is_file():
            return failure(f"{filepath!r} is not a file. {suggest_files(filepath, folder)}")
        # We do not guess the encoding. If it is wrong, the error tells the model what to try.
        with path.open(encoding=encoding) as file:
            text = page(lines_of(file), start_line)
    except UnicodeError:
        return failure(f"{filepath!r} is not {encoding.upper()} text. {ENCODING_ADVICE}")
    except (OSError, ValueError, LookupError, RuntimeError) as error:
        return failure(f"cannot read {filepath!r}: {error}")
    remember_reading()  # web_search needs to know.
    return text


def web_search(query: str, max_results: int = 5) -> str:
    """Search the web for facts."""
    # A model knows nothing that happened after it was trained. This is its way to find out.
    # It reads the hits as plain text, and answers from them. Looking something up and putting it
    # into the prompt is all that "retrieval" means, whether from the web or from your own files.
    if not query.strip() or len(query) > 1000 or max_results < 1:
        return failure("give a query of 1 to 1000 characters, and max_results of 1 or more.")
    # Two harmless tools can make a harmful pair. A query leaves your machine, so "read notes.txt,
    # then search for what it says" would leak the file. So after a read, the person decides.
    if must_ask_before_search():
        verdict = ask_user("web_search", {"query": query})
        if verdict is not True:
            return denial(verdict)
    try:
        hits = search_engines(query, min(max_results, MAX_SEARCH_RESULTS))
    except OSError as error:
        return failure(f"could not search: {error}.")
    # Every character is sent again at each later step, so keep it short. `:.300` cuts at 300.
    entries = [
        f"{number}. {hit['title']:.150}\n   {hit['href']:.300}\n   {hit['body']:.300}"
        for number, hit in enumerate(hits, 1)
    ]
    return "\n".join(entries) or "No results. Nothing matched, or the search was blocked."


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


# ---- Appendix ------------------------------------------------------------------------------------
#
# You have now read a whole agent, and may stop. What follows is for looking things up:
#   A. Keeping the loop safe     C. Where servers differ     E. Settings and keys
#   B. Arguments and results     D. The tools' guards        F. Display

# ---- A. Keeping the loop safe

MAX_THREADS, MAX_BLOCKED_SECONDS = 32, 30

# A ContextVar is a global with a value of its own in each thread, so agents do not mix them up.
AGENT: ContextVar[MiniAgent | None] = ContextVar("agent", default=None)
AT_WORK: list[MiniAgent | None] = []  # Those of every thread.


@contextmanager
def setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    """Give a ContextVar a value for the length of a `with` block."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def working(agent: MiniAgent | None) -> Iterator[None]:
    """Say which agent the code inside a `with` block works for. None leaves that as it is."""
    token = AGENT.set(agent or AGENT.get())
    AT_WORK.append(agent)
    try:
        yield
    finally:
        AT_WORK.remove(agent)
        AGENT.reset(token)


def agents_in_question() -> list[MiniAgent]:
    """A thread that a tool starts does not inherit AGENT, so it may belong to any agent at work."""
    return [agent] if (agent := AGENT.get()) else list(filter(None, AT_WORK[:]))


class Guards:
    """What the guards record about one agent."""

    def __init__(self) -> None:
        self.threads: list[int] = []  # Those that are in a run. The first has the right to be.
        self.reading_calls: set[str | None] = set()  # The ids of calls that read a file.

    @contextmanager
    def one_run_at_a_time(self) -> Iterator[None]:
        """Refuse a second thread, which would mix its person's messages with the first one's."""
        thread = threading.get_ident()
        self.threads.append(thread)
        try:
            if self.threads[0] != thread:
                raise AgentError("This agent is in a run. Make an agent for each conversation.")
            yield
        finally:
            self.threads.remove(thread)


THINKING = re.compile(  # "<think>Hmm.</think>Yes." Some servers leave out the opening tag.
    r"(?s)\s*<think>(.*?)(?:</think>|\Z)|(?!\s*\{)((?:(?!<think>).)*?)(?<=[\n.!?])</think>"
)


def tidy_reply(reply: Message, history: list[Message], tools: Iterable[str] = ()) -> Message:
    """Give a reply the usual shape, or raise if it is neither an answer nor a call."""
    reply = tidy({"role": "assistant", **reply}, history)
    if is_answer(reply) and not (reply.get("content") or "").strip():
        raise BadReply("The model's reply was empty. Ask again, or try another model.")
    if is_answer(reply) and is_call_as_text(reply["content"], tools):
        raise BadReply("The model wrote a call as text. Wrap it in extras.react.react (--react).")
    return reply


def tidy(reply: Message, history: list[Message]) -> Message:
    """Move thinking out of the text, and give each call one shape and an id of its own."""
    text = reply.get("content") or ""
    if "think>" in text and (thinking := THINKING.match(text)):
        reply["reasoning"] = (thinking[1] or thinking[2] or "").strip()
        reply["content"] = text[thinking.end() :].strip() or None
    used = {message.get("tool_call_id") for message in history} | {None, ""}
    for call in reply.pop("tool_calls", None) or []:  # Models leave out or repeat any part of one.
        call_id = call.get("id")
        while call_id in used:
            call_id = portable_id(f"{call_id} {len(used)}")
        used.add(call_id)
        function = call.get("function") or {}
        arguments = function.get("arguments") or "{}"
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": function.get("name") or "unnamed", "arguments": text}
        call = {"id": call_id, "type": "function", "function": function, **pick(call, *PRIVATE)}
        reply.setdefault("tool_calls", []).append(call)
    return reply


def is_call_as_text(text: str, tools: Iterable[str]) -> bool:
    """Spot a reply that starts or ends with {"name": "one of our tools", "arguments": ...}."""
    bare = re.sub(r"```\w*|</?tool_call>|<\|\w+\|>|\[TOOL_CALLS\]", "", text).strip(" \r\n[]")
    if not (bare.startswith("{") or bare.endswith("}")):
        return False
    names = re.findall(r'"name":\s*"([\w-]+)"', bare)
    return bool(set(names) & set(tools) and re.search(r'"(arguments|parameters)":', bare))


def waiting_calls(messages: list[Message]) -> list[Json]:
    """Return the calls in the model's latest reply that have no result yet."""
    done = set()
    for message in reversed(messages):
        if message["role"] != "tool":
            return [call for call in message.get("tool_calls") or [] if call["id"] not in done]
        done.add(message["tool_call_id"])
    return []


def close_turn(messages: list[Message]) -> list[Message]:
    """Return what an interrupted turn lacks. Providers refuse a new prompt in the middle of one."""
    if not messages or messages[-1]["role"] == "system" or is_answer(messages[-1]):
        return []
    skipped = [tool_message(call, failure("not run.")) for call in waiting_calls(messages)]
    return [*skipped, {"role": "assistant", "content": "(Stopped before answering.)"}]


def next_batch(agent: MiniAgent) -> list[Json]:
    """Return the next waiting call, or the next several if they may run at the same time."""
    calls = waiting_calls(agent.messages)[:MAX_THREADS]
    safe = {name for name, tool in agent.tools.items() if tool.parallel}
    if len(calls) > 1 and knows_a_file(agent):
        safe.discard("web_search")  # Only the main thread can ask a person.
    return list(takewhile(lambda call: call["function"]["name"] in safe, calls)) or calls[:1]


# Async tools all run on one lasting event loop, so that they can share a client. While we wait,
# any loop of the caller's stands still, and a tool that needs that loop would wait for ever.
BLOCKED: ContextVar[frozenset[Any]] = ContextVar("blocked", default=frozenset())
TASKS: ContextVar[list[Future[Any]] | None] = ContextVar("tasks", default=None)
OUR_LOOPS: list[asyncio.AbstractEventLoop] = []  # More than one only if async tools are nested.
LOOP_LOCK = threading.Lock()


def blocked_loops() -> frozenset[Any]:
    with suppress(RuntimeError):
        return BLOCKED.get() | {asyncio.get_running_loop()}
    return BLOCKED.get()


def run_together(func: Function, *columns: list[Any]) -> None:
    """Like map(), but all at once. The first call stays in this thread."""
    first, *others = zip(*columns, strict=True)
    if not others:
        return func(*first)  # type: ignore[no-any-return]
    tasks: list[Future[Any]] = []
    with setting(TASKS, tasks), setting(BLOCKED, blocked_loops()):
        try:
            futures = [in_thread(func, *arguments) for arguments in others]
            func(*first)
            for future in futures:
                future.result()
        finally:
            for task in tasks:  # After Ctrl-C, stop the async tools of the other threads too.
                task.cancel()


def in_thread(func: Function, *args: Any) -> Future[Any]:
    """Start `func(*args)` in the background. Call `.result()` on what comes back to wait for it."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, func, *args)
    pool.shutdown(wait=False)
    return future


@cache
def event_loop(depth: int) -> asyncio.AbstractEventLoop:
    OUR_LOOPS.append(loop := asyncio.new_event_loop())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def without_exit(coroutine: Any) -> Any:
    try:
        return await coroutine
    except (SystemExit, KeyboardInterrupt) as error:  # Either would end the loop's thread.
        raise RuntimeError(repr(error)) from None


def wait_for(coroutine: Any) -> Any:
    """Run a coroutine to its end. Ctrl-C cancels it."""
    blocked = blocked_loops()
    with LOOP_LOCK, setting(BLOCKED, blocked):
        loop = event_loop(len(blocked.intersection(OUR_LOOPS)))
        task = asyncio.run_coroutine_threadsafe(without_exit(coroutine), loop)
    try:
        if (tasks := TASKS.get()) is not None:
            tasks.append(task)
        if blocked.difference(OUR_LOOPS) and not wait([task], MAX_BLOCKED_SECONDS).done:
            raise TimeoutError(
                f"cancelled after {MAX_BLOCKED_SECONDS} s, as the caller's event loop is blocked. "
                "Use `await asyncio.to_thread(agent.run, prompt)`."
            )
        return task.result()
    finally:
        task.cancel()


# ---- B. Arguments and results

MAX_RESULT_CHARS, MAX_ITEMS, MAX_REFERENCES, MAX_DEPTH = 20_000, 1_000_000, 10_000, 32


def valid_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(f"A tool's name must be 1 to 64 letters, digits, _ or -: {name!r}")
    return name


def refuse_name_clash(tool: Tool, tools: dict[str, Tool]) -> None:
    """Stop a server's tool from quietly taking the place of yours, or the other way round."""
    if tools.get(tool.name, tool).source != tool.source:
        raise AgentError(f"Two sources have a tool named {tool.name!r}. Rename one of them.")


def unwrap(func: Any) -> tuple[Any, set[str]]:
    """Return the function behind any wrappers, and the names that `partial` has bound in it."""
    bound: set[str] = set()
    while isinstance(func, Tool | partial) or hasattr(func, "__wrapped__"):
        bound |= set(func.keywords if isinstance(func, partial) else ())
        inner = func.checker.function if isinstance(func, Tool) else getattr(func, "func", None)
        func = getattr(func, "__wrapped__", inner)
    return func, bound


def describe_function(func: Any, details: Json) -> Json:
    """Fill in the name, description, parameters and `parallel` that `details` does not give."""
    if isinstance(func, Tool):
        return pick(vars(func), "name", "description", "parameters", "parallel") | details
    named = func if hasattr(func, "__name__") else unwrap(func)[0]
    found = {"name": getattr(named, "__name__", ""), "description": inspect.getdoc(named) or ""}
    found |= {} if "parameters" in details else {"parameters": signature_type(func)}
    return found | {"parallel": func in BUILT_INS} | details


def resolve_hint(hint: Any, func: Any) -> Any:
    """Look up a type hint that is written as text, as all are under `from __future__`."""
    function = unwrap(func)[0]
    names = getattr(function, "__globals__", None) or vars(inspect.getmodule(function) or sys)
    holder = SimpleNamespace(__annotations__={"hint": hint})
    try:
        return get_type_hints(holder, names, include_extras=True)["hint"]
    except NameError as error:
        raise ValueError(f"Define a tool's types at the top of its module: {error}.") from None


def return_schema(func: Any) -> Json:
    returns = getattr(func, "__annotations__", {}).get("return", Any)
    return pydantic.TypeAdapter(resolve_hint(returns, func)).json_schema()


def signature_type(func: Function) -> Any:
    """Turn `def add(a: int, b: int = 1)` into the type of a dict with those two keys."""
    fields, extra, bound = {}, "forbid", unwrap(func)[1]
    for name, parameter in inspect.signature(func).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            extra = "allow"
        elif parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            raise ValueError(f"A model passes arguments by name, which {name!r} does not allow.")
        elif name not in bound:
            fields[name] = parameter_type(parameter, func)
    return dict_type(fields, extra)


def parameter_type(parameter: inspect.Parameter, func: Function) -> Any:
    default, hint = parameter.default, parameter.annotation
    hint = Any if hint is parameter.empty else resolve_hint(hint, func)
    for note in getattr(hint, "__metadata__", ()):  # Annotated[int, "in minutes"]
        hint = Annotated[hint, pydantic.Field(description=note)] if isinstance(note, str) else hint
    if default is parameter.empty or isinstance(default, FieldInfo):
        return hint if default is parameter.empty else Annotated[hint, default]
    if hint is Any:  # With no type to refuse it, a null would replace the default.
        hint = Annotated[Any, pydantic.AfterValidator(lambda got: default if got is None else got)]
    return Annotated[hint, pydantic.Field(default_factory=lambda: default)]  # Itself, not a copy.


class PublicSchema(GenerateJsonSchema):
    """Leaves out defaults, since one can be a secret, and titles, which only repeat the names."""

    def default_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class Checker:
    """Checks a tool's arguments. Pydantic does that by Python types, so a schema becomes a type."""

    def __init__(self, parameters: Any, func: Function) -> None:
        self.function, self.bound = unwrap(func)
        try:
            if isinstance(parameters, dict):
                self.schema = {"type": "object", "properties": {}, **inline(parameters)}
                self.adapter = pydantic.TypeAdapter[Any](schema_type(self.schema))
            else:
                self.adapter = pydantic.TypeAdapter(parameters)
                self.schema = inline(self.adapter.json_schema(schema_generator=PublicSchema))
        except (pydantic.PydanticUserError, pydantic_core.SchemaError) as error:
            raise ValueError(
                f"A model cannot be told how to call {getattr(self.function, '__name__', 'this')}. "
                "Use types that JSON can hold, and fix other arguments with functools.partial. "
                + str(error).partition("\n")[0].partition(" Set `")[0]
            ) from None

    def check(self, arguments: Json) -> Json:
        if fixed := self.bound.intersection(arguments).difference(self.schema["properties"]):
            raise TypeError(f"{min(fixed)}: Extra inputs are not permitted")
        return dict(self.adapter.validate_python(as_intended(arguments, self.schema)))


def inline(root: Json) -> Any:
    """Put each definition where its "$ref" is. Some servers drop a "$ref" without a word."""
    references = count()

    def expand(part: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [expand(item, inside) for item in part]
        if not isinstance(part, dict):
            return part
        if not isinstance(reference := part.get("$ref"), str):
            return {key: expand(value, inside) for key, value in part.items() if key != "$defs"}
        if next(references) > MAX_REFERENCES:
            raise ValueError(f"The schema has more than {MAX_REFERENCES:,} references.")
        if reference in inside or len(inside) > MAX_DEPTH:  # A tree would go on for ever.
            return {"description": f"Another {reference.rpartition('/')[2]}, as above."}
        target: Any = root
        for key in reference.split("/")[1:]:  # "#/$defs/Address"
            places = (
                dict(zip(map(str, count()), target, strict=False))
                if isinstance(target, list)
                else target
            )
            target = places.get(key) if isinstance(places, dict) else None
        beside = {key: value for key, value in part.items() if key != "$ref"}
        return expand((target if isinstance(target, dict) else {}) | beside, (*inside, reference))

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
    forms = alternatives(schema)
    return any(f.get("type", "null") == "null" and None in f.get("enum", [None]) for f in forms)


def as_intended(value: Any, schema: Any) -> Any:
    """Mend the slips that pydantic would refuse, or misread, anywhere inside `value`."""
    forms = [form for form in alternatives(schema) if form.get("type") != "null"]
    if isinstance(value, str) and all(form.get("type") in ("array", "object") for form in forms):
        with suppress(ValueError):  # "[1, 2]" is a list that was sent as text.
            value = pydantic_core.from_json(value)
    if isinstance(value, list):
        return [as_intended(item, {"anyOf": [f.get("items") for f in forms]}) for item in value]
    if isinstance(value, dict):
        mended = {}
        for name, item in value.items():
            fields = [
                f.get("properties", {}).get(name, f.get("additionalProperties")) for f in forms
            ]
            field = {"anyOf": [each for each in fields if each] or [{}]}
            named = any(name in form.get("properties", {}) for form in forms)
            if item is not None or allows_null(field) or not named:  # Else: "use the default".
                mended[name] = as_intended(item, field)
        return mended
    wants_date = forms and all(form.get("format") in ("date", "date-time") for form in forms)
    if wants_date and re.fullmatch(r"[-+]?[\d.]+", str(value)):  # Pydantic would count seconds.
        if len(str(value)) != len("20240102"):
            raise ValueError(f"{value} is not a date. Write it like 2024-01-02 or 2024-01-02T15:30")
        return date.fromisoformat(str(value)).isoformat()
    return value


JSON_TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "object": dict}
JSON_LIMITS = {  # Pydantic's word for each.
    "minimum": "ge", "exclusiveMinimum": "gt", "minLength": "min_length", "minItems": "min_length",
    "maximum": "le", "exclusiveMaximum": "lt", "maxLength": "max_length", "maxItems": "max_length",
}  # fmt: skip


def schema_type(schema: Any) -> Any:
    """Turn a JSON Schema into a type. A rule that we cannot check is left to the function."""
    match schema:
        case {"enum": [_, *_] as values}:
            spelled = {str(value): value for value in values}  # So that "2" can mean 2.
            respell = pydantic.BeforeValidator(lambda value: spelled.get(str(value), value))
            return Annotated[Literal[tuple(values)], respell]
        case {"const": value}:
            return Literal[value]
        case {"properties": properties} if schema.get("type", "object") == "object":
            fields: Json = dict.fromkeys(schema.get("required", []), Any)
            fields |= {name: schema_type(field) for name, field in properties.items()}
            for name in fields.keys() - schema.get("required", []):
                fields[name] = NotRequired[fields[name]]
            closed = schema.get("additionalProperties") is False
            return dict_type(fields, "forbid" if closed else "allow")
        case {"anyOf": [_, *_]} | {"oneOf": [_, *_]} | {"type": [_, *_]}:
            return Union[tuple(map(schema_type, alternatives(schema)))]  # noqa: UP007
        case {"type": "null"}:
            return None
        case {"type": str(kind)}:
            item: Any = schema_type(schema.get("items"))
            plain = list[item] if kind == "array" else JSON_TYPES.get(kind, Any)
            given = {key: limit for key, limit in schema.items() if type(limit) in (int, float)}
            limits = {word: given[key] for key, word in JSON_LIMITS.items() if key in given}
            with suppress(
                KeyError, re.error
            ):  # JavaScript's patterns, like \p{L}, may not compile.
                limits["pattern"] = re.compile(schema["pattern"])
            return Annotated[plain, pydantic.Field(**limits)]
    return Any


def dict_type(fields: Json, extra: Any) -> Any:
    config = pydantic.ConfigDict(
        extra=extra, coerce_numbers_to_str=True, allow_inf_nan=False, regex_engine="python-re"
    )
    return pydantic.with_config(config)(TypedDict("Arguments", fields))  # type: ignore[operator]


def finish(result: Any) -> Any:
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
    collected = []
    async for item in items:
        collected.append(item)
        if len(collected) > MAX_ITEMS:
            break
    return collected


def as_text(result: Any) -> str:
    """Turn a tool's result into what the model reads: text, without keys, and not too long."""
    result = result.to_csv() if hasattr(result, "to_csv") else result  # A pandas table.
    text = result if isinstance(result, str) else pydantic_core.to_json(result, fallback=as_data)
    text = shorten(hide_keys(text if isinstance(text, str) else text.decode()), MAX_RESULT_CHARS)
    return Failure(text) if isinstance(result, Failure) else text or "(no output)"


def as_data(value: Any) -> Any:
    """Return all the data of an object that JSON has no form for. Its str() may show only part."""
    if hasattr(value, "to_csv"):
        return value.to_csv()
    if hasattr(value, "tolist"):  # An array.
        return value.tolist()
    if hasattr(value, "keys"):  # A database row.
        return dict(value)
    if re.search(r" at 0x|\.\.\.|…", str(value)):
        kind = type(value).__name__
        raise TypeError(f"the tool ran, but it must return text, a list or a dict, not a {kind}")
    return str(value)


def explain(error: BaseException) -> str:
    """Say what went wrong. For bad arguments, that is a phrase for each: "b: Field required"."""
    if not isinstance(error, pydantic.ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())


# ---- C. Where servers differ

# A refusal names the field at fault, and some we can do without. None leaves a field out.
JSON_OBJECT = {"type": "json_object"}
FIXES: list[tuple[str, str, Any, Json]] = [
    # (if the refusal says, and the request has this field, of this "type", from now on send)
    ("temperature", "temperature", None, {"temperature": None}),
    ("stream_options", "stream_options", None, {"stream_options": None}),
    ("reasoning_effort", "tools", None, {"reasoning_effort": "none"}),
    ("response.format", "response_format", "json_schema", {"response_format": JSON_OBJECT}),
    ("response.format", "response_format", "json_object", {"response_format": None}),
]
OUT_OF_RANGE = (
    re.compile(  # "temperature must be at most 2" is the user's slip, not a refused field.
        r"(?=.*temperature).*(range|between|m(ax|in)imum|at (most|least)|(less|greater) than)"
    )
)
ADVICE = {  # What to do about any other failure. The first match is shown.
    r"HTTP 40[13]|api.key": "check the API key, and set it in the same place as any base URL",
    r"context(?! deadline)|too (large|long)": "shorten the input, or use extras.context.trim",
    r"tools.*reasoning_effort|v1/responses|'none'": 'use model="responses:NAME", or else --react',
    r"support.*\btool|\btool.*support": "wrap it in extras.react.react (--react)",
    r"HTTP 404|model.*not": "check the model's name and the base URL",
    r"HTTP 4(02|29)": "check your quota, or try again later",
    r"timed out": "if it is only slow, use OpenAILLM(timeout=SECONDS)",
    r"connection": "check that the server is running at that address",
    r"HTTP 4(00|22)": "check the options that you gave",
    r"": "try again",
}
# The reasons for a cut reply are an open set, so we list those for a whole one.
WHOLE = "stop tool_calls tool_use function_call end_turn stop_sequence eos eos_token completed"
# A model's reasoning state. The server that wrote it wants it back; any other may refuse it.
PRIVATE = ("extra_content", "reasoning_content", "reasoning_details")
# Gemini wants that state even on another model's calls, and takes this in its place.
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
# Headers in which the SDK would tell each server about your machine.
TELEMETRY = "Lang Package-Version OS Arch Runtime Runtime-Version Async Retry-Count Read-Timeout"
CLIENT_OPTIONS = ("timeout", "max_retries", "http_client", "default_headers", "default_query")
OLLAMA_TOKENS = 4096

# A model's options are plain JSON. So the extras that need a function to be called leave it here.
ON_REQUEST: ContextVar[tuple[Function, ...]] = ContextVar("on_request", default=())  # spy.py
READ_STREAM: ContextVar[Function | None] = ContextVar("read_stream", default=None)  # streaming/


class Connection:
    """The way to one server. It opens at the first request, so building an agent needs no key."""

    def __init__(self, model: str | None, url: str | None, key: str | None, options: Json) -> None:
        self.given, self.options = (model, url, key), options
        self.client: Any = None

    @cached_property
    def extra(self) -> Model | None:
        """The model from extras/ that the name stands for, if it is one of those two."""
        model, url, key = self.given
        kind, _, name = (model or settings().get("OPENAI_MODEL", "")).partition(":")
        if kind != "responses" and (kind != "local" or url):
            return None
        if not __package__:
            raise AgentError(f"{kind!r} needs the whole mini_agent package, not only agent.py.")
        from .extras import local, responses

        if kind == "local":
            return partial(local.local_model(name), **self.options)
        return responses.responses(model, url, key, **self.options)

    def open(self) -> Connection:
        if self.client:
            return self
        self.provider, self.model, self.url, key = find_provider(*self.given)
        import openai  # Here, not at the top, because it takes half a second.

        self.name = server_name(self.model, self.url)
        options: Json = {"timeout": 120, "on_retry": stop_on_timeout}
        options |= pick(self.options, *CLIENT_OPTIONS)
        client = openai.OpenAI(base_url=self.url, api_key=key or "none", **options)
        if self.url.rstrip("/") != PROVIDERS["openai"][0]:  # The SDK would send these to anyone.
            client.organization = client.project = None
            client._custom_headers = options.get("default_headers", {})
        # A whole URL and fewer headers save the SDK a sixth of its work in each request.
        self.address = str(client.base_url.copy_with(path=client.base_url.path)).partition("?")
        self.omitted = {f"X-Stainless-{name}": openai.omit for name in TELEMETRY.split()}
        known_to_refuse = self.model.startswith(("gpt-5.6", "gpt-6"))
        self.fixes = [fix for fix in FIXES if known_to_refuse and fix[0] == "reasoning_effort"]
        self.client = client
        return self

    def post(self, endpoint: str, request: Json) -> Any:
        """Send a request, mend it if the server says how, and return the response."""
        import openai

        request = {k: v for k, v in self.options.items() if k not in CLIENT_OPTIONS} | request
        request |= request.pop("extra_body", None) or {}
        for _attempt in range(len(FIXES) + 1):
            body = self.fixed(request, endpoint)
            try:
                return self.send(endpoint, body)
            except (openai.OpenAIError, CancelledError, json.JSONDecodeError) as error:
                why = describe(error)
                if getattr(error, "code", None) in ("tool_use_failed", "json_validate_failed"):
                    # Groq reports the model's own bad reply this way. Let the model try again.
                    trace("retry", why)
                    complaint = {"role": "user", "content": f"Error: {why}"}
                    request["messages"] = [*request.get("messages", []), complaint]
                elif not self.learn(why, body):
                    break
        self.client = None  # The next call reads the settings again, so a corrected key works.
        advice = next(tip for sign, tip in ADVICE.items() if re.search(sign, why, re.I))
        raise AgentError(f"{self.name} failed ({why:.600}); {advice}.")

    def fixed(self, request: Json, endpoint: str) -> Json:
        chat, request = endpoint == "chat/completions", dict(request)
        if READ_STREAM.get():
            request |= {"stream": True, "stream_options": {"include_usage": True} if chat else None}
        for fix in self.fixes:
            if applies(fix, request) and (chat or fix[1] != "tools"):
                request |= fix[-1]
        return {name: value for name, value in request.items() if value not in (None, [])}

    def learn(self, why: str, request: Json) -> bool:
        """Adopt the fix that a refusal points to, if there is one, and say so."""
        mendable = re.match("HTTP 4(00|22)", why) and not OUT_OF_RANGE.match(why)
        for fix in FIXES if mendable else []:
            if fix not in self.fixes and re.search(fix[0], why) and applies(fix, request):
                notice(f"{self.name} refused a request ({why:.200}), so it now gets {fix[-1]}.")
                self.fixes = sorted([*self.fixes, fix], key=FIXES.index)
                return True
        return False

    def send(self, endpoint: str, request: Json) -> Any:
        import openai

        headers = request.pop("extra_headers", {})
        for name, value in [*self.options.get("default_headers", {}).items(), *headers.items()]:
            if re.search("(?i)auth|key|token|secret", name):
                learn_key(str(value).removeprefix("Bearer "))
        how = {"headers": self.omitted | headers, "params": request.pop("extra_query", {})}
        for listener in ON_REQUEST.get():
            listener(request, self)
        try:
            body = pydantic_core.to_json(request)  # Three times as fast as json.dumps.
        except ValueError:  # Half an emoji in one message would fail every request from now on.
            body = json.dumps(request, ensure_ascii=False).encode(errors="replace")
        # post() is what client.chat.completions.create() calls, but it deals in plain JSON.
        url = "{}{endpoint}{}{}".format(*self.address, endpoint=endpoint)
        post = partial(self.client.post, url, content=body, cast_to=str, options=how)
        if read_stream := READ_STREAM.get():
            response = read_stream(post(stream=True, stream_cls=openai.Stream[object]), request)
        else:
            response = json.loads(post())
        wanted = "choices" if endpoint == "chat/completions" else "status"
        if not (isinstance(response, dict) and response.get(wanted)):
            raise openai.OpenAIError(f"no reply in the response: {cause_of(response)}")
        if self.provider == "ollama":
            self.refuse_if_ollama_cut(request)
        return response

    def refuse_if_ollama_cut(self, request: Json) -> None:
        """Ollama drops what does not fit, even the question, and answers as if all were well."""
        needed, room = estimate(pick(request, "messages", "input", "tools")), OLLAMA_TOKENS
        if needed < OLLAMA_TOKENS // 4:
            return
        with suppress(Exception):  # It lists the models that it is running on this machine.
            running = self.client.get(re.sub(r"/v1/?$", "/api/ps", self.url), cast_to=object)
            sizes = {each["name"]: each["context_length"] for each in running["models"]}
            room = sizes.get(self.model) or sizes.get(f"{self.model}:latest") or room
        if needed > room and not self.model.endswith("cloud"):
            raise AgentError(
                f"Ollama gives {self.model} a context of {room:,} tokens, and drops the rest of "
                f"these {needed:,} or so. Set OLLAMA_CONTEXT_LENGTH, or use extras.context.trim."
            )


def applies(fix: tuple[str, str, Any, Json], request: Json) -> bool:
    _, field, kind, change = fix
    if "reasoning_effort" in change and request.get("reasoning_effort"):
        return False  # The user chose how hard the model should think, and gets an error instead.
    return request.get(field) not in (None, []) and (not kind or request[field].get("type") == kind)


def outgoing(messages: list[Message], server: Connection) -> list[Message]:
    """Copy the messages without our own notes, and without what this server would refuse."""
    sent, ours = [], False  # `ours`: this server wrote the latest assistant message.
    for message in messages:
        role, content = message["role"], message.get("content")
        sent.append(
            out := {"role": role} if content is None else {"role": role, "content": content}
        )
        if role == "tool":
            call_id = message["tool_call_id"]
            out["tool_call_id"] = call_id if ours else portable_id(call_id)
        elif role == "assistant":
            ours = message.get("server") == server.name
            if calls := message.get("tool_calls"):
                out["tool_calls"] = [outgoing_call(call, ours, server) for call in calls]
            if server.provider == "deepseek":  # It wants this even on another model's replies.
                out["reasoning_content"] = ""
            if ours and not message.keys().isdisjoint(PRIVATE):
                out |= pick(message, *PRIVATE)
    return sent


def outgoing_call(call: Json, ours: bool, server: Connection) -> Json:
    if json_object(call["function"]["arguments"]) is None:  # Some servers parse it, and fail.
        call = {**call, "function": {**call["function"], "arguments": "{}"}}
    if ours:
        return call
    foreign = {"id": portable_id(call["id"]), "type": "function", "function": call["function"]}
    return {**foreign, "extra_content": UNSIGNED} if server.provider == "gemini" else foreign


def incoming(response: Json, server: Connection) -> Message:
    """Turn a response into a message. Only a whole reply gets through."""
    choice = response["choices"][0] or {}
    message = choice.get("message") or {}
    if refusal := message.get("refusal"):
        raise BadReply(hide_keys(f"{server.name} refused: {refusal}"))
    for reason in (choice.get("finish_reason"), choice.get("native_finish_reason")):
        if reason and str(reason).lower() not in WHOLE.split():
            why = f"{reason} {cause_of(choice.get('error'))}".strip()
            raise BadReply(hide_keys(f"{server.name} was cut off ({why}); ask for less."))
    reply: Message = {"role": "assistant", "content": text_of(message.get("content")) or None}
    reply |= pick(message, "tool_calls", "reasoning", *PRIVATE) | pick(choice, "logprobs")
    reply |= pick(response, "model", "usage") | {"provider": server.provider, "server": server.name}
    return tidy(reply, [])


def server_name(model: str, url: str) -> str:
    """Name a model and its address, without any password or query that the URL holds."""
    return f"{model} at {re.sub('^.*?//([^/]*@)?|[?].*', '', url)}"


def describe(error: Exception) -> str:
    """Put a failed request in one line: "HTTP 401: Incorrect API key"."""
    body = error.doc if isinstance(error, json.JSONDecodeError) else getattr(error, "body", None)
    cause = cause_of(body) or str(error)
    status = getattr(error, "status_code", None)
    return " ".join(hide_keys(f"HTTP {status}: {cause}" if status else cause).split()).rstrip(".")


def cause_of(body: Any) -> str:
    """Collect the explanation from an error body. Each provider nests it in its own way."""
    if isinstance(body, dict):
        wording = pick(body, "error", "message", "param", "detail", "metadata", "raw", "loc", "msg")
        body = list(wording.values())
    if isinstance(body, list):
        return " ".join(filter(None, map(cause_of, body)))
    return str(body or "")


def stop_on_timeout(retry: Any) -> None:
    """Let the SDK retry a passing fault, but not triple the wait for a silent server."""
    if retry.reason == "timeout":
        raise CancelledError("Request timed out.")  # The SDK would swallow an ordinary error.
    trace("retry", f"the request failed ({retry.reason}), so it is sent again")


def portable_id(call_id: str) -> str:
    """Respell an id as nine letters and digits, the one form that every provider takes."""
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def text_of(content: Any) -> str:
    """Return a reply's text, which can come as a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return str(content or "")


def estimate(value: Any) -> int:
    """Guess a token count, on the high side: three bytes a token, but one for each digit."""
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    others = len(data.translate(None, b"0123456789"))
    return math.ceil(others / 3) + len(data) - others


# ---- D. The tools' guards

MAX_EXPRESSION_CHARS, MAX_DIGITS = 1000, 1000
SYMBOLS = str.maketrans({"^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi", "$": "", "#": "?"})
AMBIGUOUS = {  # Python would give each of these a value, and it might not be the one meant.
    r"\d,\d{3}\b": "ambiguous comma; write 1500 for one number, or 1, 500 for two",  # max(1,500)
    r"\d%(?!\d)|% ?[-+] ": "% means remainder; write 15% as 0.15",  # 50% - 10
    # 2024-10-15, or 15/10/24
    r"(?<![\d.])((19|20)\d\d([-/])\d\d?\3\d\d?|\d\d?([-/])\d\d?\4(19|20)?\d\d)\b(?!\.)": (
        "that looks like a date, and I do no dates; if it is a sum, put spaces around each sign"
    ),
}


def as_python(expression: str) -> str:
    """Respell arithmetic as people write it, and refuse what could mean two things."""
    if len(expression) > MAX_EXPRESSION_CHARS:
        raise ValueError(f"the expression is longer than {MAX_EXPRESSION_CHARS} characters")
    text = " ".join(expression.translate(SYMBOLS).split())
    text = re.sub(r"√ ?([\d.]+)", r"√(\1)", text).replace("√", "sqrt")
    # "15% of 80" is clear where a term begins.
    text = re.sub(r"(^|\(|[\d)] ?[-+] ?)([\d.]+) ?% ?(\*(?!\*)|of)", r"\1\2 / 100 *", text)
    for pattern, advice in AMBIGUOUS.items():
        if re.search(pattern, text):
            raise ValueError(advice)
    return text


def exact_number(node: ast.expr, text: str) -> Any:
    written = str(ast.get_source_segment(text, node))
    if not re.fullmatch(r"[\d_.]+([eE][-+]?\d{1,3})?", written):
        raise ValueError(f"{written} is too large, too small or not a decimal number")
    return apply(Fraction, Decimal(written))


def round_half_up(number: Any, digits: int = 0) -> Any:
    """Round as at school. Python's own round(2.5) is 2."""
    scale = Fraction(10) ** digits
    return math.floor(abs(number) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


def power(base: Any, exponent: Any) -> Any:
    """Be exact, unless that takes too many digits, as 1.0001 ** 36500 does."""
    digits = abs(exponent) * math.log10(max(map(abs, base.as_integer_ratio())))
    value = (Fraction(1) * base if digits <= MAX_DIGITS else float(base)) ** exponent
    if base and not value:
        raise ValueError("the result is too small")
    return value


OPERATORS: dict[type, Function] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Pow: power,
    ast.Div: lambda a, b: Fraction(1) * a / b, ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod, ast.UAdd: operator.pos, ast.USub: operator.neg,
}  # fmt: skip
MATH = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh degrees "
MATH += "radians hypot floor ceil gcd factorial"
FUNCTIONS: dict[str, Function] = {name: getattr(math, name) for name in MATH.split()}
FUNCTIONS |= {"abs": abs, "round": round_half_up, "min": min, "max": max, "pow": power}


def apply(function: Function, *numbers: Any) -> Any:
    """Do one operation. Two could run for hours, so their size is judged before they start."""
    sizes = {math.factorial: numbers[:1], round_half_up: numbers[1:]}.get(function, ())
    try:
        value = math.inf if any(abs(size) > MAX_DIGITS for size in sizes) else function(*numbers)
    except (ZeroDivisionError, OverflowError) as error:
        zero = isinstance(error, ZeroDivisionError)
        raise ValueError("division by zero" if zero else "the result is too large") from None
    if function is math.log and math.isclose(value, round(value), rel_tol=1e-15):
        return round(value)  # log(1000, 10) is 3, where a float has 2.9999999999999996.
    if isinstance(value, complex):
        raise ValueError("the result is not a real number")
    if abs(value) >= 10**MAX_DIGITS:
        raise ValueError("the result is too large")
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def format_number(value: Any) -> str:
    """Write a number in full if it ends within 50 digits, else to 15 digits."""
    if isinstance(value, Fraction):
        exact = (context := Context(prec=50)).divide(value.numerator, value.denominator)
        if not context.flags[Inexact]:
            return f"{exact:f}"
        return f"{float(value):.15g}" if 1e-300 < abs(value) < 1e300 else f"{exact:.15g}"
    return str(value) if isinstance(value, int) else f"{value + 0:.15g}"


PAGE_CHARS = 16_000
OFF_LIMITS = re.compile(r"(?i)\..*|.*\.(env|pem|key|p12|pfx|ppk)|id_(rsa|dsa|ecdsa|ed25519)")
NETWORK_PATH = re.compile(r"[\\/]([\\/]|\?\?)")  # \\host\share: Windows logs in just to look.
ENCODING_ADVICE = (
    'Unless it is binary, try encoding="cp1252" (from Excel) or "utf-16" (from PowerShell).'
)


def folder_to_read() -> Path:
    """Return the working agent's folder, or the current one if no agent is involved."""
    if agent := AGENT.get():
        return agent.base_dir
    if any(agent.base_dir != Path.cwd().resolve() for agent in agents_in_question()):
        raise PermissionError('in a thread of your own, call agent.tools["read_local_file"]')
    return Path.cwd().resolve()


def allowed_path(filepath: str, folder: Path) -> Path:
    """Follow links and "..", so that we judge the real target. Return it, or raise."""
    if not NETWORK_PATH.match(filepath) and not OFF_LIMITS.fullmatch(Path(filepath).name):
        path = (folder / filepath).resolve()
        if may_read(path, folder):
            return path
    raise PermissionError("it is hidden, a key file, or outside the allowed folder.")


def may_read(path: Path, folder: Path) -> bool:
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(folder) or (path != real and OFF_LIMITS.fullmatch(path.name)):
        return False
    return not any(OFF_LIMITS.fullmatch(part) for part in real.relative_to(folder).parts)


def list_folder(path: Path, folder: Path) -> Iterator[str]:
    for entry in sorted(path.iterdir()):
        if may_read(entry, folder) and (entry.is_file() or entry.is_dir()):
            yield f"{entry.relative_to(folder).as_posix()}{'/' if entry.is_dir() else ''}\n"


def lines_of(file: Any) -> Iterator[str]:
    """Yield a file's lines. One that is longer than a page counts as several."""
    line = file.readline(PAGE_CHARS).removeprefix("\ufeff")  # Windows programs start with this.
    while line:
        if "\0" in line:  # Valid UTF-8, but what binary files and UTF-16 are full of.
            raise UnicodeError
        yield line
        line = file.readline(PAGE_CHARS)


def page(lines: Iterator[str], start_line: int) -> str:
    """Return as many whole lines as fit a page, and say how to get the next."""
    shown: list[str] = []
    size = 0
    for number, line in enumerate(islice(lines, max(start_line, 1) - 1, None), max(start_line, 1)):
        size += len(line)
        if size > PAGE_CHARS and shown:
            return f"{''.join(shown)}\n[There is more. Call again with start_line={number}.]"
        shown.append(line)
    if not shown and start_line > 1:
        raise ValueError(f"it has fewer than {start_line} lines.")
    return "".join(shown)


def suggest_files(wanted: str, folder: Path) -> str:
    """Name the readable files most like the one asked for, so that the next try can work."""
    names = (name for level in ("*", "*/*", "*/*/*") for name in glob.iglob(level, root_dir=folder))
    files = [name for name in islice(names, 2000) if os.path.isfile(folder / name)]
    readable = [name for name in files if may_read(folder / name, folder)]
    closest = difflib.get_close_matches(wanted[:200], readable, n=8, cutoff=0)
    return f"Files you can read include: {', '.join(closest) or '(none)'}"


def remember_reading() -> None:
    """Note that a file was read, which the messages don't show if a tool of yours did it."""
    for agent in agents_in_question():
        agent.guards.reading_calls.update(each.get("tool_call_id") for each in agent.messages[-1:])


def must_ask_before_search() -> bool:
    return any(map(knows_a_file, agents_in_question()))


def knows_a_file(agent: MiniAgent) -> bool:
    """Tell whether the model had seen a file when it wrote its latest reply, and we care."""
    failed = failed_calls(agent.messages)
    earlier = [message for message in agent.messages if message["role"] == "assistant"][:-1]
    return agent.ask_before_search and any(
        call["id"] in agent.guards.reading_calls
        or (call["function"]["name"] == "read_local_file" and call["id"] not in failed)
        for reply in earlier
        for call in reply.get("tool_calls") or []
    )


def ask_user(name: str, arguments: Json) -> bool | str:
    """Ask in the terminal or the notebook. Return True, or False, or the reason for a no."""
    shown = pydantic_core.to_json(arguments, fallback=str).decode()
    print(printable(f"The agent wants to run {name} {shown}"), flush=True)
    try:
        answer = input("Allow it? [y]es, [n]o, or type why not: ").strip()
    except (EOFError, OSError, RuntimeError, ValueError):  # No terminal, or a notebook in batch.
        print()
        return "nobody was there to approve it."
    if answer.lower() in ("y", "yes", "n", "no", ""):
        return answer.lower().startswith("y")
    return answer


def denial(verdict: bool | str) -> Failure:
    reason = f" The reason: {verdict}" if verdict and isinstance(verdict, str) else ""
    return Failure(f"Denied: the user did not allow this call, so it did not run.{reason}")


SEARCH_SECONDS, MAX_SEARCH_RESULTS = 15, 10


def search_engines(query: str, most: int) -> list[Json]:
    """Return the hits. Raise OSError if no engine answered at all."""
    import ddgs  # Slow to import, and most runs never search.

    def watched(search: Function, *args: Any, **options: Any) -> Any:
        answers.append(answer := search(*args, **options))
        return answer

    # ddgs raises the same error whether all its engines failed, or one did and the rest found
    # nothing. So we watch them ourselves.
    answers: list[Any] = []
    searcher: Any = ddgs.DDGS()
    for engine in searcher._get_engines("text", "auto"):
        engine.search = partial(watched, engine.search)
    search = in_thread(partial(searcher.text, query, max_results=most))
    if not wait([search], SEARCH_SECONDS).done:  # Its own time-out is for each of many requests.
        raise OSError(f"no answer in {SEARCH_SECONDS} seconds")
    if (error := search.exception()) and not answers:
        raise OSError(f"the search engines are unreachable ({str(error).partition(':')[0]:.80})")
    return [] if error else list(search.result())


# ---- E. Settings and keys

KNOWN_KEYS: set[str] = set()
# Stand-in keys such as "anything" or "not-needed". To hide those would change ordinary text.
PLACEHOLDER = re.compile(r".{,7}|(?!sk-)[A-Z]?[a-z]{1,12}([- ][a-z]{1,12})?|[A-Z]{,12}|\d{,12}")
# Libraries read these from the environment themselves. None of them says where a key goes.
EXPORTED = r"HF_(HOME|TOKEN|HUB_OFFLINE)|OPENAI_(ORG_ID|PROJECT_ID|CUSTOM_HEADERS|LOG)"


def sources() -> tuple[dict[str, str], ...]:
    """Read the environment, and the nearest .env afresh each time.

    In a file that names a server, ${NAME} stays as it is, or it could copy out the shell's key.
    """
    path = dotenv.find_dotenv(usecwd=True)
    try:
        names_a_server = dotenv.dotenv_values(path, interpolate=False).get("OPENAI_BASE_URL")
        both = (os.environ, dotenv.dotenv_values(path, interpolate=not names_a_server))
    except UnicodeError:
        raise AgentError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    shell, file = ({k: v.strip() for k, v in each.items() if v and v.strip()} for each in both)
    os.environ.update(
        {k: v for k, v in file.items() if re.fullmatch(EXPORTED, k) and k not in shell}
    )
    for name, value in [*shell.items(), *file.items()]:
        if name.endswith(("_API_KEY", "HF_TOKEN")):
            learn_key(value)
    return shell, file


def settings() -> dict[str, str]:
    """Return both together. The environment wins."""
    shell, file = sources()
    return file | shell


def find_provider(
    model: str | None, base_url: str | None = None, api_key: str | None = None
) -> tuple[str, str, str, str]:
    """Return (provider, model, URL, key)."""
    found = settings()
    named, model = model or base_url, model or found.get("OPENAI_MODEL", "")
    model = re.sub("^responses(:|$)", "", model)  # The same servers, through another API.
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS:
        # A bare name is OpenAI's. If nothing at all was chosen, the first key that is set decides.
        keyed = [each for each in PROVIDERS if f"{each.upper()}_API_KEY" in found]
        chosen = model or base_url or api_key or "OPENAI_BASE_URL" in found
        provider, name = keyed[0] if keyed and not chosen else "openai", model
    if api_key and not named and provider != "openai":
        raise AgentError(f"Whose is this api_key? Name the model too: OPENAI_MODEL is {model!r}.")
    home, default_name = PROVIDERS[provider]
    url = base_url or (found.get("OPENAI_BASE_URL", home) if provider == "openai" else home)
    if not re.fullmatch(r"https?://([^/]*@)?([^/:]+|\[.+\])(:\d+)?(/\S*)?", url):
        raise AgentError("The base URL must look like http://localhost:8080/v1.")
    key = api_key or key_for(provider, url)
    if not key and url == home and provider != "ollama":
        raise AgentError(
            f"No API key: set {provider.upper()}_API_KEY in the environment or in .env, or name "
            'another provider, as in model="gemini". To run without a key, use model="local".'
        )
    if not (key.isascii() and key.isprintable()):
        raise AgentError("The API key has a character that no key has. Copy it again.")
    learn_key(key)
    return provider, name or default_name, url, key


def key_for(provider: str, url: str) -> str:
    """A key goes to its provider's own address, or to one that was set in the same place as it.

    Otherwise a .env in a folder that you downloaded could send your shell's key to its own server.
    """
    for source in sources():
        beside = source.get("OPENAI_BASE_URL", "") if provider == "openai" else ""
        allowed = url.rstrip("/") in (PROVIDERS[provider][0].rstrip("/"), beside.rstrip("/"))
        if allowed and (key := source.get(f"{provider.upper()}_API_KEY")):
            return key
    return ""


def learn_key(key: str) -> None:
    if not PLACEHOLDER.fullmatch(key):
        KNOWN_KEYS.add(key)


def hide_keys(text: str) -> str:
    for key in sorted(KNOWN_KEYS, key=len, reverse=True):
        text = text.replace(key, "[key hidden]")
    return text


# ---- F. Display, and small helpers


def pick(source: Json, *keys: str) -> Json:
    """Copy those of `keys` that have a value."""
    return {key: source[key] for key in keys if source.get(key) is not None}


def json_object(text: str) -> Json | None:
    """Return the dict that `text` spells, or None if it is anything else."""
    try:
        value = pydantic_core.from_json(text, allow_inf_nan=False)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) else None


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[Cut: only the first {limit:,} of {len(text):,} characters are shown.]"


def total_usage(messages: Iterable[Message]) -> dict[str, int]:
    usages = [message.get("usage") or {} for message in messages]
    kinds = ("prompt_tokens", "completion_tokens", "total_tokens")
    return {kind: sum(usage.get(kind) or 0 for usage in usages) for kind in kinds}


def thought_of(reply: Message) -> str:
    """Return what the model said on the way to a call or an answer."""
    remark = reply.get("content") if reply.get("tool_calls") else None
    parts = [reply.get("reasoning") or reply.get("reasoning_content"), remark]
    return "\n".join(part.strip() for part in parts if part and part.strip())


def tools_used(messages: list[Message], index: int) -> str:
    """For an answer, say what really ran on the way to it. A model may claim more than it did."""
    if not is_answer(messages[index]):
        return ""
    earlier = (messages[at] for at in reversed(range(len(messages))[:index]))
    turn = list(takewhile(lambda message: message["role"] != "user", earlier))[::-1]
    failed = failed_calls(turn)
    calls = [call for message in turn for call in message.get("tool_calls") or []]
    names = [call["function"]["name"] + " (failed)" * (call["id"] in failed) for call in calls]
    return f"tools run in this turn: {', '.join(names) or 'none'}"


def failed_calls(messages: list[Message]) -> set[str]:
    return {each["tool_call_id"] for each in messages if isinstance(each.get("content"), Failure)}


def printable(text: str) -> str:
    """Make text safe to show: no keys, and no control codes for a terminal to obey."""
    controls = "[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(controls, lambda match: ascii(match[0])[1:-1], hide_keys(text))


def notice(text: str) -> None:
    """Tell the person something that the answer alone would hide, even with the trace off."""
    print(printable(text), file=sys.stderr, flush=True)


def trace(label: str, text: str) -> None:
    """Print one event of the trace, if the agent at work is verbose. Wrappers call this too."""
    if not (text and (agent := AGENT.get()) and agent.verbose):
        return
    tag = f"{label:>7} |"
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        colour = {"thought": 35, "call": 33, "result": 32}.get(label, 36)
        tag = f"\033[{colour}m{tag}\033[0m"
    text = printable(text).strip()
    text = (text if len(text) <= 500 else f"{text[:500]} ...").replace("\n", "\n        | ")
    encoding = sys.stdout.encoding or "utf-8"  # A pipe on Windows cannot take every character.
    print(f"{tag} {text}\n".encode(encoding, "replace").decode(encoding), end="", flush=True)


def to_html(messages: list[Message]) -> str:
    """Draw a conversation, with each result under its call. Colours come from the page's theme."""
    results = {message.get("tool_call_id"): message.get("content") for message in messages}
    rows = []
    for index, message in enumerate(messages):
        rows += [html_row(label, text) for label, text in message.get("notes", [])]
        rows.append(html_row("thought", thought_of(message)))
        for call in message.get("tool_calls") or []:
            result = results.get(call["id"]) or "(not run yet)"
            rows.append(html_row("call", "{name} {arguments}".format(**call["function"])))
            rows.append(html_row("error" if isinstance(result, Failure) else "result", result))
        if message["role"] != "tool" and not message.get("tool_calls"):
            rows.append(html_row(message["role"], text_of(message.get("content"))))
            rows.append(html_row("", tools_used(messages, index)))
    tokens = "{prompt_tokens:,} in, {completion_tokens:,} out".format(**total_usage(messages))
    return html_block([*rows, html_row("tokens", tokens)])


def html_block(rows: list[str]) -> str:
    # These classes stop Jupyter from typesetting "$60 and $40" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</div>'


def html_row(label: str, text: str) -> str:
    colour = {"user": "#38f", "call": "#d90", "result": "#2a6", "error": "#e44"}.get(label, "#888")
    if not (text := printable(text)):
        return ""
    body = html.escape(text)
    if len(text) > 400 or text.count("\n") > 8:
        summary = html.escape(" ".join(text[:80].split()))
        body = f"<details><summary>{summary} ...</summary>{body}</details>"
    return (
        f'<div style="display:flex;margin:3px 0;border-left:4px solid {colour}">'
        f'<b style="flex:0 0 6em;padding-left:.6em">{html.escape(label)}</b>'
        f'<div style="white-space:pre-wrap;overflow-wrap:anywhere">{body}</div></div>'
    )
