//! Whether a program, a subcommand or a flag is the project's own, and is defined where it stands.

use std::ops::Range;

use memchr::memmem;

use super::declarations::{CONTEXT, is_in_string, line_after, line_before};
use super::kinds::Role;

/// On a line that defines a flag, in lower case.
const DEFINING_A_FLAG: [&str; 5] = ["flag", "option", "add_argument", "long", ".on("];
/// Near a key that defines a flag, in lower case. A bare "option" is in too many other names.
const NEAR_A_FLAG: [&str; 7] = ["flag", "option(", "options(", "options:", "long(", "long =", "add_argument"];
/// In a call that takes a flag's name without its dashes, in lower case.
const TAKING_A_BARE_FLAG: [&str; 5] = ["flag{", "flag.", "flags().", ".long(", ".option("];
/// On a line that defines a subcommand, in lower case.
const DEFINING_A_COMMAND: [&str; 5] = ["command(", "command::new(", "add_parser(", "use:", "name:"];
/// On a line that passes a flag to a program, in lower case.
const PASSING_A_FLAG: [&str; 7] = ["append(", "push(", "extend(", ".arg(\"", ".args(", "exec.command", "subprocess."];
/// In a file whose fields or parameters become flags.
const DERIVING_FLAGS: [&str; 12] =
    ["clap", "[arg", "structopt", "argh", "typer", "cyclopts", "tyro", "fire", "kong", "help:\"", "@Option", "@Flag"];
/// A file's imports are within so many bytes of its start.
const IMPORTS: usize = 2000;
/// What lies directly in one of these is a program.
const PROGRAM_FOLDERS: [&str; 3] = ["cmd", "bin", "exe"];

fn has_any(text: &[u8], parts: &[&str]) -> bool {
    parts.iter().any(|part| memmem::find(text, part.as_bytes()).is_some())
}

fn has_any_in_any_case(text: &[u8], parts: &[&str]) -> bool {
    has_any(&text.to_ascii_lowercase(), parts)
}

fn nearby<'a>(content: &'a [u8], word: &Range<usize>) -> &'a [u8] {
    &content[word.start.saturating_sub(CONTEXT)..content.len().min(word.end + CONTEXT)]
}

fn previous_line(content: &[u8], at: usize) -> &[u8] {
    line_before(content, (at - line_before(content, at).len()).saturating_sub(1))
}

fn is_whole_string(content: &[u8], word: &Range<usize>) -> bool {
    matches!(content[..word.start], [.., b'"' | b'\'']) && matches!(content[word.end..], [b'"' | b'\'', ..])
}

/// The line up to and with the bracket that is still open at `at`, such as `&cli.StringFlag{`.
fn opening_of_call(content: &[u8], at: usize) -> &[u8] {
    let mut closed = 0;
    for position in (at.saturating_sub(CONTEXT)..at).rev() {
        match content[position] {
            b')' | b'}' | b']' => closed += 1,
            b'(' | b'{' | b'[' if closed == 0 => return line_before(content, position + 1),
            b'(' | b'{' | b'[' => closed -= 1,
            _ => {}
        }
    }
    &[]
}

fn derives_from_names(content: &[u8], word: &Range<usize>) -> bool {
    has_any(nearby(content, word), &DERIVING_FLAGS) || has_any(&content[..content.len().min(IMPORTS)], &DERIVING_FLAGS)
}

/// Whether the word is in a test, or on a line that starts another program.
fn is_passed_on(role: &Role, content: &[u8], word: &Range<usize>) -> bool {
    role.is_test || has_any_in_any_case(line_before(content, word.start), &PASSING_A_FLAG)
}

/// Whether the file or folder at `path` is a program by its place, as `cmd/shop` is.
pub fn is_program(path: &str) -> bool {
    path.rsplit('/').nth(1).is_some_and(|folder| PROGRAM_FOLDERS.contains(&folder))
}

/// Whether the word at `word` is a flag of the project's own, rather than one that it passes to another program.
pub fn is_flag(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    let earlier = &content[..word.start];
    let is_shell_case = earlier.ends_with(b"--") && matches!(content.get(word.end), Some(b')' | b'|'));
    // Some libraries take a flag's name without its dashes.
    let is_bare = earlier.ends_with(b"\"") && content[word].contains(&b'-');
    is_shell_case || (!role.calls_programs && (earlier.ends_with(b"--") || is_bare))
}

/// Whether the flag whose name, in any spelling, is at `word` is defined there: as a string in a call that makes
/// flags, or as a field or parameter that clap or typer makes one of.
pub fn is_certain_flag(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    if role.is_test || content[word.clone()].iter().any(u8::is_ascii_uppercase) {
        return false;
    }
    let is_on_defining_line = || has_any_in_any_case(line_before(content, word.start), &DEFINING_A_FLAG);
    let is_defined = if content[..word.start].ends_with(b"--") {
        is_on_defining_line()
            || has_any_in_any_case(opening_of_call(content, word.start), &["option(", "add_argument("])
    } else if is_whole_string(content, &word) {
        let is_hyphenated = content[word.clone()].contains(&b'-');
        !role.calls_programs
            && ((is_hyphenated && is_on_defining_line())
                || has_any_in_any_case(opening_of_call(content, word.start), &TAKING_A_BARE_FLAG))
    } else {
        content[word.end..].starts_with(b":")
            && (has_any(line_after(content, word.end), &["typer.Option("])
                || has_any(previous_line(content, word.start), &["(long)]", "(long,", " long)]", " long,"]))
    };
    is_defined && is_possible_flag(role, content, word)
}

/// Whether the word at `word`, which is a flag's name in any spelling, may define that flag.
pub fn is_possible_flag(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    if role.is_test || content[word.end..].starts_with(b"-") {
        return false;
    }
    if content[..word.start].ends_with(b"--") {
        return is_flag(role, content, word.clone())
            && !is_passed_on(role, content, &word)
            && !is_in_message_or_command(content, &word);
    }
    let has_parts = content[word.clone()].iter().skip(1).any(|byte| b"-_".contains(byte) || byte.is_ascii_uppercase());
    let may_be_defined = if has_parts {
        content[word.clone()].contains(&b'-') || is_in_string(content, word.start) || derives_from_names(content, &word)
    } else {
        // A word such as "path" is all over the code, so it must be a key or a field near what makes flags.
        let is_field = || !is_whole_string(content, &word) && derives_from_names(content, &word);
        is_key_or_field(content, &word) && (has_any_in_any_case(nearby(content, &word), &NEAR_A_FLAG) || is_field())
    };
    may_be_defined && !is_passed_on(role, content, &word)
}

fn is_key_or_field(content: &[u8], word: &Range<usize>) -> bool {
    let is_exported_field = || {
        content[word.start].is_ascii_uppercase()
            && content[word.end..].starts_with(b" ")
            && line_before(content, word.start).trim_ascii().is_empty()
    };
    let is_named = matches!(content[word.end..], [b':' | b'=' | b';', ..] | [b' ', b'=', ..]) || is_exported_field();
    is_whole_string(content, word) || (is_named && !is_in_string(content, word.start))
}

/// True of `"Try --watch"` and `["tsc", "--watch"]`, and not of `"-w, --watch"` or a usage line's `[--watch]`.
fn is_in_message_or_command(content: &[u8], word: &Range<usize>) -> bool {
    let line = line_before(content, word.start);
    let Some(quote) = line.iter().position(|byte| b"\"'".contains(byte)) else { return false };
    let starts_with_a_word = line.get(quote + 1).is_some_and(u8::is_ascii_alphabetic);
    let is_list = matches!(line[..quote], [.., b'[' | b'{']);
    let is_own_string = matches!(line, [.., b'"' | b'\'' | b'[' | b'|', b'-', b'-']);
    starts_with_a_word
        && (is_list || !is_own_string)
        && is_in_string(content, word.start)
        && !has_any_in_any_case(&line[..quote], &DEFINING_A_FLAG)
}

/// Whether the subcommand whose name, in any spelling, is at `word` is defined there: by a string, by a decorated
/// function or by a variant of clap's.
pub fn is_certain_subcommand(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    let line = line_before(content, word.start).trim_ascii();
    let is_defined = if matches!(line, [.., b'"' | b'\'']) {
        // `Command::new` starts a program too, unless it is clap's.
        let starts_a_program = line.ends_with(b"Command::new(\"") && !derives_from_names(content, &word);
        has_any_in_any_case(line, &DEFINING_A_COMMAND) && !role.calls_programs && !starts_a_program
    } else if line.ends_with(b"def") {
        has_any(previous_line(content, word.start), &[".command()"])
    } else {
        line.is_empty() && content[word.start].is_ascii_uppercase() && derives_from_names(content, &word)
    };
    is_defined && is_possible_subcommand(role, content, word)
}

/// Whether the word at `word`, which is a subcommand's name in any spelling, may define it. A route does not.
pub fn is_possible_subcommand(role: &Role, content: &[u8], word: Range<usize>) -> bool {
    if is_passed_on(role, content, &word) || content[..word.start].ends_with(b"/") {
        return false;
    }
    content[word.clone()].contains(&b'-')
        || has_any_in_any_case(nearby(content, &word), &["command"])
        || derives_from_names(content, &word)
}
