//! The HTTP client, and the mock's own checks.

use tfwasm_sdk::{prelude::*, testing::Mock};
use url::Url;

#[test]
fn text_stays_text_in_a_url() -> Result<()> {
    let mock = Mock::new().endpoint("https://api.test/v1/");
    let cx = mock.context();
    mock.expect("GET", "a%2F..%2Fb/%3F%23%25%20%C3%A9/?q=x%26y%3D1&n=2")
        .reply_empty(204);
    let request = cx.get(["a/../b", "?#% é"]).query("q", "x&y=1");
    request
        .query("none", None::<u8>)
        .query("n", 2)
        .trailing_slash()
        .run()?;

    mock.expect("GET", "https://other.test/v2/a?tenant=t")
        .header("Version", "2")
        .reply_empty(204);
    cx.client("https://other.test/v2/?tenant=t")
        .header("Version", "2")
        .get(["a"])
        .run()?;

    for segment in [None, Some(""), Some("."), Some("..")] {
        let error = cx
            .delete(path!["shelves", segment])
            .run_if_exists()
            .unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("the path segment after \"/shelves/\" is")
        );
    }
    Ok(())
}

#[test]
fn a_link_resolves_as_rfc_3986_says() -> Result<()> {
    let mock = Mock::new().endpoint("https://api.test/v1?tenant=a");
    let cx = mock.context();
    for (base, link, url) in [
        (
            "",
            "/v1/operations/2?wait=1",
            "https://api.test/v1/operations/2?tenant=a&wait=1",
        ),
        (
            "jobs",
            "/operations/2",
            "https://api.test/operations/2?tenant=a",
        ),
        ("", "//other.test/2", "https://other.test/2"),
        (
            "",
            "operations/2",
            "https://api.test/v1/operations/2?tenant=a",
        ),
        ("https://other.test/v2", "/v2/3", "https://other.test/v2/3"),
    ] {
        mock.expect("GET", url).reply_empty(204);
        cx.client(base).get(RawUrl(link)).run()?;
    }
    for base in ["https://api.test/v1/a/jobs?page=1", "https://api.test"] {
        mock.expect("POST", base).reply_empty(202);
        let response = cx.post(RawUrl(base)).send()?;
        for link in [
            "jobs/a:b",
            "../2?a=/b",
            "/2",
            "?page=2",
            "",
            "//other.test",
            "http://other.test/é",
        ] {
            assert_eq!(
                Url::parse(&response.link(link))?,
                Url::parse(base)?.join(link)?
            );
        }
    }
    Ok(())
}

#[test]
fn forms_and_multipart_bodies_are_encoded() -> Result<()> {
    let mock = Mock::new();
    let cx = mock.context();
    mock.expect("POST", "f")
        .header("content-type", "application/x-www-form-urlencoded")
        .bytes("a=1%262&b=")
        .reply_empty(200);
    cx.post(["f"]).form([("a", "1&2"), ("b", "")]).run()?;

    let body = b"--tfwasm-boundary-1\r\n\
        Content-Disposition: form-data; name=\"f\"; filename=\"%22%0D%0A\"\r\n\
        Content-Type: image/png\r\n\r\n\
        \xff--tfwasm-boundary-0\r\n--tfwasm-boundary-1--\r\n";
    mock.expect("PUT", "m")
        .header(
            "content-type",
            "multipart/form-data; boundary=tfwasm-boundary-1",
        )
        .bytes(body)
        .reply_empty(200);
    let form = Multipart::new().file("f", "\"\r\n", "image/png", b"\xff--tfwasm-boundary-0");
    cx.put(["m"]).multipart(form).run()
}

#[test]
fn pages_are_fetched_as_they_are_needed() -> Result<()> {
    let mock = Mock::new();
    let cx = mock.context();
    for (url, items) in [("n", json!([1, 2])), ("n?page=2", json!([3]))] {
        mock.expect("GET", url)
            .reply_header("X-Total-Count", "3")
            .reply(200, items);
    }
    assert_eq!(
        cx.get(["n"]).pages::<u8>(Paging::Number("page")).all()?,
        [1, 2, 3]
    );

    let pages = || {
        cx.get(["u"])
            .reply_at("values")
            .pages::<u8>(Paging::Url("links.next"))
    };
    let page = |items, next| json!({"values": items, "links": {"next": next}});
    mock.expect("GET", "u")
        .reply(200, page(json!([]), "/u?p=2"));
    mock.expect("GET", "u?p=2")
        .reply(200, page(json!([5]), "/u?p=3"));
    assert_eq!(pages().first_where(|item| *item == 5)?, Some(5));

    mock.expect("GET", "u")
        .reply(200, page(json!([1]), "/u?p=2"));
    mock.expect("GET", "u?p=2").reply_empty(500);
    assert!(pages().first_where(|item| *item == 5).is_err());
    Ok(())
}

#[test]
fn a_graphql_list_carries_its_cursor_in_the_body_and_waits_out_a_limit() -> Result<()> {
    let mock = Mock::new();
    let page = |nodes, more| json!({"nodes": nodes, "info": {"end": "c", "more": more}});
    let second = json!({"query": "q", "variables": {"after": "c"}});
    for (sent, reply) in [
        (json!({"query": "q"}), page([1], true)),
        (second.clone(), json!({"wait": 12})),
        (second, page([2], false)),
    ] {
        mock.expect("POST", "graphql").json(sent).reply(200, reply);
    }
    let cx = mock.context();
    let request = cx
        .post(["graphql"])
        .json(&json!({"query": "q"}))
        .resend_if(|reply| {
            let seconds = reply.json::<Json>().ok()?["wait"].as_u64()?;
            Some(Setback::BusyFor(std::time::Duration::from_secs(seconds)))
        });
    let pages = request.reply_at("nodes").pages::<u8>(Paging::Cursor {
        at: "info.end",
        parameter: "variables.after",
    });
    assert_eq!(pages.in_body().more_at("info.more").all()?, [1, 2]);
    assert_eq!(mock.seen().waits, 1);
    Ok(())
}

#[test]
fn polling_asks_first_and_a_setback_resends() -> Result<()> {
    let mock = Mock::new();
    let cx = mock.context();
    for state in ["pending", "busy", "ready"] {
        mock.expect("GET", "job").reply(200, json!(state));
    }
    let api = cx
        .client("")
        .resend_if(|reply| (reply.bytes() == b"\"busy\"").then_some(Setback::Busy));
    cx.wait_until(|| Ok(api.get(["job"]).fetch::<String>()? == "ready"))?;
    assert_eq!(mock.seen().waits, 1);
    Ok(())
}

#[test]
#[should_panic = "an unexpected request came: GET https://api.test/a"]
fn an_unexpected_request_fails_the_test() {
    let mock = Mock::new();
    let _ = mock.context().get(["a"]).run();
}

#[test]
#[should_panic = "expected requests never came: [\"GET https://api.test/a\"]"]
fn an_unused_reply_fails_the_test() {
    Mock::new().expect("GET", "a").reply_empty(200);
}

#[test]
#[should_panic = "the last error was: no password"]
fn an_unused_reply_does_not_hide_the_error_behind_it() {
    let mock = Mock::new();
    mock.expect("POST", "login").reply_empty(200);
    let _ = mock.log_in(|_| bail!("no password"));
}
