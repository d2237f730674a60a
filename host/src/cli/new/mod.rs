//! `tfwasm new`: a folder with a working plugin.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tfwasm::catalog::GENERAL_ADDRESS;
use tfwasm_model::check_plugin_name;
use tfwasm_openapi::Project;

use crate::{
    language::{self, File, Language, yaml::YAML},
    sdk::Sdk,
};

/// Start a plugin in a new folder, from an OpenAPI document or with a resource to edit
#[derive(clap::Args)]
pub struct Args {
    /// The name of the plugin and its folder: lower-case letters and digits
    name: String,
    /// The language to write it in
    #[arg(long, default_value = language::ALL[0].name, value_parser = languages())]
    lang: &'static Language,
    /// Make it with no code, from this Swagger 2.0 or OpenAPI 3 document
    #[arg(long, value_name = "FILE", conflicts_with = "lang")]
    openapi: Option<PathBuf>,
    /// The document's resources to keep [default: all]
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', requires = "openapi")]
    only: Vec<String>,
}

fn languages() -> impl TypedValueParser<Value = &'static Language> {
    PossibleValuesParser::new(language::ALL.iter().map(|language| language.name))
        .map(|name| *language::ALL.iter().find(|language| language.name == name).expect("one of the possible values"))
}

pub fn run(Args { name, lang, openapi, only }: Args) -> anyhow::Result<()> {
    check_plugin_name(&name).map_err(|cause| {
        let nearest = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        match check_plugin_name(&nearest) {
            Ok(()) => anyhow!("{cause}. Try `tfwasm new {nearest}`"),
            Err(_) => anyhow!(cause),
        }
    })?;
    let folder = Path::new(&name);
    let is_free = fs::symlink_metadata(folder).is_err() || folder.read_dir().is_ok_and(|mut all| all.next().is_none());
    ensure!(is_free, "{name} already exists. Choose another name, or move it away");

    let (files, summary) = match openapi {
        Some(document) => from_document(&name, &document, &only)?,
        None => (from_template(&name, lang), format!("whose resource is in {name}/{}", lang.main_file)),
    };
    let written = files.into_iter().try_for_each(|file| file.write_in(folder));
    // Half a project would stand in the way of the next attempt.
    written.inspect_err(|_| drop(fs::remove_dir_all(folder))).with_context(|| format!("cannot write {name}"))?;
    eprintln!("Created the plugin {name}, {summary}. Next:\n\n  cd {name}");
    eprintln!("  tfwasm build\n\nIts README.md goes on from there.");
    Ok(())
}

/// A project's files, and the words that sum it up.
fn from_document(name: &str, document: &Path, only: &[String]) -> anyhow::Result<(Vec<File>, String)> {
    let Project { files, resources, left_out } = tfwasm_openapi::scaffold(name, document, only, GENERAL_ADDRESS)?;
    let files = files.into_iter().map(|(path, content)| File::new(path, content)).chain([ignore_file(&YAML)]);
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut summary = format!("with {}", counted(resources, "resource"));
    if left_out > 0 {
        summary += &format!(" ({name}/README.md says why it leaves out {})", counted(left_out, "path"));
    }
    Ok((files.collect(), summary))
}

fn from_template(name: &str, language: &Language) -> Vec<File> {
    let if_code = |text| if language.test_command.is_empty() { "" } else { text };
    let values = [
        ("{sdk}", if_code(" The project holds its own copy of the SDK, which `tfwasm update-sdk` renews.")),
        ("{unit_tests}", if_code("| `{test_command}` | Runs the unit tests against scripted HTTP replies. |\n")),
        ("{name}", name),
        ("{NAME}", &name.to_uppercase()),
        ("{address}", GENERAL_ADDRESS),
        ("{main_file}", language.main_file),
        ("{test_command}", language.test_command),
    ];
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (gap, value)| text.replace(gap, value));
    let shared = [
        File::new("README.md", fill(include_str!("README.md.in"))),
        File::new("example/main.tf", fill(include_str!("main.tf.in"))),
        File::new("example/update.tfvars", "# `tfwasm test` applies this as an update.\nslots = 20\n"),
        ignore_file(language),
    ];
    (language.files)(name).into_iter().chain(shared).chain(Sdk::of(language).map(|sdk| sdk.record_file())).collect()
}

fn ignore_file(language: &Language) -> File {
    let generated: String = language.generated_folders.iter().map(|folder| format!("{folder}/\n")).collect();
    File::new(".gitignore", generated + "*.wasm\n.terraform/\n.terraform.lock.hcl\n*.tfstate\n*.tfstate.*\n")
}
