"""Existing clients, against the mock."""

import hashlib
import http.client
import json
import unittest
import urllib.error
import urllib.request

from tfwasm.component.library.pbkdf2 import pbkdf2_hmac
from tfwasm.testing import Mock


class StandardLibraryTest(unittest.TestCase):
    def test_urllib_follows_its_own_redirects_and_raises_its_own_errors(self):
        with Mock() as mock:
            unsent = dict.fromkeys(["Host", "Connection", "Content-Length", "Accept-Encoding"])
            mock.expect("POST", "a?b=1", json=[1], headers=unsent).reply(303, headers={"Location": "//[::1]:81/c"})
            mock.expect("GET", "https://[::1]:81/c").reply(200, [2], headers={"Content-Length": "1"})
            self.assertEqual(json.load(urllib.request.urlopen("https://api.test:443/a?b=1", b"[1]")), [2])
            mock.expect("GET", "http://other.test/").reply(404)
            with self.assertRaisesRegex(urllib.error.HTTPError, "404: Not Found"):
                urllib.request.urlopen("http://other.test")
            mock.expect("GET", "a").fail("no grant")
            with self.assertRaisesRegex(urllib.error.URLError, "no grant"):
                urllib.request.urlopen("https://api.test/a")
        self.assertEqual(http.client.HTTPConnection.connect.__module__, "http.client")

    def test_a_clients_proxy_is_passed_over(self):
        proxies = urllib.request.ProxyHandler(dict.fromkeys(["http", "https"], "http://u:p@proxy.test:3128"))
        for url in ("http://other.test/a", "https://other.test:8443/a"):
            with Mock() as mock:
                mock.expect("GET", url, headers={"Proxy-Authorization": None, "Host": None})
                urllib.request.build_opener(proxies).open(url)

    def test_a_connection_is_reused_and_a_body_may_come_in_chunks(self):
        with Mock() as mock:
            connection = http.client.HTTPSConnection("api.test")
            mock.expect("PUT", "a", json=["0\r\n\r\n", 1], headers={"Host": "virtual.test", "Transfer-Encoding": None})
            chunks = iter([b'["0\\r\\n\\r\\n",', b"\r\n", b"1]"])
            connection.request("PUT", "/a", chunks, {"Host": "virtual.test"})
            self.assertEqual(connection.getresponse().status, 204)
            mock.expect("HEAD", "a").reply(200, headers={"Content-Length": "7"})
            connection.request("HEAD", "/a")
            response = connection.getresponse()
            self.assertEqual((response.getheader("content-length"), response.read()), ("7", b""))

    def test_a_derived_key_is_what_openssl_gives(self):
        for arguments in [("sha256", b"p", b"s", 3), ("sha512", b"p" * 200, b"", 1, 150), ("sha1", b"", b"s", 2, 5)]:
            self.assertEqual(pbkdf2_hmac(*arguments), hashlib.pbkdf2_hmac(*arguments))


class PackagesTest(unittest.TestCase):
    """These import within the block, since a plugin may."""

    def test_requests_keeps_its_cookies_retries_and_redirects(self):
        with Mock() as mock:
            import requests
            from urllib3 import Retry

            session = requests.Session()
            session.mount("https://", requests.adapters.HTTPAdapter(max_retries=Retry(1, status_forcelist=[500])))
            mock.expect("GET", "a").reply(500)
            mock.expect("GET", "a").reply(302, headers={"Location": "/b", "Set-Cookie": "k=v"})
            mock.expect("GET", "b", headers={"Cookie": "k=v"}).reply(200, [1])
            response = session.get("https://api.test/a", verify="/no/such/bundle.pem")
            self.assertEqual((response.json(), len(response.history)), ([1], 1))

    def test_a_write_with_no_reply_is_not_sent_again(self):
        with Mock() as mock:
            import httpx
            import requests

            session = requests.Session()
            session.mount("https://", requests.adapters.HTTPAdapter(max_retries=3))
            for post, failure in [(session.post, requests.ConnectionError), (httpx.post, httpx.NetworkError)]:
                mock.expect("POST", "a", json={}, headers={"Authorization": "Basic dTpw"}).fail("it broke")
                with self.assertRaisesRegex(failure, "it broke"):
                    post("https://u:p@api.test/a#part", json={})
