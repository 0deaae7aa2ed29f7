//! The offer of team mode in a save's preview, and the user's answer, which is confirmed like any write.

use serde_json::{Value, json};

use super::saving::Previewed;
use crate::error::Result;
use crate::mcp::reply;
use crate::mcp::session::AgentSession;
use crate::project::Project;
use crate::save::team_mode::{Answer, Offer};
use crate::workspace::BrainFile;

/// Adds to the preview that was just `shown` the user's answer if there is one, and else the offer if it stands.
pub(super) fn add_to_preview(
    session: &mut AgentSession,
    project: &Project,
    brain: &BrainFile,
    answer: Option<bool>,
    shown: &mut Value,
) {
    if let Some(is_on) = answer {
        let answer = Answer { brain: brain.clone(), is_on };
        let description = answer.description(project);
        shown["preview_id"] = session.previews.add_answer(answer, &description).into();
        shown["team_mode"] = description.into();
    } else if let Some(offer) = Offer::standing(project, brain) {
        let next_step = "Ask the user whether to turn it on, and give their answer to preview_save as `team_mode`.";
        shown["team_mode_offer"] = format!("{} {next_step}", offer.reason().replace('\n', " ")).into();
    }
}

/// The preview of an answer that comes with nothing to save.
pub(super) fn preview_alone(session: &mut AgentSession, project: &Project, is_on: bool) -> Result<String> {
    let brain = project.brain().map_err(|error| error.hint("Call again with `brain`, or with a `summary`."))?;
    session.previews.keep(project, Previewed::Nothing, "");
    let mut shown = json!({"status": "preview"});
    add_to_preview(session, project, &brain, Some(is_on), &mut shown);
    Ok(reply::fitted(&shown))
}
