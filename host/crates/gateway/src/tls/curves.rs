//! What ring lacks and private authorities use: the curve P-521, and ECDSA with SHA-512.

use std::sync::{Arc, OnceLock};

use p521::{
    ecdsa::signature::{Signer as _, hazmat::PrehashVerifier},
    elliptic_curve::sec1::ToSec1Point,
    pkcs8::DecodePrivateKey,
};
use ring::{digest, rand::SecureRandom};
use rustls::{
    Error, NamedGroup, PeerMisbehaved, SignatureAlgorithm, SignatureScheme,
    crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup, WebPkiSupportedAlgorithms},
    pki_types::{
        AlgorithmIdentifier, InvalidSignature, PrivateKeyDer, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer,
        alg_id,
    },
    sign::{Signer, SigningKey, public_key_to_spki},
};

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

/// ring's algorithms, which are the `usual` ones, and then these.
pub fn signature_algorithms(usual: WebPkiSupportedAlgorithms) -> WebPkiSupportedAlgorithms {
    use {Curve::*, SignatureScheme as Scheme};
    // Under TLS 1.3 a scheme means only its first algorithm. Under 1.2 it names just the hash.
    static ADDED: [(Scheme, Ecdsa); 5] = [
        (Scheme::ECDSA_NISTP521_SHA512, Ecdsa(P521, &digest::SHA512, alg_id::ECDSA_SHA512)),
        (Scheme::ECDSA_NISTP521_SHA512, Ecdsa(P384, &digest::SHA512, alg_id::ECDSA_SHA512)),
        (Scheme::ECDSA_NISTP521_SHA512, Ecdsa(P256, &digest::SHA512, alg_id::ECDSA_SHA512)),
        (Scheme::ECDSA_NISTP384_SHA384, Ecdsa(P521, &digest::SHA384, alg_id::ECDSA_SHA384)),
        (Scheme::ECDSA_NISTP256_SHA256, Ecdsa(P521, &digest::SHA256, alg_id::ECDSA_SHA256)),
    ];
    static JOINED: OnceLock<WebPkiSupportedAlgorithms> = OnceLock::new();
    *JOINED.get_or_init(|| {
        let all = usual.all.iter().copied().chain(ADDED.iter().map(|(_, added)| added as Algorithm));
        let extend = |&(scheme, known): &(Scheme, &[Algorithm])| {
            let added = ADDED.iter().filter(|(its, _)| *its == scheme).map(|(_, added)| added as Algorithm);
            (scheme, &*Vec::from_iter(known.iter().copied().chain(added)).leak())
        };
        let mapping = usual.mapping.iter().chain(&[(Scheme::ECDSA_NISTP521_SHA512, &[] as &[_])]).map(extend);
        WebPkiSupportedAlgorithms { all: Vec::from_iter(all).leak(), mapping: Vec::from_iter(mapping).leak() }
    })
}

#[derive(Debug)]
enum Curve {
    P256,
    P384,
    P521,
}

#[derive(Debug)]
struct Ecdsa(Curve, &'static digest::Algorithm, AlgorithmIdentifier);

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(&self, key: &[u8], message: &[u8], signature: &[u8]) -> Result<(), InvalidSignature> {
        let hash = digest::digest(self.1, message);
        macro_rules! verify_on {
            ($curve:ident) => {
                $curve::ecdsa::VerifyingKey::from_sec1_bytes(key)
                    .and_then(|key| key.verify_prehash(hash.as_ref(), &$curve::ecdsa::Signature::from_der(signature)?))
            };
        }
        let verdict = match self.0 {
            Curve::P256 => verify_on!(p256),
            Curve::P384 => verify_on!(p384),
            Curve::P521 => verify_on!(p521),
        };
        verdict.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        match self.0 {
            Curve::P256 => alg_id::ECDSA_P256,
            Curve::P384 => alg_id::ECDSA_P384,
            Curve::P521 => alg_id::ECDSA_P521,
        }
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.2
    }
}

/// Under TLS 1.2, a server uses a P-521 certificate only if the client offers the curve for the key exchange too.
#[derive(Debug)]
pub struct Secp521r1;

impl SupportedKxGroup for Secp521r1 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let mut bytes = [0; 66];
        ring::rand::SystemRandom::new().fill(&mut bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        // Of all numbers of 521 bits, one in 2^260 is no key.
        bytes[0] &= 1;
        let secret = p521::SecretKey::from_slice(&bytes).map_err(|_| Error::FailedToGetRandomBytes)?;
        Ok(Box::new(Exchange { public: secret.public_key().to_sec1_point(false), secret }))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

struct Exchange {
    secret: p521::SecretKey,
    public: p521::Sec1Point,
}

impl ActiveKeyExchange for Exchange {
    fn complete(self: Box<Self>, peer: &[u8]) -> Result<SharedSecret, Error> {
        let peer = p521::PublicKey::from_sec1_bytes(peer).map_err(|_| PeerMisbehaved::InvalidKeyShare)?;
        let shared = p521::ecdh::diffie_hellman(self.secret.to_nonzero_scalar(), peer.as_affine());
        Ok(shared.raw_secret_bytes()[..].into())
    }

    fn pub_key(&self) -> &[u8] {
        self.public.as_bytes()
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
}

/// A client's key.
#[derive(Clone, Debug)]
pub struct P521Key(p521::ecdsa::SigningKey);

impl P521Key {
    pub fn parse(der: &PrivateKeyDer<'_>) -> Option<Arc<dyn SigningKey>> {
        let der = der.secret_der();
        let key = p521::SecretKey::from_pkcs8_der(der).ok().or_else(|| p521::SecretKey::from_sec1_der(der).ok())?;
        Some(Arc::new(P521Key(key.into())))
    }
}

impl SigningKey for P521Key {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        offered.contains(&self.scheme()).then(|| Box::new(self.clone()) as _)
    }

    fn public_key(&self) -> Option<SubjectPublicKeyInfoDer<'_>> {
        Some(public_key_to_spki(&alg_id::ECDSA_P521, self.0.verifying_key().to_sec1_point(false)))
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        SignatureAlgorithm::ECDSA
    }
}

impl Signer for P521Key {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let signature: p521::ecdsa::Signature =
            self.0.try_sign(message).map_err(|cause| Error::General(cause.to_string()))?;
        Ok(signature.to_der().as_bytes().to_vec())
    }

    fn scheme(&self) -> SignatureScheme {
        SignatureScheme::ECDSA_NISTP521_SHA512
    }
}
