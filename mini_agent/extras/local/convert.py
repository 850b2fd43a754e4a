"""Convert a SmolLM from safetensors, as it is published, to a GGUF of less than half the size."""

import json
from pathlib import Path
from typing import Any


def convert(folder: Path, target: Path) -> None:
    import gguf
    from tqdm import tqdm

    config = json.loads((folder / "config.json").read_bytes())
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    third = config["model_type"] == "smollm3"  # SmolLM2 says "llama".
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, folder, "llama-bpe" if third else "smollm")

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    formats = gguf.GGMLQuantizationType
    shards = [gguf.SafetensorsLocal(path).tensors for path in sorted(folder.glob("*.safetensors"))]
    tensors = [pair for shard in shards for pair in shard.items()]
    for name, tensor in tqdm(tensors, unit="tensor"):
        weights = gguf.dequantize(tensor.mmap_bytes(), formats.BF16).reshape(tensor.shape)
        if "q_proj" in name or "k_proj" in name:  # llama.cpp interleaves each head's halves.
            halves = weights.reshape(-1, 2, config["hidden_size"] // heads // 2, tensor.shape[1])
            weights = halves.swapaxes(1, 2).reshape(tensor.shape)
        stored = formats.Q8_0 if weights.ndim == 2 else formats.F32
        if third and ("gate_proj" in name or "up_proj" in name):  # These lose least at 4 bits.
            stored = formats.Q4_0
        new_name = str(names.get_name(name, try_suffixes=(".weight",)))
        writer.add_tensor(new_name, gguf.quantize(weights, stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer: Any, folder: Path, pre_tokenizer: str) -> None:
    from gguf import SpecialVocab, TokenType

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids, kinds = tokenizer["model"]["vocab"], {}
    for added in tokenizer["added_tokens"]:
        ids[added["content"]] = added["id"]
        kinds[added["content"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.get(token, TokenType.NORMAL) for token in tokens])
    vocabulary = SpecialVocab(folder, load_merges=True)
    vocabulary.add_special_token["bos"] = False
    if pre_tokenizer != "smollm":
        # SmolLM3's own template thinks at length, drops calls, and starts with today's date.
        vocabulary.chat_template = Path(__file__).with_name("smollm3.jinja").read_text("utf-8")
    vocabulary.add_to_gguf(writer)


def has_wrong_tokenizer(path: Path) -> bool:
    """Spot a SmolLM3 that MiniAgent 0.2 converted. It splits Turkish and Vietnamese wrongly."""
    with path.open("rb") as file:
        return b"smaug-bpe" in file.read(1000)


def mend_tokenizer(path: Path) -> None:
    from gguf import GGUFReader, GGUFValueType, GGUFWriter
    from gguf.scripts.gguf_new_metadata import MetadataDetails, copy_with_new_metadata

    mended = {"tokenizer.ggml.pre": MetadataDetails(GGUFValueType.STRING, "llama-bpe")}
    mended["tokenizer.ggml.add_bos_token"] = MetadataDetails(GGUFValueType.BOOL, False)
    draft = path.with_suffix(".draft")
    copy_with_new_metadata(GGUFReader(path), GGUFWriter(draft, "smollm3"), mended, [])
    draft.replace(path)
