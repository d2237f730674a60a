//! `tfwasm inspect`: what a plugin offers, and what it asks to reach.

use std::path::PathBuf;

use indicatif::HumanBytes;
use serde_json::json;
use tfwasm::catalog::{Catalog, Plugin};
use tfwasm_call::text;
use tfwasm_grants::advice;
use tfwasm_model::Manifest;
use tfwasm_runtime::{Runtime, Source};

use crate::{
    offers::{Detail, Offer, offers, signature, summary},
    output, plugins,
};

/// Show a plugin's resources, functions and digest, and what it asks to reach
#[derive(clap::Args)]
pub struct Args {
    /// A plugin file [default: all in the plugins folder, else this project's build]
    file: Option<PathBuf>,
    /// Print a JSON array with each plugin's file, digest, grant and whole manifest
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let catalog = plugins::load(&Runtime::quiet(), args.file, None).await?;
    let mut found = Vec::new();
    for plugin in &catalog.plugins {
        let unreadable = |cause| anyhow::anyhow!("cannot load the plugin {}: {cause}", plugin.code.path.display());
        found.push((&**plugin, plugin.code.source().map_err(unreadable)?));
    }
    if args.json {
        let describe = |(plugin, source): &(&Plugin, &Source)| {
            json!({
                "file": plugin.code.path.display().to_string(),
                "bytes": source.bytes.len(),
                "digest": source.digest,
                "grant": grant(&plugin.manifest),
                "manifest": *plugin.manifest,
            })
        };
        return output::print_json(&found.iter().map(describe).collect::<Vec<_>>());
    }
    let mut reports: Vec<_> = found.iter().map(|(plugin, source)| report(&catalog, plugin, source)).collect();
    reports.extend(catalog.passed_over.iter().map(ToString::to_string));
    output::print(&text::printable(&reports.join("\n\n")))
}

/// The block that grants all that the plugin asks for, if it asks for anything.
fn grant(manifest: &Manifest) -> Option<String> {
    let needs = advice::wanted_by(manifest);
    (!needs.is_empty()).then(|| advice::block(&needs, manifest, None))
}

/// What the plugin asks to reach, in words.
pub fn reach(manifest: &Manifest) -> String {
    grant(manifest).map_or("It asks to reach nothing.".into(), |block| {
        format!("It asks to reach the following, and can reach nothing until you write it:\n\n{block}")
    })
}

fn report(catalog: &Catalog, plugin: &Plugin, source: &Source) -> String {
    let manifest = &plugin.manifest;
    let mut lines = vec![
        format!("{} {}  {}", manifest.name, summary(&manifest.version), summary(&manifest.description)),
        format!("  file    {} ({})", plugin.code.path.display(), HumanBytes(source.bytes.len() as u64)),
        format!("  digest  {}", source.digest),
    ];
    lines.extend(plugin.module().map(|module| format!("  from    {module}, so it serves only functions")));
    let label = |offer: &Offer<'_>| match offer.detail {
        Detail::Function(function) => format!("{}{}", offer.full_name, signature(function)),
        _ => offer.full_name.clone(),
    };
    for group in offers(catalog, plugin).chunk_by(|one, next| one.kind == next.kind) {
        let width = group.iter().map(|offer| label(offer).len()).max().unwrap_or_default();
        lines.push(format!("\n{}s", group[0].kind.noun));
        lines.extend(group.iter().map(|offer| {
            let mark = if offer.deprecated.is_some() { "(deprecated) " } else { "" };
            format!("  {:width$}  {mark}{}", label(offer), offer.summary())
        }));
    }
    lines.push(format!("\n{}", reach(manifest)));
    lines.extend(plugin.hint().map(|hint| format!("\n{hint}")));
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}
