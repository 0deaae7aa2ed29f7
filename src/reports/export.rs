//! `export`: sessions, items, episodes and files as typed nodes and links.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::document::Session;
use crate::document::session::pattern_mark;
use crate::error::{Error, Result};
use crate::reports::sessions;
use crate::search::scope::{Filter, Scope};
use crate::store::catalog;
use crate::text::short_hash;
use crate::transcript::Access;

const VERSION: u32 = 1;

/// Writes each node once. The links wait, as they come after all nodes.
struct Graph<'a> {
    emit: &'a mut dyn FnMut(Value),
    links: Vec<(&'static str, String, String)>,
    ids: HashSet<String>,
}

impl Graph<'_> {
    fn node(&mut self, kind: &str, name: &str, properties: Value) -> String {
        let id = format!("{kind}:{name}");
        if self.ids.insert(id.clone()) {
            (self.emit)(json!({"record": "node", "type": kind, "id": id, "properties": properties}));
        }
        id
    }

    fn write_links(&mut self) {
        let mut seen = HashSet::new();
        for (kind, from, to) in self.links.iter().filter(|link| self.ids.contains(&link.2) && seen.insert(*link)) {
            (self.emit)(json!({"record": "link", "type": kind, "from": from, "to": to}));
        }
        self.links.clear();
    }
}

pub fn export(scope: &Scope, filter: &Filter, emit: &mut dyn FnMut(Value)) -> Result<()> {
    emit(json!({"record": "header", "version": VERSION}));
    let (mut graph, mut by_sid) = (Graph { emit, links: Vec::new(), ids: HashSet::new() }, HashMap::new());
    let (sessions, mut ids) = (sessions::paired(scope, filter, usize::MAX)?, Vec::new());
    let files_of = |(saved, transcript): &(Option<Session>, Option<catalog::Session>)| {
        let mut files = transcript.as_ref().map_or(Ok(Vec::new()), |own| scope.index.catalog.files(own.key))?;
        files.extend(saved.iter().flat_map(|saved| &saved.files).map(|file| (file.text.clone(), Access::Changed)));
        Ok::<_, Error>(files)
    };
    for pair @ (saved, transcript) in &sessions {
        let row = sessions::row(scope, saved.as_ref(), transcript.as_ref());
        let session = graph.node("session", &row.id, json!(row));
        files_of(pair)?.iter().for_each(|(path, _)| _ = graph.node("file", path, json!({"path": path})));
        by_sid.extend(row.sid.map(|sid| (sid, session.clone())));
        ids.push(session);
    }
    for row in sessions::episodes(scope, filter, usize::MAX)? {
        let episode = graph.node("episode", &row.episode.sid, json!(row));
        graph.links.extend(by_sid.get(&row.episode.sid).map(|session| ("tells", episode.clone(), session.clone())));
        graph.links.extend(
            row.episode.continued_from.map(|earlier| ("continues", episode, format!("episode:{}", earlier.sid))),
        );
    }
    for (_, model) in scope.brains()? {
        let (origins, mut by_text) = (model.origins(), HashMap::new());
        let live = model.live().map(|(part, fact)| {
            (
                part.noun(),
                &fact.text,
                json!({"text": fact.text, "rationale": fact.detail, "date": fact.date, "retired": false}),
            )
        });
        let retired = model.retired.iter().map(|old| {
            (
                old.was.kind.unwrap_or("item"),
                &old.text,
                json!({"text": old.text, "rationale": old.was.rationale, "date": old.was.date, "retired": true}),
            )
        });
        for (kind, text, properties) in live.chain(retired) {
            let session = origins.get(&pattern_mark(text)).and_then(|session| by_sid.get(&session.name()));
            if session.is_some() || !(filter.has_period() || filter.has_facets()) {
                let item = graph.node(kind, &short_hash(text, 12), properties);
                graph.links.extend(session.map(|session| ("recorded", session.clone(), item.clone())));
                by_text.insert(text, item);
            }
        }
        graph.links.extend(model.retired.iter().filter_map(|old| {
            Some(("replaced", by_text.get(old.replaced_by.as_ref()?)?.clone(), by_text.get(&old.text)?.clone()))
        }));
    }
    graph.write_links();
    // These are most of the output, so they are read a second time rather than held.
    for (pair, session) in sessions.iter().zip(ids) {
        let kind = |access| if access == Access::Changed { "changed" } else { "read" };
        let link = |(path, access)| (kind(access), session.clone(), format!("file:{path}"));
        graph.links.extend(files_of(pair)?.into_iter().map(link));
        graph.write_links();
    }
    Ok(())
}
