//! Sends nothing through the SDK: `wstd` knows only `wasi:http`.

use tfwasm_sdk::{prelude::*, serde_json};
use uuid::Uuid;
use wstd::http::{Client, Request};

fn exchange(method: &str, url: &str, headers: &[(&str, &str)], body: Vec<u8>) -> Result<(u16, String)> {
    let request = Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)).body(body)?;
    let exchange = async {
        let mut response = Client::new().send(request).await?;
        Ok((response.status().as_u16(), response.body_mut().str_contents().await?.to_owned()))
    };
    wstd::runtime::block_on(exchange).map_err(|cause: wstd::http::Error| Error::new(cause))
}

/// The reply, or none for a 404.
fn api(cx: &Context, method: &str, path: &str, headers: &[(&str, &str)], body: Option<Json>) -> Result<Option<Json>> {
    let url = format!("{}/{path}", cx.endpoint().unwrap_or_default());
    let headers = [headers, &[("Content-Type", "application/json")]].concat();
    match exchange(method, &url, &headers, body.map(|body| body.to_string().into()).unwrap_or_default())? {
        (404, _) => Ok(None),
        (204, _) => Ok(Some(Json::Null)),
        (200..300, reply) => Ok(Some(serde_json::from_str(&reply)?)),
        (status, _) => bail!("the API answered {status}"),
    }
}

#[derive(Model)]
struct Note(String);

#[derive(Model)]
struct Parcel {
    #[tf(computed)]
    id: Uuid,
    owner: Uuid,
    note: Option<Note>,
}

/// Switches that stand for edits to the plugin.
#[derive(Model)]
struct Settings {
    if_match: Option<String>,
    #[tf(default = true)]
    sends_null: bool,
}

impl Resource for Parcel {
    type Key = Uuid;

    fn create(self, cx: &Context) -> Result<Self> {
        cx.decode(&api(cx, "POST", "parcels", &[], Some(self.to_api()))?.unwrap_or_default())
    }

    fn read(id: &Uuid, cx: &Context) -> Result<Option<Self>> {
        api(cx, "GET", &format!("parcels/{id}"), &[], None)?.map(|reply| cx.decode(&reply)).transpose()
    }

    fn delete(id: &Uuid, cx: &Context) -> Result<()> {
        api(cx, "DELETE", &format!("parcels/{id}"), &[], None).map(drop)
    }
}

impl Update for Parcel {
    fn update(self, id: &Uuid, cx: &Context) -> Result<Self> {
        let Settings { if_match, sends_null } = cx.settings()?;
        let headers = Vec::from_iter(if_match.as_deref().map(|tag| ("If-Match", tag)));
        let body = if sends_null { cx.with_cleared(&self) } else { self.to_api() };
        cx.decode(&api(cx, "PUT", &format!("parcels/{id}"), &headers, Some(body))?.unwrap_or_default())
    }
}

/// Posts `text` so many `times`, or with none, gets.
#[derive(Model)]
struct Fetch {
    url: String,
    #[tf(default = "x")]
    text: String,
    #[tf(default = 0)]
    times: usize,
    #[tf(default = false)]
    unwraps: bool,
    #[tf(computed)]
    status: u16,
    #[tf(computed)]
    length: usize,
}

impl DataSource for Fetch {
    type Query = Self;

    fn lookup(query: Self, cx: &Context) -> Result<Self> {
        let text = cx.stand_in(&query.text).unwrap_or_else(|| query.text.clone());
        let method = if query.times > 0 { "POST" } else { "GET" };
        let headers = [("Connection", "keep-alive"), ("Accept-Encoding", "br")];
        let outcome = exchange(method, &query.url, &headers, text.repeat(query.times).into());
        assert!(outcome.is_ok() || !query.unwraps);
        outcome.map(|(status, body)| Fetch { status, length: body.len(), ..query })
    }
}

#[function]
fn peek(url: String) -> Result<u16> {
    Ok(exchange("GET", &url, &[], Vec::new())?.0)
}

fn log_in(cx: &Context) -> Result<Session> {
    let reply = api(cx, "POST", "login", &[], Some(json!({"password": cx.stand_in("auth.password")})))?;
    Ok(Session::new().header("X-Ticket", reply.unwrap_or_default()["ticket"].as_str().unwrap_or_default()))
}

plugin!(
    name = "client",
    settings = Settings,
    login = log_in,
    stand_ins = ["auth.username", "auth.password"],
    resources = [Parcel],
    data_sources = [Fetch],
    functions = [peek],
);
