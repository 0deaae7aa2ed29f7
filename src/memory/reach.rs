//! The one rule for how an item reaches a file, which `why`, the hooks and the briefing share.
//!
//! From strongest to weakest: its `about` scope holds the file; its text names the file, or an identifier that the
//! file defines; the session that recorded it changed the file.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashSet;
use serde::Serialize;

use super::provenance::Provenance;
use super::unsaved::FILES_OF_SMALL_SESSION;
use crate::document::session::text_hash;
use crate::document::{Item, Marks, Session};
use crate::evidence::{self, Definitions, Identifier};
use crate::project::Project;
use crate::text::hash;
use crate::text::mentions::{covers, is_glob, is_inside, mentioned_paths, names_file};
use crate::text::word_list::is_listed;
use crate::workspace::Workspace;

/// A hook looks for a file's earlier names only if it came within so many commits.
const COMMITS_SEARCHED_FOR_RENAME: usize = 1000;
/// Whether a file was renamed is remembered in one of so many places, which bounds the sidecar's size.
const REMEMBERED_FILES: u64 = 1024;

/// A session whose items and files can be paired in no more ways than this recorded each item about each file.
const FEW_PAIRINGS: usize = 12;
const STEMS_OF_ANY_FILE: &str = "index mod __init__ main lib types utils";

/// From weakest to strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Through {
    Session,
    Identifier,
    Path,
    About,
}

/// How an item reaches a file. The greater is the stronger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tie {
    pub through: Through,
    /// It concerns this very file, rather than a folder, a glob or a session's work that holds it.
    pub is_exact: bool,
    /// In how many ways it reaches the file.
    ways: usize,
    /// The fewer files a session changed, the surer it is which of them an item is about.
    files_of_session: Reverse<usize>,
}

impl Tie {
    /// Whether it is only one of many items of a session that changed many files. That is worth listing, but is no
    /// reason to interrupt.
    pub fn is_guess(self) -> bool {
        self.through == Through::Session && !self.is_exact
    }
}

/// What the rule looks at in an item, live or retired.
#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub text: &'a str,
    pub reason: &'a str,
    pub marks: &'a Marks,
}

impl<'a> From<&'a Item> for Statement<'a> {
    fn from(item: &'a Item) -> Self {
        Self { text: &item.text, reason: &item.reason, marks: &item.marks }
    }
}

/// Some items, made ready to be held against any number of files.
pub struct Reach<'a> {
    items: Vec<Prepared<'a>>,
}

struct Prepared<'a> {
    statement: Statement<'a>,
    about: Vec<String>,
    /// Its words that could be identifiers. Only if a file defines one is the text read closely.
    words: Vec<&'a str>,
    hash: std::cell::OnceCell<String>,
}

/// A file or folder, with what it takes to tell whether an item reaches it.
struct Target<'a> {
    /// Its name now, then its earlier names.
    names: &'a [String],
    /// Its bare name then means that other file, as `package.json` does.
    has_namesake_at_root: bool,
    code: Definitions,
    /// The small sessions that changed it.
    sessions: Vec<Recording>,
}

struct Recording {
    hashes: HashSet<String>,
    files: usize,
}

impl<'a> Reach<'a> {
    pub fn of<S: Into<Statement<'a>>>(items: impl IntoIterator<Item = S>) -> Self {
        let prepare = |statement: Statement<'a>| Prepared {
            statement,
            about: statement.marks.about(),
            words: possible_identifiers(statement.text).chain(possible_identifiers(statement.reason)).collect(),
            hash: Default::default(),
        };
        Self { items: items.into_iter().map(|item| prepare(item.into())).collect() }
    }

    /// Lets each item's scopes start at its package, if its brain lies in one. `brains` has each item's.
    pub fn in_brains<'b>(mut self, workspace: &Workspace, brains: impl IntoIterator<Item = &'b Path>) -> Self {
        for (item, brain) in self.items.iter_mut().zip(brains) {
            let from_root = item.about.iter().filter_map(|scope| workspace.listed_from_root(brain, scope));
            item.about.extend(Vec::from_iter(from_root));
        }
        self
    }

    /// For each item in order, how it reaches the file or folder that has had these `names`, the present one first.
    pub fn ties(&self, workspace: &Workspace, names: &[String], sessions: &[&Session]) -> Vec<Option<Tie>> {
        let mut wanted: HashSet<&str> = HashSet::default();
        for item in &self.items {
            wanted.extend(&item.words);
            wanted.extend(item.about.iter().filter(|scope| !scope.contains('/')).flat_map(|scope| words_of(scope)));
        }
        let code = evidence::definitions_in(workspace, &names[0], &wanted);
        let is_small = |session: &&&Session| session.files.len() <= FILES_OF_SMALL_SESSION;
        let sessions = sessions.iter().filter(is_small).filter(|session| has_changed(session, names));
        let recording =
            |session: &&Session| Recording { hashes: session.recorded_hashes().collect(), files: session.files.len() };
        let name = file_name(&names[0]);
        let has_namesake_at_root = !names.iter().any(|path| path == name) && workspace.root.join(name).is_file();
        let target = Target { names, has_namesake_at_root, code, sessions: sessions.map(recording).collect() };
        self.items.iter().map(|item| item.tie_to(&target)).collect()
    }
}

impl Prepared<'_> {
    fn tie_to(&self, target: &Target) -> Option<Tie> {
        let Statement { text, reason, .. } = self.statement;
        let session = self.recording_in(target);
        let is_scoped_to_it = self.about.iter().any(|scope| target.is(scope) || target.defines_scope(scope));
        let is_in_scope = is_scoped_to_it || self.about.iter().any(|scope| overlaps(scope, target.names));
        let names_path = target.is_named_in(text) || target.is_named_in(reason);
        let names_identifier = self.words.iter().any(|word| target.code.defined.contains(*word))
            && [text, reason].iter().any(|text| target.defines_any_in(text, session.is_some() || is_in_scope));
        // An item that says where it applies does not apply to all else that its session touched.
        let session = session.filter(|_| is_in_scope || self.about.is_empty());
        let is_sure_of_session = session.is_some_and(|session| {
            session.files == 1 || session.files * session.hashes.len() <= FEW_PAIRINGS || target.is_subject_of(text)
        });

        let ways = [
            (Through::About, is_in_scope),
            (Through::Path, names_path),
            (Through::Identifier, names_identifier),
            (Through::Session, session.is_some()),
        ];
        let (through, _) = ways.into_iter().find(|(_, holds)| *holds)?;
        let names_very_file =
            names_path && mentioned_paths(text).chain(mentioned_paths(reason)).any(|word| target.is(word));
        Some(Tie {
            through,
            is_exact: is_scoped_to_it || names_very_file || names_identifier || is_sure_of_session,
            ways: ways.iter().filter(|(_, holds)| *holds).count(),
            files_of_session: Reverse(session.map_or(usize::MAX, |session| session.files)),
        })
    }

    fn recording_in<'t>(&self, target: &'t Target) -> Option<&'t Recording> {
        target.sessions.iter().find(|session| {
            session.hashes.contains(self.hash.get_or_init(|| text_hash(self.statement.text)))
                || self.statement.marks.former_hashes().any(|former| session.hashes.contains(former))
        })
    }
}

impl Target<'_> {
    /// Whether `written` is one of its names, or the end of one.
    fn is(&self, written: &str) -> bool {
        let written = written.trim_start_matches("./");
        self.names.iter().any(|path| {
            path == written
                || (written.contains('.') && path.strip_suffix(written).is_some_and(|rest| rest.ends_with('/')))
        })
    }

    fn is_named_in(&self, text: &str) -> bool {
        let name = file_name(&self.names[0]);
        let means_namesake = || self.has_namesake_at_root && !text.contains(&format!("/{name}")) && text.contains(name);
        self.names.iter().any(|path| names_file(text, path)) && !means_namesake()
    }

    /// Whether `text` has the word that the file is named by, as "timing" for `timing.ts` and `timing/index.ts`.
    fn is_subject_of(&self, text: &str) -> bool {
        let mut stems = self.names[0].rsplit('/').filter_map(|part| part.split('.').next());
        let Some(stem) = stems.find(|stem| !is_listed(stem, STEMS_OF_ANY_FILE)) else { return false };
        words_of(text).any(|word| {
            word.trim_end_matches('s').eq_ignore_ascii_case(stem.trim_start_matches('_').trim_end_matches('s'))
        })
    }

    fn defines_scope(&self, scope: &str) -> bool {
        !scope.contains('/')
            && words_of(scope).any(|word| self.code.defined.contains(word))
            && self.defines_any_in(&format!("`{scope}`"), true)
    }

    /// Many files define an everyday word such as `close`. That counts only with its owner, or if something else
    /// `points_here`.
    fn defines_any_in(&self, text: &str, points_here: bool) -> bool {
        let is_here = |owner: &String| {
            self.code.defined.contains(owner)
                || (owner.starts_with(char::is_uppercase) && self.code.present.contains(owner))
                || self.names[0].split(['/', '.']).any(|part| part.eq_ignore_ascii_case(owner))
        };
        evidence::identifiers_in(text).iter().any(|Identifier { name, owner }| {
            let is_type = name.starts_with(char::is_uppercase) && owner.is_none();
            let is_owned_here = owner.as_ref().map_or(points_here, is_here);
            self.code.defined.contains(name) && (is_compound(name) || is_type || is_owned_here)
        })
    }
}

/// Whether a file, folder or glob that a brain lists is one of `names`, holds it or lies in it.
pub fn overlaps(listed: &str, names: &[String]) -> bool {
    names.iter().any(|path| covers(listed, path) || is_inside(listed, path))
}

pub fn has_changed(session: &Session, names: &[String]) -> bool {
    session.files.iter().any(|file| overlaps(&file.path, names))
}

/// Whether `item` says of no particular place that it applies there: by no scope, path or identifier.
pub fn is_project_wide(item: &Item) -> bool {
    // `**` and `*.py` are everywhere.
    let is_everywhere = |scope: &String| scope == "." || (is_glob(scope) && scope.starts_with('*'));
    let about = item.marks.about();
    if !about.is_empty() {
        return about.iter().any(is_everywhere);
    }
    !mentioned_paths(&item.text).any(|word| word.contains('/') || has_short_ending(word))
        && !possible_identifiers(&item.text).any(is_compound)
}

/// True of `tax.rs`, and not of `3.12` or `e.g`.
fn has_short_ending(word: &str) -> bool {
    word.rsplit_once('.').is_some_and(|(_, ending)| {
        (2..=4).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Whether `word` is made of several, as `net_total` and `netTotal` are.
pub fn is_compound(word: &str) -> bool {
    let word = word.trim_matches('_');
    let has_hump = word.as_bytes().array_windows().any(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let follows_acronym = word.as_bytes().array_windows().any(|[a, b, c, d]| {
        a.is_ascii_uppercase() && b.is_ascii_uppercase() && c.is_ascii_lowercase() && d.is_ascii_lowercase()
    });
    word.contains('_') || has_hump || follows_acronym
}

fn file_name(path: &str) -> &str {
    crate::files::file_name(std::path::Path::new(path))
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
}

/// All words but those in lower case that stand in running text.
fn possible_identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_plain =
        |word: &str| word.trim_end_matches(['.', ',', ';', ':']).bytes().all(|byte| byte.is_ascii_lowercase());
    text.split(' ').filter(move |word| !is_plain(word)).flat_map(words_of)
}

/// `path`, then the names that git says it had before. For a hook, which cannot wait: nothing is fetched, and a file
/// that was never renamed is remembered as such.
pub fn names_of(project: &Project, path: &str) -> Vec<String> {
    let search = || {
        let git = project.workspace.git()?;
        git.without_fetching(|| {
            let head = git.head_commit().ok()??;
            let oldest = git.first_parents(head.id).take(COMMITS_SEARCHED_FOR_RENAME).last()?.ok()?;
            let is_committed = git.has_path(&head, path).ok()?;
            let is_old = is_committed && git.has_path(&git.commit(oldest).ok()?, path).ok()?;
            let earlier = if is_old { Vec::new() } else { Provenance::new(git).earlier_names(path).ok()? };
            Some((earlier, is_committed))
        })
    };
    let mut names = vec![path.to_owned()];
    let subject = format!("never renamed {}", hash(path) % REMEMBERED_FILES);
    evidence::remembered_once_known(project, &subject, path, || {
        let (earlier, is_committed) = search()?;
        names.extend(earlier);
        (is_committed && names.len() == 1).then_some(())
    });
    names
}
