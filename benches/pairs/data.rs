//! Reads labelled pairs of items.

use std::fs;
use std::path::Path;

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    Contradiction,
    Duplicate,
    Compatible,
}

#[derive(Clone)]
pub struct Pair {
    pub kind: String,
    pub label: Label,
    pub old: String,
    pub new: String,
}

/// Each line is `kind | old | new`, or a JSON object with those three keys.
pub fn read(file: &Path) -> Vec<Pair> {
    let text = text_of(file);
    let mut pairs = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        pairs.push(parse(line).unwrap_or_else(|| panic!("{}:{number} is not `kind | old | new`", file.display())));
    }
    pairs
}

/// Each line is an item, and an empty line starts another brain.
pub fn read_brains(file: &Path) -> Vec<Vec<String>> {
    text_of(file).split("\n\n").map(|brain| brain.lines().map(str::to_owned).collect()).collect()
}

fn text_of(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("cannot read {}: {error}", file.display()));
    text.replace('\r', "")
}

fn parse(line: &str) -> Option<Pair> {
    let pair = |kind: &str, old: &str, new: &str| Pair {
        kind: kind.to_owned(),
        label: label_of(kind),
        old: old.to_owned(),
        new: new.to_owned(),
    };
    if let Ok(row) = serde_json::from_str::<Value>(line) {
        let mut pair = pair(row["kind"].as_str()?, row["old"].as_str()?, row["new"].as_str()?);
        pair.label = row["label"].as_str().map_or(pair.label, label_of);
        return Some(pair);
    }
    let mut fields = line.splitn(3, " | ");
    Some(pair(fields.next()?, fields.next()?, fields.next()?))
}

fn label_of(kind: &str) -> Label {
    match kind {
        "contradiction" | "negation" | "replacement" | "slot-value" | "antonym" | "implicit" => Label::Contradiction,
        "duplicate" | "paraphrase" | "reorder" | "markup" => Label::Duplicate,
        _ => Label::Compatible,
    }
}
