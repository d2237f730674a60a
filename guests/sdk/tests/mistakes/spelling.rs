use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Misspelt {
    #[tf(sensitve)]
    password: String,
    #[api(nmae = "roomName")]
    room: String,
    #[tf(equal = "cases")]
    colour: String,
}

#[derive(Model)]
struct Sibling {
    #[tf(conflicts_with = "imag_id")]
    image_name: Option<String>,
    image_id: Option<String>,
}

plugin!(name = "shop", resorces = [Misspelt]);

fn main() {}
