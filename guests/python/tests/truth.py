"""The plugin of `tests/tests/truth_table`. `tests/guests/truth` is the same in Rust."""

from typing import ClassVar, Literal

from tfwasm import Context, Error, Gone, Model, Plugin, Resource, Union, computed, field


class Plain(Resource):
    path: ClassVar[str]
    id: str = computed()

    def create(self, cx: Context) -> Resource:
        return cx.post(self.path, json=self).parse(type(self))

    def read(self, cx: Context) -> Resource | Gone:
        return cx.find(type(self), self.path, self.id)

    def delete(self, cx: Context) -> None:
        cx.delete(self.path, self.id)


class Shelf(Plain):
    """The server gives it its id."""

    path = "shelves"
    size: int

    def update(self, cx: Context) -> "Shelf":
        return cx.put(self.path, self.id, json=self).parse(Shelf)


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


plugin = Plugin("python", version="1.0.0", resources=[Shelf, Team, Club, Job, Monitor])
