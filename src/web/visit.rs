//! What a page is made from, and the links from it. A link names the project and the brain that it is about, as two
//! of them may each have a session of the same minute.

use std::path::Path;

use super::address::{Link, Params};
use super::projects::{KnownProject, Opening, Projects};
use crate::document::Session;
use crate::error::{Error, Result};
use crate::memory::Brain;
use crate::project::Project;
use crate::search::scope::Scope;
use crate::store::catalog::IndexedSession;
use crate::text::normalize::key;
use crate::text::short_hash;
use crate::workspace::BrainFile;

/// The parameters that narrow every page.
pub const PROJECT: &str = "project";
pub const BRAIN: &str = "brain";
const ID_LENGTH: usize = 8;

/// How much a page covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    OneProject,
    AllProjects,
    /// The transcripts of a project that has no repository on this machine.
    OnlyTranscripts,
}

pub struct Visit<'a> {
    pub scope: &'a Scope<'a>,
    pub page: &'static str,
    pub params: &'a Params,
    /// What was posted to the page.
    pub form: Option<&'a Params>,
    pub projects: &'a Projects,
    pub coverage: Coverage,
    pub can_write: bool,
}

/// What names a brain in an address. It is no path, so no address can name a file that is not one of the project's.
pub fn brain_id(brain: &BrainFile) -> String {
    short_hash(brain.path.as_os_str().as_encoded_bytes(), ID_LENGTH)
}

/// What names an item in an address.
pub fn item_id(brain: &BrainFile, text: &str) -> String {
    format!("i{}", short_hash(format!("{} {}", brain.label(), key(text)), ID_LENGTH))
}

/// A link to `page` about the project and brain that `params` name.
pub fn link_from(params: &Params, page: &'static str) -> Link {
    Link::to(page).with_any(PROJECT, params.get(PROJECT)).with_any(BRAIN, params.get(BRAIN))
}

impl Visit<'_> {
    pub fn project(&self) -> &Project {
        self.scope.project
    }

    /// The project, for a page that is about exactly one.
    pub fn one_project(&self) -> Result<&Project> {
        match self.coverage {
            Coverage::OneProject => Ok(self.project()),
            Coverage::AllProjects => Err(Error::new("This page is about one project").hint("Choose one at the top.")),
            Coverage::OnlyTranscripts => Err(Error::new("This project has no repository on this machine")
                .hint("Its conversations can be read and searched, but there is no brain to save them to.")),
        }
    }

    /// This page's own address, without what was meant for one showing.
    pub fn here(&self) -> Link {
        Link::with_all(self.page, self.params).without(super::writes::RECEIPT)
    }

    /// Another page about the same project and brain.
    pub fn link(&self, page: &'static str) -> Link {
        link_from(self.params, page)
    }

    pub fn link_in(&self, page: &'static str, project: Option<&KnownProject>) -> Link {
        project.map_or_else(|| self.link(page), |known| Link::to(page).with(PROJECT, &known.id))
    }

    /// Whose Markdown `file` is. `None` on a page about one project, where that goes without saying.
    pub fn project_of_file(&self, file: &Path) -> Option<&KnownProject> {
        let folder = self.scope.project_holding(file).workspace.base();
        self.projects.in_folder(folder).filter(|_| self.coverage == Coverage::AllProjects)
    }

    /// The same for a transcript.
    pub fn project_of_transcript(&self, transcript: &IndexedSession) -> Option<&KnownProject> {
        let name = self.scope.project_name(transcript.place).filter(|_| self.coverage == Coverage::AllProjects)?;
        // Of two clones of one origin, it is the one in which the session ran.
        let place = self.scope.places.get(&transcript.place)?;
        let ran_in =
            [place.tree(), place.root()].into_iter().find_map(|folder| self.projects.in_folder(Path::new(folder)));
        ran_in.or_else(|| self.projects.named(name))
    }

    /// Whether there is a folder here in which the session could be saved.
    pub fn can_save(&self, transcript: &IndexedSession) -> bool {
        match self.coverage {
            Coverage::OneProject => true,
            Coverage::OnlyTranscripts => false,
            Coverage::AllProjects => self
                .project_of_transcript(transcript)
                .is_some_and(|known| matches!(known.opening(), Opening::Folder(_))),
        }
    }

    /// Whose the notes of a session without a transcript are.
    pub fn project_of_draft(&self, session: &str) -> Option<&KnownProject> {
        let has_it =
            |project: &&Project| project.drafts().is_ok_and(|all| all.iter().any(|own| own.session == session));
        let project = self.scope.projects().filter(|_| self.coverage == Coverage::AllProjects).find(has_it)?;
        self.projects.in_folder(project.workspace.base())
    }

    /// The brain that `file` is, or is a pending or compacted file of.
    pub fn brain_of_file(&self, file: &Path) -> Option<&Brain> {
        self.scope.brains().ok()?.iter().find(|brain| brain.files.files().any(|own| own.path == file))
    }

    /// Whether the project of `brain` has another.
    pub fn has_siblings(&self, brain: &BrainFile) -> bool {
        let folder = self.scope.project_holding(&brain.path).workspace.base();
        let others = self.scope.brains().unwrap_or_default().iter().filter(|other| other.model.path != brain.path);
        let is_near = |other: &Brain| {
            let others_folder = self.scope.project_holding(&other.model.path).workspace.base();
            others_folder.starts_with(folder) || folder.starts_with(others_folder)
        };
        others.into_iter().any(is_near)
    }

    pub fn link_in_brain(&self, page: &'static str, brain: &BrainFile) -> Link {
        let link = self.link_in(page, self.project_of_file(&brain.path));
        if self.has_siblings(brain) { link.with(BRAIN, brain_id(brain)) } else { link }
    }

    pub fn link_to_file(&self, file: &Path) -> Link {
        let path = self.scope.project_holding(file).workspace.relative(file);
        self.link_in("document", self.project_of_file(file)).with("path", path)
    }

    pub fn link_to_item(&self, brain: &BrainFile, text: &str) -> Link {
        let id = item_id(brain, text);
        self.link_in_brain("brain", brain).with("item", &id).at(id)
    }

    pub fn link_to_entry(&self, brain: &Brain, entry: &Session) -> Link {
        let name = entry.name();
        // Two pending sessions may share a minute.
        let is_shared = || brain.model.sessions.iter().filter(|own| own.sid == entry.sid).nth(1).is_some();
        let id = entry.stamp.id.as_ref().filter(|_| is_shared()).unwrap_or(&name);
        self.link_in_brain("session", &brain.files.brain).with("id", id)
    }

    pub fn link_about(&self, page: &'static str, transcript: &IndexedSession) -> Link {
        self.link_in(page, self.project_of_transcript(transcript)).with("id", &transcript.id)
    }
}
