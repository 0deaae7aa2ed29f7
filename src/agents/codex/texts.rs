//! Reads what Codex records only as text: requests, patches, and the results of calls.

use serde_json::Value;

use crate::agents::content::text_of;
use crate::agents::sink::Outcome;

/// Start a message that has the user's role, but not the user's words.
const INJECTED: [&str; 10] = [
    "<environment_context>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "<recommended_plugins>",
    "<user_shell_command>",
    "<user_instructions>",
    "<image",
    "</image",
];
/// Start the result of a call that failed without an exit code.
const FAILURES: [&str; 3] = ["apply_patch verification failed", "exec_command failed", "Script failed"];
/// Start the lines of a patch that name a file.
/// A result's header is a few short lines. An `Output:` that comes later is part of the output.
const LONGEST_HEADER: usize = 400;

/// The person's own words: not injected text, nor the context that an IDE puts before them.
pub fn request(message: &str) -> Option<&str> {
    let mut text = message.trim();
    let is_from_ide = text.starts_with("# Context from") || text.starts_with("# Files mentioned");
    if is_from_ide && let Some((_, request)) = text.split_once("## My request for Codex:") {
        text = request.trim();
    }
    let is_injected = INJECTED.iter().any(|start| text.starts_with(start));
    (!is_injected).then_some(text)
}

/// Whether `text` opens with a tag and ends by closing it.
pub fn is_one_element(text: &str) -> bool {
    let name = text.strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    name.is_some_and(|name| text.ends_with(&format!("</{name}>")))
}

/// The working directory, which early versions give only in the text that they inject.
pub fn mentioned_cwd(message: &str) -> Option<&str> {
    let tagged = message.split_once("<cwd>").and_then(|(_, rest)| rest.split('<').next());
    let in_prose = || message.split_once("Current working directory: ").and_then(|(_, rest)| rest.lines().next());
    tagged.filter(|cwd| !cwd.is_empty()).or_else(in_prose)
}

pub struct CallResult {
    pub outcome: Outcome,
    /// Without the header that Codex puts before it.
    pub output: String,
}

impl CallResult {
    /// A result is either JSON with the exit code in its `metadata`, or text whose header may give the code.
    pub fn parse(result: &str) -> Self {
        if let Ok(wrapped) = serde_json::from_str::<Value>(result)
            && wrapped["metadata"].is_object()
        {
            return Self {
                outcome: outcome_of(&wrapped["metadata"]["exit_code"]),
                output: text_of(&wrapped["output"]),
            };
        }
        let (header, body) = match result.split_once("\nOutput:\n") {
            Some((header, body)) if header.len() < LONGEST_HEADER => (header, body),
            _ => (result.lines().next().unwrap_or_default(), result),
        };
        let exit_code = header
            .lines()
            .find_map(|line| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code ")));
        let has_failed =
            exit_code.is_some_and(|code| code.trim() != "0") || FAILURES.iter().any(|start| result.starts_with(start));
        let output = match body.trim() {
            "" => format!("Exit code {}", exit_code.unwrap_or("unknown")),
            _ => body.to_owned(),
        };
        Self { outcome: Outcome::failed_if(has_failed), output }
    }
}

pub fn outcome_of(exit_code: &Value) -> Outcome {
    Outcome::failed_if(exit_code.as_i64().is_some_and(|code| code != 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_found_in_each_form_of_result() {
        for result in ["Exit code: 2\nOutput:\nno rule", r#"{"output": "no rule", "metadata": {"exit_code": 2}}"#] {
            let parsed = CallResult::parse(result);
            assert_eq!(parsed.outcome, Outcome::Failed);
            assert_eq!(parsed.output, "no rule");
        }
        assert_eq!(CallResult::parse("Exit code: 0\nOutput:\nExit code: 2").outcome, Outcome::Succeeded);
    }
}
