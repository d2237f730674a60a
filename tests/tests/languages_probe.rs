//! All that the Python and TypeScript SDKs offer, through one plugin that is written in both.

use std::collections::BTreeSet;
use std::fs;
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Collection, Core, Launch, Reply, Value, Workspace, json, root, tools};

const JOB: &str = "wasm_probe_job.j";

/// 2^64 + 1, and more digits than a float has.
const SERIAL: &str = "18446744073709551617";
const PRICE: &str = "0.1000000000000000000000001";

#[test]
fn python() {
    let probe = Probe::build("python", "py", tools::COMPONENTIZE_PY);
    probe.everything("IndexError: list index out of range", |line| {
        format!("File \"plugin.py\", line {line}, in first_word")
    });
}

#[test]
fn typescript() {
    let probe = Probe::build("typescript", "ts", tools::JCO);
    probe
        .everything("TypeError: cannot read property 'toUpperCase'", |line| format!("at firstWord (plugin.ts:{line})"));
}

struct Probe {
    ws: Workspace,
    api: Api,
    jobs: Collection,
    source: String,
    /// What the next reads of a job get, in place of the stored one.
    upcoming: Arc<Mutex<Vec<Reply>>>,
}

impl Probe {
    fn build(language: &str, extension: &str, builder: tools::Tool) -> Probe {
        let ws = Workspace::new(Core::Terraform);
        ws.tool(builder).tfwasm(&["new", "probe", "--lang", language]).succeeds();
        let source = fs::read_to_string(root().join(format!("guests/{language}/tests/probe.{extension}"))).unwrap();
        // As an editor on Windows may save it.
        let saved = format!("\u{feff}{}", source.replace("\"../tfwasm/", "\"./tfwasm/").replace('\n', "\r\n"));
        ws.write(format!("probe/plugin.{extension}"), saved);
        ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(ws.path("probe")).outcome().succeeds();

        let (jobs, upcoming) = (Collection::new("/jobs"), Arc::new(Mutex::new(Vec::new())));
        let (stored, scripted) = (jobs.clone(), upcoming.clone());
        let api = Api::start(move |request| match (request.method.as_str(), &request.segments()[..]) {
            (_, ["me"]) => Reply::json(200, json!({"name": "ann"})),
            (_, ["echo"]) => Reply::text(200, request.text()),
            (_, ["folders", "locked"]) => Reply::json(403, json!({"message": "keep out"})),
            (_, ["folders", _]) if request.param("after").is_some() => Reply::json(200, json!({"names": ["c"]})),
            (_, ["folders", _]) => Reply::json(200, json!({"names": ["a", "b"], "next": "b"})),
            ("POST", _) => {
                let mut job = request.json();
                (job["password"], job["status"], job["unheard_of"]) = (Value::Null, "ready".into(), true.into());
                job = stored.insert(job);
                job["status"] = "starting".into();
                Reply::json(201, job)
            }
            ("GET", _) => scripted.lock().unwrap().pop().unwrap_or_else(|| stored.handle(request)),
            _ => stored.handle(request),
        });
        ws.env("PROBE_ENDPOINT", api.url());
        Probe { ws, api, jobs, source, upcoming }
    }

    /// A build is costly, so one test takes each language through all of these.
    fn everything(&self, exception: &str, frame: impl Fn(usize) -> String) {
        self.functions_are_exact_and_data_sources_differ_in_their_random_numbers();
        let line = self.source.lines().position(|line| line.contains("The traceback ends here")).unwrap() + 1;
        self.mistakes_become_diagnostics(exception, &frame(line));
        self.a_failed_create_is_recorded();
        self.a_resource_is_created_and_read();
        self.old_state_is_upgraded();
        self.state_moves_from_another_type();
        self.an_import_id_becomes_the_key();
    }

    fn functions_are_exact_and_data_sources_differ_in_their_random_numbers(&self) {
        self.ws.config(format!(
            r#"
            data "wasm_probe_dice" "d" {{ count = 3 }}
            data "wasm_probe_names" "n" {{ folder = "a/b c?" }}
            output "rolls" {{ value = flatten(data.wasm_probe_dice.d[*].rolls) }}
            output "total" {{ value = tostring(provider::wasm::probe_total({SERIAL}, 1, 1e30)) }}
            output "echo" {{ value = jsonencode(provider::wasm::probe_echo({{ a = [{SERIAL}, {PRICE}, "é🌍", null] }})) }}
            output "year" {{ value = provider::wasm::probe_year("29 Feb 2024") }}
            output "digest" {{ value = provider::wasm::probe_digest("é") == sha256("é") }}
            "#
        ));
        self.ws.apply().says("folders are going away");
        let rolls = self.ws.output("rolls");
        assert_eq!(
            rolls.as_array().unwrap().iter().map(Value::to_string).collect::<BTreeSet<_>>().len(),
            15,
            "{rolls}"
        );
        assert_eq!(self.ws.output("total"), "1000000000018446744073709551618");
        assert_eq!(self.ws.output("echo"), format!(r#"{{"a":[{SERIAL},{PRICE},"é🌍",null]}}"#));
        assert_eq!((self.ws.output("year"), self.ws.output("digest")), (json!(2024), json!(true)));
        let names = self.ws.attributes("data.wasm_probe_names.n");
        assert_eq!((&names["names"], &names["greeting"]), (&json!(["a", "b", "c"]), &json!("héllo 🌍")));
        assert_eq!(self.api.log()[0], "GET /folders/a%2Fb%20c%3F");
    }

    fn mistakes_become_diagnostics(&self, exception: &str, frame: &str) {
        self.ws.config(
            r#"
            resource "wasm_probe_job" "root" {
              name   = "root"
              serial = 1
              price  = 1
            }
            output "crash" { value = provider::wasm::probe_misbehave("crash") }
            output "date" { value = provider::wasm::probe_misbehave("date") }
            output "random" { value = provider::wasm::probe_misbehave("random") }
            "#,
        );
        let refused = self.ws.plan_fails().says(exception).says(frame).lacks("dispatch");
        refused.says("that name is taken").says("asked for the date").says("asked for secure random numbers");

        self.ws.config(r#"data "wasm_probe_names" "n" { folder = "locked" }"#);
        self.ws.plan_fails().says("403 Forbidden: keep out").lacks("plugin.");
    }

    fn job(&self, name: &str, more: &str) {
        self.ws.config(format!(
            r#"
            provider "wasm" {{
              probe {{ zone = "south" }}
            }}
            resource "wasm_probe_job" "j" {{
              name     = "{name}"
              serial   = {SERIAL}
              price    = {PRICE}
              password = "hunter22"
              rule {{ port = 22 }}
            }}
            {more}"#
        ));
    }

    fn answer_next_read(&self, reply: Reply) {
        self.upcoming.lock().unwrap().push(reply);
    }

    fn a_failed_create_is_recorded(&self) {
        self.job("Nightly", "");
        self.answer_next_read(Reply::json(400, json!({"message": "try another day"})));
        self.ws.apply_fails().says("try another day");
        let job = self.ws.instance(JOB);
        assert_eq!((&job["status"], &job["attributes"]["id"]), (&json!("tainted"), &json!("1")));
    }

    fn a_resource_is_created_and_read(&self) {
        self.api.take_requests();
        self.ws.apply().says("1 added, 0 changed, 1 destroyed");
        let creation = self.api.take_requests().into_iter().find(|request| request.method == "POST").unwrap();
        let body = format!(
            r#"{{"meta":{{"displayName":"Nightly"}},"serial":{SERIAL},"price":{PRICE},"tags":[],"rule":[{{"port":22,"protocol":"tcp"}}],"password":"hunter22"}}"#
        );
        assert_eq!((creation.line(), creation.text()), ("POST /jobs?zone=south".to_owned(), body));
        let state = self.ws.read("terraform.tfstate");
        assert!(state.contains(&format!("job {SERIAL}")) && state.contains(PRICE) && !state.contains("hunter22"));

        self.jobs.set("2", "meta", json!({"displayName": "NIGHTLY"}));
        self.ws.assert_empty_plan();
        assert_eq!(self.api.take_requests()[0].header("if-none-match"), Some("etag-1"));

        for (body, problem) in [("", "is empty, but should be JSON"), ("null", "is missing or null")] {
            self.answer_next_read(Reply::text(200, body));
            self.ws.plan_fails().says(problem);
        }
        let job = self.jobs.get("2").unwrap();
        self.jobs.remove("2");
        self.ws.plan().says("1 to add, 0 to change, 0 to destroy");
        assert!(self.api.log().contains(&"GET /me".into()), "the plugin's witness vouches for the 404");
        self.jobs.insert(job);
    }

    fn an_import_id_becomes_the_key(&self) {
        self.ws.remove("terraform.tfstate");
        self.job("nightly", &format!("import {{\n to = {JOB}\n id = \"job:2\"\n}}"));
        self.ws.apply().says("1 imported, 0 added").says("0 destroyed");
    }

    fn state_moves_from_another_type(&self) {
        self.ws.edit("terraform.tfstate", "\"wasm_probe_job\"", "\"wasm_probe_task\"");
        self.job("Nightly", &format!("moved {{\n from = wasm_probe_task.j\n to = {JOB}\n}}"));
        self.ws.plan().says("has moved to").says("0 to add").says("0 to destroy");
    }

    fn old_state_is_upgraded(&self) {
        let mut state = self.ws.state();
        let job = &mut state["resources"][0]["instances"][0];
        job["schema_version"] = 0.into();
        job["attributes"]["number"] = job["attributes"]["serial"].take();
        self.ws.write("terraform.tfstate", state.to_string());
        self.ws.run(&["plan", "-refresh=false"]).succeeds().says("No changes");
    }
}
