//! Every type, hook and capability of the Rust SDK.

mod sample;
mod widget;

use std::time::Duration;

use sample::Sample;
use tfwasm_sdk::prelude::*;
use widget::Widget;

/// A token that must be renewed every second. Each renewal gives it a new id.
#[derive(Model)]
struct Lease {
    #[tf(default = "reader")]
    role: String,
    #[tf(computed)]
    id: String,
    #[tf(computed, sensitive)]
    token: String,
}

impl Lease {
    fn keep(self, cx: &Context) -> Self {
        cx.remember(&self.id);
        cx.renew_in(Duration::from_secs(1));
        self
    }
}

impl Ephemeral for Lease {
    fn open(self, cx: &Context) -> Result<Self> {
        Ok(cx.post(["leases"]).json(&self).fetch::<Self>()?.keep(cx))
    }

    fn renew(cx: &Context) -> Result<()> {
        cx.put(["leases", &cx.recall::<String>()?]).fetch::<Self>()?.keep(cx);
        Ok(())
    }

    fn close(cx: &Context) -> Result<()> {
        cx.delete(["leases", &cx.recall::<String>()?]).run()
    }
}

/// Restarts the service.
#[derive(Model)]
struct Restart {
    #[tf(default = 1, range = 1..=3)]
    times: u8,
    #[tf(write_only)]
    password: Option<String>,
}

impl Action for Restart {
    fn invoke(self, cx: &Context) -> Result<()> {
        for round in 1..=self.times {
            cx.progress(format!("restart {round} of {}", self.times));
            cx.post(["restarts"]).json(&self).run()?;
        }
        Ok(())
    }
}

#[derive(Model)]
struct Address {
    host: String,
    #[tf(default = 443)]
    port: u16,
    path: Option<String>,
}

#[function]
fn addresses(scheme: Option<String>, #[tf(variadic)] addresses: Vec<Address>) -> Vec<String> {
    let scheme = scheme.as_deref().unwrap_or("https");
    let url = |a: Address| format!("{scheme}://{}:{}/{}", a.host, a.port, a.path.unwrap_or_default());
    addresses.into_iter().map(url).collect()
}

#[function]
fn echo(value: Json) -> Json {
    value
}

plugin!(
    name = "lab",
    resources = [Sample, Widget],
    data_sources = [Widget],
    ephemeral_resources = [Lease],
    actions = [Restart],
    functions = [addresses, echo],
);
