"""Did that come from somewhere? Plain-code ways to compare what a model wrote with what it read."""

import re
from typing import Any

from ...agent import Json

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
NUMBER_WORDS = (
    r"(zero)|(one)|(two|double|twice)|(three|triple)|(four)|(five|half)|(six)|(seven|week)"
)
NUMBER_WORDS += r"|(eight)|(nine)|(ten)|(eleven)|(twelve|dozen)"
FILE_NAME = re.compile(
    r"(?<![\w./:-])[\w./-]+\.(?:txt|md|csv|tsv|json|log|ini|cfg|conf|toml|ya?ml|xml|rst|py)\b"
)
COMMON = {"the", "and", "for", "with", "from", "that", "this", "what", "get", "give", "find", "use"}


def numbers(text: str) -> set[float]:
    """Return the numbers in a text, but not the numbering of a list."""
    found = re.findall(rf"(?<![\w.]){NUMBER}", re.sub(r"(?m)^ *\d{1,2}[.)] ", "", text))
    return {float(number.replace(",", "")) for number in found}


def made_up_numbers(draft: str, given: str) -> set[float]:
    """Return the draft's numbers that it was never given, rounded or not."""
    known = numbers(given)
    return numbers(draft) - known - {round(n, places) for n in known for places in range(5)}


def stems(text: str) -> set[str]:
    """Return the first four letters of each word, so that "booking" meets "book_table"."""
    return {
        word[:4].lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}", text) if len(word) > 2
    } - COMMON


def one_sum(text: str) -> str:
    """Join a worked sum into one expression: "5 + 3 = 9, 9 x 2 = 18" gives "(5 + 3) * 2"."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|\$", "", text.replace(" x ", " * ").replace("×", "*"))
    text = re.sub(r"(?<=\d) (?!\w*illion|thou|hund|squa|cubed|perc)[a-z]+(?= [-+*/=])", "", text)
    claimed: dict[str, str] = {}  # The model's result for a step: that step's expression.
    expression = ""
    for found in re.finditer(r"(?<![\w(.])([-\d(][-+*/^%\d.() ]*)= *(-?\d+(?:\.\d+)?)?", text):
        step = found[1].strip()
        if re.search(r"[\d)%] *[-+*/^] *[\d(]", step) and step.count("(") == step.count(")"):
            expression = re.sub(r"\d+(?:\.\d+)?", lambda n: claimed.get(n[0], n[0]), step)[:2000]
            claimed[found[2]] = f"({expression})"
    return expression


def is_given(value: Any, text: str) -> bool:
    """Tell whether an argument's value could have been taken from the text."""
    match value:
        case bool() | None:
            return True
        case int() | float():  # Only the digits count: 0.05 can come from "5%", 3000 from "3k".
            spelled = [
                (m.lastindex or 1) - 1 for m in re.finditer(rf"(?i)\b(?:{NUMBER_WORDS})\b", text)
            ]
            written = [
                n.replace(",", "") for n in re.findall(NUMBER, text) + re.findall(r"\d+", text)
            ]
            return digits(value) in map(digits, [0, 1, *spelled, *written])
        case str():
            shared = stems(value) & stems(text) or numbers(value) & numbers(text)
            return bool(shared) or value.lower() in text.lower()
        case dict():
            return any(is_given(item, text) for item in value.values())
    return not value or any(is_given(item, text) for item in value)


def digits(number: Any) -> str:
    return f"{abs(float(number)):.9e}".partition("e")[0]


def checked(arguments: Json, tool: Json, task: str, given: str) -> Json | None:
    """Drop the optional arguments that are made up. Return None if the call itself is."""
    required = tool["parameters"].get("required", [])
    made_up = {name for name, value in arguments.items() if not is_given(value, given)}
    on_topic = stems(task) & stems(f"{tool['name']} {tool['description']}")
    for name in made_up.intersection(required):
        # Words may be reworded ("dollars" becomes "USD"). A figure from nowhere is a guess.
        if not on_topic or re.search(r"\d", str(arguments[name])):
            return None
    return {name: arguments[name] for name in arguments if name in required or name not in made_up}
