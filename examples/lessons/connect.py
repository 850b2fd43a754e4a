"""Gives lesson 1 an `openai` client that works with no key.

With a key you would write `client = OpenAI()`. This is the same class, but its requests are
answered by `default_model()`: your provider if you have set one, else the local model.
"""

import json

import httpx2
from openai import OpenAI

from mini_agent.extras.local import default_model


def connect() -> OpenAI:
    llm = default_model()

    def answer(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.content)
        message = llm(body["messages"], tools=body.get("tools"))
        return httpx2.Response(200, json={"choices": [{"message": message}]})

    return OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(answer)))
