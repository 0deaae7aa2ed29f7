//! Gemini CLI chats: one JSON object, or a log of messages and changes to them.
//!
//! Every message that was ever written is kept, as rewound and compressed turns were still paid for.

use std::path::Path;

use serde_json::Value;

use super::{Dialect, Session, Sink, input_of, key, text_of};
use crate::files::file_name;
use crate::transcript::{Access, Body, Call, Tokens, Usage};

pub fn start(path: &Path, session: &mut Session) -> Dialect {
    let Some(chats) = path.ancestors().find(|dir| dir.ends_with("chats")) else { return Dialect::Gemini };
    if let Some(parent) = path.parent().filter(|parent| *parent != chats) {
        (session.id, session.is_subagent) = (file_name(parent).to_owned(), true);
    }
    let project = chats.parent().unwrap_or(chats);
    let registered = || {
        let registry: Value =
            serde_json::from_slice(&std::fs::read(project.parent()?.with_file_name("projects.json")).ok()?).ok()?;
        let names_it = |(root, slug): &(&String, &Value)| {
            *slug == file_name(project) || crate::text::sha256(root) == file_name(project)
        };
        registry["projects"].as_object()?.iter().find(names_it).map(|(root, _)| root.clone())
    };
    session.cwd = std::fs::read_to_string(project.join(".project_root"))
        .ok()
        .map(|root| root.trim().to_owned())
        .or_else(registered);
    Dialect::Gemini
}

pub(super) fn read(record: Value, sink: &mut Sink) {
    if record.get("$rewindTo").is_some() {
        return;
    }
    if record.get("id").is_some() {
        return read_message(&record, sink);
    }
    let header = record.get("$set").unwrap_or(&record);
    if let Some(id) = header["sessionId"].as_str().filter(|_| !sink.session.is_subagent) {
        id.clone_into(&mut sink.session.id);
    }
    sink.at(header["startTime"].as_str());
    sink.cwd(header["projectHash"].as_str().map(|hash| format!("sha256:{hash}")).as_deref());
    header["summary"].as_str().into_iter().for_each(|summary| sink.title(2, summary));
    let mut after_summary = false;
    for message in header["messages"].as_array().into_iter().flatten() {
        // Compression makes up a prompt that holds the summary, and a reply that acknowledges it.
        if !(after_summary && message["type"] == "gemini" && !message["tokens"].is_object()) {
            read_message(message, sink);
        }
        after_summary = text_of(&message["content"]).contains("<state_snapshot>");
    }
}

fn read_message(message: &Value, sink: &mut Sink) {
    sink.at(message["timestamp"].as_str());
    sink.session.is_recognised |= message.get("content").is_some();
    let id = format!("{} {}", sink.session.id, message["id"]);
    let content = message.get("displayContent").filter(|shown| !shown.is_null()).unwrap_or(&message["content"]);
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    let texts =
        parts.iter().filter(|part| part["thought"] != true).filter_map(|part| part.as_str().or(part["text"].as_str()));
    match message["type"].as_str() {
        Some("user") => {
            let texts = texts.filter(|text| {
                !text.trim_start().starts_with("<session_context>") && !text.contains("<state_snapshot>")
            });
            let text = crate::transcript::echo::without_tag(&texts.collect::<Vec<_>>().join("\n"), "hook_context")
                .into_owned();
            let text = text.split("--- Content from referenced files ---").next().unwrap_or_default().trim();
            let is_command = text.starts_with('?')
                || text.strip_prefix('/').is_some_and(|rest| !rest.split(' ').next().unwrap_or_default().contains('/'));
            if !is_command && !text.starts_with("<hook_context>") {
                sink.prompt(key(&[&id]), text);
            }
        }
        Some("gemini") => sink.reply(key(&[&id]), &texts.collect::<String>()),
        _ => return,
    }
    for (call, number) in message["toolCalls"].as_array().into_iter().flatten().zip(0..) {
        let (name, arguments) = (call["name"].as_str().unwrap_or("unknown"), &call["args"]);
        let call_id = key(&[&id, &call["id"].as_str().map_or_else(|| number.to_string(), str::to_owned), "call"]);
        let access = match name {
            "read_file" => Some(Access::Read),
            "write_file" | "replace" if call["status"] != "cancelled" => Some(Access::Changed),
            _ => None,
        };
        let path = arguments["file_path"].as_str().or(arguments["absolute_path"].as_str()).map(str::to_owned);
        sink.call(
            call_id,
            Call {
                id: call_id,
                name: name.to_owned(),
                input: input_of(arguments),
                files: Vec::from_iter(path.zip(access)),
            },
        );
        let output = text_of(&call["result"]);
        let exited_badly = output.lines().any(|line| {
            line.strip_prefix("Exit Code: ").is_some_and(|code| code.parse::<i32>().is_ok_and(|code| code != 0))
        });
        sink.result(call_id, call["status"] == "error" || exited_badly, || output);
    }
    if let Some(tokens) = message["tokens"].as_object() {
        let [input, cached, output, thoughts, tool] = ["input", "cached", "output", "thoughts", "tool"]
            .map(|name| tokens.get(name).and_then(Value::as_u64).unwrap_or(0));
        let tokens = Tokens {
            input: input.saturating_sub(cached).saturating_add(tool),
            output: output.saturating_add(thoughts),
            cache_read: cached,
            cache_write: 0,
        };
        sink.push(
            key(&[&id, "usage"]),
            Body::Usage(Usage {
                model: message["model"].as_str().unwrap_or("unknown").to_owned(),
                tokens,
                ..Usage::default()
            }),
        );
    }
}
