//! Plugins in OCI registries, for `push` and `add`.

mod artifact;
mod credentials;
mod registry;

use std::{fmt, net::IpAddr, str::FromStr};

pub use registry::Registry;

/// `HOST/REPOSITORY:TAG` or `HOST/REPOSITORY@DIGEST`, and how to reach the host.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    image: oci_client::Reference,
    secure: bool,
}

impl Reference {
    pub fn has_digest(&self) -> bool {
        self.image.digest().is_some()
    }

    fn is_loopback(&self) -> bool {
        let registry = self.image.registry();
        let host = registry.rsplit_once(':').map_or(registry, |(host, _)| host);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let advice = "Write HOST/REPOSITORY:TAG, such as registry.example.com/acme/inventory:1.0.0";
        let (scheme, rest) = text.split_once("://").unwrap_or(("oci", text));
        // Docker would take a mistyped file name to Docker Hub, where anyone may own it.
        let host = rest.split_once('/').map(|(host, _)| host).filter(|host| !host.starts_with('.'));
        if !host.is_some_and(|host| host.contains(['.', ':']) || host == "localhost") {
            return Err(format!("it names no registry. {advice}"));
        }
        let image = rest.parse().map_err(|cause| format!("{cause}. {advice}"))?;
        let mut reference = Reference { image, secure: true };
        reference.secure = match scheme {
            "oci" => !reference.is_loopback(),
            "https" => true,
            "http" => false,
            _ => return Err(format!("{scheme}:// does not lead to a registry. {advice}")),
        };
        Ok(reference)
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = match (self.secure, self.is_loopback()) {
            (true, true) => "https://",
            (false, false) => "http://",
            _ => "",
        };
        write!(out, "{scheme}{}", self.image.whole())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_plain_http_unasked() {
        for (text, secure, written) in [
            ("registry.test/a/b:1", true, "registry.test/a/b:1"),
            ("oci://registry.test/a", true, "registry.test/a:latest"),
            ("localhost.test/a:1", true, "localhost.test/a:1"),
            ("localhost:5000/a:1", false, "localhost:5000/a:1"),
            ("https://127.0.0.1:5000/a:1", true, "https://127.0.0.1:5000/a:1"),
            ("http://registry.test/a:1", false, "http://registry.test/a:1"),
        ] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!((reference.secure, &*reference.to_string()), (secure, written));
        }
    }

    #[test]
    fn a_reference_names_its_registry() {
        for text in ["hello", "acme/hello:1", "./hello", "../a/b", "/a/b", "registry.test/A", "ftp://a.test/b"] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
    }
}
