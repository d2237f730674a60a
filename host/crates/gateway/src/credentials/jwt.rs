//! Signed assertions, as in RFC 7523.

use std::time::UNIX_EPOCH;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use rustls::{
    SignatureScheme::{self, ECDSA_NISTP256_SHA256, ECDSA_NISTP384_SHA384, ED25519, RSA_PKCS1_SHA256},
    crypto::ring::sign::any_supported_type,
    pki_types::{PrivateKeyDer, pem::PemObject},
    sign::Signer,
};
use serde_json::{Value as Json, json};
use tfwasm_grants::{auth::OAuth2, pem};

use super::hmac::nonce;

const LIFETIME_SECONDS: u64 = 300;

/// Each with its name, and for a curve, the length of each half of a signature.
const ALGORITHMS: [(SignatureScheme, &str, Option<usize>); 4] = [
    (RSA_PKCS1_SHA256, "RS256", None),
    (ECDSA_NISTP256_SHA256, "ES256", Some(32)),
    (ECDSA_NISTP384_SHA384, "ES384", Some(48)),
    (ED25519, "EdDSA", None),
];

pub struct Key {
    signer: Box<dyn Signer>,
    algorithm: &'static str,
    half: Option<usize>,
}

impl Key {
    pub fn new(text: &str) -> Result<Key, String> {
        let der = PrivateKeyDer::from_pem_slice(pem::tidy(text).as_bytes()).ok();
        let key = der.and_then(|der| any_supported_type(&der).ok());
        let usable =
            |(scheme, algorithm, half)| Some(Key { signer: key.as_ref()?.choose_scheme(&[scheme])?, algorithm, half });
        ALGORITHMS.into_iter().find_map(usable).ok_or_else(|| {
            "the private_key cannot be used. Give the text of an unencrypted PEM key, as with file(\"key.pem\"): RSA of \
             2048 to 4096 bits, P-256, P-384 or Ed25519"
                .into()
        })
    }

    pub fn assertion(&self, settings: &OAuth2) -> Result<String, String> {
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut claims = json!({"aud": settings.token_url, "iat": now, "exp": now + LIFETIME_SECONDS, "jti": nonce()?});
        let client = settings.client_id.iter().flat_map(|id| [("iss", id), ("sub", id)]);
        let written = settings.claims.iter().flatten().map(|(name, value)| (&**name, value));
        client.chain(written).for_each(|(name, value)| claims[name] = Json::from(&**value));
        let mut header = json!({"typ": "JWT"});
        settings.jwt_header.iter().flatten().for_each(|(name, value)| header[name] = Json::from(&**value));
        header["alg"] = self.algorithm.into();

        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = self.signer.sign(signed.as_bytes()).ok().and_then(|signature| match self.half {
            Some(half) => side_by_side(&signature, half),
            None => Some(signature),
        });
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature.ok_or("the private_key failed to sign")?)))
    }
}

/// TLS wraps a curve's two numbers in DER, where a JWT pads each to one length.
fn side_by_side(der: &[u8], half: usize) -> Option<Vec<u8>> {
    let (mut rest, mut joined) = (der.get(2..)?, Vec::new());
    while let [0x02, length, after @ ..] = rest {
        let (number, next) = after.split_at_checked(usize::from(*length))?;
        let number = &number[number.len().saturating_sub(half)..];
        joined.resize(joined.len() + half - number.len(), 0);
        joined.extend(number);
        rest = next;
    }
    (joined.len() == 2 * half).then_some(joined)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_short_number_is_padded_and_a_sign_byte_is_dropped() {
        let der = [0x30, 8, 0x02, 1, 7, 0x02, 3, 0, 0x80, 9];
        assert_eq!(super::side_by_side(&der, 2), Some(vec![0, 7, 0x80, 9]));
    }
}
