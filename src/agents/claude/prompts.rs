//! Tells what the person typed from what Claude Code adds to a prompt.

use std::borrow::Cow;

use crate::transcript::echo::without_tag;

/// Wrap text that Claude Code puts within a prompt or a result.
const REMINDER_TAGS: [&str; 3] = ["system-reminder", "ide_opened_file", "ide_selection"];
/// Start a message that has the user's role, but not the user's words.
const INJECTED: [&str; 12] = [
    "<local-command-",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "<ide_",
    "<system-reminder>",
    "[Request interrupted by user",
    "<user-prompt-submit-hook>",
    "<session-start-hook>",
    "<teammate-message",
    "Caveat: The messages below",
    "This session is being continued from",
];

/// The person's own words in a message with the user's role.
pub fn typed_words(message: &str) -> Option<String> {
    let stripped = if message.contains('<') { Cow::Owned(without_reminders(message)) } else { Cow::Borrowed(message) };
    let text = stripped.trim_start();
    if text.starts_with("<command-") {
        // A slash command says something only through its arguments.
        let arguments = within_tag(text, "command-args").filter(|arguments| !arguments.is_empty())?;
        return Some(format!("{} {arguments}", within_tag(text, "command-name").unwrap_or_default()));
    }
    if text.starts_with("<bash-input>") {
        return Some(format!("! {}", within_tag(text, "bash-input")?));
    }
    let is_injected = INJECTED.iter().any(|start| text.starts_with(start));
    (!is_injected).then(|| text.to_owned())
}

pub fn without_reminders(text: &str) -> String {
    let mut text = text.to_owned();
    for tag in REMINDER_TAGS {
        text = without_tag(&text, tag).into_owned();
    }
    text
}

fn within_tag<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    let (inside, _) = rest.split_once(&format!("</{tag}>"))?;
    Some(inside.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_persons_words_are_kept() {
        let command = "<command-name>/review</command-name><command-args>the cart</command-args>";
        assert_eq!(typed_words(command).as_deref(), Some("/review the cart"));
        assert_eq!(typed_words("<command-name>/clear</command-name><command-args></command-args>"), None);
        assert_eq!(typed_words("<system-reminder>Be brief</system-reminder> Fix it").as_deref(), Some("Fix it"));
        assert_eq!(typed_words("<bash-stdout>ok</bash-stdout>"), None);
    }
}
