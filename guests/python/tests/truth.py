"""The plugin of `tests/tests/truth_table`. `tests/guests/truth` is the same in Rust."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from probe import Dice, digest, misbehave, year
from tfwasm import (
    Action,
    Context,
    DataSource,
    Ephemeral,
    Error,
    Gone,
    Model,
    Paging,
    Partial,
    Planned,
    Plugin,
    Resource,
    Response,
    Session,
    Union,
    computed,
    field,
)


class Plain(Resource):
    path: ClassVar[str]
    id: str = computed()

    def create(self, cx: Context) -> Resource:
        return cx.post(self.path, json=self).parse(type(self))

    def read(self, cx: Context) -> Resource | Gone:
        return cx.find(type(self), self.path, self.id)

    def delete(self, cx: Context) -> None:
        cx.delete(self.path, self.id)


class Sizes(Model):
    """Shelves of at least a size."""

    min_size: int = 0


class Shelf(Plain):
    """The server gives it its id."""

    path = "shelves"
    size: int

    def read(self, cx: Context) -> "Shelf | Gone":
        cx.hold(self.path, id=self.id)
        return cx.find(Shelf, self.path, self.id)

    def update(self, cx: Context) -> "Shelf":
        return cx.put(self.path, self.id, json=self).parse(Shelf)

    @classmethod
    def list_objects(cls, query: Sizes, cx: Context) -> Iterator["Shelf"]:
        return cx.pages(Shelf, cls.path, query={"min": query.min_size})

    def list_label(self) -> str:
        return f"shelf of {self.size}"


class Team(Plain, appears_within="5m"):
    """The user gives it its id."""

    path = "teams"
    id: str = field(replace=True)
    size: int

    def update(self, cx: Context) -> "Team":
        cx.put(self.path, self.id, json=self)
        return cx.get(self.path, self.id).parse(Team)


class Club(Plain):
    path = "clubs"
    id: str = field(replace=True, unique=True)
    size: int


class Job(Plain, idempotency_header="Request-Id"):
    path = "jobs"
    size: int
    status: str = computed()
    link: str = computed()

    def create(self, cx: Context) -> "Job":
        cx.post("quota", read_only=True)
        job = cx.post(self.path, json=self, retry="idempotent").parse(Job)
        for _ in cx.poll():
            job = cx.get(url=job.link).parse(Job)
            if job.status == "ready":
                break
        return job


class Http(Model):
    url: str


class Tcp(Model):
    port: int | None = None


class Check(Union, tag="type"):
    http: Http | None = None
    tcp: Tcp | None = field(default=None, api="TCP")
    off: Literal[True] | None = None


class Monitor(Plain):
    path = "monitors"
    colour: str = field(equal=["server"])
    check: Check = field(flatten=True)

    def create(self, cx: Context) -> "Monitor":
        """Knows of a refusal that the host cannot tell from a success."""
        reply = cx.post(self.path, json=self).json()
        if "verdict" in reply:
            raise Error(reply["verdict"], refused=True)
        return cx.decode(Monitor, reply)

    def update(self, cx: Context) -> "Monitor":
        return cx.put(self.path, self.id, json=self).parse(Monitor)


class Settings(Model):
    zone: str = "north"
    pass_phrase: str | None = field(default=None, sensitive=True)


class Rule(Model):
    port: int = field(range=(1, 65535))
    protocol: Literal["tcp", "udp"] = "tcp"


class Batch(Plain, version=1, moved_from=["wasm_legacy_task"], timeouts={"create": "5m"}, appears_within="0s"):
    """Has every hook."""

    path = "batches"
    name: str = field(api="meta.displayName", canonical=str.lower)
    serial: int
    price: Decimal
    tags: set[str] = field(default=set())
    rule: list[Rule] = field(default=[], block="nested", as_set=True)
    password: str | None = field(default=None, write_only=True)
    label: str = computed(api=None)

    def create(self, cx: Context) -> "Batch":
        response = cx.post(self.path, json=self, query={"zone": cx.settings(Settings).zone})
        cx.private = (response.header("etag") or "").encode()
        return response.parse(Batch)

    def read(self, cx: Context) -> "Batch | Gone":
        batch = cx.find(Batch, self.path, self.id, headers={"If-None-Match": cx.private.decode() or None})
        if batch:
            batch.label = f"batch {batch.serial}"
        return batch

    @classmethod
    def list_objects(cls, query: None, cx: Context) -> Iterator["Batch"]:
        return cx.pages(Batch, cls.path)

    @classmethod
    def validate_config(cls, config: Partial) -> Iterator[Error]:
        if config["name"] == "root":
            yield Error("that name is taken", at="name")

    @classmethod
    def adjust_plan(cls, planned: Planned, cx: Context) -> None:
        planned.set("label", f"batch {planned.plan['serial']}")

    @classmethod
    def import_key(cls, import_id: str, cx: Context) -> dict[str, str]:
        return {"id": import_id.removeprefix("batch:")}

    @classmethod
    def upgrade_state(cls, version: int, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"serial": state.get("number")}

    @classmethod
    def move_state(cls, source_type: str, version: int, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"name": state.get("title")}


class Owner(Model):
    name: str
    email: str | None = None


class Note(Plain):
    path = "notes"
    text: str | None = None
    colour: str | None = None
    owner: Owner | None = None
    labels: dict[str, str] | None = None
    pin: str | None = field(default=None, write_only=True)

    def update(self, cx: Context) -> "Note":
        return cx.put(self.path, self.id, json=cx.with_cleared(self)).parse(Note)


class Memo(Note):
    def update(self, cx: Context) -> "Memo":
        return cx.patch(self.path, self.id, json=cx.merge_patch()).parse(Memo)


PAGINGS = {
    "link": Paging(),
    "url": Paging(url="next"),
    "number": Paging(parameter="page"),
    "offset": Paging(offset="skip"),
    "cursor": Paging(cursor="next", parameter="after"),
}


class Names(DataSource):
    folder: str
    paging: str = "link"
    names: list[str] = computed()

    def read(self, cx: Context) -> "Names":
        cx.lock("folders")
        if self.folder == "old":
            cx.warn("that folder is going away", at="folder")
        query = {"again": cx.is_noted(self.folder) or None}
        cx.note(self.folder)
        self.names = list(cx.pages(str, "folders", self.folder, query=query, at="names", paging=PAGINGS[self.paging]))
        return self

    @classmethod
    def validate_config(cls, config: Partial) -> Iterator[Error]:
        if config["folder"] == "root":
            yield Error("that folder is private", at="folder")


class Search(DataSource):
    """Pages as GraphQL does."""

    names: list[str] = computed()

    def read(self, cx: Context) -> "Search":
        paging = Paging(cursor="data.end", parameter="variables.after", in_body=True, more="data.more")
        found = cx.pages(
            str,
            "graphql",
            json={"query": "names"},
            at="data.names",
            paging=paging,
            resend_if=lambda response: response.json().get("wait"),
        )
        return Search(names=list(found))


class Tenant(DataSource):
    name: str = computed()

    def read(self, cx: Context) -> "Tenant":
        return cx.get("tenants", cx.session(dict[str, str])["tenant"]).parse(Tenant)


class Ticket(Model):
    token: str
    tenant: str
    ttl: int | None = None
    until: str | None = None


def log_in(cx: Context) -> Session:
    """With no password it sends nothing, so that the other cases need no login."""
    username, password = cx.stand_in("auth.username"), cx.stand_in("auth.password")
    if password is None:
        return Session()
    body = {"username": username, "password": password, "phrase": cx.settings(Settings).pass_phrase}
    ticket = cx.post("sessions", json=body).parse(Ticket)
    data = {"tenant": ticket.tenant}
    return Session(headers={"X-Session": ticket.token}, data=data, expires_in=ticket.ttl, expires_at=ticket.until)


class Grant(Model):
    id: str
    token: str
    ttl: int | None = None


def keep(response: Response, cx: Context) -> str:
    grant = response.parse(Grant)
    cx.remember(grant.id)
    if grant.ttl is not None:
        cx.renew_in(grant.ttl)
    return grant.token


class Lease(Ephemeral):
    role: str = "reader"
    token: str = computed(sensitive=True)

    def open(self, cx: Context) -> "Lease":
        return Lease(role=self.role, token=keep(cx.post("leases", json=self), cx))

    @classmethod
    def renew(cls, cx: Context) -> None:
        keep(cx.put("leases", cx.recall(str)), cx)

    @classmethod
    def close(cls, cx: Context) -> None:
        cx.delete("leases", cx.recall(str))

    @classmethod
    def validate_config(cls, config: Partial) -> Iterator[Error]:
        if config["role"] == "root":
            yield Error("that role is not leased", at="role")


class Restart(Action):
    times: int = 1
    password: str | None = field(default=None, write_only=True)

    def invoke(self, cx: Context) -> None:
        for time in range(1, self.times + 1):
            cx.progress(f"restart {time} of {self.times}")
            cx.post("restarts", json=self)

    @classmethod
    def validate_config(cls, config: Partial) -> Iterator[Error]:
        if config["times"] == 13:
            yield Error("that is unlucky", at="times")


def total(start: Annotated[int, "What to add to."], *rest: int) -> int:
    """Adds whole numbers."""
    return start + sum(rest)


def echo(value: Any) -> Any:
    return value


plugin = Plugin(
    "python",
    version="1.0.0",
    token={"header": "X-Token"},
    hmac={"message": "{method} {path}", "key_encoding": "hex", "headers": {"X-Signature": "{signature}"}},
    settings=Settings,
    login=log_in,
    stand_ins=["auth.username", "auth.password", "pass_phrase"],
    resources=[Shelf, Team, Club, Job, Monitor, Batch, Note, Memo],
    data_sources=[Names, Search, Tenant, Dice],
    ephemeral_resources=[Lease],
    actions=[Restart],
    functions=[total, echo, year, digest, misbehave],
)
