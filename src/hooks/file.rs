//! What is recorded about a file that the session touches, and who else is changing it.

use std::cmp::Reverse;
use std::path::Path;

use super::item::LiveItem;
use super::{Hook, LONGEST_ITEM, News};
use crate::document::Session;
use crate::evidence::Patience;
use crate::memory::reach::{self, Reach, Tie};
use crate::memory::unsaved::{Note, Unsaved};
use crate::memory::{Compacted, Doubts};
use crate::store::live::{Live, Noted};
use crate::transcript::{Access, FileUse};
use crate::workspace::{Workspace, changes};

const MOST_ITEMS_PER_FILE: usize = 6;
const MOST_NOTES_PER_FILE: usize = 3;
/// This bounds the time that one call can take.
const MOST_FILES_PER_CALL: usize = 20;

pub(super) fn notices(hook: &mut Hook, files: Vec<FileUse>) -> String {
    let project = hook.project;
    let workspace = &project.workspace;
    let mut text = String::new();
    let mut first_touched = Vec::new();
    for FileUse { path, access } in files.into_iter().take(MOST_FILES_PER_CALL) {
        let (Some(live), Some(path)) = (&mut hook.live, path_in_project(workspace, &path)) else { continue };
        let is_first_touch = live.mark(Noted::Touched, &path);
        let is_first_change = access == Access::Changed && live.mark(Noted::Changed, &path);
        if is_first_touch || is_first_change {
            text.extend(warning_of_other_changes(live, workspace, &path));
        }
        if is_first_touch {
            first_touched.push(path);
        }
    }
    if first_touched.is_empty() {
        return text;
    }
    project.take_in_hand(&first_touched);
    if project.brains_at_hand().is_ok_and(|brains| !brains.is_empty()) {
        text += &untold_items(hook, &first_touched);
    }
    let unsaved = Unsaved::matching(project, |note| first_touched.iter().any(|path| note.is_about(path)));
    for path in &first_touched {
        text += &untold_notes(hook, &unsaved, path);
    }
    text
}

/// `path` from the project's root; `None` if it lies outside.
fn path_in_project(workspace: &Workspace, path: &str) -> Option<String> {
    let path = workspace.absolute(Path::new(path));
    let path = dunce::canonicalize(&path).unwrap_or(path);
    path.starts_with(&workspace.root).then(|| workspace.relative(&path))
}

/// It is given once for each file.
fn warning_of_other_changes(live: &mut Live, workspace: &Workspace, path: &str) -> Option<String> {
    if live.has(Noted::Warned, path) {
        return None;
    }
    let warning = if live.others_with(Noted::Changed, path) > 0 {
        format!("Another running session of this repository is changing {path}.\n")
    } else {
        let worktrees = changes::in_other_worktrees(workspace, path);
        format!("{path} has uncommitted changes in the worktree {}.\n", worktrees.first()?.display())
    };
    live.mark(Noted::Warned, path);
    Some(warning)
}

fn untold_items(hook: &mut Hook, paths: &[String]) -> String {
    let project = hook.project;
    let files: Vec<Vec<String>> = paths.iter().map(|path| reach::names_of(project, path)).collect();
    let models = project.brain_models_with(Compacted::Listing(&files.concat()));
    let sessions: Vec<&Session> = models.iter().flat_map(|model| &model.sessions).collect();
    let items: Vec<LiveItem> = LiveItem::all(&models).collect();
    let reach = Reach::of(items.iter().map(|live| live.item))
        .in_brains(&project.workspace, items.iter().map(|live| live.brain.path.as_path()));
    let doubts = std::cell::LazyCell::new(|| Doubts::of(project, &models, Patience::Hook));
    let mut text = String::new();
    for names in &files {
        let mut reaching = worth_telling(&items, reach.ties(&project.workspace, names, &sessions));
        if reaching.is_empty() {
            continue;
        }
        reaching.sort_by_cached_key(|live| live.is_outdated(&doubts));
        // What the context knows already leaves its place to the next.
        let mut untold = 0;
        let is_within_limit = |live: &&LiveItem| {
            untold += usize::from(!hook.has_told(&live.subject(&doubts)));
            untold <= MOST_ITEMS_PER_FILE
        };
        let chosen = reaching.iter().take_while(is_within_limit).count();
        let path = &names[0];
        let heading = match reaching.len() - chosen {
            0 => format!("Recorded about {path}:"),
            more => format!("Recorded about {path} (`brain why` has {more} more):"),
        };
        text += &hook.list_items(&heading, &reaching[..chosen], &models, &doubts);
    }
    text
}

/// The items that reach the file, the strongest first. Among equals, gotchas come first, then the newer.
fn worth_telling<'a>(items: &[LiveItem<'a>], ties: Vec<Option<Tie>>) -> Vec<LiveItem<'a>> {
    let mut reaching: Vec<(Tie, LiveItem)> = ties
        .into_iter()
        .zip(items)
        .filter_map(|(tie, live)| Some((tie.filter(|tie| !tie.is_guess())?, *live)))
        .rev()
        .collect();
    reaching.sort_by_key(|(tie, live)| Reverse((*tie, live.item.kind)));
    // The rules of a wide scope must not crowd out what is about this very file.
    if reaching.len() > MOST_ITEMS_PER_FILE {
        reaching.sort_by_key(|(tie, _)| !tie.is_exact);
    }
    reaching.into_iter().map(|(_, live)| live).collect()
}

/// What other sessions noted about the file, and did not save.
fn untold_notes(hook: &mut Hook, unsaved: &Unsaved, path: &str) -> String {
    let about_it = unsaved.notes.iter().filter(|note| !hook.has_made(note) && note.is_about(path));
    let news = |note: &Note| News { subject: note.sentence(), line: note.line(LONGEST_ITEM) };
    let notes: Vec<News> = about_it.take(MOST_NOTES_PER_FILE).map(news).collect();
    hook.list(&format!("Noted about {path}, and not confirmed yet:"), notes)
}
