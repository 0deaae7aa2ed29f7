//! Finds the rules' anchors in a text, in any letter case, with tables made at compile time: building an automaton
//! would take longer than the scan of a brain.
//!
//! There are two steps. [`next_candidate`] hashes the bytes at each place into a table that rules nearly every place
//! out. At a place that is left, [`at`] walks the chain of the anchors with that hash, and compares each in full.

use std::ops::Range;

use super::rules::{RULES, Rule};
use super::words::starts_with_any_case;

/// The table then takes 32 kB, and few of its slots are used.
const SLOT_BITS: u32 = 15;
/// This many slots share a chain.
const SLOTS_PER_CHAIN: usize = 4;
const MOST_ANCHORS: usize = 400;

struct Index {
    /// For the [`slot`] of an anchor's first three bytes, the [`FOURTH_BITS`] of the bytes that may follow.
    openings: [u8; 1 << SLOT_BITS],
    /// The first link of each chain. Link 0 stands for the end.
    chains: [u16; (1 << SLOT_BITS) / SLOTS_PER_CHAIN],
    links: [Link; MOST_ANCHORS],
}

/// One anchor in a chain, by its rule's number and its own among that rule's.
#[derive(Clone, Copy)]
struct Link {
    rule: u8,
    anchor: u8,
    next: u16,
}

static INDEX: Index = {
    assert!(RULES.len() <= 256, "a link has one byte for the rule");
    let mut index = Index { openings: [0; _], chains: [0; _], links: [Link { rule: 0, anchor: 0, next: 0 }; _] };
    let mut link = 1;
    let mut rule = 0;
    while rule < RULES.len() {
        let mut anchor = 0;
        while anchor < RULES[rule].anchors.len() {
            let bytes = RULES[rule].anchors[anchor].as_bytes();
            let slot = slot(folded([bytes[0], bytes[1], bytes[2], 0]));
            index.openings[slot] |= if bytes.len() > 3 { FOURTH_BITS[bytes[3] as usize] } else { u8::MAX };
            let chain = &mut index.chains[slot / SLOTS_PER_CHAIN];
            index.links[link] = Link { rule: rule as u8, anchor: anchor as u8, next: *chain };
            *chain = link as u16;
            link += 1;
            anchor += 1;
        }
        rule += 1;
    }
    index
};

/// The bit of each byte by which a small letter differs from its capital.
const FOLD_CASE: u64 = 0x2020_2020_2020_2020;

const fn folded(bytes: [u8; 4]) -> u32 {
    u32::from_le_bytes(bytes) | FOLD_CASE as u32
}

/// A hash of the first three of four bytes: the factor ends in a zero byte, which pushes the fourth out.
const fn slot(folded: u32) -> usize {
    (folded.wrapping_mul(0x9e37_7900) >> (32 - SLOT_BITS)) as usize
}

/// Sorts bytes into eight groups, whatever their letter case. A look-up is faster than the shift.
static FOURTH_BITS: [u8; 256] = {
    let mut bits = [0; _];
    let mut byte = 0;
    while byte < bits.len() {
        bits[byte] = 1 << (byte % 8);
        byte += 1;
    }
    bits
};

/// The first place from `from` on where an anchor may start.
pub fn next_candidate(text: &str, from: usize) -> Option<usize> {
    /// Eight bytes hold this many runs of four. They are tried together, with one branch for them all.
    const BLOCK: usize = 5;
    let opening = |four: u32| INDEX.openings[slot(four)] & FOURTH_BITS[(four >> 24) as usize];
    let mut rest = &text.as_bytes()[from..];
    while let Some(block) = rest.first_chunk() {
        let eight = u64::from_le_bytes(*block) | FOLD_CASE;
        if (0..BLOCK).fold(0, |any, offset| any | opening((eight >> (8 * offset)) as u32)) != 0 {
            break;
        }
        rest = &rest[BLOCK..];
    }
    let offset = rest.array_windows().position(|bytes| opening(folded(*bytes)) != 0)?;
    Some(text.len() - rest.len() + offset)
}

/// Each rule that has an anchor at the candidate `at`, with the anchor as the rule spells it and its place.
pub fn at(text: &str, at: usize) -> impl Iterator<Item = Anchor> {
    let rest = text.get(at..).unwrap_or_default();
    let mut next =
        rest.as_bytes().first_chunk().map_or(0, |bytes| INDEX.chains[slot(folded(*bytes)) / SLOTS_PER_CHAIN]);
    std::iter::from_fn(move || {
        while next != 0 {
            let link = INDEX.links[usize::from(next)];
            next = link.next;
            let rule = &RULES[usize::from(link.rule)];
            let spelling = rule.anchors[usize::from(link.anchor)];
            if starts_with_any_case(rest, spelling) {
                return Some(Anchor { rule, spelling, span: at..at + spelling.len() });
            }
        }
        None
    })
}

pub struct Anchor {
    pub rule: &'static Rule,
    pub spelling: &'static str,
    pub span: Range<usize>,
}
