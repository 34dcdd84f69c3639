"""Embeds and transcribes, with fastembed, faster-whisper or a server. Reads an order on each line."""

import base64
import json
import os
import struct
import sys
import time
import wave
from collections.abc import Callable
from functools import cache
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import httpx
import numpy as np
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from faster_whisper import BatchedInferencePipeline, WhisperModel
from huggingface_hub import hf_hub_download

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
# From the names that transformers gives Whisper's tensors to those of its authors, in this order.
GGML_NAMES = [
    ("model.", ""),
    (".layers.", ".blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
]
GGML_SIZES = (
    "vocab_size max_source_positions d_model encoder_attention_heads encoder_layers "
    "max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"
)
client = httpx.Client(timeout=None, trust_env=False)


def download(repository: str) -> str:
    """The cache of Hugging Face's tools gets the files that the three programs need."""
    names = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    if "whisper" in repository:
        names += ["generation_config.json", "preprocessor_config.json", "vocab.json"]
    else:
        names += ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json", "vocab.txt"]
    paths = [hf_hub_download(repository, name) for name in names]
    return str(Path(paths[0]).parent)


def convert(checkpoint: str, target: str) -> str:
    """Writes the model for faster-whisper into `target`, and returns a file of it for whisper.cpp."""
    from ctranslate2.converters import TransformersConverter

    copied = ["tokenizer.json", "preprocessor_config.json"]
    converter = TransformersConverter(checkpoint, copy_files=copied)
    converter.convert(target, quantization="int8", force=True)
    path = Path(target) / "ggml-f16.bin"
    path.write_bytes(b"".join(ggml(Path(checkpoint))))
    return str(path)


def ggml(folder: Path) -> list[bytes]:
    """Sizes, mel filters, the vocabulary's bytes, and the tensors with their matrices in f16."""
    from safetensors.numpy import load_file

    config, vocabulary, extractor = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ["config", "vocab", "preprocessor_config"]
    )
    filters = np.array(extractor["mel_filters"], dtype=np.float32)
    numbers = [0x67676D6C, *(config[name] for name in GGML_SIZES.split()), 1, *filters.shape]
    parts = [np.array(numbers, dtype=np.int32).tobytes(), filters.tobytes()]

    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
    others = [byte for byte in range(256) if byte not in printable]
    spelled = {chr(byte): byte for byte in printable}
    spelled |= {chr(256 + index): byte for index, byte in enumerate(others)}
    parts.append(struct.pack("i", len(vocabulary)))
    for token in sorted(vocabulary, key=vocabulary.get):
        parts.append(struct.pack("i", len(token)) + bytes(spelled[it] for it in token))

    for name, tensor in load_file(folder / "model.safetensors").items():
        for old, new in GGML_NAMES:
            name = name.replace(old, new)
        is_half = tensor.ndim > 1 and "positional" not in name
        shape = (*tensor.shape, 1) if "conv" in name and "bias" in name else tensor.shape
        header = [len(shape), len(name), is_half, *reversed(shape)]
        parts += [np.array(header, dtype=np.int32).tobytes(), name.encode()]
        parts.append(tensor.astype(np.float16 if is_half else np.float32).tobytes())
    return parts


@cache
def onnx_embedder(threads: int) -> TextEmbedding:
    names = ["config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
    paths = [hf_hub_download(ONNX_MODEL, name) for name in [*names, "onnx/model.onnx"]]
    TextEmbedding.add_custom_model(
        ONNX_MODEL, PoolingType.MEAN, True, ModelSource(hf=ONNX_MODEL), dim=384
    )
    folder = str(Path(paths[0]).parent)
    return TextEmbedding(ONNX_MODEL, threads=threads, specific_model_path=folder)


def fastembed(texts: list[str], batch: int, threads: int) -> dict[str, object]:
    model, started = onnx_embedder(threads), time.perf_counter()
    vectors = list(model.embed(texts, batch_size=batch))
    return {"seconds": time.perf_counter() - started, "vector": vectors[0].tolist()}


def embed(texts: list[str], port: int) -> dict[str, object]:
    started = time.perf_counter()
    body = {"model": "auto", "input": texts, "encoding_format": "base64"}
    reply = client.post(f"http://127.0.0.1:{port}/v1/embeddings", json=body).raise_for_status()
    data = reply.json()["data"]
    vectors = [np.frombuffer(base64.b64decode(it["embedding"]), np.float32) for it in data]
    return {"seconds": time.perf_counter() - started, "vector": vectors[0].tolist()}


@cache
def whisper(model: str, threads: int) -> WhisperModel:
    return WhisperModel(model, device="cpu", compute_type="int8", cpu_threads=threads)


def faster_whisper(model: str, file: str, is_batched: bool, threads: int) -> dict[str, object]:
    loaded = whisper(model, threads)
    runner, started = BatchedInferencePipeline(loaded) if is_batched else loaded, time.perf_counter()
    with wave.open(file) as wav:
        samples = np.frombuffer(wav.readframes(wav.getnframes()), "<i2").astype(np.float32) / 32_768
    segments, _ = runner.transcribe(samples, beam_size=1, temperature=0.0, without_timestamps=False)
    text = "".join(segment.text for segment in segments)
    return {"seconds": time.perf_counter() - started, "text": text}


def transcribe(file: str, url: str) -> dict[str, object]:
    started = time.perf_counter()
    fields = {"model": "auto", "response_format": "json", "temperature_inc": "0"}
    reply = client.post(url, data=fields, files={"file": ("speech.wav", Path(file).read_bytes())})
    text = reply.raise_for_status().json()["text"]
    return {"seconds": time.perf_counter() - started, "text": text}


def main() -> None:
    kinds: list[Callable[..., object]] = [
        download,
        convert,
        fastembed,
        embed,
        faster_whisper,
        transcribe,
    ]
    handlers = {kind.__name__: kind for kind in kinds}
    for line in sys.stdin:
        order = json.loads(line)
        print(json.dumps(handlers[order.pop("kind")](**order)), flush=True)


if __name__ == "__main__":
    main()
