//! A plugin's exports, as the lifecycle calls them. `plugin.wit` says what each one means.

use tokio::sync::mpsc;
use url::Url;

use crate::{Deadline, Exchange, Findings};

/// A guest's error or warning.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub message: String,
    /// A JSON Pointer.
    pub path: Option<String>,
}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Error { message, path: None }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

pub struct Partial {
    pub value: String,
    pub unknown: Vec<String>,
}

pub struct Change {
    pub key: String,
    pub prior: String,
    pub plan: String,
    pub config: String,
    pub changed: Vec<String>,
}

#[derive(Default)]
pub struct Edits {
    pub set: Vec<(String, String)>,
    pub unknown: Vec<String>,
    pub replace: Vec<String>,
}

pub struct Opened {
    pub value: String,
    pub renew_in_seconds: Option<u32>,
}

pub struct Found {
    pub name: String,
    pub state: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    Managed,
    DataSource,
    Ephemeral,
    Action,
    /// The filters of a managed resource's list.
    List,
}

/// What a call is handed, and leaves behind however it ends.
#[derive(Default)]
pub struct Effects {
    pub private: Vec<u8>,
    pub checkpoint: Option<String>,
    pub warnings: Vec<Error>,
    /// The call's error is the API's definite refusal.
    pub refused: bool,
    /// Listens to an action, until its call ends.
    pub progress: Option<mpsc::Sender<String>>,
}

fn lacks<T>(export: &str) -> Result<T> {
    Err(format!("the plugin has no {export}").into())
}

/// One call into a plugin. Values are JSON text, and every export is optional. A crash or a broken
/// limit comes back as an error like the plugin's own.
#[async_trait::async_trait]
#[allow(unused_variables)]
pub trait Guest: Send + Sync {
    fn effects(&mut self) -> &mut Effects;

    fn findings(&self) -> &Findings;

    fn deadline(&self) -> &Deadline;

    /// Gets the start of what is at `url`, with the headers of `like`. It is the host's own request.
    async fn glance(&mut self, url: Url, like: &Exchange) -> Option<Exchange> {
        None
    }

    /// The provider block that would lift what this call was refused.
    fn advice(&self) -> Option<String> {
        None
    }

    async fn create(&mut self, kind: &str, plan: &str, config: &str) -> Result<String> {
        lacks("create")
    }

    async fn read(&mut self, kind: &str, key: &str, prior: Option<&str>) -> Result<Option<String>> {
        lacks("read")
    }

    async fn update(&mut self, kind: &str, change: Change) -> Result<String> {
        lacks("update")
    }

    async fn delete(&mut self, kind: &str, key: &str, prior: &str) -> Result<()> {
        lacks("delete")
    }

    async fn read_data(&mut self, kind: &str, config: &str) -> Result<String> {
        lacks("data source")
    }

    async fn call_function(&mut self, name: &str, arguments: &[String]) -> Result<String> {
        lacks("function")
    }

    async fn open(&mut self, kind: &str, config: &str) -> Result<Opened> {
        lacks("ephemeral resource")
    }

    async fn renew(&mut self, kind: &str) -> Result<Option<u32>> {
        lacks("ephemeral resource")
    }

    async fn close(&mut self, kind: &str) -> Result<()> {
        lacks("ephemeral resource")
    }

    async fn find(&mut self, kind: &str, config: &str, limit: u64) -> Result<Vec<Found>> {
        lacks("list")
    }

    async fn act(&mut self, kind: &str, config: &str) -> Result<()> {
        lacks("action")
    }

    async fn validate(&mut self, category: Category, kind: &str, config: Partial) -> Result<Vec<Error>> {
        lacks("validate hook")
    }

    async fn plan(&mut self, kind: &str, prior: Option<&str>, plan: Partial, config: Partial) -> Result<Edits> {
        lacks("plan hook")
    }

    async fn canonical(&mut self, kind: &str, values: &[(String, String)]) -> Result<Vec<String>> {
        lacks("equality of its own")
    }

    async fn upgrade(&mut self, kind: &str, version: u64, state: &str) -> Result<String> {
        lacks("upgrade hook")
    }

    async fn move_state(&mut self, kind: &str, source_type: &str, source_version: u64, state: &str) -> Result<String> {
        lacks("move hook")
    }

    async fn import_key(&mut self, kind: &str, id: &str) -> Result<String> {
        lacks("import hook")
    }
}
