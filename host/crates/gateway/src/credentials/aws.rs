//! AWS Signature Version 4.

use std::time::SystemTime;

use percent_encoding::{percent_decode_str, percent_encode};
use ring::{digest, hmac};
use tfwasm_call::Secrets;
use tfwasm_grants::{Network, auth::Aws};
use url::{Position, Url};

use super::{Carried, ESCAPED, escaped, hmac::header_value, set_secret};
use crate::wire::Sent;

/// These sign a path as it is sent. Every other service escapes it again.
const OBJECT_STORES: [&str; 4] = ["s3", "s3express", "s3-object-lambda", "s3-outposts"];

pub struct Signer {
    region: String,
    service: String,
    key_id: String,
    secret: String,
    session_token: Option<String>,
    kind: String,
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(digest::digest(&digest::SHA256, bytes))
}

/// Escapes exactly what AWS does, however the plugin escaped it.
fn normal(part: &str) -> String {
    percent_encode(&percent_decode_str(part).collect::<Vec<_>>(), ESCAPED).to_string()
}

/// Sorted, with `%20` for a `+`, which servers read in two ways.
pub fn normal_query(url: &Url) -> String {
    let pairs = url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    let pair = |pair: &str| {
        <[_; 2]>::from(pair.split_once('=').unwrap_or((pair, ""))).map(|part| normal(&part.replace('+', " ")))
    };
    let mut pairs: Vec<_> = pairs.map(pair).collect();
    pairs.sort();
    pairs.iter().map(|pair| pair.join("=")).collect::<Vec<_>>().join("&")
}

impl Signer {
    pub fn new(aws: &Aws, network: &Network, secrets: &Secrets) -> Result<Signer, String> {
        let needed = |given: &Option<String>, name: &str| {
            let given = given.as_deref().map(str::trim).filter(|text| !text.is_empty());
            given.map(str::to_owned).ok_or_else(|| {
                format!("the aws block has no {name}. Write it there, or set AWS_{}", name.to_uppercase())
            })
        };
        aws.secret_access_key.iter().for_each(|secret| secrets.hold(secret));
        aws.session_token.iter().for_each(|token| secrets.hold_token(token));
        let (region, service) = (needed(&aws.region, "region")?, aws.service.clone());
        Ok(Signer {
            key_id: needed(&aws.access_key_id, "access_key_id")?,
            secret: needed(&aws.secret_access_key, "secret_access_key")?,
            session_token: needed(&aws.session_token, "session_token").ok(),
            kind: format!(
                "an AWS signature for {service} in {region}, by the key{}",
                match network.source_of("_KEY_ID") {
                    source if source.is_empty() => " in the aws block".into(),
                    source => source,
                }
            ),
            region,
            service,
        })
    }

    pub fn sign(&self, sent: &mut Sent, now: SystemTime, carried: &mut Carried) -> Result<(), String> {
        // What is sent is what is signed, so no server can read it another way.
        if OBJECT_STORES.contains(&&*self.service) {
            sent.url.set_path(&sent.url.path().split('/').map(normal).collect::<Vec<_>>().join("/"));
        }
        sent.url.set_query(Some(&*normal_query(&sent.url)).filter(|query| !query.is_empty()));
        let time = humantime::format_rfc3339_seconds(now).to_string().replace(['-', ':'], "");
        set_secret(&mut sent.headers, "x-amz-date", &time)?;
        let body_hash = sha256(&sent.body);
        set_secret(&mut sent.headers, "x-amz-content-sha256", &body_hash)?;
        self.session_token.iter().try_for_each(|token| set_secret(&mut sent.headers, "x-amz-security-token", token))?;
        let authorization = self.authorization(sent, &time, &body_hash);
        carried.kinds.push(self.kind.clone());
        set_secret(&mut sent.headers, "authorization", &authorization)
    }

    fn authorization(&self, sent: &Sent, time: &str, body_hash: &str) -> String {
        // A proxy may change the others.
        let is_signed =
            |name: &&str| name.starts_with("x-amz") || ["content-md5", "content-type", "range"].contains(name);
        let squeezed = |value: &str| value.split_whitespace().collect::<Vec<_>>().join(" ");
        let names = sent.headers.keys().map(|name| name.as_str()).filter(is_signed);
        let mut headers: Vec<_> = names.map(|name| (name, header_value(&sent.headers, name, squeezed))).collect();
        headers.push(("host", sent.url[Position::BeforeHost..Position::AfterPort].to_owned()));
        headers.sort();
        let names = headers.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(";");
        let lines: String = headers.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();

        let mut path = sent.url.path().to_owned();
        if !OBJECT_STORES.contains(&&*self.service) {
            let last = path.split('/').count() - 1;
            let segments =
                path.split('/').enumerate().filter(|(index, part)| !part.is_empty() || [0, last].contains(index));
            path = segments.map(|(_, part)| escaped(part)).collect::<Vec<_>>().join("/");
        }
        let query = sent.url.query().unwrap_or_default();
        let request = [sent.method.as_str(), &path, query, &lines, &names, body_hash].join("\n");

        let scope = [&time[..8], &self.region, &self.service, "aws4_request"];
        let signed = ["AWS4-HMAC-SHA256", time, &scope.join("/"), &sha256(request.as_bytes())].join("\n");
        let mac = |key: Vec<u8>, text: &str| {
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
        };
        let key = scope.into_iter().fold(format!("AWS4{}", self.secret).into_bytes(), mac);
        let (key_id, scope, signature) = (&self.key_id, scope.join("/"), hex::encode(mac(key, &signed)));
        format!("AWS4-HMAC-SHA256 Credential={key_id}/{scope}, SignedHeaders={names}, Signature={signature}")
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    /// MinIO checks only S3's way with paths. This signature is botocore's for the same request.
    #[test]
    fn other_services_sign_a_path_that_is_tidied_and_escaped_again() {
        let signer = Signer {
            region: "eu-north-1".into(),
            service: "execute-api".into(),
            key_id: "id".into(),
            secret: "secret".into(),
            session_token: Some("session".into()),
            kind: String::new(),
        };
        let mut sent = Sent {
            method: http::Method::POST,
            url: "https://api.example.test:8443/a b//c+d/?b=2&a=x+y&a".parse().unwrap(),
            headers: Default::default(),
            body: "{}".into(),
            reach: tfwasm_grants::Reach::Named,
            trusted: true,
            is_glance: false,
            origin_has_answered: false,
        };
        set_secret(&mut sent.headers, "Content-Type", "application/json").unwrap();
        signer.sign(&mut sent, UNIX_EPOCH + Duration::from_secs(1_000_000_000), &mut Carried::default()).unwrap();
        let (_, signature) = sent.headers["authorization"].to_str().unwrap().rsplit_once('=').unwrap();
        assert_eq!(signature, "43bf3e7a30c17159edae38ac8b0bb35955a59cdd8663141c4de0ef41fec14749");
    }
}
