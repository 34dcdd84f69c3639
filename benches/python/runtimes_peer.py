"""Answers greedily with OpenVINO GenAI or ONNX Runtime GenAI, at 8 bits. Reads an order on each line."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

# Each switches one runtime's telemetry off.
os.environ["CI"] = "true"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer

FILES = ["config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


@cache
def openvino_pipeline(gguf: str, threads: int) -> Any:
    import openvino_genai

    return openvino_genai.LLMPipeline(gguf, "CPU", INFERENCE_NUM_THREADS=threads)


def openvino(prompt: list[int], count: int, threads: int, gguf: str, **_: object) -> tuple[float, float]:
    import numpy as np
    from openvino import Tensor

    pipeline, tokens = openvino_pipeline(gguf, threads), Tensor(np.array([prompt], dtype=np.int64))
    metrics = pipeline.generate(tokens, max_new_tokens=count, ignore_eos=True).perf_metrics
    return metrics.get_ttft().mean / 1000, metrics.get_tpot().mean / 1000


@cache
def onnx_model(repository: str, folder: str, threads: int) -> Any:
    import onnxruntime_genai

    if not Path(folder, "genai_config.json").exists():
        paths = [hf_hub_download(repository, name) for name in FILES]
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-p", "int8", "-e", "cpu"]
        places = ["-i", str(Path(paths[0]).parent), "-o", folder, "-c", f"{folder}/cache"]
        subprocess.run([*builder, *places, "--extra_options", "hf_token=false"], check=True, stdout=sys.stderr)
    config = onnxruntime_genai.Config(folder)
    config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": threads}}}}))
    return onnxruntime_genai.Model(config)


def onnx(prompt: list[int], count: int, threads: int, repository: str, folder: str, **_: object) -> tuple[float, float]:
    import onnxruntime_genai

    model = onnx_model(repository, folder, threads)
    options = onnxruntime_genai.GeneratorParams(model)
    options.set_search_options(do_sample=False, min_length=len(prompt) + count, max_length=len(prompt) + count)
    generator, started, times = onnxruntime_genai.Generator(model, options), time.perf_counter(), []
    generator.append_tokens(prompt)
    for _token in range(count):
        generator.generate_next_token()
        times.append(time.perf_counter() - started)
    return times[0], (times[-1] - times[0]) / (count - 1)


def main() -> None:
    runtimes: dict[str, Callable[..., tuple[float, float]]] = {"open_vino": openvino, "onnx": onnx}
    for line in sys.stdin:
        order = json.loads(line)
        tokenizer = AutoTokenizer.from_pretrained(order["repository"])
        chat = [{"role": "user", "content": order.pop("question")}]
        prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        first, each = runtimes[order.pop("runtime")](prompt, **order)
        print(json.dumps({"prefill": len(prompt) / first, "decoding": 1 / each}), flush=True)


if __name__ == "__main__":
    main()
