use tfwasm_sdk::prelude::*;

#[derive(Model)]
#[api(tag = "type")]
enum Bare {
    Port(u16),
    Off,
}

#[derive(Model)]
enum Unnamed {
    Range(u16, u16),
    Off,
}

#[derive(Model)]
enum Hidden {
    #[tf(write_only)]
    Password(String),
    Off,
}

#[derive(Model)]
struct Flat {
    #[api(flatten)]
    name: String,
}

fn main() {}
