//! `tfwasm new`: a folder with a working plugin.

use std::{fs, io, path::Path};

use anyhow::{Context, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tfwasm::catalog::GENERAL_ADDRESS;
use tfwasm_model::check_plugin_name;

use crate::language::{self, File, Language};

/// Start a plugin in a new folder, with a resource, a unit test and an example
#[derive(clap::Args)]
pub struct Args {
    /// The name of the plugin and its folder: lower-case letters and digits
    name: String,
    /// The language to write it in
    #[arg(long, default_value = language::ALL[0].name, value_parser = languages())]
    lang: &'static Language,
}

fn languages() -> impl TypedValueParser<Value = &'static Language> {
    PossibleValuesParser::new(language::ALL.iter().map(|language| language.name))
        .map(|name| *language::ALL.iter().find(|language| language.name == name).expect("one of the possible values"))
}

pub fn run(Args { name, lang }: Args) -> anyhow::Result<()> {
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

    let write = |file: File| -> io::Result<()> {
        let path = folder.join(file.path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, file.content)
    };
    let written = (lang.files)(&name).into_iter().chain(shared_files(&name, lang)).try_for_each(write);
    // Half a project would stand in the way of the next attempt.
    written.inspect_err(|_| drop(fs::remove_dir_all(folder))).with_context(|| format!("cannot write {name}"))?;
    eprintln!("Created the plugin {name}, whose code is in {name}/{}. Next:\n\n  cd {name}", lang.main_file);
    eprintln!("  tfwasm build\n\nIts README.md goes on from there.");
    Ok(())
}

fn shared_files(name: &str, language: &Language) -> [File; 4] {
    let values = [
        ("{name}", name),
        ("{NAME}", &name.to_uppercase()),
        ("{address}", GENERAL_ADDRESS),
        ("{main_file}", language.main_file),
        ("{test_command}", language.test_command),
    ];
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (gap, value)| text.replace(gap, value));
    let generated: String = language.generated_folders.iter().map(|folder| format!("{folder}/\n")).collect();
    [
        File::new("README.md", fill(include_str!("README.md.in"))),
        File::new("example/main.tf", fill(include_str!("main.tf.in"))),
        File::new("example/update.tfvars", "# `tfwasm test` applies this as an update.\nslots = 20\n"),
        File::new(".gitignore", generated + "*.wasm\n.terraform/\n.terraform.lock.hcl\n*.tfstate\n*.tfstate.*\n"),
    ]
}
