"""Makes checkpoints with the shapes of published hybrids and random weights. Reads an order on each line."""

import json
import sys
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHAPES: dict[str, dict[str, Any]] = {
    "Qwen3.5 0.8B": {
        "model_type": "qwen3_5_text", "vocab_size": 248_320, "hidden_size": 1024, "intermediate_size": 3584,
        "num_hidden_layers": 24, "num_attention_heads": 8, "num_key_value_heads": 2, "linear_num_value_heads": 16,
    },
    "LFM2 350M": {
        "model_type": "lfm2", "hidden_size": 1024, "intermediate_size": 6656, "num_hidden_layers": 16,
        "num_attention_heads": 16, "full_attn_idxs": [2, 5, 8, 10, 12, 14],
    },
    "Granite 4.0 H 350M": {
        "model_type": "granitemoehybrid", "vocab_size": 100_352, "hidden_size": 768, "intermediate_size": 2048,
        "shared_intermediate_size": 2048, "num_hidden_layers": 32, "num_attention_heads": 12,
        "num_key_value_heads": 4, "num_local_experts": 0, "num_experts_per_tok": 0, "mamba_n_heads": 48,
        "mamba_d_state": 128, "max_position_embeddings": 32_768,
        "layer_types": ["attention" if index in [10, 13, 17, 27] else "mamba" for index in range(32)],
    },
}


@torch.no_grad()
def make(name: str, folder: str) -> int:
    """Returns the number of parameters."""
    torch.manual_seed(1)
    config = AutoConfig.for_model(**SHAPES[name], tie_word_embeddings=True, eos_token_id=2)
    model, tokenizer = AutoModelForCausalLM.from_config(config), AutoTokenizer.from_pretrained(TOKENIZER)
    # Only whole words are likely, so that an answer does not end, and each token is sent at once.
    scales = torch.full([config.vocab_size, 1], 0.01)
    scales[[at for it, at in tokenizer.get_vocab().items() if it[0] == "Ġ" and it[1:].isascii() and it[1:].isalpha()]] = 1
    model.get_input_embeddings().weight.mul_(scales)
    model.to(torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return int(model.num_parameters())


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(make(**json.loads(line))), flush=True)
