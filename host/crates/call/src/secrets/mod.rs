//! The secrets that a process has seen, to be kept out of all that it writes.

mod escapes;
mod known;

use std::{
    iter,
    ops::Range,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use escapes::Unescaped;
use known::{Known, MIN_PIECE_BYTES, Sought};
use tfwasm_model::{Type, Value};

use crate::{locked, text};

pub const MASK: &str = "[redacted]";

/// A shorter secret is hidden only in messages, and only as a whole word, or it would riddle them.
const MIN_EMBEDDED_BYTES: usize = 4;

/// A longer secret is a document, which nobody puts in a URL or a header.
const MAX_ENCODED_BYTES: usize = 16 << 10;

/// Such as a URL in JSON in a debug dump.
const MAX_LAYERS: usize = 3;

/// How much of a text is searched when only its start is shown.
const MAX_SEARCHED_BYTES: usize = 1 << 20;

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Known>>);

impl Secrets {
    /// Remembers a secret, and the forms of it that undoing escapes would not find.
    pub fn conceal(&self, secret: &str) {
        let secret = secret.trim();
        let mut known = locked(&self.0);
        // Hiding one character, such as the value of a version header, would only point at it.
        if secret.len() < 2 || !known.insert(secret.as_bytes()) || secret.len() > MAX_ENCODED_BYTES {
            return;
        }
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_PIECE_BYTES);
        let as_form_field = secret.replace(' ', "+");
        // What merely looks like an escape in the secret is undone along with the real ones.
        let unescaped = iter::successors(Unescaped::of(secret.as_bytes()), |outer| Unescaped::of(&outer.bytes));
        let forms = (lines.map(str::to_owned).chain([as_form_field]).chain(in_base64(secret)).map(String::into_bytes))
            .chain(unescaped.take(MAX_LAYERS).map(|plain| plain.bytes));
        forms.filter(|form| form.len() >= MIN_EMBEDDED_BYTES).for_each(|form| _ = known.insert(&form));
    }

    /// Remembers every string and number in `value`.
    pub fn conceal_all(&self, value: &Value) {
        match value.plain() {
            Value::String(text) => self.conceal(text),
            Value::Number(number) => self.conceal(&number.to_string()),
            other => other.children().for_each(|child| self.conceal_all(child)),
        }
    }

    /// Remembers the values of the sensitive and write-only attributes.
    pub fn conceal_sensitive(&self, value: &Value, ty: &Type) {
        value.each_field(ty, &mut |attribute, field| {
            if attribute.sensitive || attribute.write_only {
                self.conceal_all(field);
            }
        });
    }

    /// Every secret, in each of its forms.
    pub fn known(&self) -> Vec<String> {
        locked(&self.0).iter().map(|secret| String::from_utf8_lossy(secret).into_owned()).collect()
    }

    /// Removes secrets from a message.
    pub fn redact(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.redact_with(text.as_bytes(), |_| MASK.into())).into_owned()
    }

    /// The start of a message of any length, fit for a terminal.
    pub fn excerpt(&self, text: &str, limit: usize) -> String {
        text::printable(&text::shortened(self.redact(&text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)]), limit))
    }

    /// Puts in each secret's place what `mask` gives for it.
    pub fn redact_with(&self, bytes: &[u8], mask: impl Fn(&[u8]) -> String) -> Vec<u8> {
        let in_word =
            |index: Option<usize>| index.and_then(|index| bytes.get(index)).is_some_and(u8::is_ascii_alphanumeric);
        let mut found = self.find(bytes, MAX_LAYERS, Sought::Pieces);
        found.retain(|range| {
            range.len() >= MIN_EMBEDDED_BYTES || !(in_word(range.start.checked_sub(1)) || in_word(Some(range.end)))
        });
        replaced(bytes, found, mask)
    }

    /// Removes secrets from what a plugin will read. A very short one stays, since a match by chance would
    /// damage data. So does the mere start of one, or a plugin could guess the rest a letter at a time.
    pub fn redact_bytes(&self, bytes: &[u8]) -> Vec<u8> {
        self.remove_whole(bytes, MIN_EMBEDDED_BYTES)
    }

    /// Removes the secrets that are there in full, and are at least `shortest` bytes long.
    pub fn remove_whole(&self, bytes: &[u8], shortest: usize) -> Vec<u8> {
        let mut found = self.find(bytes, MAX_LAYERS, Sought::Whole);
        found.retain(|range| range.len() >= shortest);
        replaced(bytes, found, |_| MASK.into())
    }

    /// [`Self::redact_bytes`], for text.
    pub fn redact_for_guest(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.redact_bytes(text.as_bytes())).into_owned()
    }

    /// Where secrets lie in `bytes`, under up to `layers` of escapes.
    fn find(&self, bytes: &[u8], layers: usize, sought: Sought) -> Vec<Range<usize>> {
        let mut found = locked(&self.0).find(bytes, sought);
        if let Some(plain) = (layers > 0).then(|| Unescaped::of(bytes)).flatten() {
            found.extend(self.find(&plain.bytes, layers - 1, sought).into_iter().map(|range| plain.source_of(range)));
        }
        found
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        let secrets = Secrets::default();
        secrets.conceal("p@ss \"wö/r'd\" <😀>");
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
            assert_eq!(secrets.redact(&format!("5%20 & {form}\\n é")), format!("5%20 & {MASK}\\n é"), "{form}");
        }
        secrets.conceal(r"a%41&b\nc");
        assert_eq!(secrets.redact(r"a%41&amp;b\nc a%41&b\\nc a%2541%26b%5Cnc"), [MASK; 3].join(" "));
    }

    #[test]
    fn pieces_and_overlaps_leave_no_trace() {
        let secrets = Secrets::default();
        secrets.conceal("tok_0123456789abcdefghij");
        secrets.conceal("first line of the key\r\nsecond line of the key\r\n");
        secrets.conceal("uvwxyz");
        secrets.conceal("xyz123");
        let text = "tok_0123456789abcd… second line of the key <uvwxyz123>";
        assert_eq!(secrets.redact(text), "#… # <#>".replace('#', MASK));
    }

    #[test]
    fn base64_hides_nothing_wherever_the_secret_starts() {
        let secrets = Secrets::default();
        secrets.conceal("correct-horse");
        for user in ["al", "bob", "carl"] {
            let redacted = secrets.redact(&BASE64_STANDARD_NO_PAD.encode(format!("{user}:correct-horse")));
            assert!(redacted.replace(MASK, "").len() <= 8, "{redacted}");
        }
    }

    #[test]
    fn what_matches_by_chance_stays() {
        let secrets = Secrets::default();
        ["zq", "7", "https://hooks.example.com/services/T0"].into_iter().for_each(|secret| secrets.conceal(secret));
        let text = "zq zqx 7 https://hooks.example.com/services";
        assert_eq!(secrets.redact(text), text.replacen("zq", MASK, 1));
        secrets.conceal("northern-warehouse-pass");
        assert_eq!(secrets.redact_bytes(b"zq northern-warehouse"), b"zq northern-warehouse");
    }
}
