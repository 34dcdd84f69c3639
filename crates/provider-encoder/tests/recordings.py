"""Makes the recordings that transcription is tested and measured on, from unpacked Debian packages.

speech/NAME.wav has its words in speech/NAME.txt. `en-book` is a LibriVox reading (public domain), and
the others are Asterisk's telephone prompts (CC BY-SA), joined. music/ has Asterisk's music on hold.
"""

import gzip
import random
import re
import subprocess
import sys
import wave
from pathlib import Path

G722_BYTES_PER_SECOND = 8000
SECONDS = {"en": 240, "es": 70, "fr": 70, "it": 70, "ru": 70}
LEAST_WORDS = 8


def decode(g722: bytes) -> bytes:
    command = ["ffmpeg", "-v", "error", "-f", "g722", "-i", "-", "-f", "s16le", "-"]
    return subprocess.run(command, input=g722, stdout=subprocess.PIPE, check=True).stdout


def save(path: Path, samples: bytes, sentences: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(samples)
    if sentences:
        path.with_suffix(".txt").write_text("\n".join(sentences) + "\n", encoding="utf-8")


def book(share: Path) -> tuple[bytes, list[str]]:
    folder = share / "pocketsphinx/test/data/librivox"
    lines = re.findall(r"<s> (.*) </s> \((.*)\)", (folder / "transcription").read_text())
    samples = b""
    for _, name in lines:
        with wave.open(str(folder / f"{name}.wav")) as file:
            samples += file.readframes(file.getnframes())
    return samples, [text for text, _ in lines]


def prompts(share: Path, language: str) -> tuple[bytes, list[str]]:
    folder = next((share / "asterisk/sounds").glob(f"{language}_*"))
    listing = next((share / f"doc/asterisk-core-sounds-{language}").glob("core*.gz"))
    lines = re.findall(r"(?m)^([\w/-]+): *(.+)$", gzip.decompress(listing.read_bytes()).decode())
    # A line with digits or brackets does not say how it is spoken.
    usable = [
        (folder / f"{name}.g722", text)
        for name, text in lines
        if (folder / f"{name}.g722").exists()
        and len(text.split()) >= LEAST_WORDS
        and not re.search(r"[\[(<\d*#]", text)
    ]
    random.Random(1).shuffle(usable)
    sound, sentences = b"", []
    for path, text in usable:
        if len(sound) > SECONDS[language] * G722_BYTES_PER_SECOND:
            break
        sound += path.read_bytes()
        sentences.append(text)
    return decode(sound), sentences


def main(share: Path, target: Path) -> None:
    save(target / "speech/en-book.wav", *book(share))
    for language in SECONDS:
        save(target / f"speech/{language}.wav", *prompts(share, language))
    for path in (share / "asterisk/moh").glob("*.g722"):
        minute = path.read_bytes()[: 60 * G722_BYTES_PER_SECOND]
        save(target / f"music/{path.stem}.wav", decode(minute), [])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
