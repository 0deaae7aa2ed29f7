//! Folders and addresses, compared however they are spelt and whether or not parts of them are redacted.

use crate::privacy::name_hash;
use crate::text::hash;

/// A folder or an origin, as the hashes of its parts.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Folder {
    parts: Vec<u32>,
}

impl Folder {
    /// `None` for an empty path, which names nothing.
    pub fn of(path: &str) -> Option<Self> {
        let parts: Vec<u32> = usual_spelling(path).split('/').filter(|part| !part.is_empty()).map(name_hash).collect();
        (!parts.is_empty()).then_some(Self { parts })
    }

    /// Whether `other` is this folder or lies inside it.
    pub fn holds(&self, other: &Folder) -> bool {
        other.parts.starts_with(&self.parts)
    }

    pub fn digest(&self) -> u64 {
        hash(bytemuck::cast_slice::<u32, u8>(&self.parts))
    }
}

/// One spelling for the ways in which Windows, WSL, Git Bash and Cygwin name a folder: `C:/Users/dev` for one on a
/// drive, and `/home/dev` for one inside WSL.
pub fn usual_spelling(path: &str) -> String {
    let is_windows_path = path.starts_with("\\\\") || path.get(1..2) == Some(":");
    let path = if is_windows_path { path.replace('\\', "/") } else { path.to_owned() };
    let path = path.strip_prefix("//?/").map_or(path.clone(), |rest| rest.replacen("UNC/", "//", 1));
    for share in ["//wsl$/", "//wsl.localhost/"] {
        if path.get(..share.len()).is_some_and(|start| start.eq_ignore_ascii_case(share)) {
            let inside_distribution = path[share.len()..].split_once('/').map_or("", |(_, inside)| inside);
            return usual_spelling(&format!("/{inside_distribution}"));
        }
    }
    let on_drive = |rest: &str, after_letter: &str| {
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        let inside = rest[1..].strip_prefix(after_letter)?;
        Some(format!("{}:/{inside}", letter.to_ascii_uppercase()))
    };
    let mounted = || ["/mnt/", "/cygdrive/", "/"].iter().find_map(|mount| on_drive(path.strip_prefix(mount)?, "/"));
    on_drive(&path, ":/").or_else(mounted).unwrap_or(path)
}

/// The path under which this system may have the folder that another one calls `path`.
pub fn local_spelling(path: &str) -> String {
    let usual = usual_spelling(path);
    match usual.split_once(":/").filter(|(drive, _)| drive.len() == 1) {
        Some((drive, inside)) if cfg!(unix) => format!("/mnt/{}/{inside}", drive.to_ascii_lowercase()),
        _ => usual,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_folder_has_many_spellings() {
        for path in [
            r"C:\Users\dev\shop",
            r"c:\users\dev\shop\",
            r"\\?\C:\Users\dev\shop",
            "/mnt/c/Users/dev/shop",
            "/c/Users/dev/shop",
        ] {
            assert_eq!(Folder::of(path), Folder::of("C:/Users/dev/shop"), "{path}");
        }
        for path in [r"\\wsl$\Ubuntu\home\dev", r"\\wsl.localhost\Debian\home\dev", r"\\?\UNC\wsl$\Ubuntu\home\dev"] {
            assert_eq!(usual_spelling(path), "/home/dev");
        }
        assert_ne!(Folder::of("/mnt/d/Users/dev/shop"), Folder::of("C:/Users/dev/shop"));
        assert_eq!(usual_spelling("/mnt/data/shop"), "/mnt/data/shop");
    }
}
