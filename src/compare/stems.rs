//! Strips endings and beginnings from English words, so that their forms meet.

/// Endings that make one kind of word from another, as they are left after [`stem`], the longer first.
const DERIVING_ENDINGS: [&str; 19] = [
    "ification",
    "ization",
    "isation",
    "ability",
    "ation",
    "ment",
    "ance",
    "ence",
    "abl",
    "ion",
    "anc",
    "enc",
    "if",
    "iz",
    "is",
    "at",
    "er",
    "or",
    "al",
];
/// With less left, an ending is part of the word, as in "order" and "local".
const SHORTEST_ROOT: usize = 4;
const NEGATING_PREFIXES: [&str; 8] = ["non-", "non", "un", "dis", "in", "im", "ir", "de"];

/// Strips inflections, enough for `retries`, `retried` and `retrying` to meet.
pub fn stem(word: &str) -> &str {
    if matches!(word, "use" | "uses" | "used" | "using" | "usa") {
        return "use";
    }
    if let Some(base) = irregular(word) {
        return stem(base);
    }
    if word.len() <= 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    let word = match word.as_bytes() {
        [.., b's' | b'u', b's'] | b"https" => word,
        [.., b's'] => &word[..word.len() - 1],
        _ => word,
    };
    // Each pattern leaves at least three letters, and that of "ly" five.
    let word = match word.as_bytes() {
        [_, _, _, .., b'i', b'n', b'g'] => &word[..word.len() - 3],
        [_, _, _, .., b'e', b'd'] | [_, _, _, _, _, .., b'l', b'y'] => &word[..word.len() - 2],
        _ => word,
    };
    let word = match word.as_bytes() {
        [_, _, _, .., b'i', b'e'] => &word[..word.len() - 2],
        [_, _, _, .., b'e' | b'y' | b'i'] => &word[..word.len() - 1],
        _ => word,
    };
    match word.as_bytes() {
        // As in "logging".
        [_, _, .., before_last, last] if before_last == last => &word[..word.len() - 1],
        _ => word,
    }
}

fn irregular(word: &str) -> Option<&'static str> {
    Some(match word {
        "written" | "wrote" => "write",
        "built" => "build",
        "sent" => "send",
        "kept" => "keep",
        "held" => "hold",
        "made" => "make",
        "taken" | "took" => "take",
        "given" | "gave" => "give",
        "chosen" | "chose" => "choose",
        "drawn" => "draw",
        "thrown" => "throw",
        "caught" => "catch",
        "hidden" => "hide",
        "seen" => "see",
        "ran" => "run",
        "goes" => "go",
        "found" => "find",
        "bound" => "bind",
        "indices" => "index",
        "children" => "child",
        _ => return None,
    })
}

/// Strips more than [`stem`], enough for `validator`, `validation` and `validated` to meet.
pub fn root(word: &str) -> &str {
    let stem = stem(word);
    if stem.len() <= SHORTEST_ROOT {
        return stem;
    }
    let once = without_ending(stem, &DERIVING_ENDINGS);
    without_ending(without_ending(once, &["at", "iz", "is"]), &["e", "i"])
}

/// The word that `word` may be the opposite of, as `unsigned` is of `signed` and `gapless` of `gap`.
pub fn negated(word: &str) -> Option<&str> {
    let without_prefix = NEGATING_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix));
    without_prefix.filter(|rest| rest.len() > SHORTEST_ROOT).or_else(|| word.strip_suffix("less"))
}

/// `word` without the first of `endings` that leaves enough of it.
#[inline(always)]
fn without_ending<'a>(word: &'a str, endings: &[&str]) -> &'a str {
    let last = word.as_bytes().last();
    let possible = endings.iter().filter(|ending| ending.as_bytes().last() == last);
    possible.filter_map(|ending| word.strip_suffix(ending)).find(|rest| rest.len() >= SHORTEST_ROOT).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_one_family_share_a_root() {
        for words in [["validator", "validation", "validated"], ["classify", "classifications", "classified"]] {
            assert_eq!(words.map(root), [root(words[0]); 3]);
        }
        assert_ne!(root("order"), root("ord"));
    }

    #[test]
    fn short_words_have_no_negating_prefix() {
        assert_eq!(["unsigned", "gapless", "unit"].map(negated), [Some("signed"), Some("gap"), None]);
    }
}
