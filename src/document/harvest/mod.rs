//! Reads items out of any Markdown: another tool's memory, a rules file, or a brain in an older format.
//!
//! `pieces` cuts the text into sections of paragraphs, bullets and rows, and `parts` and `runs` tell which belong
//! together. `gather` walks through them with the `context` of their headings: `sorting` decides what is an item, and
//! `subjects` words it. `cues`, `personal` and `links` know what the words of a heading or a note say about it.
//!
//! Invariant: every block of the text is either in a [`Find`] or [`PassedOver`], with each heading that negates it.

mod context;
mod cues;
mod front_matter;
mod gather;
mod halves;
mod links;
mod parts;
mod personal;
mod pieces;
mod runs;
mod sorting;
mod subjects;
#[cfg(test)]
mod tests;

pub use front_matter::FrontMatter;
use serde::Serialize;

use super::Item;

/// What a text holds.
#[derive(Debug, Default)]
pub struct Harvest {
    pub finds: Vec<Find>,
    pub passed_over: Vec<PassedOver>,
}

/// An item that can be read on its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Find {
    /// Its text opens with the heading that it stood under, where that adds something.
    pub item: Item,
    /// Its text without that heading.
    pub own_words: String,
    /// All the headings above it that name a subject. With its own words, they tell it from every other note.
    pub subjects: String,
    /// A heading makes it say the opposite of its own words.
    pub is_negated: bool,
    pub line: usize,
    /// It is about the user, not the project.
    pub is_personal: bool,
    /// The Markdown file that it points to, if it reads like a line of an index.
    pub link: Option<String>,
}

/// Text that is no item.
#[derive(Debug, Clone, PartialEq)]
pub struct PassedOver {
    pub why: Why,
    pub line: usize,
    /// Empty if it stood under none.
    pub heading: String,
    pub markdown: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    Status,
    ToDo,
    /// It is struck out, superseded or a draft.
    Withdrawn,
    Index,
    /// It describes the file itself, or is a comment or an unfilled template.
    Filler,
    Diagram,
    OtherProject,
    /// It stands in a file of many projects, and nothing says which it is about.
    Unattributed,
    Unreadable,
}

impl Why {
    /// "3 status notes".
    pub fn counted(self, number: usize) -> String {
        let noun = match self {
            Why::Status => "status note",
            Why::ToDo => "to-do",
            Why::Withdrawn => "withdrawn note",
            Why::Index => "index line",
            Why::Filler => "filler line",
            Why::Diagram => "diagram",
            Why::OtherProject => "other project's note",
            Why::Unattributed => "unattributed part",
            Why::Unreadable => "unreadable record",
        };
        crate::text::count(number, noun)
    }
}

/// What is known of a text from outside it.
#[derive(Debug, Clone, Copy, Default)]
pub struct FileContext<'a> {
    /// The file's name without its ending, which may say what it holds, as `progress` does.
    pub file_stem: &'a str,
    /// A heading that only names the project says nothing about an item.
    pub project: &'a str,
    /// The file lays down rules, so its ticks and past tenses report no progress.
    pub is_rules: bool,
    /// The file is a brain, so its title names the project whatever that says.
    pub is_brain: bool,
    /// The file may be the user's own, and hold more than they would tell their team.
    pub is_private: bool,
}

pub fn read(text: &str, file: FileContext) -> Harvest {
    let text = pieces::unwrapped(text);
    gather::gather(&text, &FrontMatter::of(&text), file)
}

impl Find {
    /// For a note that needs no reading, such as a record of a database.
    pub fn of(item: Item, line: usize) -> Self {
        let is_personal = personal::is_about_the_user(&item.text);
        Self {
            own_words: item.text.clone(),
            subjects: String::new(),
            is_negated: false,
            item,
            line,
            is_personal,
            link: None,
        }
    }
}
