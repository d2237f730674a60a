//! A plugin's bytes, compiled when first needed.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use tfwasm_call::Level;
use wasmtime::component::{Component, InstancePre};

use crate::{Runtime, describe, engine::Tier, guest::State};

/// About what the optimising compiler spends on each byte. It is called in once a plugin has run for
/// that long, so at worst it doubles the CPU time.
const OPTIMIZING_NANOS_PER_BYTE: u64 = 1000;

/// The bytes that run, and their digest.
pub struct Source {
    pub bytes: Vec<u8>,
    /// `sha256:` and 64 hexadecimal digits.
    pub digest: String,
}

impl Source {
    pub fn new(bytes: Vec<u8>) -> Self {
        let digest = format!("sha256:{}", hex::encode(ring::digest::digest(&ring::digest::SHA256, &bytes)));
        Source { bytes, digest }
    }
}

type Reader = Box<dyn Fn(&Path) -> Result<Source, String> + Send + Sync>;

pub struct Code {
    pub path: PathBuf,
    pub(crate) runtime: Arc<Runtime>,
    read: Reader,
    /// Read once, so that what was checked is what is compiled.
    source: OnceLock<Result<Source, String>>,
    first: tokio::sync::OnceCell<Result<(Tier, InstancePre<State>), String>>,
    optimized: OnceLock<InstancePre<State>>,
    nanos_run: AtomicU64,
}

impl Code {
    pub fn new(
        runtime: &Arc<Runtime>,
        path: PathBuf,
        read: impl Fn(&Path) -> Result<Source, String> + Send + Sync + 'static,
    ) -> Arc<Code> {
        let (source, first, optimized, nanos_run) = Default::default();
        Arc::new(Code { path, runtime: runtime.clone(), read: Box::new(read), source, first, optimized, nanos_run })
    }

    pub fn source(&self) -> Result<&Source, String> {
        self.source.get_or_init(|| (self.read)(&self.path)).as_ref().map_err(String::clone)
    }

    /// The code, ready to instantiate. An error says what is wrong with the file.
    pub(super) async fn ready(self: &Arc<Self>) -> Result<&InstancePre<State>, String> {
        let load = || async {
            let code = self.clone();
            tokio::task::spawn_blocking(move || code.load()).await.unwrap_or_else(|cause| Err(cause.to_string()))
        };
        let (_, first) = self.first.get_or_init(load).await.as_ref().map_err(String::clone)?;
        Ok(self.optimized.get().unwrap_or(first))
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
        let source = self.source()?;
        let from_cache =
            || [Tier::Optimized, Tier::Quick].into_iter().find_map(|tier| Some((tier, self.cached(source, tier)?)));
        let (tier, component) = from_cache().map(Ok).unwrap_or_else(|| {
            let _claim = self.runtime.cache().and_then(|cache| cache.claim(&source.digest));
            let with = |tier| self.compile(source, tier).map(|component| (tier, component));
            // The quick compiler lacks some newer WebAssembly features.
            from_cache().or_else(|| with(Tier::FIRST).ok()).map_or_else(|| with(Tier::Optimized), Ok)
        })?;
        Ok((tier, describe::link(&self.runtime.compiler(tier)?.linker, &component)?))
    }

    fn compile(&self, source: &Source, tier: Tier) -> Result<Component, String> {
        let started = Instant::now();
        let component = Component::from_binary(&self.runtime.compiler(tier)?.engine, &source.bytes)
            .map_err(|cause| format!("it is damaged, or uses a WebAssembly feature that this tfwasm lacks ({cause:#}). Build or download it again"))?;
        let (path, millis) = (self.path.display(), started.elapsed().as_millis());
        self.runtime.log.host(Level::Debug, format_args!("compiled {path} ({}) in {millis} ms", tier.name()));
        self.store(source, tier, &component);
        Ok(component)
    }

    /// Counts a call's CPU time, and has a busy plugin optimised in the background.
    pub(super) fn count_run(self: &Arc<Self>, cpu: Duration) {
        let (Some(Ok((Tier::Quick, _))), Ok(source)) = (self.first.get(), self.source()) else { return };
        let before = self.nanos_run.fetch_add(cpu.as_nanos() as u64, Ordering::Relaxed);
        if (before..before + cpu.as_nanos() as u64).contains(&(source.bytes.len() as u64 * OPTIMIZING_NANOS_PER_BYTE)) {
            let code = self.clone();
            std::thread::spawn(move || {
                let component = code.compile(code.source()?, Tier::Optimized)?;
                describe::link(&code.runtime.compiler(Tier::Optimized)?.linker, &component)
                    .map(|ready| drop(code.optimized.set(ready)))
            });
        }
    }

    fn store(&self, source: &Source, tier: Tier, component: &Component) {
        if let (Some(cache), Ok(compiled)) = (self.runtime.cache(), component.serialize()) {
            cache.put(&source.digest, tier.name(), &compiled);
        }
    }

    fn cached(&self, source: &Source, tier: Tier) -> Option<Component> {
        let entry = self.runtime.cache()?.get(&source.digest, tier.name())?;
        let engine = &self.runtime.compiler(tier).ok()?.engine;
        // SAFETY: the entry is this user's own, was written by `store` and has just passed its checksum.
        // Wasmtime refuses one from another version or CPU.
        #[allow(unsafe_code)]
        unsafe {
            // A file system mounted `noexec` does not let code be mapped.
            Component::deserialize_file(engine, &entry.path).or_else(|_| Component::deserialize(engine, &*entry)).ok()
        }
    }
}
