//! Undoing one layer of the escapes that URLs, JSON, HTML and debug output put into text. Each
//! encoder escapes different characters, so a secret is sought in the plain text.

use std::ops::Range;

/// No escape is longer: a surrogate pair, as in `\ud83d\ude00`.
const LONGEST: usize = 12;

#[derive(Default)]
pub struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each escape ends, in `bytes` and in the source.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// None if `source` has no escape.
    pub fn of(source: &[u8]) -> Option<Self> {
        let (mut plain, mut copied) = (Unescaped::default(), 0);
        for start in memchr::memchr3_iter(b'%', b'\\', b'&', source) {
            let ahead = &source[start..source.len().min(start + LONGEST)];
            let ahead = ahead.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            let Some((meant, rest)) = (start >= copied).then(|| escape(ahead)).flatten() else { continue };
            plain.bytes.extend_from_slice(&source[copied..start]);
            match meant {
                Meant::Byte(byte) => plain.bytes.push(byte),
                Meant::Char(letter) => plain.bytes.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
            }
            copied = start + ahead.len() - rest.len();
            plain.ends.push((plain.bytes.len(), copied));
        }
        (copied > 0).then(|| {
            plain.bytes.extend_from_slice(&source[copied..]);
            plain
        })
    }

    /// The part of the source that a part of `bytes` came from.
    pub fn source_of(&self, range: Range<usize>) -> Range<usize> {
        let locate = |position: usize| {
            let earlier = &self.ends[..self.ends.partition_point(|(end, _)| *end <= position)];
            earlier.last().map_or(position, |(end, source_end)| source_end + position - end)
        };
        locate(range.start)..locate(range.end)
    }
}

enum Meant {
    Byte(u8),
    Char(char),
}

/// Reads the escape that `text` starts with, and returns what follows it too.
fn escape(text: &str) -> Option<(Meant, &str)> {
    let letter = |code: u32, rest| Some((Meant::Char(char::from_u32(code)?), rest));
    if let Some(rest) = text.strip_prefix('%').or(text.strip_prefix("\\x")) {
        let (code, rest) = hex(rest, 2)?;
        Some((Meant::Byte(code as u8), rest))
    } else if let Some(rest) = text.strip_prefix("\\u{") {
        let (digits, rest) = rest.split_once('}')?;
        letter(u32::from_str_radix(digits, 16).ok()?, rest)
    } else if let Some(rest) = text.strip_prefix("\\u") {
        let (code, rest) = hex(rest, 4)?;
        letter(code, rest).or_else(|| {
            let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
            letter(char::decode_utf16([code as u16, low as u16]).next()?.ok()?.into(), rest)
        })
    } else if let Some(rest) = text.strip_prefix('\\') {
        let index = br#"nrt\/"'"#.iter().position(|name| rest.as_bytes().first() == Some(name))?;
        Some((Meant::Byte(b"\n\r\t\\/\"'"[index]), &rest[1..]))
    } else {
        let (name, rest) = text.strip_prefix('&')?.split_once(';')?;
        let named = [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')];
        let code = match name.strip_prefix('#') {
            Some(number) => {
                number.strip_prefix(['x', 'X']).map_or(number.parse(), |digits| u32::from_str_radix(digits, 16)).ok()?
            }
            None => named.iter().find(|(known, _)| *known == name)?.1.into(),
        };
        letter(code, rest)
    }
}

fn hex(text: &str, digits: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(digits)?;
    Some((u32::from_str_radix(digits, 16).ok()?, rest))
}
