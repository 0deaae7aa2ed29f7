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
    let matches = || globset::Glob::new(listed).is_ok_and(|glob| glob.compile_matcher().is_match(path));
    path == listed.trim_end_matches('/') || is_inside(path, listed) || (is_glob(listed) && matches())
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
    fn a_common_name_or_a_top_folder_names_no_file() {
        for text in ["See mod.rs", "all of src/", "in web/db/mod.rs"] {
            assert!(!names_file(text, "src/db/mod.rs"), "{text}");
        }
    }
}
