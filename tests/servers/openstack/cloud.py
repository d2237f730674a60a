"""cloud.py SERVICE PORT: all the parts of one service in one process, so that
the in-memory message transport connects them. Runs in the cloud's folder."""

# ruff: noqa: I001 (eventlet must patch, and options register, in this order)
import os
import sys
import time

os.environ["EVENTLET_NO_GREENDNS"] = "yes"
import eventlet

eventlet.monkey_patch()
import eventlet.wsgi
from oslo_config import cfg
from oslo_db.sqlalchemy import engines
from oslo_log import log as logging
from oslo_utils import netutils

# Nova and Cinder call this at import time, whatever my_ip is set to, and it
# connects a UDP socket to an outside address.
netutils.get_my_ipv4 = lambda: "127.0.0.1"
# oslo.db switches green threads whenever a connection is returned, also inside
# an outer transaction; the next writer then finds the SQLite file locked.
engines._thread_yield = lambda *_: None

DIR, NAME, PORT = os.getcwd(), sys.argv[1], int(sys.argv[2])
ARGS = ["--config-file", f"{DIR}/{NAME}.conf"]
CONF = cfg.CONF
sys.argv = [NAME, *ARGS]


def await_file(name):
    while not os.path.exists(name):
        time.sleep(0.1)


def paste(path, name):
    from paste import deploy

    return deploy.loadapp(f"config:{os.environ['PACKAGES']}/usr/share/{path}", name=name)


def keystone():
    from keystone.server import wsgi

    return wsgi.initialize_public_application()


def brief():
    """A second Keystone on the same data, with short-lived tokens."""
    return keystone()


def placement():
    from placement import conf, db_api, deploy

    conf.register_opts(CONF)
    logging.register_options(CONF)
    CONF(ARGS, project=NAME)
    logging.setup(CONF, NAME)
    db_api.configure(CONF)
    return deploy.loadapp(CONF)


def glance():
    import glance_store
    import glance.async_
    from glance.common import config, wsgi  # noqa: F401 (registers options)

    logging.register_options(CONF)
    CONF(ARGS, project=NAME)
    logging.setup(CONF, NAME)
    glance.async_.set_threadpool_model("eventlet")
    glance_store.register_opts(CONF)
    glance_store.create_stores(CONF)
    return paste("glance-common/glance-api-paste.ini", "glance-api-keystone")


def neutron():
    from neutron.common import config

    config.register_common_config_options()
    config.init(ARGS)
    config.setup_logging()
    config.set_config_defaults()
    # Its migrations do not run on SQLite; make the tables from the models.
    from neutron.db.migration.models import head
    from neutron_lib.db import api

    head.get_metadata().create_all(api.get_context_manager().writer.get_engine())
    from neutron import objects

    objects.register_objects()
    app = paste("neutron-common/api-paste.ini", "neutron")
    from sqlalchemy import orm

    orm.configure_mappers()  # or the first port query can fail
    return app


def cinder():
    from cinder import objects

    objects.register_all()
    from cinder import coordination, rpc, service
    from cinder.common import config  # noqa: F401 (registers options)

    CONF(ARGS, project=NAME)
    logging.setup(CONF, NAME)
    from cinder.db import migration

    migration.db_sync()
    rpc.init(CONF)
    coordination.COORDINATOR.start()
    from cinder.tests.fake_driver import FakeLoggingVolumeDriver

    FakeLoggingVolumeDriver.extend_volume = lambda *_: None  # the one operation that it leaves to LVM
    service.Service.create(binary="cinder-scheduler").start()
    service.Service.create(binary="cinder-volume", host="loopback@fake", service_name="fake").start()
    return paste("cinder-common/api-paste.ini", "osapi_volume")


def nova():
    import uuid
    from nova import config, context, objects, service

    objects.register_all()
    config.parse_args(sys.argv)
    logging.setup(CONF, NAME)
    admin = context.get_admin_context()
    import shutil
    from nova.db import migration

    migration.db_sync(database="api")
    migration.db_sync(database="main")
    shutil.copy(f"{DIR}/nova.db", f"{DIR}/nova-cell0.db")
    # A "none" transport makes a cell share this process's in-memory one.
    for name, cell_id, db in (
        ("cell0", objects.CellMapping.CELL0_UUID, "nova-cell0"),
        ("cell1", str(uuid.uuid4()), "nova"),
    ):
        cell = objects.CellMapping(
            admin, uuid=cell_id, name=name, transport_url="none:///", database_connection=f"sqlite:///{DIR}/{db}.db"
        )
        cell.create()
    objects.HostMapping(admin, host=CONF.host, cell_mapping=cell).create()
    app = paste("nova-common/api-paste.ini", "osapi_compute")  # not the metadata API
    await_file("catalog.ready")
    await_file("placement.ready")
    for part in ("conductor", "scheduler", "compute"):
        service.Service.create(binary=f"nova-{part}", topic=part).start()
    return app


def logged(app):
    access = os.open("access.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def handle(env, start_response):
        query = env.get("QUERY_STRING")
        request = f"{env['REQUEST_METHOD']} {env['PATH_INFO']}{'?' + query if query else ''}"
        agent = env.get("HTTP_USER_AGENT", "-")

        def respond(status, *rest):
            os.write(access, f"{NAME} {request} {status[:3]} {agent}\n".encode())
            return start_response(status, *rest)

        return app(env, respond)

    return handle


app = logged(globals()[NAME]())
listener = eventlet.listen(("127.0.0.1", PORT), reuse_port=False)
open(f"{NAME}.ready", "w").close()
eventlet.wsgi.server(listener, app, log_output=False)
