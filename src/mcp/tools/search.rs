//! The tools that search the brain and past sessions.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::mcp::session::Caller;
use crate::mcp::{Server, reply};
use crate::project::Project;
use crate::reports::{related, sessions};
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::passage::Kind;
use crate::search::request::{Request, Scan};
use crate::search::scope::{Answered, Filter, Scope, ScopeOptions};

/// Enough to hold the answer, and few enough to cost the agent little context.
const USUAL_HITS: usize = 8;
/// More would not fit into one reply. The description of `limit` names it.
const MOST_HITS: usize = 20;

#[derive(Deserialize, JsonSchema)]
struct SearchArguments {
    /// What to look for
    query: String,
    /// Only this task's sessions
    task_id: Option<String>,
    /// The most results, up to 20
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct RelatedArguments {
    /// The topic
    query: Option<String>,
    /// The session to compare with
    session_id: Option<String>,
    /// The most results, up to 20
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct RecallArguments {
    /// The `session` of a search result
    session_id: String,
    /// What to look for
    query: String,
    /// The most results, up to 20
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

#[tool_router(router = search_tools, vis = "pub(super)")]
impl Server {
    /// Searches the brain and all past sessions of this project. Give words, identifiers or "quoted phrases".
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn search_sessions(&self, caller: Caller, Parameters(args): Parameters<SearchArguments>) -> Result<String> {
        let project = self.session().open_to_read(&caller, args.session_id.as_deref(), None)?;
        let filter = Filter { task: args.task_id, ..Filter::default() };
        let request = request(&args.query, &filter, args.limit);
        reply_with_hits(&project, |scope| find::search_in(scope, None, &request))
    }

    /// Sessions about a topic, or like a given session; by default like this one.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn get_related_sessions(&self, caller: Caller, Parameters(args): Parameters<RelatedArguments>) -> Result<String> {
        let mut session = self.session();
        let project = session.open_to_read(&caller, None, None)?;
        let filter = Filter::default();
        if let Some(topic) = &args.query {
            let kinds = Kind::Session.bit() | Kind::SessionItems.bit() | Kind::TRANSCRIPT;
            let request = Request { kinds, ..request(topic, &filter, args.limit) };
            return reply_with_hits(&project, |scope| find::search_in(scope, None, &request));
        }
        reply_with_hits(&project, |scope| {
            let is_indexed = |id: &&str| sessions::transcript(scope, id).is_ok_and(|found| found.is_some());
            let like = args.session_id.as_deref().or_else(|| Some(session.id()).filter(is_indexed));
            related::similar(scope, like, &filter, hit_limit(args.limit))
        })
    }

    /// The passages of one past session that answer a query.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn recall(&self, caller: Caller, Parameters(args): Parameters<RecallArguments>) -> Result<String> {
        let project = self.session().open_to_read(&caller, None, None)?;
        let filter = Filter::default();
        let request = request(&args.query, &filter, args.limit);
        reply_with_hits(&project, |scope| related::recall(scope, &args.session_id, &request))
    }
}

fn hit_limit(asked_for: Option<usize>) -> usize {
    asked_for.unwrap_or(USUAL_HITS).clamp(1, MOST_HITS)
}

fn request<'a>(query: &'a str, filter: &'a Filter, limit: Option<usize>) -> Request<'a> {
    Request { limit: hit_limit(limit), scan: Scan::ForUnknownWords, ..Request::new(query, filter) }
}

/// Runs `search`. Hits in transcripts and drafts are labelled, as nobody confirmed what was said there.
fn reply_with_hits(project: &Project, search: impl FnMut(&Scope) -> Result<Vec<Hit>>) -> Result<String> {
    let Answered { answer: hits, mut notes, warnings } = Scope::run(project, ScopeOptions::default(), search)?;
    find::count_shown(project, &hits);
    notes.extend(warnings);
    let mut labelled = Vec::new();
    for hit in hits {
        let mut json = json!(hit);
        if hit.kind.is_transcript() || hit.unsaved {
            json["unconfirmed"] = json!(true);
        }
        labelled.push(json);
    }
    Ok(reply::fitted(&json!({"hits": labelled, "notes": reply::unless_empty(&notes)})))
}
