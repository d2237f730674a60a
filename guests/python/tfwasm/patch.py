"""What an update tells the API: nulls for what it clears, and JSON merge patches (RFC 7396)."""

from collections.abc import Sequence
from typing import Any

from . import exact
from .hooks import touches
from .schema import Model, attributes, flat
from .union import Union


def add_cleared(body: dict[str, Any], prior: Model, plan: Model) -> None:
    """Puts null in a plan's `body` for each attribute that was set and no longer is."""
    for attribute in attributes(type(plan)):
        before, after = getattr(prior, attribute.member), getattr(plan, attribute.member)
        if before is None or not attribute.sent or (after is None and attribute.computed):
            continue
        if attribute.flatten:
            _add_missing(body, exact.plain(flat(before)))
        elif after is None:
            exact.put(body, attribute.place, None)
        elif isinstance(after, Union):
            _add_missing(exact.member(body, attribute.place), exact.plain(before))
        elif isinstance(after, Model) and isinstance(inner := exact.member(body, attribute.place), dict):
            add_cleared(inner, before, after)


def _add_missing(new: object, old: object) -> None:
    if isinstance(new, dict) and isinstance(old, dict):
        for name, value in old.items():
            _add_missing(new.setdefault(name, None), value)


def of_changes(prior: object, plan: object, changed: Sequence[str], path: str = "") -> Any:
    """The merge patch, in the API's names, for the parts of the value at `path` that are `changed`."""
    if not isinstance(prior, Model) or not isinstance(plan, Model) or isinstance(plan, Union):
        return _tagged(_between(exact.plain(prior), exact.plain(plan)), plan)
    patch: dict[str, Any] = {}
    for attribute in attributes(type(plan)):
        before, after = getattr(prior, attribute.member), getattr(plan, attribute.member)
        inner = path + attribute.pointer
        # A write-only value has no prior to be compared with, so it is always sent.
        if not attribute.sent or not (touches(changed, inner) or _holds_write_only(after, attribute.write_only)):
            continue
        if attribute.flatten:
            patch |= _tagged(_between(exact.plain(flat(before)), exact.plain(flat(after))), after)
        else:
            exact.put(patch, attribute.place, of_changes(before, after, changed, inner))
    return patch


def _between(old: Any, new: Any) -> Any:
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    differing = {name: _between(old.get(name), value) for name, value in new.items() if old.get(name) != value}
    return {name: None for name in old if name not in new} | differing


def _tagged(patch: Any, plan: object) -> Any:
    """An API needs a union's tag to read the rest, even if it is the same."""
    if isinstance(plan, Union) and (tag := exact.steps(plan._tagging.tag)):
        exact.put(patch, tag, exact.member(plan.to_api(), tag))
    return patch


def _holds_write_only(value: object, write_only: bool) -> bool:
    if write_only:
        return value not in (None, [], {}, set())
    if isinstance(value, Model):
        return any(_holds_write_only(getattr(value, it.member), it.write_only) for it in attributes(type(value)))
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(_holds_write_only(item, False) for item in items)
