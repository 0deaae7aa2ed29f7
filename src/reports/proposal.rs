//! What is proposed for a session that nobody wrote up. It is made only of the session's own words and facts.

use super::sessions;
use crate::compare;
use crate::document::{Item, ItemKind};
use crate::error::Result;
use crate::identity::{Place, usual_spelling};
use crate::plan::record::is_plain_id;
use crate::plan::{PlanNotes, Record, scrub};
use crate::privacy::Folders;
use crate::project::Project;
use crate::search::scope::{Scope, ScopeOptions};
use crate::store::catalog;
use crate::text::{excerpt, time};
use crate::transcript::choices::{self, Reasoned};
use crate::transcript::dialogue::{Act, Dialogue};
use crate::transcript::digest::{Quote, is_project_file};
use crate::transcript::extract::{self, Finding};
use crate::transcript::summary::{self, Summary};
use crate::transcript::workarounds::workarounds;
use crate::transcript::{denial, prose};
use crate::workspace::summing_up;

/// Of each kind of item. A longer list would not be read before it is accepted.
const MOST_OF_A_KIND: usize = 8;
/// With fewer, as in "Going with the second one", a choice means nothing alone.
const FEWEST_TERMS_OF_CHOICE: usize = 4;
/// A summary that is made of notes, or of the last reply, takes this many sentences.
const SUMMARY_SENTENCES: usize = 2;
/// In characters. What is longer is a paragraph without a full stop.
const LONGEST_SENTENCE: usize = 240;

/// The record of a transcript without any item: its summary, title, files, times and labels.
pub fn outline(scope: &Scope, transcript: &catalog::IndexedSession, dialogue: &Dialogue) -> Result<Record> {
    let mut changed = changed_files(scope, transcript)?;
    if let Some(git) = scope.project.workspace.git() {
        changed.retain(|path| !git.is_ignored(path));
    }
    let Summary { title, text } = summary::summary(dialogue, &changed);
    let mut record = Record { summary: text, ..plain_facts(transcript, changed) };
    record.details.title = Some(title);
    shorten_paths(scope, transcript, &mut record);
    Ok(record)
}

/// Where a session left off, from the catalog alone, as a hook has no time to read it. It is a lead for the next
/// session, and is never saved.
pub fn sketch(scope: &Scope, transcript: &catalog::IndexedSession) -> Result<Record> {
    let notes = scope.index.catalog.notes(transcript.key)?;
    let before_heading = notes.outcome.split(" ##").next().unwrap_or_default();
    let opening: String = before_heading.split_inclusive(". ").take(SUMMARY_SENTENCES).collect();
    let summary = format!("{} {}", as_sentence(&transcript.title), as_sentence(&opening)).trim().to_owned();
    let mut record = Record { summary, ..plain_facts(transcript, changed_files(scope, transcript)?) };
    add_quotes(&mut record, notes.quotes);
    shorten_paths(scope, transcript, &mut record);
    Ok(record)
}

fn changed_files(scope: &Scope, transcript: &catalog::IndexedSession) -> Result<Vec<String>> {
    Ok(scope.index.catalog.changed_files(transcript.key)?.into_iter().filter(|path| is_project_file(path)).collect())
}

fn plain_facts(transcript: &catalog::IndexedSession, changed: Vec<String>) -> Record {
    let mut record = Record {
        files: Some(summing_up::summed_up(changed.into_iter().collect())),
        started: time::from_millis(transcript.started),
        ended: time::from_millis(transcript.ended),
        transcript: Some(transcript.id.clone()).filter(|id| is_plain_id(id)),
        ..Record::default()
    };
    record.details.agent = Some(transcript.agent.clone());
    record.details.task = transcript.task.clone();
    record.details.branch = transcript.branches.last().cloned();
    record
}

/// Adds what the person settled, what the wording suggests was learned, and how failing commands were got to work.
pub fn add_items(
    scope: &Scope,
    transcript: &catalog::IndexedSession,
    dialogue: &Dialogue,
    record: &mut Record,
) -> Result<()> {
    add_quotes(record, standing(scope.index.catalog.notes(transcript.key)?.quotes, dialogue));
    let workarounds = workarounds(dialogue).into_iter().take(MOST_OF_A_KIND);
    record.gotchas.extend(workarounds.map(|text| Item::new(ItemKind::Gotcha, text).into()));
    shorten_paths(scope, transcript, record);
    Ok(())
}

/// Rewrites the paths in `record` as they are seen from where the session ran.
pub fn shorten_paths(scope: &Scope, transcript: &catalog::IndexedSession, record: &mut Record) {
    if let Some(place) = scope.places.get(&transcript.place) {
        scrub::shorten_paths(record, &with_folders_of(place, scope.project.folders()), &mut PlanNotes::default());
    }
}

/// The quotes that can be read alone and that the session does not take back, each once.
fn standing(mut quotes: Vec<Quote>, dialogue: &Dialogue) -> Vec<Quote> {
    quotes.retain(|quote| {
        let Some(at) = dialogue.position_of(quote.message) else { return false };
        let is_passing =
            matches!(dialogue.steps[at].act, Act::Reply(_)) && is_said_in_passing(quote, dialogue.is_closing_reply(at));
        !is_passing && can_be_read_alone(quote) && !denial::is_denied(dialogue, at, &quote.text)
    });
    let clashes = compare::clashes(quotes.iter().map(|quote| quote.text.as_str()));
    let mut standing: Vec<Quote> = Vec::new();
    for (index, quote) in quotes.into_iter().enumerate() {
        let is_overruled = clashes.iter().any(|clash| clash.earlier == index);
        // A plan often lists again what the person has just answered.
        if !is_overruled && !standing.iter().any(|earlier| prose::is_covered(&quote.text, &earlier.text)) {
            standing.push(quote);
        }
    }
    standing
}

/// While it works, an agent makes small choices and says why each thing fails. What it gives a reason for, or calls a
/// lesson at the end of its turn, may matter.
fn is_said_in_passing(quote: &Quote, ends_turn: bool) -> bool {
    match quote.finding {
        Finding::Decision => {
            let names_enough = ends_turn && prose::terms(&quote.text).len() >= FEWEST_TERMS_OF_CHOICE;
            !names_enough && choices::reasoned(&quote.text).reason.is_empty()
        }
        Finding::Learning => !ends_turn || !extract::is_lesson(&quote.text),
        Finding::Open => !ends_turn,
    }
}

fn add_quotes(record: &mut Record, quotes: Vec<Quote>) {
    for quote in quotes {
        let text = prose::undecorated(&quote.text);
        match quote.finding {
            Finding::Decision if choices::is_rule(&text) => {
                record.patterns.push(Item::new(ItemKind::Pattern, text).into());
            }
            Finding::Decision => {
                let Reasoned { choice, reason } = choices::reasoned(&text);
                record.decisions.push(Item::decision(choice, reason.trim_end_matches('.')).into());
            }
            Finding::Learning => record.discoveries.push(text),
            Finding::Open => record.still_open.push(text),
        }
    }
    record.decisions.truncate(MOST_OF_A_KIND);
    record.patterns.truncate(MOST_OF_A_KIND);
    record.discoveries.truncate(MOST_OF_A_KIND);
    record.still_open.truncate(MOST_OF_A_KIND);
}

/// "It turns out" points at nothing. An answer is judged by its question.
fn can_be_read_alone(quote: &Quote) -> bool {
    let text = prose::undecorated(&quote.text);
    let statement = prose::without_openings(&text, &["it turns out that", "it turned out that", "it turns out"]);
    prose::stands_alone(choices::reasoned(statement).choice.split("? ").next().unwrap_or_default())
}

/// The summary that the transcript `id` proposes. `None` if it has none, or cannot be read.
pub fn summary_from_transcript(project: &Project, id: &str) -> Option<String> {
    let propose = |scope: &Scope| {
        let Some(found) = sessions::transcript(scope, id)? else { return Ok(None) };
        outline(scope, &found, &sessions::dialogue(scope, found.key)?).map(Some)
    };
    let record = Scope::run(project, ScopeOptions::for_listing(), propose).ok()?.answer;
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

fn as_sentence(text: &str) -> String {
    prose::as_sentence(&excerpt(text, LONGEST_SENTENCE))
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
    fn notes_without_a_summary_are_summed_up_in_their_own_words() {
        let notes = Record::parse("gotchas: [Kilns crack, Glaze runs]\nprogress: [Fired once]").unwrap();
        assert_eq!(summary_of(&notes), "Fired once. Kilns crack.");
    }
}
