//! Text files, within the folders that the user grants.

use std::{
    fs,
    io::{self, ErrorKind},
    path::Path,
};

use tfwasm_sdk::prelude::*;

/// A UTF-8 text file. Its import id is its path. A new file gets the default permissions, and
/// an existing one keeps its own.
#[derive(Model)]
struct Text {
    /// The file's path, absolute or relative to the root module.
    #[tf(key, replace, length = 1..)]
    path: String,
    /// The file's text.
    #[tf(keep_empty)]
    content: String,
}

/// Reads a UTF-8 text file.
#[derive(Model)]
struct TextQuery {
    #[tf(length = 1..)]
    path: String,
}

fn failed(doing: &str, path: &str, cause: io::Error) -> Error {
    Error::new(format!("cannot {doing} {path}: {cause}")).at(Text::PATH)
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Writes in place. WASI cannot set permissions, so renaming a new file over a private one would
/// open it to everyone.
fn write_file(file: &Path, content: &str) -> io::Result<()> {
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(file, content)
}

impl Text {
    fn write(self, cx: &Context) -> Result<Self> {
        write_file(&cx.writable(&self.path)?, &self.content)
            .map_err(|cause| failed("write", &self.path, cause))?;
        Ok(self)
    }
}

impl Resource for Text {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let existing = unless_missing(fs::read(cx.writable(&self.path)?));
        let existing = existing.map_err(|cause| failed("write", &self.path, cause))?;
        if existing.is_some_and(|bytes| bytes != self.content.as_bytes()) {
            bail!(Self::PATH => "{} already exists with other content; import it or remove it", self.path);
        }
        self.write(cx)
    }

    fn read(path: &str, cx: &Context) -> Result<Option<Self>> {
        let bytes = unless_missing(fs::read(cx.readable(path)?));
        let Some(bytes) = bytes.map_err(|cause| failed("read", path, cause))? else {
            return Ok(None);
        };
        let content = match String::from_utf8(bytes) {
            Ok(content) => content,
            // A managed file that was damaged is drift, which the next apply repairs.
            Err(damaged) if cx.prior::<Self>()?.is_some() => {
                String::from_utf8_lossy(damaged.as_bytes()).into()
            }
            Err(_) => bail!(Self::PATH => "{path} is not UTF-8 text"),
        };
        let path = path.to_owned();
        Ok(Some(Text { path, content }))
    }

    fn delete(path: &str, cx: &Context) -> Result<()> {
        let removed = unless_missing(fs::remove_file(cx.writable(path)?));
        removed
            .map(drop)
            .map_err(|cause| failed("delete", path, cause))
    }
}

impl Update for Text {
    fn update(self, _: &str, cx: &Context) -> Result<Self> {
        self.write(cx)
    }
}

impl DataSource for Text {
    type Query = TextQuery;

    fn lookup(TextQuery { path }: TextQuery, cx: &Context) -> Result<Self> {
        let missing = || Error::new(format!("{path} does not exist")).at(Self::PATH);
        Text::read(&path, cx)?.ok_or_else(missing)
    }
}

plugin!(
    name = "file",
    endpoint = false,
    wants(read_files, write_files),
    resources = [Text],
    data_sources = [Text],
);

#[cfg(test)]
mod tests;
