"""Draw the message list as HTML. `html_rows` escapes all text, so none can become an image."""

from ...agent import INTERRUPTED, Message, has_failed, html_rows, is_answer, text_of, thought_of

from ...agent import current_turn, tools_used  # isort: skip


def draw(messages: list[Message], busy: bool) -> str:
    drawn = []
    for at, message in enumerate(messages):
        if busy and message is messages[-1] and message.get("content") is INTERRUPTED:
            break  # That only keeps the place of a call that is still running.
        drawn.append(html_rows([*message.get("notes", []), ("thought", thought_of(message))]))
        label = "error" if has_failed(message) else message["role"].replace("tool", "result")
        calls = [call["function"] for call in message.get("tool_calls") or []]
        rows = [("call", "{name} {arguments}".format(**call)) for call in calls]
        for number, row in enumerate(rows or [(label, text_of(message["content"]))]):
            button = f'<button data-at="{at}" data-call="{number}">Edit</button>'
            drawn.append(f'<div class="editable">{html_rows([row])}{button}</div>')
        facts = ["edited by you"] if "edited" in message else []
        facts += [f"{message['seconds']} s"] if "seconds" in message else []
        facts += [f"{usage.get('total_tokens')} tokens"] if (usage := message.get("usage")) else []
        facts += [tools_used(current_turn(messages[: at + 1]))] if is_answer(message) else []
        drawn.append(f'<div class="facts">{html_rows([("", " · ".join(facts))])}</div>')
    return "".join(drawn)
