//! The prompts. Callers check [`Ui::interactive`] first: inquire opens the terminal even when stdin is a pipe.

use std::cell::RefCell;
use std::process::Command;
use std::rc::Rc;

use inquire::{Confirm, CustomUserError, InquireError, MultiSelect, Select, Text};

use super::ui::Ui;
use crate::error::{Error, IoContext, Result};
use crate::privacy::secrets;
use crate::project::Project;
use crate::text::{self, excerpt, printable};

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

fn shown(text: &str) -> String {
    printable(&secrets::redact(text)).replace('\n', " ")
}

pub fn select(ui: &mut Ui, message: &str, options: &[impl AsRef<str>], start: usize) -> Result<usize> {
    ui.flush();
    let options = options.iter().map(|option| shown(option.as_ref())).collect();
    let message = shown(message);
    let prompt = Select::new(&message, options).with_starting_cursor(start).with_page_size(16);
    Ok(prompt.with_scorer(&|typed, _, option, _| starts_a_word(typed, option).then_some(0)).raw_prompt()?.index)
}

/// Typing narrows a menu by the starts of words, so that `n` picks "No" and not "Edit in".
fn starts_a_word(typed: &str, option: &str) -> bool {
    let (typed, option) = (typed.to_lowercase(), option.to_lowercase());
    option.match_indices(&typed).any(|(at, _)| !option[..at].ends_with(char::is_alphanumeric))
}

/// The indexes of the options that stay ticked.
pub fn keep(ui: &mut Ui, message: &str, options: &[String]) -> Result<Vec<usize>> {
    ui.flush();
    let options: Vec<String> = options.iter().map(|option| excerpt(&shown(option), 100)).collect();
    let total = options.len();
    let summary = move |kept: &[inquire::list_option::ListOption<&String>]| format!("{} of {total}", kept.len());
    let prompt =
        MultiSelect::new(message, options).with_all_selected_by_default().without_filtering().with_formatter(&summary);
    Ok(prompt
        .with_help_message("space to untick, enter to go on")
        .raw_prompt()?
        .into_iter()
        .map(|option| option.index)
        .collect())
}

pub fn confirm(ui: &mut Ui, message: &str, default: bool) -> Result<bool> {
    ui.flush();
    Ok(Confirm::new(&shown(message)).with_default(default).prompt()?)
}

/// Sees the line after every key, which is the only way to have it when Ctrl-C ends the prompt.
#[derive(Clone, Default)]
struct Witness(Rc<RefCell<String>>);

impl inquire::Autocomplete for Witness {
    fn get_suggestions(&mut self, input: &str) -> Result<Vec<String>, CustomUserError> {
        self.0.replace(input.to_owned());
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
    let witness = Witness(Rc::new(RefCell::new(initial.clone())));
    let prompt = Text::new(message).with_initial_value(&initial).with_help_message(help).with_formatter(&shown);
    let answer = prompt.with_autocomplete(witness.clone()).prompt();
    let typed = answer.as_ref().map_or_else(|_| witness.0.take(), String::clone);
    if typed != initial {
        *value = typed.trim().to_owned();
    }
    Ok(answer.map(drop)?)
}

/// Opens `content` in the user's editor and returns what they saved.
pub fn edit(content: &str) -> Result<String> {
    let editor =
        ["VISUAL", "EDITOR"].into_iter().find_map(|name| std::env::var(name).ok().filter(|editor| !editor.is_empty()));
    let editor = editor.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    let folder = std::env::temp_dir();
    let path = tempfile::Builder::new()
        .prefix("brain-session-")
        .suffix(".yaml")
        .tempfile()
        .cannot("write to", &folder)?
        .into_temp_path();
    std::fs::write(&path, content).cannot("write", &path)?;
    // As git does, let the shell read the setting, which may carry arguments.
    let status = match cfg!(windows) {
        true => Command::new("cmd").args(["/C", &editor]).arg(&path).status(),
        false => Command::new("sh").args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&path).status(),
    };
    if !status.is_ok_and(|status| status.success()) {
        return Err(Error::new(format!("The editor `{editor}` failed"))
            .hint("Set EDITOR to an editor that waits until you close the file."));
    }
    Ok(text::decode(&std::fs::read(&path).cannot("read", &path)?)?.0.into_owned())
}

/// Where there are several brains and none was named, lets the user choose.
pub fn choose_brain(ui: &mut Ui, project: &mut Project) -> Result<()> {
    let brains = &project.workspace.brains;
    if ui.interactive && project.wanted.is_none() && brains.len() > 1 {
        let labels: Vec<String> = brains.iter().map(|brain| brain.label()).collect();
        project.wanted = Some(brains[select(ui, "Which brain?", &labels, 0)?].path.to_string_lossy().into_owned());
    }
    Ok(())
}
