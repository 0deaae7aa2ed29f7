//! The sentences in which an agent says plainly what it did.

use super::within_length;
use crate::text::capitalised;
use crate::text::word_list::is_listed;
use crate::transcript::prose::{self, as_sentence, stands_alone, terms, without_openings};

/// A statement of fewer words says only that something is done.
const FEWEST_WORDS: usize = 4;
/// One that leads into a list needs this many, or it leaves everything to what follows.
const FEWEST_WORDS_OF_LEAD: usize = 9;
/// The verb of "X has been changed" or "X now does Y" comes within so many words.
const LONGEST_SUBJECT: usize = 7;

const EXCLAMATIONS: [&str; 9] = ["done", "perfect", "great", "excellent", "yes", "and", "ok", "okay", "all set"];
const FIRST_PERSON: [&str; 8] = ["i have", "i've", "i", "also", "now", "just", "successfully", "then"];
const IRREGULAR_DEEDS: &str = "built wrote written rewrote rewritten made set split put rebuilt";
/// These end in "ed", but tell of looking, thinking or delivering, not of a change.
const NO_DEEDS: &str = "agreed analysed analyzed apologized asked assumed attempted based checked committed completed confirmed \
    encountered expected explained failed finished identified launched looked missed need needed noted noticed proceed pushed realized rebased \
    recommended red unused related searched staged started suggested tested tried used verified wanted";
/// A statement with no other words than these names no subject.
const EMPTY_WORDS: &str = "both changes code document done everything files fixes implementation issues problems requested \
    successfully tasks tests things updates work completed";

/// After a subject, these tell of a result.
const RESULTS: [&str; 2] = ["has been", "have been"];
/// A result with one of these is that of a check, or of handing the work in.
const CHECKS: &str = "pass passes passing passed green clean ready complete completed working works verified staged \
    committed pushed running success successful";
const PERSONS: &str = "i i'll i'm you your you're you'll me my we we're";
/// Chinese, Japanese and Korean mark a finished action with these.
const DONE_MARKS: [&str; 4] = ["已", "完成了", "しました", "했습니다"];

/// `sentence` as a line of a log, if it says "I changed X", "X has been changed" or "X now does Y".
pub fn deed_in(sentence: &str) -> Option<String> {
    let sentence = without_line_numbers(&prose::undecorated(sentence));
    let statement = within_length(without_openings(&sentence, &EXCLAMATIONS))?;
    if prose::is_foreign(statement) {
        let is_done = DONE_MARKS.iter().any(|mark| statement.contains(mark)) && statement.ends_with('。');
        return is_done.then(|| statement.to_owned());
    }
    let deed = without_openings(statement, &FIRST_PERSON);
    let words = prose::words(deed);
    let is_active = is_active(deed);
    let is_result = deed.len() == statement.len() && tells_result(&words);
    let fewest_words = if deed.ends_with(':') { FEWEST_WORDS_OF_LEAD } else { FEWEST_WORDS };
    if !(is_active || is_result) || words.len() < fewest_words || is_label(deed) || !is_fit(deed, &words) {
        return None;
    }
    let sober = deed.trim_end_matches('!').replace(" successfully", "");
    // A name keeps its spelling.
    Some(as_sentence(&if is_active { capitalised(&sober) } else { sober }))
}

/// `sentence`, if it is a whole one that speaks of the project and not of the conversation.
pub fn statement_in(sentence: &str) -> Option<String> {
    let sentence = without_line_numbers(&prose::undecorated(sentence));
    let words = prose::words(&sentence);
    let is_whole = sentence.ends_with('.') && within_length(&sentence) == Some(&sentence) && !is_label(&sentence);
    let is_under_way = words.first().is_some_and(|first| first.ends_with("ing"));
    (is_whole && !is_under_way && words.len() >= FEWEST_WORDS && is_fit(&sentence, &words)).then_some(sentence)
}

/// Whether the sentence starts with what was done, as "Added…" does.
fn is_active(sentence: &str) -> bool {
    let verb = sentence.split(' ').next().unwrap_or_default().to_lowercase();
    (verb.ends_with("ed") && !is_listed(&verb, NO_DEEDS)) || is_listed(&verb, IRREGULAR_DEEDS)
}

/// As in "Updated files: …" and "tax.rs - Now rounds".
fn is_label(sentence: &str) -> bool {
    let mut labels = [": ", " - "].into_iter().filter_map(|separator| sentence.split_once(separator));
    labels.any(|(label, _)| label.split_whitespace().count() < FEWEST_WORDS - 1)
}

fn tells_result(words: &[String]) -> bool {
    let says_so = |pair: &[String]| pair[0] == "now" || RESULTS.contains(&pair.join(" ").as_str());
    let has_verb = words.windows(2).take(LONGEST_SUBJECT).skip(1).any(says_so);
    let tells_of_fix =
        matches!(words, [the, noun, verb, ..] if the == "the" && noun == "fix" && !is_listed(verb, "is was"));
    (has_verb || tells_of_fix) && words[0] != "all" && !words.iter().any(|word| is_listed(word, CHECKS))
}

fn is_fit(statement: &str, words: &[String]) -> bool {
    let after_verb = statement.split_once(' ').map_or("", |(_, rest)| rest);
    let names_subject = !terms(after_verb).is_subset(&terms(EMPTY_WORDS));
    let speaks_to_person = statement.ends_with('?') || words.iter().any(|word| is_listed(word, PERSONS));
    // As in "Changed from A to B".
    let lacks_object = words.get(1).is_some_and(|second| is_listed(second, "from to in at by"));
    names_subject && !lacks_object && !prose::breaks_off(statement) && !speaks_to_person && stands_alone(statement)
}

/// `tax.rs:12` becomes `tax.rs`, as the number is soon wrong. Two places in one file become one.
fn without_line_numbers(sentence: &str) -> String {
    let mut words: Vec<String> = Vec::new();
    for word in sentence.split(' ').map(without_line_number) {
        if let [.., earlier, and] = &words[..]
            && and == "and"
            && earlier == word.trim_end_matches([',', '.'])
        {
            words.truncate(words.len() - 2);
        }
        words.push(word);
    }
    words.join(" ")
}

fn without_line_number(word: &str) -> String {
    match word.split_once(':') {
        Some((file, rest)) if file.contains('.') && file.ends_with(char::is_alphabetic) => {
            let after = rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == '-');
            if after.len() < rest.len() { format!("{file}{after}") } else { word.to_owned() }
        }
        _ => word.to_owned(),
    }
}
