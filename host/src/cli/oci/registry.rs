//! Transfers to and from one repository.

use std::time::Duration;

use anyhow::{anyhow, ensure};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::HeaderValue;
use indicatif::ProgressBar;
use oci_client::{
    Client, RegistryOperation,
    client::{ClientConfig, ClientProtocol},
    errors::{OciDistributionError as Fault, OciErrorCode as Code},
    manifest::OCI_IMAGE_MEDIA_TYPE,
    secrets::RegistryAuth,
};
use tfwasm::catalog::MAX_PLUGIN_BYTES;
use tfwasm_call::text::{printable, shortened};
use tfwasm_gateway::crypto_provider;
use tfwasm_model::Manifest;
use tfwasm_runtime::Source;

use super::{Reference, artifact, credentials};
use crate::progress;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const STALL_TIMEOUT: Duration = Duration::from_secs(60);

/// The reply to an upload comes only after all of it.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(30 * 60);

const PROGRESS_STEP: usize = 64 << 10;

pub struct Registry {
    client: Client,
    reference: Reference,
    login: Result<RegistryAuth, String>,
}

impl Registry {
    pub async fn for_pulling(reference: &Reference) -> anyhow::Result<Registry> {
        Registry::connect(reference, RegistryOperation::Pull, STALL_TIMEOUT).await
    }

    pub async fn for_pushing(reference: &Reference) -> anyhow::Result<Registry> {
        Registry::connect(reference, RegistryOperation::Push, UPLOAD_TIMEOUT).await
    }

    async fn connect(reference: &Reference, purpose: RegistryOperation, timeout: Duration) -> anyhow::Result<Registry> {
        // An error means that it is installed already.
        let _ = crypto_provider().install_default();
        let client = Client::try_from(ClientConfig {
            protocol: if reference.secure { ClientProtocol::Https } else { ClientProtocol::Http },
            use_monolithic_push: true,
            connect_timeout: Some(CONNECT_TIMEOUT),
            read_timeout: Some(timeout),
            user_agent: concat!("tfwasm/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        })?;
        let registry = Registry { client, reference: reference.clone(), login: credentials::stored(reference) };
        let greeted = registry.client.auth(&reference.image, registry.auth(), purpose).await;
        greeted.map_err(|fault| registry.explain(fault))?;
        Ok(registry)
    }

    fn auth(&self) -> &RegistryAuth {
        self.login.as_ref().unwrap_or(&RegistryAuth::Anonymous)
    }

    /// The digest of the file that the reference names now.
    pub async fn resolve(&self) -> anyhow::Result<String> {
        let pulled = self.client.pull_manifest(&self.reference.image, self.auth()).await;
        Ok(artifact::layer(pulled.map_err(|fault| self.explain(fault))?.0)?.digest)
    }

    /// The file with this digest, wherever the tag points. The client checks the bytes as they end.
    pub async fn download(&self, digest: &str) -> anyhow::Result<Vec<u8>> {
        let is_sha256 = |text: &str| hex::decode_to_slice(text, &mut [0; 32]).is_ok();
        ensure!(digest.strip_prefix("sha256:").is_some_and(is_sha256), "{digest:?} is not a SHA-256 digest");
        let blob = self.client.pull_blob_stream(&self.reference.image, digest).await;
        let mut blob = blob.map_err(|fault| self.explain(fault))?;
        let announced = blob.content_length.unwrap_or(0);
        let (progress, mut bytes) = (progress::transfer("Downloading", announced), Vec::new());
        loop {
            let size = announced.max(bytes.len() as u64);
            ensure!(size <= MAX_PLUGIN_BYTES, "it is larger than a plugin's limit of {} MiB", MAX_PLUGIN_BYTES >> 20);
            let Some(chunk) = blob.stream.next().await else { return Ok(bytes) };
            let broken = |cause| anyhow!("the download is incomplete or damaged ({cause}). Try again");
            bytes.extend_from_slice(&chunk.map_err(broken)?);
            progress.set_position(bytes.len() as u64);
        }
    }

    /// The tag moves last, so it never names a part of an artifact.
    pub async fn upload(&self, plugin: &Manifest, component: &Source) -> anyhow::Result<()> {
        let configuration = artifact::configuration(component)?;
        let manifest = artifact::manifest(plugin, &configuration, component);
        let upload = async {
            // The small blob goes first, to meet any refusal early.
            self.upload_blob(&configuration, ProgressBar::hidden()).await?;
            self.upload_blob(component, progress::transfer("Uploading", component.bytes.len() as u64)).await?;
            let kind = HeaderValue::from_static(OCI_IMAGE_MEDIA_TYPE);
            self.client.push_manifest_raw(&self.reference.image, manifest, kind).await
        };
        upload.await.map(drop).map_err(|fault| self.explain(fault))
    }

    async fn upload_blob(&self, blob: &Source, progress: ProgressBar) -> Result<String, Fault> {
        let chunks: Vec<_> = blob.bytes.chunks(PROGRESS_STEP).map(Bytes::copy_from_slice).collect();
        let body = stream::iter(chunks).inspect(move |chunk| progress.inc(chunk.len() as u64)).map(Ok);
        self.client.push_blob_stream(&self.reference.image, body, &blob.digest, Some(blob.bytes.len() as u64)).await
    }

    fn explain(&self, fault: Fault) -> anyhow::Error {
        let host = self.reference.image.registry();
        let says = |codes: &[Code]| match &fault {
            Fault::RegistryError { envelope, .. } => envelope.errors.iter().any(|error| codes.contains(&error.code)),
            _ => false,
        };
        let is_refusal = says(&[Code::Unauthorized, Code::Denied])
            || matches!(
                fault,
                Fault::UnauthorizedError { .. }
                    | Fault::AuthenticationFailure(_)
                    | Fault::ServerError { code: 401 | 403, .. }
            );
        if is_refusal {
            return match &self.login {
                Ok(_) => anyhow!(
                    "the registry refused the stored login. Check the repository's name and your rights to it, or \
                     run `docker login {host}` again"
                ),
                Err(reason) => anyhow!("the registry wants a login, but {reason}"),
            };
        }
        if says(&[Code::BlobUnknown, Code::ManifestUnknown, Code::NameUnknown, Code::NotFound]) {
            return anyhow!("the registry does not have it. Check the name and the tag, or push it again");
        }
        let remedy = match fault {
            Fault::RequestError(_) if self.reference.secure => {
                "Check the host and the network. SSL_CERT_FILE names a private CA, and http:// a registry without TLS"
            }
            _ => "Check that it is a working registry. Start the reference with https:// if it uses TLS on loopback",
        };
        anyhow!("{}. {remedy}", printable(&shortened(format!("{:#}", anyhow!(fault)), 500)))
    }
}
