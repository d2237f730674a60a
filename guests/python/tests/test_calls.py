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

    def test_an_unreadable_reply_to_a_create_is_offered_as_far_as_it_fits(self):
        with Mock() as mock:
            mock.expect("POST", "o/labels").reply(201, {"id": 7, "size": "big"})
            mock.expect("POST", "o/labels").reply(201)
            with self.assertRaisesRegex(Error, "`size` in the reply from o/labels must be a number, not a string$"):
                mock.create(Label(owner="o"))
            with self.assertRaisesRegex(Error, "is empty, but should be JSON$"):
                mock.create(Label(owner="o"))
            self.assertEqual(mock.seen.checkpoints, [{"id": "7"}, {}])

    def test_a_refusal_or_a_page_is_not_the_created_object(self):
        class Team(Resource):
            name: str = field(key=True)
            size: int | None = None

            def create(self, cx):
                return cx.post("teams", json=self).parse(Team)

        for body, message in [
            (b'{"ok": false}', "`name` in the reply from teams is missing or empty$"),
            (b"<p>Sign in</p>", "is not JSON: <p>Sign in</p>$"),
            (b"<p>" + b"a" * 290 + b" secret-on-the-edge", "a …$"),
            (b'{"token": "secret", "size": NaN}', "is not JSON: NaN is not a JSON number$"),
        ]:
            with self.subTest(body), Mock() as mock:
                mock.expect("POST", "teams").reply(200, body=body)
                with self.assertRaisesRegex(Error, message):
                    mock.create(Team(name="theirs"))
                self.assertEqual(mock.seen.checkpoints, [{}])

    def test_a_query_is_no_write_but_an_idempotent_request_is(self):
        class Repeatable(Label):
            def create(self, cx):
                cx.post("search", read_only=True).parse(Repeatable)
                cx.idempotency_header("Request-Id")
                return cx.post("labels", retry="idempotent").parse(Repeatable)

        with Mock() as mock:
            mock.expect("POST", "search").reply(200, {"id": 1})
            mock.expect("POST", "labels").reply(200, {"id": 2})
            mock.create(Repeatable(owner="o"))
            self.assertEqual([state["id"] for state in mock.seen.checkpoints], ["2"])
            self.assertEqual(mock.seen.idempotency_header, "Request-Id")

    def test_a_link_resolves_as_rfc_3986_says(self):
        with Mock(endpoint="https://api.test/v1?tenant=a") as mock:
            for link, url in [
                ("/v1/operations/2?wait=1", "https://api.test/v1/operations/2?tenant=a&wait=1"),
                ("/operations/2", "https://api.test/operations/2?tenant=a"),
                ("//other.test/2", "https://other.test/2"),
                ("operations/2", "operations/2"),
            ]:
                mock.expect("GET", url)
                mock.context().get(url=link)
            mock.expect("POST", "https://api.test/v1/a/jobs")
            response = mock.context().post(url="https://api.test/v1/a/jobs")
            self.assertEqual(response.link("jobs/2"), "https://api.test/v1/a/jobs/2")

    def test_a_page_of_a_list_may_start_with_a_byte_order_mark(self):
        with Mock() as mock:
            mock.expect("GET", "sizes").reply(200, body=b"\xef\xbb\xbf[1]")
            self.assertEqual(list(mock.context().pages(int, "sizes")), [1])

    def test_a_page_is_asked_for_again_when_the_api_says_to_wait(self):
        with Mock() as mock:
            mock.expect("POST", "graphql", json={"query": "q"}).reply(200, {"wait": 0})
            mock.expect("POST", "graphql", json={"query": "q"}).reply(200, {"sizes": [1]})
            options = {"json": {"query": "q"}, "resend_if": lambda response: response.json().get("wait")}
            self.assertEqual(list(mock.context().pages(int, "graphql", at="sizes", **options)), [1])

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
