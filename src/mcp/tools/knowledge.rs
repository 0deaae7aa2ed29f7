//! The tools that say what the project knows.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::evidence::Patience;
use crate::mcp::Server;
use crate::mcp::reply::{self, MOST_BYTES};
use crate::mcp::session::Caller;
use crate::memory::briefing::{Focus, Material};
use crate::memory::model::BrainModel;
use crate::memory::several::one_after_another;
use crate::memory::unsaved::Unsaved;
use crate::memory::{Doubts, why};
use crate::reports::context::Sources;
use crate::search::scope::{Scope, ScopeOptions};
use crate::workspace::settings::Injection;

/// About 2,000 tokens. The description of `budget` names it.
const USUAL_BUDGET: usize = 8000;
/// Of each kind that `why` finds, which keeps its answer to a screenful.
const MOST_REASONS: usize = 8;

#[derive(Deserialize, JsonSchema)]
struct BriefingArguments {
    /// The most characters; 8000 by default
    #[schemars(range(min = 1))]
    budget: Option<usize>,
    /// The brain's name, not a path, where the project has several
    brain: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct HistoryArguments {
    /// A task's id; by default the branch's task
    task_id: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct WhyArguments {
    /// A path, or words from an item
    subject: String,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
}

#[tool_router(router = knowledge_tools, vis = "pub(super)")]
impl Server {
    /// The project's identity, state, next steps, last session, and live decisions, patterns and gotchas,
    /// most useful first.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn get_briefing(&self, caller: Caller, Parameters(args): Parameters<BriefingArguments>) -> Result<String> {
        let project = self.session().open_to_read(&caller, args.session_id.as_deref(), args.brain.as_deref())?;
        if project.wanted.is_none()
            && let Some(refusal) = project.workspace.refused_link()
        {
            return Err(refusal);
        }
        let budget = args.budget.unwrap_or(USUAL_BUDGET).min(MOST_BYTES);
        let focus = Focus::of(&project, None);
        let models = match project.models_to_brief(focus.compacted()) {
            Ok(models) => models,
            Err(error) => return Ok(Unsaved::in_place_of_brain(&project, error)?.alone(Some(budget))),
        };
        let doubts = Doubts::of(&project, &models, Patience::Wait);
        let notes = Unsaved::beside(&project, &models).section(Some(budget));
        let brief = |model: &BrainModel, room: Option<usize>| {
            Material { project: &project, model, doubts: &doubts, focus: &focus }.for_agent(room.unwrap_or(budget))
        };
        Ok(one_after_another(&models, Some(budget - notes.len()), str::len, brief) + &notes)
    }

    /// Earlier sessions of a task by any agent, each with its decisions and files, and what blocks the task.
    /// Without a task, the latest sessions.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn get_session_history(&self, caller: Caller, Parameters(args): Parameters<HistoryArguments>) -> Result<String> {
        let project = &self.session().open_to_read(&caller, args.session_id.as_deref(), None)?;
        let task = Focus::of(project, args.task_id).task;
        let models = project.brain_models(task.as_deref());
        let doubts = Doubts::of(project, &models, Patience::Wait);
        let context = Scope::run(project, ScopeOptions { searches: false, ..ScopeOptions::default() }, |scope| {
            // The agent asked, so it gets what the user may have chosen to leave out of briefings.
            let settings =
                &Injection { include_decisions: true, include_files: true, ..scope.settings.injection.clone() };
            let sources =
                Sources { project, models: &models, doubts: &doubts, scope: Some(scope), settings, leaving_out: None };
            sources.context(task.as_deref())
        })?
        .answer;
        Ok(reply::fitted(&json!({"task": context.task, "sessions": context.sessions, "warnings": context.warnings})))
    }

    /// The decisions, gotchas, sessions and commits behind a file or a recorded item.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn why(&self, caller: Caller, Parameters(args): Parameters<WhyArguments>) -> Result<String> {
        let project = self.session().open_to_read(&caller, args.session_id.as_deref(), None)?;
        Ok(reply::fitted(&json!(why::why(&project, &args.subject, MOST_REASONS)?)))
    }
}
