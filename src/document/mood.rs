//! How a session felt.

use serde::{Serialize, Serializer};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mood {
    Frustrated,
    Stuck,
    Breakthrough,
    Accomplished,
    Exploratory,
    Tired,
    /// Another word, in an entry that was written by hand.
    Other(String),
}

impl Mood {
    /// Those that a record may give.
    pub const STANDARD: [Mood; 6] =
        [Mood::Frustrated, Mood::Stuck, Mood::Breakthrough, Mood::Accomplished, Mood::Exploratory, Mood::Tired];

    pub fn standard_words() -> Vec<&'static str> {
        static STANDARD: [Mood; 6] = Mood::STANDARD;
        STANDARD.iter().map(Mood::word).collect()
    }

    /// The mood that `word` names, in any letter case.
    pub fn named(word: &str) -> Mood {
        let word = word.to_lowercase();
        Self::STANDARD.into_iter().find(|mood| mood.word() == word).unwrap_or(Mood::Other(word))
    }

    pub fn word(&self) -> &str {
        match self {
            Mood::Frustrated => "frustrated",
            Mood::Stuck => "stuck",
            Mood::Breakthrough => "breakthrough",
            Mood::Accomplished => "accomplished",
            Mood::Exploratory => "exploratory",
            Mood::Tired => "tired",
            Mood::Other(word) => word,
        }
    }
}

impl Serialize for Mood {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.word())
    }
}
