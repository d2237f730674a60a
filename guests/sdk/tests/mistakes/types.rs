use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Shelf {
    id: u64,
    #[tf(range = 1..=50)]
    room: String,
}

impl Resource for Shelf {
    type Key = String;

    fn create(self, _: &Context) -> Result<Self> {
        Ok(self)
    }

    fn read(_: &str, _: &Context) -> Result<Option<Self>> {
        Ok(None)
    }

    fn delete(_: &str, _: &Context) -> Result<()> {
        Ok(())
    }
}

plugin!(name = "shop", resources = [Shelf]);

fn main() {}
