"""What each generated type offers: the ways from text and plain values to the type, and back."""

import dataclasses
import enum
import functools
import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar, cast

from .errors import DecodeError, Fault, Path, Unheld
from .readers import Reader
from .text import find, read
from .values import ABSENT, Json, Unchecked

T = TypeVar("T")
R = TypeVar("R", bound="Record")

_TOO_DEEP = "the document is nested more deeply than Python's recursion limit allows"


class Codec(Generic[T]):
    """Reads and writes the documents of one schema. Each method raises `DecodeError` for any other."""

    def __init__(self, reader: Reader[T]) -> None:
        self._reader = reader

    def from_json(self, text: str | bytes | bytearray) -> T:
        """Reads JSON text."""
        return _decode(self._reader, read, text)

    def from_value(self, value: object) -> T:
        """Reads what `json.loads` or a YAML parser has made. The result shares nothing with it."""
        return _decode(self._reader, _copy, value)

    def to_value(self, value: T) -> Json:
        """Dicts, lists and scalars, after checking the rules that the type can't express."""
        return _encode(self._reader, value)

    def to_json(self, value: T, *, indent: int | None = None) -> str:
        """Writes JSON text, after checking the rules that the type can't express."""
        return _text(self.to_value(value), indent)


class Record:
    """The base of each generated dataclass. Its methods raise `DecodeError` for an invalid document."""

    __slots__ = ()

    # Each field that is not called what its member is, with that member's key.
    _keys: ClassVar[tuple[tuple[str, str], ...]] = ()
    # The fields that hold further members.
    _maps: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _read(cls, value: Unchecked) -> Any:
        raise TypeError("only a generated class has a schema")

    @classmethod
    def from_json(cls: type[R], text: str | bytes | bytearray) -> R:  # noqa: PYI019 (3.10 has no `Self`)
        """Reads JSON text."""
        record: R = _decode(cls._read, read, text)
        return record

    @classmethod
    def from_value(cls: type[R], value: object) -> R:  # noqa: PYI019
        """Reads what `json.loads` or a YAML parser has made. The result shares nothing with it."""
        record: R = _decode(cls._read, _copy, value)
        return record

    def to_value(self) -> dict[str, Any]:
        """Dicts, lists and scalars, after checking the rules that the fields' types can't express."""
        return cast("dict[str, Any]", _encode(self._read, self))

    def to_json(self, *, indent: int | None = None) -> str:
        """Writes JSON text, after checking the rules that the fields' types can't express."""
        return _text(self.to_value(), indent)

    def __repr__(self) -> str:
        fields, maps = layout(self)
        shown = [it.name for it in fields if getattr(self, it.name) is not it.absent]
        shown += [name for name in maps if getattr(self, name)]
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"


def _decode(reader: Reader[T], load: Callable[[Any], Json], source: object) -> T:
    try:
        value = load(source)
        return reader(value)
    except Fault as fault:
        raise DecodeError("schema", fault.path, str(fault)) from None
    except Unheld as unheld:
        culprit = unheld.value
        raise DecodeError("limit", find(value, lambda it: it is culprit)[0], unheld.reason) from None
    except RecursionError:
        raise DecodeError("limit", (), _TOO_DEEP) from None


def _encode(reader: Reader[object], value: object) -> Json:
    def checked(plain: Json) -> Json:
        reader(plain)
        return plain

    return _decode(checked, _copy, value)


def _text(value: Json, indent: int | None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=(",", ":") if indent is None else None)
    # Half of a surrogate pair has no UTF-8, and its escape in Python is the one in JSON.
    return text.encode(errors="backslashreplace").decode()


class Field(NamedTuple):
    name: str
    key: str
    absent: object
    """The value with which the member is left out."""


def layout(record: Record) -> tuple[list[Field], tuple[str, ...]]:
    """The fields that hold one member each, and the names of those that hold more."""
    cls: Any = type(record)
    return _layout(cls)


@functools.cache
def _layout(cls: Any) -> tuple[list[Field], tuple[str, ...]]:
    own = [it for it in dataclasses.fields(cls) if it.name not in cls._maps]
    keys = dict(cls._keys)
    fields = [Field(it.name, keys.get(it.name, it.name), None if it.default is None else ABSENT) for it in own]
    return fields, cls._maps


def _members(record: Record, path: Path) -> Iterator[tuple[object, object]]:
    fields, maps = layout(record)
    for name, key, absent in fields:
        if (item := getattr(record, name)) is not absent:
            yield key, item
    taken = {it.key for it in fields}
    for name in maps:
        for key, item in getattr(record, name).items():
            if key in taken:
                raise DecodeError("syntax", (*path, key), f"is in `{name}`, but belongs to another field")
            taken.add(key)
            yield key, item


def _copy(value: object, path: Path = ()) -> Json:
    """A copy that is made of exactly the types that `json.loads` gives."""
    if value is None or type(value) is str or type(value) is bool or type(value) is int:
        return value
    if isinstance(value, Record | Mapping):
        members: dict[str, Json] = {}
        for key, item in _members(value, path) if isinstance(value, Record) else value.items():
            if not isinstance(key, str):
                raise DecodeError("syntax", path, f"has a key of the type `{type(key).__name__}`, and not a string")
            members[str.__str__(key)] = _copy(item, (*path, key))
        return members
    if isinstance(value, list | tuple):
        return [_copy(item, (*path, index)) for index, item in enumerate(value)]
    if isinstance(value, float):
        if not math.isfinite(value):
            raise DecodeError("syntax", path, "must be a finite number")
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, enum.IntEnum):
        return int(value)
    raise DecodeError("syntax", path, f"is of the type `{type(value).__name__}`, which JSON does not have")
