//! Which parts of a file a reason may quote. A secret is often known only by what stands around it, so a word or a
//! value is judged where it stands.

use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::code::{comments, extension};
use crate::privacy::Redactor;
use crate::text::word_list::is_listed;

/// The extensions of languages in which a string needs quotes. In any other file, a bare word may be a password.
const QUOTING_LANGUAGES: &str = "js jsx mjs cjs ts tsx mts cts go c h cc cpp cxx hpp hh m mm cs java kt kts scala \
    groovy swift dart zig proto sol fs cu rs php vue svelte astro py pyi ex exs jl rb lua hs elm clj cljs sql prisma";

static STRING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\])*"|`[^`]*`|'(?:\\.|[^'\\\n])*'"#).expect("a valid pattern")
});

/// The file without its comments.
pub fn code_of(path: &str, text: &str) -> String {
    String::from_utf8_lossy(&comments::blanked(path, text.as_bytes())).into_owned()
}

/// The file without its comments and the contents of its strings. Where strings need no quotes, only the key or the
/// function that a line starts with is left.
pub fn names_of(path: &str, text: &str) -> String {
    let code = code_of(path, text);
    let code = STRING.replace_all(&code, "\"\"");
    if is_listed(extension(path), QUOTING_LANGUAGES) {
        return code.into_owned();
    }
    let mut keys = String::new();
    for line in code.lines() {
        let Some((key, _value)) = line.split_once(['=', ':', '(']) else { continue };
        if !key.trim().trim_start_matches("export ").contains([' ', '\t', '>']) {
            keys.push_str(key.trim());
            keys.push_str(" = _\n");
        }
    }
    keys
}

/// Whether the redactor finds anything in a line of `text` that has all of `parts`.
pub fn is_beside_a_secret(parts: &[&str], text: &str, redactor: &Redactor) -> bool {
    let mut judged_up_to = 0;
    for hit in redactor.find(text) {
        if hit.span.end <= judged_up_to {
            continue;
        }
        let start = text[..hit.span.start].rfind('\n').map_or(0, |at| at + 1);
        let end = text[hit.span.end..].find('\n').map_or(text.len(), |at| hit.span.end + at);
        if parts.iter().all(|part| text[start..end].contains(part)) {
            return true;
        }
        judged_up_to = end;
    }
    false
}
