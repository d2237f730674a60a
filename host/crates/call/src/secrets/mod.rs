//! The secrets that a process has seen, to be kept out of all that it writes.

mod escapes;
mod known;

use std::{
    collections::{HashMap, HashSet},
    iter,
    ops::Range,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use escapes::Unescaped;
use known::{Known, MIN_PIECE_BYTES, Sought};
use tfwasm_model::{Type, Value, credentials::is_stand_in};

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

/// Nobody can guess a token this long, so it is safe for a plugin to learn that it holds one.
const MIN_UNGUESSABLE_BYTES: usize = 16;

/// A shorter credential may be in the state by chance.
const MIN_UNSTORABLE_CHARACTERS: usize = 12;

type Shared<T> = Arc<Mutex<T>>;

/// Clones share what they know.
///
/// Messages are cleared of every secret. What a plugin gets back is cleared only of its own: were it
/// cleared of others, the plugin could test guesses at them.
#[derive(Clone, Default)]
pub struct Secrets {
    all: Shared<Known>,
    /// Those of the plugin that this handle is for.
    own: Option<Shared<Known>>,
    by_plugin: Shared<HashMap<String, Shared<Known>>>,
    unstorable: Shared<HashSet<String>>,
}

impl Secrets {
    /// The handle for all that concerns one plugin.
    pub fn of(&self, plugin: &str) -> Secrets {
        Secrets { own: Some(locked(&self.by_plugin).entry(plugin.to_owned()).or_default().clone()), ..self.clone() }
    }

    /// Remembers a secret that the plugin has seen.
    pub fn conceal(&self, secret: &str) {
        self.own.iter().chain([&self.all]).for_each(|known| Self::learn(known, secret));
    }

    /// Remembers a credential or a write-only value that the plugin has seen.
    pub fn conceal_unstorable(&self, secret: &str) {
        self.conceal(secret);
        self.note_unstorable(secret);
    }

    /// Keeps a text out of messages, and leaves it in what any plugin gets back.
    pub fn hide(&self, text: &str) {
        Self::learn(&self.all, text);
    }

    /// Remembers a credential that the host keeps from the plugin.
    pub fn hold(&self, secret: &str) {
        self.hide(secret);
        self.note_unstorable(secret);
    }

    fn note_unstorable(&self, secret: &str) {
        let secret = secret.trim();
        if secret.chars().count() >= MIN_UNSTORABLE_CHARACTERS && !is_stand_in(secret) {
            locked(&self.unstorable).insert(secret.to_owned());
        }
    }

    /// The credentials and write-only values that are long enough to look for in a state.
    pub fn unstorable(&self) -> Vec<String> {
        locked(&self.unstorable).iter().cloned().collect()
    }

    /// As [`Self::hold`], for a token that is sent as it is, and that a server may echo to the plugin.
    pub fn hold_token(&self, token: &str) {
        if token.trim().len() >= MIN_UNGUESSABLE_BYTES { self.conceal_unstorable(token) } else { self.hold(token) }
    }

    /// Prepares for `text` being quoted up to `end` with an ellipsis, which may cut a secret short.
    pub fn expect_cut(&self, text: &str, end: usize) {
        let near = &text.as_bytes()[..text.len().min(end + MAX_ENCODED_BYTES)];
        let cut = find(&self.all, near, MAX_LAYERS, Sought::Pieces).into_iter().filter(|range| range.end > end);
        let pieces = cut.filter_map(|range| text.get(range.start..end)).filter(|piece| !piece.is_empty());
        pieces.for_each(|piece| self.hide(&format!("{piece}…")));
    }

    /// Adds a secret, and the forms of it that undoing escapes would not find.
    fn learn(known: &Mutex<Known>, secret: &str) {
        let secret = secret.trim();
        if is_stand_in(secret) {
            return;
        }
        let mut known = locked(known);
        // Hiding one character, such as the value of a version header, would only point at it.
        if secret.len() < 2 || !known.insert(secret.as_bytes()) || secret.len() > MAX_ENCODED_BYTES {
            return;
        }
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= MIN_PIECE_BYTES);
        let respaced = [secret.replace(' ', "+"), secret.split_whitespace().collect::<Vec<_>>().join(" ")];
        // What merely looks like an escape in the secret is undone along with the real ones.
        let unescaped = iter::successors(Unescaped::of(secret.as_bytes()), |outer| Unescaped::of(&outer.bytes));
        let forms = (lines.map(str::to_owned).chain(respaced).chain(in_base64(secret)).map(String::into_bytes))
            .chain(unescaped.take(MAX_LAYERS).map(|plain| plain.bytes));
        forms.filter(|form| form.len() >= MIN_EMBEDDED_BYTES).for_each(|form| _ = known.insert(&form));
    }

    /// Remembers every string and number in `value`.
    pub fn conceal_all(&self, value: &Value) {
        each_text(value, &|text| self.conceal(text));
    }

    /// Remembers the values of the sensitive and write-only attributes.
    pub fn conceal_sensitive(&self, value: &Value, ty: &Type) {
        value.each_field(ty, &mut |attribute, field| {
            if attribute.write_only {
                each_text(field, &|text| self.conceal_unstorable(text));
            } else if attribute.sensitive {
                self.conceal_all(field);
            }
        });
    }

    /// Remembers the sensitive values of a provider's block, which are credentials.
    pub fn conceal_settings(&self, value: &Value, ty: &Type) {
        value.each_field(ty, &mut |attribute, field| {
            if attribute.sensitive || attribute.write_only {
                each_text(field, &|text| self.conceal_unstorable(text));
            }
        });
    }

    /// Every secret, in each of its forms.
    pub fn known(&self) -> Vec<String> {
        locked(&self.all).iter().map(|secret| String::from_utf8_lossy(secret).into_owned()).collect()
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
        let mut found = find(&self.all, bytes, MAX_LAYERS, Sought::Pieces);
        found.retain(|range| {
            range.len() >= MIN_EMBEDDED_BYTES || !(in_word(range.start.checked_sub(1)) || in_word(Some(range.end)))
        });
        replaced(bytes, found, mask)
    }

    /// Removes the plugin's own secrets from what it will read: those that are there in full, and are at least
    /// `shortest` bytes long.
    pub fn remove_whole(&self, bytes: &[u8], shortest: usize) -> Vec<u8> {
        let mut found = find(self.own.as_ref().unwrap_or(&self.all), bytes, MAX_LAYERS, Sought::Whole);
        found.retain(|range| range.len() >= shortest);
        replaced(bytes, found, |_| MASK.into())
    }

    /// Whether `bytes` hold one of the plugin's own secrets.
    pub fn is_known_in(&self, bytes: &[u8]) -> bool {
        self.remove_whole(bytes, MIN_EMBEDDED_BYTES) != bytes
    }
}

fn each_text(value: &Value, visit: &impl Fn(&str)) {
    match value.plain() {
        Value::String(text) => visit(text),
        Value::Number(number) => visit(&number.to_string()),
        other => other.children().for_each(|child| each_text(child, visit)),
    }
}

/// Where secrets lie in `bytes`, under up to `layers` of escapes.
fn find(known: &Mutex<Known>, bytes: &[u8], layers: usize, sought: Sought) -> Vec<Range<usize>> {
    let mut found = locked(known).find(bytes, sought);
    if let Some(plain) = (layers > 0).then(|| Unescaped::of(bytes)).flatten() {
        found.extend(find(known, &plain.bytes, layers - 1, sought).into_iter().map(|range| plain.source_of(range)));
    }
    found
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
        assert_eq!(secrets.remove_whole(b"zq northern-warehouse", 4), b"zq northern-warehouse");
    }

    #[test]
    fn what_a_plugin_gets_back_depends_on_no_secret_of_another_and_on_no_password() {
        let all = Secrets::default();
        all.of("theirs").conceal("their-setting");
        all.of("ours").hold("our-held-password");
        all.of("ours").conceal("our-setting");
        let guesses = "their-setting our-held-password our-setting";
        assert_eq!(all.of("ours").remove_whole(guesses.as_bytes(), 4), guesses.replace("our-setting", MASK).as_bytes());
        assert_eq!(all.of("ours").redact(guesses), [MASK; 3].join(" "));
    }

    #[test]
    fn the_start_of_a_secret_that_a_quote_cuts_short_is_hidden() {
        let secrets = Secrets::default();
        secrets.hold("open sesame!");
        secrets.expect_cut("said open sesame! twice", 12);
        assert_eq!(secrets.redact("said open se…, and open se"), format!("said {MASK}, and open se"));
    }
}
