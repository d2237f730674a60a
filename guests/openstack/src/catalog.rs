//! Finding a service in Keystone's catalog.

use std::collections::BTreeMap;

use tfwasm_sdk::prelude::*;

use crate::given;

/// An API that the catalog lists.
#[derive(Clone, Copy, PartialEq)]
pub struct Service {
    /// The types that it may be listed under, best first.
    pub types: &'static [&'static str],
    /// The start of its paths, such as `/v2`, if catalogs tend to leave that out.
    pub version: &'static str,
}

impl Service {
    /// Nova.
    pub const COMPUTE: Self = Service {
        types: &["compute"],
        version: "",
    };
    /// Glance.
    pub const IMAGE: Self = Service {
        types: &["image"],
        version: "/v2",
    };
    /// Neutron.
    pub const NETWORK: Self = Service {
        types: &["network"],
        version: "/v2.0",
    };
    /// Cinder.
    pub const VOLUME: Self = Service {
        types: &["volumev3", "block-storage", "volumev2"],
        version: "",
    };

    /// The service's region and base URL for this call. An existing object stays in its own
    /// region, whatever the provider's is now: anywhere else it would seem to be gone.
    pub(crate) fn locate(&self, cx: &Context) -> Result<(String, String)> {
        let catalog: Catalog = cx.session()?;
        let object = cx.prior::<Placed>()?.or(cx.config()?);
        let wanted = object.as_ref().and_then(|object| given(&object.region));
        let name = self.types[0];
        let Some(urls) = self.types.iter().find_map(|ty| catalog.urls.get(*ty)) else {
            bail!("the catalog lists no {name} service; check auth_url and endpoint_type");
        };
        let found = match wanted.or(given(&catalog.region)) {
            Some(region) => urls.get_key_value(region),
            None => urls.first_key_value().filter(|_| urls.len() == 1),
        };
        let Some((region, url)) = found else {
            let regions: Vec<_> = urls.keys().collect();
            bail!("set region to one that has the {name} service: {regions:?}");
        };
        let root = url.trim_end_matches('/').trim_end_matches(self.version);
        Ok((region.clone(), format!("{root}{}", self.version)))
    }
}

#[derive(Model)]
struct Placed {
    region: Option<String>,
}

/// What the session holds.
#[derive(Model)]
pub struct Catalog {
    /// The provider's.
    region: Option<String>,
    /// By service type, then by region.
    urls: BTreeMap<String, crate::Strings>,
}

/// A service as Keystone lists it.
#[derive(Model)]
pub struct Entry {
    r#type: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Model)]
struct Endpoint {
    interface: String,
    #[tf(optional)]
    region: String,
    url: String,
}

impl Catalog {
    pub fn new(entries: Vec<Entry>, interface: &str, region: Option<&str>) -> Self {
        let mut urls = BTreeMap::<_, crate::Strings>::new();
        for Entry { r#type, endpoints } in entries {
            for endpoint in endpoints.into_iter().filter(|e| e.interface == interface) {
                let regions = urls.entry(r#type.clone()).or_default();
                regions.entry(endpoint.region).or_insert(endpoint.url);
            }
        }
        let region = region.map(str::to_owned);
        Catalog { region, urls }
    }
}
