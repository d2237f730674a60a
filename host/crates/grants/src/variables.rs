//! The environment variables that a plugin is given, and the settings that fall back on them.

use std::collections::BTreeMap;

use tfwasm_call::{Needs, Secrets};
use tfwasm_model::{Attribute, Manifest, Type, Value, credentials::is_stand_in, with_defaults};
use wildmatch::WildMatch;

use crate::Surroundings;

/// What the host reads on a plugin's behalf, after the plugin's name in capitals.
const HOST_HELD: [&str; 4] = ["_TOKEN", "_USERNAME", "_PASSWORD", "_ENDPOINT"];

/// A variable is a secret if a word of its name ends so, as in `PGPASSWORD`.
const SECRET_WORDS: [&str; 7] = ["TOKEN", "SECRET", "PASS", "PASSWD", "PASSWORD", "PASSPHRASE", "KEY"];

pub fn matches(glob: &str, name: &str) -> bool {
    WildMatch::new(glob).matches(name)
}

/// The variables that `allow_env` opens. Those that the host holds for a plugin must be named in
/// full, so that no glob hands one over by accident.
pub fn granted(allow_env: &[String], plugin: &str, around: &Surroundings) -> BTreeMap<String, String> {
    let is_held = |name: &str| {
        let owner = HOST_HELD.iter().find_map(|suffix| name.strip_suffix(suffix)).map(str::to_lowercase);
        let own_endpoint = name.ends_with("_ENDPOINT") && owner.as_deref() == Some(plugin);
        owner.is_some_and(|owner| around.plugin_names.contains(&owner)) && !own_endpoint
    };
    let is_open = |name: &str| allow_env.iter().any(|glob| glob == name || (matches(glob, name) && !is_held(name)));
    let open = around.variables.iter().filter(|(name, _)| is_open(name));
    open.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub fn is_secret(name: &str) -> bool {
    name.to_uppercase().split('_').any(|word| SECRET_WORDS.iter().any(|secret| word.ends_with(secret)))
}

/// A plugin's own settings as JSON, or what is wrong with them and what would mend it.
pub type Settings = Result<String, (String, Box<Needs>)>;

pub fn settings(
    manifest: &Manifest,
    written: &[Value],
    granted: &BTreeMap<String, String>,
    secrets: &Secrets,
) -> Settings {
    let mut needs = Box::<Needs>::default();
    let mut fields = Vec::new();
    for (setting, written) in manifest.settings.iter().zip(written) {
        let fallback =
            setting.env.iter().find_map(|name| Some((name, granted.get(name).filter(|text| !text.is_empty())?)));
        fields.push(match (written, fallback) {
            (Value::Null, Some((name, text))) => Value::parse(text, &setting.ty).ok_or_else(|| {
                (
                    format!("the variable {name} must hold {}, for the setting {}", setting.ty.noun(), setting.name),
                    Box::default(),
                )
            })?,
            (Value::Null, None) if setting.required => {
                needs.settings.insert(setting.name.clone());
                Value::Null
            }
            (Value::Null, None) => Value::absent(setting),
            (written, _) => written.clone(),
        });
    }
    let declared = |(setting, field): (&Attribute, &Value)| match field.as_str().is_some_and(is_stand_in) {
        // The plugin could learn the secret from which rules it breaks.
        true => Attribute { one_of: Vec::new(), pattern: None, length: None, ..setting.clone() },
        false => setting.clone(),
    };
    let ty = Type::Object(manifest.settings.iter().zip(&fields).map(declared).collect());
    let settings = with_defaults(&Value::Object(fields), &ty);
    secrets.conceal_settings(&settings, &ty);
    let problems: Vec<_> =
        tfwasm_model::validate(&settings, &ty).iter().map(|problem| format!("the setting {problem}")).collect();
    if problems.is_empty() { Ok(settings.to_json(&ty)) } else { Err((problems.join("; "), needs)) }
}
