"""Calls a plugin's code with JSON text. The component and `testing.Mock` both come here."""

import sys
from collections.abc import Callable, Sequence
from itertools import islice

from . import exact
from .capabilities import Action, DataSource, Ephemeral, Function, Resource, Session, query_model
from .context import Context, load
from .errors import Error
from .host import Host
from .http import GONE, as_text
from .kinds import Source
from .schema import Attribute, Model, attributes, keys


def _state(model: type[Model], method: str, result: object) -> str:
    if not isinstance(result, model):
        alternative = " or GONE" if method == "read" and issubclass(model, Resource) else ""
        raise Error(f"{model.__name__}.{method} must return a {model.__name__}{alternative}, not {_kind(result)}")
    return exact.dumps(result)


def _kind(result: object) -> str:
    return "None" if result is None else "GONE" if result is GONE else type(result).__name__


def _done(model: type[Model], method: str, result: object) -> None:
    """The body of a coroutine or generator has not run, and would pass for a success."""
    if hasattr(result, "send"):
        raise Error(f"{model.__name__}.{method} must be a plain method, without `async` or `yield`")


def _keyed(model: type[Resource], key: str, state: str | None, subject: str) -> Resource:
    return load(model, exact.loads(state or "{}") | exact.loads(key), subject)


def create(host: Host, model: type[Resource], plan: str, config: str) -> str:
    planned = load(model, exact.loads(plan), "the configuration")
    return _state(model, "create", planned.create(Context(host, planned, config=config, creating=True)))


def read(host: Host, model: type[Resource], key: str, prior: str | None) -> str | None:
    known = _keyed(model, key, prior, "the prior state")
    result = known.read(Context(host, known, prior=prior))
    return None if result is GONE else _state(model, "read", result)


def update(host: Host, model: type[Resource], key: str, prior: str, plan: str, config: str, changed: list[str]) -> str:
    # A key that the update changes keeps its planned value; the old one is in the prior state.
    values = exact.loads(plan)
    values |= {name: part for name, part in exact.loads(key).items() if values.get(name) is None}
    planned = load(model, values, "the configuration")
    return _state(model, "update", planned.update(Context(host, planned, prior=prior, config=config, changed=changed)))


def delete(host: Host, model: type[Resource], key: str, prior: str) -> None:
    known = _keyed(model, key, prior, "the prior state")
    _done(model, "delete", known.delete(Context(host, known, prior=prior)))


def find(host: Host, model: type[Resource], config: str, limit: int) -> list[tuple[str, str]]:
    """The name and state of each object."""
    kind = query_model(model)
    query = None if kind is None else load(kind, exact.loads(config), "the configuration")
    objects = model.list_objects(query, Context(host, config=config))
    found = []
    for item in islice(objects, min(limit, sys.maxsize)):
        state = _state(model, "list_objects", item)
        parts = (getattr(item, key.member) for key in keys(model))
        found.append((item.list_label() or "/".join(as_text(part) for part in parts if part is not None), state))
    return found


def look_up(host: Host, model: type[DataSource], config: str) -> str:
    query = load(model, exact.loads(config), "the configuration")
    return _state(model, "read", query.read(Context(host, query, config=config)))


def open_(host: Host, model: type[Ephemeral], config: str) -> tuple[str, int | None]:
    """The value, and the seconds until it is to be renewed."""
    asked = load(model, exact.loads(config), "the configuration")
    cx = Context(host, asked, config=config)
    return _state(model, "open", asked.open(cx)), cx._renewal


def renew(host: Host, model: type[Ephemeral]) -> int | None:
    cx = Context(host)
    _done(model, "renew", model.renew(cx))
    return cx._renewal


def close(host: Host, model: type[Ephemeral]) -> None:
    _done(model, "close", model.close(Context(host)))


def act(host: Host, model: type[Action], config: str) -> None:
    action = load(model, exact.loads(config), "the configuration")
    _done(model, "invoke", action.invoke(Context(host, action, config=config)))


def log_in(host: Host, step: Callable[[Context], Session]) -> Session:
    session = step(Context(host))
    if not isinstance(session, Session):
        raise Error(f"{step.__name__} must return a tfwasm.Session, not {_kind(session)}")
    return session


def invoke(function: Function, arguments: Sequence[str]) -> str:
    return exact.dumps(function.run(*[function.load(position, text) for position, text in enumerate(arguments)]))


def canonical(model: type[Model], path: str, value: str) -> str:
    attribute = _attribute_at(model, exact.steps(path))
    assert attribute.canonical, "the host asks only about attributes that declare it"
    return exact.dumps(attribute.canonical(attribute.type.load(exact.loads(value), Source.STATE)))


def _attribute_at(model: type[Model], names: list[str]) -> Attribute:
    attribute = next(attribute for attribute in attributes(model) if attribute.name == names[0])
    return _attribute_at(attribute.models[0], names[1:]) if names[1:] else attribute
