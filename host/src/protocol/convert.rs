//! Between the host's own types and the protocol's messages.

use std::time::{Duration, SystemTime};

use tfwasm_call::{Diagnostic, Report, Secrets};
use tfwasm_lifecycle::Subject;
use tfwasm_model::{Path, Step, Type, Value, parse_json};

use super::{
    proto::{self, diagnostic::Severity, step::Selector},
    wire,
};
use crate::Provider;

/// A value that is left out is null.
pub fn value(encoded: Option<proto::Encoded>, ty: &Type) -> Result<Value, Diagnostic> {
    let decoded = match encoded.unwrap_or_default() {
        proto::Encoded { msgpack, .. } if !msgpack.is_empty() => wire::decode(&msgpack, ty),
        proto::Encoded { json, .. } if !json.is_empty() => {
            parse_json(&json).and_then(|json| Value::from_stored(&json, ty).map_err(|problem| problem.to_string()))
        }
        _ => Ok(Value::Null),
    };
    decoded.map_err(|cause| Diagnostic::error("Unusable value", format!("The value cannot be used: {cause}.")))
}

pub fn provider_block(encoded: Option<proto::Encoded>, provider: &Provider) -> Result<Value, Diagnostic> {
    let unwritten = encoded.as_ref().map(|encoded| wire::null_members(&encoded.msgpack)).unwrap_or_default();
    value(encoded, &provider.config_type(|_, name| !unwritten.contains(name)))
}

pub fn encoded(value: &Value, ty: &Type) -> Option<proto::Encoded> {
    Some(proto::Encoded { msgpack: wire::encode(value, ty).into(), ..Default::default() })
}

/// An object's identity, which is its key.
pub fn identity(subject: &Subject, state: &Value) -> Option<proto::Identity> {
    let key = subject.key_of(state);
    (subject.has_key() && !state.is_null() && key.is_known())
        .then(|| proto::Identity { value: encoded(&key, &subject.key_type) })
}

pub fn path(path: &Path) -> proto::Path {
    let selector = |step: &Step| match step {
        Step::Attribute(name) => Selector::Attribute(name.clone()),
        Step::Key(key) => Selector::Key(key.clone()),
        Step::Index(index) => Selector::Index(*index as i64),
    };
    proto::Path { steps: path.0.iter().map(|step| proto::Step { selector: Some(selector(step)) }).collect() }
}

pub fn diagnostics(report: Report, secrets: &Secrets) -> Vec<proto::Diagnostic> {
    let convert = |diagnostic: Diagnostic| proto::Diagnostic {
        severity: if diagnostic.is_error { Severity::Error } else { Severity::Warning }.into(),
        summary: diagnostic.summary(secrets),
        detail: diagnostic.detail(secrets),
        path: (!diagnostic.path.0.is_empty()).then(|| path(&diagnostic.path)),
    };
    report.into_iter().map(convert).collect()
}

pub fn instant(from_now: Option<Duration>) -> Option<proto::Instant> {
    let since_epoch = (SystemTime::now() + from_now?).duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(proto::Instant { seconds: since_epoch.as_secs() as i64, nanos: since_epoch.subsec_nanos() as i32 })
}
