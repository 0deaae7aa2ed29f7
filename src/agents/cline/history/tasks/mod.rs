//! Reads a task folder, as Cline 2 and its forks keep them.
//!
//! `ui_messages.json` has what the person saw, with its times and tokens, and is the transcript.
//! `api_conversation_history.json` has what the model saw, and may lack its start and its end. It is read for what
//! tools printed, and stands in for the other file where that is lost.

mod billing;
mod sent;
mod shown;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::agents::checkpoint::Bookmark;
use crate::agents::content::parsed;
use crate::agents::reader::Outlet;
use crate::agents::rewritten::{Document, Memo, bytes_of};
use crate::agents::sink::{ImportedSession, Sink};
use crate::agents::{Machine, SessionOpening, Sessions, editor, side_file, topmost};
use crate::files::{self, file_name};
use crate::transcript::Body;

pub const FOLDER: &str = "tasks";
/// A checkpoint is a whole git repository.
pub const SKIPPED_FOLDERS: &[&str] = &["checkpoints", "command-output"];

const SHOWN_FILE: &str = "ui_messages.json";
const SENT_FILE: &str = "api_conversation_history.json";
const ITEM_FILE: &str = "history_item.json";

/// The folders that hold the tasks of the extension `id`, one for each editor.
pub fn folders(machine: &Machine, id: &str) -> Vec<PathBuf> {
    editor::extension_folders(machine, id).iter().map(|folder| folder.join(FOLDER)).collect()
}

pub fn is_transcript(name: &str) -> bool {
    [SHOWN_FILE, SENT_FILE].contains(&name)
}

/// [`Transcripts::opening`](crate::agents::Transcripts::opening) for the tasks of `agent`.
pub fn opening(agent: &str, path: &Path, id: &str) -> Option<SessionOpening> {
    let folder = path.parent().filter(|folder| file_name(folder) == id)?;
    let time_in_id = id.split('_').next().and_then(|time| time.parse().ok());
    let started = time_in_id.or_else(|| side_file::json(&folder.join(SHOWN_FILE))[0]["ts"].as_i64());
    Some(SessionOpening { agent: agent.to_owned(), started: started.unwrap_or(0) })
}

/// [`Transcripts::read`](crate::agents::Transcripts::read) for the tasks of `agent`.
pub fn read(agent: &str, path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
    let task = Task::in_folder(path.parent().unwrap_or(path));
    let mut session = ImportedSession::new(agent, &task.root_id);
    session.is_subagent = task.root_id != task.id;
    let bytes = bytes_of(path)?;
    let document = Document::parse(&bytes, "messages");
    bookmark.restart();
    document.count_in(bookmark);

    let mut events = Vec::new();
    let mut sink = Sink::new(&mut session, &mut events);
    sink.wants_output = outlet.wants_output_of(&bytes);
    sink.cwd(task.cwd.as_deref());
    if file_name(path) == SHOWN_FILE {
        bookmark.bad_lines += shown::read(&task, &document, &mut sink);
    } else if !task.has_shown_file() {
        sink.set_millis(task.id.parse().ok().or(task.last_active));
        sent::read(&task, &document, &mut sink);
    } else {
        // All that this file has to give is tool output, to a raw scan.
        bookmark.lines = 0;
        if sink.wants_output {
            sent::read(&task, &document, &mut sink);
            events.retain(|event| matches!(event.body, Body::Output(_)));
        }
    }
    // A task names its project only after its first prompt, and that project may be excluded.
    if session.cwd.is_none() && events.iter().all(|event| matches!(event.body, Body::Prompt(_))) {
        events.clear();
    }
    outlet.send(&session, &mut events);
    Ok(Sessions::Only(session))
}

/// What the files around a task's messages say of it.
struct Task<'a> {
    folder: &'a Path,
    id: &'a str,
    /// The task that the person started, which is this one unless it was delegated.
    root_id: String,
    cwd: Option<String>,
    /// The one that was used last.
    model: Option<String>,
    last_active: Option<i64>,
}

/// A task in Cline's list of them all.
#[derive(Default, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    cwd_on_task_initialization: Option<String>,
    model_id: Option<String>,
}

impl<'a> Task<'a> {
    fn in_folder(folder: &'a Path) -> Self {
        static LISTS: Memo<HashMap<String, Listed>> = Memo::new();
        let id = file_name(folder);
        let item = side_file::json(&folder.join(ITEM_FILE));
        let list = folder.parent().unwrap_or(folder).with_file_name("state").join("taskHistory.json");
        let listed = LISTS.of(&list, tasks_listed_in).get(id).cloned().unwrap_or_default();

        let root_id = topmost(id.to_owned(), |id| {
            let item = side_file::json(&folder.with_file_name(id).join(ITEM_FILE));
            item["parentTaskId"].as_str().filter(|id| !id.is_empty() && !id.contains(['/', '\\'])).map(str::to_owned)
        });
        let cwd = item["workspace"].as_str().map(str::to_owned).or(listed.cwd_on_task_initialization);
        Self { folder, id, root_id, cwd, model: listed.model_id, last_active: item["ts"].as_i64() }
    }

    /// Roo replaces a file by way of copies that have its name within theirs, and in between the file is missing.
    fn has_shown_file(&self) -> bool {
        self.folder.join(SHOWN_FILE).exists()
            || files::list(self.folder).iter().any(|file| file_name(file).contains(SHOWN_FILE))
    }
}

fn tasks_listed_in(list: &Path) -> HashMap<String, Listed> {
    let bytes = bytes_of(list).unwrap_or_default();
    let records = Document::parse(&bytes, "tasks").records;
    let tasks = records.iter().filter_map(|record| parsed::<Listed>(record.get()));
    tasks.map(|task| (task.id.clone(), task)).collect()
}
