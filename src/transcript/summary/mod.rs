//! A session's title and summary, from what can be relied on. Where that is little, they say little.
//!
//! The summary names the subject, by the session's own title or its approved plan, and says what came of it. The first
//! request and the changed files stand in where those are missing.

mod deeds;
mod outcomes;
mod request;

use std::collections::HashMap;

use super::dialogue::{Act, Dialogue};
use super::exchange::Plans;
use super::prose::{self, as_sentence, is_covered, without_openings};
use crate::text::{capitalised, count, excerpt};
use outcomes::{Outcome, Outcomes};
use request::Request;

const LONGEST_TITLE: usize = 80;
/// In bytes. A longer sentence is more than a line of a summary should carry.
const LONGEST_SENTENCE: usize = 170;
/// In bytes. A shorter outcome, such as "The totals now match.", needs the request before it.
const TELLING_LENGTH: usize = 45;
const MOST_FILES: usize = 3;
/// Where a sentence can end before it goes into detail.
const CUTS: [&str; 10] = ["; ", " — ", " - ", ": ", ", and ", ", which ", ", including ", ", so ", ", but ", " by "];

pub struct Summary {
    pub title: String,
    pub text: String,
}

/// `changed` are the project's files that the session changed.
pub fn summary(dialogue: &Dialogue, changed: &[String]) -> Summary {
    let own_title = dialogue.title.clone().filter(|title| is_fit_title(title)).or_else(|| plan_title(dialogue));
    let request = Request::of(dialogue);
    let topic = own_title.clone().or_else(|| request.as_ref()?.title());
    let subject = own_title.as_deref().map(as_sentence).or(request.as_ref().map(Request::sentence));
    let changed = most_edited_first(dialogue, changed);

    let mut outcomes = Outcomes::of(dialogue);
    let detail = outcomes.detail.take().filter(|_| own_title.is_none() && outcomes.commits.is_empty());
    let tells_too_little = leaves_most_untold(&outcomes);
    // A deed that is a small part of the work would pass for its point.
    let is_titled_and_committed = own_title.is_some() && !outcomes.commits.is_empty();
    outcomes.deeds.retain(|deed| !is_titled_and_committed && (deed.is_of_first_turn || !tells_too_little));
    let mut told = sentences_of(&outcomes);

    // The agent's own account of the first turn says what was asked, and says it better.
    let answers_request = |deed: &Outcome| deed.is_of_first_turn && deed.text.len() >= TELLING_LENGTH;
    let is_answered = own_title.is_none() && outcomes.deeds.first().is_some_and(answers_request);
    let is_said = !told.is_empty() && topic.as_ref().is_some_and(|topic| is_covered(topic, &told.join(" ")));
    let detail = detail.filter(|detail| !told.iter().any(|deed| is_covered(&detail.text, deed)));
    let files = list_of_files(&changed).map(|files| match detail {
        Some(detail) => format!("Changed {files}; among other things, {}", uncapitalised(&detail.text)),
        None => format!("Changed {files}."),
    });
    if told.is_empty() {
        told.extend(outcomes::conclusion(dialogue, subject.as_deref().unwrap_or_default()).or(files));
    } else if tells_too_little {
        told.extend(files);
    }
    let sentences: Vec<String> = subject.filter(|_| !is_answered && !is_said).into_iter().chain(told).collect();
    let text = if sentences.is_empty() { how_it_began(dialogue) } else { sentences.join(" ") };

    let first_outcome = outcomes.deeds.iter().chain(&outcomes.commits).next();
    let title = topic.or(first_outcome.map(|first| capitalised(&first.text)));
    let title = title.or_else(|| Some(format!("Work on {}", file_name(changed.first()?))));
    // What is left is a quoted prompt.
    let title = title.unwrap_or_else(|| text.split('"').nth(1).unwrap_or(&text).to_owned());
    Summary { title: excerpt(short_title(&title).trim_end_matches('.'), LONGEST_TITLE), text }
}

/// A commit that only repeats a deed is left out.
fn sentences_of(outcomes: &Outcomes) -> Vec<String> {
    let mut sentences: Vec<String> = outcomes.deeds.iter().map(|deed| deed.text.clone()).collect();
    let subjects = outcomes.commits.iter().map(|commit| commit.text.as_str());
    let subjects: Vec<&str> =
        subjects.filter(|subject| !sentences.iter().any(|deed| is_covered(subject, deed))).collect();
    if !subjects.is_empty() {
        sentences.push(format!("Committed: {}.", subjects.join("; ")));
    }
    sentences
}

/// Whether the deeds account for less than half of the edits, with no commit to tell of the rest.
fn leaves_most_untold(outcomes: &Outcomes) -> bool {
    outcomes.commits.is_empty() && 2 * outcomes.deeds.iter().map(|deed| deed.edits).sum::<usize>() < outcomes.edits
}

/// Some agents take the first prompt for a title, however it runs, and some a name such as `fix-tax`.
fn is_fit_title(title: &str) -> bool {
    let is_slug = title.is_ascii() && !title.trim().contains(' ');
    title.chars().count() <= 2 * LONGEST_TITLE && !title.contains(['\n', '…']) && !is_slug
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
                let title = without_openings(heading, &["implementation plan", "plan"])
                    .trim_end_matches(" Plan")
                    .trim_end_matches(" Implementation");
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

fn most_edited_first<'a>(dialogue: &Dialogue, changed: &'a [String]) -> Vec<&'a str> {
    let mut edits: HashMap<&str, usize> = HashMap::new();
    for path in dialogue.runs().flat_map(|run| &run.changed) {
        *edits.entry(path).or_default() += 1;
    }
    let mut changed: Vec<&str> = changed.iter().map(String::as_str).collect();
    changed.sort_by_key(|path| std::cmp::Reverse(edits.get(path)));
    changed
}

fn list_of_files(changed: &[&str]) -> Option<String> {
    let mut named: Vec<String> = changed.iter().take(MOST_FILES).map(|path| format!("`{}`", file_name(path))).collect();
    if changed.len() > MOST_FILES {
        named.push(count(changed.len() - MOST_FILES, "other file"));
    }
    let last = named.pop()?;
    Some(if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) })
}

fn uncapitalised(sentence: &str) -> String {
    let (verb, rest) = sentence.split_once(' ').unwrap_or((sentence, ""));
    format!("{} {rest}", verb.to_lowercase())
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// For a session of which nothing else can be said.
fn how_it_began(dialogue: &Dialogue) -> String {
    let prompt = request::prompts(dialogue).next().unwrap_or_default();
    match prose::sentences(&prompt).next() {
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
        let listed = "agent: All done:\n- Added an import to `tax.rs`";
        assert_eq!(
            of(&["user: do it", "edit: a.rs", listed]),
            "Changed `tax.rs`; among other things, added an import to `tax.rs`."
        );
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
    fn a_conclusion_counts_if_it_is_about_the_request() {
        let asked = "user: Why is the invoice a cent short?";
        let expected = "Asked: \"Why is the invoice a cent short?\" Each line of the invoice is rounded.";
        assert_eq!(of(&[asked, "agent: Each line of the invoice is rounded. Shall I?"]), expected);
        assert!(of(&[asked, "agent: The weather is fine today."]).ends_with("Changed `tax.rs`."));
    }

    #[test]
    fn an_approved_plan_gives_its_title() {
        let plan = "agent: Proposed plan:\n\n# Plan: Shard the queue\nSteps";
        assert_eq!(of(&["user: hm", plan, "user: Implement the plan."]), "Shard the queue. Changed `tax.rs`.");
        assert_eq!(of(&["user: hm", plan, "user: Not so"]), "Changed `tax.rs`.");
    }
}
