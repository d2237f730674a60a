//! Two ways to clear an attribute: a note sends all of itself, and a memo a merge patch.

use std::collections::BTreeMap;

use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Owner {
    name: String,
    email: Option<String>,
}

macro_rules! notes {
    ($($model:ident)*) => {$(
        #[derive(Model)]
        pub struct $model {
            #[tf(computed)]
            id: String,
            text: Option<String>,
            colour: Option<String>,
            owner: Option<Owner>,
            labels: Option<BTreeMap<String, String>>,
            #[tf(write_only)]
            pin: Option<String>,
        }

        resources! { $model at "notes", made by crate::post; }
    )*};
}

notes!(Note Memo);

impl Update for Note {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["notes", id]).json(&cx.with_cleared(&self)).fetch()
    }
}

impl Update for Memo {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.patch(["notes", id]).json(&cx.merge_patch()).fetch()
    }
}
