"""What the operations return, where that is more than a type of the contract."""

import json
from dataclasses import dataclass, field
from os import PathLike
from typing import Generic, Literal, TypeAlias, TypeVar

from . import _native
from . import contracts as c
from .errors import Error

T = TypeVar("T")

Document: TypeAlias = str | PathLike[str]
"""A `str` is the text itself. A `Path` is a file: text, Markdown, HTML, e-mail, DOCX or PDF."""


@dataclass(frozen=True)
class Extracted(Generic[T]):
    """A value that was read out of a text, with the evidence for each of its fields."""

    value: T
    """The data, doubtful fields included."""
    fields: list[c.FieldEvidence]
    """One for each leaf, in the type's order."""
    text: str = field(repr=False)
    """The text that the spans count in."""
    warnings: list[str]
    """What the text lacks of its file, and what the run warned of."""
    provenance: c.ExecutionProvenance | None = field(repr=False)
    """Who was asked, and where the work was done."""

    @property
    def doubtful(self) -> list[c.FieldEvidence]:
        """The fields that a person should check."""
        return [it for it in self.fields if it.doubtful]

    def passage(self, pointer: str) -> str | None:
        """The words that the field at a JSON pointer came from. A judgement and an absent field have none."""
        span = {it.pointer: it.span for it in self.fields}[pointer]
        return self.text[span.start : span.end] if span else None


@dataclass(frozen=True)
class Record(Generic[T]):
    """What came of one of many documents. It has either `found` or `error`."""

    document: Document
    """The document, as it was given."""
    found: Extracted[T] | None = None
    """Its data."""
    error: Error | None = None
    """Why it has none."""


@dataclass(frozen=True)
class Answer:
    """The end of a turn in a conversation. `str` gives its text."""

    text: str
    """What the model said at last."""
    messages: list[c.Message] = field(repr=False)
    """The whole conversation, with each call and its result. Add a message to go on."""
    finish_reason: c.FinishReason
    """Anything but `stop` means that the text is cut off."""
    warnings: list[c.RunWarning]
    """What a person should know about the text."""
    usage: c.Usage | None = field(repr=False)
    """The tokens of the model's last turn."""
    provenance: c.ExecutionProvenance | None = field(repr=False)
    """Who answered that, and where."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Speech:
    """Speech as a file in memory."""

    data: bytes = field(repr=False)
    """The file."""
    media_type: str
    """Its format, such as `audio/wav`."""
    spoken: c.SpeechOutput | None
    """The language and the voice that spoke."""


def subtitles(transcript: c.TranscriptOutput, format: Literal["srt", "vtt"] = "srt") -> str:
    """A transcript as SubRip or WebVTT subtitles."""
    if format not in ("srt", "vtt"):
        raise ValueError(f"the format {format!r} is neither 'srt' nor 'vtt'")
    return _native.subtitles(json.dumps([it.to_value() for it in transcript.segments]), format == "srt")
