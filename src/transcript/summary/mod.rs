//! A session's title and summary, from what can be relied on. Where that is little, they say little.
//!
//! The summary names the subject, by the session's own title, its approved plan or the first request. It then says
//! what came of it: by the agent's plain statements of what it did and by the commits, or else by the changed files.

mod deeds;
mod request;

use std::collections::HashSet;

use super::commits;
use super::dialogue::{Act, Dialogue};
use super::exchange::Plans;
use super::prose::{self, as_sentence, capitalised, terms, without_openings};
use crate::text::{count, excerpt};
use request::Request;

const LONGEST_TITLE: usize = 80;
/// In bytes. A longer sentence is more than a line of a summary should carry.
const LONGEST_SENTENCE: usize = 170;
const MOST_COMMITS: usize = 4;
const MOST_DEEDS: usize = 3;
const MOST_FILES: usize = 3;
/// A reply says what was done, and a prompt what is wanted, within this many sentences.
const OPENING_SENTENCES: usize = 4;
/// Where a sentence can end before it goes into detail.
const CUTS: [&str; 11] =
    ["; ", " — ", " - ", ": ", ", and ", ", which ", ", including ", ", so ", ", but ", " by ", " ("];

pub struct Summary {
    pub title: String,
    pub text: String,
}

/// `changed` are the project's files that the session changed.
pub fn summary(dialogue: &Dialogue, changed: &[String]) -> Summary {
    let own_title = dialogue.title.clone().filter(|title| is_fit_title(title)).or_else(|| plan_title(dialogue));
    let Commits { subjects, first_at } = Commits::of(dialogue);
    // Commits speak for the work from then on.
    let most_deeds = if subjects.is_empty() { MOST_DEEDS } else { 1 };
    let deeds = spread(&deeds::deeds(dialogue, first_at), most_deeds);
    // The second prompt is often about a detail, so it is the subject only where nothing else is known.
    let request = Request::of(dialogue, if deeds.is_empty() && subjects.is_empty() { 2 } else { 1 });
    let topic = own_title.clone().or_else(|| request.as_ref()?.title());

    let mut outcome = deeds.clone();
    if !subjects.is_empty() {
        let listed = list_of_commits(&subjects);
        outcome.retain(|deed| !subjects.iter().any(|subject| is_covered(subject, deed)));
        outcome.push(listed);
    }
    let subject = match &topic {
        Some(topic) if is_covered(topic, &outcome.join(" ")) => None,
        // A remark is a poor opening, and is needed only where nothing else says what the work was.
        None if !outcome.is_empty() => None,
        _ => own_title.as_deref().map(as_sentence).or(request.as_ref().map(Request::sentence)),
    };
    if outcome.is_empty() {
        outcome.extend(list_of_files(changed));
    }
    let sentences: Vec<String> = subject.into_iter().chain(outcome).collect();
    let text = if sentences.is_empty() { how_it_began(dialogue) } else { sentences.join(" ") };
    let title = topic.or(deeds.first().cloned()).or(subjects.first().map(|subject| capitalised(subject)));
    let title = title.or_else(|| Some(format!("Work on {}", file_name(changed.first()?)))).unwrap_or(text.clone());
    Summary { title: excerpt(short_title(&title).trim_end_matches('.'), LONGEST_TITLE), text }
}

/// Some agents take the first prompt for a title, however it runs.
fn is_fit_title(title: &str) -> bool {
    title.chars().count() <= 2 * LONGEST_TITLE && !title.contains(['\n', '…']) && !title.trim().is_empty()
}

/// Whether `outcome` has two thirds of the terms of `topic`.
fn is_covered(topic: &str, outcome: &str) -> bool {
    let wanted = terms(topic);
    !outcome.is_empty() && 3 * wanted.intersection(&terms(outcome)).count() >= 2 * wanted.len()
}

/// The first heading of the first plan that was approved.
fn plan_title(dialogue: &Dialogue) -> Option<String> {
    let mut plans = Plans::default();
    for step in &dialogue.steps {
        match &step.act {
            Act::Reply(reply) => _ = plans.propose(reply),
            Act::Prompt(prompt) => {
                let Some(plan) = plans.approved_by(prompt) else { continue };
                let heading = plan.lines().find_map(|line| line.strip_prefix("# "))?;
                let title = without_openings(heading, &["implementation plan", "plan"]).trim_end_matches(" Plan");
                return Some(prose::undecorated(title)).filter(|title| title.contains(' '));
            }
            _ => {}
        }
    }
    None
}

/// `sentence`, or if that is too long, its longest start that is not.
fn within_length(sentence: &str) -> Option<&str> {
    start_within(sentence, LONGEST_SENTENCE)
}

/// A title that is too long ends where a clause does, if it can.
fn short_title(title: &str) -> &str {
    start_within(title, LONGEST_TITLE).unwrap_or(title)
}

fn start_within(sentence: &str, most_bytes: usize) -> Option<&str> {
    if sentence.len() <= most_bytes {
        return Some(sentence);
    }
    let opening = &sentence[..sentence.floor_char_boundary(most_bytes)];
    let is_whole = |start: &&str| {
        start.matches('`').count().is_multiple_of(2) && start.matches('(').count() == start.matches(')').count()
    };
    let starts = CUTS.iter().flat_map(|cut| opening.match_indices(cut)).map(|(at, _)| &opening[..at]);
    starts.filter(is_whole).max_by_key(|start| start.len()).map(|start| start.trim_end_matches(','))
}

/// The commits that were made.
struct Commits {
    /// Each once.
    subjects: Vec<String>,
    /// The step of the first, or the end of the dialogue.
    first_at: usize,
}

impl Commits {
    fn of(dialogue: &Dialogue) -> Self {
        let mut seen = HashSet::new();
        let mut made = Self { subjects: Vec::new(), first_at: dialogue.steps.len() };
        for (at, step) in dialogue.steps.iter().enumerate() {
            let Act::Run(run) = &step.act else { continue };
            for subject in commits::subjects(&run.command).iter().filter(|_| run.failure.is_none()) {
                let subject = commits::without_kind(subject).trim_end_matches('.').to_owned();
                made.first_at = made.first_at.min(at);
                if seen.insert(subject.clone()) {
                    made.subjects.push(subject);
                }
            }
        }
        made
    }
}

fn list_of_commits(subjects: &[String]) -> String {
    let shown = spread(subjects, MOST_COMMITS).join("; ");
    if subjects.len() > MOST_COMMITS {
        format!("Made {}, among them: {shown}.", count(subjects.len(), "commit"))
    } else {
        format!("Committed: {shown}.")
    }
}

/// At most `most` of `all`, taken evenly from the first to the last.
fn spread(all: &[String], most: usize) -> Vec<String> {
    if all.len() <= most {
        return all.to_vec();
    }
    (0..most).map(|index| all[index * (all.len() - 1) / (most - 1).max(1)].clone()).collect()
}

fn list_of_files(changed: &[String]) -> Option<String> {
    let mut named: Vec<String> = changed.iter().take(MOST_FILES).map(|path| format!("`{}`", file_name(path))).collect();
    if changed.len() > MOST_FILES {
        named.push(count(changed.len() - MOST_FILES, "other file"));
    }
    let last = named.pop()?;
    Some(if named.is_empty() {
        format!("Changed {last}.")
    } else {
        format!("Changed {} and {last}.", named.join(", "))
    })
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// For a session of which nothing else can be said.
fn how_it_began(dialogue: &Dialogue) -> String {
    match request::prompts(dialogue).flat_map(prose::sentences).next() {
        Some(opening) => Request::Remark(excerpt(opening, LONGEST_SENTENCE)).sentence(),
        None => "A session that left no account of itself.".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(script: &[&str]) -> String {
        summary(&Dialogue::of_script(script), &["src/tax.rs".to_owned()]).text
    }

    #[test]
    fn commits_that_were_made_say_what_came_of_the_request() {
        let script = [
            "user: Hey, can you please fix the totals on invoices?",
            "run: git commit -m 'wip'",
            "fail: hook failed",
            "run: git commit -m 'fix(tax): round each line'",
            "agent: Perfect! All done.",
        ];
        let summary = summary(&Dialogue::of_script(&script), &[]);
        assert_eq!(summary.text, "Asked to fix the totals on invoices. Committed: round each line.");
        assert_eq!(summary.title, "Fix the totals on invoices");
    }

    #[test]
    fn without_commits_the_agents_plain_statements_do() {
        let reply = "agent: ✅ Done! I've successfully moved rounding into [`Tax`](src/tax.rs). Want more?";
        assert_eq!(of(&["user: do it", "edit: a.rs", reply]), "Moved rounding into `Tax`.");
        assert_eq!(of(&["user: Move the rounding", "edit: a.rs", reply]), "Moved rounding into `Tax`.");
        assert_eq!(of(&["user: do it", "edit: a.rs", reply, "user: No, that's wrong"]), "Changed `tax.rs`.");
    }

    #[test]
    fn chatter_is_no_summary() {
        for reply in ["Perfect! All tests pass.", "I've made the following changes:", "I fixed all the issues!"] {
            assert_eq!(of(&["user: fix these", "edit: a.rs", &format!("agent: {reply}")]), "Changed `tax.rs`.");
        }
    }

    #[test]
    fn an_approved_plan_gives_its_title() {
        let plan = "agent: Proposed plan:\n\n# Plan: Shard the queue\nSteps";
        assert_eq!(of(&["user: hm", plan, "user: Implement the plan."]), "Shard the queue.");
        assert_eq!(of(&["user: hm", plan, "user: Not so"]), "Changed `tax.rs`.");
    }
}
