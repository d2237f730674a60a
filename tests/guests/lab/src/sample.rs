//! One attribute of each type, and each way of nesting.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_sdk::prelude::*;

#[derive(Model)]
enum Colour {
    Red,
    #[api(name = "SKY")]
    SkyBlue,
}

#[derive(Model, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    name: Option<String>,
    #[tf(default = 1)]
    weight: u32,
    #[tf(computed, stable)]
    serial: Option<String>,
}

#[derive(Model)]
struct Cell {
    x: i32,
    note: Option<String>,
}

#[derive(Model)]
pub struct Sample {
    #[tf(computed)]
    id: String,
    text: Option<String>,
    exact: Option<Vec<Number>>,
    huge: Option<u128>,
    lowest: Option<i64>,
    ratio: Option<f64>,
    flag: Option<bool>,
    colour: Option<Colour>,
    tags: Option<BTreeSet<String>>,
    labels: Option<BTreeMap<String, String>>,
    pair: Option<(String, Cell)>,
    grid: Option<Vec<Vec<Cell>>>,
    any: Option<Json>,
    one: Option<Part>,
    list: Option<Vec<Part>>,
    set: Option<BTreeSet<Part>>,
    map: Option<BTreeMap<String, Part>>,
    #[tf(block)]
    one_block: Option<Part>,
    #[tf(block)]
    list_block: Vec<Part>,
    #[tf(block)]
    set_block: BTreeSet<Part>,
    #[tf(block)]
    map_block: BTreeMap<String, Part>,
    #[tf(group)]
    group_block: Part,
}

impl Resource for Sample {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["samples"]).json(&self).fetch()
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["samples", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["samples", id]).run_if_exists()
    }
}

impl Update for Sample {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["samples", id]).json(&self).fetch()
    }
}
