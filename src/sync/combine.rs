//! Makes one session of the server's copy and this machine's, without I/O.
//!
//! Either may have what the other lacks: the local one grows and is trimmed, and the server's is redacted from the
//! author's other machines. The result has every event of both, and no text that was taken out of either.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::error::Result;
use crate::privacy::{Banned, Redact, Redactor};
use crate::transcript::{Body, Event};

/// What the redactor leaves in place of a text or of a folder's name.
static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[redacted(:[0-9a-f]{8})?\]").expect("it is valid"));
/// As for `brain redact`: a shorter text would be found inside other words everywhere.
const SHORTEST_REMOVED: usize = 3;

/// Both have been through this machine's redactor.
pub fn combine(server: Vec<Event>, mut local: Vec<Event>) -> Result<Vec<Event>> {
    let removed = removed_from_server(&server, &local);
    if !removed.is_empty() {
        // The session may have repeated such a text since, in events that the server has not seen.
        let banned = removed.iter().flat_map(|text| Banned::every_form_of(text)).collect();
        local.redact(&Redactor::new(&[], banned)?);
    }

    // The server's order is kept. An event that it lacks goes before the next one that both have.
    let on_server: HashSet<u64> = server.iter().map(|event| event.key).collect();
    let mut local_forms = HashMap::new();
    let mut new_before = HashMap::new();
    let mut new = Vec::new();
    for event in local {
        if on_server.contains(&event.key) {
            new_before.entry(event.key).or_insert_with(Vec::new).append(&mut new);
            local_forms.insert(event.key, event);
        } else {
            new.push(event);
        }
    }
    let mut combined = Vec::new();
    for stored in server {
        combined.extend(new_before.remove(&stored.key).unwrap_or_default());
        let later_form = local_forms.remove(&stored.key).filter(|own| supersedes(own, &stored));
        combined.push(later_form.unwrap_or(stored));
    }
    combined.extend(new);
    Ok(combined)
}

pub fn texts_of(event: &Event) -> Vec<String> {
    event.body.clone().texts_mut().into_iter().map(std::mem::take).collect()
}

/// Whether `later` has all the text of `earlier`, and perhaps more at the end.
pub fn extends(later: &Event, earlier: &Event) -> bool {
    if later.body == earlier.body {
        return true;
    }
    let later_texts = texts_of(later);
    let earlier_texts = texts_of(earlier);
    later_texts.len() >= earlier_texts.len()
        && later_texts.iter().zip(&earlier_texts).all(|(later, earlier)| later.starts_with(earlier))
}

/// Of two forms of one event, whether this machine's is to replace the server's.
fn supersedes(own: &Event, stored: &Event) -> bool {
    match (&own.body, &stored.body) {
        (own, stored) if own == stored => false,
        _ if texts_of(stored).iter().any(|text| MARK.is_match(text)) => extends(own, stored),
        (Body::Usage(own), Body::Usage(stored)) => own.tokens.output >= stored.tokens.output,
        _ => !extends(stored, own),
    }
}

/// The texts that stand in `local` where the same event of `server` has a mark.
fn removed_from_server(server: &[Event], local: &[Event]) -> BTreeSet<String> {
    let local: HashMap<u64, &Event> = local.iter().map(|event| (event.key, event)).collect();
    let mut removed = BTreeSet::new();
    for stored in server {
        let Some(own) = local.get(&stored.key).filter(|own| own.body != stored.body) else { continue };
        for (redacted, whole) in texts_of(stored).iter().zip(&texts_of(own)) {
            // A gap may hold marks of its own, where the two machines' rules overlap.
            let gaps = gaps(redacted, whole).unwrap_or_default();
            let parts = gaps.into_iter().flat_map(|gap| MARK.split(gap)).map(str::trim);
            removed.extend(parts.filter(|part| part.chars().count() >= SHORTEST_REMOVED).map(str::to_owned));
        }
    }
    removed
}

/// What `whole` has in place of each mark of `redacted`, found by matching the text between the marks from left to
/// right. `None` if they differ in more than that.
fn gaps<'a>(redacted: &str, whole: &'a str) -> Option<Vec<&'a str>> {
    let kept: Vec<&str> = MARK.split(redacted).collect();
    let [first, between @ .., last] = &kept[..] else { return None };
    let mut rest = whole.strip_prefix(first)?.strip_suffix(last)?;
    let mut gaps = Vec::new();
    for text in between {
        let (gap, after) = rest.split_once(text)?;
        gaps.push(gap);
        rest = after;
    }
    gaps.push(rest);
    Some(gaps)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replies(texts: &[(u64, &str)]) -> Vec<Event> {
        let reply =
            |&(key, text): &(u64, &str)| Event { key, time: 0, by_subagent: false, body: Body::Reply(text.into()) };
        texts.iter().map(reply).collect()
    }

    #[track_caller]
    fn check(server: &[(u64, &str)], local: &[(u64, &str)], expected: &[(u64, &str)]) {
        assert_eq!(combine(replies(server), replies(local)).unwrap(), replies(expected));
    }

    #[test]
    fn every_event_of_both_is_kept_in_its_longest_form() {
        check(&[(1, "a"), (2, "b")], &[(2, "b and more"), (3, "c")], &[(1, "a"), (2, "b and more"), (3, "c")]);
        check(&[(2, "b and more"), (3, "c")], &[(1, "a"), (2, "b")], &[(1, "a"), (2, "b and more"), (3, "c")]);
    }

    #[test]
    fn a_text_that_left_the_server_stays_out_even_where_it_is_repeated() {
        check(
            &[(1, "Ask [redacted] about [redacted]"), (2, "[redacted]")],
            &[(1, "Ask Bluebird Ltd about quince"), (2, "ab"), (3, "Bluebird Ltd likes quince")],
            &[(1, "Ask [redacted] about [redacted]"), (2, "[redacted]"), (3, "[redacted] likes [redacted]")],
        );
        check(&[(1, "Ask [redacted] now")], &[(1, "Ask quince now, or later")], &[(1, "Ask [redacted] now")]);
    }
}
