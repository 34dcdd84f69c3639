"""The readers that those of generated types are put together from.

A reader takes a JSON value that nobody else holds. It returns the typed value, or raises a `Fault`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from decimal import Decimal
from json import dumps
from typing import Any, NoReturn, TypeAlias, TypeVar

from .errors import Fault, expected, meant_by, within
from .values import ABSENT, Json, Unchecked, equal

T = TypeVar("T")
Reader: TypeAlias = Callable[[Unchecked], T]
Matcher: TypeAlias = Callable[[str], bool]

# A reader sets each field itself, which takes a fraction of the time of a call with keywords.
new = object.__new__


def never(_value: Unchecked) -> NoReturn:
    raise Fault("is not allowed here")


def json(value: Json) -> Json:
    return value


def null(value: Unchecked) -> None:
    if value is not None:
        raise expected("null", value)


def boolean(value: Unchecked) -> bool:
    if type(value) is bool:
        return value
    raise expected("a boolean", value)


def string(value: Unchecked) -> str:
    if type(value) is str:
        return value
    raise expected("a string", value)


def non_empty_string(value: Unchecked) -> str:
    if type(value) is str and value:
        return value
    raise Fault("must not be empty") if value == "" else expected("a string", value)


def number(value: Unchecked) -> float:
    """An integer stays an `int`, with all its digits."""
    if type(value) is float:
        return value
    if type(value) is int:
        return value
    raise expected("a number", value)


def integer(value: Unchecked) -> int:
    if type(value) is int:
        return value
    if type(value) is float and value.is_integer():
        # `int(1e23)` would be the nearest double's digits, and not those that were written.
        return int(Decimal(repr(value)))
    return strict_integer(value)


def strict_integer(value: Unchecked) -> int:
    """An integer of draft 4, which `1.0` is not."""
    if type(value) is int:
        return value
    raise Fault("must be an integer") if type(value) is float else expected("an integer", value)


def constant(value: Unchecked, only: T) -> T:
    if (type(value) is str and value == only) or equal(value, only):
        return only
    raise _unlisted([only], is_tag=True)


def among(values: Sequence[T], *, strict_integers: bool = False) -> Reader[T]:
    """The reader of an enum."""
    strings: dict[object, T] = {it: it for it in values if type(it) is str}

    def read(value: Unchecked) -> T:
        if type(value) is str and value in strings:
            return strings[value]
        if strict_integers and type(value) is float:
            raise Fault("must be an integer")
        found: T = value
        for it in values:
            if equal(found, it):
                # The caller may change a list or a dict, so it does not get the shared one.
                return found if isinstance(it, list | dict) else it
        raise _unlisted(values, is_tag=len(values) == 1)

    return read


def _unlisted(values: Sequence[object], *, is_tag: bool) -> Fault:
    def words() -> str:
        shown = [dumps(it, ensure_ascii=False, separators=(",", ":")) for it in values[:20]]
        last = f"one of {len(values) - len(shown)} more" if len(values) > len(shown) else shown.pop()
        return f"must be {', '.join(shown)} or {last}" if shown else f"must be {last}"

    return Fault(words, "tag" if is_tag else "rule")


def tag(value: Unchecked, *path: str) -> Unchecked:
    """The value at the end of `path`, or `ABSENT`."""
    for key in path:
        value = value.get(key, ABSENT) if type(value) is dict else ABSENT
    return value


def unknown_tag(value: Unchecked, path: Sequence[str], tags: Sequence[object]) -> Fault:
    """The fault of an object whose tag, at the end of `path`, is none of `tags`."""
    if not path:
        return _unlisted(tags, is_tag=True) if tags else Fault("is not allowed here")
    if type(value) is not dict:
        return expected("an object", value)
    key = path[0]
    return within(unknown_tag(value[key], path[1:], tags) if key in value else KeyError(), key, value, [key])


def list_of(value: Unchecked, read: Reader[T]) -> list[T]:
    if type(value) is not list:
        raise expected("an array", value)
    items: list[T] = []
    try:
        for item in value:
            items.append(read(item))
    except Fault as fault:
        raise fault.at(len(items)) from None
    return items


def tuple_of(value: Unchecked, first: Sequence[Reader[object]], rest: Reader[object]) -> tuple[Any, ...]:
    readers = iter(first)
    return tuple(list_of(value, lambda item: next(readers, rest)(item)))


def map_of(value: Unchecked, read: Reader[T]) -> dict[str, T]:
    if type(value) is not dict:
        raise expected("an object", value)
    return others(value, (), read)


def others(
    value: Mapping[str, Unchecked],
    known: Collection[str],
    read: Reader[T],
    *,
    matching: Matcher | None = None,
    unless: Sequence[Matcher] = (),
) -> dict[str, T]:
    """Reads the members whose key is not `known`, matches `matching`, and matches none of `unless`."""
    members: dict[str, T] = {}
    for key, item in value.items():
        if key in known or (matching and not matching(key)) or (unless and any(it(key) for it in unless)):
            continue
        try:
            members[key] = read(item)
        except Fault as fault:
            raise fault.at(key) from None
    return members


def ensure_closed(value: Mapping[str, Unchecked], known: Collection[str], *, unless: Sequence[Matcher] = ()) -> None:
    """Refuses the first member whose key is not `known`, and matches none of `unless`."""
    key = next((it for it in value if it not in known and not any(test(it) for test in unless)), None)
    if key is None:
        return

    def words() -> str:
        meant = meant_by(key, value, known)
        return "is not allowed here" if meant is None else f"is not allowed here; did you mean `{meant}`?"

    raise Fault(words, path=(key,), known=known)


def ensure_keys(value: Mapping[str, Unchecked], holds: Matcher, rule: str) -> None:
    for key in value:
        if not holds(key):
            raise Fault(rule).at(key)
