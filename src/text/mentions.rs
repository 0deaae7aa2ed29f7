//! Paths that running text mentions.

/// Whether `text` names the file at `path`, by its path or its file name.
pub fn names_file(text: &str, path: &str) -> bool {
    // Whatever names it has its file name or its top folder, and few texts do.
    let (top, last) = (path.split('/').next().unwrap_or(path), path.rsplit('/').next().unwrap_or(path));
    if !text.contains(last) && !text.contains(top) {
        return false;
    }
    let name = path
        .rsplit('/')
        .next()
        .filter(|name| name.contains('.') && !["mod.rs", "index.ts", "index.js", "__init__.py"].contains(name));
    let is_tail = |word: &str| word.contains('/') && path.strip_suffix(word).is_some_and(|rest| rest.ends_with('/'));
    // A top folder such as `src/` holds too much for a mention of it to concern each file.
    let is_near_folder = |word: &str| word.trim_end_matches('/').contains('/') && is_inside(path, word);
    let in_code = || crate::text::escape::code_spans(text).any(|(_, code)| code == path);
    mentioned_paths(text).any(|word| {
        word == path || Some(word) == name || is_tail(word) || is_near_folder(word) || is_inside(word, path)
    }) || in_code()
}

pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder.trim_end_matches('/')).is_some_and(|rest| rest.starts_with('/'))
}

/// The words of `text` that could be paths.
pub fn mentioned_paths(text: &str) -> impl Iterator<Item = &str> {
    let words = text
        .split(|c: char| c.is_whitespace() || matches!(c, '`' | '"' | '\'' | '(' | ')' | ',' | ';' | ':' | '<' | '>'));
    words
        .map(|word| word.trim_end_matches(['.', '!', '?']).trim_start_matches("./"))
        .filter(|word| word.contains(['.', '/']))
}
