//! The secrets that this process has seen, to be kept out of all that it writes.

mod escapes;

use std::{
    collections::HashSet,
    iter,
    ops::Range,
    sync::{LazyLock, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use escapes::Unescaped;
use tfwasm_model::{Type, Value};

use crate::{locked, text};

pub const MASK: &str = "[redacted]";

/// A shorter secret is hidden only in messages, and only as a whole word, or it would riddle them.
const MIN_EMBEDDED_BYTES: usize = 4;

/// A piece this long, the start of a token or a line of a key, is hidden without the rest.
const MIN_PIECE_BYTES: usize = 16;

/// A longer secret is a document, which nobody puts in a URL or a header.
const MAX_ENCODED_BYTES: usize = 16 << 10;

/// Such as a URL in JSON in a debug dump.
const MAX_LAYERS: usize = 3;

/// How much of a text is searched when only its start is shown.
const MAX_SEARCHED_BYTES: usize = 1 << 20;

type Known = HashSet<Box<[u8]>>;

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

/// Remembers a secret, and the forms of it that undoing escapes would not find.
pub fn conceal(secret: &str) {
    let secret = secret.trim();
    let mut known = locked(&KNOWN);
    // Hiding one character, such as the value of a version header, would only point at it.
    if secret.len() < 2 || !known.insert(secret.as_bytes().into()) || secret.len() > MAX_ENCODED_BYTES {
        return;
    }
    let lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_PIECE_BYTES);
    let as_form_field = secret.replace(' ', "+");
    // What merely looks like an escape in the secret is undone along with the real ones.
    let unescaped = iter::successors(Unescaped::of(secret.as_bytes()), |outer| Unescaped::of(&outer.bytes));
    let forms = (lines.map(str::to_owned).chain([as_form_field]).chain(in_base64(secret)).map(String::into_bytes))
        .chain(unescaped.take(MAX_LAYERS).map(|plain| plain.bytes));
    known.extend(forms.filter(|form| form.len() >= MIN_EMBEDDED_BYTES).map(Into::into));
}

/// The secret in base64: alone, and at each of the three places it can take in a longer text, less
/// the characters that it shares with its neighbours.
fn in_base64(secret: &str) -> impl Iterator<Item = String> {
    let within = (0..3usize).map(|before| {
        let encoded = BASE64_STANDARD_NO_PAD.encode(" ".repeat(before) + secret);
        encoded[(before * 4).div_ceil(3)..(before + secret.len()) * 4 / 3].to_owned()
    });
    within.filter(|form| form.len() >= 8).chain([BASE64_STANDARD_NO_PAD.encode(secret)])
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
    locked(&KNOWN).iter().map(|secret| String::from_utf8_lossy(secret).into_owned()).collect()
}

/// Removes secrets from a message.
pub fn redact(text: &str) -> String {
    String::from_utf8_lossy(&redact_with(text.as_bytes(), |_| MASK.into())).into_owned()
}

/// The start of a message of any length, fit for a terminal.
pub fn excerpt(text: &str, limit: usize) -> String {
    text::printable(&text::shortened(redact(&text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)]), limit))
}

/// Puts in each secret's place what `mask` gives for it.
pub fn redact_with(bytes: &[u8], mask: impl Fn(&[u8]) -> String) -> Vec<u8> {
    let in_word =
        |index: Option<usize>| index.and_then(|index| bytes.get(index)).is_some_and(u8::is_ascii_alphanumeric);
    let mut found = find(bytes, &locked(&KNOWN), MAX_LAYERS, MIN_PIECE_BYTES);
    found.retain(|range| {
        range.len() >= MIN_EMBEDDED_BYTES || !(in_word(range.start.checked_sub(1)) || in_word(Some(range.end)))
    });
    replaced(bytes, found, mask)
}

/// Removes secrets from what a plugin will read. A very short one stays, since a match by chance would
/// damage data. So does the mere start of one, or a plugin could guess the rest a letter at a time.
pub fn redact_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut found = find(bytes, &locked(&KNOWN), MAX_LAYERS, usize::MAX);
    found.retain(|range| range.len() >= MIN_EMBEDDED_BYTES);
    replaced(bytes, found, |_| MASK.into())
}

/// [`redact_bytes`], for text.
pub fn redact_for_guest(text: &str) -> String {
    String::from_utf8_lossy(&redact_bytes(text.as_bytes())).into_owned()
}

fn replaced(bytes: &[u8], mut found: Vec<Range<usize>>, mask: impl Fn(&[u8]) -> String) -> Vec<u8> {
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

/// Where secrets lie in `bytes`, under up to `layers` of escapes. A token's first `enough` bytes count as it.
fn find(bytes: &[u8], known: &Known, layers: usize, enough: usize) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for secret in known {
        // A token may have been cut short. A URL or a document starts as much else does.
        let is_token = secret.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_.~+/=".contains(byte));
        let sought = if is_token { &secret[..secret.len().min(enough)] } else { secret };
        if sought.len() <= bytes.len() {
            let end = |start: usize| start + iter::zip(&bytes[start..], secret).take_while(|(a, b)| a == b).count();
            found.extend(memchr::memmem::find_iter(bytes, sought).map(|start| start..end(start)));
        }
    }
    if let Some(plain) = (layers > 0).then(|| Unescaped::of(bytes)).flatten() {
        found.extend(find(&plain.bytes, known, layers - 1, enough).into_iter().map(|range| plain.source_of(range)));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        conceal("p@ss \"wö/r'd\" <😀>");
        for form in [
            "p@ss \"wö/r'd\" <😀>",
            r#"p@ss \"w\u00f6\/r\u0027d\" \u003C\ud83d\ude00>"#,
            r#"p@ss \\\"wö/r'd\\\" <\\u{1f600}>"#,
            r#"p@ss "w\xc3\xb6/r\'d" <\xf0\x9f\x98\x80>"#,
            "p%40ss%20%22w%C3%B6%2Fr%27d%22%20%3C%F0%9F%98%80%3E",
            "p@ss+%22w%c3%b6/r'd%22+%3c😀%3e",
            "p%2540ss%2520%2522wö/r'd%2522%2520<😀>",
            "p@ss &quot;w&#246;&#x2F;r&apos;d&#34; &lt;😀&gt;",
        ] {
            assert_eq!(redact(&format!("5%20 & {form}\\n é")), format!("5%20 & {MASK}\\n é"), "{form}");
        }
        conceal(r"a%41&b\nc");
        assert_eq!(redact(r"a%41&amp;b\nc a%41&b\\nc a%2541%26b%5Cnc"), [MASK; 3].join(" "));
    }

    #[test]
    fn pieces_and_overlaps_leave_no_trace() {
        conceal("tok_0123456789abcdefghij");
        conceal("first line of the key\r\nsecond line of the key\r\n");
        conceal("uvwxyz");
        conceal("xyz123");
        let text = "tok_0123456789abcd… second line of the key <uvwxyz123>";
        assert_eq!(redact(text), "#… # <#>".replace('#', MASK));
    }

    #[test]
    fn base64_hides_nothing_wherever_the_secret_starts() {
        conceal("correct-horse");
        for user in ["al", "bob", "carl"] {
            let redacted = redact(&BASE64_STANDARD_NO_PAD.encode(format!("{user}:correct-horse")));
            assert!(redacted.replace(MASK, "").len() <= 8, "{redacted}");
        }
    }

    #[test]
    fn what_matches_by_chance_stays() {
        ["zq", "7", "https://hooks.example.com/services/T0"].into_iter().for_each(conceal);
        let text = "zq zqx 7 https://hooks.example.com/services";
        assert_eq!(redact(text), text.replacen("zq", MASK, 1));
        conceal("northern-warehouse-pass");
        assert_eq!(redact_bytes(b"zq northern-warehouse"), b"zq northern-warehouse");
    }
}
