//! The sizes that servers come in.

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings};

pub const FLAVORS: Collection = Collection::new(Service::COMPUTE, "flavors", "flavor");

/// A size of server.
#[derive(Model)]
pub struct Flavor {
    /// The flavor's id.
    pub(super) id: String,
    /// The region. It defaults to the provider's.
    region: String,
    /// The flavor's id, to find it by.
    #[api(name = "id")]
    flavor_id: String,
    /// The flavor's name.
    pub(super) name: String,
    /// The memory, in MiB.
    ram: u32,
    /// The number of virtual CPUs.
    vcpus: u32,
    /// The root disk, in GiB.
    disk: u32,
    /// The swap space, in MiB.
    swap: Option<u32>,
    /// Whether every project may use the flavor.
    #[api(name = "os-flavor-access:is_public")]
    is_public: Option<bool>,
    /// The flavor's scheduling and hardware properties.
    extra_specs: Strings,
}

/// Finds the one flavor that matches all that is set.
#[derive(Default, Model)]
pub struct FlavorQuery {
    region: Option<String>,
    flavor_id: Option<String>,
    name: Option<String>,
    ram: Option<u32>,
    vcpus: Option<u32>,
    disk: Option<u32>,
    /// The least memory, in MiB.
    min_ram: Option<u32>,
    /// The least root disk, in GiB.
    min_disk: Option<u32>,
}

impl Flavor {
    pub(super) fn named(name: &str, cx: &Context) -> Result<Self> {
        let query = FlavorQuery {
            name: Some(name.to_owned()),
            ..FlavorQuery::default()
        };
        query.find(cx)
    }
}

impl FlavorQuery {
    /// Nova has no filter for most of these.
    fn find(&self, cx: &Context) -> Result<Flavor> {
        let mut flavors: Vec<Flavor> = match &self.flavor_id {
            Some(id) => vec![FLAVORS.get(id, cx)?],
            None => FLAVORS.list(FLAVORS.request("GET", &["detail"], cx)?, cx)?,
        };
        flavors.retain(|flavor| {
            self.name.as_ref().is_none_or(|name| flavor.name == *name)
                && self.ram.is_none_or(|ram| flavor.ram == ram)
                && self.vcpus.is_none_or(|vcpus| flavor.vcpus == vcpus)
                && self.disk.is_none_or(|disk| flavor.disk == disk)
                && self.min_ram.is_none_or(|least| flavor.ram >= least)
                && self.min_disk.is_none_or(|least| flavor.disk >= least)
        });
        FLAVORS.only(flavors, &self.to_api())
    }
}

impl DataSource for Flavor {
    type Query = FlavorQuery;

    fn lookup(query: FlavorQuery, cx: &Context) -> Result<Self> {
        let mut flavor = query.find(cx)?;
        let specs = FLAVORS.request("GET", &[&flavor.id, "os-extra_specs"], cx)?;
        flavor.extra_specs = specs.reply_at("extra_specs").fetch()?;
        // Nova writes no swap as "".
        flavor.swap.get_or_insert(0);
        Ok(flavor)
    }
}
