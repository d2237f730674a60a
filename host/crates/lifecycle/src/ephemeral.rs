//! Ephemeral resources: open, renew, close.

use std::{
    collections::HashMap,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use tfwasm_call::{Diagnostic, Purpose, Report, locked};
use tfwasm_model::{Value, with_defaults};

use crate::{Subject, queries::overlay};

/// Closing goes on after Ctrl-C, so it must not take long.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(60);

/// The plugins' private bytes. They stay here, since Terraform forgets what a renewal returns.
#[derive(Default)]
pub struct Leases {
    opened: AtomicU64,
    private: Mutex<HashMap<Vec<u8>, Vec<u8>>>,
}

pub struct Lease {
    pub value: Value,
    /// What Terraform hands back to renew and close it.
    pub handle: Vec<u8>,
    pub renew_in: Option<Duration>,
}

/// At least a second, or Terraform would renew without pause.
fn renewal(seconds: Option<u32>) -> Option<Duration> {
    seconds.map(|seconds| Duration::from_secs(seconds.max(1).into()))
}

impl Leases {
    pub async fn open(&self, subject: &Subject, config: &Value, report: &mut Report) -> Result<Lease, Diagnostic> {
        let config = with_defaults(config, &subject.root.ty);
        let mut call = subject.begin("open", Purpose::Leasing, None, &[&config])?;
        let result = call.guest.open(subject.name(), &subject.json(&config)).await;
        let opened = call.finish(result, report)?;
        let handle = self.opened.fetch_add(1, Ordering::Relaxed).to_string().into_bytes();
        locked(&self.private).insert(handle.clone(), std::mem::take(&mut call.guest.effects().private));
        match call.decode_object(&opened.value) {
            Ok(returned) => Ok(Lease {
                value: overlay(subject, &config, &returned),
                handle,
                renew_in: renewal(opened.renew_in_seconds),
            }),
            // Terraform closes only what opened well.
            Err(fault) => self.close(subject, &handle, report).await.and(Err(fault)),
        }
    }

    /// Returns the time until the next renewal.
    pub async fn renew(
        &self,
        subject: &Subject,
        handle: &[u8],
        report: &mut Report,
    ) -> Result<Option<Duration>, Diagnostic> {
        let mut call = subject.begin("renew", Purpose::Leasing, None, &[])?;
        call.guest.effects().private = locked(&self.private).get(handle).cloned().unwrap_or_default();
        let result = call.guest.renew(subject.name()).await;
        if let Some(private) = locked(&self.private).get_mut(handle) {
            *private = std::mem::take(&mut call.guest.effects().private);
        }
        call.finish(result, report).map(renewal)
    }

    pub async fn close(&self, subject: &Subject, handle: &[u8], report: &mut Report) -> Result<(), Diagnostic> {
        let Some(private) = locked(&self.private).remove(handle) else { return Ok(()) };
        let mut call = subject.begin("close", Purpose::Releasing, Some(CLOSE_TIMEOUT), &[])?;
        call.guest.effects().private = private;
        let result = call.guest.close(subject.name()).await;
        call.finish(result, report)
    }
}
