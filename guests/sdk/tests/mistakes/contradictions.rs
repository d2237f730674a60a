use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Shelf {
    #[tf(computed, default = 1)]
    slots: u32,
    #[tf(range = 1..50)]
    height: u32,
    #[tf(pattern = "(")]
    room: String,
}

#[derive(Model)]
#[tf(timeouts(create = "soon"))]
struct Slow {
    id: String,
}

#[function]
fn join(#[tf(variadic)] parts: Vec<String>, separator: String) -> String {
    parts.join(&separator)
}

plugin!(name = "my_shop");

fn main() {}
