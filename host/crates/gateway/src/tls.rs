//! TLS for outbound requests.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        ResolvesClientCert, WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::{self, CryptoProvider},
    pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject},
    sign::CertifiedKey,
};
use tfwasm_grants::pem::{certificates, tidy};

/// The cryptography for all TLS. rustls prefers aws-lc for its post-quantum key exchange, but that
/// takes 38 ms to start, and Terraform starts the provider three times for one plan.
#[allow(deprecated)]
pub fn crypto_provider() -> CryptoProvider {
    use crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
    // The usual first choice, P-384, takes over half a millisecond in ring.
    CryptoProvider { kx_groups: vec![X25519, SECP256R1, SECP384R1], ..crypto::ring::default_provider() }
}

/// `identity` is a client certificate and its key. `asked` is set when a server asks for one.
pub fn config(
    ca_cert: Option<&str>,
    identity: Option<(&str, &str)>,
    asked: Arc<AtomicBool>,
) -> Result<ClientConfig, String> {
    let provider = Arc::new(crypto_provider());
    let verifier = Verifier::new(ca_cert, provider.clone()).map_err(|cause| format!("ca_cert: {cause}"))?;
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder =
        builder.map_err(|cause| cause.to_string())?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match identity {
        None => builder.with_no_client_auth(),
        Some((certificate, key)) => {
            let chain = certificates(certificate).map_err(|cause| format!("client_cert: {cause}"))?;
            let key = PrivateKeyDer::from_pem_slice(tidy(key).as_bytes());
            let key = key.map_err(
                |_| "client_key: no unencrypted PEM key was found; give the key's text, as with file(\"key.pem\")",
            )?;
            builder
                .with_client_auth_cert(chain, key)
                .map_err(|cause| format!("client_cert and client_key cannot be used: {cause}"))?
        }
    };
    config.client_auth_cert_resolver = Arc::new(Identity { certificates: config.client_auth_cert_resolver, asked });
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// Notes that a server asked for a certificate. One that then turns the client away often seems just to hang up.
#[derive(Debug)]
struct Identity {
    certificates: Arc<dyn ResolvesClientCert>,
    asked: Arc<AtomicBool>,
}

impl ResolvesClientCert for Identity {
    fn resolve(&self, issuers: &[&[u8]], schemes: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.asked.store(true, Ordering::Relaxed);
        self.certificates.resolve(issuers, schemes)
    }

    fn has_certs(&self) -> bool {
        self.certificates.has_certs()
    }
}

/// Whether an error says that the server turned down the client's certificate. Under TLS 1.3 that comes
/// after the handshake seemed to end, and HTTP/2 keeps only its text.
pub fn rejects_client(error: &str) -> bool {
    use rustls::AlertDescription as Alert;
    let alerts = [
        Alert::CertificateRequired,
        Alert::BadCertificate,
        Alert::UnknownCA,
        Alert::CertificateExpired,
        Alert::CertificateRevoked,
        Alert::CertificateUnknown,
        Alert::UnsupportedCertificate,
        Alert::DecryptError,
    ];
    alerts.into_iter().any(|alert| error.contains(&Error::AlertReceived(alert).to_string()))
}

/// Trusts the user's authorities, then the system's. Loading those takes longer than most plans
/// spend in the provider, so it waits until a certificate needs them.
#[derive(Debug)]
struct Verifier {
    provider: Arc<CryptoProvider>,
    own: Option<Arc<WebPkiServerVerifier>>,
    /// The certificates of `ca_cert`, one of which may be a server's own self-signed one.
    listed: Vec<CertificateDer<'static>>,
}

impl Verifier {
    fn new(ca_cert: Option<&str>, provider: Arc<CryptoProvider>) -> Result<Self, String> {
        let Some(pem) = ca_cert else { return Ok(Verifier { provider, own: None, listed: Vec::new() }) };
        let (listed, mut roots) = (certificates(pem)?, RootCertStore::empty());
        listed.iter().try_for_each(|root| roots.add(root.clone())).map_err(|cause| cause.to_string())?;
        let own = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        Ok(Verifier { provider, own: Some(own.map_err(|cause| cause.to_string())?), listed })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        static SYSTEM: OnceLock<Result<rustls_platform_verifier::Verifier, Error>> = OnceLock::new();
        use rustls::CertificateError::{BadSignature, Other, UnknownIssuer};
        match self.own.as_ref().map(|own| own.verify_server_cert(leaf, chain, name, ocsp, now)) {
            // `openssl req -x509` marks a self-signed certificate as an authority, which webpki refuses as
            // a leaf once it has checked the dates. The user trusts these very bytes.
            Some(Err(Error::InvalidCertificate(Other(_)))) if self.listed.contains(leaf) => {
                rustls::client::verify_server_name(&leaf.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            // A signature is bad also when an authority of the system's has the name of one of the user's.
            None | Some(Err(Error::InvalidCertificate(UnknownIssuer | BadSignature))) => {
                let system = SYSTEM.get_or_init(|| rustls_platform_verifier::Verifier::new(self.provider.clone()));
                system.as_ref().map_err(Error::clone)?.verify_server_cert(leaf, chain, name, ocsp, now)
            }
            Some(verdict) => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, cert, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, cert, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
