//! A brain or a source file as passages to search. Each fact is in one group, however often it is written.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::passage::{Facets, Kind, Passage, pieces, transcript_group};
use super::scope::filter::facets_of;
use crate::document::session::{PLAIN_RETROSPECTIVE, pattern_mark};
use crate::document::{Document, Fact, Format, Part, Session, outline, passages};
use crate::files::Markdown;
use crate::memory::episode::Episode;
use crate::memory::load::Model;
use crate::memory::locations::{Place, Places};
use crate::text::mentions::mentioned_paths;
use crate::text::normalize::key;
use crate::text::{LineIndex, hash, time};
use crate::workspace::Snapshot;

struct Collector<'a> {
    /// Worktrees and clones of one project share their groups.
    project: &'a str,
    places: Places<'a>,
    origins: HashMap<String, &'a Session>,
    passages: Vec<Passage>,
}

fn located((path, line): Place) -> Option<(String, u32)> {
    Some((path.to_string_lossy().into_owned(), line as u32))
}

fn dated(date: Option<chrono::NaiveDate>) -> Passage {
    Passage {
        time: date.map_or(0, |date| time::local(date.into()).timestamp_millis()),
        date: date.map(|date| date.to_string()),
        ..Passage::default()
    }
}

fn from(session: &Session) -> Passage {
    let time = session.time().map_or(0, |time| time.timestamp_millis());
    Passage { time, session: Some(session.name()), facets: facets_of(session), ..dated(session.date) }
}

pub fn of_brain(snapshot: &Snapshot, project: &str) -> Vec<Passage> {
    let model = Model::of(snapshot, |_| true);
    let mut collector =
        Collector { project, places: Places::of(snapshot, true), origins: model.origins(), passages: Vec::new() };
    collector.items(&model);
    collector.sessions(&model);

    let document = Document::parse(snapshot.text());
    let is_structured = |at: usize| {
        document.entries.iter().any(|entry| {
            entry.span.contains(&at)
                && entry.session().is_none_or(|session| session.number != Some(0))
                && !matches!(entry.content, crate::document::log::Content::Other)
        })
    };
    let items: HashSet<usize> = document
        .lists
        .iter()
        .flat_map(|list| {
            list.items.iter().map(|item| item.span.start).chain(list.placeholders.iter().map(|span| span.start))
        })
        .collect();
    let head = document
        .sections
        .iter()
        .find(|section| section.level > 1)
        .filter(|_| document.format == Format::V2)
        .map_or(0, |section| section.span.start);
    let is_prose = |passage: &passages::Passage| {
        let is_table_head = passage.text.starts_with('|') && document.text[passage.span.end..].starts_with("|-");
        let is_meta = passage.span.start < head && passage.text.contains("Sessions");
        !items.contains(&passage.span.start)
            && !is_table_head
            && !is_meta
            && !is_structured(passage.span.start)
            && !passage.text.starts_with("**Summary**: Migrated")
    };
    let own = prose(
        snapshot.text(),
        &document.blocks,
        &snapshot.brain.path,
        Kind::Section,
        &format!("{project} {}", snapshot.brain.name),
        is_prose,
    );
    [collector.passages, own].concat()
}

pub fn of_source(file: &Markdown, name: &str, project: &str) -> Vec<Passage> {
    prose(&file.text, &outline::blocks(&file.text), &file.path, Kind::Source, &format!("{project} {name}"), |_| true)
}

/// One group for each heading, one passage for each of its blocks.
fn prose(
    text: &str,
    blocks: &[outline::Block],
    path: &Path,
    kind: Kind,
    name: &str,
    wanted: impl Fn(&passages::Passage) -> bool,
) -> Vec<Passage> {
    let lines = LineIndex::new(text);
    let mut found = Vec::new();
    for passage in passages::passages(text, blocks).into_iter().filter(wanted) {
        let template = Passage {
            kind,
            group: hash(format!("{name} {}", passage.heading)),
            detail: passage.heading.clone(),
            ..dated(time::find_date(&passage.heading))
        };
        let mut line = lines.line(passage.span.start);
        // A migration's quotation is one block that holds a whole document.
        let parts: Vec<&str> = if passage.text.starts_with('>') {
            text[passage.span.clone()].split_inclusive('\n').collect()
        } else {
            pieces(&passage.text, 1000).collect()
        };
        for part in parts {
            let words = part.trim_start_matches(['>', ' ']).trim_end();
            found.extend(words.contains(char::is_alphanumeric).then(|| Passage {
                text: words.to_owned(),
                place: located((path, line)),
                ..template.clone()
            }));
            line += part.matches('\n').count();
        }
    }
    found
}

impl Collector<'_> {
    fn group(&self, text: &str) -> u64 {
        hash(format!("{} {}", self.project, key(text)))
    }

    fn item(&self, kind: Kind, part: Part, fact: &Fact) -> Passage {
        let mut passage =
            self.origins.get(&pattern_mark(&fact.text)).map_or_else(|| dated(fact.date), |session| from(session));
        passage.facets.files.extend(mentioned_paths(&fact.text).map(str::to_owned));
        Passage {
            kind,
            group: self.group(&fact.text),
            text: fact.text.clone(),
            detail: fact.detail.clone(),
            place: located(self.places.item(part, &fact.text)),
            ..passage
        }
    }

    fn items(&mut self, model: &Model) {
        let kind_of = |noun: &str| Kind::ALL.into_iter().find(|kind| kind.name() == noun).unwrap_or(Kind::Decision);
        let live: HashMap<String, Passage> =
            model.live().map(|(part, fact)| (key(&fact.text), self.item(kind_of(part.noun()), part, fact))).collect();
        let mut passages: Vec<Passage> =
            model.live().map(|(part, fact)| self.item(kind_of(part.noun()), part, fact)).collect();
        let successors: HashMap<String, String> =
            model.retired.iter().filter_map(|old| Some((key(&old.text), key(old.replaced_by.as_ref()?)))).collect();
        for old in model.retired.iter().filter(|old| !live.contains_key(&key(&old.text))) {
            let fact = Fact {
                date: old.was.date.or(old.date),
                ..Fact::new(&old.text, old.was.rationale.clone().or(old.reason.clone()).unwrap_or_default())
            };
            passages.push(Passage {
                retired: true,
                replaced_by: old.replaced_by.clone(),
                ..self.item(kind_of(old.was.kind.unwrap_or_default()), Part::Retired, &fact)
            });
            // Whoever looks for the old rule should meet the one that holds now.
            let mut chain =
                std::iter::successors(successors.get(&key(&old.text)), |newer| successors.get(*newer)).take(20);
            passages.extend(
                chain.find_map(|newer| live.get(newer)).map(|now| Passage { alias: old.text.clone(), ..now.clone() }),
            );
        }
        passages.extend(model.next_steps.iter().map(|step| self.item(Kind::Step, Part::Steps, step)));
        for file in &model.key_files {
            let facets = Facets { files: vec![file.text.clone()], ..Facets::default() };
            passages.push(Passage { facets, retired: file.removed, ..self.item(Kind::KeyFile, Part::KeyFiles, file) });
        }
        for (part, fields) in [(Part::Identity, &model.identity), (Part::State, &model.state)] {
            for field in fields.iter().filter(|field| {
                !field.detail.is_empty()
                    && !crate::document::fact::is_placeholder(&field.detail)
                    && field.key(part) != "name"
            }) {
                let (text, place) =
                    (format!("{}: {}", field.text, field.detail), located(self.places.item(part, &field.text)));
                passages.push(Passage {
                    kind: Kind::State,
                    group: self.group(&field.detail),
                    text,
                    place,
                    ..dated(model.last_updated)
                });
            }
        }
        self.passages = passages;
    }

    fn sessions(&mut self, model: &Model) {
        let mut known: HashSet<u64> = self.passages.iter().map(|passage| passage.group).collect();
        let mut groups = HashSet::new();
        for session in model.sessions.iter().filter(|session| {
            session.number != Some(0) || !session.notes.starts_with('>') || self.places.is_compacted(session)
        }) {
            let own_group = hash(format!(
                "{} {:?} {}",
                self.project,
                session.stamp.id,
                session.stamp.id.as_ref().map_or_else(|| session.name() + &session.summary, |_| String::new())
            ));
            let group = session
                .stamp
                .transcript
                .as_deref()
                .map(transcript_group)
                .filter(|group| groups.insert(*group))
                .unwrap_or(own_group);
            let base = Passage { group, place: located(self.places.session(session)), ..from(session) };
            for (kind, facts) in [
                (Kind::Discovery, &session.discoveries),
                (Kind::Decision, &session.decisions),
                (Kind::Gotcha, &session.gotchas),
            ] {
                for fact in facts.iter().filter(|fact| known.insert(self.group(&fact.text))).collect::<Vec<_>>() {
                    self.passages.push(Passage {
                        kind,
                        group: self.group(&fact.text),
                        text: fact.text.clone(),
                        detail: fact.detail.clone(),
                        ..base.clone()
                    });
                }
            }
            let joined = |texts: &mut dyn Iterator<Item = String>| {
                texts.filter(|text| !text.is_empty() && text != PLAIN_RETROSPECTIVE).collect::<Vec<_>>().join("\n")
            };
            let done_steps = session.next_steps.iter().filter(|step| !known.contains(&self.group(&step.text)));
            let lists = session
                .progress
                .iter()
                .chain(&session.still_open)
                .chain(done_steps)
                .chain(&session.files)
                .map(Fact::sentence);
            let labels = session
                .issues
                .iter()
                .flat_map(|issue| [Some(&issue.title), issue.id.as_ref()])
                .chain([session.details.title.as_ref(), session.details.task.as_ref()])
                .flatten()
                .cloned();
            let own = joined(
                &mut [session.summary.clone(), session.retrospective.clone()]
                    .into_iter()
                    .chain(labels)
                    .chain(lists)
                    .chain([session.notes.clone()]),
            );
            let items = joined(
                &mut [&session.decisions, &session.discoveries, &session.gotchas, &session.next_steps]
                    .into_iter()
                    .flatten()
                    .map(Fact::sentence),
            );
            let episode = Episode::of(session)
                .map(|episode| {
                    joined(&mut [format!("{}: {}", episode.title, episode.summary), items.clone()].into_iter())
                })
                .unwrap_or_default();
            for (kind, text) in [(Kind::Session, own), (Kind::SessionItems, items), (Kind::Episode, episode)] {
                self.passages.extend(pieces(&text, 1000).map(|piece| Passage {
                    kind,
                    text: piece.to_owned(),
                    ..base.clone()
                }));
            }
        }
    }
}
