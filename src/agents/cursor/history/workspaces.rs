//! The editor's workspaces: their folders, and the chats that their own databases list.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;

use super::DATABASE;
use super::composers::ComposerList;
use crate::agents::content::{parsed, str_of};
use crate::agents::database::{Database, Trouble, bytes, each_row, table_names};
use crate::agents::discover::children;
use crate::agents::editor;
use crate::files::file_name;

const COMPOSERS: &str = "composer.composerData";
const FIRST_CHATS: &str = "workbench.panel.aichat.view.aichat.chatdata";

pub(super) struct Workspaces {
    global_database: PathBuf,
    /// It has a folder for each.
    storage: PathBuf,
    /// By chat. Filling it opens every workspace's database, so that waits until a chat has no other source.
    folders: OnceCell<HashMap<String, String>>,
}

/// The list under `key` in the `ItemTable`. It is empty if there is none.
pub(super) fn item(database: &Connection, key: &str) -> rusqlite::Result<ComposerList> {
    let mut list = ComposerList::default();
    if table_names(database)?.iter().any(|name| name == "ItemTable") {
        each_row(database, "SELECT value FROM ItemTable WHERE key = ?", [key], |row| {
            list = parsed(bytes(row, 0)).unwrap_or_default();
            Ok(())
        })?;
    }
    Ok(list)
}

impl Workspaces {
    pub fn beside(global_database: &Path) -> Self {
        let user = global_database.ancestors().nth(2).unwrap_or(global_database);
        let storage = user.join("workspaceStorage");
        Self { global_database: global_database.to_owned(), storage, folders: OnceCell::new() }
    }

    /// The folder of the workspace that a chat's `workspaceIdentifier` names.
    pub fn folder_of(&self, identifier: &Value) -> Option<String> {
        let uri = &identifier["uri"];
        let local = || uri["fsPath"].as_str().filter(|path| !path.is_empty()).map(str::to_owned);
        let is_remote = uri["scheme"] == "vscode-remote";
        let named = || self.folder_named(str_of(&identifier["id"]));
        if is_remote {
            named().or_else(|| editor::path_of(uri))
        } else {
            local().or(editor::path_of(uri)).or_else(named)
        }
    }

    /// Of several folders in one workspace, the first.
    pub fn folder_named(&self, workspace: &str) -> Option<String> {
        let is_name = !workspace.is_empty() && file_name(Path::new(workspace)) == workspace;
        let folders = is_name.then(|| editor::workspace_folders(&self.storage.join(workspace)))?;
        folders.into_iter().next().map(|folder| folder.path)
    }

    pub fn folder_that_lists(&self, chat: &str) -> Option<String> {
        let find_all = || {
            let mut folders = HashMap::new();
            // One that cannot be read is reported when its own chats are asked for.
            let _ = self.each_list_under(&[COMPOSERS], self.databases(), |folder, list| {
                let Some(folder) = folder else { return };
                let chats = list.all_composers.iter().map(|chat| str_of(&chat.composer_id).to_owned());
                folders.extend(chats.map(|chat| (chat, folder.to_owned())));
            });
            folders
        };
        self.folders.get_or_init(find_all).get(chat).cloned()
    }

    /// Passes each list of chats to `visit`, with its workspace's folder. A database that cannot be read is the
    /// error, and does not keep the others from being read.
    pub fn each_list(&self, visit: impl FnMut(Option<&str>, ComposerList)) -> Result<(), Trouble> {
        let mut databases = self.databases();
        databases.push(self.global_database.clone());
        self.each_list_under(&[COMPOSERS, FIRST_CHATS], databases, visit)
    }

    fn databases(&self) -> Vec<PathBuf> {
        let all = children(&self.storage).into_iter().map(|workspace| workspace.join(DATABASE));
        all.filter(|path| path.is_file()).collect()
    }

    fn each_list_under(
        &self,
        keys: &[&str],
        databases: Vec<PathBuf>,
        mut visit: impl FnMut(Option<&str>, ComposerList),
    ) -> Result<(), Trouble> {
        let mut outcome = Ok(());
        for path in databases {
            let read = |database: &Connection| keys.iter().map(|key| item(database, key)).collect();
            let lists: Result<Vec<ComposerList>, Trouble> = Database::at(&path).snapshot(read);
            match lists {
                Ok(lists) => {
                    let folder = path.parent().and_then(|workspace| self.folder_named(file_name(workspace)));
                    lists.into_iter().for_each(|list| visit(folder.as_deref(), list));
                }
                Err(trouble) => outcome = outcome.and(Err(trouble)),
            }
        }
        outcome
    }
}
