"""Prints schemas as Pydantic writes them, each with values that Pydantic takes and that it refuses."""

import datetime
import decimal
import enum
import ipaddress
import json
from typing import Annotated, Any, Literal

from pydantic import AnyUrl, BaseModel, Field, ValidationError, create_model


class Size(enum.StrEnum):
    SMALL = "small"
    LARGE = "groß"


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    friend: "Dog | None" = None


CASES: dict[str, tuple[Any, list[Any]]] = {
    "decimal": (decimal.Decimal, ["12.50", 3, "-.", "twelve"]),
    "money": (Annotated[decimal.Decimal, Field(max_digits=5, decimal_places=2)], ["123.45", "+"]),
    "date": (datetime.date, ["2024-02-03", "2024-13-03"]),
    "datetime": (datetime.datetime, ["2024-02-03T10:00:00+01:00", "noon"]),
    "timedelta": (datetime.timedelta, ["PT2H30M", "long"]),
    "url": (AnyUrl, ["https://example.org/é", "example"]),
    "address": (ipaddress.IPv6Address, ["2001:db8::1", "2001:db8"]),
    "pattern": (Annotated[str, Field(pattern=r"^[A-ZÄÖÜ]{1,3}-\d+$")], ["MÜ-12", "mü-12"]),
    "bounds": (Annotated[float, Field(ge=0, lt=1)], [0, 0.25, 1, -0.5]),
    "enum keys": (dict[Size, int], [{}, {"groß": 7, "small": 3}, {"huge": 1}]),
    "set": (set[Size], [[], ["groß", "small"], ["tiny"]]),
    "tuple": (tuple[int, str], [[1, "a"], [1], [1, "a", 2]]),
    "union": (
        Annotated[Cat | Dog, Field(discriminator="kind")],
        [{"kind": "dog", "friend": {"kind": "dog"}}, {"kind": "cat", "lives": 10}],
    ),
    "any": (dict[str, Any], [{"a": [1, {"b": None}]}, []]),
}


def describe(name: str, kind: Any, values: list[Any]) -> dict[str, Any]:
    model = create_model("Answer", value=(kind, ...))

    def takes(document: Any) -> bool:
        try:
            model.model_validate_json(json.dumps(document))
        except ValidationError:
            return False
        return True

    documents = [{"value": value} for value in values]
    return {
        "name": f"Pydantic {name}",
        "schema": model.model_json_schema(),
        "valid": [document for document in documents if takes(document)],
        "invalid": [document for document in documents if not takes(document)],
    }


if __name__ == "__main__":
    print(json.dumps([describe(name, *case) for name, case in CASES.items()]))
