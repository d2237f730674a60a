//! The files of a new project, from a document.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;

use crate::{
    document::Document,
    example::{self, Setting},
    infer::{access, candidates},
    model::{Field, Shape},
    names,
    resource::Resource,
    route::Route,
    source::{At, Entry, FILE, Header},
    text::Spots,
};

pub struct Project {
    /// Each with its path from the project's folder.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub resources: usize,
    /// How many paths of single objects became no resource.
    pub left_out: usize,
}

/// `only` names the resources to keep, or is empty. `address` is the provider's.
pub fn scaffold(plugin: &str, openapi: &Path, only: &[String], address: &str) -> Result<Project> {
    let written = openapi.to_string_lossy();
    ensure!(!written.contains("://"), "tfwasm fetches nothing. Save {written} as a file, and name that");
    let document = Document::load(openapi, &[], Path::new("."))?;
    let survey = candidates::survey(&document);
    let names = names::of_resources(&survey.resources.iter().collect::<Vec<_>>());
    let mut chosen: Vec<_> = names.iter().zip(&survey.resources).collect();
    let is_meant = |wanted: &String, name: &String, route: &Route| wanted == name || *wanted == names::noun(route);
    if let Some(wanted) = only.iter().find(|wanted| !chosen.iter().any(|(name, route)| is_meant(wanted, name, route))) {
        bail!("the document has no resource {wanted:?}. Choose from {}", names.join(", "));
    }
    chosen.retain(|(name, route)| only.is_empty() || only.iter().any(|wanted| is_meant(wanted, name, route)));
    chosen.sort_by_key(|(name, _)| *name);

    let others = survey.others.iter().filter(|_| only.is_empty());
    let mut left_out: Vec<_> = others.map(|(route, reason)| (route.to_string(), reason.to_string())).collect();
    let (mut resources, nowhere, mut flaws) = (Vec::new(), Spots::new(), 0);
    for (name, route) in chosen {
        let entry = Entry { path: route.to_string(), ..Entry::default() };
        match Resource::new(&document, &Header::default(), name, &entry, &At::top(&nowhere)) {
            Ok(resource) => resources.push(resource),
            Err(cause) => {
                left_out.insert(flaws, (entry.path, format!("{cause:#}")));
                flaws += 1;
            }
        }
    }
    if resources.is_empty() {
        let reasons: String = left_out.iter().take(5).map(|(path, reason)| format!("\n  {path:?}: {reason}")).collect();
        bail!(
            "{written} gives no resource. One needs a path with GET and DELETE, and a POST or PUT that makes it. \
             To declare resources yourself, use --lang yaml{reasons}"
        );
    }

    let (base, scheme) = (access::base(&document), access::scheme(&document));
    let mut files = copies(&document)?;
    let yaml = plugin_yaml(plugin, &files[0].0, &resources);
    files.push((FILE.into(), yaml.into()));
    files.push(("README.md".into(), readme(plugin, &base, &resources, &left_out).into()));
    let examples = example::files(&Setting { plugin, address, base: &base, scheme: &scheme }, &resources);
    files.extend(examples.into_iter().map(|(name, text)| (Path::new("example").join(name), text.into())));
    Ok(Project { files, resources: resources.len(), left_out: left_out.len() })
}

/// The document's files, lying to each other as they do now.
fn copies(document: &Document) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let files = &document.files;
    let shared = files[0].ancestors().skip(1).find(|folder| files.iter().all(|file| file.starts_with(folder)));
    let is_alone = files.len() == 1 && !files[0].ends_with(FILE) && !files[0].ends_with("README.md");
    let copy = |file: &PathBuf| {
        let place = Path::new(if is_alone { "" } else { "openapi" }).join(file.strip_prefix(shared.unwrap_or(file))?);
        Ok((place, std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?))
    };
    files.iter().map(copy).collect()
}

/// A YAML scalar that holds exactly `text`.
pub fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/{}._-".contains(c))
        && !["true", "false", "null"].contains(&&*text.to_lowercase());
    if is_plain { text.into() } else { Json::from(text).to_string() }
}

fn plugin_yaml(plugin: &str, document: &Path, resources: &[Resource]) -> String {
    let entry =
        |own: &Resource| format!("  {}:\n    path: {}\n", scalar(&own.declared.name), scalar(&own.route.to_string()));
    format!(
        "# The document supplies all that is not written here. Correct it under a resource, as in\n\
         #   attributes:\n#     color: {{ equal: server }}\n\
         # or let `tfwasm test --learn` do so.\n\
         name: {}\nopenapi: {}\nresources:\n{}",
        scalar(plugin),
        scalar(&document.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")),
        resources.iter().map(entry).collect::<String>()
    )
}

/// Markdown that shows exactly `text`, in a table's cell.
fn cell(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '!' | ':' | '@' | '$' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn readme(plugin: &str, base: &str, resources: &[Resource], left_out: &[(String, String)]) -> String {
    let row = |resource: &Resource| {
        let declared = &resource.declared;
        let is_json = |field: &&Field| *field.shape.innermost() == Shape::Json && field.send.is_some();
        let untyped: Vec<_> =
            resource.fields().iter().filter(is_json).map(|field| format!("`{}`", field.name)).collect();
        let lacks = [
            (!declared.update, "an update, so any change replaces it".into()),
            (declared.list.is_none(), "a list".into()),
            (!untyped.is_empty(), format!("a type for {}, which take `jsonencode(…)`", untyped.join(", "))),
        ];
        let lacks: Vec<String> = lacks.into_iter().filter(|(holds, _)| *holds).map(|(_, what)| what).collect();
        format!(
            "| `wasm_{plugin}_{}` | {} | {} |\n",
            declared.name,
            cell(&resource.route.to_string()),
            lacks.join("; ")
        )
    };
    let rows = left_out.iter().map(|(path, reason)| format!("\n| {} | {} |", cell(path), cell(reason)));
    format!(
        include_str!("README.md.in"),
        plugin = plugin,
        variable = plugin.to_uppercase(),
        endpoint = example::endpoint_like(base),
        resources = resources.iter().map(row).collect::<String>(),
        left_out = if left_out.is_empty() {
            "Nothing.".into()
        } else {
            "| Path | Why |\n|---|---|".to_owned() + &rows.collect::<String>()
        },
    )
}
