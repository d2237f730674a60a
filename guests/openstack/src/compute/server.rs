//! A server as Nova shows it, and what Nova can do to one.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings};

pub const SERVERS: Collection =
    Collection::new(Service::COMPUTE, "servers", "server").busy_while(&["BUILD", "RESIZE"]);

/// The status of a resized server until someone confirms the resize.
pub const UNCONFIRMED: &str = "VERIFY_RESIZE";

#[derive(Model)]
pub struct Server {
    pub id: String,
    pub region: String,
    pub name: String,
    pub status: String,
    #[api(name = "flavor.id")]
    pub flavor_id: String,
    /// None if it boots from a volume.
    #[api(name = "image.id")]
    pub image_id: Option<String>,
    pub key_name: Option<String>,
    pub metadata: Strings,
    #[api(name = "OS-EXT-AZ:availability_zone")]
    pub availability_zone: Option<String>,
    security_groups: Vec<Group>,
    /// By the network's name.
    addresses: BTreeMap<String, Vec<Address>>,
}

#[derive(Model)]
struct Group {
    name: String,
}

#[derive(Model)]
struct Address {
    #[api(name = "OS-EXT-IPS-MAC:mac_addr")]
    mac: Option<String>,
}

impl Server {
    pub fn group_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        names.extend(self.security_groups.iter().map(|group| group.name.clone()));
        names
    }

    /// The name of the network that the interface with this MAC address is on.
    pub fn network_of(&self, mac: &str) -> Option<String> {
        let has_mac = |address: &Address| address.mac.as_deref() == Some(mac);
        let mut networks = self.addresses.iter();
        let (name, _) = networks.find(|(_, addresses)| addresses.iter().any(has_mac))?;
        Some(name.clone())
    }
}

fn act(id: &str, action: Json, cx: &Context) -> Result<()> {
    let request = SERVERS.request("POST", &[id, "action"], cx)?;
    request.json(&action).run()
}

/// Adds before it removes, so that no traffic that both sets allow is cut off.
pub fn regroup(
    id: &str,
    old: &BTreeSet<String>,
    new: &BTreeSet<String>,
    cx: &Context,
) -> Result<()> {
    for name in new.difference(old) {
        act(id, json!({"addSecurityGroup": {"name": name}}), cx)?;
    }
    for name in old.difference(new) {
        act(id, json!({"removeSecurityGroup": {"name": name}}), cx)?;
    }
    Ok(())
}

pub fn resize(id: &str, flavor_id: &str, cx: &Context) -> Result<Server> {
    // Its volumes take this lock to grow: Nova breaks a server that it resizes meanwhile.
    cx.lock(id)?;
    act(id, json!({"resize": {"flavorRef": flavor_id}}), cx)?;
    let mut server: Server = SERVERS.wait(id, cx)?;
    // Some clouds confirm by themselves.
    if server.status == UNCONFIRMED {
        act(id, json!({"confirmResize": null}), cx)?;
        server = SERVERS.wait_while(&[UNCONFIRMED], id, cx)?;
    }
    if server.flavor_id != flavor_id {
        bail!("the server kept its flavor; `openstack server event list {id}` tells why");
    }
    Ok(server)
}
