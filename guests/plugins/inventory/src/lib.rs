//! A resource in a JSON API: create, read, update, delete and import.

use tfwasm_sdk::prelude::*;

/// A shelf in the inventory service.
#[derive(Model)]
struct Shelf {
    /// The service's id for the shelf, and its import id.
    #[tf(computed, key)]
    id: Option<String>,
    /// The room that the shelf stands in.
    #[tf(replace)]
    room: String,
    /// How many items fit on the shelf.
    #[tf(default = 10, range = 1..=50)]
    slots: u32,
}

impl Resource for Shelf {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.post(["shelves"]).json(&self).fetch()
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        // Lets a plan of many shelves use the list, in place of a request for each.
        cx.get(["shelves"]).pages(Paging::Link).hold("id", id);
        cx.get(["shelves", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["shelves", id]).run_if_exists()
    }
}

impl Update for Shelf {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["shelves", id])
            .json(&cx.with_cleared(&self))
            .fetch()
    }
}

plugin!(name = "inventory", resources = [Shelf]);

#[cfg(test)]
mod tests;
