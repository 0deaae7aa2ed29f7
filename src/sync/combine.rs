//! Makes one session of the server's copy and this machine's, without I/O.
//!
//! Either may have what the other lacks: the local one grows and is trimmed, and the server's is redacted from the
//! author's other machines. The result has every event of both, and what is `[redacted]` on the server stays so.
//!
//! Such a mark does not say which rule left it, and that rule may have been wrong. So the text that it replaced is not
//! redacted from other events here. The machine that has the rule does that at its next sync.

use std::collections::{HashMap, HashSet};

use crate::privacy::has_mark;
use crate::store::archive::gains_fields;
use crate::transcript::{Body, Event};

/// The server's order is kept. A local event that the server lacks goes before the next one that both have, or else
/// at the end. Both lists have been through this machine's redactor.
pub fn combine(server: Vec<Event>, local: Vec<Event>) -> Vec<Event> {
    let on_server: HashSet<u64> = server.iter().map(|event| event.key).collect();
    let mut local_versions = HashMap::new();
    let mut new_before = HashMap::new();
    let mut new = Vec::new();
    for event in local {
        if on_server.contains(&event.key) {
            new_before.entry(event.key).or_insert_with(Vec::new).append(&mut new);
            local_versions.insert(event.key, event);
        } else {
            new.push(event);
        }
    }
    let mut combined = Vec::new();
    for stored in server {
        combined.extend(new_before.remove(&stored.key).unwrap_or_default());
        let later_version = local_versions.remove(&stored.key).filter(|own| supersedes(own, &stored));
        combined.push(later_version.unwrap_or(stored));
    }
    combined.extend(new);
    combined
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

/// Of two versions of one event, whether this machine's is to replace the server's.
fn supersedes(own: &Event, stored: &Event) -> bool {
    match (&own.body, &stored.body) {
        // The same words are sent again only to add the fields that events have gained since.
        (own_body, stored_body) if own_body == stored_body => gains_fields(own, stored),
        (Body::Withdrawn, _) => true,
        (_, Body::Withdrawn) => false,
        _ if texts_of(stored).iter().any(|text| has_mark(text)) => extends(own, stored),
        (Body::Usage(own), Body::Usage(stored)) => own.weight() >= stored.weight(),
        _ => !extends(stored, own),
    }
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
        assert_eq!(combine(replies(server), replies(local)), replies(expected));
    }

    #[test]
    fn every_event_of_both_is_kept_in_its_longest_version() {
        check(&[(1, "a"), (2, "b")], &[(2, "b and more"), (3, "c")], &[(1, "a"), (2, "b and more"), (3, "c")]);
        check(&[(2, "b and more"), (3, "c")], &[(1, "a"), (2, "b")], &[(1, "a"), (2, "b and more"), (3, "c")]);
    }

    #[test]
    fn a_withdrawal_wins_from_either_side() {
        let mistake = replies(&[(1, "Imported by [redacted] mistake")]);
        let withdrawal = vec![Event { body: Body::Withdrawn, ..mistake[0].clone() }];
        assert_eq!(combine(mistake.clone(), withdrawal.clone()), withdrawal);
        assert_eq!(combine(withdrawal.clone(), mistake), withdrawal);
    }

    #[test]
    fn a_mark_on_the_server_stays_in_its_event_and_spreads_to_no_other() {
        check(
            &[(1, "The token is [redacted]"), (2, "Why has it expired?")],
            &[(1, "The token is expired"), (2, "Why has it expired?"), (3, "It expired on Monday")],
            &[(1, "The token is [redacted]"), (2, "Why has it expired?"), (3, "It expired on Monday")],
        );
        check(&[(1, "Ask [redacted] now")], &[(1, "Ask quince now, or later")], &[(1, "Ask [redacted] now")]);
    }
}
