//! A session's title and summary, from what can be relied on. Where that is little, they say little.
//!
//! The summary names the subject, by the session's own title or its approved plan, and says what came of it. The first
//! request and the changed files stand in where those are missing.

mod deeds;
mod outcomes;
mod request;

use super::dialogue::{Act, Dialogue};
use super::exchange::Plans;
use super::prose::{self, as_sentence, capitalised, terms, without_openings};
use crate::text::{count, excerpt};
use outcomes::Outcome;
use request::Request;

const LONGEST_TITLE: usize = 80;
/// In bytes. A longer sentence is more than a line of a summary should carry.
const LONGEST_SENTENCE: usize = 170;
/// In bytes. A shorter outcome, such as "The totals now match.", needs the request before it.
const TELLING_LENGTH: usize = 45;
const MOST_FILES: usize = 3;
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
    let outcomes = outcomes::main_outcomes(dialogue);
    // The second prompt is often about a detail, so it is the subject only where nothing else is known.
    let request = Request::of(dialogue, if outcomes.is_empty() { 2 } else { 1 });
    let task = request.as_ref().and_then(Request::title);
    let topic = own_title.clone().or(request.as_ref().map(Request::sentence)).unwrap_or_default();
    let mut told = sentences_of(&outcomes);
    if told.is_empty() {
        told = outcomes::conclusion(dialogue, &topic).or_else(|| list_of_files(changed)).unwrap_or_default();
    }

    let says_enough = !outcomes.is_empty() && told.len() >= TELLING_LENGTH;
    // The agent's own account of the first turn says what was asked, and says it better.
    let is_answered = says_enough && outcomes[0].is_of_first_turn && !outcomes[0].is_commit;
    let subject = match (&own_title, &task) {
        (Some(topic), _) | (None, Some(topic)) if !outcomes.is_empty() && is_covered(topic, &told) => None,
        (Some(title), _) => Some(as_sentence(title)),
        (None, Some(_)) if is_answered => None,
        (None, None) if says_enough => None,
        (None, _) => request.as_ref().map(Request::sentence),
    };
    let mut text = format!("{} {told}", subject.unwrap_or_default()).trim().to_owned();
    if text.is_empty() {
        text = how_it_began(dialogue);
    }
    let title = own_title.or(task).or(outcomes.first().map(|first| capitalised(&first.text)));
    let title = title.or_else(|| Some(format!("Work on {}", file_name(changed.first()?))));
    let title = title.unwrap_or_else(|| text.split('"').nth(1).unwrap_or(&text).to_owned());
    Summary { title: excerpt(short_title(&title).trim_end_matches('.'), LONGEST_TITLE), text }
}

/// Commits that follow each other make one sentence.
fn sentences_of(outcomes: &[Outcome]) -> String {
    let mut sentences = Vec::new();
    for run in outcomes.chunk_by(|one, next| one.is_commit && next.is_commit) {
        let texts: Vec<&str> = run.iter().map(|outcome| outcome.text.as_str()).collect();
        sentences.push(if run[0].is_commit { format!("Committed: {}.", texts.join("; ")) } else { texts.concat() });
    }
    sentences.join(" ")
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
