//! The provider as a process: who may connect, how it ends, and what it logs.

#![cfg(unix)]

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use rustls::crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
use rustls::crypto::{CryptoProvider, SupportedKxGroup};
use rustls::pki_types::CertificateDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, ClientConnection, HandshakeKind, RootCertStore};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use tfwasm_tests::{
    Authority, Call, Core, Identity, Launch, Outcome, Running, Workspace, artifacts, crypto, json, under_both,
};

under_both!(it_ends_when_told_and_can_listen_on_tcp, logs_arrive_at_their_levels);

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

fn tls_client(
    server: &CertificateDer<'static>,
    identity: Option<&Identity>,
    groups: &[&'static dyn SupportedKxGroup],
) -> ClientConfig {
    let mut roots = RootCertStore::empty();
    roots.add(server.clone()).unwrap();
    let provider = CryptoProvider { kx_groups: groups.to_vec(), ..CryptoProvider::clone(&crypto()) };
    let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions().unwrap();
    let builder = builder.with_root_certificates(roots);
    let mut config = match identity.map(Identity::der) {
        None => builder.with_no_client_auth(),
        // The usual constructor would refuse a key that is not the certificate's.
        Some((chain, key)) => {
            let pair = CertifiedKey::new(chain, crypto().key_provider.load_private_key(key).unwrap());
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(pair)))
        }
    };
    config.alpn_protocols = vec![b"h2".to_vec()];
    config
}

/// A provider that has been told to trust `core`.
struct Launched {
    process: Running,
    handshake: String,
    address: String,
    certificate: CertificateDer<'static>,
}

impl Launched {
    fn by(command: &mut Command, core: &Identity) -> Self {
        command.env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5,6");
        let mut process = command.env("PLUGIN_CLIENT_CERT", &core.certificate).env("TF_LOG", "trace").start();
        tfwasm_tests::wait_until("the handshake", || process.stdout().ends_with('\n') || process.has_ended());
        let handshake = process.stdout();
        let ["1", "6", _, address, "grpc", certificate] = handshake.trim_end().split('|').collect::<Vec<_>>()[..]
        else {
            panic!("a wrong handshake: {handshake}");
        };
        let (address, certificate) = (address.to_owned(), BASE64_STANDARD_NO_PAD.decode(certificate).unwrap().into());
        Launched { process, handshake, address, certificate }
    }

    fn call(&self, scheme: &str, identity: Option<&Identity>, method: &str) -> reqwest::Result<String> {
        let client = reqwest::Client::builder().no_proxy().http2_prior_knowledge();
        let client = match self.address.parse() {
            Ok(address) => client.resolve("localhost", address),
            Err(_) => client.unix_socket(&*self.address),
        };
        let client = client.tls_backend_preconfigured(tls_client(&self.certificate, identity, &[X25519]));
        let request = client.build().unwrap().post(format!("{scheme}://localhost/{method}"));
        Ok(request.header("content-type", "application/grpc").body(vec![0; 5]).try_call()?.body)
    }

    /// A peer either gets the schema, or no reply at all.
    #[track_caller]
    fn serves(&self, scheme: &str, identity: Option<&Identity>) -> bool {
        let Ok(schema) = self.call(scheme, identity, "tfplugin6.Provider/GetProviderSchema") else { return false };
        assert!(schema.contains("wasm_hello_greeting"), "{schema}");
        true
    }
}

#[test]
fn another_process_than_its_parent_gets_in_only_with_cores_certificate() {
    let (ws, authority) = (Workspace::bare(Core::Terraform), Authority::new());
    let (core, stranger) = (authority.issue(), authority.issue());
    let mut shell = ws.plugin("hello").program("sh");
    let provider = Launched::by(shell.args(["-c", "\"$0\"; exit"]).arg(artifacts::provider()), &core);
    assert!(provider.handshake.starts_with("1|6|unix|"));
    let folder = Path::new(&provider.address).parent().unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);

    let impostor = Identity { certificate: core.certificate.clone(), key: stranger.key.clone() };
    for (scheme, identity) in [("http", None), ("https", None), ("https", Some(&stranger)), ("https", Some(&impostor))]
    {
        assert!(!provider.serves(scheme, identity));
    }
    assert!(provider.serves("https", Some(&core)));

    // The client's first choice is taken, with no second hello. A FIPS build has no X25519.
    for groups in [[X25519, SECP384R1], [SECP256R1, SECP384R1]] {
        let config = Arc::new(tls_client(&provider.certificate, Some(&core), &groups));
        let mut client = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        client.complete_io(&mut UnixStream::connect(&provider.address).unwrap()).unwrap();
        assert_eq!(client.handshake_kind(), Some(HandshakeKind::Full));
    }

    // The provider need not answer this before it ends.
    let _ = provider.call("https", Some(&core), "plugin.GRPCController/Shutdown");
    let outcome = provider.process.finish().succeeds().says("refused a connection");
    assert_eq!(outcome.stdout, provider.handshake);
    assert!(!folder.exists());
}

#[test]
fn its_parent_needs_a_certificate_only_where_the_system_cannot_name_it() {
    let (ws, core) = (Workspace::bare(Core::Terraform), Authority::new().issue());
    let on_socket = Launched::by(&mut ws.plugin("hello").program(artifacts::provider()), &core);
    assert_eq!([on_socket.serves("https", None), on_socket.serves("http", None)], [true, false]);

    ws.env("PLUGIN_UNIX_SOCKET_DIR", ws.outside("missing"));
    let on_tcp = Launched::by(&mut ws.program(artifacts::provider()), &core);
    assert!(on_tcp.handshake.starts_with("1|6|tcp|"));
    assert_eq!([on_tcp.serves("https", None), on_tcp.serves("https", Some(&core))], [false, true]);
}

#[test]
fn started_by_hand_it_says_what_it_is() {
    Workspace::bare(Core::Terraform).program(artifacts::provider()).outcome().fails().says("tfwasm install");
}

fn it_ends_when_told_and_can_listen_on_tcp(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("hello").config(r#"resource "wasm_hello_greeting" "g" { name = "World" }"#).env("TF_LOG", "debug");
    // Core says this when it has waited two seconds for a provider to end.
    ws.apply().lacks("listening on TCP").says("plugin exited").lacks("failed to exit gracefully");
    assert_eq!(ws.outside("tmp").read_dir().unwrap().count(), 0, "sockets were left behind");
    ws.env("PLUGIN_UNIX_SOCKET_DIR", ws.outside("missing"));
    ws.destroy().says("listening on TCP").lacks("failed to exit gracefully");
}

/// The level of the log line that holds `phrase`.
fn level_of<'a>(outcome: &'a Outcome, phrase: &str) -> Option<&'a str> {
    let lines = outcome.stderr.lines().filter(|line| line.contains("provider.terraform-provider-wasm"));
    lines.filter(|line| line.contains(phrase)).find_map(|line| line.split(['[', ']']).nth(1))
}

fn logs_arrive_at_their_levels(core: Core) {
    let id = json!([{ "name": "id", "type": "string", "required": true }]);
    let resources = ["logger", "panic"].map(|name| json!({ "name": name, "attributes": id }));
    let ws = Workspace::new(core);
    ws.write(
        "plugins/loud.wasm",
        artifacts::blank_plugin(json!({ "name": "loud", "version": "1.0.0", "resources": resources })),
    );
    ws.config(
        r#"resource "wasm_loud_logger" "l" { id = "l" }
           resource "wasm_loud_panic" "p" { id = "p" }"#,
    );
    let apply = || ws.write("terraform.tfstate", "").apply_fails();
    let expected = [
        ("said at trace", "TRACE"),
        ("compiled plugins/loud.wasm", "DEBUG"),
        ("said at debug", "DEBUG"),
        ("said on stdout", "INFO"),
        ("said on stderr", "WARN"),
        ("said at info", "INFO"),
        ("said at warn", "WARN"),
        ("said at error", "ERROR"),
        ("said in a panic", "ERROR"),
    ];

    ws.env("TF_LOG", "trace");
    let outcome = apply();
    assert_eq!(expected.map(|(phrase, _)| (phrase, level_of(&outcome, phrase).unwrap_or("absent"))), expected);

    ws.unset("TF_LOG").env("TF_LOG_PROVIDER", "warn");
    apply().says("said at warn").says("said at error").lacks("said at info").lacks("said at debug");

    ws.unset("TF_LOG_PROVIDER");
    apply().says("said in a panic").lacks("said at").lacks("said on");
}
