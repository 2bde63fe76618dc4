"""Packs a real chat model of 135 million weights, as its makers publish it, into the file llama.cpp reads."""

import json
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

from tests.support.needs import missing

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEMPLATE = Path(__file__).with_name("tool_calls.jinja")


def write_small_model(path):
    config, tokenizer = (json.loads(_file(name)) for name in ("config.json", "tokenizer.json"))
    writer = gguf.GGUFWriter(path, "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_vocabulary(writer, tokenizer, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in _tensors(_file("model.safetensors")):
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbouring pairs of a head, where the original pairs its two halves.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        packed_name = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(packed_name, gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _file(name):
    try:
        return Path(hf_hub_download(REPOSITORY, name)).read_bytes()
    except OSError as error:
        missing(f"{REPOSITORY} cannot be downloaded: {error}")


def _add_vocabulary(writer, tokenizer, config):
    ids, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if one in special else "NORMAL"] for one in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(data):
    """They are in bfloat16, the upper half of a float, which NumPy lacks."""
    start = 8 + int.from_bytes(data[:8], "little")
    for name, place in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = place["data_offsets"]
            halves = np.frombuffer(data, np.uint16, (last - first) // 2, start + first)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(place["shape"])
