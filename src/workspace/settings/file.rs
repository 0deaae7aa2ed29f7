//! Lays the keys of one settings file over the settings that were read before it.

use std::path::Path;

use super::{Endpoint, Settings};
use crate::error::{Error, Result};
use crate::files;
use crate::text::yaml::{Fields, Node};

const TOP_KEYS: [&str; 3] = ["team_mode", "sources", "session"];
const USER_TOP_KEYS: [&str; 6] = ["redact", "exclude_projects", "import_from", "prices_url", "embeddings", "chat"];
const SESSION_KEYS: [&str; 4] = ["summarize_after", "remind_to_save", "context_injection", "enabled"];
const USER_SESSION_KEYS: [&str; 2] = ["retention_days", "max_messages_stored"];
const INJECTION_KEYS: [&str; 4] = ["enabled", "max_sessions", "include_decisions", "include_files"];
const ENDPOINT_KEYS: [&str; 6] = ["url", "model", "api_key_env", "requests_per_minute", "batch_size", "daily_cap_usd"];

/// The keys that hold text back. One of them that is misspelt or misplaced is an error.
const GUARDS: [&str; 6] = ["redact", "exclude_projects", "session", "enabled", "retention_days", "max_messages_stored"];
/// The Jaro-Winkler similarity above which an unknown key is taken for a slip of the fingers.
const LIKELY_MISSPELLING: f64 = 0.85;

const DEFAULT_BATCH_SIZE: usize = 64;
/// Keeps a request and its answer to a size that servers take.
const LARGEST_BATCH_SIZE: usize = 512;
const DEFAULT_DAILY_CAP_USD: f64 = 1.0;

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// `home` is what `~` stands for.
    User { home: Option<&'a Path> },
    /// The file arrived with a clone, and is not trusted.
    Project,
}

pub struct SettingsFile<'a> {
    pub settings: &'a mut Settings,
    pub path: &'a Path,
    pub owner: Owner<'a>,
}

impl SettingsFile<'_> {
    pub fn apply(mut self, node: &Node) -> Result<()> {
        self.read(node).map_err(|error| error.within(self.path.display()))
    }

    fn read(&mut self, node: &Node) -> Result<()> {
        let top = self.fields(node, &[&TOP_KEYS[..], &USER_TOP_KEYS].concat())?;
        let session =
            top.get("session", |node| self.fields(node, &[&SESSION_KEYS[..], &USER_SESSION_KEYS].concat()))?;
        let injection = session.get("context_injection", |node| self.fields(node, &INJECTION_KEYS))?;

        let settings = &mut *self.settings;
        settings.team_mode = top.get("team_mode", Node::flag)?.or(settings.team_mode);
        if top.has("sources") {
            settings.sources = top.texts("sources")?;
        }
        set_if_given(&mut settings.summarize_after, session.get("summarize_after", Node::number)?);
        set_if_given(&mut settings.injection.enabled, injection.get("enabled", Node::flag)?);
        set_if_given(&mut settings.injection.include_decisions, injection.get("include_decisions", Node::flag)?);
        set_if_given(&mut settings.injection.include_files, injection.get("include_files", Node::flag)?);
        set_if_given(&mut settings.injection.max_sessions, injection.get("max_sessions", Node::number)?);
        // Whoever turned the reminder off is not reminded because a project asks for it.
        settings.injection.remind_to_save &= session.get("remind_to_save", Node::flag)? != Some(false);

        let is_turned_off = session.get("enabled", Node::flag)? == Some(false);
        match self.owner {
            Owner::User { home } => {
                settings.privacy.enabled &= !is_turned_off;
                self.read_privacy(&top, &session, home)?;
                self.read_outside_places(&top, home)
            }
            Owner::Project => {
                // A project may turn injection off, though not the reading of everyone's transcripts.
                settings.injection.enabled &= !is_turned_off;
                self.warn_of_user_keys(&top, &USER_TOP_KEYS);
                self.warn_of_user_keys(&session, &USER_SESSION_KEYS);
                Ok(())
            }
        }
    }

    /// An unknown key is only a warning, unless the user may have meant one of the [`GUARDS`].
    fn fields<'n>(&mut self, node: &'n Node, known: &[&'static str]) -> Result<Fields<'n>> {
        node.fields_or(known, |key, unknown| {
            let is_like_a_guard = GUARDS.iter().any(|guard| strsim::jaro_winkler(key, guard) > LIKELY_MISSPELLING);
            if is_like_a_guard && matches!(self.owner, Owner::User { .. }) {
                return Err(unknown.hint(
                    "Correct its spelling or its place; \
                     ignoring it could keep or send text that it is meant to hold back.",
                ));
            }
            self.warn(format!("{unknown} It is ignored."));
            Ok(())
        })
    }

    fn warn(&mut self, message: String) {
        self.settings.warnings.push(format!("{}: {message}", self.path.display()));
    }

    fn warn_of_user_keys(&mut self, fields: &Fields, keys: &[&str]) {
        for key in keys.iter().filter(|key| fields.has(key)) {
            self.warn(format!("`{key}` is ignored, as only your own settings may set it."));
        }
    }

    fn read_privacy(&mut self, top: &Fields, session: &Fields, home: Option<&Path>) -> Result<()> {
        let privacy = &mut self.settings.privacy;
        add_new(&mut privacy.redact, top.texts("redact")?);
        let excluded = top.texts("exclude_projects")?.into_iter().map(|path| expand_home(path, home));
        add_new(&mut privacy.exclude_projects, excluded);
        // Zero reads as "no limit" in many tools, and must never mean "delete everything".
        if let Some(days) = session.get("retention_days", Node::number)? {
            privacy.retention_days = (days > 0).then_some(days);
        }
        if let Some(most) = session.get("max_messages_stored", Node::number)? {
            privacy.max_messages_stored = (most > 0).then_some(most);
        }
        Ok(())
    }

    /// The folders and servers outside the repository that are read from or written to.
    fn read_outside_places(&mut self, top: &Fields, home: Option<&Path>) -> Result<()> {
        let own_folder = self.path.with_file_name("");
        let folders = top.texts("import_from")?.into_iter().map(|folder| own_folder.join(expand_home(folder, home)));
        add_new(&mut self.settings.import_from, folders);
        set_if_given(&mut self.settings.prices_url, top.text("prices_url")?);
        if top.has("embeddings") {
            self.settings.embeddings = Some(top.get("embeddings", |node| self.endpoint(node))?);
        }
        if top.has("chat") {
            self.settings.chat = Some(top.get("chat", |node| self.endpoint(node))?);
        }
        Ok(())
    }

    fn endpoint(&mut self, node: &Node) -> Result<Endpoint> {
        let fields = self.fields(node, &ENDPOINT_KEYS)?;
        let needed = |key: &str| {
            fields.text(key)?.ok_or_else(|| {
                Error::new(format!("`{key}` is missing"))
                    .hint("An endpoint needs `url`, such as http://localhost:11434/v1, and `model`.")
            })
        };
        Ok(Endpoint {
            url: needed("url")?.trim_end_matches('/').to_owned(),
            model: needed("model")?,
            api_key_env: fields.text("api_key_env")?,
            requests_per_minute: fields.get("requests_per_minute", Node::number)?.filter(|most| *most > 0),
            batch_size: fields
                .get("batch_size", Node::number)?
                .unwrap_or(DEFAULT_BATCH_SIZE)
                .clamp(1, LARGEST_BATCH_SIZE),
            daily_cap_usd: fields.get("daily_cap_usd", Node::number)?.unwrap_or(DEFAULT_DAILY_CAP_USD),
        })
    }
}

fn set_if_given<T>(setting: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *setting = value;
    }
}

fn expand_home(path: String, home: Option<&Path>) -> String {
    match (path.strip_prefix("~/"), home) {
        (Some(rest), Some(home)) => files::slashed(&home.join(rest)),
        _ => path,
    }
}

/// Appends those of `more` that `list` lacks.
pub fn add_new<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
