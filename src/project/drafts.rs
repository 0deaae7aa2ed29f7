//! The project's drafts.

use super::Project;
use crate::error::Result;
use crate::store::drafts::{self, BY_HAND, Draft, Drafts};

impl Project {
    pub fn draft_store(&self) -> Result<Drafts> {
        Ok(Drafts::new(self.env.sidecar.clone(), self.redactor()?, self.identity().clone()))
    }

    /// The draft of the session that is named, else of the agent's session, else of the notes made by hand.
    pub fn draft(&self, session: Option<&str>) -> Result<Draft> {
        self.draft_store()?.of(session.or(self.agent_session_id()).unwrap_or(BY_HAND))
    }

    /// The id of the session of the agent that runs this process.
    pub fn agent_session_id(&self) -> Option<&str> {
        self.env.agent_session.as_ref().map(|session| session.id.as_str())
    }

    /// All the drafts that wait here, oldest first.
    pub fn drafts(&self) -> Result<Vec<Draft>> {
        if !self.env.sidecar.drafts().is_dir() {
            return Ok(Vec::new());
        }
        self.draft_store()?.all()
    }

    /// The same with those that wait in the clone's other worktrees, for reading.
    pub fn drafts_of_all_worktrees(&self) -> Result<Vec<Draft>> {
        if !drafts::any_in(&self.env.sidecar) {
            return Ok(Vec::new());
        }
        self.draft_store()?.of_all_worktrees()
    }
}
