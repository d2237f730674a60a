//! JSON and YAML files as people save them, read into JSON values.

use std::{collections::HashMap, fs::File, io::Read, path::Path};

use anyhow::{Context, Result, anyhow, bail, ensure};
use saphyr_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value as Json};

pub const MAX_BYTES: u64 = 64 << 20;
const MAX_DEPTH: usize = 120;

/// How much aliases may repeat, counting each value as [`VALUE_BYTES`] and its text.
const MAX_ALIASED_BYTES: usize = 64 << 20;
const VALUE_BYTES: usize = 64;

/// Where a mapping's key is written. Lines count from 1 and columns from 0.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub line: usize,
    pub column: usize,
    /// Where its value begins, if that is a mapping.
    pub mapping: Option<(usize, usize)>,
}

/// Each key's spot, by the keys that lead to it.
pub type Spots = HashMap<Vec<String>, Spot>;

/// A file's text, with any byte-order mark.
pub fn read(path: &Path) -> Result<String> {
    let read = || -> Result<String> {
        let too_large = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
        let metadata = path.metadata()?;
        ensure!(!metadata.is_dir(), "it is a folder. Name the file in it");
        ensure!(metadata.len() <= MAX_BYTES, too_large);
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, too_large);
        String::from_utf8(bytes).map_err(|_| anyhow!("it is not UTF-8 text. Save it as UTF-8, uncompressed"))
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

/// Reads JSON or YAML, whatever the file is called.
pub fn parse(text: &str) -> Result<Json> {
    let text = without_mark(text);
    if !text.trim_start().starts_with(['{', '[']) {
        return Builder::default().build(text);
    }
    // YAML can begin so too, but a mistake in such a file is most likely one in JSON.
    serde_json::from_str(text)
        .or_else(|cause| Builder::default().build(text).map_err(|_| anyhow!("it is not valid JSON: {cause}")))
}

/// Reads YAML, and where its keys are.
pub fn parse_with_spots(text: &str) -> Result<(Json, Spots)> {
    let mut builder = Builder { spots: Some(Spots::new()), ..Builder::default() };
    Ok((builder.build(without_mark(text))?, builder.spots.unwrap_or_default()))
}

/// A value with its weight in bytes and its depth.
#[derive(Clone)]
struct Measured(Json, usize, usize);

struct Open {
    so_far: Measured,
    anchor: usize,
    key: Option<String>,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    aliased: usize,
    root: Option<Json>,
    spots: Option<Spots>,
}

impl Builder {
    fn build(&mut self, text: &str) -> Result<Json> {
        for event in Parser::new_from_str(text) {
            let (event, span) = event
                .map_err(|cause| anyhow!("line {}: it is not valid YAML: {}", cause.marker().line(), cause.info()))?;
            let at = (span.start.line(), span.start.col());
            self.take(event, at).with_context(|| format!("line {}", at.0))?;
        }
        self.root.take().context("it is empty")
    }

    fn take(&mut self, event: Event<'_>, at: (usize, usize)) -> Result<()> {
        match event {
            Event::Scalar(text, ..) if self.wants_key() => self.key(text.into_owned(), at),
            Event::Scalar(text, style, anchor, tag) => {
                let is_text = style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                let weight = VALUE_BYTES + text.len();
                let value = if is_text { Json::String(text.into_owned()) } else { plain(&text) };
                self.finish(Measured(value, weight, 0), anchor)
            }
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).context("an alias lies inside the value that it names")?.clone();
                self.count_copy(value.1)?;
                self.finish(value, 0)
            }
            Event::SequenceStart(anchor, _) => self.begin(Json::Array(Vec::new()), anchor),
            Event::MappingStart(anchor, _) => {
                let keys = self.spots.as_ref().map(|_| self.keys());
                if let Some(spot) = keys.and_then(|keys| self.spots.as_mut()?.get_mut(&keys)) {
                    spot.mapping = Some(at);
                }
                self.begin(Json::Object(Map::new()), anchor)
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Open { mut so_far, anchor, .. } = self.open.pop().context("a collection ends twice")?;
                merge_keys(&mut so_far.0);
                self.finish(so_far, anchor)
            }
            _ => Ok(()),
        }
    }

    fn count_copy(&mut self, weight: usize) -> Result<()> {
        self.aliased += weight;
        let limit = MAX_ALIASED_BYTES >> 20;
        ensure!(self.aliased <= MAX_ALIASED_BYTES, "its aliases repeat more than the limit of {limit} MiB. Use $ref");
        Ok(())
    }

    fn wants_key(&self) -> bool {
        self.open.last().is_some_and(|open| open.so_far.0.is_object() && open.key.is_none())
    }

    fn keys(&self) -> Vec<String> {
        self.open.iter().map(|open| open.key.clone().unwrap_or_default()).collect()
    }

    fn key(&mut self, key: String, (line, column): (usize, usize)) -> Result<()> {
        let open = self.open.last_mut().expect("a mapping wants the key");
        // Published documents repeat keys, and the last one counts. In plugin.yaml that would lose a correction.
        ensure!(self.spots.is_none() || open.so_far.0.get(&key).is_none(), "{key:?} is written twice. Join the two");
        open.so_far.1 += key.len();
        open.key = Some(key);
        if let Some((keys, spots)) = self.spots.is_some().then(|| self.keys()).zip(self.spots.as_mut()) {
            spots.insert(keys, Spot { line, column, mapping: None });
        }
        Ok(())
    }

    fn begin(&mut self, empty: Json, anchor: usize) -> Result<()> {
        self.check_depth(1)?;
        self.open.push(Open { so_far: Measured(empty, VALUE_BYTES, 1), anchor, key: None });
        Ok(())
    }

    fn check_depth(&self, more: usize) -> Result<()> {
        ensure!(self.open.len() + more <= MAX_DEPTH, "it nests deeper than the limit of {MAX_DEPTH} levels");
        Ok(())
    }

    fn finish(&mut self, value: Measured, anchor: usize) -> Result<()> {
        self.check_depth(value.2)?;
        if anchor != 0 {
            self.count_copy(value.1)?;
            self.anchors.insert(anchor, value.clone());
        }
        let Measured(value, weight, depth) = value;
        let Some(Open { so_far, key, .. }) = self.open.last_mut() else {
            if !value.is_null() {
                ensure!(self.root.replace(value).is_none(), "it holds several YAML documents. Keep one");
            }
            return Ok(());
        };
        (so_far.1, so_far.2) = (so_far.1 + weight, so_far.2.max(depth + 1));
        match (&mut so_far.0, key.take()) {
            (Json::Array(items), _) => items.push(value),
            (Json::Object(members), Some(key)) => drop(members.insert(key, value)),
            _ => bail!("a key must be plain text. Quote it if it begins with a brace"),
        }
        Ok(())
    }
}

/// An unquoted scalar, by YAML 1.2: `no` and `on` are text.
fn plain(text: &str) -> Json {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Json::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || c == '-') => text.into(),
        _ => text.parse().map_or_else(|_| text.into(), Json::Number),
    }
}

/// Takes in the mappings that `<<` names.
fn merge_keys(value: &mut Json) {
    let Json::Object(members) = value else { return };
    let sources = match members.remove("<<") {
        Some(Json::Array(sources)) => sources,
        other => Vec::from_iter(other),
    };
    for source in sources {
        let Json::Object(source) = source else { continue };
        for (key, value) in source {
            members.entry(key).or_insert(value);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn yaml_reads_as_its_json_would() {
        let yaml = "\u{feff}---\r\nbase: &b {x: 1.50, no: no}\r\n200:\r\n  <<: *b\r\n  x: '2'\r\n  y: |\r\n    a\r\n    b\r\n---\r\n";
        let wanted = parse(r#"{"base": {"x": 1.50, "no": "no"}, "200": {"x": "2", "no": "no", "y": "a\nb\n"}}"#);
        assert_eq!(parse(yaml).unwrap(), wanted.unwrap());
        assert_eq!(parse("{a: [1.2.3, 007]}").unwrap(), json!({"a": ["1.2.3", "007"]}));
    }

    #[test]
    fn bombs_and_cycles_are_refused() {
        let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, vec![format!("*a{n}"); 9].join(", "));
        let bomb = "a0: &a0 x\n".to_owned() + &(0..30).map(level).collect::<String>();
        let deep = |n: usize| format!("a{}: &a{0} [*a{n}]\n", n + 1);
        let tower = "a0: &a0 x\n".to_owned() + &(0..5000).map(deep).collect::<String>();
        for (text, said) in [
            (bomb, "aliases repeat more than"),
            (tower, "nests deeper"),
            ("a: &a [*a]".into(), "inside the value"),
            (format!("a: {}", "- ".repeat(9999)), "line 1"),
            ("[".repeat(99_999), "recursion limit"),
            (String::new(), "empty"),
        ] {
            let error = format!("{:#}", parse(&text).unwrap_err());
            assert!(error.contains(said), "{error}");
        }
    }
}
