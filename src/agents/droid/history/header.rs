//! The first line of a Droid session, which ties it to others.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::{reader, topmost};
use crate::files;
use crate::text::without_bom;

/// The field that names the session for which a subagent works.
pub const CALLER: &str = "callingSessionId";
const LONGEST: u64 = 1 << 20;

/// Null if it cannot be read.
pub fn of(transcript: &Path) -> Value {
    let mut line = Vec::new();
    let read =
        reader::open(transcript).and_then(|file| BufReader::new(file.take(LONGEST)).read_until(b'\n', &mut line));
    read.ok().and_then(|_| serde_json::from_slice(without_bom(&line)).ok()).unwrap_or_default()
}

pub fn sessions_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().find(|folder| folder.ends_with("sessions"))
}

/// The file of the session `id`. Mostly it lies beside `transcript`, but it may have run in another folder.
pub fn relative(transcript: &Path, id: &str) -> Option<PathBuf> {
    let name = format!("{id}.jsonl");
    let beside = Some(transcript.with_file_name(&name)).filter(|path| path.is_file());
    let elsewhere = || {
        let sessions = sessions_folder(transcript)?;
        files::list(sessions).into_iter().map(|folder| folder.join(&name)).find(|path| path.is_file())
    };
    beside.or_else(elsewhere).filter(|path| path != transcript)
}

/// The session of the person for whom `caller` works: itself, unless it is a subagent too.
pub fn root_session(transcript: &Path, caller: &str) -> String {
    topmost(caller.to_owned(), |id| of(&relative(transcript, id)?)[CALLER].as_str().map(str::to_owned))
}
