"""Prints what whisper-tiny hears in each of some 16-bit mono WAV files, one line for each.

Usage: transcribe.py FILE...
"""

import sys
import wave

import numpy as np
from numpy.typing import NDArray
from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL = "openai/whisper-tiny"
REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
RATE = 16_000


def read(path: str) -> NDArray[np.float32]:
    """The file's samples at Whisper's rate, which is lower, so the spectrum is cut off."""
    with wave.open(path) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32_768
        count = len(samples) * RATE // file.getframerate()
    return (np.fft.irfft(np.fft.rfft(samples), count) * count / len(samples)).astype(np.float32)


def main() -> None:
    processor = WhisperProcessor.from_pretrained(MODEL, revision=REVISION)
    model = WhisperForConditionalGeneration.from_pretrained(MODEL, revision=REVISION)
    inputs = processor([read(path) for path in sys.argv[1:]], sampling_rate=RATE, return_tensors="pt")
    tokens = model.generate(**inputs, language="en", task="transcribe")
    sys.stdout.buffer.write("\n".join(processor.batch_decode(tokens, skip_special_tokens=True)).encode())


if __name__ == "__main__":
    main()
