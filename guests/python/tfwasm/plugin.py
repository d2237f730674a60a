"""What a plugin declares: its resources, data sources and functions."""

import inspect
import re
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self, TypedDict, TypeVar

from . import exact
from .context import Context
from .errors import Error, Misfit
from .hooks import Partial, Planned
from .http import Gone
from .kinds import Source, Type
from .schema import Model, attributes, type_of

T = TypeVar("T")


def _description(owner: object) -> str:
    return inspect.cleandoc(owner.__doc__ or "")


class Subject(Model):
    """What resources and data sources share. The name is the class's, in snake case, unless one is given."""

    _declared: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, *, name: str | None = None, deprecated: str | None = None) -> None:
        super().__init_subclass__()
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", cls.__name__).lower()
        cls._declared = {"name": name or words, "description": _description(cls), "deprecated": deprecated}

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


class DataSource(Subject):
    """Something to look up."""

    def read(self, cx: Context) -> "DataSource":
        """Returns the attributes. `self` is the configuration."""
        raise NotImplementedError


def _declare(model: type[Subject], base: type[Subject], needed: Sequence[str]) -> dict[str, Any]:
    def defines(method: str) -> bool:
        return inspect.getattr_static(model, method, None) is not inspect.getattr_static(base, method, None)

    if not issubclass(model, base):
        raise TypeError(f"{model.__name__} must be a subclass of {base.__name__}")
    for method in needed:
        if not defines(method):
            raise TypeError(f"{model.__name__} needs the method `{method}(self, cx)`")
    hooks = {"validate": "validate_config"}
    declared = {**model._declared, "attributes": [attribute.declared for attribute in attributes(model)]}
    if base is Resource:
        hooks |= {"import": "import_key", "plan": "adjust_plan", "upgrade": "upgrade_state"}
        declared["update"] = defines("update")
    # Built now, so that no call pays for it.
    type_of(model)
    return {**declared, "hooks": [hook for hook, method in hooks.items() if defines(method)]}


class Function:
    """A pure function, declared by its annotations. `Annotated[str, "text"]` describes a parameter."""

    def __init__(self, run: Callable[..., object], *, name: str | None = None, deprecated: str | None = None) -> None:
        self.run = run
        self.declared: dict[str, Any] = {
            "name": name or run.__name__.removesuffix("_"),
            "description": _description(run),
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


class Endpoint(TypedDict, total=False):
    name: str
    env: str
    default: str


class Token(TypedDict, total=False):
    header: str
    prefix: str
    query: str


class Hmac(TypedDict, total=False):
    message: str
    hash: Literal["sha256", "sha1", "sha384", "sha512"]
    encoding: Literal["hex", "base64", "base64url"]
    key_encoding: Literal["text", "hex", "base64"]
    headers: Mapping[str, str]
    query: Mapping[str, str]


class Wants(TypedDict, total=False):
    hosts: Sequence[str]
    env: Sequence[str]
    read_files: bool
    write_files: bool


def _by_name(declared: list[dict[str, Any]], items: Sequence[T]) -> dict[str, T]:
    return {entry["name"]: item for entry, item in zip(declared, items, strict=True)}


class Plugin:
    """All that a plugin serves. `tfwasm build` takes the one named `plugin` in `plugin.py`.

    A plugin with resources or data sources has an endpoint, unless `endpoint` is False.
    """

    def __init__(
        self,
        name: str,
        *,
        version: str,
        description: str = "",
        endpoint: Endpoint | bool | None = None,
        token: Token | None = None,
        hmac: Hmac | None = None,
        witness: str | None = None,
        wants: Wants | None = None,
        settings: type[Model] | None = None,
        resources: Sequence[type[Resource]] = (),
        data_sources: Sequence[type[DataSource]] = (),
        functions: Sequence[Callable[..., object] | Function] = (),
    ) -> None:
        wrapped = [function if isinstance(function, Function) else Function(function) for function in functions]
        endpoint = bool(resources or data_sources) if endpoint is None else endpoint
        self.manifest: dict[str, Any] = {
            "name": name,
            "version": version,
            "description": description,
            "endpoint": {} if endpoint is True else None if endpoint is False else endpoint,
            "token": token,
            "hmac": hmac,
            "witness": witness,
            "wants": wants or {},
            "settings": [attribute.declared for attribute in attributes(settings)] if settings else [],
            "resources": [_declare(model, Resource, ["create", "read", "delete"]) for model in resources],
            "data_sources": [_declare(model, DataSource, ["read"]) for model in data_sources],
            "functions": [function.declared for function in wrapped],
        }
        self.resources = _by_name(self.manifest["resources"], resources)
        self.data_sources = _by_name(self.manifest["data_sources"], data_sources)
        self.functions = _by_name(self.manifest["functions"], wrapped)
