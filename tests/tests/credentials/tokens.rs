//! OAuth2's grants, and commands that print a token.

use crate::{MARK, auth, block, provider, script};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rcgen::{KeyPair, PKCS_ECDSA_P256_SHA256, PKCS_ECDSA_P384_SHA384, PKCS_ED25519};
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::UNIX_EPOCH;
use tfwasm_tests::puppet::{aliased, send, step, under};
use tfwasm_tests::{Api, Core, Reply, Request, Value, Workspace, json};

/// The header and the claims of a JWT that is rightly signed and still good.
pub fn verified(jwt: &str, algorithm: &'static dyn VerificationAlgorithm, public_key: &[u8]) -> [Value; 2] {
    let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap();
    let (signed, signature) = jwt.rsplit_once('.').unwrap();
    UnparsedPublicKey::new(algorithm, public_key).verify(signed.as_bytes(), &decode(signature)).unwrap();
    let parts: [Value; 2] =
        <[_; 2]>::from(signed.split_once('.').unwrap()).map(|part| serde_json::from_slice(&decode(part)).unwrap());
    assert!(parts[1]["exp"].as_u64().unwrap() > UNIX_EPOCH.elapsed().unwrap().as_secs());
    parts
}

/// Issues `PATH-1` and so on at any path, each with a new refresh token.
pub fn issuer() -> Api {
    let issued = std::sync::Mutex::new(Vec::new());
    Api::start(move |request| {
        let mut issued = issued.lock().unwrap();
        issued.push(request.path.clone());
        let token = format!("{}-{}", &request.path[1..], issued.iter().filter(|path| **path == request.path).count());
        Reply::json(200, json!({ "access_token": token, "refresh_token": format!("after-{token}") }))
    })
}

/// Turns down each first token, and answers with any other.
fn wanting_a_second() -> Api {
    Api::start(|request| match request.header("authorization").or(request.header("x-key")) {
        Some(token) if !token.ends_with("-1") => Reply::text(200, token),
        _ => Reply::status(401),
    })
}

#[test]
fn each_grant_sends_its_form_and_a_new_assertion_each_time() {
    let (issuer, api, ws) = (issuer(), wanting_a_second(), Workspace::new(Core::Terraform));
    let keys = [&PKCS_ECDSA_P256_SHA256, &PKCS_ECDSA_P384_SHA384, &PKCS_ED25519]
        .map(|kind| KeyPair::generate_for(kind).unwrap());
    for (index, key) in keys.iter().enumerate() {
        let pem = pem::encode(&pem::Pem::new("PRIVATE KEY", key.serialize_der()));
        ws.write(format!("{index}.pem"), format!("\u{feff}{pem}"));
    }
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url()).write("oidc", "\u{feff}from-ci\r\n");
    let grants = [
        ("bearer", r#"private_key = file("0.pem"); claims = { iss = "robot" }; jwt_header = { kid = "k1" }"#),
        ("client", r#"private_key = file("1.pem"); client_id = "ci""#),
        ("edwards", r#"private_key = file("2.pem"); client_id = "ci"; grant = "jwt_bearer""#),
        ("federated", r#"assertion_file = "oidc"; client_id = "ci""#),
        ("exchange", r#"assertion_file = "oidc"; grant = "token_exchange"; params = { subject_token_type = "id" }"#),
        ("refresh", r#"refresh_token = "first"; client_id = "ci""#),
        ("password", r#"username = "al"; password = "p&ss"; client_id = "ci"; client_secret = "s3cret""#),
    ];
    let lines =
        |name: &str, lines: &str| auth(&block("oauth2", &format!("token_url = \"{}/{name}\"; {lines}", issuer.url())));
    let cases = ws.cases_apart(&grants.map(|(name, written)| (name, lines(name, written), send("POST a"))));
    grants.iter().for_each(|(name, _)| assert_eq!(cases.result(name)["body"], format!("Bearer {name}-2")));

    let asked = |name: &str| Vec::from_iter(issuer.requests().into_iter().filter(|request| request.path[1..] == *name));
    let jwt = |name, attempt: usize, field, algorithm, key: usize| {
        verified(&asked(name)[attempt].form(field).unwrap(), algorithm, keys[key].public_key_raw())
    };
    let [[header, first], [_, second]] =
        [0, 1].map(|n| jwt("bearer", n, "assertion", &signature::ECDSA_P256_SHA256_FIXED, 0));
    assert_eq!(header, json!({ "alg": "ES256", "kid": "k1", "typ": "JWT" }));
    assert_eq!([&first["iss"], &first["aud"]], ["robot", &format!("{}/bearer", issuer.url())]);
    assert_ne!(first["jti"], second["jti"]);
    assert_eq!(asked("bearer")[0].form("grant_type").unwrap(), "urn:ietf:params:oauth:grant-type:jwt-bearer");
    assert_eq!(jwt("client", 0, "client_assertion", &signature::ECDSA_P384_SHA384_FIXED, 1)[1]["sub"], "ci");
    assert_eq!(jwt("edwards", 0, "assertion", &signature::ED25519, 2)[0]["alg"], "EdDSA");

    let form = |request: &Request| request.text().replace("urn%3Aietf%3Aparams%3Aoauth%3A", "").replace("%3A", ":");
    for (name, last) in [
        (
            "federated",
            "client_credentials&client_assertion_type=client-assertion-type:jwt-bearer&client_assertion=from-ci&client_id=ci",
        ),
        ("exchange", "grant-type:token-exchange&subject_token=from-ci&subject_token_type=id"),
        ("refresh", "refresh_token&refresh_token=after-refresh-1&client_id=ci"),
        ("password", "password&username=al&password=p%26ss"),
    ] {
        assert_eq!(form(&asked(name)[1]), format!("grant_type={last}"));
    }
    assert_eq!(asked("password")[0].header("authorization"), Some("Basic Y2k6czNjcmV0"));
}

#[test]
fn a_token_file_and_an_assertion_file_rotate_in_mid_run() {
    let issuer = Api::start(|request| Reply::json(200, json!({ "access_token": request.form("assertion") })));
    let ws = Workspace::new(Core::Terraform);
    let (folder, seasons) = (ws.dir(), [(); 2].map(|()| AtomicUsize::new(0)));
    let api = Api::start(move |request| {
        let file = request.segments()[0];
        let season = &seasons[usize::from(file == "oidc")];
        if request.header("authorization") != Some(&format!("Bearer season-{}", season.load(SeqCst))) {
            return Reply::status(401);
        }
        let next = season.fetch_add(1, SeqCst) + 1;
        std::fs::write(folder.join(file), format!("season-{next}\n")).unwrap();
        Reply::text(200, next.to_string())
    });
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url()).write("token", "season-0").write("oidc", "season-0");
    let oauth2 = block("oauth2", &format!("token_url = \"{}\"; assertion_file = \"oidc\"", issuer.url()));
    let thrice = |path: &str| Value::from(vec![send(&format!("POST {path}")); 3]);
    let cases = ws.cases_apart(&[
        ("token", auth("token_file = \"token\""), thrice("token")),
        ("oidc", auth(&oauth2), thrice("oidc")),
    ]);
    assert_eq!([&cases.result("token")["body"], &cases.result("oidc")["body"]], ["3", "3"]);
}

#[cfg(unix)]
#[test]
fn a_command_runs_once_for_all_calls_and_again_after_a_401() {
    let (api, ws) = (wanting_a_second(), Workspace::new(Core::Terraform));
    ws.plugin("puppet").plugin("spy").env("PUPPET_ENDPOINT", api.url()).env("SPY_ENDPOINT", api.url());
    script(&ws, "issue", r#"echo run >> runs; printf '%s-%s\r\n' "$1" "$(grep -c . runs)""#);
    script(&ws, "refuse", "echo Zebra-half-a-token; echo 'please log in first' >&2; exit 3");
    let command = |words: &str| auth(&format!("token_command = {words}"));
    let hcl = [
        aliased("good", &command(r#"["./issue", "$HOME;`id`"]; headers = { X-Key = "key {token}" }"#)),
        aliased("failing", &command(r#"["./refuse"]"#)),
        provider("watched", "spy", &command(r#"["./refuse"]"#)),
        aliased("shell", &command(r#"["echo token"]"#)),
        aliased("endless", &command(r#"["yes"]"#)),
    ];
    let mut all: Value = (0..10).map(|index| (format!("good{index}"), under("good", send("POST a")))).collect();
    for name in ["failing", "shell", "endless"] {
        all[name] = under(name, send("GET a"));
    }
    all["spy.watched"] = under("watched", send("GET a"));
    let cases = ws.cases(&hcl.concat(), all);

    (0..10).for_each(|index| assert_eq!(cases.result(&format!("good{index}"))["body"], "key $HOME;`id`-2"));
    assert_eq!(ws.read("runs").lines().count(), 2);
    assert!(!cases.failed("failing", &["refuse failed (exit status: 3)", "please log in first"]).contains(MARK));
    assert_eq!(cases.result("spy.watched")["steps"], json!([{ "error": "the host could not get a token" }]));
    cases.failed("shell", &["cannot be run", "It has no shell"]);
    cases.failed("endless", &["more than the limit of 64 KiB"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_call_whose_token_request_was_dropped_in_flight() {
    let (issuer, ws) = (Api::start(|_| Reply::stall()), Workspace::new(Core::Terraform));
    let oauth2 = format!("token_url = \"{}\"; client_id = \"ci\"; client_secret = \"s3cret\"", issuer.url());
    let steps = json!([send("POST a"), step("loop", ())]).to_string();
    ws.plugin("spy").env("SPY_ENDPOINT", issuer.url()).config(
        provider("a", "spy", &(auth(&block("oauth2", &oauth2)) + "sandbox { max_cpu = \"1m\" }"))
            + &format!("resource \"wasm_spy_run\" \"it\" {{\n provider = wasm.a\n steps = {steps:?}\n}}"),
    );
    let mut running = ws.start(&["apply", "-auto-approve"]);
    issuer.wait_for("POST");
    running.interrupt();
    running.finish().fails().says("The run was interrupted").lacks("CPU");
}
