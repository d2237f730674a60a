"""Without agents no port binds, and Nova then fails the boot. Bind them all."""

from neutron_lib.plugins.ml2 import api


class BindAll(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self):
        pass

    def bind_port(self, context):
        context.set_binding(context.segments_to_bind[0]["id"], "other", {}, status="ACTIVE")
