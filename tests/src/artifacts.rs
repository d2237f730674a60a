//! The binaries and guests under test. `cargo xtask test` builds the release ones beforehand;
//! dev ones are built here, when a test first asks.

use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, OnceLock};
use xtask::build::{self, CLI, Guest, PROVIDER, Profile};
use xtask::tools::Tool;

/// `terraform-provider-wasm`.
pub fn provider() -> PathBuf {
    host().binary(PROVIDER)
}

/// `tfwasm`.
pub fn tfwasm() -> PathBuf {
    host().binary(CLI)
}

/// The component built from `guests/plugins/NAME` (stamped) or `tests/guests/NAME` (not stamped).
pub fn plugin(name: &str) -> PathBuf {
    static BUILT: Memo = Memo::new();
    let profile = host();
    BUILT.get(name, || {
        let guest = Guest::named(name)?;
        if profile == Profile::Dev {
            build::guests(std::slice::from_ref(&guest), profile)?;
        }
        Ok(guest.file(profile))
    })
}

/// The component of plugins with no code, beside [`tfwasm`].
pub fn engine() -> PathBuf {
    static BUILT: Memo = Memo::new();
    let profile = host();
    BUILT.get("engine", || {
        if profile == Profile::Dev {
            build::engine(profile)?;
        }
        Ok(profile.engine())
    })
}

/// The bytes of the `blank` guest, with `manifest` as its own. They have one length, whatever the manifest.
pub fn blank_plugin(manifest: impl ToString) -> Vec<u8> {
    let (mut bytes, manifest) = (std::fs::read(plugin("blank")).unwrap(), manifest.to_string());
    let is_room = |window: &[u8]| window.iter().all(|byte| *byte == b'~');
    let start = bytes.windows(manifest.len().max(64)).position(is_room).expect("room for the manifest");
    bytes[start..][..manifest.len()].copy_from_slice(manifest.as_bytes());
    bytes
}

/// A test guest with a stamp, which the host takes for its manifest.
pub fn declaring(name: &str, mut manifest: Value) -> Vec<u8> {
    let component = std::fs::read(plugin(name)).unwrap();
    let (header, sections) = component.split_at(8);
    (manifest["name"], manifest["version"], manifest["endpoint"]) = (json!(name), json!("1.0.0"), json!({}));
    let stamp = json!({"interface": "1.0.0", "length": sections.len(), "manifest": manifest});
    let stamp = format!("\x0ftfwasm.manifest{stamp}");
    let mut head = [header, &[0]].concat();
    leb128::write::unsigned(&mut head, stamp.len() as u64).unwrap();
    [&head, stamp.as_bytes(), sections].concat()
}

/// A component with each `from` changed to `to`, which is as long, so that all its offsets still hold.
pub fn patched(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let mut result = bytes.to_vec();
    for (start, _) in bytes.windows(from.len()).enumerate().filter(|(_, window)| *window == from.as_bytes()) {
        result[start..][..from.len()].copy_from_slice(to.as_bytes());
    }
    assert!(result != bytes, "{from:?} is not in the component");
    result
}

/// A program from [`crate::tools`], installed if need be.
pub fn tool(tool: Tool) -> PathBuf {
    static FOUND: Memo = Memo::new();
    FOUND.get(&format!("{} {}", tool.name, tool.version), || tool.path())
}

/// The program of a Go provider, such as [`crate::tools::PEER_TIME`].
pub fn peer(peer: Tool) -> PathBuf {
    crate::files_under(&tool(peer)).pop().expect("the mirror holds one program")
}

fn host() -> Profile {
    static BUILT: LazyLock<anyhow::Result<()>> = LazyLock::new(|| build::host(Profile::Dev));
    let profile = Profile::inherited();
    if profile == Profile::Dev
        && let Err(error) = &*BUILT
    {
        panic!("{error:#}");
    }
    profile
}

/// Does each piece of work once per process, and remembers failures too.
struct Memo(Mutex<BTreeMap<String, &'static OnceLock<anyhow::Result<PathBuf>>>>);

impl Memo {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    fn get(&self, key: &str, work: impl FnOnce() -> anyhow::Result<PathBuf>) -> PathBuf {
        let cell = *self.0.lock().unwrap().entry(key.to_owned()).or_insert_with(|| Box::leak(Box::default()));
        cell.get_or_init(work).as_ref().unwrap_or_else(|error| panic!("{error:#}")).clone()
    }
}
