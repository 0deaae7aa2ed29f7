//! Words: lists of them, the words of an identifier, and whether a string is made of words at all.

/// A list of lower-case words with spaces between them. Look-ups ignore letter case.
pub struct Words {
    list: &'static str,
    /// One bit for the hash of each word, which turns most strangers away without reading the list.
    filter: [u64; 32],
}

impl Words {
    pub const fn new(list: &'static str) -> Self {
        let mut filter = [0; 32];
        let mut rest = list.as_bytes();
        while !rest.is_empty() {
            let mut length = 0;
            while length < rest.len() && rest[length] != b' ' {
                length += 1;
            }
            let (word, after) = rest.split_at(length);
            filter[filter_bit(word) / 64] |= 1 << (filter_bit(word) % 64);
            rest = after.trim_ascii_start();
        }
        Self { list, filter }
    }

    pub fn has(&self, word: &str) -> bool {
        let bit = filter_bit(word.as_bytes());
        self.filter[bit / 64] & (1 << (bit % 64)) != 0 && self.lists(word.as_bytes())
    }

    /// Looks only where the list has the word's first letter, which is faster than splitting it.
    fn lists(&self, word: &[u8]) -> bool {
        let list = self.list.as_bytes();
        let Some(first) = word.first() else { return false };
        let is_gap = |at: usize| list.get(at).is_none_or(|&byte| byte == b' ');
        memchr::memchr_iter(first.to_ascii_lowercase(), list).any(|start| {
            let end = start + word.len();
            let is_whole_word = (start == 0 || is_gap(start - 1)) && is_gap(end) && !word.contains(&b' ');
            is_whole_word && list.get(start..end).is_some_and(|own| own.eq_ignore_ascii_case(word))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static str> {
        self.list.split_ascii_whitespace()
    }
}

/// A hash of a word's length and three of its letters, below 2048.
const fn filter_bit(word: &[u8]) -> usize {
    let ([first, .., last] | [first @ last]) = word else { return 0 };
    let sample = u32::from_le_bytes([*first, word[word.len() / 2], *last, word.len() as u8]) | 0x0020_2020;
    (sample.wrapping_mul(0x9e37_79b1) >> 21) as usize
}

/// The runs of letters in `name`, split where the case changes: `getAPIKey_v2` gives `get`, `API`, `Key` and `v`.
pub fn words_of(name: &str) -> impl Iterator<Item = &str> + Clone {
    let bytes = name.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_alphabetic)?;
        let capitals = bytes[start..].iter().take_while(|byte| byte.is_ascii_uppercase()).count();
        let small = bytes[start + capitals..].iter().take_while(|byte| byte.is_ascii_lowercase()).count();
        // The last of several capitals starts the next word.
        at = start + if capitals > 1 && small > 0 { capitals - 1 } else { capitals + small };
        Some(&name[start..at])
    })
}

/// Whether `text` has letters, all of them capitals.
pub fn is_shouted(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_uppercase()) && !text.bytes().any(|byte| byte.is_ascii_lowercase())
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Hexadecimal digits, with or without the dashes of a UUID.
pub fn is_hex(text: &str) -> bool {
    text.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

pub fn starts_with_any_case(text: &str, start: &str) -> bool {
    text.len() >= start.len() && text.bytes().zip(start.bytes()).all(|(own, other)| own.eq_ignore_ascii_case(&other))
}

/// What stands before `end`, if `text` ends with that in any letter case.
pub fn before_suffix<'a>(text: &'a str, end: &str) -> Option<&'a str> {
    let (before, own) = text.split_at_checked(text.len().checked_sub(end.len())?)?;
    own.eq_ignore_ascii_case(end).then_some(before)
}

/// For each letter, those that commonly follow it in English and in identifiers.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",    // a
    "aeijlorsuy",             // b
    "acehiklmorstu",          // c
    "adeilorstu",             // d
    "abcdefgiklmnopqrstvwxy", // e
    "aefilorstu",             // f
    "aeghilnorsu",            // g
    "aeiortu",                // h
    "abcdefglmnoprstvxz",     // i
    "ou",                     // j
    "eils",                   // k
    "acdeilopstuy",           // l
    "abdeimopsu",             // m
    "acdefgiklnopstuvy",      // n
    "abcdfgiklmnoprstuvw",    // o
    "aehiloprstuy",           // p
    "u",                      // q
    "acdefgiklmnoprstuvy",    // r
    "acefghiklmnopstuy",      // s
    "acdefhilmnoprstuwy",     // t
    "abcdefgilmnprst",        // u
    "aeio",                   // v
    "aehinors",               // w
    "ceipt",                  // x
    "einpst",                 // y
    "e",                      // z
];

/// Whether two neighbouring letters or digits could be part of one word or one number.
fn belong_together(first: u8, second: u8) -> bool {
    if first.is_ascii_digit() || second.is_ascii_digit() {
        return first.is_ascii_digit() && second.is_ascii_digit();
    }
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    !(first.is_ascii_lowercase() && second.is_ascii_uppercase())
        && followers.as_bytes().contains(&second.to_ascii_lowercase())
}

/// Whether `text` looks generated rather than written.
///
/// It counts the neighbours that do not [`belong_together`]. Those are half to three quarters of the pairs in generated
/// text, whatever its alphabet, and about a fifth in an identifier such as `getOAuth2AccessToken`.
pub fn looks_random(text: &str) -> bool {
    /// Fewer pairs than this prove nothing.
    const FEWEST_PAIRS: usize = 6;
    const LEAST_ODD_PERCENT: usize = 36;
    /// From this length, hexadecimal digits are no word, however they fall.
    const LONG_HEX: usize = 16;

    if text.len() >= LONG_HEX && is_hex(text) && has_digit(text) && text.bytes().any(|byte| byte.is_ascii_alphabetic())
    {
        return true;
    }
    let mut pairs = 0;
    let mut odd = 0;
    for pair in text.as_bytes().windows(2) {
        if pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_alphanumeric() {
            pairs += 1;
            odd += usize::from(!belong_together(pair[0], pair[1]));
        }
    }
    pairs >= FEWEST_PAIRS && odd * 100 >= pairs * LEAST_ODD_PERCENT && !is_half_words(text)
}

/// Short words and abbreviations, as in `xmlSecNssAppKeyLoad`, make as many odd pairs as chance does. But chance
/// seldom fills half of a text with several words.
fn is_half_words(text: &str) -> bool {
    const SHORTEST_WORD: usize = 3;
    const FEWEST_WORDS: usize = 2;
    let is_word = |word: &&str| {
        let has_vowel = word.contains(['a', 'e', 'i', 'o', 'u', 'y', 'A', 'E', 'I', 'O', 'U']);
        word.len() >= SHORTEST_WORD
            && has_vowel
            && word.as_bytes().windows(2).all(|pair| belong_together(pair[0], pair[1]))
    };
    let words = words_of(text).filter(is_word);
    let letters: usize = words.clone().map(str::len).sum();
    words.count() >= FEWEST_WORDS && letters * 2 >= text.bytes().filter(u8::is_ascii_alphanumeric).count()
}
