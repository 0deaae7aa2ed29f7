//! `brain diff`, for a terminal, a pull request comment or a script.

use serde_json::{Value, json};

use super::args;
use super::ui::{BOLD, GREEN, RED, Ui, YELLOW};
use crate::document::{ItemKind, Part, Retirement, listed};
use crate::error::Result;
use crate::evidence::Lapse;
use crate::memory::diff::{self, BrainDiff, Diff, ItemChange, Meeting, NewClash, Outdated, Review, SessionChange};
use crate::memory::notes;
use crate::project::Project;
use crate::text::{escape, excerpt};

/// A bullet of a `sources` file may fill a page.
const QUOTED_CHARACTERS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Terminal,
    Markdown,
}

#[derive(Clone, Copy)]
enum Effect {
    Added,
    Changed,
    Removed,
    Doubted,
}

/// Changes of one kind, under their heading.
struct Group {
    heading: &'static str,
    effect: Effect,
    lines: Vec<String>,
}

pub fn run(ui: &mut Ui, project: &Project, args: args::Diff) -> Result<()> {
    let review = diff::between(project, args.from.as_deref(), args.to.as_deref())?;
    super::check::note_missing_history(ui, project);
    if ui.json || args.format == "json" {
        ui.print_json(&as_json(project, &review));
        return Ok(());
    }
    let format = if args.format == "markdown" { Format::Markdown } else { Format::Terminal };
    let doubts = format.doubts(project, &review);
    let mut has_news = !doubts.is_empty();
    if has_news {
        format.print(ui, "What this change puts in doubt", &doubts);
        ui.line(&format!("{}\n", next_steps(&review)));
    }
    for BrainDiff { brain, diff } in &review.brains {
        let groups = format.groups(diff);
        if !groups.is_empty() {
            has_news = true;
            format.print(ui, &format!("What the {} brain learned", project.label(brain)), &groups);
        }
    }
    if !has_news {
        let has_only_sources = review.brains.is_empty() && !notes::source_paths(project)?.is_empty();
        ui.line(if has_only_sources {
            "This change outdates none of the notes."
        } else {
            "The brain has not changed."
        });
    }
    Ok(())
}

fn next_steps(review: &Review) -> String {
    let mut steps = Vec::new();
    if !review.clashes.is_empty() || review.outdated.iter().any(|outdated| outdated.note.kind.is_some()) {
        steps.push("`brain tidy` corrects, confirms or retires an item.");
    }
    if review.outdated.iter().any(|outdated| outdated.note.kind.is_none()) {
        steps.push("Correct a file's line by hand; `brain check` says how to confirm one that still holds.");
    }
    steps.join(" ")
}

fn as_json(project: &Project, review: &Review) -> Value {
    let relative = |path| project.workspace.relative(path);
    let mut brains = Vec::new();
    for BrainDiff { brain, diff } in &review.brains {
        brains.push(json!({"path": relative(&brain.path), "name": brain.name, "changes": diff}));
    }
    let mut outdated = Vec::new();
    for Outdated { note, lapses, meeting } in &review.outdated {
        outdated.push(json!({
            "kind": note.kind.map_or("source", ItemKind::noun),
            "number": note.number,
            "text": note.claim.text,
            "path": relative(&note.path),
            "line": note.line,
            "from_base": *meeting == Meeting::NoteFromBase,
            "changed_on_base": *meeting == Meeting::ChangeOnBase,
            "lapses": lapses.iter().map(lapse_as_json).collect::<Vec<_>>(),
        }));
    }
    let mut clashes = Vec::new();
    for NewClash { item, other, is_from_base } in &review.clashes {
        clashes.push(json!({"kind": item.kind, "text": item.text, "other": other.text, "from_base": is_from_base}));
    }
    json!({"brains": brains, "outdated": outdated, "clashes": clashes})
}

fn lapse_as_json(lapse: &Lapse) -> Value {
    json!({
        "name": lapse.name,
        "kind": lapse.kind,
        "action": lapse.action(),
        "reason": lapse.reason(),
        "replacement": lapse.replacement(),
        "commit": lapse.commit.as_ref().map(|cause| cause.id.to_string()),
    })
}

/// Text for a comment. Beyond what [`escape::encode`] guards, it forms no link under other words and mentions
/// nobody, which would notify whoever has that name.
fn for_comment(text: &str) -> String {
    let encoded = escape::encode(text);
    let mut places: Vec<usize> = escape::separators(&encoded, "](").collect();
    // An address has a letter or digit before its `@`.
    let is_mention = |at: &usize| !encoded[..*at].ends_with(|before: char| before.is_ascii_alphanumeric());
    places.extend(escape::separators(&encoded, "@").filter(is_mention));
    places.sort_unstable();
    let mut safe = String::new();
    let mut copied = 0;
    for at in places {
        safe.push_str(&encoded[copied..at]);
        safe.push_str(if encoded[at..].starts_with('@') { "@\u{2060}" } else { "\\]" });
        copied = at + 1;
    }
    safe + &encoded[copied..]
}

impl Format {
    fn print(self, ui: &mut Ui, title: &str, groups: &[Group]) {
        let (title_mark, emphasis) = match self {
            Self::Terminal => ("", ""),
            Self::Markdown => ("### ", "**"),
        };
        ui.styled_line(BOLD, &format!("{title_mark}{}", self.text(title)));
        for group in groups {
            let (style, sign) = match group.effect {
                Effect::Added => (GREEN, '+'),
                Effect::Changed => (YELLOW, '~'),
                Effect::Removed => (RED, '-'),
                Effect::Doubted => (YELLOW, '!'),
            };
            let (gap, bullet) = match self {
                Self::Terminal => ("", sign),
                Self::Markdown => ("\n", '-'),
            };
            ui.styled_line(BOLD, &format!("\n{emphasis}{}{emphasis}{gap}", group.heading));
            for line in &group.lines {
                ui.styled_line(style, &format!("{bullet} {line}"));
            }
        }
        ui.line("");
    }

    /// Text from the repository, made safe for this format.
    fn text(self, text: &str) -> String {
        match self {
            Self::Terminal => text.replace('\n', "\n    "),
            Self::Markdown => for_comment(text),
        }
    }

    /// The groups of outdated notes and of clashes, as far as they have lines.
    fn doubts(self, project: &Project, review: &Review) -> Vec<Group> {
        let outdated = review.outdated.iter().map(|outdated| self.outdated(project, outdated)).collect();
        let clashes = review.clashes.iter().map(|clash| self.clash(clash)).collect();
        let mut groups = vec![
            Group { heading: "Outdated", effect: Effect::Doubted, lines: outdated },
            Group { heading: "Clashes", effect: Effect::Doubted, lines: clashes },
        ];
        groups.retain(|group| !group.lines.is_empty());
        groups
    }

    fn outdated(self, project: &Project, Outdated { note, lapses, meeting }: &Outdated) -> String {
        let mut place = match self {
            Self::Terminal => format!("{}:{}", project.workspace.shown(&note.path), note.line),
            Self::Markdown => escape::code(&format!("{}:{}", project.workspace.relative(&note.path), note.line)),
        };
        if note.kind.is_none() {
            place = format!("line {}", note.line);
        }
        if *meeting == Meeting::NoteFromBase {
            place += ", added on the base meanwhile";
        }
        let who = if *meeting == Meeting::ChangeOnBase { "Meanwhile the base" } else { "It" };
        let mut text = self.text(&format!("{who} {}, which {} names ({place}):", notes::actions(lapses), note.title()));
        text += &self.quotation(&listed::sentence(&note.claim.text, &note.claim.reason));
        for lapse in lapses {
            text += if self == Self::Markdown { "\n  - " } else { "\n  " };
            text += &self.text(&lapse.reason());
        }
        text
    }

    fn clash(self, NewClash { item, other, is_from_base }: &NewClash) -> String {
        let noun = other.kind.noun();
        let title = other.number.map_or_else(|| format!("a {noun}"), |number| format!("{noun} {number}"));
        let origin = if *is_from_base { ", added on the base meanwhile" } else { "" };
        let opening = format!("The {} \"{}\" seems to contradict {title}{origin}:", item.kind.noun(), item.text);
        self.text(&opening) + &self.quotation(&other.text)
    }

    /// A further line of a bullet.
    fn quotation(self, text: &str) -> String {
        format!("\n  > {}", self.text(&excerpt(text, QUOTED_CHARACTERS)))
    }

    /// The groups that have any lines.
    fn groups(self, diff: &Diff) -> Vec<Group> {
        use Effect::{Added, Changed, Removed};
        let group = |heading, effect, lines| Group { heading, effect, lines };
        let sessions = |all: &[SessionChange]| all.iter().map(|session| self.session(session)).collect();
        let items = |all: &[ItemChange]| all.iter().map(|item| self.item(item)).collect();
        let added = |part| diff.added.iter().filter(|item| item.part == part).map(|item| self.item(item)).collect();
        let mut groups = vec![
            group("New sessions", Added, sessions(&diff.sessions)),
            group("New decisions", Added, added(Part::Decisions)),
            group("New patterns", Added, added(Part::Patterns)),
            group("New gotchas", Added, added(Part::Gotchas)),
            group("Changed", Changed, items(&diff.changed)),
            group("Confirmed", Changed, items(&diff.confirmed)),
            group("Pinned", Changed, items(&diff.pinned)),
            group("Unpinned", Changed, items(&diff.unpinned)),
            group("Retired", Removed, diff.retired.iter().map(|old| self.retirement(old)).collect()),
            group("Removed without retirement", Removed, items(&diff.removed)),
            group("Removed sessions", Removed, sessions(&diff.removed_sessions)),
            group("State and identity", Changed, items(&diff.fields)),
            group("Next steps added", Added, items(&diff.steps_added)),
            group("Next steps dropped", Removed, items(&diff.steps_dropped)),
            group("Key files", Changed, items(&diff.key_files)),
            group("Other sections edited", Changed, diff.sections.iter().map(|title| self.text(title)).collect()),
        ];
        groups.retain(|group| !group.lines.is_empty());
        groups
    }

    fn session(self, session: &SessionChange) -> String {
        format!("{}: {}", self.text(&session.sid), self.text(&session.summary))
    }

    fn item(self, item: &ItemChange) -> String {
        let is_field = matches!(item.part, Part::Identity | Part::State);
        let is_file = item.part == Part::KeyFiles;
        let name = match &item.was {
            Some(earlier) => format!("{} → {}", self.text(earlier), self.text(&item.text)),
            None if is_file => self.text(&escape::code(&item.text)),
            None => self.text(&item.text),
        };
        let joint = if is_field { ": " } else { escape::DASH };
        let side =
            |detail: &Option<String>| detail.as_deref().filter(|text| !text.is_empty()).map(|text| self.text(text));
        match (side(&item.old), side(&item.new)) {
            (Some(old), Some(new)) if old == new => name,
            (Some(old), Some(new)) => format!("{name}{joint}{old} → {new}"),
            (Some(old), None) if is_field || is_file => format!("{name}{joint}{old} → (none)"),
            (Some(detail), None) | (None, Some(detail)) => format!("{name}{joint}{detail}"),
            (None, None) => name,
        }
    }

    fn retirement(self, old: &Retirement) -> String {
        let text = self.text(&old.text);
        match (&old.replaced_by, &old.reason) {
            (Some(new), _) => format!("{text} — replaced by: {}", self.text(new)),
            (None, Some(reason)) => format!("{text} — {}", self.text(reason)),
            (None, None) => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_gets_no_link_mention_or_html() {
        assert_eq!(for_comment("@ops (@dev) a@b.c `@x` <b>"), "@\u{2060}ops (@\u{2060}dev) a@b.c `@x` \\<b>");
        assert_eq!(for_comment("See [this](u) and `a[0](b)`"), "See [this\\](u) and `a[0](b)`");
    }
}
