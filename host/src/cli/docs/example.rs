//! The least configuration that uses a type, as HCL that validates.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tfwasm_model::{Attribute, Block, Type};
use tfwasm_openapi::{example_value, hcl_literal};

/// A declared minimum may be any number.
const MAX_REPEATS: usize = 20;

pub struct Example<'a> {
    /// Starts the names of variables.
    name: &'a str,
    /// The plugin has checks of its own, which a made-up text may not pass.
    is_choosy: bool,
    /// With whether each is a secret.
    variables: BTreeMap<String, bool>,
}

pub fn braced(head: &str, lines: Vec<String>) -> Vec<String> {
    if lines.is_empty() {
        return vec![format!("{head} {{}}")];
    }
    let body = lines.into_iter().map(|line| format!("  {line}"));
    [format!("{head} {{")].into_iter().chain(body).chain(["}".into()]).collect()
}

fn least(attribute: &Attribute) -> usize {
    attribute.length.as_ref().and_then(|length| length.min).unwrap_or(0).min(MAX_REPEATS)
}

/// What is required, the first of each choice, and what those require.
fn needed(attributes: &[Attribute]) -> Vec<&Attribute> {
    let is_required = |a: &&Attribute| {
        let is_always_there = a.block == Some(Block::Group) && !needed(a.ty.nested().unwrap_or_default()).is_empty();
        a.required || is_always_there || (a.block.is_some() && least(a) > 0)
    };
    let mut names: Vec<_> = attributes.iter().filter(is_required).map(|attribute| &attribute.name).collect();
    for attribute in attributes.iter().filter(|attribute| !attribute.exactly_one_of.is_empty()) {
        let is_in_choice = |name: &String| *name == attribute.name || attribute.exactly_one_of.contains(name);
        if !names.iter().copied().any(is_in_choice) {
            names.extend(attributes.iter().map(|other| &other.name).find(|name| is_in_choice(name)));
        }
    }
    while let Some(more) =
        attributes.iter().filter(|a| names.contains(&&a.name)).flat_map(|a| &a.requires).find(|it| !names.contains(it))
    {
        names.push(more);
    }
    attributes.iter().filter(|attribute| names.contains(&&attribute.name)).collect()
}

impl<'a> Example<'a> {
    pub fn new(name: &'a str, is_choosy: bool) -> Self {
        Example { name, is_choosy, variables: BTreeMap::new() }
    }

    pub fn body(&mut self, attributes: &[Attribute]) -> Vec<String> {
        let (blocks, plain): (Vec<_>, Vec<_>) = needed(attributes).into_iter().partition(|it| it.block.is_some());
        let width = plain.iter().map(|attribute| attribute.name.len()).max().unwrap_or_default();
        let mut lines: Vec<_> = plain.iter().map(|it| format!("{:width$} = {}", it.name, self.value(it))).collect();
        for block in blocks {
            for number in 1..=least(block).max(1) {
                let label = if matches!(block.ty, Type::Map(_)) { format!(" \"example{number}\"") } else { "".into() };
                // The members of a set must differ.
                let name = format!("{}_{number}", self.name);
                let mut another = Example::new(&name, true);
                let inner = block.ty.nested().unwrap_or_default();
                let body = if number == 1 { self.body(inner) } else { another.body(inner) };
                self.variables.append(&mut another.variables);
                lines.extend(braced(&format!("{}{label}", block.name), body));
            }
        }
        lines
    }

    /// A variable stands for a secret, and for what no usual value suits.
    fn value(&mut self, attribute: &Attribute) -> String {
        let is_secret = attribute.sensitive || attribute.write_only;
        let literal = (!is_secret).then(|| self.literal(attribute)).flatten();
        literal.unwrap_or_else(|| {
            let name = format!("{}_{}", self.name, attribute.name);
            self.variables.insert(name.clone(), is_secret);
            format!("var.{name}")
        })
    }

    fn literal(&mut self, attribute: &Attribute) -> Option<String> {
        let Some(inner) = attribute.ty.nested() else {
            let is_free = attribute.one_of.is_empty() && *attribute.ty.innermost() != Type::Bool;
            let is_guess = self.is_choosy && is_free;
            return example_value(attribute).filter(|_| !is_guess).as_ref().map(hcl_literal);
        };
        if least(attribute) > 1 {
            return None;
        }
        // An object that began with `for` would be read as a loop.
        let key = |name: &String| if name == "for" { json!(name).to_string() } else { name.clone() };
        let members: Vec<_> =
            needed(inner).iter().map(|it| format!("{} = {}", key(&it.name), self.value(it))).collect();
        let object = if members.is_empty() { "{}".into() } else { format!("{{ {} }}", members.join(", ")) };
        Some(match attribute.ty {
            Type::Object(_) => object,
            Type::Map(_) => format!("{{ example = {object} }}"),
            _ => format!("[{object}]"),
        })
    }

    /// The block, and then the variables that it uses.
    pub fn finish(self, block: Vec<String>) -> String {
        let declared = self.variables.iter().map(|(name, is_secret)| {
            braced(&format!("variable \"{name}\""), is_secret.then(|| "sensitive = true".into()).into_iter().collect())
        });
        [block].into_iter().chain(declared).map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
    }
}

/// A part of a key, for an `import` block.
pub fn key_part(part: &Attribute) -> String {
    let placeholder = || Json::from(format!("<{}>", part.name));
    hcl_literal(&example_value(part).filter(|_| part.ty != Type::String).unwrap_or_else(placeholder))
}
