//! The likely new name of what a step removed. No guess is better than a wrong one.

use foldhash::{HashMap, HashSet};

use super::discretion;
use super::step::Step;
use crate::error::Result;
use crate::evidence::budget::Work;
use crate::evidence::code::{Era, Matcher, extension, file_name};
use crate::evidence::listing::folders_above;
use crate::evidence::names::{Form, Name};
use crate::privacy::Redactor;

/// So many added files are compared with a removed one, those with the most similar paths first.
pub const MOST_COMPARED: usize = 12;
/// The share of its lines that a file keeps in a rename, as git has it.
const LEAST_SHARED: f64 = 0.5;
/// Without a line that changed in nothing else, a new name must be this like the old.
const LEAST_ALIKE: f64 = 0.7;
/// A line has to keep so many characters around a name to show that it is the same line.
const LEAST_CONTEXT: usize = 3;
/// No more than so many lines that had the name are compared.
const MOST_LINES: usize = 20;

pub struct Successor {
    pub name: String,
    /// The file that has it now.
    pub file: String,
}

/// `holder` is the file that had `name` before the step.
pub fn of(step: &Step, name: &Name, holder: &str, redactor: &Redactor) -> Result<Option<Successor>> {
    let successor = match name.form {
        Form::PathFromRoot(_) | Form::PathEnding => of_path(step, &name.text, holder)?,
        Form::Glob
        | Form::GlobFromRoot
        | Form::Module
        | Form::Member
        | Form::Program
        | Form::Subcommand
        | Form::QuotedFile
        | Form::Dependency
        | Form::Constant(_)
        | Form::DescribedConstant(_) => None,
        _ => of_word(step, name, holder, redactor)?,
    };
    Ok(successor.filter(|successor| !redactor.finds_anything_in(&successor.name)))
}

/// `named` is `holder` or a folder above it.
fn of_path(step: &Step, named: &str, holder: &str) -> Result<Option<Successor>> {
    let Some(file) = new_place(step, holder)?.filter(|moved| step.listing.get(moved).is_some()) else {
        return Ok(None);
    };
    let ending = named.trim_end_matches('/').trim_start_matches("../");
    let name = match folders_above(holder).find(|folder| folder.ends_with(ending)) {
        Some(folder) => file.strip_suffix(&holder[folder.len()..]).map(|new_folder| format!("{new_folder}/")),
        None => Some(file.clone()),
    };
    Ok(name.map(|name| Successor { name, file }))
}

/// The added file that is most like the one that was at `path`, unless another removed file is as like it.
fn new_place(step: &Step, path: &str) -> Result<Option<String>> {
    if let Some(known) = step.new_places.borrow().get(path) {
        return Ok(known.clone());
    }
    let old = step.text_before(path)?.unwrap_or_default();
    let place = match most_alike_added(step, path, &old)? {
        Some(moved) if !has_rival(step, path, &old, &moved)? => Some(moved),
        _ => None,
    };
    step.new_places.borrow_mut().insert(path.to_owned(), place.clone());
    Ok(place)
}

fn most_alike_added(step: &Step, path: &str, old: &str) -> Result<Option<String>> {
    let added = nearest(step, path, &step.files()?.added)?;
    let mut best = None;
    let mut best_share = LEAST_SHARED;
    for &candidate in &added {
        let share = shared_lines(old, &step.text_after(candidate)?.unwrap_or_default());
        if share > best_share || (share == best_share && best.is_none()) {
            best = Some(candidate);
            best_share = share;
        }
    }
    let namesakes: Vec<&String> = added.into_iter().filter(|other| stem(other) == stem(path)).collect();
    Ok(best.or_else(|| namesakes.first().copied().filter(|_| namesakes.len() == 1)).cloned())
}

/// Whether `moved` may as well have come from another removed file. A file that kept its name has no rival.
fn has_rival(step: &Step, path: &str, old: &str, moved: &str) -> Result<bool> {
    if stem(path) == stem(moved) {
        return Ok(false);
    }
    let new = step.text_after(moved)?.unwrap_or_default();
    let own_share = shared_lines(old, &new);
    for rival in nearest(step, moved, &step.files()?.removed)? {
        if rival != path && shared_lines(&step.text_before(rival)?.unwrap_or_default(), &new) >= own_share {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The few of `others` whose paths are most like `path`. Where some have its name, the rest need no measuring.
fn nearest<'a>(step: &Step, path: &str, others: &'a [String]) -> Result<Vec<&'a String>> {
    step.history.budget.spend(Work::Stat, others.len())?;
    let mut near: Vec<&String> = others.iter().filter(|other| stem(other) == stem(path)).collect();
    near.sort_by_cached_key(|other| strsim::levenshtein(other, path));
    let is_of_its_kind = |other: &&String| extension(other) == extension(path) && stem(other) != stem(path);
    let mut rest: Vec<&String> = others.iter().filter(is_of_its_kind).collect();
    if near.is_empty() || rest.len() <= MOST_COMPARED {
        step.history.budget.spend(Work::Listed, rest.len())?;
        rest.sort_by_cached_key(|other| strsim::levenshtein(other, path));
        near.extend(rest);
    }
    near.truncate(MOST_COMPARED);
    Ok(near)
}

/// The share of the longer text's lines that the other has too.
fn shared_lines(old: &str, new: &str) -> f64 {
    let old_lines = telling_lines(old);
    let new_lines = telling_lines(new);
    old_lines.intersection(&new_lines).count() as f64 / old_lines.len().max(new_lines.len()).max(1) as f64
}

fn stem(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or(file_name(path), |(stem, _)| stem)
}

fn telling_lines(text: &str) -> HashSet<&str> {
    text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect()
}

fn of_word(step: &Step, name: &Name, holder: &str, redactor: &Redactor) -> Result<Option<Successor>> {
    let file = if step.text_after(holder)?.is_some() { Some(holder.to_owned()) } else { new_place(step, holder)? };
    let Some(file) = file else { return Ok(None) };
    let Some(old) = step.text_before(holder)? else { return Ok(None) };
    let new = step.text_after(&file)?.unwrap_or_default();
    let guess = if matches!(name.form, Form::Script | Form::MakeTarget) {
        // A manifest may quote a script's name. What it declares as a script is no mere string.
        match renamed(&name.text, &discretion::code_of(holder, &old), &discretion::code_of(holder, &new)) {
            Some(guess) if has_name(holder, &new, &Name { text: guess.clone(), ..name.clone() })? => Some(guess),
            _ => None,
        }
    } else {
        renamed(&name.text, &discretion::names_of(holder, &old), &discretion::names_of(holder, &new))
    };
    let Some(guess) = guess else { return Ok(None) };
    // A later change may have taken the new name away too.
    let now = step.text_now(&file)?.unwrap_or_default();
    let is_fit = has_name(&file, &now, &Name { text: guess.clone(), form: present_form(name), ..name.clone() })?
        && !discretion::is_beside_a_secret(&[&guess], &new, redactor);
    Ok(is_fit.then_some(Successor { name: guess, file }))
}

/// How the code has to hold the successor of `name`.
fn present_form(name: &Name) -> Form {
    if matches!(name.form, Form::Script | Form::MakeTarget) { name.form.clone() } else { Form::Identifier }
}

pub fn has_name(path: &str, text: &str, name: &Name) -> Result<bool> {
    Ok(!Matcher::new(vec![name], Era::Present)?.in_content(path, text.as_bytes(), |_| true).is_empty())
}

/// The word that `new` has and `old` lacks, and that stands where `word` stood or else is spelt much like it.
///
/// Each old line with the word votes for the fresh word that a new line has between the same beginning and end.
fn renamed(word: &str, old: &str, new: &str) -> Option<String> {
    let is_in_word = |next: char| next.is_alphanumeric() || next == '_' || ("-:".contains(next) && word.contains(next));
    let known: HashSet<&str> = old.split(|next| !is_in_word(next)).collect();
    let is_fresh = |other: &&str| other.starts_with(|first: char| !first.is_numeric()) && !known.contains(other);
    let old_lines = lines_only_in(old, new);
    let new_lines = lines_only_in(new, old);

    let mut votes: HashMap<&str, usize> = HashMap::default();
    let places = old_lines.iter().filter_map(|line| line.split_once(word));
    let whole_words = places.filter(|(before, after)| !before.ends_with(is_in_word) && !after.starts_with(is_in_word));
    for (before, after) in whole_words.take(MOST_LINES) {
        if before.len() + after.len() < LEAST_CONTEXT && new_lines.len() != 1 {
            continue;
        }
        let mut gone = between(before, after, &old_lines);
        gone.retain(|other| other.chars().all(is_in_word));
        let mut come = between(before, after, &new_lines);
        come.retain(|other| other.chars().all(is_in_word) && is_fresh(other));
        if let Some(choice) = counterpart(word, &gone, &come) {
            *votes.entry(choice).or_default() += 1;
        }
    }
    if let Some((winner, _)) = votes.into_iter().max_by_key(|&(other, count)| (count, other)) {
        return Some(winner.to_owned());
    }
    let fresh = new_lines.iter().flat_map(|line| line.split(|next| !is_in_word(next))).filter(is_fresh);
    let kept: HashSet<&str> = new.split(|next| !is_in_word(next)).collect();
    let gone: Vec<&str> = known.difference(&kept).copied().collect();
    most_alike(word, &gone, fresh).map(str::to_owned)
}

/// The lines of `text` that `other` lacks, trimmed and in order.
fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let shared: HashSet<&str> = other.lines().map(str::trim).collect();
    text.lines().map(str::trim).filter(|line| !shared.contains(line)).collect()
}

/// The middle of each line that starts with `before` and ends with `after`.
fn between<'a>(before: &str, after: &str, lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().filter_map(|line| line.strip_prefix(before)?.strip_suffix(after)).collect()
}

/// Which of the words that have `come` took the place of `word`, one of those `gone` from lines of the same shape.
fn counterpart<'a>(word: &str, gone: &[&str], come: &[&'a str]) -> Option<&'a str> {
    let lengthened = come.iter().copied().filter(|other| other.contains(word)).min_by_key(|other| other.len());
    let lengthened = lengthened.filter(|new| !gone.iter().any(|rival| rival.len() > word.len() && new.contains(rival)));
    let in_the_same_place = || {
        let place = gone.iter().position(|other| *other == word)?;
        (gone.len() == come.len()).then(|| come[place])
    };
    lengthened.or_else(in_the_same_place).or_else(|| most_alike(word, gone, come.iter().copied()))
}

/// The one of `others` that is most like `word`, unless another of the words that are `gone` is as like it.
fn most_alike<'a>(word: &str, gone: &[&str], others: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |first: &str, second: &str| strsim::sorensen_dice(&first.to_lowercase(), &second.to_lowercase());
    let alike = others.filter(|other| likeness(word, other) >= LEAST_ALIKE);
    let best = alike.max_by(|first, second| likeness(word, first).total_cmp(&likeness(word, second)))?;
    let is_rival = |other: &&str| !other.eq_ignore_ascii_case(word) && likeness(other, best) >= likeness(word, best);
    (!gone.iter().any(is_rival)).then_some(best)
}
