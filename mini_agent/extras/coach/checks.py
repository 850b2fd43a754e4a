"""Each check reads a draft, and returns the tool call that must come first, if there is one."""

import re

from ...agent import Message
from .grounding import FILE_NAME, made_up_numbers, numbers, one_sum, stems
from .situation import Situation

SHORT = 500  # Characters. A longer text mentions files and numbers in passing.


def unread_file(now: Situation, draft: str) -> Message | None:
    """It may not talk about a file that it has not opened, or guess when a file points on."""
    if "read_local_file" not in now.one_liners:
        return None
    names = FILE_NAME.findall(now.task)
    guessing = made_up_numbers(draft, now.given) or stems(draft) - stems(now.given)
    for step in now.steps:
        if step.name == "read_local_file" and step.worked:
            pointed = FILE_NAME.findall(step.result) if len(step.result) < SHORT else []
            only_a_pointer = len(step.result) < SHORT // 3
            names += [name for name in pointed if only_a_pointer or guessing or name in draft]
    for name in sorted(names, key=lambda name: name not in draft):
        asked = f"Use read_local_file: {name}" in draft
        if call := now.call(
            "read_local_file", name, "" if asked else f"(Check: {name} is unread.)"
        ):
            return call
    return None


def unsearched(now: Situation, draft: str) -> Message | None:
    """It may not skip a search that the task asks for, or look for facts in an invented file."""
    if "web_search" not in now.one_liners or now.steps or "Use web_search" in draft:
        return None
    if "search" in re.findall(r"\w+", now.task.lower()) or invents_file(now, draft):
        return asked_for(now, now.say("Use web_search:"))
    return None


def invents_file(now: Situation, draft: str) -> bool:
    wanted = [
        text.strip(" .") for name, text in now.use.findall(draft) if name == "read_local_file"
    ]
    about_files = stems("read_local_file") & stems(now.task)
    return not about_files and any(name not in now.given for name in wanted)


def asked_for(now: Situation, draft: str) -> Message | None:
    """The plain case: the draft says "Use TOOL: ARGUMENT"."""
    for found in now.use.finditer(draft):
        name, argument = found[1], found[2].strip().rstrip(".")
        if name == "calculator":
            argument = one_sum(draft[found.start(2) :]) or argument.partition("=")[0].strip()
        pointless = {
            "calculator": now.steps and not numbers(argument) & numbers(now.given),
            "read_local_file": invents_file(now, found[0]),
            "web_search": FILE_NAME.fullmatch(argument),
        }
        usable = argument and name in now.one_liners and not pointless[name]
        if usable and (call := now.call(name, argument, draft[: found.start()])):
            return call
    return None


def unused_tool(now: Situation, draft: str) -> Message | None:
    """It may not stop a step early: with a wanted tool untouched, an error, or a made-up number."""
    if not now.steps:
        return None
    worked = [step.name for step in now.steps if step.worked]
    failed = [step.name for step in now.steps if not step.worked]
    unused = [name for name in now.others if name not in worked]
    if not now.steps[-1].worked:
        return now.steer_to([name for name in unused if name not in failed])
    missing = stems(now.task) - stems(" ".join(worked))
    if call := now.steer_to([name for name in unused if name in failed or stems(name) & missing]):
        return call
    return now.choose_call(list(now.tools)) if made_up_numbers(draft, now.given) else None


def own_sum(now: Situation, draft: str) -> Message | None:
    """A number that is in no prompt or result came out of its head. A tool must supply it."""
    known = numbers(now.given)
    if "calculator" not in now.one_liners or not known or not made_up_numbers(draft, now.given):
        return None
    expression = one_sum(draft)
    if not expression and not now.just_calculated and len(draft) < SHORT // 2:
        redone = now.say("Use calculator:" if now.steps else "Use")
        if "calculator" not in redone:
            return unsearched(now, redone) or asked_for(now, redone)
        expression = one_sum(f"{redone} =") or redone.partition(":")[2].partition("=")[0].strip()
    if numbers(expression) & known and re.search(r"[-+*/^(]", expression):
        return now.call("calculator", expression, "(Check: that sum needs the calculator.)")
    return None


CHECKS = [unread_file, unsearched, asked_for, unused_tool, own_sum]


def first_objection(now: Situation, draft: str) -> Message | None:
    return next(filter(None, (check(now, draft) for check in CHECKS)), None)


def is_no_answer(now: Situation, draft: str) -> bool:
    """Catch a repeated call, a guess, and "it is in that file" after reading it."""
    read = {str(value) for step in now.steps if step.worked for value in step.arguments.values()}
    points_back = read & set(FILE_NAME.findall(draft)) - set(FILE_NAME.findall(now.task))
    guessed = (now.just_calculated or now.stuck) and made_up_numbers(draft, now.given)
    return bool(now.use.search(draft) or guessed or (points_back and len(draft) < SHORT // 4))
