"""A program against the types of `schemas/`. It has to pass mypy, and its assertions have to hold."""

import copy
import json
import pickle
import re
import typing
from collections.abc import Callable
from pathlib import Path

import api
from api import (
    ABSENT,
    Awkward,
    Pipeline,
    ReusedJob,
    ScriptJob,
    Trigger,
    TriggerPush,
    TriggerTimer,
)
from api._runtime import DecodeError


def refusal(work: Callable[..., object], *arguments: object) -> str:
    try:
        work(*arguments)
    except DecodeError as error:
        assert str(pickle.loads(pickle.dumps(error))) == str(error)
        return f"{error.kind} {error}"
    return "accepted"


for row in json.loads(Path("documents.json").read_bytes()):
    if "error" in row:
        found = refusal(Pipeline.from_json, row["json"]).partition(" ")[2]
        assert found == row["error"], found
    else:
        assert json.loads(Pipeline.from_json(row["json"]).to_json().encode()) == json.loads(row["json"]), row


def describe(trigger: Trigger) -> str:
    match trigger:
        case TriggerPush(branch=branch):
            return branch.upper()
        case TriggerTimer():
            return f"{trigger.minutes + 0.0}"
        case _:
            return trigger.kind


triggers = [{"kind": "push", "branch": "main"}, {"kind": "timer", "minutes": 5}, {"kind": "manual"}]
assert [describe(api.TriggerCodec.from_value(it)) for it in triggers] == ["MAIN", "5.0", "manual"]
assert api.PipelineJobCodec.from_json('{"uses":"a","with":{}}') == ReusedJob(uses="a", with_={})

# Constants fill themselves in, and absent is not null.
base = Pipeline(jobs=[ScriptJob(runs_on="linux", steps="make")])
assert base.to_json() == '{"version":2,"jobs":[{"runs-on":"linux","steps":"make"}]}'
assert repr(base) == "Pipeline(version=2, jobs=[ScriptJob(runs_on='linux', steps='make')])"
assert base.owner is ABSENT and not base.owner and base.name is None
assert Pipeline(jobs=base.jobs, owner=None).to_value()["owner"] is None
assert pickle.loads(pickle.dumps(base)) == copy.deepcopy(base) == base

# Nothing invalid is written.
misspelt = ScriptJob(runs_on="dos", steps="make")  # type: ignore[arg-type]
assert refusal(misspelt.to_json) == 'schema /runs-on: must be "linux" or "macos"'
assert refusal(Pipeline(jobs=base.jobs, retries=True).to_json) == "schema /retries: must be an integer, not a boolean"
assert refusal(Pipeline(jobs=base.jobs, budget=float("nan")).to_json) == "syntax /budget: must be a finite number"
assert refusal(TriggerPush(branch="a", extra={"branch": "b"}).to_json).startswith("syntax /branch: is in `extra`")


def text(member: str) -> str:
    return f'{{"version":2,"jobs":[{{"uses":"a"}}],{member}}}'


# Integers keep all their digits.
for member in ["retries", "budget", "meta"]:
    for digits in ["9007199254740993", "123456789012345678901234567890"]:
        assert Pipeline.from_json(text(f'"{member}":{digits}')).to_json() == text(f'"{member}":{digits}')
assert repr(Pipeline.from_json(text('"retries":1e23')).retries) == "1" + "0" * 23
assert refusal(Pipeline.from_json, text('"meta":' + "9" * 5000)).startswith("limit /meta: ")
assert Pipeline.from_json(text('"window":[1,"h"]')).window == (1, "h")

# Only JSON is accepted, however it was saved.
assert refusal(Pipeline.from_json, text('"budget":NaN')) == "syntax /budget: is NaN, which JSON does not have"
assert refusal(Pipeline.from_json, "{\n,").startswith("syntax malformed JSON at line 2, column 1: ")
assert refusal(Pipeline.from_json, b'"\xff"').startswith("syntax malformed JSON: invalid utf-8")
for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
    assert Pipeline.from_json(base.to_json(indent=2).replace("\n", "\r\n").encode(encoding)) == base
cycle: list[object] = []
cycle.append(cycle)
for meta in [float("inf"), {1: 2}, b"bytes", {1}, cycle]:
    assert re.match("syntax /meta: |limit ", refusal(Pipeline.from_value, {**base.to_value(), "meta": meta}))
assert refusal(Pipeline.from_json, text('"meta":' + "[" * 126 + "]" * 126)) == "accepted"
assert refusal(Pipeline.from_json, text('"meta":' + "[" * 100_000 + "]" * 100_000)).startswith("limit ")
assert refusal(Pipeline.from_json, text('"labels":{"\\ud800":""}')).startswith("limit /labels/\\ud800: has half")


def maze(end: str) -> str:
    return '{"left":1,"in":' * 100 + end + "}" * 100


# Each level doubles the ways to try, so this ends only if outcomes are remembered.
assert refusal(api.MazeCodec.from_json, maze('{"right":1}')) == "accepted"
assert refusal(api.MazeCodec.from_json, maze("{}")) == f"schema {'/in' * 100}: `left` is required, or `right` is required"

# No key is special, and every annotation can be evaluated.
keys = ["constructor", "class", "str", "self", "mro", "to_json", "extra", "_id", "id", "\ufb01le", "file", "other"]
value = {key: key for key in keys} | {"nothing": {"is": None}, "名前": {"名前": "", "next": {}}, "": None}
awkward = Awkward.from_value(value)
assert awkward.to_value() == value
assert (awkward.class_, awkward.id, awkward.id_2, awkward.extra) == ("class", "id", "_id", {"other": "other"})
assert Awkward().to_json() == "{}"
assert '"""; raise SystemExit(9); """ with \\N{ and C:\\users\\' in " ".join(str(Awkward.__doc__).split())
for name in api.__all__:
    if isinstance(exported := getattr(api, name), type) and hasattr(exported, "from_json"):
        assert typing.get_type_hints(exported)
