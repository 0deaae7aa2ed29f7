//! Whether a word is declared where it stands, or merely used.

use std::ops::Range;

use super::is_in_identifier;
use super::kinds::Role;
use crate::text::word_list::is_listed;

const DECLARING_WORDS: &str = "class struct enum trait interface type def defp fn func function fun module defmodule \
    object record protocol namespace model actor";
/// In Java, C# and C no keyword declares a function, but its line nearly always starts with one of these.
const SIGNATURE_STARTS: &str = "public private protected internal static void int bool char unsigned double";
/// These may stand before the name of a method or a field.
const MODIFIERS: &str = "pub public private protected static async readonly override get set #";
const NAMING_WORDS: &str = "mod as typealias";
/// Inside a function these make a local variable, which is no one's function or type.
const BINDING_WORDS: &str = "const let var val static";
const IMPORTING_WORDS: [&[u8]; 5] = [b"import ", b"from ", b"export ", b"use ", b"pub use "];
/// No more than this many bytes before a word are looked at, however long its line is.
pub const CONTEXT: usize = 200;

/// The line up to `at`.
pub fn line_before(content: &[u8], at: usize) -> &[u8] {
    let earlier = &content[at.saturating_sub(CONTEXT)..at];
    &earlier[memchr::memrchr(b'\n', earlier).map_or(0, |line_break| line_break + 1)..]
}

/// The line from `at` on.
pub fn line_after(content: &[u8], at: usize) -> &[u8] {
    let later = &content[at..content.len().min(at + CONTEXT)];
    &later[..memchr::memchr(b'\n', later).unwrap_or(later.len())]
}

/// Whether the byte at `at` is in a string that starts and ends on its line.
pub fn is_in_string(content: &[u8], at: usize) -> bool {
    let mut open = None;
    let mut previous = b' ';
    for &byte in line_before(content, at) {
        match open {
            Some(quote) if byte == quote && previous != b'\\' => open = None,
            // After `&` or `<`, an apostrophe starts a lifetime of Rust's.
            None if byte == b'"' || (byte == b'\'' && !b"&<".contains(&previous)) => open = Some(byte),
            _ => {}
        }
        previous = byte;
    }
    open.is_some_and(|quote| line_after(content, at).contains(&quote))
}

fn is_at_top_level(content: &[u8], at: usize) -> bool {
    !line_before(content, at).first().is_some_and(u8::is_ascii_whitespace)
}

fn last_word(text: &[u8]) -> &str {
    let length = text.iter().rev().take_while(|byte| is_in_identifier(**byte)).count();
    str::from_utf8(&text[text.len() - length..]).unwrap_or_default()
}

/// Whether the word at `word` is declared there as a function or a type.
pub fn is_certain(content: &[u8], word: Range<usize>) -> bool {
    let line = line_before(content, word.start).trim_ascii();
    let after = &content[word.end..];
    let is_go_method = line.starts_with(b"func (") && memchr::memchr(b')', line) == Some(line.len() - 1);
    let is_shell_function = line.is_empty() && after.starts_with(b"() {");
    let is_signature = after.starts_with(b"(") && is_start_of_signature(line);
    let has_keyword = line.ends_with(b"def self.") || is_listed(last_word(line), DECLARING_WORDS);
    (has_keyword || is_go_method || is_shell_function || is_signature) && !is_in_string(content, word.start)
}

/// True of `public List<Row>`, and not of `static int rows =`.
fn is_start_of_signature(line: &[u8]) -> bool {
    let first_word = line.split(|byte| *byte == b' ').next().map_or("", last_word);
    is_listed(first_word, SIGNATURE_STARTS)
        && line.iter().all(|byte| is_in_identifier(*byte) || b" <>[],?*&".contains(byte))
}

/// Whether the word at `word` is more than a mention: code, or a string by which the program looks something up.
pub fn is_in_use(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    let is_key = matches!(content[..word.start], [.., b'"' | b'\'' | b'.' | b':'])
        && matches!(content[word.end..], [b'"' | b'\'', ..]);
    !is_in_string(content, word.start) || (is_key && !role.is_test)
}

/// Whether the word at `word` may be declared there in some language, or is brought in from elsewhere.
pub fn is_possible(content: &[u8], word: Range<usize>) -> bool {
    let line = line_before(content, word.start).trim_ascii();
    let after = content[word.end..].trim_ascii_start();
    let is_member = line.ends_with(b".") || line.ends_with(b"::");
    let is_given_a_function = after.strip_prefix(b":").or_else(|| after.strip_prefix(b"=")).is_some_and(|value| {
        [&b"("[..], b"|", b"async", b"function", b"lambda"]
            .iter()
            .any(|start| value.trim_ascii_start().starts_with(start))
    });
    // As a type is in a list of imports that is wrapped.
    let is_listed_alone = line.is_empty() && after.starts_with(b",") && content[word.start].is_ascii_uppercase();
    let is_assigned_at_top = line.is_empty() && after.starts_with(b"=") && is_at_top_level(content, word.start);
    let takes_parameters = matches!(content[word.end..], [b'(', ..] | [b'<', b'A'..=b'Z' | b'a'..=b'z' | b'\'', ..]);
    is_certain(content, word.clone())
        || is_listed(last_word(line), NAMING_WORDS)
        || (is_listed(last_word(line), BINDING_WORDS) && is_at_top_level(content, word.start))
        || IMPORTING_WORDS.iter().any(|importing| line.starts_with(importing))
        || (takes_parameters && !is_member && !is_in_string(content, word.start))
        || is_given_a_function
        || is_listed_alone
        || is_assigned_at_top
}

/// Whether the word at `word` is defined there: as a function, a type, a method, a constant or a field.
pub fn is_definition(content: &[u8], word: Range<usize>) -> bool {
    let line = line_before(content, word.start).trim_ascii();
    let after = line_after(content, word.end).trim_ascii_end();
    let rest = after.trim_ascii_start();
    // As in `import { type Order } from`.
    if line.starts_with(b"import ") || rest.starts_with(b",") || rest.starts_with(b"}") {
        return false;
    }
    if is_certain(content, word.clone()) {
        return true;
    }
    let is_top = is_at_top_level(content, word.start);
    if is_listed(last_word(line), BINDING_WORDS) && is_top {
        return true;
    }
    let mut modifiers = line.split(|byte| *byte == b' ');
    if !line.is_empty() && !modifiers.all(|word| str::from_utf8(word).is_ok_and(|word| is_listed(word, MODIFIERS))) {
        return false;
    }
    let is_constant = content[word.start].is_ascii_uppercase() && !rest.ends_with(b",");
    let is_given_a_value = (rest.starts_with(b"=") && !rest.starts_with(b"==")) || rest.starts_with(b": ");
    let count = |bracket: u8| after.iter().filter(|byte| **byte == bracket).count();
    let is_method = matches!(after, [b'(' | b'<', .., b'{']) && count(b'(') == count(b')');
    // Go's fields are indented by tabs, and have only a type after their name.
    let is_go_field = content[..word.start].ends_with(b"\n\t")
        && after.starts_with(b" ")
        && rest.first().is_some_and(|byte| byte.is_ascii_alphabetic() || b"*[".contains(byte));
    let is_field = after.starts_with(b"?:") || is_go_field || (!line.is_empty() && is_given_a_value);
    is_method || is_field || (is_given_a_value && (is_top || is_constant))
}
