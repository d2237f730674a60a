import unittest
from decimal import Decimal
from enum import Enum
from typing import Any, Literal

from tfwasm import DataSource, Error, Function, Model, Plugin, Resource, computed, exact, field
from tfwasm.testing import Mock


class Colour(Enum):
    RED = "red"


class Limits(Model):
    cpu: Decimal | None = None


class HTTPRoute(DataSource, deprecated="use paths"):
    """Where requests go."""

    from_: str = field("The source.", pattern="^/", length=(1, None), equal=["case"])
    colours: set[Colour] = field(default=set())
    limits: dict[str, Limits] = field(default={}, block="nested")
    pair: tuple[int, Any] | None = None
    weight: float = computed(optional=True, range=(0, Decimal("0.5")))

    def read(self, cx): ...


class Node(Model):
    children: "list[Node]"


def manifest(**parts):
    return exact.loads(exact.dumps(Plugin("demo", version="1", **parts).manifest))


class SchemaTest(unittest.TestCase):
    def test_annotations_become_the_manifest(self):
        [route] = manifest(data_sources=[HTTPRoute])["data_sources"]
        self.assertEqual((route["name"], route["description"]), ("http_route", "Where requests go."))
        found = {attribute.pop("name"): attribute for attribute in route["attributes"]}
        text = {"description": "The source.", "pattern": "^/", "length": {"min": 1, "max": None}, "equal": ["case"]}
        self.assertEqual(found["from"], {"type": "string", "required": True, **text})
        self.assertEqual(found["colours"]["type"], {"set": "string"})
        self.assertEqual((found["colours"]["one_of"], found["colours"]["default"]), (["red"], []))
        cpu = {"name": "cpu", "type": "number", "optional": True}
        self.assertEqual(found["limits"]["type"], {"map": {"object": [cpu]}})
        self.assertNotIn("default", found["limits"])
        self.assertEqual(found["pair"], {"type": {"tuple": ["integer", "dynamic"]}, "optional": True})
        self.assertEqual(found["weight"]["range"], {"min": 0, "max": Decimal("0.5")})

    def test_mistakes_name_their_place(self):
        class Lazy(Resource):
            def create(self, cx): ...

        class Dated(Model):
            when: bytes

        for declare, message in [
            (lambda: manifest(resources=[Lazy]), "Lazy needs the method `read"),
            (lambda: manifest(settings=Dated), "Dated.when: Terraform has no type for"),
            (lambda: manifest(settings=Node), "Node contains itself"),
            (lambda: field(sensitve=True), "no declaration 'sensitve'"),
            (lambda: type("Acl", (Resource,), {"__annotations__": {"read": bool}}), "write `read_`"),
            (lambda: Function(lambda text: text), "needs a type annotation"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(TypeError, message):
                declare()

    def test_arguments_are_exact_or_refused(self):
        def pick(mode: Literal["a", "b"], ratio: float, *prices: Decimal) -> Decimal:
            return prices[-1]

        price = Decimal("0.1234567890123456789012345678901234567890")
        self.assertEqual(Mock().call(pick, "a", 0.5, 1, price), price)
        for arguments, path, message in [(("c", 1), "/0", "one of 'a', 'b'"), (("a", 2**64 + 1), "/1", "too large")]:
            with self.assertRaisesRegex(Error, message) as caught:
                Mock().call(pick, *arguments)
            self.assertEqual(caught.exception.path, path)
        with self.assertRaisesRegex(ValueError, "nan is not a JSON number"):
            exact.dumps([float("nan")])
