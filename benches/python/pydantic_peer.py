"""Times generated Python beside the Pydantic models that datamodel-code-generator makes of the same schema.

Each line of standard input is an order, and gets a line with the median seconds per call.
"""

import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

ROUNDS = 601
# In seconds. So short that most turns end before the system interrupts them.
TURN = 0.0003


class Order(TypedDict):
    code: str
    """The folder of the generated package."""
    name: str
    """The type."""
    schema: str
    json: str
    """A valid document."""
    broken: str
    """One that only a validator would refuse."""


def load(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    return importlib.import_module(path.stem)


def pydantic_model(schema: Path) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, f"{Path(folder).name}.py")
        flags = "--input-file-type jsonschema --output-model-type pydantic_v2.BaseModel --class-name Root"
        command = [sys.executable, "-W", "ignore", "-m", "datamodel_code_generator", *flags.split()]
        subprocess.run([*command, "--input", schema, "--output", output], check=True, stdout=sys.stderr)
        return load(output).Root


def per_call(contestants: list[Callable[[], object]]) -> list[float]:
    """The contestants take turns, so that whatever else the machine does falls on all of them."""

    def turn(contestant: Callable[[], object], calls: int) -> float:
        started = time.perf_counter()
        for _ in range(calls):
            contestant()
        return (time.perf_counter() - started) / calls

    turns = [(it, max(1, int(TURN / turn(it, 20))), list[float]()) for it in contestants]
    for number in range(ROUNDS):
        for contestant, calls, samples in turns if number % 2 else reversed(turns):
            samples.append(turn(contestant, calls))
    return [statistics.median(samples) for *_, samples in turns]


def measure(order: Order) -> dict[str, float]:
    package = load(Path(order["code"]))
    codec = getattr(package, f"{order['name']}Codec", None) or getattr(package, order["name"])
    text, model = order["json"], pydantic_model(Path(order["schema"]))
    for decode in (codec.from_json, model.model_validate_json):
        try:
            decode(order["broken"])
        except ValueError:
            continue
        raise SystemExit(f"{decode} accepts a broken {order['name']}")
    ours, peer = per_call([lambda: codec.from_json(text), lambda: model.model_validate_json(text)])
    return {"ours": ours, "peer": peer}


sys.dont_write_bytecode = True
for line in sys.stdin:
    print(json.dumps(measure(json.loads(line))), flush=True)
