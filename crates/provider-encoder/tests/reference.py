"""Prints what sentence-transformers and transformers compute for the order in the one argument.

Beside the order's models, tiny ones with random weights cover what those don't use.
"""

import contextlib
import json
import sys
import wave
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    WhisperForConditionalGeneration,
    WhisperProcessor,
)

TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH = 64
SIZES = {
    "vocab_size": 30522,
    "hidden_size": WIDTH,
    "intermediate_size": 96,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "max_position_embeddings": 300,
    "pad_token_id": 0,
    "num_labels": 1,
}
MODERN = {"local_attention": 8, "bos_token_id": 101, "eos_token_id": 102}


def random_model(folder: Path, maker: Any, family: str, **settings: object) -> str:
    torch.manual_seed(1)
    model = maker.from_config(AutoConfig.for_model(family, **SIZES, **settings))
    # As they are made, biases are zero and norms are one, which would hide them.
    for parameter in model.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    # Only BERT's tokenizer tells the model which text of a pair a token is in.
    names = ["input_ids", "attention_mask"] + ["token_type_ids"] * (family == "bert")
    tokenizer = AutoTokenizer.from_pretrained(TOKENIZER, model_max_length=256, model_input_names=names)
    tokenizer.save_pretrained(folder)
    return str(folder)


def random_embedders(folder: Path) -> list[str]:
    cases: list[tuple[str, dict[str, Any], Any, bool]] = [
        ("roberta", {}, "mean", False),
        ("bert", {"hidden_act": "silu"}, ("max", "mean_sqrt_len_tokens"), True),
        ("xlm-roberta", {}, "weightedmean", True),
        ("modernbert", MODERN | {"norm_bias": True, "mlp_bias": True}, "lasttoken", True),
    ]
    for family, settings, mode, includes_prompt in cases:
        encoder = Transformer(random_model(folder / "plain" / family, AutoModel, family, **settings))
        pooling = Pooling(WIDTH, pooling_mode=mode, include_prompt=includes_prompt)
        prompts = {"query": "Find this: ", "document": "A passage: "}
        SentenceTransformer(modules=[encoder, pooling], prompts=prompts).save(
            str(folder / family), create_model_card=False
        )
    return [str(folder / case[0]) for case in cases]


def embed(models: list[str], folder: str, texts: list[str], queries: list[str]) -> list[object]:
    def vectors(name: str) -> object:
        model = SentenceTransformer(name, model_kwargs={"dtype": torch.float32})
        return {
            "model": name,
            "is_random": name not in models,
            "documents": model.encode_document(texts).tolist(),
            "queries": model.encode_query(queries).tolist(),
        }

    return [vectors(name) for name in models + random_embedders(Path(folder))]


def rerank(models: list[str], folder: str, texts: list[str], queries: list[str]) -> list[object]:
    def scores(name: str) -> object:
        model = CrossEncoder(name, activation_fn=torch.nn.Sigmoid())
        rows = [model.predict([(query, text) for text in texts]).tolist() for query in queries]
        return {"model": name, "is_random": name not in models, "scores": rows}

    cases = [("roberta", {})] + [("modernbert", MODERN | {"classifier_pooling": it}) for it in ["cls", "mean"]]
    made = [
        random_model(Path(folder) / str(index), AutoModelForSequenceClassification, family, **settings)
        for index, (family, settings) in enumerate(cases)
    ]
    return [scores(name) for name in models + made]


def transcribe(model: str, files: list[str]) -> list[str]:
    processor = WhisperProcessor.from_pretrained(model)
    whisper = WhisperForConditionalGeneration.from_pretrained(model)

    def hear(path: str) -> str:
        with wave.open(path) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32_768
        padding = "longest" if len(samples) > 30 * 16_000 else "max_length"
        inputs = processor(
            samples,
            sampling_rate=16_000,
            truncation=False,
            padding=padding,
            return_attention_mask=True,
            return_tensors="pt",
        )
        tokens = whisper.generate(**inputs, task="transcribe", return_timestamps=True)
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0])

    return [hear(path) for path in files]


def main() -> None:
    order = json.loads(sys.argv[1])
    handlers: dict[str, Any] = {"embed": embed, "rerank": rerank, "transcribe": transcribe}
    with contextlib.redirect_stdout(sys.stderr):
        answer = handlers[order.pop("kind")](**order)
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
