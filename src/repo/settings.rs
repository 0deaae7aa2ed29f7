//! Settings: the user's file, then the project's.
//!
//! Invariant: the project's file arrives with a clone, so nothing in it can reach outside the
//! repository, weaken redaction or cause a deletion.

use std::path::{Path, PathBuf};

use super::files;
use crate::error::{Error, Result};
use crate::text::tree::{Fields, Node};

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
#[derive(Debug, Clone)]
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

impl Settings {
    /// `home` is what `~` stands for.
    pub fn load(user: &Path, project: Option<&Path>, home: Option<&Path>) -> Result<Self> {
        let mut settings = Self::default();
        for (path, trusted) in [(user, true)].into_iter().chain(project.map(|path| (path, false))) {
            if let Some(node) = files::read_tree(path, crate::text::tree::parse)? {
                File { settings: &mut settings, path, trusted, home }
                    .read(&node)
                    .map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(settings)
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
        self.settings.privacy = Privacy {
            enabled: session.get("enabled", Node::flag)?.unwrap_or(true),
            redact: top.texts("redact")?,
            exclude_projects: top.texts("exclude_projects")?.into_iter().map(expanded).collect(),
            // Zero reads as "no limit" in many tools, and must never mean "delete everything".
            retention_days: session.get("retention_days", Node::number)?.filter(|days| *days > 0),
            max_messages_stored: session.get("max_messages_stored", Node::number)?.filter(|most| *most > 0),
        };
        self.settings.injection.enabled &= self.settings.privacy.enabled;
        self.settings.import_from = top
            .texts("import_from")?
            .into_iter()
            .map(|path| self.path.with_file_name("").join(expanded(path)))
            .collect();
        self.settings.prices_url = top.text("prices_url")?.unwrap_or(std::mem::take(&mut self.settings.prices_url));
        self.settings.embeddings = top.get("embeddings", |node| self.endpoint(node))?;
        self.settings.chat = top.get("chat", |node| self.endpoint(node))?;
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
