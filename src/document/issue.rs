//! An issue that a session worked on.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Issue {
    pub title: String,
    pub status: IssueStatus,
    pub id: Option<String>,
}

impl Issue {
    pub fn new(title: impl Into<String>, status: IssueStatus) -> Self {
        Self { title: title.into(), status, id: None }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum IssueStatus {
    Opened,
    #[default]
    Updated,
    Resolved,
}

impl IssueStatus {
    pub const ALL: [IssueStatus; 3] = [IssueStatus::Opened, IssueStatus::Updated, IssueStatus::Resolved];

    /// The status that `word` names, in any letter case.
    pub fn named(word: &str) -> Option<IssueStatus> {
        Self::ALL.into_iter().find(|status| status.word().eq_ignore_ascii_case(word))
    }

    pub fn word(self) -> &'static str {
        match self {
            IssueStatus::Opened => "opened",
            IssueStatus::Updated => "updated",
            IssueStatus::Resolved => "resolved",
        }
    }
}
