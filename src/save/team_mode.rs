//! The offer of team mode, and the answer to it. The offer stands in a clone until someone answers it there.

use crate::document::splice::{self, Splice};
use crate::error::Result;
use crate::files::{self, Durability, Markdown};
use crate::git;
use crate::project::Project;
use crate::workspace::BrainFile;
use crate::workspace::write::Lock;

/// The git setting that says that the offer was answered in this clone.
const ANSWERED: &str = "brain.teamModeOffered";
/// Parts of the host names of services that merge pull requests without running a merge driver.
const HOSTING_SERVICES: [&str; 9] =
    ["github", "gitlab", "bitbucket", "codeberg", "gitea", "forgejo", "dev.azure.com", "visualstudio.com", "sr.ht"];
const KEY: &str = "team_mode";

pub struct Offer {
    /// The hosting service of the origin.
    pub host: String,
}

impl Offer {
    /// The offer for `brain`, if it stands. Looking changes nothing.
    pub fn standing(project: &Project, brain: &BrainFile) -> Option<Self> {
        let git = project.workspace.git().filter(|git| git.setting(ANSWERED).is_none())?;
        let address = git::plain_address(&git.origin_url()?)?;
        let host = address.split('/').next()?;
        let is_hosted = HOSTING_SERVICES.iter().any(|name| host.contains(name));
        let is_shared = brain.path.starts_with(&project.workspace.root);
        let is_undecided = project.settings(Some(brain)).ok()?.team_mode.is_none();
        (is_hosted && is_shared && is_undecided).then(|| Self { host: host.to_owned() })
    }

    pub fn reason(&self) -> String {
        format!(
            "{} runs no merge driver, so two pull requests that each save a session will conflict there.\n\
             In team mode each save is a file of its own, which merges anywhere; `brain fold` applies them later.",
            self.host
        )
    }
}

/// The user's yes or no to team mode for one brain's folder.
pub struct Answer {
    pub brain: BrainFile,
    pub is_on: bool,
}

impl Answer {
    /// What [`Self::apply`] will do, as a sentence.
    pub fn description(&self, project: &Project) -> String {
        let path = project.workspace.relative(&self.brain.settings());
        match (self.is_on, self.changes_settings(project)) {
            (true, true) => format!("Turn team mode on, with `{KEY}: true` in {path}."),
            (false, true) => format!("Turn team mode off, with `{KEY}: false` in {path}."),
            (true, false) => "Leave team mode on.".to_owned(),
            (false, false) => "Leave team mode off, and stop offering it in this clone.".to_owned(),
        }
    }

    pub fn changes_settings(&self, project: &Project) -> bool {
        let is_on_now = project.settings(Some(&self.brain)).is_ok_and(|settings| settings.team_mode == Some(true));
        is_on_now != self.is_on
    }

    /// Carries it out, and says what now holds. A no to the offer binds only this clone, not the team.
    pub fn apply(&self, project: &Project) -> Result<String> {
        // A file that cannot be read is not added to.
        project.settings(Some(&self.brain))?;
        let state = if self.is_on { "Team mode is on." } else { "Team mode is off." };
        let path = self.brain.settings();
        if self.changes_settings(project) {
            let _lock = Lock::take(&self.brain)?;
            let old = Markdown::read(&path)?.map(|file| file.text).unwrap_or_default();
            files::replace(&path, with_setting(&old, self.is_on).as_bytes(), Durability::Cached, &path)?;
            return Ok(format!("{state} Commit {}.", project.workspace.shown(&path)));
        }
        match project.workspace.git().filter(|_| !self.is_on) {
            Some(git) => git.set(ANSWERED, "true").map(|()| format!("{state} This clone will not offer it again.")),
            None => Ok(state.to_owned()),
        }
    }
}

/// The settings with the key's line replaced, or else added at the end.
fn with_setting(settings: &str, is_on: bool) -> String {
    let line = format!("{KEY}: {is_on}");
    let mut at = settings.len() - settings.trim_start_matches('\u{feff}').len();
    for old in settings[at..].split_inclusive('\n') {
        let key = old.split(':').next().unwrap_or_default().trim_end().trim_matches(['"', '\'']);
        if key.to_lowercase().replace([' ', '-'], "_") == KEY {
            let value_end = old.split(" #").next().unwrap_or(old).trim_end().len();
            return splice::apply(settings, vec![Splice::replace(at..at + value_end, line)]);
        }
        at += old.len();
    }
    splice::apply(settings, vec![Splice::insert(settings.len(), line + "\n")])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_written_once_and_the_rest_stays() {
        assert_eq!(with_setting("", true), "team_mode: true\n");
        assert_eq!(with_setting("sources: [a.md]", true).trim_end(), "sources: [a.md]\nteam_mode: true");
        assert_eq!(
            with_setting("Team-Mode: no # ask first\r\nx: 1\r\n", true),
            "team_mode: true # ask first\r\nx: 1\r\n"
        );
        assert_eq!(with_setting("\u{feff}team_mode: true\n", false), "\u{feff}team_mode: false\n");
    }
}
