//! Bodies, retries, redirects, pages and pace.

use flate2::{Compression, write::GzEncoder};
use std::collections::HashMap;
use std::io::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use tfwasm_tests::puppet::{Cases, send, step, with};
use tfwasm_tests::servers::Port;
use tfwasm_tests::{Api, Core, Reply, Request, Value, Workspace, json};

const MAY_EXIST: &str = "may exist";

fn run(api: &Api, http: &str, cases: Value) -> Cases {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url()).env("TF_LOG_PROVIDER", "DEBUG");
    let sandbox = r#"sandbox { allow_hosts = ["http://127.0.0.1:*"] }"#;
    ws.cases(&format!("provider \"wasm\" {{\n puppet {{\n {sandbox}\n http {{\n {http}\n}}\n}}\n}}"), cases)
}

fn to(api: &Api, case: &str) -> Vec<Request> {
    api.requests().into_iter().filter(|request| request.segments()[0] == case).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// Answers `/CASE/A,B,C` with A, then B, then C from then on.
fn scripted() -> Api {
    let attempts = Mutex::new(HashMap::new());
    Api::start(move |request| {
        let attempt = *attempts.lock().unwrap().entry(request.path.clone()).and_modify(|seen| *seen += 1).or_insert(0);
        let script: Vec<_> = request.segments()[1].split(',').collect();
        match script[attempt.min(script.len() - 1)] {
            "reset" => Reply::reset(),
            "stall" => Reply::stall(),
            "cut" => Reply::text(200, "half of this").cut_body(),
            "garbage" => Reply::raw("not HTTP\r\n\r\n"),
            "busy" => Reply::text(200, "busy"),
            "ready" => Reply::text(200, "ready"),
            "later" => Reply::status(429).header("retry-after", "1"),
            "window" => Reply::status(429).header("x-ratelimit-reset", "1"),
            "tomorrow" => Reply::status(429).header("retry-after", "86400"),
            status @ ("200" | "201") => Reply::status(status.parse().unwrap()),
            status => Reply::json(status.parse().unwrap(), json!({ "error": { "message": "the server's words" } })),
        }
    })
}

#[test]
fn only_what_is_safe_to_repeat_is_retried() {
    let api = scripted();
    let (plain, keyed) = (json!({}), json!({ "headers": { "Idempotency-Key": "k" } }));
    let (query, nonce) = (json!({ "retry": "idempotent" }), json!({ "retry": "never" }));
    let listed = json!({ "statuses": [409, 423, 500] });
    // The method, the server's script, the request's options, how often it is sent, and what an error says.
    let table: [(_, _, _, _, &[&str]); 25] = [
        ("GET", "502,504,200", &plain, 3, &[]),
        ("GET", "reset,cut,200", &plain, 3, &[]),
        ("PUT", "garbage,503,200", &plain, 3, &[]),
        ("DELETE", "reset,200", &plain, 2, &[]),
        ("POST", "429,201", &plain, 2, &[]),
        ("POST", "reset,503,201", &keyed, 3, &[]),
        ("POST", "reset,503,200", &query, 3, &[]),
        ("POST", "409,423,201", &listed, 3, &[]),
        ("POST", "busy,busy,200", &plain, 3, &[]),
        ("GET", "503", &plain, 3, &["503 Service Unavailable: the server's words (after 2 retries)"]),
        ("GET", "500", &plain, 1, &["GET http://127.0.0.1:", "/500 answered 500 Internal Server Error"]),
        ("GET", "tomorrow", &plain, 1, &["answered 429"]),
        ("GET", "503,200", &nonce, 1, &["answered 503"]),
        ("GET", "busy", &plain, 3, &["still busy after 2 retries"]),
        ("POST", "429,200", &nonce, 1, &["answered 429"]),
        ("POST", "409,200", &plain, 1, &["answered 409 Conflict: the server's words"]),
        ("POST", "reset,200", &plain, 1, &["POST http://127.0.0.1:", MAY_EXIST]),
        ("POST", "cut,200", &plain, 1, &[MAY_EXIST]),
        ("POST", "garbage,200", &plain, 1, &[MAY_EXIST]),
        ("POST", "503,200", &plain, 1, &["answered 503", MAY_EXIST]),
        ("POST", "500,200", &listed, 1, &[MAY_EXIST]),
        ("PATCH", "502,200", &plain, 1, &[MAY_EXIST]),
        ("PATCH", "reset,200", &plain, 1, &[MAY_EXIST]),
        // The refusal may be of the object that the first attempt made.
        ("PUT", "reset,409", &plain, 2, &["answered 409", MAY_EXIST, "import it"]),
        ("POST", "504,422", &keyed, 2, &["answered 422", MAY_EXIST, "import it"]),
    ];
    let requests = table.iter().enumerate().map(|(index, (method, script, options, ..))| {
        (format!("c{index}"), with(send(&format!("{method} c{index}/{script}")), (*options).clone()))
    });
    let closed = Port::reserve();
    let cases = run(
        &api,
        "max_retries = 2",
        with(requests.collect(), json!({ "closed": send(&format!("POST {}", closed.url())) })),
    );

    for (index, (method, script, _, attempts, phrases)) in table.into_iter().enumerate() {
        let case = format!("c{index}");
        assert_eq!(to(&api, &case).len(), attempts, "{method} {script}");
        if phrases.is_empty() {
            assert!(matches!(cases.result(&case)["status"].as_u64(), Some(200..300)), "{method} {script}");
        } else {
            let error = cases.failed(&case, phrases);
            assert_eq!(error.contains(MAY_EXIST), phrases.contains(&MAY_EXIST), "{error}");
        }
        let line =
            format!("[DEBUG] provider.terraform-provider-wasm: wasm_puppet_run create: {method} {}/{case}/", api.url());
        assert_eq!(cases.outcome.stderr.matches(&line).count(), attempts, "{line} in {}", cases.outcome);
    }
    assert!(!cases.failed("closed", &["refused", "(after 2 retries)"]).contains(MAY_EXIST));
}

#[test]
fn waits_follow_the_server_and_the_limits() {
    let (api, hinting, polled) = (scripted(), scripted(), scripted());
    let cases = run(
        &api,
        "timeout = \"3s\"",
        json!({
            "read": send("GET read/stall,200"),
            "write": send("POST write/stall,200"),
            "later": send("POST later/later,200"),
            "window": send(&format!("GET {}/window/window,200", hinting.url())),
            "poll": with(send(&format!("GET {}/poll/200,200,200,ready", polled.url())), json!({ "do": "poll" })),
        }),
    );
    assert_eq!(cases.result("read")["status"], 200);
    cases.failed("write", &["timed out after 3s; timeout in the http block", MAY_EXIST]);
    let gaps = |requests: Vec<Request>| -> Vec<u128> {
        requests.windows(2).map(|pair| (pair[1].received - pair[0].received).as_millis()).collect()
    };
    assert!(matches!(gaps(to(&api, "later"))[..], [(1000..)]));
    assert!(matches!(gaps(hinting.requests())[..], [(1000..)]));
    assert_eq!(cases.result("poll"), 3);
    assert!(matches!(gaps(polled.requests())[..], [(100..), (120..), (144..)]));
}

#[test]
fn bodies_are_bytes_and_have_a_limit() {
    // The limit is on what comes out of the decompressor.
    let bomb = gzip(&vec![0; 65 << 20]);
    let api = Api::start(move |request| match &*request.path {
        "/gzip" => Reply::status(200).header("content-encoding", "gzip").body(gzip(b"unpacked")),
        "/bomb" => Reply::status(200).header("content-encoding", "gzip").body(bomb.clone()),
        "/damaged" => Reply::text(200, "not gzip").header("content-encoding", "gzip"),
        "/huge" => Reply::raw("HTTP/1.1 200 OK\r\ncontent-length: 67108865\r\n\r\n"),
        "/empty" => Reply::status(200).header("content-encoding", "gzip"),
        _ => Reply::status(200).body(request.body.clone()),
    });
    let typed =
        |kind: &str, body: Value| with(send("POST echo"), json!({ "headers": { "Content-Type": kind }, "body": body }));
    let binary = json!((0..=255).collect::<Vec<u8>>());
    let multipart = "--b\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\né\r\n--b--\r\n";
    let cases = run(
        &api,
        "max_retries = 0",
        json!({
            "binary": typed("application/octet-stream", binary.clone()),
            "form": typed("application/x-www-form-urlencoded", "a=b+c&d=%26".into()),
            "multipart": typed("multipart/form-data; boundary=b", multipart.into()),
            "gzip": send("GET gzip"),
            "empty": send("POST empty"),
            "head": send("HEAD huge"),
            "bomb": send("GET bomb"),
            "damaged": send("GET damaged"),
            "huge": send("POST huge"),
        }),
    );
    assert_eq!(cases.result("binary")["body"], binary);
    for (case, body) in
        [("form", "a=b+c&d=%26"), ("multipart", multipart), ("gzip", "unpacked"), ("empty", ""), ("head", "")]
    {
        assert_eq!(cases.result(case)["body"], body);
    }
    assert!(to(&api, "echo").iter().any(|sent| sent.header("content-type") == Some("multipart/form-data; boundary=b")));
    assert_eq!(to(&api, "gzip")[0].header("accept-encoding"), Some("gzip"));
    assert_eq!(to(&api, "empty")[0].header("content-length"), Some("0"));
    cases.failed("bomb", &["the response passes the limit of 64 MiB"]);
    cases.failed("damaged", &["/damaged failed", "gzip"]);
    cases.failed("huge", &["the response passes the limit of 64 MiB", MAY_EXIST]);
}

#[test]
fn a_redirect_never_turns_a_write_into_a_read() {
    let api = Api::start(|request| match request.segments()[..] {
        ["circle"] => Reply::status(302).header("location", "circle"),
        [_, "target"] => Reply::text(200, format!("{} {}", request.method, request.text())),
        [_, status] => Reply::status(status.parse().unwrap()).header("location", "target"),
        _ => unreachable!(),
    });
    let redirected = ["GET", "POST", "DELETE"].map(|method| [301, 302, 303, 307, 308].map(|status| (method, status)));
    let requests = redirected.as_flattened().iter().map(|(method, status)| {
        (
            format!("{method}{status}"),
            with(send(&format!("{method} {method}{status}/{status}")), json!({ "body": "b" })),
        )
    });
    let seen = with(send("GET seen/302"), json!({ "follow": false, "any_status": true }));
    let cases = run(&api, "", with(requests.collect(), json!({ "circle": send("GET circle"), "seen": seen })));

    for (method, status) in redirected.as_flattened() {
        let case = format!("{method}{status}");
        if *method == "GET" || ![302, 303].contains(status) {
            assert_eq!(cases.result(&case)["body"], format!("{method} b"));
            assert_eq!(cases.result(&case)["url"], format!("{}/{case}/target", api.url()));
        } else {
            cases.failed(&case, &["the redirect to target was not followed", MAY_EXIST]);
            assert_eq!(to(&api, &case).len(), 1);
        }
    }
    cases.failed("circle", &["redirected more than 10 times"]);
    assert_eq!(cases.result("seen")["headers"]["location"], "target");
}

#[test]
fn every_page_is_read_or_the_list_fails() {
    let api = Api::start(|request| {
        let page: u32 = request.param("page").map_or(1, |page| page.parse().unwrap());
        let next = (page < 3).then(|| page + 1);
        let items = if page <= 3 { json!([page]) } else { json!([]) };
        let url = next.map(|next| format!("?page={next}"));
        match &*request.path {
            "/stuck" => Reply::json(200, json!({ "items": [1] })),
            "/failing" if page == 2 => Reply::status(500),
            "/garbled" if page == 2 => Reply::text(200, "<html>"),
            _ => Reply::json(200, json!({ "items": items, "next": url, "cursor": next }))
                .header("link", url.map_or(String::new(), |url| format!("<{url}>; rel=\"next\""))),
        }
    });
    let names = ["link", "url", "cursor", "number", "stuck", "failing", "garbled"];
    let cases =
        run(&api, "", names.iter().map(|name| (*name, json!({ "do": "pages", "url": name, "by": name }))).collect());
    names[..4].iter().for_each(|name| assert_eq!(*cases.result(name), json!([1, 2, 3])));
    cases.failed("stuck", &["pages repeat"]);
    cases.failed("failing", &["page=… answered 500"]);
    cases.failed("garbled", &["page=…: the page is not the expected JSON"]);
    assert!(api.requests().iter().all(|request| request.header("user-agent").unwrap().starts_with("tfwasm/")));
}

#[test]
fn offsets_and_graphql_cursors_are_followed_and_a_told_wait_is_kept() {
    // Longer than the one retry's own pause.
    const LIMIT: Duration = Duration::from_millis(1500);
    let limited_since = Mutex::new(None);
    let api = Api::start(move |request| {
        let from = match &*request.path {
            "/closed" => return Reply::text(200, "busy for 86400000"),
            "/graphql" => request.json()["variables"]["after"].as_u64().unwrap_or(0),
            _ => request.param("page").map_or(0, |offset| offset.parse().unwrap()),
        };
        let is_limited = || limited_since.lock().unwrap().get_or_insert_with(Instant::now).elapsed() < LIMIT;
        if request.path == "/graphql" && from > 0 && is_limited() {
            return Reply::text(200, format!("busy for {}", LIMIT.as_millis()));
        }
        let items: Vec<_> = (from..7).take(3).collect();
        Reply::json(200, json!({ "items": items, "cursor": from + 3, "more": from + 3 < 7 }))
    });
    let list = |name: &'static str| (name, json!({ "do": "pages", "url": name, "by": name }));
    let graphql = ("graphql", with(list("graphql").1, json!({ "method": "POST", "body": "{}" })));
    let cases = [list("offset"), list("number"), graphql, ("closed", send("GET closed"))];
    let cases = run(&api, "max_retries = 1", cases.into_iter().collect());
    for name in ["offset", "graphql"] {
        assert_eq!(*cases.result(name), json!([0, 1, 2, 3, 4, 5, 6]));
    }
    cases.failed("number", &["page counts items and not pages", "must page by offset"]);
    cases.failed("closed", &["asks for a wait of 86400 s"]);
    assert_eq!(api.log().iter().filter(|line| *line == "POST /graphql").count(), 4);
}

#[test]
fn parallel_calls_share_a_rate_limit_and_a_lock() {
    // Four requests in each fifth of a second, so that most calls lose several turns.
    let window = Mutex::new((Instant::now(), 0));
    let limited = Api::start(move |_| {
        let mut window = window.lock().unwrap();
        if window.0.elapsed() > Duration::from_millis(200) {
            *window = (Instant::now(), 0);
        }
        window.1 += 1;
        if window.1 > 4 { Reply::status(429).header("retry-after", "0.2") } else { Reply::status(201) }
    });
    let changing = AtomicBool::new(false);
    let parent = Api::start(move |request| match (changing.swap(request.path == "/begin", SeqCst), &*request.path) {
        (true, "/begin") => Reply::status(409),
        _ => Reply::status(204).after(Duration::from_millis(20)),
    });
    let at_parent = |path: &str| send(&format!("POST {}/{path}", parent.url()));
    let calls = (0..30).map(|index| (format!("limited{index}"), send("POST a")));
    let locked = (0..10)
        .map(|index| (format!("child{index}"), json!([step("lock", "p"), at_parent("begin"), at_parent("end")])));
    run(&limited, "max_retries = 3", calls.chain(locked).collect()).outcome.succeeds().says("40 added");

    let paced = Api::start(|_| Reply::status(204));
    let four = json!(vec![send("GET a"); 4]);
    let calls = (0..4).map(|index| (format!("c{index}"), four.clone()));
    run(&paced, "requests_per_second = 10", calls.collect()).outcome.succeeds();
    // However slow the machine, twelve of them start after the first has arrived.
    let requests = paced.requests();
    assert!(requests[15].received - requests[0].received >= Duration::from_millis(1100));
    assert!(requests.iter().all(|request| request.connection < 12), "connections were not used again");
}
