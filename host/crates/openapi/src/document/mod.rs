//! A Swagger 2.0 or OpenAPI 3 document. References are followed only where they are used, so that a
//! flaw costs no more than what depends on it.

mod files;
mod operation;
mod overlay;
mod schema;

use std::{
    cell::Cell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
pub use operation::{Body, JSON, Operation, Parameter};
pub use schema::{Kind, Schema};
use serde_json::Value as Json;

use crate::{route::Route, text};

const MAX_REFERENCE_CHAIN: usize = 64;

/// References let a small document stand for a vast one.
const MAX_EFFORT: usize = 2_000_000;

#[derive(Default)]
pub struct Document {
    pub root: Json,
    /// The document's own file, then those that it refers to.
    pub files: Vec<PathBuf>,
    /// The paths that are written for each [`Route::outline`].
    outlines: HashMap<String, Vec<String>>,
    /// The paths that end in each fixed segment.
    endings: HashMap<String, Vec<String>>,
    /// The parts and properties that have been read for the resource in hand.
    effort: Cell<usize>,
}

impl Document {
    /// Reads `path`, patched by `overlays`. It may refer to files in its own folder or in `within`.
    pub fn load(path: &Path, overlays: &[PathBuf], within: &Path) -> Result<Document> {
        let mut root = parse_file(path)?;
        check_version(&root).with_context(|| format!("cannot use {}", path.display()))?;
        for file in overlays {
            overlay::apply(&parse_file(file)?, &mut root)
                .with_context(|| format!("cannot apply {}", file.display()))?;
        }
        let files = files::bundle(&mut root, path, within)?;
        Ok(Document { files, ..Document::new(root) })
    }

    pub fn new(root: Json) -> Document {
        let [mut outlines, mut endings]: [HashMap<_, Vec<_>>; 2] = Default::default();
        for path in members(&root["paths"]).map(|(path, _)| path).filter(|path| path.starts_with('/')) {
            let route = Route::new(path);
            outlines.entry(route.outline()).or_default().push(path.to_owned());
            if let Some(last) = route.words().next_back().filter(|_| !route.ends_in_parameter()) {
                endings.entry(last.to_owned()).or_default().push(path.to_owned());
            }
        }
        Document { root, files: Vec::new(), outlines, endings, effort: Cell::new(0) }
    }

    /// Each path, once however its parameters are named.
    pub fn routes(&self) -> Vec<Route> {
        let mut paths: Vec<_> = self.outlines.values().map(|paths| &paths[0]).collect();
        paths.sort();
        paths.into_iter().map(|path| Route::new(path)).collect()
    }

    pub fn routes_ending_in(&self, segment: &str) -> impl Iterator<Item = Route> {
        self.endings.get(segment).into_iter().flatten().map(|path| Route::new(path))
    }

    /// The path items that are written for a route, each with its path.
    fn path_items(&self, route: &Route) -> impl Iterator<Item = (&str, &Json)> {
        let paths = self.outlines.get(&route.outline()).into_iter().flatten();
        paths.filter_map(|path| Some((&**path, self.resolve(&self.root["paths"][path]).ok()?)))
    }

    pub fn has_path(&self, route: &Route) -> bool {
        self.path_items(route).next().is_some()
    }

    pub fn operation(&self, method: &str, route: &Route) -> Option<Operation<'_>> {
        self.path_items(route).find_map(|(path, item)| {
            let own = item.get(method.to_ascii_lowercase()).filter(|own| own.is_object())?;
            Some(Operation { document: self, route: Route::new(path), item, own })
        })
    }

    /// Gives the next resource the whole limit on effort.
    pub fn start_afresh(&self) {
        self.effort.set(0);
    }

    /// Counts work, and fails once there has been too much.
    pub fn spend(&self, effort: usize) -> Result<()> {
        self.effort.set(self.effort.get() + effort);
        ensure!(self.effort.get() <= MAX_EFFORT, "its schemas expand past the limit of {MAX_EFFORT} parts");
        Ok(())
    }

    /// What a `$ref` names.
    fn target(&self, reference: &str) -> Result<&Json> {
        let pointer = percent_encoding::percent_decode_str(reference.trim_start_matches('#')).decode_utf8_lossy();
        self.root.pointer(&pointer).with_context(|| format!("the reference {reference:?} leads nowhere"))
    }

    /// Follows `$ref` to the end.
    pub fn resolve<'a>(&'a self, mut value: &'a Json) -> Result<&'a Json> {
        for _ in 0..MAX_REFERENCE_CHAIN {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            value = self.target(reference)?;
        }
        bail!("the reference {} is part of a cycle of references", value["$ref"])
    }
}

fn parse_file(path: &Path) -> Result<Json> {
    let text = text::read(path)?;
    let parse = || {
        let is_page = text::without_mark(&text).trim_start().starts_with('<');
        ensure!(!is_page, "it is a saved web page. Save the JSON or YAML file that the page shows");
        text::parse(&text)
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

fn check_version(root: &Json) -> Result<()> {
    let version = root.get("openapi").or(root.get("swagger"));
    let version = plain(version.context("it is not an OpenAPI document: it has no `openapi` or `swagger` member")?);
    ensure!(version.starts_with(['2', '3']), "it is of version {version:?}. Convert it to Swagger 2.0 or OpenAPI 3");
    Ok(())
}

/// An object's members. Anything else has none.
pub fn members(value: &Json) -> impl Iterator<Item = (&str, &Json)> {
    value.as_object().into_iter().flatten().map(|(name, member)| (&**name, member))
}

/// An array's items. Anything else has none.
pub fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string's own text, or any other value's JSON.
pub fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
