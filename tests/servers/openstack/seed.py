"""seed.py STEP PORT...: fill a new cloud through its public API."""

import functools
import os
import sys

import requests

step, password = sys.argv[1], os.environ["PASSWORD"]
keystone, placement, glance, neutron, cinder, nova, _ = (f"http://127.0.0.1:{port}" for port in sys.argv[2:])
http = requests.Session()


def send(method, url, **kw):
    reply = http.request(method, url, timeout=300, **kw)
    if not reply.ok:
        sys.exit(f"{method} {url}: {reply.status_code} {reply.text}")
    return reply


def call(method, url, headers=None, **kw):
    return send(method, url, headers={"X-Auth-Token": log_in(), **(headers or {})}, **kw)


def make(url, kind, /, **fields):
    return call("POST", f"{url}/{kind}s", json={kind: fields}).json()[kind]["id"]


admin = {"name": "admin", "domain": {"id": "default"}}


@functools.cache
def log_in():
    return send(
        "POST",
        f"{keystone}/v3/auth/tokens",
        json={
            "auth": {
                "identity": {"methods": ["password"], "password": {"user": {**admin, "password": password}}},
                "scope": {"project": admin},
            }
        },
    ).headers["X-Subject-Token"]


if step == "catalog":
    v3 = f"{keystone}/v3"
    for name, kind, url in (
        ("placement", "placement", placement),
        ("glance", "image", glance),
        ("neutron", "network", neutron),
        ("nova", "compute", f"{nova}/v2.1"),
        ("cinderv3", "volumev3", f"{cinder}/v3/%(project_id)s"),
    ):
        service = make(v3, "service", name=name, type=kind)
        for interface in ("public", "internal"):
            make(v3, "endpoint", service_id=service, interface=interface, url=url, region_id="RegionOne")
    project = make(v3, "project", name="demo", domain_id="default")
    user = make(v3, "user", name="demo", domain_id="default", password=password)
    member = call("GET", f"{v3}/roles?name=member").json()["roles"][0]["id"]
    call("PUT", f"{v3}/projects/{project}/users/{user}/roles/{member}")
else:
    for number, (name, ram, vcpus, disk) in enumerate(
        (("m1.tiny", 512, 1, 1), ("m1.small", 2048, 1, 20), ("m1.medium", 4096, 2, 40)), 1
    ):
        make(f"{nova}/v2.1", "flavor", id=str(number), name=name, ram=ram, vcpus=vcpus, disk=disk)
    image = call(
        "POST",
        f"{glance}/v2/images",
        json={"name": "blank", "disk_format": "raw", "container_format": "bare", "visibility": "public"},
    ).json()["id"]
    call(
        "PUT",
        f"{glance}/v2/images/{image}/file",
        data=bytes(1024),
        headers={"Content-Type": "application/octet-stream"},
    )
