//! Waiting for a project's sources to change.

use std::{path::Path, time::Duration};

use anyhow::Context;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc;

use crate::language::Language;

/// An editor saves a file in several steps.
const SETTLING: Duration = Duration::from_millis(50);

pub struct Edits {
    _watcher: RecommendedWatcher,
    /// Holds one at most, so the edits made during a build start one more.
    pending: mpsc::Receiver<()>,
}

impl Edits {
    pub fn watch(project: &Path, language: &'static Language) -> anyhow::Result<Edits> {
        let ((edited, pending), root) = (mpsc::channel(1), dunce::canonicalize(project)?);
        let within = root.clone();
        let is_source = move |path: &Path| {
            let mut names = path.strip_prefix(&within).unwrap_or(path).iter().map(|name| name.to_string_lossy());
            !names.any(|name| name.starts_with('.') || language.generated_folders.contains(&&*name))
                && path.extension().is_some_and(|own| language.source_extensions.iter().any(|other| own == *other))
        };
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(|path| is_source(path))) {
                _ = edited.try_send(());
            }
        })?;
        watcher.watch(&root, RecursiveMode::Recursive).with_context(|| format!("cannot watch {}", root.display()))?;
        Ok(Edits { _watcher: watcher, pending })
    }

    pub async fn next(&mut self) {
        self.pending.recv().await;
        while tokio::time::timeout(SETTLING, self.pending.recv()).await.is_ok() {}
    }
}
