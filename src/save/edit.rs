//! The edits that a save can make, on their own: retire, migrate, compact, fold and undo.

use super::transaction::Plan;
use crate::document::change::Change;
use crate::document::compact::{self, Compaction};
use crate::document::update::{self, Mode};
use crate::document::{Document, Fact, Format, Session, migrate};
use crate::error::{Error, Result};
use crate::files;
use crate::files::Markdown;
use crate::plan::view::SessionSet;
use crate::plan::{self, Answers, Notes, Record, scrub};
use crate::privacy::secrets::{self, ALLOW_MARKER};
use crate::privacy::{Hit, Screen, written_forms};
use crate::project::Project;
use crate::text::{count, excerpt, short_hash};
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot, write};

/// The plan of an edit reports one sentence: what it does, or why there is nothing to do.
pub type Edit = Plan<String>;

pub fn retire(project: &Project, snapshot: &Snapshot, answers: &Answers, text: &str, reason: &str) -> Result<Edit> {
    let settings = project.settings(Some(&snapshot.brain))?;
    let mut notes = Notes { warnings: settings.warnings, ..Notes::default() };
    let mut record = Record { retire: vec![Fact::new(text.trim(), reason.trim())], ..Record::default() };
    let screen = project.screen()?;
    scrub::shorten_paths(&mut record, &screen.folders, &mut notes);
    let allowed = scrub::scrub(&mut record, &screen.redactor, answers, &mut notes);
    let own = snapshot.writable_text()?;
    let overlaid = snapshot.overlaid(own, &snapshot.compacted_sessions(|_| !snapshot.pending.is_empty()));

    let now = project.env.now();
    let mut session = Session { date: Some(now.date_naive()), ..Session::default() };
    session.stamp.ended = Some(now);
    let mut change = Change { brain: Some(snapshot.brain.name.clone()), session, ..Change::default() };
    plan::retire(&Document::parse(&overlaid), &record.retire, &screen.redactor, &mut change, &mut notes)?;
    let Some(retirement) = change.retire.first() else {
        return Plan::new(project, snapshot, Vec::new(), notes, "Nothing to retire.".into());
    };
    let said =
        format!("Retire the {}: {}", retirement.was.kind.unwrap_or("item"), screen.redactor.redacted(&retirement.text));
    let allowed = [allowed, allowed_secrets(&overlaid)].concat();
    let write = match settings.team_mode {
        Some(true) => pending_file(&snapshot.brain, &change, &allowed),
        _ => brain_write(snapshot, marked(update::apply(&Document::parse(own), &change, &[], Mode::Save), &allowed)),
    };
    Plan::new(project, snapshot, vec![write], notes, said)
}

pub fn migrate(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let document = Document::parse(snapshot.writable_text()?);
    let (writes, said) = match document.format {
        Format::V2 => (Vec::new(), "The brain is in format v2.0 already.".into()),
        format => {
            let text = migrate::migrate(&document, &snapshot.brain.name, project.env.now().date_naive());
            (
                vec![brain_write(snapshot, text)],
                format!("Migrate from {} to v2.0, keeping the original as Session 0.", format.name()),
            )
        }
    };
    Plan::new(project, snapshot, writes, Notes::default(), said)
}

pub fn compact(project: &Project, snapshot: &Snapshot, only_when_long: bool) -> Result<Edit> {
    let document = Document::parse(snapshot.writable_text()?);
    let entries = document.sessions().count();
    let mut writes = Vec::new();
    let said = match compact::compact(&document, &snapshot.brain.name)
        .filter(|_| !only_when_long || entries > compact::THRESHOLD)
    {
        None => format!("The log has {}; there is nothing to compact.", count(entries, "session")),
        Some(compaction) => {
            let said =
                format!("Move {} to {}/{}.", count(compaction.moved, "session"), compact::FOLDER, compaction.file_name);
            let text = add_compacted(&snapshot.brain, compaction, &mut writes);
            writes.push(brain_write(snapshot, text));
            said
        }
    };
    Plan::new(project, snapshot, writes, Notes::default(), said)
}

/// Applies the pending files for good.
pub fn fold(project: &Project, snapshot: &Snapshot, answers: &Answers) -> Result<Edit> {
    let text = snapshot.writable_text()?;
    if let Some((path, error)) = snapshot.unreadable.first() {
        return Err(error.clone().within(path.display()));
    }
    let mut notes = Notes::default();
    let mut changes = Vec::new();
    let mut allowed = Vec::new();
    let screen = project.screen()?;
    for pending in &snapshot.pending {
        let text = scrubbed_pending(&pending.file, &screen, answers, &mut notes);
        allowed.extend(secrets::find(&text).into_iter().map(|secret| text[secret.span].to_owned()));
        changes.push(Change::from_pending(&text)?);
    }
    let compacted = snapshot.compacted_sessions(|_| !changes.is_empty());
    let folded =
        marked(plan::view::overlay(text, &changes.iter().collect::<Vec<_>>(), &compacted).into_owned(), &allowed);
    verified(
        &folded,
        &snapshot.brain,
        changes.iter().filter(|change| !compacted.iter().any(|old| old.is(&change.session))),
    )?;
    let mut writes: Vec<Write> = snapshot.pending.iter().map(|pending| Write::delete(&pending.file)).collect();
    let said = match writes.len() {
        0 => "There are no pending sessions.".into(),
        files => format!("Fold {} into the brain.", count(files, "pending file")),
    };
    writes.splice(..0, (folded != text).then(|| brain_write(snapshot, folded)));
    Plan::new(project, snapshot, writes, notes, said)
}

/// A pending file's text without what is private. One that was written by hand has not been through a save's checks.
fn scrubbed_pending(file: &Markdown, screen: &Screen, answers: &Answers, notes: &mut Notes) -> String {
    let name = files::file_name(&file.path);
    let mut hits = screen.redactor.find_in_document(&file.text);
    if let Some(secret) = hits.iter().find(|hit| hit.rule.is_built_in())
        && scrub::allows_secret(&format!("{} in {name}", secret.rule.describe()), answers, notes)
    {
        hits.retain(|hit| !hit.rule.is_built_in());
    }
    for hit in hits.iter().filter(|hit| !hit.rule.is_built_in()) {
        notes.warn_once(format!("Redacted in {name}: {}.", hit.rule.describe()));
    }
    let redacted = Hit::replace_keeping_lines(&file.text, &hits);
    screen.folders.shortened(&redacted).into_owned()
}

/// The brain that was written last in this clone. It may no longer exist, if its first save was undone.
pub fn last_written(project: &Project) -> Result<BrainFile> {
    let mut brains = project.brains()?;
    if project.wanted.is_none() {
        let journals = files::list(&project.workspace.folder)
            .into_iter()
            .filter(|path| files::file_name(path).ends_with(".md.undo"));
        brains.extend(journals.map(|path| BrainFile::at(path.with_extension(""))));
    }
    let written = |brain: &BrainFile| write::journal_path(brain).metadata().and_then(|file| file.modified()).ok();
    brains.into_iter().max_by_key(written).ok_or_else(|| project.no_brain())
}

pub fn undo(project: &Project, snapshot: &Snapshot) -> Result<Edit> {
    let redactor = project.rules()?.redactor;
    let writes = write::undo(&snapshot.brain)?;
    let summaries = |side: fn(&Write) -> &Option<Vec<u8>>| -> Vec<String> {
        let texts = writes.iter().filter_map(|write| Some(String::from_utf8_lossy(side(write).as_ref()?).into_owned()));
        let of = |text: String| {
            text.lines().filter_map(|line| Some(line.strip_prefix("**Summary**: ")?.to_owned())).collect::<Vec<_>>()
        };
        texts.flat_map(of).collect()
    };
    let (before, after) = (summaries(|write| &write.before), summaries(|write| &write.after));
    let only = |these: &[String], those: &[String]| {
        these.iter().find(|own| !those.contains(own)).map(|own| excerpt(&redactor.redacted(own), 60))
    };
    let what = match (only(&before, &after), only(&after, &before)) {
        (Some(gone), None) => format!("Take back the save \"{gone}\""),
        (None, Some(back)) => format!("Bring back the save \"{back}\""),
        _ => "Undo the last write".into(),
    };
    Plan::new(project, snapshot, writes, Notes::default(), format!("{what}. Undoing again reverses this."))
}

pub(crate) fn brain_write(snapshot: &Snapshot, text: String) -> Write {
    match &snapshot.file {
        Some(file) => Write::change(file, text),
        None => Write::create(snapshot.brain.path.clone(), text),
    }
}

/// Adds the file of compacted entries to `writes`, and returns the brain without them.
pub(crate) fn add_compacted(brain: &BrainFile, compaction: Compaction, writes: &mut Vec<Write>) -> String {
    let path = brain.compacted_dir().join(compaction.file_name);
    writes.push(Write { before: files::read_bytes(&path).ok().flatten(), ..Write::create(path, compaction.file) });
    compaction.brain
}

pub(crate) fn pending_file(brain: &BrainFile, change: &Change, allowed: &[String]) -> Write {
    let text = marked(change.to_pending(), allowed);
    let minute = change.session.time().map(|time| time.format("%Y%m%d-%H%M").to_string()).unwrap_or_default();
    let id = change.session.stamp.id.clone().unwrap_or_else(|| short_hash(&text, 8));
    Write::create(brain.pending_dir().join(format!("{minute}-{id}.md")), text)
}

/// Parses a brain that is about to be written, and refuses it unless each of `changes` reads back.
pub(crate) fn verified<'a, 'c>(
    text: &'a str,
    brain: &BrainFile,
    changes: impl IntoIterator<Item = &'c Change>,
) -> Result<Document<'a>> {
    let document = Document::parse(text);
    let mut sessions = SessionSet::default();
    document.sessions().for_each(|session| _ = sessions.insert(session));
    if text.len() as u64 > crate::document::MAX_BYTES {
        return Err(Error::new("The brain would grow past the limit of 64 MB")
            .hint("Run `brain compact`, or start a second brain with --new."));
    }
    if !changes.into_iter().all(|change| !change.has_entry() || sessions.contains(&change.session)) {
        let cause = format!(
            "{} has an unclosed code fence or HTML block that would hide the new session, so nothing was written",
            brain.path.display()
        );
        return Err(Error::new(cause).hint("Close it, then try again."));
    }
    Ok(document)
}

/// The secrets on the lines of `text` that carry the marker.
pub(crate) fn allowed_secrets(text: &str) -> Vec<String> {
    let marked = text.lines().filter(|line| line.contains(ALLOW_MARKER));
    marked.flat_map(|line| secrets::find(line).into_iter().map(|secret| line[secret.span].to_owned())).collect()
}

/// `text` with the marker on each line that holds one of the `allowed` secrets.
pub(crate) fn marked(text: String, allowed: &[String]) -> String {
    if allowed.is_empty() {
        return text;
    }
    let forms: Vec<String> = allowed.iter().flat_map(|secret| written_forms(secret)).collect();
    let mark = |line: &str| {
        if line.contains(ALLOW_MARKER) || !forms.iter().any(|form| line.contains(form)) {
            return line.to_owned();
        }
        let content = line.trim_end();
        let content = content.strip_suffix(" |").filter(|_| line.starts_with('|')).unwrap_or(content);
        format!("{content} {ALLOW_MARKER}{}", &line[content.len()..])
    };
    text.split_inclusive('\n').map(mark).collect()
}
