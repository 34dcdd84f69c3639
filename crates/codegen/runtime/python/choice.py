"""Alternatives that have to be tried, and which of them a refused value was meant to be."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from .codec import Record, layout
from .errors import Fault, meant_by, strays
from .readers import Reader
from .values import Unchecked

T = TypeVar("T")

# Within this many attempts, outcomes are remembered. Most documents stay below it, and pay nothing.
_REMEMBER_FROM = 3


class _Attempts(threading.local):
    def __init__(self) -> None:
        self.nesting = 0
        self.outcomes: dict[tuple[int, Reader[Any]], Any] = {}


_attempts = _Attempts()


def _outcome(value: Unchecked, read: Reader[T]) -> T | Fault:
    """Reads a value that other readers will look at too.

    Nested alternatives multiply: without a memory, a document that is 100 deep could be read 2¹⁰⁰ times.
    """
    nesting = _attempts.nesting
    memory = _attempts.outcomes if nesting >= _REMEMBER_FROM and type(value) in (dict, list) else None
    if memory is not None and (id(value), read) in memory:
        known: T | Fault = memory[id(value), read]
        return known
    outcome: T | Fault
    _attempts.nesting = nesting + 1
    try:
        outcome = read(value)
    except Fault as fault:
        outcome = fault.with_traceback(None)
    finally:
        _attempts.nesting = nesting
        if nesting == 0:
            _attempts.outcomes.clear()
    if memory is not None:
        memory[id(value), read] = outcome
    return outcome


def attempt(value: Unchecked, read: Reader[object]) -> None:
    if isinstance(outcome := _outcome(value, read), Fault):
        raise outcome


def attempt_member(value: Mapping[str, Unchecked], key: str, read: Reader[object]) -> None:
    if key in value and isinstance(outcome := _outcome(value[key], read), Fault):
        raise outcome.at(key)


def fits(value: Unchecked, read: Reader[object]) -> bool:
    return not isinstance(_outcome(value, read), Fault)


def member_fits(value: Mapping[str, Unchecked], key: str, read: Reader[object]) -> bool:
    """Whether the member is absent, or fits."""
    return key not in value or fits(value[key], read)


def any_of(value: Unchecked, branches: Sequence[Reader[T]]) -> T:
    """Of the alternatives that fit, the one that explains most; the first of them if that is a tie."""
    faults: list[Fault] = []
    fitting: list[tuple[int, T]] = []
    for branch in branches:
        outcome = _outcome(value, branch)
        if isinstance(outcome, Fault):
            faults.append(outcome)
        elif len(faults) == len(branches) - 1 or (left := _untyped(outcome)) == 0:
            return outcome
        else:
            fitting.append((left, outcome))
    if not fitting:
        raise _meant(value, faults)
    return min(fitting, key=lambda it: it[0])[1]


def _untyped(value: object) -> int:
    """How much the schema leaves unexplained: one for each key that is not a field."""
    if isinstance(value, Record):
        fields, maps = layout(value)
        return sum(_untyped(getattr(value, name)) for name in [*(it.name for it in fields), *maps])
    if isinstance(value, dict):
        return len(value) + sum(map(_untyped, value.values()))
    return sum(map(_untyped, value)) if isinstance(value, list | tuple) else 0


def one_of(value: Unchecked, branches: Sequence[Reader[T]]) -> T:
    faults: list[Fault] = []
    fitting: list[T] = []
    for branch in branches:
        outcome = _outcome(value, branch)
        if isinstance(outcome, Fault):
            faults.append(outcome)
        else:
            fitting.append(outcome)
    if len(fitting) == 1:
        return fitting[0]
    raise Fault("must match only one of its alternatives") if fitting else _meant(value, faults)


def _meant(value: Unchecked, faults: list[Fault]) -> Fault:
    """The fault of the branch that was meant. Where several are left and fail at one place, it tells of them all."""
    members = value if type(value) is dict else {}
    merits: list[Callable[[Fault], int]] = [
        lambda fault: fault.cause != "type" or len(fault.path) > 0,
        lambda fault: fault.cause != "tag" or len(fault.path) != 1,
        lambda fault: sum(key in members for key in fault.known),
        lambda fault: sum(bool(meant_by(key, members, fault.known)) for key in strays(members, fault.known)),
        lambda fault: len(fault.path),
    ]
    for merit in merits:
        if len(faults) == 1:
            return faults[0]
        scores = [merit(fault) for fault in faults]
        top = max(scores)
        faults = [fault for fault, score in zip(faults, scores, strict=True) if score == top]
    first = faults[0]
    alike = [fault for fault in faults if fault.path == first.path]
    # Faults that pass through several unions share one of these, so each is put into words once.
    either = Fault(lambda: ", or ".join(dict.fromkeys(it for fault in alike for it in str(fault).split(", or "))))
    return Fault(either.__str__, first.cause, first.path, first.known)
