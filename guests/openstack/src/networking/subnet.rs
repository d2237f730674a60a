//! Subnets.

use std::{
    collections::BTreeSet,
    net::{IpAddr, Ipv4Addr},
};

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings, given, with_specs};

const SUBNETS: Collection = Collection::new(Service::NETWORK, "subnets", "subnet");

/// A range of addresses on a network.
#[derive(Model)]
#[tf(timeouts(delete = "10m"))]
pub struct Subnet {
    /// The subnet's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip_send)]
    region: Option<String>,
    /// The network's id.
    #[tf(replace)]
    network_id: String,
    /// The range, such as `10.0.0.0/24`.
    #[tf(replace, equal = "case")]
    cidr: String,
    /// The IP version of `cidr`.
    #[tf(default = 4, one_of = [4, 6], replace)]
    ip_version: u8,
    /// The subnet's name.
    #[tf(optional)]
    name: String,
    /// What the subnet is for.
    #[tf(optional)]
    description: String,
    /// The gateway's address. It defaults to the first in the range.
    #[tf(optional, computed, stable, equal = "case")]
    gateway_ip: Option<String>,
    /// Whether the subnet has no gateway.
    #[tf(default = false)]
    #[api(skip)]
    no_gateway: bool,
    /// Whether the subnet has a DHCP server.
    #[tf(default = true)]
    enable_dhcp: bool,
    /// The addresses of the name servers, in order.
    #[tf(optional)]
    dns_nameservers: Vec<String>,
    /// A part of the range to give addresses from. Without any, the pools are not managed, and a new
    /// subnet uses its whole range.
    #[tf(block)]
    #[api(name = "allocation_pools", skip_send)]
    allocation_pool: BTreeSet<Pool>,
    /// How servers get their IPv6 addresses.
    #[tf(replace, one_of = ["slaac", "dhcpv6-stateful", "dhcpv6-stateless"])]
    ipv6_address_mode: Option<String>,
    /// What the router's IPv6 advertisements say.
    #[tf(replace, one_of = ["slaac", "dhcpv6-stateful", "dhcpv6-stateless"])]
    ipv6_ra_mode: Option<String>,
    /// The project that owns the subnet. Choosing another takes an administrator.
    #[tf(optional, computed, stable, replace)]
    tenant_id: Option<String>,
    /// More members for the request that makes the subnet.
    #[tf(optional, replace, unreturned)]
    #[api(skip)]
    value_specs: Strings,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
struct Pool {
    /// The first address.
    start: String,
    /// The last address.
    end: String,
}

impl Subnet {
    /// Every subnet has pools, but Terraform allows blocks in the state only if the user wrote them.
    /// So the private data tells reads whether the user did.
    fn manages_pools(&self, cx: &Context) -> bool {
        let manages = !self.allocation_pool.is_empty();
        cx.remember(&manages);
        manages
    }

    fn into_state(mut self, cx: &Context) -> Result<Self> {
        self.no_gateway = self.gateway_ip.is_none();
        if cx.recall::<Option<bool>>()? != Some(true) {
            self.allocation_pool.clear();
        }
        Ok(self)
    }

    /// The gateway that Neutron gives a new subnet, and does not give back by itself.
    fn usual_gateway(&self) -> Result<String> {
        let (start, _) = self.cidr.split_once('/').unwrap_or_default();
        Ok(match start.parse()? {
            IpAddr::V4(start) => Ipv4Addr::from(start.to_bits() | 1).to_string(),
            IpAddr::V6(start) => start.to_string(),
        })
    }
}

impl Resource for Subnet {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let mut body = self.to_api();
        if self.no_gateway {
            body["gateway_ip"] = Json::Null;
        }
        if self.manages_pools(cx) {
            body["allocation_pools"] = self.allocation_pool.to_api();
        }
        let made: Self = SUBNETS.create(&with_specs(body, &self.value_specs), cx)?;
        made.into_state(cx)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        let found: Option<Self> = SUBNETS.read(id, cx)?;
        found.map(|found| found.into_state(cx)).transpose()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        SUBNETS.delete(id, cx)
    }
}

impl Update for Subnet {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        let mut patch = cx.merge_patch();
        if cx.changed(Self::NO_GATEWAY) && given(&self.gateway_ip).is_none() {
            patch["gateway_ip"] = match self.no_gateway {
                true => Json::Null,
                false => json!(self.usual_gateway()?),
            };
        }
        // After an import, the blocks are new to the state and perhaps not to the subnet.
        if self.manages_pools(cx)
            && cx.changed(Self::ALLOCATION_POOL)
            && SUBNETS.get::<Self>(id, cx)?.allocation_pool != self.allocation_pool
        {
            patch["allocation_pools"] = self.allocation_pool.to_api();
        }
        SUBNETS.update::<Self>(id, &patch, cx)?.into_state(cx)
    }
}

impl Validate for Subnet {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        if let (Known(true), Known(Some(_))) =
            (config.get(Self::NO_GATEWAY)?, config.get(Self::GATEWAY_IP)?)
        {
            bail!(Self::GATEWAY_IP => "gateway_ip cannot be set while no_gateway is true");
        }
        Ok(())
    }
}

impl Plan for Subnet {
    fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
        if plan.changes(Self::NO_GATEWAY) && plan.config().get(Self::GATEWAY_IP)? == Known(None) {
            plan.set_unknown(Self::GATEWAY_IP);
        }
        Ok(())
    }
}
