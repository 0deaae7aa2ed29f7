//! A session as Markdown, in a log or a pending file.

mod read;
mod write;

pub use read::read;
pub use write::{Style, heading, relabelled, write};

use crate::text::normalize;

/// The labelled fields of an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Slot {
    Brain,
    Summary,
    Decisions,
    Discoveries,
    Files,
    Retrospective,
    Gotchas,
    Patterns,
    Retire,
    Amend,
    Issues,
    Progress,
    StillOpen,
    Steps,
    DroppedSteps,
    State,
    Identity,
    KeyFiles,
    DroppedKeyFiles,
    RenamedKeyFiles,
    Details,
    Notes,
}

/// In the order of [`Slot`]: each slot with the label that is written, then others that are read.
const LABELS: [(Slot, &[&str]); 22] = [
    (Slot::Brain, &["Brain"]),
    (Slot::Summary, &["Summary", "Resumen"]),
    (Slot::Decisions, &["Decisions", "Decision", "Key Decisions", "Decisiones"]),
    (Slot::Discoveries, &["Discoveries", "Discovery", "Findings", "Descubrimientos"]),
    (Slot::Files, &["Files Changed", "Files", "Files Modified", "Archivos Modificados"]),
    (Slot::Retrospective, &["Retrospective", "Retrospectiva"]),
    (Slot::Gotchas, &["Gotchas", "Gotcha"]),
    (Slot::Patterns, &["Patterns", "Pattern"]),
    (Slot::Retire, &["Retire", "Retired"]),
    (Slot::Amend, &["Amend"]),
    (Slot::Issues, &["Issues"]),
    (Slot::Progress, &["Progress"]),
    (Slot::StillOpen, &["Still Open"]),
    (Slot::Steps, &["Next Steps", "Steps Added", "Proximos Pasos"]),
    (Slot::DroppedSteps, &["Steps Dropped", "Steps Done"]),
    (Slot::State, &["State", "Active State"]),
    (Slot::Identity, &["Identity", "Project Identity"]),
    (Slot::KeyFiles, &["Key Files"]),
    (Slot::DroppedKeyFiles, &["Key Files Dropped"]),
    (Slot::RenamedKeyFiles, &["Key Files Renamed"]),
    (Slot::Details, &["Details"]),
    (Slot::Notes, &["Notes"]),
];

impl Slot {
    fn label(self) -> &'static str {
        LABELS[self as usize].1[0]
    }

    fn named(name: &str) -> Option<Slot> {
        let name = normalize::label(name);
        LABELS
            .iter()
            .find(|(_, labels)| labels.iter().any(|label| label.eq_ignore_ascii_case(&name)))
            .map(|(slot, _)| *slot)
    }
}

/// Whether `name` labels a part of an entry.
pub fn is_label(name: &str) -> bool {
    Slot::named(name).is_some()
}

const STAMP_PREFIX: &str = "brain:";
/// Opens the comment that holds [`Change::seen_blockers`](super::change::Change::seen_blockers).
const SEEN: &str = "in place of:";
const DOT: &str = " · ";
