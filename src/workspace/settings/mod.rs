//! Settings: the user's file, then the project's.
//!
//! Invariant: the project's file arrives with a clone, so nothing in it can reach outside the
//! repository, weaken redaction or cause a deletion.

pub mod file;
pub mod user_folders;

use std::path::{Path, PathBuf};

use file::{Owner, SettingsFile, add_new};
use user_folders::{NativeFolders, SETTINGS_NAMES};

use crate::error::{Error, Result};
use crate::files;
use crate::files::confine;
use crate::text::yaml;

#[derive(Debug, Clone)]
pub struct Settings {
    /// `None` until someone has chosen.
    pub team_mode: Option<bool>,
    /// Globs of other Markdown in the repository that is searched and checked against.
    pub sources: Vec<String>,
    /// A session of this many messages gets a summary.
    pub summarize_after: u32,
    pub injection: Injection,
    pub privacy: Privacy,
    /// Folders of transcripts in `brain`'s own form.
    pub import_from: Vec<PathBuf>,
    pub prices_url: String,
    pub embeddings: Option<Endpoint>,
    pub chat: Option<Endpoint>,
    /// Keys that were not understood or not allowed.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Injection {
    pub enabled: bool,
    pub max_sessions: usize,
    pub include_decisions: bool,
    pub include_files: bool,
    pub remind_to_save: bool,
}

/// What is stored. Only the user's own file sets any of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Privacy {
    /// Whether transcripts are read at all.
    pub enabled: bool,
    pub redact: Vec<String>,
    pub exclude_projects: Vec<String>,
    pub retention_days: Option<u32>,
    pub max_messages_stored: Option<usize>,
}

/// An OpenAI-compatible server.
#[derive(Debug, Clone)]
pub struct Endpoint {
    pub url: String,
    pub model: String,
    /// The environment variable that holds the key.
    pub api_key_env: Option<String>,
    pub requests_per_minute: Option<u32>,
    pub batch_size: usize,
    pub daily_cap_usd: f64,
}

/// Those that belong to no one agent.
const DEFAULT_SOURCES: [&str; 7] = [
    "AGENTS.md",
    "adr/*.md",
    "doc/adr/*.md",
    "docs/adr/*.md",
    "docs/adrs/*.md",
    "docs/decisions/*.md",
    "docs/architecture/decisions/*.md",
];

impl Default for Settings {
    fn default() -> Self {
        Self {
            team_mode: None,
            sources: DEFAULT_SOURCES.map(str::to_owned).into(),
            summarize_after: 50,
            injection: Injection {
                enabled: true,
                max_sessions: 5,
                include_decisions: true,
                include_files: true,
                remind_to_save: true,
            },
            privacy: Privacy {
                enabled: true,
                redact: Vec::new(),
                exclude_projects: Vec::new(),
                retention_days: None,
                max_messages_stored: None,
            },
            import_from: Vec::new(),
            prices_url: "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
                .into(),
            embeddings: None,
            chat: None,
            warnings: Vec::new(),
        }
    }
}

/// Names that someone may give the settings file by mistake.
const MISTAKEN_NAMES: [&str; 6] =
    ["config", "config.json", "config.toml", "config.yaml.txt", "settings.yaml", "settings.yml"];

impl Settings {
    /// The defaults, with `more` sources among them.
    pub fn with_sources<'a>(more: impl Iterator<Item = &'a str>) -> Self {
        let mut settings = Self::default();
        settings.sources.extend(more.map(str::to_owned));
        settings
    }

    /// Lays the files over these defaults. `user` is the user's main file, and `home` is what `~` stands for.
    pub fn load(self, user: &Path, project: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        let native = NativeFolders::of_this_system().map(|native| native.settings);
        let mut settings = self.with_user_files(user.parent().unwrap_or(user), native.as_deref(), home)?;
        if let Some(path) = project {
            settings.read_project_file(path)?;
        }
        Ok(settings)
    }

    /// Reads every file that the user may believe to be in force. Where two set one key, the one in `main` wins,
    /// but what either holds back is held back.
    fn with_user_files(mut self, main: &Path, native: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        for folder in native.filter(|native| *native != main).into_iter().chain([main]) {
            self.read_user_folder(folder, home)?;
        }
        if let Some(displaced) = home.map(user_folders::default_settings_folder).filter(|folder| folder != main) {
            self.take_guards_from(&displaced, home)?;
        }
        self.injection.enabled &= self.privacy.enabled;
        Ok(self)
    }

    fn read_user_folder(&mut self, folder: &Path, home: Option<&Path>) -> Result<()> {
        let entries = std::fs::read_dir(folder);
        // A folder that cannot be listed may still let its file be read, or show why not.
        let is_unlisted = entries.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::PermissionDenied);
        let mut present: Vec<PathBuf> = entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        present.extend(is_unlisted.then(|| folder.join(SETTINGS_NAMES[0])));
        let called = |name: &&str| present.iter().find(|path| files::file_name(path).eq_ignore_ascii_case(name));

        let paths: Vec<&PathBuf> = SETTINGS_NAMES.iter().rev().filter_map(called).collect();
        if let Some(mistaken) = MISTAKEN_NAMES.iter().find_map(called).filter(|_| paths.is_empty()) {
            return Err(Error::new(format!(
                "{} is not read, so its privacy settings would not hold",
                mistaken.display()
            ))
            .hint("Write them as YAML in config.yaml beside it. If it is not brain's, create an empty config.yaml."));
        }
        for path in paths {
            match files::read_tree(path, yaml::parse)? {
                Some(node) => SettingsFile { settings: self, path, owner: Owner::User { home } }.apply(&node)?,
                None if path.is_symlink() => {
                    return Err(Error::new(format!("{} links to a file that does not exist", path.display()))
                        .hint("Mend the link or delete it."));
                }
                None => {}
            }
        }
        Ok(())
    }

    /// `XDG_CONFIG_HOME` has displaced `folder`, perhaps to keep two set-ups apart. So nothing in it may send text
    /// or set a limit that deletes some, but what it holds back is still held back.
    fn take_guards_from(&mut self, folder: &Path, home: Option<&Path>) -> Result<()> {
        let mut displaced = Self::default();
        displaced.read_user_folder(folder, home)?;
        let theirs = displaced.privacy;
        let own = &mut self.privacy;
        own.enabled &= theirs.enabled;
        add_new(&mut own.redact, theirs.redact);
        add_new(&mut own.exclude_projects, theirs.exclude_projects);
        let lacks_retention = theirs.retention_days.is_some() && own.retention_days.is_none();
        let lacks_message_limit = theirs.max_messages_stored.is_some() && own.max_messages_stored.is_none();
        if lacks_retention || lacks_message_limit {
            self.warnings.push(format!(
                "The limits on stored transcripts in {} do not apply, as XDG_CONFIG_HOME names another folder.",
                folder.display()
            ));
        }
        Ok(())
    }

    fn read_project_file(&mut self, path: &Path) -> Result<()> {
        // A folder that leads outside holds neither brains nor settings, and the search for brains reports it.
        if path.parent().is_some_and(|folder| confine::check(folder).is_err()) {
            return Ok(());
        }
        let misnamed = path.with_extension("yml");
        if misnamed.symlink_metadata().is_ok() {
            self.warnings.push(format!("{} is ignored. Put its settings in config.yaml.", misnamed.display()));
        }
        match files::read_project_tree(path)? {
            Some(node) => SettingsFile { settings: self, path, owner: Owner::Project }.apply(&node),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_the_systems_own_folder_lies_under_the_main_one() {
        let home = tempfile::tempdir().unwrap();
        let folder_with = |name: &str, text: &str| {
            let folder = home.path().join(name);
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(folder.join("config.yaml"), text).unwrap();
            folder
        };
        let main = folder_with(".config/brain", "redact: [one]\nteam_mode: true\nsession: {enabled: true}");
        let native = folder_with(
            "Library/Application Support/brain",
            "redact: [two]\nteam_mode: false\nsession: {enabled: false, retention_days: 30}",
        );
        let settings = Settings::default().with_user_files(&main, Some(&native), Some(home.path())).unwrap();
        assert_eq!(settings.team_mode, Some(true));
        assert_eq!(settings.privacy.redact, ["two", "one"]);
        assert_eq!(settings.privacy.retention_days, Some(30));
        assert!(!settings.privacy.enabled && !settings.injection.enabled);
    }
}
