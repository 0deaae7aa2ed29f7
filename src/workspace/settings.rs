//! Settings: the user's file, then the project's.
//!
//! Invariant: the project's file arrives with a clone, so nothing in it can reach outside the
//! repository, weaken redaction or cause a deletion.

use std::path::{Path, PathBuf};

use super::user_folders::{self, NativeFolders, SETTINGS_NAMES};
use crate::error::{Error, Result};
use crate::files;
use crate::files::confine;
use crate::text::yaml;
use crate::text::yaml::{Fields, Node};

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

const DEFAULT_SOURCES: [&str; 8] = [
    "AGENTS.md",
    "CLAUDE.md",
    "adr/*.md",
    "doc/adr/*.md",
    "docs/adr/*.md",
    "docs/adrs/*.md",
    "docs/decisions/*.md",
    "docs/architecture/decisions/*.md",
];
const USER_ONLY: [&str; 9] = [
    "redact",
    "exclude_projects",
    "import_from",
    "prices_url",
    "embeddings",
    "chat",
    "enabled",
    "retention_days",
    "max_messages_stored",
];
/// The keys that hold text back. One of them that is misspelt or misplaced is an error.
const GUARDS: [&str; 6] = ["redact", "exclude_projects", "session", "enabled", "retention_days", "max_messages_stored"];

impl Default for Settings {
    fn default() -> Self {
        Self {
            team_mode: None,
            sources: DEFAULT_SOURCES.map(str::to_owned).into(),
            summarize_after: 50,
            injection: Injection { enabled: true, max_sessions: 5, include_decisions: true, include_files: true },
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
    /// `user` is the user's main file, and `home` is what `~` stands for.
    pub fn load(user: &Path, project: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        let native = NativeFolders::of_this_system().map(|native| native.settings);
        let mut settings = Self::of_user(user.parent().unwrap_or(user), native.as_deref(), home)?;
        if let Some(path) = project {
            settings.read_project_file(path)?;
        }
        Ok(settings)
    }

    /// Reads every file that the user may believe to be in force. Where two set one key, the one in `main` wins,
    /// but what either holds back is held back.
    fn of_user(main: &Path, native: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        let mut settings = Self::default();
        for folder in native.filter(|native| *native != main).into_iter().chain([main]) {
            settings.read_user_folder(folder, home)?;
        }
        if let Some(displaced) = home.map(user_folders::default_settings_folder).filter(|folder| folder != main) {
            settings.take_guards_from(&displaced, home)?;
        }
        settings.injection.enabled &= settings.privacy.enabled;
        Ok(settings)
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
                Some(node) => File { settings: self, path, trusted: true, home }.apply(&node)?,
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
            Some(node) => File { settings: self, path, trusted: false, home: None }.apply(&node),
            None => Ok(()),
        }
    }
}

fn add_new(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

struct File<'a> {
    settings: &'a mut Settings,
    path: &'a Path,
    trusted: bool,
    home: Option<&'a Path>,
}

fn given(node: &Node) -> Result<Option<&Node>> {
    Ok(Some(node).filter(|node| **node != Node::Null))
}

impl File<'_> {
    /// Lays the file's settings over those that were read before it.
    fn apply(mut self, node: &Node) -> Result<()> {
        self.read(node).map_err(|error| error.within(self.path.display()))
    }

    fn fields<'n>(&mut self, node: &'n Node, known: &[&'static str]) -> Result<Fields<'n>> {
        node.fields_or(known, |key, unknown| {
            if self.trusted && GUARDS.iter().any(|guard| strsim::jaro_winkler(key, guard) > 0.85) {
                return Err(unknown.hint("Correct its spelling or its place; ignoring it could keep or send text that it is meant to hold back."));
            }
            self.settings.warnings.push(format!("{}: {unknown} It is ignored.", self.path.display()));
            Ok(())
        })
    }

    fn read(&mut self, node: &Node) -> Result<()> {
        let top = self.fields(node, &[&["team_mode", "sources", "session"], &USER_ONLY[..6]].concat())?;
        let session = top.get("session", |node| {
            self.fields(node, &[&["summarize_after", "context_injection"], &USER_ONLY[6..]].concat())
        })?;
        let injection = session.get("context_injection", |node| {
            self.fields(node, &["enabled", "max_sessions", "include_decisions", "include_files"])
        })?;
        let settings = &mut *self.settings;
        settings.team_mode = top.get("team_mode", Node::flag)?.or(settings.team_mode);
        if top.get("sources", given)?.is_some() {
            settings.sources = top.texts("sources")?;
        }
        settings.summarize_after = session.get("summarize_after", Node::number)?.unwrap_or(settings.summarize_after);
        let Injection { enabled, max_sessions, include_decisions, include_files } = &mut settings.injection;
        for (key, flag) in
            [("enabled", enabled), ("include_decisions", include_decisions), ("include_files", include_files)]
        {
            *flag = injection.get(key, Node::flag)?.unwrap_or(*flag);
        }
        *max_sessions = injection.get("max_sessions", Node::number)?.unwrap_or(*max_sessions);
        if self.trusted {
            return self.read_user_only(&top, &session);
        }
        // A project may turn injection off, though not the reading of everyone's transcripts.
        let enabled = session.get("enabled", Node::flag)?;
        settings.injection.enabled &= enabled != Some(false);
        for key in USER_ONLY.into_iter().filter(|key| {
            *key != "enabled"
                && [&top, &session].iter().any(|fields| fields.get(key, given).is_ok_and(|node| node.is_some()))
        }) {
            settings
                .warnings
                .push(format!("{}: `{key}` is ignored, as only your own settings may set it.", self.path.display()));
        }
        Ok(())
    }

    fn read_user_only(&mut self, top: &Fields, session: &Fields) -> Result<()> {
        let home = self.home;
        let expanded = |path: String| match (path.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => files::slashed(&home.join(rest)),
            _ => path,
        };
        let privacy = &mut self.settings.privacy;
        privacy.enabled &= session.get("enabled", Node::flag)?.unwrap_or(true);
        add_new(&mut privacy.redact, top.texts("redact")?);
        add_new(&mut privacy.exclude_projects, top.texts("exclude_projects")?.into_iter().map(expanded));
        // Zero reads as "no limit" in many tools, and must never mean "delete everything".
        if let Some(days) = session.get("retention_days", Node::number)? {
            privacy.retention_days = (days > 0).then_some(days);
        }
        if let Some(most) = session.get("max_messages_stored", Node::number)? {
            privacy.max_messages_stored = (most > 0).then_some(most);
        }
        for folder in top.texts("import_from")? {
            let folder = self.path.with_file_name("").join(expanded(folder));
            if !self.settings.import_from.contains(&folder) {
                self.settings.import_from.push(folder);
            }
        }
        if let Some(url) = top.text("prices_url")? {
            self.settings.prices_url = url;
        }
        if let Some(endpoint) = top.get("embeddings", |node| self.endpoint(node))? {
            self.settings.embeddings = Some(endpoint);
        }
        if let Some(endpoint) = top.get("chat", |node| self.endpoint(node))? {
            self.settings.chat = Some(endpoint);
        }
        Ok(())
    }

    fn endpoint(&mut self, node: &Node) -> Result<Option<Endpoint>> {
        let Some(node) = given(node)? else { return Ok(None) };
        let fields =
            self.fields(node, &["url", "model", "api_key_env", "requests_per_minute", "batch_size", "daily_cap_usd"])?;
        let needed = |key: &str| {
            fields.text(key)?.ok_or_else(|| {
                Error::new(format!("`{key}` is missing"))
                    .hint("An endpoint needs `url`, such as http://localhost:11434/v1, and `model`.")
            })
        };
        Ok(Some(Endpoint {
            url: needed("url")?.trim_end_matches('/').to_owned(),
            model: needed("model")?,
            api_key_env: fields.text("api_key_env")?,
            requests_per_minute: fields.get("requests_per_minute", Node::number)?.filter(|most| *most > 0),
            batch_size: fields.get("batch_size", Node::number::<usize>)?.unwrap_or(64).clamp(1, 512),
            daily_cap_usd: fields.get("daily_cap_usd", Node::number)?.unwrap_or(1.0),
        }))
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
        let settings = Settings::of_user(&main, Some(&native), Some(home.path())).unwrap();
        assert_eq!(settings.team_mode, Some(true));
        assert_eq!(settings.privacy.redact, ["two", "one"]);
        assert_eq!(settings.privacy.retention_days, Some(30));
        assert!(!settings.privacy.enabled && !settings.injection.enabled);
    }
}
