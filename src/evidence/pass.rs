//! One examination of some claims. Each step is taken only for the claims that the one before left open:
//!
//! 1. A claim whose witnesses have the same stamps, and that has lost nothing, is as it was.
//! 2. A witness that has changed is read again.
//! 3. The listing is brought up to date, and the files that have changed are searched.
//! 4. History is asked about the names that are absent.

use foldhash::HashSet;

use super::budget::Budget;
use super::cache::Cache;
use super::history::{self, Baseline, History, Question};
use super::listing::{Generation, Listing};
use super::names::Name;
use super::present::{self, Inquiry, Witnesses};
use super::record::{Finding, Gone, Held, Record, State};
use super::{Assessment, Claim, Head, NameKind};
use crate::error::Result;
use crate::git::{Git, ObjectId};
use crate::privacy::Redactor;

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
        let mut verdicts = Vec::new();
        for (claim, key) in claims.iter().zip(&keys) {
            let verdict = cache.record(*key).map(|record| record.verdict(claim)).unwrap_or_default();
            verdicts.push(Assessment { is_provisional: open.contains(key), ..verdict });
        }
        Ok(verdicts)
    }

    /// Examines `claims` as if all had arrived at `baseline`, whatever history says of their words.
    pub fn run_from(&self, baseline: Baseline, claims: &[Claim]) -> Result<Vec<Assessment>> {
        let mut cache = Cache::in_memory();
        self.refresh_listing(&mut cache)?;
        let record = Record { baseline: Some(baseline), ..Record::default() };
        let inquiries: Vec<Inquiry> =
            claims.iter().map(|claim| Inquiry { claim, names: claim.names(), record: record.clone() }).collect();
        let records = self.inquire(&inquiries, cache.listing())?;
        Ok(claims.iter().zip(records).map(|(claim, record)| record.verdict(claim)).collect())
    }

    /// Takes each claim out of `open` once its record is current.
    fn update(&self, claims: &[Claim], keys: &[u64], cache: &mut Cache, open: &mut HashSet<u64>) -> Result<()> {
        let mut witnesses = Witnesses::new(self.git, self.tip);
        let mut doubted = Vec::new();
        let mut bereft = Vec::new();
        let mut seen = HashSet::default();
        for (claim, key) in claims.iter().zip(keys).filter(|(_, key)| seen.insert(**key)) {
            match cache.record(*key) {
                Some(record) if record.held().all(|held| witnesses.is_unchanged(held)) && is_traced(record) => {
                    if record.gone().next().is_some() {
                        bereft.push(claim);
                    } else {
                        open.remove(key);
                    }
                }
                _ => doubted.push(claim),
            }
        }
        let mut unsettled = self.renew_witnesses(doubted, cache, open)?;
        if unsettled.is_empty() && bereft.is_empty() {
            return Ok(());
        }

        let generation = self.refresh_listing(cache)?;
        for claim in bereft {
            // A name can return only in a file that has changed.
            if cache.record(claim.key()).is_some_and(|record| record.searched == generation) {
                open.remove(&claim.key());
            } else {
                unsettled.push(claim);
            }
        }
        // A new claim needs every file read. Where time is short, that must not hold up the others.
        let (known, new): (Vec<&Claim>, Vec<&Claim>) =
            unsettled.iter().partition(|claim| cache.record(claim.key()).is_some());
        let groups = if self.budget.is_limited() { vec![known, new] } else { vec![unsettled] };
        for group in groups.into_iter().filter(|group| !group.is_empty()) {
            let inquiries: Vec<Inquiry> = group.iter().map(|claim| inquiry(claim, cache)).collect();
            let Some(listing) = cache.loaded_listing() else { continue };
            for (claim, record) in group.iter().zip(self.inquire(&inquiries, listing)?) {
                cache.put(claim.key(), record);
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
            cache.record(claim.key()).is_some_and(|record| is_traced(record) && record.gone().next().is_none())
        };
        let (hopeful, mut unsettled): (Vec<&Claim>, Vec<&Claim>) = claims.into_iter().partition(may_be_settled);
        if hopeful.is_empty() {
            return Ok(unsettled);
        }
        let mut inquiries: Vec<Inquiry> = hopeful.iter().map(|claim| inquiry(claim, cache)).collect();
        let all_stand = present::renew_witnesses(self.git, self.tip, &mut inquiries, self.budget)?;
        for (Inquiry { claim, record, .. }, stands) in inquiries.into_iter().zip(all_stand) {
            if stands {
                cache.put(claim.key(), record);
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

    /// New records: what the code holds, and what history says about the rest.
    fn inquire(&self, inquiries: &[Inquiry], listing: &Listing) -> Result<Vec<Record>> {
        let present = present::search(self.git, self.tip, listing, inquiries, self.budget)?;
        let history = History::new(self.git, self.tip, self.budget);
        let mut drafts = Vec::new();
        let mut questions = Vec::new();
        for (inquiry, held) in inquiries.iter().zip(&present) {
            let baseline = inquiry.record.baseline.map_or_else(|| history.baseline(inquiry.claim), Ok)?;
            let answers = answers_so_far(inquiry, held, listing);
            for (name, answer) in inquiry.names.iter().zip(&answers) {
                if matches!(answer, Answer::Open) {
                    questions.push(Question { name, baseline, likely_holders: likely_holders(name, &inquiry.record) });
                }
            }
            drafts.push(Draft { names: &inquiry.names, baseline, answers });
        }
        let mut losses = history::losses(&history, self.head, listing, &questions, self.redactor)?.into_iter();
        self.budget.check()?;

        let mut records = Vec::new();
        for Draft { names, baseline, answers } in drafts {
            let mut record = Record { baseline: Some(baseline), searched: listing.generation, ..Record::default() };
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
                record.findings.push(Finding { key: name.key(), name: name.text.clone(), kind: name.kind(), state });
            }
            records.push(record);
        }
        Ok(records)
    }
}

/// A record that waits for history's answers.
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
    Inquiry { claim, names: claim.names(), record: cache.record(claim.key()).cloned().unwrap_or_default() }
}

/// Whether all that the record says about history still holds.
fn is_traced(record: &Record) -> bool {
    record.baseline.is_some() && record.gone().all(|gone| !gone.is_in_doubt)
}

/// What can be said about each name from where the code holds it, and from the old record.
fn answers_so_far(inquiry: &Inquiry, held: &[Option<Held>], listing: &Listing) -> Vec<Answer> {
    let record = &inquiry.record;
    // A constant may have got a new value in any file that has its name.
    let is_rewritten = |constant: &Name| {
        let mut namesakes = inquiry.names.iter().zip(held).filter(|(other, _)| other.text == constant.text);
        namesakes.any(|(_, held)| held.as_ref().is_some_and(|held| held.changed_in > record.searched))
    };
    let stands = |name: &Name, gone: &Gone| {
        let holder = listing.get(&gone.loss.holder);
        let is_value_in_doubt = || is_rewritten(name) || (holder.is_none() && gone.loss.change.is_some());
        let is_doubted = gone.is_in_doubt
            || holder.is_some_and(|file| file.changed_in > record.searched)
            || (name.kind() == NameKind::Value && is_value_in_doubt());
        !is_doubted
    };
    let mut answers = Vec::new();
    for (name, held) in inquiry.names.iter().zip(held) {
        answers.push(match (held, record.finding(name.key()).map(|finding| &finding.state)) {
            (Some(held), _) => Answer::Known(Box::new(State::Held(held.clone()))),
            _ if record.baseline.is_none() || record.searched == 0 => Answer::Open,
            (None, None) => Answer::NeverHeld,
            (None, Some(State::Gone(gone))) if stands(name, gone) => Answer::Known(Box::new(State::Gone(gone.clone()))),
            (None, Some(_)) => Answer::Open,
        });
    }
    answers
}

fn likely_holders(name: &Name, record: &Record) -> Vec<u32> {
    match record.finding(name.key()).map(|finding| &finding.state) {
        Some(State::Held(Held { holders, .. })) => holders.clone(),
        Some(State::Gone(gone)) => gone.loss.first_holders.clone(),
        None => Vec::new(),
    }
}
