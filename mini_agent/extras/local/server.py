"""Run llama.cpp's server in a thread, on loopback and behind a random key.

A model reads its prompt before it writes a word, which is slow on a CPU. The result is called the
KV cache, and the server reuses it for as far as the next prompt starts the same way. Hosted
providers sell the same trick as prompt caching. The reading of worked examples is also kept on
disk, for the next process. No conversation of yours is.
"""

import hashlib
import os
import secrets
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...agent import Message, OpenAILLM, json_object, notice
from .._shared.optional import needs
from .weights import Unavailable, cache_folder

CONTEXT_TOKENS, REPLY_TOKENS = 10_240, 1024


def import_engine() -> Any:
    # The engine's threads wait for each other thousands of times a second. If they spin meanwhile,
    # one busy core makes it many times slower. These make them sleep, after a very short spin.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("GOMP_SPINCOUNT", "500")
    with needs("local"):
        import xllamacpp
    return xllamacpp


class Server:
    """The bare model. It speaks Chat Completions, so the OpenAILLM for OpenAI works for it too."""

    def __init__(self, name: str, weights: Path, chat_template: str = "") -> None:
        import openai

        engine, label = import_engine(), weights.stem.split("--")[-1]
        self.name, self.weights, self.key = name, weights, secrets.token_urlsafe()
        params = engine.CommonParams()
        params.model.path, params.model_alias, params.ui = str(weights), {label}, False
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self.key]
        # It serves one request at a time, and keeps the latest few readings in memory.
        params.n_ctx, params.n_parallel, params.cache_ram_mib = CONTEXT_TOKENS, 1, 512
        params.n_batch = 128  # Tokens between two reports of progress, or two looks for Ctrl-C.
        params.chat_template, params.enable_reasoning = chat_template, 0
        params.default_template_kwargs = {"enable_thinking": "false"}
        params.load_mode = engine.llama_load_mode.LLAMA_LOAD_MODE_NONE  # Or some load twice.
        params.verbosity, params.warmup, params.fit_params = -1, False, False
        if hasattr(os, "sched_getaffinity") and len(os.sched_getaffinity(0)) != os.cpu_count():
            params.cpuparams.n_threads = len(os.sched_getaffinity(0))  # Only the cores we may use.
        with suppress(OSError):  # A folder that cannot be written to costs only time.
            cache_folder().mkdir(parents=True, exist_ok=True)
        params.slot_save_path = f"{cache_folder()}/"
        try:
            self.engine = engine.Server(params)
        except RuntimeError as error:
            raise Unavailable(f"Cannot load {weights}: not a whole GGUF, or too new.") from error
        notice(f"Model: {label} (local)")
        address = self.engine.listening_address
        # The engine hangs up after a stream without saying so, so no connection is used twice.
        headers = {"Authorization": f"Bearer {self.key}", "Connection": "close"}
        self.http = openai.DefaultHttpxClient(base_url=address, headers=headers, trust_env=False)
        self.url = f"{address}/v1"
        options: Any = {"http_client": self.http, "max_tokens": REPLY_TOKENS, "min_p": 0.1}
        self.llm = OpenAILLM(f"openai:{label}", self.url, self.key, timeout=900, **options)
        self.examples: list[Message] = []  # Those that the latest request started with.
        self.lock = threading.Lock()

    def __call__(self, messages: list[Message], **options: Any) -> Message:
        examples = [message for message in messages if "example" in message]
        with self.lock:  # Agents take turns.
            if examples and examples != self.examples:
                self.load_examples(examples)
            self.examples = examples
            return self.llm(messages, **options)

    def load_examples(self, examples: list[Message]) -> None:
        """Give the engine its reading of the examples: from disk, or else by reading them."""
        from tqdm import tqdm

        identity = [self.weights.stat().st_size, self.weights.stat().st_mtime, examples]
        digest = hashlib.sha256(ascii(identity).encode()).hexdigest()
        file = {"filename": f"examples-{digest[:12]}.kv"}
        if self.http.post("/slots/0?action=restore", json=file).is_success:
            return
        notice("The model is reading its worked examples. This happens once.")
        prompt = [*examples, {"role": "user", "content": "New conversation."}]
        request = {"messages": prompt, "max_tokens": 1, "stream": True, "return_progress": True}
        reading = self.http.stream("POST", "/v1/chat/completions", json=request)
        with reading as response, tqdm(unit="token", leave=False) as bar:
            for line in response.iter_lines():
                event = json_object(line.removeprefix("data: ")) or {}
                if progress := event.get("prompt_progress"):
                    bar.total = progress["total"]
                    bar.update(progress["processed"] - bar.n)
        if response.is_success:  # Else the engine may still hold somebody's conversation.
            self.http.post("/slots/0?action=save", json=file)

    def takes_tools(self) -> bool:
        """Tell whether the model's chat template has a place for tools and for calls to them."""
        abilities = self.http.get("/props").json()["chat_template_caps"]
        return bool(abilities["supports_tools"] and abilities["supports_tool_calls"])
