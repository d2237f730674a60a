//! TLS failures in words. rustls shows most of them as Rust values.

use std::fmt::Debug;

use rustls::{AlertDescription as Alert, CertificateError, Error};

const CLIENT_REJECTIONS: [Alert; 8] = [
    Alert::CertificateRequired,
    Alert::BadCertificate,
    Alert::UnknownCA,
    Alert::CertificateExpired,
    Alert::CertificateRevoked,
    Alert::CertificateUnknown,
    Alert::UnsupportedCertificate,
    Alert::DecryptError,
];

/// The alert with which a server turned down the client's certificate. Under TLS 1.3 that comes after the
/// handshake seemed to end, and HTTP/2 keeps only its text.
pub fn client_rejection(text: &str) -> Option<Error> {
    CLIENT_REJECTIONS.into_iter().map(Error::AlertReceived).find(|alert| text.contains(&alert.to_string()))
}

pub fn explain(error: &Error) -> String {
    match error {
        Error::InvalidCertificate(fault) => format!("invalid peer certificate: {}", certificate_fault(fault)),
        Error::AlertReceived(alert) => format!("the server ended the TLS handshake ({})", words(alert)),
        Error::InvalidMessage(_) | Error::InappropriateMessage { .. } | Error::InappropriateHandshakeMessage { .. } => {
            "the server's answer is not valid TLS. If it speaks plain HTTP, its URL must start with http://".into()
        }
        Error::PeerIncompatible(why) => format!("the server lacks what TLS 1.2 or 1.3 needs here ({})", words(why)),
        Error::PeerMisbehaved(why) => format!("the server broke the rules of TLS ({})", words(why)),
        other => other.to_string(),
    }
}

fn certificate_fault(fault: &CertificateError) -> String {
    use CertificateError::*;
    const PRIVATE: &str = "If the server has a private authority, give it as ca_cert in the http block";
    match fault {
        UnknownIssuer | BadSignature => format!("no trusted authority has signed it. {PRIVATE}"),
        UnsupportedSignatureAlgorithmContext { .. } | UnsupportedSignatureAlgorithmForPublicKeyContext { .. } => {
            "it is signed in a way that is unsafe or not supported, such as with SHA-1. Have it issued again with SHA-256".into()
        }
        NotValidForNameContext { expected, presented } => {
            // Each comes as `DnsName("a.test")` or `IpAddress(192.0.2.1)`.
            let names: Vec<_> = presented.iter().filter_map(|name| name.split(['(', ')']).nth(1)).collect();
            let names = if names.is_empty() { "no subjectAltName".into() } else { names.join(", ").replace('"', "") };
            format!("it is not valid for {}; it has {names}", expected.to_str())
        }
        ExpiredContext { .. } | NotValidYetContext { .. } | InvalidPurposeContext { .. } => fault.to_string(),
        Other(cause) => match &*cause.0.to_string() {
            "CaUsedAsEndEntity" => format!("it is an authority's own. {PRIVATE}"),
            "UnsupportedCertVersion" => "it is older than X.509 v3. Have it issued again with a subjectAltName".into(),
            // The system's verifier has sentences of its own.
            sentence if sentence.contains(' ') && !sentence.contains('{') => format!("{sentence}. {PRIVATE}"),
            _ => format!("{}. {PRIVATE}", words(&cause.0)),
        },
        _ => words(fault),
    }
}

/// A variant's name, as "unknown ca" for `UnknownCA`.
fn words(value: &impl Debug) -> String {
    let (mut words, mut is_in_word) = (String::new(), false);
    for letter in format!("{value:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && is_in_word {
            words.push(' ');
        }
        is_in_word = !letter.is_ascii_uppercase();
        words.push(letter.to_ascii_lowercase());
    }
    words
}
