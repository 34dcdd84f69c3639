"""JSON values, and the questions that schemas ask of them."""

import enum
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Final, Literal, TypeAlias

Json: TypeAlias = bool | int | float | str | list["Json"] | dict[str, "Json"] | None
"""Any JSON value."""

Unchecked: TypeAlias = Any
"""A JSON value that has not been held against its schema yet."""


class Absent(enum.Enum):
    """The type of `ABSENT`."""

    ABSENT = "absent"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = Absent.ABSENT
"""A member that is left out, where `None` would mean `null`."""


def _canonical(value: object) -> Hashable:
    """What two values share exactly if they are equal as JSON, where `true` is not 1."""
    if type(value) is list:
        return tuple(map(_canonical, value))
    if type(value) is dict:
        return frozenset((key, _canonical(item)) for key, item in value.items())
    return (bool, value) if type(value) is bool else value


def equal(one: Unchecked, other: Unchecked) -> bool:
    return bool(one == other) and _canonical(one) == _canonical(other)


def is_among(value: Unchecked, values: Sequence[object]) -> bool:
    return value in values and (type(value) is str or any(equal(value, it) for it in values))


def member_is(value: Mapping[str, Unchecked], key: str, values: Sequence[object]) -> bool:
    """Whether the member is absent, or one of `values`."""
    return key not in value or is_among(value[key], values)


def is_unique(items: Sequence[Unchecked]) -> bool:
    return len(set(map(_canonical, items))) == len(items)


def exactly_one(*conditions: bool) -> bool:
    return sum(conditions) == 1


def is_multiple(value: float, divisor: float) -> bool:
    """Divides the numbers as they are written in decimal, so that 0.3 is a multiple of 0.1."""
    if type(value) is int and type(divisor) is int:
        return value % divisor == 0
    return Fraction(repr(value)) % Fraction(repr(divisor)) == 0
