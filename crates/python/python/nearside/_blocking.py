"""The operations as plain functions. They need no event loop, and work inside one too, as in a notebook."""

import asyncio
import functools
import inspect
from collections.abc import (
    AsyncGenerator,
    Awaitable,
    Callable,
    Generator,
    Iterable,
    Iterator,
    Mapping,
)
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Concatenate, ParamSpec

from typing_extensions import Self, Unpack

from . import aio
from . import options as o
from ._operations import DEFAULT_JOBS, Operations, V
from ._requests import Prompt
from ._results import Answer, Document, Extracted, Record
from ._typed import T
from .options import Path

P = ParamSpec("P")

# On Windows a wait without a limit does not see Ctrl-C.
_WAKE_SECONDS = 0.1


class _Blocking(Operations):
    """Its coroutines block where they would wait, so they never yield."""

    async def _wait(self, future: "Future[V]") -> V:
        try:
            while not future.done():
                wait([future], _WAKE_SECONDS)
        finally:
            future.cancel()
        return future.result()

    async def _call(self, function: Callable[..., Any], arguments: dict[str, Any]) -> object:
        result = function(**arguments)
        if not inspect.iscoroutine(result):
            return result
        # This thread may have a loop that is running.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, result).result()


def _finish(work: Awaitable[V]) -> V:
    try:
        next(work.__await__())
    except StopIteration as end:
        value: V = end.value
        return value
    raise AssertionError("a blocking operation has yielded")


def _each(items: AsyncGenerator[V, None]) -> Generator[V, None, None]:
    try:
        while True:
            try:
                item = _finish(anext(items))
            except StopAsyncIteration:
                return
            yield item
    finally:
        _finish(items.aclose())


def _function(operation: Callable[Concatenate[Operations, P], Awaitable[V]]) -> Callable[Concatenate["Engine", P], V]:
    @functools.wraps(operation)
    def blocking(self: "Engine", /, *arguments: P.args, **keywords: P.kwargs) -> V:
        return _finish(operation(self._operations, *arguments, **keywords))

    return blocking


def _generator(
    operation: Callable[Concatenate[Operations, P], AsyncGenerator[V, None]],
) -> Callable[Concatenate["Engine", P], Generator[V, None, None]]:
    @functools.wraps(operation)
    def blocking(self: "Engine", /, *arguments: P.args, **keywords: P.kwargs) -> Generator[V, None, None]:
        return _each(operation(self._operations, *arguments, **keywords))

    return blocking


class ChatStream:
    """The pieces of an answer's text, as they come. Leaving the loop ends the run."""

    def __init__(self, stream: aio.ChatStream) -> None:
        self._stream = stream

    @property
    def answer(self) -> Answer | None:
        """The whole answer, once the pieces have ended."""
        return self._stream.answer

    def __iter__(self) -> Iterator[str]:
        return _each(aiter(self._stream))


class Engine:
    """Routes requests among the providers of a configuration, and runs them.

    Threads can share one. While a call waits, other threads run, and Ctrl-C ends its run.
    """

    _operations: Operations

    def __init__(self, config: Path | None = None, **settings: Unpack[o.Settings]) -> None:
        """Builds an engine from a configuration file, which by default is the user's. It loads no model."""
        self._operations = _Blocking(config, **settings)

    # These three are written out, since a type checker loses the default of `T` on the way through a decorator.
    def extract(self, document: Document, shape: type[T] | Mapping[str, Any], **options: Unpack[o.Extraction]) -> T:
        return _finish(self._operations.extract(document, shape, **options))

    def extract_with_evidence(
        self, document: Document, shape: type[T] | Mapping[str, Any], **options: Unpack[o.Extraction]
    ) -> Extracted[T]:
        return _finish(self._operations.extract_with_evidence(document, shape, **options))

    def extract_many(
        self,
        documents: Iterable[Document],
        shape: type[T] | Mapping[str, Any],
        *,
        jobs: int = DEFAULT_JOBS,
        **options: Unpack[o.Extraction],
    ) -> Generator[Record[T], None, None]:
        return _each(self._operations.extract_many(documents, shape, jobs=jobs, **options))

    extract.__doc__ = Operations.extract.__doc__
    extract_with_evidence.__doc__ = Operations.extract_with_evidence.__doc__
    extract_many.__doc__ = Operations.extract_many.__doc__
    chat = _function(Operations.chat)
    speak = _function(Operations.speak)
    generate_speech = _function(Operations.generate_speech)
    transcribe = _function(Operations.transcribe)
    embed = _function(Operations.embed)
    embed_query = _function(Operations.embed_query)
    rerank = _function(Operations.rerank)
    run = _function(Operations.run)
    stream = _generator(Operations.stream)
    explain = _function(Operations.explain)
    close = _function(Operations.close)

    def stream_chat(self, prompt: Prompt, **options: Unpack[o.Chat]) -> ChatStream:
        """Like `chat`, with the text in pieces."""
        return ChatStream(aio.ChatStream(self._operations._converse(prompt, True, options)))

    @classmethod
    def _of_user(cls) -> Self:
        engine = cls.__new__(cls)
        engine._operations = _Blocking._of_user()
        return engine

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
