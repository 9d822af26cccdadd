"""llama.cpp's server on loopback, with a small chat model converted to its format."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

import httpx

from loopback import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(target):
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    folder = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((folder / "config.json").read_text())
    vocabulary = json.loads((folder / "tokenizer.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokens = sorted(vocabulary["model"]["vocab"], key=vocabulary["model"]["vocab"].get)
    control = {token["content"] for token in vocabulary["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in control else 1 for token in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in load_file(folder / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):
            # transformers rotates the two halves of a head, and llama.cpp its neighbouring pairs.
            halves = weights.unflatten(0, (count, 2, -1))
            weights = halves.transpose(1, 2).flatten(0, 2)
        stored = weights.half() if weights.dim() > 1 else weights.float()
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextlib.contextmanager
def serving(program, folder, key):
    """The address of a running server that wants `key`."""
    convert(folder / "model.gguf")
    port = free_port()
    line = [program, "-m", "model.gguf", "--host", "127.0.0.1", "--port", str(port), "--offline"]
    # So small a model may ramble until its context is full.
    line += ["--threads", "1", "--ctx-size", "256", "--parallel", "1", "--no-webui"]
    environment = {"HOME": str(folder), "LLAMA_API_KEY": key}
    with subprocess.Popen(line, cwd=folder, env=environment) as server:
        try:
            while not _is_ready(port):
                assert server.poll() is None, "llama-server ended"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _is_ready(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    except httpx.TransportError:
        return False
