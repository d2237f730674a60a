//! TLS, client certificates, HTTP/2, and a real proxy.

use std::fs;
use std::process::Command;
use std::sync::Mutex;
use tfwasm_tests::puppet::{send, step};
use tfwasm_tests::servers::{Daemon, Port};
use tfwasm_tests::{Api, Authority, Core, Reply, Request, Workspace, artifacts, json, tools};

fn protocol(request: &Request) -> Reply {
    Reply::text(200, if request.http2 { "HTTP/2" } else { "HTTP/1.1" })
}

#[test]
fn servers_are_verified_by_the_system_or_by_ca_cert() {
    let broken = Mutex::new(vec!["/read", "/write"]);
    let private = Api::builder().tls().start(move |request| {
        match broken.lock().unwrap().extract_if(.., |path| *path == request.path).next() {
            Some("/read") => Reply::reset(),
            Some(_) => Reply::text(200, "half of this").cut_body(),
            None => protocol(request),
        }
    });
    let public = Api::builder().tls().http1_only().start(protocol);
    let ws = Workspace::new(Core::Terraform);
    ws.write("system.pem", public.authority().pem()).env("SSL_CERT_FILE", ws.path("system.pem"));
    ws.write("ca.pem", format!("\u{feff}{}", private.authority().pem().replace('\n', "\r\n")));
    let plain = |api: &Api| format!("endpoint = \"{}\"", api.url());
    let trusting = |api: &Api| format!("{}\n http {{ ca_cert = file(\"ca.pem\") }}", plain(api));
    let cases = ws.plugin("puppet").cases_apart(&[
        ("private", trusting(&private), json!([send("GET pooled"), send("GET pooled")])),
        ("both", trusting(&public), send("GET a")),
        ("untrusted", plain(&private), send("POST untrusted")),
        ("read", trusting(&private), send("GET read")),
        ("write", trusting(&private), send("POST write")),
    ]);
    // Elsewhere, the system's authorities come from no file.
    if cfg!(target_os = "linux") {
        assert_eq!(cases.result("both")["body"], "HTTP/1.1");
    }
    let to = |path: &str| -> Vec<_> { private.requests().into_iter().filter(|request| request.path == path).collect() };
    assert_eq!(cases.result("private")["body"], "HTTP/2");
    assert_eq!(to("/pooled")[0].connection, to("/pooled")[1].connection);
    let untrusted = cases.failed("untrusted", &["invalid peer certificate", "give it as ca_cert"]);
    assert!(!untrusted.contains("retr") && !untrusted.contains("may exist"), "{untrusted}");
    assert_eq!(cases.result("read")["body"], "HTTP/2");
    cases.failed("write", &["may exist"]);
    assert_eq!(["/untrusted", "/read", "/write"].map(|path| to(path).len()), [0, 2, 1]);
}

#[test]
fn a_client_certificate_is_shown_only_to_the_endpoint() {
    let api = Api::builder().client_certificates().start(protocol);
    let old = Api::builder().client_certificates().http1_only().start(protocol);
    let ws = Workspace::new(Core::Terraform);
    for (name, identity) in [("good", api.authority().issue()), ("other", Authority::new().issue())] {
        ws.write(format!("{name}.crt"), identity.certificate).write(format!("{name}.key"), identity.key);
    }
    ws.write("api.pem", api.authority().pem()).write("old.pem", old.authority().pem());
    let block = |endpoint: &str, ca: &str, identity: Option<&str>| {
        let auth =
            identity.map(|name| format!("client_cert = file(\"{name}.crt\")\n client_key = file(\"{name}.key\")"));
        format!(
            "endpoint = \"{endpoint}\"\n http {{\n ca_cert = file(\"{ca}.pem\")\n max_retries = 0\n}}\n auth {{\n {}\n}}\n sandbox {{ allow_hosts = [\"{}\"] }}",
            auth.unwrap_or_default(),
            api.url()
        )
    };
    let cases = ws.plugin("puppet").cases_apart(&[
        ("good", block(&api.url(), "api", Some("good")), send("POST good")),
        ("none", block(&api.url(), "api", None), send("GET a")),
        ("wrong", block(&api.url(), "api", Some("other")), send("GET a")),
        ("old", block(&old.url(), "old", None), send("GET a")),
        ("stranger", block(&old.url(), "api", Some("good")), send(&format!("GET {}", api.url()))),
    ]);
    assert_eq!(cases.result("good")["body"], "HTTP/2");
    for case in ["none", "wrong", "old", "stranger"] {
        cases.failed(case, &["check client_cert and client_key"]);
    }
    assert_eq!([api.log(), old.log()].concat(), ["POST /good"]);
}

#[test]
fn requests_go_through_a_real_proxy() {
    let (port, closed) = (Port::reserve(), Port::reserve());
    let proxy = Daemon::start(|dir| {
        let settings = format!("Port {port}\nListen 127.0.0.1\nBasicAuth runner hunter2\nLogFile \"proxy.log\"\n");
        fs::write(dir.join("proxy.conf"), settings).unwrap();
        let mut command = Command::new(artifacts::tool(tools::TINYPROXY));
        command.args(["-d", "-c", "proxy.conf"]);
        command
    })
    .wait_for_port(&port);
    let via = |request: &Request| Reply::text(200, if request.header("via").is_some() { "proxied" } else { "direct" });
    let (api, secure, forbidden) = (Api::start(via), Api::builder().tls().start(protocol), Api::start(via));
    let ws = Workspace::new(Core::Terraform);
    ws.write("ca.pem", secure.authority().pem());
    let url = format!("http://runner:hunter2@127.0.0.1:{port}");
    let block = |endpoint: String, proxy: &str| {
        format!(
            "endpoint = \"{endpoint}\"\n http {{\n ca_cert = file(\"ca.pem\")\n max_retries = 0\n proxy = {proxy}\n}}"
        )
    };
    let (written, exempt) = (format!("{url:?}"), format!("http://localhost:{}", api.port()));
    let tunnels = || {
        let log = fs::read_to_string(proxy.dir().join("proxy.log")).unwrap();
        log.matches(&format!("CONNECT 127.0.0.1:{}", secure.port())).count()
    };

    ws.envs([("http_proxy", &*url), ("HTTPS_PROXY", &url), ("no_proxy", "localhost")]);
    let cases = ws.plugin("puppet").cases_apart(&[
        ("plain", block(api.url(), "null"), send("POST a")),
        ("secure", block(secure.url(), "null"), send("GET a")),
        ("exempt", block(exempt.clone(), "null"), send("GET a")),
        ("written", block(exempt, &written), send("GET a")),
        ("forbidden", block(api.url(), "null"), send(&format!("GET {}", forbidden.url()))),
        ("down", block(api.url(), &format!("{:?}", closed.url())), send("POST a")),
        ("unknown", block(secure.url(), &written.replace("hunter2", "hunter3")), send("POST a")),
        ("hidden", block(api.url(), &written), step("environment", ())),
    ]);
    for (case, body) in [("plain", "proxied"), ("secure", "HTTP/2"), ("exempt", "direct"), ("written", "proxied")] {
        assert_eq!(cases.result(case)["body"], body, "{case}");
    }
    assert_eq!((tunnels(), secure.log().len()), (2, 1));
    cases.failed("forbidden", &["has no grant"]);
    for case in ["down", "unknown"] {
        assert!(!cases.failed(case, &["through the proxy"]).contains("may exist"));
    }
    assert_eq!(*cases.result("hidden"), json!({}));
    assert!(api.requests().iter().all(|request| request.header("proxy-authorization").is_none()));
    assert_eq!(forbidden.log(), [""; 0]);
    cases.outcome.lacks("hunter");
}
