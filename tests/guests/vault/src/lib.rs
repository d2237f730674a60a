//! All that makes a recording hard: a login, secrets in both directions, polling, and parallel
//! calls that each rewrite one shared list.

use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Safe {
    #[tf(computed)]
    id: String,
    name: String,
    #[tf(sensitive)]
    combination: String,
    #[tf(computed, sensitive, unreturned)]
    spare: Option<String>,
    #[tf(computed)]
    status: String,
}

impl Resource for Safe {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let made: Safe = cx.post(["safes"]).json(&self).fetch()?;
        cx.lock("index")?;
        let mut index: Vec<String> = cx.get(["index"]).fetch()?;
        index.push(made.id.clone());
        cx.put(["index"]).json(&index).run()?;
        let status = cx.poll(|| {
            let now: Safe = cx.get(["safes", &made.id]).fetch()?;
            Ok(Some(now.status).filter(|status| status == "ready"))
        })?;
        cx.sleep(std::time::Duration::from_secs(cx.settings::<Settings>()?.pause))?;
        Ok(Safe { status, ..made })
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        cx.get(["safes", id]).fetch_optional()
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        cx.delete(["safes", id]).run_if_exists()
    }
}

impl Update for Safe {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        cx.patch(["safes", id]).json(&cx.merge_patch()).fetch()
    }
}

#[derive(Model)]
struct Settings {
    /// Seconds to sleep in each create.
    #[tf(default = 0)]
    pause: u64,
}

fn log_in(cx: &Context) -> Result<Session> {
    let token: String = cx.post(["login"]).idempotent().reply_at("ticket").fetch()?;
    Ok(Session::new().header("X-Ticket", &token))
}

plugin!(name = "vault", settings = Settings, login = log_in, resources = [Safe]);
