//! The agent's session that the server works for, and what is remembered of it between calls.

use rmcp::ErrorData;
use rmcp::handler::server::common::FromContextPart;
use rmcp::handler::server::tool::ToolCallContext;

use super::Server;
use super::tools::Previews;
use super::workplace::Workplace;
use crate::agents::AGENTS;
use crate::error::Result;
use crate::plan::Record;
use crate::project::Project;
use crate::store::drafts::UNNAMED;

/// What the agent's program, as opposed to its model, says about a call.
#[derive(Default)]
pub struct Caller {
    session: Option<String>,
}

impl FromContextPart<ToolCallContext<'_, Server>> for Caller {
    fn from_context_part(call: &mut ToolCallContext<'_, Server>) -> Result<Self, ErrorData> {
        let session = AGENTS.iter().find_map(|agent| agent.session_in_call(&call.request_context.meta));
        Ok(Self { session: session.map(str::to_owned) })
    }
}

pub struct AgentSession {
    pub workplace: Workplace,
    pub previews: Previews,
    /// The agent's id for this session, or until it gives one, this server's own.
    id: String,
    /// The ids that this session has had when it wrote notes or previewed a save.
    drafts: Vec<String>,
    /// The ids of the other sessions that the agent has listed or read.
    past: Vec<String>,
}

impl AgentSession {
    pub fn new(project: &Project) -> Self {
        let id = match &project.env.agent_session {
            Some(session) => session.id.clone(),
            None => format!("{UNNAMED}{:08x}", fastrand::u32(..)),
        };
        Self {
            workplace: Workplace::of(project),
            previews: Previews::default(),
            id,
            drafts: Vec::new(),
            past: Vec::new(),
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn note_as_past(&mut self, id: &str) {
        if id != self.id && !self.is_past(id) {
            self.past.push(id.to_owned());
        }
    }

    /// Whether `id`, which may be cut short, is that of a past session which the agent was shown.
    pub fn is_past(&self, id: &str) -> bool {
        id != self.id && self.past.iter().any(|past| past.starts_with(id))
    }

    /// The sessions whose drafts a save takes together.
    pub fn drafts(&self) -> &[String] {
        &self.drafts
    }

    /// The project for a call that leaves the draft alone. It is opened each time, as the session moves, and branches
    /// and brains change, while the server runs.
    ///
    /// `claimed` is the model's word for its session. It counts only where the caller gave none, and only to find the
    /// worktree for this one call.
    pub fn open_to_read(&mut self, caller: &Caller, claimed: Option<&str>, brain: Option<&str>) -> Result<Project> {
        if let Some(id) = &caller.session {
            self.switch_to(id);
            return self.workplace.open(id, brain);
        }
        self.workplace.open(claimed.unwrap_or(&self.id), brain)
    }

    /// The project for a call that adds to the draft or starts from it. Here `claimed` counts from now on.
    pub fn open_to_write(&mut self, caller: &Caller, claimed: Option<&str>, brain: Option<&str>) -> Result<Project> {
        if let Some(id) = caller.session.as_deref().or(claimed) {
            self.switch_to(id);
        }
        let project = self.workplace.open(&self.id, brain)?;
        if !self.drafts.contains(&self.id) {
            self.drafts.push(self.id.clone());
        }
        Ok(project)
    }

    /// Settles `project` on the brain that a save of `record` goes to. Returns what the agent is to be told of that.
    pub fn settle(&self, project: &mut Project, record: &Record) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for session in &self.drafts {
            notes.extend(project.drafts_of_session(Some(session))?);
        }
        let mut told = Vec::new();
        if let Some(destination) = project.destination(record, &notes) {
            told.push(format!("{} `brain` names another.", project.announcement(&destination)));
            project.settle_on(&destination)?;
        }
        told.extend(project.notes_left_for_others(&self.drafts));
        Ok(told)
    }

    fn switch_to(&mut self, id: &str) {
        if id != self.id {
            // After `/clear` the agent has a new session, and the old one's notes are not this one's.
            self.drafts.retain(|session| session.starts_with(UNNAMED));
            self.id = id.to_owned();
        }
    }
}
