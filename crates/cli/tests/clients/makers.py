"""Anthropic's, Ollama's and Prometheus's packages against the servers at NEARSIDE_URL and SCRIPTED_URL."""

import os
import unittest
import urllib.request
from typing import Any, ClassVar

import anthropic
import ollama
from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel

URL, KEY, SCRIPTED = os.environ["NEARSIDE_URL"], os.environ["NEARSIDE_KEY"], os.environ["SCRIPTED_URL"]
CAPITAL = "What is the capital of France?"
WEATHER = "What is the weather in Oslo?"
MAIL = "Extract the booking: I would like a room for 3 nights. Regards, Ada Lovelace"
FORECAST = "It is snowing, and the temperature is -17 degrees."


class Booking(BaseModel):
    guest: str
    nights: int


def get_weather(city: str) -> str:
    """Get the current weather in a city.

    Args:
        city: The city's name.
    """
    return FORECAST if city == "Oslo" else "Unknown."


def user(text: str) -> list[Any]:
    return [{"role": "user", "content": text}]


class Anthropic(unittest.TestCase):
    # Without the last argument, the package does not check a reply against its own types.
    client = anthropic.Anthropic(base_url=URL, api_key=KEY, max_retries=0, _strict_response_validation=True)
    # The server has an alias for such names.
    plain: ClassVar[dict[str, Any]] = {"model": "claude-any", "max_tokens": 200, "extra_body": {"temperature": 0}}

    def create(self, streamed: bool, **request: Any) -> Any:
        if not streamed:
            return self.client.messages.parse(**self.plain | request)
        with self.client.messages.stream(**self.plain | request) as stream:
            return stream.get_final_message()

    def test_text_stop_reasons_and_a_typed_answer(self) -> None:
        for streamed in [False, True]:
            message = self.create(streamed, system="Be brief.", messages=user(CAPITAL))
            self.assertIn("Paris", message.content[0].text)
            count = self.client.messages.count_tokens(model="auto", system="Be brief.", messages=user(CAPITAL))
            self.assertEqual((message.stop_reason, message.usage.input_tokens), ("end_turn", count.input_tokens))

            stopped = self.create(streamed, messages=user(CAPITAL), stop_sequences=["Rome", "Paris"])
            self.assertEqual((stopped.stop_reason, stopped.stop_sequence), ("stop_sequence", "Paris"))
            self.assertEqual(self.create(streamed, messages=user(CAPITAL), max_tokens=1).stop_reason, "max_tokens")

            typed = self.create(streamed, messages=user(MAIL), output_format=Booking)
            self.assertEqual(typed.parsed_output, Booking(guest="Ada Lovelace", nights=3))

    def test_its_own_tool_loop(self) -> None:
        for streamed in [False, True]:
            request: dict[str, Any] = self.plain | {"tools": [anthropic.beta_tool(get_weather)], "stream": streamed}
            self.assertIn("17", self.client.beta.messages.tool_runner(**request, messages=user(WEATHER)).until_done().content[0].text)

    def test_thinking(self) -> None:
        scripted = anthropic.Anthropic(base_url=SCRIPTED, api_key="unused", _strict_response_validation=True)
        request: dict[str, Any] = {"model": "thinker", "max_tokens": 2000, "thinking": {"type": "adaptive"}}
        with scripted.messages.stream(**request, messages=user(CAPITAL)) as stream:
            first = stream.get_final_message()
        history: list[Any] = [*user(CAPITAL), {"role": "assistant", "content": first.content}, *user("Sure?")]
        for message in [first, scripted.messages.create(**request, messages=history)]:
            thought, said = (block.model_dump() for block in message.content)
            self.assertEqual((thought["thinking"], said["text"]), ("Hm.", "Yes."))

    def test_models_and_errors(self) -> None:
        self.assertIn("auto", [model.id for model in self.client.models.list()])
        with self.assertRaisesRegex(anthropic.NotFoundError, "--alias"):
            self.create(False, model="other", messages=user(CAPITAL))
        with self.assertRaisesRegex(anthropic.BadRequestError, "prompt is too long"):
            self.create(True, messages=user("word " * 40_000))
        with self.assertRaises(anthropic.AuthenticationError):
            self.client.with_options(api_key="wrong").models.list()


class Ollama(unittest.TestCase):
    client = ollama.Client(URL, headers={"authorization": f"Bearer {KEY}"})
    plain: ClassVar[dict[str, Any]] = {"model": "auto", "options": {"temperature": 0, "num_ctx": 4096}}

    def test_text_a_tool_round_trip_and_a_typed_answer(self) -> None:
        self.assertIn("Paris", self.client.generate(**self.plain, prompt=CAPITAL).response)
        *parts, last = self.client.chat(**self.plain, messages=user(CAPITAL), stream=True, logprobs=True)
        self.assertIn("Paris", "".join(token.token for part in parts for token in part.logprobs or []))
        self.assertEqual((last.done, last.done_reason, bool(last.eval_count)), (True, "stop", True))

        messages = user(WEATHER)
        messages.append(self.client.chat(**self.plain, messages=messages, tools=[get_weather]).message)
        call = messages[-1].tool_calls[0].function
        messages.append({"role": "tool", "tool_name": call.name, "content": get_weather(**call.arguments)})
        self.assertIn("17", self.client.chat(**self.plain, messages=messages, tools=[get_weather]).message.content)

        typed = self.client.chat(**self.plain, messages=user(MAIL), format=Booking.model_json_schema())
        self.assertEqual(Booking.model_validate_json(typed.message.content), Booking(guest="Ada Lovelace", nights=3))

    def test_thinking(self) -> None:
        message = ollama.Client(SCRIPTED).chat("thinker", user(CAPITAL), think=True).message
        self.assertEqual((message.thinking, message.content), ("Hm.", "Yes."))

    def test_embeddings_models_and_errors(self) -> None:
        first, second = self.client.embed("auto", [CAPITAL, FORECAST], dimensions=64).embeddings
        self.assertEqual((len(first), first == second), (64, False))
        self.assertIn("local-text", [model.model for model in self.client.list().models])
        self.assertEqual(self.client.show("local-embed:latest").capabilities, ["embedding"])
        self.assertEqual(self.client.show("auto").capabilities, ["completion", "tools"])
        self.assertEqual(self.client.generate("auto").done_reason, "load")
        for client, status in [(self.client, 404), (ollama.Client(URL), 401)]:
            with self.assertRaises(ollama.ResponseError) as refused:
                client.chat("llama3", user(CAPITAL))
            self.assertEqual(refused.exception.status_code, status)


class Prometheus(unittest.TestCase):
    def test_the_metrics_parse_and_have_the_tokens(self) -> None:
        Ollama.client.generate("auto", CAPITAL, options={"num_predict": 2})
        with urllib.request.urlopen(urllib.request.Request(f"{URL}/metrics", headers={"x-api-key": KEY})) as reply:
            families = {it.name: it for it in text_string_to_metric_families(reply.read().decode())}
        tokens = {it.labels["provider"]: it.value for it in families["nearside_output_tokens"].samples}
        self.assertGreaterEqual(tokens["local-text"], 2)
        self.assertEqual(families["nearside_request_duration_seconds"].type, "histogram")


if __name__ == "__main__":
    unittest.main()
