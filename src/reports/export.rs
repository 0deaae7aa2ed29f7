//! `export`: sessions, items, episodes and files as typed nodes and links.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::evidence::Lapse;
use crate::memory::model::BrainModel;
use crate::reports::sessions::{self, Paired};
use crate::search::scope::{Filter, Scope};
use crate::text::short_hash;
use crate::transcript::{Access, FileUse};

const VERSION: u32 = 1;

/// An item's id is a hash of its text, long enough never to repeat in one project.
const ITEM_ID_LENGTH: usize = 12;

/// What the node that a link starts at did to the one that it leads to.
#[derive(PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Relation {
    Read,
    Changed,
    /// An episode tells of a session.
    Tells,
    Continues,
    Recorded,
    Replaced,
}

#[derive(PartialEq, Eq, Hash)]
struct Link {
    kind: Relation,
    from: String,
    to: String,
}

/// Writes each node once. The links wait, as they come after all nodes.
struct Graph<'a> {
    emit: &'a mut dyn FnMut(Value),
    links: Vec<Link>,
    node_ids: HashSet<String>,
    /// The node of each saved session, by its SID.
    sessions: HashMap<String, String>,
}

pub fn export(scope: &Scope, filter: &Filter, emit: &mut dyn FnMut(Value)) -> Result<()> {
    emit(json!({"record": "header", "version": VERSION}));
    let mut graph = Graph { emit, links: Vec::new(), node_ids: HashSet::new(), sessions: HashMap::new() };
    let sessions = sessions::paired(scope, filter, usize::MAX)?;
    let mut session_nodes = Vec::new();
    for session in &sessions {
        let row = session.row(scope);
        let node = graph.node("session", &row.id, json!(row));
        for FileUse { path, .. } in files_of(scope, session)? {
            graph.node("file", &path, json!({"path": path}));
        }
        if let Some(sid) = row.sid {
            graph.sessions.insert(sid, node.clone());
        }
        session_nodes.push(node);
    }
    graph.add_episodes(scope, filter)?;
    for brain in scope.brains()? {
        graph.add_items(scope, &brain.model, filter);
    }
    graph.write_links();
    // The links to files are most of the output, so they are read a second time rather than held.
    for (session, node) in sessions.iter().zip(session_nodes) {
        for FileUse { path, access } in files_of(scope, session)? {
            let relation = if access == Access::Changed { Relation::Changed } else { Relation::Read };
            graph.link(relation, &node, &format!("file:{path}"));
        }
        graph.write_links();
    }
    Ok(())
}

fn files_of(scope: &Scope, session: &Paired) -> Result<Vec<FileUse>> {
    let mut files = match &session.transcript {
        Some(transcript) => scope.index.catalog.files(transcript.key)?,
        None => Vec::new(),
    };
    files.extend(session.saved.iter().flat_map(|saved| &saved.files).map(|file| FileUse::changed(&file.path)));
    Ok(files)
}

impl Graph<'_> {
    /// Returns the node's id.
    fn node(&mut self, kind: &str, name: &str, properties: Value) -> String {
        let id = format!("{kind}:{name}");
        if self.node_ids.insert(id.clone()) {
            (self.emit)(json!({"record": "node", "type": kind, "id": id, "properties": properties}));
        }
        id
    }

    fn link(&mut self, kind: Relation, from: &str, to: &str) {
        self.links.push(Link { kind, from: from.to_owned(), to: to.to_owned() });
    }

    /// Writes each waiting link once, unless the filter left out the node that it leads to.
    fn write_links(&mut self) {
        let mut written = HashSet::new();
        for link in &self.links {
            if self.node_ids.contains(&link.to) && written.insert(link) {
                (self.emit)(json!({"record": "link", "type": link.kind, "from": link.from, "to": link.to}));
            }
        }
        self.links.clear();
    }

    fn add_episodes(&mut self, scope: &Scope, filter: &Filter) -> Result<()> {
        for row in sessions::episodes(scope, filter, usize::MAX)? {
            let node = self.node("episode", &row.episode.sid, json!(row));
            if let Some(session) = self.sessions.get(&row.episode.sid).cloned() {
                self.link(Relation::Tells, &node, &session);
            }
            if let Some(earlier) = &row.episode.continued_from {
                self.link(Relation::Continues, &node, &format!("episode:{}", earlier.sid));
            }
        }
        Ok(())
    }

    /// Under a filter, only the items of the sessions that passed it.
    fn add_items(&mut self, scope: &Scope, model: &BrainModel, filter: &Filter) {
        let mut nodes_by_text = HashMap::new();
        for item in model.items() {
            let session = item.origin.and_then(|origin| self.sessions.get(&origin.name())).cloned();
            if session.is_none() && (filter.has_period() || filter.has_facets()) {
                continue;
            }
            let rationale = item.retirement().map_or(Some(item.reason()), |old| old.was.rationale.as_deref());
            let retired = item.retirement().is_some();
            let mut properties =
                json!({"text": item.text(), "rationale": rationale, "date": item.date(), "retired": retired});
            let doubt = scope.doubts_at(&model.path).about_in(&model.path, item.text());
            if doubt.is_outdated() && !retired {
                properties["outdated"] = doubt.lapses.iter().map(Lapse::reason).collect();
            }
            let noun = item.kind().map_or("item", |kind| kind.noun());
            let node = self.node(noun, &short_hash(item.text(), ITEM_ID_LENGTH), properties);
            if let Some(session) = session {
                self.link(Relation::Recorded, &session, &node);
            }
            nodes_by_text.insert(item.text().to_owned(), node);
        }
        for old in &model.retired {
            let newer = old.replaced_by.as_ref().and_then(|text| nodes_by_text.get(text));
            if let (Some(newer), Some(older)) = (newer, nodes_by_text.get(&old.text)) {
                self.link(Relation::Replaced, newer, older);
            }
        }
    }
}
