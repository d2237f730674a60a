//! TLS for outbound requests.

mod curves;
mod errors;

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

pub use errors::{client_rejection, explain};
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
    let usual = crypto::ring::default_provider();
    // The usual first choice, P-384, takes over half a millisecond in ring.
    CryptoProvider {
        kx_groups: vec![X25519, SECP256R1, SECP384R1, &curves::Secp521r1],
        signature_verification_algorithms: curves::signature_algorithms(usual.signature_verification_algorithms),
        ..usual
    }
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
    let certificate = identity.map(|(certificate, key)| certified_key(certificate, key)).transpose()?;
    let mut config = builder.with_client_cert_resolver(Arc::new(Identity { certificate, asked }));
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

fn certified_key(certificate: &str, key: &str) -> Result<Arc<CertifiedKey>, String> {
    let chain = certificates(certificate).map_err(|cause| format!("client_cert: {cause}"))?;
    let der = PrivateKeyDer::from_pem_slice(tidy(key).as_bytes())
        .map_err(|_| "client_key: no unencrypted PEM key was found; give the key's text, as with file(\"key.pem\")")?;
    let key = crypto::ring::sign::any_supported_type(&der).ok().or_else(|| curves::P521Key::parse(&der));
    let key = key.ok_or("client_key must be RSA of 2048 to 4096 bits, ECDSA on P-256, P-384 or P-521, or Ed25519")?;
    // rustls would parse the certificate for this, and refuse X.509 v1. That is for the server to judge.
    if key.public_key().is_some_and(|public| memchr::memmem::find(&chain[0], &public).is_none()) {
        return Err("client_key is not the key of the first certificate in client_cert".into());
    }
    Ok(Arc::new(CertifiedKey::new(chain, key)))
}

/// Notes that a server asked for a certificate. One that then turns the client away often seems just to hang up.
#[derive(Debug)]
struct Identity {
    certificate: Option<Arc<CertifiedKey>>,
    asked: Arc<AtomicBool>,
}

impl ResolvesClientCert for Identity {
    fn resolve(&self, _: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.asked.store(true, Ordering::Relaxed);
        self.certificate.clone()
    }

    fn has_certs(&self) -> bool {
        self.certificate.is_some()
    }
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
        listed
            .iter()
            .try_for_each(|root| roots.add(root.clone()))
            .map_err(|_| "a certificate is damaged; copy it again")?;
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
