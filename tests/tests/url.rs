//! The `url` plugin's function and data source.

use tfwasm_tests::{Core, Value, Workspace, json, under_both};

under_both!(parts_are_exactly_as_written, nonsense_is_an_error_on_the_argument);

/// A URL, then its scheme, host, port, path, query and hash.
const CASES: &[(&str, [&str; 6])] = &[
    (
        "https://blog.example.com/articles?category=bigdata",
        ["https", "blog.example.com", "", "/articles", "category=bigdata", ""],
    ),
    ("tcp://redis.example.com:6379", ["tcp", "redis.example.com", "6379", "", "", ""]),
    ("https://example.com:443/#top", ["https", "example.com", "443", "/", "", "top"]),
    ("HTTP://Example.COM/a/../%7e?b=%20", ["HTTP", "Example.COM", "", "/a/../%7e", "b=%20", ""]),
    ("example.com:8080/a", ["", "example.com", "8080", "/a", "", ""]),
    ("https://me:secret@example.com/", ["https", "example.com", "", "/", "", ""]),
    ("http://[::1]:8080/a", ["http", "[::1]", "8080", "/a", "", ""]),
];

fn parts_are_exactly_as_written(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("url").config(format!(
        r#"locals {{ urls = {} }}
           data "wasm_url_parts" "p" {{
             count = length(local.urls)
             url   = local.urls[count.index]
           }}
           output "read" {{ value = data.wasm_url_parts.p[*].result }}
           output "called" {{ value = [for url in local.urls : provider::wasm::url_parse(url)] }}"#,
        Value::from_iter(CASES.iter().map(|(url, _)| *url))
    ));
    ws.apply();
    let expected = Value::from_iter(CASES.iter().map(|(_, [scheme, host, port, path, query, hash])| {
        json!({ "scheme": scheme, "host": host, "port": port, "path": path, "query": query, "hash": hash })
    }));
    assert_eq!(ws.output("called"), expected);
    assert_eq!(ws.output("read"), expected);
}

fn nonsense_is_an_error_on_the_argument(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("url").config(r#"output "o" { value = provider::wasm::url_parse("not a url") }"#);
    ws.plan_fails().says(r#"Invalid value for "url" parameter"#).says("is not a URL");
    ws.config("data \"wasm_url_parts\" \"p\" {\n  url = \"http://[::1\"\n}");
    ws.plan_fails().says(r#"2: url = "http://[::1""#).says("is not a URL");
}
