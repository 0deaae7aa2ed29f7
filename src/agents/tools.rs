//! What a tool does, by the names that the agents' histories have for it.

use crate::transcript::{Access, FileUse};

// As `plain_name` spells them.
const READING: &[&str] =
    &["read", "readfile", "readfiles", "readmediafile", "view", "viewcodeitem", "viewfile", "viewfileoutline"];
const CHANGING: &[&str] = &[
    "applydiff",
    PATCHING,
    "create",
    "createfile",
    "delete",
    "deletefile",
    "edit",
    "editfile",
    "editnotebook",
    "editnotebookfile",
    "editor",
    "insert",
    "insertcontent",
    "inserteditintofile",
    "multiedit",
    "multireplacefilecontent",
    "multireplacestringinfile",
    "notebookedit",
    "reapply",
    "replace",
    "replacefilecontent",
    "replaceinfile",
    "replacestringinfile",
    "searchandreplace",
    "searchreplace",
    "strreplace",
    "write",
    "writefile",
    "writetofile",
];
const PATCHING: &str = "applypatch";

/// In lower case, without underscores or a version.
pub fn plain_name(tool: &str) -> String {
    tool.trim_end_matches("_v2").replace('_', "").to_lowercase()
}

/// What the tool does to a file that it is given. `None` for one that only looks there, as a search does.
pub fn access_of(tool: &str) -> Option<Access> {
    match plain_name(tool).as_str() {
        tool if READING.contains(&tool) => Some(Access::Read),
        tool if CHANGING.contains(&tool) => Some(Access::Changed),
        _ => None,
    }
}

/// Whether its files are named inside a patch.
pub fn takes_patch(tool: &str) -> bool {
    plain_name(tool) == PATCHING
}

/// What the tool did to the files at `paths`.
pub fn files_used<'a>(tool: &str, paths: impl IntoIterator<Item = &'a str>) -> Vec<FileUse> {
    let Some(access) = access_of(tool) else { return Vec::new() };
    paths.into_iter().filter(|path| !path.is_empty()).map(|path| FileUse { path: path.to_owned(), access }).collect()
}

/// The one name under which an MCP server's tool is archived, however its agent spells it.
pub fn of_server(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}
