//! Bitbucket Cloud's repositories and projects, as Atlassian's API description gives them.

use std::sync::{Arc, Mutex, MutexGuard};
use tfwasm_tests::{Api, Reply, Request, Value, json};

pub const TOKEN: &str = "workspace-token-5512";
/// A person's. Unlike the workspace's, it may read `user`.
pub const USER_TOKEN: &str = "user-token-7340";
const PAGE_LENGTH: usize = 2;

/// Serves the workspace `acme`, which starts with the project `OLD`.
pub struct Bitbucket {
    pub api: Api,
    store: Arc<Mutex<Store>>,
}

#[derive(Default)]
pub struct Store {
    pub projects: Vec<Value>,
    pub repositories: Vec<Value>,
    made: u32,
}

/// A failure's status and message.
type Answer<T = Reply> = Result<T, (u16, &'static str)>;

impl Bitbucket {
    pub fn start() -> Self {
        let mut store = Store::default();
        store.save_project(None, &json!({"key": "OLD", "name": "Oldest"})).unwrap();
        let store = Arc::new(Mutex::new(store));
        let served = store.clone();
        let api = Api::start(move |request| {
            served.lock().unwrap().answer(request).unwrap_or_else(|(status, message)| {
                Reply::json(status, json!({"type": "error", "error": {"message": message}}))
            })
        });
        Self { api, store }
    }

    pub fn endpoint(&self) -> String {
        format!("{}/2.0", self.api.url())
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }
}

fn find(objects: &[Value], fields: &[&str], wanted: &str) -> Option<usize> {
    objects.iter().position(|object| fields.iter().any(|field| object[field] == wanted))
}

fn overlay(object: &mut Value, body: &Value, fields: &[&str]) {
    for field in fields.iter().filter(|field| !body[field].is_null()) {
        object[field] = body[field].clone();
    }
}

fn keep(objects: &mut Vec<Value>, place: Option<usize>, object: Value) -> usize {
    match place {
        Some(place) => objects[place] = object,
        None => objects.push(object),
    }
    place.unwrap_or(objects.len() - 1)
}

fn slugify(name: &str) -> String {
    regex_lite::Regex::new(r"[^a-z0-9._]+").unwrap().replace_all(&name.to_lowercase(), "-").trim_matches('-').into()
}

fn page(request: &Request, origin: &str, all: &[Value]) -> Reply {
    let number: usize = request.param("page").map_or(1, |page| page.parse().unwrap());
    let values = all.chunks(PAGE_LENGTH).nth(number - 1).unwrap_or_default();
    let mut page = json!({"pagelen": PAGE_LENGTH, "page": number, "values": values});
    if all.len() > number * PAGE_LENGTH {
        let query = request.query.split("&page=").next().unwrap();
        page["next"] = format!("{origin}{}?{query}&page={}", request.path, number + 1).into();
    }
    Reply::json(200, page)
}

/// Without a valid token, lists still answer, and what is private seems not to exist.
fn answer_stranger(request: &Request, origin: &str, segments: &[&str]) -> Answer {
    match (&*request.method, segments) {
        (_, ["2.0", "user"]) | ("POST", _) => Err((401, "The request was not authenticated")),
        ("GET", ["2.0", "repositories", "acme"] | ["2.0", "workspaces", "acme", "projects"]) => {
            Ok(page(request, origin, &[]))
        }
        _ => Err((404, "It does not exist, or you have no access to it")),
    }
}

impl Store {
    fn answer(&mut self, request: &Request) -> Answer {
        let token = request.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let origin = format!("http://{}", request.header("host").unwrap());
        let segments = request.decoded_segments();
        let segments: Vec<_> = segments.iter().map(String::as_str).collect();
        if !matches!(token, Some(TOKEN | USER_TOKEN)) {
            return answer_stranger(request, &origin, &segments);
        }
        match (&*request.method, &segments[..]) {
            ("GET", ["2.0", "user"]) if token == Some(TOKEN) => Err((403, "This token has no user")),
            ("GET", ["2.0", "user"]) => Ok(Reply::json(200, json!({"type": "user"}))),
            ("GET", ["2.0", "repositories", "acme"]) => {
                let mut all: Vec<_> = (0..self.repositories.len()).map(|place| self.shown(place)).collect();
                if let Some(query) = request.param("q") {
                    all.retain(|repository| query == format!("project.key={}", repository["project"]["key"]));
                }
                Ok(page(request, &origin, &all))
            }
            (_, ["2.0", "repositories", "acme", slug]) => self.repository(request, &origin, slug),
            ("GET", ["2.0", "workspaces", "acme", "projects"]) => Ok(page(request, &origin, &self.projects)),
            ("POST", ["2.0", "workspaces", "acme", "projects"]) => {
                Ok(Reply::json(201, self.save_project(None, &request.json())?))
            }
            (_, ["2.0", "workspaces", "acme", "projects", key]) => self.project(request, &origin, key),
            _ => Err((404, "Resource not found")),
        }
    }

    fn repository(&mut self, request: &Request, origin: &str, slug: &str) -> Answer {
        match (&*request.method, find(&self.repositories, &["slug", "uuid"], slug)) {
            ("POST", Some(_)) => Err((400, "A repository with this slug already exists")),
            ("POST", None) => Ok(Reply::json(200, self.save_repository(None, slug, &request.json())?)),
            ("PUT", place) => {
                let saved = self.save_repository(place, slug, &request.json())?;
                let location = format!("{origin}/2.0/repositories/{}", saved["full_name"].as_str().unwrap());
                Ok(Reply::json(if place.is_some() { 200 } else { 201 }, saved).header("location", location))
            }
            ("GET", Some(place)) => Ok(Reply::json(200, self.shown(place))),
            ("DELETE", Some(place)) => {
                self.repositories.remove(place);
                Ok(Reply::status(204))
            }
            _ => Err((404, "No repository exists at this location")),
        }
    }

    fn project(&mut self, request: &Request, origin: &str, key: &str) -> Answer {
        match (&*request.method, find(&self.projects, &["key"], key)) {
            ("PUT", place) => {
                let mut body = request.json();
                body["key"] = body["key"].as_str().unwrap_or(key).into();
                let location = format!("{origin}/2.0/workspaces/acme/projects/{}", body["key"].as_str().unwrap());
                let saved = self.save_project(place, &body)?;
                Ok(Reply::json(if place.is_some() { 200 } else { 201 }, saved).header("location", location))
            }
            ("GET", Some(place)) => Ok(Reply::json(200, self.projects[place].clone())),
            ("DELETE", Some(place)) => {
                if self.repositories.iter().any(|repository| repository["project"] == self.projects[place]["uuid"]) {
                    return Err((403, "The project isn't empty"));
                }
                self.projects.remove(place);
                Ok(Reply::status(204))
            }
            _ => Err((404, "A project isn't hosted at this location")),
        }
    }

    fn new_object(&mut self, kind: &str) -> Value {
        self.made += 1;
        let uuid = format!("{{00000000-0000-4000-8000-{:012}}}", self.made);
        json!({"type": kind, "uuid": uuid, "description": "", "is_private": false, "created_on": "2025-12-01T00:00:00Z"})
    }

    fn save_project(&mut self, place: Option<usize>, body: &Value) -> Answer<Value> {
        let mut project = match place {
            Some(place) => self.projects[place].clone(),
            None => self.new_object("project"),
        };
        overlay(&mut project, body, &["key", "name", "description", "is_private"]);
        let key = project["key"].as_str().filter(|_| project["name"].is_string());
        if find(&self.projects, &["key"], key.ok_or((400, "A name and a key are required"))?).or(place) != place {
            return Err((400, "A project with this key already exists"));
        }
        keep(&mut self.projects, place, project.clone());
        Ok(project)
    }

    pub fn save_repository(&mut self, place: Option<usize>, slug: &str, body: &Value) -> Answer<Value> {
        let mut repository = match place {
            Some(place) => self.repositories[place].clone(),
            None => self.new_object("repository"),
        };
        if place.is_none() {
            (repository["name"], repository["project"]) = (slug.into(), self.projects[0]["uuid"].clone());
        }
        overlay(&mut repository, body, &["name", "description", "is_private"]);
        if let Some(key) = body["project"]["key"].as_str() {
            let project = find(&self.projects, &["key", "uuid"], key).ok_or((400, "No such project"))?;
            repository["project"] = self.projects[project]["uuid"].clone();
        }
        let slug = slugify(repository["name"].as_str().unwrap());
        if find(&self.repositories, &["slug"], &slug).or(place) != place {
            return Err((400, "The new slug conflicts with an existing repository's"));
        }
        if repository["is_private"] == false && self.project_of(&repository)["is_private"] == true {
            return Err((400, "Private projects cannot contain public repositories"));
        }
        repository["slug"] = slug.into();
        let place = keep(&mut self.repositories, place, repository);
        Ok(self.shown(place))
    }

    fn project_of(&self, repository: &Value) -> &Value {
        self.projects.iter().find(|project| project["uuid"] == repository["project"]).unwrap()
    }

    /// A repository as the API shows it.
    pub fn shown(&self, place: usize) -> Value {
        let mut repository = self.repositories[place].clone();
        let full_name = format!("acme/{}", repository["slug"].as_str().unwrap());
        repository["project"] = self.project_of(&repository).clone();
        repository["links"] = json!({"clone": [
            {"name": "ssh", "href": format!("git@bitbucket.org:{full_name}.git")},
            {"name": "https", "href": format!("https://caller@bitbucket.org/{full_name}.git")},
        ]});
        repository["full_name"] = full_name.into();
        repository
    }
}
