//! Paths and identifiers, which are known by their shape.

use super::words::{Setting, Word};
use super::{Form, Name, after, before};
use crate::text::word_list::is_listed;

/// Shorter words are in nearly all code, or are not meant as names.
pub const SHORTEST_IDENTIFIER: usize = 3;
/// Anything longer is data, such as a hash.
const LONGEST_NAME: usize = 200;
/// As long as `properties`.
const LONGEST_EXTENSION: usize = 10;

/// Endings that make `a.b` a file, and no member of an object.
const EXTENSIONS: &str = "c cc cfg cjs clj cmake conf cpp cs csproj css csv dart env erb ex exs go gradle graphql h \
    hpp hs html ini java js json jsonc jsx kt kts lock lua md mdc mdx mjs mk mod nix php plist png properties proto \
    ps1 py pyi rb rs rst scala scss sh sln sql svelte svg swift tf toml ts tsx txt vue xml yaml yml zig";
const FILES_WITHOUT_EXTENSION: &str = "makefile dockerfile justfile gemfile rakefile procfile pipfile jenkinsfile";

/// These belong to a language, not to a project.
const KEYWORDS: &str = "any async await bool catch class const def else enum export false for func function import int \
    let nil None null pub return self str string struct this true try unsafe var void while";

/// Adds what an `about` names.
pub fn add_outright(subject: &str, names: &mut Vec<Name>) {
    let path = subject.trim_start_matches("./");
    if subject.contains(['*', '?', '{']) {
        names.push(Name::new(path, Form::GlobFromRoot));
    } else if subject.contains(['/', ' ']) || has_known_extension(subject) || subject.starts_with('.') {
        names.push(Name::new(path, Form::PathEnding));
    } else {
        add_identifiers(subject, Setting::Alone, false, names);
    }
}

pub fn add(word: &Word, names: &mut Vec<Name>) {
    let is_outside = word.text.contains("://") || word.text.starts_with('~');
    if is_outside || word.text.len() > LONGEST_NAME {
        return;
    }
    if let Some(function) = without_arity(word) {
        add_identifiers(function, word.setting, true, names);
        // `migrations/1` may as well be a folder.
        if function.contains(['_', '.', ':']) {
            return;
        }
    }
    let slashed = word.text.replace('\\', "/");
    // `src/a.rs:40` and `src/a.rs::parse` name a place in a file.
    let (path, place) = slashed.split_once(':').unwrap_or((&slashed, ""));
    let is_file = has_known_extension(path) || is_listed(&word.lower, FILES_WITHOUT_EXTENSION);
    if path.contains('/') || is_file {
        add_path(path, word.setting, names);
        add_identifiers(place, word.setting, word.is_called, names);
        if word.setting == Setting::Prose && !is_file && !path.contains('.') && path.matches('/').count() == 1 {
            // Perhaps alternatives, as in "read_row/write_row".
            for part in path.split('/') {
                add_identifiers(part, word.setting, false, names);
            }
        }
        return;
    }
    let is_hidden_file = path.starts_with('.') && path[1..].starts_with(char::is_lowercase);
    if (word.setting != Setting::Prose || is_hidden_file) && has_extension(path) && !word.is_called {
        add_path(path, word.setting, names);
    }
    add_identifiers(word.text, word.setting, word.is_called, names);
}

/// The `Orders.cancel` of `Orders.cancel/2`, as Elixir, Erlang and Prolog name a function.
fn without_arity<'text>(word: &Word<'text>) -> Option<&'text str> {
    let (function, arity) = word.text.split_once('/')?;
    let own_name = function.rsplit(['.', ':']).next()?;
    let is_function = matches!(arity.as_bytes(), [b'0'..=b'9'])
        && own_name.starts_with(char::is_lowercase)
        && !own_name.contains('-')
        && (word.setting != Setting::Prose || function.contains(['_', '.', ':']));
    is_function.then_some(function)
}

/// The last two parts of a name such as `shop::Store::open`.
pub struct Qualified<'a> {
    pub owner: &'a str,
    /// With the joint and the member: `Store::open`.
    pub whole: &'a str,
    pub member: &'a str,
}

impl<'a> Qualified<'a> {
    pub fn of(text: &'a str) -> Option<Self> {
        let member = text.rsplit(['.', ':']).next()?;
        let with_joint = owner_of(text, member);
        let owner = with_joint.strip_suffix("::").or_else(|| with_joint.strip_suffix('.'))?;
        let whole = &text[text.len() - member.len() - with_joint.len()..];
        (is_name(owner) && is_name(member)).then_some(Self { owner, whole, member })
    }

    /// False of `self.rows` and `db.id`, whose parts say too little.
    fn is_telling(&self) -> bool {
        let tells = |part: &str| {
            (part.len() >= SHORTEST_IDENTIFIER || (part.len() > 1 && part.starts_with(char::is_uppercase)))
                && !is_listed(&part.to_lowercase(), KEYWORDS)
        };
        tells(self.owner) && tells(self.member)
    }
}

fn is_name(part: &str) -> bool {
    part.starts_with(|first: char| !first.is_numeric())
        && part.chars().all(|next| next.is_alphanumeric() || next == '_')
}

/// Adds a plain word that a noun beside it marks as a type, a folder or a module: "the Order class", "the `jobs`
/// folder", "the shop.orders module".
pub fn add_by_noun(words: &[Word], at: usize, names: &mut Vec<Name>) {
    let word = &words[at];
    if is_dotted_name(word.text) && after(words, at).is_some_and(|next| next.is_among("module package")) {
        names.push(Name::new(word.text, Form::Module));
    }
    if word.text.len() < SHORTEST_IDENTIFIER || !word.text.chars().all(|next| next.is_alphanumeric() || next == '-') {
        return;
    }
    // With a capital, the noun is part of a title such as "Language Server Protocol".
    let is_followed_by = |nouns| after(words, at).is_some_and(|next| next.is_among(nouns) && next.text == next.lower);
    // The first word of a sentence has a capital anyway.
    let is_proper = word.text.starts_with(char::is_uppercase) && before(words, at).is_some();
    if is_proper && !has_hump(word.text) && is_followed_by("class struct enum trait interface protocol model") {
        names.push(Name::new(word.text, Form::Declaration { owner: String::new() }));
    } else if word.setting == Setting::Alone && is_followed_by("folder directory") {
        names.push(Name::new(&format!("{}/", word.text), Form::PathEnding));
    }
}

/// True of `shop.orders`, and not of `orders.py` or `1.2`.
fn is_dotted_name(text: &str) -> bool {
    text.contains('.') && text.split('.').all(is_name) && !has_known_extension(text)
}

/// Whether `identifier` could be a function, a type or a flag, and is unlikely to be a word for anything else.
pub fn is_telling(identifier: &str) -> bool {
    match identifier.strip_prefix("--") {
        Some(_) => true,
        None => {
            let has_parts = identifier.contains('_') || has_hump(identifier);
            has_parts && !identifier.contains('-') && identifier.contains(char::is_lowercase)
        }
    }
}

fn add_path(path: &str, setting: Setting, names: &mut Vec<Name>) {
    // Agents' notes include a file with `@path`, and Go's tools take `./pkg/...`.
    let path = path.trim_start_matches('@').trim_start_matches("./").trim_start_matches('/');
    let is_telling = path.contains(['/', '.']) || is_listed(&path.to_lowercase(), FILES_WITHOUT_EXTENSION);
    // An ending alone is a kind of file.
    let is_ending = path.strip_prefix('.').is_some_and(|ending| ending != "env" && is_listed(ending, EXTENSIONS));
    if !is_telling || is_ending || !path.contains(char::is_alphabetic) {
        return;
    }
    if !path.contains('*') {
        names.push(Name::new(path, Form::PathEnding));
        if path.starts_with('.') && !path.contains('/') {
            names.push(Name::new(path, Form::QuotedFile));
        }
    } else if path.contains('/') && (setting != Setting::Prose || path.contains("/*")) {
        names.push(Name::new(path, Form::Glob));
    }
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(stem, ending)| stem.is_empty() || ending.len() <= LONGEST_EXTENSION)
}

pub fn has_known_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| is_listed(ending, EXTENSIONS))
}

/// Adds each part of a name such as `Store::open` or `config.pool_size` that looks like code where it stands.
fn add_identifiers(text: &str, setting: Setting, is_called: bool, names: &mut Vec<Name>) {
    if text.contains('*') {
        return;
    }
    let is_flag = text.starts_with("--");
    let is_qualified = text.contains("::");
    for part in text.split(['.', ':', '@', '+']) {
        let bare = part.trim_matches('-');
        let starts_as_name = bare.starts_with(|first: char| first.is_alphabetic() || first == '_');
        // `test_` is the start of many names.
        let is_fragment = bare.ends_with('_') && !bare.starts_with('_');
        if bare.len() < SHORTEST_IDENTIFIER || !starts_as_name || is_fragment || is_listed(bare, KEYWORDS) {
            continue;
        }
        if setting == Setting::Prose && bare.contains('-') && !is_flag {
            // As in "OrderBook-based".
            for piece in bare.split('-') {
                add_identifiers(piece, setting, false, names);
            }
            continue;
        }
        let is_evident = setting == Setting::Alone || is_flag || is_qualified || is_called;
        let is_emphasised = setting == Setting::Prose && bare.starts_with('_') && !bare.trim_matches('_').contains('_');
        let is_last = text.ends_with(part);
        let is_function = is_last && (is_called || is_qualified);
        let is_type =
            setting == Setting::Alone && bare.starts_with(char::is_uppercase) && bare.contains(char::is_lowercase);
        if (is_function || is_type) && !bare.contains(['_', '-']) && !has_hump(bare) {
            names.push(Name::new(bare, Form::Declaration { owner: owner_of(text, part).to_owned() }));
        }
        if is_evident || (bare.contains('_') && !is_emphasised) {
            names.push(Name::new(if is_flag { part } else { bare }, Form::Identifier));
        } else if has_hump(bare) {
            let may_be_a_product = setting == Setting::Prose && !is_lower_camel_case(bare);
            names.push(Name::new(bare, if may_be_a_product { Form::ProperName } else { Form::Identifier }));
        }
    }
    if (setting == Setting::Alone || is_qualified || is_called)
        && let Some(qualified) = Qualified::of(text).filter(Qualified::is_telling)
    {
        names.push(Name::new(qualified.whole, Form::Member));
    }
}

/// The `b::` of `a::b::member`.
fn owner_of<'a>(qualified: &'a str, member: &str) -> &'a str {
    let owners = qualified.strip_suffix(member).unwrap_or_default();
    &owners[owners.trim_end_matches(['.', ':']).rfind(['.', ':']).map_or(0, |joint| joint + 1)..]
}

/// Whether a capital comes after the start, in a word that is not all capitals.
fn has_hump(word: &str) -> bool {
    word.chars().skip(1).any(char::is_uppercase) && word.trim_end_matches('s').contains(char::is_lowercase)
}

/// True of `parseRow`, and not of `iPhone` or `macOS`.
fn is_lower_camel_case(word: &str) -> bool {
    word.find(char::is_uppercase).is_some_and(|at| at > 1 && word[at..].contains(char::is_lowercase))
}
