//! What a credential looks like.

use std::ops::Range;

use super::cursor::{Value, is_name_byte};
use super::innocents::is_innocent;
use super::vocabulary::{MESSAGE_WORDS, SMALL_WORDS, STAND_INS, TECHNICAL, UNITS, ends_like_a_name};
use super::words::{
    before_suffix, has_digit, is_hex, is_number, is_shouted, looks_random, starts_with_any_case, words_of,
};

/// What a value must look like to count. The less its surroundings prove, the more is demanded of it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Demand {
    /// Anything that a person might choose, plain words too: `swordfish`.
    Chosen,
    /// Letters mixed with digits or signs: `hunter2`.
    Mixed,
    /// The same, but too long or too odd for a lexer's token or a map's key.
    LongMixed,
    /// Long and generated.
    Random,
    /// Long and generated, and not the hexadecimal of a digest or an identifier.
    RandomButNoDigest,
    /// Four to eight digits.
    Pin,
}

// The shortest value that meets each demand. Below these, words and names pass too often.
const SHORTEST_CHOSEN: usize = 4;
const SHORTEST_MIXED: usize = 6;
const SHORTEST_LONG_MIXED: usize = 8;
const SHORTEST_RANDOM: usize = 16;
const LONGEST_PIN: usize = 8;
/// An identifier of this many words reads as a phrase.
const WORDS_OF_A_PHRASE: usize = 3;
/// Shorter runs of letters are abbreviations, or turn up in any text by chance.
const SHORTEST_WORD: usize = 3;
const SHORTEST_TELLING_PART: usize = 4;

impl Demand {
    /// The place of `value`, if it meets the demand and is nothing innocent.
    pub fn check(self, value: Value) -> Option<Range<usize>> {
        let text = value.text;
        let fits = match self {
            _ if text.len() < SHORTEST_CHOSEN => false,
            Self::Chosen => is_mixed(text) || is_generated(text) || is_chosen_words(value),
            Self::Mixed => is_mixed(text) || is_generated(text),
            Self::LongMixed => is_generated(text) || (text.len() >= SHORTEST_LONG_MIXED && is_token(text)),
            Self::Random => is_generated(text),
            Self::RandomButNoDigest => {
                is_generated(text) && !is_hex(text) && !has_digest_part(text) && looks_random(text)
            }
            Self::Pin => text.len() <= LONGEST_PIN && is_number(text),
        };
        (fits && !is_innocent(value)).then(|| value.span())
    }
}

/// Whether the same string anywhere else must be the same credential.
pub fn is_distinctive(value: &str) -> bool {
    const SHORTEST: usize = 10;
    value.len() >= SHORTEST && has_digit(value) && looks_random(value)
}

/// Whether `value` has the make of a password even without a name: `Winter2026`, `Gale#Force`, `s3cr3tly`. This is
/// stricter than [`is_mixed`], which lets most names with a digit or a sign pass.
pub fn is_password_like(value: &str) -> bool {
    const LONGEST: usize = 32;
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    let is_address = value.split_once('@').is_some_and(|(_, host)| host.contains('.'));
    if value.len() > LONGEST || is_address || value.contains(['/', '.']) || !value.starts_with(char::is_alphanumeric) {
        return false;
    }
    if value.trim_end_matches(['!', '*']).contains(['!', '#', '$', '%', '&', '*', '@', '^']) {
        // `shop#123` is an issue, and `node@20` a version.
        let has_number_last = value.rsplit(['#', '@']).next().is_some_and(is_number);
        return has_both_cases || (has_digit(value) && !has_number_last);
    }
    let lower = value.to_ascii_lowercase();
    if TECHNICAL.iter().any(|term| term.len() >= SHORTEST_TELLING_PART && lower.contains(term))
        || ends_like_a_name(value)
    {
        return false;
    }
    // A type or a function: `Tls13CipherSuite`.
    if words_of(value).count() >= WORDS_OF_A_PHRASE && !looks_random(value) && !value.contains(['-', '_', '!']) {
        return false;
    }
    let has_number = value.as_bytes().windows(2).any(|pair| pair.iter().all(u8::is_ascii_digit));
    let is_one_part = !value.contains(SEPARATORS) && !is_shouted(value);
    (has_both_cases && (has_number || looks_random(value))) || (is_one_part && has_number)
}

/// Whether `value` is more than a word, a number or a name made of words.
pub fn is_unlike_words(value: &str) -> bool {
    is_mixed(value) || is_generated(value)
}

/// Whether `value` is long, and it or a long part of it looks random.
pub fn is_generated(value: &str) -> bool {
    /// Short parts, as in `x86-gnu-v2`, look random by chance.
    const LONG_PART: usize = 8;
    /// A generator that draws from all of ASCII puts in a space about once in a hundred characters.
    const CHARACTERS_PER_SPACE: usize = 24;
    /// Text with spaces in it counts only with this many signs that prose seldom has.
    const FEWEST_ODD_SIGNS: usize = 3;
    let has_few_spaces = || {
        let has_odd_signs = value.matches(['~', '^', '|', '`', '$', '%', '!', '#', '@']).count() >= FEWEST_ODD_SIGNS;
        has_odd_signs && value.matches(' ').count() * CHARACTERS_PER_SPACE <= value.len()
    };
    let is_printable = value.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
    if value.len() < SHORTEST_RANDOM || !is_printable || (value.contains(' ') && !has_few_spaces()) {
        return false;
    }
    let has_long_part = is_hex(value) || is_serial_number(value) || parts(value).any(|part| part.len() >= LONG_PART);
    // A key often has a worded label before it, such as `myapp_production_`.
    (has_long_part && looks_random(value))
        || parts(value).any(|part| part.len() >= SHORTEST_RANDOM && looks_random(part))
}

fn has_digest_part(value: &str) -> bool {
    parts(value).any(|part| part.len() >= SHORTEST_RANDOM && is_hex(part))
}

/// Four or more groups of one length, as in a licence key. The first may be a label.
fn is_serial_number(value: &str) -> bool {
    const FEWEST_GROUPS_AFTER_FIRST: usize = 3;
    let lengths: Vec<usize> = value.split('-').skip(1).map(str::len).collect();
    lengths.len() >= FEWEST_GROUPS_AFTER_FIRST
        && lengths.iter().all(|&length| length >= SHORTEST_TELLING_PART && length == lengths[0])
}

pub fn parts(value: &str) -> impl Iterator<Item = &str> {
    value.split(['_', '-', '.', ':'])
}

/// A long number, or digits mixed with letters.
fn is_token(value: &str) -> bool {
    let is_long_number = value.len() >= SHORTEST_RANDOM && is_number(value);
    is_long_number || (has_digit(value) && (is_mixed(value) || is_serial_number(value)))
}

/// Letters with digits or signs among them, in a way that names, versions and measures do not have.
pub fn is_mixed(value: &str) -> bool {
    const FEWEST_LETTERS: usize = 2;
    let letters = value.chars().filter(|character| character.is_alphabetic()).count();
    if value.len() < SHORTEST_MIXED
        || letters < FEWEST_LETTERS
        || value.contains(char::is_whitespace)
        || is_notation(value)
    {
        return false;
    }
    // An exclamation or question mark after a plain word belongs to the sentence.
    let inner = value.trim_end_matches(['!', '?']).trim_matches(['*', '(', ')']);
    if inner.contains(|character: char| "!#$%&*+=?@^~".contains(character)) {
        return true;
    }
    if inner.contains(SEPARATORS) {
        return is_mixed_in_parts(inner);
    }
    // `sha256Hash` is a variable; `md5xQ9` may be anything.
    let has_technical_start =
        || TECHNICAL.iter().any(|term| term.len() > SHORTEST_TELLING_PART && starts_with_any_case(inner, term));
    has_odd_digits(inner) && !has_technical_start()
}

const SEPARATORS: [char; 7] = ['_', '-', '.', ':', '/', '\'', '|'];

/// A number in hexadecimal, a colour, escaped bytes, a bound such as `12+chars`, or a product and its version.
fn is_notation(value: &str) -> bool {
    let is_hex_number = ["0x", "0X", "#"]
        .iter()
        .filter_map(|prefix| value.strip_prefix(prefix))
        .any(|digits| is_hex(digits.trim_end_matches(['U', 'L', 'u', 'l'])));
    let is_bound = value.split_once('+').is_some_and(|(number, unit)| is_number(number) && !has_digit(unit));
    let has_version = value.rsplit_once('.').is_some_and(|(before, minor)| {
        is_number(minor) && before.ends_with(|character: char| character.is_ascii_digit())
    });
    is_hex_number || is_bound || has_version || value.contains("\\x")
}

/// `Blue-Falcon-77` and `s3cr3t_x` are passwords; `postgres-auth-14`, `pg14-admin` and `SHOP-123` are names.
fn is_mixed_in_parts(value: &str) -> bool {
    let parts: Vec<&str> = value.split(SEPARATORS).collect();
    let is_date = parts[0].len() == "2026".len() && is_number(parts[0]);
    if is_date {
        return false;
    }
    let has_title = parts
        .iter()
        .any(|part| part.len() >= SHORTEST_TELLING_PART && part.starts_with(char::is_uppercase) && !is_shouted(part));
    let has_number = parts.iter().any(|part| part.bytes().take_while(u8::is_ascii_digit).count() > 1);
    if has_title && has_number {
        return true;
    }
    /// Machines and the like are numbered with few digits: `worker12`.
    const MOST_DIGITS_OF_RESOURCE: usize = 2;
    let is_kebab_case = value.contains('-') && !value.contains(char::is_uppercase);
    parts.iter().any(|part| {
        let word = part.trim_end_matches(|character: char| character.is_ascii_digit());
        let is_numbered_resource = is_kebab_case && part.len() - word.len() <= MOST_DIGITS_OF_RESOURCE;
        let is_numbered_name = is_numbered_resource || is_shouted(value) || ends_like_a_name(value);
        part.len() >= SHORTEST_TELLING_PART && has_odd_digits(part) && (has_digit(word) || !is_numbered_name)
    })
}

/// Whether `part` has letters and digits for none of the everyday reasons: `sha256`, `v14`, `30s`, `RFC6749`.
fn has_odd_digits(part: &str) -> bool {
    has_digit(part) && !is_number(part) && !is_everyday(part)
}

fn is_everyday(part: &str) -> bool {
    let unit = part
        .trim_start_matches("min")
        .trim_start_matches("max")
        .trim_start_matches(|character: char| character.is_ascii_digit());
    let label = part.trim_end_matches(|character: char| character.is_ascii_digit());
    TECHNICAL.has(part) || UNITS.has(unit) || ["v", "rfc", "iso"].iter().any(|own| label.eq_ignore_ascii_case(own))
}

/// Words, digits or both that are no label, type or name of something else.
fn is_chosen_words(value: Value) -> bool {
    if value.text.contains(char::is_whitespace) {
        return is_passphrase(value.text);
    }
    let text = value.text.trim_end_matches(['!', '?', ':']);
    // Letters outside ASCII without a digit among them are most often a translated label.
    let is_plain = text.bytes().all(|byte| is_name_byte(byte) || byte == b'.');
    let has_word = words_of(text).any(|word| word.len() >= SHORTEST_WORD);
    let is_technical = parts(text).any(is_everyday);
    // `not-set`, `see-team-vault`.
    let opens_sentence = parts(text).next().is_some_and(|first| MESSAGE_WORDS.has(first));
    let is_stand_in = opens_sentence || parts(text).all(is_filler);
    is_number(text)
        || (is_plain && has_word && !is_technical && !is_stand_in && !is_state(text, value.is_quoted) && !is_name(text))
}

fn is_filler(word: &str) -> bool {
    STAND_INS.has(word) || MESSAGE_WORDS.has(word) || SMALL_WORDS.has(word)
}

/// Several words that are no label or message.
fn is_passphrase(text: &str) -> bool {
    const FEWEST_WORDS_IF_CAPITALISED: usize = 4;
    let words: Vec<&str> = text.split(' ').collect();
    let is_message = words.iter().any(|word| MESSAGE_WORDS.has(word)) || words.iter().all(|word| is_filler(word));
    if is_message {
        return false;
    }
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || " -!'\",&".contains(character));
    let is_label =
        text.starts_with(char::is_uppercase) && !has_digit(text) && words.len() < FEWEST_WORDS_IF_CAPITALISED;
    (is_plain && !is_label) || words.iter().any(|word| is_mixed(word) || has_digit_for_letter(word))
}

/// As in `w0rd`.
fn has_digit_for_letter(word: &str) -> bool {
    let is_among_letters =
        |three: &[u8]| three[0].is_ascii_lowercase() && three[1].is_ascii_digit() && three[2].is_ascii_lowercase();
    word.as_bytes().windows(3).any(is_among_letters) && !is_everyday(word)
}

/// One word that says what became of the password: `rotated`, `"Expired"`.
fn is_state(text: &str, is_quoted: bool) -> bool {
    const LONGEST: usize = 13;
    let is_participle = text.len() <= LONGEST && words_of(text).count() == 1 && before_suffix(text, "ed").is_some();
    is_participle && (!is_quoted || text.starts_with(char::is_uppercase))
}

/// `dbPassword`, `db-password`, `mypassword` and `DB_ADMIN` name something; `SuperSecretPass` is a password.
fn is_name(text: &str) -> bool {
    let is_constant = is_shouted(text) && text.contains('_');
    let is_titled_phrase = !text.contains(SEPARATORS)
        && words_of(text).count() >= WORDS_OF_A_PHRASE
        && words_of(text).all(|word| word.starts_with(char::is_uppercase) && !is_shouted(word));
    let is_sample = ["password", "secret"]
        .iter()
        .filter_map(|end| before_suffix(text, end))
        .any(|start| ["my", "some", "test", "the", "db", "new", "old", "user"].contains(&start));
    is_constant || is_sample || (ends_like_a_name(text) && !is_titled_phrase)
}
