//! The other things that stand in a credential's place.

use super::cursor::{Value, is_name_byte};
use super::values::{is_generated, is_mixed, parts};
use super::vocabulary::{FILE_TYPES, PLACEHOLDER_WORDS, ends_like_a_name};
use super::words::{has_digit, is_shouted, looks_random, starts_with_any_case, words_of};

/// Past this length a value is data, in which a few characters can spell anything by chance.
const LONGEST_WRITTEN: usize = 80;

pub fn is_innocent(value: Value) -> bool {
    let text = value.text;
    is_reference(text) || is_placeholder(text) || is_location(text) || is_not_secret(text) || is_code(value)
}

/// What opens a slot in a template, wherever it stands, and the mark of an earlier redaction.
const SLOTS: &[&str] = &["${", "#{", "$(", "{{", "<%", "%(", "[redacted"];

/// A variable, a slot in a template, or the gap between two strings.
pub fn is_reference(value: &str) -> bool {
    let in_braces = value.split_once('{').and_then(|(_, rest)| rest.split_once('}')).map(|(inside, _)| inside);
    let after_dollar = value.split_once('$').map(|(_, after)| after);
    let holds_slot = SLOTS.iter().any(|slot| value.contains(slot))
        || in_braces.is_some_and(is_variable_name)
        || after_dollar.is_some_and(is_surely_variable);
    if holds_slot {
        return true;
    }
    match value.as_bytes() {
        [b'%', .., b'%'] | [b'@', .., b'@'] | [b'_', b'_', .., b'_', b'_'] => true,
        [b'%', b's' | b'v' | b'd', b'@' | b':' | b'&' | b';' | b'%', ..] => true,
        // A sigil and a name, but not `$ecr3t`.
        [b'$' | b'@' | b':' | b'*' | b'&' | b'!', ..] => {
            let name = value[1..].trim_start_matches('$');
            let has_inner_digit = has_digit(name.trim_end_matches(|character: char| character.is_ascii_digit()));
            is_variable_name(name) && (!has_inner_digit || ends_like_a_name(name))
        }
        [b'<' | b'[' | b'{' | b'(', ..] => value.ends_with(['>', ']', '}']) || !looks_random(value),
        // What lies between the strings in `"password=" + password + "&"`.
        [b' ' | b',' | b')' | b']' | b'}' | b';', ..] | [b'+', .., b'+'] | [b'.', .., b'.'] => true,
        // A flag, or a regular expression.
        [b'-', b'-', ..] | [b'.', b'*' | b'+', ..] => !is_generated(value),
        _ => false,
    }
}

/// Whether `name` is a variable although its `$` stands inside a value, where a password may have one too.
fn is_surely_variable(name: &str) -> bool {
    const SHORTEST: usize = 5;
    let is_of_one_case = is_shouted(name) || !name.contains(char::is_uppercase);
    name.contains('_') && name.len() >= SHORTEST && is_of_one_case && is_variable_name(name)
}

fn is_variable_name(name: &str) -> bool {
    let is_path = name.bytes().all(|byte| is_name_byte(byte) || b".:>[]/".contains(&byte));
    is_path && (is_shouted(name) || !looks_random(name))
}

const MASKS: &[&str] = &["xxxxx", "***", "...", "…", "••", "####"];
const INSTRUCTIONS: &[&str] = &["changeme", "changethis", "notareal", "notasecret"];

/// Text that asks to be replaced, or a value that was masked or cut short.
pub fn is_placeholder(value: &str) -> bool {
    /// Generated text spells shorter words by chance.
    const SHORTEST_WORD: usize = 4;
    let lower = value.to_ascii_lowercase();
    if MASKS.iter().any(|mask| lower.contains(mask)) || value.contains("EXAMPLE") {
        return true;
    }
    if value.len() > LONGEST_WRITTEN {
        return false;
    }
    let letters: String = lower.chars().filter(char::is_ascii_alphabetic).collect();
    let is_instruction = INSTRUCTIONS.iter().any(|phrase| letters.contains(phrase));
    let is_yours = letters.starts_with("your") || (letters.contains("your") && ends_like_a_name(value));
    let mut words = words_of(value).filter(|word| word.len() >= SHORTEST_WORD).chain(parts(value));
    let is_zeros = value.contains("00000000");
    is_instruction || is_zeros || (is_yours && !looks_random(value)) || words.any(|word| PLACEHOLDER_WORDS.has(word))
}

const LOCATIONS: &[&str] =
    &["./", "../", "~/", "arn:", "vault:", "file:", "env:", "ssm:", "classpath:", "urn:", "ref+"];

/// Says where something is: a path, an address, or the name of an entry in a secret store.
fn is_location(value: &str) -> bool {
    let has_drive = matches!(value.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    let has_file_type = value.rsplit_once('.').is_some_and(|(_, end)| FILE_TYPES.has(end));
    let has_scheme = value.contains("://") || LOCATIONS.iter().any(|start| starts_with_any_case(value, start));
    has_drive || has_file_type || has_scheme || is_path(value)
}

/// Base64 has slashes too, but few words between them.
fn is_path(value: &str) -> bool {
    /// With a slash in front, one short folder is enough: `/tmp/…`.
    const LEAST_WORDED_IF_ABSOLUTE: usize = 3;
    if !value.contains(['/', '\\']) {
        return false;
    }
    let worded: usize = value.split(['/', '\\']).filter(|part| is_folder_name(part)).map(str::len).sum();
    let is_absolute = value.starts_with('/')
        && value[1..].split('/').next().is_some_and(is_folder_name)
        && value.len() <= LONGEST_WRITTEN
        && !value.contains('+');
    let is_half_worded = worded * 2 >= value.len();
    is_half_worded || (is_absolute && worded >= LEAST_WORDED_IF_ABSOLUTE)
}

fn is_folder_name(part: &str) -> bool {
    /// Base64 is full of single letters.
    const SHORTEST: usize = 2;
    let is_plain = part.len() >= SHORTEST && part.bytes().all(|byte| is_name_byte(byte) || byte == b'.');
    is_plain && words_of(part).all(|word| word.len() >= SHORTEST) && !is_mixed(part) && !looks_random(part)
}

/// How hashes, ciphertexts and public keys start.
const NOT_SECRET: &[&str] = &[
    "$2a$",
    "$2b$",
    "$2y$",
    "$1$",
    "$5$",
    "$6$",
    "$y$",
    "$argon2",
    "$apr1$",
    "$pbkdf2",
    "$scrypt",
    "$ANSIBLE",
    "pbkdf2_",
    "pbkdf2:",
    "SCRAM-SHA",
    "sha1:",
    "sha256:",
    "sha512:",
    "sha256-",
    "sha384-",
    "sha512-",
    "{SSHA}",
    "{bcrypt}",
    "{cipher}",
    "ENC[",
    "ENC(",
    "pk_live_",
    "pk_test_",
    "ssh-",
    "AAAAB3Nza",
    "AAAAC3Nza",
    "age1",
];

fn is_not_secret(value: &str) -> bool {
    NOT_SECRET.iter().any(|start| starts_with_any_case(value, start))
}

/// An expression: a call, a subscript, a generic type, a member, or a variable that is named for what it holds.
///
/// The head is the name or path that the value starts with, and the rest tells what is done with it.
fn is_code(value: Value) -> bool {
    /// Shorter names, such as `i18n`, look random by chance.
    const SHORTEST_SCRAMBLED: usize = 8;
    let text = value.text.trim_start_matches(['&', '*', '!']).trim_end_matches(['!', '?']);
    let head_length = text.bytes().take_while(|&byte| is_name_byte(byte) || b".:>?$".contains(&byte)).count();
    let (head, rest) = text.split_at(head_length);
    let is_scrambled = |part: &str| part.len() >= SHORTEST_SCRAMBLED && has_digit(part) && looks_random(part);
    if is_generated(head) || head.split(['.', ':', '_']).any(is_scrambled) {
        return false;
    }
    if value.is_quoted {
        // The key of a setting or a translation.
        return rest.is_empty() && is_member(head) && ends_like_a_name(head);
    }
    if rest.is_empty() {
        return is_member(head) || is_variable(head);
    }
    let opens_bracket = rest.trim_start_matches('!').starts_with(['(', '[', '<', '{']);
    let ends_with_bracket = rest.ends_with([')', ']', '>', '(', '[']);
    let is_worded = !looks_random(text);
    let has_password_signs = rest.contains(['#', '@', '^', '~', '%']);
    let is_call = opens_bracket && (ends_with_bracket || (!has_password_signs && (is_worded || is_member(head))));
    is_call || (is_member(head) && is_worded) || is_next_setting(head, rest)
}

/// As in `config.password`, `Keys::MAIN` and `this->token`.
fn is_member(path: &str) -> bool {
    let starts_name =
        |member: &str| member.starts_with(|character: char| character.is_ascii_alphabetic() || character == '_');
    // `john.smith1985` is a password.
    let last = path.rsplit('.').next().unwrap_or(path);
    if final_digits(last) >= "1985".len() && !is_shouted(last) {
        return false;
    }
    ["::", "->", "."].iter().any(|sign| path.split_once(sign).is_some_and(|(_, member)| starts_name(member)))
}

/// `oauth2_token` and `newPassword1`, but not `myPassword123`.
fn is_variable(name: &str) -> bool {
    let is_compound = name.starts_with(char::is_lowercase) && words_of(name).count() > 1;
    let is_named_for_it = ends_like_a_name(name) || (name.starts_with("password") && !has_digit(name));
    is_compound && final_digits(name) <= 1 && is_named_for_it && !looks_random(name)
}

fn final_digits(name: &str) -> usize {
    name.bytes().rev().take_while(u8::is_ascii_digit).count()
}

/// The `dbname=shop` of `password dbname=shop`.
fn is_next_setting(head: &str, rest: &str) -> bool {
    const SHORTEST_NAME: usize = 3;
    let is_word =
        head.len() >= SHORTEST_NAME && head.starts_with(char::is_lowercase) && !has_digit(head) && !looks_random(head);
    is_word && rest.starts_with('=') && !rest.starts_with("==")
}
