//! Rules for `--base`, which compare what this branch and its base did since they parted.

use std::collections::HashSet;

use super::report::quoted;
use super::{ProblemKind, Report, Subject};
use crate::compare::{self, Catalog, Statement, Verdict};
use crate::document::{Document, Part};
use crate::error::Result;
use crate::git::Commit;
use crate::memory::diff::{Diff, ItemChange, Versions};
use crate::memory::locations::Location;
use crate::project::Project;
use crate::text::line_of;
use crate::text::normalize::key;
use crate::workspace::BrainFile;

pub struct Base<'a> {
    /// As the user gave it.
    name: &'a str,
    /// Where this branch left it.
    pub fork: Commit,
    /// What this branch did since.
    ours: Diff,
    /// The items that the base added since, and that this branch has not heard of.
    incoming: Vec<String>,
}

impl<'a> Base<'a> {
    pub fn read(project: &Project, file: &BrainFile, name: &'a str) -> Result<Self> {
        let git = project.git()?;
        git.allow_fetching();
        let tip = git.resolve(name)?;
        let fork = git.common_ancestor(tip, git.resolve("HEAD")?)?;
        let Versions { common, old: theirs, new: ours } = Versions::read(project, file, fork, tip, None)?;

        let mut known_here: HashSet<String> = ours.live.iter().map(|item| key(&item.text)).collect();
        known_here.extend(ours.retired.iter().map(|retirement| key(&retirement.text)));
        let added_there = Diff::of(&common, &theirs).added.into_iter().map(|item| item.text);
        let incoming = added_there.filter(|text| !known_here.contains(&key(text))).collect();
        Ok(Self { name, fork: git.commit(fork)?, ours: Diff::of(&common, &ours), incoming })
    }
}

/// Clashes that the merge would bring.
pub fn contradictions(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(base) = &subject.base else { return Ok(()) };
    let incoming: Catalog = base.incoming.iter().map(String::as_str).collect();
    for item in &base.ours.added {
        for index in incoming.contradicted_by(&Statement::new(&item.text)) {
            let message = format!(
                "{} seems to contradict {}, which {} added meanwhile",
                quoted(&item.text),
                quoted(&base.incoming[index]),
                base.name
            );
            report.warn(ProblemKind::Contradiction, subject.locations.item(item.part, &item.text), message);
        }
    }
    Ok(())
}

pub fn removed_without_retirement(subject: &Subject, report: &mut Report) -> Result<()> {
    let Some(base) = &subject.base else { return Ok(()) };
    let document = Document::parse(subject.text_as_written);
    let heading_of = |part| {
        let line = document.section(part).map_or(1, |section| line_of(document.text, section.heading.start));
        Location { path: &subject.file.path, line }
    };
    for item in base.ours.removed.iter().filter(|item| !is_reworded(item, &base.ours.added)) {
        let message = format!(
            "The {} {} was removed without being retired; restore it and use `brain retire`",
            item.part.noun(),
            quoted(&item.text)
        );
        report.warn(ProblemKind::RemovedWithoutRetirement, heading_of(item.part), message);
    }
    for session in &base.ours.removed_sessions {
        let message = format!("Session {} was removed: {}", session.sid, quoted(&session.summary));
        report.warn(ProblemKind::RemovedWithoutRetirement, heading_of(Part::Log), message);
    }
    Ok(())
}

fn is_reworded(removed: &ItemChange, added: &[ItemChange]) -> bool {
    let old = Statement::new(&removed.text);
    let restates = |text: &str| compare::judge(&old, &Statement::new(text)) == Verdict::Similar;
    added.iter().any(|new| new.text.contains(&removed.text) || restates(&new.text))
}
