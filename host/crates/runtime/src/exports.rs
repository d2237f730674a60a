//! A component's exports, as a [`Guest`].

use tfwasm_call::{
    Deadline, Exchange, Findings, Guest,
    guest::{Category, Change, Edits, Effects, Error, Found, Opened, Partial, Result},
};
use url::Url;

use crate::{
    Scope, WasmGuest,
    wit::{ephemeral_resources, hooks, lists, resources, types},
};

#[async_trait::async_trait]
impl Guest for WasmGuest {
    fn effects(&mut self) -> &mut Effects {
        &mut self.effects
    }

    fn findings(&self) -> &Findings {
        &self.conversation.findings
    }

    fn deadline(&self) -> &Deadline {
        &self.conversation.call.deadline
    }

    async fn glance(&mut self, url: Url, like: &Exchange) -> Option<Exchange> {
        let Scope::Granted { access, .. } = &self.scope else { return None };
        access.gateway.glance(&mut self.conversation, url, like).await
    }

    fn advice(&self) -> Option<String> {
        let (Scope::Granted { access, .. }, refused) = (&self.scope, &self.findings().refused) else { return None };
        (!refused.is_empty()).then(|| access.grants.advice(refused, &access.manifest, &access.around))
    }

    async fn create(&mut self, kind: &str, plan: &str, config: &str) -> Result<String> {
        self.fallible("resources", "create", (kind, plan, config)).await
    }

    async fn read(&mut self, kind: &str, key: &str, prior: Option<&str>) -> Result<Option<String>> {
        self.fallible("resources", "read", (kind, key, prior)).await
    }

    async fn update(&mut self, kind: &str, change: Change) -> Result<String> {
        self.fallible("resources", "update", (kind, resources::Change::from(change))).await
    }

    async fn delete(&mut self, kind: &str, key: &str, prior: &str) -> Result<()> {
        self.fallible("resources", "delete", (kind, key, prior)).await
    }

    async fn read_data(&mut self, kind: &str, config: &str) -> Result<String> {
        self.fallible("data-sources", "read", (kind, config)).await
    }

    async fn call_function(&mut self, name: &str, arguments: &[String]) -> Result<String> {
        self.fallible("functions", "invoke", (name, arguments)).await
    }

    async fn open(&mut self, kind: &str, config: &str) -> Result<Opened> {
        let result: ephemeral_resources::Opened = self.fallible("ephemeral-resources", "open", (kind, config)).await?;
        Ok(result.into())
    }

    async fn renew(&mut self, kind: &str) -> Result<Option<u32>> {
        self.fallible("ephemeral-resources", "renew", (kind,)).await
    }

    async fn close(&mut self, kind: &str) -> Result<()> {
        self.fallible("ephemeral-resources", "close", (kind,)).await
    }

    async fn find(&mut self, kind: &str, config: &str, limit: u64) -> Result<Vec<Found>> {
        let result: Vec<lists::Found> = self.fallible("lists", "find", (kind, config, limit)).await?;
        Ok(result.into_iter().map(Found::from).collect())
    }

    async fn act(&mut self, kind: &str, config: &str) -> Result<()> {
        self.fallible("actions", "invoke", (kind, config)).await
    }

    async fn validate(&mut self, category: Category, kind: &str, config: Partial) -> Result<Vec<Error>> {
        let arguments = (hooks::Category::from(category), kind, types::Partial::from(config));
        let errors: Vec<types::Error> = self.call("hooks", "validate", arguments).await?;
        Ok(errors.into_iter().map(Error::from).collect())
    }

    async fn plan(&mut self, kind: &str, prior: Option<&str>, plan: Partial, config: Partial) -> Result<Edits> {
        let arguments = (kind, prior, types::Partial::from(plan), types::Partial::from(config));
        let edits: hooks::Edits = self.fallible("hooks", "plan", arguments).await?;
        Ok(edits.into())
    }

    async fn canonical(&mut self, kind: &str, values: &[(String, String)]) -> Result<Vec<String>> {
        self.fallible("hooks", "canonical", (kind, values)).await
    }

    async fn upgrade(&mut self, kind: &str, version: u64, state: &str) -> Result<String> {
        self.fallible("hooks", "upgrade", (kind, version, state)).await
    }

    async fn move_state(&mut self, kind: &str, source_type: &str, source_version: u64, state: &str) -> Result<String> {
        self.fallible("hooks", "move-state", (kind, source_type, source_version, state)).await
    }

    async fn import_key(&mut self, kind: &str, id: &str) -> Result<String> {
        self.fallible("hooks", "import-key", (kind, id)).await
    }
}
