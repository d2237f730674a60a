import unittest
from collections.abc import Iterator

from tfwasm import Action, Context, Ephemeral, Error, Model, Plugin, Resource, Session, Union, computed, field
from tfwasm.testing import Mock


def log_in(cx):
    reply = cx.post("login", json={"password": cx.stand_in("auth.password"), "otp": cx.stand_in("otp")}).json()
    return Session(headers={"X-Token": reply["token"]}, data={"tenant": reply["tenant"]}, expires_in=60)


class Lease(Ephemeral):
    role: str
    token: str = computed(sensitive=True)

    def open(self, cx):
        self.token = cx.post(cx.session(dict[str, str])["tenant"], self.role).json()
        cx.remember(self.token)
        cx.renew_in(30.5)
        return self

    @classmethod
    def renew(cls, cx):
        cx.put("leases", cx.recall(str))

    @classmethod
    def close(cls, cx):
        cx.delete("leases", cx.recall(str))


class Restart(Action):
    name: str | None
    password: str | None = field(default=None, write_only=True)

    def invoke(self, cx):
        cx.post("restart", json=self)
        cx.progress("restarted")

    @classmethod
    def validate_config(cls, config):
        if config.known("name") and not config["name"]:
            yield Error("name it", at="name")


class Room(Model):
    """Finds the shelves in a room."""

    room: str


class Limits(Model):
    cpu: int | None = None
    ram: int | None = None


class Http(Model):
    url: str
    proxy: str | None = None


class Check(Union, tag="type"):
    http: Http | None = None
    tcp: Limits | None = None


class Shelf(Resource):
    id: str = computed()
    zone: str | None = computed(optional=True)
    note: str | None = field(default=None, api="meta.note")
    unset: str | None = None
    limits: Limits | None = None
    check: Check | None = field(default=None, flatten=True)
    labels: dict[str, str] = field(default={})
    password: str | None = field(default=None, write_only=True)

    def create(self, cx): ...
    def read(self, cx): ...
    def delete(self, cx): ...

    def update(self, cx):
        cx.put("whole", json=cx.with_cleared(self))
        cx.patch("changes", json=cx.merge_patch())
        return self

    @classmethod
    def list_objects(cls, query: Room, cx: Context) -> Iterator["Shelf"]:
        yield from cx.pages(Shelf, "rooms", query.room)
        raise AssertionError("more was taken than the limit")

    def list_label(self):
        return self.note

    @classmethod
    def adjust_plan(cls, planned, cx):
        if not planned.plan.known("note"):
            planned.set_unknown("zone")


class CapabilitiesTest(unittest.TestCase):
    def test_a_lease_lives_on_a_session(self):
        with Mock(stand_ins={"auth.password": "p"}) as mock:
            mock.expect("POST", "login", json={"password": "p", "otp": None}).reply(200, {"token": "t", "tenant": "a"})
            self.assertEqual(
                mock.log_in(log_in), Session(headers={"X-Token": "t"}, data={"tenant": "a"}, expires_in=60)
            )
            mock.expect("POST", "a/reader").reply(200, "l1")
            self.assertEqual((mock.open(Lease(role="reader")).token, mock.seen.renew_in), ("l1", 30))
            mock.expect("PUT", "leases/l1")
            mock.renew(Lease)
            self.assertIsNone(mock.seen.renew_in)
            mock.expect("DELETE", "leases/l1")
            mock.close(Lease)

    def test_an_action_is_validated_and_gets_what_is_write_only(self):
        with Mock() as mock:
            self.assertEqual([error.path for error in mock.validate(Restart(name=""))], ["/name"])
            self.assertEqual(mock.validate(Restart(name=""), unknown=["name"]), [])
            mock.expect("POST", "restart", json={"name": "a", "password": "p"})
            mock.invoke(Restart(name="a", password="p"))
            self.assertEqual(mock.seen.progress, ["restarted"])
            self.assertEqual(mock.plan(Shelf(), unknown=["note"]).unknown, ["/zone"])

    def test_a_list_stops_at_its_limit_and_names_each_object(self):
        with Mock() as mock:
            mock.expect("GET", "rooms/attic").reply(200, [{"id": 1, "meta": {"note": "top"}}, {"id": 2}])
            found = mock.list_objects(Shelf, Room(room="attic"), limit=2)
            self.assertEqual(found, [("top", Shelf(id="1", note="top")), ("2", Shelf(id="2"))])
        declared = Plugin("a", version="1.0.0", resources=[Shelf]).manifest["resources"][0]["list"]
        self.assertEqual((declared["description"], declared["attributes"][0]["name"]), (Room.__doc__, "room"))

    def test_an_update_sends_null_for_what_it_clears(self):
        check = Check(http=Http(url="u", proxy="p"))
        prior = Shelf(id="1", zone="z", note="n", limits=Limits(cpu=1, ram=2), check=check, labels={"a": "1", "b": "2"})
        changes = {"note": None, "limits": Limits(cpu=1), "check": Check(http=Http(url="u")), "labels": {"a": "1"}}
        both = {"meta": {"note": None}, "type": "http", "proxy": None, "password": "p"}
        with Mock() as mock:
            whole = {"zone": "z", "limits": {"cpu": 1, "ram": None}, "url": "u", "labels": {"a": "1"}}
            mock.expect("PUT", "whole", json=both | whole)
            mock.expect("PATCH", "changes", json=both | {"limits": {"ram": None}, "labels": {"b": None}})
            mock.update(prior, password="p", **changes)

    def test_a_step_that_would_never_run_is_refused(self):
        class Lazy(Action):
            def invoke(self, cx):
                yield

        class Unbound(Lease):
            def close(self, cx): ...

        class Untyped(Shelf):
            @classmethod
            def list_objects(cls, cx): ...

        with self.assertRaisesRegex(Error, "without `async`"):
            Mock().invoke(Lazy())
        with self.assertRaisesRegex(TypeError, "Unbound.close must be a @classmethod"):
            Plugin("a", version="1.0.0", ephemeral_resources=[Unbound])
        with self.assertRaisesRegex(TypeError, "Untyped.list_objects must take"):
            Plugin("a", version="1.0.0", resources=[Untyped])
        with self.assertRaisesRegex(Error, "must return a tfwasm.Session, not dict"):
            Mock().log_in(lambda cx: {})

    def test_none_is_as_an_option_left_out(self):
        with Mock() as mock:
            mock.expect("POST", "a", headers={"Content-Type": None})
            mock.context().post("a", body=None, json=None, form=None, query=None, headers=None)
