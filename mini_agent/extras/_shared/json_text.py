"""JSON as text: writing it for a model, and finding it in what a model wrote."""

import json
import re
from functools import partial

from ...agent import Json, json_object, split_thinking

FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)  # ```json {"a": 1} ```
dumps = partial(json.dumps, ensure_ascii=False)  # "é" is one token, and its escape is several.


def read_json(text: str | None) -> Json:
    """Read the JSON object in a reply, even inside a code fence or after a <think> block."""
    text = split_thinking(text or "")[1]
    between_braces = text[text.find("{") : text.rfind("}") + 1]
    for candidate in (text, *FENCED.findall(text), between_braces):
        if (value := json_object(candidate)) is not None:
            return value
    raise ValueError("the reply must be one JSON object")
