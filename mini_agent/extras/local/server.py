"""Run llama.cpp's server in a thread, on loopback and behind a random key.

A model reads its prompt before it writes a word, which is slow on a CPU. The result is called the
KV cache, and the server reuses it for as far as the next prompt starts the same way. Hosted
providers sell the same trick as prompt caching. The reading of worked examples is also kept on
disk, for the next process. No conversation of yours is.
"""

import hashlib
import secrets
import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...agent import AgentError, Message, OpenAILLM, notice
from .._shared.optional import needs
from .weights import cache_folder

CONTEXT_TOKENS, REPLY_TOKENS, SLOTS = 10_240, 1024, 5


class Server:
    """The bare model. It speaks Chat Completions, so the OpenAILLM for OpenAI works for it too."""

    def __init__(self, weights: Path) -> None:
        with needs("local"):
            import xllamacpp
        import openai

        label = weights.stem.split("--")[-1]
        notice(f"Model: {label} (local)")
        params, self.key = xllamacpp.CommonParams(), secrets.token_urlsafe()
        params.model.path, params.model_alias, params.ui = str(weights), {label}, False
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self.key]
        # A slot remembers one prompt. All share one context and no more, so memory stays flat.
        params.n_ctx, params.n_parallel, params.kv_unified = CONTEXT_TOKENS, SLOTS, True
        params.cache_ram_mib, params.cache_idle_slots = 0, False
        params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE  # Or some load twice.
        params.verbosity, params.warmup, params.fit_params = -1, False, False
        with suppress(OSError):  # A folder that cannot be written to costs only time.
            cache_folder().mkdir(parents=True, exist_ok=True)
        params.slot_save_path = f"{cache_folder()}/"
        try:
            self.engine = xllamacpp.Server(params)
        except RuntimeError as error:
            raise AgentError(f"Cannot load {weights} ({error}). Is it a whole GGUF?") from error
        address, headers = self.engine.listening_address, {"Authorization": f"Bearer {self.key}"}
        self.http = openai.DefaultHttpxClient(base_url=address, headers=headers, trust_env=False)
        self.url = f"{address}/v1"
        options: Any = {"timeout": 900, "max_tokens": REPLY_TOKENS, "min_p": 0.1}
        self.llm = OpenAILLM(
            f"openai:{label}", self.url, self.key, http_client=self.http, **options
        )
        self.identity = [weights.name, weights.stat().st_size, weights.stat().st_mtime]
        self.slots: OrderedDict[Any, int] = OrderedDict(enumerate(range(SLOTS)))  # Oldest first.
        self.lock = threading.Lock()

    def __call__(self, messages: list[Message], **options: Any) -> Message:
        """Send a request to the slot that last held one with the same first message."""
        opening = str(messages[0].get("content"))
        with self.lock:
            slot = self.slots.get(opening)
            if slot is None:
                slot = next(iter(self.slots.values()))
                self.load_examples([each for each in messages if "example" in each], slot)
                self.slots.popitem(last=False)
                self.slots[opening] = slot
            self.slots.move_to_end(opening)
        return self.llm(messages, **options, id_slot=slot)

    def load_examples(self, examples: list[Message], slot: int) -> None:
        """Put the model's reading of the examples into a slot: from disk, or else by reading."""
        if not examples:
            return
        digest = hashlib.sha256(ascii([self.identity, examples]).encode()).hexdigest()
        file = {"filename": f"examples-{digest[:12]}.kv"}
        if self.http.post(f"/slots/{slot}?action=restore", json=file).is_error:
            notice("Reading some worked examples. This happens once, and can take a minute.")
            prompt = [*examples, {"role": "user", "content": "New conversation."}]
            request = {"messages": prompt, "max_tokens": 1, "id_slot": slot}
            self.http.post("/v1/chat/completions", json=request)
            self.http.post(f"/slots/{slot}?action=save", json=file)

    def takes_tools(self) -> bool:
        """Tell whether the model's chat template has a place for tools and for calls to them."""
        abilities = self.http.get("/props").json()["chat_template_caps"]
        return bool(abilities["supports_tools"] and abilities["supports_tool_calls"])
