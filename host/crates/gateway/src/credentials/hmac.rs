//! An HMAC over whatever a template names.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};
use http::HeaderMap;
use ring::{digest, hmac, rand};
use tfwasm_call::Secrets;
use tfwasm_grants::auth;
use tfwasm_model::{
    Hmac, Manifest,
    credentials::{Piece, pieces},
};
use url::Position;

use super::{Carried, aws::normal_query, query, set_secret};
use crate::wire::Sent;

const SIGNATURE: &str = "{signature}";

pub struct Signer {
    key: hmac::Key,
    key_id: String,
    scheme: Hmac,
}

/// What is the same wherever one request's templates name it.
struct Moment {
    now: SystemTime,
    nonce: String,
    signature: String,
}

pub fn nonce() -> Result<String, String> {
    let random = rand::generate::<[u8; 16]>(&rand::SystemRandom::new());
    Ok(hex::encode(random.map_err(|_| "the system gave no random numbers")?.expose()))
}

/// All the values of a header, as a server joins them.
pub fn header_value(headers: &HeaderMap, name: &str, tidy: impl Fn(&str) -> String) -> String {
    let values = headers.get_all(name).iter().map(|value| tidy(&String::from_utf8_lossy(value.as_bytes())));
    values.collect::<Vec<_>>().join(",")
}

impl Signer {
    pub fn new(written: &auth::Hmac, manifest: &Manifest, secrets: &Secrets) -> Result<Signer, String> {
        let (auth::Hmac { key, key_id, message, hash, encoding, key_encoding, headers, query }, declared) =
            (written.clone(), manifest.hmac.clone().unwrap_or_default());
        let scheme = Hmac {
            message: message.or(declared.message),
            hash: hash.or(declared.hash),
            encoding: encoding.or(declared.encoding),
            key_encoding: key_encoding.or(declared.key_encoding),
            headers: headers.unwrap_or(declared.headers),
            query: query.unwrap_or(declared.query),
        };
        scheme.check().map_err(|cause| format!("the hmac block has a mistake: {cause}"))?;
        let sends = |field: &str| scheme.headers.values().chain(scheme.query.values()).any(|text| text.contains(field));
        let message =
            scheme.message.as_ref().ok_or("the hmac block needs a message: the template of what is signed")?;
        if !sends(SIGNATURE) {
            return Err(format!("the hmac block needs headers or a query, with {SIGNATURE} in one of the values"));
        }
        if key_id.is_none() && (sends("{key_id}") || message.contains("{key_id}")) {
            return Err("the hmac block needs a key_id, since its templates hold {key_id}".into());
        }
        let key = key.trim_start_matches('\u{feff}').trim();
        secrets.hold(key);
        let key_encoding = scheme.key_encoding.as_deref().unwrap_or("text");
        let bytes = match key_encoding {
            "hex" => hex::decode(key).ok(),
            "base64" => {
                BASE64_STANDARD_NO_PAD.decode(key.trim_end_matches('=').replace('-', "+").replace('_', "/")).ok()
            }
            _ => Some(key.into()),
        };
        let bytes = bytes.filter(|bytes| !bytes.is_empty());
        let bytes =
            bytes.ok_or_else(|| format!("the hmac key is empty, or is not {key_encoding} as key_encoding says"))?;
        let algorithm = match scheme.hash.as_deref() {
            Some("sha1") => hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY,
            Some("sha384") => hmac::HMAC_SHA384,
            Some("sha512") => hmac::HMAC_SHA512,
            _ => hmac::HMAC_SHA256,
        };
        Ok(Signer { key: hmac::Key::new(algorithm, &bytes), key_id: key_id.unwrap_or_default(), scheme })
    }

    pub fn sign(&self, sent: &mut Sent, now: SystemTime, carried: &mut Carried) -> Result<(), String> {
        let mut moment = Moment { now, nonce: nonce()?, signature: String::new() };
        // A link from the API may still hold an earlier request's signature.
        query::remove(&mut sent.url, &self.scheme.query.keys().cloned().collect::<Vec<_>>());
        self.set(sent, &moment, false, carried)?;
        let tag =
            hmac::sign(&self.key, &self.filled(self.scheme.message.as_deref().unwrap_or_default(), sent, &moment));
        moment.signature = match self.scheme.encoding.as_deref() {
            Some("base64") => BASE64_STANDARD.encode(tag),
            Some("base64url") => BASE64_URL_SAFE_NO_PAD.encode(tag),
            _ => hex::encode(tag),
        };
        carried.kinds.push("an HMAC signature".into());
        self.set(sent, &moment, true, carried)
    }

    /// Sets the headers and parameters that hold the signature, or the others, which can then be signed.
    fn set(&self, sent: &mut Sent, moment: &Moment, signed: bool, carried: &mut Carried) -> Result<(), String> {
        let is_due = |(_, template): &(&String, &String)| template.contains(SIGNATURE) == signed;
        for (name, template) in self.scheme.headers.iter().filter(is_due) {
            let value = self.filled(template, sent, moment);
            set_secret(&mut sent.headers, name, &String::from_utf8_lossy(&value))?;
        }
        for (name, template) in self.scheme.query.iter().filter(is_due) {
            let value = self.filled(template, sent, moment);
            query::set(&mut sent.url, name, &String::from_utf8_lossy(&value), carried);
        }
        Ok(())
    }

    fn filled(&self, template: &str, sent: &Sent, moment: &Moment) -> Vec<u8> {
        let mut whole = Vec::new();
        for piece in pieces(template) {
            match piece {
                Piece::Text(text) => whole.extend(text.as_bytes()),
                Piece::Field("body") => whole.extend(&sent.body),
                Piece::Field(field) => whole.extend(self.field(field, sent, moment).as_bytes()),
            }
        }
        whole
    }

    fn field(&self, field: &str, sent: &Sent, moment: &Moment) -> String {
        let (url, since) = (&sent.url, moment.now.duration_since(UNIX_EPOCH).unwrap_or_default());
        let hash = |algorithm| digest::digest(algorithm, &sent.body);
        match field {
            "method" => sent.method.to_string(),
            "url" => url[..Position::AfterQuery].into(),
            "host" | "header:host" | "header:Host" => url[Position::BeforeHost..Position::AfterPort].into(),
            "path" => url.path().into(),
            "query" => url.query().unwrap_or_default().into(),
            "sorted_query" => normal_query(url),
            "path_and_query" => url[Position::BeforePath..Position::AfterQuery].into(),
            "time" => since.as_secs().to_string(),
            "time_ms" => since.as_millis().to_string(),
            "time_iso" => humantime::format_rfc3339_seconds(moment.now).to_string(),
            "time_http" => httpdate::fmt_http_date(moment.now),
            "nonce" => moment.nonce.clone(),
            "key_id" => self.key_id.clone(),
            "signature" => moment.signature.clone(),
            "body_sha256" => hex::encode(hash(&digest::SHA256)),
            "body_sha256_base64" => BASE64_STANDARD.encode(hash(&digest::SHA256)),
            "body_sha512" => hex::encode(hash(&digest::SHA512)),
            "body_sha512_base64" => BASE64_STANDARD.encode(hash(&digest::SHA512)),
            header => header_value(&sent.headers, header.trim_start_matches("header:"), |value| value.trim().into()),
        }
    }
}
