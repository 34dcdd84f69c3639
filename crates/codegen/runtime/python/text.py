"""Reads JSON with the `json` module, and refuses what that would let pass or change without a word.

Those are a key that appears twice, `NaN` and `Infinity`, and a number that a `float` would round.
"""

import json
import math
from collections.abc import Callable
from decimal import Decimal, DecimalException
from typing import NoReturn

from .errors import DecodeError, Kind, Path
from .values import Unchecked

# A float holds any number that is written with fewer digits than this, unless it is tiny or huge.
_LONG_NUMBER = 16


class _Flaw(Exception):
    """What is wrong with a value, or with its member `key`."""

    def __init__(self, kind: Kind, reason: str, key: str | None = None) -> None:
        self.kind = kind
        self.reason = reason
        self.key = key


def _object(pairs: list[tuple[str, Unchecked]]) -> dict[str, Unchecked]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _Flaw("syntax", "must not appear twice", key)
            seen.add(key)
    return members


def _float(token: str) -> float:
    value = float(token)
    if (len(token) < _LONG_NUMBER and 1e-307 < abs(value) < 1e308) or repr(value) == token or _is_held(token, value):
        return value
    raise _Flaw("limit", "is a number that a double would round")


def _is_held(token: str, value: float) -> bool:
    """Whether a float stands for the number.

    It does if it is written back as the same one, or the text is that float with more digits than it
    needs, as C prints 0.1 as 0.10000000000000001.
    """
    try:
        written = Decimal(token)
    except DecimalException:
        return False
    digits = len(token.lower().partition("e")[0].replace(".", "").strip("-0"))
    if not math.isfinite(value) or digits > 100:
        return False
    is_float = not value.is_integer() or "e" in token.lower()
    return written == Decimal(repr(value)) or (is_float and written == Decimal(f"{value:.{digits - 1}e}"))


def _integer(token: str) -> int:
    try:
        return int(token)
    except ValueError:
        raise _Flaw("limit", "is an integer with more digits than Python reads") from None


def _constant(token: str) -> NoReturn:
    raise _Flaw("syntax", f"is {token}, which JSON does not have")


_decode = json.JSONDecoder(object_pairs_hook=_object, parse_float=_float, parse_constant=_constant).raw_decode


def read(text: str | bytes | bytearray) -> Unchecked:
    try:
        if isinstance(text, str):
            source = text.removeprefix("\ufeff")
        elif isinstance(text, bytes | bytearray):
            source = text.decode(json.detect_encoding(text))
        else:
            raise TypeError("`from_json` takes JSON text; give a parsed value to `from_value`")
        bare = source.strip(" \t\n\r")
        try:
            value, end = _decode(bare)
        except (_Flaw, ValueError):
            end = -1
        if end != len(bare):
            raise _locate(source)
        return value
    except json.JSONDecodeError as error:
        reason = f"malformed JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        raise DecodeError("syntax", (), reason) from None
    except UnicodeDecodeError as error:
        raise DecodeError("syntax", (), f"malformed JSON: invalid {error.encoding} at byte {error.start}") from None


def _locate(source: str) -> DecodeError:
    """Reads a refused text again, with each flaw in place of its value, since a hook is not told where it is."""

    def marking(hook: Callable[[Unchecked], object]) -> Callable[[Unchecked], object]:
        def marked(argument: Unchecked) -> object:
            try:
                return hook(argument)
            except _Flaw as flaw:
                return flaw

        return marked

    value = json.loads(
        source,
        object_pairs_hook=marking(_object),
        parse_float=marking(_float),
        parse_int=marking(_integer),
        parse_constant=marking(_constant),
    )
    path, flaw = find(value, lambda it: isinstance(it, _Flaw))
    return DecodeError(flaw.kind, path if flaw.key is None else (*path, flaw.key), flaw.reason)


def find(value: Unchecked, is_wanted: Callable[[object], bool]) -> tuple[Path, Unchecked]:
    """The first value or key that is wanted, which there has to be, and the way to it."""
    pending: list[tuple[Path, Unchecked]] = [((), value)]
    while True:
        path, value = pending.pop()
        if is_wanted(value):
            return path, value
        if type(value) is list:
            pending.extend(reversed([((*path, index), item) for index, item in enumerate(value)]))
        elif type(value) is dict:
            pending.extend(reversed([((*path, key), it) for key, item in value.items() for it in (key, item)]))
