//! What manifests and the host agree on about credentials: stand-ins, and the templates of an HMAC.

use crate::Hmac;

/// The parts of the user's `auth` block that a login step can use through stand-ins.
pub const AUTH_STAND_INS: [&str; 3] = ["auth.username", "auth.password", "auth.token"];

/// How every stand-in starts.
pub const STAND_IN_START: &str = "tfwasm--";

/// The text that a plugin gets in place of a secret. It needs no escaping anywhere, and is the same in
/// every run, so a recording can hold it.
pub fn stand_in(name: &str) -> String {
    format!("{STAND_IN_START}{name}--")
}

pub fn is_stand_in(text: &str) -> bool {
    text.strip_prefix(STAND_IN_START).and_then(|rest| rest.strip_suffix("--")).is_some_and(is_plain_name)
}

pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

pub const HMAC_HASHES: [&str; 4] = ["sha256", "sha1", "sha384", "sha512"];
pub const HMAC_ENCODINGS: [&str; 3] = ["hex", "base64", "base64url"];
pub const HMAC_KEY_ENCODINGS: [&str; 3] = ["text", "hex", "base64"];

/// Fields that may be sent as well as signed.
const PUBLIC_FIELDS: &str = "method host key_id time time_ms time_iso time_http nonce \
                             body_sha256 body_sha256_base64 body_sha512 body_sha512_base64";

/// These can hold credentials, which a plugin's template must not move to where a server echoes them.
const SIGNED_ONLY_FIELDS: &str = "url path query sorted_query path_and_query body";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// What is between the braces of `{method}` or `{header:date}`.
    Field(&'a str),
}

/// Splits a template. Braces around anything but a name are text.
pub fn pieces(mut template: &str) -> impl Iterator<Item = Piece<'_>> {
    let field = |text: &str| {
        let (name, _) = text.strip_prefix('{')?.split_once('}')?;
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-:".contains(c));
        is_name.then_some(name.len() + 2)
    };
    std::iter::from_fn(move || {
        let mut starts = template.match_indices('{').map(|(start, _)| start);
        let text_end = || starts.find(|&start| field(&template[start..]).is_some()).unwrap_or(template.len());
        let length = field(template);
        let (piece, rest) = template.split_at(length.unwrap_or_else(text_end));
        template = rest;
        match length {
            Some(length) => Some(Piece::Field(&piece[1..length - 1])),
            None => (!piece.is_empty()).then_some(Piece::Text(piece)),
        }
    })
}

impl Hmac {
    /// Finds the first mistake. What is left out is none, since the user's block may supply it.
    pub fn check(&self) -> Result<(), String> {
        for (name, chosen, choices) in [
            ("hash", &self.hash, &HMAC_HASHES[..]),
            ("encoding", &self.encoding, &HMAC_ENCODINGS),
            ("key_encoding", &self.key_encoding, &HMAC_KEY_ENCODINGS),
        ] {
            if chosen.as_deref().is_some_and(|chosen| !choices.contains(&chosen)) {
                return Err(format!("`{name}` must be one of {}", choices.join(", ")));
            }
        }
        let signed = format!("{SIGNED_ONLY_FIELDS} header:NAME {PUBLIC_FIELDS}");
        let sent = format!("signature {PUBLIC_FIELDS}");
        self.message.iter().try_for_each(|message| check_template("message", message, &signed))?;
        self.headers.values().try_for_each(|value| check_template("headers", value, &sent))?;
        self.query.values().try_for_each(|value| check_template("query", value, &sent))
    }
}

fn check_template(place: &str, template: &str, known: &str) -> Result<(), String> {
    pieces(template).try_for_each(|piece| {
        let Piece::Field(field) = piece else { return Ok(()) };
        let general = if field.starts_with("header:") { "header:NAME" } else { field };
        if known.split(' ').any(|name| name == general) {
            return Ok(());
        }
        Err(format!("`{place}` cannot hold {{{field}}}; it can hold {}", known.replace(' ', ", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::{Piece::*, *};

    #[test]
    fn only_a_name_in_braces_is_a_field() {
        let found: Vec<_> = pieces(r#"{"t":{time}}é{header:x-a}{}{"#).collect();
        assert_eq!(found, [Text(r#"{"t":"#), Field("time"), Text("}é"), Field("header:x-a"), Text("{}{")]);
    }

    #[test]
    fn what_may_hold_a_credential_is_signed_and_never_sent() {
        let sending = |field: &str| Hmac { headers: [("X".into(), field.into())].into(), ..Hmac::default() }.check();
        assert_eq!(sending("{key_id}:{signature}:{body_sha256}"), Ok(()));
        for field in ["{key}", "{query}", "{body}", "{header:authorization}"] {
            assert!(sending(field).unwrap_err().contains(field));
        }
    }
}
