//! Finds the folder that a transcript's project is named after. The name keeps only the letters and digits of the path,
//! with dashes between them, so `/work/my-shop` and `/work/my/shop` are both `work-my-shop`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::agents::discover::children;
use crate::agents::side_file;
use crate::files::repository_around;

fn words(text: &str) -> Vec<String> {
    let parts = text.split(|character: char| !character.is_ascii_alphanumeric());
    parts.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect()
}

/// What the command-line agent noted of the chat `id`. `project` is the folder below `projects/`.
pub(super) fn notes(project: &Path, id: &str) -> serde_json::Value {
    let chats = project.ancestors().nth(2).unwrap_or(project).join("chats");
    let file = children(&chats).into_iter().map(|folder| folder.join(id).join("meta.json")).find(|file| file.exists());
    file.map(|file| side_file::json(&file)).unwrap_or_default()
}

/// The folders on this machine that have this name.
pub(super) fn existing(slug: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    match &words(slug)[..] {
        [] => {}
        [drive, rest @ ..] if cfg!(windows) => {
            search(format!("{}:\\", drive.to_uppercase()).as_ref(), rest, &mut found)
        }
        all => search(Path::new("/"), all, &mut found),
    }
    found.sort_by_key(|folder| (!folder.join(".git").exists(), folder.components().count(), folder.clone()));
    found
}

fn search(folder: &Path, wanted: &[String], found: &mut Vec<PathBuf>) {
    if wanted.is_empty() {
        return found.push(folder.to_owned());
    }
    for child in fs::read_dir(folder).into_iter().flatten().flatten() {
        let own = words(&child.file_name().to_string_lossy());
        // A name in another script leaves no word. A link of that kind is not followed, as it could lead in a circle.
        let may_enter = || !own.is_empty() || child.file_type().is_ok_and(|kind| kind.is_dir());
        if wanted.starts_with(&own) && may_enter() && child.path().is_dir() {
            search(&child.path(), &wanted[own.len()..], found);
        }
    }
}

/// The folder with this name in which `path` lies. It goes by the text, as the path may be of another system.
pub(super) fn around<'p>(slug: &str, path: &'p str) -> Option<&'p str> {
    let wanted = words(slug);
    let ends = path.match_indices(['/', '\\']).map(|(at, _)| at).chain([path.len()]);
    ends.map(|end| &path[..end]).find(|folder| !wanted.is_empty() && words(folder) == wanted)
}

/// For a folder that is gone, each dash is taken for a separator, unless that would put it inside another project.
/// A window without a folder has a name that is not made from a path.
pub(super) fn guess(slug: &str) -> Option<String> {
    if slug == "empty-window" || !slug.contains('-') {
        return None;
    }
    let path = match slug.split_once('-') {
        Some((drive, rest)) if drive.len() == 1 => format!("{}:/{}", drive.to_uppercase(), rest.replace('-', "/")),
        _ => format!("/{}", slug.trim_start_matches('-').replace('-', "/")),
    };
    let known = repository_around(Path::new(&path)).map_or(path.len(), |root| root.as_os_str().len());
    Some(format!("{}{}", &path[..known], path[known..].replace('/', "-")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_any_system_shows_where_the_dashes_stood() {
        assert_eq!(around("Users-al-my-shop", "/Users/al/my_shop/src/a.rs"), Some("/Users/al/my_shop"));
        assert_eq!(around("c-Users-al-shop", r"C:\Users\al\shop\a.rs"), Some(r"C:\Users\al\shop"));
        assert_eq!(around("Users-al-shop", "/Users/al/.cursor/projects/Users-al-shop/x.txt"), None);
    }
}
