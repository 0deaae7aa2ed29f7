//! Reads an entry, generously: labels in any common style, values inline or as lists.

use super::{DOT, STAMP_PREFIX, Slot};
use crate::document::change::Change;
use crate::document::fact::is_placeholder;
use crate::document::list::read_path;
use crate::document::session::{Details, ISSUE_STATUSES, Issue, Session, Stamp};
use crate::document::{Fact, Field, Rename, Retirement, outline};
use crate::text::escape::{self, decode};
use crate::text::time;

pub fn read(title: &str, body: &str) -> Change {
    let mut change = Change { session: read_heading(title), ..Change::default() };
    let mut notes = Vec::new();
    for (slot, raw) in fields(body, &mut change.session.stamp) {
        let session = &mut change.session;
        let facts = |with_detail| items(&raw).into_iter().map(move |item| Fact::read(&item, with_detail));
        let paths = || items(&raw).into_iter().map(|item| read_path(&item, true).0);
        match slot {
            Slot::Brain => change.brain = Some(decode(&raw).trim_matches('`').to_owned()),
            Slot::Summary if session.summary.is_empty() => session.summary = decode(&raw),
            Slot::Retrospective if session.retrospective.is_empty() => session.retrospective = decode(&raw),
            Slot::Decisions => session.decisions.extend(facts(true)),
            Slot::Discoveries => session.discoveries.extend(facts(false)),
            Slot::Gotchas => session.gotchas.extend(facts(false)),
            Slot::Progress => session.progress.extend(facts(false)),
            Slot::StillOpen => session.still_open.extend(facts(false)),
            Slot::Steps => session.next_steps.extend(facts(true)),
            Slot::Issues => session.issues.extend(items(&raw).iter().map(|item| read_issue(item))),
            Slot::Files => session.files.extend(read_files(&raw)),
            Slot::Patterns => change.patterns.extend(facts(false)),
            Slot::DroppedSteps => change.dropped_steps.extend(facts(true)),
            Slot::Retire => {
                change.retire.extend(items(&raw).iter().map(|item| Retirement::of(&Retirement::read(item))))
            }
            Slot::KeyFiles => change.key_files.extend(paths()),
            Slot::DroppedKeyFiles => change.dropped_key_files.extend(paths().map(|file| file.text)),
            Slot::RenamedKeyFiles => {
                let rename = |line: Fact| Rename { from: line.text, to: line.detail.trim_matches('`').to_owned() };
                change.renamed_key_files.extend(paths().map(rename));
            }
            Slot::State | Slot::Identity => {
                for item in items(&raw) {
                    match read_field(&item) {
                        Some(field) => change.fields.push(field),
                        None => notes.push(decode(&item)),
                    }
                }
            }
            Slot::Details => notes.extend(
                escape::split(raw.trim(), DOT)
                    .into_iter()
                    .filter(|part| read_detail(part, &mut session.details).is_none())
                    .map(decode),
            ),
            Slot::Summary | Slot::Retrospective | Slot::Notes => notes.push(decode(&raw)),
        }
    }
    let session = &mut change.session;
    session.notes = notes.join("\n").trim().to_owned();
    session.date = session.date.or_else(|| session.time().map(|time| time.date_naive()));
    change
}

fn read_heading(title: &str) -> Session {
    let (before, sid) = match title.to_ascii_lowercase().find("sid:") {
        Some(at) => (&title[..at], title[at + 4..].split([']', ')']).next().map(str::trim)),
        None => (title, None),
    };
    Session {
        number: super::write::number_span(before).and_then(|span| before[span].parse().ok()),
        sid: sid.filter(|sid| !sid.is_empty()).map(str::to_owned),
        date: time::find_date(before),
        ..Session::default()
    }
}

/// Cuts a body into its fields. Text outside any known field comes as [`Slot::Notes`].
fn fields(body: &str, stamp: &mut Stamp) -> Vec<(Slot, String)> {
    let mut fields = vec![(Slot::Notes, String::new())];
    // The first label decides whether labels are bullets; otherwise an item could pass for one.
    let mut bulleted = None;
    let mut fenced = false;
    for line in body.lines() {
        if let Some(comment) = line.trim().strip_prefix("<!--").and_then(|rest| rest.strip_suffix("-->"))
            && let Some(pairs) = comment.trim().strip_prefix(STAMP_PREFIX)
        {
            read_stamp(pairs, stamp);
            continue;
        }
        fenced ^= line.trim_start().starts_with("```");
        let marker = outline::marker_length(line).filter(|_| !line.starts_with([' ', '\t']));
        let text = &line[marker.unwrap_or(0)..];
        let labelled = match text.strip_prefix('#') {
            Some(title) => Some((Slot::named(title), text.len())),
            None => outline::label(text)
                .map(|label| (Slot::named(label.name), label))
                .filter(|(slot, label)| label.bold || slot.is_some())
                .map(|(slot, label)| (slot, label.end)),
        };
        let labelled = labelled
            .filter(|_| !fenced && !line.starts_with([' ', '\t']) && (marker.is_none() || bulleted != Some(false)));
        let current = fields.last_mut().expect("there is always a first field");
        match labelled {
            Some((slot, end)) => {
                bulleted = bulleted.or(slot.map(|_| marker.is_some()));
                fields.push(slot.map_or((Slot::Notes, text.to_owned()), |slot| (slot, text[end..].to_owned())));
            }
            None if line.starts_with('>') && current.0 != Slot::Notes => fields.push((Slot::Notes, line.to_owned())),
            None if !fenced && matches!(line.trim_end(), "---" | "***") => {}
            None => current.1.extend(["\n", line]),
        }
    }
    fields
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
            "sets" => stamp.sets = list(),
            "patterns" => stamp.patterns = list(),
            _ => {}
        }
    }
}

/// A field's inline value, then each of its outermost bullets.
fn items(raw: &str) -> Vec<String> {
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

fn read_files(raw: &str) -> Vec<Fact> {
    let inline = raw.lines().next().is_some_and(|line| !line.trim().is_empty());
    let items = items(raw);
    let paths = items
        .iter()
        .enumerate()
        .flat_map(|(index, item)| if inline && index == 0 { escape::split(item, ", ") } else { vec![item.as_str()] });
    paths.map(|path| read_path(path, true).0).collect()
}

fn read_issue(raw: &str) -> Issue {
    let Fact { text, detail, .. } = Fact::read(raw, true);
    let (word, id) = detail.split_once(" (").map_or((detail.as_str(), None), |(word, id)| (word, id.strip_suffix(')')));
    match ISSUE_STATUSES.into_iter().find(|status| status.eq_ignore_ascii_case(word)) {
        Some(status) => Issue { title: text, status, id: id.map(str::to_owned) },
        None => Issue { title: decode(raw), status: "updated", id: None },
    }
}

fn read_field(raw: &str) -> Option<(Field, String)> {
    let label = outline::label(raw)?;
    let value = &raw[label.end..];
    Some((
        Field::named(label.name)?,
        if crate::document::fact::is_blank(value) { String::new() } else { decode(value) },
    ))
}

fn read_detail(raw: &str, details: &mut Details) -> Option<()> {
    let (name, value) = raw.split_once(':')?;
    let value = Some(decode(value));
    match name.trim().to_ascii_lowercase().as_str() {
        "title" => details.title = value,
        "mood" => details.mood = value.map(|mood| mood.to_lowercase()),
        "task" => details.task = value,
        "agent" => details.agent = value,
        "branch" => details.branch = value,
        "duration" => details.minutes = Some(value?.strip_suffix("min")?.trim().parse().ok()?),
        _ => return None,
    }
    Some(())
}
