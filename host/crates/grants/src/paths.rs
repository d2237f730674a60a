//! One spelling for each path, so that paths can be compared.

use std::{
    fs, io,
    path::{Component, Path, PathBuf, Prefix},
};

const DEVICES: [&str; 6] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL"];

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// Drops Windows' `\\?\`, from long paths too: the standard library puts it back where it is needed.
fn plain(path: PathBuf) -> PathBuf {
    match (prefix(&path), path.to_str()) {
        (Some(Prefix::VerbatimDisk(_)), Some(text)) => text[r"\\?\".len()..].into(),
        (Some(Prefix::VerbatimUNC(..)), Some(text)) => format!(r"\{}", &text[r"\\?\UNC".len()..]).into(),
        _ => path,
    }
}

pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).map(plain)
}

/// Resolves `.` and `..` by name alone, as Terraform does.
pub fn absolute(root: &Path, path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for part in plain(root.join(path)).components() {
        match part {
            Component::ParentDir => drop(clean.pop()),
            Component::CurDir => {}
            other => clean.push(other),
        }
    }
    clean
}

/// Resolves the links in as much of the path as exists.
pub fn real(root: &Path, path: &Path) -> PathBuf {
    let path = absolute(root, path);
    let resolved = |ancestor: &Path| {
        let mut real = canonical(ancestor).ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone())
}

/// Whether `path` may lie within `folder`. Windows and macOS mostly ignore case, and [`real`] mends the case only of
/// what exists.
pub fn may_lie_within(path: &Path, folder: &Path) -> bool {
    if !cfg!(any(windows, target_os = "macos")) {
        return path.starts_with(folder);
    }
    let folded = |path: &Path| PathBuf::from(path.to_string_lossy().to_uppercase());
    folded(path).starts_with(folded(folder))
}

/// The `\\SERVER\SHARE` of a path on a Windows network.
pub fn share(path: &Path) -> Option<String> {
    let Prefix::UNC(server, share) = prefix(path)? else { return None };
    Some(format!(r"\\{}\{}", server.display(), share.display()).to_uppercase())
}

/// Why Windows would not take a path from [`absolute`] for the ordinary file that it seems to name.
pub fn oddity(path: &Path) -> Option<String> {
    match prefix(path)? {
        Prefix::Disk(_) if path.has_root() => {}
        Prefix::Disk(_) => return Some("it depends on a drive's current folder. Put a slash after the colon".into()),
        Prefix::UNC(_, share) if matches!(share.as_encoded_bytes(), [_, b'$']) => {
            return Some("it reaches a whole drive under another name. Use the drive's letter".into());
        }
        Prefix::UNC(server, _) if server != "?" => {}
        _ => return Some("it names a device. Start it with a drive's letter".into()),
    }
    path.components().find_map(|part| {
        let Component::Normal(name) = part else { return None };
        let name = name.to_string_lossy();
        odd_name(&name).map(|reason| format!("on Windows, {name:?} {reason}. Choose another name"))
    })
}

fn odd_name(name: &str) -> Option<&'static str> {
    let stem = name.split('.').next()?.trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| number.chars().count() == 1 && "0123456789¹²³".contains(number));
    if name.contains(':') {
        Some("names a stream of a file")
    } else if is_port || DEVICES.contains(&&*stem) {
        Some("names a device")
    } else {
        name.ends_with(['.', ' ']).then_some("loses its last dot or space")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_windows_reads_otherwise_are_odd() {
        for name in ["a:b", "a::$DATA", "nul", "NUL.txt", "aux .tar.gz", "com1", "LPT²", "conout$", ".git.", "a "] {
            assert!(odd_name(name).is_some(), "{name}");
        }
        for name in ["a.txt", ".env", "null", "com", "com10", "com12", "my.con", "a b"] {
            assert_eq!(odd_name(name), None, "{name}");
        }
    }
}
