//! The sidecar's folders, readable by their owner only.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};

#[derive(Debug, Clone)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn index(&self) -> PathBuf {
        self.root.join("index")
    }

    pub fn evidence(&self) -> PathBuf {
        self.index().join("evidence")
    }

    pub fn vectors(&self) -> PathBuf {
        self.index().join("vectors")
    }

    /// What an LLM wrote. Like the vectors it is costly to make again, so a rebuild keeps it.
    pub fn generated(&self) -> PathBuf {
        self.index().join("generated")
    }

    pub fn models(&self) -> PathBuf {
        self.root.join("models")
    }

    /// Where an agent's program runs for `review --with`.
    pub fn reader(&self) -> PathBuf {
        self.root.join("reader")
    }

    pub fn archive(&self) -> PathBuf {
        self.root.join("archive")
    }

    pub fn drafts(&self) -> PathBuf {
        self.root.join("drafts")
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Creates `folder`, which lies in the sidecar, and closes the sidecar to other users.
    pub fn create(&self, folder: &Path) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).cannot("create", folder)?;
        // On Windows the user's data folder is private already.
        #[cfg(unix)]
        std::fs::set_permissions(&self.root, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .cannot("protect", &self.root)?;
        Ok(())
    }
}
