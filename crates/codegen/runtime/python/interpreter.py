"""Evaluates the few schemas that no type can express.

Those are `contains`, `unevaluatedItems`, and an `unevaluatedProperties` that depends on the value. The
generator has brought them into draft 2020-12.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from .errors import Fault
from .readers import Matcher, Reader
from .values import Unchecked, equal, is_among, is_multiple, is_unique

Keywords: TypeAlias = dict[str, Any]
Evaluated: TypeAlias = set[str | int]
"""The keys or indices that a schema has evaluated."""

_TYPES: Mapping[type, str] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def _has_type(value: Unchecked, names: str | list[str]) -> bool:
    names = [names] if isinstance(names, str) else names
    return _TYPES[type(value)] in names or ("integer" in names and type(value) in (int, float) and value % 1 == 0)


# Each keyword that applies no other schema: the type that it is about, and its test of a value and an argument.
_ASSERTIONS: Mapping[str, tuple[str | None, Callable[[Any, Any], bool]]] = {
    "type": (None, _has_type),
    "enum": (None, is_among),
    "const": (None, equal),
    "minimum": ("number", lambda value, bound: value >= bound),
    "maximum": ("number", lambda value, bound: value <= bound),
    "exclusiveMinimum": ("number", lambda value, bound: value > bound),
    "exclusiveMaximum": ("number", lambda value, bound: value < bound),
    "multipleOf": ("number", is_multiple),
    "minLength": ("string", lambda value, size: len(value) >= size),
    "maxLength": ("string", lambda value, size: len(value) <= size),
    "minItems": ("array", lambda value, size: len(value) >= size),
    "maxItems": ("array", lambda value, size: len(value) <= size),
    "uniqueItems": ("array", lambda value, applies: not applies or is_unique(value)),
    "minProperties": ("object", lambda value, size: len(value) >= size),
    "maxProperties": ("object", lambda value, size: len(value) <= size),
    "required": ("object", lambda value, keys: all(key in value for key in keys)),
    "dependentRequired": ("object", lambda value, lists: all(it in value for key in value for it in lists.get(key, ()))),
}


def interpreted(text: str, patterns: Mapping[str, Matcher]) -> Reader[None]:
    """The check for a schema, given as JSON text, and each of its patterns."""
    root = json.loads(text)

    def check(value: Unchecked) -> None:
        if isinstance(outcome := _Evaluation(root, patterns).of(root, value), Fault):
            raise outcome

    return check


class _Evaluation:
    def __init__(self, root: Keywords, patterns: Mapping[str, Matcher]) -> None:
        self.root = root
        self.patterns = patterns
        # The outcomes of references, which nested alternatives would otherwise follow again and again.
        self.followed: dict[tuple[str, int], Fault | Evaluated] = {}

    def of(self, schema: bool | Keywords, value: Unchecked) -> Fault | Evaluated:
        seen: Evaluated = set()
        if isinstance(schema, bool):
            return seen if schema else Fault("is not allowed here")
        for keyword, argument in schema.items():
            if keyword in _ASSERTIONS:
                about, holds = _ASSERTIONS[keyword]
                if about in (None, _TYPES[type(value)]) and not holds(value, argument):
                    return Fault(f"must satisfy `{keyword}`")
        if "pattern" in schema and type(value) is str and not self.patterns[schema["pattern"]](value):
            return Fault("must satisfy `pattern`")
        for outcome in self.in_place(schema, value):
            if isinstance(outcome, Fault):
                return outcome
            seen |= outcome
        if type(value) is list:
            return self.of_items(schema, value, seen)
        return self.of_members(schema, value, seen) if type(value) is dict else seen

    def accepts(self, schema: bool | Keywords, value: Unchecked) -> bool:
        return not isinstance(self.of(schema, value), Fault)

    def in_place(self, schema: Keywords, value: Unchecked) -> Iterator[Fault | Evaluated]:
        """The outcomes of the schemas that apply to the value itself."""
        yield from (self.of(it, value) for it in schema.get("allOf", ()))
        yield from (self.follow(schema[keyword], value) for keyword in ("$ref", "$dynamicRef") if keyword in schema)
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                fitting = [it for branch in schema[keyword] if not isinstance(it := self.of(branch, value), Fault)]
                if not fitting or (keyword == "oneOf" and len(fitting) > 1):
                    yield Fault(f"must satisfy `{keyword}`")
                yield from fitting
        if "not" in schema and self.accepts(schema["not"], value):
            yield Fault("must satisfy `not`")
        if "if" in schema:
            premise = self.of(schema["if"], value)
            if not isinstance(premise, Fault):
                yield premise
            yield self.of(schema.get("else" if isinstance(premise, Fault) else "then", True), value)
        if type(value) is dict:
            yield from (self.of(it, value) for key, it in schema.get("dependentSchemas", {}).items() if key in value)

    def follow(self, reference: str, value: Unchecked) -> Fault | Evaluated:
        if (reference, id(value)) not in self.followed:
            target = self.root["$defs"][reference.removeprefix("#/$defs/")]
            self.followed[reference, id(value)] = self.of(target, value)
        return self.followed[reference, id(value)]

    def of_items(self, schema: Keywords, value: list[Unchecked], seen: Evaluated) -> Fault | Evaluated:
        contained = [at for at, item in enumerate(value) if "contains" in schema and self.accepts(schema["contains"], item)]
        seen.update(contained)
        prefix = schema.get("prefixItems", ())
        for index, item in enumerate(value):
            rest = schema.get("items", None if index in seen else schema.get("unevaluatedItems"))
            applied = prefix[index] if index < len(prefix) else rest
            if applied is None:
                continue
            if isinstance(outcome := self.of(applied, item), Fault):
                return outcome.at(index)
            seen.add(index)
        least, most = schema.get("minContains", 1), schema.get("maxContains", math.inf)
        if "contains" in schema and not least <= len(contained) <= most:
            limit = f"at least {least}" if len(contained) < least else f"at most {most}"
            return Fault(f"must have {limit} of the items that `contains` describes")
        return seen

    def of_members(self, schema: Keywords, value: dict[str, Unchecked], seen: Evaluated) -> Fault | Evaluated:
        for key, item in value.items():
            if not self.accepts(schema.get("propertyNames", True), key):
                return Fault("must satisfy `propertyNames`").at(key)
            applied = [it for pattern, it in schema.get("patternProperties", {}).items() if self.patterns[pattern](key)]
            if key in schema.get("properties", {}):
                applied.append(schema["properties"][key])
            rest = schema.get("additionalProperties", None if key in seen else schema.get("unevaluatedProperties"))
            if not applied and rest is not None:
                applied.append(rest)
            for it in applied:
                if isinstance(outcome := self.of(it, item), Fault):
                    return outcome.at(key)
                seen.add(key)
        return seen
