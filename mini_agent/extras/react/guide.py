"""Help for a weak model: worked examples before the conversation, and a second look at each reply.

The guide never writes a call or an answer, and never looks for words in the prompt. It can send a
reply back with a reason, and withdraw tools. Where meaning has to be judged, the model is asked a
narrow question, which it answers far better than a wide one. The trace shows all of it.
"""

import re
from pathlib import Path

from ...agent import BUILT_INS, SYSTEM_PROMPT, Failure, Json, Message
from .._shared.messages import Log, aside, both_ends, is_task, read_chat, steps_of_turn, with_note
from .._shared.schema import signature

HERE = Path(__file__).parent
EXAMPLES = read_chat(HERE / "examples.txt")
ABOUT = {kind: read_chat(HERE / f"about_{kind}.txt") for kind in ("messages", "tools", "bugs")}
READY_MADE = {tool.__name__ for tool in BUILT_INS}


class Guide:
    """The help for one step. It may take tools out of `tools`, which narrows the reply's schema."""

    def __init__(self, log: Log, messages: list[Message], tools: Json, verdicts: Json) -> None:
        self.log, self.tools, self.all_tools, self.verdicts = log, tools, tools, verdicts
        self.prompts = [each["content"] for each in messages if is_task(each)] or [""]
        self.steps = steps_of_turn(messages)
        self.given = str([each["content"] for each in messages if each["role"] != "assistant"])
        self.doubts: list[str] = []

    def prompt(self, system: str, history: list[Message]) -> list[Message]:
        """The examples come first and never change, so a server has to read them only once."""
        # Given the three ready-made tools first, a small model overlooks those that you added.
        last = READY_MADE if self.tools.keys() >= READY_MADE else set()
        ordered = sorted(self.tools.values(), key=lambda tool: tool["name"] in last)
        listing = "\n".join(map(signature, ordered))
        own = f"Instructions: {system}\n\n" if system not in (SYSTEM_PROMPT, "") else ""
        opening = f"New conversation. Tools:\n{listing}\n\n{own}"
        first = aside(opening + history[0]["content"])
        return with_note([*EXAMPLES, first, *history[1:]], self.diagnosis())

    def diagnosis(self) -> str:
        """A small model finds a bug far better in plain words than inside JSON, so ask it that."""
        seen = self.steps[-1][1] if self.steps else ""
        short_file = "\n" in seen and len(seen) < 2000 and not isinstance(seen, Failure)
        if short_file and self.wish() == "repair" and not self.changed_by():
            return self.ask("bugs", f"{both_ends(self.prompts[-1])}\n\n{seen}")
        return ""

    def objection(self, step: Message) -> str:
        """Return why a reply should go back, or "".

        A change that nobody asked for is always refused, and so is going round in circles. A doubt
        is raised once, and a model that insists then gets its way.
        """
        call = step["tool_calls"][0]["function"] if "tool_calls" in step else None
        if call and self.unasked(call["name"]):
            self.tools = {name: tool for name, tool in self.tools.items() if not self.unasked(name)}
            return "The user did not ask for a change. Change nothing, and say how things are now."
        if call and (useless := self.useless(call)):
            self.tools = {name: tool for name, tool in self.tools.items() if name not in useless}
            return "That is not working. Use another tool, or answer from what you know."
        doubt = self.doubt(call)
        self.doubts.append(doubt)
        return doubt if self.doubts.count(doubt) == 1 else ""

    def unasked(self, name: str) -> bool:
        """Would this tool make a change that the prompt does not call for? News calls for one."""
        noted = self.wish() == "news" and bool(self.changed_by() - {name})
        return (noted or self.wish() in ("question", "talk")) and self.writes(name)

    def useless(self, call: Json) -> list[str]:
        """If the model is going round in circles, name the tools to take from it."""
        same = [got for made, got in self.steps if made == call]
        own = [got for made, got in self.steps if made["name"] == call["name"]]
        if len(set(same)) < len(same) and not self.writes(call["name"]):
            return list(self.tools)  # This very look has shown the same thing twice.
        return [call["name"]] if sum(isinstance(got, Failure) for got in own) >= 3 else []

    def changed_by(self) -> set[str]:
        return {call["name"] for call, _ in self.steps if self.writes(call["name"])}

    def doubt(self, call: Json | None) -> str:
        """Question a turn's first call, or an answer that follows results."""
        if call and not self.steps:
            if self.wish() == "talk":
                return "Unless a tool is made for exactly this, answer it yourself."
            if numbers(call["arguments"]) - numbers(self.given) and self.writes(call["name"]):
                return "Do not guess a number. Look it up first."
        if not call and self.steps and (language := self.about_prompt()[1]) not in ("english", ""):
            self.tools = {}  # It has chosen to answer, but English results make it slip.
            return f"Answer in {language.title()}."
        return ""

    def wish(self) -> str:
        """Is the prompt an "action", a "repair", a "question", "news" or "talk"?"""
        return self.about_prompt()[0]

    def about_prompt(self) -> list[str]:
        earlier = "".join(f"Earlier: {prompt:.300}\n" for prompt in self.prompts[-2:-1])
        return first_words(self.ask("messages", f"{earlier}Message: {both_ends(self.prompts[-1])}"))

    def writes(self, name: str) -> bool:
        """Does this tool change anything? An unclear reply counts as a yes."""
        about = self.all_tools.get(name, {}).get("description", "")
        return first_words(self.ask("tools", f"Tool: {name}: {about:.200}"))[0] != "reads"

    def ask(self, topic: str, question: str) -> str:
        """Return the model's reply to a narrow question. Each is asked only once."""
        if question not in self.verdicts:
            self.verdicts[question] = self.log.ask_aside(ABOUT[topic], question)
        return str(self.verdicts[question])


def first_words(reply: str) -> list[str]:
    """Return a reply's first two words: "Action, English." gives ["action", "english"]."""
    return [*re.findall(r"\w+", reply.lower()), "", ""][:2]


def numbers(text: str) -> set[float]:
    """Return the numbers in a text, to the cent: "$1,200.50 for 3" holds 1200.5 and 3."""
    found = re.findall(r"\d+(?:,\d{3}\b)*(?:\.\d+)?", text)
    return {round(float(number.replace(",", "")), 2) for number in found}
