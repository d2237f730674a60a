//! Text as users save it, and text for them to read or paste.

use std::{io, path::Path, time::Duration};

/// Reads a text file, without the byte-order mark that Windows editors add.
pub fn read(path: &Path) -> io::Result<String> {
    read_at_most(path, u64::MAX)
}

/// Like [`read`], for a file that must be shorter than `limit` bytes.
pub fn read_at_most(path: &Path, limit: u64) -> io::Result<String> {
    let text = io::read_to_string(io::Read::take(std::fs::File::open(path)?, limit))?;
    if text.len() as u64 == limit {
        return Err(io::Error::other(format!("it passes the limit of {} KiB", limit >> 10)));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Cuts text to about `limit` bytes.
pub fn shortened(mut text: String, limit: usize) -> String {
    if text.len() > limit {
        text.truncate(text.floor_char_boundary(limit));
        text.push('…');
    }
    text
}

/// Replaces control characters, so that a plugin or a server cannot drive the user's terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// An HCL string literal that holds exactly `text`.
pub fn hcl_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

/// Terraform leaves indented lines unwrapped.
pub fn indented(block: &str) -> String {
    block.lines().map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}

/// Starts a message with a capital, unless its first word is a name, and ends it with a full stop.
pub fn sentence(mut text: String) -> String {
    if ["the ", "a ", "an ", "no ", "this ", "there ", "login "].iter().any(|word| text.starts_with(word)) {
        text[..1].make_ascii_uppercase();
    }
    if !text.contains('\n')
        && text.ends_with(|c: char| c.is_alphanumeric())
        && !text.rsplit(' ').next().is_some_and(|word| word.contains('/'))
    {
        text.push('.');
    }
    text
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = humantime::parse_duration(text).ok().filter(|duration| !duration.is_zero());
    parsed.ok_or_else(|| format!("{text:?} is not a length of time such as \"30s\" or \"1h30m\""))
}
