//! An ephemeral resource, an action and functions.

use std::time::Duration;

use tfwasm_sdk::prelude::*;

#[derive(Model)]
struct Grant {
    id: String,
    token: String,
    ttl: Option<u64>,
}

fn keep(request: Request, cx: &Context) -> Result<String> {
    let grant: Grant = request.fetch()?;
    cx.remember(&grant.id);
    if let Some(seconds) = grant.ttl {
        cx.renew_in(Duration::from_secs(seconds));
    }
    Ok(grant.token)
}

#[derive(Model)]
pub struct Lease {
    #[tf(default = "reader")]
    role: String,
    #[tf(computed, sensitive)]
    token: String,
}

impl Ephemeral for Lease {
    fn open(self, cx: &Context) -> Result<Self> {
        Ok(Lease { token: keep(cx.post(["leases"]).json(&self), cx)?, ..self })
    }

    fn renew(cx: &Context) -> Result<()> {
        keep(cx.put(["leases", &cx.recall::<String>()?]), cx).map(drop)
    }

    fn close(cx: &Context) -> Result<()> {
        cx.delete(["leases", &cx.recall::<String>()?]).run_if_exists()
    }
}

impl Validate for Lease {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        if config.json()["role"] == "root" {
            bail!(Self::ROLE => "that role is not leased");
        }
        Ok(())
    }
}

#[derive(Model)]
pub struct Restart {
    #[tf(default = 1)]
    times: i64,
    #[tf(write_only)]
    password: Option<String>,
}

impl Action for Restart {
    fn invoke(self, cx: &Context) -> Result<()> {
        for time in 1..=self.times {
            cx.progress(format!("restart {time} of {}", self.times));
            cx.post(["restarts"]).json(&self).run()?;
        }
        Ok(())
    }
}

impl Validate for Restart {
    fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
        if config.json()["times"] == 13 {
            bail!(Self::TIMES => "that is unlucky");
        }
        Ok(())
    }
}

/// Adds whole numbers.
#[function]
pub fn total(
    /// What to add to.
    start: i128,
    #[tf(variadic)] rest: Vec<i128>,
) -> i128 {
    start + rest.iter().sum::<i128>()
}

#[function]
pub fn echo(value: Option<Json>) -> Option<Json> {
    value
}
