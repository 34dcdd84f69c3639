"""Saves a tiny random checkpoint of each model family, with the logits that transformers gives.

Usage: families.py FOLDER. Each checkpoint is a folder in it, with an `expected.json`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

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
}


def tokenizer(is_sentencepiece: bool) -> PreTrainedTokenizerFast:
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
    return PreTrainedTokenizerFast(
        tokenizer_object=inner, unk_token="<unk>", bos_token="<s>", eos_token="</s>",
        chat_template="{{ messages[0].content }}")


def save(folder: Path, model_type: str, settings: dict[str, Any]) -> None:
    torch.manual_seed(1)
    config = AutoConfig.for_model(model_type, **(SIZES | settings))
    model = AutoModelForCausalLM.from_config(config, attn_implementation="eager").float().eval()
    # As they are made, biases are 0 and norms are neutral, and leaving one out would not show.
    for name, parameter in model.named_parameters():
        is_centred_on_one = "norm" in name and model_type != "gemma3_text"
        spread = 0.25 if parameter.dim() == 1 else parameter.shape[1] ** -0.5
        torch.nn.init.normal_(parameter, mean=float(is_centred_on_one), std=spread)
    model.save_pretrained(folder)

    words = tokenizer(model_type in ["mistral", "gemma3_text", "phi3"])
    words.save_pretrained(folder)
    tokens = words.encode(TEXT, add_special_tokens=False)
    with torch.no_grad():
        logits = model(torch.tensor([tokens]), use_cache=False).logits[0].tolist()
    (folder / "expected.json").write_text(json.dumps({"text": TEXT, "tokens": tokens, "logits": logits}))


if __name__ == "__main__":
    for name, (model_type, settings) in CASES.items():
        save(Path(sys.argv[1]) / name, model_type, settings)
