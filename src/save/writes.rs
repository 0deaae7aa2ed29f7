//! Turning new text into writes of a brain's files, for saves and edits alike.

use crate::document::Document;
use crate::document::change::Change;
use crate::document::compact::Compaction;
use crate::document::session::SID_FORMAT;
use crate::error::{Error, Result};
use crate::files;
use crate::plan::view::SessionSet;
use crate::privacy::secrets::{self, ALLOW_MARKER};
use crate::privacy::written_forms;
use crate::text::short_hash;
use crate::workspace::write::Write;
use crate::workspace::{BrainFile, Snapshot};

/// A change without a session's id is named by a hash that is as long as one.
const HASH_LENGTH: usize = 8;

/// Makes `text` the brain's own file.
pub(crate) fn brain_write(snapshot: &Snapshot, text: String) -> Write {
    match &snapshot.file {
        Some(file) => Write::change(file, text),
        None => Write::create(snapshot.brain.path.clone(), text),
    }
}

/// The file in the archive folder that takes the compacted entries.
pub(super) fn compacted_file(brain: &BrainFile, compaction: &Compaction) -> Write {
    let path = brain.compacted_dir().join(&compaction.file_name);
    let before = files::read_bytes(&path).ok().flatten();
    Write { before, ..Write::create(path, compaction.file.clone()) }
}

/// The file that takes a change in team mode. Its name sorts by time, and no other branch can choose the same.
pub(super) fn pending_file(brain: &BrainFile, change: &Change, allowed: &[String]) -> Write {
    let text = marked(change.to_pending(), allowed);
    let minute = change.session.time().map(|time| time.format(SID_FORMAT).to_string()).unwrap_or_default();
    let id = change.session.stamp.id.clone().unwrap_or_else(|| short_hash(&text, HASH_LENGTH));
    Write::create(brain.pending_dir().join(format!("{minute}-{id}.md")), text)
}

/// Parses a brain that is about to be written, and refuses it unless each of `changes` reads back.
pub(super) fn verified<'text, 'change>(
    text: &'text str,
    brain: &BrainFile,
    changes: impl IntoIterator<Item = &'change Change>,
) -> Result<Document<'text>> {
    if text.len() as u64 > files::MAX_BYTES {
        return Err(Error::new("The brain would grow past the limit of 64 MB")
            .hint("Run `brain compact`, or start a second brain with --new."));
    }
    let document = Document::parse(text);
    let mut sessions = SessionSet::default();
    for session in document.sessions() {
        sessions.insert(session);
    }
    if changes.into_iter().any(|change| change.has_entry() && !sessions.contains(&change.session)) {
        let cause = format!(
            "{} has an unclosed code fence or HTML block that would hide the new session, so nothing was written",
            brain.path.display()
        );
        return Err(Error::new(cause).hint("Close it, then try again."));
    }
    Ok(document)
}

/// The text of each secret in `text`.
pub(super) fn secrets_in(text: &str) -> Vec<String> {
    secrets::find(text).into_iter().map(|secret| text[secret.span].to_owned()).collect()
}

/// The secrets on the lines of `text` that carry the marker.
pub(crate) fn allowed_secrets(text: &str) -> Vec<String> {
    text.lines().filter(|line| line.contains(ALLOW_MARKER)).flat_map(secrets_in).collect()
}

/// `text` with the marker on each line that holds one of the `allowed` secrets.
pub(crate) fn marked(text: String, allowed: &[String]) -> String {
    if allowed.is_empty() {
        return text;
    }
    let forms: Vec<String> = allowed.iter().flat_map(|secret| written_forms(secret)).collect();
    let mut result = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if !line.contains(ALLOW_MARKER) && forms.iter().any(|form| line.contains(form)) {
            result.push_str(&with_marker(line));
        } else {
            result.push_str(line);
        }
    }
    result
}

/// The marker goes at the end of the line, or in a table at the end of its last cell.
fn with_marker(line: &str) -> String {
    let mut content = line.trim_end();
    if line.starts_with('|') {
        content = content.strip_suffix(" |").unwrap_or(content);
    }
    format!("{content} {ALLOW_MARKER}{}", &line[content.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_marked_once_and_a_table_row_inside_its_last_cell() {
        let allowed = ["hunter2".to_owned()];
        let once = marked("- Use hunter2\r\n| 1 | hunter2 |\n- Other\n".into(), &allowed);
        assert_eq!(once, format!("- Use hunter2 {ALLOW_MARKER}\r\n| 1 | hunter2 {ALLOW_MARKER} |\n- Other\n"));
        assert_eq!(marked(once.clone(), &allowed), once);
    }
}
