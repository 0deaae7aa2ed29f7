//! One repository's data, and the brain that is made from it.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[derive(Deserialize)]
pub struct Item {
    pub id: String,
    session: u32,
    kind: String,
    pub text: String,
    rationale: Option<String>,
    about: Option<Vec<String>>,
    pinned: Option<bool>,
}

#[derive(Deserialize)]
struct Session {
    session: u32,
    summary: String,
    files: Vec<String>,
}

#[derive(Deserialize)]
pub struct Moment {
    pub id: String,
    #[serde(flatten)]
    pub event: Event,
    /// The id of the item that matters. `None` calls for silence.
    pub wants: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event {
    Prompt { prompt: String },
    Read { path: String },
    Edit { path: String },
    Command { command: String },
    Failure { command: String, output: String },
}

pub struct Data {
    pub items: Vec<Item>,
    sessions: Vec<Session>,
    pub moments: Vec<Moment>,
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Vec<T> {
    let text = fs::read_to_string(path).unwrap_or_else(|cause| panic!("Cannot read {}: {cause}", path.display()));
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
    text.lines().filter(|line| !line.trim().is_empty()).map(parse).collect()
}

impl Data {
    pub fn read(folder: &Path, file_of_moments: &str) -> Self {
        Self {
            items: read_lines(&folder.join("items.jsonl")),
            sessions: read_lines(&folder.join("sessions.jsonl")),
            moments: read_lines(&folder.join(file_of_moments)),
        }
    }

    /// A clone of `checkout` in which each session was saved, a day after the last, and the log compacted as it grew.
    pub fn project(&self, checkout: &Path) -> Sandbox {
        let shop = Sandbox::plain();
        shop.git(&["clone", "-q", checkout.to_str().unwrap(), "."]);
        shop.git(&["checkout", "-q", "-B", "main"]);
        let first_day = chrono::NaiveDate::from_ymd_opt(2026, 1, 1).unwrap();
        for session in &self.sessions {
            let day = first_day + chrono::Days::new(session.session.into());
            let mut record =
                json!({"summary": session.summary, "files": session.files, "ended": format!("{day}T12:00:00Z")});
            for kind in ["decision", "pattern", "gotcha"] {
                let own = self.items.iter().filter(|item| item.session == session.session && item.kind == kind);
                record[format!("{kind}s")] = own.map(Item::as_recorded).collect();
            }
            shop.save(&record.to_string());
        }
        shop.commit("Add the brain");
        shop.json(&["index"]);
        shop.load();
        shop
    }
}

impl Item {
    fn as_recorded(&self) -> Value {
        let mut item = json!({"text": self.text, "pinned": self.pinned.unwrap_or(false)});
        if let Some(about) = &self.about {
            item["about"] = json!(about);
        }
        if let Some(rationale) = self.rationale.as_ref().filter(|_| self.kind == "decision") {
            item["rationale"] = json!(rationale);
        }
        item
    }

    /// A hook may cut a long item, so its opening is looked for.
    pub fn is_in(&self, injected: &str) -> bool {
        const LETTERS_COMPARED: usize = 80;
        let letters = |text: &str| text.chars().filter(|next| next.is_alphanumeric()).collect::<Vec<char>>();
        let opening: String = letters(&self.text).into_iter().take(LETTERS_COMPARED).collect();
        String::from_iter(letters(injected)).contains(&opening)
    }
}
