//! What an item of a list must be able to show, to stand for its object's read.

use std::collections::BTreeSet;

use tfwasm_description::{Field, Shape, is_zero};
use tfwasm_engine::fields;
use tfwasm_sdk::{Json, serde_json};

/// Where a reply holds these attributes, and those inside their stored values. A sparse list is
/// trusted to show those that are unset.
pub fn of(all: &[Field], stored: &Json, is_sparse: bool) -> BTreeSet<String> {
    let mut search = Search {
        is_sparse,
        places: BTreeSet::new(),
    };
    search.object(all, "", stored);
    search.places
}

struct Search {
    is_sparse: bool,
    places: BTreeSet<String>,
}

impl Search {
    fn object(&mut self, all: &[Field], outer: &str, stored: &Json) {
        for field in all {
            let stored = &stored[&field.name];
            let is_trusted = self.is_sparse && (stored.is_null() || is_zero(stored));
            if let Some(place) = field.receive.as_ref().filter(|_| !is_trusted) {
                let place = format!("{outer}{place}");
                self.within(&field.shape, &place, stored);
                self.places.insert(place);
            }
        }
    }

    fn within(&mut self, shape: &Shape, place: &str, stored: &Json) {
        match (shape, stored) {
            (Shape::Object(all), Json::Object(_)) => self.object(all, place, stored),
            (Shape::List(element), Json::Array(items)) => {
                for item in items {
                    self.within(element, place, item);
                }
            }
            (Shape::Map(element), Json::Object(entries)) => {
                for (key, entry) in entries {
                    self.within(element, &fields::member(place, key), entry);
                }
            }
            (Shape::Json, Json::String(text)) if !self.is_sparse => {
                let json = serde_json::from_str(text).unwrap_or_default();
                self.places.extend(fields::unset_within(place, &json));
            }
            _ => {}
        }
    }
}
