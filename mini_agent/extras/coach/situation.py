"""Where a run stands, and the two small questions that we can put to the model about it."""

import re
from typing import Any

from ...agent import BUILT_INS, Json, Message, Model, pick
from ..react import registry_of, split_system
from ..schema import closed, dumps, read_json
from . import grounding, prompts

BUILT_IN_NAMES = [func.__name__ for func in BUILT_INS]
LOOKS_ONLY = {"get", "find", "search", "list", "look", "lookup", "read", "fetch", "recall", "check"}


class Situation:
    def __init__(self, llm: Model, messages: list[Message], tools: list[Json], options: Json):
        self.llm = llm
        self.options = {"temperature": 0, **options, "read_stream": None}
        self.live = pick(options, "read_stream")
        self.replies: list[Message] = []
        self.system, history = split_system(messages)
        self.turns = prompts.read_turns(history)
        self.task, self.steps, _ = self.turns[-1]
        self.tools = {tool["function"]["name"]: tool["function"] for tool in tools}
        self.registry = registry_of(tools)
        # A built-in tool is called in one line, as "Use calculator: 2 + 3". Others take JSON.
        required = {name: schema.get("required", []) for name, schema in self.registry.items()}
        self.one_liners = {
            n: required[n][0] for n in BUILT_IN_NAMES if len(required.get(n, [])) == 1
        }
        self.others = [name for name in self.tools if name not in self.one_liners]
        self.use = re.compile(rf"Use ({'|'.join(self.tools)})\b:? *(.*)")
        # Everything that the model has been told, as opposed to what it has said in this turn.
        said_before = [answer for turn in self.turns for answer in turn.answers]
        told = [message["content"] for message in messages if message["role"] != "assistant"]
        self.given = "\n".join(told + said_before)
        self.stuck = bool(self.steps) and not any(step.worked for step in self.steps)
        last = self.steps[-1] if self.steps else None
        self.just_calculated = (
            last.result if last and last.name == "calculator" and last.worked else ""
        )

    def say(self, start: str = "", live: bool = False) -> str:
        """Get a reply in words. Writing its `start` ourselves steers it better than any rule."""
        prompt = prompts.prose_prompt(self.system, list(self.one_liners), self.turns)
        if start:
            prompt.append({"role": "assistant", "content": start})
        stop = ["\nTask:", *["\n"] * start.startswith("Use")]  # Or it invents the result too.
        text = self._ask(prompt, stop=stop, **self.live if live else {})
        return start + text.removeprefix(start)  # Servers differ on whether they repeat it.

    def choose_call(self, names: list[str]) -> Message | None:
        """Have the model pick one of these tools and fill in its arguments, under a schema."""
        if not set(names) & set(self.others):
            return None
        forms = [closed(name={"enum": [name]}, arguments=self.registry[name]) for name in names]
        schema = {"type": "array", "maxItems": 1, "items": {"anyOf": forms}}
        form = {"type": "json_schema", "json_schema": {"name": "call", "schema": schema}}
        prompt = prompts.calling_prompt(self.system, list(self.tools.values()), self.turns)
        try:
            choice = read_json(self._ask(prompt, response_format=form))
        except ValueError:  # The empty list: no tool fits.
            return None
        if (name := choice.get("name")) not in set(names) & set(self.others):
            return None
        arguments = grounding.checked(choice["arguments"], self.tools[name], self.task, self.given)
        if arguments is not None and (call := self.call(name, arguments)):
            return call
        if instead := self.steer_to([other for other in names if other != name]):
            return instead
        if not self.steps and grounding.stems(name) <= grounding.stems(self.task):
            return {"content": self.say("To do that, I need to know")}  # Right tool, missing facts.
        return None

    def steer_to(self, names: list[str]) -> Message | None:
        """Narrow its choice. It all but always takes one, so never push it to an unasked action."""
        harmless = LOOKS_ONLY | set(re.findall(r"\w+", self.task.lower()))
        return self.choose_call([name for name in names if name.split("_")[0] in harmless][:3])

    def call(self, name: str, arguments: Json | str, thought: str = "") -> Message | None:
        """Make a tool-call reply, unless that very call has been made already."""
        if isinstance(arguments, str):
            arguments = {self.one_liners[name]: arguments}
        if any((name, arguments) == (step.name, step.arguments) for step in self.steps):
            return None
        function = {"name": name, "arguments": dumps(arguments)}
        return {"content": thought.strip() or None, "tool_calls": [{"function": function}]}

    def _ask(self, prompt: list[Message], **options: Any) -> str:
        self.replies.append(self.llm(prompt, **self.options | options))
        return str(self.replies[-1].get("content") or "").rstrip()
