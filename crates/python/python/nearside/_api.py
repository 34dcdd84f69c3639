"""The names that `nearside` gives."""

from ._blocking import ChatStream, Engine
from ._results import Answer, Extracted, Record, Speech, subtitles
from .errors import Error

_default = Engine._of_user()

extract = _default.extract
extract_with_evidence = _default.extract_with_evidence
extract_many = _default.extract_many
chat = _default.chat
stream_chat = _default.stream_chat
speak = _default.speak
generate_speech = _default.generate_speech
transcribe = _default.transcribe
embed = _default.embed
embed_query = _default.embed_query
rerank = _default.rerank
run = _default.run
stream = _default.stream
explain = _default.explain

__all__ = [
    "Answer",
    "ChatStream",
    "Engine",
    "Error",
    "Extracted",
    "Record",
    "Speech",
    "chat",
    "embed",
    "embed_query",
    "explain",
    "extract",
    "extract_many",
    "extract_with_evidence",
    "generate_speech",
    "rerank",
    "run",
    "speak",
    "stream",
    "stream_chat",
    "subtitles",
    "transcribe",
]
