//! A brain and its sessions as `load --json` and `show --json` print them.

use serde_json::{Map, Value, json};

use super::Doubts;
use super::model::BrainModel;
use crate::document::ownership::Work;
use crate::document::{Field, Item, ItemKind, Listed, ListedFile, Part, Person, Session, Step};
use crate::evidence::Lapse;
use crate::text::normalize::kebab;

pub fn brain_json(model: &BrainModel, doubts: &Doubts) -> Value {
    let item = |item: &Item| item_json(item, doubts);
    let sections = model.other_sections.iter().map(|section| json!({"title": section.title, "text": section.text}));
    let mut json = json!({
        "path": model.path.to_string_lossy(),
        "name": model.name,
        "format": model.format,
        "last_updated": model.last_updated,
        "session_count": model.session_count,
        "pending": model.pending,
        "identity": fields_json(model, Part::Identity),
        "state": fields_json(model, Part::State),
        "sessions": model.sessions.iter().map(session_json).collect::<Value>(),
        "decisions": list(model.live_of(ItemKind::Decision), item),
        "patterns": list(model.live_of(ItemKind::Pattern), item),
        "gotchas": list(model.live_of(ItemKind::Gotcha), item),
        "retired": model.retired,
        "next_steps": list(&model.next_steps, step_json),
        "key_files": list(&model.key_files, key_file_json),
        "sections": sections.collect::<Value>(),
    });
    add_authors(&mut json, model);
    json
}

/// Says whose the steps and the Work In Progress are, unless one person recorded them all.
fn add_authors(json: &mut Value, model: &BrainModel) {
    let owners = model.ownership();
    if !owners.is_shared_with(None) {
        return;
    }
    for (index, step) in owners.steps.iter().enumerate() {
        json["next_steps"][index]["authors"] = json!(step.marks.authors());
    }
    let signed = |work: &Work| if owners.work.len() > 1 { work.signed() } else { work.text.clone() };
    let everyones = owners.work.iter().map(signed).collect::<Vec<_>>().join("; ");
    json["state"][Field::InProgress.key()] = json!(non_empty(&everyones));
    json["work_in_progress"] = list(&owners.work, |work| json!({"text": work.text, "author": work.author}));
}

/// Every standard field of `part`, then the author's own.
fn fields_json(model: &BrainModel, part: Part) -> Map<String, Value> {
    let mut fields = Map::new();
    for field in Field::of(part) {
        fields.insert(field.key().to_owned(), json!(model.field(*field)));
    }
    for own in model
        .fields_of(part)
        .filter(|written| written.standard().is_none() && Person::of_field(&written.name).is_none())
    {
        fields.insert(kebab(&own.name).replace('-', "_"), json!(own.value));
    }
    fields
}

fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn list<T>(all: impl IntoIterator<Item = T>, each: impl Fn(T) -> Value) -> Value {
    all.into_iter().map(each).collect()
}

fn item_json(item: &Item, doubts: &Doubts) -> Value {
    let mut json = json!({"text": item.text});
    if item.kind == ItemKind::Decision {
        json["rationale"] = json!(non_empty(&item.reason));
        json["number"] = json!(item.number);
        json["date"] = json!(item.date);
    }
    let doubt = doubts.about(&item.text);
    json["pinned"] = json!(item.pinned);
    json["about"] = json!(item.marks.about());
    json["outdated"] = doubt.lapses.iter().map(Lapse::reason).collect();
    json["clashes_with"] = json!(doubt.clashes_with);
    json
}

fn step_json(step: &Step) -> Value {
    json!({"text": step.text, "context": non_empty(&step.context)})
}

fn key_file_json(file: &ListedFile) -> Value {
    json!({"path": file.path, "role": file.note, "removed": file.is_removed})
}

fn texts(all: &[impl Listed]) -> Value {
    list(all, |listed| json!({"text": listed.head()}))
}

pub fn session_json(session: &Session) -> Value {
    let details = &session.details;
    json!({
        "number": session.number,
        "sid": session.sid,
        "date": session.date,
        "summary": session.summary,
        "decisions": list(&session.decisions, |item| json!({"text": item.text, "rationale": non_empty(&item.reason)})),
        "discoveries": texts(&session.discoveries),
        "files": list(&session.files, |file| json!({"path": file.path, "note": non_empty(&file.note)})),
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
