//! Recognises `brain`'s own output in a transcript, so that it is not indexed again.

use std::borrow::Cow;

use super::Call;

/// Wraps what hooks inject.
pub const TAG: &str = "project-brain";

const REPORTS: [&str; 14] = [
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

pub fn is_own_call(call: &Call) -> bool {
    let runs_it = || {
        let commands = call
            .input
            .split(['|', ';', '&', '\n', '(', '"'])
            .map(|command| command.split_whitespace().skip_while(|word| word.contains('=')));
        commands.into_iter().any(|mut words| {
            words.next().is_some_and(|program| program.rsplit('/').next() == Some("brain"))
                && words.any(|word| REPORTS.contains(&word))
        })
    };
    call.name.starts_with("mcp__brain")
        || call.name.starts_with("mcp_brain_")
        || (call.input.contains("brain") && runs_it())
}

/// `text` without any `<tag>…</tag>`.
pub fn without_tag<'a>(text: &'a str, tag: &str) -> Cow<'a, str> {
    if memchr::memmem::find(text.as_bytes(), tag.as_bytes()).is_none() {
        return text.into();
    }
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, (_, after))) =
        rest.split_once(&open).and_then(|(before, inside)| Some((before, inside.split_once(&close)?)))
    {
        kept.push_str(before);
        rest = after;
    }
    if rest.len() == text.len() { text.into() } else { (kept + rest).into() }
}

/// The line that opens each search hit: `▸ type · date · place`.
pub const HIT_MARK: &str = "▸ ";

/// `text` without injected context, and without a briefing or search results that were pasted into it.
pub fn without_own_output(text: &str) -> Cow<'_, str> {
    let mentions = |needle: &str| memchr::memmem::find(text.as_bytes(), needle.as_bytes()).is_some();
    if !mentions(TAG) && !mentions(" — Project Brain") && !mentions(HIT_MARK) {
        return text.into();
    }
    let text = without_tag(text, TAG);
    let (mut in_briefing, mut in_hit, mut previous) = (false, false, "");
    let kept = text.split_inclusive('\n').filter(|line| {
        let is_item =
            line.starts_with(['#', '-', ' ', '\n', '\r']) || crate::document::outline::marker_length(line).is_some();
        let is_fixed = ["Last updated: ", "Sessions: ", "Left out to fit", crate::document::fact::NO_STEPS]
            .iter()
            .any(|start| line.starts_with(start));
        in_briefing = (line.contains("# ") && line.trim_end().ends_with(" — Project Brain"))
            || (in_briefing && (is_item || is_fixed || previous.starts_with("## ")));
        in_hit = (line.starts_with(HIT_MARK) && line.contains(" · ")) || (in_hit && line.starts_with("  "));
        previous = line;
        !in_briefing && !in_hit
    });
    kept.collect::<String>().into()
}
