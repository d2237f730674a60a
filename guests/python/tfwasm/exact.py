"""JSON with exact numbers: whole ones are `int`, and the rest `Decimal`."""

import json
from collections.abc import Mapping
from decimal import Decimal
from enum import Enum
from json.encoder import encode_basestring_ascii as quote
from typing import Any, NoReturn

from .errors import Misfit


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON number")


loads = json.JSONDecoder(parse_float=Decimal, parse_constant=_refuse).decode


def dumps(value: object, *, api: bool = False) -> str:
    """Writes a value. Models take the API's form if `api`, and otherwise the form of Terraform's state."""
    if value is None:
        return "null"
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Enum):
        return dumps(value.value)
    if isinstance(value, (int, float, Decimal)):
        if not isinstance(value, int) and not Decimal(value).is_finite():
            _refuse(str(value))
        return str(value)
    if convert := getattr(value, "to_api" if api else "to_state", None):
        return dumps(convert(), api=api)
    if isinstance(value, (dict, Mapping)):
        return "{" + ",".join([f"{quote(str(key))}:{dumps(item, api=api)}" for key, item in value.items()]) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        items = [dumps(item, api=api) for item in value]
        return "[" + ",".join(sorted(items) if isinstance(value, (set, frozenset)) else items) + "]"
    raise TypeError(f"a value of type {type(value).__name__} cannot be written as JSON; convert it first")


def plain(value: object) -> Any:
    """A value in the API's form, as nothing but JSON's own types."""
    return loads(dumps(value, api=True))


def steps(pointer: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]


def member(value: Any, path: list[str]) -> Any:
    """What is at `path`, or None."""
    for step in path:
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def put(parent: dict[str, Any], path: list[str], value: object) -> None:
    """Sets the member at `path`, making the objects on the way."""
    for step in path[:-1]:
        parent = parent.setdefault(step, {})
    parent[path[-1]] = value


def misfit(wanted: str, value: object) -> Misfit:
    """Names the kind of the value and not the value, which may be a secret."""
    if value is None:
        return Misfit("is missing or null")
    nouns: dict[type, str] = {str: "a string", bool: "a bool", list: "an array", dict: "an object"}
    return Misfit(f"must be {wanted}, not {nouns.get(type(value), 'a number')}")
