"""Privacy, errors, tools and waiting, in front of a scripted server."""

import asyncio
import datetime
import json
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import nearside
import pydantic
import pytest
from nearside import aio, errors

WAIT = 60


def call(name, **arguments):
    return {"tool_calls": [{"index": 0, "id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}]}


def test_the_cloud_gets_nothing_under_a_floor_an_option_or_a_slip(config, engine, cloud):
    with pytest.raises(errors.NoRouteError) as refused:
        engine.chat("Dear diary", privacy="local_required")
    copy = pickle.loads(pickle.dumps(refused.value))
    assert ([it.code for it in copy.reasons["far"]], copy.error_class) == (["privacy_constraint"], "CapabilityMismatch")
    with pytest.raises(errors.NoRouteError):
        nearside.Engine(config, privacy="local_required").chat("Dear diary", privacy="cloud_allowed")
    with pytest.raises(errors.InvalidRequestError, match="/constraints/privacy"):
        engine.chat("Dear diary", privacy="local")
    with pytest.raises(errors.ConfigError, match="privacy"):
        nearside.Engine(config, privacy="local")
    with pytest.raises(errors.InvalidRequestError):
        engine.chat([{"role": "user", "content": "Dear diary", "privacy": "local_required"}])
    for slip in [
        lambda: engine.chat("Dear diary", privcy="local_required"),
        lambda: list(engine.stream_chat("Dear diary", local=True)),
        lambda: engine.extract("Dear diary", dict, offline=True),
        lambda: engine.embed(["Dear diary"], Privacy="local_required"),
    ]:
        with pytest.raises(TypeError, match="is unknown; the options are"):
            slip()
    assert cloud.requests.empty()


def test_a_transfer_is_recorded_and_the_command_sums_it_up(config, tmp_path):
    nearside.Engine(config, transfer_log=tmp_path / "out.jsonl").chat("Hi")
    audit = subprocess.run([sys.executable, "-m", "nearside", "audit", tmp_path / "out.jsonl", "--json"], capture_output=True, check=True)
    assert json.loads(audit.stdout)["recipients"][0]["providerId"] == "far"


def test_each_failure_has_its_class(engine, cloud, tmp_path):
    class Person(pydantic.BaseModel):
        name: Annotated[str, pydantic.AfterValidator(lambda name: {"Ada": name}.get(name) or int(name))]

    for answer, text, expected in [("Zoe", "I am Bob.", errors.MissingFieldError), ("Bob", "I am Bob.", errors.OutputMismatchError)]:
        cloud.script = lambda _, answer=answer: [{"content": json.dumps({"name": answer})}]
        with pytest.raises(expected, match="/name") as failed:
            engine.extract(text, Person)
        assert failed.value.provenance.attempts[0].provider_id == "far"
    cloud.script = lambda _: [None]
    with pytest.raises(TimeoutError):
        engine.chat("Hi", timeout=0.05)
    with pytest.raises(errors.ConfigError, match="none.toml"):
        nearside.Engine(tmp_path / "none.toml")


def test_a_function_gets_its_own_types_and_the_model_its_result_or_its_error(config, engine, cloud):
    async def book(day: datetime.date, schema: Annotated[int, pydantic.Field(description="Beds.")] = 1) -> dict:
        """Books a room."""
        return {"weekday": day.isoweekday(), "beds": 1 // schema}

    turns = [call("book", day="2027-05-03"), call("book", day="2027-05-03", schema=0), {"content": "Done."}]
    cloud.script = lambda request: [turns[len(request["messages"]) // 2]]
    for answer in [engine.chat("Hi", tools=[book]), asyncio.run(aio.Engine(config).chat("Hi", tools=[book]))]:
        first, second = (it.content for it in answer.messages if it.role == "tool")
        assert (str(answer), first, second[:7], "zero" in second) == ("Done.", '{"weekday":1,"beds":1}', "Error: ", True)
    assert cloud.requests.get()["tools"][0]["function"] == {
        "name": "book",
        "description": "Books a room.",
        "parameters": {
            "type": "object",
            "properties": {"day": {"type": "string", "format": "date"}, "schema": {"type": "integer", "description": "Beds.", "default": 1}},
            "required": ["day"],
        },
    }
    with pytest.raises(errors.RunError) as endless:
        engine.chat("Hi", tools=[book], max_rounds=1)
    assert endless.value.code == "tool_round_limit"


def test_a_conversation_goes_on_from_an_answers_messages(engine, cloud):
    first = engine.chat("One", system="Be brief.")
    engine.chat([*first.messages, {"role": "user", "content": "Two"}], system="Be brief.")
    sent = [[it["content"] for it in cloud.requests.get()["messages"]] for _ in range(2)]
    assert sent == [["Be brief.", "One"], ["Be brief.", "One", "Yes.", "Two"]]


def test_calls_run_side_by_side_in_threads_and_in_tasks(config, engine, cloud):
    together = threading.Barrier(40, timeout=WAIT)
    cloud.socket.listen(64)
    cloud.script = lambda request: [together.wait(), {"content": request["messages"][0]["content"]}][1:]
    prompts = [str(number) for number in range(40)]
    with ThreadPoolExecutor(40) as threads:
        assert [it.text for it in threads.map(engine.chat, prompts)] == prompts

    async def gathered():
        async with aio.Engine(config) as other:
            return await asyncio.gather(*map(other.chat, prompts))

    assert [it.text for it in asyncio.run(gathered())] == prompts


def test_leaving_a_stream_or_cancelling_a_task_ends_the_run(config, engine, cloud):
    cloud.script = lambda _: [{"content": "Once"}, None]
    for piece in engine.stream_chat("Hi"):
        assert piece == "Once"
        break
    assert cloud.hang_ups.get(timeout=WAIT) == b""
    cloud.requests.get()

    async def cancelled():
        task = asyncio.create_task(aio.Engine(config).chat("Hi"))
        await asyncio.to_thread(cloud.requests.get, timeout=WAIT)
        task.cancel()
        assert await asyncio.to_thread(cloud.hang_ups.get, timeout=WAIT) == b""
        # A blocking call works inside a loop too, as in a notebook.
        return next(iter(engine.stream_chat("Hi")))

    assert asyncio.run(cancelled()) == "Once"


def test_ctrl_c_ends_a_run_and_not_the_program(config, cloud):
    cloud.script = lambda request: [None] if request["messages"][0]["content"] == "One" else [{"content": "Yes."}]
    program = """
import signal, sys, nearside
signal.signal(signal.SIGINT, signal.default_int_handler)
engine = nearside.Engine(sys.argv[1])
try:
    engine.chat("One")
except KeyboardInterrupt:
    input()
    print(engine.chat("Two"))
"""
    with subprocess.Popen([sys.executable, "-c", program, config], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        cloud.requests.get(timeout=WAIT)
        child.send_signal(signal.SIGINT)
        assert cloud.hang_ups.get(timeout=WAIT) == b""
        assert (child.communicate("\n", WAIT)[0], child.returncode) == ("Yes.\n", 0)


def test_a_fork_after_use_gets_an_error_and_does_not_hang(config):
    program = """
import os, sys, nearside
engine = nearside.Engine(sys.argv[1])
engine.chat("One")
os.wait() if os.fork() else engine.chat("Two")
"""
    ran = subprocess.run([sys.executable, "-c", program, config], capture_output=True, text=True, timeout=WAIT, check=True)
    assert 'get_context("spawn")' in ran.stderr
