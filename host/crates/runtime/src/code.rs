//! A plugin's bytes, compiled when first needed.

use std::{
    fmt::Display,
    panic::resume_unwind,
    path::PathBuf,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use tfwasm_call::{Level, panics};
use wasmtime::component::{Component, InstancePre};

use crate::{
    Runtime, describe,
    engine::Tier,
    pauses,
    pool::{self, Pooled, Ready},
    sandbox::Sandbox,
    sandbox::State,
    source::{Pinned, Reader, Source, Summary},
    weight::{self, Refusal},
};

/// About what the optimising compiler spends on each byte. It is called in once a plugin has run for
/// that long, so at worst it doubles the CPU time.
const OPTIMIZING_NANOS_PER_BYTE: u64 = 1000;

/// A run may end before that compiler does. The next run then calls it in this many times sooner, or every run of
/// the same configuration would pay for it and none would gain.
const HEAD_START: u64 = 8;

/// The kind of the cache entry that tells the next run so. It counts once, and is then emptied.
const CALLED_IN: &str = "called-in";

pub struct Code {
    pub path: PathBuf,
    pub(crate) runtime: Arc<Runtime>,
    file: Pinned,
    first: tokio::sync::OnceCell<Result<(Tier, InstancePre<State>), String>>,
    optimized: OnceLock<InstancePre<State>>,
    /// By tier: whether it has been offered to the pool, and its place there.
    pooled: [(OnceLock<()>, OnceLock<Pooled>); 2],
    /// Made ahead for the next call of a function, and never used.
    pub(crate) spare: Mutex<Option<Sandbox>>,
    calls: AtomicU64,
    nanos_run: AtomicU64,
    optimizing: OnceLock<()>,
}

impl Code {
    pub fn new(runtime: &Arc<Runtime>, path: PathBuf, reader: impl Reader + 'static) -> Arc<Code> {
        let (first, optimized, pooled, spare, calls, nanos_run, optimizing) = Default::default();
        let (runtime, file) = (runtime.clone(), Pinned::new(reader));
        Arc::new(Code { path, runtime, file, first, optimized, pooled, spare, calls, nanos_run, optimizing })
    }

    pub fn digest(&self) -> Result<&str, String> {
        Ok(&self.file.summary(&self.path)?.digest)
    }

    pub fn source(&self) -> Result<&Source, String> {
        self.file.source(&self.path)
    }

    /// The code, ready to instantiate. An error says what is wrong with the file.
    pub(super) async fn ready(self: &Arc<Self>) -> Result<Ready, String> {
        let load = || async {
            let code = self.clone();
            let loaded = tokio::task::spawn_blocking(move || code.load());
            panics::caught(async { loaded.await.unwrap_or_else(|ended| resume_unwind(ended.into_panic())) }).await?
        };
        let (tier, first) = tokio::select! {
            biased;
            first = self.first.get_or_init(load) => first.as_ref().map_err(String::clone)?,
            () = self.runtime.interrupted.cancelled() => return Err("the run was interrupted before it was compiled".into()),
        };
        let (tier, best) = self.optimized.get().map_or((*tier, first), |optimized| (Tier::Optimized, optimized));
        let (admitting, pooled) = &self.pooled[tier as usize];
        if self.calls.fetch_add(1, Ordering::Relaxed) >= pool::AFTER_CALLS && admitting.set(()).is_ok() {
            let (code, component) = (self.clone(), best.component().clone());
            std::thread::spawn(move || {
                code.pooled[tier as usize].1.set(code.runtime.pool(tier)?.admit(&component)?).ok()
            });
        }
        Ok(pooled.get().and_then(Pooled::take).unwrap_or_else(|| best.into()))
    }

    /// Whether there have been enough calls to expect another.
    pub(super) fn is_in_demand(&self) -> bool {
        self.calls.load(Ordering::Relaxed) > 3
    }

    /// Caches this code for `twin` too, which must differ from it in custom sections alone, as by a stamp.
    pub async fn cache_for(self: &Arc<Self>, twin: &Source) -> Result<(), String> {
        self.ready().await?;
        if let Some(Ok((tier, first))) = self.first.get() {
            self.store(twin, *tier, first.component());
        }
        Ok(())
    }

    fn load(&self) -> Result<(Tier, InstancePre<State>), String> {
        let digest = self.digest()?;
        let from_cache =
            || [Tier::Optimized, Tier::Quick].into_iter().find_map(|tier| Some((tier, self.cached(digest, tier)?)));
        let (tier, component) = from_cache().map(Ok).unwrap_or_else(|| {
            let source = self.source()?;
            weight::check(&source.bytes).map_err(|refusal| match refusal {
                Refusal::Damaged(cause) => damaged(cause),
                Refusal::Past(limit, what) => format!(
                    "it passes the limit of {limit} {what}, and would take too long to compile. Build it for release, or split it into several plugins"
                ),
            })?;
            let _claim = self.runtime.cache().and_then(|cache| cache.claim(digest));
            let with = |tier| self.compile(source, tier).map(|component| (tier, component));
            // The quick compiler lacks some newer WebAssembly features.
            from_cache().or_else(|| with(Tier::FIRST).ok()).map_or_else(|| with(Tier::Optimized), Ok)
        })?;
        Ok((tier, describe::link(self.runtime.compiler(tier)?.linker()?, &component)?))
    }

    fn compile(&self, source: &Source, tier: Tier) -> Result<Component, String> {
        let started = Instant::now();
        let paused = (tier == Tier::Quick).then(|| pauses::add(&source.bytes)).transpose().map_err(damaged)?;
        let bytes = paused.as_ref().unwrap_or(&source.bytes);
        let component = Component::from_binary(&self.runtime.compiler(tier)?.engine, bytes).map_err(damaged)?;
        let (path, millis) = (self.path.display(), started.elapsed().as_millis());
        self.runtime.log.host(Level::Debug, format_args!("compiled {path} ({}) in {millis} ms", tier.name()));
        self.store(source, tier, &component);
        Ok(component)
    }

    /// Counts a call's CPU time, and has a busy plugin optimised in the background.
    pub(super) fn count_run(self: &Arc<Self>, cpu: Duration) {
        let (Some(Ok((Tier::Quick, _))), Ok(Summary { digest, length })) =
            (self.first.get(), self.file.summary(&self.path))
        else {
            return;
        };
        let before = self.nanos_run.fetch_add(cpu.as_nanos() as u64, Ordering::Relaxed);
        let (this_call, cost) = (before..before + cpu.as_nanos() as u64, length * OPTIMIZING_NANOS_PER_BYTE);
        let was_called_in = || self.runtime.recall(digest, CALLED_IN).is_some_and(|it| !it.as_ref().is_empty());
        let is_early = this_call.contains(&(cost / HEAD_START)) && was_called_in();
        if (is_early || this_call.contains(&cost)) && self.optimizing.set(()).is_ok() {
            self.runtime.keep(digest, CALLED_IN, if is_early { b"" } else { b"yes" });
            let code = self.clone();
            std::thread::spawn(move || {
                let component = code.compile(code.source()?, Tier::Optimized)?;
                describe::link(code.runtime.compiler(Tier::Optimized)?.linker()?, &component)
                    .map(|ready| drop(code.optimized.set(ready)))
            });
        }
    }

    fn store(&self, source: &Source, tier: Tier, component: &Component) {
        if let (Some(cache), Ok(compiler)) = (self.runtime.cache(), self.runtime.compiler(tier))
            && let Ok(compiled) = component.serialize()
        {
            cache.put(&source.digest, &compiler.cache_kind, &compiled);
        }
    }

    fn cached(&self, digest: &str, tier: Tier) -> Option<Component> {
        let (cache, compiler) = (self.runtime.cache()?, self.runtime.compiler(tier).ok()?);
        let entry = cache.get(digest, &compiler.cache_kind)?;
        // SAFETY: the entry is this user's own, was written by `store` for this compiler, has just passed its
        // checksum, and is a copy that cannot change.
        #[allow(unsafe_code)]
        unsafe {
            let mapped = entry.bytes.path().and_then(|path| Component::deserialize_file(&compiler.engine, path).ok());
            mapped.or_else(|| Component::deserialize(&compiler.engine, &*entry).ok())
        }
    }
}

fn damaged(cause: impl Display) -> String {
    format!(
        "it is damaged, or uses a WebAssembly feature that this tfwasm lacks ({cause:#}). Build or download it again"
    )
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    struct Panicking;

    impl Reader for Panicking {
        fn read(&self, _: &Path) -> Result<Vec<u8>, String> {
            panic!("no register is free")
        }

        fn skim(&self, _: &Path) -> Option<Summary> {
            None
        }
    }

    #[tokio::test]
    async fn a_panic_while_loading_is_an_error_with_its_message() {
        let code = Code::new(&Runtime::quiet(), "a.wasm".into(), Panicking);
        let error = code.ready().await.err().unwrap();
        assert_eq!(error, "tfwasm itself failed (no register is free). Please report this");
    }
}
