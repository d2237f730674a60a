//! Certificates and keys as users write them.

use rustls_pki_types::{CertificateDer, pem::PemObject};

/// PEM as it comes out of `file()` or an indented heredoc.
pub fn tidy(pem: &str) -> String {
    pem.trim_start_matches('\u{feff}').lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

pub fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(tidy(pem).as_bytes()).collect();
    let found = found.ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| "no PEM certificate was found; give the certificate's text, as with file(\"ca.pem\")".into())
}
