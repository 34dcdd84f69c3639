"""The `openai` package and LangChain against the servers at OPENAI_BASE_URL and SCRIPTED_BASE_URL."""

import io
import json
import math
import os
import unittest
import wave
from typing import Any

import openai
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from openapi_spec_validator import validate
from pydantic import BaseModel

CAPITAL = "What is the capital of France?"
WEATHER = "What is the weather in Oslo?"
MAIL = "Extract the booking: I would like a room for 3 nights. Regards, Ada Lovelace"
FORECAST = "It is snowing, and the temperature is -17 degrees."
GREEDY: dict[str, Any] = {"model": "auto", "temperature": 0}

# Without the second argument, the package does not check a reply against its own types.
client = openai.OpenAI(max_retries=0, _strict_response_validation=True)
# Its types don't allow the base64 that it asks for by default.
lenient = openai.OpenAI(max_retries=0)
scripted = openai.OpenAI(max_retries=0, _strict_response_validation=True, base_url=os.environ["SCRIPTED_BASE_URL"])


class Booking(BaseModel):
    guest: str
    nights: int


class get_weather(BaseModel):
    """Get the current weather in a city."""

    city: str


def dot(a: list[float], b: list[float]) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def user(text: str) -> list[Any]:
    return [{"role": "user", "content": text}]


class ChatCompletions(unittest.TestCase):
    def complete(self, streamed: bool, **request: Any) -> Any:
        if not streamed:
            return client.chat.completions.parse(**GREEDY, **request)
        with client.chat.completions.stream(**GREEDY, **request, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion()

    def test_text_a_tool_round_trip_and_a_typed_answer(self) -> None:
        for streamed in [False, True]:
            completion = self.complete(streamed, messages=user(CAPITAL))
            self.assertIn("Paris", completion.choices[0].message.content)
            self.assertGreater(completion.usage.completion_tokens, 0)

            tools, messages = [openai.pydantic_function_tool(get_weather)], user(WEATHER)
            choice = self.complete(streamed, messages=messages, tools=tools).choices[0]
            call = choice.message.tool_calls[0]
            self.assertEqual((choice.finish_reason, call.function.parsed_arguments.city), ("tool_calls", "Oslo"))
            messages += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": FORECAST}]
            self.assertIn("17", self.complete(streamed, messages=messages, tools=tools).choices[0].message.content)

            typed = self.complete(streamed, messages=user(MAIL), response_format=Booking)
            self.assertEqual(typed.choices[0].message.parsed, Booking(guest="Ada Lovelace", nights=3))

    def test_log_probabilities(self) -> None:
        for streamed in [False, True]:
            choice = self.complete(streamed, messages=user(CAPITAL), logprobs=True, top_logprobs=3).choices[0]
            tokens = choice.logprobs.content
            self.assertEqual(b"".join(bytes(it.bytes) for it in tokens).decode(), choice.message.content)
            first, second, third = tokens[0].top_logprobs
            self.assertEqual((first.token, first.logprob), (tokens[0].token, tokens[0].logprob))
            self.assertTrue(first.logprob >= second.logprob >= third.logprob)
            self.assertTrue(0.5 < sum(math.exp(it.logprob) for it in [first, second, third]) <= 1)

    def test_an_extraction(self) -> None:
        extract = {"nearside": {"extract": True}}
        for streamed in [False, True]:
            typed = self.complete(streamed, messages=user(MAIL), response_format=Booking, extra_body=extract)
            self.assertEqual(typed.choices[0].message.parsed, Booking(guest="Ada Lovelace", nights=3))
        span = self.complete(False, messages=user(MAIL), response_format=Booking, extra_body=extract).nearside["fields"][0]["span"]
        self.assertEqual(MAIL[span["start"] : span["end"]], "Ada Lovelace")

    def test_headers_and_errors(self) -> None:
        raw = client.chat.completions.with_raw_response.create(**GREEDY, messages=user(CAPITAL), max_tokens=1)
        self.assertEqual((raw.headers["x-nearside-locality"], raw.parse().choices[0].finish_reason), ("on_device", "length"))
        self.assertIn("auto", [model.id for model in client.models.list()])
        with self.assertRaisesRegex(openai.NotFoundError, "local-text"):
            client.chat.completions.create(model="gpt-4o", messages=user(CAPITAL))
        with self.assertRaises(openai.BadRequestError) as too_long:
            client.chat.completions.create(**GREEDY, messages=user("word " * 40_000), stream=True)
        self.assertEqual(too_long.exception.code, "context_length_exceeded")
        with self.assertRaises(openai.AuthenticationError):
            openai.OpenAI(api_key="wrong").models.list()


class Responses(unittest.TestCase):
    def respond(self, streamed: bool, **request: Any) -> Any:
        if not streamed:
            return client.responses.parse(**GREEDY, **request)
        with client.responses.stream(**GREEDY, **request) as stream:
            deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
            response = stream.get_final_response()
        self.assertEqual("".join(deltas), response.output_text)
        return response

    def test_text_a_tool_round_trip_and_a_typed_answer(self) -> None:
        for streamed in [False, True]:
            self.assertIn("Paris", self.respond(streamed, input=CAPITAL).output_text)

            tools, items = [openai.pydantic_function_tool(get_weather)], user(WEATHER)
            output = self.respond(streamed, input=items, tools=tools).output
            self.assertEqual(json.loads(output[-1].arguments), {"city": "Oslo"})
            items += [*output, {"type": "function_call_output", "call_id": output[-1].call_id, "output": FORECAST}]
            self.assertIn("17", self.respond(streamed, input=items, tools=tools).output_text)

            typed = self.respond(streamed, input=MAIL, text_format=Booking)
            self.assertEqual(typed.output_parsed, Booking(guest="Ada Lovelace", nights=3))

    def test_log_probabilities(self) -> None:
        for streamed in [False, True]:
            response = self.respond(streamed, input=CAPITAL, include=["message.output_text.logprobs"], top_logprobs=2)
            tokens = response.output[0].content[0].logprobs
            self.assertEqual("".join(it.token for it in tokens), response.output_text)
            self.assertEqual({len(it.top_logprobs) for it in tokens}, {2})


class Scripted(unittest.TestCase):
    """Reasoning, refusals and Codex's kinds of tool, from providers that follow a script."""

    def responses(self, script: str, **request: Any) -> list[Any]:
        """The same response, whole and streamed."""
        request = {"model": script, "input": CAPITAL, **request}
        events = list(scripted.responses.create(**request, stream=True))
        self.assertEqual([event.sequence_number for event in events], list(range(len(events))))
        return [scripted.responses.create(**request), events[-1].response]

    def test_reasoning(self) -> None:
        for response in self.responses("thinker", reasoning={"effort": "low"}, include=["reasoning.encrypted_content"]):
            self.assertEqual((response.output[0].content[0].text, response.output_text), ("Hm.", "Yes."))
        with scripted.responses.stream(model="thinker", input=CAPITAL) as stream:
            self.assertEqual(stream.get_final_response().output_text, "Yes.")
        with scripted.chat.completions.stream(model="thinker", messages=user(CAPITAL)) as chunks:
            message = chunks.get_final_completion().choices[0].message.model_dump()
        self.assertEqual((message["reasoning_content"], message["content"]), ("Hm.", "Yes."))

    def test_a_custom_tool_in_a_namespace(self) -> None:
        patch = {"type": "custom", "name": "patch", "format": {"type": "grammar", "syntax": "lark", "definition": "start: /.+/"}}
        tools = [{"type": "web_search"}, {"type": "namespace", "name": "files", "description": "Files.", "tools": [patch]}]
        for response in self.responses("patcher", tools=tools):
            call = response.output[-1]
            self.assertEqual((call.type, call.namespace, call.name, call.input), ("custom_tool_call", "files", "patch", "+a"))

    def test_json_that_is_refused_or_cut_off(self) -> None:
        text = {"format": {"type": "json_schema", "name": "booking", "schema": Booking.model_json_schema()}}
        for response in self.responses("refuser", text=text):
            self.assertEqual(response.output[0].content[0].refusal, "No.")
        for response in self.responses("rambler", text=text, max_output_tokens=16):
            self.assertEqual((response.incomplete_details.reason, response.output_text), ("max_output_tokens", '{"guest": "A'))
        request: dict[str, Any] = {"messages": user(MAIL), "response_format": Booking, "max_tokens": 16}
        self.assertEqual(scripted.chat.completions.parse(model="refuser", **request).choices[0].message.refusal, "No.")
        with scripted.chat.completions.stream(model="refuser", **request) as chunks:
            self.assertEqual(chunks.get_final_completion().choices[0].message.refusal, "No.")
        with self.assertRaises(openai.LengthFinishReasonError):
            scripted.chat.completions.parse(model="rambler", **request)


class Speech(unittest.TestCase):
    def test_wav_and_pcm_at_two_speeds(self) -> None:
        request: dict[str, Any] = {"model": "auto", "voice": "alloy", "input": "The train leaves at noon. Please be there."}
        reply = client.audio.speech.create(**request)
        self.assertEqual(reply.response.headers["content-type"], "audio/wav")
        with wave.open(io.BytesIO(reply.content)) as file:
            seconds = file.getnframes() / file.getframerate()
        self.assertTrue(1.5 < seconds < 6, seconds)
        with client.audio.speech.with_streaming_response.create(**request, response_format="pcm", speed=2) as stream:
            faster = sum(map(len, stream.iter_bytes())) / 2 / 24_000
        self.assertTrue(0.35 < faster / seconds < 0.85, (faster, seconds))


class Embeddings(unittest.TestCase):
    def test_floats_base64_and_dimensions(self) -> None:
        texts = [CAPITAL, "Quelle est la capitale de la France ?", FORECAST]
        # With no format given, the package asks for base64 and decodes it.
        reply = lenient.embeddings.create(model="auto", input=texts)
        floats = client.embeddings.create(model=reply.model, input=texts, encoding_format="float")
        self.assertGreater(reply.usage.prompt_tokens, 20)
        english, french, other = (it.embedding for it in reply.data)
        self.assertAlmostEqual(dot(english, floats.data[0].embedding), 1, places=4)
        self.assertGreater(dot(english, french), dot(english, other) + 0.1)
        self.assertEqual(len(lenient.embeddings.create(model="auto", input=CAPITAL, dimensions=64).data[0].embedding), 64)

    def test_langchain_is_told_to_send_text(self) -> None:
        with self.assertRaisesRegex(openai.BadRequestError, "check_embedding_ctx_length=False"):
            client.embeddings.create(model="auto", input=[[9906, 1917]])
        embedder = OpenAIEmbeddings(model="auto", base_url=os.environ["OPENAI_BASE_URL"], check_embedding_ctx_length=False)
        self.assertAlmostEqual(dot(embedder.embed_query(CAPITAL), embedder.embed_documents([MAIL, CAPITAL])[1]), 1, places=4)


class Transcriptions(unittest.TestCase):
    def test_every_format_and_a_stream(self) -> None:
        # A voice says it a little differently each time, so the words are ones that can't be misheard.
        said = client.audio.speech.create(model="auto", voice="alloy", input="How are you doing today?", response_format="mp3")
        request: dict[str, Any] = {"model": "auto", "file": ("said.mp3", said.content), "language": "en", "temperature": 0}
        create = client.audio.transcriptions.create
        text = create(**request).text
        self.assertIn("are you doing today", text)
        verbose = create(**request, response_format="verbose_json", timestamp_granularities=["word", "segment"])
        self.assertEqual((verbose.language, verbose.segments[0].text, len(verbose.words)), ("english", text, 5))
        self.assertEqual(create(**request, response_format="text").strip(), text)
        self.assertRegex(create(**request, response_format="srt"), r"^1\n00:00:00,\d+ --> ")
        self.assertRegex(create(**request, response_format="vtt"), r"^WEBVTT\n\n00:00:00\.\d+ --> ")
        *deltas, done = create(**request, stream=True)
        self.assertEqual(("".join(it.delta for it in deltas), done.text), (text, text))
        with self.assertRaisesRegex(openai.BadRequestError, "no recording"):
            create(model="auto", file=("said.mp3", b"Dear diary"))


class LangChain(unittest.TestCase):
    def test_text_a_tool_round_trip_and_a_typed_answer(self) -> None:
        @tool
        def get_weather(city: str) -> str:
            """Get the current weather in a city."""
            return FORECAST if city == "Oslo" else "Unknown."

        for use_responses_api in [False, True]:
            model = ChatOpenAI(**GREEDY, base_url=os.environ["OPENAI_BASE_URL"], use_responses_api=use_responses_api)
            self.assertIn("Paris", model.invoke(CAPITAL).text)
            self.assertIn("Paris", "".join(chunk.text for chunk in model.stream(CAPITAL)))

            with_tools = model.bind_tools([get_weather])
            messages: list[BaseMessage] = [HumanMessage(WEATHER)]
            first, *rest = with_tools.stream(messages)
            call = sum(rest, first)
            self.assertIn("17", with_tools.invoke([*messages, call, get_weather.invoke(call.tool_calls[0])]).text)

            self.assertEqual(model.with_structured_output(Booking).invoke(MAIL), Booking(guest="Ada Lovelace", nights=3))


class OpenApi(unittest.TestCase):
    def test_the_document_is_valid(self) -> None:
        document: Any = client.get(str(client.base_url.join("/openapi.json")), cast_to=object)
        validate(document)


if __name__ == "__main__":
    unittest.main()
