"""The keyword arguments of the operations."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, TypedDict

from . import contracts as c

Path: TypeAlias = str | PathLike[str]


def check(given: Mapping[str, object], known: type) -> None:
    """Refuses an unknown keyword. Python does not, and `privcy=` must not be passed over."""
    for name in given.keys() - known.__annotations__.keys():
        raise TypeError(f"the option {name!r} is unknown; the options are {', '.join(sorted(known.__annotations__))}")


class Settings(TypedDict, total=False):
    """Those of an `Engine`."""

    privacy: c.Privacy
    """A floor under every request. It only tightens the configuration's."""
    cloud: c.CloudPolicy
    """The same, for whether the cloud may or must do the work."""
    model: Path
    """The text model on the device: a hub's `owner/name`, a folder or a GGUF file."""
    offline: bool
    """Whether to use no cloud provider and download nothing."""
    auto_download: bool
    """Whether a model is downloaded when a request needs it. By default it is."""
    cache_dir: Path
    """Where models are kept."""
    transfer_log: Path
    """The file in which each transfer off the device is recorded."""


class Routing(TypedDict, total=False):
    """Those that every operation takes."""

    privacy: c.Privacy
    """Where the data may go."""
    cloud: c.CloudPolicy
    """Whether a cloud provider may, or must, do the work."""
    profile: str
    """The profile or the provider to keep to."""
    optimize_for: c.OptimizeFor
    """What to rank providers by."""
    timeout: float
    """How many seconds to wait until output begins."""
    auth_context: str
    """Whose keys to use."""


class Generation(Routing, total=False):
    """Those of a model that writes."""

    system: str
    """Instructions that come before the prompt or the text."""
    max_tokens: int
    """The longest answer."""
    temperature: float
    """From 0, which always takes the likeliest token, to 2."""
    seed: int
    """Makes sampling repeatable."""
    reasoning_effort: c.ReasoningEffort
    """How much a model that can reason does so."""


class Chat(Generation, total=False):
    """Those of `chat` and `stream_chat`."""

    tools: Sequence[Callable[..., Any]]
    """Functions that the model may call. It is told their names, docstrings and parameters."""
    max_rounds: int
    """How many of the model's turns may call tools. The default is 8."""
    parallel_tool_calls: bool
    """Whether a turn may make several calls. By default a small model on the device makes one."""
    top_p: float
    """Samples among the likeliest tokens whose probabilities add up to this."""
    stop: Sequence[str]
    """Ends the answer before any of these."""


class Extraction(Generation, total=False):
    """Those of the `extract` operations."""

    examples: Sequence[tuple[str, Any]]
    """Worked examples: a text, and the data in it."""
    min_confidence: float
    """A field is doubtful below this."""
    escalation: c.Escalation
    """Who is asked again for the doubtful fields."""


class Speaking(Routing, total=False):
    """Those of `speak` and `generate_speech`."""

    locale: str
    """The language, as a BCP 47 tag. By default it is told from the text."""
    voice: str
    """The preferred voice, as `nearside voices` lists it."""
    rate: float
    """The pace, where 1 is the voice's own."""
    pitch: float
    """The pitch, where 1 is the voice's own."""


class Transcription(Routing, total=False):
    """Those of `transcribe`."""

    language: str
    """The recording's language, as a BCP 47 tag. By default it is detected."""
    vocabulary: str
    """Names and terms that may occur, spelled as they should be."""
    word_times: bool
    """Whether each word gets its times."""


class Search(Routing, total=False):
    """Those of `rerank`."""

    overflow: c.Overflow
    """What becomes of a text that is too long. By default it is an error."""
    max_chars: int
    """A longer text counts as too long."""


class Embedding(Search, total=False):
    """Those of `embed` and `embed_query`."""

    model: str
    """Embeds only with this model, such as the one that made the vectors which are stored."""
    dimensions: int
    """Keeps this many of each vector's numbers."""
