"""Download SmolLM3 or a dense Granite 4 model from Hugging Face, and write it as an 8-bit GGUF file for Ollama.

Ollama's own import knows neither architecture. This runs in `.venv-live`: live_convert.py REPOSITORY FILE
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - NumPy can read bfloat16 once this is imported.
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

# For each model type: llama.cpp's names for its architecture, and for its rule of splitting text into words.
KINDS = {"smollm3": ("smollm3", "llama-bpe"), "granitemoehybrid": ("granite", "dbrx")}
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text())
    architecture, word_rule = KINDS[config["model_type"]]
    writer = gguf.GGUFWriter(target, architecture)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    add_shape(writer, config)
    add_tokenizer(writer, folder, config, word_rule)
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in tensors(folder, config):
        gguf_name = gguf_names.get_name(name, try_suffixes=[".weight"])
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, weights)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(weights, QUANTIZATION), raw_dtype=QUANTIZATION)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_shape(writer: gguf.GGUFWriter, config: dict) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
        writer.add_residual_scale(config["residual_multiplier"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict, word_rule: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(tokens[number] for number in range(config["vocab_size"])), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(word_rule)
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False  # Neither model's prompts start with one.
    special.add_to_gguf(writer, quiet=True)


def tensors(folder: Path, config: dict) -> Iterator[tuple[str, np.ndarray]]:
    """Each tensor under the name that a Llama model gives it, and laid out as llama.cpp expects."""
    for path in sorted(folder.glob("*.safetensors")):
        with safe_open(path, "numpy") as shard:
            for name in shard.keys():  # noqa: SIM118 - a shard is not a dict.
                weights = shard.get_tensor(name).astype(np.float32)
                if "q_proj" in name:
                    yield name, with_rotary_pairs_adjacent(weights, config["num_attention_heads"])
                elif "k_proj" in name:
                    yield name, with_rotary_pairs_adjacent(weights, config["num_key_value_heads"])
                elif "shared_mlp.input_linear" in name:  # Granite keeps two matrices in one.
                    gate, up = np.vsplit(weights, 2)
                    yield name.replace("shared_mlp.input_linear", "mlp.gate_proj"), gate
                    yield name.replace("shared_mlp.input_linear", "mlp.up_proj"), up
                else:
                    yield name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights


def with_rotary_pairs_adjacent(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates each row of a head with the one half a head below it, and llama.cpp with the next."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).ravel()]


def main() -> None:
    repository, target = sys.argv[1], Path(sys.argv[2])
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        wanted = ["config.json", "tokenizer*.json", "model*.safetensors"]
        snapshot_download(repository, local_dir=folder, allow_patterns=wanted, token=False)
        convert(Path(folder), target)


if __name__ == "__main__":
    main()
