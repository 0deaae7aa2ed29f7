//! How `brain setup` ends in a repository: it says what it found, and in a terminal fills the brain with that.

use serde::Serialize;

use super::ui::{BOLD, Ui};
use super::{import, prompt, query, review};
use crate::error::{ErrorKind, Result};
use crate::project::Project;
use crate::save::review::reading::ReaderName;
use crate::save::{self as saving, sharing};
use crate::search::scope::{Filter, ScopeOptions};
use crate::text::count;

/// So many sessions can be looked over in a few minutes, and read by a model in about as long.
const NEWEST_SESSIONS: usize = 20;

/// What there is to fill a brain from.
#[derive(Serialize)]
pub struct Found {
    sessions: usize,
    /// Those of them that `review` offers.
    unsaved_sessions: usize,
    /// Only those with notes that the brain lacks.
    memory_files: usize,
    notes: usize,
    tools: Vec<&'static str>,
}

impl Found {
    /// `None` outside a repository. A failure is a warning, as the set-up stands.
    pub fn survey(ui: &mut Ui, project: &Project) -> Option<Self> {
        project.workspace.common_dir.as_ref()?;
        let warn = |ui: &mut Ui, cause: String| ui.warn(&format!("This project's history was not looked at: {cause}"));
        Self::look(project).map_err(|error| warn(ui, error.with_hint())).ok()
    }

    fn look(project: &Project) -> Result<Self> {
        let mut files = saving::import::memory_files(project)?;
        files.retain(|file| file.new > 0);
        let mut tools: Vec<&str> = files.iter().map(|file| file.tool).collect();
        tools.dedup();
        let notes = files.iter().map(|file| file.new).sum();
        let found = query::with_progress(project, ScopeOptions::for_listing(), |scope| {
            Ok(Self {
                sessions: scope.transcripts(&Filter::default())?.len(),
                unsaved_sessions: saving::review::waiting(scope)?,
                memory_files: files.len(),
                notes,
                tools: tools.clone(),
            })
        })?;
        Ok(found.answer)
    }

    pub fn has_anything(&self) -> bool {
        self.unsaved_sessions > 0 || self.notes > 0
    }

    /// With the commands that go on from here, unless those are about to be offered.
    pub fn show(&self, ui: &mut Ui, project: &Project, names_commands: bool) {
        if !self.has_anything() {
            if project.workspace.brains.is_empty() {
                ui.line("There is nothing to fill a brain from yet. `brain save` begins one after your next session.");
            }
            return;
        }
        let command = |name: &str| if names_commands { format!(": `brain {name}`") } else { String::new() };
        ui.styled_line(BOLD, "\nFound in this project:");
        if self.notes > 0 {
            let (notes, files) = (count(self.notes, "new note"), count(self.memory_files, "memory file"));
            ui.line(&format!("  {notes} in {files} ({}){}", self.tools.join(", "), command("import")));
        }
        if self.unsaved_sessions > 0 {
            let worth = count(self.unsaved_sessions, "unsaved session");
            let of_all =
                if self.sessions > self.unsaved_sessions { format!(", of {}", self.sessions) } else { String::new() };
            ui.line(&format!("  {worth} worth keeping{of_all}{}", command("review")));
        }
    }

    /// Offers to import, to review, and then to commit. Each can be declined or cancelled without ending the others.
    pub fn offer(&self, ui: &mut Ui, project: &mut Project) -> Result<()> {
        if self.notes > 0 {
            let outcome = offer_import(ui, project);
            unless_cancelled(ui, outcome, "brain import")?;
        }
        if self.unsaved_sessions > 0 {
            let outcome = self.offer_review(ui, project);
            unless_cancelled(ui, outcome, "brain review")?;
        }
        let outcome = offer_commit(ui, project);
        unless_cancelled(ui, outcome, "git commit")
    }

    fn offer_review(&self, ui: &mut Ui, project: &mut Project) -> Result<()> {
        let readers = ReaderName::available(&project.settings(None)?);
        let mut options = vec!["Yes, from their titles, commits and corrections (offline, at once)".to_owned()];
        options.extend(readers.iter().map(|reader| {
            format!("Yes, have {} read them (finds far more; you see what is sent first)", reader.word())
        }));
        options.push("Not now".to_owned());
        let which = match self.unsaved_sessions {
            many if many > NEWEST_SESSIONS => format!("the newest {NEWEST_SESSIONS} sessions"),
            few => count(few, "session"),
        };
        let reader = match prompt::select(ui, &format!("Write up {which}? You choose from a list."), &options, 0)? {
            0 => None,
            picked if picked <= readers.len() => Some(readers[picked - 1]),
            _ => return Ok(()),
        };
        review::first_review(ui, project, reader, NEWEST_SESSIONS)?;
        if self.unsaved_sessions > NEWEST_SESSIONS {
            ui.note(&format!("`brain review` has {} more.", self.unsaved_sessions - NEWEST_SESSIONS));
        }
        Ok(())
    }
}

/// A step that was cancelled says how to take it up again.
fn unless_cancelled(ui: &mut Ui, outcome: Result<()>, command: &str) -> Result<()> {
    match outcome {
        Err(error) if error.kind == ErrorKind::Declined => {
            ui.note(&format!("Stopped. `{command}` takes it up."));
            Ok(())
        }
        other => other,
    }
}

fn offer_import(ui: &mut Ui, project: &mut Project) -> Result<()> {
    if prompt::confirm(ui, "Import the notes? You choose them from a list first.", true)? {
        import::interactively(ui, project)?;
    }
    Ok(())
}

fn offer_commit(ui: &mut Ui, project: &Project) -> Result<()> {
    let Some(brain) = project.brain().ok().filter(|brain| sharing::is_uncommitted(project, brain)) else {
        return Ok(());
    };
    super::team_mode::offer(ui, project, &brain, true)?;
    let path = project.workspace.shown(&brain.path);
    if prompt::confirm(ui, &format!("Commit {path} and the files beside it? Nothing else is committed."), true)?
        && let Some(id) =
            sharing::commit_files(project, &brain, "Fill the project brain from earlier sessions and notes")?
    {
        ui.note(&format!("Committed as {id}."));
    }
    ui.line("Your agent's next session starts with this brain. `brain load` shows what it is told.");
    Ok(())
}
