//! One examination of some claims. Each step is taken only for the claims that the one before left open:
//!
//! 1. A claim whose witnesses have the same stamps, and that has lost nothing, is as it was.
//! 2. A witness that has changed is read again.
//! 3. The listing is brought up to date, and the files that have changed are searched.
//! 4. History is asked about the names that are absent.

use foldhash::HashSet;

use super::budget::Budget;
use super::cache::Cache;
use super::code::kinds;
use super::history::{self, Absence, Baseline, History};
use super::listing::{Generation, Listing};
use super::names::Name;
use super::present::{self, Inquiry, Witnesses};
use super::record::{Entry, Gone, Held, Sighting, State};
use super::{Assessment, Claim, Head, NameKind};
use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::privacy::Redactor;
use crate::progress::OnProgress;

pub struct Pass<'a> {
    pub git: &'a Git,
    /// The commit that history is traced from.
    pub tip: ObjectId,
    pub head: Head,
    pub redactor: &'a Redactor,
    pub budget: &'a Budget,
}

impl Pass<'_> {
    pub fn run(&self, claims: &[Claim], cache: &mut Cache) -> Result<Vec<Assessment>> {
        let keys: Vec<u64> = claims.iter().map(Claim::key).collect();
        let mut open: HashSet<u64> = keys.iter().copied().collect();
        cache.follow(self.git, self.tip);
        cache.mark_as_used(&keys);
        match self.update(claims, &keys, cache, &mut open) {
            Err(error) if !self.budget.is_spent() => return Err(error),
            _ => {}
        }
        let mut assessments = Vec::new();
        for (claim, key) in claims.iter().zip(&keys) {
            let assessment = cache.entry(*key).map(|entry| entry.assessment(claim)).unwrap_or_default();
            assessments.push(Assessment { is_provisional: open.contains(key), ..assessment });
        }
        Ok(assessments)
    }

    /// Examines `claims` as if all had arrived at `baseline`, whatever history says of their words.
    pub fn run_from(&self, baseline: Baseline, claims: &[Claim]) -> Result<Vec<Assessment>> {
        self.run_uncached(baseline, claims, Age::Known)
    }

    /// Examines `claims` of unknown age: each name counts if the code ever had it.
    pub fn run_undated(&self, claims: &[Claim], on_progress: OnProgress) -> Result<Vec<Assessment>> {
        self.run_uncached(Baseline::Uncommitted, claims, Age::Unknown(on_progress))
    }

    fn run_uncached(&self, baseline: Baseline, claims: &[Claim], age: Age) -> Result<Vec<Assessment>> {
        let mut cache = Cache::in_memory();
        self.refresh_listing(&mut cache)?;
        let entry = Entry { baseline: Some(baseline), ..Entry::default() };
        let inquiries: Vec<Inquiry> =
            claims.iter().map(|claim| Inquiry { claim, names: claim.names(), entry: entry.clone() }).collect();
        let entries = self.inquire(&inquiries, cache.listing(), age)?;
        Ok(claims.iter().zip(entries).map(|(claim, entry)| entry.assessment(claim)).collect())
    }

    /// Takes each claim out of `open` once its entry is current.
    fn update(&self, claims: &[Claim], keys: &[u64], cache: &mut Cache, open: &mut HashSet<u64>) -> Result<()> {
        let mut witnesses = Witnesses::new(self.git, self.tip);
        let mut doubted = Vec::new();
        let mut with_losses = Vec::new();
        let mut seen = HashSet::default();
        for (claim, key) in claims.iter().zip(keys).filter(|(_, key)| seen.insert(**key)) {
            match cache.entry(*key) {
                Some(entry) if entry.held().all(|held| witnesses.is_unchanged(held)) && is_traced(entry) => {
                    if entry.gone().next().is_some() {
                        with_losses.push(claim);
                    } else {
                        open.remove(key);
                    }
                }
                _ => doubted.push(claim),
            }
        }
        let mut unsettled = self.renew_witnesses(doubted, cache, open)?;
        if unsettled.is_empty() && with_losses.is_empty() {
            return Ok(());
        }

        let generation = self.refresh_listing(cache)?;
        for claim in with_losses {
            // A name can return only in a file that has changed.
            if cache.entry(claim.key()).is_some_and(|entry| entry.searched == generation) {
                open.remove(&claim.key());
            } else {
                unsettled.push(claim);
            }
        }
        // A new claim needs every file read. Where time is short, that must not hold up the others.
        let (known, new): (Vec<&Claim>, Vec<&Claim>) =
            unsettled.iter().partition(|claim| cache.entry(claim.key()).is_some());
        let groups = if self.budget.is_limited() { vec![known, new] } else { vec![unsettled] };
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            let inquiries: Vec<Inquiry> = group.iter().map(|claim| inquiry(claim, cache)).collect();
            let Some(listing) = cache.loaded_listing() else { continue };
            for (claim, entry) in group.iter().zip(self.inquire(&inquiries, listing, Age::Known)?) {
                cache.put(claim.key(), entry);
                open.remove(&claim.key());
            }
        }
        Ok(())
    }

    /// Returns the claims that this does not settle.
    fn renew_witnesses<'a>(
        &self,
        claims: Vec<&'a Claim>,
        cache: &mut Cache,
        open: &mut HashSet<u64>,
    ) -> Result<Vec<&'a Claim>> {
        let may_be_settled = |claim: &&Claim| {
            cache.entry(claim.key()).is_some_and(|entry| is_traced(entry) && entry.gone().next().is_none())
        };
        let (hopeful, mut unsettled): (Vec<&Claim>, Vec<&Claim>) = claims.into_iter().partition(may_be_settled);
        if hopeful.is_empty() {
            return Ok(unsettled);
        }
        let mut inquiries: Vec<Inquiry> = hopeful.iter().map(|claim| inquiry(claim, cache)).collect();
        let all_stand = present::renew_witnesses(self.git, self.tip, &mut inquiries, self.budget)?;
        for (Inquiry { claim, entry, .. }, stands) in inquiries.into_iter().zip(all_stand) {
            if stands {
                cache.put(claim.key(), entry);
                open.remove(&claim.key());
            } else {
                unsettled.push(claim);
            }
        }
        Ok(unsettled)
    }

    fn refresh_listing(&self, cache: &mut Cache) -> Result<Generation> {
        match self.head {
            Head::Commit(id) => *cache.listing() = Listing::of_commit(self.git, id)?,
            Head::WorkingTree => {
                if cache.listing().refresh(self.git, self.budget)? {
                    cache.mark_as_changed();
                }
            }
        }
        Ok(cache.listing().generation)
    }

    /// New entries: what the code holds, and what history says about the rest.
    fn inquire(&self, inquiries: &[Inquiry], listing: &Listing, age: Age) -> Result<Vec<Entry>> {
        let present = present::search(self.git, self.tip, listing, inquiries, self.budget)?;
        let history = History::new(self.git, self.tip, self.budget);
        let mut drafts = Vec::new();
        let mut absences = Vec::new();
        for (inquiry, held) in inquiries.iter().zip(&present) {
            let baseline = current_baseline(&history, inquiry)?;
            let answers = answers_so_far(inquiry, baseline, held, listing);
            for (name, answer) in inquiry.names.iter().zip(&answers) {
                if matches!(answer, Answer::Open) {
                    absences.push(Absence { name, baseline, likely_holders: likely_holders(name, &inquiry.entry) });
                }
            }
            drafts.push(Draft { names: &inquiry.names, baseline, answers });
        }
        if let Age::Unknown(on_progress) = age {
            history::date_back(&history, &mut absences, on_progress)?;
        }
        let mut losses = history::losses(&history, self.head, listing, &absences, self.redactor)?.into_iter();
        self.budget.check()?;

        let mut entries = Vec::new();
        for Draft { names, baseline, answers } in drafts {
            let mut entry = Entry { baseline: Some(baseline), searched: listing.generation, ..Entry::default() };
            for (name, answer) in names.iter().zip(answers) {
                let state = match answer {
                    Answer::Known(state) => *state,
                    Answer::NeverHeld => continue,
                    Answer::Open => match losses.next().flatten() {
                        Some(loss) => State::Gone(Gone { loss, is_in_doubt: false }),
                        None => continue,
                    },
                };
                if self.redactor.finds_anything_in(&name.text) {
                    continue;
                }
                entry.sightings.push(Sighting { key: name.key(), name: name.text.clone(), kind: name.kind(), state });
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

/// Whether the baselines say when the claims were made.
#[derive(Clone, Copy)]
enum Age<'a> {
    Known,
    Unknown(OnProgress<'a>),
}

/// An entry that waits for history's answers.
struct Draft<'a> {
    names: &'a [Name],
    baseline: Baseline,
    /// One for each name.
    answers: Vec<Answer>,
}

enum Answer {
    Known(Box<State>),
    NeverHeld,
    /// History must be asked.
    Open,
}

fn inquiry<'a>(claim: &'a Claim, cache: &Cache) -> Inquiry<'a> {
    Inquiry { claim, names: claim.names(), entry: cache.entry(claim.key()).cloned().unwrap_or_default() }
}

fn current_baseline(history: &History, inquiry: &Inquiry) -> Result<Baseline> {
    let Inquiry { claim, entry, .. } = inquiry;
    match (entry.baseline, entry.last_stated_in) {
        (Some(known), None) => Ok(known),
        (Some(known), Some(earlier)) if history.is_stated_since(claim, earlier)? => Ok(known),
        _ => history.baseline(claim),
    }
}

/// Whether all that the entry says about history still holds.
fn is_traced(entry: &Entry) -> bool {
    entry.baseline.is_some() && entry.last_stated_in.is_none() && entry.gone().all(|gone| !gone.is_in_doubt)
}

/// What can be said about each name from where the code holds it, and from the old entry.
fn answers_so_far(inquiry: &Inquiry, baseline: Baseline, held: &[Option<Held>], listing: &Listing) -> Vec<Answer> {
    let entry = &inquiry.entry;
    // A constant may have got a new value in any file that has its name.
    let is_rewritten = |constant: &Name| {
        let mut namesakes = inquiry.names.iter().zip(held).filter(|(other, _)| other.text == constant.text);
        namesakes.any(|(_, held)| held.as_ref().is_some_and(|held| held.changed_in > entry.searched))
    };
    let stands = |name: &Name, gone: &Gone| {
        let holder = listing.get(&gone.loss.holder);
        let is_value_in_doubt = || is_rewritten(name) || (holder.is_none() && gone.loss.change.is_some());
        let is_unchanged = |path: &String| listing.get(path).is_some_and(|file| file.changed_in <= entry.searched);
        // The listing does not follow the content of a vendored file that the name has moved to.
        let has_left_the_code = name.kind() != NameKind::Path && !kinds::may_be_code(&gone.loss.holder);
        let is_doubted = gone.is_in_doubt
            || has_left_the_code
            || !gone.loss.successor_file.iter().all(is_unchanged)
            || holder.is_some_and(|file| file.changed_in > entry.searched)
            || (name.kind() == NameKind::Value && is_value_in_doubt());
        !is_doubted
    };
    let mut answers = Vec::new();
    for (name, held) in inquiry.names.iter().zip(held) {
        answers.push(match (held, entry.sighting(name.key()).map(|sighting| &sighting.state)) {
            (Some(held), _) => Answer::Known(Box::new(State::Held(held.clone()))),
            _ if entry.baseline.is_none_or(|known| known != baseline) || entry.searched == 0 => Answer::Open,
            (None, None) => Answer::NeverHeld,
            (None, Some(State::Gone(gone))) if stands(name, gone) => Answer::Known(Box::new(State::Gone(gone.clone()))),
            (None, Some(_)) => Answer::Open,
        });
    }
    answers
}

fn likely_holders(name: &Name, entry: &Entry) -> Vec<u32> {
    match entry.sighting(name.key()).map(|sighting| &sighting.state) {
        Some(State::Held(Held { holders, .. })) => holders.clone(),
        Some(State::Gone(gone)) => gone.loss.first_holders.clone(),
        None => Vec::new(),
    }
}
