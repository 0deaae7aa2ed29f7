//! Turns one request of a chat, with its response, into events.
//!
//! A fork gives the requests that it copies new ids and times, and keeps only the ids in their results. So a turn's
//! keys come from its result. Until it has one, the turn is a draft with other keys, which are withdrawn afterwards.

use serde_json::Value;

use super::calls::{Calls, Use};
use crate::agents::content::{count_of, items_of, str_of};
use crate::agents::editor::path_of;
use crate::agents::sink::{Sink, key};
use crate::transcript::{Body, Extent, Millis, Tokens, Usage};

/// A response may end with fewer parts than it had on the way, as when a call to the model is tried again.
const MOST_PARTS_DROPPED: usize = 32;

/// Where a request stands in its chat.
pub struct Position {
    pub index: usize,
    /// When the chat was begun, or forked.
    pub created: Option<Millis>,
    pub is_undone: bool,
}

/// A stretch of a response.
enum Step {
    Said(String),
    Used(Use),
}

pub fn read(request: &Value, at: Position, sink: &mut Sink) {
    let prompt = request["message"]["text"].as_str().or(request["message"].as_str()).unwrap_or_default();
    let own_id = match request["requestId"].as_str() {
        Some(id) => format!("{} {id}", sink.session.id),
        None => format!("{} {}", sink.session.id, at.index),
    };
    let result = &request["result"];
    let lasting_id = result["metadata"]["responseId"].as_str().or(result["metadata"]["modelMessageId"].as_str());
    sink.set_millis(request["timestamp"].as_i64());

    let draft_id = format!("{own_id} draft");
    if result.is_object() || at.is_undone {
        withdraw(&draft_id, items_of(&request["response"]).len(), sink);
    }
    let id = match lasting_id {
        Some(id) => format!("{id} {prompt}"),
        None if is_copy_in_fork(request, &at) => return,
        None if result.is_object() => own_id,
        None if at.is_undone => return,
        None => draft_id,
    };

    // VS Code makes up a request when a button is pressed, or a command in the background ends.
    if !request["confirmation"].is_string() && request["isSystemInitiated"] != true {
        sink.prompt(key(&[&id, "prompt"]), prompt);
    }
    let steps = steps_of(request);
    let last = steps.len().saturating_sub(1);
    for (number, step) in steps.into_iter().enumerate() {
        if number == last {
            sink.set_millis(end_of(request));
        }
        let step_key = step_key(&id, number);
        match step {
            Step::Said(text) => sink.reply(step_key, &text),
            Step::Used(used) => used.send(step_key, result.is_object(), sink),
        }
    }
    for (number, usage) in usages_of(request).into_iter().enumerate() {
        sink.counted(key(&[&id, "usage", &number.to_string()]), usage);
    }
}

fn step_key(id: &str, number: usize) -> u64 {
    key(&[id, &number.to_string()])
}

/// Takes back all that a draft of a response with so many `parts` can have given.
fn withdraw(draft_id: &str, parts: usize, sink: &mut Sink) {
    let steps = (0..parts + MOST_PARTS_DROPPED).map(|number| step_key(draft_id, number));
    for key in steps.chain([key(&[draft_id, "prompt"]), key(&[draft_id, "usage", "0"])]) {
        sink.push(key, Body::Withdrawn);
    }
}

/// A fork dates its copies a millisecond apart, as if they had taken no time.
fn is_copy_in_fork(request: &Value, at: &Position) -> bool {
    let time = at.created.map(|created| created.saturating_add(at.index as Millis));
    time.is_some() && request["timestamp"].as_i64() == time && request["modelState"]["completedAt"].as_i64() == time
}

fn end_of(request: &Value) -> Option<Millis> {
    request["timestamp"].as_i64()?.checked_add(request["result"]["timings"]["totalElapsed"].as_i64()?)
}

fn steps_of(request: &Value) -> Vec<Step> {
    let mut calls = Calls::of(&request["result"]["metadata"]);
    let mut steps = Vec::new();
    let mut text = String::new();
    for part in items_of(&request["response"]) {
        match part["kind"].as_str() {
            None => text.push_str(part.as_str().unwrap_or(str_of(&part["value"]))),
            Some("markdownContent" | "markdownVuln") => text.push_str(str_of(&part["content"]["value"])),
            Some("inlineReference") => text.push_str(&name_in(part)),
            Some("toolInvocationSerialized") => {
                if let Some(used) = calls.shown_in(part) {
                    end_stretch(&mut text, &mut steps);
                    steps.push(Step::Used(used));
                }
            }
            Some("textEditGroup" | "notebookEditGroup") => {
                let Some(path) = path_of(&part["uri"]) else { continue };
                match steps.last_mut() {
                    Some(Step::Used(used)) if used.edits() => used.changed(path),
                    _ => steps.push(Step::Used(Use::edit_of(path))),
                }
            }
            Some(_) => {}
        }
    }
    steps.extend(calls.not_shown().into_iter().map(Step::Used));
    end_stretch(&mut text, &mut steps);
    steps
}

fn end_stretch(text: &mut String, steps: &mut Vec<Step>) {
    let said = without_empty_blocks(&std::mem::take(text));
    if !said.trim().is_empty() {
        steps.push(Step::Said(said));
    }
}

/// VS Code shows each edit within a code block that is stored empty.
fn without_empty_blocks(text: &str) -> String {
    let mut kept = String::new();
    let mut block: Option<(usize, &str)> = None;
    for line in text.split_inclusive('\n') {
        let fence = &line[..line.len() - line.trim_start_matches('`').len()];
        match block {
            None if fence.starts_with("```") => block = Some((kept.len(), fence)),
            Some((start, opening)) if line.trim_end() == opening => {
                block = None;
                if kept[start..].lines().skip(1).all(|line| line.trim().is_empty()) {
                    kept.truncate(start);
                    continue;
                }
            }
            _ => {}
        }
        kept.push_str(line);
    }
    kept
}

/// The file or symbol that a reference in the middle of a sentence stands for.
fn name_in(part: &Value) -> String {
    let target = &part["inlineReference"];
    let path = target["path"].as_str().or(target["uri"]["path"].as_str());
    let name = part["name"].as_str().or(target["name"].as_str()).or(path.and_then(|path| path.rsplit('/').next()));
    name.map(|name| format!("`{name}`")).unwrap_or_default()
}

/// None of these is all that was billed. The prompt is mostly counted only for the last of a turn's many calls to the
/// model, and never with what was written to the cache.
fn usages_of(request: &Value) -> Vec<Usage> {
    let metadata = &request["result"]["metadata"];
    let part =
        |model: &str, tokens| Usage { model: model.to_owned(), tokens, extent: Extent::Part, ..Usage::default() };
    let mut usages = Vec::new();
    for total in items_of(&request["modelTotals"]) {
        let cache_read = count_of(&total["cachedTokens"]);
        let input = count_of(&total["inputTokens"]);
        let tokens = Tokens { input, output: count_of(&total["outputTokens"]), cache_read, cache_write: 0 }
            .without_cached_input();
        usages.push(part(total["model"].as_str().unwrap_or("unknown"), tokens));
    }
    if usages.is_empty() {
        let places = [request, &request["result"]["usage"], metadata];
        let most = |name: &str| places.iter().map(|place| count_of(&place[name])).max().unwrap_or(0);
        let output = most("completionTokens").max(most("outputTokens"));
        let model = metadata["resolvedModel"].as_str().or(request["modelId"].as_str()).unwrap_or("unknown");
        usages.push(part(model, Tokens { input: most("promptTokens"), output, ..Tokens::default() }));
    }
    usages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_blocks_without_code_go() {
        assert_eq!(without_empty_blocks("Edit:\n````\n\n````\nDone"), "Edit:\nDone");
        let two_blocks = "```sh\nls\n```\n\n```\na.rs\n```\n";
        assert_eq!(without_empty_blocks(two_blocks), two_blocks);
    }
}
