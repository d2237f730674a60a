//! One of everything that `tfwasm call` can run and `tfwasm docs` can describe.

use tfwasm_sdk::prelude::*;

/// A drawer: "locked", as in <Drawer>.
#[derive(Model)]
#[tf(timeouts(create = "1h"))]
struct Drawer {
    #[tf(computed)]
    id: String,
    #[tf(replace)]
    desk: String,
    label: Option<String>,
    #[tf(unreturned)]
    note: Option<String>,
    #[tf(block)]
    lock: Vec<Lock>,
}

#[derive(Model)]
struct Lock {
    #[tf(sensitive)]
    code: u32,
}

impl Resource for Drawer {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let made: Drawer = cx.post(["drawers"]).json(&self).fetch()?;
        cx.get(["ready", &made.desk]).run()?;
        Ok(made)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["drawers", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["drawers", id]).run_if_exists()
    }
}

impl Update for Drawer {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.patch(["drawers", id]).json(&cx.merge_patch()).fetch()
    }
}

impl List for Drawer {
    type Filter = ();

    fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(cx.get(["drawers"]).pages(Paging::Link))
    }
}

#[derive(Model)]
struct Pass {
    holder: String,
    #[tf(computed)]
    text: String,
}

impl Ephemeral for Pass {
    fn open(self, _: &Context) -> Result<Self> {
        let text = format!("open sesame, {}", self.holder);
        Ok(Pass { text, ..self })
    }

    fn close(cx: &Context) -> Result<()> {
        cx.get(["ready", "closed"]).run()
    }
}

#[derive(Model)]
#[tf(deprecated = "Desks tidy themselves now.")]
struct Tidy {
    desk: String,
}

impl Action for Tidy {
    fn invoke(self, cx: &Context) -> Result<()> {
        cx.progress(format!("Tidying {}", self.desk));
        cx.get(["ready", &self.desk]).run()
    }
}

/// Adds whole numbers.
#[function]
fn sum(first: i128, #[tf(variadic)] rest: &[i128]) -> i128 {
    first + rest.iter().sum::<i128>()
}

plugin!(
    name = "desk",
    wants(hosts = ["*.desk.example"], env = ["DESK_*"]),
    resources = [Drawer],
    ephemeral_resources = [Pass],
    actions = [Tidy],
    functions = [sum],
);
