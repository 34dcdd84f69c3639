"""Why a value was refused."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal, TypeAlias

Path: TypeAlias = tuple[str | int, ...]
Kind: TypeAlias = Literal["syntax", "schema", "limit"]


class DecodeError(ValueError):
    """A document that is malformed, that breaks its schema, or that Python can't hold unchanged."""

    kind: Kind
    """Which of the three it is."""
    pointer: str
    """The JSON pointer of the value at fault, such as `/pets/0/name`. It is empty for the root."""
    reason: str
    """The message without the pointer."""

    def __init__(self, kind: Kind, path: Path, reason: str) -> None:
        super().__init__(kind, path, reason)
        self.kind = kind
        self.pointer = "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)
        self.reason = reason

    def __str__(self) -> str:
        message = f"{self.pointer}: {self.reason}" if self.pointer else self.reason
        # A key may hold half of a surrogate pair, which could not be printed.
        return message.encode(errors="backslashreplace").decode()


class Fault(Exception):
    """A broken rule. A union makes many and drops most, so it may be put into words late.

    `cause` is what the value failed on: its JSON type, the constant that names a variant, or anything
    else. `known` has the keys that the schema names, if it describes an object.
    """

    def __init__(
        self,
        words: str | Callable[[], str],
        cause: Literal["type", "tag", "rule"] = "rule",
        path: Path = (),
        known: Collection[str] = (),
    ) -> None:
        self.words = words
        self.cause = cause
        self.path = path
        self.known = known

    def __str__(self) -> str:
        if not isinstance(self.words, str):
            self.words = self.words()
        return self.words

    def at(self, key: str | int) -> "Fault":
        """The fault as the array or object that holds the value sees it."""
        return Fault(self.words, self.cause, (key, *self.path))


# What reading a member raises: its fault, or the error for a key that is not there.
MEMBER_ERRORS = (Fault, KeyError)


class Unheld(Exception):
    """A value that can't be judged. It ends the whole check, since a fault is a success under `not`."""

    def __init__(self, value: object, reason: str) -> None:
        self.value = value
        self.reason = reason


_TYPE_NAMES: Mapping[type, str] = {
    type(None): "null",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "an array",
    dict: "an object",
}


def expected(what: str, value: object) -> Fault:
    """The fault of a value that has the wrong JSON type."""
    return Fault(f"must be {what}, not {_TYPE_NAMES[type(value)]}", "type")


def within(
    error: Fault | KeyError, key: str | None, value: Mapping[str, object], known: Collection[str]
) -> Fault:
    """The fault of an object, given what went wrong with its member `key`, or with it as a whole."""
    if isinstance(error, KeyError):
        missing = str(key)
        return Fault(lambda: f"`{missing}` is required{_hint(value, known, [missing])}", known=known)
    fault = error if key is None else error.at(key)
    if fault.path:
        return Fault(fault.words, fault.cause, fault.path, known)
    return Fault(lambda: f"{fault}{_hint(value, known, known)}", fault.cause, (), known)


def strays(value: Mapping[str, object], known: Collection[str]) -> Iterator[str]:
    """The first keys that are not `known`. To look for misspellings among a million would take too long."""
    return itertools.islice((key for key in value if key not in known), 20)


def _hint(value: Mapping[str, object], known: Collection[str], wanted: Collection[str]) -> str:
    for key in strays(value, known):
        if (meant := meant_by(key, value, wanted)) is not None:
            return f"; is `{key}` a misspelling of `{meant}`?"
    return ""


def meant_by(key: str, value: Mapping[str, object], known: Collection[str]) -> str | None:
    """Of the `known` keys that `value` lacks, the one that `key` is a likely misspelling of."""

    def plain(text: str) -> str:
        return text.lower().replace("-", "").replace("_", "")

    written = plain(key)
    meant, least = None, min(len(written) // 3, 2) + 1
    for candidate in sorted(known):
        right = plain(candidate)
        if abs(len(right) - len(written)) >= least or candidate in value:
            continue
        if (edits := _distance(written, right, least)) < least:
            meant, least = candidate, edits
    return meant


def _distance(one: str, other: str, most: int) -> int:
    """How many insertions, deletions, replacements and swaps turn one text into the other, up to `most`."""
    if most == 0 or one == other:
        return 0
    while one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    both = 2 if one[:2] == other[1::-1] else 1
    return 1 + min(_distance(one[left:], other[right:], most - 1) for left, right in ((1, 0), (0, 1), (both, both)))
