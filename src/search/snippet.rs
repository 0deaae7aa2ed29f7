//! The part of a passage that a hit shows.

use std::ops::Range;

const LENGTH: usize = 260;

#[derive(Debug, Default)]
pub struct Snippet {
    pub text: String,
    pub highlights: Vec<Range<usize>>,
    /// Where its first match is in the passage.
    pub at: usize,
}

/// The stretch of `text` with the most different clauses among `matches`, or all of it if `whole`.
pub fn around(text: &str, matches: &[(Range<usize>, usize)], whole: bool) -> Snippet {
    let variety = |from: usize| {
        let near = matches[from..].iter().take_while(|(span, _)| span.end <= matches[from].0.start + LENGTH * 2 / 3);
        near.fold(0u64, |clauses, (_, clause)| clauses | 1 << clause).count_ones()
    };
    let at =
        (0..matches.len().min(2000)).rev().max_by_key(|from| variety(*from)).map_or(0, |from| matches[from].0.start);
    let mut window = 0..text.len();
    if !whole && text.len() > LENGTH {
        let start = text.floor_char_boundary(at.saturating_sub(LENGTH / 4).min(text.len() - LENGTH));
        let opening =
            text[start..at.max(start)].find('\n').or(text[start..at.max(start)].find(' ')).filter(|_| start > 0);
        window.start = opening.map_or(start, |gap| start + gap + 1);
        let end = text.ceil_char_boundary(window.start + LENGTH);
        window.end = text[end..].find(char::is_whitespace).filter(|gap| *gap < 40).map_or(end, |gap| end + gap);
    }
    let lead = if window.start > 0 && !text[..window.start].ends_with('\n') { "…" } else { "" };
    let mut highlights: Vec<Range<usize>> = Vec::new();
    for (span, _) in matches.iter().filter(|(span, _)| span.start >= window.start && span.end <= window.end) {
        let span = span.start - window.start + lead.len()..span.end - window.start + lead.len();
        match highlights.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => highlights.push(span),
        }
    }
    Snippet {
        text: format!("{lead}{}{}", &text[window.clone()], if window.end < text.len() { "…" } else { "" }),
        highlights,
        at,
    }
}

/// The share of the query's neighbouring words, given as clause indexes, that also stand close in `matches`.
pub fn proximity(words: &[usize], matches: &[(Range<usize>, usize)]) -> f32 {
    let close = |pair: &&[usize]| {
        let mut firsts = matches.iter().enumerate().filter(|(_, (_, clause))| *clause == pair[0]);
        firsts.any(|(at, (span, _))| {
            matches[at + 1..]
                .iter()
                .take_while(|(next, _)| next.start <= span.end + 8)
                .any(|(_, clause)| *clause == pair[1])
        })
    };
    words.windows(2).filter(close).count() as f32 / words.len().saturating_sub(1).max(1) as f32
}
