//! A JSON collection in memory.

use super::{Reply, Request};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// POST and GET at the path; GET, PUT, PATCH (top-level merge) and DELETE at `path/{id}`.
/// An object is given the `id` `"1"`, `"2"` and so on unless it brings its own. Clones share the objects.
#[derive(Clone)]
pub struct Collection {
    path: String,
    page_size: Option<usize>,
    store: Arc<Mutex<Store>>,
}

#[derive(Default)]
struct Store {
    created: u64,
    objects: BTreeMap<String, Value>,
}

impl Collection {
    pub fn new(path: &str) -> Self {
        Self { path: path.to_owned(), page_size: None, store: Arc::default() }
    }

    /// Lists in pages, which the parameter `page` numbers from 1 and `Link` headers join.
    pub fn paged(self, size: usize) -> Self {
        Self { page_size: Some(size), ..self }
    }

    fn list(&self, request: &Request) -> Reply {
        let Some(size) = self.page_size else { return Reply::json(200, self.all().into()) };
        let page: usize = request.param("page").map_or(1, |page| page.parse().unwrap());
        let objects = &self.store.lock().unwrap().objects;
        let reply = Reply::json(200, objects.values().skip((page - 1) * size).take(size).cloned().collect());
        match objects.len() > page * size {
            true => reply.header("link", format!("<{}?page={}>; rel=\"next\"", self.path, page + 1)),
            false => reply,
        }
    }

    pub fn handle(&self, request: &Request) -> Reply {
        let method = request.method.as_str();
        if request.path == self.path {
            return match method {
                "GET" => self.list(request),
                "POST" => Reply::json(201, self.insert(request.json())),
                _ => Reply::status(405),
            };
        }
        let id = request.path.strip_prefix(&self.path).and_then(|rest| rest.strip_prefix('/'));
        let mut store = self.store.lock().unwrap();
        let Some((id, object)) = id.and_then(|id| Some((id, store.objects.get_mut(id)?))) else {
            return Reply::json(404, json!({ "message": "no such object" }));
        };
        let own_id = object["id"].clone();
        match method {
            "GET" => {}
            "PUT" => *object = request.json(),
            "PATCH" => {
                request.json().as_object().unwrap().iter().for_each(|(name, value)| object[name] = value.clone())
            }
            "DELETE" => {
                store.objects.remove(id);
                return Reply::status(204);
            }
            _ => return Reply::status(405),
        }
        object["id"] = own_id;
        Reply::json(200, object.clone())
    }

    /// Stores an object, and returns it with its `id`.
    pub fn insert(&self, mut object: Value) -> Value {
        let mut store = self.store.lock().unwrap();
        store.created += 1;
        if object["id"].is_null() {
            object["id"] = store.created.to_string().into();
        }
        let id = object["id"].as_str().map_or_else(|| object["id"].to_string(), str::to_owned);
        store.objects.insert(id, object.clone());
        object
    }

    pub fn get(&self, id: &str) -> Option<Value> {
        self.store.lock().unwrap().objects.get(id).cloned()
    }

    pub fn all(&self) -> Vec<Value> {
        self.store.lock().unwrap().objects.values().cloned().collect()
    }

    /// Changes one field, as someone outside Terraform would.
    pub fn set(&self, id: &str, field: &str, value: impl Into<Value>) {
        self.store.lock().unwrap().objects.get_mut(id).expect("no such object")[field] = value.into();
    }

    pub fn remove(&self, id: &str) {
        self.store.lock().unwrap().objects.remove(id).expect("no such object");
    }
}
