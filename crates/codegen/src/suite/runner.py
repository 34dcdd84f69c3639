"""Answers each line of standard input, `MODULE CODEC JSON`, with a line.

That is `valid JSON`, `invalid WHY`, `limit WHY` or `fault WHY`.
"""

import importlib
import json
import sys
from typing import Any


def answer(codec: Any, text: str) -> str:
    try:
        value = codec.from_json(text)
    except ValueError as error:
        kind = vars(error)["kind"]
        return f"{'limit' if kind == 'limit' else 'invalid'} {json.dumps(str(error))}"
    if codec.from_value(json.loads(text)) != value:
        return "fault `from_json` and `from_value` disagree"
    return f"valid {codec.to_json(value)}"


for line in sys.stdin.buffer:
    module, name, text = line.decode().split(" ", 2)
    try:
        reply = answer(getattr(importlib.import_module(f"groups.{module}"), name), text)
    except Exception as error:  # noqa: BLE001 (whatever goes wrong counts against one group)
        reply = f"fault {json.dumps(repr(error))}"
    sys.stdout.buffer.write(f"{reply}\n".encode())
