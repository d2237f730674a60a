//! The two compilers, each with its engine and linker.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use wasmtime::{Config, Engine, Strategy, component::Linker};

use crate::{Runtime, guest::State, imports, wasi};

/// How often a computing guest gives up its thread and has its limits checked.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Winch, which compiles five times faster. Most calls only build and read JSON.
    Quick,
    /// Cranelift.
    Optimized,
}

pub struct Compiler {
    pub engine: Engine,
    pub linker: Linker<State>,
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

    fn build(self) -> wasmtime::Result<Compiler> {
        let mut config = Config::new();
        config
            .strategy(if self == Tier::Quick { Strategy::Winch } else { Strategy::Cranelift })
            .epoch_interruption(true)
            .max_wasm_stack(1 << 20)
            .async_stack_size(3 << 20)
            // A trap is explained by the guest's own panic message, not by addresses.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(cfg!(windows));
        let engine = Engine::new(&config)?;
        let mut linker = Linker::new(&engine);
        wasi::link(&mut linker)?;
        imports::link(&mut linker)?;
        Ok(Compiler { engine, linker })
    }
}

impl Runtime {
    pub(crate) fn compiler(&self, tier: Tier) -> Result<&Compiler, String> {
        let made = self.compilers[tier as usize].get_or_init(|| tier.build().map_err(|cause| format!("{cause:#}")));
        made.as_ref().map_err(String::clone)
    }

    pub(crate) fn start_ticking(self: &Arc<Self>) {
        self.ticking.get_or_init(|| {
            let weak = Arc::downgrade(self);
            std::thread::spawn(move || {
                while let Some(runtime) = weak.upgrade() {
                    std::thread::sleep(TICK);
                    let compilers = runtime.compilers.iter().filter_map(OnceLock::get).flatten();
                    compilers.for_each(|compiler| compiler.engine.increment_epoch());
                }
            });
        });
    }
}
