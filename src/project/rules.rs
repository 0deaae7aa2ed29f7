//! Gathers a project's privacy rules: the user's settings, what was redacted, and this machine's folders.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Env, Project};
use crate::error::{Error, Result};
use crate::files::repository::RepositoryFolders;
use crate::files::slashed;
use crate::git;
use crate::identity::usual_spelling;
use crate::privacy::{Disk, Folders, Redactor, Screen};
use crate::store::cleaning;
use crate::store::state::Forgotten;
use crate::workspace::settings::Privacy;

/// The rules as they were at one moment.
pub struct Rules {
    pub redactor: Arc<Redactor>,
    /// The error, if the texts removed with `brain redact` could not be read.
    pub gap: Option<Error>,
}

impl Rules {
    /// Reads the rules anew. If they are still those of `known`, their patterns are not compiled again.
    pub fn read(env: &Env, known: Option<&Arc<Redactor>>) -> Result<Self> {
        Self::for_patterns(env, &env.user_privacy()?.redact, known)
    }

    /// As [`Self::read`], with the user's `patterns` from settings that were just read.
    fn for_patterns(env: &Env, patterns: &[String], known: Option<&Arc<Redactor>>) -> Result<Self> {
        let removed_texts = Forgotten::read_texts(&env.sidecar);
        let gap = removed_texts.as_ref().err().cloned();
        let banned = removed_texts.unwrap_or_default();
        let redactor = match known.filter(|known| known.has_rules(patterns, &banned)) {
            Some(known) => known.clone(),
            None => Arc::new(Redactor::new(patterns, banned)?),
        };
        Ok(Self { redactor, gap })
    }
}

impl Project {
    /// The rules in force. A brain can be read and saved without the sidecar, so these may have a gap.
    pub fn rules(&self) -> Result<Rules> {
        self.rules_for(&self.env.user_privacy()?)
    }

    fn rules_for(&self, privacy: &Privacy) -> Result<Rules> {
        let rules = Rules::for_patterns(&self.env, &privacy.redact, self.last_redactor.borrow().as_ref())?;
        self.last_redactor.replace(Some(rules.redactor.clone()));
        Ok(rules)
    }

    /// For a command that does not open the index, which would do this itself: if the sidecar was last cleaned by
    /// other rules, as before an upgrade, has that done in the background.
    pub fn clean_sidecar_if_outdated(&self) {
        if self.redactor().is_ok_and(|redactor| cleaning::is_due(&self.env.sidecar, &redactor)) {
            // The next query does it otherwise.
            let _ = super::background::spawn(self);
        }
    }

    /// The redactor with all of its rules, for whatever is stored in the sidecar or sent.
    pub fn redactor(&self) -> Result<Arc<Redactor>> {
        self.redactor_for(&self.env.user_privacy()?)
    }

    /// As [`Self::redactor`], for a caller that has just read the settings.
    pub fn redactor_for(&self, privacy: &Privacy) -> Result<Arc<Redactor>> {
        let rules = self.rules_for(privacy)?;
        rules.gap.map_or(Ok(rules.redactor), Err)
    }

    /// For whatever is written to a brain.
    pub fn screen(&self) -> Result<Screen> {
        Ok(Screen { redactor: self.rules()?.redactor, folders: self.folders() })
    }

    pub fn folders(&self) -> Folders {
        let typed_home = std::env::home_dir();
        let homes = self.env.user_home.iter().chain(&typed_home);
        Folders {
            roots: spellings(&self.working_trees()),
            homes: spellings(homes),
            disk: Disk {
                is_file: Path::is_file,
                is_folder: Path::is_dir,
                // A repository at the root of the file system would hold every path.
                repository_of: |path| {
                    Some(RepositoryFolders::around(path)?.root).filter(|root| root.parent().is_some())
                },
            },
        }
    }

    /// The project's root, and those of the repository's other worktrees.
    fn working_trees(&self) -> Vec<PathBuf> {
        let mut roots = vec![self.workspace.root.clone()];
        let with_worktrees = self.workspace.common_dir.as_deref().filter(|dir| dir.join("worktrees").is_dir());
        if let Some(common_dir) = with_worktrees {
            roots.extend(git::worktrees::roots(common_dir));
        }
        roots
    }
}

/// Each folder as this system spells it, and as Windows does if it is on one of its drives.
fn spellings<'a>(folders: impl IntoIterator<Item = &'a PathBuf>) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    for folder in folders.into_iter().filter(|folder| folder.parent().is_some()) {
        let folder = slashed(folder);
        for spelling in [folder.trim_end_matches('/').to_owned(), usual_spelling(folder.trim_end_matches('/'))] {
            if !all.contains(&spelling) {
                all.push(spelling);
            }
        }
    }
    all
}
