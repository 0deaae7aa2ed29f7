//! What is proposed for a session that nobody wrote up. It is made only of the session's own words and facts.

use super::sessions;
use crate::document::Item;
use crate::error::Result;
use crate::identity::{Place, usual_spelling};
use crate::plan::record::is_plain_id;
use crate::plan::{PlanNotes, Record, scrub};
use crate::privacy::Folders;
use crate::project::Project;
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::catalog;
use crate::text::{excerpt, time};
use crate::transcript::extract::Finding;
use crate::workspace::{find, summing_up};

/// Of each kind of finding. A longer list would not be read before it is accepted.
const MOST_QUOTES: usize = 8;
/// A summary is two or three sentences: the title, and this many from the outcome or the notes.
const SUMMARY_SENTENCES: usize = 2;
/// In characters. What is longer is a paragraph without a full stop.
const LONGEST_SENTENCE: usize = 240;

/// The record of a transcript.
pub fn proposal(scope: &Scope, transcript: &catalog::IndexedSession) -> Result<Record> {
    let catalog = &scope.index.catalog;
    let notes = catalog.notes(transcript.key)?;
    let quotes = |finding: Finding| {
        let of_kind = notes.quotes.iter().filter(move |quote| quote.finding == finding);
        of_kind.take(MOST_QUOTES).map(|quote| quote.text.clone())
    };
    let changed = catalog.changed_files(transcript.key)?.into_iter().filter(|path| is_project_file(path));
    let mut record = Record {
        summary: summary_from(&transcript.title, &notes.outcome),
        decisions: quotes(Finding::Decision).map(|text| Item::decision(text, "").into()).collect(),
        discoveries: quotes(Finding::Learning).collect(),
        still_open: quotes(Finding::Open).collect(),
        files: Some(summing_up::summed_up(changed.collect())),
        started: time::from_millis(transcript.started),
        ended: time::from_millis(transcript.ended),
        transcript: Some(transcript.id.clone()).filter(|id| is_plain_id(id)),
        ..Record::default()
    };
    record.details.agent = Some(transcript.agent.clone());
    record.details.task = transcript.task.clone();
    record.details.branch = transcript.branches.last().cloned();
    if let Some(place) = scope.places.get(&transcript.place) {
        scrub::shorten_paths(&mut record, &with_folders_of(place, scope.project.folders()), &mut PlanNotes::default());
    }
    Ok(record)
}

/// The summary that the transcript `id` proposes. `None` if it has none, or cannot be read.
pub fn summary_from_transcript(project: &Project, id: &str) -> Option<String> {
    let propose = |scope: &Scope| sessions::transcript(scope, id)?.map(|found| proposal(scope, &found)).transpose();
    let record = Scope::run(project, ScopeOptions { searches: false, ..ScopeOptions::default() }, propose).ok()?.answer;
    Some(record?.summary).filter(|summary| !summary.is_empty())
}

/// The record's own summary, else one in the words of its first notes.
pub fn summary_of(notes: &Record) -> String {
    if !notes.summary.is_empty() {
        return notes.summary.clone();
    }
    let mut texts: Vec<&String> = notes.progress.iter().collect();
    texts.extend(notes.decisions.iter().map(|item| &item.text));
    texts.extend(&notes.discoveries);
    texts.extend(notes.gotchas.iter().chain(&notes.patterns).map(|item| &item.text));
    texts.extend(notes.issues.iter().map(|issue| &issue.title));
    let sentences: Vec<String> = texts.into_iter().take(SUMMARY_SENTENCES).map(|text| as_sentence(text)).collect();
    sentences.join(" ")
}

/// The title, then the opening of the agent's last answer, up to its first heading.
fn summary_from(title: &str, outcome: &str) -> String {
    let before_heading = outcome.split(" ##").next().unwrap_or_default();
    let opening: String = before_heading.split_inclusive(". ").take(SUMMARY_SENTENCES).collect();
    format!("{} {}", as_sentence(title), as_sentence(&opening)).trim().to_owned()
}

fn as_sentence(text: &str) -> String {
    let text = excerpt(text, LONGEST_SENTENCE);
    if text.is_empty() || text.ends_with(['.', '!', '?', '…', '。']) {
        text
    } else {
        format!("{}.", text.trim_end_matches(':'))
    }
}

/// Whether a changed file is inside the project, and is not one of the brain's own.
fn is_project_file(path: &str) -> bool {
    let is_absolute = path.starts_with('/') || path.contains(":/");
    !is_absolute && !path.contains(find::FOLDER)
}

/// `folders` with those of a session's own place, which may be a worktree that is gone or on another system.
fn with_folders_of(place: &Place, mut folders: Folders) -> Folders {
    for root in [place.tree(), place.root()] {
        let usual = usual_spelling(root);
        let parts: Vec<&str> = usual.split('/').collect();
        // A root such as `/app` is also how many a web address starts.
        if parts.len() > 2 {
            folders.roots.extend([root.to_owned(), usual.clone()]);
        }
        if let [top, users @ ("home" | "Users"), user, _, ..] = parts[..] {
            folders.homes.push(format!("{top}/{users}/{user}"));
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_is_the_title_and_the_opening_of_the_outcome() {
        assert_eq!(summary_from("Fix tax", "It rounds. It adds up. It ships."), "Fix tax. It rounds. It adds up.");
        assert_eq!(summary_from("Fix tax", "Done as follows: ## Details"), "Fix tax. Done as follows.");
        assert_eq!(summary_from("", ""), "");
    }

    #[test]
    fn notes_without_a_summary_are_summed_up_in_their_own_words() {
        let notes = Record::parse("gotchas: [Kilns crack, Glaze runs]\nprogress: [Fired once]").unwrap();
        assert_eq!(summary_of(&notes), "Fired once. Kilns crack.");
    }
}
