//! The tool that lists what needs tending and previews what to do about it. `confirm_save` writes the preview.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::saving::Previewed;
use crate::error::{Error, Result};
use crate::mcp::session::Caller;
use crate::mcp::{Server, reply};
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::gate::Status;
use crate::save::tidy::{Action, Request, Tidy};
use crate::save::transaction;
use crate::workspace::Snapshot;

/// As many as a user goes through at one sitting, and few enough that their texts need no cutting.
const MOST_FINDINGS: usize = 25;

#[derive(Deserialize, JsonSchema)]
struct TidyArguments {
    /// What the user chose; leave out to list the findings
    actions: Option<Vec<ActionArguments>>,
    /// The brain's name, not a path, where the project has several
    brain: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ActionArguments {
    action: Action,
    /// A finding's id, ID.1 or ID.2 for one of a pair, or an item's text. A merge keeps it
    item: String,
    /// edit: the new text. merge: the other item. about: a path or identifier
    text: Option<String>,
    /// edit: the new reason. retire: why
    reason: Option<String>,
}

#[tool_router(router = tidy_tools, vis = "pub(super)")]
impl Server {
    /// Lists outdated, clashing, repeated and unused items and finished steps. With `actions`, shows what they would
    /// write, for confirm_save. Writes nothing.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn preview_tidy(&self, caller: Caller, Parameters(args): Parameters<TidyArguments>) -> Result<String> {
        let mut session = self.session();
        let actions = args.actions.unwrap_or_default();
        if actions.is_empty() {
            return list(&session.open_to_read(&caller, args.session_id.as_deref(), args.brain.as_deref())?);
        }
        // The confirmation names no session, and has to find the same worktree.
        let project = session.open_to_write(&caller, args.session_id.as_deref(), args.brain.as_deref())?;
        session.previews.forget_latest();
        let brain = project.brain()?;
        let mut tidy = Tidy::start(&project, &brain)?;
        for (number, ActionArguments { action, item, text, reason }) in (1..).zip(actions) {
            let request = Request { action, target: item, text, reason };
            tidy.choose(&request).map_err(|error| error.within(format!("action {number}")))?;
        }
        let plan = tidy.plan(&project, &Snapshot::read(&brain)?)?;
        let mut description = json!({
            "status": Status::Unchanged,
            "message": plan.report,
            "path": project.workspace.relative(&brain.path),
            "worktree": session.workplace.moved_to(&project),
            "warnings": reply::unless_empty(&plan.notes.warnings),
        });
        if !plan.changes_nothing() {
            let diff = plan.diff(&project);
            description["status"] = json!(Status::Preview);
            description["preview_id"] = session.previews.keep(&project, Previewed::Tidy(Box::new(plan)), &diff).into();
            description["diff"] = diff.into();
        }
        Ok(reply::fitted(&description))
    }
}

fn list(project: &Project) -> Result<String> {
    let Tidy { mut findings, warnings, .. } = Tidy::start(project, &project.brain()?)?;
    let more = findings.len().checked_sub(MOST_FINDINGS).filter(|more| *more > 0);
    findings.truncate(MOST_FINDINGS);
    Ok(reply::fitted(&json!({"findings": findings, "more": more, "warnings": reply::unless_empty(&warnings)})))
}

/// Writes exactly what was shown.
pub(super) fn write(project: &Project, plan: Edit, if_stale: &Error) -> Result<String> {
    let plan = transaction::commit_as_shown(plan, if_stale)?;
    let path = project.workspace.relative(&plan.brain.path);
    Ok(reply::fitted(&json!({"status": Status::Saved, "path": path, "message": plan.report})))
}
