//! AWS signatures against a real MinIO, and HMACs against servers that work each one out again.

use crate::{MARK, auth, block};
use base64::{Engine, prelude::BASE64_STANDARD};
use ring::{digest, hmac};
use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::UNIX_EPOCH;
use tfwasm_tests::puppet::{send, with};
use tfwasm_tests::servers::Minio;
use tfwasm_tests::{Api, Call, Core, Reply, Request, Value, Workspace, http, json};

fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Passes requests on as they are, but answers the first write of an object with a 429.
fn limiting(minio: String) -> Api {
    let has_limited = AtomicBool::new(false);
    Api::start(move |request| {
        if request.segments().len() > 1 && !has_limited.swap(true, SeqCst) {
            return Reply::status(429).header("retry-after", "2");
        }
        let onward = http(&request.method, format!("{minio}{}?{}", request.path, request.query));
        let onward = onward.headers(request.headers.clone()).body(request.body.clone());
        let response = std::thread::spawn(|| onward.call()).join().unwrap();
        Reply::text(response.status, response.body)
    })
}

#[test]
fn minio_accepts_odd_names_after_a_429_and_in_a_queue() {
    let minio = Minio::start();
    let front = limiting(minio.url.clone());
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").env("PUPPET_ENDPOINT", front.url()).env("AWS_DEFAULT_REGION", Minio::REGION);
    ws.envs([("AWS_ACCESS_KEY_ID", Minio::KEY_ID), ("AWS_SECRET_ACCESS_KEY", Minio::SECRET)]);
    let headers = json!({ "Content-Type": "text/plain", "X-Amz-Meta-Note": "two  spaces" });
    let steps = json!([
        send("PUT shelf"),
        with(send("PUT shelf/a b+c/café (1)=&.txt"), json!({ "body": "kept", "headers": headers })),
        send("GET shelf/a%20b%2bc/caf%C3%A9%20%281%29%3D%26.txt"),
        send("GET shelf?prefix=a+b%2B&list-type=2"),
        send("GET shelf?location"),
    ]);
    let aws = |more: &str| auth(&block("aws", &format!("service = \"s3\"; {more}")));
    let wrong = aws(&format!("access_key_id = \"{}\"; secret_access_key = \"Zebra-wrong\"", Minio::KEY_ID));
    let cases = ws.cases_apart(&[
        ("queued", aws("") + "http { requests_per_second = 1 }", steps),
        ("wrong", format!("endpoint = \"{}\"\n{wrong}", minio.url), send("PUT other")),
    ]);

    cases.result("queued");
    let results = &cases.instance("queued").unwrap()["attributes"]["results"]["value"];
    assert_eq!(results[2]["body"], "kept");
    assert!(results[3]["body"].as_str().unwrap().contains("<Key>a b+c/café (1)=&amp;.txt</Key>"), "{results}");
    let dates: HashSet<_> = front.requests().iter().map(|r| r.header("x-amz-date").unwrap().to_owned()).collect();
    assert_eq!((front.requests().len(), dates.len()), (6, 6), "each attempt is signed when its turn comes");
    let said =
        ["SignatureDoesNotMatch", "sent with an AWS signature for s3 in eu-north-1, by the key in the aws block"];
    assert!(!cases.failed("wrong", &said).contains(MARK));
}

/// Wants the method, target, time, nonce and the body's hash signed, in headers. It refuses a nonce twice.
fn by_headers(request: &Request, nonces: &Mutex<HashSet<String>>) -> Option<u128> {
    let (time, nonce) = (request.header("x-time")?, request.header("x-nonce")?);
    let body = hex(digest::digest(&digest::SHA256, &request.body));
    let message = format!("{}\n{time}\n{nonce}\n{body}", request.line());
    let signature = hex(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"Zebra-key"), message.as_bytes()));
    let is_right = request.header("authorization")? == format!("HMAC ci:{signature}");
    (is_right && nonces.lock().unwrap().insert(nonce.into())).then(|| time.parse().unwrap())
}

/// Wants the query, the content type and the body signed, with a binary key, in a last parameter.
fn by_query(request: &Request) -> Option<u128> {
    let (signed, _) = request.query.split_once("&sig=")?;
    let message = [signed.as_bytes(), request.header("content-type")?.as_bytes(), &request.body].concat();
    let signature = BASE64_STANDARD.decode(request.param("sig")?).ok()?;
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA512, &[0xff, 0, 7]), &message, &signature).ok()?;
    request.param("at")?.parse().ok()
}

#[test]
fn two_hmac_schemes_are_fresh_at_each_attempt_and_hop() {
    let (nonces, limited) = (Mutex::default(), AtomicBool::new(false));
    let api = Api::start(move |request| {
        let Some(signed_at) = by_headers(request, &nonces).or_else(|| by_query(request)) else {
            return Reply::status(401);
        };
        match &*request.path {
            "/limited" if !limited.swap(true, SeqCst) => Reply::status(429).header("retry-after", "3"),
            "/old" => Reply::status(307).header("location", format!("/old/?{}", request.query)),
            _ => Reply::text(200, (UNIX_EPOCH.elapsed().unwrap().as_millis() - signed_at).to_string()),
        }
    });
    let declared = json!({ "hmac": {
        "message": "{method} {path_and_query}\n{time_ms}\n{header:x-nonce}\n{body_sha256}",
        "headers": { "X-Time": "{time_ms}", "X-Nonce": "{nonce}", "Authorization": "HMAC {key_id}:{signature}" },
    }});
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", declared).puppet("built", json!({}));
    ws.env("PUPPET_ENDPOINT", api.url()).env("BUILT_ENDPOINT", api.url());
    let written = r#"key = "/wAH"; key_encoding = "base64"; hash = "sha512"; encoding = "base64"
                     message = "{query}{header:Content-Type}{body}"
                     query = { at = "{time_ms}", sig = "{signature}" }"#;
    let slow = auth(&block("hmac", r#"key = "Zebra-key"; key_id = "ci""#)) + "http { requests_per_second = 2 }";
    let hcl = block("provider \"wasm\"", &(block("puppet", &slow) + &block("built", &auth(&block("hmac", written)))));
    let post = |path: &str| {
        with(send(&format!("POST {path}?q=a b")), json!({ "body": [0, 200], "headers": { "Content-Type": "a/b" } }))
    };
    let queued: Value = (0..10).map(|index| (format!("queued{index}"), post("a"))).collect();
    let all =
        with(queued, json!({ "moved": post("old"), "built.moved": post("old"), "built.limited": post("limited") }));
    let cases = ws.cases(&hcl, all.clone());
    for case in all.as_object().unwrap().keys() {
        let age: u64 = cases.result(case)["body"].as_str().unwrap().parse().unwrap();
        assert!(age < 2500, "the signature of {case} was {age} ms old");
    }
    assert_eq!(api.log().len(), 16);
}
