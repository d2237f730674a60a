//! Refuses a manifest that Terraform could not use, or whose declarations contradict each other.

use std::collections::HashSet;

use crate::{
    Attribute, Block, Equal, Function, Hmac, Hook, MAX_DEPTH, Manifest, Number, Resource, Shape, Type, Undeclared,
    Value,
    credentials::{AUTH_STAND_INS, is_plain_name},
    validate::validate_one,
};

const RESERVED_PLUGIN_NAMES: &[&str] =
    &["tf", "tfwasm", "wasm", "terraform", "alias", "version", "source", "count", "lifecycle", "locals", "dynamic"];
const RESERVED_SETTINGS: &[&str] = &[
    "endpoint",
    "auth",
    "http",
    "sandbox",
    "alias",
    "version",
    "source",
    "count",
    "lifecycle",
    "locals",
    "dynamic",
    "depends_on",
    "for_each",
];
const META_ARGUMENTS: &[&str] =
    &["connection", "count", "depends_on", "for_each", "lifecycle", "provider", "provisioner"];

/// Where attributes are declared, which decides what they may declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Settings,
    Resource,
    /// A data source or an ephemeral resource. These may share a resource's attributes, whose
    /// planning declarations then have no effect.
    Reading,
    /// An action or the filters of a list.
    Input,
}

type Checked = Result<(), String>;

fn ensure(holds: bool, message: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(message.into()) }
}

fn is_name(name: &str, extra: impl Fn(char) -> bool) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || extra(c))
}

/// Checks the name that a plugin gives itself.
pub fn check_plugin_name(name: &str) -> Checked {
    ensure(
        is_name(name, |_| false),
        format!("the plugin name {name:?} must be lower-case letters and digits, starting with a letter"),
    )?;
    ensure(!RESERVED_PLUGIN_NAMES.contains(&name), format!("the plugin name {name:?} is reserved; choose another"))
}

fn check_name(name: &str) -> Checked {
    ensure(
        is_name(name, |c| c == '_'),
        "the name must be lower-case letters, digits and underscores, starting with a letter",
    )
}

/// Checks each item under its name, which must be unique.
fn check_all<T>(noun: &str, items: &[T], name: impl Fn(&T) -> &str, check: impl Fn(&T) -> Checked) -> Checked {
    let mut seen = HashSet::new();
    items.iter().try_for_each(|item| {
        let name = name(item);
        let checked = ensure(seen.insert(name), "it is declared twice").and_then(|()| check(item));
        checked.map_err(|cause| format!("{noun} {name:?}: {cause}"))
    })
}

impl Manifest {
    /// Finds the first mistake. One bad schema would disable the whole provider.
    pub fn check(&self) -> Checked {
        check_plugin_name(&self.name)?;
        ensure(!self.version.is_empty(), "the manifest needs a version")?;
        let endpoint = self.endpoint_name();
        check_name(endpoint).map_err(|cause| format!("endpoint: {cause}"))?;
        ensure(endpoint == "endpoint" || !RESERVED_SETTINGS.contains(&endpoint), "endpoint: that name is reserved")?;
        check_root(&self.settings, Place::Settings, &[RESERVED_SETTINGS, &[endpoint]].concat())
            .map_err(|cause| format!("settings: {cause}"))?;
        let token = self.token.clone().unwrap_or_default();
        ensure(token.header.is_none() || token.query.is_none(), "token: `header` and `query` do not go together")?;
        self.hmac.iter().try_for_each(Hmac::check).map_err(|cause| format!("hmac: {cause}"))?;
        check_all("resource", &self.resources, |r| &r.name, check_resource)?;
        check_all("data source", &self.data_sources, |s| &s.name, |s| check_shape(s, Place::Reading))?;
        check_all("ephemeral resource", &self.ephemeral_resources, |s| &s.name, |s| check_shape(s, Place::Reading))?;
        check_all("action", &self.actions, |s| &s.name, |s| check_shape(s, Place::Input))?;
        check_all("function", &self.functions, |f| &f.name, check_function)?;
        self.stand_ins.iter().try_for_each(|name| self.check_stand_in(name))
    }

    /// Checks a name in `stand_ins`, the manifest's or the user's.
    pub fn check_stand_in(&self, name: &str) -> Checked {
        ensure(self.login, "`stand_ins` are for a login step, and the plugin has none")?;
        let is_setting = self.settings.iter().any(|setting| setting.name == name && setting.ty == Type::String);
        let is_variable = is_plain_name(name) && name.starts_with(|c: char| c.is_ascii_uppercase());
        ensure(
            is_setting || is_variable || AUTH_STAND_INS.contains(&name),
            format!(
                "{name:?} in `stand_ins` is not a string setting, a variable in capitals, or one of {}",
                AUTH_STAND_INS.join(", ")
            ),
        )
    }
}

fn check_resource(resource: &Resource) -> Checked {
    check_name(&resource.name)?;
    check_root(&resource.attributes, Place::Resource, &[META_ARGUMENTS, &["timeouts"]].concat())?;
    ensure(i64::try_from(resource.version).is_ok(), "the schema version is too large")?;
    let timeouts = &resource.timeouts;
    for timeout in [&timeouts.create, &timeouts.read, &timeouts.update, &timeouts.delete].into_iter().flatten() {
        ensure(
            humantime::parse_duration(timeout).is_ok(),
            format!("the timeout {timeout:?} is not a duration such as \"1h30m\""),
        )?;
    }
    ensure(
        resource.appears_within.as_ref().is_none_or(|span| humantime::parse_duration(span).is_ok()),
        "`appears_within` is not a duration such as \"30s\"",
    )?;
    let is_header =
        |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure(resource.idempotency_header.as_ref().is_none_or(is_header), "`idempotency_header` is not a header's name")?;
    let key = resource.key();
    let is_chosen = !key.is_empty() && key.iter().all(|&index| resource.attributes[index].configurable());
    ensure(
        !resource.attributes.iter().any(|a| a.unique) || is_chosen || resource.list.is_some(),
        "to look an object up by its `unique` attributes, the resource needs a list, or a key that the user chooses",
    )?;
    let needs_key = resource.list.is_some() || resource.hooks.contains(&Hook::Import);
    ensure(!needs_key || !resource.key().is_empty(), "listing and importing need a `key` attribute, or an `id`")?;
    let filters = resource.list.as_ref().map_or(&[][..], |list| &list.attributes);
    check_root(filters, Place::Input, &[]).map_err(|cause| format!("list: {cause}"))
}

fn check_shape(shape: &Shape, place: Place) -> Checked {
    check_name(&shape.name)?;
    ensure(shape.hooks.iter().all(|hook| *hook == Hook::Validate), "only a resource has hooks other than `validate`")?;
    check_root(&shape.attributes, place, if place == Place::Input { &[] } else { META_ARGUMENTS })
}

fn check_function(function: &Function) -> Checked {
    check_name(&function.name)?;
    let parameters: Vec<_> = function.parameters.iter().chain(&function.variadic).collect();
    check_all("parameter", &parameters, |p| &p.name, |p| check_name(&p.name).and_then(|()| check_type(&p.ty, 1)))?;
    check_type(&function.returns, 1).map_err(|cause| format!("result: {cause}"))
}

fn check_root(attributes: &[Attribute], place: Place, reserved: &[&str]) -> Checked {
    check_all(
        "attribute",
        attributes,
        |a| &a.name,
        |attribute| {
            ensure(!reserved.contains(&&*attribute.name), "Terraform or tfwasm reserves that name; choose another")?;
            check_type(&attribute.ty, 1)
        },
    )?;
    check_object(attributes, place, Within::default())
}

fn check_type(ty: &Type, depth: usize) -> Checked {
    ensure(depth <= MAX_DEPTH, format!("the type nests deeper than {MAX_DEPTH} levels"))?;
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => {
            ensure(
                !element.has_dynamic(),
                "the elements of a list, set or map share one type, so none can be dynamic; make the whole attribute dynamic",
            )?;
            check_type(element, depth + 1)
        }
        Type::Tuple(types) => types.iter().try_for_each(|ty| check_type(ty, depth + 1)),
        Type::Object(attributes) => check_all(
            "attribute",
            attributes,
            |a| &a.name,
            |a| check_name(&a.name).and_then(|()| check_type(&a.ty, depth + 1)),
        ),
        _ => Ok(()),
    }
}

/// What encloses an attribute.
#[derive(Clone, Copy, Default)]
struct Within {
    object: bool,
    attribute: bool,
    set: bool,
    computed: bool,
}

fn check_object(attributes: &[Attribute], place: Place, within: Within) -> Checked {
    check_all(
        "attribute",
        attributes,
        |a| &a.name,
        |attribute| {
            check_attribute(attribute)?;
            check_against_type(attribute)?;
            check_position(attribute, place, within)?;
            for name in
                [&attribute.conflicts_with, &attribute.requires, &attribute.exactly_one_of].into_iter().flatten()
            {
                ensure(
                    attributes.iter().any(|a| a.name == *name),
                    format!("it refers to {name:?}, which is not declared beside it"),
                )?;
            }
            let Some(nested) = attribute.ty.nested() else { return check_plain(attribute) };
            let inner = Within {
                object: true,
                attribute: within.attribute || attribute.block.is_none(),
                set: within.set || matches!(attribute.ty, Type::Set(_)),
                computed: within.computed || attribute.computed || attribute.default.is_some(),
            };
            ensure(
                !attribute.write_only || !attribute.ty.any_attribute(&|a| a.computed || a.default.is_some()),
                "nothing inside a write-only attribute can be computed or have a default",
            )?;
            ensure(attribute.block.is_some() || !nested.is_empty(), "an object needs at least one attribute")?;
            check_object(nested, place, inner)
        },
    )
}

/// Checks the declarations that can be judged without knowing the type or the surroundings.
pub fn check_attribute(attribute: &Attribute) -> Checked {
    let a = attribute;
    check_name(&a.name)?;
    ensure(
        a.required || a.optional || a.computed || a.block.is_some(),
        "it must be `required`, `optional` or `computed`",
    )?;
    let has_default = a.default.is_some();
    let contradictions = [
        (a.required && a.optional, "`required` and `optional`"),
        (a.required && a.computed, "`required` and `computed`"),
        (a.required && has_default, "`required` and `default`"),
        (a.computed && has_default, "`computed` and `default`"),
        (a.write_only && a.computed, "`write_only` and `computed`"),
        (a.write_only && has_default, "`write_only` and `default`"),
        (a.write_only && a.replace, "`write_only` and `replace`"),
        (a.write_only && a.key, "`write_only` and `key`"),
        (a.write_only && a.unique, "`write_only` and `unique`"),
        (a.unreturned && a.unique, "`unreturned` and `unique`"),
        (a.sensitive && a.key, "`sensitive` and `key`"),
        (a.block.is_some() && a.computed, "`block` and `computed`"),
        (a.block.is_some() && has_default, "`block` and `default`"),
        (a.block.is_some() && a.sensitive, "`block` and `sensitive`"),
        (a.block.is_some() && a.write_only, "`block` and `write_only`"),
    ];
    if let Some((_, pair)) = contradictions.iter().find(|(holds, _)| *holds) {
        return Err(format!("{pair} do not go together"));
    }
    ensure(a.stable.is_none() || a.computed, "`stable` applies only to a computed attribute")?;
    ensure(!a.replace || a.configurable(), "`replace` applies only to an attribute that the user can set")?;
    ensure(!a.unique || a.configurable(), "`unique` applies only to an attribute that the user can set")?;
    if let Some(pattern) = &a.pattern {
        regex_lite::Regex::new(pattern).map_err(|cause| format!("the pattern is not a regular expression: {cause}"))?;
    }
    if let Some(range) = &a.range {
        let exact =
            |bound: &Option<serde_json::Number>| bound.as_ref().map(|b| b.as_str().parse::<Number>()).transpose();
        ensure(exact(&range.min)?.zip(exact(&range.max)?).is_none_or(|(min, max)| min <= max), "the range is empty")?;
    }
    let length = a.length.as_ref().and_then(|length| length.min.zip(length.max));
    ensure(length.is_none_or(|(min, max)| min <= max), "the length's minimum exceeds its maximum")
}

fn check_against_type(a: &Attribute) -> Checked {
    let leaf = a.ty.innermost();
    let textual =
        a.pattern.is_some() || a.equal.iter().any(|rule| matches!(rule, Equal::Case | Equal::Json | Equal::Trim));
    ensure(
        !textual || *leaf == Type::String,
        "`pattern` and the equal spellings case, json and trim apply to strings",
    )?;
    ensure(a.range.is_none() || matches!(leaf, Type::Number | Type::Integer), "`range` applies to numbers")?;
    ensure(
        a.length.is_none() || a.ty == Type::String || a.ty.element().is_some(),
        "`length` applies to a string, list, set or map",
    )?;
    ensure(
        !a.equal.contains(&Equal::Order) || matches!(a.ty, Type::List(_)),
        "the equal spelling order applies to a list",
    )?;
    ensure(
        !a.equal.contains(&Equal::Plugin) || a.ty.nested().is_none(),
        "declare the plugin's own equality on the attributes inside the object",
    )?;
    ensure(
        !a.equal.contains(&Equal::Server) || a.ty.nested().is_none(),
        "declare the equal spelling server on the attributes inside the object",
    )?;
    ensure(!a.key || a.can_be_key(), "a `key` must be a string, number or bool")?;
    ensure(
        a.block.is_none() || a.ty.nested().is_some(),
        "a `block` holds an object, or a list, set or map of objects",
    )?;
    ensure(
        a.block != Some(Block::Group) || (a.ty.element().is_none() && !a.required),
        "a group block holds one object and is optional",
    )?;
    let is_set = |a: &Attribute| matches!(a.ty, Type::Set(_));
    ensure(
        !a.write_only || !(is_set(a) || a.ty.any_attribute(&is_set)),
        "Terraform allows no write-only set; use a list",
    )?;
    for choice in &a.one_of {
        let fits = leaf.is_primitive() && Value::from_json(choice, leaf, Undeclared::Refuse).is_ok();
        ensure(fits, format!("the choice {choice} does not fit the attribute's type"))?;
    }
    let Some(default) = &a.default else { return Ok(()) };
    let problem = match Value::from_json(default, &a.ty, Undeclared::Refuse) {
        Ok(value) => validate_one(a, &value).into_iter().next(),
        Err(problem) => Some(problem),
    };
    problem.map_or(Ok(()), |problem| Err(format!("the default is wrong: {problem}")))
}

fn check_position(a: &Attribute, place: Place, within: Within) -> Checked {
    ensure(!a.key || !within.object, "a `key` must be at the top level")?;
    ensure(!a.unique || !within.object, "a `unique` attribute must be at the top level")?;
    ensure(
        a.block.is_none() || !within.attribute,
        "a `block` cannot be inside an attribute; make the outer one a block too",
    )?;
    ensure(a.block.is_none() || a.name != "dynamic", "Terraform reserves that name for a block")?;
    ensure(
        !a.write_only || !(within.set || within.computed),
        "a write-only attribute cannot be inside a set, or inside a computed or defaulted attribute",
    )?;
    ensure(!a.computed || matches!(place, Place::Resource | Place::Reading), "nothing can be `computed` here")?;
    let plain_setting = place == Place::Settings && !within.object && a.ty.is_primitive();
    ensure(a.env.is_empty() || plain_setting, "`env` applies to a top-level setting that is a string, number or bool")
}

/// Terraform sees an object in a tuple or in a collection of collections as a bare type.
fn check_plain(attribute: &Attribute) -> Checked {
    let declares = |a: &Attribute| {
        let planned = a.computed || a.default.is_some() || a.replace || a.unreturned;
        a.block.is_some()
            || a.write_only
            || (a.sensitive && !attribute.sensitive)
            || (planned && attribute.configurable())
    };
    ensure(
        !attribute.ty.any_attribute(&declares),
        "an object in a tuple or in a collection of collections takes only types and validators; declare the rest on this attribute",
    )
}
