"""The component's exports. This module runs once, at build time, and each call starts from what it leaves."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import ParamSpec, TypeVar

from componentize_py_types import Err
from wit.exports.tfwasm import plugin_v1 as exports
from wit.exports.tfwasm.plugin_v1 import (
    actions,
    data_sources,
    describe,
    ephemeral_resources,
    functions,
    hooks,
    lists,
    login,
    resources,
)
from wit.imports.tfwasm.plugin_v1 import call, types

from .. import dispatch, exact
from ..capabilities import Subject
from ..context import Context
from ..errors import Error
from ..hooks import Partial, Planned
from . import purity, snapshot
from .imports import WasmHost
from .tracebacks import explain, host_failure

P = ParamSpec("P")
T = TypeVar("T")

HOST = WasmHost()
PLUGIN = snapshot.load_plugin(HOST)
MANIFEST = exact.dumps(PLUGIN.manifest)


def _diagnostic(failure: BaseException) -> types.Error:
    failure = host_failure(failure) or failure
    message, path = (str(failure), failure.path) if isinstance(failure, Error) else (explain(failure), None)
    return types.Error(message.encode(errors="replace").decode(), path)


def _reporting(export: Callable[P, T]) -> Callable[P, T]:
    """An exception that escaped an export would crash the instance."""

    @wraps(export)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return export(*arguments, **keywords)
        except BaseException as failure:  # noqa: BLE001
            if isinstance(failure, Error) and failure.refused:
                call.refused()
            diagnostic = _diagnostic(failure)
        raise Err(diagnostic)

    return guarded


@describe.guest
class Describe(exports.Describe):
    def manifest(self) -> str:
        return MANIFEST


@resources.guest
class Resources(exports.Resources):
    @_reporting
    def create(self, kind: str, plan: str, config: str) -> str:
        return dispatch.create(HOST, PLUGIN.resources[kind], plan, config)

    @_reporting
    def read(self, kind: str, key: str, prior: str | None) -> str | None:
        return dispatch.read(HOST, PLUGIN.resources[kind], key, prior)

    @_reporting
    def update(self, kind: str, change: resources.Change) -> str:
        model = PLUGIN.resources[kind]
        return dispatch.update(HOST, model, change.key, change.prior, change.plan, change.config, change.changed)

    @_reporting
    def delete(self, kind: str, key: str, prior: str) -> None:
        dispatch.delete(HOST, PLUGIN.resources[kind], key, prior)


@data_sources.guest
class DataSources(exports.DataSources):
    @_reporting
    def read(self, kind: str, config: str) -> str:
        return dispatch.look_up(HOST, PLUGIN.data_sources[kind], config)


@functions.guest
class Functions(exports.Functions):
    @_reporting
    def invoke(self, name: str, arguments: list[str]) -> str:
        purity.begin()
        return dispatch.invoke(PLUGIN.functions[name], arguments)


@ephemeral_resources.guest
class EphemeralResources(exports.EphemeralResources):
    @_reporting
    def open(self, kind: str, config: str) -> ephemeral_resources.Opened:
        return ephemeral_resources.Opened(*dispatch.open_(HOST, PLUGIN.ephemeral_resources[kind], config))

    @_reporting
    def renew(self, kind: str) -> int | None:
        return dispatch.renew(HOST, PLUGIN.ephemeral_resources[kind])

    @_reporting
    def close(self, kind: str) -> None:
        dispatch.close(HOST, PLUGIN.ephemeral_resources[kind])


@lists.guest
class Lists(exports.Lists):
    @_reporting
    def find(self, kind: str, config: str, limit: int) -> list[lists.Found]:
        return [lists.Found(name, state) for name, state in dispatch.find(HOST, PLUGIN.resources[kind], config, limit)]


@actions.guest
class Actions(exports.Actions):
    @_reporting
    def invoke(self, kind: str, config: str) -> None:
        dispatch.act(HOST, PLUGIN.actions[kind], config)


@login.guest
class Login(exports.Login):
    @_reporting
    def log_in(self) -> login.Session:
        assert PLUGIN.login, "the host logs in only if the manifest says so"
        session = dispatch.log_in(HOST, PLUGIN.login)
        expires: login.Expiry = login.Expiry_Never()
        if session.expires_in is not None:
            expires = login.Expiry_InSeconds(min(max(0, int(session.expires_in)), 2**63))
        elif session.expires_at is not None:
            expires = login.Expiry_At(str(session.expires_at))
        return login.Session(list(session.headers.items()), exact.dumps(session.data), expires)


_SUBJECTS: Mapping[hooks.Category, Mapping[str, type[Subject]]] = {
    hooks.Category.MANAGED: PLUGIN.resources,
    hooks.Category.DATA_SOURCE: PLUGIN.data_sources,
    hooks.Category.EPHEMERAL: PLUGIN.ephemeral_resources,
    hooks.Category.ACTION: PLUGIN.actions,
}


def _partial(partial: types.Partial) -> Partial:
    return Partial(partial.value, partial.unknown)


@hooks.guest
class Hooks(exports.Hooks):
    def validate(self, category: hooks.Category, kind: str, config: types.Partial) -> list[types.Error]:
        purity.begin()
        found: list[BaseException] = []
        try:
            found.extend(_SUBJECTS[category][kind].validate_config(_partial(config)) or ())
        except BaseException as failure:  # noqa: BLE001
            found.append(failure)
        return [_diagnostic(failure) for failure in found]

    @_reporting
    def plan(self, kind: str, prior: str | None, plan: types.Partial, config: types.Partial) -> hooks.Edits:
        planned = Planned(_partial(plan), _partial(config))
        PLUGIN.resources[kind].adjust_plan(planned, Context(HOST, prior=prior))
        return hooks.Edits(planned.values, planned.unknown, planned.replacing)

    @_reporting
    def canonical(self, kind: str, values: list[tuple[str, str]]) -> list[str]:
        purity.begin()
        return [dispatch.canonical(PLUGIN.resources[kind], path, value) for path, value in values]

    @_reporting
    def upgrade(self, kind: str, version: int, state: str) -> str:
        purity.begin()
        return exact.dumps(PLUGIN.resources[kind].upgrade_state(version, exact.loads(state)))

    @_reporting
    def move_state(self, kind: str, source_type: str, source_version: int, state: str) -> str:
        purity.begin()
        return exact.dumps(PLUGIN.resources[kind].move_state(source_type, source_version, exact.loads(state)))

    @_reporting
    def import_key(self, kind: str, id: str) -> str:
        return exact.dumps(PLUGIN.resources[kind].import_key(id, Context(HOST)))


snapshot.finish()
