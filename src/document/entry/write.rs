//! Writes an entry.

use std::fmt::Write;
use std::ops::Range;

use super::{DOT, SEEN, STAMP_PREFIX, Slot};
use crate::document::change::Change;
use crate::document::item::marks;
use crate::document::list::wording::Standing;
use crate::document::person;
use crate::document::session::{Details, Session, Stamp};
use crate::document::{Amendment, Field, FieldValue, Issue, Listed, Part, Person, Wording};
use crate::text::escape::{self, encode, encode_guarding};
use crate::text::time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Labels as paragraphs, as in the template.
    Paragraphs,
    /// Labels as bullets straight under the heading.
    Bullets,
    /// Paragraphs, with the changes to other sections too: for a document that has no such sections.
    Full,
}

pub fn heading(session: &Session) -> String {
    let number = session.number.map(|number| format!(" {number}")).unwrap_or_default();
    let date = session.date.map(|date| format!(" — {date}")).unwrap_or_default();
    let sid = session.sid.as_ref().map(|sid| format!(" [SID: {sid}]")).unwrap_or_default();
    format!("### Session{number}{date}{sid}\n")
}

/// The digits after the word "Session" in a heading, unless they start a date.
pub(super) fn number_span(title: &str) -> Option<Range<usize>> {
    let start = title.find(|c: char| c.is_ascii_digit())?;
    let word = title[..start].trim_end_matches([' ', '#']).to_lowercase();
    let named = ["session", "sesión", "sesion"].iter().any(|name| word.ends_with(name));
    let digits = title[start..].bytes().take_while(u8::is_ascii_digit).count();
    (named && time::leading_date(&title[start..]).is_none()).then_some(start..start + digits)
}

/// The heading line of `old` with the number and SID of `new`, and the rest as its author wrote it.
pub fn relabelled(line: &str, old: &Session, new: &Session) -> String {
    let mut line = line.to_owned();
    if let (Some(from), Some(to)) = (&old.sid, &new.sid)
        && let Some(at) = line.rfind(from.as_str())
    {
        line.replace_range(at..at + from.len(), to);
    }
    if let (Some(span), Some(number)) = (number_span(&line), new.number) {
        line.replace_range(span, &number.to_string());
    }
    line
}

pub fn write(change: &Change, style: Style) -> String {
    let session = &change.session;
    let full = style == Style::Full;
    let mut entry = Writer { out: heading(session) + &stamp(&session.stamp), style };
    entry.text(Slot::Brain, &change.brain.as_deref().filter(|_| full).map(encode).unwrap_or_default());
    entry.text(Slot::Summary, &encode(&session.summary));
    entry.listed(Slot::Decisions, &session.decisions);
    entry.listed(Slot::Discoveries, &session.discoveries);
    entry.listed(Slot::Files, &session.files);
    entry.text(Slot::Retrospective, &encode(&session.retrospective));
    entry.listed(Slot::Gotchas, &session.gotchas);
    if full {
        entry.listed(Slot::Patterns, &change.patterns);
        entry.list(Slot::Retire, change.retire.iter().map(|retirement| retirement.wording().markdown(Part::Retired)));
        entry.list(Slot::Amend, change.amendments.iter().map(Amendment::markdown));
    }
    entry.list(Slot::Issues, session.issues.iter().map(issue));
    entry.listed(Slot::Progress, &session.progress);
    entry.listed(Slot::StillOpen, &session.still_open);
    entry.listed(Slot::Steps, &session.next_steps);
    if full {
        entry.listed(Slot::DroppedSteps, &change.dropped_steps);
        entry.fields(Slot::State, change, Part::State);
        entry.fields(Slot::Identity, change, Part::Identity);
        entry.key_files(change);
    }
    entry.text(Slot::Notes, &encode(&session.notes));
    entry.text(Slot::Details, &details(&session.details));
    entry.out
}

struct Writer {
    out: String,
    style: Style,
}

impl Writer {
    fn label(&mut self, slot: Slot) {
        let opening = if self.style == Style::Bullets { "- " } else { "\n" };
        let _ = write!(self.out, "{opening}**{}**:", slot.label());
    }

    fn text(&mut self, slot: Slot, markdown: &str) {
        if !markdown.is_empty() {
            self.label(slot);
            let _ = writeln!(self.out, " {markdown}");
        }
    }

    fn list(&mut self, slot: Slot, items: impl Iterator<Item = String>) {
        let indent = if self.style == Style::Bullets { "  " } else { "" };
        let lines: String = items.map(|item| format!("{indent}- {item}\n")).collect();
        if !lines.is_empty() {
            self.label(slot);
            let _ = write!(self.out, "\n{lines}");
        }
    }

    /// Writes each as its section would. Pins, marks and standings are written only in the full style: they are for
    /// the lines in the sections, to which a full entry has yet to be applied.
    fn listed(&mut self, slot: Slot, all: &[impl Listed]) {
        let is_full = self.style == Style::Full;
        let markdown = |line: Wording, like: Part| match line.standing {
            _ if !is_full => Wording { pinned: false, ..line.quoted() }.markdown(like),
            Standing::New => line.markdown(like),
            Standing::Known => line.markdown(like) + &marks::comment(marks::KNOWN),
            Standing::Revived => line.markdown(like) + &marks::comment(marks::REVIVED),
        };
        self.list(slot, all.iter().map(|listed| markdown(listed.line(), listed.part())));
    }

    fn fields(&mut self, slot: Slot, change: &Change, part: Part) {
        let line = |set: &FieldValue| {
            let seen = change.seen_blockers.as_ref().filter(|_| set.field == Field::Blockers);
            let comment = seen.map(|hashes| marks::comment(format!("{SEEN} {}", hashes.join(" ")).trim_end()));
            let value = Wording::new("", &set.value).markdown_detail(part);
            format!("{}: {value}{}", set.field.title(), comment.unwrap_or_default())
        };
        self.list(slot, change.fields.iter().filter(|set| set.field.part() == part).map(line));
    }

    fn key_files(&mut self, change: &Change) {
        let line = |path: &str, note: &str| Wording::new(path, note).markdown(Part::KeyFiles);
        self.listed(Slot::KeyFiles, &change.key_files);
        self.list(Slot::DroppedKeyFiles, change.dropped_key_files.iter().map(|path| line(path, "")));
        let renames = change.renamed_key_files.iter().map(|rename| line(&rename.from, &escape::code(&rename.to)));
        self.list(Slot::RenamedKeyFiles, renames);
    }
}

fn issue(issue: &Issue) -> String {
    let id = issue.id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
    Wording::new(&issue.title, format!("{}{id}", issue.status.word())).markdown(Part::Decisions)
}

fn details(details: &Details) -> String {
    let duration = details.minutes.map(|minutes| format!("{minutes} min"));
    let Details { title, mood, task, agent, branch, .. } = details;
    let mood = mood.as_ref().map(|mood| mood.word().to_owned());
    let parts = [
        ("title", title),
        ("mood", &mood),
        ("task", task),
        ("agent", agent),
        ("branch", branch),
        ("duration", &duration),
    ];
    let parts =
        parts.iter().filter_map(|(name, value)| Some(format!("{name}: {}", encode_guarding(value.as_ref()?, &['·']))));
    parts.collect::<Vec<_>>().join(DOT)
}

fn stamp(stamp: &Stamp) -> String {
    let list = |values: &[String]| Some(values.join(",")).filter(|joined| !joined.is_empty());
    let pairs = [
        ("id", stamp.id.clone()),
        ("started", stamp.started.as_ref().map(time::stamp)),
        ("ended", stamp.ended.as_ref().map(time::stamp)),
        ("transcript", stamp.transcript.clone()),
        ("head", stamp.head.clone()),
        (person::STAMP_KEY, stamp.by.as_ref().map(Person::for_stamp)),
        ("sets", list(&stamp.sets)),
        ("patterns", list(&stamp.patterns)),
    ];
    let pairs: String = pairs.iter().filter_map(|(key, value)| Some(format!(" {key}={}", value.as_ref()?))).collect();
    if pairs.is_empty() { pairs } else { format!("<!-- {STAMP_PREFIX}{pairs} -->\n") }
}
