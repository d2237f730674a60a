//! `--show-requests`, for `test` and `call`.

use tfwasm::catalog::Catalog;
use tfwasm_call::Secrets;
use tfwasm_gateway::recording::{Call, transcript};
use tfwasm_model::{Attribute, Type};

use crate::offers::{self, offers};

/// Writes the calls' requests and replies to standard error.
pub fn show(calls: Vec<Call>, catalog: &Catalog, secrets: &Secrets) {
    let mut names = Vec::new();
    for offer in catalog.plugins.iter().flat_map(|plugin| offers(catalog, plugin)) {
        add_secret_names(offer.attributes().unwrap_or_default(), *offer.kind == offers::EPHEMERAL, &mut names);
    }
    eprintln!("\n{}", transcript(calls, secrets, &|name| names.contains(&letters(name))));
}

/// An API may write `api_key` as `apiKey`.
fn letters(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

fn add_secret_names(attributes: &[Attribute], is_ephemeral: bool, names: &mut Vec<String>) {
    for attribute in attributes {
        let is_issued = is_ephemeral && attribute.computed && attribute.name != "id";
        if attribute.sensitive || attribute.write_only || is_issued {
            names.push(letters(&attribute.name));
        } else if let Type::Object(inner) = attribute.ty.innermost() {
            add_secret_names(inner, is_ephemeral, names);
        }
    }
}
