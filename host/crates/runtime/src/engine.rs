//! The two compilers, each with its engine and linker.

use std::{
    hash::Hash,
    sync::{Arc, OnceLock},
    time::Duration,
};

use wasmtime::{Config, Engine, InstanceAllocationStrategy, Strategy, component::Linker};

use crate::{Runtime, imports, machine, pool::Pool, sandbox::State, wasi};

/// How often a computing guest gives up its thread and has its limits checked.
const TICK: Duration = Duration::from_millis(20);

/// How far a memory can grow before it moves, where address space is scarce.
const ROOM_TO_GROW: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Winch, which compiles five times faster. Most calls only build and read JSON.
    Quick,
    /// Cranelift.
    Optimized,
}

pub struct Compiler {
    pub engine: Engine,
    /// The kind of its cache entries. Wasmtime itself would take code from any release of its major version, and
    /// so keep running what a security fix has mended.
    pub cache_kind: String,
    linker: OnceLock<Result<Linker<State>, String>>,
}

impl Compiler {
    pub fn linker(&self) -> Result<&Linker<State>, String> {
        let make = || {
            let mut linker = Linker::new(&self.engine);
            wasi::link(&mut linker)?;
            imports::link(&mut linker)?;
            wasmtime::error::Ok(linker)
        };
        self.linker.get_or_init(|| make().map_err(|cause| format!("{cause:#}"))).as_ref().map_err(String::clone)
    }
}

impl Tier {
    /// Wasmtime vouches for Winch's sandbox on x86-64 alone.
    pub const FIRST: Tier = if cfg!(target_arch = "x86_64") { Tier::Quick } else { Tier::Optimized };

    pub fn name(self) -> &'static str {
        match self {
            Tier::Quick => "quick",
            Tier::Optimized => "optimized",
        }
    }

    pub fn build(self, allocation: InstanceAllocationStrategy) -> wasmtime::Result<Compiler> {
        let mut config = Config::new();
        config
            .strategy(if self == Tier::Quick { Strategy::Winch } else { Strategy::Cranelift })
            .allocation_strategy(allocation)
            .epoch_interruption(true)
            .max_wasm_stack(1 << 20)
            .async_stack_size(3 << 20)
            // A trap is explained by the guest's own panic message, not by addresses.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(cfg!(windows))
            // A memory's image is a file.
            .memory_init_cow(machine::max_file_size().is_none());
        if machine::limits_address_space() {
            // The code then checks each access, in place of reserving 4 GiB around each memory.
            config.memory_reservation(0).memory_guard_size(64 << 10).memory_reservation_for_growth(ROOM_TO_GROW);
        }
        let engine = Engine::new(&config)?;
        let mut settings = crc32fast::Hasher::new();
        engine.precompile_compatibility_hash().hash(&mut settings);
        let cache_kind = format!("{:08x}.{}", settings.finalize(), self.name());
        Ok(Compiler { engine, cache_kind, linker: OnceLock::new() })
    }
}

impl Runtime {
    pub(crate) fn compiler(&self, tier: Tier) -> Result<&Compiler, String> {
        let build = || tier.build(InstanceAllocationStrategy::OnDemand).map_err(|cause| format!("{cause:#}"));
        self.compilers[tier as usize].get_or_init(build).as_ref().map_err(String::clone)
    }

    pub(crate) fn pool(&self, tier: Tier) -> Option<&Pool> {
        self.pools[tier as usize].get_or_init(|| Pool::new(tier)).as_ref()
    }

    pub(crate) fn start_ticking(self: &Arc<Self>) {
        self.ticking.get_or_init(|| {
            let weak = Arc::downgrade(self);
            std::thread::spawn(move || {
                while let Some(runtime) = weak.upgrade() {
                    std::thread::sleep(TICK);
                    let compilers = runtime.compilers.iter().filter_map(OnceLock::get).flatten();
                    let pooled = runtime.pools.iter().filter_map(OnceLock::get).flatten().map(|pool| &pool.compiler);
                    compilers.chain(pooled).for_each(|compiler| compiler.engine.increment_epoch());
                }
            });
        });
    }
}
