//! Reads the files in `projects/PROJECT/agent-transcripts/`. They have words and calls, but no results or tokens.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use chrono::{DateTime, NaiveDateTime, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::stand_ins::{Source, Turns};
use super::{TRANSCRIPTS, slug, tools};
use crate::agents::content::{items_of, spoken_texts, str_of, without_tags};
use crate::agents::cursor::NAME;
use crate::agents::jsonl::Importer;
use crate::agents::reader::{Bookmark, Outlet};
use crate::agents::rewritten::bytes_of;
use crate::agents::sink::Sink;
use crate::agents::{ImportedSession, Sessions};
use crate::files::file_name;
use crate::files::stamp::Stamp;
use crate::transcript::Millis;

/// What Cursor puts into a message beside the person's words.
const INJECTED: [&str; 9] = [
    "timestamp",
    "user_info",
    "rules",
    "git_status",
    "attached_files",
    "system_reminder",
    "system_notification",
    "open_and_recently_viewed_files",
    "additional_data",
];
/// How the queries begin that Cursor puts in the person's place when a task in the background ends.
const NOTICES: [&str; 2] = ["Briefly inform the user about the task result", "Perform any necessary follow-up actions"];
/// Stands where the model's reasoning was.
const HIDDEN: &str = "[REDACTED]";

#[derive(Serialize, Deserialize)]
pub(super) struct Transcript {
    path: PathBuf,
    slug: String,
    turns: Turns,
    /// How many replies and calls the turn has had.
    steps: u32,
    /// The last prompt had a time of its own.
    is_timed: bool,
    /// When the file was last written, which is the best that is known of its latest records.
    #[serde(skip)]
    written: Option<Millis>,
}

/// The id of the chat whose subagent wrote the file.
pub(super) fn parent_of(path: &Path) -> Option<&str> {
    let folder = path.parent().filter(|folder| folder.ends_with("subagents"))?;
    folder.parent().filter(|parent| !parent.ends_with(TRANSCRIPTS)).map(file_name)
}

fn millis(time: SystemTime) -> Millis {
    DateTime::<Utc>::from(time).timestamp_millis()
}

impl Importer for Transcript {
    const AGENT: &'static str = NAME;
    type Record<'a> = Value;

    fn start(path: &Path, session: &mut ImportedSession) -> Self {
        let parent = parent_of(path);
        let turns = Turns::new(Source::Transcript, parent.map(|_| session.id.as_str()));
        if let Some(parent) = parent {
            session.id = parent.to_owned();
            session.is_subagent = true;
        }
        let transcripts = path.ancestors().find(|folder| folder.ends_with(TRANSCRIPTS));
        let project = transcripts.and_then(Path::parent).unwrap_or(path);
        let slug = file_name(project).to_owned();
        let notes = slug::notes(project, &session.id);
        session.cwd = notes["cwd"].as_str().filter(|cwd| !cwd.is_empty()).map(str::to_owned);
        if session.cwd.is_none()
            && let [only] = &slug::existing(&slug)[..]
        {
            session.cwd = Some(only.to_string_lossy().into_owned());
        }
        let made = || path.metadata().ok().map(|file| Stamp::of(&file)).map(|file| file.created.min(file.modified));
        let noted = notes["createdAtMs"].as_i64().filter(|_| parent.is_none());
        session.time = noted.or_else(|| made().map(millis)).unwrap_or(0);
        Self { path: path.to_owned(), slug, turns, steps: 0, is_timed: false, written: None }
    }

    fn read(&mut self, record: Value, sink: &mut Sink) -> serde_json::Result<()> {
        let content = &record["message"]["content"];
        sink.session.is_recognised |= record["role"].is_string() || record["type"] == "turn_ended";
        match str_of(&record["role"]) {
            "user" => self.prompt(&spoken_texts(content).join("\n"), sink),
            "assistant" => {
                self.reply(&spoken_texts(content).join("\n"), sink);
                for block in items_of(content).iter().filter(|block| block["type"] == "tool_use") {
                    self.call(str_of(&block["name"]), &block["input"], sink);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Neither the notes, nor the disk, nor a call's path has settled where it ran.
    fn finish(&mut self, sink: &mut Sink) {
        if sink.session.cwd.is_none() {
            let likeliest = slug::existing(&self.slug).first().map(|folder| folder.to_string_lossy().into_owned());
            sink.cwd(likeliest.or_else(|| slug::guess(&self.slug)).as_deref());
        }
    }
}

impl Transcript {
    fn prompt(&mut self, message: &str, sink: &mut Sink) {
        let query = message.split_once("<user_query>");
        let words = match query {
            Some((_, rest)) => rest.rsplit_once("</user_query>").map_or(rest, |(words, _)| words).to_owned(),
            None => without_tags(message, &INJECTED),
        };
        if words.trim().is_empty() || NOTICES.iter().any(|notice| words.trim_start().starts_with(notice)) {
            return;
        }
        let time = time_in(query.map_or(message, |(before, _)| before));
        self.is_timed = time.is_some();
        sink.set_millis(time);
        self.turns.begin(&words);
        self.steps = 0;
        sink.prompt(self.turns.key_of_prompt(&sink.session.id), &words);
    }

    fn reply(&mut self, text: &str, sink: &mut Sink) {
        let key = self.next_key(sink);
        sink.reply(key, &text.replace(HIDDEN, ""));
    }

    fn call(&mut self, tool: &str, arguments: &Value, sink: &mut Sink) {
        let key = self.next_key(sink);
        let call = tools::call(key, tool, std::slice::from_ref(arguments));
        if sink.session.cwd.is_none() {
            let paths = call.files.iter().map(|file| file.path.as_str());
            let mut paths = paths.chain(arguments["working_directory"].as_str());
            sink.cwd(paths.find_map(|path| slug::around(&self.slug, path)));
        }
        sink.call(key, call);
    }

    /// The key of the next reply or call, whose time this sets too.
    fn next_key(&mut self, sink: &mut Sink) -> u64 {
        if !self.is_timed {
            let modified = || self.path.metadata().and_then(|file| file.modified()).map_or(0, millis);
            let written = *self.written.get_or_insert_with(modified);
            sink.set_millis(Some(written.max(sink.session.time)));
        }
        self.steps += 1;
        self.turns.key_of(&[&sink.session.id, &self.steps.to_string()])
    }
}

/// Newer prompts start with such as `<timestamp>Sunday, Nov 15, 2026, 4:42 PM (UTC+5:30)</timestamp>`.
fn time_in(text: &str) -> Option<Millis> {
    static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<timestamp>[A-Za-z]+, ([^(<]+) \(UTC(?:([+-])([0-9]{1,2})(?::([0-9]{2}))?)?\)")
            .expect("the pattern is fixed")
    });
    let found = TIMESTAMP.captures(text)?;
    let local = NaiveDateTime::parse_from_str(&found[1], "%b %d, %Y, %I:%M %p").ok()?;
    let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<i64>().ok()).unwrap_or(0);
    let sign = if found.get(2).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
    Some(local.and_utc().timestamp_millis() - sign * (number(3) * 60 + number(4)) * 60_000)
}

/// Reads an older transcript, in plain text. A line `user:` or `assistant:` starts each message.
pub(super) fn read_plain(path: &Path, bookmark: &mut Bookmark, outlet: &mut Outlet) -> io::Result<Sessions> {
    static SPEAKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?mR)^(user|assistant):$").expect("the pattern is fixed"));
    bookmark.restart();
    let bytes = bytes_of(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let mut session = ImportedSession::new(NAME, file_name(path).trim_end_matches(".txt"));
    let mut transcript = Transcript::start(path, &mut session);
    let mut events = Vec::new();
    let mut sink = Sink::new(&mut session, &mut events);
    for (speaker, message) in SPEAKER.find_iter(&text).zip(SPEAKER.split(&text).skip(1)) {
        bookmark.lines += 1;
        bookmark.is_recognised = true;
        if speaker.as_str().ends_with("user:") {
            transcript.prompt(message, &mut sink);
        } else {
            transcript.plain_response(message, &mut sink);
        }
    }
    transcript.finish(&mut sink);
    outlet.send(&session, &mut events);
    Ok(Sessions::Only(session))
}

impl Transcript {
    /// Thoughts, calls and results each have a line in brackets, and go on for as long as lines are indented.
    fn plain_response(&mut self, message: &str, sink: &mut Sink) {
        let mut lines = message.lines().peekable();
        let mut spoken = String::new();
        while let Some(line) = lines.next() {
            if !["[Thinking]", "[Tool call]", "[Tool result]"].iter().any(|mark| line.starts_with(mark)) {
                spoken.extend([line, "\n"]);
                continue;
            }
            let mut arguments = Map::new();
            while let Some(inner) = lines.next_if(|inner| inner.is_empty() || inner.starts_with([' ', '\t'])) {
                if let Some((name, value)) = inner.split_once([':', '=']) {
                    arguments.entry(name.trim()).or_insert(value.trim().into());
                }
            }
            if let Some(tool) = line.strip_prefix("[Tool call]") {
                self.reply(&std::mem::take(&mut spoken), sink);
                self.call(tool.trim(), &arguments.into(), sink);
            }
        }
        self.reply(&without_tags(&spoken, &["think"]), sink);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompts_time_is_read_in_its_zone() {
        let utc = |text: &str| time_in(&format!("<timestamp>Sunday, {text}</timestamp>"));
        assert_eq!(utc("Nov 1, 2026, 12:05 AM (UTC)"), Some(1_793_491_500_000));
        assert_eq!(utc("Nov 1, 2026, 5:35 AM (UTC+5:30)"), Some(1_793_491_500_000));
        assert_eq!(utc("Oct 31, 2026, 8:05 PM (UTC-4)"), Some(1_793_491_500_000));
    }
}
