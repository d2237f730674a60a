"""What a plugin can offer."""

import inspect
import re
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import NoneType
from typing import Annotated, Any, ClassVar, Literal, Self

from . import exact
from .context import Context
from .errors import Error, Misfit
from .hooks import Partial, Planned
from .http import Gone
from .kinds import Source, Type
from .schema import Model, type_of


def describe(owner: object) -> str:
    return inspect.cleandoc(owner.__doc__ or "")


class Subject(Model):
    """What has a block in Terraform. The name is the class's, in snake case, unless one is given."""

    _declared: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, *, name: str | None = None, deprecated: str | None = None) -> None:
        super().__init_subclass__()
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__).lower()
        cls._declared = {"name": name or words, "description": describe(cls), "deprecated": deprecated}

    @classmethod
    def validate_config(cls, config: Partial) -> Iterable[Error]:
        """Optional. Yields all that is wrong with a configuration, beyond what its fields declare."""
        raise NotImplementedError


class Resource(Subject):
    """A managed object. Without `update`, every change replaces it."""

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        deprecated: str | None = None,
        version: int = 0,
        timeouts: Mapping[Literal["create", "read", "update", "delete"], str] | None = None,
        moved_from: Sequence[str] = (),
        appears_within: str | None = None,
        idempotency_header: str | None = None,
    ) -> None:
        super().__init_subclass__(name=name, deprecated=deprecated)
        cls._declared.update(version=version, timeouts=timeouts or {}, moved_from=moved_from)
        cls._declared.update(appears_within=appears_within, idempotency_header=idempotency_header)

    def create(self, cx: Context) -> "Resource":
        """Makes the object that `self` plans, and returns its state."""
        raise NotImplementedError

    def read(self, cx: Context) -> "Resource | Gone":
        """Returns the object's state, or `GONE`. `self` is the prior state; in an import it has only the key."""
        raise NotImplementedError

    def update(self, cx: Context) -> "Resource":
        """Optional. Changes the object to `self`, and returns its state."""
        raise NotImplementedError

    def delete(self, cx: Context) -> object:
        """Deletes the object. One that is already gone is a success."""
        raise NotImplementedError

    @classmethod
    def list_objects(cls, query: Any, cx: Context) -> Iterable["Resource"]:
        """Optional. Yields the objects for `terraform query`, of which no more are taken than it asks for.

        Annotate `query` with the model of the `list` block's `config`, or with None.
        """
        raise NotImplementedError

    def list_label(self) -> str | None:
        """Optional. What `terraform query` calls the object, in place of its key."""
        return None

    @classmethod
    def import_key(cls, import_id: str, cx: Context) -> Mapping[str, object]:
        """Optional. Turns an import id into the key attributes. By default it is their values, joined by `/`."""
        raise NotImplementedError

    @classmethod
    def adjust_plan(cls, planned: Planned, cx: Context) -> None:
        """Optional. Adjusts the host's plan, or refuses it by raising `Error`."""
        raise NotImplementedError

    @classmethod
    def upgrade_state(cls, version: int, state: dict[str, Any]) -> Mapping[str, object] | Self:
        """Optional. Converts state that was written under an older `version`."""
        raise NotImplementedError

    @classmethod
    def move_state(cls, source_type: str, version: int, state: dict[str, Any]) -> Mapping[str, object] | Self:
        """Converts the state of a type in `moved_from`. By default, attributes of the same name carry over."""
        return state


def query_model(model: type[Resource]) -> type[Model] | None:
    """The annotation of the first parameter of `list_objects`."""
    parameters = list(inspect.signature(model.list_objects).parameters)
    query = typing.get_type_hints(model.list_objects).get(parameters[0]) if len(parameters) == 2 else None
    if query is NoneType:
        return None
    if not (isinstance(query, type) and issubclass(query, Model)):
        raise TypeError(f"{model.__name__}.list_objects must take `(cls, query: a Model or None, cx)`")
    return query


class DataSource(Subject):
    """Something to look up."""

    def read(self, cx: Context) -> "DataSource":
        """Returns the attributes. `self` is the configuration."""
        raise NotImplementedError


class Ephemeral(Subject):
    """A value that lives for one run and is never stored."""

    def open(self, cx: Context) -> "Ephemeral":
        """Returns the attributes. `self` is the configuration. `cx.remember` keeps what the later calls need."""
        raise NotImplementedError

    @classmethod
    def renew(cls, cx: Context) -> object:
        """Optional. Extends the value's life, at the time that `cx.renew_in` asked for."""

    @classmethod
    def close(cls, cx: Context) -> object:
        """Optional. Revokes the value."""


class Action(Subject):
    """An operation that changes no state."""

    def invoke(self, cx: Context) -> object:
        """Does the work, telling the user of it with `cx.progress`. `self` is the configuration."""
        raise NotImplementedError


@dataclass(kw_only=True)
class Session:
    """What a login step returns. The host shares it among all calls, until it expires or a request gets 401."""

    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Added to later requests, and treated as secrets."""
    data: object = field(default_factory=dict, repr=False)
    """What `cx.session` returns, such as a service catalog."""
    expires_in: float | None = None
    """In seconds."""
    expires_at: str | None = None
    """An RFC 3339 time."""

    def __post_init__(self) -> None:
        if self.expires_in is not None and self.expires_at is not None:
            raise TypeError("a Session takes `expires_in` or `expires_at`, not both")
        for name, value in self.headers.items():
            if not isinstance(value, str):
                raise TypeError(f"the session's {name} header must be text, not {type(value).__name__}")


class Function:
    """A pure function, declared by its annotations. `Annotated[str, "text"]` describes a parameter."""

    def __init__(self, run: Callable[..., object], *, name: str | None = None, deprecated: str | None = None) -> None:
        self.run = run
        self.declared: dict[str, Any] = {
            "name": name or run.__name__.removesuffix("_"),
            "description": describe(run),
            "deprecated": deprecated,
            "parameters": [],
        }
        self._types: list[Type] = []
        plain, annotated = typing.get_type_hints(run), typing.get_type_hints(run, include_extras=True)
        parameters = inspect.signature(run).parameters
        if missing := {*parameters, "return"} - plain.keys():
            raise TypeError(f"{run.__name__} needs a type annotation for `{min(missing)}`")
        for parameter in parameters.values():
            if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
                raise TypeError(f"{run.__name__} cannot take `{parameter.name}`: Terraform has no keyword arguments")
            kind, annotation = type_of(plain[parameter.name]), annotated[parameter.name]
            self._types.append(kind)
            declared = {"name": parameter.name.removesuffix("_"), "type": kind.declared, "nullable": kind.nullable}
            if typing.get_origin(annotation) is Annotated:
                declared["description"] = str(annotation.__metadata__[0])
            if parameter.kind is parameter.VAR_POSITIONAL:
                self.declared["variadic"] = declared
            else:
                self.declared["parameters"].append(declared)
        self.declared["returns"] = type_of(plain["return"]).declared

    def load(self, position: int, argument: str) -> object:
        try:
            return self._types[min(position, len(self._types) - 1)].load(exact.loads(argument), Source.ARGUMENT)
        except Misfit as problem:
            raise problem.about("the argument", at=f"/{position}") from None
