//! Paths that running text mentions.

use super::escape;

/// So many files have these names that the name alone means none of them.
const COMMON_NAMES: [&str; 4] = ["mod.rs", "index.ts", "index.js", "__init__.py"];
/// What may stand right beside a path in a sentence.
const DELIMITERS: [char; 10] = ['`', '"', '\'', '(', ')', ',', ';', ':', '<', '>'];

/// Whether `text` names the file or folder at `path`.
pub fn names_file(text: &str, path: &str) -> bool {
    let top_folder = path.split('/').next().unwrap_or(path);
    let name = path.rsplit('/').next().unwrap_or(path);
    // Every way to name it has one of these, and few texts do.
    if !text.contains(name) && !text.contains(top_folder) {
        return false;
    }
    let is_telling_name = name.contains('.') && !COMMON_NAMES.contains(&name);
    let names_it = |word: &str| {
        let is_its_end = word.contains('/') && path.strip_suffix(word).is_some_and(|rest| rest.ends_with('/'));
        // A top folder such as `src/` holds too much for a mention of it to concern each file.
        let is_near_folder = word.trim_end_matches('/').contains('/') && is_inside(path, word);
        word == path || (is_telling_name && word == name) || is_its_end || is_near_folder || is_inside(word, path)
    };
    mentioned_paths(text).any(names_it) || escape::code_spans(text).any(|(_, code)| code == path)
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}

/// The words of `text` that could be paths.
pub fn mentioned_paths(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| character.is_whitespace() || DELIMITERS.contains(&character))
        .map(|word| word.trim_end_matches(['.', '!', '?']).trim_start_matches("./"))
        .filter(|word| word.contains(['.', '/']))
}

/// Whether the file, folder or glob `listed` is the file `path`, holds it or matches it.
pub fn covers(listed: &str, path: &str) -> bool {
    path == listed.trim_end_matches('/') || is_inside(path, listed) || (is_glob(listed) && matches_glob(listed, path))
}

/// Compiling a glob takes long, and its plain start and end nearly always settle the matter.
fn matches_glob(glob: &str, path: &str) -> bool {
    let is_special = |character| "*?[]{}\\".contains(character);
    let (Some(first), Some(last)) = (glob.find(is_special), glob.rfind(is_special)) else { return false };
    let (start, wild, end) = (&glob[..first], &glob[first..=last], &glob[last + 1..]);
    // `**/` also stands for no folder at all.
    if !path.strip_prefix(start).is_some_and(|rest| rest.ends_with(end.trim_start_matches('/'))) {
        return false;
    }
    let is_plain = matches!(wild, "*" | "**") || (wild == "**/*" && (start.is_empty() || start.ends_with('/')));
    (is_plain && !end.starts_with('/'))
        || globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(path))
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '[', '{'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_its_path_its_name_or_a_near_folder() {
        for text in ["See ./src/db/pool.rs.", "(pool.rs)", "in db/pool.rs:40", "all of `src/db/`"] {
            assert!(names_file(text, "src/db/pool.rs"), "{text}");
        }
        assert!(names_file("Run `Makefile`", "Makefile"));
    }

    #[test]
    fn the_short_cut_for_globs_agrees_with_the_library() {
        let globs = "* ** *.rs **/*.rs **/a.rs src/** src/* src/*.rs src/**/*.rs src/**/a.rs src/*/a.rs s*c/** \
            src/{a,b}.rs src/[ab].rs src/a*a.rs sr**/*.rs";
        for glob in globs.split(' ') {
            for path in ["a.rs", "src/a.rs", "src/b/a.rs", "src/a.py", "src/ba.rs", "lib/src/a.rs", "src.rs"] {
                let expected = globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(path));
                assert_eq!(matches_glob(glob, path), expected, "{glob} {path}");
            }
        }
    }

    #[test]
    fn a_common_name_or_a_top_folder_names_no_file() {
        for text in ["See mod.rs", "all of src/", "in web/db/mod.rs"] {
            assert!(!names_file(text, "src/db/mod.rs"), "{text}");
        }
    }
}
