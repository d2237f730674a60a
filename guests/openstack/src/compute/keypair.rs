//! SSH keys.

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings, with_specs};

const KEYPAIRS: Collection = Collection::new(Service::COMPUTE, "os-keypairs", "keypair");

/// An SSH key for logging in to servers. Any change replaces it.
#[derive(Model)]
pub struct Keypair {
    /// The same as `name`, and the import id.
    #[tf(computed)]
    #[api(name = "name")]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed)]
    #[api(skip_send)]
    region: Option<String>,
    /// The key's name, unique among the user's keys.
    name: String,
    /// The public key, in OpenSSH's format. Without it, the cloud generates a pair.
    #[tf(optional, computed, equal = "trim")]
    public_key: Option<String>,
    /// More members for the request that makes the key.
    #[tf(optional, unreturned)]
    #[api(skip)]
    value_specs: Strings,
    /// The public key's fingerprint.
    #[tf(computed)]
    fingerprint: String,
    /// The private key of a generated pair. The state holds it unencrypted.
    #[tf(computed, sensitive, unreturned)]
    private_key: Option<String>,
}

impl Resource for Keypair {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        KEYPAIRS.create(&with_specs(self.to_api(), &self.value_specs), cx)
    }

    fn read(name: &str, cx: &Context) -> Result<Option<Self>> {
        KEYPAIRS.read(name, cx)
    }

    fn delete(name: &str, cx: &Context) -> Result<()> {
        KEYPAIRS.delete(name, cx)
    }
}

/// Finds one of the user's SSH keys by its name.
#[derive(Model)]
pub struct PublicKey {
    /// The same as `name`.
    #[tf(computed)]
    #[api(name = "name")]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed)]
    region: Option<String>,
    /// The key's name.
    name: String,
    /// The public key, in OpenSSH's format.
    #[tf(computed)]
    public_key: String,
    /// The public key's fingerprint.
    #[tf(computed)]
    fingerprint: String,
}

impl DataSource for PublicKey {
    type Query = Self;

    fn lookup(query: Self, cx: &Context) -> Result<Self> {
        KEYPAIRS.get(&query.name, cx)
    }
}
