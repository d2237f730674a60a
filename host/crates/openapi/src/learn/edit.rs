//! Adds a value to a YAML file, and leaves every other byte as it is.

use anyhow::{Result, ensure};
use serde_json::Value as Json;

use crate::{
    document::plain,
    scaffold::scalar,
    source::{FILE, Source},
    text::without_mark,
};

/// `value` under `keys`, on one line.
pub fn flow(keys: &[String], value: &Json) -> String {
    let word = |text: &str| if text.contains('{') { Json::from(text).to_string() } else { scalar(text) };
    let value = match value {
        Json::Array(items) => {
            format!("[{}]", items.iter().map(|item| word(&plain(item))).collect::<Vec<_>>().join(", "))
        }
        Json::String(text) => word(text),
        other => other.to_string(),
    };
    keys.iter().rev().fold(value, |inner, key| format!("{{ {}: {inner} }}", word(key)))
}

/// Returns none if something is written at `keys` already.
pub fn insert(text: &str, keys: &[String], value: &Json) -> Result<Option<String>> {
    let Source { json, spots } = Source::parse(text)?;
    let known = (0..=keys.len()).rev().find(|end| spots.contains_key(&keys[..*end])).unwrap_or(0);
    let (Some(parent), Some((key, deeper))) = (spots.get(&keys[..known]), keys[known..].split_first()) else {
        return Ok(None);
    };
    let body = without_mark(text);
    let mut lines: Vec<String> = body.split_inclusive('\n').map(Into::into).collect();
    let offset = |line: &str, column: usize| line.char_indices().nth(column).map_or(line.len(), |(offset, _)| offset);
    let brace = parent.mapping.map(|(line, column)| (line - 1, offset(&lines[line - 1], column)));
    if let Some((line, at)) = brace.filter(|(line, at)| lines[*line][*at..].starts_with('{')) {
        let is_empty = lines[line][at + 1..].trim_start().starts_with('}');
        let member = format!(" {}: {}{}", scalar(key), flow(deeper, value), if is_empty { " " } else { "," });
        lines[line].insert_str(at + 1, &member);
    } else {
        let ending = if body.contains("\r\n") { "\r\n" } else { "\n" };
        let is_blank = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
        let is_inside = |line: &&String| is_blank(line) || line.len() - line.trim_start().len() > parent.column;
        let inside: Vec<_> = lines[parent.line..].iter().take_while(is_inside).collect();
        let end = parent.line + inside.iter().rposition(|line| !is_blank(line)).map_or(0, |last| last + 1);
        let indent = " ".repeat(parent.mapping.map_or(parent.column + 2, |(_, column)| column));
        // A map of attributes grows, so it is written a line each.
        let added = match deeper {
            [next, rest @ ..] if key == "attributes" => {
                format!("{key}:{ending}{indent}  {}: {}", scalar(next), flow(rest, value))
            }
            _ => format!("{}: {}", scalar(key), flow(deeper, value)),
        };
        if !lines[end - 1].ends_with('\n') {
            lines[end - 1] += ending;
        }
        lines.insert(end, format!("{indent}{added}{ending}"));
    }
    let edited = text[..text.len() - body.len()].to_owned() + &lines.concat();

    // With anchors, the same text may stand for several entries.
    let mut wanted = json;
    let slot =
        keys.iter().try_fold(&mut wanted, |outer, key| (outer.is_object() || outer.is_null()).then(|| &mut outer[key]));
    slot.into_iter().for_each(|slot| slot.clone_from(value));
    ensure!(
        Source::parse(&edited).is_ok_and(|source| source.json == wanted),
        "cannot add to {FILE} without changing the rest. Write this under {} yourself: {key}: {}",
        keys[..known].join("."),
        flow(deeper, value)
    );
    Ok(Some(edited))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_order(text: &str) -> Result<Option<String>> {
        insert(text, &["r", "hook", "attributes", "events", "equal"].map(String::from), &"order".into())
    }

    #[test]
    fn all_else_stays_as_it_was_written() {
        for (before, after) in [
            (
                "\u{feff}r: # é\r\n  hook:\r\n    path: /a # why\r\n\r\n  # next\r\n  b: {}",
                "\u{feff}r: # é\r\n  hook:\r\n    path: /a # why\r\n    attributes:\r\n      events: { equal: order }\r\n\r\n  # next\r\n  b: {}",
            ),
            (
                "r:\n    hook:\n        attributes:",
                "r:\n    hook:\n        attributes:\n          events: { equal: order }\n",
            ),
            (
                "r:\n hook: {é: 1, attributes: { events: { replace: true } }}\n",
                "r:\n hook: {é: 1, attributes: { events: { equal: order, replace: true } }}\n",
            ),
            ("r:\n hook:\n  attributes: {}\n", "r:\n hook:\n  attributes: { events: { equal: order } }\n"),
        ] {
            assert_eq!(with_order(before).unwrap().as_deref(), Some(after));
            assert_eq!(with_order(after).unwrap(), None);
        }
    }

    #[test]
    fn an_entry_that_others_share_is_left_to_the_user() {
        let error = with_order("r:\n  hook: &h\n    path: /a\n  twin: *h\n").unwrap_err().to_string();
        assert!(error.contains("attributes: { events: { equal: order } }"), "{error}");
    }
}
