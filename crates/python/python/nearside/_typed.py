"""The caller's types and functions, as schemas and back. Pydantic does both."""

import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, Generic, get_type_hints

import pydantic
from pydantic_core import to_json
from typing_extensions import TypeVar

from . import contracts as c
from . import errors
from ._results import Extracted

T = TypeVar("T", default=Any)


def _describe(error: pydantic.ValidationError) -> str:
    """Each fault's place and cause, without the values."""
    faults = error.errors(include_input=False)
    return "; ".join(f"/{'/'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)


class Shape(Generic[T]):
    """What is to be extracted: a type that Pydantic knows, or a JSON Schema, which gives plain data."""

    def __init__(self, of: type[T] | Mapping[str, Any]) -> None:
        self._adapter: pydantic.TypeAdapter[T] = pydantic.TypeAdapter(Any if isinstance(of, Mapping) else of)
        self.schema: dict[str, c.Json] = dict(of) if isinstance(of, Mapping) else self._adapter.json_schema()

    def read(self, result_json: str, text: str, warnings: list[str]) -> Extracted[T]:
        """What the engine found, as the type."""
        result = c.TaskResult.from_json(result_json)
        assert isinstance(result.output, c.ExtractOutput)
        try:
            value = self._adapter.validate_json(json.dumps(result.output.json))
        except pydantic.ValidationError as error:
            # A type can ask for more than its schema says.
            message = f"the answer fits the schema, but not the type: {_describe(error)}"
            raise errors.coded("output_mismatch", message, result.provenance) from error
        warnings = warnings + [it.message for it in result.warnings or []]
        return Extracted(value, result.output.fields, text, warnings, result.provenance)


class Function:
    """A function that a model may call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "__name__", "")
        if not name.isidentifier():
            raise TypeError(f"the tool {function!r} has no name for the model; define it with `def`")
        hints = get_type_hints(function, include_extras=True)
        parameters = inspect.signature(function).parameters.values()
        if any(it.kind not in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY) for it in parameters):
            raise TypeError(f"the tool {name} has to take each argument by its name")
        # Under aliases, since a model can't have a field such as `schema` or `_id`.
        fields: dict[str, Any] = {
            f"field_{index}": (
                hints.get(it.name, Any),
                pydantic.Field(... if it.default is it.empty else it.default, alias=it.name),
            )
            for index, it in enumerate(parameters)
        }
        self._names = dict(zip(fields, (it.name for it in parameters), strict=True))
        self._arguments: type[pydantic.BaseModel] = pydantic.create_model(name, **fields)
        schema = self._arguments.model_json_schema()
        for titled in [schema, *schema["properties"].values()]:
            titled.pop("title", None)
        self.function = function
        self.tool = c.Tool(name=name, description=inspect.getdoc(function), parameters=schema)

    def arguments(self, call: c.ToolCall) -> dict[str, Any]:
        """The call's arguments, as the types that the function declares."""
        try:
            read = self._arguments.model_validate_json(json.dumps(call.arguments))
        except pydantic.ValidationError as error:
            raise ValueError(_describe(error)) from None
        return {self._names[field]: getattr(read, field) for field in read.model_fields_set}


def as_text(result: object) -> str:
    """A function's result for the model: a string as it is, and anything else as JSON."""
    return result if isinstance(result, str) else to_json(result, fallback=str).decode()
