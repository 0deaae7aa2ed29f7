//! The prompts. Callers check [`Ui::interactive`] first: inquire opens the terminal even when stdin is a pipe.

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;

use inquire::list_option::ListOption;
use inquire::{Confirm, CustomUserError, InquireError, MultiSelect, Select, Text};

use super::ui::Ui;
use crate::error::{Error, IoContext, Result};
use crate::privacy::secrets;
use crate::project::Project;
use crate::text::{self, excerpt, printable};

/// Enough for the longest menu, that of a record's fields, to show without scrolling.
const MENU_HEIGHT: usize = 16;
/// A longer line of a list with ticks would wrap in most terminals.
const LONGEST_OPTION: usize = 100;

impl From<InquireError> for Error {
    fn from(error: InquireError) -> Self {
        match error {
            InquireError::OperationCanceled | InquireError::OperationInterrupted => cancelled(),
            error => Error::new(format!("Cannot ask: {error}")).hint("Answer with flags and --yes instead."),
        }
    }
}

pub fn cancelled() -> Error {
    Error::declined("Cancelled. Nothing was written.")
}

/// `text` on one line, without secrets or control characters.
fn shown(text: &str) -> String {
    printable(&secrets::redact(text)).replace('\n', " ")
}

/// A menu with the cursor at `start`. Returns the index of the option that was picked.
pub fn select(ui: &mut Ui, message: &str, options: &[impl AsRef<str>], start: usize) -> Result<usize> {
    ui.flush();
    let options = options.iter().map(|option| shown(option.as_ref())).collect();
    let picked = Select::new(&shown(message), options)
        .with_starting_cursor(start)
        .with_page_size(MENU_HEIGHT)
        .with_scorer(&|typed, _, option, _| is_match(typed, option).then_some(0))
        .raw_prompt()?;
    Ok(picked.index)
}

/// A menu of values, each with its label. Returns the value that was picked.
pub fn choose<T: Copy>(ui: &mut Ui, message: &str, options: &[(T, &str)], start: usize) -> Result<T> {
    let labels: Vec<&str> = options.iter().map(|(_value, label)| *label).collect();
    let (value, _label) = options[select(ui, message, &labels, start)?];
    Ok(value)
}

/// A line that starts with a number and a full stop is picked by that number alone, as the rest of it is a quote.
fn is_match(typed: &str, option: &str) -> bool {
    match option.split_once(". ").filter(|(number, _)| number.parse::<usize>().is_ok()) {
        Some((number, _)) => number.starts_with(typed),
        None => starts_a_word(typed, option),
    }
}

/// Typing narrows a menu by the starts of words, so that `n` picks "No" and not "Edit in".
fn starts_a_word(typed: &str, option: &str) -> bool {
    let option = option.to_lowercase();
    option.match_indices(&typed.to_lowercase()).any(|(at, _)| !option[..at].ends_with(char::is_alphanumeric))
}

/// The indexes of the options that stay ticked.
pub fn keep(ui: &mut Ui, message: &str, options: &[String]) -> Result<Vec<usize>> {
    ui.flush();
    let options: Vec<String> = options.iter().map(|option| excerpt(&shown(option), LONGEST_OPTION)).collect();
    let total = options.len();
    let summary = move |kept: &[ListOption<&String>]| format!("{} of {total}", kept.len());
    let kept = MultiSelect::new(message, options)
        .with_all_selected_by_default()
        .without_filtering()
        .with_formatter(&summary)
        .with_help_message("space to untick, enter to go on")
        .raw_prompt()?;
    Ok(kept.into_iter().map(|option| option.index).collect())
}

pub fn confirm(ui: &mut Ui, message: &str, default: bool) -> Result<bool> {
    ui.flush();
    Ok(Confirm::new(&shown(message)).with_default(default).prompt()?)
}

/// Remembers the line after every key, which is the only way to have it when Ctrl-C ends the prompt.
/// It poses as an autocompleter that never suggests anything.
#[derive(Clone, Default)]
struct Witness {
    line: Rc<RefCell<String>>,
}

impl inquire::Autocomplete for Witness {
    fn get_suggestions(&mut self, input: &str) -> Result<Vec<String>, CustomUserError> {
        self.line.replace(input.to_owned());
        Ok(Vec::new())
    }

    fn get_completion(&mut self, _: &str, _: Option<String>) -> Result<Option<String>, CustomUserError> {
        Ok(None)
    }
}

/// Edits `value` on one line. Whatever was typed is in it even when the prompt is cancelled.
pub fn text(ui: &mut Ui, message: &str, help: &str, value: &mut String) -> Result<()> {
    ui.flush();
    let initial = printable(value).replace('\n', " ");
    let witness = Witness { line: Rc::new(RefCell::new(initial.clone())) };
    let prompt = Text::new(message).with_initial_value(&initial).with_help_message(help).with_formatter(&shown);
    let answer = prompt.with_autocomplete(witness.clone()).prompt();
    let typed = answer.as_ref().map_or_else(|_| witness.line.take(), String::clone);
    // A value of several lines keeps them unless it was changed.
    if typed != initial {
        *value = typed.trim().to_owned();
    }
    Ok(answer.map(drop)?)
}

/// Opens `content` in the user's editor and returns what they saved.
pub fn edit(content: &str) -> Result<String> {
    let file = tempfile::Builder::new().prefix("brain-session-").suffix(".yaml").tempfile();
    let path = file.cannot("write to", &std::env::temp_dir())?.into_temp_path();
    std::fs::write(&path, content).cannot("write", &path)?;
    run_editor(&path)?;
    let bytes = std::fs::read(&path).cannot("read", &path)?;
    Ok(text::decode(&bytes)?.text.into_owned())
}

fn run_editor(path: &Path) -> Result<()> {
    let setting = |name: &str| std::env::var(name).ok().filter(|editor| !editor.is_empty());
    let usual = if cfg!(windows) { "notepad" } else { "vi" };
    let editor = setting("VISUAL").or_else(|| setting("EDITOR")).unwrap_or_else(|| usual.into());
    // As git does, let the shell read the setting, which may carry arguments.
    let status = if cfg!(windows) {
        Command::new("cmd").args(["/C", &editor]).arg(path).status()
    } else {
        Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(path).status()
    };
    if !status.is_ok_and(|status| status.success()) {
        return Err(Error::new(format!("The editor `{editor}` failed"))
            .hint("Set EDITOR to an editor that waits until you close the file."));
    }
    Ok(())
}

/// Where there are several brains and none was named, lets the user choose.
pub fn choose_brain(ui: &mut Ui, project: &mut Project) -> Result<()> {
    let brains = if ui.interactive && project.wanted.is_none() { project.brain_candidates()? } else { Vec::new() };
    if brains.len() > 1 {
        let labels: Vec<String> = brains.iter().map(|brain| brain.label()).collect();
        let picked = select(ui, "Which brain?", &labels, 0)?;
        project.want(brains[picked].path.to_string_lossy().into_owned())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typing_matches_only_the_starts_of_words() {
        assert!(starts_a_word("n", "No, cancel") && starts_a_word("CAN", "No, cancel"));
        assert!(!starts_a_word("n", "Edit in $EDITOR"));
        assert!(is_match("1", "1. Retire \"No more than 2\"") && is_match("", "1. Retire"));
        assert!(!is_match("2", "1. Retire \"No more than 2\"") && !is_match("n", "1. Retire \"No more than 2\""));
    }
}
