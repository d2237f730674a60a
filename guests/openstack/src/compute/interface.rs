//! A server's `network` blocks, and the ports that they stand for.

use tfwasm_sdk::prelude::*;

use super::server::Server;
use crate::{Collection, Service, collection::Handle, given, networking::NETWORKS};

const PORTS: Collection = Collection::new(Service::NETWORK, "ports", "port");

/// A network interface.
#[derive(Clone, Model)]
pub struct Interface {
    /// The network's id.
    #[tf(optional, computed, stable)]
    uuid: Option<String>,
    /// The network's name, in place of its id.
    #[tf(optional, computed, stable)]
    #[api(skip)]
    name: Option<String>,
    /// The id of an existing port, in place of a network.
    #[tf(optional, computed, stable)]
    port: Option<String>,
    /// The IPv4 address. It defaults to a free one.
    #[tf(optional, computed, stable)]
    #[api(name = "fixed_ip")]
    pub fixed_ip_v4: Option<String>,
    /// The IPv6 address in square brackets, or empty.
    #[tf(computed, stable)]
    pub fixed_ip_v6: Option<String>,
    /// The MAC address.
    #[tf(computed, stable)]
    mac: Option<String>,
}

#[derive(Model)]
struct Port {
    id: String,
    network_id: String,
    mac_address: String,
    fixed_ips: Vec<FixedIp>,
}

#[derive(Model)]
struct FixedIp {
    ip_address: String,
}

impl Interface {
    /// All that a server has. Nova's reply lacks the ids of networks and ports, so Neutron is asked.
    pub fn all_of(server: &Server, cx: &Context) -> Result<Vec<Self>> {
        let request = PORTS.request("GET", &[], cx)?;
        let ports: Vec<Port> = PORTS.list(request.query("device_id", &server.id), cx)?;
        let interface = |port: Port| {
            let addresses = || port.fixed_ips.iter().map(|ip| &ip.ip_address);
            let v4 = addresses().find(|ip| !ip.contains(':'));
            let v6 = addresses().find(|ip| ip.contains(':'));
            Interface {
                fixed_ip_v4: Some(v4.cloned().unwrap_or_default()),
                fixed_ip_v6: Some(v6.map(|ip| format!("[{ip}]")).unwrap_or_default()),
                name: server.network_of(&port.mac_address),
                uuid: Some(port.network_id),
                port: Some(port.id),
                mac: Some(port.mac_address),
            }
        };
        Ok(ports.into_iter().map(interface).collect())
    }

    /// Looks up the network's id, if the block has only its name.
    pub fn resolve(&mut self, cx: &Context) -> Result<()> {
        if let (None, None, Some(name)) = (&self.uuid, &self.port, &self.name) {
            self.uuid = Some(NETWORKS.find::<Handle>(&json!({"name": name}), cx)?.id);
        }
        Ok(())
    }

    /// For each block, the interface that it describes. A block that has none is left out.
    pub fn pick(blocks: &[Self], interfaces: &[Self]) -> Vec<Self> {
        let mut free = interfaces.to_vec();
        let is_named = |it: &Self| blocks.iter().any(|b| b.is_exact() && b.describes(it));
        let pick = |block: &Self| {
            let fits = |it: &Self| block.describes(it) && (block.is_exact() || !is_named(it));
            let found = free.remove(free.iter().position(fits)?);
            // Renaming a network is no change to the server.
            let name = block.name.clone().or(found.name);
            Some(Interface { name, ..found })
        };
        blocks.iter().filter_map(pick).collect()
    }

    /// Whether the block singles out one interface among those on its network.
    fn is_exact(&self) -> bool {
        let marks = [&self.mac, &self.port, &self.fixed_ip_v4];
        marks.into_iter().any(|mark| given(mark).is_some())
    }

    fn describes(&self, other: &Self) -> bool {
        let allows = |wanted, actual| given(wanted).is_none() || wanted == actual;
        match (given(&self.mac), given(&self.uuid).or(given(&self.port))) {
            (Some(_), _) => self.mac == other.mac,
            (None, id) => {
                (id.is_some() || allows(&self.name, &other.name))
                    && allows(&self.uuid, &other.uuid)
                    && allows(&self.port, &other.port)
                    && allows(&self.fixed_ip_v4, &other.fixed_ip_v4)
            }
        }
    }
}
