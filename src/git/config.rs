//! Git's settings, as `git config` would give them.
//!
//! libgit2 overlooks `includeIf hasconfig:` and the `GIT_CONFIG_*` variables, and a process for every query would be
//! too slow. So the files are read here, in git's order. What git may or may not apply, such as a conditional include,
//! is read too and marked as doubtful, and `git` is asked only when a doubtful line could change the answer.

use std::env;
use std::path::{Path, PathBuf};

use super::{Git, configure_library, lossy};
use crate::error::Result;
use crate::files::repository::RepositoryFolders;

/// Git's own limit, which ends a cycle.
const DEEPEST_INCLUDE: usize = 10;
/// The system's file for a git that was built from source or installed by Homebrew.
const OTHER_SYSTEM_FILES: [&str; 2] = ["/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig"];
const ORIGIN_URL: &str = "remote.origin.url";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Certainty {
    Applies,
    Doubtful,
}

struct Line {
    /// With the section and the name in lower case.
    key: String,
    value: String,
    certainty: Certainty,
}

#[derive(Default)]
pub(super) struct Config {
    /// Later lines override earlier ones.
    lines: Vec<Line>,
    /// Some source could not be read here, so any answer is in doubt.
    has_gaps: bool,
}

impl Config {
    fn from_files(git: &Git) -> Self {
        configure_library();
        // `git -c` passes its settings on in a quoted form that is private to git.
        let mut config = Config { lines: Vec::new(), has_gaps: env::var_os("GIT_CONFIG_PARAMETERS").is_some() };
        config.add_system_files();
        for file in user_files() {
            config.add_file(&file, Certainty::Applies, 0);
        }
        config.add_file(&git.common_dir.join("config"), Certainty::Applies, 0);
        if config.last("extensions.worktreeconfig").is_some_and(is_true) {
            config.add_file(&git.own_dir.join("config.worktree"), Certainty::Applies, 0);
        }
        config.add_variables();
        config
    }

    fn from_program(git: &Git) -> Result<Self> {
        let mut config = Config::default();
        for record in git.ask_list(&["config", "--list", "-z"], '\0')? {
            let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
            config.lines.push(Line { key: key.to_owned(), value: value.to_owned(), certainty: Certainty::Applies });
        }
        Ok(config)
    }

    fn add_system_files(&mut self) {
        if env::var("GIT_CONFIG_NOSYSTEM").is_ok_and(|value| is_true(&value)) {
            return;
        }
        if let Some(file) = env::var_os("GIT_CONFIG_SYSTEM") {
            return self.add_file(file.as_ref(), Certainty::Applies, 0);
        }
        if let Ok(file) = git2::Config::find_system() {
            self.add_file(&file, Certainty::Applies, 0);
        }
        for file in OTHER_SYSTEM_FILES {
            self.add_file(file.as_ref(), Certainty::Doubtful, 0);
        }
    }

    fn add_variables(&mut self) {
        let count = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0_usize);
        for number in 0..count {
            let key = env::var(format!("GIT_CONFIG_KEY_{number}"));
            let value = env::var(format!("GIT_CONFIG_VALUE_{number}"));
            let (Ok(key), Ok(value)) = (key, value) else {
                self.has_gaps = true;
                return;
            };
            self.add_line(Line { key: normalized(&key), value, certainty: Certainty::Applies }, Path::new(""), 0);
        }
    }

    fn add_file(&mut self, file: &Path, certainty: Certainty, depth: usize) {
        if !file.is_file() {
            return;
        }
        let Some(lines) = parse(file, certainty).filter(|_| depth <= DEEPEST_INCLUDE) else {
            self.has_gaps = true;
            return;
        };
        for line in lines {
            self.add_line(line, file.parent().unwrap_or(file), depth);
        }
    }

    /// Adds `line` from a file in `folder`, or the file that it includes.
    fn add_line(&mut self, line: Line, folder: &Path, depth: usize) {
        let certainty = match line.key.as_str() {
            "include.path" => line.certainty,
            key if key.starts_with("includeif.") && key.ends_with(".path") => Certainty::Doubtful,
            _ => return self.lines.push(line),
        };
        match line.value.strip_prefix("~/").zip(home()) {
            Some((rest, home)) => self.add_file(&home.join(rest), certainty, depth + 1),
            // Another user's home, or git's own prefix.
            None if line.value.starts_with(['~', '%']) => self.has_gaps = true,
            None => self.add_file(&folder.join(&line.value), certainty, depth + 1),
        }
    }

    fn values(&self, key: &str) -> impl Iterator<Item = &str> {
        let applying = self.lines.iter().filter(move |line| line.certainty == Certainty::Applies && line.key == key);
        applying.map(|line| line.value.as_str())
    }

    fn last(&self, key: &str) -> Option<&str> {
        self.values(key).last()
    }

    /// The origin's first address, which is the one that git fetches from. An empty value drops those before it.
    fn written_origin(&self) -> Option<&str> {
        let urls: Vec<&str> = self.values(ORIGIN_URL).collect();
        urls.rsplit(|url| url.is_empty()).next()?.first().copied()
    }

    /// The origin's address after the `insteadOf` rule with the longest match.
    fn origin(&self) -> Option<String> {
        let url = self.written_origin()?;
        // Backwards, because the first of equally long matches wins.
        let rules = self.lines.iter().rev().filter_map(|line| Some((line.value.len(), line.rewrite(url)?)));
        Some(rules.max_by_key(|(matched, _)| *matched).map_or_else(|| url.to_owned(), |(_, rewritten)| rewritten))
    }
}

impl Line {
    /// What `url` becomes, if this line is an `insteadOf` rule that matches it.
    fn rewrite(&self, url: &str) -> Option<String> {
        let base = self.key.strip_prefix("url.")?.strip_suffix(".insteadof")?;
        Some(format!("{base}{}", url.strip_prefix(&self.value)?))
    }
}

/// The lines of one file, with its includes left as they are.
fn parse(file: &Path, certainty: Certainty) -> Option<Vec<Line>> {
    let parsed = git2::Config::create_from_str(&std::fs::read_to_string(file).ok()?).ok()?;
    let mut lines = Vec::new();
    let add = |entry: &git2::ConfigEntry| {
        let value = if entry.has_value() { lossy(entry.value_bytes()) } else { "true".to_owned() };
        lines.push(Line { key: lossy(entry.name_bytes()), value, certainty });
    };
    parsed.entries(None).ok()?.for_each(add).ok()?;
    Some(lines)
}

fn home() -> Option<PathBuf> {
    env::var_os("HOME").map(PathBuf::from).or_else(|| env::var_os("USERPROFILE").map(PathBuf::from))
}

fn user_files() -> Vec<PathBuf> {
    if let Some(file) = env::var_os("GIT_CONFIG_GLOBAL") {
        return vec![file.into()];
    }
    let given = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = given.or_else(|| Some(home()?.join(".config")));
    let files = [folder.map(|folder| folder.join("git/config")), home().map(|home| home.join(".gitconfig"))];
    files.into_iter().flatten().collect()
}

/// `key` as git lists it: only a subsection keeps its case.
fn normalized(key: &str) -> String {
    match key.find('.').zip(key.rfind('.')) {
        Some((first, last)) => key[..first].to_lowercase() + &key[first..last] + &key[last..].to_lowercase(),
        None => key.to_lowercase(),
    }
}

fn is_true(value: &str) -> bool {
    configure_library();
    git2::Config::parse_bool(value).unwrap_or(false)
}

/// Whom git names as the person at work.
pub struct User {
    /// Empty if none is set.
    pub name: String,
    pub address: String,
}

impl Git {
    /// Answers from the settings, after asking `git` for them if a doubtful line `matters`.
    /// Where `git` cannot run, the lines that surely apply are the best that is known.
    fn consult<T>(&self, matters: impl Fn(&Config, &Line) -> bool, answer: impl FnOnce(&Config) -> T) -> T {
        let mut cached = self.config.borrow_mut();
        let config = cached.get_or_insert_with(|| Config::from_files(self));
        let is_in_doubt = |line: &Line| line.certainty == Certainty::Doubtful && matters(config, line);
        if config.has_gaps || config.lines.iter().any(is_in_doubt) {
            match Config::from_program(self) {
                Ok(exact) => *config = exact,
                Err(_) => {
                    config.lines.retain(|line| line.certainty == Certainty::Applies);
                    config.has_gaps = false;
                }
            }
        }
        answer(config)
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        let key = normalized(key);
        self.consult(|_, line| line.key == key, |config| config.last(&key).map(str::to_owned))
    }

    /// `user.email` and `user.name`. Where one is not set, what git would give a commit's author stands in.
    pub fn user(&self) -> Option<User> {
        let first_set = |key: &str, variable: &str| {
            let is_set = |value: &String| !value.trim().is_empty();
            let setting = |section: &str| self.setting(&format!("{section}.{key}")).filter(is_set);
            setting("user").or_else(|| env::var(variable).ok().filter(is_set)).or_else(|| setting("author"))
        };
        let address = first_set("email", "GIT_AUTHOR_EMAIL")?;
        Some(User { name: first_set("name", "GIT_AUTHOR_NAME").unwrap_or_default(), address })
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.setting(key).is_some_and(|value| is_true(&value))
    }

    /// Sets `key` for this clone alone.
    pub fn set(&self, key: &str, value: &str) -> Result<()> {
        self.config.take();
        let by_library =
            |repo: &git2::Repository| repo.config()?.open_level(git2::ConfigLevel::Local)?.set_str(key, value);
        if self.library().is_some_and(|repo| by_library(repo).is_ok()) {
            return Ok(());
        }
        self.ensure_readable()?;
        self.ask(&["config", "--local", "--replace-all", key, value]).map(drop)
    }

    /// What `git remote get-url origin` prints.
    pub fn origin_url(&self) -> Option<String> {
        let matters = |config: &Config, line: &Line| {
            line.key == ORIGIN_URL || config.written_origin().is_some_and(|url| line.rewrite(url).is_some())
        };
        self.consult(matters, Config::origin)
    }

    /// The [origin's address](Self::origin_url) as the main worktree has it, whatever a linked one sets for itself.
    pub fn origin_url_of_clone(&self) -> Option<String> {
        if self.own_dir == self.common_dir {
            return self.origin_url();
        }
        let folder = || self.common_dir.clone();
        Self::of(RepositoryFolders { root: folder(), own_dir: folder(), common_dir: folder() }).origin_url()
    }

    /// The remotes that have promised to supply what a partial clone lacks. None for a whole clone.
    pub(super) fn promisors(&self) -> Vec<String> {
        let promisor = |line: &Line| match line.key.as_str() {
            "extensions.partialclone" => Some(line.value.clone()),
            key => {
                let remote = key.strip_prefix("remote.")?.strip_suffix(".promisor")?;
                is_true(&line.value).then(|| remote.to_owned())
            }
        };
        self.consult(|_, line| promisor(line).is_some(), |config| config.lines.iter().filter_map(promisor).collect())
    }
}
