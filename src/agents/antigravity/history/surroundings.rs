//! What a conversation's log does not say of itself: which project it is in, and who started it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::agents::content::{parsed, str_of};
use crate::agents::editor::path_of_uri;
use crate::agents::rewritten::{Memo, bytes_of};
use crate::agents::side_file;
use crate::agents::topmost;
use crate::files::{self, file_name};
use crate::text::without_bom;
use crate::transcript::Millis;

/// Long texts are cut in this one, and the arguments of calls are encoded twice.
pub const SHORT_LOG: &str = "transcript.jsonl";
/// Only newer versions write this one.
pub const FULL_LOG: &str = "transcript_full.jsonl";

const GENERATED_FOLDER: &str = ".system_generated";
const SUBAGENTS_STARTED: &str = "Created the following subagents";
const LONGEST_FIRST_STEP: u64 = 8 << 20;
/// A prompt is in the list of all prompts at most this long before or after it is in its conversation's log.
const LISTED_WITHIN: u64 = 60_000;

pub fn logs_of(conversation: &Path) -> PathBuf {
    conversation.join(GENERATED_FOLDER).join("logs")
}

/// The folder of the conversation that has `log`.
pub fn conversation_of(log: &Path) -> &Path {
    log.ancestors().nth(3).unwrap_or(log)
}

pub fn first_step_in(log: &Path) -> Value {
    let line = File::open(log).ok().and_then(|log| BufReader::new(log.take(LONGEST_FIRST_STEP)).split(b'\n').next());
    let line = line.and_then(Result::ok).unwrap_or_default();
    parsed(without_bom(&line)).unwrap_or_default()
}

/// A prompt in the command-line program's list of them all.
#[derive(Deserialize)]
struct Typed {
    /// A conversation's first prompt may be listed before it has an id.
    #[serde(rename = "conversationId")]
    conversation: Option<String>,
    workspace: String,
    display: Option<String>,
    timestamp: Option<Millis>,
}

#[derive(Default)]
struct Workspaces {
    by_conversation: HashMap<String, String>,
    without_conversation: Vec<Typed>,
}

fn workspaces(root: &Path) -> std::sync::Arc<Workspaces> {
    static LISTS: Memo<Workspaces> = Memo::new();
    LISTS.of(&root.join("history.jsonl"), |list| {
        let mut workspaces = Workspaces::default();
        let bytes = bytes_of(list).unwrap_or_default();
        for typed in bytes.split(|byte| *byte == b'\n').filter_map(parsed::<Typed>) {
            match typed.conversation {
                Some(id) => _ = workspaces.by_conversation.entry(id).or_insert(typed.workspace),
                None => workspaces.without_conversation.push(typed),
            }
        }
        workspaces
    })
}

/// The folder in which the conversation `id` was held, if the program noted it.
pub fn workspace_of(root: &Path, id: &str) -> Option<String> {
    workspaces(root).by_conversation.get(id).cloned().or_else(|| {
        let latest = side_file::json(&root.join("cache").join("last_conversations.json"));
        latest.as_object()?.iter().find(|(_, latest)| *latest == id).map(|(workspace, _)| workspace.clone())
    })
}

/// The folder in which `prompt` was typed at about `time`.
pub fn workspace_of_prompt(root: &Path, prompt: &str, time: Millis) -> Option<String> {
    let workspaces = workspaces(root);
    let distance = |typed: &&Typed| typed.timestamp.unwrap_or(0).abs_diff(time);
    let alike =
        workspaces.without_conversation.iter().filter(|typed| typed.display.as_deref().map(str::trim) == Some(prompt));
    alike.min_by_key(distance).filter(|typed| distance(typed) <= LISTED_WITHIN).map(|typed| typed.workspace.clone())
}

/// A conversation that started a subagent.
#[derive(Clone)]
pub struct Parent {
    pub id: String,
    /// Where it had the subagent work.
    pub workspace: Option<String>,
}

/// The conversation that the person started, if `conversation` is that of a subagent.
pub fn root_conversation(conversation: &Path) -> Option<Parent> {
    static PARENTS: Memo<HashMap<String, Parent>> = Memo::new();
    let all = conversation.parent()?;
    let id = file_name(conversation);
    if workspace_of(all.parent()?, id).is_some() {
        return None;
    }
    let parents = PARENTS.of(all, parents_in);
    Some(topmost(parents.get(id)?, |parent| parents.get(&parent.id)).clone())
}

/// The folder in which subagents are to work, if `result` is that of the call that started them.
pub fn workspace_of_subagents(result: &str) -> Option<String> {
    let uris = result.strip_prefix(SUBAGENTS_STARTED)?.split_once(r#""workspaceUris":"#)?.1;
    path_of_uri(uris.split('"').nth(1)?)
}

/// By a subagent's id, its parent. Only the parent knows: newer versions keep a file for each subagent, and all
/// log the result of the call. A fork repeats its original's log, so the older of two has the say.
fn parents_in(all: &Path) -> HashMap<String, Parent> {
    static CHILD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""conversationId":\s*"([\w-]+)""#).expect("the pattern is fixed"));
    let mut conversations: Vec<fs::DirEntry> = fs::read_dir(all).into_iter().flatten().flatten().collect();
    conversations.sort_by_cached_key(|folder| folder.metadata().and_then(|metadata| metadata.created()).ok());
    let mut parents = HashMap::new();
    for conversation in conversations.iter().map(fs::DirEntry::path) {
        let noted = files::list(&conversation.join(GENERATED_FOLDER).join("subagents"));
        let mut children: Vec<String> =
            noted.iter().filter_map(|note| file_name(note).strip_suffix(".json")).map(str::to_owned).collect();
        let mut workspace = None;
        let logs = [SHORT_LOG, FULL_LOG].map(|name| logs_of(&conversation).join(name));
        let log = logs.iter().find_map(|log| bytes_of(log).ok()).unwrap_or_default();
        for found in memchr::memmem::find_iter(&log, SUBAGENTS_STARTED) {
            let start = memchr::memrchr(b'\n', &log[..found]).map_or(0, |line_break| line_break + 1);
            let step = serde_json::Deserializer::from_slice(&log[start..]).into_iter::<Value>().next();
            let step = step.and_then(Result::ok).unwrap_or_default();
            // A call that merely prints such a result does not start with it.
            let result = super::import::without_times(str_of(&step["content"]));
            if result.starts_with(SUBAGENTS_STARTED) {
                workspace = workspace.or_else(|| workspace_of_subagents(result));
                children.extend(CHILD.captures_iter(result).map(|child| child[1].to_owned()));
            }
        }
        let parent = Parent { id: file_name(&conversation).to_owned(), workspace };
        for child in children {
            parents.entry(child).or_insert_with(|| parent.clone());
        }
    }
    parents
}
