//! A plugin's words and declarations as Markdown.

use std::fmt::Display;

use serde_json::Value as Json;
use tfwasm_call::text::hcl_string;
use tfwasm_model::{Attribute, Bounds, Equal, Type};

use crate::offers::type_name;

/// A description is Markdown, but never HTML: outside code, `<name>` stays text.
pub fn prose(description: &str) -> String {
    let (mut rest, mut written) = (description.trim(), String::new());
    while let Some(start) = rest.find('`') {
        let after = rest[start..].trim_start_matches('`');
        let ticks = &rest[start..rest.len() - after.len()];
        let end = rest.len() - after.len() + after.find(ticks).map_or(0, |close| close + ticks.len());
        written += &(rest[..start].replace('<', "&lt;") + &rest[start..end]);
        rest = &rest[end..];
    }
    written + &rest.replace('<', "&lt;")
}

/// More backticks than any run of them in `text`.
fn ticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

pub fn code(text: &str) -> String {
    let (ticks, gap) = (ticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{gap}{}{gap}{ticks}", text.replace('\n', "\\n"))
}

pub fn fenced(language: &str, text: &str) -> String {
    let ticks = ticks(text, 3);
    format!("{ticks}{language}\n{text}\n{ticks}")
}

fn role(attribute: &Attribute) -> &'static str {
    match attribute {
        Attribute { required: true, .. } => "Required",
        _ if attribute.configurable() => "Optional",
        _ => "Read-Only",
    }
}

pub fn schema(attributes: &[Attribute]) -> String {
    let group = |heading: &str| {
        let items: Vec<_> = attributes.iter().filter(|a| role(a) == heading).map(|a| item(a, None, true)).collect();
        (!items.is_empty()).then(|| format!("\n\n### {heading}\n\n{}", items.join("\n")))
    };
    let groups: String = ["Required", "Optional", "Read-Only"].into_iter().filter_map(group).collect();
    if groups.is_empty() { groups } else { format!("## Schema{groups}") }
}

/// `written` says whether the user writes these values.
pub fn attribute_list(attributes: &[Attribute], written: bool) -> String {
    attributes.iter().map(|attribute| item(attribute, None, written)).collect::<Vec<_>>().join("\n")
}

/// One list item, with the attributes inside it as a list of their own.
fn item(attribute: &Attribute, role_label: Option<&str>, written: bool) -> String {
    let ty = match (attribute.block, &attribute.ty) {
        (None, ty) => type_name(ty),
        (Some(_), Type::Object(_)) => "block".into(),
        (Some(_), ty) => type_name(ty).replace("object", "block"),
    };
    let flags = [(attribute.sensitive, "sensitive"), (attribute.write_only, "write-only")];
    let flags = flags.into_iter().filter(|(set, _)| *set).map(|(_, flag)| flag.to_owned());
    let labels: Vec<_> = [ty].into_iter().chain(role_label.map(str::to_lowercase)).chain(flags).collect();

    let written = written && attribute.configurable();
    let mut words = vec![format!("- `{}` ({})", attribute.name, labels.join(", ")), prose(&attribute.description)];
    words.extend(attribute.deprecated.iter().map(|why| format!("**Deprecated.** {}", prose(why))));
    words.extend(notes(attribute).into_iter().flatten().filter(|_| written));
    words.retain(|word| !word.is_empty());
    let mut text = words.join(" ");
    if let Type::Object(inner) = attribute.ty.innermost() {
        text.extend(inner.iter().map(|inner| format!("\n{}", item(inner, written.then(|| role(inner)), written))));
    }
    text.replace('\n', "\n  ").lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// What the declarations mean for someone who writes the attribute.
fn notes(attribute: &Attribute) -> Vec<Option<String>> {
    let value = |json: &Json| code(&json.as_str().map_or_else(|| json.to_string(), hcl_string));
    let listed = |lead: &str, items: Vec<String>| (!items.is_empty()).then(|| format!("{lead} {}.", items.join(", ")));
    let names = |lead: &str, names: &[String]| listed(lead, names.iter().map(|name| code(name)).collect());
    let others: Vec<_> = attribute.exactly_one_of.iter().filter(|name| **name != attribute.name).cloned().collect();
    let unit = if attribute.ty == Type::String { "characters" } else { "elements" };
    let ignored = attribute.equal.iter().map(|equal| match equal {
        Equal::Case => "letter case",
        Equal::Json => "JSON formatting",
        Equal::Trim => "surrounding white space",
        Equal::Order => "order",
        Equal::Server => "how the server rewrites it",
        Equal::Plugin => "equivalent spellings",
    });
    vec![
        listed("One of", attribute.one_of.iter().map(value).collect()),
        attribute.range.as_ref().and_then(bounds).map(|range| format!("Range: {range}.")),
        attribute.length.as_ref().and_then(bounds).map(|length| format!("Length in {unit}: {length}.")),
        attribute.pattern.as_ref().map(|pattern| format!("Must match {}.", code(pattern))),
        attribute.default.as_ref().map(|default| format!("Defaults to {}.", value(default))),
        attribute.computed.then(|| "Computed if left out.".into()),
        names("If `allow_env` lists it, falls back on", &attribute.env),
        names("Conflicts with", &attribute.conflicts_with),
        names("Requires", &attribute.requires),
        names("Set exactly one of this and", &others),
        listed("Comparison ignores", ignored.map(str::to_owned).collect()),
        attribute.unreturned.then(|| "It is not read back from the API.".into()),
        attribute.replace.then(|| "Changing it replaces the object.".into()),
    ]
}

fn bounds<T: Display>(bounds: &Bounds<T>) -> Option<String> {
    match (&bounds.min, &bounds.max) {
        (Some(min), Some(max)) => Some(format!("{min} to {max}")),
        (Some(min), None) => Some(format!("{min} or more")),
        (None, max) => max.as_ref().map(|max| format!("{max} or less")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plugins_text_stays_within_its_item() {
        let rule = json!({
            "name": "rule", "optional": true, "block": "nested",
            "description": "As `<a>` or <script>, ``<`>`` and ` <b>.\n\n# More",
            "type": {"list": {"object": [
                {"name": "tag", "type": "string", "optional": true, "default": "${x}", "pattern": "^`|<", "sensitive": true},
                {"name": "id", "type": "integer", "computed": true},
            ]}},
        });
        let expected = "\
- `rule` (list(block)) As `<a>` or &lt;script>, ``<`>`` and ` &lt;b>.

  # More
  - `tag` (string, optional, sensitive) Must match `` ^`|< ``. Defaults to `\"$${x}\"`.
  - `id` (integer, read-only)";
        assert_eq!(attribute_list(&[serde_json::from_value(rule).unwrap()], true), expected);
    }
}
