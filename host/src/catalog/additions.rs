//! What one build of a plugin declares and another lacks.

use std::collections::{HashMap, HashSet};

use tfwasm_lifecycle::Category;
use tfwasm_model::{Attribute, Manifest, Shape};

/// Gives `manifest` each type and function of `other` whose name it lacks.
pub fn merge(manifest: &mut Manifest, other: &Manifest) {
    fn add<T: Clone>(ours: &mut Vec<T>, theirs: &[T], name: fn(&T) -> &str) {
        let taken: HashSet<_> = ours.iter().map(name).collect();
        let lacking: Vec<_> = theirs.iter().filter(|item| !taken.contains(name(item))).cloned().collect();
        ours.extend(lacking);
    }
    add(&mut manifest.resources, &other.resources, |resource| &resource.name);
    add(&mut manifest.functions, &other.functions, |function| &function.name);
    add(&mut manifest.data_sources, &other.data_sources, |shape| &shape.name);
    add(&mut manifest.ephemeral_resources, &other.ephemeral_resources, |shape| &shape.name);
    add(&mut manifest.actions, &other.actions, |shape| &shape.name);
}

/// Whether `manifest` has that type, or with no category that function.
pub fn declares(manifest: &Manifest, category: Option<Category>, name: &str) -> bool {
    let category = category.map(|category| if category == Category::List { Category::Managed } else { category });
    declarations(manifest).any(|(its_category, its_name, _)| (its_category, its_name) == (category, name))
}

/// The names that only `newer` has: `shelf` for a type or a function, `shelf.label` for an attribute.
pub fn names(older: &Manifest, newer: &Manifest) -> Vec<String> {
    let mut names = attribute_names("settings", &older.settings, &newer.settings);
    let older: HashMap<_, _> = declarations(older).map(|(category, name, old)| ((category, name), old)).collect();
    for (category, name, attributes) in declarations(newer) {
        match older.get(&(category, name)) {
            Some(old) => names.extend(attribute_names(name, old, attributes)),
            None => names.push(name.to_owned()),
        }
    }
    names.sort();
    names.dedup();
    names
}

fn attribute_names(outer: &str, older: &[Attribute], newer: &[Attribute]) -> Vec<String> {
    let older: HashMap<_, _> = older.iter().map(|old| (&old.name, old)).collect();
    let lacking = |new: &Attribute| {
        let name = format!("{outer}.{}", new.name);
        match older.get(&new.name) {
            Some(old) => {
                attribute_names(&name, old.ty.nested().unwrap_or_default(), new.ty.nested().unwrap_or_default())
            }
            None => vec![name],
        }
    };
    newer.iter().flat_map(lacking).collect()
}

type Declaration<'a> = (Option<Category>, &'a str, &'a [Attribute]);

fn declarations(manifest: &Manifest) -> impl Iterator<Item = Declaration<'_>> {
    fn shapes(category: Category, shapes: &[Shape]) -> impl Iterator<Item = Declaration<'_>> {
        shapes.iter().map(move |shape| (Some(category), &*shape.name, &*shape.attributes))
    }
    let resources = manifest.resources.iter().map(|r| (Some(Category::Managed), &*r.name, &*r.attributes));
    resources
        .chain(shapes(Category::DataSource, &manifest.data_sources))
        .chain(shapes(Category::Ephemeral, &manifest.ephemeral_resources))
        .chain(shapes(Category::Action, &manifest.actions))
        .chain(manifest.functions.iter().map(|function| (None, &*function.name, &[][..])))
}
