//! AutoMTLS: each side makes a certificate for this one run, and trusts the other's alone.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, Error, ServerConfig, SignatureScheme,
    client::danger::HandshakeSignatureValid,
    crypto::{
        self, CryptoProvider, WebPkiSupportedAlgorithms,
        ring::kx_group::{SECP256R1, X25519},
    },
    pki_types::{CertificateDer, PrivateKeyDer, UnixTime, pem::PemObject},
    server::danger::{ClientCertVerified, ClientCertVerifier},
    sign::{CertifiedKey, SingleCertAndKey},
};
use tokio_rustls::TlsAcceptor;

use super::connection::Duplex;

pub struct Server {
    provider: Arc<CryptoProvider>,
    own: Arc<SingleCertAndKey>,
    client: Arc<Pinned>,
    /// For the handshake line, where Terraform rejects padding.
    pub certificate: String,
}

/// Who is at the other end of a connection, by the system's word.
#[derive(Clone, Copy)]
pub enum Peer {
    /// The process that started this one, and so chose the certificate to trust. Having it prove that with its P-521
    /// key would add over 2 ms to each launch.
    #[cfg(unix)]
    Parent,
    Unknown,
}

impl Server {
    pub fn new(client_pem: &str) -> anyhow::Result<Server> {
        // Given P-384, rustls would pick it, for 2 ms and a second hello on each launch. FIPS builds need P-256.
        let provider =
            Arc::new(CryptoProvider { kx_groups: vec![X25519, SECP256R1], ..tfwasm_gateway::crypto_provider() });
        let client = CertificateDer::from_pem_slice(client_pem.as_bytes())?;
        let client = Arc::new(Pinned { client, algorithms: provider.signature_verification_algorithms });
        // The usual P-384 key would add 1.5 ms to each launch.
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519)?;
        let own = rcgen::CertificateParams::new(["localhost".to_owned()])?.self_signed(&key)?;
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let certificate = BASE64_STANDARD_NO_PAD.encode(own.der());
        let own = Arc::new(CertifiedKey::from_der(vec![own.der().clone()], key, &provider)?.into());
        Ok(Server { provider, own, client, certificate })
    }

    pub async fn accept(&self, stream: Box<dyn Duplex>, peer: Peer) -> anyhow::Result<Box<dyn Duplex>> {
        let builder = ServerConfig::builder_with_provider(self.provider.clone());
        let builder = builder.with_protocol_versions(&[&rustls::version::TLS13])?;
        let builder = match peer {
            #[cfg(unix)]
            Peer::Parent => builder.with_no_client_auth(),
            Peer::Unknown => builder.with_client_cert_verifier(self.client.clone()),
        };
        let mut config = builder.with_cert_resolver(self.own.clone());
        config.alpn_protocols = vec![b"h2".to_vec()];
        config.send_tls13_tickets = 0;
        Ok(Box::new(TlsAcceptor::from(Arc::new(config)).accept(stream).await?))
    }
}

/// Terraform's certificate is marked as an authority, which ordinary verifiers refuse as a leaf.
#[derive(Debug)]
struct Pinned {
    client: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        (*leaf == self.client).then(ClientCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        Err(Error::General("only TLS 1.3 is served".into()))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
