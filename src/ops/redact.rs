//! `redact`: takes a text out of everything that `brain` has written.

use std::fs;
use std::path::PathBuf;

use super::Project;
use super::history::forget;
use crate::document::Document;
use crate::error::{Error, IoContext, Result};
use crate::privacy::redactor::Banned;
use crate::privacy::secrets::REDACTED;
use crate::repo::files::{self, Markdown};
use crate::repo::history::CommitInfo;
use crate::repo::write::{self, Lock, Write};
use crate::repo::{BrainFile, Snapshot};
use crate::text::escape;

pub struct Redaction<'a> {
    project: &'a Project,
    brains: Vec<BrainFile>,
    text: String,
    forms: Vec<String>,
}

/// `text` as it was typed and in each way that Markdown or JSON may have escaped it, longest first.
pub(super) fn written_forms(text: &str) -> Vec<String> {
    let inside = |encode: fn(&str) -> String| encode(&format!("x{text}")).split_off(1);
    let markdown = [
        text.to_owned(),
        escape::encode(text),
        escape::encode_head(text),
        inside(escape::encode),
        inside(escape::encode_head),
    ];
    let json = serde_json::Value::from(text).to_string();
    let others = [json[1..json.len() - 1].to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\n> ")];
    let mut forms: Vec<String> =
        markdown.iter().flat_map(|form| [form.clone(), escape::cell(form)]).chain(others).collect();
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}

impl<'a> Redaction<'a> {
    pub fn new(project: &'a Project, text: &str) -> Result<Self> {
        let text = text.trim();
        if text.chars().count() < 3 || REDACTED.contains(&text.to_ascii_lowercase()) {
            return Err(
                Error::usage("The text to redact is too short").hint("Give all of it, at least three characters.")
            );
        }
        Ok(Self { project, brains: project.brains()?, text: text.to_owned(), forms: written_forms(text) })
    }

    fn holds(&self, text: &str) -> bool {
        self.forms.iter().filter_map(|form| Banned::of(form)).any(|form| form.find(text).is_some())
    }

    pub fn applied_to(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.forms.iter().filter_map(|form| Banned::of(form)).for_each(|form| form.remove_from(&mut text));
        text
    }

    fn writes(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        for path in paths {
            let Some(file) = Markdown::read(&path)?.filter(|file| self.holds(&file.text)) else { continue };
            let after = self.applied_to(&file.text);
            let shape = |text: &str| {
                let document = Document::parse(text);
                (
                    document.format,
                    document.sessions().count(),
                    document.sections.iter().filter(|section| section.part.is_some()).count(),
                )
            };
            if shape(&file.text) != shape(&after) {
                return Err(Error::new(format!("Redacting that text would break the headings of {}", path.display()))
                    .hint("Give more of the text around it."));
            }
            writes.push(Write::change(&file, after));
        }
        Ok(writes)
    }

    fn brain_writes(&self, brain: &BrainFile) -> Result<Vec<Write>> {
        self.writes(
            [vec![brain.target()?, brain.backup()], Snapshot::pending_paths(brain), Snapshot::compacted_paths(brain)]
                .concat(),
        )
    }

    fn draft_writes(&self) -> Result<Vec<Write>> {
        self.writes(files::list(&self.project.env.sidecar.drafts()))
    }

    /// The files that hold the text.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let writes = self
            .brains
            .iter()
            .map(|brain| self.brain_writes(brain))
            .chain([self.draft_writes()])
            .collect::<Result<Vec<_>>>()?;
        let mut paths: Vec<PathBuf> = writes.into_iter().flatten().map(|write| write.path).collect();
        paths.extend(self.brains.iter().map(write::journal_path).filter(|path| self.journal_holds(path)));
        paths.extend(
            (forget::sessions_holding(self.project, &self.text)? > 0).then(|| self.project.env.sidecar.archive()),
        );
        Ok(paths)
    }

    fn journal_holds(&self, path: &std::path::Path) -> bool {
        let quoted = |form: &String| serde_json::Value::from(form.as_str()).to_string();
        fs::read_to_string(path).is_ok_and(|journal| {
            self.forms
                .iter()
                .map(quoted)
                .any(|form| Banned::of(&form[1..form.len() - 1]).is_some_and(|form| form.find(&journal).is_some()))
        })
    }

    /// Removes the text. There is no backup and no undo, as either would keep it.
    pub fn perform(&self) -> Result<()> {
        for brain in &self.brains {
            let lock = Lock::take(brain)?;
            let (writes, journal) = (self.brain_writes(brain)?, write::journal_path(brain));
            if !writes.is_empty() || self.journal_holds(&journal) {
                files::remove_if_present(&journal).cannot("delete", &journal)?;
            }
            write::perform_for_good(&lock, &brain.path, &writes)?;
        }
        let sidecar = &self.project.env.sidecar;
        let _lock = sidecar.drafts().is_dir().then(|| crate::sidecar::drafts::lock(sidecar)).transpose()?;
        for draft in self.draft_writes()? {
            files::replace(&draft.path, &draft.after.unwrap_or_default(), files::Durability::Synced, &draft.path)?;
        }
        forget::text(self.project, &self.text)
    }

    /// The commits that still hold the text in a brain's files.
    pub fn commits(&self) -> Result<Vec<CommitInfo>> {
        let workspace = &self.project.workspace;
        let Some(git) = workspace.git() else { return Ok(Vec::new()) };
        let places = self
            .brains
            .iter()
            .flat_map(|brain| [brain.path.clone(), brain.backup(), brain.pending_dir(), brain.compacted_dir()]);
        let places: Vec<String> =
            places.chain([workspace.folder.clone()]).map(|path| workspace.relative(&path)).collect();
        let mut commits = git.commits_holding(&places, |bytes| self.holds(&encoding_rs::UTF_8.decode(bytes).0))?;
        for commit in &mut commits {
            commit.subject = self.applied_to(&commit.subject);
        }
        Ok(commits)
    }
}
