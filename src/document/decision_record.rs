//! Architecture decision records, in the templates of Nygard, adr-tools, MADR and log4brains.

use super::outline::{self, Block, Kind};
use crate::text::escape;
use crate::text::normalize::{label, without_links};

/// adr-tools writes "Superceded".
const WITHDRAWN: [&str; 7] =
    ["superseded", "superceded", "deprecated", "rejected", "obsolete", "withdrawn", "replaced"];
const IN_FORCE: [&str; 5] = ["accepted", "approved", "adopted", "proposed", "draft"];
/// A heading with one of these words tells of the time before the decision, or of what lost.
const OF_HISTORY: [&str; 12] = [
    "context",
    "background",
    "problem",
    "drivers",
    "option",
    "options",
    "alternative",
    "alternatives",
    "considered",
    "rejected",
    "pros",
    "history",
];
const OF_CONSEQUENCES: [&str; 4] = ["consequences", "implementation", "confirmation", "validation"];
/// Headings that start with "decision" and announce none.
const NOT_THE_DECISION: [&str; 6] = ["drivers", "makers", "record", "records", "log", "criteria"];

/// A record's status says that it no longer holds, or never did.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Withdrawal {
    /// What follows "superseded by", without a link's target.
    pub replaced_by: Option<String>,
}

/// What a section of a record is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Decision,
    Consequences,
    History,
}

impl Topic {
    /// `None` for a heading that no template has.
    pub fn of(heading: &str) -> Option<Self> {
        let label = label(heading);
        let words: Vec<&str> = label.split(' ').collect();
        match words[..] {
            ["decision" | "decisions"] | ["chosen", ..] | ["the", "decision"] => Some(Self::Decision),
            ["decision", next, ..] if !NOT_THE_DECISION.contains(&next) => Some(Self::Decision),
            _ if words.iter().any(|word| OF_HISTORY.contains(word)) => Some(Self::History),
            _ if words.iter().any(|word| OF_CONSEQUENCES.contains(word)) => Some(Self::Consequences),
            _ => None,
        }
    }
}

/// Whether the document has a section for its decision, and either a status or another section of a template.
pub fn is_record(text: &str, blocks: &[Block]) -> bool {
    let headings = blocks.iter().filter(|block| matches!(block.kind, Kind::Heading(_)));
    let topics: Vec<Topic> = headings.filter_map(|block| Topic::of(outline::title(text, block))).collect();
    topics.contains(&Topic::Decision)
        && (topics.iter().any(|topic| *topic != Topic::Decision) || !statuses(text, blocks).is_empty())
}

/// Some teams add each new status below the old ones, so the last that is one counts. A link such as "Supersedes
/// ADR 1" is none.
pub fn withdrawal(text: &str, blocks: &[Block]) -> Option<Withdrawal> {
    let mut found = None;
    for status in statuses(text, blocks) {
        // A status that was struck out is followed by the one that counts.
        let status = without_links(status.rsplit("~~").find(|part| part.contains(char::is_alphabetic)).unwrap_or(""));
        // ASCII lower case keeps every offset.
        let lower = status.to_ascii_lowercase();
        let opening = lower.split(|character: char| !character.is_alphabetic()).find(|word| !word.is_empty());
        let opening = opening.unwrap_or_default();
        let successor = ["superseded by", "superceded by", "replaced by"].iter().find_map(|phrase| {
            let (before, after) = lower.split_once(phrase)?;
            // What was superseded in part still holds in part.
            (!before.contains("part")).then(|| &status[status.len() - after.len()..])
        });
        let is_in_force = IN_FORCE.contains(&opening);
        // A template lists every status.
        let is_template = is_in_force && lower.contains('|');
        if (WITHDRAWN.contains(&opening) && !lower.contains(" in part"))
            || (is_in_force && successor.is_some() && !is_template)
        {
            let name = successor.map(|name| name.trim_matches([' ', ':', '*', '_', '"', '\'', '.', ')']).to_owned());
            found = Some(Withdrawal { replaced_by: name.filter(|name| !name.is_empty()) });
        } else if is_in_force && found.as_ref().is_none_or(|earlier: &Withdrawal| earlier.replaced_by.is_none()) {
            // A link to a successor counts wherever it stands.
            found = None;
        }
    }
    found
}

/// Each line that gives the document's own status: in its front matter, labelled above its first section, or in a
/// section called Status.
fn statuses(text: &str, blocks: &[Block]) -> Vec<String> {
    let front_matter = text[..outline::body_start(text)].lines().filter(|line| !line.starts_with([' ', '\t']));
    let mut found: Vec<String> = front_matter.filter_map(labelled_status).collect();
    let mut headings_seen = 0;
    let mut is_preamble = true;
    let mut section = String::new();
    let mut status_column = None;
    for block in blocks {
        let source = &text[block.span.clone()];
        if let Kind::Heading(level) = block.kind {
            let title = outline::title(text, block);
            found.extend(labelled_status(title));
            headings_seen += 1;
            section = label(title);
            let is_title = headings_seen == 1 && (level == 1 || Topic::of(title).is_none());
            is_preamble = is_title || section == "metadata";
            continue;
        }
        if block.kind == Kind::Code || source.trim_start().starts_with("<!--") {
            continue;
        }
        for line in source.lines().map(|line| escape::decode(without_marker(line))) {
            if block.kind == Kind::Row && (is_preamble || section == "status") {
                found.extend(status_in_row(&line, &mut status_column));
            } else if section == "status" {
                found.push(labelled_status(&line).unwrap_or(line));
            } else if is_preamble {
                found.extend(labelled_status(&line));
            }
        }
    }
    found
}

fn without_marker(line: &str) -> &str {
    let line = line.trim_start_matches(['>', ' ']);
    &line[outline::marker_length(line).unwrap_or(0)..]
}

/// The value of `Status: …`, in any emphasis, or of TOML's `status = …`. "Superseded by: …" is a status by itself.
fn labelled_status(line: &str) -> Option<String> {
    let (name, value) = line.split_once([':', '='])?;
    let is_given = value.contains(char::is_alphanumeric) && !["null", "none", "n a", "na"].contains(&&*label(value));
    match label(&name.replace('_', " ")).as_str() {
        "status" => Some(value.trim().to_owned()),
        "superseded by" | "superceded by" if is_given => Some(format!("superseded by {}", value.trim())),
        _ => None,
    }
}

/// A table gives the status beside the word Status, or below it. `column` is where an earlier row had that word.
fn status_in_row(row: &str, column: &mut Option<usize>) -> Option<String> {
    let cells: Vec<&str> = row.trim().trim_matches('|').split('|').map(str::trim).collect();
    if let Some(at) = cells.iter().position(|cell| label(cell) == "status") {
        *column = Some(at);
        return cells.get(at + 1).map(|cell| cell.to_string());
    }
    let cell = cells.get((*column)?).filter(|cell| cell.contains(char::is_alphabetic))?;
    // Only the first row below counts. A longer table lists other records.
    *column = None;
    Some(cell.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn withdrawn(opening: &str) -> Option<Withdrawal> {
        let text = format!("{opening}\n\n## Context\n\nStatus: rejected is a value.\n\n## Decision\n\nUse B.\n");
        withdrawal(&text, &outline::blocks(&text))
    }

    #[test]
    fn each_template_can_withdraw_a_record() {
        for opening in [
            "# 1. A\n\nDate: 2026-01-01\n\n## Status\n\nSuperceded by [2. B](0002-b.md)",
            "# A\n\n## STATUS\n\nAccepted\n\nSUPERSEDED BY 2. B",
            "---\nstatus: \"superseded by 2. B\"\n---\n# A",
            "---\nstatus: accepted\nsuperseded_by: 2. B\n---\n# A",
            "# A\n\n- Status: superseded by [2. B](b.md) <!-- optional -->\n- Date: 2026-01-01",
            "# A\n\nDate: today\n**Status:** Accepted, later superseded by 2. B.",
        ] {
            assert_eq!(withdrawn(opening), Some(Withdrawal { replaced_by: Some("2. B".into()) }), "{opening}");
        }
        for opening in [
            "# The status page\n\n* Status: Deprecated",
            "+++\nstatus = 'rejected'\n+++",
            "# A\n\nStatus\n------\n\n~~Accepted~~ **Rejected**",
            "# A\n\n## Status: Deprecated",
            "# A\n\n> **Status**: ⛔ Rejected",
            "# A\n\n| Field | Value |\n|---|---|\n| Status | Rejected |",
            "# A\n\n| Date | Status |\n|---|---|\n| today | Rejected |",
            "# A\n\n## Status\n\n- 2025-01-01: Accepted\n- 2026-01-01: Deprecated",
        ] {
            assert_eq!(withdrawn(opening), Some(Withdrawal { replaced_by: None }), "{opening}");
        }
    }

    #[test]
    fn a_record_that_supersedes_or_only_mentions_a_status_holds() {
        for opening in [
            "# B\n\n## Status\n\nAccepted\n\nSupercedes [1. Deprecated APIs](0001-a.md)",
            "# B\n\n## Status\n\nSupersedes ADR 1, which was rejected",
            "---\nstatus: accepted\nsupersedes: [1]\nsuperseded_by: []\n---",
            "# B\n\n- Status: [proposed | rejected | accepted | superseded by ADR-0005]",
            "# B\n\n- Status: accepted, partly superseded by ADR 3",
            "# B\n\n## Status\n\nRejected\n\nAccepted after all",
            "# Status codes\n\nDeprecated codes go.",
        ] {
            assert_eq!(withdrawn(opening), None, "{opening}");
        }
    }
}
