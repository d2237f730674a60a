use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Shelf {
    id: String,
}

impl Resource for Shelf {
    type Key = String;

    fn create(self, _: &Context) -> Result<Self> {
        Ok(self)
    }

    fn read(_: &str, _: &Context) -> Result<Option<Self>> {
        Ok(None)
    }
}

fn main() {}
