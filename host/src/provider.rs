//! The provider: its configuration, each plugin's share of it, and the types that they serve.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Once, OnceLock},
};

use tfwasm_call::{Diagnostic, Log, Report, Secrets, locked};
use tfwasm_gateway::{Commons, recording::Tape};
use tfwasm_grants::block;
use tfwasm_lifecycle::{Category, Leases, Subject, call_function, problems};
use tfwasm_model::{Attribute, Function, Manifest, Path, Type, Value};
use tokio_util::sync::CancellationToken;

use crate::{catalog::Catalog, wiring::Configured};

pub struct Provider {
    pub catalog: Catalog,
    pub leases: Leases,
    commons: Arc<Commons>,
    hinted: Once,
    run: Mutex<Run>,
}

/// One configuration of the provider. Only under `--debug` does a process see more than one.
#[derive(Default)]
struct Run {
    stop: CancellationToken,
    /// By position in the catalog. One that is missing has no block.
    plugins: HashMap<usize, Arc<Configured>>,
    subjects: HashMap<(Category, String), Arc<Subject>>,
}

/// One of a plugin's functions.
pub struct Callable<'a> {
    plugin: Arc<Configured>,
    pub function: &'a Function,
}

impl Callable<'_> {
    /// An error comes with the position of the argument that it blames, if any.
    pub async fn call(&self, arguments: &[Value]) -> Result<Value, (String, Option<usize>)> {
        let Configured { loaded, around, .. } = &*self.plugin;
        loaded.check_use(None, &self.function.name, around).map_err(|fault| (fault.to_string(), None))?;
        call_function(&*self.plugin, self.function, arguments).await
    }
}

impl Provider {
    pub fn new(catalog: Catalog, log: &Log) -> Self {
        Provider::with_tape(catalog, log, Tape::from_environment(log))
    }

    pub fn with_tape(catalog: Catalog, log: &Log, tape: Option<Arc<Tape>>) -> Self {
        let commons = Commons::new(log.clone(), tape);
        let (leases, run) = Default::default();
        Provider { catalog, leases, commons, hinted: Once::new(), run }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.commons.log.secrets
    }

    /// Ends waits and reads, and lets no new request start.
    pub fn stop(&self) {
        locked(&self.run).stop.cancel();
    }

    /// The type of the provider block: one block for each plugin, or a named provider's own. In a crowded folder it
    /// would be slow to make, so the block of a plugin that is not written has no attributes here.
    pub fn config_type(&self, is_written: impl Fn(usize, &str) -> bool) -> Type {
        let mut manifests = self.catalog.plugins.iter().map(|plugin| &*plugin.manifest);
        let block = |(position, manifest): (usize, &Manifest)| {
            let attributes =
                if is_written(position, &manifest.name) { block::attributes(manifest) } else { Vec::new() };
            Attribute::block(&manifest.name, attributes, "")
        };
        Type::Object(match self.catalog.around.named {
            Some(_) => manifests.next().map(block::attributes).unwrap_or_default(),
            None => manifests.enumerate().map(block).collect(),
        })
    }

    fn type_of(&self, config: &Value) -> Type {
        self.config_type(|position, _| !config.at(position).is_null())
    }

    /// A module's plugin has a block too, but only so that writing it leads to the command that adds the plugin.
    pub fn validate_config(&self, config: &Value) -> Report {
        let is_named = self.catalog.around.named.is_some();
        let is_written = |position: usize| if is_named { !config.is_empty() } else { !config.at(position).is_null() };
        let written = self.catalog.plugins.iter().enumerate().filter(|(position, _)| is_written(*position));
        let refusals: Report = written.filter_map(|(_, plugin)| plugin.check_trusted().err()).collect();
        let faults = if refusals.is_empty() { problems(config, &self.type_of(config)) } else { refusals };
        faults.into_iter().chain(self.hints()).collect()
    }

    /// Warnings about the plugins, for the first validation of any kind: Terraform skips that of an empty block.
    pub fn hints(&self) -> Report {
        let mut hints = Report::new();
        self.hinted.call_once(|| hints.extend(self.catalog.plugins.iter().filter_map(|plugin| plugin.hint())));
        hints
    }

    /// Starts a run. A block that was written is checked now, and any other when its plugin is used.
    pub fn configure(&self, config: Value) -> Report {
        self.secrets().conceal_settings(&config, &self.type_of(&config));
        let is_named = self.catalog.around.named.is_some();
        let blocks = match config {
            Value::Object(blocks) if !is_named => blocks,
            whole => vec![whole; self.catalog.plugins.len()],
        };
        let mut run = locked(&self.run);
        let stop = if run.stop.is_cancelled() { CancellationToken::new() } else { run.stop.clone() };
        *run = Run { stop, ..Run::default() };
        let check = |(position, block): (usize, Value)| {
            let is_written = !block.is_empty();
            let plugin = self.plugin(&mut run, position, block);
            let path = if is_named { Path::default() } else { Path::attribute(&plugin.loaded.manifest.name) };
            Some(is_written.then(|| plugin.access())?.err()?.at(path))
        };
        let faults = blocks.into_iter().enumerate().filter(|(_, block)| !block.is_null()).filter_map(check);
        faults.chain(self.catalog.runtime.cache_warning()).collect()
    }

    /// The plugin at `position`, which gets `block` if the run has not used it yet.
    fn plugin(&self, run: &mut Run, position: usize, block: Value) -> Arc<Configured> {
        let configured = || Configured {
            loaded: self.catalog.plugins[position].clone(),
            around: self.catalog.around.clone(),
            commons: self.commons.clone(),
            secrets: self.secrets().of(&self.catalog.plugins[position].manifest.name),
            stop: run.stop.clone(),
            block,
            access: OnceLock::new(),
        };
        run.plugins.entry(position).or_insert_with(|| Arc::new(configured())).clone()
    }

    pub fn subject(&self, category: Category, type_name: &str) -> Result<Arc<Subject>, Diagnostic> {
        let (mut run, full) = (locked(&self.run), (category, type_name.to_owned()));
        if let Some(subject) = run.subjects.get(&full) {
            return Ok(subject.clone());
        }
        let missing = || {
            Diagnostic::error(
                format!("Unknown type {type_name}"),
                "No loaded plugin declares it. If a plugin file has just changed, run the command again.",
            )
        };
        let (position, name) = self.catalog.split_type(type_name).ok_or_else(missing)?;
        self.catalog.plugins[position].check_use(Some(category), name, &self.catalog.around)?;
        let manifest = self.catalog.plugins[position].declaring(name)?;
        let plugin = self.plugin(&mut run, position, Value::Null);
        let found = Subject::new(&manifest, plugin, category, name, type_name);
        Ok(run.subjects.entry(full).or_insert(Arc::new(found.ok_or_else(missing)?)).clone())
    }

    /// Finds a function by the name that Terraform knows.
    pub fn function(&self, full_name: &str) -> Option<Callable<'_>> {
        let (position, name) = self.catalog.split_function(full_name)?;
        let function =
            self.catalog.plugins[position].manifest.functions.iter().find(|function| function.name == name)?;
        Some(Callable { plugin: self.plugin(&mut locked(&self.run), position, Value::Null), function })
    }
}
