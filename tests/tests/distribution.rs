//! `tfwasm package`: mirrors and registry assets, installed by Terraform and OpenTofu.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Cursor, Read, Write};
use std::path::Path;
use std::sync::LazyLock;
use tfwasm_tests::{Api, Core, Launch, Outcome, Reply, Workspace, artifacts, files_under, json, platform, under_both};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const ADDRESS: &str = "example.com/acme/stock-room";
const ARCHIVES: &str = "example.com/acme/stock-room/terraform-provider-stock-room";

type Files = BTreeMap<String, Vec<u8>>;

fn read_tree(dir: &Path) -> Files {
    let named = |path: &Path| path.strip_prefix(dir).unwrap().to_str().unwrap().replace('\\', "/");
    files_under(dir).into_iter().map(|path| (named(&path), fs::read(path).unwrap())).collect()
}

fn package(ws: &Workspace, plugin: &str, options: &str) -> Outcome {
    let mut command = ws.tfwasm_command(&["package", "--as", ADDRESS, "--out", "out"]);
    command.arg(artifacts::plugin(plugin)).args(options.split_whitespace()).outcome()
}

/// Packages with just the header of a host, where nothing will run it: a whole one takes long to compress.
fn package_stub(ws: &Workspace, plugin: &str, options: &str) -> Outcome {
    let mut header = [0; 1024];
    File::open(artifacts::provider()).unwrap().read_exact(&mut header).unwrap();
    ws.write("host", header).write("host.exe", [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0\x64\xaa"].concat());
    package(ws, plugin, &format!("--host-binary {}=host {options}", platform()))
}

/// The `inventory` plugin as 1.0.0, and a later version that must not displace it.
static MIRROR: LazyLock<Files> = LazyLock::new(|| {
    let ws = Workspace::bare(Core::Terraform);
    package(&ws, "inventory", "--version 1.0.0 --allow-host http://127.0.0.1:*").succeeds();
    package_stub(&ws, "hello", "--version 2.0.0").succeeds();
    read_tree(&ws.path("out"))
});

fn require(ws: &Workspace, address: &str) {
    let entry = format!("stock-room = {{ source = \"{address}\", version = \"~> 1.0\" }}");
    ws.write("versions.tf", format!("terraform {{\n required_providers {{\n {entry}\n }}\n}}\n"));
}

fn serve(ws: &Workspace, respond: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static) -> Api {
    let server = Api::builder().tls().start(move |request| match respond(&request.path[1..]) {
        Some(body) if request.path.ends_with(".zip") => Reply::status(200).body(body),
        Some(body) => Reply::status(200).header("content-type", "application/json").body(body),
        None => Reply::status(404),
    });
    ws.write(ws.outside("ca.pem"), server.authority().pem()).env("SSL_CERT_FILE", ws.outside("ca.pem"));
    server
}

/// With no tfwasm, no cache folder named, and a plugins folder that must not be read.
fn apply_a_shelf(ws: &Workspace) {
    let (api, _) = Api::crud("/shelves");
    // Only the package's default grant lets a request follow this to another origin.
    let url = api.url();
    let front = Api::start(move |request| Reply::status(307).header("location", format!("{url}{}", request.path)));
    ws.remove(ws.outside("bin/tfwasm")).unset("TFWASM_CACHE").write("plugins/broken.wasm", "");
    require(ws, ADDRESS);
    ws.write("main.tf", r#"resource "stock-room_shelf" "a" { room = "attic" }"#).env("INVENTORY_ENDPOINT", front.url());
    ws.apply().says("1 added");
    assert_eq!(api.writes(), ["POST /shelves"]);
    ws.write("provider.tf", "provider \"stock-room\" {\n sandbox { allow_hosts = [] }\n}\n");
    ws.plan_fails().says(format!("allow_hosts = [\"{}\"]", api.url()));
}

under_both!(
    a_filesystem_mirror_installs_and_the_lock_covers_the_plugin,
    a_network_mirror_installs,
    a_registry_installs_the_signed_assets,
);

fn a_filesystem_mirror_installs_and_the_lock_covers_the_plugin(core: Core) {
    let ws = Workspace::empty_mirror(core);
    MIRROR.iter().for_each(|(name, bytes)| _ = ws.write(ws.mirror().join(name), bytes));
    apply_a_shelf(&ws);

    let other = fs::read(artifacts::plugin("hello")).unwrap();
    ws.write(format!(".terraform/providers/{ADDRESS}/1.0.0/{}/plugin.wasm", platform()), &other);
    ws.plan_fails().says("does not match any of the checksums");

    let name = format!("{ARCHIVES}_1.0.0_{}.zip", platform());
    let mut original = ZipArchive::new(Cursor::new(&MIRROR[&name])).unwrap();
    let mut changed = ZipWriter::new(File::create(ws.mirror().join(&name)).unwrap());
    let plugin = original.index_for_name("plugin.wasm").unwrap();
    for index in (0..original.len()).filter(|index| *index != plugin) {
        changed.raw_copy_file(original.by_index(index).unwrap()).unwrap();
    }
    changed.start_file("plugin.wasm", SimpleFileOptions::default()).unwrap();
    changed.write_all(&other).unwrap();
    changed.finish().unwrap();
    ws.remove(".terraform").run(&["init"]).fails().says("checksums");
}

fn a_network_mirror_installs(core: Core) {
    let ws = Workspace::bare(core);
    let server = serve(&ws, |path| MIRROR.get(path).cloned());
    ws.cli_config(&format!("provider_installation {{\n network_mirror {{ url = \"{}/\" }}\n}}\n", server.url()));
    apply_a_shelf(&ws);
    let listing: tfwasm_tests::Value = serde_json::from_slice(&MIRROR[&format!("{ADDRESS}/1.0.0.json")]).unwrap();
    assert!(ws.read(".terraform.lock.hcl").contains(listing["archives"][platform()]["hashes"][0].as_str().unwrap()));
}

/// A key ring in the workspace's home, whose agent ends with it.
struct KeyRing<'a>(&'a Workspace);

impl KeyRing<'_> {
    fn gpg(&self, args: &[&str]) -> Outcome {
        self.0.program("gpg").arg("--batch").args(args).outcome()
    }

    fn generate(&self, name: &str, algorithm: &str) {
        self.gpg(&["--passphrase", "", "--quick-generate-key", name, algorithm]).succeeds();
    }
}

impl Drop for KeyRing<'_> {
    fn drop(&mut self) {
        let _ = self.0.program("gpgconf").args(["--kill", "gpg-agent"]).status();
    }
}

fn a_registry_installs_the_signed_assets(core: Core) {
    let ws = Workspace::bare(core);
    let keys = KeyRing(&ws);
    package_stub(&ws, "hello", "--version 1.0.0 --registry").fails().says("gpg could not sign");
    keys.generate("curve", "ed25519");
    package_stub(&ws, "hello", "--version 1.0.0 --registry").fails().says("only RSA and DSA");
    assert!(read_tree(&ws.path("out")).is_empty());

    keys.generate("release", "rsa2048");
    let options = "--version 1.0.0 --registry --key release";
    package_stub(&ws, "hello", &format!("{options} --host-binary windows_arm64=host.exe")).succeeds();
    package_stub(&ws, "hello", options).succeeds();
    let asset = |ending: &str| format!("terraform-provider-stock-room_1.0.0_{ending}");
    let [sums, signature, zip] = ["SHA256SUMS", "SHA256SUMS.sig", &format!("{}.zip", platform())].map(asset);
    keys.gpg(&["--verify", &format!("out/{signature}"), &format!("out/{sums}")]).succeeds().says("Good signature");
    let checked = ws.program("sha256sum").args(["--check", &sums]).current_dir(ws.path("out")).outcome().succeeds();
    checked.says("manifest.json: OK").says("windows_arm64.zip: OK");

    let mut files = read_tree(&ws.path("out"));
    let manifest: tfwasm_tests::Value = serde_json::from_slice(&files[&asset("manifest.json")]).unwrap();
    let protocols = &manifest["metadata"]["protocol_versions"];
    assert_eq!((files.len(), protocols), (5, &json!(["6.0"])));
    let (here, listed) = (platform(), ws.read(format!("out/{sums}")));
    let (os, arch) = here.split_once('_').unwrap();
    let versions = json!([{ "version": "1.0.0", "protocols": protocols, "platforms": [{ "os": os, "arch": arch }] }]);
    let download = json!({
        "protocols": protocols, "os": os, "arch": arch, "filename": zip, "download_url": format!("/{zip}"),
        "shasums_url": format!("/{sums}"), "shasums_signature_url": format!("/{signature}"),
        "shasum": listed.lines().find(|line| line.ends_with(&zip)).unwrap()[..64],
        "signing_keys": { "gpg_public_keys": [{ "ascii_armor": keys.gpg(&["--armor", "--export", "release"]).stdout }] },
    });
    let protocol = [
        (".well-known/terraform.json".to_owned(), json!({ "providers.v1": "/v1/" })),
        ("v1/acme/stock-room/versions".to_owned(), json!({ "versions": versions })),
        (format!("v1/acme/stock-room/1.0.0/download/{os}/{arch}"), download),
    ];
    files.extend(protocol.map(|(path, body)| (path, body.to_string().into_bytes())));
    let registry = serve(&ws, move |path| files.get(path).cloned());
    require(&ws, &format!("127.0.0.1:{}/acme/stock-room", registry.port()));
    ws.init().says("signed, key ID");
}

#[test]
fn output_is_reproducible_and_a_version_keeps_its_meaning() {
    let (ws, twin) = (Workspace::bare(Core::Terraform), Workspace::bare(Core::Terraform));
    let windows = "--version 1.0.0 --host-binary windows_arm64=host.exe";
    let printed = package_stub(&ws, "plain", &format!("{windows} --allow-env A --allow-env B")).succeeds().stdout;
    package_stub(&twin, "plain", &format!("{windows} --allow-env B --allow-env A")).succeeds();
    let first = read_tree(&ws.path("out"));
    assert!(first == read_tree(&twin.path("out")));

    let mut zip = ZipArchive::new(Cursor::new(&first[&format!("{ARCHIVES}_1.0.0_windows_arm64.zip")])).unwrap();
    let program = zip.by_name("terraform-provider-stock-room_v1.0.0.exe").unwrap();
    assert_eq!((program.unix_mode(), program.last_modified().unwrap().year()), (Some(0o100755), 1980));
    drop(program);
    let mut start = [0; 40];
    zip.by_name("plugin.wasm").unwrap().read_exact(&mut start).unwrap();
    assert!(String::from_utf8_lossy(&start).contains("tfwasm.manifest"), "the plugin is stamped");

    require(&ws, ADDRESS);
    let platforms = [platform(), "windows_arm64".into()].map(|name| format!("-platform={name}"));
    ws.command(&["providers", "lock", "-fs-mirror=out"]).args(platforms).outcome().succeeds();
    let hashes: Vec<_> = printed.split_whitespace().filter(|word| word.starts_with("h1:")).collect();
    assert!(hashes.len() == 2 && hashes.iter().all(|hash| ws.read(".terraform.lock.hcl").contains(hash)));

    package_stub(&ws, "plain", "--version 1.0.0 --allow-env A --allow-env B").succeeds();
    package_stub(&ws, "plain", "--version 1.0.0 --allow-env A").fails().says("a different build").says("--force");
    assert!(first == read_tree(&ws.path("out")));

    package_stub(&ws, "hello", "--version 1.0.0 --force")
        .succeeds()
        .says("removed the earlier build for windows_arm64");
    assert!(!ws.read(format!("out/{ADDRESS}/1.0.0.json")).contains("windows"));
    assert_eq!(read_tree(&ws.path("out")).len(), 3);
}

/// Packs a stub as a release archive does.
fn release_archive(ws: &Workspace, file: &str, folder: &str, program: &str, host: &[u8]) {
    ws.write(format!("{folder}/bin/{program}"), host).write("downloads/SHA256SUMS", "");
    ws.program("tar").args(["-caf", &format!("downloads/{file}"), folder]).outcome().succeeds();
}

#[test]
fn release_archives_give_the_other_platforms() {
    let ws = Workspace::bare(Core::Terraform);
    let [mac, windows] =
        ["aarch64-macos", "x86_64-windows"].map(|it| format!("tfwasm-{}-{it}", env!("CARGO_PKG_VERSION")));
    let mach_o = b"\xcf\xfa\xed\xfe\x0c\0\0\x01";
    let pe = [&b"MZ"[..], &[0; 58], b"\x40\0\0\0PE\0\0\x64\x86"].concat();
    release_archive(&ws, "old.tar.gz", "tfwasm-0.0.1-rc.1-aarch64-macos", "terraform-provider-wasm", mach_o);
    package_stub(&ws, "hello", "--hosts downloads").fails().says("holds no archive named tfwasm-");
    // As browsers save them.
    release_archive(&ws, &format!("{mac}.tar"), &mac, "terraform-provider-wasm", mach_o);
    release_archive(&ws, &format!("{windows} (1).tar.gz"), &windows, "terraform-provider-wasm.exe", &pe);

    let mut damaged = fs::read(ws.path(format!("downloads/{windows} (1).tar.gz"))).unwrap();
    *damaged.iter_mut().nth_back(5).unwrap() ^= 1;
    ws.write("damaged.tar.gz", damaged).write("page.tar.gz", "<html>");
    release_archive(&ws, "mixed.tar.gz", &mac, "terraform-provider-wasm", &pe);
    release_archive(&ws, "twin.tar.gz", &mac, "terraform-provider-wasm", &[mach_o, &b"other"[..]].concat());
    release_archive(&ws, "foreign.tar.gz", "terraform", "terraform", mach_o);
    for (path, cause) in [
        ("downloads/old.tar.gz", r#"holds tfwasm "0.0.1-rc.1""#),
        ("downloads/mixed.tar.gz", r#"holds no program for "darwin_arm64""#),
        ("downloads/twin.tar.gz --hosts downloads", "different builds for darwin_arm64"),
        ("downloads/foreign.tar.gz", "is not a release archive"),
        ("damaged.tar.gz", "is damaged"),
        ("page.tar.gz", "is damaged"),
        ("missing", "cannot read missing"),
    ] {
        package_stub(&ws, "hello", &format!("--hosts {path}")).fails().says(cause);
    }
    assert!(!ws.path("out").exists());

    package_stub(&ws, "hello", "--version 1.0.0 --hosts downloads").succeeds().says("-platform=darwin_arm64");
    let zip = File::open(ws.path(format!("out/{ARCHIVES}_1.0.0_windows_amd64.zip"))).unwrap();
    let mut packed = Vec::new();
    let mut zip = ZipArchive::new(zip).unwrap();
    zip.by_name("terraform-provider-stock-room_v1.0.0.exe").unwrap().read_to_end(&mut packed).unwrap();
    assert_eq!(packed, pe);
}

#[test]
fn bad_input_leaves_the_mirror_alone() {
    let ws = Workspace::bare(Core::Terraform);
    package_stub(&ws, "example", "").succeeds().says("0.1.0").says(r#"endpoint = "https://www.uuidtools.com""#);
    let index = format!("out/{ADDRESS}/index.json");
    ws.write(&index, format!("\u{feff}{}", ws.read(&index).replace('\n', "\r\n")));
    package_stub(&ws, "example", "--version 0.2.0 --allow-host www.uuidtools.com").succeeds().lacks("asks for more");
    assert!(ws.read(&index).contains("0.1.0"));

    let before = read_tree(&ws.write(&index, "<html>").path("out"));
    for (options, cause) in [
        ("--version 3.0.0", "index.json"),
        ("--allow-host example.com/v1", "is not an origin"),
        ("--allow-env TOKEN=abc", "with no value"),
        ("--host-binary darwin_arm64=host", "not a program for darwin_arm64"),
        ("--host-binary windows_amd64=host.exe", "not a program for windows_amd64"),
        ("--host-binary macos_arm64=host", "an OS from darwin"),
    ] {
        package_stub(&ws, "example", options).fails().says(cause);
    }
    ws.tfwasm(&["package", "host", "--as", ADDRESS, "--out", "out"]).fails().says("not a WebAssembly file");
    ws.tfwasm(&["package", "--out", "out", "--allow-env", "A"]).fails().says("<PLUGIN>");
    assert!(before == read_tree(&ws.path("out")));
}
