//! A brain or a source file as passages to search. Each item is in one group, however often it is written.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use chrono::NaiveDate;

use super::passage::{Facets, FileLine, Kind, Passage, pieces, transcript_group};
use super::scope::filter::facets_of;
use crate::document::log::{Content, LogEntry};
use crate::document::session::PLAIN_RETROSPECTIVE;
use crate::document::{
    Document, Field, Format, ItemKind, Listed, Part, Retirement, Session, is_placeholder, outline, passages, source,
};
use crate::files::{self, Markdown};
use crate::memory::episode::Episode;
use crate::memory::items::{Origins, Recorded};
use crate::memory::locations::{Location, Locations};
use crate::memory::model::BrainModel;
use crate::memory::{Brain, Retired, Reworded};
use crate::text::mentions::mentioned_paths;
use crate::text::normalize::key;
use crate::text::{LineIndex, hash, time};

/// Longer text is cut into pieces, so that each is about one thing.
const LONGEST_PASSAGE: usize = 1000;
/// Replacements can form a circle, so only this many are followed.
const MOST_REPLACEMENTS: usize = 20;

/// `project` is the project's name, by which its worktrees and clones share their groups.
pub fn of_brain(Brain { files, model }: &Brain, project: &str) -> Vec<Passage> {
    let locations = Locations::of(files);
    let mut collector = Collector {
        project,
        model,
        locations,
        origins: Origins::of(model),
        reworded: Reworded::of([model]),
        passages: Vec::new(),
    };
    collector.add_items();
    collector.add_steps_and_key_files();
    collector.add_fields();
    collector.add_sessions();

    let document = Document::parse(files.text());
    let name = format!("{project} {}", files.brain.name);
    let prose = Prose { text: files.text(), path: &files.brain.path, kind: Kind::Section, name };
    [collector.passages, prose.passages(free_blocks(&document))].concat()
}

pub fn of_source(file: &Markdown, name: &str, project: &str) -> Vec<Passage> {
    let prose = Prose { text: &file.text, path: &file.path, kind: Kind::Source, name: format!("{project} {name}") };
    let blocks = outline::blocks(&file.text);
    let mut found = prose.passages(passages::passages(&file.text, &blocks));
    if let Some(withdrawal) = source::withdrawal(files::file_name(&file.path), &file.text, &blocks) {
        for passage in &mut found {
            passage.retired = true;
            passage.replaced_by.clone_from(&withdrawal.replaced_by);
        }
    }
    found
}

fn place(location: Location) -> Option<FileLine> {
    Some(FileLine { path: location.path.to_string_lossy().into_owned(), line: location.line as u32 })
}

/// An empty passage of that day.
fn dated(date: Option<NaiveDate>) -> Passage {
    Passage {
        time: date.map_or(0, |date| time::local(date.into()).timestamp_millis()),
        date: date.map(|date| date.to_string()),
        ..Passage::default()
    }
}

/// An empty passage of that session.
fn of_session(session: &Session) -> Passage {
    let time = session.time().map_or(0, |time| time.timestamp_millis());
    Passage { time, session: Some(session.name()), facets: facets_of(session), ..dated(session.date) }
}

/// The blocks of a brain that its author wrote freely: no item, no session and no part of the template.
fn free_blocks(document: &Document) -> Vec<passages::Paragraph> {
    let mut item_starts = HashSet::new();
    for list in &document.lists {
        item_starts.extend(list.items.iter().map(|item| item.span.start));
        item_starts.extend(list.placeholders.iter().map(|span| span.start));
    }
    let first_section = document.sections.iter().find(|section| section.level > 1);
    let header_end = first_section.filter(|_| document.format == Format::V2).map_or(0, |section| section.span.start);
    // Session 0 holds the text that a migration kept.
    let is_structured = |entry: &LogEntry| {
        entry.session().is_none_or(|session| !session.is_migration()) && !matches!(entry.content, Content::Other)
    };

    let mut blocks = passages::passages(document.text, &document.blocks);
    blocks.retain(|block| {
        let start = block.span.start;
        let is_table_head = block.text.starts_with('|') && document.text[block.span.end..].starts_with("|-");
        let is_session_count = start < header_end && block.text.contains("Sessions");
        !item_starts.contains(&start)
            && !is_table_head
            && !is_session_count
            && !document.entries.iter().any(|entry| entry.span.contains(&start) && is_structured(entry))
            && !block.text.starts_with("**Summary**: Migrated")
    });
    blocks
}

/// A file's free text.
struct Prose<'a> {
    text: &'a str,
    path: &'a Path,
    kind: Kind,
    /// Sets its groups apart from those of other files.
    name: String,
}

impl Prose<'_> {
    /// One group for each heading, one passage for each of its blocks.
    fn passages(&self, blocks: Vec<passages::Paragraph>) -> Vec<Passage> {
        let lines = LineIndex::new(self.text);
        let mut found = Vec::new();
        for block in blocks {
            let template = Passage {
                kind: self.kind,
                group: hash(format!("{} {}", self.name, block.heading)),
                detail: block.heading.clone(),
                ..dated(time::find_date(&block.heading))
            };
            // A migration's quotation is one block that holds a whole document.
            let parts: Vec<&str> = if block.text.starts_with('>') {
                self.text[block.span.clone()].split_inclusive('\n').collect()
            } else {
                pieces(&block.text, LONGEST_PASSAGE).collect()
            };
            let mut line = lines.line(block.span.start);
            for part in parts {
                let words = part.trim_start_matches(['>', ' ']).trim_end();
                if words.contains(char::is_alphanumeric) {
                    let place = place(Location { path: self.path, line });
                    found.push(Passage { text: words.to_owned(), place, ..template.clone() });
                }
                line += part.matches('\n').count();
            }
        }
        found
    }
}

/// Gathers the passages of a brain's structured parts.
struct Collector<'a> {
    project: &'a str,
    model: &'a BrainModel,
    locations: Locations<'a>,
    origins: Origins<'a>,
    reworded: Reworded<'a>,
    passages: Vec<Passage>,
}

impl Collector<'_> {
    fn group(&self, text: &str) -> u64 {
        hash(format!("{} {}", self.project, key(text)))
    }

    /// The passage of a line of `part`. It has the date of its `origin`, else `date`.
    fn passage(
        &self,
        kind: Kind,
        part: Part,
        text: &str,
        origin: Option<&Session>,
        date: Option<NaiveDate>,
    ) -> Passage {
        let mut passage = origin.map_or_else(|| dated(date), of_session);
        passage.facets.files.extend(mentioned_paths(text).map(str::to_owned));
        let place = place(self.locations.item(part, text));
        Passage { kind, group: self.group(text), text: text.to_owned(), place, ..passage }
    }

    fn add_items(&mut self) {
        let model = self.model;
        let retired = Retired::of([model]);
        let successors: HashMap<String, String> =
            model.retired.iter().filter_map(|old| Some((key(&old.text), key(old.replaced_by.as_ref()?)))).collect();
        // By key, where each live item's passage is. They all come before the retired ones.
        let mut live: HashMap<String, usize> = HashMap::new();
        for item in model.items_with(&self.origins) {
            let Some(old) = item.retirement() else {
                live.insert(key(item.text()), self.passages.len());
                let passage = self.passage(kind_of(&item), item.part(), item.text(), item.origin, item.date());
                self.passages.push(Passage { detail: item.reason().to_owned(), ..passage });
                continue;
            };
            if retired.item(&old.text).is_none() {
                continue;
            }
            self.passages.push(self.retired_passage(&item, old));
            // Whoever looks for the old rule should meet the one that holds now.
            let chain = std::iter::successors(successors.get(&key(&old.text)), |newer| successors.get(*newer));
            if let Some(&current) = chain.take(MOST_REPLACEMENTS).find_map(|newer| live.get(newer)) {
                self.passages.push(Passage { alias: old.text.clone(), ..self.passages[current].clone() });
            }
        }
    }

    /// Where the item had no date or reason of its own, those of its retirement stand in.
    fn retired_passage(&self, item: &Recorded, old: &Retirement) -> Passage {
        let detail = old.was.rationale.clone().or(old.reason.clone()).unwrap_or_default();
        let passage = self.passage(kind_of(item), Part::Retired, &old.text, item.origin, old.was.date.or(old.date));
        Passage { detail, retired: true, replaced_by: old.replaced_by.clone(), ..passage }
    }

    fn add_steps_and_key_files(&mut self) {
        for step in &self.model.next_steps {
            let passage = self.passage(Kind::Step, Part::Steps, &step.text, self.origins.of_text(&step.text), None);
            self.passages.push(Passage { detail: step.context.clone(), ..passage });
        }
        for file in &self.model.key_files {
            let passage = self.passage(Kind::KeyFile, Part::KeyFiles, &file.path, None, None);
            let facets = Facets { files: vec![file.path.clone()], ..Facets::default() };
            self.passages.push(Passage { detail: file.note.clone(), facets, retired: file.is_removed, ..passage });
        }
    }

    fn add_fields(&mut self) {
        for field in &self.model.fields {
            if is_placeholder(&field.value) || field.standard() == Some(Field::Name) {
                continue;
            }
            self.passages.push(Passage {
                kind: Kind::State,
                group: self.group(&field.value),
                text: format!("{}: {}", field.name, field.value),
                place: place(self.locations.item(field.part, &field.name)),
                ..dated(self.model.last_updated)
            });
        }
    }

    fn add_sessions(&mut self) {
        let mut known_groups: HashSet<u64> = self.passages.iter().map(|passage| passage.group).collect();
        let mut claimed_transcripts = HashSet::new();
        for session in &self.model.sessions {
            // What a migration kept is searched as prose while it stands in the brain's own file.
            if session.is_migration() && session.notes.starts_with('>') && !self.locations.is_compacted(session) {
                continue;
            }
            // An entry and its transcript are one hit. If several entries link one, the newest has it.
            let group = match session.stamp.transcript.as_deref().map(transcript_group) {
                Some(group) if claimed_transcripts.insert(group) => group,
                _ => self.own_group(session),
            };
            let template = Passage { group, place: place(self.locations.session(session)), ..of_session(session) };
            self.add_unknown(Kind::Discovery, &session.discoveries, &template, &mut known_groups);
            self.add_unknown(Kind::Decision, &session.decisions, &template, &mut known_groups);
            self.add_unknown(Kind::Gotcha, &session.gotchas, &template, &mut known_groups);
            let story = self.story(session, &known_groups);
            let recorded = sentences(&session.decisions).chain(sentences(&session.discoveries));
            let items = joined(recorded.chain(sentences(&session.gotchas)).chain(sentences(&session.next_steps)));
            let episode = Episode::of(session)
                .map(|episode| joined([format!("{}: {}", episode.title, episode.summary), items.clone()]))
                .unwrap_or_default();
            for (kind, text) in [(Kind::Session, story), (Kind::SessionItems, items), (Kind::Episode, episode)] {
                for piece in pieces(&text, LONGEST_PASSAGE) {
                    self.passages.push(Passage { kind, text: piece.to_owned(), ..template.clone() });
                }
            }
        }
    }

    fn own_group(&self, session: &Session) -> u64 {
        let id = &session.stamp.id;
        let without_id = if id.is_some() { String::new() } else { session.name() + &session.summary };
        hash(format!("{} {id:?} {without_id}", self.project))
    }

    /// Adds those lines of an entry that no section or newer entry has.
    fn add_unknown(&mut self, kind: Kind, lines: &[impl Listed], template: &Passage, known_groups: &mut HashSet<u64>) {
        for listed in lines {
            let group = self.group(listed.head());
            if !self.reworded.had(listed.head()) && known_groups.insert(group) {
                let text = listed.head().to_owned();
                self.passages.push(Passage {
                    kind,
                    group,
                    text,
                    detail: listed.detail().to_owned(),
                    ..template.clone()
                });
            }
        }
    }

    /// All that an entry says apart from its items, and from the steps that are still open.
    fn story(&self, session: &Session, known_groups: &HashSet<u64>) -> String {
        let mut lines = vec![session.summary.clone(), session.retrospective.clone()];
        for issue in &session.issues {
            lines.push(issue.title.clone());
            lines.extend(issue.id.clone());
        }
        lines.extend(session.details.title.clone());
        lines.extend(session.details.task.clone());
        let done_steps = session.next_steps.iter().filter(|step| !known_groups.contains(&self.group(&step.text)));
        lines.extend(session.progress.iter().chain(&session.still_open).cloned());
        lines.extend(done_steps.map(Listed::sentence));
        lines.extend(sentences(&session.files));
        lines.push(session.notes.clone());
        joined(lines)
    }
}

fn kind_of(item: &Recorded) -> Kind {
    match item.kind() {
        Some(ItemKind::Decision) | None => Kind::Decision,
        Some(ItemKind::Pattern) => Kind::Pattern,
        Some(ItemKind::Gotcha) => Kind::Gotcha,
    }
}

fn sentences(all: &[impl Listed]) -> impl Iterator<Item = String> {
    all.iter().map(Listed::sentence)
}

/// The texts that say something, a line each.
fn joined(texts: impl IntoIterator<Item = String>) -> String {
    let telling: Vec<_> = texts.into_iter().filter(|text| !text.is_empty() && text != PLAIN_RETROSPECTIVE).collect();
    telling.join("\n")
}
