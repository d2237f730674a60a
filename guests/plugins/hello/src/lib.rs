//! The smallest plugin: one resource, which lives in Terraform's state alone.

use tfwasm_sdk::prelude::*;

/// A greeting.
#[derive(Model)]
struct Greeting {
    /// Who to greet.
    #[tf(length = 1..)]
    name: String,
    /// The name that the greeting was created with.
    #[tf(computed)]
    id: String,
    /// The text of the greeting.
    #[tf(computed)]
    message: String,
}

impl Greeting {
    fn new(id: &str, name: &str) -> Self {
        Greeting {
            id: id.to_owned(),
            name: name.to_owned(),
            message: format!("Hello, {name}!"),
        }
    }
}

impl Resource for Greeting {
    type Key = String;

    fn create(self, _: &Context) -> Result<Self> {
        Ok(Greeting::new(&self.name, &self.name))
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        // There is no API to ask. An import has no prior state, only the id.
        Ok(cx.prior()?.or_else(|| Some(Greeting::new(id, id))))
    }

    fn delete(_: &str, _: &Context) -> Result<()> {
        Ok(())
    }
}

impl Update for Greeting {
    fn update(self, id: &str, _: &Context) -> Result<Self> {
        Ok(Greeting::new(id, &self.name))
    }
}

plugin!(name = "hello", endpoint = false, resources = [Greeting]);

#[cfg(test)]
mod tests;
