"""Speaks with piper-tts. Reads an order on each line, and prints how long work and sound took."""

import io
import json
import os
import sys
import time
import wave
from dataclasses import dataclass
from functools import cache
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime  # type: ignore[import-untyped]
from piper import PiperConfig, PiperVoice


@dataclass(frozen=True)
class Order:
    model: str
    threads: int
    text: str


@cache
def load(model: str, threads: int) -> PiperVoice:
    """What `PiperVoice.load` does, but with a set number of threads."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return PiperVoice(
        session=onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"]),
        config=PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes())),
    )


def main() -> None:
    onnxruntime.disable_telemetry_events()
    for line in sys.stdin:
        order = Order(**json.loads(line))
        voice = load(order.model, order.threads)
        started = time.perf_counter()
        with wave.open(io.BytesIO(), "wb") as wav:
            voice.synthesize_wav(order.text, wav)
            sound_seconds = wav.getnframes() / wav.getframerate()
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "sound_seconds": sound_seconds}), flush=True)


if __name__ == "__main__":
    main()
