//! Whether a session bears out what a model says of it.

use serde::Serialize;

use super::denial;
use super::dialogue::{Act, Dialogue};
use super::prose::terms;
use crate::text::normalize::{fold, without_links};

/// In bytes of letters and digits. A shorter quote would be found in any session, unless it is a whole message.
const SHORTEST_QUOTE: usize = 12;

/// Why an item is not proposed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flaw {
    NoQuote,
    NotSaid,
    /// The quote is real, but stands in a message about something else.
    Unrelated,
    Denied,
}

impl Flaw {
    pub fn explanation(self) -> &'static str {
        match self {
            Flaw::NoQuote => "it quotes nothing of the session",
            Flaw::NotSaid => "its quote is too short, or is not in the session",
            Flaw::Unrelated => "its quote is about something else",
            Flaw::Denied => "the session takes that back later",
        }
    }
}

/// A dialogue, made ready for looking up quotes.
pub struct Grounds<'a> {
    dialogue: &'a Dialogue,
    /// For each step, its letters and digits.
    letters: Vec<String>,
}

impl<'a> Grounds<'a> {
    pub fn of(dialogue: &'a Dialogue) -> Self {
        Self { dialogue, letters: dialogue.steps.iter().map(|step| letters_of(&text_of(&step.act))).collect() }
    }

    /// Checks the item `text` by its `quote`. An item in the session's own words needs none.
    pub fn check(&self, text: &str, quote: Option<&str>) -> Result<(), Flaw> {
        let words = quote.unwrap_or(text);
        let places = self.places_of(words);
        let at = *places.first().ok_or(if quote.is_some() { Flaw::NotSaid } else { Flaw::NoQuote })?;
        let said = text_of(&self.dialogue.steps[at].act);
        // Words are told apart by spaces, which not every script has.
        if words.is_ascii() && text.is_ascii() && terms(text).is_disjoint(&terms(&said)) {
            return Err(Flaw::Unrelated);
        }
        // A denial, and the apology after it, may repeat the words, so their last place proves nothing.
        if places.iter().any(|at| denial::is_denied(self.dialogue, *at, words)) { Err(Flaw::Denied) } else { Ok(()) }
    }

    /// The steps that hold `quote`, whatever its case, spacing and punctuation. An ellipsis stands for any text.
    fn places_of(&self, quote: &str) -> Vec<usize> {
        let quote = without_links(quote).replace("...", "…");
        let parts: Vec<String> = quote.split('…').map(letters_of).filter(|part| !part.is_empty()).collect();
        let is_long_enough = parts.iter().any(|part| part.len() >= SHORTEST_QUOTE);
        let holds_it = |said: &String| match &parts[..] {
            [only] if only == said => true,
            _ => is_long_enough && parts.iter().all(|part| said.contains(part)),
        };
        (0..self.letters.len()).filter(|at| holds_it(&self.letters[*at])).collect()
    }
}

fn text_of(act: &Act) -> String {
    match act {
        Act::Prompt(text) => without_links(text),
        Act::Reply(text) | Act::Report(text) => text.clone(),
        Act::Run(run) => {
            let output = anstream::adapter::strip_str(run.failure.as_deref().unwrap_or_default());
            format!("{}\n{output}", run.command)
        }
    }
}

fn letters_of(text: &str) -> String {
    fold(text).chars().filter(|character| character.is_alphanumeric()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_item_needs_words_that_were_said_are_about_it_and_still_stand() {
        let dialogue = Dialogue::of_script(&[
            "user: use pnpm",
            "agent: The cause is the **stale proxy** cache.",
            "user: No, that's wrong. The stale proxy cache is not the cause",
            "agent: Tokens expire after an hour, see [`auth.rs`](src/auth.rs), so refresh them early.",
        ]);
        let grounds = Grounds::of(&dialogue);
        assert_eq!(grounds.check("Install with pnpm", Some("Use pnpm.")), Ok(()));
        assert_eq!(grounds.check("Refresh tokens", Some("tokens expire after an hour ... refresh them")), Ok(()));
        assert_eq!(grounds.check("Tokens expire after an hour, see auth.rs", None), Ok(()));
        assert_eq!(grounds.check("Tokens last a day", None), Err(Flaw::NoQuote));
        assert_eq!(grounds.check("Tokens last a day", Some("tokens expire after a day")), Err(Flaw::NotSaid));
        assert_eq!(grounds.check("Tokens last a day", Some("tokens")), Err(Flaw::NotSaid));
        assert_eq!(grounds.check("Deploy on Fridays", Some("so refresh them early")), Err(Flaw::Unrelated));
        assert_eq!(grounds.check("The proxy cache goes stale", Some("the stale proxy cache")), Err(Flaw::Denied));
    }
}
