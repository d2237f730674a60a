"""Models: dataclasses whose annotations are a Terraform schema."""

import dataclasses
import inspect
import typing
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import MISSING
from decimal import Decimal
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, TypedDict, Unpack, dataclass_transform

from . import exact, kinds
from .errors import Misfit, pointer, token
from .kinds import Source, Type

Bound = int | float | Decimal | None


class Declarations(TypedDict, total=False):
    """What `field` and `computed` take. The names are those of the manifest, up to `as_set`."""

    deprecated: str
    optional: bool
    block: Literal["nested", "group"]
    key: bool
    unique: bool
    replace: bool
    stable: bool
    sensitive: bool
    write_only: bool
    unreturned: bool
    keep_empty: bool
    equal: Sequence[Literal["case", "json", "trim", "order", "server"]]
    one_of: Sequence[object]
    range: tuple[Bound, Bound]
    pattern: str
    length: tuple[int | None, int | None]
    conflicts_with: Sequence[str]
    requires: Sequence[str]
    exactly_one_of: Sequence[str]
    env: Sequence[str]
    as_set: bool
    """Makes a `list` a set in Terraform, which is how to declare a set of models."""
    canonical: Callable[[Any], object]
    """Gives one form for all the spellings of a value that mean the same."""
    api: str | None
    """The attribute's place in the API's JSON, such as `"meta.displayName"`. None if it has none."""
    flatten: bool
    """Puts a union's members beside those of the model around it, in the API's JSON."""


def field(description: str = "", *, default: Any = MISSING, **declarations: Unpack[Declarations]) -> Any:
    """An attribute that the user sets. It is required unless it has a default or its type admits None."""
    return _field(default, {"description": description, **declarations})


def computed(description: str = "", **declarations: Unpack[Declarations]) -> Any:
    """An attribute that the API sets, which is None until then. With `optional=True` the user may set it."""
    return _field(None, {"description": description, "computed": True, **declarations})


def _field(default: Any, declarations: dict[str, Any]) -> Any:
    if unknown := declarations.keys() - Declarations.__optional_keys__ - {"description", "computed"}:
        raise TypeError(f"there is no declaration {min(unknown)!r}; see tfwasm.schema.Declarations")
    secret = declarations.get("sensitive") or declarations.get("write_only")
    factory: Any = MISSING if default is MISSING else lambda: deepcopy(default)
    return dataclasses.field(default_factory=factory, repr=not secret, metadata=declarations)


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class Model:
    """An object with attributes. Each subclass is a dataclass with keyword-only fields."""

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        for name, annotation in inspect.get_annotations(cls).items():
            default = vars(cls).get(name, MISSING)
            if callable(getattr(super(cls, cls), name, None)):
                raise TypeError(f"{cls.__name__}.{name} hides a method; write `{name}_`, which Terraform calls {name}")
            if isinstance(default, (list, set, dict, Model)) and "ClassVar" not in str(annotation):
                setattr(cls, name, field(default=default))
        description = cls.__doc__
        dataclasses.dataclass(kw_only=True)(cls)
        cls.__doc__ = description

    def to_api(self) -> dict[str, Any]:
        """The body that `json=self` sends: the API's names, without what is None or only computed."""
        body: dict[str, Any] = {}
        for attribute in attributes(type(self)):
            value = getattr(self, attribute.member)
            if value is None or not attribute.sent:
                continue
            if attribute.flatten:
                body |= flat(value)
            else:
                exact.put(body, attribute.place, value)
        return body

    def to_state(self) -> dict[str, Any]:
        """The attributes that Terraform stores, under its names."""
        return {a.name: getattr(self, a.member) for a in attributes(type(self)) if not a.write_only}

    @classmethod
    def _complete(cls, fields: list["Attribute"]) -> None:
        """Adds what follows from the kind of model to its attributes' declarations."""
        for attribute in fields:
            if attribute.flatten and not any(hasattr(model, "_tagging") for model in attribute.models[:1]):
                raise TypeError(f"{cls.__name__}.{attribute.member}: `flatten` applies to a Union")

    @classmethod
    def _load(cls, value: Any, source: Source) -> "Model | None":
        parent = kinds.members(value)
        return cls(**{attribute.member: attribute.load(parent, source) for attribute in attributes(cls)})


def flat(union: Model | None) -> dict[str, Any]:
    """The members that a flattened union adds to the body around it."""
    members: Any = {} if union is None else union.to_api()
    return {members: {}} if isinstance(members, str) else members


class Attribute:
    """One field of a model, worked out when the plugin is built."""

    def __init__(self, source: dataclasses.Field[Any], annotation: Any) -> None:
        declared = dict(source.metadata)
        self.member = source.name
        self.name = source.name.removesuffix("_")
        self.type = type_of(annotation, as_set=declared.pop("as_set", False))
        self.canonical: Callable[[Any], object] | None = declared.pop("canonical", None)
        self.models = _models_in(annotation)
        self.flatten: bool = declared.pop("flatten", False)
        self.api_name: str = declared.pop("api", self.name) or ""
        self.pointer = token(self.name)
        self.api_pointer = pointer(self.api_name)
        self.place = exact.steps(self.api_pointer)
        self.key: bool = declared.get("key", False)
        self.computed: bool = declared.get("computed", False)
        self.write_only: bool = declared.get("write_only", False)
        self.hidden: bool = self.write_only or declared.get("unreturned", False) or not self.place
        self.sent = bool(self.place) and (not self.computed or declared.get("optional", False))
        self.default = source.default if source.default_factory is MISSING else source.default_factory()
        self.declared = self._declare(declared)

    def _declare(self, declared: dict[str, Any]) -> dict[str, Any]:
        declared.update(name=self.name, type=self.type.declared)
        if not self.computed:
            optional = self.type.nullable or self.default is not MISSING or declared.get("block") == "group"
            declared["optional" if optional else "required"] = True
        # Blocks that are left out are an empty collection, which needs no default.
        if self.default not in (MISSING, None) and (self.default or "block" not in declared):
            declared["default"] = self.default
        if self.type.choices:
            declared.setdefault("one_of", self.type.choices)
        if self.canonical:
            declared["equal"] = [*declared.get("equal", ()), "plugin"]
        for name in ("range", "length"):
            if name in declared:
                declared[name] = dict(zip(("min", "max"), declared[name], strict=True))
        return declared

    def load(self, parent: dict[str, Any], source: Source) -> Any:
        from_api = source is Source.API
        if from_api and not self.place:
            return None
        if from_api and self.flatten:
            return self.type.load(parent, source)
        value = exact.member(parent, self.place) if from_api else parent.get(self.name)
        if value is None:
            if self.hidden if from_api else self.computed:
                return None
            # Many APIs leave out what is empty.
            if self.type.empty:
                return self.type.empty()
            if source is Source.STATE:
                return None
        return self.type.load(value, source, self.api_pointer if from_api else self.pointer)


def _models_in(annotation: Any) -> list[type[Model]]:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return [annotation]
    return [model for argument in typing.get_args(annotation) for model in _models_in(argument)]


_ATTRIBUTES: dict[type, list[Attribute] | None] = {}


def attributes(model: type[Model]) -> list[Attribute]:
    if model not in _ATTRIBUTES:
        _ATTRIBUTES[model] = None
        try:
            _ATTRIBUTES[model] = _read_attributes(model)
        finally:
            if _ATTRIBUTES[model] is None:
                del _ATTRIBUTES[model]
    found = _ATTRIBUTES[model]
    if found is None:
        raise TypeError(f"{model.__name__} contains itself, which no Terraform type can; use Any there")
    return found


def _read_attributes(model: type[Model]) -> list[Attribute]:
    annotations, found = typing.get_type_hints(model), []
    for source in dataclasses.fields(model):
        try:
            found.append(Attribute(source, annotations[source.name]))
        except TypeError as problem:
            raise TypeError(f"{model.__name__}.{source.name}: {problem}") from None
    model._complete(found)
    return found


def keys(model: type[Model]) -> list[Attribute]:
    return [a for a in attributes(model) if a.key] or [a for a in attributes(model) if a.name == "id"]


@cache
def _object(model: Any) -> Type:
    return Type({"object": [attribute.declared for attribute in attributes(model)]}, model._load)


def type_of(annotation: Any, *, as_set: bool = False) -> Type:
    """The Terraform type of a Python annotation."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation in kinds.SCALARS:
        return kinds.SCALARS[annotation]
    if origin in (UnionType, typing.Union) and len(arguments) == 2 and NoneType in arguments:
        return type_of(arguments[arguments[0] is NoneType], as_set=as_set).or_null()
    if origin is Literal:
        return kinds.choice({option: option for option in arguments})
    if origin is list:
        return kinds.sequence("set" if as_set else "list", list, type_of(arguments[0]))
    if origin in (set, frozenset):
        if _models_in(annotation):
            raise TypeError("a model cannot be in a Python set; write list[...] = field(as_set=True)")
        return kinds.sequence("set", origin, type_of(arguments[0]))
    if origin is dict and arguments[0] is str:
        return kinds.mapping(type_of(arguments[1]))
    if origin is tuple and Ellipsis not in arguments:
        return kinds.fixed([type_of(argument) for argument in arguments])
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return kinds.choice({option.value: option for option in annotation})
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return _object(typing.cast(Any, annotation))
    if hasattr(annotation, "__value__"):
        return type_of(annotation.__value__, as_set=as_set)
    raise TypeError(
        f"Terraform has no type for {annotation}; use str, int, Decimal, float, bool, Any, a Literal, an Enum, "
        "a Model, a tfwasm.Union, or a list, set, tuple or dict[str, ...] of those"
    )


def check_recognised(reply: object, model: type[Model], *, needs_key: bool) -> None:
    """Refuses a reply that would fit only because every attribute may be None."""
    if hasattr(model, "_tagging"):
        return
    parent = kinds.members(reply)
    for key in keys(model) if needs_key else ():
        if not key.hidden and exact.member(parent, key.place) in (None, ""):
            raise Misfit("is missing or empty").within(key.api_pointer)
    expected = [attribute.place[0] for attribute in attributes(model) if attribute.place]
    if expected and parent.keys().isdisjoint(expected) and not any(a.flatten for a in attributes(model)):
        raise Misfit("has none of the expected members")
