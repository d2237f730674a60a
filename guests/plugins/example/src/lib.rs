//! A resource that calls an API once, when it is created.

use tfwasm_sdk::prelude::*;

/// A server with UUIDs from the generator. A change of count fetches new ones.
#[derive(Model)]
struct Server {
    /// How many UUIDs to fetch.
    #[tf(replace, pattern = "^[0-9]+$")]
    uuid_count: String,
    /// The count.
    #[tf(computed)]
    id: String,
    /// The UUIDs.
    #[tf(computed)]
    uuids: Vec<String>,
}

impl Resource for Server {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let count = &self.uuid_count;
        let uuids: Vec<String> = cx.get(["api", "generate", "v1", "count", count]).fetch()?;
        if count.parse() != Ok(uuids.len()) {
            bail!(Self::UUID_COUNT => "asked for {count} UUIDs, but the generator gave {}", uuids.len());
        }
        let id = count.clone();
        Ok(Server { id, uuids, ..self })
    }

    fn read(_: &str, cx: &Context) -> Result<Option<Self>> {
        match cx.prior()? {
            None => bail!("the generator keeps no UUIDs, so there is nothing to import"),
            stored => Ok(stored),
        }
    }

    fn delete(_: &str, _: &Context) -> Result<()> {
        Ok(())
    }
}

plugin!(
    name = "example",
    endpoint(default = "https://www.uuidtools.com"),
    resources = [Server],
);

#[cfg(test)]
mod tests;
