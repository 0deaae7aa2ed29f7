//! `why`: the items, sessions and commits behind a file or a piece of text.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::load::Model;
use super::locations::{Place, Places};
use super::provenance::Provenance;
use super::redactions::Redactions;
use crate::document::session::pattern_mark;
use crate::document::{Fact, Part, Retirement, Session, outline, passages};
use crate::error::Result;
use crate::plan::PathState;
use crate::privacy::secrets::REDACTED;
use crate::privacy::written_forms;
use crate::project::Project;
use crate::text::mentions::{is_inside, names_file};
use crate::text::normalize::{fold, key};
use crate::text::{escape, line_of};
use crate::workspace::past::CommitInfo;
use crate::workspace::{BrainFile, paths, sources, sparse};

#[derive(Debug, Default, Serialize)]
pub struct Why {
    /// For a path: its name now, then its earlier names.
    pub paths: Vec<String>,
    pub items: Vec<Finding>,
    pub sessions: Vec<Finding>,
    /// Passages of the `sources` files.
    pub sources: Vec<Finding>,
    /// How many findings the limit left out.
    pub more: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Finding {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub text: String,
    /// The rationale or role.
    pub detail: Option<String>,
    pub date: Option<chrono::NaiveDate>,
    pub session: Option<String>,
    pub path: String,
    pub line: usize,
    pub retired: bool,
    /// It does not name the subject, and only came from a session that changed it.
    pub indirect: bool,
    pub replaced_by: Option<String>,
    /// What it took the place of, newest first.
    pub replaced: Vec<String>,
    /// `None` until it is committed.
    pub commit: Option<CommitInfo>,
}

enum Subject {
    Paths(Vec<String>),
    Words(Vec<String>),
}

impl Subject {
    fn is_named_in(&self, text: &str) -> bool {
        match self {
            Subject::Paths(paths) => paths.iter().any(|path| names_file(text, path)),
            Subject::Words(words) => {
                let text = fold(text);
                words.iter().all(|word| {
                    text.match_indices(word).any(|(at, _)| !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric()))
                })
            }
        }
    }

    fn covers(&self, listed: &str) -> bool {
        let glob = || globset::Glob::new(listed).ok().map(|glob| glob.compile_matcher());
        let related = |path: &String| {
            path == listed.trim_end_matches('/')
                || is_inside(listed, path)
                || is_inside(path, listed)
                || (paths::is_glob(listed) && glob().is_some_and(|glob| glob.is_match(path)))
        };
        matches!(self, Subject::Paths(paths) if paths.iter().any(related))
    }
}

pub fn why(project: &Project, subject: &str, limit: usize) -> Result<Why> {
    let workspace = &project.workspace;
    sparse::ensure_checked_out(workspace, None)?;
    let brains = project.brains()?;
    let snapshots = brains.iter().map(|brain| project.read_brain(brain)).collect::<Result<Vec<_>>>()?;
    let models: Vec<Model> = snapshots.iter().map(|snapshot| Model::of(snapshot, |_| true)).collect();
    let provenance = workspace.git().inspect(|git| git.allow_fetching()).map(Provenance::new);
    let subject = read_subject(project, subject, &models, provenance.as_ref())?;

    let redactor = project.rules()?.redactor;
    let mut why = Why::default();
    for (snapshot, model) in snapshots.iter().zip(&models) {
        let inquiry = Inquiry {
            project,
            brain: &snapshot.brain,
            model,
            has_marks: snapshot.files().any(|file| file.text.contains(REDACTED)),
            places: Places::of(snapshot, true),
            subject: &subject,
            provenance: provenance.as_ref(),
        };
        inquiry.add_to(&mut why, if limit == 0 { usize::MAX } else { limit })?;
    }
    for file in sources::paths(workspace, &project.settings(brains.first())?)
        .iter()
        .filter_map(|path| sources::read(path, &redactor))
    {
        let found = passages::passages(&file.text, &outline::blocks(&file.text))
            .into_iter()
            .filter(|passage| subject.is_named_in(&passage.text));
        let path = workspace.relative(&file.path);
        why.sources.extend(found.map(|passage| Finding {
            kind: "source",
            line: line_of(&file.text, passage.span.start),
            text: passage.text,
            path: path.clone(),
            ..Finding::default()
        }));
    }
    for commit in why.items.iter_mut().chain(&mut why.sessions).filter_map(|finding| finding.commit.as_mut()) {
        redactor.apply(&mut commit.subject);
    }
    if brains.is_empty() && why.sources.is_empty() {
        return Err(project.no_brain());
    }
    if let Subject::Paths(paths) = subject {
        why.paths = paths;
    }
    Ok(why)
}

fn read_subject(project: &Project, typed: &str, models: &[Model], provenance: Option<&Provenance>) -> Result<Subject> {
    let workspace = &project.workspace;
    let from_here = workspace.relative(&workspace.absolute(Path::new(typed)));
    let listed = |path: &str| {
        models
            .iter()
            .flat_map(|model| model.sessions.iter().flat_map(|session| &session.files).chain(&model.key_files))
            .any(|file| file.text == path)
    };
    let known = [from_here.as_str(), typed.trim_end_matches('/')].into_iter().find(|path| {
        !path.is_empty() && (paths::is_present(&workspace.boundary(), &workspace.root.join(path)) || listed(path))
    });
    let Some(path) = known.or((typed.contains('/') && !typed.contains(' ')).then_some(typed)) else {
        let bare = |word: &str| word.trim_matches(['`', '"', '.', ',', '?', '*']).to_owned();
        return Ok(Subject::Words(fold(typed).split_whitespace().map(bare).collect()));
    };
    let current = match paths::state(workspace, path, true) {
        Some(PathState::Renamed(now)) => now,
        _ => path.to_owned(),
    };
    let mut names = vec![current.clone()];
    if let Some(history) = provenance {
        names.extend(history.earlier_names(&current)?);
    }
    if !names.iter().any(|name| name == path) {
        names.push(path.to_owned());
    }
    Ok(Subject::Paths(names))
}

/// How an item bears on the subject, in the order of the answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    /// It is the subject's row among the key files.
    Role,
    /// It names the subject, or replaced an item that did.
    Names,
    /// It came from a session that changed the subject.
    Indirect,
}

/// An item that belongs in the answer.
struct Relevant<'a> {
    bearing: Bearing,
    part: Part,
    fact: Fact,
    retirement: Option<&'a Retirement>,
    /// The session that recorded it.
    origin: Option<&'a Session>,
}

struct Inquiry<'a, 'git> {
    project: &'a Project,
    brain: &'a BrainFile,
    model: &'a Model,
    /// Whether anything in the brain is redacted.
    has_marks: bool,
    places: Places<'a>,
    subject: &'a Subject,
    provenance: Option<&'a Provenance<'git>>,
}

impl Inquiry<'_, '_> {
    fn add_to(&self, why: &mut Why, limit: usize) -> Result<()> {
        let items = self.relevant_items();
        let authors: Vec<&Session> = items.iter().take(limit).filter_map(|item| item.origin).collect();
        let concerns = |session: &&Session| {
            let mut texts = std::iter::once(&session.summary).chain(session.discoveries.iter().map(|fact| &fact.text));
            self.was_changed_by(session)
                || texts.any(|text| self.subject.is_named_in(text))
                || authors.iter().any(|author| std::ptr::eq(*author, *session))
        };
        let sessions: Vec<&Session> = self.model.sessions.iter().filter(concerns).collect();
        why.more += items.len().saturating_sub(limit) + sessions.len().saturating_sub(limit);
        for item in items.iter().take(limit) {
            why.items.push(self.item(item)?);
        }
        for session in sessions.into_iter().take(limit) {
            why.sessions.push(self.session(session)?);
        }
        Ok(())
    }

    fn was_changed_by(&self, session: &Session) -> bool {
        session.files.iter().any(|file| self.subject.covers(&file.text))
    }

    /// Live items before retired ones, then by their bearing, then newest first.
    fn relevant_items(&self) -> Vec<Relevant<'_>> {
        let origins = self.model.origins();
        let origin = |fact: &Fact| origins.get(&pattern_mark(&fact.text)).copied();
        let named_and_retired = self.model.retired.iter().filter(|old| self.subject.is_named_in(&old.text));
        let successors: HashSet<String> =
            named_and_retired.filter_map(|old| old.replaced_by.as_deref().map(key)).collect();

        let mut items = Vec::new();
        for file in self.model.key_files.iter().filter(|file| self.subject.covers(&file.text)) {
            let fact = file.clone();
            let origin = origin(file);
            items.push(Relevant { bearing: Bearing::Role, part: Part::KeyFiles, fact, retirement: None, origin });
        }
        let live = self.model.live().map(|(part, fact)| (part, fact.clone(), None));
        let retired = self.model.retired.iter().map(|old| {
            let fact = Fact::new(&old.text, old.was.rationale.clone().unwrap_or_default());
            (Part::Retired, Fact { date: old.was.date, ..fact }, Some(old))
        });
        for (part, fact, retirement) in live.chain(retired) {
            let origin = origin(&fact);
            let is_successor = || retirement.is_none() && successors.contains(&key(&fact.text));
            let bearing = if self.subject.is_named_in(&fact.sentence()) || is_successor() {
                Bearing::Names
            } else if origin.is_some_and(|session| self.was_changed_by(session)) {
                Bearing::Indirect
            } else {
                continue;
            };
            items.push(Relevant { bearing, part, fact, retirement, origin });
        }
        items.sort_by_cached_key(|item| {
            (item.retirement.is_some(), item.bearing, std::cmp::Reverse(item.origin.and_then(Session::time)))
        });
        items
    }

    fn first_commit(&self, holds: impl Fn(&str) -> bool, may_be_compacted: bool) -> Result<Option<CommitInfo>> {
        let Some(history) = self.provenance else { return Ok(None) };
        let mut commit = history.of_text(&self.project.workspace, self.brain, holds, may_be_compacted)?;
        if let Some(commit) = commit.as_mut().filter(|_| self.has_marks) {
            // A partial clone that is offline may lack those versions. The rest of the answer still stands.
            if self.hide_redacted_texts(commit).is_err() {
                commit.subject = REDACTED.into();
            }
        }
        Ok(commit)
    }

    /// A commit's subject may name what it added to the brain, or redacted from it.
    fn hide_redacted_texts(&self, info: &mut CommitInfo) -> Result<()> {
        let git = self.project.git()?;
        let commit = git.commit(git.resolve(&info.id)?)?;
        let mut redactions = Redactions::default();
        for id in [Some(commit.id), commit.first_parent()].into_iter().flatten() {
            let snapshot = self.project.readable(git.snapshot_at(&self.project.workspace, self.brain, id)?)?;
            redactions.learn(&Model::of(&snapshot, |_| true), self.model);
        }
        if let Some(redactor) = redactions.redactor()? {
            redactor.apply(&mut info.subject);
        }
        Ok(())
    }

    fn at(&self, (path, line): Place) -> Finding {
        Finding { path: self.project.workspace.relative(path), line, ..Finding::default() }
    }

    fn item(&self, item: &Relevant) -> Result<Finding> {
        let Relevant { bearing, part, ref fact, retirement, origin } = *item;
        let mut replaced: Vec<String> = Vec::new();
        let mut at = 0;
        while let Some(newer) = std::iter::once(&fact.text).chain(&replaced).nth(at).map(|text| key(text)) {
            let older = self.model.retired.iter().filter(|old| {
                old.replaced_by.as_deref().map(key).as_ref() == Some(&newer) && !replaced.contains(&old.text)
            });
            replaced.extend(older.map(|old| old.text.clone()).collect::<Vec<_>>());
            at += 1;
        }
        let forms = written_forms(&if part == Part::KeyFiles { escape::code(&fact.text) } else { fact.text.clone() });
        let opening: String = fact.text.split_whitespace().take(3).collect::<Vec<_>>().join(" ");
        // An item that was wrapped by hand is found only by reading the version as a brain.
        let wrapped = |text: &str| {
            fact.text.len() > 60
                && text.contains(&opening)
                && crate::document::Document::parse(text).knowledge().any(|(_, item)| item.fact.text == fact.text)
        };
        let holds = |text: &str| forms.iter().any(|form| stands_as_item(text, form)) || wrapped(text);
        Ok(Finding {
            indirect: bearing == Bearing::Indirect,
            kind: retirement.and_then(|old| old.was.kind).unwrap_or(part.noun()),
            text: fact.text.clone(),
            detail: Some(fact.detail.clone()).filter(|detail| !detail.is_empty()),
            date: fact.date.or(origin.and_then(|session| session.date)),
            session: origin.map(Session::name),
            retired: retirement.is_some(),
            replaced_by: retirement.and_then(|old| old.replaced_by.clone()),
            replaced,
            commit: self.first_commit(holds, false)?,
            ..self.at(self.places.item(part, &fact.text))
        })
    }

    fn session(&self, session: &Session) -> Result<Finding> {
        let opening = || crate::text::excerpt(&session.summary, 60).replace('…', "");
        let needles =
            session.stamp.id.as_ref().map_or_else(|| written_forms(&opening()), |id| vec![format!("id={id}")]);
        let holds = |text: &str| needles.iter().any(|needle| !needle.is_empty() && text.contains(needle));
        Ok(Finding {
            kind: "session",
            text: session.summary.clone(),
            date: session.date,
            session: Some(session.name()),
            commit: self.first_commit(holds, true)?,
            ..self.at(self.places.session(session))
        })
    }
}

/// Whether `form` is a whole item or cell of `text`, not the start of a longer one.
fn stands_as_item(text: &str, form: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), form).any(|at| {
        let (before, after) =
            (text[..at].trim_end_matches([' ', '~']), text[at + form.len()..].trim_start_matches([' ', '~']));
        before.ends_with(['-', '*', '+', '|', ':', '.', ')'])
            && (after.is_empty() || after.starts_with(['\n', '\r', '|', '—', '<', '(', ':']))
    })
}
