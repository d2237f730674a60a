//! The secrets that this process has seen, to be kept out of all that it writes.

use std::{
    collections::HashSet,
    ops::Range,
    sync::{LazyLock, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tfwasm_model::{Type, Value};

use crate::locked;

pub const MASK: &str = "[redacted]";

/// A shorter secret is hidden only as a whole word, or it would riddle every message.
const MIN_EMBEDDED_BYTES: usize = 4;

/// A longer secret is a document, which nobody puts in a URL or a header.
const MAX_ENCODED_BYTES: usize = 16 << 10;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

static KNOWN: LazyLock<Mutex<HashSet<Box<str>>>> = LazyLock::new(Mutex::default);

/// Remembers a secret, and the forms that it takes in JSON, URLs and headers.
pub fn conceal(secret: &str) {
    let secret = secret.trim();
    let mut known = locked(&KNOWN);
    if secret.is_empty() || known.contains(secret) {
        return;
    }
    known.insert(secret.into());
    if secret.len() <= MAX_ENCODED_BYTES {
        let unquoted = |quoted: String| quoted[1..quoted.len() - 1].to_owned();
        let forms = [
            unquoted(serde_json::Value::from(secret).to_string()),
            unquoted(format!("{secret:?}")),
            utf8_percent_encode(secret, RESERVED).to_string(),
            url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
            BASE64_STANDARD_NO_PAD.encode(secret),
        ];
        known.extend(forms.into_iter().filter(|form| form.len() >= MIN_EMBEDDED_BYTES).map(Into::into));
    }
}

/// Remembers every string and number in `value`.
pub fn conceal_all(value: &Value) {
    match value.plain() {
        Value::String(text) => conceal(text),
        Value::Number(number) => conceal(&number.to_string()),
        other => other.children().for_each(conceal_all),
    }
}

/// Remembers the values of the sensitive and write-only attributes.
pub fn conceal_sensitive(value: &Value, ty: &Type) {
    value.each_field(ty, &mut |attribute, field| {
        if attribute.sensitive || attribute.write_only {
            conceal_all(field);
        }
    });
}

/// Every secret, in each of its forms.
pub fn known() -> Vec<String> {
    locked(&KNOWN).iter().map(ToString::to_string).collect()
}

pub fn redact(text: &str) -> String {
    String::from_utf8_lossy(&redact_bytes(text.as_bytes())).into_owned()
}

pub fn redact_bytes(bytes: &[u8]) -> Vec<u8> {
    redact_with(bytes, |_| MASK.into())
}

/// Puts in each secret's place what `mask` gives for it.
pub fn redact_with(bytes: &[u8], mask: impl Fn(&[u8]) -> String) -> Vec<u8> {
    let in_word =
        |index: Option<usize>| index.and_then(|index| bytes.get(index)).is_some_and(u8::is_ascii_alphanumeric);
    let mut found: Vec<Range<usize>> = Vec::new();
    for secret in locked(&KNOWN).iter().filter(|secret| secret.len() <= bytes.len()) {
        let matches = memchr::memmem::find_iter(bytes, secret.as_bytes()).map(|start| start..start + secret.len());
        found.extend(matches.filter(|range| {
            range.len() >= MIN_EMBEDDED_BYTES || !(in_word(range.start.checked_sub(1)) || in_word(Some(range.end)))
        }));
    }
    found.sort_unstable_by_key(|range| (range.start, usize::MAX - range.end));
    let (mut redacted, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for range in found {
        if range.start >= copied {
            redacted.extend_from_slice(&bytes[copied..range.start]);
            redacted.extend_from_slice(mask(&bytes[range.clone()]).as_bytes());
        }
        copied = copied.max(range.end);
    }
    redacted.extend_from_slice(&bytes[copied..]);
    redacted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encoded_and_overlapping_secrets_leave_no_trace() {
        conceal("p@ss \"wörd\"");
        conceal("abcdef");
        conceal("defghi");
        conceal("zq");
        let text = r#"p@ss "wörd" p@ss \"wörd\" p%40ss%20%22w%C3%B6rd%22 p%40ss+%22w%C3%B6rd%22 <abcdefghi> zq zqx"#;
        assert_eq!(redact(text), "# # # # <#> # zqx".replace('#', MASK));
    }
}
