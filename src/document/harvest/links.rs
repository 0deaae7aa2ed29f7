//! Tells a line of an index from a note that only opens with a file's name.

use super::cues;

/// One of these parts a name from what an index says of the file.
const SEPARATORS: [&str; 7] = [":", "—", "–", "- ", "-- ", "→", "-> "];
const MARKUP: [char; 3] = ['`', '*', ' '];

/// The Markdown file that a line points to, as `[Deploys](deploys.md)`, "See deploys.md" and "deploys.md: …" do.
pub fn link_of(words: &str) -> Option<String> {
    let words = words.trim_start_matches('*');
    let after_see = ["See ", "see "].into_iter().find_map(|verb| words.strip_prefix(verb));
    let named = after_see.unwrap_or(words).trim_start_matches(MARKUP);
    let (target, rest) = match named.strip_prefix('[') {
        Some(linked) => linked.split_once("](")?.1.split_once(')')?,
        None => named.split_at(named.find(['`', '*', ' ', ':']).unwrap_or(named.len())),
    };
    let rest = rest.trim_start_matches(MARKUP);
    let is_pointer = match SEPARATORS.iter().find_map(|separator| rest.strip_prefix(separator)) {
        // An index may well sum up a memory as "never mock the database".
        Some(summary) => !cues::opens_with_a_duty(summary),
        None => (after_see.is_some() || named.starts_with('[')) && !cues::has_a_rules_word(rest),
    };
    let target = target.split('#').next()?.trim_end_matches(['.', ',']);
    let is_local = target.to_lowercase().ends_with(".md") && !target.contains("://");
    (is_pointer && is_local).then(|| target.trim_start_matches("./").replace("%20", " "))
}
