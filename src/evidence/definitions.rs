//! Which of some words a file defines, and which files define a word.

use foldhash::HashSet;

use super::code::{comments, declarations, is_in_identifier, kinds};
use super::reading::{Content, Source, on_all_cores, read_regular};
use crate::error::Result;
use crate::workspace::Workspace;

/// What one file has of the words that were asked for.
#[derive(Debug, Default)]
pub struct Definitions {
    /// Its functions, types, constants and fields.
    pub defined: HashSet<String>,
    /// Those, and the words that it only uses.
    pub present: HashSet<String>,
}

/// What the file at `path`, from the root, has of the `wanted` words. Nothing, unless it is code.
pub fn definitions_in(workspace: &Workspace, path: &str, wanted: &HashSet<&str>) -> Definitions {
    if wanted.is_empty() || !kinds::may_be_code(path) {
        return Definitions::default();
    }
    let real = workspace.boundary().resolve(&workspace.root.join(path));
    let content = real.ok().and_then(|real| read_regular(&real)).unwrap_or_default();
    in_content(path, &content, wanted)
}

/// The working tree's files that define `name`, in order of path. None outside git.
pub fn files_defining(workspace: &Workspace, name: &str) -> Result<Vec<String>> {
    let Some(git) = workspace.git() else { return Ok(Vec::new()) };
    let mut paths: Vec<String> = git.working_files()?.files.into_iter().map(|file| file.path).collect();
    paths.retain(|path| kinds::may_be_code(path) && !kinds::is_sample(path));
    paths.sort();
    paths.dedup();
    let boundary = workspace.boundary();
    let wanted = HashSet::from_iter([name]);
    let defines = on_all_cores(git, &paths, |git, path| {
        let is_inside = boundary.metadata(&git.root().join(path)).is_some();
        let content = is_inside.then(|| Source { path, content: Content::OnDisk }.read(git)).flatten();
        content.is_some_and(|content| {
            memchr::memmem::find(&content, name.as_bytes()).is_some()
                && !in_content(path, &content, &wanted).defined.is_empty()
        })
    });
    Ok(paths.into_iter().zip(defines).filter_map(|(path, defines)| defines.then_some(path)).collect())
}

fn in_content(path: &str, content: &[u8], wanted: &HashSet<&str>) -> Definitions {
    let mut found = Definitions::default();
    if memchr::memchr(0, content).is_some() {
        return found;
    }
    let code = comments::blanked(path, content);
    let mut start = 0;
    for bytes in code.split(|byte| !is_in_identifier(*byte)) {
        let span = start..start + bytes.len();
        start = span.end + 1;
        let Some(word) = str::from_utf8(bytes).ok().filter(|word| wanted.contains(word)) else { continue };
        if !found.present.contains(word) {
            found.present.insert(word.to_owned());
        }
        if !found.defined.contains(word) && declarations::is_definition(&code, span) {
            found.defined.insert(word.to_owned());
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn defines(path: &str, code: &str) -> bool {
        !in_content(path, code.as_bytes(), &HashSet::from_iter(["netTotal", "NET_TOTAL"])).defined.is_empty()
    }

    #[test]
    fn a_definition_is_told_from_a_use_an_import_and_a_comment() {
        for (path, code) in [
            ("a.py", "class A:\n    def netTotal(self):"),
            ("a.py", "NET_TOTAL: int = 3"),
            ("a.go", "func (o *Order) netTotal() int {"),
            ("a.go", "const (\n\tNET_TOTAL = 3\n)"),
            ("a.go", "type A struct {\n\tnetTotal int\n}"),
            ("a.ts", "export const netTotal = 3"),
            ("a.ts", "class A {\r\n  async netTotal(a: number): Sum {\r\n"),
            ("a.ts", "interface A {\n  netTotal?: number\n}"),
        ] {
            assert!(defines(path, code), "{code}");
        }
        for (path, code) in [
            ("a.py", "from a import netTotal\nx = netTotal(3)"),
            ("a.py", "# def netTotal():"),
            ("a.py", "x = (\n    netTotal if a else b\n)"),
            ("a.ts", "import {\n  type netTotal,\n} from 'a'"),
            ("a.ts", "  netTotal(rows, () => {"),
            ("a.ts", "function f() {\n  const netTotal = 3\n}"),
        ] {
            assert!(!defines(path, code), "{code}");
        }
    }
}
