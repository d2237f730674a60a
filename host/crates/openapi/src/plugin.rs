//! A whole project.

use std::path::Path;

use anyhow::{Result, ensure};

use tfwasm_description::{SIGHTINGS, parts};
use tfwasm_model::{Attribute, Endpoint, Manifest, Token, Type, check_plugin_name};

use crate::{
    document::{Document, plain},
    infer::{
        access::{self, Scheme},
        declarations::prose,
    },
    join,
    resource::Resource,
    source::{FILE, Header, Source},
    text,
};

pub struct Plugin {
    /// Without its resources and data sources.
    manifest: Manifest,
    pub(crate) resources: Vec<Resource>,
}

impl Plugin {
    /// Reads the `plugin.yaml` in `project`, and the files that it names.
    pub fn load(project: &Path) -> Result<Plugin> {
        let source = Source::parse(&text::read(&project.join(FILE))?)?;
        let at = source.top();
        let header: Header = at.read(&source.json)?;
        check_plugin_name(&header.name).map_err(|cause| at.key("name").error(cause))?;
        let overlays: Vec<_> = header.overlays.iter().map(|file| project.join(file)).collect();
        let document = match &header.openapi {
            Some(file) if file.contains("://") => {
                Err(anyhow::anyhow!("tfwasm fetches nothing. Save {file} here, and name that file"))
            }
            Some(file) => Document::load(&project.join(file), &overlays, project),
            None if overlays.is_empty() => Ok(Document::default()),
            None => Err(anyhow::anyhow!("overlays need a document to patch. Name it here")),
        };
        let document = document.map_err(|cause| at.key("openapi").error(format!("{cause:#}")))?;

        let mut resources = Vec::new();
        for (name, entry) in header.resources.iter().flatten() {
            let at = at.key("resources").key(name);
            resources.push(Resource::new(&document, &header, name, &at.read(entry)?, &at)?);
        }
        ensure!(!resources.is_empty(), at.key("resources").error("declare at least one resource"));
        let manifest = manifest(&header, &document);
        manifest.check().map_err(|cause| at.error(cause))?;
        Ok(Plugin { manifest, resources })
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn manifest(&self) -> Manifest {
        Manifest {
            resources: self.resources.iter().map(|resource| resource.declared.clone()).collect(),
            data_sources: self.resources.iter().filter_map(|resource| resource.data_source.clone()).collect(),
            ..self.manifest.clone()
        }
    }

    /// The finished component.
    pub fn join(&self, engine: &[u8]) -> Result<Vec<u8>> {
        self.joined(engine, false)
    }

    /// A component that reports what the server does, for `tfwasm test --learn`.
    pub fn join_for_learning(&self, engine: &[u8]) -> Result<Vec<u8>> {
        self.joined(engine, true)
    }

    fn joined(&self, engine: &[u8], learning: bool) -> Result<Vec<u8>> {
        let mut manifest = self.manifest();
        for resource in manifest.resources.iter_mut().filter(|_| learning) {
            resource.attributes.push(Attribute {
                computed: true,
                sensitive: true,
                ..Attribute::new(SIGHTINGS, Type::String)
            });
        }
        let mut all = vec![(parts::MANIFEST, serde_json::to_string(&manifest)?)];
        for resource in &self.resources {
            let description = tfwasm_description::Resource { learning, ..resource.description.clone() };
            all.push((&resource.declared.name, serde_json::to_string(&description)?));
        }
        join::join(engine, &parts::pack(&all))
    }
}

fn manifest(header: &Header, document: &Document) -> Manifest {
    let token = match access::scheme(document) {
        Scheme::Header { name, prefix } => Some(Token { header: Some(name), prefix, query: None }),
        Scheme::Query(name) => Some(Token { query: Some(name), ..Token::default() }),
        Scheme::Bearer | Scheme::Basic | Scheme::ClientCredentials(_) => None,
    };
    let base = Some(access::base(document)).filter(|base| base.starts_with("https://") || base.starts_with("http://"));
    let title = document.root["info"].get("title").map(|title| prose(&plain(title)));
    Manifest {
        name: header.name.clone(),
        version: header.version.clone().map_or("0.1.0".into(), |version| version.0),
        description: header.description.clone().or(title).unwrap_or_default(),
        endpoint: Some(Endpoint { default: header.endpoint.clone().or(base), ..Endpoint::default() }),
        token: header.token.clone().or(token),
        witness: header.witness.clone(),
        ..Manifest::default()
    }
}
