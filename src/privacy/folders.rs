//! This machine's folders, which mean nothing to a teammate and may name the user's other work.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};

const SEPARATORS: [char; 2] = ['/', '\\'];
/// Stands for the folders of another project.
const ELSEWHERE: &str = "[elsewhere]";
/// Folders of a home that hold programs and downloads, not projects. So does any whose name starts with a dot.
const NOT_FOR_PROJECTS: [&str; 8] = ["Library", "AppData", "Applications", "Downloads", "bin", "go", "snap", "tmp"];
/// Some systems keep these in git, which does not make them anyone's project.
const SYSTEM_FOLDERS: [&str; 4] = ["/etc/", "/usr/", "/opt/homebrew/", "/home/linuxbrew/"];
/// What a shell reads as the home folder.
const HOME_SIGNS: [&str; 3] = ["~", "$HOME", "${HOME}"];
/// How many words the name of a folder may have after its first, for a path to be followed through it.
const MOST_FURTHER_WORDS: usize = 5;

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
    pub disk: Disk,
}

/// What a text cannot tell about a path.
#[derive(Debug, Clone, Copy)]
pub struct Disk {
    pub is_file: fn(&Path) -> bool,
    pub is_folder: fn(&Path) -> bool,
    /// The root of the repository that a path lies in.
    pub repository_of: fn(&Path) -> Option<PathBuf>,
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

    /// The path that `text` starts with. It ends at a space, unless that is in a folder that is known or exists.
    fn path_at<'a>(&self, text: &'a str) -> &'a str {
        let known = self.roots.iter().chain(&self.homes).filter(|folder| below(text, folder).is_some());
        let known_length = known.map(String::len).max().unwrap_or("C:".len());
        let mut end = end_of_word(text, text.floor_char_boundary(known_length));
        while let Some(end_of_folder) = self.end_of_folder_with_space(text, end) {
            end = end_of_word(text, end_of_folder);
        }
        &text[..end]
    }

    /// If the path that `text` starts with stops at a space in the name of a folder, where that name ends.
    fn end_of_folder_with_space(&self, text: &str, stop: usize) -> Option<usize> {
        let is_folder = |end: usize| (self.disk.is_folder)(Path::new(&*self.with_home(&text[..end])));
        if !text[stop..].starts_with(' ') || !is_folder(text[..stop].rfind(SEPARATORS)? + 1) {
            return None;
        }
        let mut longest = None;
        let mut end = stop;
        for _ in 0..MOST_FURTHER_WORDS {
            let start = end + 1;
            let word = &text[start..end_of_word(text, start)];
            end = start + word.find(SEPARATORS).unwrap_or(word.len());
            if end > start && is_folder(end) {
                longest = Some(end);
            }
            if !text[end..].starts_with(' ') {
                break;
            }
        }
        longest
    }

    /// `path` with the home folder in place of its `~` or `$HOME`.
    fn with_home<'a>(&self, path: &'a str) -> Cow<'a, str> {
        match (after_home_sign(path), self.homes.first()) {
            (Some(rest), Some(home)) => format!("{home}{rest}").into(),
            _ => path.into(),
        }
    }

    /// What to write for `written`, or `None` if it is to stay.
    fn short_form(&self, written: &str) -> Option<String> {
        let path = &*self.with_home(written);
        let roots = self.roots.iter().filter(|root| !self.homes.contains(root) && inside(path, root).is_some());
        if let Some(root) = roots.max_by_key(|root| root.len()) {
            return self.relative_to(root, path);
        }
        let Some(in_home) = self.homes.iter().find_map(|home| inside(path, home)) else {
            let is_system = SYSTEM_FOLDERS.iter().any(|folder| format!("{path}/").starts_with(folder));
            let is_in_repository = !is_system && (self.disk.repository_of)(Path::new(path)).is_some();
            return is_in_repository.then(|| self.elsewhere(path));
        };
        if self.is_of_project_in_home(written, path, in_home) || self.spells_out_a_folder(in_home) {
            Some(self.elsewhere(path))
        } else if after_home_sign(written).is_some() {
            None
        } else if in_home.is_empty() {
            Some("~".to_owned())
        } else {
            Some(format!("~/{}", in_home.replace('\\', "/")))
        }
    }

    fn relative_to(&self, root: &str, path: &str) -> Option<String> {
        // A root such as `/app` is also how many a web address starts, so only its files are sure to be paths.
        let is_top_folder = root.rfind('/') == Some(0);
        if is_top_folder && !(self.disk.is_file)(Path::new(path)) {
            return None;
        }
        let relative = inside(path, root)?;
        Some(if relative.is_empty() { ".".to_owned() } else { relative.replace('\\', "/") })
    }

    /// Whether `path`, of which `in_home` lies below a home folder, leads to another project.
    ///
    /// Anything in a repository does, and so does anything two levels down. That need not exist, as the project may
    /// be gone by now, unless it was `written` with `~`: so is many an import, such as `~/components/Button`.
    fn is_of_project_in_home(&self, written: &str, path: &str, in_home: &str) -> bool {
        let mut parts = in_home.split(SEPARATORS).filter(|part| !part.is_empty());
        let Some(top) = parts.next().filter(|top| !top.starts_with('.') && !NOT_FOR_PROJECTS.contains(top)) else {
            return false;
        };
        let top_folder = &path[..path.len() - in_home.len() + top.len()];
        let path = Path::new(path);
        let is_two_levels_down = parts.next().is_some();
        let is_real = || after_home_sign(written).is_none() || (self.disk.is_file)(path) || (self.disk.is_folder)(path);
        (is_two_levels_down && is_real())
            || (self.disk.repository_of)(path).is_some_and(|root| root.starts_with(top_folder))
    }

    /// Whether `path` holds a folder of the home with dashes for slashes, as agents name a project's transcripts.
    fn spells_out_a_folder(&self, path: &str) -> bool {
        let dashed = |home: &String| home.replace(|sign: char| !sign.is_ascii_alphanumeric(), "-") + "-";
        self.homes.iter().any(|home| path.contains(&dashed(home)))
    }

    /// The mark for another project's folders, with the file's name if `path` has one.
    fn elsewhere(&self, path: &str) -> String {
        let name = path.rsplit(SEPARATORS).next().unwrap_or_default();
        if name.contains('.') && !(self.disk.is_folder)(Path::new(path)) {
            format!("{ELSEWHERE}/{name}")
        } else {
            ELSEWHERE.to_owned()
        }
    }
}

/// `text` with `short` for each mention of `folder` itself, but not of a longer name.
///
/// Unlike [`Folders::shortened`] it never looks at the disk, so a text gives the same result at any time.
pub fn with_folder_as(text: &str, folder: &str, short: &str) -> String {
    let mut mentions = Vec::new();
    for (start, _) in text.match_indices(folder) {
        let span = start..start + folder.len();
        if !text[..span.start].ends_with(is_part_of_name) && !text[span.end..].starts_with(is_part_of_name) {
            mentions.push(Shortening { span, with: short.to_owned() });
        }
    }
    Shortening::apply_all(text, &mentions).into_owned()
}

fn after_home_sign(path: &str) -> Option<&str> {
    HOME_SIGNS.iter().find_map(|sign| path.strip_prefix(sign))
}

fn is_part_of_name(character: char) -> bool {
    character.is_alphanumeric() || "-_".contains(character)
}

/// Where the stretch of a path ends that goes on at `start`, without the punctuation of a sentence.
fn end_of_word(text: &str, start: usize) -> usize {
    let ends_path = |c: char| c.is_whitespace() || "`\"'()[]<>,;:|*".contains(c);
    let word = text[start..].split(ends_path).next().unwrap_or_default();
    start + word.trim_end_matches(['.', '!', '?']).len()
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

/// Where the absolute path starts whose first separator is at `separator`: at `/`, `~/`, `$HOME/` or `C:\`,
/// or within an address such as `file:///…` or `vscode://file/…`.
fn path_start(text: &str, separator: usize) -> Option<usize> {
    let before = &text[..separator];
    let home_sign = HOME_SIGNS.iter().find(|sign| before.ends_with(**sign));
    let start = match before.as_bytes() {
        _ if before.ends_with("file://") || before.ends_with("://file") => return Some(separator),
        _ if text[separator + 1..].starts_with('/') => return None,
        _ if home_sign.is_some() => separator - home_sign?.len(),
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

/// As [`below`], for a path whose end is known. A space after `folder` is then part of a longer name.
fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    below(path, folder).filter(|_| !path[folder.len()..].starts_with(' '))
}

/// The rest of `path`, if it starts with `folder` itself and not with a longer name.
fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let start = path.get(..folder.len())?;
    let is_on_drive = folder.as_bytes().get(1) == Some(&b':');
    let is_same =
        start == folder || (is_on_drive && start.replace('\\', "/").eq_ignore_ascii_case(&folder.replace('\\', "/")));
    let rest = &path[folder.len()..];
    let is_longer_name = rest.trim_start_matches('.').starts_with(is_part_of_name);
    (is_same && !is_longer_name).then(|| rest.trim_start_matches(['/', '\\']))
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPOSITORIES: [&str; 5] = ["/srv/bank", "/srv/Big Bank", "/home/dev/blog", "/etc", "/app"];
    const FOLDERS: [&str; 5] = [
        "/home/dev/clients/bank",
        "/home/dev/My Projects/Big Old Bank",
        "/home/dev/my shop 2",
        "/home/dev/server",
        "/srv/Big Bank",
    ];

    fn folders(roots: &[&str]) -> Folders {
        Folders {
            roots: roots.iter().map(|root| root.to_string()).collect(),
            homes: vec!["/home/dev".into(), "C:/Users/dev".into()],
            disk: Disk {
                is_file: |path| path == Path::new("/app/src/a.rs"),
                is_folder: |path| FOLDERS.iter().any(|folder| Path::new(folder).starts_with(path)),
                repository_of: |path| REPOSITORIES.iter().map(PathBuf::from).find(|root| path.starts_with(root)),
            },
        }
    }

    #[test]
    fn a_project_in_a_top_folder_keeps_its_files_and_its_web_addresses() {
        let text = "/app/src/a.rs serves /app/login and /app";
        assert_eq!(folders(&["/app"]).shortened(text), "src/a.rs serves /app/login and /app");
    }

    #[test]
    fn one_folder_is_replaced_only_where_it_is_meant() {
        let text = "cd /srv/shop/src, /srv/shop2 or old/srv/shop";
        assert_eq!(with_folder_as(text, "/srv/shop", "."), "cd ./src, /srv/shop2 or old/srv/shop");
    }

    #[test]
    fn an_import_alias_is_no_path() {
        let text = "Import from ~/components/ui/Button.tsx and ~/server/db";
        assert_eq!(folders(&[]).shortened(text), text);
    }

    #[test]
    fn a_path_goes_past_a_space_while_its_folder_exists() {
        for (text, expected) in [
            ("/home/dev/My Projects/bigbank/auth.py and src/a.rs", "[elsewhere]/auth.py and src/a.rs"),
            ("In ~/My Projects/Big Old Bank. Next", "In [elsewhere]. Next"),
            ("/srv/Big Bank/main.go too", "[elsewhere]/main.go too"),
            ("/home/dev/my shop 2/a.rs", "[elsewhere]/a.rs"),
            ("/home/dev/notes and/or ", "~/notes and/or "),
            ("/home/dev/notes ", "~/notes "),
        ] {
            assert_eq!(folders(&["/home/dev/my shop"]).shortened(text), expected);
        }
    }

    #[test]
    fn paths_are_rewritten_by_where_they_lead() {
        let folders = folders(&["/home/dev/my shop", "/home/dev/my shop/.claude/worktrees/a"]);
        let cases = [
            ("In /home/dev/my shop/src/a.rs.", "In src/a.rs."),
            ("cd /home/dev/my shop && make", "cd . && make"),
            ("`/home/dev/my shop/.claude/worktrees/a/b.rs:4`", "`b.rs:4`"),
            ("From /home/dev/clients/bank/auth.py, then", "From [elsewhere]/auth.py, then"),
            ("See ~/clients/bank and ~/blog", "See [elsewhere] and [elsewhere]"),
            ("Like /srv/bank/app/main.go", "Like [elsewhere]/main.go"),
            ("-I/home/dev/.local/include", "-I~/.local/include"),
            (r"At c:\Users\dev\.ssh\config or C:\Users\dev\work\bank", "At ~/.ssh/config or [elsewhere]"),
            ("$HOME/blog/a.md, ${HOME}/clients/bank, $HOME/.npmrc", "[elsewhere]/a.md, [elsewhere], $HOME/.npmrc"),
            ("vscode://file/home/dev/clients/bank/a.py", "vscode://file[elsewhere]/a.py"),
            ("/home/dev/.claude/projects/-home-dev-clients-bank/abc.jsonl", "[elsewhere]/abc.jsonl"),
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
