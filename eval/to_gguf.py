"""Convert a SmolLM2 model to an 8-bit GGUF file for llama.cpp.

    pip install gguf safetensors huggingface_hub
    python eval/to_gguf.py HuggingFaceTB/SmolLM2-360M-Instruct model.gguf

The model is a Hugging Face repository, or a folder, with its weights in one
model.safetensors. For other families, use the converter that comes with llama.cpp.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Record the network's dimensions."""
    heads = config["num_attention_heads"]
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    """Record the byte-pair vocabulary, the special tokens and the chat template."""
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def widen(tensor: dict[str, Any]) -> NDArray[np.float32]:
    """Return a bfloat16 tensor, a type that NumPy lacks, as float32."""
    if tensor["dtype"] != "BF16":
        raise SystemExit(f"the weights are {tensor['dtype']}, and only BF16 is read")
    bits = np.frombuffer(tensor["data"], dtype="<u2").astype(np.uint32) << 16
    return bits.view(np.float32).reshape(tensor["shape"])


def interleave(weights: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Reorder each head's rows: llama.cpp rotates neighbours, not the two halves."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    """Record the matrices in 8 bits, and the vectors as they are."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    data = (folder / "model.safetensors").read_bytes()
    tensors = dict(safetensors.deserialize(data))  # type: ignore[no-untyped-call, unused-ignore]
    q8 = gguf.GGMLQuantizationType.Q8_0
    for source in sorted(tensors):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None:
            raise SystemExit(f"{source} is not a tensor of a Llama network")
        weights = widen(tensors.pop(source))
        if source.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif source.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, q8), raw_dtype=q8)


def main() -> None:
    """Write the file, under its name only once it is whole."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    folder = Path(args.model)
    if not folder.is_dir():
        folder = Path(snapshot_download(args.model, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    partial = args.output.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    writer.add_name(Path(args.model).name)
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(args.output)


if __name__ == "__main__":
    main()
