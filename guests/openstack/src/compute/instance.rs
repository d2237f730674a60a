//! Servers.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use tfwasm_sdk::prelude::*;

use super::{
    flavor::{FLAVORS, Flavor},
    interface::Interface,
    server::{self, SERVERS, Server, UNCONFIRMED},
};
use crate::{
    Collection, Service, Strings,
    collection::{Handle, persist},
    given,
};

/// Glance wraps an image in nothing.
const IMAGES: Collection = Collection::new(Service::IMAGE, "images", "");

/// A virtual machine, booted from an image.
#[derive(Default, Model)]
#[tf(timeouts(create = "30m", update = "30m", delete = "30m"))]
pub struct Instance {
    /// The server's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip)]
    region: Option<String>,
    /// The server's name.
    name: String,
    /// The id of the image to boot from.
    #[tf(optional, computed, stable, replace, exactly_one_of = "image_name")]
    #[api(name = "imageRef")]
    image_id: Option<String>,
    /// The image's name, in place of its id. It is looked up once, when the server is made.
    #[tf(optional, computed, stable, replace)]
    #[api(skip)]
    image_name: Option<String>,
    /// The flavor's id. A change resizes the server, which restarts it.
    #[tf(optional, computed, stable, exactly_one_of = "flavor_name")]
    #[api(name = "flavorRef")]
    flavor_id: Option<String>,
    /// The flavor's name, in place of its id.
    #[tf(optional, computed, stable)]
    #[api(skip)]
    flavor_name: Option<String>,
    /// The name of the keypair whose public key the server is given.
    #[tf(replace)]
    #[api(skip)]
    key_pair: Option<String>,
    /// All of the server's metadata: a key that is not here is removed.
    #[tf(optional)]
    metadata: Strings,
    /// What cloud-init runs on the first boot. Text that is already base64 is not encoded again.
    #[tf(replace, sensitive, unreturned, canonical = digest)]
    #[api(skip)]
    user_data: Option<String>,
    /// Whether the server gets its metadata on a disk too.
    #[tf(replace, unreturned)]
    config_drive: Option<bool>,
    /// The names, not the ids, of the security groups. It defaults to the project's `default`.
    #[tf(optional, computed, stable)]
    #[api(skip)]
    security_groups: Option<BTreeSet<String>>,
    /// The availability zone. It defaults to the scheduler's choice. A change replaces the server.
    #[tf(optional, computed, stable, canonical = zone)]
    availability_zone: Option<String>,
    /// A network interface. Adding, removing or changing one replaces the server. Without any, the
    /// server joins the project's only network.
    #[tf(block)]
    #[api(skip)]
    network: Vec<Interface>,
    /// The first IPv4 address among the interfaces, or empty.
    #[tf(computed, stable)]
    access_ip_v4: String,
    /// The first IPv6 address among the interfaces, in square brackets, or empty.
    #[tf(computed, stable)]
    access_ip_v6: String,
}

/// terraform-provider-openstack stores the SHA-1 of `user_data`, which then stands for the text.
fn digest(user_data: String) -> String {
    let is_digest = user_data.len() == 40 && user_data.bytes().all(|b| b.is_ascii_hexdigit());
    match is_digest || user_data.is_empty() {
        true => user_data,
        false => sha1_smol::Sha1::from(user_data).digest().to_string(),
    }
}

/// An administrator may ask for `zone:host`, of which Nova shows the zone.
fn zone(placement: String) -> Option<String> {
    placement.split(':').next().map(str::to_owned)
}

impl Resource for Instance {
    type Key = String;

    fn create(mut self, cx: &Context) -> Result<Self> {
        self.resolve_flavor(cx)?;
        if let Some(name) = &self.image_name {
            // Glance takes what comes before a colon for an operator.
            let operator = if name.contains(':') { "eq:" } else { "" };
            let query = json!({"name": format!("{operator}{name}")});
            self.image_id = Some(IMAGES.find::<Handle>(&query, cx)?.id);
        }
        for interface in &mut self.network {
            interface.resolve(cx)?;
        }
        // A block that refers to a network does not make Terraform wait for that network's subnet.
        let mut tries = 0..15;
        let too_soon = |error: &Error| {
            error.status() == Some(400)
                && error.to_string().contains("requires a subnet")
                && tries.next().is_some()
        };
        let server = persist(|| SERVERS.create(&self.request(), cx), too_soon, cx)?;
        Self::describe(server, Some(self), cx)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        let Some(server) = SERVERS.read::<Server>(id, cx)? else {
            return Ok(None);
        };
        if server.status == UNCONFIRMED {
            cx.warn(format!(
                "A resize is unfinished. Run `openstack server resize confirm {id}`."
            ));
        }
        Self::describe(server, cx.prior()?, cx).map(Some)
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        SERVERS.delete(id, cx)
    }
}

impl Update for Instance {
    fn update(mut self, id: &str, cx: &Context) -> Result<Self> {
        let prior: Self = cx.prior()?.unwrap_or_default();
        self.resolve_flavor(cx)?;
        if cx.changed(Self::NAME) {
            let body = json!({"server": {"name": self.name}});
            SERVERS.request("PUT", &[id], cx)?.json(&body).run()?;
        }
        if cx.changed(Self::METADATA) {
            let request = SERVERS.request("PUT", &[id, "metadata"], cx)?;
            request.envelope("metadata").json(&self.metadata).run()?;
        }
        if let Some(groups) = &self.security_groups {
            server::regroup(id, &prior.security_groups.unwrap_or_default(), groups, cx)?;
        }
        let server = match &self.flavor_id {
            Some(flavor) if self.flavor_id != prior.flavor_id => server::resize(id, flavor, cx)?,
            _ => SERVERS.get(id, cx)?,
        };
        Self::describe(server, Some(self), cx)
    }
}

impl Plan for Instance {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        let Some(prior) = plan.prior() else {
            return Ok(());
        };
        let present = prior.network.clone();
        // A server that was imported while shelved has no zone to differ from.
        if let Some(now) = given(&prior.availability_zone).map(str::to_owned) {
            match plan.get(Self::AVAILABILITY_ZONE)? {
                Known(wanted) if wanted.clone().and_then(zone) == zone(now) => {}
                _ => plan.replace(Self::AVAILABILITY_ZONE),
            }
        }
        for (one, other) in [
            (Self::FLAVOR_ID, Self::FLAVOR_NAME),
            (Self::FLAVOR_NAME, Self::FLAVOR_ID),
        ] {
            if plan.changes(&one) && plan.config().get(one)? != Known(None) {
                plan.set_unknown(other);
            }
        }
        if plan.changes(Self::NETWORK) {
            plan.set_unknown(Self::ACCESS_IP_V4);
            plan.set_unknown(Self::ACCESS_IP_V6);
            // An import lists every interface, in any order. Blocks that only put them in order,
            // or no blocks at all, ask for nothing new.
            let same = |blocks: &[Interface]| {
                blocks.len() == present.len()
                    && blocks.len() == Interface::pick(blocks, &present).len()
            };
            match plan.config().get(Self::NETWORK)? {
                Known(blocks) if blocks.is_empty() || same(&blocks) => {}
                _ => plan.replace(Self::NETWORK),
            }
        }
        Ok(())
    }
}

impl Instance {
    fn resolve_flavor(&mut self, cx: &Context) -> Result<()> {
        if let (None, Some(name)) = (&self.flavor_id, &self.flavor_name) {
            self.flavor_id = Some(Flavor::named(name, cx)?.id);
        }
        Ok(())
    }

    fn request(&self) -> Json {
        let mut body = self.to_api();
        if let Some(name) = given(&self.key_pair) {
            body["key_name"] = json!(name);
        }
        if let Some(text) = given(&self.user_data) {
            let unwrapped = text.replace(['\r', '\n'], "");
            body["user_data"] = match BASE64_STANDARD.decode(&unwrapped) {
                Ok(_) => json!(unwrapped),
                Err(_) => json!(BASE64_STANDARD.encode(text)),
            };
        }
        if let Some(names) = &self.security_groups {
            body["security_groups"] = names.iter().map(|name| json!({"name": name})).collect();
        }
        if !self.network.is_empty() {
            body["networks"] = self.network.to_api();
        }
        body
    }

    /// The state of `server`. What is `known` of it saves looking up names, and says which
    /// interfaces are this resource's: others may be attached from elsewhere. An import has none.
    fn describe(server: Server, known: Option<Self>, cx: &Context) -> Result<Self> {
        let all = Interface::all_of(&server, cx)?;
        let network = match &known {
            Some(known) => Interface::pick(&known.network, &all),
            None => all.clone(),
        };
        let first = |address: fn(&Interface) -> &Option<String>| {
            let found = network.iter().chain(&all).find_map(|it| given(address(it)));
            found.unwrap_or_default().to_owned()
        };
        let known = known.unwrap_or_default();
        let flavor_name = match known.flavor_name {
            Some(name) if known.flavor_id.as_ref() == Some(&server.flavor_id) => Some(name),
            _ => FLAVORS.name_of(&server.flavor_id, cx)?,
        };
        let image_name = match (known.image_name, &server.image_id) {
            (Some(name), id) if known.image_id == *id => Some(name),
            (_, Some(id)) => IMAGES.name_of(id, cx)?,
            (_, None) => None,
        };
        Ok(Instance {
            access_ip_v4: first(|interface| &interface.fixed_ip_v4),
            access_ip_v6: first(|interface| &interface.fixed_ip_v6),
            network,
            security_groups: Some(server.group_names()),
            flavor_id: Some(server.flavor_id),
            flavor_name,
            image_id: server.image_id,
            image_name,
            id: server.id,
            region: Some(server.region),
            name: server.name,
            key_pair: server.key_name,
            metadata: server.metadata,
            // A shelved server is on no host, and shows the zone "".
            availability_zone: match given(&server.availability_zone) {
                Some(_) => server.availability_zone,
                None => known.availability_zone,
            },
            user_data: known.user_data,
            config_drive: known.config_drive,
        })
    }
}
