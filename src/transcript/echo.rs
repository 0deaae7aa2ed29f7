//! Recognises `brain`'s own output in a transcript, so that it is not indexed again.

use std::borrow::Cow;

use super::Call;
use crate::document::NO_STEPS;
use crate::document::outline::marker_length;

/// Wraps what hooks inject.
pub const TAG: &str = "project-brain";

/// Starts the prompt with which an agent is asked to read a session.
pub const READING_MARK: &str = "[brain review]";

/// The commands that print what `brain` has stored.
const REPORTS: [&str; 15] = [
    "review",
    "load",
    "search",
    "show",
    "why",
    "recall",
    "similar",
    "context",
    "episodes",
    "sessions",
    "decisions",
    "learnings",
    "errors",
    "daily",
    "redact",
];

/// How agents start the names of the tools of `brain`'s MCP server.
const TOOL_PREFIXES: [&str; 5] = ["mcp__brain", "mcp_brain_", "mcp__plugin_brain_", "brain_", "brain-"];
/// Ends the heading of a briefing.
const BRIEFING_MARK: &str = " — Project Brain";
/// Start those lines of a briefing that are neither headings nor items.
const BRIEFING_LINES: [&str; 4] = ["Last updated: ", "Sessions: ", "Left out to fit", NO_STEPS];
/// The line that opens each search hit: `▸ type · date · place`.
pub const HIT_MARK: &str = "▸ ";

/// Whether the call's result is `brain`'s own output.
pub fn is_own_call(call: &Call) -> bool {
    if TOOL_PREFIXES.iter().any(|prefix| call.name.starts_with(prefix)) {
        return true;
    }
    call.input.contains("brain") && call.input.split(['|', ';', '&', '\n', '(', '"']).any(is_report)
}

/// Whether the call reads another session through `brain`'s MCP server.
pub fn reads_a_session(call: &Call) -> bool {
    call.name.ends_with("read_session") && is_own_call(call)
}

/// Whether the prompt is one with which `brain review --with` had an agent read a session.
pub fn asks_for_reading(prompt: &str) -> bool {
    prompt.trim_start().starts_with(READING_MARK)
}

fn is_report(command: &str) -> bool {
    // Variables may be set before the program.
    let mut words = command.split_whitespace().skip_while(|word| word.contains('='));
    let runs_brain = words.next().is_some_and(|program| program.rsplit('/').next() == Some("brain"));
    runs_brain && words.any(|word| REPORTS.contains(&word))
}

fn mentions(text: &str, needle: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some()
}

/// `text` without any `<tag>…</tag>`.
pub fn without_tag<'a>(text: &'a str, tag: &str) -> Cow<'a, str> {
    if !mentions(text, tag) {
        return text.into();
    }
    without_spans(text, &format!("<{tag}>"), &format!("</{tag}>"))
}

fn without_spans<'a>(text: &'a str, opening: &str, closing: &str) -> Cow<'a, str> {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once(opening)
        && let Some((_, after)) = inside.split_once(closing)
    {
        kept.push_str(before);
        rest = after;
    }
    if rest.len() == text.len() { text.into() } else { (kept + rest).into() }
}

/// `text` without injected context, and without a briefing or search results that were pasted into it.
///
/// Each of those is known by its first line, and goes on for as long as the lines look like its own.
pub fn without_own_output(text: &str) -> Cow<'_, str> {
    if ![TAG, BRIEFING_MARK, HIT_MARK].iter().any(|mark| mentions(text, mark)) {
        return text.into();
    }
    let text = without_tag(text, TAG);
    // Gemini CLI and Qwen Code escape what a hook adds to a tool's result.
    let text = without_spans(&text, &format!("&lt;{TAG}&gt;"), &format!("&lt;/{TAG}&gt;"));
    let mut kept = String::new();
    let mut in_briefing = false;
    let mut in_hit = false;
    let mut previous = "";
    for line in text.split_inclusive('\n') {
        let opens_briefing = line.contains("# ") && line.trim_end().ends_with(BRIEFING_MARK);
        let opens_hit = line.starts_with(HIT_MARK) && line.contains(" · ");
        in_briefing = opens_briefing || (in_briefing && continues_briefing(line, previous));
        in_hit = opens_hit || (in_hit && line.starts_with("  "));
        if !in_briefing && !in_hit {
            kept.push_str(line);
        }
        previous = line;
    }
    kept.into()
}

fn continues_briefing(line: &str, previous: &str) -> bool {
    line.starts_with(['#', '-', ' ', '\n', '\r'])
        || marker_length(line).is_some()
        || BRIEFING_LINES.iter().any(|start| line.starts_with(start))
        || previous.starts_with("## ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_command_that_runs_a_report_is_an_own_call() {
        let is_own = |input: &str| is_own_call(&Call { input: input.to_owned(), ..Call::default() });
        assert!(is_own("cd shop && NO_COLOR=1 ./bin/brain --json search cart"));
        assert!(!is_own("brain save -m Done"));
        assert!(!is_own("grep brain search.rs"));
    }

    #[test]
    fn a_pasted_briefing_and_pasted_hits_go_and_the_words_around_them_stay() {
        let pasted = "See:\n# Shop — Project Brain\n- Use cents\nAnd:\n▸ gotcha · today\n  Safari\nWhy?";
        assert_eq!(without_own_output(pasted), "See:\nAnd:\nWhy?");
    }

    #[test]
    fn a_hooks_text_goes_also_where_the_agent_escaped_its_tag() {
        let result = format!("exit 1 &lt;{TAG}&gt;Use cents&lt;/{TAG}&gt;&lt;b&gt;");
        assert_eq!(without_own_output(&result), "exit 1 &lt;b&gt;");
    }
}
