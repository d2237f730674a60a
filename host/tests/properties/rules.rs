//! What Terraform demands of a provider's plans and results.

use tfwasm_model::{Attribute, Type, Value};

/// Whether `planned` is a plan that Terraform accepts for the object `config`.
pub fn is_valid_plan(attributes: &[Attribute], prior: &Value, config: &Value, planned: &Value) -> bool {
    if config.is_null() || planned.is_null() {
        return config == planned;
    }
    attributes.iter().enumerate().all(|(index, a)| {
        let (prior, config, planned) = (prior.at(index), config.at(index), planned.at(index));
        let is_kept = a.block.is_none() && planned == prior && !prior.is_null() && !config.is_null();
        match (a.ty.nested(), &a.ty) {
            _ if a.write_only => planned.is_null(),
            _ if planned == config || is_kept => true,
            _ if config.is_null() => a.computed || a.default.is_some(),
            _ if config.is_unknown() || planned.is_unknown() || planned.is_null() => false,
            (None, _) => false,
            (Some(inner), Type::Object(_)) => is_valid_plan(inner, prior, config, planned),
            _ if planned.children().count() != config.children().count() => false,
            // Terraform itself only counts a set's elements. Each should still be some written one's plan.
            (Some(inner), Type::Set(_)) => {
                let fits = |written: &Value, planned| {
                    written.is_unknown() || is_valid_plan(inner, &Value::Null, written, planned)
                };
                config.children().all(|written| planned.children().any(|planned| fits(written, planned)))
                    && planned.children().all(|planned| config.children().any(|written| fits(written, planned)))
            }
            (Some(inner), _) => elements(config).all(|(place, written)| {
                written.is_unknown() || is_valid_plan(inner, place.of(prior), written, place.of(planned))
            }),
        }
    })
}

/// Whether `later` keeps all that `earlier` knew.
pub fn is_compatible(ty: &Type, earlier: &Value, later: &Value) -> bool {
    match (earlier, later, ty) {
        (Value::Unknown, ..) => true,
        (Value::List(ours), Value::List(theirs), Type::Set(element)) => {
            theirs.len() <= ours.len()
                && ours.iter().all(|ours| theirs.iter().any(|theirs| is_compatible(element, ours, theirs)))
                && theirs.iter().all(|theirs| ours.iter().any(|ours| is_compatible(element, ours, theirs)))
        }
        (Value::Object(ours), Value::Object(theirs), Type::Object(attributes)) => {
            attributes.iter().zip(ours).zip(theirs).all(|((a, ours), theirs)| is_compatible(&a.ty, ours, theirs))
        }
        (Value::List(_), Value::List(_), _) | (Value::Map(_), Value::Map(_), _) => {
            earlier.children().count() == later.children().count()
                && elements(earlier)
                    .enumerate()
                    .all(|(index, (place, ours))| is_compatible(ty.item(index).unwrap(), ours, place.of(later)))
        }
        _ => earlier == later,
    }
}

#[derive(Clone, Copy)]
enum Place<'a> {
    Index(usize),
    Key(&'a str),
}

impl Place<'_> {
    fn of(self, collection: &Value) -> &Value {
        match self {
            Place::Index(index) => collection.at(index),
            Place::Key(key) => collection.entry(key),
        }
    }
}

fn elements(collection: &Value) -> Box<dyn Iterator<Item = (Place<'_>, &Value)> + '_> {
    match collection {
        Value::Map(entries) => Box::new(entries.iter().map(|(key, item)| (Place::Key(key), item))),
        _ => Box::new(collection.items().iter().enumerate().map(|(index, item)| (Place::Index(index), item))),
    }
}
