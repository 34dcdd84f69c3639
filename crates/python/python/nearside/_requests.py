"""Arguments, as requests of the contract."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from . import _native, errors
from . import contracts as c
from . import options as o

Prompt = str | Sequence[c.Message | Mapping[str, Any]]


def encode(request: c.TaskRequest) -> str:
    """The request's JSON. Only now are its values checked."""
    try:
        return c.TaskRequestCodec.to_json(request)
    except c.DecodeError as error:
        raise errors.invalid(error) from None


def _routing(options: o.Routing, known: type) -> dict[str, Any]:
    """The members that every kind of request has."""
    o.check(options, known)
    timeout = options.get("timeout")
    timeout_ms = None if timeout is None else max(1, math.ceil(timeout * 1000))
    return {
        "constraints": c.Constraints(privacy=options.get("privacy"), cloud=options.get("cloud"), timeout_ms=timeout_ms),
        "preferences": c.Preferences(optimize_for=options.get("optimize_for")),
        "model_profile": options.get("profile"),
        "auth_context_ref": options.get("auth_context"),
    }


def _generation(options: o.Generation) -> c.GenerationOptions:
    return c.GenerationOptions(
        max_output_tokens=options.get("max_tokens"),
        temperature=options.get("temperature"),
        seed=options.get("seed"),
        reasoning_effort=options.get("reasoning_effort"),
    )


def _texts(texts: Iterable[str]) -> list[str]:
    """One string is one text, and not its letters."""
    return [texts] if isinstance(texts, str) else list(texts)


def chat(prompt: Prompt, tools: list[c.Tool], options: o.Chat) -> c.ChatRequest:
    routing, generation = _routing(options, o.Chat), _generation(options)
    generation.top_p, generation.stop = options.get("top_p"), _texts(options.get("stop") or []) or None
    try:
        turns = [c.UserMessage(content=prompt)] if isinstance(prompt, str) else prompt
        messages = [c.MessageCodec.from_value(dict(it)) if isinstance(it, Mapping) else it for it in turns]
    except c.DecodeError as error:
        raise errors.invalid(error) from None
    # An earlier answer's messages have it already.
    if (system := options.get("system")) and messages[:1] != [c.SystemMessage(content=system)]:
        messages.insert(0, c.SystemMessage(content=system))
    chat = c.ChatInput(messages=messages, tools=tools or None, parallel_tool_calls=options.get("parallel_tool_calls"))
    return c.ChatRequest(task=c.ChatRequestTask(), chat=chat, generation=generation, **routing)


def extract(schema: dict[str, c.Json], stated_only: bool, options: o.Extraction) -> c.ExtractRequest:
    """The request without its text."""
    examples = [
        c.ExtractExample(text=text, json=to_jsonable_python(data, by_alias=True))
        for text, data in options.get("examples") or []
    ]
    extract = c.ExtractInput(
        text="",
        schema=schema,
        instructions=options.get("system"),
        examples=examples or None,
        min_confidence=options.get("min_confidence"),
        escalation=options.get("escalation"),
        stated_only=stated_only,
    )
    routing = _routing(options, o.Extraction)
    return c.ExtractRequest(task=c.ExtractRequestTask(), extract=extract, generation=_generation(options), **routing)


def speech(text: str, delivery: c.SpeechDelivery, options: o.Speaking) -> c.SpeechRequest:
    speech = c.SpeechInput(text=text, locale=options.get("locale") or _native.detect_locale(text, "en-US"))
    if voice := options.get("voice"):
        provider_id, slash, voice_id = voice.partition("/")
        speech.voice = c.SpeechVoice(provider_id=provider_id, id=voice_id) if slash else c.SpeechVoice(id=voice)
    rate, pitch = (None if it is None else c.RelativeControl(value=it) for it in (options.get("rate"), options.get("pitch")))
    if rate or pitch:
        speech.controls = c.SpeechControls(speaking_rate=rate, pitch=pitch)
    return c.SpeechRequest(task=c.SpeechRequestTask(), speech=speech, delivery=delivery, **_routing(options, o.Speaking))


def transcribe(options: o.Transcription) -> c.TranscribeRequest:
    transcribe = c.TranscribeInput(
        language=options.get("language"), prompt=options.get("vocabulary"), word_times=options.get("word_times")
    )
    routing = _routing(options, o.Transcription)
    return c.TranscribeRequest(task=c.TranscribeRequestTask(), transcribe=transcribe, **routing)


def embed(texts: Iterable[str], purpose: c.Purpose, options: o.Embedding) -> c.EmbedRequest:
    embed = c.EmbedInput(
        texts=_texts(texts),
        purpose=purpose,
        model=options.get("model"),
        dimensions=options.get("dimensions"),
        overflow=options.get("overflow"),
        max_chars=options.get("max_chars"),
    )
    if purpose == "query":
        # A query has one vector, so it is never split.
        embed.max_chars, embed.overflow = None, None if embed.overflow == "split" else embed.overflow
    return c.EmbedRequest(task=c.EmbedRequestTask(), embed=embed, **_routing(options, o.Embedding))


def rerank(query: str, documents: Iterable[str], top_n: int | None, options: o.Search) -> c.RerankRequest:
    rerank = c.RerankInput(
        query=query,
        documents=_texts(documents),
        top_n=top_n,
        overflow=options.get("overflow"),
        max_chars=options.get("max_chars"),
    )
    return c.RerankRequest(task=c.RerankRequestTask(), rerank=rerank, **_routing(options, o.Search))
