//! A program that prints a token.

use std::{
    io,
    path::{Path, PathBuf},
    process::{ExitStatus, Stdio},
};

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
};

use super::token::{MAX_TOKEN_BYTES, alone};
use crate::Rejection;

pub struct TokenCommand {
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
}

impl TokenCommand {
    pub fn new(words: &[String], folder: &Path) -> Result<Self, String> {
        let (program, arguments) = words.split_first().ok_or("the token_command must name a program")?;
        // Platforms differ on where a relative path starts once the folder is changed.
        let program = if program.contains(std::path::is_separator) { folder.join(program) } else { program.into() };
        Ok(TokenCommand { program, arguments: arguments.to_vec(), folder: folder.to_owned() })
    }

    pub async fn run(&self) -> Result<String, Rejection> {
        let failed = |what: String| Rejection::lasting(format!("the token_command {} {what}", self.program.display()));
        let (status, printed, complaint) = self.output().await.map_err(|cause| {
            failed(format!("cannot be run: {cause}. It has no shell, so give the program and each argument as an item"))
        })?;
        if printed.len() as u64 == MAX_TOKEN_BYTES {
            return Err(failed("printed more than the limit of 64 KiB".into()));
        }
        if !status.success() {
            let complaint = String::from_utf8_lossy(&complaint);
            return Err(failed(format!("failed ({status})\n\n{complaint}").trim_end().into()));
        }
        let token = str::from_utf8(&printed).map_err(|_| "it is not UTF-8 text").and_then(alone);
        token.map_err(|cause| failed(format!("printed no token: {cause}. It must print the token alone")))
    }

    async fn output(&self) -> io::Result<(ExitStatus, Vec<u8>, Vec<u8>)> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder).kill_on_drop(true);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (printed, complaint) = tokio::try_join!(start_of(child.stdout.take()), start_of(child.stderr.take()))?;
        Ok((child.wait().await?, printed, complaint))
    }
}

/// Closes the pipe at the limit, which ends a program that would write for ever.
async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.expect("a piped stream").take(MAX_TOKEN_BYTES).read_to_end(&mut bytes).await?;
    Ok(bytes)
}
