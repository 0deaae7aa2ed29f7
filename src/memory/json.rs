//! A brain and its sessions as `load --json` and `show --json` print them.

use serde_json::{Map, Value, json};

use super::load::Model;
use crate::document::{Fact, Field, Part, Session};
use crate::text::normalize::kebab;

pub fn brain_json(model: &Model, path: &str) -> Value {
    let [decisions, patterns, gotchas] = &model.knowledge;
    let sections = model.other_sections.iter().map(|section| json!({"title": section.title, "text": section.text}));
    json!({
        "path": path,
        "name": model.name,
        "format": model.format,
        "last_updated": model.last_updated,
        "session_count": model.session_count,
        "pending": model.pending,
        "identity": fields_json(model, Part::Identity, &model.identity),
        "state": fields_json(model, Part::State, &model.state),
        "sessions": model.sessions.iter().map(session_json).collect::<Value>(),
        "decisions": list(decisions, decision_json),
        "patterns": list(patterns, pinnable_json),
        "gotchas": list(gotchas, pinnable_json),
        "retired": model.retired,
        "next_steps": list(&model.next_steps, step_json),
        "key_files": list(&model.key_files, key_file_json),
        "sections": sections.collect::<Value>(),
    })
}

/// Every standard field of `part`, then the author's own.
fn fields_json(model: &Model, part: Part, written: &[Fact]) -> Map<String, Value> {
    let mut fields = Map::new();
    for field in Field::of(part) {
        fields.insert(field.key().to_owned(), json!(model.field(*field)));
    }
    for own in written.iter().filter(|fact| Field::named(&fact.text).is_none()) {
        fields.insert(kebab(&own.text).replace('-', "_"), json!(own.detail));
    }
    fields
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn list(facts: &[Fact], each: impl Fn(&Fact) -> Value) -> Value {
    facts.iter().map(each).collect()
}

fn decision_json(decision: &Fact) -> Value {
    json!({
        "text": decision.text,
        "rationale": non_empty(&decision.detail),
        "number": decision.number,
        "date": decision.date,
        "pinned": decision.pinned,
    })
}

fn pinnable_json(item: &Fact) -> Value {
    json!({"text": item.text, "pinned": item.pinned})
}

fn step_json(step: &Fact) -> Value {
    json!({"text": step.text, "context": non_empty(&step.detail)})
}

fn key_file_json(file: &Fact) -> Value {
    json!({"path": file.text, "role": file.detail, "removed": file.removed})
}

pub fn session_json(session: &Session) -> Value {
    let texts = |facts: &[Fact]| list(facts, |fact| json!({"text": fact.text}));
    let details = &session.details;
    json!({
        "number": session.number,
        "sid": session.sid,
        "date": session.date,
        "summary": session.summary,
        "decisions": list(&session.decisions, |fact| json!({"text": fact.text, "rationale": non_empty(&fact.detail)})),
        "discoveries": texts(&session.discoveries),
        "files": list(&session.files, |fact| json!({"path": fact.text, "note": non_empty(&fact.detail)})),
        "retrospective": non_empty(&session.retrospective),
        "gotchas": texts(&session.gotchas),
        "issues": session.issues,
        "progress": texts(&session.progress),
        "still_open": texts(&session.still_open),
        "next_steps": list(&session.next_steps, step_json),
        "title": details.title,
        "mood": details.mood,
        "task": details.task,
        "agent": details.agent,
        "branch": details.branch,
        "minutes": details.minutes,
        "started": session.stamp.started,
        "ended": session.stamp.ended,
        "id": session.stamp.id,
        "transcript": session.stamp.transcript,
        "notes": non_empty(&session.notes),
    })
}
