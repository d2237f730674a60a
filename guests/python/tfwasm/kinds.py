"""Terraform's types, and how JSON becomes a Python value of each."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any

from .errors import Misfit, token
from .exact import misfit

_NUMERAL = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,4})?")

# Spelling out a larger exponent would take a long time.
_MAX_DIGITS = 4000


class Source(Enum):
    """Where JSON comes from, which decides its names and what may be null."""

    STATE = 0
    ARGUMENT = 1
    API = 2


class Type:
    """A type as the manifest declares it, with the function that reads a value of it."""

    def __init__(
        self,
        declared: object,
        read: Callable[[Any, Source], Any],
        *,
        empty: Callable[[], object] | None = None,
        choices: Sequence[object] = (),
        nullable: bool = False,
    ) -> None:
        self.declared, self._read, self.empty, self.choices, self.nullable = declared, read, empty, choices, nullable

    def or_null(self) -> "Type":
        return Type(self.declared, self._read, choices=self.choices, nullable=True)

    def load(self, value: Any, source: Source, place: str = "") -> Any:
        if value is None and self.nullable:
            return None
        try:
            loaded = self._read(value, source)
            # Only a union reads something as nothing.
            if loaded is None and not self.nullable:
                raise Misfit("is none of the expected variants")
            return loaded
        except Misfit as problem:
            raise problem.within(place) from None


def _string(value: Any, _: Source) -> str:
    if isinstance(value, str):
        return value
    # Ids are often numbers in an API and strings in Terraform.
    if type(value) in (int, Decimal):
        return str(value)
    raise misfit("a string", value)


def _bool(value: Any, _: Source) -> bool:
    if isinstance(value, bool):
        return value
    raise misfit("a bool", value)


def _decimal(value: Any, _: Source) -> Decimal:
    if type(value) in (int, Decimal) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        return Decimal(value)
    raise misfit("a number", value)


def _integer(value: Any, source: Source) -> int:
    if type(value) is int:
        return value
    number = _decimal(value, source)
    if number.adjusted() > _MAX_DIGITS or number != number.to_integral_value():
        raise Misfit(f"must be a whole number of at most {_MAX_DIGITS} digits")
    return int(number)


def _float(value: Any, source: Source) -> float:
    number = _decimal(value, source)
    rounded = float(number)
    if abs(rounded) >= 2**53 and Decimal(repr(rounded)) != number:
        raise Misfit("is too large for a float to hold exactly; the plugin must declare it as int or Decimal")
    return rounded


DYNAMIC = Type("dynamic", lambda value, _: value, nullable=True)

SCALARS: dict[object, Type] = {
    str: Type("string", _string),
    bool: Type("bool", _bool),
    int: Type("integer", _integer),
    float: Type("number", _float),
    Decimal: Type("number", _decimal),
    Any: DYNAMIC,
    object: DYNAMIC,
}


def choice(options: dict[object, object]) -> Type:
    """One of the keys of `options`, which reads as its value."""
    kinds = {type(option) for option in options}
    if len(kinds) != 1 or not kinds <= {str, int, bool}:
        raise TypeError("the choices must be all strings, all integers or all bools")
    scalar = SCALARS[kinds.pop()]

    def read(value: Any, source: Source) -> object:
        chosen = scalar.load(value, source)
        if chosen not in options:
            raise Misfit(f"must be one of {', '.join(map(repr, options))}")
        return options[chosen]

    return Type(scalar.declared, read, choices=list(options))


def _array(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    raise misfit("an array", value)


def members(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    raise misfit("an object", value)


def sequence(kind: str, container: Callable[..., object], element: Type) -> Type:
    def read(value: Any, source: Source) -> object:
        return container([element.load(item, source, f"/{index}") for index, item in enumerate(_array(value))])

    return Type({kind: element.declared}, read, empty=container, choices=element.choices)


def mapping(element: Type) -> Type:
    def read(value: Any, source: Source) -> object:
        return {key: element.load(item, source, token(key)) for key, item in members(value).items()}

    return Type({"map": element.declared}, read, empty=dict, choices=element.choices)


def fixed(elements: list[Type]) -> Type:
    def read(value: Any, source: Source) -> object:
        if len(_array(value)) != len(elements):
            raise Misfit(f"must have {len(elements)} elements, not {len(value)}")
        return tuple(element.load(value[index], source, f"/{index}") for index, element in enumerate(elements))

    return Type({"tuple": [element.declared for element in elements]}, read)
