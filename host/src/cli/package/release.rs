//! The assets of a GitHub release, as the public registries expect them.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Context, anyhow, ensure};

use super::{
    Release,
    archive::{Files, checksums},
};
use crate::{folder, stamp::write_atomically};

/// Without it, a registry takes the provider to speak protocol 5.
const MANIFEST: &[u8] = b"{\"version\":1,\"metadata\":{\"protocol_versions\":[\"6.0\"]}}\n";

/// OpenPGP's numbers for RSA and DSA.
const ACCEPTED_ALGORITHMS: [&str; 3] = ["1", "3", "17"];

pub fn write(release: &Release, folder: &Path, key: Option<&str>, force: bool) -> anyhow::Result<()> {
    let _turn = folder::take_turn(folder)?;
    let earlier = release.compare_with(folder, force)?;
    let name = |ending: &str| format!("{}{ending}", release.prefix());

    let mut assets = Files::from([(name("manifest.json"), MANIFEST.to_vec())]);
    assets.extend(release.archives.iter().map(|it| (release.archive_name(&it.platform), it.zip.clone())));
    for kept in earlier.kept.iter().map(|platform| release.archive_name(platform)) {
        let zip = fs::read(folder.join(&kept)).with_context(|| format!("cannot read {kept}"))?;
        assets.insert(kept, zip);
    }
    let sums = checksums(assets.iter().map(|(name, bytes)| (&**name, &**bytes)));
    let signature = sign(&sums, key)?;

    release.write_archives(folder, &earlier)?;
    [("manifest.json", MANIFEST), ("SHA256SUMS", sums.as_bytes()), ("SHA256SUMS.sig", &signature)]
        .into_iter()
        .try_for_each(|(ending, bytes)| write_atomically(&folder.join(name(ending)), bytes))
}

/// A binary, detached signature. gpg keeps the terminal, so that it can ask for a passphrase.
fn sign(text: &str, key: Option<&str>) -> anyhow::Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let [sums, signature] = ["SHA256SUMS", "SHA256SUMS.sig"].map(|name| scratch.path().join(name));
    fs::write(&sums, text)?;
    let mut gpg = Command::new("gpg");
    gpg.args(["--status-fd", "1", "--no-armor", "--no-textmode", "--output"]).arg(&signature);
    gpg.args(key.iter().flat_map(|key| ["--local-user", key])).arg("--detach-sign").arg(sums);
    let output = gpg.stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let output = output.map_err(|cause| anyhow!("cannot run gpg: {cause}. Install GnuPG, and put it on PATH"))?;
    ensure!(
        output.status.success(),
        "gpg could not sign the checksums. Name a key from `gpg --list-secret-keys` with --key"
    );
    let status = String::from_utf8_lossy(&output.stdout);
    let algorithm = status.lines().find_map(|line| line.strip_prefix("[GNUPG:] SIG_CREATED ")?.split(' ').nth(1));
    ensure!(
        algorithm.is_some_and(|number| ACCEPTED_ALGORITHMS.contains(&number)),
        "Terraform's registry accepts only RSA and DSA signatures. Make a key with \
         `gpg --quick-generate-key NAME rsa4096`, and name it with --key"
    );
    Ok(fs::read(signature)?)
}
