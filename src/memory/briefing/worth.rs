//! What each item is worth to the reader of a briefing that cannot hold them all.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::Material;
use super::fitting::Rank;
use crate::document::session::text_hash;
use crate::document::{Item, ItemKind, Session};
use crate::memory::reach::{self, Reach, Tie};
use crate::memory::{Brain, Compacted};
use crate::text::mentions::{is_glob, mentioned_paths};
use crate::workspace::changes;

/// No more of a branch's files are read than this, to stay quick on a huge branch. Those that the brain names go first.
const MOST_CHANGED_FILES: usize = 50;
/// An item has proved useful if a prompt, file, command or search called for it this often, and lately. Being in a
/// briefing counts for nothing, or whatever was shown once would be shown for ever.
const CALLS_OF_USEFUL: u32 = 2;
const WORKING_DAYS_OF_USEFUL: u32 = 10;
/// Further calls add nothing, so that an old favourite can be overtaken.
const MOST_CALLS_COUNTED: u32 = 10;
/// These make a statement a rule.
const BINDING_WORDS: [&str; 7] = ["always", "never", "must", "don't", "avoid", "every", "everywhere"];

/// The lesser goes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Worth {
    pub rank: Rank,
    tie: Reverse<Option<Tie>>,
    firmness: Firmness,
    calls: Reverse<u32>,
    /// A gotcha is what the code itself is least likely to show.
    is_no_gotcha: bool,
    sessions_ago: usize,
    /// In the brain.
    newer_items: usize,
}

impl Worth {
    pub fn of_rank(rank: Rank) -> Self {
        Self { rank, ..Self::default() }
    }
}

/// The worth of each live item, by its text, should it be neither pinned nor outdated.
pub fn of_items<'a>(material: &Material<'a>) -> HashMap<&'a str, Worth> {
    let model = material.model;
    let counts = material.project.shown_counts();
    let mut ages = HashMap::new();
    for (sessions_ago, session) in model.sessions.iter().enumerate().rev() {
        ages.extend(session.recorded_hashes().map(|mark| (mark, sessions_ago)));
    }
    let mut worths = HashMap::new();
    for (newer_items, (item, tie)) in model.live.iter().zip(ties_to_branch(material)).rev().enumerate() {
        let served = counts.of(item).served;
        let is_useful = served.times >= CALLS_OF_USEFUL && served.is_within(WORKING_DAYS_OF_USEFUL, &counts);
        let firmness = firmness(item);
        // A rule that also concerns the branch is safer among the branch's few items than among all the rules.
        let rank = if tie.is_some_and(|tie| tie.is_exact) {
            Rank::AboutChangedFiles
        } else if firmness != Firmness::None {
            Rank::Rule
        } else if tie.is_some() {
            Rank::AboutChangedFiles
        } else if is_useful {
            Rank::Useful
        } else {
            Rank::Other
        };
        let worth = Worth {
            rank,
            tie: Reverse(tie),
            firmness,
            calls: Reverse(if is_useful { served.times.min(MOST_CALLS_COUNTED) } else { 0 }),
            is_no_gotcha: item.kind != ItemKind::Gotcha,
            sessions_ago: ages.get(&text_hash(&item.text)).copied().unwrap_or(model.sessions.len()),
            newer_items,
        };
        worths.insert(item.text.as_str(), worth);
    }
    worths
}

/// How firmly an item binds the whole project, from most to least. No file would bring such an item up, so the
/// briefing is its best chance.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Firmness {
    /// A sentence or clause opens with a binding word: "Never log tokens".
    Order,
    /// A decision or pattern has one, or an item's scope is everywhere.
    Rule,
    #[default]
    None,
}

fn firmness(item: &Item) -> Firmness {
    let text = item.text.to_lowercase().replace("do not", "don't");
    let mut firmness = if item.marks.about().is_empty() { Firmness::None } else { Firmness::Rule };
    for word in BINDING_WORDS {
        for (start, _) in text.match_indices(word) {
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            if before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic) {
                continue;
            }
            if before.is_empty() || before.trim_end().ends_with(['.', ';', ':']) {
                firmness = Firmness::Order;
            } else if item.kind != ItemKind::Gotcha || word == "must" {
                // In a gotcha, "never" mostly tells what the code does.
                firmness = firmness.min(Firmness::Rule);
            }
        }
    }
    if firmness != Firmness::None && reach::is_project_wide(item) { firmness } else { Firmness::None }
}

/// For each live item, its strongest tie to a file that this branch changes.
fn ties_to_branch(Material { project, model, focus, .. }: &Material) -> Vec<Option<Tie>> {
    let workspace = &project.workspace;
    let known_files = || {
        let mut paths: Vec<String> = model.live.iter().flat_map(|item| item.marks.about()).collect();
        paths.extend(model.live.iter().flat_map(|item| mentioned_paths(&item.text)).map(str::to_owned));
        paths.extend(model.sessions.iter().flat_map(|session| &session.files).map(|file| file.path.clone()));
        paths.into_iter().filter(|path| !is_glob(path)).collect()
    };
    let changed = if focus.is_in_haste {
        changes::on_branch_in_haste(workspace, known_files)
    } else {
        changes::on_branch(workspace)
    };
    let is_code = |path: &String| !path.contains(crate::files::BRAIN_FOLDER);
    let mut changed: Vec<String> = changed.into_iter().filter(is_code).collect();
    if changed.len() > MOST_CHANGED_FILES {
        let known: BTreeSet<String> = known_files();
        changed.sort_by_key(|path| !known.contains(path));
        changed.truncate(MOST_CHANGED_FILES);
    }
    let mut strongest = vec![None; model.live.len()];
    if changed.is_empty() {
        return strongest;
    }
    let has_compacted = model.session_count as usize > model.sessions.len();
    let files = if has_compacted { project.brains_at_hand().unwrap_or_default() } else { Vec::new() };
    let file = files.iter().find(|file| file.path == model.path);
    let whole = file.and_then(|file| Brain::read(project, file, Compacted::Listing(&changed)).ok());
    let sessions: Vec<&Session> = whole.as_ref().map_or(*model, |brain| &brain.model).sessions.iter().collect();
    let reach = Reach::of(&model.live).in_brains(workspace, std::iter::repeat(model.path.as_path()));
    for file in changed.chunks(1) {
        for (strongest, tie) in strongest.iter_mut().zip(reach.ties(workspace, file, &sessions)) {
            *strongest = tie.max(*strongest);
        }
    }
    strongest
}
