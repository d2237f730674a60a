//! A login step, and a data source that needs its session.

use std::time::Duration;

use tfwasm_sdk::prelude::*;

#[derive(Model)]
pub struct Settings {
    #[tf(default = "north")]
    pub zone: String,
    #[tf(sensitive)]
    pass_phrase: Option<String>,
}

#[derive(Model)]
struct Ticket {
    token: String,
    tenant: String,
    ttl: Option<u64>,
    until: Option<String>,
}

/// With no password it sends nothing, so that the other cases need no login.
pub fn log_in(cx: &Context) -> Result<Session> {
    let Some(password) = cx.stand_in("auth.password") else { return Ok(Session::new()) };
    let (username, phrase) = (cx.stand_in("auth.username"), cx.settings::<Settings>()?.pass_phrase);
    let body = json!({"username": username, "password": password, "phrase": phrase});
    let ticket: Ticket = cx.post(["sessions"]).json(&body).fetch()?;
    let session = Session::new().header("X-Session", &ticket.token).data(&json!({"tenant": ticket.tenant}));
    Ok(match (ticket.until, ticket.ttl) {
        (Some(time), _) => session.expires_at(&time),
        (_, Some(seconds)) => session.expires_in(Duration::from_secs(seconds)),
        _ => session,
    })
}

#[derive(Model)]
pub struct Tenant {
    #[tf(computed)]
    name: String,
}

impl DataSource for Tenant {
    type Query = Self;

    fn lookup(_: Self, cx: &Context) -> Result<Self> {
        let session: Json = cx.session()?;
        cx.get(path!["tenants", session["tenant"].as_str()]).fetch()
    }
}
