"""Uses all that the Python SDK offers, for the end-to-end tests. `probe.ts` is the same plugin in TypeScript."""

import hashlib
import random
import secrets
import time
import uuid
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any, Literal

from tfwasm import (
    Context,
    DataSource,
    Error,
    Gone,
    Model,
    Paging,
    Partial,
    Planned,
    Plugin,
    Resource,
    computed,
    field,
)

OWN_GENERATOR = random.Random()


class Settings(Model):
    zone: str = "north"


class Rule(Model):
    port: int = field(range=(1, 65535))
    protocol: Literal["tcp", "udp"] = "tcp"


class Job(Resource, version=1, moved_from=["wasm_probe_task"], timeouts={"create": "5m"}, appears_within="0s"):
    """A job that takes a while to start."""

    id: str = computed()
    name: str = field(api="meta.displayName", canonical=str.lower)
    serial: int
    price: Decimal
    tags: set[str] = field(default=set())
    rule: list[Rule] = field(default=[], block="nested", as_set=True)
    password: str | None = field(default=None, write_only=True)
    status: str = computed(stable=True)
    label: str = computed(api=None)

    def create(self, cx: Context) -> "Job":
        job = cx.post("jobs", json=self, query={"zone": cx.settings(Settings).zone}).parse(Job)
        cx.private = b"etag-1"
        for _ in cx.poll():
            job = cx.get("jobs", job.id).parse(Job)
            if job.status == "failed":
                raise Error("the job failed to start", at="name")
            if job.status == "ready":
                break
        return job

    def read(self, cx: Context) -> "Job | Gone":
        job = cx.find(Job, "jobs", self.id, headers={"If-None-Match": cx.private.decode() or None})
        if job:
            job.label = f"job {job.serial}"
        return job

    def delete(self, cx: Context) -> None:
        cx.delete("jobs", self.id)

    @classmethod
    def validate_config(cls, config: Partial) -> Iterator[Error]:
        if config["name"] == "root":
            yield Error("that name is taken", at="name")

    @classmethod
    def adjust_plan(cls, planned: Planned, cx: Context) -> None:
        planned.set("label", f"job {planned.plan['serial']}")

    @classmethod
    def import_key(cls, import_id: str, cx: Context) -> dict[str, str]:
        return {"id": import_id.removeprefix("job:")}

    @classmethod
    def upgrade_state(cls, version: int, state: dict[str, Any]) -> dict[str, Any]:
        return state | {"serial": state["number"]}


class Dice(DataSource):
    rolls: list[str] = computed()

    def read(self, cx: Context) -> "Dice":
        rolls = [random.random(), random.randrange(2**60), OWN_GENERATOR.random(), uuid.uuid4(), secrets.token_hex()]
        return Dice(rolls=[str(roll) for roll in rolls])


class Names(DataSource):
    folder: str
    names: list[str] = computed()
    greeting: str = computed()

    def read(self, cx: Context) -> "Names":
        cx.lock("folders")
        cx.warn("folders are going away", at="folder")
        self.names = list(
            cx.pages(str, "folders", self.folder, at="names", paging=Paging(cursor="next", parameter="after"))
        )
        self.greeting = cx.post("echo", body="héllo 🌍".encode()).text()
        return self


def total(start: Annotated[int, "What to add to."], *rest: int) -> int:
    """Adds whole numbers."""
    return start + sum(rest)


def echo(value: Any) -> Any:
    return value


def year(date: str) -> int:
    import datetime
    import fractions

    day = datetime.date(*time.strptime(date.encode("utf-16").decode("utf-16"), "%d %b %Y")[:3])
    return int(fractions.Fraction(day.year))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def misbehave(how: str) -> str:
    if how == "date":
        return str(time.time())
    if how == "random":
        return str(random.random())
    return first_word([])


def first_word(words: list[str]) -> str:
    return words[0].upper()  # The traceback ends here.


plugin = Plugin(
    "probe",
    version="1.0.0",
    token={"query": "api_key"},
    hmac={"message": "{method} {path}", "key_encoding": "hex", "headers": {"X-Signature": "{signature}"}},
    witness="me",
    settings=Settings,
    resources=[Job],
    data_sources=[Dice, Names],
    functions=[total, echo, year, digest, misbehave],
)
