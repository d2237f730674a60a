//! WASI as plugins get it: no sockets, only granted folders and variables, and for pure calls, no
//! date and no secure randomness.

use tfwasm_model::credentials::stand_in;
use wasmtime::{StoreContextMut, bail, component::Linker};
use wasmtime_wasi::{
    Deterministic, FsPerms, HostMonotonicClock, WasiCtx, WasiCtxView, WasiView,
    p2::bindings::{clocks::wall_clock, random::random},
};

use super::{Scope, output::Output, sandbox::State};

/// The version under which wasmtime-wasi defines what is overridden here.
pub const VERSION: &str = "0.2.12";

const NO_SOCKETS: &str =
    "it tried to open a socket, and plugins have none. Its requests must go through tfwasm's HTTP client or wasi:http";

/// A link would outlive the sandbox, and lead whoever follows it out of the granted folder.
const NO_LINKS: &str = "it tried to create a symbolic link, which plugins may not do";

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

pub fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    wasmtime_wasi::p2::add_to_linker_async(linker)?;
    linker.allow_shadowing(true);
    for (interface, function, refusal) in [
        ("sockets/tcp-create-socket", "create-tcp-socket", NO_SOCKETS),
        ("sockets/udp-create-socket", "create-udp-socket", NO_SOCKETS),
        ("sockets/ip-name-lookup", "resolve-addresses", NO_SOCKETS),
        ("filesystem/types", "[method]descriptor.symlink-at", NO_LINKS),
    ] {
        linker
            .instance(&format!("wasi:{interface}@{VERSION}"))?
            .func_new(function, move |_, _, _, _| bail!("{refusal}"))?;
    }
    linker.instance(&format!("wasi:clocks/wall-clock@{VERSION}"))?.func_wrap("now", |store, ()| {
        impure(&store, "the date")?;
        let now = std::time::UNIX_EPOCH.elapsed()?;
        Ok((wall_clock::Datetime { seconds: now.as_secs(), nanoseconds: now.subsec_nanos() },))
    })?;
    let mut secure = linker.instance(&format!("wasi:random/random@{VERSION}"))?;
    secure.func_wrap("get-random-bytes", |mut store, (length,)| {
        impure(&store, "secure random numbers")?;
        Ok((random::Host::get_random_bytes(store.data_mut().wasi.random(), length)?,))
    })?;
    secure.func_wrap("get-random-u64", |mut store, ()| {
        impure(&store, "secure random numbers")?;
        Ok((random::Host::get_random_u64(store.data_mut().wasi.random())?,))
    })
}

fn impure(store: &StoreContextMut<'_, State>, what: &str) -> wasmtime::Result<()> {
    if matches!(store.data().scope, Scope::Pure) {
        bail!("it asked for {what}, but this call must be pure: the same input must always give the same result");
    }
    Ok(())
}

pub fn context(scope: &Scope, stdout: &Output, stderr: &Output) -> wasmtime::Result<WasiCtx> {
    let mut builder = WasiCtx::builder();
    builder.stdout(stdout.clone()).stderr(stderr.clone()).allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
    builder.max_random_size(1 << 20);
    match scope {
        // Hash maps seed themselves from these, and their order must not vary.
        Scope::Pure => {
            builder
                .insecure_random_seed(0)
                .insecure_random(Deterministic::new((0..251).collect()))
                .monotonic_clock(Stopped);
        }
        Scope::Unknown => {}
        Scope::Granted { access, writes_files } => {
            for (name, value) in &access.grants.variables {
                builder.env(name, value);
            }
            // A replay gives the stand-ins of its recording, though their variables are not set.
            let unset =
                access.grants.network.stand_ins.keys().filter(|name| !access.grants.variables.contains_key(*name));
            for name in unset.filter(|name| name.starts_with(char::is_uppercase) && access.gateway.stands_in_for(name))
            {
                builder.env(name, stand_in(name));
            }
            for folder in access.grants.folders.iter() {
                let writable = folder.writable && *writes_files;
                if writable {
                    std::fs::create_dir_all(&folder.real)
                        .or_else(|cause| bail!("{} cannot be made: {cause}", folder.real.display()))?;
                }
                if folder.is_in_place() {
                    let permissions = if writable { FsPerms::ReadWrite } else { FsPerms::ReadOnly };
                    builder.preopened_dir(&folder.real, folder.guest_path(), permissions).or_else(|cause| {
                        bail!("the granted folder {} cannot be opened: {cause}", folder.real.display())
                    })?;
                }
            }
        }
    }
    Ok(builder.build())
}

struct Stopped;

impl HostMonotonicClock for Stopped {
    fn resolution(&self) -> u64 {
        1
    }

    fn now(&self) -> u64 {
        0
    }
}
