//! The manual's pages, with their code taken from the text.

mod advice;
mod code;
mod no_code;
mod tutorial;

use std::fs;
use tfwasm_tests::{Launch, Outcome, Workspace, root};

/// A page's fenced blocks, each with the words after its opening fence, and the paragraphs between them as `prose`.
fn blocks(page: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(root().join("docs").join(page)).unwrap().replace("\r\n", "\n");
    let block = |(index, text): (usize, &str)| match text.split_once('\n') {
        Some((kind, body)) if index % 2 == 1 => (kind.to_owned(), body.to_owned()),
        _ => ("prose".to_owned(), text.to_owned()),
    };
    page.split("```").enumerate().map(block).collect()
}

/// Runs commands as in one terminal, which keeps its folder and variables.
fn in_terminal(ws: &Workspace, commands: &str) -> Outcome {
    let script = format!("touch \"$0\"; . \"$0\"\n{commands}\n{{ export -p; echo \"cd '$PWD'\"; }} >\"$0\"");
    ws.program("sh").args(["-ec", &script]).arg(ws.outside("terminal")).outcome().succeeds()
}

/// The fenced blocks under one heading of `recipes.md`.
fn recipe(title: &str) -> Vec<(String, String)> {
    let heading = format!("\n## {title}\n");
    let starts = |(kind, text): &(String, String), heading: &str| kind == "prose" && text.contains(heading);
    let rest = blocks("recipes.md").into_iter().skip_while(|block| !starts(block, &heading)).skip(1);
    let found: Vec<_> = rest.take_while(|block| !starts(block, "\n## ")).filter(|(kind, _)| kind != "prose").collect();
    assert!(!found.is_empty(), "there is no code under {title}");
    found
}

/// A path from the terminal's folder.
fn at_terminal(ws: &Workspace, file: &str) -> String {
    format!("{}/{file}", in_terminal(ws, "pwd").stdout.trim())
}

fn patch(ws: &Workspace, file: &str, diff: &str) {
    let side = |other| diff.lines().filter(move |line| !line.starts_with(other)).map(|line| &line[1..]);
    let [old, new] = ['+', '-'].map(|other| side(other).collect::<Vec<_>>().join("\n"));
    ws.edit(at_terminal(ws, file), &old, &new);
}

fn with_cargo(ws: &Workspace) {
    // Cargo needs its registry, which a bare workspace's dead-end proxy would keep from it.
    ws.rust()
        .env("CARGO_HTTP_PROXY", std::env::var("HTTPS_PROXY").or(std::env::var("https_proxy")).unwrap_or_default());
}
