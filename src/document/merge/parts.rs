//! Merges a value that lists several things in one cell, as in `No test keys; CI is red`.

use std::collections::HashSet;

use crate::document::list::wording::is_placeholder;
use crate::document::session::text_hash;
use crate::text::normalize::key;

const SEPARATOR: &str = "; ";

/// Both values, each part once, and "None" only if there is nothing else.
pub fn united(ours: &str, theirs: &str) -> String {
    joined(ours, theirs, HashSet::new()).unwrap_or_else(|| ours.to_owned())
}

/// Each side's additions and removals. `None` when they put different things in the place of one part.
pub fn merged(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let [old, own, other] = [base, ours, theirs].map(|value| value.split(SEPARATOR).map(key).collect::<HashSet<_>>());
    let both_removed_one = !old.is_subset(&(&own | &other));
    let we_added_our_own = !own.is_subset(&(&old | &other));
    let they_added_their_own = !other.is_subset(&(&old | &own));
    if both_removed_one && we_added_our_own && they_added_their_own {
        return None;
    }
    let removed_by_either = &old - &(&own & &other);
    Some(joined(ours, theirs, removed_by_either).unwrap_or_else(|| "None".into()))
}

/// The [`text_hash`] of each part.
pub fn hashes(value: &str) -> Vec<String> {
    value.split(SEPARATOR).filter(|part| !is_placeholder(part)).map(text_hash).collect()
}

/// The parts of `old` that `new` does not have.
pub fn left_out<'a>(old: &'a str, new: &str) -> Vec<&'a str> {
    let kept = hashes(new);
    old.split(SEPARATOR).filter(|part| !is_placeholder(part) && !kept.contains(&text_hash(part))).collect()
}

/// What becomes of the `present` value when a save that had `seen` the parts with these hashes sets `new`. It takes out
/// the parts that it saw and left out, and adds those that it had not seen.
pub fn replayed(seen: &[String], new: &str, present: &str) -> String {
    let present_hashes = hashes(present);
    if present_hashes == seen {
        return new.to_owned();
    }
    let in_both = &HashSet::<String>::from_iter(hashes(new)) & &HashSet::from_iter(present_hashes);
    let cleared = &HashSet::from_iter(seen.iter().cloned()) - &in_both;
    let parts = present.split(SEPARATOR).chain(new.split(SEPARATOR));
    let left_out = parts.filter(|part| cleared.contains(&text_hash(part))).map(key).collect();
    joined(present, new, left_out).unwrap_or_else(|| "None".into())
}

/// Each part once, without placeholders and those whose key is `left_out`. `None` if there is no such part.
fn joined(ours: &str, theirs: &str, mut left_out: HashSet<String>) -> Option<String> {
    let parts = ours.split(SEPARATOR).chain(theirs.split(SEPARATOR));
    let kept: Vec<&str> = parts.filter(|part| !is_placeholder(part) && left_out.insert(key(part))).collect();
    (!kept.is_empty()).then(|| kept.join(SEPARATOR))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_adds_and_removes_its_own_parts() {
        let cases = [
            (["Keys; CI", "Visa; Keys; CI", "CI; Keys"], Some("Visa; Keys; CI")),
            (["Keys", "Keys; CI", "Keys; Visa"], Some("Keys; CI; Visa")),
            (["Keys", "None", "Keys; Visa"], Some("Visa")),
            (["Keys; CI", "Keys", "CI"], Some("None")),
            (["Keys", "Test keys", "Live keys"], None),
            (["Keys", "None", "Live keys"], None),
            (["None", "Keys", "CI"], None),
        ];
        for ([base, ours, theirs], expected) in cases {
            assert_eq!(merged(base, ours, theirs).as_deref(), expected, "{base} / {ours} / {theirs}");
        }
    }
}
