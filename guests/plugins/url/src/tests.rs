use tfwasm_sdk::testing::{Mock, check};

use super::*;

#[test]
fn parts_are_as_written() -> Result<()> {
    for (text, expected) in [
        (
            "https://blog.example.com/articles?category=bigdata",
            "https|blog.example.com||/articles|category=bigdata|",
        ),
        (
            "tcp://redis.example.com:6379",
            "tcp|redis.example.com|6379|||",
        ),
        (
            "HTTPS://Example.com:443/a/../%7e?#top",
            "HTTPS|Example.com|443|/a/../%7e||top",
        ),
        ("https://me:secret@[::1]:8443/", "https|[::1]|8443|/||"),
        ("https://bücher.example/é", "https|bücher.example||/é||"),
        ("example.com:8080/a", "|example.com|8080|/a||"),
        (
            "example.com/a?next=http://b",
            "|example.com||/a|next=http://b|",
        ),
        ("me:secret@example.com:22", "|example.com|22|||"),
        ("[::1]:80", "|[::1]|80|||"),
        ("//example.com", "|example.com||||"),
        ("file:///etc/hosts", "file|||/etc/hosts||"),
        ("mailto:me@example.com", "mailto|||me@example.com||"),
    ] {
        let url = parse(text)?;
        let parts = [
            url.scheme, url.host, url.port, url.path, url.query, url.hash,
        ];
        assert_eq!(parts.join("|"), expected, "{text}");
    }
    Ok(())
}

#[test]
fn nonsense_is_an_error_on_the_input() {
    check(&PLUGIN);
    let mock = Mock::new();
    for text in [
        "",
        "not a url",
        "http://",
        "://a",
        "http://[::1",
        "http://a:b",
        "example.com:http",
        "http://a:65536",
        "a/%zz",
        "?a",
    ] {
        assert_eq!(parse(text).err().expect(text).path(), Some("/0"));
        let error = mock.lookup::<Parts>(json!({"url": text})).err();
        assert_eq!(error.expect(text).path(), Some("/url"));
    }
}
