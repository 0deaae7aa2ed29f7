//! Lists of words that are written as one string, which keeps long lists short to read.

/// Whether `word` is one of those in `list`, which spaces part.
pub fn is_listed(word: &str, list: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| list.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    !word.is_empty()
        && list.contains(word)
        && list.match_indices(word).any(|(at, _)| is_edge(at.checked_sub(1)) && is_edge(Some(at + word.len())))
}
