//! This machine's folders, which mean nothing to a teammate and may name the user's other work.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

/// Stands for the folders of another project.
const ELSEWHERE: &str = "[elsewhere]";
/// Folders of a home that hold programs and downloads, not projects. So does any whose name starts with a dot.
const NOT_FOR_PROJECTS: [&str; 8] = ["Library", "AppData", "Applications", "Downloads", "bin", "go", "snap", "tmp"];
/// Some systems keep these in git, which does not make them anyone's project.
const SYSTEM_FOLDERS: [&str; 4] = ["/etc/", "/usr/", "/opt/homebrew/", "/home/linuxbrew/"];

/// Rewrites the paths in a text for a file that is shared:
///
/// | A path in | Becomes |
/// |---|---|
/// | This project | Relative to its root |
/// | Another project | `[elsewhere]`, with the file's name |
/// | The rest of the home folder | `~/…` |
#[derive(Debug, Clone)]
pub struct Folders {
    /// The project's working trees, and the user's home folders, each in every spelling.
    pub roots: Vec<String>,
    pub homes: Vec<String>,
    /// Whether a path on this machine lies in a repository, looking no higher than the second path.
    pub is_in_repository: fn(&Path, Option<&Path>) -> bool,
}

/// A path in a text, and what to write instead.
#[derive(Debug, PartialEq)]
pub(super) struct Shortening {
    pub span: Range<usize>,
    pub with: String,
}

impl Folders {
    pub fn shortened<'a>(&self, text: &'a str) -> Cow<'a, str> {
        Shortening::apply_all(text, &self.find(text))
    }

    /// Whether shortening `text` to `short` left out another project's folders.
    pub fn hides_more(text: &str, short: &str) -> bool {
        short.matches(ELSEWHERE).count() > text.matches(ELSEWHERE).count()
    }

    pub(super) fn find(&self, text: &str) -> Vec<Shortening> {
        let mut found: Vec<Shortening> = Vec::new();
        let mut done = 0;
        for separator in memchr::memchr2_iter(b'/', b'\\', text.as_bytes()) {
            let Some(start) = path_start(text, separator).filter(|start| *start >= done) else { continue };
            let path = self.path_at(&text[start..]);
            done = start + path.len();
            if let Some(with) = self.short_form(path).filter(|short| short != path) {
                found.push(Shortening { span: start..done, with });
            }
        }
        found
    }

    /// The path that `text` starts with. It ends at a space, unless that is in a folder that is known.
    fn path_at<'a>(&self, text: &'a str) -> &'a str {
        let known = self.roots.iter().chain(&self.homes).filter(|folder| below(text, folder).is_some());
        let least = known.map(String::len).max().unwrap_or(2).min(text.len());
        let least = text.floor_char_boundary(least);
        let ends_path = |c: char| c.is_whitespace() || "`\"'()[]<>,;:|*".contains(c);
        let end = text[least..].find(ends_path).map_or(text.len(), |length| least + length);
        &text[..least.max(text[..end].trim_end_matches(['.', '!', '?']).len())]
    }

    fn short_form(&self, path: &str) -> Option<String> {
        let home = self.homes.first();
        let whole = match (path.strip_prefix('~'), home) {
            (Some(rest), Some(home)) => format!("{home}{rest}"),
            _ => path.to_owned(),
        };
        let is_home = |root: &&String| self.homes.contains(root);
        let in_project = self.roots.iter().filter(|root| !is_home(root)).filter_map(|root| below(&whole, root));
        if let Some(inside) = in_project.min_by_key(|inside| inside.len()) {
            return Some(if inside.is_empty() { ".".to_owned() } else { inside.replace('\\', "/") });
        }
        let in_home = self.homes.iter().find_map(|home| below(&whole, home));
        if self.is_of_other_project(&whole, in_home) {
            let file =
                whole.rsplit(['/', '\\']).next().filter(|name| name.contains('.') && !Path::new(&whole).is_dir());
            return Some(file.map_or(ELSEWHERE.to_owned(), |name| format!("{ELSEWHERE}/{name}")));
        }
        in_home
            .map(|inside| if inside.is_empty() { "~".to_owned() } else { format!("~/{}", inside.replace('\\', "/")) })
    }

    /// In a home folder that is anything two levels down, since the project may be gone by now.
    /// Elsewhere it takes a repository on the disk.
    fn is_of_other_project(&self, path: &str, in_home: Option<&str>) -> bool {
        let Some(inside) = in_home else {
            let is_system = SYSTEM_FOLDERS.iter().any(|folder| format!("{path}/").starts_with(folder));
            return !is_system && (self.is_in_repository)(Path::new(path), None);
        };
        let mut parts = inside.split(['/', '\\']).filter(|part| !part.is_empty());
        let Some(top) = parts.next().filter(|top| !top.starts_with('.') && !NOT_FOR_PROJECTS.contains(top)) else {
            return false;
        };
        let top_folder = &path[..path.len() - inside.len() + top.len()];
        parts.next().is_some() || (self.is_in_repository)(Path::new(top_folder), Some(Path::new(top_folder)))
    }
}

impl Shortening {
    pub fn apply_all<'a>(text: &'a str, all: &[Shortening]) -> Cow<'a, str> {
        if all.is_empty() {
            return text.into();
        }
        let mut result = String::with_capacity(text.len());
        let mut done = 0;
        for Shortening { span, with } in all {
            result += &text[done..span.start];
            result += with;
            done = span.end;
        }
        (result + &text[done..]).into()
    }
}

/// Where the absolute path starts whose first separator is at `separator`: at `/`, `~/`, `C:\` or `file://`'s third slash.
fn path_start(text: &str, separator: usize) -> Option<usize> {
    let before = &text[..separator];
    let start = match before.as_bytes() {
        _ if before.ends_with("file://") => return Some(separator),
        _ if text[separator + 1..].starts_with('/') => return None,
        [.., b'~'] => separator - 1,
        [.., drive, b':']
            if drive.is_ascii_alphabetic() && !before[..separator - 2].ends_with(char::is_alphanumeric) =>
        {
            separator - 2
        }
        _ if text.as_bytes()[separator] == b'/' => separator,
        _ => return None,
    };
    let continues_a_word = |c: char| c.is_alphanumeric() || "/\\._-}]~".contains(c);
    let follows_flag = text[..start].rsplit(' ').next().is_some_and(|word| word.len() == 2 && word.starts_with('-'));
    (follows_flag || !text[..start].ends_with(continues_a_word)).then_some(start)
}

/// The rest of `path`, if it starts with `folder` itself and not with a longer name.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let start = path.get(..folder.len())?;
    let is_on_drive = folder.as_bytes().get(1) == Some(&b':');
    let is_same =
        start == folder || (is_on_drive && start.replace('\\', "/").eq_ignore_ascii_case(&folder.replace('\\', "/")));
    let rest = &path[folder.len()..];
    let is_longer_name = rest.trim_start_matches('.').starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c));
    (is_same && !is_longer_name).then(|| rest.trim_start_matches(['/', '\\']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_rewritten_by_where_they_lead() {
        let folders = Folders {
            roots: vec!["/home/dev/my shop".into(), "/home/dev/my shop/.claude/worktrees/a".into()],
            homes: vec!["/home/dev".into(), "C:/Users/dev".into()],
            is_in_repository: |path, _| {
                path.starts_with("/srv/bank") || path.starts_with("/home/dev/blog") || path.starts_with("/etc")
            },
        };
        let cases = [
            ("In /home/dev/my shop/src/a.rs.", "In src/a.rs."),
            ("cd /home/dev/my shop && make", "cd . && make"),
            ("`/home/dev/my shop/.claude/worktrees/a/b.rs:4`", "`b.rs:4`"),
            ("From /home/dev/clients/bank/auth.py, then", "From [elsewhere]/auth.py, then"),
            ("See ~/clients/bank and ~/blog", "See [elsewhere] and [elsewhere]"),
            ("Like /srv/bank/app/main.go", "Like [elsewhere]/main.go"),
            ("-I/home/dev/.local/include", "-I~/.local/include"),
            (r"At c:\Users\dev\.ssh\config or C:\Users\dev\work\bank", "At ~/.ssh/config or [elsewhere]"),
            ("HOME=/home/dev.", "HOME=~."),
            ("file:///home/dev/notes.txt", "file://~/notes.txt"),
        ];
        for (text, expected) in cases {
            assert_eq!(folders.shortened(text), expected);
            assert_eq!(folders.shortened(expected), expected);
        }
        let kept =
            "GET /api/v1, /etc/hosts, /home/deploy/app, /home/dev2/x/y, ~/bin/run, https://x.dev/home/dev/a, and/or /";
        assert_eq!(folders.shortened(kept), kept);
    }
}
