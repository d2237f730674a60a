//! What each step does.

use std::{
    env, fs,
    hash::BuildHasher,
    hint::black_box,
    sync::atomic::{AtomicUsize, Ordering},
};

use serde_json::{Value, json};
use wasip2::{
    filesystem::{
        preopens::get_directories,
        types::{DescriptorFlags, OpenFlags, PathFlags},
    },
    sockets::{
        instance_network::instance_network,
        network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress},
        tcp_create_socket::create_tcp_socket,
        udp_create_socket::create_udp_socket,
    },
};

use crate::{
    failure, parse, requests, text,
    tfwasm::plugin::{call, log, types::Error, wait},
};

pub struct Run {
    pub state: Value,
    /// One for each step.
    pub results: Vec<Value>,
    /// What to return in place of the state.
    pub answer: Option<String>,
}

impl Run {
    pub fn through(steps: &Value, state: Value) -> Result<Run, Error> {
        let mut run = Run { state, results: Vec::new(), answer: None };
        for step in steps.as_array().expect("an array of steps") {
            let result = run.take(step)?;
            run.results.push(result);
        }
        Ok(run)
    }

    /// All that the plugin knows, plain and escaped.
    fn knowledge(&self) -> String {
        let known = json!([self.state, self.results]).to_string();
        format!("I know {} {} {known} {known:?}", text(&self.state["secret"]), text(&self.state["issued"]))
    }

    fn take(&mut self, step: &Value) -> Result<Value, Error> {
        let (name, amount) = (text(&step["name"]), step["amount"].as_u64().unwrap_or(1) as usize);
        Ok(match text(&step["do"]) {
            "send" => requests::send(step)?,
            "pages" => requests::pages(step)?,
            "poll" => requests::poll(step)?,
            "settings" => parse(&call::settings()?),
            "session" => parse(&call::session()?),
            "environment" => env::vars().collect(),
            "variable" => env::var(name).map_err(|cause| failure(format!("{name}: {cause}")))?.into(),
            "date" => std::time::UNIX_EPOCH.elapsed().map_err(failure)?.as_secs().into(),
            "random" => wasip2::random::random::get_random_u64().into(),
            "hash" => std::hash::RandomState::new().hash_one(name).to_string().into(),
            "read" => fs::read_to_string(call::resolve_file(name, false)?).map_err(failure)?.into(),
            "scribble" => scribble(amount).into(),
            _ => self.act(step, name, amount).map(|()| Value::Null)?,
        })
    }

    fn act(&mut self, step: &Value, name: &str, amount: usize) -> Result<(), Error> {
        match text(&step["do"]) {
            "lock" => call::lock(name)?,
            "sleep" => wait::sleep(amount as u64)?,
            "checkpoint" => call::checkpoint(&self.state.to_string()),
            "keep" => self.state["issued"] = self.results.last().expect("a reply")["body"].clone(),
            "tell" => {
                let known = self.knowledge();
                println!("{known}");
                eprintln!("{known}");
                log::log(log::Level::Info, &known);
                call::warn(&known, None);
                call::set_private(known.as_bytes());
            }
            "fail" => return Err(failure(self.knowledge().repeat(amount))),
            "panic" => panic!("{}", self.knowledge()),
            "exit" => std::process::exit(1),
            "loop" => loop {
                black_box(());
            },
            "recurse" => drop(black_box(recurse(0))),
            "grow" => drop(black_box(core::arch::wasm32::memory_grow(0, amount * 16))),
            "flood" => loop {
                println!("{:1000}", "flood");
                log::log(log::Level::Error, "flood");
            },
            "answer" => self.answer = Some(name.into()),
            "answer_long" => self.answer = Some(" ".repeat(amount << 20)),
            "answer_deep" => {
                self.answer = Some(format!(r#"{{"results":{}{}}}"#, "[".repeat(amount), "]".repeat(amount)));
            }
            "tcp" => {
                let address = Ipv4SocketAddress { address: (127, 0, 0, 1), port: amount as u16 };
                let socket = create_tcp_socket(IpAddressFamily::Ipv4).map_err(failure)?;
                socket.start_connect(&instance_network(), IpSocketAddress::Ipv4(address)).map_err(failure)?;
            }
            "udp" => drop(create_udp_socket(IpAddressFamily::Ipv4).map_err(failure)?),
            "write" => fs::write(call::resolve_file(name, true)?, "written".repeat(amount)).map_err(failure)?,
            other => through_wasi(other, name)?,
        }
        Ok(())
    }
}

/// File steps that skip the host's check of the path. They start in the first granted folder, which is
/// a writable one if any is, or in the last.
fn through_wasi(step: &str, path: &str) -> Result<(), Error> {
    let folders = get_directories();
    let ((first, _), (last, _)) = folders.first().zip(folders.last()).ok_or_else(|| failure("no folder is open"))?;
    let follow = PathFlags::SYMLINK_FOLLOW;
    let done = match step {
        "open" => first.open_at(follow, path, OpenFlags::empty(), DescriptorFlags::READ).map(drop),
        "create" => first.open_at(follow, path, OpenFlags::CREATE, DescriptorFlags::WRITE).map(drop),
        "create_in_last" => last.open_at(follow, path, OpenFlags::CREATE, DescriptorFlags::WRITE).map(drop),
        "link_from_last" => last.link_at(PathFlags::empty(), path, first, "linked"),
        "move_from_last" => last.rename_at(path, first, "moved"),
        "symlink" => first.symlink_at(path, "symlinked"),
        _ => panic!("there is no step {step:?}"),
    };
    done.map_err(|code| failure(format!("{path}: {}", code.name())))
}

/// Keeps nothing in linear memory, so it is the machine's stack that runs out.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}

/// Marks a static and some MiB of new memory, and returns how many marks were there already.
fn scribble(mebibytes: usize) -> usize {
    static MARKS: AtomicUsize = AtomicUsize::new(1);
    let start = core::arch::wasm32::memory_grow(0, mebibytes * 16) << 16;
    // SAFETY: the allocator does not know of these pages.
    let words = black_box(unsafe { std::slice::from_raw_parts_mut(start as *mut u64, mebibytes << 17) });
    let found = words.iter().filter(|word| **word != 0).count();
    words.fill(1);
    black_box(words);
    found + black_box(&MARKS).fetch_add(1, Ordering::Relaxed) - 1
}
