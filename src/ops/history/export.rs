//! `export`: sessions, items, episodes and files as typed nodes and links.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{Filter, History};
use crate::document::session::pattern_mark;
use crate::error::Result;
use crate::text::short_hash;
use crate::transcript::Access;

const VERSION: u32 = 1;

/// Each node once, and the links after all of them.
#[derive(Default)]
struct Graph {
    nodes: Vec<Value>,
    links: Vec<(&'static str, String, String)>,
    ids: HashSet<String>,
}

impl Graph {
    fn node(&mut self, kind: &str, name: &str, properties: Value) -> String {
        let id = format!("{kind}:{name}");
        if self.ids.insert(id.clone()) {
            self.nodes.push(json!({"record": "node", "type": kind, "id": id, "properties": properties}));
        }
        id
    }
}

impl History<'_> {
    pub fn export(&self, filter: &Filter) -> Result<Vec<Value>> {
        let (mut graph, mut by_sid) = (Graph::default(), HashMap::new());
        for (saved, transcript) in self.paired(filter)? {
            let row = self.row(saved.as_ref(), transcript.as_ref());
            let session = graph.node("session", &row.id, json!(row));
            let mut files = transcript.map(|own| self.index.catalog.files(own.key)).transpose()?.unwrap_or_default();
            files.extend(saved.iter().flat_map(|saved| &saved.files).map(|file| (file.text.clone(), Access::Changed)));
            for (path, access) in files {
                let file = graph.node("file", &path, json!({"path": path}));
                graph.links.push((if access == Access::Changed { "changed" } else { "read" }, session.clone(), file));
            }
            by_sid.extend(row.sid.map(|sid| (sid, session)));
        }
        for row in self.episodes(filter, usize::MAX)? {
            let episode = graph.node("episode", &row.episode.sid, json!(row));
            graph.links.extend(by_sid.get(&row.episode.sid).map(|session| ("tells", episode.clone(), session.clone())));
            graph.links.extend(
                row.episode.continued_from.map(|earlier| ("continues", episode, format!("episode:{}", earlier.sid))),
            );
        }
        for (_, model) in self.brains()? {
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
        let mut seen = HashSet::new();
        let links = graph.links.iter().filter(|link| graph.ids.contains(&link.2) && seen.insert(*link));
        let links = links.map(|(kind, from, to)| json!({"record": "link", "type": kind, "from": from, "to": to}));
        Ok([json!({"record": "header", "version": VERSION})].into_iter().chain(graph.nodes).chain(links).collect())
    }
}
