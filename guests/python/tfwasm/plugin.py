"""A plugin, and the manifest that declares it."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar

from .capabilities import Action, DataSource, Ephemeral, Function, Resource, Session, Subject, describe, query_model
from .context import Context
from .schema import Model, attributes, type_of

T = TypeVar("T")


def _declared(model: type[Model] | None) -> list[dict[str, Any]]:
    if model is None:
        return []
    # Built now, so that no call pays for it.
    type_of(model)
    return [attribute.declared for attribute in attributes(model)]


def _declare(model: type[Subject], base: type[Subject], needed: Sequence[str]) -> dict[str, Any]:
    def defines(method: str) -> bool:
        return inspect.getattr_static(model, method, None) is not inspect.getattr_static(base, method, None)

    if not issubclass(model, base):
        raise TypeError(f"{model.__name__} must be a subclass of {base.__name__}")
    for method in needed:
        if not defines(method):
            raise TypeError(f"{model.__name__} needs the method `{method}(self, cx)`")
    for method in ("list_objects", "renew", "close"):
        if hasattr(base, method) and inspect.isfunction(inspect.getattr_static(model, method)):
            raise TypeError(f"{model.__name__}.{method} must be a @classmethod")
    hooks = {"validate": "validate_config"}
    declared = {**model._declared, "attributes": _declared(model)}
    if issubclass(model, Resource):
        hooks |= {"plan": "adjust_plan", "upgrade": "upgrade_state", "import": "import_key"}
        declared["update"] = defines("update")
        if defines("list_objects"):
            query = query_model(model)
            declared["list"] = {"description": describe(query) if query else "", "attributes": _declared(query)}
    return {**declared, "hooks": [hook for hook, method in hooks.items() if defines(method)]}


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

    A plugin with more than functions has an endpoint, unless `endpoint` is False.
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
        login: Callable[[Context], Session] | None = None,
        stand_ins: Sequence[str] = (),
        wants: Wants | None = None,
        settings: type[Model] | None = None,
        resources: Sequence[type[Resource]] = (),
        data_sources: Sequence[type[DataSource]] = (),
        ephemeral_resources: Sequence[type[Ephemeral]] = (),
        actions: Sequence[type[Action]] = (),
        functions: Sequence[Callable[..., object] | Function] = (),
    ) -> None:
        wrapped = [function if isinstance(function, Function) else Function(function) for function in functions]
        endpoint = bool(resources or data_sources or ephemeral_resources or actions) if endpoint is None else endpoint
        self.manifest: dict[str, Any] = {
            "name": name,
            "version": version,
            "description": description,
            "endpoint": {} if endpoint is True else None if endpoint is False else endpoint,
            "token": token,
            "hmac": hmac,
            "witness": witness,
            "login": login is not None,
            "stand_ins": stand_ins,
            "wants": wants or {},
            "settings": _declared(settings),
            "resources": [_declare(model, Resource, ["create", "read", "delete"]) for model in resources],
            "data_sources": [_declare(model, DataSource, ["read"]) for model in data_sources],
            "ephemeral_resources": [_declare(model, Ephemeral, ["open"]) for model in ephemeral_resources],
            "actions": [_declare(model, Action, ["invoke"]) for model in actions],
            "functions": [function.declared for function in wrapped],
        }
        self.resources = _by_name(self.manifest["resources"], resources)
        self.data_sources = _by_name(self.manifest["data_sources"], data_sources)
        self.ephemeral_resources = _by_name(self.manifest["ephemeral_resources"], ephemeral_resources)
        self.actions = _by_name(self.manifest["actions"], actions)
        self.login = login
        self.functions = _by_name(self.manifest["functions"], wrapped)
