//! Settings: the user's file, then the project's.
//!
//! Invariant: the project's file arrives with a clone, so nothing in it can reach outside the
//! repository, weaken redaction or cause a deletion.

use std::path::Path;

use super::files;
use crate::error::Result;
use crate::text::tree::{Fields, Node};

#[derive(Debug, Clone)]
pub struct Settings {
    /// `None` until someone has chosen.
    pub team_mode: Option<bool>,
    /// Globs of other Markdown in the repository that is searched and checked against.
    pub sources: Vec<String>,
    /// Keys that were not understood or not allowed.
    pub warnings: Vec<String>,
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

impl Settings {
    pub fn load(user: &Path, project: Option<&Path>) -> Result<Self> {
        let mut settings =
            Self { team_mode: None, sources: DEFAULT_SOURCES.map(str::to_owned).into(), warnings: Vec::new() };
        for path in [Some(user), project].into_iter().flatten() {
            if let Some(node) = files::read_tree(path)? {
                settings.read(&node, path).map_err(|error| error.within(path.display()))?;
            }
        }
        Ok(settings)
    }

    fn fields<'a>(&mut self, node: &'a Node, known: &[&'static str], path: &Path) -> Result<Fields<'a>> {
        node.fields_or(known, |unknown| {
            self.warnings.push(format!("{}: {unknown} It is ignored.", path.display()));
            Ok(())
        })
    }

    fn read(&mut self, node: &Node, path: &Path) -> Result<()> {
        let top = self.fields(node, &["team_mode", "sources"], path)?;
        self.team_mode = top.get("team_mode", Node::flag)?.or(self.team_mode);
        if top.get("sources", |node| Ok(*node != Node::Null))? {
            self.sources = top.texts("sources")?;
        }
        Ok(())
    }
}
