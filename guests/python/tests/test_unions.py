import unittest
from typing import Literal

from tfwasm import Error, Model, Plugin, Union, exact, field
from tfwasm.testing import Mock


class Http(Model):
    url: str


class Tcp(Model):
    url: str
    port: int


def check(**tagging):
    class Check(Union, **tagging):
        http: Http | None = None
        tcp: Tcp | None = field(default=None, api="net.tcp")
        off: Literal[True] | None = None

    return Check


class Port(Union, untagged=True):
    number: int | None = None
    name: str | None = None
    any: Literal[True] | None = None


Tagged = check(tag="type")


class Monitor(Model):
    name: str
    check: Tagged | None = field(default=None, flatten=True)


HTTP, TCP = {"url": "u"}, {"url": "u", "port": 22}
decode = Mock().context().decode


def sent(value):
    return exact.loads(exact.dumps(value, api=True))


class UnionsTest(unittest.TestCase):
    def test_each_way_of_tagging_is_written_and_read(self):
        for tagging, bodies in [
            ({}, [{"http": HTTP}, {"net.tcp": TCP}, "off"]),
            ({"tag": "type"}, [{"type": "http", **HTTP}, {"type": "net.tcp", **TCP}, {"type": "off"}]),
            (
                {"tag": "kind.name", "content": "config"},
                [
                    {"kind": {"name": "http"}, "config": HTTP},
                    {"kind": {"name": "net.tcp"}, "config": TCP},
                    {"kind": {"name": "off"}},
                ],
            ),
            ({"untagged": True}, [HTTP, TCP, "off"]),
        ]:
            kind = check(**tagging)
            for value, body in zip(
                [kind(http=Http(**HTTP)), kind(tcp=Tcp(**TCP)), kind(off=True)], bodies, strict=True
            ):
                with self.subTest(body):
                    self.assertEqual(sent(value), body)
                    self.assertEqual(decode(kind, body), value)
        self.assertEqual(decode(list[Port], [80, "80", "any"]), [Port(number=80), Port(name="80"), Port(any=True)])

    def test_a_flattened_union_shares_its_parents_object(self):
        for monitor, body in [
            (Monitor(name="a", check=Tagged(http=Http(**HTTP))), {"name": "a", "type": "http", **HTTP}),
            (Monitor(name="a"), {"name": "a"}),
        ]:
            self.assertEqual((sent(monitor), decode(Monitor, body)), (body, monitor))

    def test_a_reply_that_fits_no_variant_is_named(self):
        for kind, reply, message in [
            (Tagged, {"type": "dns"}, "`type` in the reply must be one of 'http', 'net.tcp', 'off'"),
            (check(), {"dns": {}}, "the reply is none of the expected variants"),
            (check(untagged=True), {"port": 1}, "`url` in the reply is missing or null"),
        ]:
            with self.subTest(reply), self.assertRaisesRegex(Error, message):
                decode(kind, reply)

    def test_mistakes_name_their_place(self):
        class Bare(Union, tag="type"):
            http: Http | None = None
            port: int | None = None

        class Required(Union):
            http: Http
            tcp: Tcp | None = None

        for kind, message in [(Bare, "Bare.port: beside a `tag`"), (Required, "Required.http must be")]:
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                Plugin("demo", version="1", settings=kind)
