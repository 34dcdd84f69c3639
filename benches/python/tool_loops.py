"""How often a model on the device finishes a job with tools, with several calls at once, with one, and by default.

    python benches/python/tool_loops.py [MODEL]

It needs the `nearside` package. A job is done if exactly the right calls of its acting tool were made.
The jobs and their right calls are model-written.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import nearside

NAMES = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Emmy Noether", "Niels Bohr"]
MANAGERS = dict(zip(NAMES, NAMES[1:] + NAMES[:1], strict=True))
DAYS = ["Friday", "Monday", "Tuesday", "Thursday", "Wednesday"]
CITIES = ["Oslo", "Rome", "Graz", "Lima", "Kyoto", "Cairo"]
ROOMS = ["kitchen", "hall", "garage", "attic", "office", "cellar"]

made: list[tuple[str, ...]] = []


def key(name: str) -> str:
    """An id that can't be guessed from the name."""
    return f"K-{sum(name.encode()) * 7}"


def find_appointment(patient: str) -> dict[str, str]:
    """Finds a patient's appointment, and gives its id."""
    return {"appointment_id": key(patient)}


def move_appointment(appointment_id: str, day: str) -> str:
    """Moves an appointment to another day."""
    made.append((appointment_id, day))
    return "Moved."


def find_order(customer: str) -> dict[str, str]:
    """Finds a customer's latest order."""
    return {"order_id": key(customer)}


def cancel_order(order_id: str) -> str:
    """Cancels an order."""
    made.append((order_id,))
    return "Cancelled."


def look_up_user(name: str) -> dict[str, str]:
    """Looks up a user by name."""
    return {"user_id": key(name)}


def reset_password(user_id: str) -> str:
    """Resets a user's password."""
    made.append((user_id,))
    return "Reset."


def find_manager(employee: str) -> dict[str, str]:
    """Finds an employee's manager."""
    made.append((employee,))
    return {"manager": MANAGERS.get(employee, "nobody")}


def get_weather(city: str) -> str:
    """Gives the weather in a city."""
    made.append((city,))
    return f"{len(city) * 3} degrees"


def switch_on_light(room: str) -> str:
    """Switches on the light in a room."""
    made.append((room.lower(),))
    return "On."


@dataclass
class Job:
    prompt: str
    tools: list[Callable[..., Any]]
    calls: set[tuple[str, ...]]


def chained() -> Iterator[Job]:
    """The second call needs the first one's result."""
    for name, day in zip(NAMES, DAYS, strict=True):
        moving: list[Callable[..., Any]] = [find_appointment, move_appointment]
        yield Job(f"Look up {name}'s appointment, and then move it to {day}.", moving, {(key(name), day)})
        yield Job(f"Please move the appointment of {name} to {day}.", moving, {(key(name), day)})
        yield Job(f"Find the latest order of {name} and cancel it.", [find_order, cancel_order], {(key(name),)})
        yield Job(f"Look up {name} and reset their password.", [look_up_user, reset_password], {(key(name),)})


def repeated() -> Iterator[Job]:
    """The second call needs the result of a first to the same tool."""
    for name, manager in MANAGERS.items():
        calls: set[tuple[str, ...]] = {(name,), (manager,)}
        yield Job(f"Find the manager of {name}, and then that person's manager.", [find_manager], calls)
        yield Job(f"Who is the manager of {name}'s manager?", [find_manager], calls)


def independent() -> Iterator[Job]:
    """The calls could be made at once."""
    for index in range(5):
        cities, rooms = CITIES[index : index + 2], ROOMS[index : index + 2]
        yield Job(f"What is the weather in {cities[0]} and in {cities[1]}?", [get_weather], {(it,) for it in cities})
        yield Job(f"Switch on the lights in the {rooms[0]} and the {rooms[1]}.", [switch_on_light], {(it,) for it in rooms})


def is_done(engine: nearside.Engine, job: Job, options: nearside.options.Chat) -> bool:
    made.clear()
    try:
        engine.chat(job.prompt, **options | {"tools": job.tools, "temperature": 0, "max_tokens": 200})
    except nearside.Error:
        return False
    return set(made) == job.calls


def main() -> None:
    engine = nearside.Engine(privacy="local_required", model=sys.argv[1] if sys.argv[1:] else "granite-4.0-350m")
    settings: dict[str, nearside.options.Chat] = {
        "several": {"parallel_tool_calls": True},
        "one": {"parallel_tool_calls": False},
        "default": {},
    }
    for kind in [chained, repeated, independent]:
        jobs = list(kind())
        for name, options in settings.items():
            print(f"{kind.__name__}, {name}: {sum(is_done(engine, job, options) for job in jobs)} of {len(jobs)}", flush=True)


if __name__ == "__main__":
    main()
