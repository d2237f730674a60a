"""What the optional steps of a resource see."""

from collections.abc import Sequence
from typing import Any

from . import exact
from .errors import pointer


class Partial:
    """Attributes as plain JSON, some of which may not be known until apply."""

    def __init__(self, value: str, unknown: Sequence[str]) -> None:
        self._value, self._unknown = exact.loads(value), unknown

    def __getitem__(self, place: str) -> Any:
        """The value at a place such as `"rules.0.port"`. None if it is null or not known."""
        return exact.member(self._value, exact.steps(pointer(place)))

    def known(self, place: str) -> bool:
        """Whether all of the value at a place is known."""
        return not touches(self._unknown, place)


def touches(paths: Sequence[str], place: str) -> bool:
    """Whether one of the JSON Pointers is at, above or inside a place."""
    wanted = pointer(place) + "/"
    return any(wanted.startswith(path + "/") or path.startswith(wanted) for path in paths)


class Planned:
    """The host's plan, to adjust. Only computed attributes that the user left out can be set or made unknown."""

    def __init__(self, plan: Partial, config: Partial) -> None:
        self.plan, self.config = plan, config
        self.values: list[tuple[str, str]] = []
        self.unknown: list[str] = []
        self.replacing: list[str] = []

    def set(self, place: str, value: object) -> None:
        self.values.append((pointer(place), exact.dumps(value)))

    def set_unknown(self, place: str) -> None:
        self.unknown.append(pointer(place))

    def replace(self, place: str) -> None:
        """Makes a change to this attribute replace the object, this time."""
        self.replacing.append(pointer(place))
