//! Reads an entry, generously: labels in any common style, values inline or as lists.

use super::{DOT, SEEN, STAMP_PREFIX, Slot};
use crate::document::change::Change;
use crate::document::list::read_path;
use crate::document::list::wording::{is_placeholder, read_value};
use crate::document::person;
use crate::document::session::{Details, Session, Stamp};
use crate::document::{
    Amendment, Field, FieldValue, Issue, IssueStatus, Item, ItemKind, ListedFile, Mood, Person, Rename, Retirement,
    Step, Wording, outline,
};
use crate::text::escape::{self, decode};
use crate::text::time;

/// Nothing is dropped: text that fits no slot becomes the session's notes.
pub fn read(title: &str, body: &str) -> Change {
    let mut change = Change { session: read_heading(title), ..Change::default() };
    let mut notes = Vec::new();
    for Labelled { slot, raw } in labelled_parts(body, &mut change.session.stamp) {
        fill_slot(&mut change, slot, &raw, &mut notes);
    }
    let session = &mut change.session;
    session.notes = notes.join("\n").trim().to_owned();
    session.date = session.date.or_else(|| session.time().map(|time| time.date_naive()));
    change
}

/// Reads the text under one label into its place in `change`. What does not fit there goes to `notes`.
fn fill_slot(change: &mut Change, slot: Slot, raw: &str, notes: &mut Vec<String>) {
    let session = &mut change.session;
    let lines = |with_detail| bullets(raw).into_iter().map(move |line| Wording::read(&line, with_detail));
    let texts = || lines(false).map(|line| line.text);
    let steps = || lines(true).map(|line| Step::of(&line));
    let of_kind = |kind| lines(kind == ItemKind::Decision).map(move |line| Item::of(kind, &line));
    let paths = || bullets(raw).into_iter().map(|line| ListedFile::of(&read_path(&line, true).wording));
    match slot {
        Slot::Brain => change.brain = Some(decode(raw).trim_matches('`').to_owned()),
        Slot::Summary if session.summary.is_empty() => session.summary = decode(raw),
        Slot::Retrospective if session.retrospective.is_empty() => session.retrospective = decode(raw),
        Slot::Summary | Slot::Retrospective | Slot::Notes => notes.push(decode(raw)),
        Slot::Decisions => session.decisions.extend(of_kind(ItemKind::Decision)),
        Slot::Discoveries => session.discoveries.extend(texts()),
        Slot::Gotchas => session.gotchas.extend(of_kind(ItemKind::Gotcha)),
        Slot::Progress => session.progress.extend(texts()),
        Slot::StillOpen => session.still_open.extend(texts()),
        Slot::Steps => session.next_steps.extend(steps()),
        Slot::Issues => session.issues.extend(bullets(raw).iter().map(|item| read_issue(item))),
        Slot::Files => session.files.extend(read_files(raw)),
        Slot::Patterns => change.patterns.extend(of_kind(ItemKind::Pattern)),
        Slot::DroppedSteps => change.dropped_steps.extend(steps()),
        Slot::Retire => change.retire.extend(bullets(raw).iter().map(|item| Retirement::of(&Retirement::read(item)))),
        Slot::Amend => change.amendments.extend(bullets(raw).iter().map(|line| Amendment::read(line))),
        Slot::KeyFiles => change.key_files.extend(paths()),
        Slot::DroppedKeyFiles => change.dropped_key_files.extend(paths().map(|file| file.path)),
        Slot::RenamedKeyFiles => {
            let rename = |file: ListedFile| Rename { from: file.path, to: file.note.trim_matches('`').to_owned() };
            change.renamed_key_files.extend(paths().map(rename));
        }
        Slot::State | Slot::Identity => {
            for item in bullets(raw) {
                if let Some(hashes) = escape::comments(&item).into_iter().find_map(|words| words.strip_prefix(SEEN)) {
                    change.seen_blockers = Some(hashes.split_whitespace().map(str::to_owned).collect());
                }
                match read_field(&item) {
                    Some(field) => change.fields.push(field),
                    None => notes.push(decode(&item)),
                }
            }
        }
        Slot::Details => {
            for detail in escape::split(raw.trim(), DOT) {
                if !read_detail(detail, &mut session.details) {
                    notes.push(decode(detail));
                }
            }
        }
    }
}

fn read_heading(title: &str) -> Session {
    let (before, sid) = match title.to_ascii_lowercase().find("sid:") {
        Some(at) => (&title[..at], title[at + "sid:".len()..].split([']', ')']).next().map(str::trim)),
        None => (title, None),
    };
    Session {
        number: super::write::number_span(before).and_then(|span| before[span].parse().ok()),
        sid: sid.filter(|sid| !sid.is_empty()).map(str::to_owned),
        date: time::find_date(before),
        ..Session::default()
    }
}

/// The text under one label.
struct Labelled {
    slot: Slot,
    raw: String,
}

impl Labelled {
    fn notes(raw: &str) -> Self {
        Self { slot: Slot::Notes, raw: raw.to_owned() }
    }
}

/// Cuts a body at its labels, and reads its comment into `stamp`. Text under no known label is [`Slot::Notes`].
fn labelled_parts(body: &str, stamp: &mut Stamp) -> Vec<Labelled> {
    let mut labelled_parts = Vec::new();
    let mut current = Labelled::notes("");
    // The first known label decides whether labels are bullets; otherwise an item could pass for one.
    let mut labels_are_bullets = None;
    let mut is_fenced = false;
    for line in body.lines() {
        if let Some(pairs) = stamp_pairs(line) {
            read_stamp(pairs, stamp);
            continue;
        }
        is_fenced ^= line.trim_start().starts_with("```");
        let bullet = outline::marker_length(line);
        let is_indented = line.starts_with([' ', '\t']);
        let may_be_label = !is_fenced && !is_indented && (bullet.is_none() || labels_are_bullets != Some(false));
        let text = &line[bullet.unwrap_or(0)..];
        let next = match may_be_label.then(|| read_label(text)).flatten() {
            Some(Label::Known { slot, value }) => {
                labels_are_bullets.get_or_insert(bullet.is_some());
                Labelled { slot, raw: value.to_owned() }
            }
            Some(Label::Unknown) => Labelled::notes(text),
            None if line.starts_with('>') && current.slot != Slot::Notes => Labelled::notes(line),
            None if !is_fenced && matches!(line.trim_end(), "---" | "***") => continue,
            None => {
                current.raw.extend(["\n", line]);
                continue;
            }
        };
        labelled_parts.push(std::mem::replace(&mut current, next));
    }
    labelled_parts.push(current);
    labelled_parts
}

enum Label<'a> {
    /// With what follows it on its line.
    Known { slot: Slot, value: &'a str },
    /// A heading or bold label of the author's own.
    Unknown,
}

fn read_label(text: &str) -> Option<Label<'_>> {
    if let Some(title) = text.strip_prefix('#') {
        return Some(Slot::named(title).map_or(Label::Unknown, |slot| Label::Known { slot, value: "" }));
    }
    let label = outline::label(text)?;
    match Slot::named(label.name) {
        Some(slot) => Some(Label::Known { slot, value: &text[label.end..] }),
        None => label.bold.then_some(Label::Unknown),
    }
}

/// The `key=value` pairs, if `line` is an entry's comment.
fn stamp_pairs(line: &str) -> Option<&str> {
    line.trim().strip_prefix("<!--")?.strip_suffix("-->")?.trim().strip_prefix(STAMP_PREFIX)
}

fn read_stamp(pairs: &str, stamp: &mut Stamp) {
    for (key, value) in pairs.split_whitespace().filter_map(|pair| pair.split_once('=')) {
        let list = || value.split(',').map(str::to_owned).collect();
        match key {
            "id" => stamp.id = Some(value.to_owned()),
            "started" => stamp.started = time::parse(value).ok(),
            "ended" => stamp.ended = time::parse(value).ok(),
            "transcript" => stamp.transcript = Some(value.to_owned()),
            "head" => stamp.head = Some(value.to_owned()),
            person::STAMP_KEY => stamp.by = Person::of_stamp(value),
            "sets" => stamp.sets = list(),
            "patterns" => stamp.patterns = list(),
            _ => {}
        }
    }
}

/// A field's inline value, then each of its outermost bullets.
fn bullets(raw: &str) -> Vec<String> {
    let mut lines = raw.lines();
    let mut items = vec![lines.next().unwrap_or_default().to_owned()];
    let mut outermost = usize::MAX;
    for line in lines {
        let indent = line.len() - line.trim_start().len();
        match outline::marker_length(line).filter(|_| indent <= outermost) {
            Some(marker) => {
                outermost = indent;
                items.push(line[marker..].to_owned());
            }
            None => items.last_mut().expect("the inline value is always there").extend(["\n", line]),
        }
    }
    items
        .iter()
        .map(|item| item.trim().to_owned())
        .filter(|item| !is_placeholder(item) && !decode(item).is_empty())
        .collect()
}

fn read_files(raw: &str) -> Vec<ListedFile> {
    let has_inline_value = raw.lines().next().is_some_and(|line| !line.trim().is_empty());
    let mut files = Vec::new();
    for (index, item) in bullets(raw).iter().enumerate() {
        // On the label's own line, commas part the paths.
        let paths = if has_inline_value && index == 0 { escape::split(item, ", ") } else { vec![item.as_str()] };
        files.extend(paths.into_iter().map(|path| ListedFile::of(&read_path(path, true).wording)));
    }
    files
}

/// Reads `title — status (id)`.
fn read_issue(raw: &str) -> Issue {
    let Wording { text, detail, .. } = Wording::read(raw, true);
    let (word, id) = detail.split_once(" (").map_or((detail.as_str(), None), |(word, id)| (word, id.strip_suffix(')')));
    match IssueStatus::named(word) {
        Some(status) => Issue { title: text, status, id: id.map(str::to_owned) },
        None => Issue::new(decode(raw), IssueStatus::default()),
    }
}

fn read_field(raw: &str) -> Option<FieldValue> {
    let label = outline::label(raw)?;
    Some(FieldValue::new(Field::named(label.name)?, read_value(&raw[label.end..])))
}

/// Reads `name: value` into `details`, and returns whether it is one of them.
fn read_detail(raw: &str, details: &mut Details) -> bool {
    let Some((name, value)) = raw.split_once(':') else { return false };
    let value = decode(value);
    match name.trim().to_ascii_lowercase().as_str() {
        "title" => details.title = Some(value),
        "mood" => details.mood = Some(Mood::named(&value)),
        "task" => details.task = Some(value),
        "agent" => details.agent = Some(value),
        "branch" => details.branch = Some(value),
        "duration" => match value.strip_suffix("min").and_then(|minutes| minutes.trim().parse().ok()) {
            Some(minutes) => details.minutes = Some(minutes),
            None => return false,
        },
        _ => return false,
    }
    true
}
