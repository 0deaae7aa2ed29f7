//! Names what the items that a briefing left out are about, so that the reader knows what to ask for.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::document::Item;
use crate::memory::model::BrainModel;
use crate::text::mentions::mentioned_paths;
use crate::text::word_list::is_listed;

const MOST_TOPICS: usize = 15;
const SHORTEST_IN_PATH: usize = 3;
/// Shorter words of running text are mostly grammar.
const SHORTEST_IN_TEXT: usize = 5;
/// A word that the project names a file or folder by counts as much as this many others.
const WEIGHT_OF_PART: usize = 4;
const NO_TOPICS: &str = "src lib pkg app internal index main mod init the and for not use get set new all json yaml yml toml \
    tsx jsx txt about after again already always because before being between cannot could every instead never other \
    rather should since still their there these those through under unless until using where which while without \
    would first otherwise silently needs returns";

/// Words that between them cover as many of `items` as so few can, the widest first.
pub fn of(items: &[&Item], model: &BrainModel) -> Vec<String> {
    let scopes: Vec<String> = items.iter().map(|item| item.marks.about().join(" ").to_lowercase()).collect();
    let texts: Vec<String> = items.iter().map(|item| item.text.to_lowercase()).collect();
    let changed = model.sessions.iter().flat_map(|session| &session.files).map(|file| file.path.as_str());
    let named = texts.iter().chain(&scopes).flat_map(|text| mentioned_paths(text)).filter(|path| path.contains('/'));
    let parts: HashSet<&str> = changed.chain(named).map(below_top).flat_map(words_of).collect();

    let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
    for (at, (text, scope)) in texts.iter().zip(&scopes).enumerate() {
        for word in words_of(text).chain(words_of(scope)) {
            if word.len() >= SHORTEST_IN_TEXT || parts.contains(word) {
                let holders = holders.entry(word).or_default();
                if holders.last() != Some(&at) {
                    holders.push(at);
                }
            }
        }
    }
    // Among many items, a word of one is no topic, and neither is a word of most.
    let is_few = items.len() <= MOST_TOPICS;
    holders.retain(|word, own| (is_few || (2..=items.len() / 2).contains(&own.len())) && !is_listed(word, NO_TOPICS));
    holders.remove(model.name.to_lowercase().as_str());
    let weighed: Vec<(&str, usize, Vec<usize>)> = holders
        .into_iter()
        .map(|(word, holders)| (word, if parts.contains(word) { WEIGHT_OF_PART } else { 1 }, holders))
        .collect();

    let mut is_covered = vec![false; items.len()];
    let mut topics = Vec::new();
    while topics.len() < MOST_TOPICS {
        let gain = |holders: &[usize]| holders.iter().filter(|at| !is_covered[**at]).count();
        let best =
            weighed.iter().max_by_key(|(word, weight, holders)| (gain(holders) * weight, word.len(), Reverse(*word)));
        let Some((word, _, holders)) = best.filter(|(_, _, holders)| gain(holders) > 0) else { break };
        topics.push((*word).to_owned());
        for at in holders {
            is_covered[*at] = true;
        }
    }
    topics
}

/// A top folder holds too much to be a topic.
fn below_top(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_top, rest)| rest)
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
    words.filter(|word| word.len() >= SHORTEST_IN_PATH && !word.starts_with(char::is_numeric))
}
