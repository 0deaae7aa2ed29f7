//! The project's drafts. In a monorepo a session has one for each brain that it made notes for.

use super::Project;
use crate::error::Result;
use crate::store::drafts::{self, BY_HAND, Draft, Drafts};
use crate::workspace::BrainFile;

impl Project {
    pub fn draft_store(&self) -> Result<Drafts> {
        Ok(Drafts::new(self.env.sidecar.clone(), self.redactor()?, self.identity().clone()))
    }

    /// The draft of the session that is named, else of the agent's session, else of the notes made by hand, for the
    /// brain that the project is about.
    pub fn draft(&self, session: Option<&str>) -> Result<Draft> {
        self.draft_store()?.addressed_to(self.address()).of(self.session_or_own(session))
    }

    /// As [`Self::draft`]. If that is empty, notes that were made for no brain in particular may stand in.
    pub fn draft_to_save(&self, session: Option<&str>) -> Result<Draft> {
        let own = self.draft(session)?;
        if !own.is_empty() {
            return Ok(own);
        }
        let mut others = self.drafts_of_session(session)?.into_iter();
        Ok(others.find(|draft| self.may_take(draft)).unwrap_or(own))
    }

    /// A session's drafts for all brains.
    pub fn drafts_of_session(&self, session: Option<&str>) -> Result<Vec<Draft>> {
        self.draft_store()?.each_of(self.session_or_own(session))
    }

    fn session_or_own<'a>(&'a self, session: Option<&'a str>) -> &'a str {
        session.or(self.agent_session_id()).unwrap_or(BY_HAND)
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

    /// Those of [`Self::drafts`] that may be saved to the brain that the project is about, one for each session.
    pub fn drafts_to_save(&self) -> Result<Vec<Draft>> {
        let address = self.address();
        let mut drafts = self.drafts()?;
        let own: Vec<String> =
            drafts.iter().filter(|draft| draft.brain() == address.as_deref()).map(|own| own.session.clone()).collect();
        drafts.retain(|draft| {
            draft.brain() == address.as_deref() || (self.may_take(draft) && !own.contains(&draft.session))
        });
        Ok(drafts)
    }

    /// The same with those that wait in the clone's other worktrees, for reading.
    pub fn drafts_of_all_worktrees(&self) -> Result<Vec<Draft>> {
        if !drafts::any_in(&self.env.sidecar) {
            return Ok(Vec::new());
        }
        self.draft_store()?.of_all_worktrees()
    }

    /// The brain that `draft` was made for. `None` for the root's, and for one that is gone.
    pub fn brain_of(&self, draft: &Draft) -> Option<BrainFile> {
        Some(self.workspace.root.join(draft.brain()?)).filter(|path| path.is_file()).map(BrainFile::at)
    }

    /// What a draft calls the brain that the project is about. The root's only brain needs no name, and so keeps its
    /// notes when it is renamed or first created.
    fn address(&self) -> Option<String> {
        let [brain] = <[BrainFile; 1]>::try_from(self.brain_candidates().ok()?).ok()?;
        (self.workspace.root_brains() != std::slice::from_ref(&brain)).then(|| self.workspace.relative(&brain.path))
    }

    /// Whether a save may take `draft` although it does not name the save's brain.
    fn may_take(&self, draft: &Draft) -> bool {
        let workspace = &self.workspace;
        if self.brain_of(draft).is_some() {
            return self.brain().ok() == self.brain_of(draft);
        }
        // Among the brains of the root's folder, the user's choice counts, and so does any if none is the root's.
        let is_named = self.wanted.is_some() && !self.is_chosen_for_user;
        let is_open = workspace.base() == workspace.root && (is_named || workspace.root_brains().is_empty());
        self.address().is_none() || is_open || draft.is_of_first_release()
    }

    /// Says which of the `sessions`' notes wait for other brains than the one that the project is about.
    pub fn notes_left_for_others(&self, sessions: &[String]) -> Vec<String> {
        let mut lines = Vec::new();
        if !drafts::any_in(&self.env.sidecar) {
            return lines;
        }
        for session in sessions {
            let taken = self.draft_to_save(Some(session)).ok();
            for draft in self.drafts_of_session(Some(session)).unwrap_or_default() {
                if taken.as_ref().is_some_and(|taken| !taken.is_empty() && taken.brain() == draft.brain()) {
                    continue;
                }
                let line = match self.brain_of(&draft).or_else(|| self.workspace.root_brains().into_iter().next()) {
                    Some(brain) => {
                        let label = self.label(&brain);
                        format!("The notes for the brain `{label}` stay in their draft, for a save to that brain.")
                    }
                    None => "The notes made at the root stay in their draft, for a save there.".to_owned(),
                };
                if !lines.contains(&line) {
                    lines.push(line);
                }
            }
        }
        lines
    }
}
