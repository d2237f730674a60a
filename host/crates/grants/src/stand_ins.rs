//! Taking the secrets of a login step out of what its plugin is given.

use std::collections::BTreeMap;

use tfwasm_call::Secrets;
use tfwasm_model::{Manifest, Value, credentials::stand_in};

use crate::{auth::Auth, grants::listed};

/// Each name that has a stand-in, and its secret if the user gave one. The gateway finds the token.
pub type Held = BTreeMap<String, Option<String>>;

/// Puts stand-ins into `settings` and `variables`, and returns what they replace.
pub fn hide(
    manifest: &Manifest,
    auth: &Auth,
    settings: &mut [Value],
    variables: &mut BTreeMap<String, String>,
    secrets: &Secrets,
) -> Result<Held, String> {
    listed(&auth.stand_ins).iter().try_for_each(|name| manifest.check_stand_in(name))?;
    let mut held: Held =
        manifest.stand_ins.iter().chain(listed(&auth.stand_ins)).map(|name| (name.clone(), None)).collect();
    let is_given = |text: &&String| !text.is_empty();
    for (setting, written) in manifest.settings.iter().zip(settings) {
        let Some(secret) = held.get_mut(&setting.name) else { continue };
        let fallback = || setting.env.iter().find_map(|name| variables.get(name).filter(is_given)).cloned();
        *secret = written.as_str().map(str::to_owned).or_else(fallback).filter(|text| !text.is_empty());
        if secret.is_some() {
            *written = Value::string(&stand_in(&setting.name));
        }
        held.extend(setting.env.iter().map(|name| (name.clone(), None)));
    }
    for (name, secret) in &mut held {
        match &**name {
            "auth.username" => *secret = auth.username.clone(),
            "auth.password" => *secret = auth.password.clone(),
            _ if manifest.settings.iter().any(|setting| setting.name == *name) => {}
            _ => {
                let variable = variables.get_mut(name).filter(|text| !text.is_empty());
                *secret = variable.map(|text| std::mem::replace(text, stand_in(name)));
            }
        }
        secret.iter().filter(|_| name != "auth.username").for_each(|secret| secrets.hold(secret));
    }
    Ok(held)
}
