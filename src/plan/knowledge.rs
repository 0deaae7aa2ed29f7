//! Holds new decisions, patterns and gotchas against the live ones.

use std::collections::HashSet;

use super::save::Surroundings;
use super::{Answers, Kind, Notes, Question, View};
use crate::compare::{Statement, Verdict};
use crate::document::change::Change;
use crate::document::fact::{Origin, Standing};
use crate::document::{Document, Fact, Format, Part, Retirement};
use crate::error::{Error, Result};
use crate::privacy::Redactor;
use crate::text::excerpt;
use crate::text::normalize::key;

/// Past this many, more questions about one new item only tire the user.
const QUESTIONS_PER_ITEM: usize = 5;

/// The one live item that `text` names: by its whole text, else by a part of it.
fn find_live<'a>(document: &'a Document, text: &str, redactor: &Redactor) -> Result<(Part, &'a Fact)> {
    if document.format != Format::V2 {
        return Err(Error::new(format!("Items cannot be retired from a {} brain", document.format.name()))
            .hint("Run `brain migrate` first."));
    }
    let wanted = key(text);
    let live: Vec<(String, Part, &Fact)> =
        document.knowledge().map(|(part, item)| (key(&redactor.redacted(&item.fact.text)), part, &item.fact)).collect();
    if let Some((_, part, fact)) = live
        .iter()
        .find(|(own, _, fact)| *own == wanted || key(&fact.text) == wanted || key(&fact.sentence()) == wanted)
    {
        return Ok((*part, fact));
    }
    let whole_words = |own: &str| {
        let apart = |c: Option<char>| !c.is_some_and(|c| c.is_ascii_alphanumeric());
        own.match_indices(&wanted)
            .any(|(at, _)| apart(own[..at].chars().next_back()) && apart(own[at + wanted.len()..].chars().next()))
    };
    let mut seen = HashSet::new();
    let partial: Vec<_> =
        live.iter().filter(|(own, ..)| !wanted.is_empty() && whole_words(own) && seen.insert(own)).collect();
    let shown = excerpt(text, 80);
    match partial[..] {
        [(_, part, fact)] => Ok((*part, fact)),
        [] => {
            let closeness = |own: &str| (strsim::sorensen_dice(own, &wanted) * 1000.0) as u32;
            let nearest = live.iter().max_by_key(|(own, ..)| closeness(own)).filter(|(own, ..)| closeness(own) > 300);
            let hint = nearest.map_or("`brain load` lists the live items.".into(), |(_, _, fact)| {
                format!("The nearest is: {}", excerpt(&redactor.redacted(&fact.text), 120))
            });
            Err(Error::new(format!("No live decision, pattern or gotcha matches \"{shown}\"")).hint(hint))
        }
        _ => {
            let listed: String = partial
                .iter()
                .take(8)
                .map(|(_, _, fact)| format!("\n  - {}", excerpt(&redactor.redacted(&fact.text), 120)))
                .collect();
            Err(Error::new(format!("\"{shown}\" matches {} live items:{listed}", partial.len()))
                .hint("Give more of the text."))
        }
    }
}

/// Adds the explicit retirements in `wanted`. An item that is already retired is passed over.
pub fn retire(
    document: &Document,
    wanted: &[Fact],
    redactor: &Redactor,
    change: &mut Change,
    notes: &mut Notes,
) -> Result<()> {
    for request in wanted {
        let wanted = key(&request.text);
        let (live, retired) = (
            document.knowledge().map(|(_, item)| key(&item.fact.text)),
            document.facts(Part::Retired).map(|old| key(&old.text)),
        );
        let (live, retired): (Vec<String>, Vec<String>) = (live.collect(), retired.collect());
        let mentions = |keys: &[String]| keys.iter().any(|key| key.contains(&wanted));
        if (retired.contains(&wanted) && !live.contains(&wanted)) || (mentions(&retired) && !mentions(&live)) {
            notes.warn(format!("\"{}\" is already retired.", request.text));
            continue;
        }
        let (part, fact) = find_live(document, &request.text, redactor)?;
        if !change.retire.iter().any(|other| other.text == fact.text) {
            let reason = Some(request.detail.clone()).filter(|reason| !reason.is_empty());
            change.retire.push(Retirement {
                text: fact.text.clone(),
                reason,
                was: Origin::of(part, fact),
                ..Retirement::default()
            });
        }
    }
    Ok(())
}

/// Marks the duplicates among the new items, and asks about those that resemble or contradict a live one.
pub fn reconcile(view: &View, around: &Surroundings, change: &mut Change, answers: &Answers, notes: &mut Notes) {
    let document = view.document;
    if document.format != Format::V2 || Part::KNOWLEDGE.iter().all(|part| change.knowledge(*part).is_empty()) {
        return;
    }
    let live: Vec<(Part, &Fact)> = document.knowledge().map(|(part, item)| (part, &item.fact)).collect();
    let retired: HashSet<String> = document.facts(Part::Retired).map(|fact| key(&fact.text)).collect();
    for part in Part::KNOWLEDGE {
        let mut facts = std::mem::take(change.knowledge_mut(part));
        for fact in &mut facts {
            let mut found = view.catalog().concerning(&Statement::new(&fact.text));
            let twin = around.twins.get(&fact.text).and_then(|twin| live.iter().position(|(_, old)| old.text == *twin));
            found.extend(
                twin.filter(|twin| found.iter().all(|(index, _)| index != twin)).map(|twin| (twin, Verdict::Similar)),
            );
            let leaving =
                |index: usize| change.retire.iter().position(|retirement| retirement.text == live[index].1.text);
            if found
                .iter()
                .any(|&(index, verdict)| verdict == Verdict::Same && live[index].0 == part && leaving(index).is_none())
            {
                fact.standing = Standing::Known;
                notes.skipped.push(fact.text.clone());
                continue;
            }
            if retired.contains(&key(&fact.text)) {
                fact.standing = Standing::Revived;
                notes.warn(format!("\"{}\" was retired earlier; this save makes it live again.", fact.text));
            }
            found.sort_by_key(|(_, verdict)| *verdict == Verdict::Contradicts);
            for (index, verdict) in found.into_iter().take(QUESTIONS_PER_ITEM) {
                let (old_part, old) = live[index];
                let (noun, shown) = (capitalised(part.noun()), around.redactor.redacted(&old.text));
                let ask = |kind, prompt: String| Question::new(kind, prompt).about(Some(&shown), Some(&fact.text));
                match (change.retire.iter_mut().find(|retirement| retirement.text == old.text), verdict) {
                    (Some(retirement), Verdict::Contradicts) => {
                        _ = retirement.replaced_by.get_or_insert_with(|| fact.text.clone())
                    }
                    (Some(retirement), Verdict::Same) => retirement.replaced_by = None,
                    (Some(_), _) => {}
                    (None, Verdict::Contradicts) => {
                        let prompt = format!(
                            "{noun} '{}' seems to contradict existing '{shown}'. Retire the old one?",
                            fact.text
                        );
                        if notes.ask(answers, ask(Kind::Contradiction, prompt)) == "retire" {
                            let replaced_by = Some(fact.text.clone());
                            change.retire.push(Retirement {
                                text: old.text.clone(),
                                replaced_by,
                                was: Origin::of(old_part, old),
                                ..Retirement::default()
                            });
                        }
                    }
                    (None, _) => {
                        let prompt = format!(
                            "{noun} '{}' seems to repeat the {} '{shown}'. Keep both?",
                            fact.text,
                            old_part.noun()
                        );
                        if notes.ask(answers, ask(Kind::Similar, prompt)) == "skip" {
                            fact.standing = Standing::Known;
                            notes.skipped.push(fact.text.clone());
                            break;
                        }
                    }
                }
            }
        }
        *change.knowledge_mut(part) = facts;
    }
}

fn capitalised(noun: &str) -> String {
    noun[..1].to_uppercase() + &noun[1..]
}
