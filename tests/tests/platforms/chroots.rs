//! The Linux provider among other systems' files or none, as a user whom they do not list and who has no home.

use crate::machine::serve_through;
use std::path::{Path, PathBuf};
use tfwasm_tests::puppet::send;
use tfwasm_tests::{Api, Core, Reply, WASM_ADDRESS, Workspace, artifacts, tools};
use xtask::shell::entries;

/// Returns once the provider has reached each of `names`, and `localhost` over TLS too.
fn works_in(system: Option<&Path>, files: &[(&str, &str)], names: &[&str]) {
    let ws = Workspace::empty_mirror(Core::Terraform);
    let mut command = vec![artifacts::tool(tools::BUBBLEWRAP)];
    command.extend(["--unshare-user", "--uid", "4242", "--gid", "4242"].map(PathBuf::from));
    let mut mount = |how: &str, from: &Path, to: &Path| command.extend([how.into(), from.into(), to.into()]);
    if let Some(system) = system {
        // Each is mounted alone, so that others can be added.
        let all = ["bin", "lib", "lib64", "usr", "var"].map(|name| system.join(name)).into_iter();
        for path in all.chain(entries(&system.join("etc"))).filter(|path| !path.is_symlink() || path.is_dir()) {
            mount("--ro-bind", &path, &Path::new("/").join(path.strip_prefix(system).unwrap()));
        }
    }
    for (name, text) in files {
        ws.write(ws.outside(name), text);
        mount("--ro-bind", &ws.outside(name), &Path::new("/etc").join(name));
    }
    mount("--bind", &ws.dir(), &ws.dir());
    mount("--ro-bind", &artifacts::provider(), "/terraform-provider-wasm".as_ref());
    command.push("/terraform-provider-wasm".into());
    serve_through(&ws, WASM_ADDRESS, &command);

    let greet = |_: &_| Reply::text(200, "reached");
    let (secure, plain) = (Api::builder().tls().start(greet), Api::start(greet));
    ws.plugin("puppet").write("ca.pem", secure.authority().pem()).unset("HOME").unset("TFWASM_CACHE");
    let tls = format!("endpoint = \"https://localhost:{}\"\n http {{ ca_cert = file(\"ca.pem\") }}", secure.port());
    let aliases: Vec<_> = names.iter().map(|name| name.replace('.', "_")).collect();
    let mut cases = vec![("tls", tls, send("GET a"))];
    for (alias, name) in aliases.iter().zip(names) {
        cases.push((alias, format!("endpoint = \"http://{name}:{}\"", plain.port()), send("GET a")));
    }
    let ended = ws.cases_apart(&cases);
    cases.iter().for_each(|(case, ..)| assert_eq!(ended.result(case)["body"], "reached"));
}

#[test]
#[ignore = "needs --platforms"]
fn an_empty_root() {
    works_in(None, &[], &["localhost"]);
}

fn in_debian(debian: tools::Tool) {
    let hosts = ("hosts", "127.0.0.1 api.corp.test app.localhost\n");
    let modules = "passwd: files systemd\nhosts: myhostname mdns4_minimal resolve files\n";
    let names = ["localhost", "api.corp.test", "app.localhost"];
    works_in(Some(&artifacts::tool(debian)), &[hosts, ("nsswitch.conf", modules)], &names);
}

#[test]
#[ignore = "needs --platforms"]
fn debian_11() {
    in_debian(tools::DEBIAN_11);
}

#[test]
#[ignore = "needs --platforms"]
fn debian_13() {
    in_debian(tools::DEBIAN_13);
}
