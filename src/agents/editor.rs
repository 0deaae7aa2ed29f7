//! What VS Code and the editors made from it have in common: their folders, URIs and workspaces.

use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::Machine;
use super::content::items_of;
use super::side_file;

/// The builds of VS Code itself.
const BUILDS: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];
/// Other editors that run its extensions.
const FORKS: [&str; 2] = ["Cursor", "Windsurf"];
/// In the home folder of a machine that is worked on through SSH, WSL or a container.
const SERVERS: [&str; 3] = [".vscode-server", ".vscode-server-insiders", ".cursor-server"];

/// The `User` folder of each build of VS Code.
pub fn user_folders(machine: &Machine) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = BUILDS.iter().filter_map(|app| machine.editor_folder(app)).collect();
    folders.extend(machine.path_in("VSCODE_PORTABLE").map(|data| data.join("user-data").join("User")));
    folders
}

/// Where the extension `id` keeps its state, in each editor that may run it.
pub fn extension_folders(machine: &Machine, id: &str) -> Vec<PathBuf> {
    let mut users = user_folders(machine);
    users.extend(FORKS.iter().filter_map(|app| machine.editor_folder(app)));
    users.extend(SERVERS.iter().filter_map(|server| Some(machine.in_home(server)?.join("data").join("User"))));
    users.iter().map(|user| user.join("globalStorage").join(id)).collect()
}

/// Those of the [`extension_folders`] in which the extension has run.
pub fn used_extension_folders(machine: &Machine, id: &str) -> Vec<PathBuf> {
    extension_folders(machine, id).into_iter().filter(|folder| folder.is_dir()).collect()
}

/// The path that a URI names, on whichever system and machine that is. `None` if it names no file.
pub fn path_of_uri(uri: &str) -> Option<String> {
    let (scheme, rest) = uri.split_once("://")?;
    let (authority, path) = rest.split_at(rest.find('/')?);
    let path = path.split(['#', '?']).next().unwrap_or(path);
    path_of_parts(scheme, &decoded(authority), &decoded(path))
}

/// As [`path_of_uri`], for a URI that is stored either as text or as an object of its parts.
pub fn path_of(uri: &Value) -> Option<String> {
    if let Some(text) = uri.as_str() {
        return path_of_uri(text);
    }
    let scheme = uri["scheme"].as_str().unwrap_or("file");
    path_of_parts(scheme, uri["authority"].as_str().unwrap_or_default(), uri["path"].as_str()?)
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn path_of_parts(scheme: &str, authority: &str, path: &str) -> Option<String> {
    if !["file", "vscode-remote"].contains(&scheme) {
        return None;
    }
    if scheme == "file" && !["", "localhost"].contains(&authority) {
        return Some(format!(r"\\{authority}{}", path.replace('/', r"\")));
    }
    match path.as_bytes() {
        [b'/', drive, b':', ..] if drive.is_ascii_alphabetic() => {
            Some(format!("{}{}", drive.to_ascii_uppercase() as char, path[2..].replace('/', r"\")))
        }
        _ => Some(path.to_owned()),
    }
}

/// A folder that is open in a workspace.
#[derive(Debug, Clone, PartialEq)]
pub struct OpenFolder {
    pub path: String,
    /// What the editor calls it. Only in a container is that not `path`.
    pub seen_as: String,
}

/// The folders of the workspace whose state lies in `storage`, a folder of `workspaceStorage`.
pub fn workspace_folders(storage: &Path) -> Vec<OpenFolder> {
    let workspace = side_file::json(&storage.join("workspace.json"));
    if let Some(uri) = workspace["folder"].as_str() {
        return Vec::from_iter(open_folder(uri));
    }
    let file = path_of(&workspace["workspace"]).or_else(|| path_of(&workspace["configuration"]));
    file.map(|file| folders_listed_in(&file)).unwrap_or_default()
}

fn open_folder(uri: &str) -> Option<OpenFolder> {
    let seen_as = path_of_uri(uri)?;
    Some(OpenFolder { path: folder_outside_container(uri).unwrap_or_else(|| seen_as.clone()), seen_as })
}

/// A development container's address spells out, in hexadecimal, the folder that it was started from: either the
/// path, or JSON that holds it.
fn folder_outside_container(uri: &str) -> Option<String> {
    let address = decoded(uri.strip_prefix("vscode-remote://")?);
    let digits = address.strip_prefix("dev-container+")?.split(['/', '@']).next()?;
    let bytes = (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
    let spelt = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
    match serde_json::from_str::<Value>(&spelt) {
        Ok(settings) => settings["hostPath"].as_str().map(str::to_owned),
        Err(_) => Some(spelt),
    }
}

/// The roots in a `.code-workspace` file. If that is gone or on another machine, its own folder stands for them.
fn folders_listed_in(file: &str) -> Vec<OpenFolder> {
    let beside = file.rfind(['/', '\\']).map_or(file, |at| &file[..at]);
    let local = |path: String| OpenFolder { seen_as: path.clone(), path };
    let text = crate::files::read_bytes(Path::new(file)).ok().flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(crate::text::without_bom(&text));
    let listing = CstRootNode::parse(&text, &Default::default()).ok().and_then(|root| root.to_serde_value());
    let listing = listing.unwrap_or_default();
    let mut folders = Vec::new();
    for root in items_of(&listing["folders"]) {
        match root["path"].as_str() {
            Some(path) => folders.push(local(resolved(beside, path))),
            None => folders.extend(root["uri"].as_str().and_then(open_folder)),
        }
    }
    if folders.is_empty() {
        folders.push(local(beside.to_owned()));
    }
    folders
}

/// `path` as seen from `folder`, without `.` and `..`.
fn resolved(folder: &str, path: &str) -> String {
    let mut whole = PathBuf::new();
    for part in Path::new(folder).join(path).components() {
        match part {
            std::path::Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;
    use crate::text::hex;

    #[test]
    fn a_uri_of_any_system_gives_its_path() {
        for (uri, path) in [
            ("file:///home/dev/my%20shop", Some("/home/dev/my shop")),
            ("file:///Users/dev/caf%C3%A9/a.rs#L3", Some("/Users/dev/café/a.rs")),
            ("file:///c%3A/Users/dev/shop", Some(r"C:\Users\dev\shop")),
            ("file://wsl.localhost/Ubuntu/home/dev", Some(r"\\wsl.localhost\Ubuntu\home\dev")),
            ("vscode-remote://ssh-remote%2Bbox/srv/shop", Some("/srv/shop")),
            ("vscode-remote://wsl%2Bubuntu/home/dev/shop", Some("/home/dev/shop")),
            ("vscode-vfs://github/acme/shop", None),
            ("untitled:Untitled-1", None),
        ] {
            assert_eq!(path_of_uri(uri).as_deref(), path, "{uri}");
        }
        assert_eq!(path_of(&json!({"scheme": "file", "path": "/d:/50%25.md"})).unwrap(), r"D:\50%25.md");
    }

    #[test]
    fn a_container_stands_for_the_folder_that_it_was_started_from() {
        for spelt in ["/home/dev/shop", r#"{"hostPath":"/home/dev/shop"}"#] {
            let uri = format!("vscode-remote://dev-container%2B{}/workspaces/shop", hex(spelt.as_bytes()));
            let folder = OpenFolder { path: "/home/dev/shop".into(), seen_as: "/workspaces/shop".into() };
            assert_eq!(open_folder(&uri), Some(folder));
        }
    }

    #[test]
    fn the_roots_of_a_workspace_file_are_found_from_where_it_lies() {
        let temp = tempfile::tempdir().unwrap();
        let file = temp.path().join("all.code-workspace");
        let uri = url::Url::from_file_path(&file).unwrap();
        fs::write(temp.path().join("workspace.json"), json!({"workspace": uri.as_str()}).to_string()).unwrap();
        let roots =
            || -> Vec<PathBuf> { workspace_folders(temp.path()).iter().map(|root| (&root.path).into()).collect() };
        assert_eq!(roots(), [temp.path()]);

        fs::write(&file, r#"{"folders": [/* two */ {"path": "./web/../api"}, {"uri": "file:///srv/web"},]}"#).unwrap();
        assert_eq!(roots(), [temp.path().join("api"), "/srv/web".into()]);
    }
}
