//! The WIT exports, for the type that `plugin!` defines.

use crate::{
    Context, Error, Json, Plugin, Result,
    bindings::{
        exports::tfwasm::plugin::{
            actions, data_sources, describe, ephemeral_resources, functions,
            hooks::{self, Category, Edits},
            lists, login, resources,
        },
        tfwasm::plugin::types,
    },
    dispatch::Unsettled,
    registry::{Entry, Extras},
};

#[doc(hidden)]
pub trait Exported {
    const PLUGIN: &'static Plugin;
}

type Reply<T> = Result<T, types::Error>;

fn answer<T>(call: impl FnOnce() -> Result<T>) -> Reply<T> {
    call().map_err(Error::into_host)
}

fn parse(text: &str) -> Result<Json> {
    crate::schema::parse(text.as_bytes())
}

fn parse_optional(text: Option<String>) -> Result<Json> {
    parse(text.as_deref().unwrap_or("null"))
}

fn unsettled(partial: types::Partial) -> Result<Unsettled> {
    Ok((parse(&partial.value)?, partial.unknown))
}

fn undeclared(name: &str) -> Error {
    Error::new(format!("the plugin does not declare this call for {name}"))
}

fn find<T>(entries: &'static [Entry<T>], name: &str) -> Result<&'static Entry<T>> {
    let entry = entries.iter().find(|entry| entry.name == name);
    entry.ok_or_else(|| undeclared(name))
}

fn extra<P: Exported, T>(kind: &str, pick: impl Fn(&Extras) -> Option<T>) -> Result<T> {
    pick(&find(P::PLUGIN.parts.resources, kind)?.calls.extras).ok_or_else(|| undeclared(kind))
}

impl<P: Exported> describe::Guest for P {
    fn manifest() -> String {
        P::PLUGIN.manifest().to_string()
    }
}

impl<P: Exported> resources::Guest for P {
    fn create(kind: String, plan: String, config: String) -> Reply<String> {
        answer(|| {
            let create = find(P::PLUGIN.parts.resources, &kind)?.calls.create;
            let cx = Context::creating(parse(&plan)?, parse(&config)?);
            Ok(cx.run(create)?.to_string())
        })
    }

    fn read(kind: String, key: String, prior: Option<String>) -> Reply<Option<String>> {
        answer(|| {
            let read = find(P::PLUGIN.parts.resources, &kind)?.calls.read;
            let key = parse(&key)?;
            let state = Context::stored(&key, parse_optional(prior)?).run(|cx| read(&key, cx))?;
            Ok((!state.is_null()).then(|| state.to_string()))
        })
    }

    fn update(kind: String, change: resources::Change) -> Reply<String> {
        answer(|| {
            let update = extra::<P, _>(&kind, |extras| extras.update)?;
            let (prior, plan) = (parse(&change.prior)?, parse(&change.plan)?);
            let cx = Context::updating(prior, plan, parse(&change.config)?, change.changed);
            Ok(cx.run(|cx| update(&parse(&change.key)?, cx))?.to_string())
        })
    }

    fn delete(kind: String, key: String, prior: String) -> Reply<()> {
        answer(|| {
            let delete = find(P::PLUGIN.parts.resources, &kind)?.calls.delete;
            let key = parse(&key)?;
            Context::stored(&key, parse(&prior)?).run(|cx| delete(&key, cx))
        })
    }
}

impl<P: Exported> data_sources::Guest for P {
    fn read(kind: String, config: String) -> Reply<String> {
        answer(|| {
            let lookup = find(P::PLUGIN.parts.data_sources, &kind)?.calls.lookup;
            let found = Context::configured(parse(&config)?).run(lookup)?;
            Ok(found.to_string())
        })
    }
}

impl<P: Exported> functions::Guest for P {
    fn invoke(name: String, arguments: Vec<String>) -> Reply<String> {
        answer(|| {
            let function = P::PLUGIN.parts.functions.iter().find(|f| f.name == name);
            let invoke = function.ok_or_else(|| undeclared(&name))?.invoke;
            let arguments: Result<Vec<_>> = arguments.iter().map(|text| parse(text)).collect();
            Ok(invoke(&arguments?)?.to_string())
        })
    }
}

impl<P: Exported> ephemeral_resources::Guest for P {
    fn open(kind: String, config: String) -> Reply<ephemeral_resources::Opened> {
        answer(|| {
            let open = find(P::PLUGIN.parts.ephemeral_resources, &kind)?.calls.open;
            Context::configured(parse(&config)?).run(|cx| {
                Ok(ephemeral_resources::Opened {
                    value: open(cx)?.to_string(),
                    renew_in_seconds: cx.renew_in.get(),
                })
            })
        })
    }

    fn renew(kind: String) -> Reply<Option<u32>> {
        answer(|| {
            let calls = &find(P::PLUGIN.parts.ephemeral_resources, &kind)?.calls;
            Context::default().run(|cx| (calls.renew)(cx).map(|()| cx.renew_in.get()))
        })
    }

    fn close(kind: String) -> Reply<()> {
        answer(|| {
            let calls = &find(P::PLUGIN.parts.ephemeral_resources, &kind)?.calls;
            Context::default().run(|cx| (calls.close)(cx))
        })
    }
}

impl<P: Exported> lists::Guest for P {
    fn find(kind: String, config: String, limit: u64) -> Reply<Vec<lists::Found>> {
        answer(|| {
            let (_, list) = extra::<P, _>(&kind, |extras| extras.list)?;
            let objects = Context::configured(parse(&config)?).run(|cx| list(limit, cx))?;
            let found = |(name, state): (String, Json)| lists::Found {
                name,
                state: state.to_string(),
            };
            Ok(objects.into_iter().map(found).collect())
        })
    }
}

impl<P: Exported> actions::Guest for P {
    fn invoke(kind: String, config: String) -> Reply<()> {
        answer(|| {
            let invoke = find(P::PLUGIN.parts.actions, &kind)?.calls;
            Context::configured(parse(&config)?).run(invoke)
        })
    }
}

impl<P: Exported> login::Guest for P {
    fn log_in() -> Reply<login::Session> {
        answer(|| {
            let log_in = P::PLUGIN.parts.login.ok_or_else(|| undeclared("login"))?;
            Ok(Context::default().run(|cx| log_in(cx))?.0)
        })
    }
}

impl<P: Exported> hooks::Guest for P {
    fn validate(category: Category, kind: String, config: types::Partial) -> Vec<types::Error> {
        let parts = &P::PLUGIN.parts;
        let errors = (|| {
            let config = unsettled(config)?;
            Ok(match category {
                Category::Managed => find(parts.resources, &kind)?.mistakes(config),
                Category::DataSource => find(parts.data_sources, &kind)?.mistakes(config),
                Category::Ephemeral => find(parts.ephemeral_resources, &kind)?.mistakes(config),
                Category::Action => find(parts.actions, &kind)?.mistakes(config),
            })
        })();
        let errors = errors.unwrap_or_else(|error| vec![error]);
        errors.into_iter().map(Error::into_host).collect()
    }

    fn plan(
        kind: String,
        prior: Option<String>,
        plan: types::Partial,
        config: types::Partial,
    ) -> Reply<Edits> {
        answer(|| {
            let edit = extra::<P, _>(&kind, |extras| extras.plan)?;
            let cx = Context::stored(&Json::Null, parse_optional(prior)?);
            cx.run(|cx| edit(unsettled(plan)?, unsettled(config)?, cx))
        })
    }

    fn canonical(kind: String, values: Vec<(String, String)>) -> Reply<Vec<String>> {
        answer(|| {
            let ty = find(P::PLUGIN.parts.resources, &kind)?.ty;
            let form = |(path, value): &(String, String)| {
                Ok(crate::hooks::canonical(ty, path, &parse(value)?)?.to_string())
            };
            values.iter().map(form).collect()
        })
    }

    fn upgrade(kind: String, version: u64, state: String) -> Reply<String> {
        answer(|| {
            let upgrade = extra::<P, _>(&kind, |extras| extras.upgrade)?;
            Ok(upgrade(version, parse(&state)?)?.to_string())
        })
    }

    fn move_state(kind: String, source: String, version: u64, state: String) -> Reply<String> {
        answer(|| {
            let (_, convert) = extra::<P, _>(&kind, |extras| extras.moves)?;
            Ok(convert(&source, version, parse(&state)?)?.to_string())
        })
    }

    fn import_key(kind: String, id: String) -> Reply<String> {
        answer(|| {
            let import = extra::<P, _>(&kind, |extras| extras.import)?;
            Ok(Context::default().run(|cx| import(&id, cx))?.to_string())
        })
    }
}
