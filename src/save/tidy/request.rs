//! What the user asks for, and the choices that it stands for.

use super::choice::{Choice, Deed};
use super::finding::{Action, Finding, FindingKind, Subject, Suggestion};
use super::lookup::{Lookup, Naming, Target};
use crate::document::fits_in_mark;
use crate::error::{Error, Result};
use crate::evidence::Lapse;
use crate::text::normalize::key;
use crate::text::quoted;

#[derive(Debug, Clone)]
pub struct Request {
    pub action: Action,
    /// A finding's id, the same with `.1` or `.2` for one of a pair, or the text of an item or step.
    pub target: String,
    /// To edit, the new text. To merge, the item that goes. For `about`, a path, glob or identifier.
    pub text: Option<String>,
    /// To edit, the new reason. To retire, why.
    pub reason: Option<String>,
}

impl Request {
    pub fn new(action: Action, target: impl Into<String>) -> Self {
        Self { action, target: target.into(), text: None, reason: None }
    }

    pub(super) fn choices(&self, findings: &[Finding], lookup: &Lookup) -> Result<Vec<Choice>> {
        let target = lookup.target(&self.target, findings)?;
        self.ensure_applies(&target)?;
        let deeds = match self.action {
            Action::Dismiss => return dismissals(&target),
            Action::Confirm if target.is_whole_pair() => return dismissals(&target),
            Action::Merge => return Ok(vec![self.merge(&target, findings, lookup)?]),
            Action::Edit => self.edit(&target)?,
            Action::Confirm => vec![Deed::Confirm(target.lapses())],
            Action::Pin => vec![Deed::Pin(true)],
            Action::Unpin => vec![Deed::Pin(false)],
            Action::About => vec![Deed::Scope(vec![self.scope()?])],
            Action::Retire => vec![self.retire(&target)],
        };
        let choice = |deed| Choice { action: self.action, subject: target.subject.clone(), deed };
        Ok(deeds.into_iter().map(choice).collect())
    }

    fn ensure_applies(&self, target: &Target) -> Result<()> {
        let word = self.action.word();
        let takes_pair = matches!(self.action, Action::Merge | Action::Dismiss | Action::Confirm);
        if let Naming::PairId(Finding { id, .. }) = target.named_by
            && !takes_pair
        {
            return Err(Error::new(format!("{id} is a pair, and `{word}` takes one item"))
                .hint(format!("Name the first as {id}.1, or the second as {id}.2.")));
        }
        if target.subject.is_step() && !matches!(self.action, Action::Edit | Action::Retire | Action::Dismiss) {
            let step = quoted(&target.subject.text);
            return Err(Error::new(format!("{step} is a step, which `{word}` does not apply to"))
                .hint("Retire a step that is finished, dismiss the finding if it is not, or edit it."));
        }
        Ok(())
    }

    fn scope(&self) -> Result<String> {
        let scope = self.text.as_deref().unwrap_or_default().trim().trim_matches('`');
        if !fits_in_mark(scope) {
            return Err(Error::new(format!("{} is no path, glob or identifier", quoted(scope)))
                .hint("Give one such as src/billing/** or round_cents."));
        }
        Ok(scope.to_owned())
    }

    /// One of a pair is replaced by the other. An outdated item's reason is what changed, unless one is given.
    fn retire(&self, target: &Target) -> Deed {
        let successor = match target.named_by {
            Naming::ItemId(finding) if finding.is_pair() => Some(finding.partner_of(&target.subject).clone()),
            _ => None,
        };
        // A retirement takes every line that has the text, so one of two exact copies leaves by a merge.
        if successor.as_ref().is_some_and(|other| other.is(&target.subject)) {
            return Deed::MergeInto(target.subject.clone());
        }
        let given = self.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty()).map(str::to_owned);
        let lapses = target.findings_meant().into_iter().flat_map(|finding| &finding.lapses);
        let changes = Some(Lapse::joined_reasons(lapses)).filter(|changes| !changes.is_empty());
        Deed::Retire { reason: given.or(changes), successor }
    }

    /// The target stays, so the choice is about the other item.
    fn merge(&self, target: &Target, findings: &[Finding], lookup: &Lookup) -> Result<Choice> {
        let staying = &target.subject;
        let mut pairs = target.findings_meant();
        pairs.retain(|finding| finding.is_pair());
        let leaving = match (&self.text, &pairs[..]) {
            (Some(name), _) => {
                let other = lookup.target(name, findings)?;
                if other.is_whole_pair() || other.subject.is_step() || other.subject.is(staying) {
                    return Err(Error::new(format!("That cannot be merged into {}", quoted(&staying.text)))
                        .hint("Name one other decision, pattern or gotcha."));
                }
                other.subject
            }
            (None, [pair]) => pair.partner_of(staying).clone(),
            (None, _) => {
                return Err(Error::new(format!("It is not clear what to merge into {}", quoted(&staying.text)))
                    .hint("Name the item that stays, and then the one that goes."));
            }
        };
        Ok(Choice { action: Action::Merge, subject: leaving, deed: Deed::MergeInto(staying.clone()) })
    }

    /// Without new words, it takes the suggestion. A lost name that the user's own words keep was left in on purpose.
    fn edit(&self, target: &Target) -> Result<Vec<Deed>> {
        let subject = &target.subject;
        let suggestion = target.findings.iter().find_map(|finding| finding.suggestion.as_ref());
        let rewording = match suggestion {
            _ if self.text.is_some() || self.reason.is_some() => {
                let text = self.text.as_ref().unwrap_or(&subject.text);
                rewording(subject, text, self.reason.as_ref().unwrap_or(&subject.reason))?
            }
            Some(suggestion) => suggested_rewording(subject, suggestion)?,
            None => return Err(no_new_text(subject)),
        };
        let mut deeds = vec![rewording];
        deeds.extend(suggestion.map(|suggestion| Deed::Scope(suggestion.about.clone())));
        // The new words are dated, as they may be a part of the old ones ("is 1" of "is 10") and seem just as old.
        if target.findings.iter().any(|finding| finding.actions.contains(&Action::Confirm)) {
            deeds.push(Deed::Confirm(target.lapses()));
        }
        Ok(deeds)
    }
}

/// Nobody may have read the result, so it has to mend every lapse.
fn suggested_rewording(subject: &Subject, suggestion: &Suggestion) -> Result<Deed> {
    if !suggestion.unmended.is_empty() {
        let lapses = suggestion.unmended.join("; ");
        return Err(Error::new(format!("The suggestion for {} leaves this unmended: {lapses}", quoted(&subject.text)))
            .hint("Give the new text after the item, or retire it."));
    }
    rewording(subject, &suggestion.text, &suggestion.reason)
}

fn rewording(subject: &Subject, text: &str, reason: &str) -> Result<Deed> {
    if key(text).is_empty() {
        return Err(no_new_text(subject));
    }
    // A pattern or gotcha in a table may have a second column.
    if !reason.trim().is_empty() && !subject.takes_reason() && subject.reason.is_empty() {
        return Err(Error::new(format!("A {} has no reason of its own", subject.noun())).hint("Put it in the text."));
    }
    Ok(Deed::Reword { text: text.trim().to_owned(), reason: reason.trim().to_owned() })
}

fn no_new_text(subject: &Subject) -> Error {
    Error::new(format!("There is no new text for {}", quoted(&subject.text)))
        .hint("Give the new text after the item. To take the item out, retire it.")
}

/// What keeps each of the target's findings from being raised again.
fn dismissals(target: &Target) -> Result<Vec<Choice>> {
    if target.findings.is_empty() {
        return Err(Error::new(format!("There is no finding about {}", quoted(&target.subject.text)))
            .hint("`brain tidy --json` lists the findings."));
    }
    let mut choices = Vec::new();
    for finding in target.findings_meant() {
        let deed = match finding.kind {
            FindingKind::Outdated | FindingKind::Unused => Deed::Confirm(finding.lapses.clone()),
            FindingKind::Clash | FindingKind::Repeated => Deed::AgreeWithItem(finding.items[1].clone()),
            FindingKind::SourceClash | FindingKind::Finished => Deed::AgreeWithTexts(finding.opposing_texts.clone()),
        };
        choices.push(Choice { action: Action::Dismiss, subject: finding.items[0].clone(), deed });
    }
    Ok(choices)
}
