import unittest

from tfwasm import GONE, Error, HttpError, Resource, computed, field
from tfwasm.testing import Mock


class Label(Resource):
    owner: str = field(key=True, api=None)
    id: str = computed(key=True)
    size: int | None = None
    token: str | None = field(default=None, write_only=True)

    def create(self, cx):
        label = cx.post(self.owner, "labels", json=self).parse(Label)
        for _ in cx.poll():
            if cx.get("ready").json():
                return label

    def read(self, cx):
        return cx.find(Label, self.owner, "labels", self.id)

    def update(self, cx):
        body = {"size": self.size} if cx.changed("size") else {}
        return cx.patch(self.owner, "labels", self.id, json=body).parse(Label, at="data.label")

    def delete(self, cx):
        cx.delete(self.owner, "labels", self.id)


LABEL = Label(owner="a/b", id="7", size=1)
URL = "a%2Fb/labels/7"


class CallsTest(unittest.TestCase):
    def test_a_create_is_checkpointed_before_it_polls(self):
        with Mock() as mock:
            mock.expect("POST", "o/labels", json={"token": "t"}).reply(201, {"id": 7, "other": 1})
            mock.expect("GET", "ready").reply(200, False)
            mock.expect("GET", "ready").reply(200, True)
            self.assertEqual(mock.create(Label(owner="o", token="t")), Label(owner="o", id="7"))
            self.assertEqual((mock.seen.checkpoints, mock.seen.waits), ([{"owner": "o", "id": "7", "size": None}], 1))

    def test_an_unreadable_reply_to_a_create_is_salvaged_or_explained(self):
        with Mock() as mock:
            mock.expect("POST", "o/labels").reply(201, {"id": 7, "size": "big"})
            mock.expect("POST", "o/labels").reply(201)
            with self.assertRaisesRegex(Error, "`size` in the reply from o/labels must be a number, not a string$"):
                mock.create(Label(owner="o"))
            with self.assertRaisesRegex(Error, "the object may exist"):
                mock.create(Label(owner="o"))
            self.assertEqual(mock.seen.checkpoints, [{"id": "7"}])

    def test_only_404_and_410_mean_gone(self):
        with Mock() as mock:
            mock.expect("GET", URL).reply(410)
            self.assertIs(mock.read(LABEL), GONE)
            mock.expect("GET", URL).reply(200, body=b'\xef\xbb\xbf{"id": 7, "size": 1.0}')
            self.assertEqual(mock.import_(Label, owner="a/b", id="7"), LABEL)
            for status, body in [(200, b""), (200, b"null"), (200, b"{}"), (200, b"[]"), (200, b"\xff"), (500, b"")]:
                mock.expect("GET", URL).reply(status, body=body)
                with self.subTest(body), self.assertRaises(Error):
                    mock.read(LABEL)
            mock.expect("DELETE", URL).reply(403)
            with self.assertRaises(HttpError):
                mock.delete(LABEL)

    def test_a_forgotten_return_is_not_gone(self):
        class Careless(Label):
            def read(self, cx): ...

        with self.assertRaisesRegex(Error, "must return a Careless or GONE, not None"):
            Mock().read(Careless(owner="o"))

    def test_an_update_knows_what_changed(self):
        with Mock() as mock:
            mock.expect("PATCH", URL, json={"size": None}).reply(200, {"data": {"label": {"id": 7}}})
            self.assertIsNone(mock.update(LABEL, size=None).size)

    def test_text_stays_text_in_a_url(self):
        with Mock() as mock:
            cx = mock.context()
            mock.expect("GET", "https://other.test/v1/%C3%A9%23/7/?k=1&a%26=x%3D&a%26=true")
            query = {"a&": ["x=", True], "none": None}
            cx.get("é#", 7, url="https://other.test/v1/?k=1", query=query, trailing_slash=True)
            for segment in (None, "", ".", ".."):
                with self.assertRaisesRegex(Error, 'the path segment after "labels/" is'):
                    cx.delete("labels", segment)

    def test_a_script_that_is_not_followed_fails(self):
        with self.assertRaisesRegex(AssertionError, "never came"), Mock() as mock:
            mock.expect("GET", "a")
        with self.assertRaisesRegex(AssertionError, "unexpected request"):
            Mock().context().get("a")
