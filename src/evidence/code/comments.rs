//! Code without its comments. It knows just enough of each language to tell a comment from a string.

use memchr::memmem;

use super::extension;
use crate::text::word_list::is_listed;

struct Syntax {
    /// The extensions of its files.
    extensions: &'static str,
    line: &'static [&'static str],
    /// Each with its end.
    block: &'static [(&'static str, &'static str)],
    quotes: &'static [u8],
    /// A string in triple quotes that starts a line is documentation.
    has_docstrings: bool,
}

const LIKE_C: Syntax =
    Syntax { extensions: "", line: &["//"], block: &[("/*", "*/")], quotes: b"\"'`", has_docstrings: false };
const LIKE_SHELL: Syntax = Syntax { extensions: "", line: &["#"], block: &[], quotes: b"\"'", has_docstrings: false };
/// Files of any other extension, or of none, are taken to be like shell scripts.
const SYNTAXES: [Syntax; 11] = [
    Syntax { extensions: "js jsx mjs cjs ts tsx mts cts go", ..LIKE_C },
    Syntax {
        extensions: "c h cc cpp cxx hpp hh m mm cs java kt kts scala groovy gradle swift dart zig proto sol json jsonc \
            json5 css scss less fs cu glsl prisma mod",
        quotes: b"\"'",
        ..LIKE_C
    },
    Syntax { extensions: "rs", quotes: b"\"", ..LIKE_C },
    Syntax { extensions: "php tf hcl nix", line: &["//", "#"], quotes: b"\"'", ..LIKE_C },
    Syntax { extensions: "vue svelte astro", block: &[("/*", "*/"), ("<!--", "-->")], ..LIKE_C },
    Syntax { extensions: "py pyi ex exs jl", has_docstrings: true, ..LIKE_SHELL },
    Syntax { extensions: "sql", line: &["--"], quotes: b"'", ..LIKE_C },
    Syntax { extensions: "lua", line: &["--"], block: &[("--[[", "]]")], quotes: b"\"'", ..LIKE_C },
    Syntax { extensions: "hs elm", line: &["--"], block: &[("{-", "-}")], quotes: b"\"", ..LIKE_C },
    Syntax {
        extensions: "html htm xml xaml csproj props targets plist erb",
        line: &[],
        block: &[("<!--", "-->")],
        quotes: b"",
        ..LIKE_C
    },
    Syntax { extensions: "clj cljs cljc edn el lisp scm ini", line: &[";"], quotes: b"\"", ..LIKE_SHELL },
];

/// `content` with spaces in place of its comments, so that every other byte keeps its offset.
pub fn blanked(path: &str, content: &[u8]) -> Vec<u8> {
    let ending = extension(path);
    let syntax = SYNTAXES.iter().find(|syntax| is_listed(ending, syntax.extensions)).unwrap_or(&LIKE_SHELL);
    let mut may_open = [false; 256];
    let openers = syntax.line.iter().chain(syntax.block.iter().map(|(start, _)| start));
    for first in openers.map(|opener| opener.as_bytes()[0]).chain(syntax.quotes.iter().copied()) {
        may_open[usize::from(first)] = true;
    }
    let mut code = content.to_vec();
    let mut missing_ends = Vec::new();
    let mut at = 0;
    while let Some(skipped) = content[at..].iter().position(|byte| may_open[usize::from(*byte)]) {
        at += skipped;
        match syntax.comment_length(content, at, &mut missing_ends) {
            Some(length) => {
                for byte in code[at..at + length].iter_mut().filter(|byte| **byte != b'\n') {
                    *byte = b' ';
                }
                at += length;
            }
            None if syntax.quotes.contains(&content[at]) => at += string_length(&content[at..]),
            None => at += 1,
        }
    }
    code
}

impl Syntax {
    /// The length of the comment that starts at `at`, if one does. `missing_ends` gathers the ends of blocks that the
    /// rest of the file lacks, so that it is searched in vain only once for each.
    fn comment_length(&self, content: &[u8], at: usize, missing_ends: &mut Vec<&'static str>) -> Option<usize> {
        let (earlier, rest) = content.split_at(at);
        let previous = earlier.last().copied().unwrap_or(b'\n');
        for (start, end) in self.block {
            // After a word or a slash, `/*` is more likely part of a glob.
            if rest.starts_with(start.as_bytes()) && !previous.is_ascii_alphanumeric() && !b"\\/*.".contains(&previous)
            {
                if missing_ends.contains(end) {
                    return None;
                }
                let Some(inside) = memmem::find(&rest[start.len()..], end.as_bytes()) else {
                    missing_ends.push(end);
                    return None;
                };
                return Some(start.len() + inside + end.len());
            }
        }
        if self.line.iter().any(|start| rest.starts_with(start.as_bytes())) {
            // `${#list}`, `#[attribute]` and `https://` start none.
            let is_comment = match rest {
                [b'#', b'[' | b'{', ..] => false,
                [b'#', ..] => previous.is_ascii_whitespace(),
                _ => previous != b':' && previous != b'\\',
            };
            return is_comment.then(|| memchr::memchr(b'\n', rest).unwrap_or(rest.len()));
        }
        (self.has_docstrings && is_triple(rest) && introduces_documentation(earlier)).then(|| string_length(rest))
    }
}

fn is_triple(text: &[u8]) -> bool {
    text.starts_with(b"\"\"\"") || text.starts_with(b"'''")
}

/// Whether a string after `earlier` is a statement by itself, or Elixir's `@doc`, rather than an argument.
fn introduces_documentation(earlier: &[u8]) -> bool {
    let code = earlier.trim_ascii_end();
    let starts_line = code.is_empty() || earlier[code.len()..].contains(&b'\n');
    code.ends_with(b"doc") || (starts_line && !matches!(code.last(), Some(b'(' | b',' | b'=' | b'[' | b'\\')))
}

/// The length of the string that `text` starts with. A quote that its line does not close is only a character.
fn string_length(text: &[u8]) -> usize {
    /// Bounds the search for the end, so that many open quotes on a long line cost no more than the line.
    const LONGEST_STRING: usize = 4000;
    if is_triple(text) {
        return memmem::find(&text[3..], &text[..3]).map_or(3, |inside| inside + 6);
    }
    let quote = text[0];
    let mut at = 1;
    while let Some(&byte) = text.get(at).filter(|_| at < LONGEST_STRING) {
        match byte {
            b'\\' => at += 1,
            b'\n' if quote != b'`' => break,
            _ if byte == quote => return at + 1,
            _ => {}
        }
        at += 1;
    }
    1
}
