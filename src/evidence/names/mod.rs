//! What a text names. This is generous: a word that merely might be a name does no harm, since only what the
//! repository once held can be outdated.

mod commands;
mod descriptions;
mod shapes;
mod stance;
mod units;
mod values;
mod words;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
pub use shapes::Qualified;
pub use units::TimeUnit;
pub use values::Stated;
use words::{Setting, Word};

use super::Named;
use crate::text::hash;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NameKind {
    Path,
    Identifier,
    /// A constant whose value the text states.
    Value,
    Script,
    MakeTarget,
    Dependency,
}

impl NameKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Identifier => "identifier",
            Self::Value => "value",
            Self::Script => "script",
            Self::MakeTarget => "make target",
            Self::Dependency => "dependency",
        }
    }
}

/// One thing to look for in the code. A word may give several, such as an identifier and a dependency.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Name {
    /// As the text has it.
    pub text: String,
    pub form: Form,
    pub scope: Scope,
    /// If not empty, only this folder's files hold it. It is from the root, and ends in a slash.
    pub package: String,
}

/// Which files can hold a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    AllCode,
    OutsideTests,
}

/// What counts as finding a name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Form {
    /// A file or folder at one of these paths from the root.
    PathFromRoot(Vec<String>),
    /// A file or folder whose path ends so.
    PathEnding,
    /// A file whose path ends with a match.
    Glob,
    /// A file whose whole path matches, as `mentions::covers` takes a glob in `about`.
    GlobFromRoot,
    /// A source file or its folder, named with dots as an import does: `shop.orders`.
    Module,
    /// The word in code, or as the name of a source file or its folder.
    Identifier,
    /// A word such as `OrderBook` or `GitHub` in running text. It names code only if the code declared it.
    ProperName,
    /// A function, type or flag with a telling name, which the code defined. A mere mention does not keep it alive.
    Definition,
    /// An everyday word that is written as a function or a type, such as `retry()` or `Order`. Nearly all code has
    /// such a word somewhere, so only its declaration counts, or a use with the same owner.
    Declaration {
        /// With its joint, as in `Order::` or `client.`. Empty if the text gives none.
        owner: String,
    },
    /// A name with its owner, such as `CLI::UI` or `orders.cancel`, which the code wrote so. It holds while one file
    /// has both parts.
    Member,
    /// The first word of a command. It names code only if the project built a program of that name.
    Program,
    /// A later word of a command, such as `import-orders`. It names code only if the code defined that command.
    Subcommand,
    /// A hidden file that the code named in a string, as a program does its settings file.
    QuotedFile,
    /// A constant of this name that has one of the values.
    Constant(Vec<Stated>),
    /// A constant that these words describe, as "pool size" does `POOL_SIZE`, and that has one of the values.
    DescribedConstant(Vec<Stated>),
    Script,
    MakeTarget,
    Dependency,
}

impl Name {
    fn new(text: &str, form: Form) -> Self {
        Self { text: text.to_owned(), form, scope: Scope::AllCode, package: String::new() }
    }

    /// Whether the file at `path` is one that can hold it.
    pub fn can_be_in(&self, path: &str) -> bool {
        // A workspace's dependencies and scripts may be declared once, at its root.
        let is_shared = matches!(self.form, Form::Dependency | Form::Script | Form::MakeTarget) && !path.contains('/');
        is_shared || path.starts_with(&self.package)
    }

    pub fn kind(&self) -> NameKind {
        match self.form {
            Form::PathFromRoot(_) | Form::PathEnding | Form::Glob | Form::GlobFromRoot | Form::Module => NameKind::Path,
            Form::Identifier | Form::ProperName | Form::Definition | Form::Declaration { .. } => NameKind::Identifier,
            Form::Member | Form::Program | Form::Subcommand | Form::QuotedFile => NameKind::Identifier,
            Form::Constant(_) | Form::DescribedConstant(_) => NameKind::Value,
            Form::Script => NameKind::Script,
            Form::MakeTarget => NameKind::MakeTarget,
            Form::Dependency => NameKind::Dependency,
        }
    }

    /// Whether it is a second reading of words that are a name only if the code says so.
    fn is_tentative(&self) -> bool {
        matches!(self.form, Form::Member | Form::Program | Form::Subcommand | Form::QuotedFile)
    }

    /// Tells it from the other names of its claim, without giving its text away.
    pub fn key(&self) -> u64 {
        let is_stricter =
            matches!(self.form, Form::PathFromRoot(_) | Form::Module | Form::Definition | Form::Declaration { .. })
                || self.scope == Scope::OutsideTests;
        let reading = if self.is_tentative() { 2 } else { u64::from(is_stricter) };
        let reading = if self.package.is_empty() { reading } else { reading.wrapping_add(hash(&self.package)) };
        hash(&self.text).wrapping_add(self.kind() as u64 * 3).wrapping_add(reading)
    }
}

/// The paths, identifiers, scripts and make targets that `text` names by their look, apart from those that it speaks
/// against or tells of as past. Whether a plain word is a dependency or a constant, only the code can tell.
pub fn names_in(text: &str) -> Vec<Named> {
    // With a space, what looks like a path is more often a command.
    let is_evident = |name: &Name| {
        !matches!(name.kind(), NameKind::Dependency | NameKind::Value)
            && !name.text.contains(' ')
            && !name.is_tentative()
    };
    let mut seen = HashSet::new();
    let evident = of_text(text).into_iter().filter(|name| is_evident(name) && seen.insert(name.text.clone()));
    evident.map(|name| Named { kind: name.kind(), name: name.text }).collect()
}

/// A word that a text writes as code.
#[derive(Debug, PartialEq, Eq)]
pub struct Identifier {
    pub name: String,
    /// The `Store` of `Store::open`.
    pub owner: Option<String>,
}

/// The identifiers in `text`, with those that it speaks against: a warning about a function concerns that function.
pub fn identifiers_in(text: &str) -> Vec<Identifier> {
    let words = words::split(text);
    let mut identifiers = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let mut names = Vec::new();
        shapes::add(word, &mut names);
        shapes::add_by_noun(&words, at, &mut names);
        let qualified = Qualified::of(word.text);
        for name in names {
            if matches!(name.form, Form::Identifier | Form::ProperName | Form::Declaration { .. }) {
                let owner = qualified.as_ref().filter(|own| own.member == name.text).map(|own| own.owner.to_owned());
                identifiers.push(Identifier { name: name.text, owner });
            }
        }
    }
    identifiers.dedup();
    identifiers
}

/// Everything to look for on behalf of a claim. Its paths may start at the root or at `home`.
/// Of two names with the same text, the one that says more comes first.
pub fn of_claim(text: &str, about: &[String], home: &str) -> Vec<Name> {
    let mut names = Vec::new();
    for subject in about {
        shapes::add_outright(subject.trim(), &mut names);
    }
    names.extend(of_text(text));
    let mut seen = HashSet::new();
    let mut all = Vec::new();
    for name in names.into_iter().filter(|name| seen.insert(name.key())) {
        all.extend(stricter(&name, home));
        all.push(name);
    }
    all
}

/// `names`, each followed by its reading within `package`, so that a namesake in another package hides no loss.
///
/// Only the wider readings are taken, as what has moved to a shared package is still mentioned by those that use it.
pub fn also_within(names: Vec<Name>, package: &str) -> Vec<Name> {
    let mut all = Vec::new();
    for name in names {
        let is_narrowed = !package.is_empty()
            && !matches!(
                name.form,
                Form::Definition | Form::Declaration { .. } | Form::PathFromRoot(_) | Form::GlobFromRoot
            );
        let narrowed = is_narrowed.then(|| Name { package: format!("{package}/"), ..name.clone() });
        all.push(name);
        all.extend(narrowed);
    }
    all
}

/// A narrower reading of `name`. If the code once met it and no longer does, that is a loss, although the wider
/// reading may still find something: a namesake, a mention or a test's own value.
fn stricter(name: &Name, home: &str) -> Option<Name> {
    let text = &name.text;
    match name.form {
        Form::PathEnding if text.contains('/') => Some(Name::new(text, Form::PathFromRoot(from_root(text, home)))),
        Form::Identifier if shapes::is_telling(text) => Some(Name::new(text, Form::Definition)),
        Form::Constant(_) => Some(Name { scope: Scope::OutsideTests, ..name.clone() }),
        _ => None,
    }
}

/// Where `path` leads from the root, and from `home`.
fn from_root(path: &str, home: &str) -> Vec<String> {
    let mut parts: Vec<&str> = home.split('/').filter(|part| !part.is_empty()).collect();
    for part in path.split('/').filter(|part| !part.is_empty()) {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    let mut paths = vec![path.trim_end_matches('/').to_owned(), parts.join("/")];
    paths.dedup();
    paths
}

fn of_text(text: &str) -> Vec<Name> {
    let words = words::split(text);
    let is_disowned = stance::disowned(&words);
    let mut meant = Vec::new();
    let mut disowned = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let names = if is_disowned[at] { &mut disowned } else { &mut meant };
        let was_command = commands::add_script(&words, at, names);
        commands::add_dependency(&words, at, names);
        names.extend(word.spaced_path.map(|path| Name::new(path, Form::PathEnding)));
        if !was_command {
            commands::add_own_command(&words, at, names);
        }
        if !was_command || word.setting == Setting::Alone {
            shapes::add(word, names);
            shapes::add_by_noun(&words, at, names);
        }
    }
    values::add(&words, &is_disowned, &mut meant);
    // What a text rejects in one place, it may discuss in another.
    let disowned: HashSet<String> = disowned.into_iter().map(|name| name.text.to_lowercase()).collect();
    if !disowned.is_empty() {
        meant.retain(|name| name.kind() == NameKind::Value || !disowned.contains(&name.text.to_lowercase()));
    }
    meant
}

/// The word before the one at `at`, if nothing but space parts them.
fn before<'a, 'text>(words: &'a [Word<'text>], at: usize) -> Option<&'a Word<'text>> {
    words.get(at.checked_sub(1)?).filter(|word| word.pause == words::Pause::None)
}

/// The word after the one at `at`, if nothing but space parts them.
fn after<'a, 'text>(words: &'a [Word<'text>], at: usize) -> Option<&'a Word<'text>> {
    words.get(at + 1).filter(|_| words[at].pause == words::Pause::None)
}
