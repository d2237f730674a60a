//! Checks a configuration against its attributes' validators. Unknown values wait.

use std::{collections::HashMap, fmt::Display};

use regex_lite::Regex;

use crate::{Attribute, Bounds, Number, Path, Problem, Step, Type, Undeclared, Value, path::within};

/// Returns all that is wrong with `config`. No message quotes the value, which may be a secret.
pub fn validate(config: &Value, ty: &Type) -> Vec<Problem> {
    let mut problems = Vec::new();
    Validator::default().value(None, config, ty, &mut problems);
    problems
}

/// Checks one value against one attribute's own validators.
pub(crate) fn validate_one(attribute: &Attribute, value: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    Validator::default().attribute(attribute, value, &mut problems);
    problems
}

#[derive(Default)]
struct Validator<'a> {
    patterns: HashMap<&'a str, Option<Regex>>,
}

impl<'a> Validator<'a> {
    fn attribute(&mut self, attribute: &'a Attribute, value: &Value, problems: &mut Vec<Problem>) {
        let measured = match value {
            Value::String(text) if attribute.length.is_some() => Some((text.chars().count(), "characters")),
            // Unknown elements of a set may turn out equal.
            Value::List(items) if !matches!(attribute.ty, Type::Set(_)) || value.is_known() => {
                Some((items.len(), "elements"))
            }
            Value::Map(entries) => Some((entries.len(), "elements")),
            _ => None,
        };
        if let (Some(bounds), Some((length, unit))) = (&attribute.length, measured)
            && let Some(expected) = outside(&length, bounds)
        {
            problems.push(Problem::new(Path::default(), format!("must have {expected} {unit}, but has {length}")));
        }
        self.value(Some(attribute), value, &attribute.ty, problems);
    }

    fn value(&mut self, owner: Option<&'a Attribute>, value: &Value, ty: &'a Type, problems: &mut Vec<Problem>) {
        match (value, ty) {
            (Value::Null | Value::Unknown | Value::Dynamic(_), _) => {}
            (Value::Object(fields), Type::Object(attributes)) => self.object(attributes, fields, problems),
            (Value::Map(entries), Type::Map(element)) => {
                for (key, item) in entries {
                    within(problems, || Step::Key(key.clone()), |problems| self.value(owner, item, element, problems));
                }
            }
            (Value::List(items), _) => {
                for (index, item) in items.iter().enumerate() {
                    let ty = ty.item(index).unwrap_or(&Type::Dynamic);
                    within(problems, || Step::Index(index), |problems| self.value(owner, item, ty, problems));
                }
            }
            (Value::Number(number), Type::Integer) if !number.is_integer() => {
                problems.push(Problem::new(Path::default(), "must be a whole number"));
            }
            _ => {
                let message = owner.and_then(|owner| self.primitive(owner, value, ty));
                problems.extend(message.map(|message| Problem::new(Path::default(), message)));
            }
        }
    }

    fn primitive(&mut self, attribute: &'a Attribute, value: &Value, ty: &Type) -> Option<String> {
        let is_choice = |choice| Value::from_json(choice, ty, Undeclared::Refuse).as_ref() == Ok(value);
        if !attribute.one_of.is_empty() && !attribute.one_of.iter().any(is_choice) {
            let choices: Vec<_> = attribute.one_of.iter().map(ToString::to_string).collect();
            return Some(format!("must be one of {}", choices.join(", ")));
        }
        match (value, &attribute.range, &attribute.pattern) {
            (Value::Number(number), Some(range), _) => {
                let exact = |bound: &Option<serde_json::Number>| bound.as_ref()?.as_str().parse::<Number>().ok();
                let expected = outside(number, &Bounds { min: exact(&range.min), max: exact(&range.max) })?;
                Some(format!("must be {expected}"))
            }
            (Value::String(text), _, Some(pattern)) => {
                let regex = self.patterns.entry(pattern).or_insert_with(|| Regex::new(pattern).ok()).as_ref()?;
                (!regex.is_match(text)).then(|| format!("must match the pattern {pattern}"))
            }
            _ => None,
        }
    }

    fn object(&mut self, attributes: &'a [Attribute], fields: &[Value], problems: &mut Vec<Problem>) {
        let mut groups_seen = Vec::new();
        for (attribute, field) in attributes.iter().zip(fields) {
            within(
                problems,
                || Step::Attribute(attribute.name.clone()),
                |problems| {
                    self.attribute(attribute, field, problems);
                    let messages = relations(attribute, field, attributes, fields, &mut groups_seen);
                    problems.extend(messages.into_iter().map(|message| Problem::new(Path::default(), message)));
                },
            );
        }
    }
}

/// Whether the user wrote the attribute, or none while that is unknown.
fn is_set(attribute: &Attribute, value: &Value) -> Option<bool> {
    (!value.is_unknown()).then(|| !value.is_null() && (attribute.block.is_none() || *value != Value::absent(attribute)))
}

/// The rules that tie an attribute to those beside it.
fn relations<'a>(
    attribute: &'a Attribute,
    value: &Value,
    attributes: &[Attribute],
    fields: &[Value],
    groups_seen: &mut Vec<Vec<&'a str>>,
) -> Vec<String> {
    let sibling = |name: &str| {
        let index = attributes.iter().position(|a| a.name == name)?;
        is_set(&attributes[index], &fields[index])
    };
    let mut messages = Vec::new();
    if attribute.required && is_set(attribute, value) == Some(false) && (value.is_null() || attribute.block.is_some()) {
        messages.push("is required".to_owned());
    }
    let has_rules = !attribute.conflicts_with.is_empty() || !attribute.requires.is_empty();
    if has_rules && is_set(attribute, value) == Some(true) {
        let conflicts = attribute.conflicts_with.iter().filter(|name| sibling(name) == Some(true));
        messages.extend(conflicts.map(|name| format!("cannot be set together with {name}; remove one of them")));
        let missing = attribute.requires.iter().filter(|name| sibling(name) == Some(false));
        messages.extend(missing.map(|name| format!("needs {name} to be set too")));
    }
    if !attribute.exactly_one_of.is_empty() {
        let mut group: Vec<&str> =
            attribute.exactly_one_of.iter().chain([&attribute.name]).map(|name| &**name).collect();
        group.sort_unstable();
        group.dedup();
        let count = |state| group.iter().filter(|name| sibling(name) == state).count();
        let set = count(Some(true));
        if (set > 1 || set + count(None) == 0) && !groups_seen.contains(&group) {
            messages.push(format!("is one of {}, of which exactly one must be set, but {set} are", group.join(", ")));
            groups_seen.push(group);
        }
    }
    messages
}

/// Words for the bounds, if `value` lies outside them.
fn outside<T: Ord + Display>(value: &T, bounds: &Bounds<T>) -> Option<String> {
    match (&bounds.min, &bounds.max) {
        (Some(min), Some(max)) if value < min || value > max => Some(format!("from {min} to {max}")),
        (Some(min), None) if value < min => Some(format!("at least {min}")),
        (None, Some(max)) if value > max => Some(format!("at most {max}")),
        _ => None,
    }
}
