//! What is said in a run, and what the project's brain holds.

use serde_json::json;

use crate::recording::READ_FILE;
use crate::sandbox::Sandbox;

/// One start of the agent's program.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Turn {
    First,
    Resume,
    Fork,
}

impl Turn {
    pub const ALL: [Self; 3] = [Self::First, Self::Resume, Self::Fork];

    pub fn prompt(self) -> &'static str {
        match self {
            Self::First => "Why does the invoice total drift?",
            Self::Resume => "Now mend it.",
            Self::Fork => "Try whole cents instead.",
        }
    }

    pub fn reply(self) -> &'static str {
        match self {
            Self::First => "Each line was rounded apart.",
            Self::Resume => "The sum is rounded once now.",
            Self::Fork => "Cents work as well.",
        }
    }
}

/// A text that `brain` has for the model.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Text {
    Briefing,
    Prompt,
    File,
    Command,
    Failure,
    /// A subagent's own briefing.
    Subagent,
    Tools,
    Skill,
}

impl Text {
    /// Those that a hook brings to the session after its briefing.
    pub const CUES: [Self; 4] = [Self::Prompt, Self::File, Self::Command, Self::Failure];
    pub const INJECTED: [Self; 6] =
        [Self::Briefing, Self::Prompt, Self::File, Self::Command, Self::Failure, Self::Subagent];

    /// Words by which it is known in a request.
    pub fn words(self) -> &'static str {
        match self {
            Self::Briefing => "Repaint the zebra crossing",
            Self::Prompt => "ask the accountant",
            Self::File => "sorted by the till",
            Self::Command => "locks the orders table",
            Self::Failure => "install the postgres package",
            Self::Subagent => "Service 299 needs",
            Self::Tools => "get_related_sessions",
            Self::Skill => "Use it to look up earlier decisions",
        }
    }

    pub fn times_in(self, request: &str) -> usize {
        let times = request.matches(self.words()).count();
        match self {
            // A tool may be named several times in its description, and a skill listed by its file or name alone.
            Self::Tools => times.min(1),
            Self::Skill => {
                let is_listed = ["brain/SKILL.md", "Available skills: brain"].iter().any(|name| request.contains(name));
                usize::from(times > 0 || is_listed)
            }
            _ => times,
        }
    }
}

/// Saves a brain with an item for each cue. The newer items fill the briefing, so only a hook can bring those.
pub fn save_brain(shop: &Sandbox) {
    let mut gotchas = vec![
        format!("When an invoice total starts to drift, {}", Text::Prompt.words()),
        format!("`{READ_FILE}` is {}", Text::File.words()),
        format!("Alembic {}", Text::Command.words()),
        format!("If the linker misses the libpq headers, {}", Text::Failure.words()),
    ];
    // A short one would fit in what room is left.
    for gotcha in &mut gotchas {
        *gotcha += ", as it has always been, on this side and on the other";
    }
    gotchas.extend((0..300).map(|n| format!("Service {n} needs its own retry budget, which is set when it starts")));
    let record = json!({"summary": "One", "ended": "2026-01-01T12:00:00Z", "files": [], "gotchas": gotchas, "next_steps": Text::Briefing.words()});
    shop.save(&record.to_string());
}
