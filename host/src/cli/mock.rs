//! `tfwasm mock`: a JSON API in memory, for a plugin whose real API is not at hand yet.

use std::{
    collections::BTreeMap,
    convert::Infallible,
    net::Ipv4Addr,
    sync::{Arc, Mutex},
};

use anyhow::Context;
use http::{Request, Response, StatusCode, header::CONTENT_TYPE};
use http_body_util::{BodyExt, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Map, Value as Json, json};
use tokio::net::TcpListener;

use crate::output;

const MAX_BODY_BYTES: usize = 1 << 20;

/// Serve a practice API on this machine, which a new plugin works against
///
/// Any /NAME is a collection: POST adds a JSON object and gives it an id, and GET lists them. /NAME/ID takes GET, PUT,
/// PATCH and DELETE. Nothing is kept after Ctrl-C.
#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1, or 0 for any that is free
    #[arg(long, default_value_t = 7433)]
    port: u16,
}

#[derive(Default)]
struct Store {
    created: u64,
    /// By collection and id.
    objects: BTreeMap<(String, u64), Map<String, Json>>,
}

type Answer = Result<(StatusCode, Json), (StatusCode, &'static str)>;

pub async fn run(Args { port }: Args) -> anyhow::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
    output::print(&format!("http://{}", listener.local_addr()?))?;
    eprintln!("Serving a practice API. Ctrl-C stops.");
    let store = Arc::new(Mutex::default());
    loop {
        let (connection, store) = (TokioIo::new(listener.accept().await?.0), store.clone());
        let service = service_fn(move |request| respond(store.clone(), request));
        tokio::spawn(http1::Builder::new().serve_connection(connection, service));
    }
}

async fn respond(store: Arc<Mutex<Store>>, request: Request<Incoming>) -> Result<Response<String>, Infallible> {
    let (head, body) = request.into_parts();
    let (method, path) = (head.method.as_str(), head.uri.path());
    let answer = match Limited::new(body, MAX_BODY_BYTES).collect().await {
        Ok(body) => store.lock().expect("no answer panics").answer(method, path, &body.to_bytes()),
        Err(_) => Err((StatusCode::PAYLOAD_TOO_LARGE, "the body must be at most 1 MiB")),
    };
    let (status, body) = answer.unwrap_or_else(|(status, message)| (status, json!({ "message": message })));
    let body = if body.is_null() { String::new() } else { body.to_string() };
    eprintln!("{method} {path} {} {body}", status.as_u16());
    let response = Response::builder().status(status).header(CONTENT_TYPE, "application/json");
    Ok(response.body(body).expect("a valid status and header"))
}

impl Store {
    fn answer(&mut self, method: &str, path: &str, body: &[u8]) -> Answer {
        const MISSING: (StatusCode, &str) = (StatusCode::NOT_FOUND, "there is no such object");
        let sent = || {
            serde_json::from_slice::<Map<_, _>>(body)
                .or(Err((StatusCode::BAD_REQUEST, "the body must be a JSON object")))
        };
        let path = path.trim_matches('/');
        // Names and ids take turns, as in rooms/1/shelves.
        let object = path.rsplit_once('/').filter(|_| path.split('/').count().is_multiple_of(2));
        let key = object.map(|(collection, id)| id.parse().map(|id| (collection.to_owned(), id)).or(Err(MISSING)));
        let key = key.transpose()?;
        let stored = key.as_ref().map(|key| self.objects.get(key).cloned().ok_or(MISSING)).transpose()?;
        let (status, key, mut object) = match (method, key.zip(stored)) {
            ("GET", None) => {
                let members = self.objects.iter().filter(|((collection, _), _)| collection == path);
                return Ok((StatusCode::OK, members.map(|(_, object)| object.clone()).collect()));
            }
            ("GET", Some((_, stored))) => return Ok((StatusCode::OK, stored.into())),
            ("DELETE", Some((key, _))) => {
                self.objects.remove(&key);
                return Ok((StatusCode::NO_CONTENT, Json::Null));
            }
            ("POST", None) => (StatusCode::CREATED, (path.to_owned(), self.created + 1), sent()?),
            ("PUT", Some((key, _))) => (StatusCode::OK, key, sent()?),
            ("PATCH", Some((key, stored))) => (StatusCode::OK, key, stored.into_iter().chain(sent()?).collect()),
            _ => {
                return Err((
                    StatusCode::METHOD_NOT_ALLOWED,
                    "use POST on a collection, or PUT, PATCH or DELETE on an object",
                ));
            }
        };
        self.created = self.created.max(key.1);
        object.insert("id".into(), key.1.to_string().into());
        self.objects.insert(key, object.clone());
        Ok((status, object.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_collection_keeps_its_objects_and_reuses_no_id() {
        let mut store = Store::default();
        let exchanges = [
            ("POST /rooms", r#"{"a":1,"b":2}"#, 201, json!({"id": "1", "a": 1, "b": 2})),
            ("POST /rooms/1/shelves", "{}", 201, json!({"id": "2"})),
            ("PATCH /rooms/1", r#"{"a":3}"#, 200, json!({"id": "1", "a": 3, "b": 2})),
            ("PUT /rooms/1", r#"{"id":"9","a":4}"#, 200, json!({"id": "1", "a": 4})),
            ("PUT /rooms/1", "[]", 400, Json::Null),
            ("GET /rooms/", "", 200, json!([{"id": "1", "a": 4}])),
            ("DELETE /rooms", "", 405, Json::Null),
            ("DELETE /rooms/1/shelves/2", "", 204, Json::Null),
            ("GET /rooms/1/shelves/2", "", 404, Json::Null),
            ("GET /rooms/attic", "", 404, Json::Null),
            ("POST /rooms", "{}", 201, json!({"id": "3"})),
        ];
        for (request, body, status, expected) in exchanges {
            let (method, path) = request.split_once(' ').unwrap();
            let answer = store.answer(method, path, body.as_bytes()).unwrap_or_else(|(status, _)| (status, Json::Null));
            assert_eq!((answer.0.as_u16(), answer.1), (status, expected), "{request}");
        }
    }
}
