//! Says what is wrong with the brains behind an answer, such as conflict markers or an unreadable pending file.

use super::Scope;
use super::inputs::markdown_key;
use crate::error::Result;
use crate::project::Project;

impl Scope<'_> {
    /// The warnings of the brains that the query drew on. No file is read for them: a search has them from the
    /// index, a listing has read the brains already, and a query of transcripts alone has none.
    pub(super) fn brain_warnings(&self) -> Result<Vec<String>> {
        let mut warnings = self.warnings_of(self.project)?;
        for other in &self.others {
            for warning in self.warnings_of(other)? {
                let folder = other.workspace.base().to_string_lossy();
                warnings.push(format!("In {}: {warning}", self.redactor.redacted(&folder)));
            }
        }
        Ok(warnings)
    }

    fn warnings_of(&self, project: &Project) -> Result<Vec<String>> {
        let key = markdown_key(project)?;
        if self.markdown.contains(&key) {
            return Ok(self.index.catalog.source(key)?.warnings);
        }
        let Some(brains_read) = self.brains.get() else { return Ok(Vec::new()) };
        let own_files = project.brains()?;
        let mut warnings = Vec::new();
        for brain in brains_read {
            if own_files.iter().any(|file| file.path == brain.files.brain.path) {
                warnings.extend_from_slice(&brain.model.warnings);
            }
        }
        Ok(warnings)
    }
}
