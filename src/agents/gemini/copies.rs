//! Finds the messages that Gemini CLI wrote a second time, under new ids.
//!
//! When it compresses its history or masks old tool output, it appends all that it keeps as new messages, and then
//! removes the old ones from its list. So a copy is known only afterwards: it follows the last message that was
//! removed, names no model, and either says what a removed one said or comes after a summary.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

/// The messages that are in Gemini's list, by key.
#[derive(Default, Serialize, Deserialize)]
pub struct Listed {
    messages: BTreeMap<u64, Message>,
    written: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Message {
    position: u64,
    /// A hash of its role and its words.
    words: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// It has a model or tokens, which no copy has.
    Response,
    Summary,
    Other,
}

impl Listed {
    pub fn add(&mut self, key: u64, words: u64, kind: Kind) {
        self.written += 1;
        let position = self.messages.get(&key).map_or(self.written, |earlier| earlier.position);
        self.messages.insert(key, Message { position, words, kind });
    }

    /// Takes out the messages whose keys are `gone`, and returns the keys of the copies that stand for them.
    pub fn remove(&mut self, is_gone: impl Fn(u64) -> bool) -> Vec<u64> {
        let removed: Vec<Message> =
            self.messages.extract_if(.., |key, _| is_gone(*key)).map(|(_, gone)| gone).collect();
        let Some(last_removed) = removed.iter().map(|message| message.position).max() else { return Vec::new() };
        let mut later: Vec<_> = self.messages.iter().filter(|(_, message)| message.position > last_removed).collect();
        if later.iter().any(|(_, message)| message.kind == Kind::Response) {
            return Vec::new();
        }
        later.sort_by_key(|(_, message)| message.position);

        let said: HashSet<u64> = removed.iter().map(|message| message.words).collect();
        let mut follows_summary = false;
        let mut copies = Vec::new();
        for (key, message) in later {
            if follows_summary || said.contains(&message.words) {
                copies.push(*key);
            }
            follows_summary |= message.kind == Kind::Summary;
        }
        copies
    }
}
