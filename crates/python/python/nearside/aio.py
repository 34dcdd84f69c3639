"""Nearside for asyncio. Cancelling a task ends its run."""

import asyncio
import functools
import inspect
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import Future
from contextlib import aclosing
from typing import Any

from typing_extensions import Self, Unpack

from . import options as o
from ._operations import Operations, V
from ._requests import Prompt
from ._results import Answer

__all__ = [
    "ChatStream",
    "Engine",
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
    "transcribe",
]


class ChatStream:
    """The pieces of an answer's text, as they come. Leaving the loop ends the run."""

    answer: Answer | None = None
    """The whole answer, once the pieces have ended."""

    def __init__(self, pieces: AsyncGenerator[str | Answer, None]) -> None:
        self._pieces = pieces

    async def __aiter__(self) -> AsyncGenerator[str, None]:
        async with aclosing(self._pieces) as pieces:
            async for piece in pieces:
                if isinstance(piece, Answer):
                    self.answer = piece
                elif piece:
                    yield piece


class Engine(Operations):
    """Routes requests among the providers of a configuration, and runs them."""

    async def _wait(self, future: "Future[V]") -> V:
        return await asyncio.wrap_future(future)

    async def _call(self, function: Callable[..., Any], arguments: dict[str, Any]) -> object:
        # A plain function may block. Calling a coroutine function runs nothing of it.
        result = await asyncio.to_thread(functools.partial(function, **arguments))
        return await result if inspect.isawaitable(result) else result

    def stream_chat(self, prompt: Prompt, **options: Unpack[o.Chat]) -> ChatStream:
        """Like `chat`, with the text in pieces."""
        return ChatStream(self._converse(prompt, True, options))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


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
