"""Unions: objects with one attribute for each variant, of which exactly one is set."""

from contextlib import suppress
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

from . import exact, kinds
from .errors import Misfit, pointer, token
from .kinds import Source
from .schema import Attribute, Model, attributes

_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "bool": (bool,),
    "integer": (int, Decimal),
    "number": (int, Decimal),
    "list": (list,),
    "set": (list,),
    "tuple": (list,),
    "map": (dict,),
    "object": (dict,),
}


class _Tagging(NamedTuple):
    """The places are JSON Pointers, and empty if there is none."""

    tag: str
    content: str
    untagged: bool


class Union(Model):
    """One of several variants, each an attribute such as `http: Http | None = None`.

    A variant with no data is `Literal[True] | None`. The API's JSON is `{"http": {…}}`, unless the class has
    `tag="type"`, perhaps with `content="config"`, or `untagged=True`.
    """

    _tagging: ClassVar[_Tagging]

    def __init_subclass__(cls, *, tag: str = "", content: str = "", untagged: bool = False) -> None:
        super().__init_subclass__()
        if (tag and untagged) or (content and not tag):
            raise TypeError(f"{cls.__name__} takes `tag`, or `tag` with `content`, or `untagged`")
        cls._tagging = _Tagging(pointer(tag), pointer(content), untagged)

    def to_api(self) -> Any:
        """The variant as the API tags it."""
        chosen = [variant for variant in attributes(type(self)) if getattr(self, variant.member) is not None]
        if len(chosen) != 1:
            raise TypeError(f"a {type(self).__name__} must have exactly one variant set, not {len(chosen)}")
        variant, (tag, content, untagged) = chosen[0], self._tagging
        data = getattr(self, variant.member)
        data = data.to_api() if isinstance(data, Model) else data
        if not tag:
            return variant.api_name if _is_unit(variant) else data if untagged else {variant.api_name: data}
        body: dict[str, Any] = {}
        if content and not _is_unit(variant):
            exact.put(body, exact.steps(content), data)
        elif not _is_unit(variant):
            body |= data
        exact.put(body, exact.steps(tag), variant.api_name)
        return body

    @classmethod
    def _complete(cls, fields: list[Attribute]) -> None:
        if len(fields) < 2:
            raise TypeError(f"{cls.__name__} needs a second variant")
        for variant in fields:
            place = f"{cls.__name__}.{variant.member}"
            if variant.default is not None or not variant.type.nullable or variant.computed or variant.hidden:
                raise TypeError(f"{place} must be `... | None = None`; declare the rest where the union is used")
            beside_tag = cls._tagging.tag and not cls._tagging.content and not _is_unit(variant)
            if beside_tag and _kind(variant) not in ("object", "map"):
                raise TypeError(f"{place}: beside a `tag`, a variant holds a Model; for other data, add `content`")
            variant.declared["exactly_one_of"] = [other.name for other in fields if other is not variant]
            # An empty variant is still the chosen one.
            variant.declared["keep_empty"] = not _is_unit(variant)

    @classmethod
    def _load(cls, value: Any, source: Source) -> Model | None:
        if source is not Source.API:
            return super()._load(value, source)
        if cls._tagging.untagged:
            return cls._by_shape(value)
        return cls._by_tag(value) if cls._tagging.tag else cls._by_name(value)

    @classmethod
    def _holding(cls, variant: Attribute, data: Any, place: str = "") -> Model:
        loaded = True if _is_unit(variant) else variant.type.load(data, Source.API, place)
        if loaded is None:
            raise Misfit("is none of the expected variants").within(place)
        return cls(**{variant.member: loaded})

    @classmethod
    def _by_name(cls, reply: Any) -> Model | None:
        for variant in attributes(cls):
            data = exact.member(reply, [variant.api_name])
            if data is not None or (_is_unit(variant) and reply == variant.api_name):
                return cls._holding(variant, data, token(variant.api_name))
        return None

    @classmethod
    def _by_tag(cls, reply: Any) -> Model | None:
        tag, content, _ = cls._tagging
        name = exact.member(kinds.members(reply), exact.steps(tag))
        if name is None:
            return None
        data = exact.member(reply, exact.steps(content))
        for variant in attributes(cls):
            if name == variant.api_name:
                return cls._holding(variant, {} if data is None else data, content)
        raise Misfit(f"must be one of {', '.join(repr(it.api_name) for it in attributes(cls))}").within(tag)

    @classmethod
    def _by_shape(cls, reply: Any) -> Model | None:
        likeness = {variant: score for variant in attributes(cls) if (score := _likeness(reply, variant)) is not None}
        likely = sorted(likeness, key=lambda variant: -likeness[variant])
        for variant in likely:
            with suppress(Misfit):
                return cls._holding(variant, reply)
        # The likeliest tells what is wrong.
        return cls._holding(likely[0], reply) if likely else None


def _is_unit(variant: Attribute) -> bool:
    return variant.type.declared == "bool" and list(variant.type.choices) == [True]


def _kind(variant: Attribute) -> str:
    declared = variant.type.declared
    return str(next(iter(declared)) if isinstance(declared, dict) else declared)


def _likeness(reply: Any, variant: Attribute) -> int | None:
    """How much untagged JSON looks like a variant: for a model, how many of its members it has."""
    if _is_unit(variant):
        return 1 if reply == variant.api_name else None
    kind = _kind(variant)
    if kind == "dynamic" or (kind == "object" and issubclass(variant.models[0], Union)):
        return 0
    if type(reply) not in _JSON_TYPES[kind]:
        return None
    if kind != "object":
        return 0
    count = sum(exact.member(reply, it.place) is not None for it in attributes(variant.models[0]) if it.place)
    return count if count or not reply else None
