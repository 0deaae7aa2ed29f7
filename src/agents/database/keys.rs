//! Keys for messages that a fork copies under new ids.

use std::collections::HashMap;

use crate::agents::sink::key;

/// A copy keeps each message's time. So a message is known by that, and by how its conversation began, which tells it
/// from another conversation's message of the same instant.
pub struct Keys {
    lineage: String,
    has_begun: bool,
    /// How many messages had each time and role.
    met: HashMap<u64, u32>,
}

impl Keys {
    /// `session` stands for the beginning until there is a prompt.
    pub fn new(session: &str) -> Self {
        Self { lineage: session.to_owned(), has_begun: false, met: HashMap::new() }
    }

    /// The name of the next prompt. `moment` is its time, or its id if it has none.
    pub fn prompt(&mut self, moment: &str, text: &str) -> String {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.lineage = key(&[moment, &essence(text)]).to_string();
        }
        self.message(moment, "user")
    }

    /// The name of the next message, from which the keys of its events are made.
    pub fn message(&mut self, moment: &str, role: &str) -> String {
        let name = key(&[&self.lineage, moment, role]);
        let count = self.met.entry(name).or_default();
        *count += 1;
        format!("{name} {count}")
    }
}

/// The letters and digits of a text, which are the same however it was wrapped or joined.
pub fn essence(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).collect()
}
