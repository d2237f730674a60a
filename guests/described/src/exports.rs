//! The WIT exports. Those that no description declares are never called.

use tfwasm_description::parts::MANIFEST;
use tfwasm_sdk::{
    Error, Json, Result,
    bindings::{
        exports::tfwasm::plugin::{
            actions, data_sources, describe, ephemeral_resources, functions,
            hooks::{self, Category, Edits},
            lists, login, resources,
        },
        tfwasm::plugin::types::{self, Partial},
    },
    serde_json,
};

use crate::{object::Kind, removal};

struct Described;

tfwasm_sdk::bindings::export!(Described with_types_in tfwasm_sdk::bindings);

type Reply<T> = Result<T, types::Error>;

fn with<T>(kind: &str, call: impl FnOnce(&Kind) -> Result<T>) -> Reply<T> {
    Kind::run(kind, call).map_err(Error::into_host)
}

fn parse(text: &str) -> Json {
    serde_json::from_str(text).expect("the host sends JSON")
}

fn undeclared<T>() -> Reply<T> {
    Err(Error::new("the plugin does not declare this call").into_host())
}

impl describe::Guest for Described {
    fn manifest() -> String {
        String::from_utf8_lossy(crate::part(MANIFEST).unwrap_or(b"{}")).into_owned()
    }
}

impl resources::Guest for Described {
    fn create(kind: String, plan: String, config: String) -> Reply<String> {
        with(&kind, |kind| {
            Ok(kind.create(&parse(&plan), &parse(&config))?.to_string())
        })
    }

    fn read(kind: String, key: String, prior: Option<String>) -> Reply<Option<String>> {
        let prior = prior.as_deref().map(parse).unwrap_or_default();
        with(&kind, |kind| {
            Ok(kind
                .read(&parse(&key), &prior)?
                .map(|state| state.to_string()))
        })
    }

    fn update(kind: String, change: resources::Change) -> Reply<String> {
        let [prior, plan, config] =
            [&change.prior, &change.plan, &change.config].map(|text| parse(text));
        with(&kind, |kind| {
            Ok(kind.update(&prior, &plan, &config)?.to_string())
        })
    }

    fn delete(kind: String, _key: String, prior: String) -> Reply<()> {
        with(&kind, |kind| kind.delete(&parse(&prior)))
    }
}

impl data_sources::Guest for Described {
    fn read(kind: String, config: String) -> Reply<String> {
        with(&kind, |kind| Ok(kind.look_up(&parse(&config))?.to_string()))
    }
}

impl lists::Guest for Described {
    fn find(kind: String, config: String, limit: u64) -> Reply<Vec<lists::Found>> {
        let limit = usize::try_from(limit).unwrap_or(usize::MAX);
        let found = with(&kind, |kind| kind.list(&parse(&config), limit))?;
        Ok(found
            .into_iter()
            .map(|(name, state)| lists::Found {
                name,
                state: state.to_string(),
            })
            .collect())
    }
}

impl hooks::Guest for Described {
    fn plan(_: String, prior: Option<String>, _: Partial, config: Partial) -> Reply<Edits> {
        let configured = prior.map(|_| removal::recall().0).unwrap_or_default();
        let unknown = match configured.is_empty() {
            true => Vec::new(),
            false => removal::removed(&configured, &parse(&config.value), &config.unknown),
        };
        Ok(Edits {
            set: Vec::new(),
            unknown,
            replace: Vec::new(),
        })
    }

    fn validate(_: Category, _: String, _: Partial) -> Vec<types::Error> {
        Vec::new()
    }

    fn canonical(_: String, _: Vec<(String, String)>) -> Reply<Vec<String>> {
        undeclared()
    }

    fn upgrade(_: String, _: u64, _: String) -> Reply<String> {
        undeclared()
    }

    fn move_state(_: String, _: String, _: u64, _: String) -> Reply<String> {
        undeclared()
    }

    fn import_key(_: String, _: String) -> Reply<String> {
        undeclared()
    }
}

impl functions::Guest for Described {
    fn invoke(_: String, _: Vec<String>) -> Reply<String> {
        undeclared()
    }
}

impl ephemeral_resources::Guest for Described {
    fn open(_: String, _: String) -> Reply<ephemeral_resources::Opened> {
        undeclared()
    }

    fn renew(_: String) -> Reply<Option<u32>> {
        undeclared()
    }

    fn close(_: String) -> Reply<()> {
        undeclared()
    }
}

impl actions::Guest for Described {
    fn invoke(_: String, _: String) -> Reply<()> {
        undeclared()
    }
}

impl login::Guest for Described {
    fn log_in() -> Reply<login::Session> {
        undeclared()
    }
}
