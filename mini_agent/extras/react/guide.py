"""Help for a weak model: worked examples before the conversation, and a second look at each reply.

The guide never writes a call or an answer, and never looks for words in the prompt. It can send a
reply back with a reason, and withdraw tools. Where meaning has to be judged, the model is asked a
narrow question, which it answers far better than a wide one. The trace shows all of it.
"""

import re
from pathlib import Path

from ...agent import SYSTEM_PROMPT, Failure, Json, Message
from .._shared.messages import Log, aside, both_ends, is_task, read_chat, with_note
from .._shared.schema import signature

HERE = Path(__file__).parent
EXAMPLES = read_chat(HERE / "examples.txt")
ABOUT = {kind: read_chat(HERE / f"about_{kind}.txt") for kind in ("messages", "tools", "bugs")}


class Guide:
    """The help for one step. It may take tools out of `tools`, which narrows the reply's schema."""

    def __init__(self, log: Log, messages: list[Message], tools: Json, verdicts: Json) -> None:
        self.log, self.tools, self.all_tools, self.verdicts = log, tools, dict(tools), verdicts
        tasks = [index for index, message in enumerate(messages) if is_task(message)] or [0]
        self.prompts = [messages[index]["content"] for index in tasks]
        turn = messages[tasks[-1] :]
        self.calls_made = [call["function"] for m in turn for call in m.get("tool_calls") or []]
        self.results = [each["content"] for each in turn if each["role"] == "tool"]
        given = [each["content"] for each in messages if each["role"] != "assistant"]
        self.given_numbers = numbers(str(given))
        self.doubts: list[str] = []

    def prompt(self, system: str, history: list[Message]) -> list[Message]:
        """The examples come first and never change, so a server has to read them only once."""
        listing = "\n".join(map(signature, self.tools.values()))
        own = f"Instructions: {system}\n\n" if system not in (SYSTEM_PROMPT, "") else ""
        opening = f"New conversation. Tools:\n{listing}\n\n{own}"
        prompt = [*EXAMPLES, aside(opening + history[0]["content"]), *history[1:]]
        return with_note(prompt, self.diagnosis())

    def diagnosis(self) -> str:
        """A small model finds a bug far better in plain words than inside JSON, so ask it that."""
        seen = self.results[-1] if self.results else ""
        short_file = "\n" in seen and len(seen) < 2000 and not isinstance(seen, Failure)
        if short_file and self.wish() == "repair" and not self.changed():
            return self.ask("bugs", f"{both_ends(self.prompts[-1])}\n\n{seen}")
        return ""

    def changed(self) -> bool:
        return any(self.writes(call["name"]) for call in self.calls_made)

    def objection(self, step: Message) -> str:
        """Return why a reply should go back, or "".

        A change that nobody asked for is always refused, and so is going round in circles. A doubt
        is raised once, and a model that insists then gets its way.
        """
        call = step["tool_calls"][0]["function"] if "tool_calls" in step else None
        if call and self.unasked(call["name"]):
            for name in list(filter(self.unasked, self.tools)):
                del self.tools[name]
            return "The user did not ask for a change. Change nothing, and say how things are now."
        if call and self.circling(call):
            self.tools.clear()
            return "That gave the same result twice. Answer from what you know, or say what failed."
        doubt = self.doubt_call(call) if call else self.doubt_answer(step["content"])
        self.doubts.append(doubt)
        return doubt if self.doubts.count(doubt) == 1 else ""

    def unasked(self, name: str) -> bool:
        """Would this tool make a change that the prompt does not call for? News calls for one."""
        others = (call["name"] for call in self.calls_made if call["name"] != name)
        noted = self.wish() == "news" and any(map(self.writes, others))
        return (noted or self.wish() in ("question", "talk")) and self.writes(name)

    def circling(self, call: Json) -> bool:
        """Has this tool failed in one way twice, or this very look shown the same thing twice?"""
        steps = list(zip(self.calls_made, self.results, strict=False))
        same = [result for made, result in steps if made == call]
        errors = [r for made, r in steps if made["name"] == call["name"] and type(r) is Failure]
        return has_twins(errors) or (has_twins(same) and not self.writes(call["name"]))

    def doubt_call(self, call: Json) -> str:
        if self.calls_made[-1:] == [call]:
            return "Do not repeat that call. Use its result, or try something else."
        if self.calls_made:
            return ""
        if self.wish() == "talk":
            return "Unless a tool is made for exactly this, answer it yourself."
        if numbers(call["arguments"]) - self.given_numbers and self.writes(call["name"]):
            return "Do not guess a number. Look it up first."
        return ""

    def doubt_answer(self, answer: str) -> str:
        undone = self.wish() in ("action", "repair") and not self.changed()
        if undone and any(map(self.writes, self.tools)):
            return "Nothing has been changed yet. Call the right tool, unless you should not."
        # A number that neither the user nor a tool gave was made up. Under 10, it may be a count.
        made_up = self.given_numbers and max(numbers(answer) - self.given_numbers, default=0) >= 10
        if made_up and self.wish() != "talk":
            return "Before you answer, call a tool to work out the numbers."
        if self.results and (language := self.about_prompt()[1].title()) not in ("English", ""):
            self.tools.clear()  # It has chosen to answer, but English results make it slip.
            return f"Answer in {language}."
        return ""

    def wish(self) -> str:
        """Is the prompt an "action", a "repair", a "question", "news" or "talk"?"""
        return self.about_prompt()[0]

    def about_prompt(self) -> list[str]:
        earlier = "".join(f"Earlier: {prompt:.300}\n" for prompt in self.prompts[-2:-1])
        verdict = self.ask("messages", f"{earlier}Message: {both_ends(self.prompts[-1])}")
        return [*re.findall(r"\w+", verdict.lower()), "", ""]  # ["action", "english", ...]

    def writes(self, name: str) -> bool:
        """Does this tool change anything? An unclear reply counts as a yes."""
        about = self.all_tools.get(name, {}).get("description", "")
        return "reads" not in self.ask("tools", f"Tool: {name}: {about:.200}").lower()[:8]

    def ask(self, topic: str, question: str) -> str:
        """Return the model's reply to a narrow question. Each is asked only once."""
        if question not in self.verdicts:
            self.verdicts[question] = self.log.ask_aside(ABOUT[topic], question)
        return str(self.verdicts[question])


def has_twins(results: list[str]) -> bool:
    return len(set(results)) < len(results)


def numbers(text: str) -> set[float]:
    """Return the numbers in a text, to the cent: "$1,200.50 for 3" holds 1200.5 and 3."""
    found = re.findall(r"\d+(?:,\d{3}\b)*(?:\.\d+)?", text)
    return {round(float(number.replace(",", "")), 2) for number in found}
