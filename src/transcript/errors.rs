//! Finds the line that names the error in what a failed call printed, and tells one error from another.

use crate::text::{excerpt, lines_at};

/// In bytes. It is enough to recognise the error, and the agent's own file has the rest.
const KEPT_OF_FAILURE: usize = 600;
/// Of that, the start of the output gets this much when the error comes later.
const KEPT_OF_OPENING: usize = 150;
const LONGEST_ERROR_LINE: usize = 200;
/// Of a line that is longer, such as minified code, only the start is judged.
const JUDGED_OF_LINE: usize = 400;
/// The start of a line tells errors apart, and its end is mostly detail.
const WORDS_IN_SIGNATURE: usize = 16;

/// Start the lines that an agent puts around what a command printed.
const WRAPPERS: [&str; 8] =
    ["Command:", "Directory:", "Wall time", "Error: (none)", "Signal:", "Background PIDs", "Process Group", "(empty)"];
/// Start the lines that a runtime or a script runner puts around an error.
const FRAME_STARTS: [&str; 12] =
    ["exit code", "exit status", "traceback", "output:", "> ", "$ ", "hint:", "at ", "raise ", "throw ", "✔", "✓"];
/// Mark a line that reports something other than a failure, whatever words it uses.
const CALM_WORDS: [&str; 10] =
    ["warning:", "warn ", "info:", "=info", "[info]", " 0 errors", " 0 failed", "no errors", "... ok", "deprecat"];
/// Mark a line that says that a step failed, and not why.
const VERDICTS: [&str; 9] = [
    "failed to push some refs",
    "could not compile",
    "exit code",
    "exit status",
    "exited with",
    "*** [",
    "test failed, to rerun",
    "complete log of this run",
    "aborting due to",
];
/// How compilers, runtimes and shells label or word a cause.
const DIAGNOSES: [&str; 16] = [
    "error:",
    "error[",
    "error ts",
    "error cs",
    "exception:",
    "fatal:",
    "panic:",
    "panicked at",
    "conflict (",
    "not found",
    "no such ",
    "denied",
    "refused",
    "no module named",
    "is not recognized",
    "already in use",
];
const CROSSES: [char; 5] = ['×', '✗', '✖', '✘', '❌'];
const ERROR_WORDS: [&str; 8] = ["error", "err!", "fail", "fatal", "cannot", "can't", "unable", "exception"];

/// How much a line says about what went wrong, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Telling {
    /// A banner, an echoed command or a frame of a stack.
    Frame,
    Plain,
    /// It says that something failed.
    Verdict,
    /// It names the cause.
    Diagnosis,
}

struct Line {
    /// Where it starts in the output.
    offset: usize,
    /// Without colours.
    text: String,
    telling: Telling,
}

/// The line that says what went wrong.
pub fn error_line(output: &str) -> String {
    most_telling(output).map_or("(no output)".to_owned(), |line| excerpt(&line.text, LONGEST_ERROR_LINE))
}

/// Whether `output` says that something failed, for a reader who is not told the exit status.
pub fn reports_failure(output: &str) -> bool {
    most_telling(output).is_some_and(|line| line.telling >= Telling::Verdict)
}

/// The lines that say what failed or why, without colours.
pub fn telling_lines(output: &str) -> impl Iterator<Item = String> {
    let lines = output.lines().map(|raw| without_decoration(&raw[..raw.floor_char_boundary(JUDGED_OF_LINE)]));
    lines.filter(|line| telling_of(line) >= Telling::Verdict)
}

/// Cuts a failed call's output to what is archived: its start, and the line that names the error wherever that stands.
pub fn shorten(output: &mut String) {
    if output.len() <= KEPT_OF_FAILURE {
        return;
    }
    let late_error = most_telling(output).filter(|line| line.offset > KEPT_OF_FAILURE - LONGEST_ERROR_LINE);
    if let Some(line) = late_error {
        output.replace_range(output.floor_char_boundary(KEPT_OF_OPENING)..line.offset, "…\n");
    }
    output.truncate(output.floor_char_boundary(KEPT_OF_FAILURE));
}

/// The first of the lines that tell the most.
fn most_telling(output: &str) -> Option<Line> {
    let mut best: Option<Line> = None;
    for (offset, raw) in lines_at(output, 0..output.len()) {
        let text = without_decoration(&raw[..raw.floor_char_boundary(JUDGED_OF_LINE)]);
        if !text.contains(char::is_alphabetic) || WRAPPERS.iter().any(|start| text.starts_with(start)) {
            continue;
        }
        let telling = telling_of(&text);
        if best.as_ref().is_none_or(|best| telling > best.telling) {
            best = Some(Line { offset, text, telling });
        }
        if telling == Telling::Diagnosis {
            break;
        }
    }
    best
}

fn without_decoration(line: &str) -> String {
    let plain = anstream::adapter::strip_str(line).to_string();
    let is_spinner = |character: char| ('\u{2800}'..='\u{28ff}').contains(&character);
    let inside = plain
        .trim()
        .trim_start_matches(is_spinner)
        .trim_start_matches("<tool_use_error>")
        .trim_end_matches("</tool_use_error>");
    inside.strip_prefix("Output: ").unwrap_or(inside).to_owned()
}

fn telling_of(line: &str) -> Telling {
    let line = format!(" {}", line.to_lowercase());
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| line.contains(phrase));
    let is_only_label = line.ends_with(" error:") && line.split_whitespace().count() <= 2;
    if FRAME_STARTS.iter().any(|start| line[1..].starts_with(start)) || is_only_label || has_any(&CALM_WORDS) {
        Telling::Frame
    } else if has_any(&VERDICTS) {
        Telling::Verdict
    } else if has_any(&DIAGNOSES) || line[1..].starts_with(CROSSES) || starts_with_position(&line) {
        Telling::Diagnosis
    } else if line.split_whitespace().any(is_error_word) || line.contains("timed out") {
        Telling::Verdict
    } else if is_banner(&line) {
        Telling::Frame
    } else {
        Telling::Plain
    }
}

/// A file such as `errors.ts` is none.
fn is_error_word(word: &str) -> bool {
    let word = word.trim_matches(|character: char| !character.is_alphanumeric() && character != '!');
    !word.contains(['/', '.', '_']) && ERROR_WORDS.iter().any(|start| word.starts_with(start))
}

/// As in `src/tax.go:12:5: undefined: rate`. A search puts no space after the line's number.
fn starts_with_position(line: &str) -> bool {
    let Some((position, _message)) = line.trim_start().split_once(": ") else { return false };
    let Some((file, numbers)) = position.split_once(':') else { return false };
    file.contains('.') && !file.contains(' ') && numbers.split(':').all(|number| number.parse::<u32>().is_ok())
}

/// A line in a box or a rule, or one that gives a tool's version or says how long a step took.
fn is_banner(line: &str) -> bool {
    let is_box_drawing = |character: char| ('\u{2500}'..='\u{257f}').contains(&character);
    let is_version = |word: &str| {
        let parts: Vec<&str> = word.trim_start_matches('v').split('.').collect();
        parts.len() == 3 && parts.iter().all(|part| part.parse::<u32>().is_ok())
    };
    let starts_with_duration = |rest: &str| {
        let unit = rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
        unit.len() < rest.len() && ["ms", "µs", "s"].iter().any(|own| unit.trim_start().starts_with(own))
    };
    line.split(" in ").skip(1).any(starts_with_duration)
        || line.contains(is_box_drawing)
        || line.contains("====")
        || line.split_whitespace().any(is_version)
}

/// An error line without what differs from one occurrence to the next: paths and numbers.
pub fn signature(line: &str) -> String {
    let mut words: Vec<String> = line.split_whitespace().take(WORDS_IN_SIGNATURE).map(generalised).collect();
    words.dedup();
    words.join(" ")
}

fn generalised(word: &str) -> String {
    // As Rust's `error[E0308]` and TypeScript's `TS2322`.
    let is_error_code = word.contains("[E") || word.starts_with("TS");
    if word.contains(['/', '\\']) {
        "<path>".to_owned()
    } else if word.bytes().any(|byte| byte.is_ascii_digit()) && !is_error_code {
        "<n>".to_owned()
    } else {
        word.to_lowercase()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_error_in_two_places_has_one_signature() {
        let of = |output: &str| signature(&error_line(output));
        assert_eq!(
            of("Exit code 1\nerror: cannot open /tmp/a.db after 3 tries"),
            of("error: cannot open ./b.db after 12 tries")
        );
        assert_ne!(of("error[E0308]: mismatch"), of("error[E0277]: mismatch"));
    }

    #[test]
    fn the_cause_goes_before_banners_verdicts_and_names_that_only_sound_like_errors() {
        for (before, cause) in [
            ("╭────╮\n│ hookrunner v2.1.0 │\n╰────╯\nChecked 4 files in 23ms.", "2 files need formatting"),
            ("yarn run v1.22.4\n$ lint --fail-fast", "Unused dependencies (1)"),
            ("error: failed to push some refs\n> typecheck", "tax.ts(7,1): error TS7005: no type"),
            ("Compiling src/errors.rs\nwarning: unused error: x", "error[E0308]: mismatched types"),
            ("Traceback (most recent call last):\n  raise KeyError(name)", "KeyError: 'rate'"),
            ("--- FAIL: TestTax (0.00s)", "tax_test.go:76: expected 3, got 4"),
            ("src/a.rs:3:let total = 1;", "2 checks failed"),
        ] {
            assert_eq!(error_line(&format!("{before}\n\x1b[31m{cause}\x1b[0m\nDone in 2s")), cause);
        }
    }

    #[test]
    fn a_late_error_survives_the_cut_and_a_second_cut_changes_nothing() {
        let mut output = format!("{}fatal: no such ref\n{}", "étape ok\n".repeat(500), "bye\n".repeat(500));
        shorten(&mut output);
        assert!(output.starts_with("étape ok") && output.len() <= KEPT_OF_FAILURE);
        assert_eq!(error_line(&output), "fatal: no such ref");
        let once = output.clone();
        shorten(&mut output);
        assert_eq!(output, once);
    }
}
