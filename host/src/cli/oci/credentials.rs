//! The credentials that `docker login` stored.

use std::{env, io, path::PathBuf};

use docker_credential::{CredentialRetrievalError as Fault, DockerCredential};
use oci_client::secrets::RegistryAuth;
use tfwasm_call::text;

use super::Reference;

/// Docker's key for Docker Hub.
const HUB: &str = "https://index.docker.io/v1/";

/// The user name with which Azure's registry, the one that issues identity tokens, takes one as a password.
const TOKEN_USER: &str = "00000000-0000-0000-0000-000000000000";

/// The login for a registry, or why there is none and how to get one. That matters only if the registry asks.
pub fn stored(reference: &Reference) -> Result<RegistryAuth, String> {
    let registry = reference.image.registry();
    if !reference.secure && !reference.is_loopback() {
        return Err("a password is never sent over plain HTTP. Serve the registry over HTTPS".into());
    }
    let none = || format!("none is stored. Run `docker login {registry}`");
    let listed = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let file = listed.or_else(|| Some(dirs::home_dir()?.join(".docker"))).ok_or_else(none)?.join("config.json");
    let unusable = |cause: &dyn std::fmt::Display| format!("{} gave none ({cause}). Correct that file", file.display());
    let json = match text::read(&file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Err(none()),
        read => read.map_err(|cause| unusable(&cause))?,
    };
    let server = if registry == "docker.io" { HUB } else { registry };
    match docker_credential::get_credential_from_reader(json.as_bytes(), server) {
        Ok(DockerCredential::UsernamePassword(user, password)) => Ok(RegistryAuth::Basic(user, password)),
        Ok(DockerCredential::IdentityToken(token)) => Ok(RegistryAuth::Basic(TOKEN_USER.into(), token)),
        Err(Fault::NoCredentialConfigured) => Err(none()),
        Err(Fault::HelperFailure { helper, .. }) => Err(format!("{helper} gave none. Run `docker login {registry}`")),
        Err(cause) => Err(unusable(&cause)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_password_crosses_a_network_in_the_clear() {
        let refusal = super::stored(&"http://registry.test/a:1".parse().unwrap()).unwrap_err();
        assert!(refusal.contains("never sent over plain HTTP"), "{refusal}");
    }
}
