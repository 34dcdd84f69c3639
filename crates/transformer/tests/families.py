"""Writes what transformers makes of a tiny model of each family, as the reference for ours.

Usage: families.py FOLDER. It gets `cases.jsonl` and the tokenizers. The weights are not saved:
`weight` gives them, here and in `it/cases.rs`.
"""

import functools
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    trainers,
)
from transformers import AutoConfig, AutoModelForCausalLM

TEXT = (
    "The ferry to Åland leaves at 10:30, and the next one at noon.\n"
    "Bring a coat 🧥, because the deck is cold, and the cabin is for the crew."
)
VOCABULARY = 384
# K-quants need rows of 256 numbers.
SIZES: dict[str, Any] = {
    "vocab_size": VOCABULARY, "hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 2,
    "num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 256,
    "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0,
}
MULTIPLIERS = {
    "embedding_multiplier": 3.0, "attention_multiplier": 0.09,
    "residual_multiplier": 0.6, "logits_scaling": 2.0,
}
QWEN_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 256}
GRANITE_EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2, "intermediate_size": 256}
MAMBA = {
    "num_hidden_layers": 3, "layer_types": ["mamba", "attention", "mamba"], "mamba_n_heads": 16,
    "mamba_d_state": 128, "shared_intermediate_size": 512, "position_embedding_type": "nope",
    "tie_word_embeddings": True, **MULTIPLIERS,
}


def rope(kind: str, **parameters: Any) -> dict[str, Any]:
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 5000.0, **parameters}}


def longrope(trained: int, rotated: int) -> dict[str, Any]:
    factors = {
        "short_factor": [1 + index / 40 for index in range(rotated // 2)],
        "long_factor": [1 + index / 4 for index in range(rotated // 2)],
    }
    scaling = rope("longrope", partial_rotary_factor=rotated / 64, **factors)
    return {"original_max_position_embeddings": trained, **scaling}


# The text has about 70 tokens, so that it outgrows each window and each original length below 70.
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": ("llama", {"attention_bias": True, "mlp_bias": True}),
    "llama-3": ("llama", {"tie_word_embeddings": True, **rope(
        "llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0,
        original_max_position_embeddings=32)}),
    "mistral": ("mistral", {"head_dim": 128, "sliding_window": None}),
    "mistral-sliding": ("mistral", {"sliding_window": 16}),
    "qwen2": ("qwen2", {}),
    "qwen2-yarn": ("qwen2", rope("yarn", factor=4.0, original_max_position_embeddings=64)),
    "qwen2-sliding": ("qwen2", {"use_sliding_window": True, "sliding_window": 16, "max_window_layers": 1}),
    "qwen3": ("qwen3", {"head_dim": 128, "tie_word_embeddings": True}),
    "granite-3": ("granite", MULTIPLIERS),
    "granite-4": ("granitemoehybrid", {
        "layer_types": ["attention"] * 2, "num_local_experts": 0, "num_experts_per_tok": 0,
        "shared_intermediate_size": 768, "position_embedding_type": "rope",
        "tie_word_embeddings": True, **MULTIPLIERS}),
    "gemma-3": ("gemma3_text", {
        "num_hidden_layers": 6, "head_dim": 64, "query_pre_attn_scalar": 64, "sliding_window": 16,
        "rope_parameters": {
            "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 1e6},
            "sliding_attention": {"rope_type": "default", "rope_theta": 1e4}}}),
    "phi-3": ("phi3", {}),
    "phi-3-short": ("phi3", {"max_position_embeddings": 1024, **longrope(256, 64)}),
    "phi-3-long": ("phi3", longrope(32, 48)),
    "phi-3-sliding": ("phi3", {"sliding_window": 16}),
    "smollm3": ("smollm3", {"num_hidden_layers": 4}),
    "qwen3-moe": ("qwen3_moe", {**QWEN_EXPERTS, "norm_topk_prob": True}),
    "qwen3-moe-mixed": ("qwen3_moe", {**QWEN_EXPERTS, "mlp_only_layers": [0]}),
    "qwen3.5": ("qwen3_5_text", {
        "num_hidden_layers": 4, "head_dim": 128, "linear_num_key_heads": 2, "linear_num_value_heads": 4,
        "linear_key_head_dim": 64, "linear_value_head_dim": 64,
        **rope("default", partial_rotary_factor=0.25, mrope_section=[6, 5, 5], mrope_interleaved=True)}),
    "lfm2": ("lfm2", {"num_hidden_layers": 3, "full_attn_idxs": [1], "intermediate_size": 700}),
    "granite-3-moe": ("granitemoe", {**GRANITE_EXPERTS, **MULTIPLIERS}),
    "granite-4-h": ("granitemoehybrid", {**MAMBA, "num_local_experts": 0, "num_experts_per_tok": 0}),
    "granite-4-h-moe": ("granitemoehybrid", {**MAMBA, **GRANITE_EXPERTS}),
    "granite-4-h-mixed": ("granitemoehybrid", {
        **MAMBA, **GRANITE_EXPERTS, "mamba_n_groups": 2, "mamba_proj_bias": True, "mamba_d_conv": 3}),
    "gemma-4": ("gemma4_text", {
        "num_hidden_layers": 6, "layer_types": ["sliding_attention", "full_attention"] * 3, "head_dim": 64,
        "global_head_dim": 128, "sliding_window": 16, "num_kv_shared_layers": 2, "use_double_wide_mlp": True,
        "hidden_size_per_layer_input": 32, "vocab_size_per_layer_input": VOCABULARY,
        "final_logit_softcapping": 5.0}),
}


def tokenizer(is_sentencepiece: bool) -> Tokenizer:
    # llama.cpp takes it for granted that a Phi-3 has the last.
    special = ["<unk>", "<s>", "</s>", "<|endoftext|>"]
    inner = Tokenizer(models.BPE(byte_fallback=is_sentencepiece))
    if is_sentencepiece:
        inner.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        inner.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
        fallbacks = [f"<0x{byte:02X}>" for byte in range(256)]
        trainer = trainers.BpeTrainer(vocab_size=320, special_tokens=special + fallbacks)
        inner.train_from_iterator(["The ferry and the deck, at noon"], trainer)
        saved = json.loads(inner.to_str())
        saved["added_tokens"] = saved["added_tokens"][: len(special)]
        inner = Tokenizer.from_str(json.dumps(saved))
    else:
        inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        inner.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=300, special_tokens=special, initial_alphabet=alphabet)
        inner.train_from_iterator([TEXT], trainer)
    return inner


def centre(name: str, model_type: str) -> float:
    """It keeps a state from fading at once, and Gemma 4's undivided scores from growing large."""
    if name.endswith("A_log"):
        return -2.0
    if model_type == "gemma4_text" and "q_norm" in name:
        return 0.0
    adds_one = model_type in ["gemma3_text", "qwen3_5_text"] and "linear_attn" not in name
    return float(("norm" in name and not adds_one) or name.endswith("layer_scalar"))


def weight(name: str, shape: torch.Size, model_type: str) -> torch.Tensor:
    """Uniform noise from a hash of the name and the index. No bias is 0, and no norm is neutral."""
    seed = functools.reduce(lambda seed, byte: seed * 0x01000193 % 2**32 ^ byte, name.encode(), 0)
    state = torch.arange(shape.numel()) ^ seed
    for _ in range(3):
        state = ((state ^ state >> 15) * 0x2C1B3C6D) % 2**32
    spread = 0.4 if len(shape) == 1 else (3 / shape[-1]) ** 0.5
    return (centre(name, model_type) + spread * (state.double() / 2**31 - 1)).float().reshape(shape)


def sample(rows: torch.Tensor) -> list[float]:
    """Every 16th number of every 8th row, counted from the last."""
    return [round(number, 5) for number in rows.flip(0)[::8, ::16].flatten().tolist()]


@torch.no_grad()
def case(folder: Path, name: str, model_type: str, settings: dict[str, Any]) -> dict[str, Any]:
    config = AutoConfig.for_model(model_type, **(SIZES | settings))
    with tempfile.TemporaryDirectory() as saved:
        # A file has other names and shapes than the model in memory, so the weights go through one.
        AutoModelForCausalLM.from_config(config).float().save_pretrained(saved)
        saved_config = json.loads(Path(saved, "config.json").read_text())
        path = Path(saved, "model.safetensors")
        shapes = {key: it.shape for key, it in load_file(path).items()}
        save_file({key: weight(key, shape, model_type) for key, shape in shapes.items()}, path)
        model = AutoModelForCausalLM.from_pretrained(saved, attn_implementation="eager").eval()

    is_sentencepiece = model_type in ["mistral", "gemma3_text", "gemma4_text", "phi3"]
    words, file = tokenizer(is_sentencepiece), "sentencepiece.json" if is_sentencepiece else "bytes.json"
    words.save(str(folder / file), pretty=False)
    tokens = words.encode(TEXT, add_special_tokens=False).ids
    ids, unmasked = torch.tensor([tokens]), torch.zeros(1, 1, len(tokens), len(tokens))
    # A mask makes no encoder of a recurrent layer, and transformers drops its sliding windows for one.
    can_encode = not any(part in name for part in ["sliding", "gemma", "qwen3.5", "lfm2", "-h"])
    states = model.model(ids, attention_mask=unmasked, use_cache=False) if can_encode else None
    return {
        "name": name, "config": saved_config, "shapes": shapes, "tokenizer": file, "text": TEXT,
        "tokens": tokens, "logits": sample(model(ids, use_cache=False).logits[0]),
        "encoded": sample(states.last_hidden_state[0]) if states else [],
    }


if __name__ == "__main__":
    target = Path(sys.argv[1])
    cases = [case(target, name, *details) for name, details in CASES.items()]
    lines = [json.dumps(it, separators=(",", ":")) + "\n" for it in cases]
    (target / "cases.jsonl").write_text("".join(lines))
