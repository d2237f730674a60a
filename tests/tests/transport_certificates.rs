//! Certificates as OpenSSL makes them, against its own server.

use std::process::Command;
use tfwasm_tests::puppet::send;
use tfwasm_tests::servers::{Daemon, Port};
use tfwasm_tests::{Api, Core, Launch, Reply, Workspace};

fn openssl(ws: &Workspace, arguments: &str) {
    ws.program("openssl").args(arguments.split_whitespace()).outcome().succeeds();
}

fn new_key(name: &str, curve: &str) -> String {
    format!("req -newkey ec -pkeyopt ec_paramgen_curve:{curve} -nodes -keyout {name}.key -subj /CN={name}")
}

fn authority(ws: &Workspace, name: &str, curve: &str) {
    openssl(ws, &format!("{} -x509 -out {name}.crt", new_key(name, curve)));
}

/// With no extension among the `options`, OpenSSL 3.0 writes X.509 v1.
fn issue(ws: &Workspace, name: &str, curve: &str, issuer: &str, options: &str) {
    openssl(ws, &format!("{} -out {name}.csr", new_key(name, curve)));
    openssl(ws, &format!("x509 -req -in {name}.csr -CA {issuer}.crt -CAkey {issuer}.key -out {name}.crt {options}"));
}

fn workspace() -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").write("names", "subjectAltName = IP:127.0.0.1");
    for curve in ["P-256", "P-384", "P-521"] {
        authority(&ws, curve, curve);
    }
    ws
}

fn serve(ws: &Workspace, name: &str, options: &str) -> (Port, Daemon) {
    let port = Port::reserve();
    let server = Daemon::start(|_| {
        let mut command = Command::new("openssl");
        command.args(["s_server", "-www", "-accept", &format!("127.0.0.1:{port}")]).args(options.split_whitespace());
        command.arg("-cert").arg(ws.path(format!("{name}.crt"))).arg("-key").arg(ws.path(format!("{name}.key")));
        command.arg("-verifyCAfile").arg(ws.path("P-521.crt"));
        command
    });
    let server = server.wait_for_port(&port);
    (port, server)
}

fn block(address: &str, issuer: &str, identity: Option<(&str, &str)>) -> String {
    let auth =
        identity.map(|(cert, key)| format!("client_cert = file(\"{cert}.crt\")\n client_key = file(\"{key}.key\")"));
    format!(
        "endpoint = \"https://{address}\"\n http {{\n ca_cert = file(\"{issuer}.crt\")\n max_retries = 0\n}}\n auth {{\n {}\n}}",
        auth.unwrap_or_default()
    )
}

#[test]
fn every_usual_curve_and_hash_is_accepted() {
    let ws = workspace();
    issue(&ws, "v1", "P-256", "P-521", "");
    issue(&ws, "wide", "P-521", "P-521", "");
    openssl(&ws, "ec -in wide.key -out sec1.key");
    let table = [
        ("p521", "P-521", "P-521", "-sha512", "-tls1_3", None),
        ("p521_tls12", "P-521", "P-521", "-sha256", "-tls1_2", None),
        ("p521_only", "P-256", "P-521", "-sha384", "-groups P-521", None),
        ("p521_tls12_sha256", "P-521", "P-256", "-sha256", "-tls1_2 -sigalgs ECDSA+SHA256 -groups P-521", None),
        ("p256_sha512", "P-256", "P-256", "-sha512", "-tls1_2 -sigalgs ECDSA+SHA512", None),
        ("p384_sha512", "P-384", "P-384", "-sha512", "", None),
        ("client_v1", "P-256", "P-256", "-sha256", "-Verify 1 -verify_return_error", Some(("v1", "v1"))),
        ("client_p521", "P-256", "P-256", "-sha256", "-Verify 1 -verify_return_error", Some(("wide", "wide"))),
        ("client_sec1", "P-256", "P-256", "-sha256", "-Verify 1 -verify_return_error -tls1_2", Some(("wide", "sec1"))),
    ];
    let mut servers = Vec::new();
    let cases = table.map(|(name, curve, issuer, hash, options, identity)| {
        issue(&ws, name, curve, issuer, &format!("{hash} -extfile names"));
        let (port, server) = serve(&ws, name, options);
        let case = (name, block(&format!("127.0.0.1:{port}"), issuer, identity), send("GET a"));
        servers.push((port, server));
        case
    });
    let cases = ws.cases_apart(&cases);
    for (name, ..) in table {
        assert!(cases.result(name)["body"].as_str().unwrap().contains("s_server"), "{name}");
    }
}

#[test]
fn what_is_refused_is_told_in_words() {
    let ws = workspace();
    // It has the name of the trusted authority, and another key.
    let forge = |curve: &str| {
        openssl(&ws, &format!("{} -x509 -out forger.crt -subj /CN={curve}", new_key("forger", curve)));
        issue(&ws, &format!("forged-{curve}"), "P-256", "forger", "-sha512 -extfile names");
        serve(&ws, &format!("forged-{curve}"), "")
    };
    let forged = ["P-256", "P-384", "P-521"].map(forge);
    issue(&ws, "good", "P-256", "P-256", "-extfile names");
    issue(&ws, "sha1", "P-256", "P-256", "-sha1 -extfile names");
    let (good, sha1) = (serve(&ws, "good", ""), serve(&ws, "sha1", "-cipher DEFAULT@SECLEVEL=0"));
    let (odd, plain) = (serve(&ws, "good", "-tls1_3 -groups X448"), Api::start(|_| Reply::status(200)));
    let at = |(port, _): &(Port, Daemon), issuer| block(&format!("127.0.0.1:{port}"), issuer, None);
    let table = [
        ("forged_p256", at(&forged[0], "P-256"), "no trusted authority has signed it"),
        ("forged_p384", at(&forged[1], "P-384"), "no trusted authority has signed it"),
        ("forged_p521", at(&forged[2], "P-521"), "no trusted authority has signed it"),
        ("sha1", at(&sha1, "P-256"), "Have it issued again with SHA-256"),
        ("name", block(&format!("localhost:{}", good.0), "P-256", None), "not valid for localhost; it has 127.0.0.1"),
        ("groups", at(&odd, "P-256"), "the server ended the TLS handshake (handshake failure)"),
        ("plain", block(&format!("127.0.0.1:{}", plain.port()), "P-256", None), "must start with http://"),
    ];
    let cases = ws.cases_apart(&table.clone().map(|(name, block, _)| (name, block, send("GET a"))));
    for (name, _, phrase) in table {
        cases.failed(name, &[phrase]);
    }
    let mismatched = block(&format!("127.0.0.1:{}", good.0), "P-256", Some(("good", "sha1")));
    ws.cases_apart(&[("key", mismatched, send("GET a"))])
        .outcome
        .says("client_key is not the key of the first certificate");
}
