//! Whether a word is declared where it stands, or merely used.

use std::ops::Range;

use super::{extension, is_in_identifier};
use crate::evidence::names::is_listed;

const DECLARING_WORDS: &str = "class struct enum trait interface type def defp fn func function fun module defmodule \
    object record protocol namespace model actor";
const NAMING_WORDS: &str = "mod as typealias";
/// Inside a function these make a local variable, which is no one's function or type.
const BINDING_WORDS: &str = "const let var val static";
const IMPORTING_WORDS: [&[u8]; 5] = [b"import ", b"from ", b"export ", b"use ", b"pub use "];
/// Files that call programs, rather than being one.
const CALLERS: &str = "yml yaml json toml sh bash zsh ps1 mk nix";
/// No more than this many bytes before a word are looked at, however long its line is.
const CONTEXT: usize = 200;

/// The line up to `at`.
fn line_before(content: &[u8], at: usize) -> &[u8] {
    let earlier = &content[at.saturating_sub(CONTEXT)..at];
    &earlier[memchr::memrchr(b'\n', earlier).map_or(0, |line_break| line_break + 1)..]
}

fn is_at_top_level(content: &[u8], at: usize) -> bool {
    !line_before(content, at).first().is_some_and(u8::is_ascii_whitespace)
}

fn last_word(text: &[u8]) -> &str {
    let length = text.iter().rev().take_while(|byte| is_in_identifier(**byte)).count();
    str::from_utf8(&text[text.len() - length..]).unwrap_or_default()
}

/// Whether a keyword declares the word at `at` as a function or a type.
pub fn is_certain(content: &[u8], at: usize) -> bool {
    let line = line_before(content, at).trim_ascii();
    let is_go_method = line.starts_with(b"func (") && memchr::memchr(b')', line) == Some(line.len() - 1);
    is_go_method || line.ends_with(b"def self.") || is_listed(last_word(line), DECLARING_WORDS)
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
    is_certain(content, word.start)
        || is_listed(last_word(line), NAMING_WORDS)
        || (is_listed(last_word(line), BINDING_WORDS) && is_at_top_level(content, word.start))
        || IMPORTING_WORDS.iter().any(|importing| line.starts_with(importing))
        || (matches!(content.get(word.end), Some(b'(' | b'<')) && !is_member)
        || is_given_a_function
        || is_listed_alone
        || is_assigned_at_top
}

/// Whether the word at `word` is a flag of the project's own, rather than one that it passes to another program.
pub fn is_flag(path: &str, content: &[u8], word: Range<usize>) -> bool {
    let earlier = &content[..word.start];
    let is_shell_case = earlier.ends_with(b"--") && matches!(content.get(word.end), Some(b')' | b'|'));
    let calls_programs = extension(path).is_empty() || is_listed(extension(path), CALLERS);
    // Some libraries take a flag's name without its dashes.
    let is_bare = earlier.ends_with(b"\"") && content[word].contains(&b'-');
    is_shell_case || (!calls_programs && (earlier.ends_with(b"--") || is_bare))
}
