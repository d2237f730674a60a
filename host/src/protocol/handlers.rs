//! The gRPC handlers. Each decodes, calls the lifecycle, and encodes.

use std::pin::Pin;

use futures_util::{FutureExt, Stream, StreamExt, stream};
use tfwasm_call::{Diagnostic, Report, text};
use tfwasm_lifecycle::{Category, ImportBy, Object, PlanRequest, Subject};
use tfwasm_model::{Value, generated_config, parse_json};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use super::{
    convert::{diagnostics, encoded, identity, instant, path, provider_block, value},
    proto::{self, action_event::Event, provider_server},
    schema,
    service::{Reply, Reported, Service, respond},
};

type Events<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

/// A deferral, if the plugin's settings are unknown and this Terraform can put the work off.
fn deferral(subject: &Subject, client: Option<proto::ClientAbilities>) -> Option<proto::Deferral> {
    let reason = proto::deferral::Reason::ProviderConfigUnknown.into();
    (client.is_some_and(|client| client.deferral) && subject.plugin.awaits_settings())
        .then_some(proto::Deferral { reason })
}

fn version(number: i64) -> u64 {
    number.try_into().unwrap_or_default()
}

#[tonic::async_trait]
impl provider_server::Provider for Service {
    async fn get_provider_schema(&self, _: Request<proto::Nothing>) -> Reply<proto::ProviderSchemas> {
        respond!(self, _report, { schema::provider(&*self.provider().await?) })
    }

    async fn get_resource_identity_schemas(&self, _: Request<proto::Nothing>) -> Reply<proto::IdentitySchemas> {
        Ok(Response::new(
            self.provider().await.and_then(|provider| schema::identities(&provider.catalog)).unwrap_or_default(),
        ))
    }

    async fn get_functions(&self, _: Request<proto::Nothing>) -> Reply<proto::Functions> {
        let functions = self.provider().await.map(|provider| schema::functions(&provider.catalog)).unwrap_or_default();
        Ok(Response::new(proto::Functions { functions }))
    }

    async fn validate_provider_config(&self, request: Request<proto::ProviderConfig>) -> Reply<proto::ProviderVerdict> {
        respond!(self, report, {
            let provider = self.provider().await?;
            report.extend(provider.validate_config(&provider_block(request.into_inner().config, &provider)?));
            Ok(proto::ProviderVerdict::default())
        })
    }

    async fn configure_provider(&self, request: Request<proto::Configure>) -> Reply<proto::Verdict> {
        respond!(self, report, {
            let provider = self.provider().await?;
            report.extend(provider.configure(provider_block(request.into_inner().config, &provider)?));
            Ok(proto::Verdict::default())
        })
    }

    async fn stop_provider(&self, _: Request<proto::Nothing>) -> Reply<proto::Nothing> {
        self.stop();
        Ok(Response::new(proto::Nothing {}))
    }

    async fn validate_resource_config(&self, request: Request<proto::TypeConfig>) -> Reply<proto::Verdict> {
        let proto::TypeConfig { type_name, config, client } = request.into_inner();
        self.validate(
            Category::Managed,
            proto::TypeValue { type_name, value: config },
            client.is_some_and(|client| client.write_only),
        )
        .await
    }

    async fn validate_data_resource_config(&self, request: Request<proto::TypeValue>) -> Reply<proto::Verdict> {
        self.validate(Category::DataSource, request.into_inner(), true).await
    }

    async fn validate_ephemeral_resource_config(&self, request: Request<proto::TypeValue>) -> Reply<proto::Verdict> {
        self.validate(Category::Ephemeral, request.into_inner(), true).await
    }

    async fn validate_list_resource_config(&self, request: Request<proto::TypeValue>) -> Reply<proto::Verdict> {
        self.validate(Category::List, request.into_inner(), true).await
    }

    async fn validate_action_config(&self, request: Request<proto::TypeValue>) -> Reply<proto::Verdict> {
        self.validate(Category::Action, request.into_inner(), true).await
    }

    async fn upgrade_resource_state(&self, request: Request<proto::Upgrade>) -> Reply<proto::Converted> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let state =
                subject.upgrade(version(request.version), &request.stored.unwrap_or_default().json, report).await?;
            Ok(proto::Converted { value: encoded(&state, &subject.outer), ..Default::default() })
        })
    }

    /// The next read gives the identity anew, so what no longer fits can be null until then.
    async fn upgrade_resource_identity(&self, request: Request<proto::Upgrade>) -> Reply<proto::UpgradedIdentity> {
        let request = request.into_inner();
        respond!(self, _report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let stored = parse_json(&request.stored.unwrap_or_default().json)
                .ok()
                .and_then(|json| Value::from_stored(&json, &subject.key_type).ok());
            let identity = Some(proto::Identity { value: encoded(&stored.unwrap_or_default(), &subject.key_type) });
            Ok(proto::UpgradedIdentity { identity, ..Default::default() })
        })
    }

    async fn read_resource(&self, request: Request<proto::Refresh>) -> Reply<proto::Refreshed> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let mut object = Object { state: value(request.state, &subject.outer)?, private: request.private.into() };
            let deferral = deferral(&subject, request.client);
            if deferral.is_none() {
                object = subject.refresh(object, report).await?;
            }
            let (state, identity) = (encoded(&object.state, &subject.outer), identity(&subject, &object.state));
            Ok(proto::Refreshed { state, identity, deferral, private: object.private.into(), ..Default::default() })
        })
    }

    async fn plan_resource_change(&self, request: Request<proto::Plan>) -> Reply<proto::Planned> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let prior = Object { state: value(request.prior, &subject.outer)?, private: request.private.into() };
            let identity = identity(&subject, &prior.state);
            let asked = PlanRequest {
                prior,
                config: value(request.config, &subject.outer)?,
                saved_private: request.planned_private.into(),
            };
            let planned = subject.plan(asked, report).await?;
            Ok(proto::Planned {
                state: encoded(&planned.object.state, &subject.outer),
                replace: planned.replace.iter().map(path).collect(),
                private: planned.object.private.into(),
                deferral: deferral(&subject, request.client),
                identity,
                ..Default::default()
            })
        })
    }

    async fn apply_resource_change(&self, request: Request<proto::Apply>) -> Reply<proto::Applied> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let planned = Object { state: value(request.planned, &subject.outer)?, private: request.private.into() };
            let (prior, config) = (value(request.prior, &subject.outer)?, value(request.config, &subject.outer)?);
            let deleting = planned.state.is_null();
            let mut object = subject.apply(prior, planned, config, report).await;
            // An error with no state makes Terraform keep its own, whose private bytes a tainted
            // object's plan does not carry.
            if deleting {
                object = Object::default();
            }
            let (state, identity) = (encoded(&object.state, &subject.outer), identity(&subject, &object.state));
            Ok(proto::Applied { state, identity, private: object.private.into(), ..Default::default() })
        })
    }

    async fn import_resource_state(&self, request: Request<proto::Import>) -> Reply<proto::Imported> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            if let deferral @ Some(_) = deferral(&subject, request.client) {
                return Ok(proto::Imported { deferral, ..Default::default() });
            }
            let by = match value(request.identity.and_then(|identity| identity.value), &subject.key_type)? {
                Value::Null => ImportBy::Id(request.id),
                key => ImportBy::Key(key),
            };
            let object = subject.import(by, report).await?;
            let (state, identity) = (encoded(&object.state, &subject.outer), identity(&subject, &object.state));
            let imported =
                proto::ImportedObject { type_name: request.type_name, state, identity, private: object.private.into() };
            Ok(proto::Imported { objects: vec![imported], ..Default::default() })
        })
    }

    async fn move_resource_state(&self, request: Request<proto::Move>) -> Reply<proto::Moved> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let (stored, version) = (request.source_state.unwrap_or_default().json, version(request.source_version));
            let object =
                subject.move_in(&request.source_type, version, &stored, &request.source_private, report).await?;
            let (state, identity) = (encoded(&object.state, &subject.outer), identity(&subject, &object.state));
            Ok(proto::Moved { state, identity, private: object.private.into(), ..Default::default() })
        })
    }

    async fn generate_resource_config(&self, request: Request<proto::TypeValue>) -> Reply<proto::Converted> {
        let request = request.into_inner();
        respond!(self, _report, {
            let subject = self.subject(Category::Managed, &request.type_name).await?;
            let config = generated_config(&value(request.value, &subject.outer)?, &subject.outer);
            Ok(proto::Converted { value: encoded(&config, &subject.outer), ..Default::default() })
        })
    }

    async fn read_data_source(&self, request: Request<proto::ReadData>) -> Reply<proto::DataRead> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::DataSource, &request.type_name).await?;
            let (mut state, deferral) = (value(request.config, &subject.outer)?, deferral(&subject, request.client));
            if deferral.is_none() {
                state = subject.read_data(&state, report).await?;
            }
            Ok(proto::DataRead { state: encoded(&state, &subject.outer), deferral, ..Default::default() })
        })
    }

    async fn open_ephemeral_resource(&self, request: Request<proto::TypeConfig>) -> Reply<proto::Opened> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Ephemeral, &request.type_name).await?;
            if let deferral @ Some(_) = deferral(&subject, request.client) {
                return Ok(proto::Opened {
                    value: encoded(&Value::Unknown, &subject.outer),
                    deferral,
                    ..Default::default()
                });
            }
            let lease =
                self.provider().await?.leases.open(&subject, &value(request.config, &subject.outer)?, report).await?;
            let value = encoded(&lease.value, &subject.outer);
            Ok(proto::Opened {
                value,
                private: lease.handle.into(),
                renew_at: instant(lease.renew_in),
                ..Default::default()
            })
        })
    }

    async fn renew_ephemeral_resource(&self, request: Request<proto::Lease>) -> Reply<proto::Renewed> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Ephemeral, &request.type_name).await?;
            let renew_at = instant(self.provider().await?.leases.renew(&subject, &request.private, report).await?);
            Ok(proto::Renewed { renew_at, private: request.private, ..Default::default() })
        })
    }

    async fn close_ephemeral_resource(&self, request: Request<proto::Lease>) -> Reply<proto::Verdict> {
        let request = request.into_inner();
        respond!(self, report, {
            let subject = self.subject(Category::Ephemeral, &request.type_name).await?;
            self.provider().await?.leases.close(&subject, &request.private, report).await?;
            Ok(proto::Verdict::default())
        })
    }

    type ListResourceStream = Events<proto::Found>;

    async fn list_resource(&self, request: Request<proto::Query>) -> Reply<Self::ListResourceStream> {
        let mut report = Report::new();
        let listed = self.list(request.into_inner(), &mut report).await;
        let mut events = listed.map_err(|fault| report.push(fault)).unwrap_or_default();
        if events.is_empty() && !report.is_empty() {
            events.push(proto::Found::default());
        }
        // Terraform stops reading at its limit, so warnings travel with the first object.
        if let Some(first) = events.first_mut() {
            first.diagnostics = diagnostics(report, &self.secrets);
        }
        Ok(Response::new(stream::iter(events).map(Ok).boxed()))
    }

    async fn plan_action(&self, request: Request<proto::TypeConfig>) -> Reply<proto::ActionPlanned> {
        let request = request.into_inner();
        respond!(self, _report, {
            let subject = self.subject(Category::Action, &request.type_name).await?;
            Ok(proto::ActionPlanned { deferral: deferral(&subject, request.client), ..Default::default() })
        })
    }

    type InvokeActionStream = Events<proto::ActionEvent>;

    async fn invoke_action(&self, request: Request<proto::TypeConfig>) -> Reply<Self::InvokeActionStream> {
        let ((progress, messages), service) = (mpsc::channel(16), self.clone());
        let running = tokio::spawn(async move { service.act(request.into_inner(), progress).await });
        let secrets = self.secrets.clone();
        let progress = ReceiverStream::new(messages).map(move |message| {
            Ok(Event::Progress(proto::Progress { message: text::printable(&secrets.redact(&message)) }))
        });
        let completed = running.map(|ended| {
            Ok(Event::Completed(ended.map_err(|cause| Status::internal(cause.to_string()))??.into_inner()))
        });
        let events = progress
            .chain(completed.into_stream())
            .map(|event| event.map(|event| proto::ActionEvent { event: Some(event) }));
        Ok(Response::new(events.boxed()))
    }

    async fn call_function(&self, request: Request<proto::FunctionCall>) -> Reply<proto::FunctionResult> {
        Ok(Response::new(match self.call(request.into_inner()).await {
            Ok(value) => proto::FunctionResult { value, failure: None },
            Err((message, argument)) => {
                // Terraform adds its own full stop.
                let text = Diagnostic::error("", message).detail(&self.secrets).trim_end_matches('.').to_owned();
                proto::FunctionResult {
                    value: None,
                    failure: Some(proto::FunctionFailure { text, argument: argument.map(|position| position as i64) }),
                }
            }
        }))
    }
}
