//! The provider behind the gRPC handlers, and the work that several of them share.

use std::{path::PathBuf, sync::Arc};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use tfwasm_call::{Diagnostic, Log, Report, Secrets, text};
use tfwasm_lifecycle::{Category, Subject};
use tfwasm_model::Type;
use tfwasm_runtime::Runtime;
use tokio::sync::mpsc;
use tonic::{Response, Status};

use super::{
    convert::{diagnostics, encoded, identity, value},
    proto,
};
use crate::{Provider, catalog::Catalog};

pub(super) type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    provider: Shared<BoxFuture<'static, Result<Arc<Provider>, Diagnostic>>>,
    pub(super) secrets: Secrets,
}

/// Runs a handler's body, which may use `?` and add to the report, and puts the diagnostics in its
/// response.
macro_rules! respond {
    ($service:ident, $report:ident, $body:block) => {{
        let mut collected = Report::new();
        let $report = &mut collected;
        let result: Result<_, Diagnostic> = tfwasm_call::panics::caught(async { $body })
            .await
            .unwrap_or_else(|message| Err(Diagnostic::error("Internal error", message)));
        let mut response = result.map_err(|fault| collected.push(fault)).unwrap_or_default();
        Reported::report(&mut response, diagnostics(collected, &$service.secrets));
        Ok(Response::new(response))
    }};
}
pub(super) use respond;

pub(super) trait Reported {
    fn report(&mut self, diagnostics: Vec<proto::Diagnostic>);
}

macro_rules! reported {
    ($($message:ident),*) => {
        $(impl Reported for proto::$message {
            fn report(&mut self, diagnostics: Vec<proto::Diagnostic>) {
                self.diagnostics = diagnostics;
            }
        })*
    };
}

reported!(ProviderSchemas, ProviderVerdict, Verdict, Converted, UpgradedIdentity, Refreshed, Planned, Applied);
reported!(Imported, Moved, DataRead, Opened, Renewed, ActionPlanned);

impl Service {
    /// Loads the plugins while Terraform is still connecting.
    pub fn start(program: PathBuf, log: Log) -> Service {
        let secrets = log.secrets.clone();
        let load = async move {
            let catalog = Catalog::for_program(&Runtime::new(log.clone()), &program).await?;
            Ok(Arc::new(Provider::new(catalog, &log)))
        };
        let provider = load.boxed().shared();
        tokio::spawn(provider.clone());
        Service { provider, secrets }
    }

    /// Stops the provider, if it has got as far as to run anything.
    pub(super) fn stop(&self) {
        if let Some(Ok(provider)) = self.provider.peek() {
            provider.stop();
        }
    }

    pub(super) async fn provider(&self) -> Result<Arc<Provider>, Diagnostic> {
        self.provider.clone().await
    }

    pub(super) async fn subject(&self, category: Category, type_name: &str) -> Result<Arc<Subject>, Diagnostic> {
        self.provider().await?.subject(category, type_name)
    }

    pub(super) async fn validate(
        &self,
        category: Category,
        request: proto::TypeValue,
        write_only: bool,
    ) -> Reply<proto::Verdict> {
        respond!(self, report, {
            let subject = self.subject(category, &request.type_name).await?;
            report.extend(self.provider().await?.hints());
            subject.validate(value(request.value, &subject.outer)?, write_only, report).await?;
            Ok(proto::Verdict::default())
        })
    }

    pub(super) async fn act(
        &self,
        request: proto::TypeConfig,
        progress: mpsc::Sender<String>,
    ) -> Reply<proto::Verdict> {
        respond!(self, report, {
            let subject = self.subject(Category::Action, &request.type_name).await?;
            subject.act(&value(request.config, &subject.outer)?, progress, report).await?;
            Ok(proto::Verdict::default())
        })
    }

    pub(super) async fn list(
        &self,
        request: proto::Query,
        report: &mut Report,
    ) -> Result<Vec<proto::Found>, Diagnostic> {
        let filters = self.subject(Category::List, &request.type_name).await?;
        let managed = self.subject(Category::Managed, &request.type_name).await?;
        let limit = u64::try_from(request.limit).ok().filter(|limit| *limit > 0).unwrap_or(u64::MAX);
        let listed = filters.list(&managed, &value(request.config, &filters.outer)?, limit, report).await?;
        let found = listed.into_iter().map(|listed| proto::Found {
            identity: identity(&managed, &listed.state),
            name: text::printable(&listed.name),
            state: request.with_state.then(|| encoded(&listed.state, &managed.outer)).flatten(),
            diagnostics: Vec::new(),
        });
        Ok(found.collect())
    }

    pub(super) async fn call(
        &self,
        request: proto::FunctionCall,
    ) -> Result<Option<proto::Encoded>, (String, Option<usize>)> {
        let provider = self.provider().await.map_err(|fault| (fault.to_string(), None))?;
        let callable =
            provider.function(&request.name).ok_or_else(|| (format!("no plugin declares {}", request.name), None))?;
        let function = callable.function;
        let argument = |(position, argument)| {
            let ty = function.parameter(position).map_or(&Type::Dynamic, |parameter| &parameter.ty);
            value(Some(argument), ty).map_err(|fault| (fault.detail(&self.secrets), Some(position)))
        };
        let arguments: Vec<_> = request.arguments.into_iter().enumerate().map(argument).collect::<Result<_, _>>()?;
        Ok(encoded(&callable.call(&arguments).await?, &function.returns))
    }
}
