//! The plugin of `tests/tests/truth_table`. `truth.py` and `truth.ts` are the same in the other SDKs.

use tfwasm_sdk::prelude::*;

/// The server gives it its id.
#[derive(Model)]
struct Shelf {
    #[tf(computed)]
    id: String,
    size: i64,
}

/// The user gives it its id.
#[derive(Model)]
#[tf(appears_within = "5m")]
struct Team {
    #[tf(replace)]
    id: String,
    size: i64,
}

#[derive(Model)]
struct Club {
    #[tf(replace, unique)]
    id: String,
    size: i64,
}

#[derive(Model)]
#[tf(idempotency_header = "Request-Id")]
struct Job {
    #[tf(computed)]
    id: String,
    size: i64,
    #[tf(computed)]
    status: String,
    #[tf(computed)]
    link: String,
}

#[derive(Model)]
#[api(tag = "type")]
enum Check {
    Http {
        url: String,
    },
    #[api(name = "TCP")]
    Tcp {
        port: Option<i64>,
    },
    Off,
}

#[derive(Model)]
struct Monitor {
    #[tf(computed)]
    id: String,
    #[tf(equal = "server")]
    colour: String,
    #[api(flatten)]
    check: Check,
}

macro_rules! resources {
    ($($model:ident at $path:literal, made by $create:expr;)*) => {$(
        impl Resource for $model {
            type Key = String;

            fn create(self, cx: &Context) -> Result<Self> {
                $create(cx.post([$path]).json(&self), cx)
            }

            fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
                if $path == "shelves" {
                    cx.get([$path]).pages(Paging::Link).hold("id", id);
                }
                cx.get([$path, id]).fetch_optional()
            }

            fn delete(id: &str, cx: &Context) -> Result<()> {
                cx.delete([$path, id]).run_if_exists()
            }
        }
    )*};
}

mod batch;
mod login;
mod notes;
mod paging;
mod stateless;

resources! {
    Shelf at "shelves", made by post;
    Team at "teams", made by post;
    Club at "clubs", made by post;
    Job at "jobs", made by start;
    Monitor at "monitors", made by watch;
}

fn post<T: Value>(request: Request, _: &Context) -> Result<T> {
    request.fetch()
}

/// Knows of a refusal that the host cannot tell from a success.
fn watch(request: Request, cx: &Context) -> Result<Monitor> {
    let reply: Json = request.fetch()?;
    match reply["verdict"].as_str() {
        Some(verdict) => Err(Error::new(verdict).refused()),
        None => cx.decode(&reply),
    }
}

fn start(request: Request, cx: &Context) -> Result<Job> {
    cx.post(["quota"]).read_only().run()?;
    let job: Job = request.idempotent().fetch()?;
    cx.poll(|| {
        let now: Job = cx.get(RawUrl(&job.link)).fetch()?;
        Ok((now.status == "ready").then_some(now))
    })
}

impl Update for Shelf {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["shelves", id]).json(&self).fetch()
    }
}

/// Shelves of at least a size.
#[derive(Model)]
struct ShelfFilter {
    #[tf(default = 0)]
    min_size: i64,
}

impl List for Shelf {
    type Filter = ShelfFilter;

    fn list(filter: ShelfFilter, cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(cx.get(["shelves"]).query("min", filter.min_size).pages(Paging::Link))
    }

    fn display_name(&self) -> Option<String> {
        Some(format!("shelf of {}", self.size))
    }
}

impl Update for Team {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["teams", id]).json(&self).run()?;
        cx.get(["teams", id]).fetch()
    }
}

impl Update for Monitor {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.put(["monitors", id]).json(&self).fetch()
    }
}

plugin!(
    name = "rust",
    version = "1.0.0",
    description = "",
    token(header = "X-Token"),
    hmac(message = "{method} {path}", key_encoding = "hex", headers = json!({"X-Signature": "{signature}"})),
    settings = login::Settings,
    login = login::log_in,
    stand_ins = ["auth.username", "auth.password", "pass_phrase"],
    resources = [Shelf, Team, Club, Job, Monitor, batch::Batch, notes::Note, notes::Memo],
    data_sources = [paging::Names, paging::Search, login::Tenant],
    ephemeral_resources = [stateless::Lease],
    actions = [stateless::Restart],
    functions = [stateless::total, stateless::echo],
);
