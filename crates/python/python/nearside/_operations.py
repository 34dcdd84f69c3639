"""Each operation, written once as a coroutine. `aio` awaits them, and `_blocking` steps through them."""

import dataclasses
import functools
import logging
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import aclosing
from typing import Any, TypeVar

from typing_extensions import Self, Unpack

from . import _jobs, _native, _requests, errors
from . import contracts as c
from . import options as o
from ._requests import Prompt, encode
from ._results import Answer, Document, Extracted, Record, Speech
from ._typed import Function, Shape, T, as_text
from .options import Path

V = TypeVar("V")
Recording = bytes | Path

DEFAULT_ROUNDS = 8
DEFAULT_JOBS = 16

log = logging.getLogger("nearside")


class Operations(ABC):
    """An engine, but for how it waits."""

    def __init__(self, config: Path | None = None, **settings: Unpack[o.Settings]) -> None:
        """Builds an engine from a configuration file, which by default is the user's. It loads no model."""
        o.check(settings, o.Settings)
        try:
            floor = c.Constraints(privacy=settings.get("privacy"), cloud=settings.get("cloud")).to_json()
        except c.DecodeError as error:
            raise errors.ConfigError(f"the floor is invalid: {error}") from None
        self._engine = _native.Engine(
            {
                "config": config,
                "floor": floor,
                "model": settings.get("model"),
                "offline": settings.get("offline", False),
                "auto_download": settings.get("auto_download", True),
                "cache_dir": settings.get("cache_dir"),
                "transfer_log": settings.get("transfer_log"),
            }
        )

    @classmethod
    def _of_user(cls) -> Self:
        """The engine of the module's own functions. Its configuration is read at the first call."""
        return cls.__new__(cls)

    @functools.cached_property
    def _engine(self) -> _native.Engine:
        return _users_engine(type(self))

    @abstractmethod
    async def _wait(self, future: "Future[V]") -> V:
        """The future's result. If the wait is interrupted, the future is cancelled."""

    @abstractmethod
    async def _call(self, function: Callable[..., Any], arguments: dict[str, Any]) -> object:
        """The result of a tool's function, which may be a coroutine function."""

    async def _do(self, job: "_native.Job[V]") -> V:
        return await self._wait(_jobs.start(job))

    async def _read(self, events: _native.Events) -> AsyncGenerator[c.StreamEvent, None]:
        try:
            while event := await self._do(events.next()):
                yield c.StreamEventCodec.from_json(event)
        finally:
            events.cancel()

    async def _prepare(self, request: str, recording: Recording | None = None) -> None:
        """Does the downloading that the run would, and says so. A failure is left for the run to report."""
        events, told = await self._do(self._engine.prepare_for(request, recording)), set()
        if events is None:
            return
        async with aclosing(self._read(events)) as progress:
            async for event in progress:
                if isinstance(event, c.PreparationProgressEvent) and (it := event.payload).total_bytes and it.source not in told:
                    told.add(it.source)
                    log.warning("Downloading %s (%.0f MB) to %s", it.source, it.total_bytes / 1e6, it.location)

    async def _run(self, request: c.TaskRequest, recording: Recording | None = None) -> tuple[c.TaskResult, bytes | None]:
        document = encode(request)
        await self._prepare(document, recording)
        result, artifact = await self._do(self._engine.run(document, recording))
        return c.TaskResult.from_json(result), artifact

    async def _output(self, kind: type[V], request: c.TaskRequest, recording: Recording | None = None) -> V:
        result, _ = await self._run(request, recording)
        _log_warnings(result)
        assert isinstance(result.output, kind)
        return result.output

    async def run(self, request: c.TaskRequest, recording: Recording | None = None) -> c.TaskResult:
        """Runs any request of the contract. For the sound of speech, use `generate_speech`."""
        return (await self._run(request, recording))[0]

    async def stream(self, request: c.TaskRequest, recording: Recording | None = None) -> AsyncGenerator[c.StreamEvent, None]:
        """Runs any request, and gives its events. The last is the terminal. Leaving the loop ends the run."""
        document = encode(request)
        await self._prepare(document, recording)
        async with aclosing(self._read(await self._do(self._engine.stream(document, recording)))) as events:
            async for event in events:
                yield event

    async def explain(self, request: c.TaskRequest) -> c.RoutePlan:
        """Who would run a request, in what order, and why the others would not. Nobody is asked."""
        return c.RoutePlan.from_json(await self._do(self._engine.explain(encode(request))))

    async def close(self) -> None:
        """Waits for the runs, and frees the models. The engine then refuses further calls."""
        await self._do(self._engine.close())

    async def extract(self, document: Document, shape: type[T] | Mapping[str, Any], **options: Unpack[o.Extraction]) -> T:
        """Reads a Pydantic model, a dataclass or the data of a JSON Schema out of a text or a file.

        Every string, number and date is one that the text states. An optional field is `None` where the text
        does not give it, and any other field that it lacks is a `MissingFieldError`.
        """
        found = await self._extract(document, Shape(shape), True, options)
        for warning in found.warnings:
            log.warning("%s", warning)
        return found.value

    async def extract_with_evidence(
        self, document: Document, shape: type[T] | Mapping[str, Any], **options: Unpack[o.Extraction]
    ) -> Extracted[T]:
        """Like `extract`, with each field's passage and confidence. A value that the text lacks is doubtful."""
        return await self._extract(document, Shape(shape), False, options)

    async def _extract(self, document: Document, shape: Shape[T], stated_only: bool, options: o.Extraction) -> Extracted[T]:
        request = _requests.extract(shape.schema, stated_only, options)
        await self._prepare(_with_text(request, "?"))
        return shape.read(*await self._wait(self._start_extraction(request, document, False)))

    def _start_extraction(
        self, request: c.ExtractRequest, document: Document, is_one_of_many: bool
    ) -> "Future[tuple[str, str, list[str]]]":
        text, file = (document, None) if isinstance(document, str) else ("", document)
        return _jobs.start(self._engine.extract(_with_text(request, text), file, is_one_of_many))

    async def extract_many(
        self,
        documents: Iterable[Document],
        shape: type[T] | Mapping[str, Any],
        *,
        jobs: int = DEFAULT_JOBS,
        **options: Unpack[o.Extraction],
    ) -> AsyncGenerator[Record[T], None]:
        """`extract_with_evidence` for each document, in their order. One that fails does not stop the rest.

        `jobs` of them are drawn and run at a time, and a model on the device takes those in one batch.
        """
        if isinstance(documents, str) or jobs < 1:
            raise ValueError("`documents` has to be several documents, and `jobs` at least 1")
        typed = Shape(shape)
        request = _requests.extract(typed.schema, False, options)
        await self._prepare(_with_text(request, "?"))
        running: deque[tuple[Document, Future[tuple[str, str, list[str]]]]] = deque()

        async def finish() -> Record[T]:
            document, future = running.popleft()
            try:
                return Record(document, found=typed.read(*await self._wait(future)))
            except errors.Error as error:
                return Record(document, error=error)

        try:
            for document in documents:
                running.append((document, self._start_extraction(request, document, True)))
                if len(running) >= jobs:
                    yield await finish()
            while running:
                yield await finish()
        finally:
            for _, future in running:
                future.cancel()

    async def chat(self, prompt: Prompt, **options: Unpack[o.Chat]) -> Answer:
        """Answers a prompt or a conversation, making the calls that the model asks for on the way."""
        (answer,) = [it async for it in self._converse(prompt, False, options)]
        assert isinstance(answer, Answer)
        return answer

    async def _converse(self, prompt: Prompt, is_streamed: bool, options: o.Chat) -> AsyncGenerator[str | Answer, None]:
        """Any pieces of text, and then the answer. Each of the model's turns is routed anew."""
        functions = [Function(it) for it in options.get("tools") or []]
        request = _requests.chat(prompt, [it.tool for it in functions], options)
        messages, rounds = request.chat.messages, options.get("max_rounds", DEFAULT_ROUNDS)
        for rounds_left in range(rounds, -1, -1):
            end: c.TaskResult | c.CompletedOutcome
            if is_streamed:
                async with aclosing(self._stream_turn(request)) as turn:
                    async for piece in turn:
                        if isinstance(piece, str):
                            yield piece
                        else:
                            end = piece
            else:
                end = await self.run(request)
            output = end.output
            assert isinstance(output, c.ChatOutput)
            messages.append(c.AssistantMessage(content=output.text, tool_calls=output.tool_calls, reasoning=output.reasoning))
            if not output.tool_calls:
                yield Answer(output.text, messages, end.finish_reason or "stop", end.warnings or [], end.usage, end.provenance)
                return
            for call in output.tool_calls if rounds_left else []:
                function = next(it for it in functions if it.tool.name == call.name)
                messages.append(c.ToolMessage(tool_call_id=call.id, content=await self._result(function, call)))
        raise errors.coded("tool_round_limit", f"the model was still calling tools after {rounds} rounds")

    async def _stream_turn(self, request: c.ChatRequest) -> AsyncGenerator[str | c.CompletedOutcome, None]:
        shown = ""
        async with aclosing(self.stream(request)) as events:
            async for event in events:
                if isinstance(event, c.TerminalEvent):
                    yield _completed(event.payload)
                elif isinstance(event, c.ContentDeltaEvent):
                    yield event.payload.text
                    shown += event.payload.text
                elif isinstance(event, c.ContentSnapshotEvent):
                    text = event.payload.text
                    if not text.startswith(shown):
                        raise errors.coded("output_mismatch", "the provider retracted text that had been streamed")
                    yield text[len(shown) :]
                    shown = text

    async def _result(self, function: Function, call: c.ToolCall) -> str:
        """The model gets an exception's message, so that it can try again or explain."""
        try:
            return as_text(await self._call(function.function, function.arguments(call)))
        except Exception as error:
            log.warning("The tool %s failed, and the model is told", call.name, exc_info=True)
            return f"Error: {str(error) or type(error).__name__}"

    async def speak(self, text: str, **options: Unpack[o.Speaking]) -> c.PlayedOutput:
        """Says a text aloud, and returns when the sound has ended."""
        return await self._output(c.PlayedOutput, _requests.speech(text, c.PlaybackDelivery(), options))

    async def generate_speech(self, text: str, *, media_type: str = "audio/wav", **options: Unpack[o.Speaking]) -> Speech:
        """Speaks a text into a file in memory. Every voice has `audio/wav`, `audio/mpeg` and `audio/flac`."""
        result, data = await self._run(_requests.speech(text, c.ArtifactDelivery(media_types=[media_type]), options))
        _log_warnings(result)
        assert isinstance(result.output, c.ArtifactOutput) and data is not None
        return Speech(data, result.output.artifact.media_type, result.output.speech)

    async def transcribe(self, recording: Recording, **options: Unpack[o.Transcription]) -> c.TranscriptOutput:
        """The words in a sound file, which is given by its path or as its bytes."""
        return await self._output(c.TranscriptOutput, _requests.transcribe(options), recording)

    async def embed(self, texts: Iterable[str], **options: Unpack[o.Embedding]) -> c.EmbedOutput:
        """A vector for each text that is to be searched, and the name of the model that made them."""
        return await self._output(c.EmbedOutput, _requests.embed(texts, "document", options))

    async def embed_query(self, query: str, **options: Unpack[o.Embedding]) -> list[float]:
        """The vector of a text to search with. Its dot product with another is their similarity."""
        return (await self._output(c.EmbedOutput, _requests.embed([query], "query", options))).embeddings[0].vector

    async def rerank(
        self, query: str, documents: Iterable[str], *, top_n: int | None = None, **options: Unpack[o.Search]
    ) -> c.RerankOutput:
        """The documents' indices and scores, the most relevant to the query first."""
        return await self._output(c.RerankOutput, _requests.rerank(query, documents, top_n, options))


_users: list[_native.Engine] = []


def _users_engine(kind: type[Operations]) -> _native.Engine:
    """One for blocking calls and for asyncio, so that a model is loaded once."""
    if not _users:
        _users.append(kind()._engine)
    return _users[0]


def _with_text(request: c.ExtractRequest, text: str) -> str:
    return encode(dataclasses.replace(request, extract=dataclasses.replace(request.extract, text=text)))


def _log_warnings(result: c.TaskResult) -> None:
    """For an operation whose return value has no place for them."""
    for warning in result.warnings or []:
        log.warning("%s", warning.message)


def _completed(outcome: c.StreamTerminalOutcome) -> c.CompletedOutcome:
    if isinstance(outcome, c.ErrorOutcome):
        raise errors.from_json(outcome.error.to_json())
    if isinstance(outcome, c.CancelledOutcome):
        raise errors.coded("cancelled", f"the run was cancelled: {outcome.reason}", outcome.provenance)
    return outcome
