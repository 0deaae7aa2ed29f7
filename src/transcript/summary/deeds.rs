//! What the agent said that it did, where it said so plainly.

use super::{OPENING_SENTENCES, is_covered, within_length};
use crate::text::word_list::is_listed;
use crate::transcript::denial;
use crate::transcript::dialogue::{Act, Dialogue};
use crate::transcript::prose::{self, after_opening, as_sentence, capitalised, stands_alone, terms, without_openings};

/// A statement of fewer words says only that something is done.
const FEWEST_WORDS: usize = 4;
/// One that leads into a list needs this many, or it leaves everything to the list.
const FEWEST_WORDS_BEFORE_LIST: usize = 9;

const EXCLAMATIONS: [&str; 9] = ["done", "perfect", "great", "excellent", "yes", "and", "ok", "okay", "all set"];
const FIRST_PERSON: [&str; 8] = ["i have", "i've", "i", "also", "now", "just", "successfully", "then"];
const IRREGULAR_DEEDS: &str = "built wrote written rewrote rewritten made set split put rebuilt";
/// These end in "ed", but tell of looking, thinking or delivering, not of a change.
const NO_DEEDS: &str = "agreed apologized asked assumed attempted based checked committed completed confirmed \
    encountered expected failed finished launched looked missed need needed noted noticed proceed pushed realized \
    recommended related searched staged started suggested tested tried used verified wanted";
/// A statement with no other words than these names no subject.
const EMPTY_WORDS: &str = "both changes code done everything files fixes implementation issues problems requested \
    successfully tasks tests things updates work completed";

/// After "The …", these tell of a result.
const RESULTS: [&str; 5] = [" now ", " has been ", " have been ", "he fix ", "he change "];
const PERSONS: &str = "i i'll i'm you your you're you'll me my";

/// For each turn before the step `until` in which the agent worked, its own statement of what it did, unless the
/// person objected.
pub fn deeds(dialogue: &Dialogue, until: usize) -> Vec<String> {
    let mut deeds: Vec<String> = Vec::new();
    let mut has_worked = false;
    for (at, step) in dialogue.steps[..until].iter().enumerate() {
        match &step.act {
            Act::Prompt(_) => has_worked = false,
            Act::Run(run) => has_worked |= run.has_changed_files() || run.command_may_change_things(),
            Act::Reply(reply) if has_worked && dialogue.is_closing_reply(at) => {
                let deed =
                    prose::sentences(reply).filter(|own| !own.is_empty()).take(OPENING_SENTENCES).find_map(deed_in);
                let is_new = |deed: &String| !deeds.last().is_some_and(|last| is_covered(deed, last));
                deeds.extend(deed.filter(|deed| is_new(deed) && !denial::is_denied(dialogue, at, deed)));
            }
            _ => {}
        }
    }
    deeds
}

/// `sentence` as a line of a log, if it says "I changed X", "X has been changed" or "X now does Y".
fn deed_in(sentence: &str) -> Option<String> {
    let sentence = without_line_numbers(&prose::undecorated(sentence));
    let statement = within_length(without_openings(&sentence, &EXCLAMATIONS))?;
    let deed = without_openings(statement, &FIRST_PERSON);
    let words = prose::words(deed);
    let verb = words.first()?;
    let is_active = (verb.ends_with("ed") && !is_listed(verb, NO_DEEDS)) || is_listed(verb, IRREGULAR_DEEDS);
    let tells_result = after_opening(deed, &["the"]).is_some() && RESULTS.iter().any(|words| deed.contains(words));

    let (_verb, subject) = deed.split_once(' ')?;
    let names_subject = !terms(subject).is_subset(&terms(EMPTY_WORDS));
    let fewest_words = if deed.ends_with(':') { FEWEST_WORDS_BEFORE_LIST } else { FEWEST_WORDS };
    let speaks_to_person = deed.ends_with('?') || words.iter().any(|word| is_listed(word, PERSONS));
    let is_fit = words.len() >= fewest_words && names_subject && !speaks_to_person && stands_alone(deed);
    let sober = deed.replace(" successfully", "");
    ((is_active || tells_result) && is_fit).then(|| as_sentence(&capitalised(sober.trim_end_matches('!'))))
}

/// `tax.rs:12` becomes `tax.rs`, as the number is soon wrong.
fn without_line_numbers(sentence: &str) -> String {
    let without_number = |word: &str| match word.split_once(':') {
        Some((file, rest)) if file.contains('.') && rest.starts_with(|next: char| next.is_ascii_digit()) => {
            format!("{file}{}", rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == '-'))
        }
        _ => word.to_owned(),
    };
    let is_file = |word: &str| word.split(':').next().is_some_and(|file| file.ends_with(char::is_alphabetic));
    let words = sentence.split(' ').map(|word| if is_file(word) { without_number(word) } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}
