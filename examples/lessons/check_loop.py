"""Checks the loop that you write in lesson 12, one step at a time, against a scripted model."""

import copy

from expect import Having, expect

from mini_agent import Function, Message


def asks(*calls: tuple[str, str]) -> Message:
    made = [
        {"id": f"c{n}", "function": {"name": name, "arguments": text}}
        for n, (name, text) in enumerate(calls)
    ]
    return {"role": "assistant", "content": None, "tool_calls": made}


def check_loop(run_agent: Function) -> None:
    sent: list[list[Message]] = []

    def attempt(*replies: Message) -> object:
        def llm(messages: list[Message], **options: object) -> Message:
            sent.append(copy.deepcopy(messages))
            return [*replies, {"role": "assistant", "content": "Done."}][len(sent) - 1]

        sent.clear()
        return run_agent(llm, {"divide": lambda a, b: a // b}, "Hi", max_calls=5)

    def last_sent(*replies: Message) -> list[Message]:
        attempt(*replies)
        return [each for request in sent[-1:] for each in request if each.get("role") != "system"]

    def results(key: str, reply: Message) -> list[object]:
        return [each.get(key) for each in last_sent(reply) if each.get("role") == "tool"]

    six, two = ("divide", '{"a": 12, "b": 2}'), ("divide", '{"a": 4, "b": 2}')
    bad = asks(("divide", '{"a": 1, "b": 0}'), ("invented", "{}"), ("divide", "{"))
    prompt = {"role": "user", "content": "Hi"}
    expect("1. Call llm(messages), with the prompt as a user message", last_sent, [prompt])
    expect("2. Return the content of a reply that has no tool_calls", attempt, "Done.")
    expect("3. After a reply with tool_calls, call llm again", lambda: attempt(asks(six)), "Done.")
    expect(
        "4. Append the reply itself to messages, before its results",
        lambda: last_sent(asks(six))[:2],
        [prompt, asks(six)],
    )
    expect(
        '5. Parse the arguments, run the tool, append {"role": "tool", "content": str(result)}',
        lambda: results("content", asks(six)),
        ["6"],
    )
    expect(
        '6. Give each result a "tool_call_id": the id of its call',
        lambda: results("tool_call_id", asks(six)),
        ["c0"],
    )
    expect(
        "7. Run every call in a reply, in order, each under its own id",
        lambda: [results(key, asks(six, two)) for key in ("content", "tool_call_id")],
        [["6", "2"], ["c0", "c1"]],
    )
    expect(
        "8. Catch each of three failing calls, and send the error's text back as its result",
        lambda: [type(text or None).__name__ for text in results("content", bad)],
        ["str"] * 3,
    )
    expect(
        "9. Raise RuntimeError if the model never answers",
        lambda: attempt(*[asks(six)] * 20),
        Having("RuntimeError"),
    )
    expect("10. Do so after max_calls model calls", lambda: len(sent), 5)
