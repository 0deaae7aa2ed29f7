//! Looks for many names in a file at once.

use std::cell::LazyCell;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::HashMap;
use globset::{Glob, GlobSet, GlobSetBuilder};

use super::constants::{self, Value};
use super::kinds::Role;
use super::{command_line, comments, declarations, kinds, manifests};
use crate::error::{Error, Result};
use crate::evidence::NameKind;
use crate::evidence::names::{Form, Name, Qualified, Scope};

/// The fastest automaton takes about 200 bytes for each byte of its patterns, so it is used only up to this many.
const MOST_BYTES_FOR_A_TABLE: usize = 100_000;

/// Doubt must never make an item outdated, so a name is found more readily in the present than in the past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    Past,
    Present,
}

/// A constant as one file defines it.
pub struct Definition {
    pub identifier: String,
    pub value: Value,
}

/// All results are positions in the names that it was made from.
pub struct Matcher<'a> {
    names: Vec<&'a Name>,
    era: Era,
    /// Finds the spellings of identifiers and constants, in any case.
    spellings: AhoCorasick,
    /// The names that each spelling stands for.
    spelled: Vec<Vec<usize>>,
    /// Paths by their last part, and identifiers, which may be called as a file or folder is.
    by_last_part: HashMap<&'a str, Vec<usize>>,
    globs: GlobSet,
    globbed: Vec<usize>,
    by_declaration: HashMap<(NameKind, String), Vec<usize>>,
}

impl<'a> Matcher<'a> {
    pub fn new(names: Vec<&'a Name>, era: Era) -> Result<Self> {
        let mut by_spelling: HashMap<String, Vec<usize>> = HashMap::default();
        let mut by_last_part: HashMap<&str, Vec<usize>> = HashMap::default();
        let mut by_declaration: HashMap<(NameKind, String), Vec<usize>> = HashMap::default();
        let mut globs = GlobSetBuilder::new();
        let mut globbed = Vec::new();
        for (index, name) in names.iter().enumerate() {
            for spelling in spellings_of(name, era) {
                by_spelling.entry(spelling).or_default().push(index);
            }
            match name.form {
                Form::PathFromRoot(_) | Form::PathEnding | Form::Identifier | Form::ProperName => {
                    by_last_part.entry(super::file_name(name.text.trim_end_matches('/'))).or_default().push(index);
                }
                Form::Program => by_last_part.entry(&name.text).or_default().push(index),
                Form::Definition | Form::Subcommand | Form::QuotedFile if era == Era::Present => {
                    by_last_part.entry(&name.text).or_default().push(index)
                }
                Form::Module => {
                    by_last_part.entry(name.text.rsplit('.').next().unwrap_or_default()).or_default().push(index);
                }
                Form::Glob | Form::GlobFromRoot => {
                    if let Ok(glob) = Glob::new(&pattern_of(name)) {
                        globs.add(glob);
                        globbed.push(index);
                    }
                }
                Form::Dependency => {
                    by_declaration.entry((name.kind(), manifests::dependency_key(&name.text))).or_default().push(index);
                }
                Form::Script | Form::MakeTarget => {
                    by_declaration.entry((name.kind(), name.text.clone())).or_default().push(index);
                }
                Form::Definition | Form::Declaration { .. } | Form::Constant(_) | Form::DescribedConstant(_) => {}
                Form::Member | Form::Subcommand | Form::QuotedFile => {}
            }
        }
        let (patterns, spelled): (Vec<String>, Vec<Vec<usize>>) = by_spelling.into_iter().unzip();
        let is_small = patterns.iter().map(String::len).sum::<usize>() <= MOST_BYTES_FOR_A_TABLE;
        let too_many = |cause: &dyn std::fmt::Display| {
            Error::new(format!("Cannot search the code for what the items name: {cause}")).hint("Run `brain tidy`.")
        };
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(is_small.then_some(AhoCorasickKind::DFA));
        let spellings = builder.build(patterns).map_err(|cause| too_many(&cause))?;
        let globs = globs.build().map_err(|cause| too_many(&cause))?;
        Ok(Self { names, era, spellings, spelled, by_last_part, globs, globbed, by_declaration })
    }

    pub fn name_count(&self) -> usize {
        self.names.len()
    }

    /// Whether the content of the file at `path` could hold any of the names.
    pub fn needs_content(&self, path: &str) -> bool {
        (!self.spelled.is_empty() || (!self.by_declaration.is_empty() && manifests::is_manifest(path)))
            && kinds::may_be_code(path)
    }

    /// The names that a file holds by being at `path`.
    pub fn in_path(&self, path: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if !self.globbed.is_empty() {
            found.extend(self.globs.matches(path).into_iter().map(|glob| self.globbed[glob]));
        }
        if let Some(task) = manifests::task_at(path) {
            found.extend(self.by_declaration.get(&(NameKind::Script, task)).into_iter().flatten());
        }
        let mut start = 0;
        for part in path.split('/') {
            // An import names a file without its extension.
            let is_file = start + part.len() == path.len();
            let stem = part.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| is_file && !stem.is_empty());
            for last_part in std::iter::once(part).chain(stem) {
                let so_far = &path[..start + last_part.len()];
                let candidates = self.by_last_part.get(last_part).into_iter().flatten();
                found.extend(candidates.filter(|&&index| is_at(self.names[index], self.era, so_far, path)));
            }
            start += part.len() + 1;
        }
        found.retain(|&index| self.names[index].can_be_in(path));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The names in the code of a file, among those that are `wanted`.
    pub fn in_content(&self, path: &str, content: &[u8], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut found = Vec::new();
        if !kinds::is_written_by_hand(content) {
            return found;
        }
        // Most files have none of the names, and their comments need not be found.
        let code = LazyCell::new(|| comments::blanked(path, content));
        let role = LazyCell::new(|| Role::of(path));
        let letters = LazyCell::new(|| letters_of(path.as_bytes().iter().chain(code.iter())));
        // The members whose owner this file lacks, so that it is searched once for each.
        let mut ownerless = Vec::new();
        for hit in self.spellings.find_overlapping_iter(content) {
            // Many names may share a spelling, such as one constant with the values of several items.
            let whole = constants::identifier_around(content, hit.range());
            let value = LazyCell::new(|| constants::value_of(&role, &code, whole.clone()));
            for &index in &self.spelled[hit.pattern()] {
                if wanted(index)
                    && self.names[index].can_be_in(path)
                    && !found.contains(&index)
                    && !ownerless.contains(&index)
                    && self.is_written_at(self.names[index], &role, content, hit.range(), whole.clone())
                    && code[hit.start()] != b' '
                    && has_stated_value(self.names[index], || value.as_ref())
                {
                    let name = self.names[index];
                    if name.form == Form::Member && self.era == Era::Present && !has_owner(name, &letters) {
                        ownerless.push(index);
                    } else {
                        found.push(index);
                    }
                }
            }
        }
        if !self.by_declaration.is_empty() && manifests::is_manifest(path) {
            found.extend(self.in_manifest(path, &String::from_utf8_lossy(&code)));
        }
        found.retain(|&index| self.names[index].can_be_in(path));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Each literal value that a file gives to any of the names, whatever value was stated.
    pub fn definitions(&self, path: &str, content: &[u8]) -> Vec<Definition> {
        let code = comments::blanked(path, content);
        let role = Role::of(path);
        let mut definitions = Vec::new();
        for hit in self.spellings.find_overlapping_iter(&code) {
            let whole = constants::identifier_around(&code, hit.range());
            let is_named =
                |&index: &usize| self.is_written_at(self.names[index], &role, &code, hit.range(), whole.clone());
            if self.spelled[hit.pattern()].iter().any(is_named)
                && let Some(value) = constants::value_of(&role, &code, whole.clone())
            {
                definitions.push(Definition { identifier: String::from_utf8_lossy(&code[whole]).into_owned(), value });
            }
        }
        definitions
    }

    fn in_manifest(&self, path: &str, code: &str) -> Vec<usize> {
        let mut found = Vec::new();
        if self.era == Era::Present {
            // A dependency that became a package of this repository is still there.
            let own = manifests::own_name(path, code).map(|name| (NameKind::Dependency, name));
            found.extend(own.and_then(|key| self.by_declaration.get(&key)).into_iter().flatten());
        }
        match manifests::declared(path, code) {
            Some(declared) => {
                for manifests::Declared { kind, name } in declared {
                    if kind == NameKind::Dependency && self.era == Era::Present {
                        found.extend(self.kin_of_dependency(&name));
                        // A runner also starts the program that a dependency brings.
                        found.extend(self.by_declaration.get(&(NameKind::Script, name.clone())).into_iter().flatten());
                    }
                    found.extend(self.by_declaration.get(&(kind, name)).into_iter().flatten());
                }
            }
            // A manifest that is broken for the moment still has what it quotes or assigns to.
            None if self.era == Era::Present => {
                let code = manifests::dependency_key(code);
                for ((_, name), indexes) in &self.by_declaration {
                    let name = manifests::dependency_key(name);
                    if [format!("\"{name}"), format!("\n{name}")].iter().any(|written| code.contains(written)) {
                        found.extend(indexes);
                    }
                }
            }
            None => {}
        }
        found
    }

    /// The names that a dependency keeps true without being called so: its scope or owner, as `@babel/core` does
    /// "babel", and a product that is part of its name, as `psycopg-binary` does "Psycopg".
    fn kin_of_dependency(&self, dependency: &str) -> Vec<usize> {
        let named =
            |part: &str| self.by_declaration.get(&(NameKind::Dependency, part.to_owned())).into_iter().flatten();
        let mut kin: Vec<usize> = dependency.split(['@', '/']).flat_map(named).copied().collect();
        let by_part = dependency.split(['@', '/', '-', '.']).flat_map(named);
        kin.extend(by_part.filter(|&&index| self.names[index].text.starts_with(char::is_uppercase)));
        kin
    }

    /// Whether the spelling at `hit` is `name`, rather than part of a longer word or the same in another case.
    /// `whole` is the identifier around it.
    fn is_written_at(&self, name: &Name, role: &Role, content: &[u8], hit: Range<usize>, whole: Range<usize>) -> bool {
        let written = &content[whole.clone()];
        match name.form {
            _ if name.scope == Scope::OutsideTests && role.is_test => false,
            Form::DescribedConstant(_) => {
                str::from_utf8(written).is_ok_and(|written| constants::describes(&name.text, written, role))
            }
            Form::QuotedFile if self.era == Era::Past => {
                let is_quoted = matches!(content[..hit.start], [.., b'"' | b'\'' | b'/'])
                    && matches!(content[hit.end..], [b'"' | b'\'', ..]);
                is_quoted && !role.is_test && !role.calls_programs
            }
            Form::QuotedFile => true,
            _ if whole != hit => false,
            Form::Member if self.era == Era::Past => {
                written == name.text.as_bytes() && !role.is_sample && !declarations::is_in_string(content, hit.start)
            }
            Form::Member => name.text.as_bytes().ends_with(written),
            Form::Program => true,
            Form::Subcommand => match self.era {
                Era::Past => command_line::is_certain_subcommand(role, content, hit),
                Era::Present => command_line::is_possible_subcommand(role, content, hit),
            },
            Form::Definition if name.text.starts_with("--") => match self.era {
                Era::Past => command_line::is_certain_flag(role, content, hit),
                Era::Present => command_line::is_possible_flag(role, content, hit),
            },
            // The flag `--dry-run` may be the field `dry_run` or `DryRun`.
            _ if name.text.contains('-') && self.era == Era::Present => true,
            _ if name.text.starts_with("--") => {
                written == &name.text.as_bytes()[2..] && command_line::is_flag(role, content, hit)
            }
            _ if written != name.text.as_bytes() => false,
            Form::ProperName | Form::Definition | Form::Declaration { .. } if self.era == Era::Past => {
                declarations::is_certain(content, hit) && !role.is_sample
            }
            Form::ProperName | Form::Definition => declarations::is_in_use(role, content, hit),
            Form::Declaration { .. } if role.is_sample => false,
            Form::Declaration { ref owner } => {
                (!owner.is_empty() && content[..hit.start].ends_with(owner.as_bytes()))
                    || declarations::is_possible(content, hit)
            }
            _ => true,
        }
    }
}

/// What to search files for, in lower case.
fn spellings_of(name: &Name, era: Era) -> Vec<String> {
    match name.form {
        // Only its place shows that a program was the project's own.
        Form::Program if era == Era::Past => return Vec::new(),
        Form::Member if era == Era::Present => {
            return Vec::from_iter(Qualified::of(&name.text).map(|parts| parts.member.to_ascii_lowercase()));
        }
        _ => {}
    }
    if !matches!(name.kind(), NameKind::Identifier | NameKind::Value) {
        return Vec::new();
    }
    let text = name.text.trim_start_matches('-').to_ascii_lowercase();
    let mut spellings = ["-", "_", ""].map(|joint| text.replace([' ', '-'], joint)).to_vec();
    spellings.dedup();
    spellings.retain(|spelling| !spelling.is_empty());
    spellings
}

/// In lower case and without joints, so that `orderService` is found in `OrderService` and `order_service.py`.
fn letters_of<'a>(text: impl Iterator<Item = &'a u8>) -> Vec<u8> {
    text.filter(|byte| !matches!(byte, b'_' | b'-')).map(u8::to_ascii_lowercase).collect()
}

/// Whether the owner of a qualified name is among the `letters` of a file's path and code.
fn has_owner(name: &Name, letters: &[u8]) -> bool {
    Qualified::of(&name.text)
        .is_some_and(|parts| memchr::memmem::find(letters, &letters_of(parts.owner.as_bytes().iter())).is_some())
}

/// The glob that a whole path must match.
fn pattern_of(name: &Name) -> String {
    if name.form == Form::GlobFromRoot {
        return name.text.clone();
    }
    let pattern = format!("**/{}", name.text.trim_start_matches("**/"));
    if pattern.ends_with('/') { pattern + "**" } else { pattern }
}

/// Whether `name` means `so_far`, which is the file at `path`, that without its extension, or a folder above it.
fn is_at(name: &Name, era: Era, so_far: &str, path: &str) -> bool {
    let is_folder = path.as_bytes().get(so_far.len()) == Some(&b'/');
    let ends_with =
        |ending: &str| so_far.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    match &name.form {
        _ if name.text.ends_with('/') && !is_folder => false,
        Form::PathFromRoot(paths) => paths.iter().any(|named| named == so_far),
        Form::PathEnding => ends_with(name.text.trim_end_matches('/').trim_start_matches("../")),
        Form::Module => ends_with(&name.text.replace('.', "/")) && kinds::may_be_code(path),
        Form::Program if era == Era::Past => command_line::is_program(so_far) && kinds::may_be_code(path),
        Form::QuotedFile => true,
        _ => kinds::may_be_code(path),
    }
}

/// True for a name that states no value.
fn has_stated_value<'a>(name: &Name, value: impl FnOnce() -> Option<&'a Value>) -> bool {
    let (Form::Constant(stated) | Form::DescribedConstant(stated)) = &name.form else { return true };
    value().is_some_and(|value| value.is_among(stated))
}
