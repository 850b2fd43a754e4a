"""The default embedding model for Memory: all-MiniLM-L6-v2 (90 MB, English), without torch."""

from functools import cache
from typing import Any

from ...agent import AgentError, notice
from .._shared.optional import needs

REPO = "Xenova/all-MiniLM-L6-v2"
UNKNOWN_TOKEN = 100  # "[UNK]"


def embed(text: str) -> list[float]:
    """Return 384 numbers that stand for what the text means."""
    tokenizer, network = load()
    ids = tokenizer.encode(text).ids
    ones, zeros = [1] * len(ids), [0] * len(ids)
    inputs = {"input_ids": [ids], "attention_mask": [ones], "token_type_ids": [zeros]}
    per_token = network.run(None, inputs)[0][0]
    return list(per_token.mean(axis=0).tolist())  # The text's vector is its tokens' average.


def can_read(text: str) -> bool:
    """Tell whether the model knows this script. It reads all other words as one and the same."""
    tokenizer = load()[0]
    unknown = [word for word in text.split() if UNKNOWN_TOKEN in tokenizer.encode(word).ids]
    return sum(map(str.isalpha, "".join(unknown))) <= sum(map(str.isalpha, text)) / 2


@cache
def load() -> tuple[Any, Any]:
    with needs("memory"):
        import onnxruntime
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from tokenizers import Tokenizer, Truncation

    def fetch(name: str) -> str:
        if isinstance(cached := try_to_load_from_cache(REPO, name), str):
            return cached
        notice(f"First run: downloading {REPO}/{name} from Hugging Face.")
        try:
            return hf_hub_download(REPO, name)
        except Exception as error:
            raise AgentError(f"Could not fetch {REPO} from Hugging Face: {error}") from error

    onnxruntime.disable_telemetry_events()
    tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, Truncation(512)
    return tokenizer.compile(), onnxruntime.InferenceSession(fetch("onnx/model.onnx"))
