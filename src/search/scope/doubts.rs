//! Gives a query the doubts about the items that it shows. They are worked out only if it shows any.

use std::path::Path;

use super::Scope;
use crate::evidence::Patience;
use crate::memory::{Doubt, Doubts, SourceDoubts};
use crate::project::Project;

impl Scope<'_> {
    /// The doubts about the brains of the project that has the file `path`.
    pub fn doubts_at(&self, path: &Path) -> &Doubts {
        let (index, project) = self.holder_of(path);
        self.doubts[index].get_or_init(|| self.find_doubts(project))
    }

    /// What speaks against the passage `text` of the `sources` file `path`.
    pub fn doubt_about_source(&self, path: &Path, line: usize, text: &str) -> Doubt {
        // Hooks pass no such passage on.
        if self.patience == Patience::Hook {
            return Doubt::default();
        }
        let (index, project) = self.holder_of(path);
        let doubts = self.source_doubts[index].get_or_init(|| {
            let doubts = SourceDoubts::of(project);
            if let Some(caveat) = &doubts.caveat {
                self.note(caveat);
            }
            doubts
        });
        doubts.about(path, line, text)
    }

    /// The project that has the file `path`.
    pub fn project_holding(&self, path: &Path) -> &Project {
        self.holder_of(path).1
    }

    /// The same, with its position among the project and the others.
    pub(super) fn holder_of(&self, path: &Path) -> (usize, &Project) {
        let projects = self.projects().enumerate();
        let holders = projects.filter(|(_, project)| path.starts_with(project.workspace.base()));
        // One project may lie inside another. A brain that lies in none was named with `--brain`.
        let innermost = holders.max_by_key(|(_, project)| project.workspace.base().as_os_str().len());
        innermost.unwrap_or((0, self.project))
    }

    fn find_doubts(&self, project: &Project) -> Doubts {
        let doubts = match self.brains.get() {
            Some(brains_read) => {
                let own_files = project.brains().unwrap_or_default();
                let own = brains_read.iter().filter(|brain| own_files.contains(&brain.files.brain));
                Doubts::of(project, own.map(|brain| &brain.model), self.patience)
            }
            None => Doubts::of(project, &project.all_brain_models(), self.patience),
        };
        if let Some(caveat) = &doubts.caveat {
            self.note(caveat);
        }
        doubts
    }
}
