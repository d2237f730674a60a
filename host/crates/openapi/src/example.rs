//! An example of each resource, in a file of its own.
//!
//! An example names no object that it did not make: a parent is another example, and any other id is
//! a variable with no default.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::{
    document::members,
    infer::access::Scheme,
    model::{Field, Shape, is_simple},
    resource::Resource,
    sample,
};

/// Attributes that take any text, and so can show an update.
const FREE_TEXT: &[&str] = &["description", "comment", "notes", "title", "display_name", "body", "value"];

/// Variables that `main.tf` has, or that Terraform does not allow.
const RESERVED: &[&str] = &[
    "endpoint",
    "updated",
    "source",
    "version",
    "providers",
    "count",
    "for_each",
    "lifecycle",
    "depends_on",
    "locals",
];

pub struct Setting<'a> {
    pub plugin: &'a str,
    pub address: &'a str,
    /// See [`crate::infer::access::base`].
    pub base: &'a str,
    pub scheme: &'a Scheme,
}

/// Each file's name and text.
pub fn files(setting: &Setting<'_>, resources: &[Resource]) -> Vec<(String, String)> {
    let parents: BTreeMap<_, _> = resources.iter().map(|resource| (resource.route.outline(), resource)).collect();
    let mut uses = BTreeMap::<String, (bool, Vec<usize>)>::new();
    let mut files = Vec::new();
    for (index, resource) in resources.iter().enumerate() {
        let name = &resource.declared.name;
        let mut writer = Writer { plugin: setting.plugin, resource, parents: &parents, variables: BTreeMap::new() };
        let body = writer.object(resource.fields(), 0);
        for (variable, is_secret) in writer.variables {
            uses.entry(variable).or_insert((is_secret, Vec::new())).1.push(index);
        }
        // Terraform takes `override.tf` for a patch to the other files.
        let ending = if name == "main" || name.ends_with("override") { "_resource" } else { "" };
        files.push((
            format!("{name}{ending}.tf"),
            format!("resource \"wasm_{}_{name}\" \"example\" {body}\n", setting.plugin),
        ));
    }
    let mut main = main(setting);
    for (name, (is_secret, users)) in uses {
        let file = if let [only] = users[..] { &mut files[only].1 } else { &mut main };
        *file += &variable(&name, is_secret);
    }
    files.push(("main.tf".into(), main));
    files.push(("update.tfvars".into(), "# `tfwasm test` applies this as an update.\nupdated = true\n".into()));
    files
}

fn variable(name: &str, is_secret: bool) -> String {
    format!("\nvariable \"{name}\" {{{}}}\n", if is_secret { "\n  sensitive = true\n" } else { "" })
}

/// An HCL string literal that holds exactly `text`, which has no control characters.
fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

pub fn endpoint_like(base: &str) -> String {
    if base.contains("://") { base.into() } else { format!("https://api.example.com{base}") }
}

fn main(Setting { plugin, address, base, scheme }: &Setting<'_>) -> String {
    let token = format!("{}_TOKEN", plugin.to_uppercase());
    let advice = match scheme {
        Scheme::Basic => "Add auth { username = …, password = … }".into(),
        Scheme::ClientCredentials(_) => format!("Set {token}, or add auth {{ oauth2 {{ … }} }}"),
        _ => format!("If the API needs a token, set {token}"),
    };
    let description = quoted(&format!("The API's base URL, such as {}", endpoint_like(base)));
    format!(include_str!("main.tf.in"), address = address, description = description, advice = advice, plugin = plugin)
}

struct Writer<'a> {
    plugin: &'a str,
    resource: &'a Resource,
    parents: &'a BTreeMap<String, &'a Resource>,
    /// With whether each is a secret.
    variables: BTreeMap<String, bool>,
}

impl Writer<'_> {
    fn object(&mut self, fields: &[Field], depth: usize) -> String {
        let settable = || fields.iter().filter(|field| field.extra.attribute.configurable());
        let is_free_text = |field: &&Field| {
            let takes = |text: &str| sample::is_valid(field, &text.into());
            let is_plain = field.shape == Shape::String && field.extra.format.is_empty() && field.parameter.is_none();
            depth == 0
                && is_plain
                && field.in_update
                && !field.extra.attribute.replace
                && takes("Changed")
                && takes("Example")
        };
        let changing = FREE_TEXT.iter().find_map(|name| settable().filter(is_free_text).find(|own| own.name == *name));
        let variant = settable().find(|field| field.variant.is_some());
        // Many documents do not say that a name is needed.
        let is_wanted = |field: &&Field| {
            let is_chosen = [changing, variant].into_iter().flatten().any(|chosen| chosen.name == field.name);
            field.extra.attribute.required || is_chosen || (depth == 0 && field.name == "name" && field.in_create)
        };
        let mut lines = Vec::new();
        for field in settable().filter(is_wanted) {
            let value = match changing.is_some_and(|changing| changing.name == field.name) {
                true => "var.updated ? \"Changed\" : \"Example\"".into(),
                false => self.value(field, depth),
            };
            lines.push((&*field.name, value));
        }
        braced(&lines, depth)
    }

    fn value(&mut self, field: &Field, depth: usize) -> String {
        if let Some(reference) = self.parent(field) {
            return reference;
        }
        let (attribute, inner) = (&field.extra.attribute, field.shape.fields());
        let count = attribute.length.as_ref().map_or(1, |length| length.min.unwrap_or(1).min(length.max.unwrap_or(9)));
        let is_id = ["id", "ids", "uuid"].iter().any(|id| field.name.rsplit('_').next() == Some(id))
            && attribute.one_of.is_empty();
        let is_secret = attribute.sensitive;
        let known = match &field.shape {
            _ if field.extra.parent.is_some() || (is_id && inner.is_empty()) || is_secret => None,
            // An id in the create's own path may well be that of something else, such as a user to follow.
            _ if field.parameter.is_some() && field.receive.is_none() => None,
            Shape::Object(_) => Some(self.object(inner, depth + 1)),
            Shape::List(_) if count == 1 && !inner.is_empty() => Some(format!("[{}]", self.object(inner, depth + 1))),
            Shape::Map(_) if count == 1 && !inner.is_empty() => {
                Some(braced(&[("example", self.object(inner, depth + 2))], depth + 1))
            }
            _ if !inner.is_empty() => None,
            Shape::Json => Some("jsonencode({})".into()),
            _ => sample::of(field).map(|first| match sample::second(field, &first) {
                Some(second) if field.in_update && !attribute.replace => {
                    format!("var.updated ? {} : {}", literal(&second), literal(&first))
                }
                _ => literal(&first),
            }),
        };
        known.unwrap_or_else(|| {
            let is_shared =
                field.extra.parent.is_some() && is_simple(&field.shape) && !RESERVED.contains(&&*field.name);
            let name =
                if is_shared { field.name.clone() } else { format!("{}_{}", self.resource.declared.name, field.name) };
            self.variables.insert(name.clone(), is_secret);
            format!("var.{name}")
        })
    }

    /// The attribute of another example that a parent's parameter takes.
    fn parent(&self, field: &Field) -> Option<String> {
        let outline = field.extra.parent.as_ref()?;
        let position = outline.matches("{}").count() - 1;
        let prefixes = self.resource.route.prefixes().into_iter().skip(position).map(|prefix| prefix.outline());
        let above = prefixes.filter(|other| other.starts_with(outline.trim_end_matches('#')));
        let mut found = [outline.clone()].into_iter().chain(above).filter_map(|outline| self.parents.get(&outline));
        let is_above = |parent: &&&Resource| {
            parent.route.parameters().len()
                < self.resource.fields().iter().filter(|own| own.parameter.is_some()).count()
        };
        let parent = found.find(is_above).filter(|parent| parent.declared.name != self.resource.declared.name)?;
        let key =
            parent.fields().get(position).filter(|key| key.shape == field.shape || field.shape == Shape::String)?;
        Some(format!("wasm_{}_{}.example.{}", self.plugin, parent.declared.name, key.name))
    }
}

/// Lays out lines as `terraform fmt` does, with those of one line first so that they align.
fn braced(lines: &[(&str, String)], depth: usize) -> String {
    if lines.is_empty() {
        return "{}".into();
    }
    let (short, long): (Vec<_>, Vec<_>) = lines.iter().partition(|(_, value)| !value.contains('\n'));
    let (indent, width) = ("  ".repeat(depth), short.iter().map(|(name, _)| name.len()).max().unwrap_or(0));
    // An object that began with this word would be read as a loop.
    let key = |name: &str| if name == "for" && depth > 0 { quoted(name) } else { name.to_owned() };
    let short = short.iter().map(|(name, value)| format!("{indent}  {:width$} = {value}\n", key(name)));
    let long = long.iter().map(|(name, value)| format!("{indent}  {} = {value}\n", key(name)));
    format!("{{\n{}{indent}}}", short.chain(long).collect::<String>())
}

/// On one line.
pub fn literal(value: &Json) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Json::String(text) => quoted(text),
        Json::Array(items) => format!("[{}]", joined(items.iter().map(literal).collect())),
        Json::Object(_) => {
            format!(
                "{{ {} }}",
                joined(members(value).map(|(key, item)| format!("{} = {}", quoted(key), literal(item))).collect())
            )
        }
        other => other.to_string(),
    }
}
